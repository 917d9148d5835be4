//! The length of the next trial step, from the errors of the last.
//!
//! Nothing here branches or calls, so a loop over SIMD lanes becomes vector code.
//!
//! The constants are the defaults of Hairer's DOPRI5 (Hairer and Wanner, Solving ODEs II, section
//! IV.2). With an error that goes as hᵏ, the next step is
//!
//! ```text
//! h·SAFETY·error^(−α/k)·(last error)^(β/k)
//! ```

use serde::{Deserialize, Serialize};

use crate::formula::rough::{rough_exp2, rough_log2};

const SAFETY: f64 = 0.9;
const LEAST_FACTOR: f64 = 0.2;
const GREATEST_FACTOR: f64 = 10.0;
/// DOPRI5 has β/k = 0.04 at k = 5, and α = 1 − 0.75·β.
const BETA: f64 = 0.2;
const ALPHA: f64 = 0.85;
/// DOPRI5 counts the last error as at least 1e-4, which is about 2⁻¹³.
const LEAST_LOG_ERROR: f64 = -13.0;
/// A step is stretched by up to this factor to reach the end, so that no sliver is left.
const LAST_STRETCH: f64 = 1.01;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct StepSize {
    pub length: f64,
    /// Of the last step that passed.
    pub last_step: f64,
    pub last_log_error: f64,
    /// On the next growth. There is none straight after a rejection.
    pub greatest_factor: f64,
}

/// Errors are squared, and in units of the tolerance. They go as the step to a power, of which
/// `inverse_power` is the inverse.
impl StepSize {
    pub fn first(length: f64) -> Self {
        Self {
            length,
            last_step: 0.0,
            last_log_error: 0.0,
            greatest_factor: GREATEST_FACTOR,
        }
    }

    /// A PI controller: the last error's share damps the swings of a step at the edge of stability.
    /// Where the steps have been shrinking, it expects that to go on (Gustafsson's prediction, in
    /// section IV.8), which spares most rejections.
    #[inline(always)]
    pub fn after_pass(
        self,
        h: f64,
        error: f64,
        inverse_power: f64,
        adjust_factor: impl FnOnce(f64) -> f64,
    ) -> Self {
        let log_error = 0.5 * rough_log2(error);
        let steady = (BETA * self.last_log_error - ALPHA * log_error) * inverse_power;
        let expected = rough_log2(h / self.last_step)
            + (self.last_log_error - 2.0 * log_error) * inverse_power;
        let factor = (SAFETY * rough_exp2(lesser(steady, expected))).max(LEAST_FACTOR);
        Self {
            length: h.abs() * adjust_factor(lesser(factor, self.greatest_factor)),
            last_step: h,
            last_log_error: log_error.max(LEAST_LOG_ERROR),
            greatest_factor: GREATEST_FACTOR,
        }
    }

    /// An error that is not finite gives the deepest cut.
    #[inline(always)]
    pub fn after_rejection(self, h: f64, error: f64, inverse_power: f64) -> Self {
        self.cut(
            h,
            (SAFETY * rough_exp2(-0.5 * inverse_power * rough_log2(error))).max(LEAST_FACTOR),
        )
    }

    #[inline(always)]
    pub fn cut(self, h: f64, factor: f64) -> Self {
        Self {
            length: lesser(self.length, h.abs()) * factor,
            greatest_factor: 1.0,
            ..self
        }
    }

    /// Whether the last step that passed had next to no error.
    pub fn was_smooth(self) -> bool {
        self.last_log_error <= LEAST_LOG_ERROR
    }

    /// Whether the last trial passed, or there has been none.
    #[inline(always)]
    pub fn has_passed(self) -> bool {
        self.greatest_factor > 1.0
    }

    /// Where the next trial stops, and whether it is too short for the clock to tell.
    #[inline(always)]
    pub fn reach(self, start: f64, end: f64, max_step: f64) -> (f64, bool) {
        let rounding = f64::EPSILON * start.abs();
        // Only a rejection shows that a step is too long.
        let least = if self.has_passed() {
            8.0 * rounding
        } else {
            0.0
        };
        let length = lesser(
            if self.length < least {
                least
            } else {
                self.length
            },
            max_step,
        );
        let is_last = (end - start).abs() <= lesser(LAST_STRETCH * length, max_step);
        let is_short = length <= (4.0 * rounding).max(1e-150);
        let stop = if is_last {
            end
        } else {
            start + length.copysign(end - start)
        };
        (stop, is_short & !(is_last & self.has_passed()))
    }
}

/// One instruction, where `min` spends three on NaN.
#[inline(always)]
fn lesser(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rejection_shortens_the_step() {
        for error in [
            1.0 + f64::EPSILON,
            2.0,
            1e300,
            f64::INFINITY,
            f64::NAN,
            -f64::NAN,
        ] {
            let length = StepSize::first(1.0)
                .after_rejection(-1.0, error, 0.125)
                .length;
            assert!((LEAST_FACTOR..=SAFETY).contains(&length), "{error}");
            assert!(error < 1e100 || length == LEAST_FACTOR, "{error}");
        }
    }
}
