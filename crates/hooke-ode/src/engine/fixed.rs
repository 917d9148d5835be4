//! Stepping on a fixed grid.

use super::plain::{Scheme, Track};
use super::{Grid, Interpolant, Leg, Settings};
use crate::{ErrorKind, System};

/// One step: from `start` to `end`, which is `h` later to within rounding.
#[derive(Clone, Copy)]
pub struct Step {
    pub start: f64,
    pub end: f64,
    pub h: f64,
}

impl Step {
    /// The time at a fraction of the step. At 1 it is the end exactly, which rounding must not pass.
    #[inline(always)]
    pub fn time(self, fraction: f64) -> f64 {
        if fraction == 1.0 { self.end } else { self.start + fraction * self.h }
    }
}

/// The formula of a fixed-step method.
pub(crate) trait Rule: Send {
    fn reset(&mut self) {}

    /// Steps from the track's current state to its trial state.
    fn step<S: System>(&mut self, system: &S, track: &mut Track, step: Step) -> Result<(), ErrorKind>;
}

pub(crate) struct Fixed<R> {
    rule: R,
    grid: Grid,
    is_curved: bool,
    may_be_stiff: bool,
    end_rates: Vec<f64>,
}

impl<R> Fixed<R> {
    pub fn new(rule: R, settings: &Settings) -> Self {
        Self {
            rule,
            grid: Grid::new(0.0, settings.direction() * settings.dt),
            is_curved: settings.method.order() > 1,
            may_be_stiff: settings.method.is_implicit(),
            end_rates: Vec::new(),
        }
    }
}

impl<S: System, R: Rule> Scheme<S> for Fixed<R> {
    fn reset(&mut self, t: f64) {
        self.grid.reset(t);
        self.rule.reset();
    }

    fn advance(&mut self, system: &S, track: &mut Track, mut leg: Leg) -> Result<(), ErrorKind> {
        while let Some(batch) = self.grid.plan(leg) {
            let mut done = 0;
            let mut outcome = Ok(());
            while done < batch.count && outcome.is_ok() {
                let step = Step { start: track.span.end, end: batch.time(done + 1), h: batch.dt };
                outcome = self.rule.step(system, track, step).and_then(|()| track.accept(system, step.end));
                done += u64::from(outcome.is_ok());
            }
            self.grid.commit(&batch, done, &mut leg);
            outcome?;
        }
        Ok(())
    }

    /// The chord is as accurate as a first-order method, and Hermite's cubic as a fourth-order one.
    fn refine(&mut self, system: &S, track: &Track, chord: &mut Interpolant) {
        if !self.is_curved {
            return;
        }
        let n = track.dimension(system);
        self.end_rates.resize(2 * n, 0.0);
        let (before, after) = self.end_rates.split_at_mut(n);
        system.derivative(track.span.start, &track.previous, before);
        system.derivative(track.span.end, &track.current, after);
        chord.match_slopes(|i| [before[i], after[i]]);
        if self.may_be_stiff {
            // Over a step much longer than the fastest motion, the slopes would swing the cubic wide.
            let size = track.previous.iter().chain(&track.current).fold(0.0, |size, x| x.abs().max(size));
            chord.straighten_beyond(2.0 * size);
        }
    }
}
