//! What the ways of stepping a network have in common.

use glam::DVec3;
use hooke_ode::ErrorKind;
use hooke_ode::engine::StepperState;

use super::grab::PointerGrab;
use crate::passes::Pass;
use crate::picture::Point;

/// What acts on the particles during a pass, beside gravity and the links.
#[derive(Clone, Copy)]
pub struct External<'a> {
    /// Each particle's acceleration by the wind; empty without one.
    pub air: &'a [DVec3],
    pub grab: Option<PointerGrab>,
}

/// A way to take fixed steps.
pub trait Scheme: Send {
    /// Forgets what it has kept from earlier steps.
    fn reset(&mut self, t: f64, state: &[f64]);

    /// Moves the state on by the pass's steps, and returns the evaluations spent.
    fn run(&mut self, pass: &Pass, external: External, state: &mut [f64])
    -> Result<u64, ErrorKind>;

    /// Writes the motion within the last step and returns true, if it knows more than the chord.
    fn read(&mut self, _t: f64, _out: &mut [f64]) -> bool {
        false
    }

    /// What it has kept from earlier steps.
    fn save(&self) -> StepperState;

    /// It has just been reset to the state at which this was saved.
    fn restore(&mut self, saved: &StepperState);

    /// Whether it works out the wind and the pointer's pull itself, as forces, and ignores
    /// `External`.
    fn has_own_forces(&self) -> bool {
        false
    }

    fn pull(&mut self, _grab: Option<(usize, Point)>) {}
}
