//! What the methods can ask of a system that has formulas: chiefly, the Taylor method's kernel.
#![allow(missing_docs)]

use std::sync::Arc;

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
