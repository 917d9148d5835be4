//! One formula, as it was typed.

use hooke_simd::Math;

use crate::operation::{Operation, evaluate_all};
use crate::parse::{self, ExpressionError, Meaning};

/// A formula as a list of operations, the last of which gives its value. Constant parts are folded.
#[derive(Clone, Debug, PartialEq)]
pub struct Expression(pub(crate) Vec<Operation>);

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
        let no_names = |name: &str| {
            Err(format!(
                "`{name}` means nothing here, where only `pi` and `deg` do"
            ))
        };
        Ok(Self::parse(text, &no_names)?.evaluate(0.0, &[], &mut Vec::new()))
    }

    /// For one without parameters. `values` is working space.
    #[inline]
    pub fn evaluate(&self, t: f64, state: &[f64], values: &mut Vec<f64>) -> f64 {
        self.evaluate_with(t, state, &[], values)
    }

    #[inline]
    pub fn evaluate_with(
        &self,
        t: f64,
        state: &[f64],
        parameters: &[f64],
        values: &mut Vec<f64>,
    ) -> f64 {
        evaluate_all(&self.0, t, state, parameters, values);
        values[self.0.len() - 1]
    }

    /// A number for each operation: a constant's value, or else zero.
    pub fn constants(&self) -> impl Iterator<Item = f64> {
        self.0.iter().map(|operation| {
            if let Operation::Constant(value) = operation {
                *value
            } else {
                0.0
            }
        })
    }

    /// Evaluates in lanes whose formulas differ only in their constants, which `values` must hold
    /// already.
    #[inline(always)]
    pub fn evaluate_lanes<M: Math>(
        &self,
        m: M,
        t: M::N,
        state: &[M::N],
        values: &mut [M::N],
    ) -> M::N {
        for (place, operation) in self.0.iter().enumerate() {
            match *operation {
                Operation::Constant(_) | Operation::Parameter(_) => {}
                Operation::Time => values[place] = t,
                Operation::State(index) => values[place] = state[index],
                Operation::Unary(function, a) => {
                    function.apply_lanes(m, values[a], &mut values[place])
                }
                Operation::Binary(function, a, b) => {
                    function.apply_lanes(m, values[a], values[b], &mut values[place])
                }
            }
        }
        values[self.0.len() - 1]
    }
}
