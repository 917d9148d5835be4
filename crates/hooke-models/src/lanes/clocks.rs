//! Each lane's time and next trial step, under an adaptive method.

use hooke_ode::engine::{Step, StepController, StepSize};
use hooke_simd::Simd;

use super::{Pack, Packs, VECTORS};

/// Plain arrays, as long as the widest vectors need: the compiler makes vectors of a single
/// run's own arithmetic.
type Numbers = [f64; 8 * VECTORS];

#[derive(Clone)]
#[repr(C, align(64))]
pub struct Clocks {
    now: Numbers,
    /// Where the next trial stops. It is `now` in a lane that cannot go on.
    stop: Numbers,
    end: Numbers,
    max_step: Numbers,
    /// The fields of each lane's `StepSize`.
    sizes: [Numbers; 4],
    inverse_power: f64,
}

impl Clocks {
    /// Every lane rests at `t`.
    pub fn new(t: f64, error_power: f64) -> Self {
        let (now, ones) = ([t; _], [1.0; _]);
        Self {
            now,
            stop: now,
            end: now,
            max_step: ones,
            sizes: [ones; _],
            inverse_power: 1.0 / error_power,
        }
    }

    pub fn now(&self, lane: usize) -> f64 {
        self.now[lane]
    }

    pub fn rest(&mut self, lane: usize, t: f64) {
        (self.now[lane], self.stop[lane], self.end[lane]) = (t, t, t);
    }

    /// Sets a resting lane going. Returns whether it has a step.
    pub fn begin(&mut self, lane: usize, end: f64, controller: &StepController) -> bool {
        (self.end[lane], self.max_step[lane]) = (end, controller.max_step);
        self.plan(lane, self.now[lane], controller.size);
        self.stop[lane] != self.now[lane]
    }

    #[inline(always)]
    pub fn step<S: Simd>(&self, m: Packs<S>) -> Step<Pack<S>> {
        let (start, end) = (Pack::load(m.0, &self.now), Pack::load(m.0, &self.stop));
        Step {
            start,
            end,
            h: end - start,
        }
    }

    #[inline(always)]
    pub fn size(&self, lane: usize) -> StepSize {
        let [length, last_step, last_log_error, greatest_factor] = &self.sizes;
        StepSize {
            length: length[lane],
            last_step: last_step[lane],
            last_log_error: last_log_error[lane],
            greatest_factor: greatest_factor[lane],
        }
    }

    /// Moves on the lanes whose trial passed, and plans every lane's next.
    #[inline(always)]
    pub fn judge<S: Simd>(&mut self, squared_errors: Pack<S>) {
        let mut errors: Numbers = [0.0; _];
        squared_errors.store(&mut errors);
        for lane in 0..Pack::<S>::COUNT {
            let size = self.size(lane);
            let (now, stop, error) = (self.now[lane], self.stop[lane], errors[lane]);
            let passed = (
                stop,
                size.after_pass(stop - now, error, self.inverse_power, |factor| factor),
            );
            let rejected = (
                now,
                size.after_rejection(stop - now, error, self.inverse_power),
            );
            let (now, size) = if error <= 1.0 { passed } else { rejected };
            self.plan(lane, now, size);
        }
    }

    #[inline(always)]
    pub fn plan(&mut self, lane: usize, now: f64, size: StepSize) {
        let (stop, is_too_short) = size.reach(now, self.end[lane], self.max_step[lane]);
        (self.now[lane], self.stop[lane]) = (now, if is_too_short { now } else { stop });
        let fields = [
            size.length,
            size.last_step,
            size.last_log_error,
            size.greatest_factor,
        ];
        for k in 0..fields.len() {
            self.sizes[k][lane] = fields[k];
        }
    }
}
