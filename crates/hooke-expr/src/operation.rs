//! The steps of a formula.

use crate::function::{Binary, Unary};

/// One value of an expression. Its operands are the places of earlier ones.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Operation {
    Constant(f64),
    Time,
    State(usize),
    Parameter(usize),
    Unary(Unary, usize),
    Binary(Binary, usize, usize),
}

impl Operation {
    pub fn operands(self) -> impl Iterator<Item = usize> {
        let operands = match self {
            Self::Unary(_, a) => [Some(a), None],
            Self::Binary(_, a, b) => [Some(a), Some(b)],
            _ => [None; 2],
        };
        operands.into_iter().flatten()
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
        });
    }
}
