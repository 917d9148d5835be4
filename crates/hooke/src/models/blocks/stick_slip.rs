//! Stepping blocks that stick: earthquakes under some way of sliding, and a jump over each wait between them.

use std::any::Any;

use hooke_ode::engine::{Leg, Span, Stepper};
use hooke_ode::{ErrorKind, Stats};

use super::fault::Fault;

/// A way to take the steps of an earthquake. Its times count from the fault's epoch.
pub trait Sliding: Send {
    /// Starts from this state, schedules the blocks that wait, and returns whether any slides.
    fn reset(&mut self, fault: &mut Fault, state: &[f64]) -> bool;

    /// Starts an earthquake at a new epoch, with this block.
    fn begin(&mut self, fault: &mut Fault, block: usize);

    /// Takes at least one step and at most `leg.max_steps`, and counts them off. It ends the fault's earthquake, without
    /// a step, if all the blocks are stuck. Returns the last step's span, or none at such an end.
    fn slide(
        &mut self,
        fault: &mut Fault,
        leg: &mut Leg,
        stats: &mut Stats,
    ) -> Result<Option<Span>, ErrorKind>;

    /// Where the last step, or the last earthquake, ended.
    fn elapsed(&self) -> f64;

    /// The state within the last step, or at any time while all are stuck.
    fn read(&mut self, fault: &Fault, elapsed: f64, out: &mut [f64]);
}

pub struct StickSlip<S> {
    fault: Fault,
    sliding: S,
    span: Span,
    stats: Stats,
}

impl<S: Sliding> StickSlip<S> {
    pub fn new(fault: Fault, sliding: S, t: f64, y: &[f64]) -> Self {
        let mut stepper = Self { fault, sliding, span: Span::at(t), stats: Stats::default() };
        stepper.reset(t, y);
        stepper
    }
}

impl<S: Sliding> Stepper for StickSlip<S> {
    fn dimension(&self) -> usize {
        2 * self.fault.row.count()
    }

    fn reset(&mut self, t: f64, y: &[f64]) {
        self.span = Span::at(t);
        self.fault.reset(t);
        if !self.sliding.reset(&mut self.fault, y) {
            self.fault.close(0.0, y);
        }
    }

    fn advance(&mut self, mut leg: Leg) -> Result<(), ErrorKind> {
        while leg.max_steps > 0 && self.span.end < leg.until {
            match self.fault.journal.waits_until {
                Some(start) if start > self.span.end => {
                    // If no slip ever comes and the run has no end, any finite stretch of the wait will do.
                    let end = Some(start.min(leg.end))
                        .filter(|end| end.is_finite())
                        .unwrap_or(leg.until.min(self.span.end + 1e9));
                    self.span = Span { start: self.span.end, end };
                    leg.max_steps -= 1;
                }
                Some(_) => {
                    let block = self.fault.jump(self.sliding.elapsed());
                    self.sliding.begin(&mut self.fault, block);
                }
                None => {
                    let epoch = self.fault.epoch;
                    let mut local = Leg { until: leg.until - epoch, end: leg.end - epoch, ..leg };
                    let outcome = self.sliding.slide(&mut self.fault, &mut local, &mut self.stats);
                    let to_time = |elapsed: f64| if elapsed >= local.end { leg.end } else { epoch + elapsed };
                    if let Some(Span { start, end }) =
                        outcome.inspect_err(|_| self.span = Span::at(to_time(self.sliding.elapsed())))?
                    {
                        self.span = Span { start: to_time(start), end: to_time(end) };
                    }
                    leg.max_steps = local.max_steps;
                }
            }
        }
        Ok(())
    }

    fn span(&self) -> Span {
        self.span
    }

    fn read(&mut self, t: f64, out: &mut [f64]) {
        let elapsed = if t == self.span.end { self.sliding.elapsed() } else { t - self.fault.epoch };
        self.sliding.read(&self.fault, elapsed, out);
    }

    fn stats(&self) -> Stats {
        self.stats
    }

    fn journal(&mut self) -> Option<&mut dyn Any> {
        Some(&mut self.fault.journal)
    }
}
