//! The steps of a formula.

use std::sync::Arc;

use crate::function::{Binary, Unary};
use crate::table::{Lookup, Table};

/// One value of an expression. Its operands are the places of earlier ones.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Operation {
    Constant(f64),
    Time,
    State(usize),
    Parameter(usize),
    Unary(Unary, usize),
    Binary(Binary, usize, usize),
    Table(Arc<Table>, Lookup, usize),
}

impl Operation {
    pub fn operands(&self) -> impl Iterator<Item = usize> + use<> {
        let operands = match *self {
            Self::Unary(_, a) | Self::Table(.., a) => [Some(a), None],
            Self::Binary(_, a, b) => [Some(a), Some(b)],
            _ => [None; 2],
        };
        operands.into_iter().flatten()
    }

    /// With its operands in other places.
    pub fn moved(&self, place: impl Fn(usize) -> usize) -> Self {
        match *self {
            Self::Unary(function, a) => Self::Unary(function, place(a)),
            Self::Binary(function, a, b) => Self::Binary(function, place(a), place(b)),
            Self::Table(ref table, lookup, a) => Self::Table(table.clone(), lookup, place(a)),
            _ => self.clone(),
        }
    }

    /// Its value, from its operands'. None for a variable.
    #[inline]
    pub fn apply(&self, value: impl Fn(usize) -> Option<f64>) -> Option<f64> {
        match *self {
            Self::Constant(constant) => Some(constant),
            Self::Unary(function, a) => Some(function.apply(value(a)?)),
            Self::Binary(function, a, b) => Some(function.apply(value(a)?, value(b)?)),
            Self::Table(ref table, lookup, a) => Some(table.look_up(lookup, value(a)?)),
            _ => None,
        }
    }
}

/// Replaces `values` with the value of each operation.
#[inline]
pub(crate) fn evaluate_all(
    operations: &[Operation],
    t: f64,
    state: &[f64],
    parameters: &[f64],
    values: &mut Vec<f64>,
) {
    values.clear();
    values.reserve(operations.len());
    for operation in operations {
        values.push(match *operation {
            Operation::Constant(value) => value,
            Operation::Time => t,
            Operation::State(index) => state[index],
            Operation::Parameter(index) => parameters[index],
            Operation::Unary(function, a) => function.apply(values[a]),
            Operation::Binary(function, a, b) => function.apply(values[a], values[b]),
            Operation::Table(ref table, lookup, a) => table.look_up(lookup, values[a]),
        });
    }
}

/// The places that these need, themselves included, in order.
pub(crate) fn needed_by(operations: &[Operation], outputs: &[usize]) -> Vec<usize> {
    // A few terms of a long list are found without a pass over all of it.
    if let [only] = outputs {
        let (mut open, mut needed) = (std::collections::BinaryHeap::from([*only]), Vec::new());
        while let Some(place) = open.pop() {
            if needed.last() != Some(&place) {
                needed.push(place);
                open.extend(operations[place].operands());
            }
        }
        needed.reverse();
        return needed;
    }
    let mut is_needed = vec![false; operations.len()];
    outputs.iter().for_each(|&output| is_needed[output] = true);
    for place in (0..operations.len()).rev() {
        if is_needed[place] {
            operations[place]
                .operands()
                .for_each(|operand| is_needed[operand] = true);
        }
    }
    (0..operations.len())
        .filter(|&place| is_needed[place])
        .collect()
}
