//! The Taylor method's kernel, and the numbers that pass in and out of it.

use std::ops::{Deref, DerefMut};

use serde::{Deserialize, Serialize};

use super::{AutomaticAtol, Settings};
pub use crate::expandable::{Expandable, Kernel};
use crate::formula::taylor::{Errors, Plan};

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
#[derive(Clone, Default, Serialize, Deserialize)]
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
