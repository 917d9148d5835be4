//! Each lane's automatic absolute tolerance, which is kept as a single run keeps it.
//!
//! A test for noise takes trials of its own. A lane takes them in place of its next ones, while the
//! others go on.

use hooke_ode::engine::{AutomaticAtol, NOISE_TRIALS, Remedy, Step, StepController, StepSize};
use hooke_simd::Simd;

use super::{Pack, read_lane, write_lane};

/// The state before a trial, that after it, and its errors.
pub type TrialVectors<'a, S> = [&'a [Pack<S>]; 3];

pub struct LaneAtol {
    pub controller: StepController,
    test: Option<NoiseTest>,
}

struct NoiseTest {
    rejected: Step,
    start: Vec<f64>,
    done: usize,
}

impl LaneAtol {
    pub fn new(controller: StepController) -> Self {
        Self {
            controller,
            test: None,
        }
    }

    pub fn is_raised(&self) -> bool {
        self.controller
            .automatic
            .as_ref()
            .is_some_and(AutomaticAtol::is_raised)
    }

    pub fn is_testing(&self) -> bool {
        self.test.is_some()
    }

    /// Sets up the next trial of a test, and returns its step.
    pub fn disturb<S: Simd>(
        &self,
        lane: usize,
        state: &mut [Pack<S>],
        work: &mut Vec<f64>,
    ) -> Option<Step> {
        let test = self.test.as_ref()?;
        work.clone_from(&test.start);
        let step = self
            .controller
            .automatic
            .as_ref()?
            .disturb(test.done, test.rejected, work);
        write_lane(lane, state, work.iter().copied());
        Some(step)
    }

    /// Undoes `disturb`.
    pub fn restore<S: Simd>(&self, lane: usize, state: &mut [Pack<S>]) {
        let start = self.test.iter().flat_map(|test| &test.start);
        write_lane(lane, state, start.copied());
    }

    /// After any trial that a test has taken, that was rejected, or that passed under a raised
    /// tolerance. `size` is what the lane had before it. Returns whether it is to keep that,
    /// and so take the same step next.
    pub fn review<S: Simd>(
        &mut self,
        (lane, vectors, work): (usize, TrialVectors<S>, &mut [Vec<f64>; 3]),
        step: Step,
        error: f64,
        size: StepSize,
    ) -> bool {
        let StepController {
            automatic: Some(automatic),
            tolerance,
            ..
        } = &mut self.controller
        else {
            return false;
        };
        let mut remedy = None;
        if self.test.is_none() && !(..=1.0).contains(&error) {
            remedy = automatic.count_rejection(step, error, size.has_passed());
            if remedy.is_none() {
                return false;
            }
        }
        for (numbers, packs) in work.iter_mut().zip(vectors) {
            numbers.clear();
            numbers.extend(read_lane(lane, packs));
        }
        let [y, end, errors] = work.each_ref().map(Vec::as_slice);
        match (&mut self.test, remedy) {
            (Some(test), _) => {
                automatic.record(tolerance, test.done, [y, end, errors]);
                test.done += 1;
                self.test.take_if(|test| test.done == NOISE_TRIALS);
                return true;
            }
            (_, Some(Remedy::PassJump)) => {
                return automatic.pass_jump(tolerance, [y, end, errors], size.was_smooth());
            }
            (_, Some(Remedy::TestForNoise)) => {
                self.test = Some(NoiseTest {
                    rejected: step,
                    start: y.to_vec(),
                    done: 0,
                });
            }
            (_, None) => automatic.follow(tolerance, [y, end]),
        }
        false
    }
}
