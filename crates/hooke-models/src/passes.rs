//! Cutting a batch of fixed steps into passes, for kernels that do not stop between steps.

use hooke_ode::engine::{Batch, StepRequest};

/// Within this factor of the bound, steps are taken singly, so that a run fails at the same step
/// however it is cut into passes.
const NEAR_THE_BOUND: f64 = 1e-6;

/// Some steps of a batch, taken without looking at the states between them.
pub struct Pass {
    pub batch: Batch,
    pub done: u64,
    pub steps: usize,
    /// A result beyond this is to be thrown away.
    pub bound: f64,
}

impl Pass {
    /// The number, within the epoch, of its first step.
    pub fn first(&self) -> u64 {
        self.batch.first + self.done
    }

    /// The start and the end of each step.
    pub fn steps(&self) -> impl Iterator<Item = [f64; 2]> {
        let numbers = self.done..self.done + self.steps as u64;
        numbers.map(|done| [done, done + 1].map(|done| self.batch.time(done)))
    }
}

/// No pass crosses a multiple of `period` steps. `take` returns whether a pass stayed within its
/// bound, and leaves the state as it was if not. Returns how many of the batch's steps were taken.
pub fn run(
    batch: Batch,
    request: StepRequest,
    period: u64,
    bound: f64,
    mut take: impl FnMut(&Pass) -> bool,
) -> u64 {
    // To read inside the last step, its start is needed too, so it is a pass of its own.
    let needs_last_start = (batch.time(batch.count) - request.until) * batch.dt > 0.0;
    let (mut done, mut single_until) = (0, 0);
    while done < batch.count {
        let wanted = (batch.count - done - u64::from(needs_last_start)).max(1);
        let steps = if done < single_until {
            1
        } else {
            wanted.min(period - (batch.first + done) % period)
        };
        let bound = if steps == 1 {
            bound
        } else {
            bound * NEAR_THE_BOUND
        };
        if take(&Pass {
            batch,
            done,
            steps: steps as usize,
            bound,
        }) {
            done += steps;
        } else if steps == 1 {
            break;
        } else {
            single_until = done + steps;
        }
    }
    done
}

/// The straight line from one state to another, at the fraction `theta` of the way.
pub fn blend(before: &[f64], after: &[f64], theta: f64, out: &mut [f64]) {
    for ((out, before), after) in out.iter_mut().zip(before).zip(after) {
        *out = before + theta * (after - before);
    }
}
