//! Exact derivatives, as more terms of the same graph.
//!
//! One pass from the operands up carries each term's derivatives along every direction that it
//! depends on, so the work follows the entries that are not zero.

use std::f64::consts::{FRAC_2_SQRT_PI, LOG2_E, LOG10_E};

use crate::function::{Binary, Unary};
use crate::graph::{Graph, ONE, Term, ZERO};
use crate::operation::Operation;

/// Directions in rising order, each with the derivative along it.
pub type Gradient = Vec<(usize, Term)>;

/// The direction that a variable moves along, if any, and its rate.
pub type Seed = Option<(usize, Term)>;

/// An entry of a gradient costs about this much less than an operation.
const ENTRIES_IN_AN_OPERATION: usize = 16;

impl Graph {
    /// The gradient of each output, given the seed of the time, and of each component of the state.
    pub fn gradients(
        &mut self,
        outputs: &[Term],
        time: Seed,
        state: impl Fn(usize) -> Seed,
    ) -> Vec<Gradient> {
        let needed = self.needed_by(outputs);
        let mut all = vec![Gradient::new(); needed.last().map_or(0, |last| last + 1)];
        for term in needed {
            let mut gradient = match self.operation(term) {
                _ if self.is_steady(term) || self.is_overfull() => continue,
                Operation::Unary(function, a) if !all[a].is_empty() => {
                    let slope = self.slope(function, a, term);
                    all[a]
                        .iter()
                        .map(|&(direction, rate)| (direction, self.times(slope, rate)))
                        .collect()
                }
                Operation::Binary(function, a, b) => side_by_side(&all[a], &all[b])
                    .map(|(direction, rates)| {
                        (direction, self.chain(function, [a, b], term, rates))
                    })
                    .collect(),
                Operation::Time => Gradient::from_iter(time),
                Operation::State(index) => Gradient::from_iter(state(index)),
                _ => continue,
            };
            gradient.retain(|&(_, rate)| rate != ZERO);
            self.spend(gradient.len() / ENTRIES_IN_AN_OPERATION);
            all[term] = gradient;
        }
        outputs.iter().map(|&output| all[output].clone()).collect()
    }

    fn square(&mut self, x: Term) -> Term {
        self.times(x, x)
    }

    /// The derivative of `value`, which is the function of `x`.
    pub(crate) fn slope(&mut self, function: Unary, x: Term, value: Term) -> Term {
        let one_plus_square = |graph: &mut Self, x| graph.dot([(ONE, ONE), (x, x)]);
        let inverse_root = |graph: &mut Self| {
            let square = graph.square(x);
            let rest = graph.minus(ONE, square);
            let root = graph.unary(Unary::Sqrt, rest);
            graph.over(ONE, root)
        };
        let (numerator, denominator) = match function {
            Unary::Negate => (-1.0, ONE),
            Unary::Sin => return self.unary(Unary::Cos, x),
            Unary::Cos => {
                let sine = self.unary(Unary::Sin, x);
                return self.negative(sine);
            }
            Unary::Tan => return one_plus_square(self, value),
            Unary::Asin => return inverse_root(self),
            Unary::Acos => {
                let slope = inverse_root(self);
                return self.negative(slope);
            }
            Unary::Atan => (1.0, one_plus_square(self, x)),
            Unary::Sinh => return self.unary(Unary::Cosh, x),
            Unary::Cosh => return self.unary(Unary::Sinh, x),
            Unary::Tanh => {
                let square = self.square(value);
                return self.minus(ONE, square);
            }
            Unary::Exp => return value,
            Unary::Ln => (1.0, x),
            Unary::Sqrt => {
                let half = self.constant(0.5);
                let slope = self.over(half, value);
                return self.unless_still(x, slope);
            }
            Unary::Abs => return self.unary(Unary::Sign, x),
            Unary::Sign | Unary::Positive | Unary::Floor | Unary::Ceil | Unary::Round => {
                return ZERO;
            }
            Unary::Cbrt => (1.0 / 3.0, self.square(value)),
            Unary::Log10 => (LOG10_E, x),
            Unary::Log2 => (LOG2_E, x),
            Unary::Expm1 => return self.unary(Unary::Exp, x),
            Unary::Log1p => (1.0, self.plus(ONE, x)),
            Unary::Erf => {
                let (square, height) = (self.square(x), self.constant(FRAC_2_SQRT_PI));
                let exponent = self.negative(square);
                let bell = self.unary(Unary::Exp, exponent);
                return self.times(height, bell);
            }
            Unary::Asinh => (1.0, self.unary(Unary::Cosh, value)),
            Unary::Acosh => (1.0, self.unary(Unary::Sinh, value)),
            Unary::Atanh => {
                let square = self.square(x);
                (1.0, self.minus(ONE, square))
            }
        };
        let numerator = self.constant(numerator);
        self.over(numerator, denominator)
    }

    /// The rate of `value`, which is the function of `a` and `b`, given their rates.
    pub(crate) fn chain(
        &mut self,
        function: Binary,
        [a, b]: [Term; 2],
        value: Term,
        [da, db]: [Term; 2],
    ) -> Term {
        match function {
            Binary::Add => self.plus(da, db),
            Binary::Subtract => self.minus(da, db),
            Binary::Multiply => self.dot([(da, b), (a, db)]),
            Binary::Divide => {
                let (inverse, loss) = (self.over(ONE, b), self.times(value, db));
                let rest = self.minus(da, loss);
                self.times(inverse, rest)
            }
            Binary::Power => {
                let (lower, logarithm) = (self.minus(b, ONE), self.unary(Unary::Ln, a));
                let lowered = self.binary(Binary::Power, a, lower);
                let lowered = self.unless_still(a, lowered);
                let slopes = [self.times(b, lowered), self.times(value, logarithm)];
                self.dot([(slopes[0], da), (slopes[1], db)])
            }
            Binary::Atan2 => {
                let (squared, opposite) = (self.dot([(a, a), (b, b)]), self.negative(a));
                let (inverse, turn) =
                    (self.over(ONE, squared), self.dot([(b, da), (opposite, db)]));
                self.times(inverse, turn)
            }
            Binary::Min | Binary::Max => {
                let lead = if function == Binary::Min {
                    self.minus(b, a)
                } else {
                    self.minus(a, b)
                };
                let first_counts = self.gate(lead, ONE);
                let second_counts = self.minus(ONE, first_counts);
                let parts = [self.gate(lead, da), self.gate(second_counts, db)];
                self.plus(parts[0], parts[1])
            }
            Binary::Gate => self.gate(a, db),
            Binary::When => self.binary(Binary::When, a, db),
            Binary::Mod => {
                let ratio = self.binary(Binary::Divide, a, b);
                let turns = self.unary(Unary::Floor, ratio);
                let loss = self.times(turns, db);
                self.minus(da, loss)
            }
            Binary::Less | Binary::AtMost | Binary::Equal | Binary::And | Binary::Or => ZERO,
        }
    }

    /// A root has an infinite slope at zero. Where its base stands still there, as `max(0, x)` does
    /// in a contact force and x² + y² in a distance, the slope counts as zero, so that their
    /// product has a value.
    fn unless_still(&mut self, base: Term, slope: Term) -> Term {
        let rest = self.factors(base).1;
        let is_chosen = |term| {
            use Binary::{Max, Min, When};
            matches!(
                self.operation(term),
                Operation::Binary(Min | Max | When, ..)
            )
        };
        let is_clipped = match self.operation(rest) {
            Operation::Binary(Binary::Add, a, b) => is_chosen(a) && is_chosen(b),
            _ => is_chosen(rest),
        };
        if !is_clipped && !self.is_sum_of_squares(rest) {
            return slope;
        }
        let size = self.unary(Unary::Abs, base);
        self.gate(size, slope)
    }

    fn gate(&mut self, test: Term, value: Term) -> Term {
        if value == ZERO {
            ZERO
        } else {
            self.binary(Binary::Gate, test, value)
        }
    }
}

/// Each direction that either has, with both rates.
fn side_by_side<'a>(
    mut a: &'a [(usize, Term)],
    mut b: &'a [(usize, Term)],
) -> impl Iterator<Item = (usize, [Term; 2])> {
    std::iter::from_fn(move || {
        let direction = a
            .first()
            .into_iter()
            .chain(b.first())
            .map(|entry| entry.0)
            .min()?;
        let take = |rest: &mut &[(usize, Term)]| match **rest {
            [(first, rate), ..] if first == direction => {
                *rest = &rest[1..];
                rate
            }
            _ => ZERO,
        };
        Some((direction, [take(&mut a), take(&mut b)]))
    })
}
