//! The times of fixed steps: epoch + n·dt, never a running sum.

use serde::{Deserialize, Serialize};

use super::{Span, StepRequest};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Grid {
    epoch: f64,
    dt: f64,
    has_whole_steps: bool,
    index: u64,
    span: Span,
}

/// Steps of one length, numbered `first..first + count` from `epoch`.
#[derive(Clone, Copy, Debug)]
pub struct Batch {
    pub epoch: f64,
    pub dt: f64,
    pub first: u64,
    pub count: u64,
    finish: f64,
}

impl Batch {
    /// The time once `done` of the steps have been taken.
    #[inline(always)]
    pub fn time(&self, done: u64) -> f64 {
        if done == self.count {
            self.finish
        } else {
            self.epoch + (self.first + done) as f64 * self.dt
        }
    }
}

impl Grid {
    /// `dt` is negative where time runs backward.
    pub fn new(epoch: f64, dt: f64) -> Self {
        Self {
            epoch,
            dt,
            has_whole_steps: false,
            index: 0,
            span: Span::at(epoch),
        }
    }

    /// If so, the last step is not shortened, and the end is read within it.
    pub fn with_whole_steps(self, has_whole_steps: bool) -> Self {
        Self {
            has_whole_steps,
            ..self
        }
    }

    pub fn reset(&mut self, epoch: f64) {
        (self.epoch, self.index, self.span) = (epoch, 0, Span::at(epoch));
    }

    pub fn span(&self) -> Span {
        self.span
    }

    /// The next steps that the request needs, if any. A shortened last step is a batch of its own.
    pub fn plan(&self, request: StepRequest) -> Option<Batch> {
        let now = self.span.end;
        if request.max_steps == 0 || now == request.end || !self.is_before(now, request.until) {
            return None;
        }
        let (mut whole_steps, lands) = self.whole_steps_to(request.end);
        if self.has_whole_steps && !lands {
            whole_steps = whole_steps.max(self.index).saturating_add(1);
        }
        if self.index >= whole_steps {
            return Some(Batch {
                epoch: now,
                dt: request.end - now,
                first: 0,
                count: 1,
                finish: request.end,
            });
        }
        let limit = whole_steps.min(self.index.saturating_add(request.max_steps));
        let last = self.first_step_reaching(request.until, limit);
        let finish = if lands && last == whole_steps {
            request.end
        } else {
            self.time(last)
        };
        Some(Batch {
            epoch: self.epoch,
            dt: self.dt,
            first: self.index,
            count: last - self.index,
            finish,
        })
    }

    /// Records that the first `done` steps of the batch were taken, and takes them off the request.
    pub fn commit(&mut self, batch: &Batch, done: u64, request: &mut StepRequest) {
        if done > 0 {
            self.index += done;
            self.span = Span {
                start: batch.time(done - 1),
                end: batch.time(done),
            };
            request.max_steps -= done;
        }
    }

    fn time(&self, index: u64) -> f64 {
        self.epoch + index as f64 * self.dt
    }

    fn is_before(&self, a: f64, b: f64) -> bool {
        if self.dt > 0.0 { a < b } else { a > b }
    }

    fn first_step_reaching(&self, t: f64, limit: u64) -> u64 {
        let mut n = (((t - self.epoch) / self.dt) as u64).clamp(self.index + 1, limit);
        while n > self.index + 1 && !self.is_before(self.time(n - 1), t) {
            n -= 1;
        }
        while n < limit && self.is_before(self.time(n), t) {
            n += 1;
        }
        n
    }

    /// How many steps of full length come before the end, and whether the last of them lands on it.
    fn whole_steps_to(&self, end: f64) -> (u64, bool) {
        if end.is_infinite() {
            return (u64::MAX, false);
        }
        let steps = (end - self.epoch) / self.dt;
        let rounding = 4.0 * f64::EPSILON * self.epoch.abs().max(end.abs()) / self.dt.abs();
        let nearest = (steps + 0.5) as u64;
        if nearest > 0 && (steps - nearest as f64).abs() <= rounding {
            return (nearest, true);
        }
        // A sliver, as from dt = 0.333333333333, goes to the step before it.
        ((steps - 1e-9) as u64, false)
    }
}
