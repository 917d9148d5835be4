//! The sines and cosines whose arguments grow evenly with the time, as a drive's phase does.

use std::f64::consts::{PI, TAU};

use crate::function::{Binary, Unary};
use crate::operation::{Operation, evaluate_all};
use crate::{Expression, Formulas};

/// A time at which any phase is nothing beside its advance. It is a power of two, and so exact.
const FAR: f64 = (1_u128 << 120) as f64;

/// How a value depends on the time and the state.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Dependence {
    Steady,
    OnState,
    /// A steady rate times t, plus anything without t.
    Even,
    Other,
}

/// The places of those sines and cosines, each with that of its argument.
fn phases(operations: &[Operation]) -> Vec<[usize; 2]> {
    let mut all = cycles(operations);
    all.retain(|own| {
        matches!(
            operations[own[0]],
            Operation::Unary(Unary::Sin | Unary::Cos, _)
        )
    });
    all
}

/// As `phases`, with each `tan` and `mod` of such an argument too.
fn cycles(operations: &[Operation]) -> Vec<[usize; 2]> {
    use Dependence::{Even, OnState, Other, Steady};
    let (mut of, mut found) = (Vec::<Dependence>::new(), Vec::new());
    for (place, operation) in operations.iter().enumerate() {
        of.push(match *operation {
            Operation::Table(.., a) if of[a] == Even => Other,
            Operation::Constant(_) | Operation::Parameter(_) => Steady,
            Operation::State(_) => OnState,
            Operation::Time => Even,
            Operation::Unary(Unary::Sin | Unary::Cos | Unary::Tan, a) if of[a] == Even => {
                found.push([place, a]);
                Other
            }
            Operation::Binary(Binary::Mod, a, b) if of[a] == Even && of[b] == Steady => {
                found.push([place, a]);
                Other
            }
            Operation::Unary(function, a) if of[a] == Even && function != Unary::Negate => Other,
            Operation::Unary(_, a) | Operation::Table(.., a) => of[a],
            Operation::Binary(function, a, b) => match (function, of[a], of[b]) {
                (Binary::Add | Binary::Subtract, a, b) => a.max(b),
                (Binary::Multiply, Steady, a) | (Binary::Multiply | Binary::Divide, a, Steady) => a,
                (_, a, b) if a.max(b) >= Even => Other,
                (_, a, b) => a.max(b),
            },
        });
    }
    found
}

/// How far each phase has advanced from t = 0.
fn advances(operations: &[Operation], t: f64, state: &[f64], parameters: &[f64]) -> Vec<f64> {
    let [now, at_first] = [t, 0.0].map(|t| {
        let mut values = Vec::new();
        evaluate_all(operations, t, state, parameters, &mut values);
        values
    });
    let advance = |[_, argument]: [usize; 2]| now[argument] - at_first[argument];
    phases(operations).into_iter().map(advance).collect()
}

/// A part of a formula that repeats in time.
#[derive(Clone, Copy, Debug)]
pub struct Cycle {
    pub period: f64,
    /// Whether it is a `mod`, which can make a pulse too brief for samples to find.
    pub is_sawtooth: bool,
}

fn periods(operations: &[Operation], state: &[f64], parameters: &[f64]) -> Vec<Cycle> {
    let mut far = Vec::new();
    evaluate_all(operations, FAR, state, parameters, &mut far);
    let cycle = |[place, argument]: [usize; 2]| {
        let (length, is_sawtooth) = match operations[place] {
            Operation::Binary(_, _, modulus) => (far[modulus], true),
            Operation::Unary(Unary::Tan, _) => (PI, false),
            _ => (TAU, false),
        };
        let period = (length / (far[argument] / FAR)).abs();
        // A phase that stands still has only its constant, which is nothing beside the time.
        (period < 1e-9 * FAR).then_some(Cycle {
            period,
            is_sawtooth,
        })
    };
    cycles(operations).into_iter().filter_map(cycle).collect()
}

impl Expression {
    pub fn cycles(&self, state: &[f64], parameters: &[f64]) -> Vec<Cycle> {
        periods(&self.0, state, parameters)
    }

    /// As for [`Formulas::phase_advances`].
    pub fn phase_advances(&self, t: f64, state: &[f64], parameters: &[f64]) -> Vec<f64> {
        advances(&self.0, t, state, parameters)
    }

    /// The ω and φ, if it is sin(ω·t + φ) and reads nothing but the time.
    pub fn as_sine_of_time(&self) -> Option<[f64; 2]> {
        let reads = |own: &Operation| matches!(own, Operation::State(_) | Operation::Parameter(_));
        let &[place, argument] = phases(&self.0).last()?;
        (place == self.0.len() - 1 && !self.0.iter().any(reads)).then_some(())?;
        let [at_zero, far] = [0.0, FAR].map(|t| {
            let mut values = Vec::new();
            evaluate_all(&self.0, t, &[], &[], &mut values);
            values[argument]
        });
        let is_cosine = matches!(self.0[place], Operation::Unary(Unary::Cos, _));
        Some([
            (far - at_zero) / FAR,
            at_zero + f64::from(is_cosine) * std::f64::consts::FRAC_PI_2,
        ])
    }

    /// As for [`Formulas::with_phase_shifts`].
    pub fn with_phase_shifts(&self, shifts: &[f64]) -> Self {
        let whole = Formulas {
            operations: self.0.clone(),
            outputs: Vec::new(),
        };
        Self(whole.with_phase_shifts(shifts).operations)
    }
}

impl Formulas {
    pub fn cycles(&self, state: &[f64], parameters: &[f64]) -> Vec<Cycle> {
        periods(&self.operations, state, parameters)
    }

    /// For each sine or cosine of an evenly growing phase, how far that has advanced from t = 0.
    pub fn phase_advances(&self, t: f64, state: &[f64], parameters: &[f64]) -> Vec<f64> {
        advances(&self.operations, t, state, parameters)
    }

    /// With an angle added to each of those phases.
    pub fn with_phase_shifts(&self, shifts: &[f64]) -> Self {
        let mut shifts = phases(&self.operations).into_iter().zip(shifts).peekable();
        let (mut operations, mut places) = (Vec::new(), Vec::<usize>::new());
        for (place, operation) in self.operations.iter().enumerate() {
            let shift = shifts.next_if(|([shifted, _], _)| *shifted == place);
            let next = operations.len();
            let moved = match (operation, shift) {
                (&Operation::Unary(function, a), Some((_, &shift))) => {
                    let sum = Operation::Binary(Binary::Add, places[a], next);
                    operations.extend([Operation::Constant(shift), sum]);
                    Operation::Unary(function, next + 1)
                }
                _ => operation.moved(|operand| places[operand]),
            };
            places.push(operations.len());
            operations.push(moved);
        }
        let outputs = self.outputs.iter().map(|&output| places[output]).collect();
        Self {
            operations,
            outputs,
        }
    }
}
