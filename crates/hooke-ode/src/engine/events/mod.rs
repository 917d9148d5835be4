//! Finding where event conditions cross zero.

mod backlog;
mod condition;
mod detector;
mod history;
mod view;

use std::f64::consts::TAU;

pub(super) use detector::{EventDetector, Scan, Scanner};

/// Where a piece of a step is sampled. The uneven spacing keeps a periodic condition from hiding
/// between samples.
pub const SAMPLES: [f64; 4] = [0.0, 0.313, 0.719, 1.0];

/// Which passes through zero count, as the run proceeds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Crossing {
    /// From negative to positive.
    Rising,
    /// From positive to negative.
    Falling,
    /// Either.
    Both,
}

impl Crossing {
    /// Whether a pass toward this sign counts.
    fn counts(self, sign: f64) -> bool {
        match self {
            Self::Rising => sign > 0.0,
            Self::Falling => sign < 0.0,
            Self::Both => sign != 0.0,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Trigger {
    pub crossing: Crossing,
    pub stops: bool,
    pub changes_state: bool,
}

impl Trigger {
    /// Whether it stops or changes the motion.
    pub fn acts(self) -> bool {
        self.stops || self.changes_state
    }
}

/// What a condition's formula shows of it between its samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Enclosure {
    /// It has no zero.
    Clear,
    /// It is as smooth as the motion, so its samples can be trusted.
    Smooth,
    /// It may have a kink, a pole or a peak that reaches zero.
    Rough,
}

/// A list of events.
pub trait Conditions {
    fn count(&self) -> usize;
    fn trigger(&self, event: usize) -> Trigger;
    fn value(&mut self, event: usize, t: f64, y: &[f64]) -> f64;
    fn change(&mut self, event: usize, t: f64, y: &mut [f64]);

    /// No change may set a larger value.
    fn bound(&self) -> f64 {
        f64::MAX
    }

    /// Whether `enclose` can say more of it than `Smooth`.
    fn can_be_rough(&self, _event: usize) -> bool {
        false
    }

    /// Over a piece, given the time and the state at each of its `SAMPLES`.
    fn enclose(&mut self, _event: usize, _samples: [(f64, &[f64]); 4]) -> Enclosure {
        Enclosure::Smooth
    }

    /// Whether its jump between two neighbouring times, each given with its state, comes from the
    /// wrap of an angle or from a pole within it. Without a formula, only the jump's size can tell.
    fn wraps(&mut self, event: usize, sides: [(f64, &[f64]); 2]) -> bool {
        is_a_turn(sides.map(|(t, y)| self.value(event, t, y)))
    }
}

pub(crate) fn is_a_turn([before, after]: [f64; 2]) -> bool {
    ((after - before).abs() - TAU).abs() < 1e-6
}
