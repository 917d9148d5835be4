//! A simulation's present without its integrator, to be looked at while the simulation is at work
//! elsewhere.

use hooke_models::stepper::ModelStepper;
use hooke_ode::engine::{Driver, Span, StepRequest, Stepper, StepperState};
use hooke_ode::{ErrorKind, Stats};

use super::Simulation;
use crate::scene::event::Events;

impl Simulation {
    /// A copy of the present that can be read, drawn and forked, but not advanced or saved.
    pub(crate) fn still_copy(&self) -> Self {
        let still = Still {
            span: Span {
                start: self.time() - self.last_step(),
                end: self.time(),
            },
            stats: self.stats(),
        };
        Self {
            scene: self.scene.clone(),
            driver: Driver::new(
                Box::new(still),
                Events::new([].into(), &self.scene),
                self.driver.end(),
            ),
            state: self.state.clone(),
            statistics: self.statistics.clone(),
            earthquakes: None,
            grab: None,
            audit: self.audit.clone(),
            measuring: Default::default(),
            sampler: Default::default(),
        }
    }
}

struct Still {
    span: Span,
    stats: Stats,
}

impl Stepper for Still {
    fn dimension(&self) -> usize {
        0
    }

    fn reset(&mut self, _t: f64, _y: &[f64]) {}

    fn advance(&mut self, _request: StepRequest) -> Result<(), ErrorKind> {
        Err(ErrorKind::Invalid("a still copy cannot move"))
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
