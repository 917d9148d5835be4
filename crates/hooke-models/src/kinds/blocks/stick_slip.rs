//! Stepping blocks that stick: earthquakes under some way of sliding, and a jump over each wait
//! between them.

use hooke_ode::engine::{Span, StepRequest, Stepper, StepperState};
use hooke_ode::{ErrorKind, Stats};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::schedule::SlipSchedule;
use crate::catalog::EarthquakeLog;
use crate::stepper::ModelStepper;

/// A way to take the steps of an earthquake. Its times count from the schedule's epoch.
pub trait Sliding: Send {
    type State: Serialize + DeserializeOwned;

    /// Starts from this state, schedules the blocks that wait, and returns whether any slides.
    fn reset(&mut self, schedule: &mut SlipSchedule, state: &[f64]) -> bool;

    /// Starts an earthquake at a new epoch, with this block sliding this way.
    fn begin(&mut self, schedule: &mut SlipSchedule, first: (usize, f64));

    /// Takes at least one step and at most `request.max_steps`, and counts them off. It ends the
    /// schedule's earthquake, without a step, if all the blocks are stuck. Returns the last step's
    /// span, or none at such an end.
    fn slide(
        &mut self,
        schedule: &mut SlipSchedule,
        request: &mut StepRequest,
        stats: &mut Stats,
    ) -> Result<Option<Span>, ErrorKind>;

    /// Where the last step, or the last earthquake, ended.
    fn elapsed(&self) -> f64;

    /// The state within the last step, or at any time while all are stuck.
    fn read(&mut self, schedule: &SlipSchedule, elapsed: f64, out: &mut [f64]);

    fn save(&self) -> Self::State;

    fn restore(&mut self, saved: &Self::State);
}

pub struct StickSlip<S> {
    schedule: SlipSchedule,
    sliding: S,
    span: Span,
    stats: Stats,
}

impl<S: Sliding> StickSlip<S> {
    pub fn new(schedule: SlipSchedule, sliding: S, t: f64, y: &[f64]) -> Self {
        let mut stepper = Self {
            schedule,
            sliding,
            span: Span::at(t),
            stats: Stats::default(),
        };
        stepper.reset(t, y);
        stepper
    }
}

impl<S: Sliding> Stepper for StickSlip<S> {
    fn dimension(&self) -> usize {
        2 * self.schedule.springs.count()
    }

    fn reset(&mut self, t: f64, y: &[f64]) {
        self.span = Span::at(t);
        self.schedule.reset(t);
        if !self.sliding.reset(&mut self.schedule, y) {
            self.schedule.wait(0.0);
        }
    }

    fn advance(&mut self, mut request: StepRequest) -> Result<(), ErrorKind> {
        while request.max_steps > 0 && self.span.end < request.until {
            match self.schedule.log.waits_until {
                Some(start) if start > self.span.end => {
                    // If no slip ever comes and the run has no end, any finite stretch of the wait
                    // will do.
                    let end = Some(start.min(request.end))
                        .filter(|end| end.is_finite())
                        .unwrap_or(request.until.min(self.span.end + 1e9));
                    self.span = Span {
                        start: self.span.end,
                        end,
                    };
                    request.max_steps -= 1;
                }
                Some(_) => {
                    if let Some(first) = self.schedule.jump(self.sliding.elapsed())? {
                        self.sliding.begin(&mut self.schedule, first);
                    }
                }
                None => {
                    let epoch = self.schedule.epoch;
                    let mut local = StepRequest {
                        until: request.until - epoch,
                        end: request.end - epoch,
                        ..request
                    };
                    let outcome =
                        self.sliding
                            .slide(&mut self.schedule, &mut local, &mut self.stats);
                    let to_time = |elapsed: f64| {
                        if elapsed >= local.end {
                            request.end
                        } else {
                            epoch + elapsed
                        }
                    };
                    if let Some(Span { start, end }) = outcome
                        .inspect_err(|_| self.span = Span::at(to_time(self.sliding.elapsed())))?
                    {
                        self.span = Span {
                            start: to_time(start),
                            end: to_time(end),
                        };
                    }
                    request.max_steps = local.max_steps;
                }
            }
        }
        Ok(())
    }

    fn span(&self) -> Span {
        self.span
    }

    fn read(&mut self, t: f64, out: &mut [f64]) {
        let elapsed = if t == self.span.end {
            self.sliding.elapsed()
        } else {
            t - self.schedule.epoch
        };
        self.sliding.read(&self.schedule, elapsed, out);
    }

    fn stats(&self) -> Stats {
        self.stats
    }

    fn save(&self) -> StepperState {
        StepperState::new((
            self.schedule.save(),
            self.sliding.save(),
            self.span,
            self.stats,
        ))
    }

    fn restore(&mut self, saved: &StepperState) {
        let (schedule, sliding, span, stats) =
            &saved.get::<(StepperState, S::State, Span, Stats)>();
        (self.span, self.stats) = (*span, *stats);
        self.schedule.restore(schedule);
        self.sliding.restore(sliding);
    }
}

impl<S: Sliding> ModelStepper for StickSlip<S> {
    fn earthquakes(&mut self) -> Option<&mut EarthquakeLog> {
        Some(&mut self.schedule.log)
    }
}
