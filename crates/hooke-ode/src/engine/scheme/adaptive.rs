//! An adaptive method: its formula, under a controller and a monitor.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::monitor::Monitor;
use super::singular::SingularPositions;
use super::{Scheme, States};
use crate::engine::controller::Attempt;
use crate::engine::{
    Interpolant, NOISE_TRIALS, Remedy, Settings, StepController, StepRequest, StepSize,
    StepperState, within,
};
use crate::formula::{Step, Tolerance};
use crate::{ErrorKind, System};

/// The most steps within one rounding of the time.
const MOST_FINE_STEPS: u32 = 100_000;

/// The formula of an adaptive method.
pub(super) trait AdaptiveMethod: Send {
    /// What it carries from one step to the next, and to that step's dense output.
    type State: Serialize + DeserializeOwned;

    /// If so, it never runs in lanes, and may use what only a single run knows.
    const IS_IMPLICIT: bool = false;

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

    /// Whether to test for noise before the next step, though none has been rejected.
    fn suspects_noise(&self) -> bool {
        false
    }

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
    /// Whether the steps are too fine for the clock.
    is_fine: bool,
    monitor: Monitor,
    singular: SingularPositions,
}

impl<M: AdaptiveMethod> Adaptive<M> {
    pub fn new(method: M, settings: &Settings, dimension: usize) -> Self {
        let controller = StepController::new(settings, method.error_power(), dimension);
        Self {
            method,
            controller,
            has_begun: false,
            is_fine: false,
            monitor: Monitor::new(settings),
            singular: SingularPositions::default(),
        }
    }

    fn begin<S: System>(
        &mut self,
        system: &S,
        states: &mut States,
        end: f64,
    ) -> Result<(), ErrorKind> {
        let rate = self.method.begin(system, states);
        if let Some(automatic) = &mut self.controller.automatic {
            automatic.forget(&mut self.controller.tolerance);
            automatic.allow(&mut self.controller.tolerance, system, &states.current);
        }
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
        self.controller.began = states.began;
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
        if self.method.suspects_noise() && !self.is_fine {
            let step = self.controller.propose(states.span.end, end)?;
            self.test_for_noise(system, states, step);
        }
        while !self.is_fine {
            let step = self.controller.propose(states.span.end, end)?;
            if self.try_step(system, states, step, step.start)? {
                return Ok(());
            }
        }
        self.step_finely(system, states, end)
    }

    /// Goes on to a time that the clock can show, by steps that count from the present.
    #[inline(never)]
    fn step_finely<S: System>(
        &mut self,
        system: &S,
        states: &mut States,
        end: f64,
    ) -> Result<(), ErrorKind> {
        let (now, mut covered, mut goal) = (states.span.end, 0.0, 0.0);
        for _ in 0..MOST_FINE_STEPS {
            if covered == 0.0 {
                goal = self.controller.whole_roundings(now, end);
            }
            let own = self.controller.propose(covered, goal)?;
            let step = Step {
                start: now,
                end: if own.end == goal { now + goal } else { now },
                h: own.h,
            };
            if !self.try_step(system, states, step, covered)? {
                continue;
            } else if own.end == goal {
                self.is_fine = self.controller.is_too_fine(now, own.h);
                return Ok(());
            }
            covered = own.end;
        }
        Err(ErrorKind::StepVanished)
    }

    /// Returns whether it has passed. `clock` is its start, by the clock that it was chosen by.
    #[inline(always)]
    fn try_step<S: System>(
        &mut self,
        system: &S,
        states: &mut States,
        step: Step,
        clock: f64,
    ) -> Result<bool, ErrorKind> {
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
            return Ok(true);
        }
        states.stats.rejected += 1;
        if let Attempt::Measured(error) | Attempt::NoConvergence(error) = attempt {
            self.monitor.note_rejection(error);
            let is_first_fine = !self.is_fine && self.controller.is_too_fine(step.start, step.h);
            self.is_fine |= is_first_fine;
            let clock = if is_first_fine { 0.0 } else { clock };
            self.review_atol(system, states, (step, clock), error, size);
        }
        Ok(false)
    }

    /// After a rejected trial. `size` is what the controller had before it.
    #[inline(never)]
    fn review_atol<S: System>(
        &mut self,
        system: &S,
        states: &mut States,
        (step, clock): (Step, f64),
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
        let by_its_clock = Step {
            start: clock,
            ..step
        };
        match automatic.count_rejection(by_its_clock, error, size.has_passed()) {
            None => {}
            Some(Remedy::PassJump) => {
                let vectors = [&states.current, &states.trial, self.method.errors()];
                if automatic.pass_jump(tolerance, vectors, size.was_smooth()) {
                    self.controller.size = size;
                }
            }
            Some(Remedy::TestForNoise) => self.test_for_noise(system, states, step),
        }
    }

    #[inline(never)]
    fn test_for_noise<S: System>(&mut self, system: &S, states: &mut States, step: Step) {
        let StepController {
            automatic: Some(automatic),
            tolerance,
            ..
        } = &mut self.controller
        else {
            return;
        };
        let start = states.current.clone();
        automatic.allow(tolerance, system, &start);
        for trial in 0..NOISE_TRIALS {
            let step = automatic.disturb(trial, step, &mut states.current);
            self.method.attempt(system, states, step, tolerance);
            states.current.copy_from_slice(&start);
            automatic.record(
                tolerance,
                trial,
                [&start, &states.trial, self.method.errors()],
            );
        }
        if let Some(formulas) = system.as_expandable().filter(|_| M::IS_IMPLICIT) {
            let magnitudes = formulas.magnitudes(step.start, &start);
            automatic.allow_rounding(tolerance, step.h, [&start, &states.trial, &magnitudes]);
        }
    }
}

impl<S: System, M: AdaptiveMethod> Scheme<S> for Adaptive<M> {
    fn reset(&mut self, _system: &S, _t: f64) {
        (self.has_begun, self.is_fine) = (false, false);
        self.monitor.restart();
        self.singular.forget();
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
            if let Some(stop) = self.singular.try_to_cross(system, states, request.end) {
                states.accept(system, stop)?;
                self.has_begun = false;
                continue;
            } else if !self.has_begun {
                self.begin(system, states, request.end)?;
            }
            self.step(system, states, request.end)?;
            self.singular.note_step(system, states);
            if let Some(mean_step) = self.monitor.note_step(states) {
                let limited = self.method.is_at_stability_limit(system, states, mean_step);
                self.monitor.inspect(states, limited, request.end)?;
            }
        }
        Ok(())
    }

    fn refine(&mut self, system: &S, states: &States, chord: &mut Interpolant) {
        if !self.singular.refine(chord) {
            self.method.refine(system, states, chord);
        }
    }

    fn save(&self) -> StepperState {
        let flags = [self.has_begun, self.is_fine];
        let own = (&self.controller, flags, &self.monitor, &self.singular);
        StepperState::new((own, self.method.save()))
    }

    fn restore(&mut self, saved: &StepperState) {
        let method;
        (
            (
                self.controller,
                [self.has_begun, self.is_fine],
                self.monitor,
                self.singular,
            ),
            method,
        ) = saved.get();
        self.method.restore(&method);
    }
}
