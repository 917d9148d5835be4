//! A simulation's present without its integrator, to be looked at while the simulation is at work elsewhere.

use hooke_ode::engine::{Span, StepRequest, Stepper, StepperState};
use hooke_ode::{ErrorKind, Stats};

use crate::models::stepper::ModelStepper;

pub struct Still {
    pub span: Span,
    pub stats: Stats,
}

impl Stepper for Still {
    fn dimension(&self) -> usize {
        0
    }

    fn reset(&mut self, _t: f64, _y: &[f64]) {}

    fn advance(&mut self, _leg: StepRequest) -> Result<(), ErrorKind> {
        Err(ErrorKind::Invalid("a snapshot cannot move"))
    }

    fn span(&self) -> Span {
        self.span
    }

    /// The state that was copied stays as it is.
    fn read(&mut self, _t: f64, _out: &mut [f64]) {}

    fn stats(&self) -> Stats {
        self.stats
    }

    fn save(&self) -> StepperState {
        StepperState::new(())
    }

    fn restore(&mut self, _saved: &StepperState) {}
}

impl ModelStepper for Still {}
