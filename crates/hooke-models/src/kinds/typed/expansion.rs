//! Writing out a key's expression, once for each member of its family.

use hooke_expr::{Builder, Syntax};
use hooke_schema::node::{Node, Value};
use hooke_schema::{Checked, Section};

/// A key's value, ready to be written out.
pub struct Parsed<'a> {
    table: &'a Section<'a>,
    name: &'a str,
    node: &'a Node,
    form: Form<'a>,
}

enum Form<'a> {
    Number(f64),
    Text(Syntax<'a>),
}

/// It is refused if so many members would be too large.
pub fn parse<'a>(
    builder: &mut Builder,
    table: &'a Section<'a>,
    (name, node): (&'a str, &'a Node),
    members: usize,
) -> Checked<Parsed<'a>> {
    let form = match &node.value {
        Value::Number(value) if value.is_finite() => Form::Number(*value),
        Value::Text(text) => {
            let syntax = builder
                .parse(text)
                .and_then(|syntax| builder.check_size(&syntax, members).map(|()| syntax));
            Form::Text(syntax.or_else(|error| table.mistake(name, node, error))?)
        }
        _ => {
            let complaint = format!(
                "must be an expression in quotes, but is {}",
                node.describe()
            );
            return table.fault_at(name, node, complaint);
        }
    };
    Ok(Parsed {
        table,
        name,
        node,
        form,
    })
}

impl Parsed<'_> {
    /// Returns its place in the builder.
    pub fn add(&self, builder: &mut Builder, indices: &[(&str, usize)]) -> Checked<usize> {
        match &self.form {
            Form::Number(value) => Ok(builder.constant(*value)),
            Form::Text(syntax) => builder
                .add(syntax, indices)
                .or_else(|error| self.table.mistake(self.name, self.node, error)),
        }
    }

    pub fn free_names(&self) -> Vec<&str> {
        match &self.form {
            Form::Number(_) => Vec::new(),
            Form::Text(syntax) => syntax.free_names(),
        }
    }
}

/// Returns the place of each case of the indices.
pub fn expand<'i>(
    builder: &mut Builder,
    table: &Section,
    key: (&str, &Node),
    cases: impl IntoIterator<Item = Vec<(&'i str, usize)>, IntoIter: ExactSizeIterator>,
) -> Checked<Vec<usize>> {
    let cases = cases.into_iter();
    let parsed = parse(builder, table, key, cases.len())?;
    cases.map(|indices| parsed.add(builder, &indices)).collect()
}
