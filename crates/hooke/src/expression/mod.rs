//! Arithmetic typed as text: constants in a scene, and formulas over the time and state.

mod function;
mod parse;

use function::{Binary, Unary};
pub use parse::{ExpressionError, Meaning};

use crate::math::Math;

/// One value of an expression. Its operands are the places of earlier ones.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Operation {
    Constant(f64),
    Time,
    State(usize),
    Unary(Unary, usize),
    Binary(Binary, usize, usize),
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

    /// `values` is working space.
    pub fn evaluate(&self, t: f64, state: &[f64], values: &mut Vec<f64>) -> f64 {
        values.clear();
        for operation in &self.0 {
            values.push(match *operation {
                Operation::Constant(value) => value,
                Operation::Time => t,
                Operation::State(index) => state[index],
                Operation::Unary(function, a) => function.apply(values[a]),
                Operation::Binary(function, a, b) => function.apply(values[a], values[b]),
            });
        }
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
                Operation::Constant(_) => continue,
                Operation::Time => t,
                Operation::State(index) => state[index],
                Operation::Unary(function, a) => function.apply_lanes(m, values[a]),
                Operation::Binary(function, a, b) => function.apply_lanes(m, values[a], values[b]),
            };
        }
        values[self.0.len() - 1]
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    use super::*;

    #[test]
    fn operators_bind_as_in_mathematics() {
        let cases = [
            ("-2^2", -4.0),
            ("2^3^2", 512.0),
            ("2**-1", 0.5),
            ("8/4/2", 1.0),
            ("1 - 2 - 3", -4.0),
            ("1 + 2*-3", -5.0),
            (" 1e-3 ", 0.001),
            ("1_000.", 1000.0),
            ("atan2(1, -1) + max(1e-1, .5)", 0.75 * PI + 0.5),
            ("180 deg", PI),
            ("−90°", -PI / 2.0),
            ("1/2 deg", PI / 360.0),
            ("sign(0) + sign(-3) + cos(180°)", -2.0),
        ];
        for (text, value) in cases {
            assert_eq!(Expression::evaluate_constant(text).unwrap(), value, "{text}");
        }
    }

    #[test]
    fn variables_are_read_from_the_state() {
        let meaning = |name: &str| Ok(if name == "t" { Meaning::Time } else { Meaning::State(1) });
        let expression = Expression::parse("(1 + 2)*x^2 - t/(2*2) + 2^x", &meaning).unwrap();
        assert_eq!(expression.evaluate(2.0, &[9.0, 3.0], &mut Vec::new()), 34.5);
    }

    #[test]
    fn mistakes_say_where_and_what() {
        let deep = "(".repeat(50_000);
        let cases = [
            ("1,5", 1, "decimal point"),
            ("sin(1", 5, "`)`"),
            ("sinn(1)", 0, "`sin`"),
            ("2 pi", 2, "`*`"),
            ("atan2(1)", 0, "2 arguments"),
            ("", 0, "ends"),
            ("1 + x", 4, "`x`"),
            (&deep, 256, "256"),
        ];
        for (text, position, words) in cases {
            let error = Expression::evaluate_constant(text).unwrap_err();
            assert!(error.position == position && error.message.contains(words), "{text:.20}: {error:?}");
        }
    }
}
