//! A stepper of a model, with what only some of them can do.

use hooke_ode::engine::{Interpolant, Stepper, SystemStepper};
use hooke_ode::{Stats, System};

use crate::catalog::EarthquakeLog;
use crate::picture::Point;

pub trait ModelStepper: Stepper + Send {
    fn earthquakes(&mut self) -> Option<&mut EarthquakeLog> {
        None
    }

    fn as_pullable(&mut self) -> Option<&mut dyn Pullable> {
        None
    }

    /// That of the last step, if `read` gives nothing else.
    fn polynomial(&mut self) -> Option<&Interpolant> {
        None
    }
}

impl<S: System + Send> ModelStepper for SystemStepper<S> {
    fn polynomial(&mut self) -> Option<&Interpolant> {
        Some(self.interpolant())
    }
}

pub trait Pullable {
    /// Pulls a part toward a point from now on, or lets go. The pull is an input, which the
    /// caller gives again before it restores a saved state.
    fn pull(&mut self, grab: Option<(usize, Point)>);
}

/// The work of two steppers that take turns.
pub(crate) fn total(mut first: Stats, second: Stats) -> Stats {
    first.steps += second.steps;
    first.rejected += second.rejected;
    first.evaluations += second.evaluations;
    first.delegated += second.delegated;
    first.stiff |= second.stiff;
    first
}
