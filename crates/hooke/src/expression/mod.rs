//! Arithmetic typed as text: constants in a scene, and formulas over the time and state.

mod algebra;
mod derive;
mod function;
pub mod graph;
mod instruction;
mod parse;
mod tape;
#[cfg(test)]
mod tests;

use function::Binary;
pub use function::Unary;
pub use parse::{ExpressionError, Meaning, objection_to_name, words};
pub use tape::Tape;

use crate::math::Math;

/// One value of an expression. Its operands are the places of earlier ones.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Operation {
    Constant(f64),
    Time,
    State(usize),
    Parameter(usize),
    Unary(Unary, usize),
    Binary(Binary, usize, usize),
}

impl Operation {
    fn operands(self) -> impl Iterator<Item = usize> {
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
fn evaluate_all(operations: &[Operation], t: f64, state: &[f64], parameters: &[f64], values: &mut Vec<f64>) {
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

/// The value of a text without variables, if it has one.
pub fn constant(text: &str) -> Option<f64> {
    Expression::evaluate_constant(text).ok()
}

/// Several formulas that share their operations.
#[derive(Clone, Debug)]
pub struct Formulas {
    operations: Vec<Operation>,
    outputs: Vec<usize>,
}

impl Formulas {
    pub fn evaluate(&self, t: f64, state: &[f64], parameters: &[f64]) -> Vec<f64> {
        let mut values = Vec::new();
        evaluate_all(&self.operations, t, state, parameters, &mut values);
        self.outputs.iter().map(|&output| values[output]).collect()
    }

    pub fn reads_time(&self) -> bool {
        self.operations.contains(&Operation::Time)
    }

    /// Whether it reads a component of the state with one of these indices.
    pub fn reads_state(&self, indices: std::ops::Range<usize>) -> bool {
        self.operations
            .iter()
            .any(|operation| matches!(operation, Operation::State(index) if indices.contains(index)))
    }
}

/// A formula as a list of operations, the last of which gives its value. Constant parts are folded.
#[derive(Clone, Debug, PartialEq)]
pub struct Expression(Vec<Operation>);

impl Expression {
    /// `meaning` says what a name stands for, or else why it stands for nothing.
    pub fn parse(
        text: &str,
        meaning: &dyn Fn(&str) -> Result<Meaning, String>,
    ) -> Result<Self, ExpressionError> {
        parse::parse(text, meaning).map(Self)
    }

    pub fn constant(value: f64) -> Self {
        Self(vec![Operation::Constant(value)])
    }

    /// The value of a text without variables.
    pub fn evaluate_constant(text: &str) -> Result<f64, ExpressionError> {
        let no_names = |name: &str| Err(format!("`{name}` means nothing here, where only `pi` and `deg` do"));
        Ok(Self::parse(text, &no_names)?.evaluate(0.0, &[], &mut Vec::new()))
    }

    /// For one without parameters. `values` is working space.
    pub fn evaluate(&self, t: f64, state: &[f64], values: &mut Vec<f64>) -> f64 {
        self.evaluate_with(t, state, &[], values)
    }

    #[inline]
    pub fn evaluate_with(&self, t: f64, state: &[f64], parameters: &[f64], values: &mut Vec<f64>) -> f64 {
        evaluate_all(&self.0, t, state, parameters, values);
        values[self.0.len() - 1]
    }

    /// A number for each operation: a constant's value, or else zero.
    pub fn constants(&self) -> impl Iterator<Item = f64> {
        self.0.iter().map(|operation| if let Operation::Constant(value) = operation { *value } else { 0.0 })
    }

    /// Evaluates in lanes whose formulas differ only in their constants, which `values` must hold already.
    #[inline(always)]
    pub fn evaluate_lanes<M: Math>(&self, m: M, t: M::N, state: &[M::N], values: &mut [M::N]) -> M::N {
        for (place, operation) in self.0.iter().enumerate() {
            values[place] = match *operation {
                Operation::Constant(_) | Operation::Parameter(_) => continue,
                Operation::Time => t,
                Operation::State(index) => state[index],
                Operation::Unary(function, a) => function.apply_lanes(m, values[a]),
                Operation::Binary(function, a, b) => function.apply_lanes(m, values[a], values[b]),
            };
        }
        values[self.0.len() - 1]
    }
}
