//! What the methods can ask of a system that has formulas: chiefly, the Taylor method's kernel.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use super::{AutomaticAtol, Settings};
use crate::formula::taylor::{Errors, Plan};

pub trait Expandable {
    /// Also replaces `memory` with a blank one for it. None while the formulas alone do not give
    /// the rates, as under a constraint. Both hold until the stepper is reset.
    fn kernel(&self, order: usize, memory: &mut Vec<f64>) -> Option<Arc<dyn Kernel>>;

    /// For each rate, if it is known, the size of the numbers that it is made of.
    fn magnitudes(&self, _t: f64, _y: &[f64]) -> Vec<f64> {
        Vec::new()
    }

    /// The last step may have passed over something narrow.
    fn note_leap(&self) {}
}

/// A whole step. Its memory begins with the terms of each component in turn.
pub trait Kernel: Send + Sync {
    /// Sums the series in the first memory at a share of their unit, and expands the state there
    /// into the second. Beside those are the `Inputs` and the `Outputs`.
    fn step(&self, share: f64, from: [&[f64]; 2], to: [&mut [f64]; 2]);
}

/// The plan's stop, unit and ratio; `rtol`; and then each component's `atol`.
pub struct Inputs(Vec<f64>);

impl Inputs {
    pub const BEFORE_ATOL: usize = 4;

    pub fn new(settings: &Settings, dimension: usize) -> Self {
        let mut numbers = vec![0.0, 0.0, 0.0, settings.rtol.max(f64::EPSILON)];
        AutomaticAtol::new(settings, dimension, &mut numbers);
        Self(numbers)
    }

    pub fn dimension(&self) -> usize {
        self.0.len() - Self::BEFORE_ATOL
    }

    #[inline(always)]
    pub fn set(&mut self, plan: Plan) {
        self.0[..3].copy_from_slice(&[plan.stop, plan.unit, plan.ratio]);
    }
}

impl Deref for Inputs {
    type Target = [f64];

    #[inline(always)]
    fn deref(&self) -> &[f64] {
        &self.0
    }
}

/// The two `Errors`; a number that is zero if nothing narrow can lie in the step; and then one over
/// each component's tolerance.
#[derive(Clone, Default)]
pub struct Outputs(Vec<f64>);

impl Outputs {
    pub const BEFORE_WEIGHTS: usize = 3;

    pub fn new(dimension: usize) -> Self {
        Self(vec![0.0; Self::BEFORE_WEIGHTS + dimension])
    }

    #[inline(always)]
    pub fn errors(&self) -> Errors<f64> {
        Errors {
            last_terms: self.0[0],
            defect: self.0[1],
        }
    }

    #[inline(always)]
    pub fn may_have_leapt(&self) -> bool {
        self.0[2] != 0.0
    }

    pub fn weights(&self) -> &[f64] {
        &self.0[Self::BEFORE_WEIGHTS..]
    }
}

impl Deref for Outputs {
    type Target = [f64];

    #[inline(always)]
    fn deref(&self) -> &[f64] {
        &self.0
    }
}

impl DerefMut for Outputs {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f64] {
        &mut self.0
    }
}
