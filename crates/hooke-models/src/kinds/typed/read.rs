//! Reading a typed model: its numbers each time, and its expressions only when they have changed.

use std::sync::Arc;

use hooke_expr::spelling::did_you_mean;
use hooke_expr::{Expression, words};
use hooke_schema::format::exact;
use hooke_schema::key::{Control, Key, Setting};
use hooke_schema::node::{Entry, Node, Value};
use hooke_schema::{Checked, Section};

use super::keys::{BODIES, FORCES, LAGRANGIAN, PARAMETERS, PATH, PLACE, RATES};
use super::program::Program;
use super::stepping::Compiled;
use super::{Order, Typed};
use crate::Model;

/// A program, and the keys that it was compiled from.
struct Remembered {
    source: Vec<Entry>,
    program: Arc<Program>,
}

/// Whether they differ at most in the values of parameters and of the start.
fn is_same_source(a: &[Entry], b: &[Entry]) -> bool {
    let is_same = |(a, b): (&Entry, &Entry)| match (&*a.name, &a.node.value, &b.node.value) {
        _ if a.name != b.name => false,
        ("parameters" | "start", Value::Table(a), Value::Table(b)) => {
            let is_same = |(a, b): (&Entry, &Entry)| {
                a.name == b.name && a.node.is_absent() == b.node.is_absent()
            };
            a.len() == b.len() && a.iter().zip(b).all(is_same)
        }
        _ => a.node.says_the_same_as(&b.node),
    };
    a.len() == b.len() && a.iter().zip(b).all(is_same)
}

fn program(model: &Section, order: Order) -> Checked<Arc<Program>> {
    let remembered = model.memo.and_then(|memo| memo.recall::<Remembered>());
    if let Some(remembered) =
        remembered.filter(|remembered| is_same_source(&remembered.source, model.entries()))
    {
        return Ok(remembered.program.clone());
    }
    let program = Arc::new(Program::compile(model, order)?);
    if let Some(memo) = model.memo {
        memo.keep(Arc::new(Remembered {
            source: model.entries().to_vec(),
            program: program.clone(),
        }));
    }
    Ok(program)
}

pub fn read(model: &Section, order: Order) -> Checked<Arc<dyn Model>> {
    let program = program(model, order)?;
    if model.has_remarks() {
        offer_equations(model, &program)?;
    }
    let mut parameters = Vec::with_capacity(program.symbols.parameters.len());
    let table = model.table(&PARAMETERS)?;
    for entry in table.present() {
        check_use(model, &table, entry)?;
        let number = Number {
            table: &table,
            key: &PARAMETERS,
            name: &entry.name,
            index: None,
        };
        parameters.push(number.read(&entry.node, &program, &parameters)?);
    }
    let start = read_start(model, &program, &parameters)?;
    let motion = program.motion(model, &start, &parameters)?;
    if model.has_remarks() {
        offer_drawing(model, &program)?;
    }
    Ok(Arc::new(Typed {
        compiled: Compiled::new(motion, parameters),
        program,
        start,
        shifted: None,
    }))
}

/// A number that the user has named.
struct Number<'a> {
    table: &'a Section<'a>,
    key: &'static Key,
    name: &'a str,
    index: Option<usize>,
}

impl Number<'_> {
    fn read(&self, node: &Node, program: &Program, parameters: &[f64]) -> Checked<f64> {
        let name = || {
            self.index.map_or_else(
                || self.name.to_owned(),
                |index| format!("{}.{index}", self.name),
            )
        };
        let value = match &node.value {
            Value::Number(value) => *value,
            Value::Text(_) => {
                let meaning = |name: &str| program.symbols.value(name, parameters);
                self.table.expression_in(node, &name(), &meaning)?.evaluate(
                    0.0,
                    &[],
                    &mut Vec::new(),
                )
            }
            _ => {
                return self.table.fault_at(
                    &name(),
                    node,
                    format!("must be a number, but is {}", node.describe()),
                );
            }
        };
        if !value.is_finite() {
            return self.table.fault_at(
                &name(),
                node,
                format!("must be a finite number, but is {}", exact(value)),
            );
        }
        self.table.offer_control(|| Control {
            path: self.table.path(&name()),
            key: self.key,
            label: Some(format!(
                "{}{}",
                self.name,
                if self.index == Some(1) { "_dot" } else { "" }
            )),
            setting: match &node.value {
                Value::Text(text) if Expression::evaluate_constant(text).is_err() => {
                    Setting::Formula(text.clone())
                }
                _ => Setting::Number(value),
            },
        });
        Ok(value)
    }
}

fn read_start(model: &Section, program: &Program, parameters: &[f64]) -> Checked<Vec<f64>> {
    static AT_REST: Node = Node::new(Value::Number(0.0));
    let (key, count) = (program.order.start_key(), program.symbols.state.len());
    let (table, mut start) = (model.table(key)?, vec![0.0; count]);
    for (place, Entry { name, node, .. }) in table.present().enumerate() {
        let number = |index| Number {
            table: &table,
            key,
            name,
            index,
        };
        if program.order == Order::First {
            start[place] = number(None).read(node, program, parameters)?;
            continue;
        }
        let pair = match &node.value {
            Value::List(items) if items.len() == 2 => [&items[0], &items[1]],
            Value::Patched(base, patches) if patches.iter().all(|patch| patch.0 < 2) => {
                [(0, &**base), (1, &AT_REST)].map(|(index, node)| {
                    patches
                        .iter()
                        .find(|patch| patch.0 == index)
                        .map_or(node, |patch| &patch.1)
                })
            }
            Value::Number(_) | Value::Text(_) => [node, &AT_REST],
            _ => {
                return table.fault_at(
                    name,
                    node,
                    "must be a value and a rate, as [1, 0]".to_owned(),
                );
            }
        };
        if let Value::Patched(..) = node.value {
            table.spell(name, || Value::List(pair.map(Node::clone).to_vec()));
        }
        for (index, node) in pair.into_iter().enumerate() {
            start[place + index * count / 2] =
                number(Some(index)).read(node, program, parameters)?;
        }
    }
    Ok(start)
}

fn mentions(node: &Node, name: &str) -> bool {
    match &node.value {
        Value::Text(text) => words(text).any(|word| word == name),
        Value::List(items) => items.iter().any(|item| mentions(item, name)),
        Value::Table(entries) => entries.iter().any(|entry| mentions(&entry.node, name)),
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

fn offer_formula(table: &Section, key: &'static Key, name: &str, label: String, absent: &str) {
    let text = match &table.node(name).value {
        Value::Text(text) => text.clone(),
        Value::Number(value) => exact(*value),
        _ => absent.to_owned(),
    };
    table.offer_control(|| Control {
        path: table.path(name),
        key,
        label: Some(label),
        setting: Setting::Formula(text),
    });
}

fn offer_equations(model: &Section, program: &Program) -> Checked<()> {
    let names = &program.symbols.state;
    if program.order == Order::First {
        let rates = model.table(&RATES)?;
        names
            .iter()
            .for_each(|name| offer_formula(&rates, &RATES, name, format!("d{name}/dt"), ""));
    } else {
        offer_formula(model, &LAGRANGIAN, LAGRANGIAN.name, "L".to_owned(), "");
        let forces = model.table(&FORCES)?;
        for name in &names[..names.len() / 2] {
            offer_formula(&forces, &FORCES, name, format!("force on {name}"), "0");
        }
    }
    Ok(())
}

fn offer_drawing(model: &Section, program: &Program) -> Checked<()> {
    for (index, body) in model.tables(&BODIES)?.iter().enumerate() {
        for key in PLACE.iter().filter(|key| body.has(key)) {
            offer_formula(
                body,
                &BODIES,
                key.name,
                format!("{} of {index}", key.name),
                "",
            );
        }
    }
    if !program.drawing.axes.is_empty() {
        let setting = Setting::Formulas(program.drawing.axes.clone());
        model.offer_control(|| Control {
            path: model.path(PATH.name),
            key: &PATH,
            label: None,
            setting,
        });
    }
    Ok(())
}
