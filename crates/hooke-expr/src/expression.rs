//! One formula, as it was typed.

use std::f64::consts::TAU;

use hooke_simd::{Math, Sines};

use crate::function::{Binary, Unary};
use crate::operation::{Operation, evaluate_all};
use crate::wide;

/// A formula as a list of operations, the last of which gives its value. Constant parts are folded.
#[derive(Clone, Debug, PartialEq)]
pub struct Expression(pub(crate) Vec<Operation>);

impl Expression {
    /// One component of the state.
    pub fn of_state(index: usize) -> Self {
        Self(vec![Operation::State(index)])
    }

    pub fn constant(value: f64) -> Self {
        Self(vec![Operation::Constant(value)])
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
        if !values[self.0.len() - 1].is_finite() {
            wide::evaluate_again(&self.0, values);
        }
        values[self.0.len() - 1]
    }

    /// As `evaluate_with`, where `values` are those of the last evaluation, if any. Each `atan2`
    /// keeps within half a turn of what it was then.
    pub fn evaluate_unwrapped(
        &self,
        t: f64,
        state: &[f64],
        parameters: &[f64],
        values: &mut Vec<f64>,
    ) -> f64 {
        let before = std::mem::take(values);
        evaluate_all(&self.0, t, state, parameters, values);
        for (place, (operation, before)) in self.0.iter().zip(before).enumerate() {
            let now = operation
                .apply(|own| Some(values[own]))
                .unwrap_or(values[place]);
            values[place] = match operation {
                Operation::Binary(Binary::Atan2, ..) => now + TAU * ((before - now) / TAU).round(),
                _ => now,
            };
        }
        values[self.0.len() - 1]
    }

    /// It times cos(ω·t), and times sin(ω·t).
    pub fn times_cosine_and_sine(&self, omega: f64) -> [Self; 2] {
        let next = self.0.len();
        [Unary::Cos, Unary::Sin].map(|function| {
            let more = [
                Operation::Constant(omega),
                Operation::Time,
                Operation::Binary(Binary::Multiply, next, next + 1),
                Operation::Unary(function, next + 2),
                Operation::Binary(Binary::Multiply, next - 1, next + 3),
            ];
            Self([&self.0[..], &more].concat())
        })
    }

    pub fn reads_time(&self) -> bool {
        self.0.contains(&Operation::Time)
    }

    /// Whether they differ at most in their constants, and read no table.
    pub fn has_form_of(&self, other: &Self) -> bool {
        let is_alike = |pair| match pair {
            (&Operation::Constant(_), &Operation::Constant(_)) => true,
            (Operation::Table(..), _) => false,
            (a, b) => a == b,
        };
        self.0.len() == other.0.len() && self.0.iter().zip(&other.0).all(is_alike)
    }

    /// The same formula of a state that has only the components which it reads, and those. It has
    /// the same constants, and is quicker in lanes.
    pub fn over_its_components(&self) -> (Self, Vec<usize>) {
        let mut components = Vec::new();
        let operations = self.0.iter().map(|operation| match *operation {
            Operation::State(index) => {
                let place = components.iter().position(|&known| known == index);
                components.extend(place.is_none().then_some(index));
                Operation::State(place.unwrap_or(components.len() - 1))
            }
            Operation::Binary(Binary::Power, a, b) if self.0[b] == Operation::Constant(2.0) => {
                Operation::Binary(Binary::Multiply, a, a)
            }
            _ => operation.clone(),
        });
        (Self(operations.collect()), components)
    }

    /// Those that make it more than a polynomial.
    pub(crate) fn rough_operations(&self) -> impl Iterator<Item = &Operation> {
        self.0.iter().filter(|operation| match **operation {
            Operation::Table(..) => true,
            Operation::Unary(function, _) => function != Unary::Negate,
            Operation::Binary(function, _, b) => match (function, &self.0[b]) {
                (Binary::Add | Binary::Subtract | Binary::Multiply, _) => false,
                (Binary::Divide, Operation::Constant(_)) => false,
                (Binary::Power, &Operation::Constant(power)) => power < 0.0 || power.fract() != 0.0,
                _ => true,
            },
            _ => false,
        })
    }

    /// Whether samples of it may miss a pulse. A polynomial has none, and sines, roots and `abs`
    /// show theirs.
    pub fn can_hide_a_pulse(&self) -> bool {
        use Unary::{Abs, Cos, Sin, Sqrt};
        self.rough_operations()
            .any(|operation| !matches!(operation, Operation::Unary(Abs | Cos | Sin | Sqrt, _)))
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

    /// Evaluates in lanes whose formulas have its form. `values` must hold their constants already.
    #[inline(always)]
    pub fn evaluate_lanes<M: Math>(
        &self,
        m: M,
        t: M::N,
        state: &[M::N],
        values: &mut [M::N],
    ) -> M::N {
        let sines = &mut Sines::new(m, true);
        for (place, operation) in self.0.iter().enumerate() {
            match *operation {
                Operation::Constant(_) | Operation::Parameter(_) | Operation::Table(..) => {}
                Operation::Time => values[place] = t,
                Operation::State(index) => values[place] = state[index],
                Operation::Unary(function, a) => {
                    function.apply_lanes((m, sines), values[a], &mut values[place])
                }
                Operation::Binary(function, a, b) => {
                    function.apply_lanes((m, sines), [values[a], values[b]], &mut values[place])
                }
            }
        }
        values[self.0.len() - 1]
    }
}
