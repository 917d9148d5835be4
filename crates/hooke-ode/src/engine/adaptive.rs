//! An adaptive method: its formula, under a controller and a watchdog.

use super::controller::{Attempt, Controller, Tolerance};
use super::fixed::Step;
use super::plain::{Scheme, Track};
use super::watchdog::Watchdog;
use super::{Interpolant, Leg, Settings, within};
use crate::{ErrorKind, System};

/// The formula of an adaptive method.
pub(crate) trait Estimator: Send {
    /// The power of the step to which the error estimate is proportional.
    fn error_power(&self) -> f64;

    /// Forgets the past, and returns the derivative at the track's current state.
    fn begin<S: System>(&mut self, system: &S, track: &mut Track) -> &[f64];

    /// Tries a step into the track's trial state. It will be accepted if its error is at most 1.
    fn attempt<S: System>(
        &mut self,
        system: &S,
        track: &mut Track,
        step: Step,
        tolerance: &Tolerance,
    ) -> Attempt;

    /// Lets the method adjust the factor on the next step after one that was accepted.
    fn temper(&self, factor: f64) -> f64 {
        factor
    }

    /// Whether this step is as long as stability allows, at the state just accepted.
    fn is_at_stability_limit<S: System>(&mut self, _system: &S, _track: &mut Track, _step: f64) -> bool {
        false
    }

    fn refine<S: System>(&mut self, system: &S, track: &Track, chord: &mut Interpolant);
}

pub(crate) struct Adaptive<E> {
    estimator: E,
    controller: Controller,
    has_begun: bool,
    watchdog: Watchdog,
}

impl<E: Estimator> Adaptive<E> {
    pub fn new(estimator: E, settings: &Settings, dimension: usize) -> Self {
        let controller = Controller::new(settings, estimator.error_power(), dimension);
        Self { estimator, controller, has_begun: false, watchdog: Watchdog::default() }
    }

    fn begin<S: System>(&mut self, system: &S, track: &mut Track, end: f64) -> Result<(), ErrorKind> {
        let rate = self.estimator.begin(system, track);
        if !within(rate, f64::MAX) {
            return Err(ErrorKind::OutsideDomain);
        }
        let (t, y) = (track.span.end, &track.current);
        let probe = self.controller.probe(t, end, y, rate);
        for i in 0..y.len() {
            track.trial[i] = y[i] + probe * rate[i];
        }
        // No step has been taken yet, so `previous` is free.
        system.derivative(t + probe, &track.trial, &mut track.previous);
        track.stats.evaluations += 1;
        self.controller.begin(t, probe, y, rate, &track.previous);
        self.has_begun = true;
        Ok(())
    }

    /// Takes one step, trying again until its error passes.
    #[inline(always)]
    fn step<S: System>(&mut self, system: &S, track: &mut Track, end: f64) -> Result<(), ErrorKind> {
        loop {
            let step = self.controller.propose(track.span.end, end)?;
            let attempt = self.estimator.attempt(system, track, step, &self.controller.tolerance);
            if self.controller.judge(step.h, attempt, |factor| self.estimator.temper(factor))? {
                return track.accept(system, step.end);
            }
            track.stats.rejected += 1;
        }
    }
}

impl<S: System, E: Estimator> Scheme<S> for Adaptive<E> {
    fn reset(&mut self, _t: f64) {
        self.has_begun = false;
    }

    fn advance(&mut self, system: &S, track: &mut Track, leg: Leg) -> Result<(), ErrorKind> {
        for _ in 0..leg.max_steps {
            if self.controller.has_reached(track.span.end, leg.until) {
                break;
            }
            if !self.has_begun {
                self.begin(system, track, leg.end)?;
            }
            self.step(system, track, leg.end)?;
            if let Some(mean_step) = self.watchdog.note_step(track) {
                let limited = self.estimator.is_at_stability_limit(system, track, mean_step);
                self.watchdog.inspect(track, limited, leg.end)?;
            }
        }
        Ok(())
    }

    fn refine(&mut self, system: &S, track: &Track, chord: &mut Interpolant) {
        self.estimator.refine(system, track, chord);
    }
}
