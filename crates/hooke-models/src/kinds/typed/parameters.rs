//! `model.parameters`: the numbers that the user has named.

use hooke_expr::spelling::{did_you_mean, suggest};
use hooke_expr::{Expression, Meaning, words};
use hooke_schema::format::exact;
use hooke_schema::key::{Control, Key, Setting};
use hooke_schema::node::{Entry, Node, Value};
use hooke_schema::{Checked, Section};

use super::keys::PARAMETERS;

const MOST_NAMES: usize = 4096;

pub struct Parameter<'a> {
    pub entry: &'a Entry,
    /// The place of its first value.
    pub first: usize,
    /// Of a list.
    pub length: Option<usize>,
}

pub struct Parameters<'a> {
    pub named: Vec<Parameter<'a>>,
    pub values: Vec<f64>,
}

impl<'a> Parameters<'a> {
    pub fn read(model: &Section, table: &Section<'a>) -> Checked<Self> {
        if table.entries().len() > MOST_NAMES {
            return model.fault(&PARAMETERS, format!("may have at most {MOST_NAMES} names"));
        }
        let count = table.entries().len();
        let mut all = Self {
            named: Vec::with_capacity(count),
            values: Vec::with_capacity(count),
        };
        for entry in table.present() {
            check_use(model, table, entry)?;
            let (items, length) = match &entry.node.value {
                Value::List(items) if !items.is_empty() => (&items[..], Some(items.len())),
                _ => (std::slice::from_ref(&entry.node), None),
            };
            let first = all.values.len();
            for (index, node) in items.iter().enumerate() {
                let number = Number {
                    table,
                    key: &PARAMETERS,
                    name: &entry.name,
                    index: length.map(|_| index),
                };
                let value = match node.value {
                    Value::Text(_) => {
                        let scope = |name: &str| all.constant(table, name);
                        table.expression_in(node, &number.path(), &scope)?.evaluate(
                            0.0,
                            &[],
                            &mut Vec::new(),
                        )
                    }
                    _ => number.plain(node)?,
                };
                let label = || {
                    length.map_or_else(
                        || entry.name.clone(),
                        |_| format!("{}[{index}]", entry.name),
                    )
                };
                all.values.push(number.finite(node, value)?);
                number.offer(node, value, label);
            }
            all.named.push(Parameter {
                entry,
                first,
                length,
            });
        }
        Ok(all)
    }

    fn constant(&self, table: &Section, name: &str) -> Result<Meaning, String> {
        let find = |parameter: &Parameter| match (
            name.strip_prefix(&parameter.entry.name)?,
            parameter.length,
        ) {
            ("", None) => Some(Meaning::Constant(self.values[parameter.first])),
            ("", Some(length)) => Some(Meaning::Family(vec![length])),
            (index, length) => {
                let index = index.parse().ok().filter(|&index| Some(index) < length)?;
                Some(Meaning::Constant(self.values[parameter.first + index]))
            }
        };
        self.named.iter().find_map(find).ok_or_else(|| {
            if !table.node(name).is_absent() {
                return format!("`{name}` is not known yet; put it earlier in model.parameters");
            }
            let choices = self
                .named
                .iter()
                .map(|known| known.entry.name.as_str())
                .chain(["pi"]);
            format!(
                "`{name:.40}` means nothing here. {}",
                suggest(name, choices.take(30))
            )
        })
    }
}

/// A number that the user has named.
pub struct Number<'a> {
    pub table: &'a Section<'a>,
    pub key: &'static Key,
    pub name: &'a str,
    pub index: Option<usize>,
}

impl Number<'_> {
    /// Within its table.
    pub fn path(&self) -> String {
        self.index.map_or_else(
            || self.name.to_owned(),
            |index| format!("{}.{index}", self.name),
        )
    }

    pub fn refuse<T>(&self, node: &Node, complaint: String) -> Checked<T> {
        self.table.fault_at(&self.path(), node, complaint)
    }

    /// For one that is no expression.
    pub fn plain(&self, node: &Node) -> Checked<f64> {
        match node.value {
            Value::Number(value) => Ok(value),
            _ => self.refuse(
                node,
                format!("must be a number, but is {}", node.describe()),
            ),
        }
    }

    pub fn finite(&self, node: &Node, value: f64) -> Checked<f64> {
        match value.is_finite() {
            true => Ok(value),
            false => self.refuse(
                node,
                format!("must be a finite number, but is {}", exact(value)),
            ),
        }
    }

    pub fn offer(&self, node: &Node, value: f64, label: impl FnOnce() -> String) {
        self.table.offer_control(|| Control {
            path: self.table.path(&self.path()),
            key: self.key,
            label: Some(label()),
            setting: match &node.value {
                Value::Text(text) if Expression::evaluate_constant(text).is_err() => {
                    Setting::Formula(text.clone())
                }
                _ => Setting::Number(value),
            },
        });
    }
}

pub fn mentions(node: &Node, name: &str) -> bool {
    match &node.value {
        Value::Text(text) => words(text).any(|word| word == name),
        Value::List(items) => items.iter().any(|item| mentions(item, name)),
        Value::Table(entries) => {
            let has_it = |entry: &Entry| {
                mentions(&entry.node, name)
                    || entry
                        .name
                        .split_once('[')
                        .is_some_and(|key| words(key.1).any(|word| word == name))
            };
            entries.iter().any(has_it)
        }
        Value::Patched(base, patches) => {
            mentions(base, name) || patches.iter().any(|patch| mentions(&patch.1, name))
        }
        _ => false,
    }
}

/// A misspelt `--set` or `--vary` would otherwise add a parameter, and change nothing.
fn check_use(model: &Section, table: &Section, entry: &Entry) -> Checked<()> {
    let is_used = || {
        ["model", "event"]
            .iter()
            .any(|part| mentions(model.top().node(part), &entry.name))
    };
    if entry.origin.is_some() || is_used() {
        return Ok(());
    }
    let others = table
        .present()
        .map(|other| other.name.as_str())
        .filter(|&other| other != entry.name);
    let hint = did_you_mean(&entry.name, others);
    table.fault_of_name(
        entry,
        format!("is not in the scene, and no expression uses it. {hint}")
            .trim_end()
            .to_owned(),
    )
}
