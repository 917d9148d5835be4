//! All that the loop knows of a method and a system.

use crate::{ErrorKind, Method};

/// The work that an integration has done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Accepted steps.
    pub steps: u64,
    /// Trial steps that an adaptive method took again, smaller.
    pub rejected: u64,
    /// Evaluations of the derivative, leaving out those made only to interpolate.
    pub evaluations: u64,
    /// Whether an explicit adaptive method found its steps limited by stability and not by accuracy.
    /// [`Method::Radau5`] is then likely to be faster.
    pub stiff: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub method: Method,
    pub dt: f64,
    pub rtol: f64,
    /// One value for all components, or one for each.
    pub atol: Vec<f64>,
    pub max_step: f64,
    /// Passes over the links in a step.
    pub iterations: u32,
    pub backward: bool,
    /// A component larger than this has diverged.
    pub bound: f64,
}

impl Settings {
    pub fn new(method: Method) -> Self {
        Self {
            method,
            dt: f64::NAN,
            rtol: 1e-9,
            atol: vec![1e-12],
            max_step: f64::INFINITY,
            iterations: 1,
            backward: false,
            bound: f64::MAX,
        }
    }

    pub fn direction(&self) -> f64 {
        if self.backward { -1.0 } else { 1.0 }
    }
}

/// A request to step until `until` lies within the last step, in at most `max_steps`, never past `end`.
#[derive(Clone, Copy, Debug)]
pub struct Leg {
    pub until: f64,
    pub end: f64,
    pub max_steps: u64,
}

/// The times at which the last step began and ended. They are equal after a reset.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    pub start: f64,
    pub end: f64,
}

impl Span {
    pub fn at(t: f64) -> Self {
        Self { start: t, end: t }
    }

    pub fn length(self) -> f64 {
        self.end - self.start
    }
}

/// A method bound to a system and its state. How its steps are cut into legs never changes a bit of them.
pub trait Stepper {
    fn dimension(&self) -> usize;

    /// Starts a new epoch from this time and state, and forgets all that was cached.
    fn reset(&mut self, t: f64, y: &[f64]);

    /// After an error, the span ends at the last good state.
    fn advance(&mut self, leg: Leg) -> Result<(), ErrorKind>;

    fn span(&self) -> Span;

    /// Writes the state at `t`: the span's end, or a time within it that is no earlier than the last leg's
    /// `until`. After a leg of one step, any time within the span will do.
    fn read(&mut self, t: f64, out: &mut [f64]);

    fn stats(&self) -> Stats;

    /// What it has noted along the way, for a caller that knows its type.
    fn journal(&mut self) -> Option<&mut dyn std::any::Any> {
        None
    }

    /// Pulls a part toward a point from now on, or lets go. Returns whether it has hold of it.
    fn hold(&mut self, _grip: Option<(usize, [f64; 3])>) -> bool {
        false
    }
}

/// Whether no value is NaN or larger than `bound`.
#[inline(always)]
pub fn within(values: &[f64], bound: f64) -> bool {
    // No early exit, so that it vectorises.
    values.iter().fold(true, |good, x| good & (x.abs() <= bound))
}
