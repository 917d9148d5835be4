//! Reading a typed model: its numbers each time, and its expressions only when they have changed.

use std::hash::{DefaultHasher, Hasher};
use std::sync::Arc;

use hooke_expr::{Builder, Meaning};
use hooke_schema::node::{Entry, Node, Value};
use hooke_schema::{Checked, Section};

use super::assignment::Assignment;
use super::expansion::expand;
use super::keys::PARAMETERS;
use super::parameters::{Number, Parameters};
use super::program::Program;
use super::stepping::Compiled;
use super::{Formalism, Typed, controls};
use crate::Model;

/// A program, and the keys that it was compiled from.
struct Remembered {
    source: Vec<Entry>,
    program: Arc<Program>,
}

/// Whether they differ at most in the values of parameters and of the start.
fn is_same_source(a: &[Entry], b: &[Entry], has_set_parameters: bool) -> bool {
    let is_same_parameter = |a: &Node, b: &Node| match (&a.value, &b.value) {
        (Value::List(a), Value::List(b)) => a.len() == b.len(),
        (Value::List(_), _) | (_, Value::List(_)) => false,
        // An expression of a parameter that is set is compiled.
        (Value::Text(_), _) | (_, Value::Text(_)) if has_set_parameters => a.says_the_same_as(b),
        _ => true,
    };
    let is_same = |(a, b): (&Entry, &Entry)| match (&*a.name, &a.node.value, &b.node.value) {
        _ if a.name != b.name => false,
        (table @ ("parameters" | "start"), Value::Table(a), Value::Table(b)) => {
            let is_same = |(a, b): (&Entry, &Entry)| {
                a.name == b.name
                    && a.node.is_absent() == b.node.is_absent()
                    && (table == "start" || is_same_parameter(&a.node, &b.node))
            };
            a.len() == b.len() && a.iter().zip(b).all(is_same)
        }
        _ => a.node.says_the_same_as(&b.node),
    };
    a.len() == b.len() && a.iter().zip(b).all(is_same)
}

fn program(
    model: &Section,
    formalism: Formalism,
    parameters: &Parameters,
) -> Checked<Arc<Program>> {
    let still_serves = |remembered: &Arc<Remembered>| {
        let Remembered { source, program } = &**remembered;
        is_same_source(source, model.entries(), !program.set.is_empty())
            && program
                .structural
                .iter()
                .all(|&(place, value)| parameters.values[place] == value)
            && program.symbols.set_by_events(model) == program.set
    };
    if let Some(remembered) = model
        .memo
        .and_then(|memo| memo.recall())
        .filter(still_serves)
    {
        return Ok(remembered.program.clone());
    }
    let program = Arc::new(Program::compile(model, formalism, parameters)?);
    if let Some(memo) = model.memo {
        memo.keep(Arc::new(Remembered {
            source: model.entries().to_vec(),
            program: program.clone(),
        }));
    }
    Ok(program)
}

pub fn read(model: &Section, formalism: Formalism) -> Checked<Arc<dyn Model>> {
    if model.has_remarks() {
        controls::offer_equations(model, formalism)?;
    }
    let table = model.table(&PARAMETERS)?;
    let parameters = Parameters::read(model, &table)?;
    let (program, values) = (program(model, formalism, &parameters)?, parameters.values);
    let mut start = read_start(model, &program, &values)?;
    let motion = program.motion(model, &start, &values)?;
    if model.has_remarks() {
        controls::offer_drawing(model, &program.drawing)?;
    }
    start.extend(program.set.iter().map(|&place| values[place]));
    let mut hasher = DefaultHasher::new();
    start
        .iter()
        .for_each(|value| hasher.write_u64(value.to_bits()));
    let mut typed = Typed {
        compiled: Compiled::new(motion, values),
        program,
        start,
        given_start: hasher.finish(),
        shifted: None,
    };
    typed.meet_constraints(model)?;
    Ok(Arc::new(typed))
}

fn read_start(model: &Section, program: &Program, parameters: &[f64]) -> Checked<Vec<f64>> {
    static AT_REST: Node = Node::new(Value::Number(0.0));
    let (key, count) = (program.formalism.start_key(), program.symbols.state.len());
    let (table, mut start) = (model.table(key)?, vec![0.0; count]);
    let scope = |name: &str| {
        let found = program.find(name, |place| Meaning::Constant(parameters[place]));
        found.map_or_else(|| program.symbols.meaning(name), Ok)
    };
    let mut builder = Builder::new(&scope, &[]);
    let second = match program.formalism {
        Formalism::Hamiltonian => "momentum",
        _ => "rate",
    };
    for (Entry { name, node, .. }, assignment) in table.present().zip(&program.starts) {
        let number = |index| Number {
            table: &table,
            key,
            name,
            index,
        };
        if program.formalism == Formalism::Rates {
            fill(
                &mut start,
                assignment,
                (number(None), node),
                ["", ""],
                &mut builder,
            )?;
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
                    format!("must be a value and a {second}, as [1, 0]"),
                );
            }
        };
        if let Value::Patched(..) = node.value {
            table.spell(name, || Value::List(pair.map(Node::clone).to_vec()));
        }
        for (index, (node, half)) in pair
            .into_iter()
            .zip(start.chunks_mut(count / 2))
            .enumerate()
        {
            let affixes = program.formalism.affixes()[index];
            fill(
                half,
                assignment,
                (number(Some(index)), node),
                affixes,
                &mut builder,
            )?;
        }
    }
    Ok(start)
}

/// Gives each member of a key its value.
fn fill(
    start: &mut [f64],
    assignment: &Assignment,
    (number, node): (Number, &Node),
    [prefix, suffix]: [&str; 2],
    builder: &mut Builder,
) -> Checked<()> {
    let places = match node.value {
        Value::Text(_) => expand(
            builder,
            number.table,
            (&number.path(), node),
            assignment.cases(),
        )?,
        _ => Vec::new(),
    };
    let mut value = 0.0;
    for (case, &[_, place]) in assignment.members.iter().enumerate() {
        value = match places.get(case).map(|&place| builder.settle(place)) {
            None => number.plain(node)?,
            Some(Some(value)) => value,
            Some(None) => {
                return number.refuse(
                    node,
                    "can use parameters and indices, but not the state or t".to_owned(),
                );
            }
        };
        start[place] = number.finite(node, value)?;
    }
    number.offer(node, value, || {
        let (stem, subscript) =
            (number.name).split_at(number.name.find('[').unwrap_or(number.name.len()));
        format!("{prefix}{stem}{suffix}{subscript}")
    });
    Ok(())
}
