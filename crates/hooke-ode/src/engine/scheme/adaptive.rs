//! An adaptive method: its formula, under a controller and a monitor.

use super::monitor::Monitor;
use super::{Scheme, States};
use crate::engine::controller::Attempt;
use crate::engine::{
    Interpolant, NOISE_TRIALS, Remedy, Settings, StepController, StepRequest, StepSize,
    StepperState, within,
};
use crate::formula::{Step, Tolerance};
use crate::{ErrorKind, System};

/// The formula of an adaptive method.
pub(super) trait AdaptiveMethod: Send {
    /// What it carries from one step to the next, and to that step's dense output.
    type State: Send + Sync + 'static;

    /// The power of the step to which the error estimate is proportional.
    fn error_power(&self) -> f64;

    /// Forgets the past, and returns the derivative at the current state.
    fn begin<S: System>(&mut self, system: &S, states: &mut States) -> &[f64];

    /// Tries a step into the trial state. It passes if its error is at most 1.
    fn attempt<S: System>(
        &mut self,
        system: &S,
        states: &mut States,
        step: Step,
        tolerance: &Tolerance,
    ) -> Attempt;

    /// Each component's error in the last trial.
    fn errors(&self) -> &[f64];

    /// Keeps what the next step needs of a trial that has passed.
    fn accept(&mut self);

    /// Lets the method adjust the factor on the next step after one that was accepted.
    fn adjust_factor(&self, factor: f64) -> f64 {
        factor
    }

    /// Whether this step is as long as stability allows, at the state just accepted.
    fn is_at_stability_limit<S: System>(
        &mut self,
        _system: &S,
        _states: &mut States,
        _step: f64,
    ) -> bool {
        false
    }

    fn refine<S: System>(&mut self, system: &S, states: &States, chord: &mut Interpolant);

    fn save(&self) -> Self::State;

    fn restore(&mut self, saved: &Self::State);
}

pub(super) struct Adaptive<M> {
    method: M,
    controller: StepController,
    has_begun: bool,
    monitor: Monitor,
}

impl<M: AdaptiveMethod> Adaptive<M> {
    pub fn new(method: M, settings: &Settings, dimension: usize) -> Self {
        let controller = StepController::new(settings, method.error_power(), dimension);
        Self {
            method,
            controller,
            has_begun: false,
            monitor: Monitor::default(),
        }
    }

    fn begin<S: System>(
        &mut self,
        system: &S,
        states: &mut States,
        end: f64,
    ) -> Result<(), ErrorKind> {
        if let Some(automatic) = &mut self.controller.automatic {
            automatic.forget(&mut self.controller.tolerance);
        }
        let rate = self.method.begin(system, states);
        if !within(rate, f64::MAX) {
            return Err(ErrorKind::OutsideDomain);
        }
        let (t, y) = (states.span.end, &states.current);
        let probe = self.controller.probe(t, end, y, rate);
        for i in 0..y.len() {
            states.trial[i] = y[i] + probe * rate[i];
        }
        // No step has been taken yet, so `previous` is free.
        system.derivative(t + probe, &states.trial, &mut states.previous);
        states.stats.evaluations += 1;
        self.controller.begin(t, probe, y, rate, &states.previous);
        self.has_begun = true;
        Ok(())
    }

    /// Takes one step, trying again until its error passes.
    #[inline(always)]
    fn step<S: System>(
        &mut self,
        system: &S,
        states: &mut States,
        end: f64,
    ) -> Result<(), ErrorKind> {
        loop {
            let step = self.controller.propose(states.span.end, end)?;
            let attempt = self
                .method
                .attempt(system, states, step, &self.controller.tolerance);
            let size = self.controller.size;
            if self
                .controller
                .judge(step.h, attempt, |factor| self.method.adjust_factor(factor))?
            {
                self.method.accept();
                states.accept(system, step.end)?;
                let StepController {
                    automatic,
                    tolerance,
                    ..
                } = &mut self.controller;
                if let Some(automatic) = automatic.as_mut().filter(|atol| atol.is_raised()) {
                    automatic.follow(tolerance, [&states.previous, &states.current]);
                }
                return Ok(());
            }
            states.stats.rejected += 1;
            if let Attempt::Measured(error) | Attempt::NoConvergence(error) = attempt {
                self.monitor.note_rejection(error);
                self.review_atol(system, states, step, error, size);
            }
        }
    }

    /// After a rejected trial. `size` is what the controller had before it.
    #[inline(never)]
    fn review_atol<S: System>(
        &mut self,
        system: &S,
        states: &mut States,
        step: Step,
        error: f64,
        size: StepSize,
    ) {
        let StepController {
            automatic: Some(automatic),
            tolerance,
            ..
        } = &mut self.controller
        else {
            return;
        };
        match automatic.count_rejection(step, error, size.has_passed()) {
            None => {}
            Some(Remedy::PassJump) => {
                let vectors = [&states.current, &states.trial, self.method.errors()];
                if automatic.pass_jump(tolerance, vectors, size.was_smooth()) {
                    self.controller.size = size;
                }
            }
            Some(Remedy::TestForNoise) => {
                let start = states.current.clone();
                for trial in 0..NOISE_TRIALS {
                    let step = automatic.disturb(trial, step, &mut states.current);
                    self.method.attempt(system, states, step, tolerance);
                    states.current.copy_from_slice(&start);
                    let vectors = [&start, &states.trial, self.method.errors()];
                    automatic.record(tolerance, trial, vectors);
                }
            }
        }
    }
}

impl<S: System, M: AdaptiveMethod> Scheme<S> for Adaptive<M> {
    fn reset(&mut self, _system: &S, _t: f64) {
        self.has_begun = false;
        self.monitor.restart();
    }

    fn advance(
        &mut self,
        system: &S,
        states: &mut States,
        request: StepRequest,
    ) -> Result<(), ErrorKind> {
        for _ in 0..request.max_steps {
            if self.controller.has_reached(states.span.end, request.until) {
                break;
            }
            if !self.has_begun {
                self.begin(system, states, request.end)?;
            }
            self.step(system, states, request.end)?;
            if let Some(mean_step) = self.monitor.note_step(states) {
                let limited = self.method.is_at_stability_limit(system, states, mean_step);
                self.monitor.inspect(states, limited, request.end)?;
            }
        }
        Ok(())
    }

    fn refine(&mut self, system: &S, states: &States, chord: &mut Interpolant) {
        self.method.refine(system, states, chord);
    }

    fn save(&self) -> StepperState {
        StepperState::new((
            self.controller.clone(),
            self.has_begun,
            self.monitor,
            self.method.save(),
        ))
    }

    fn restore(&mut self, saved: &StepperState) {
        let (controller, has_begun, monitor, method) =
            saved.get::<(StepController, bool, Monitor, M::State)>();
        (self.has_begun, self.monitor) = (*has_begun, *monitor);
        self.controller.clone_from(controller);
        self.method.restore(method);
    }
}
