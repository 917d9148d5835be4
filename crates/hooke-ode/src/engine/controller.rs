//! Choosing steps to meet a tolerance.

use super::fixed::Step;
use super::{Settings, Stride};
use crate::ErrorKind;

pub struct Tolerance {
    pub rtol: f64,
    pub atol: Vec<f64>,
}

impl Tolerance {
    fn new(settings: &Settings, dimension: usize) -> Self {
        // Tighter than rounding, no step would be accepted; and a zero scale would divide by zero.
        let atol = settings.atol.iter().cycle().take(dimension).map(|atol| atol.max(1e-150)).collect();
        Self { rtol: settings.rtol.max(4.0 * f64::EPSILON), atol }
    }

    /// The error allowed in component `i` when it has this size.
    #[inline(always)]
    pub fn scale(&self, i: usize, size: f64) -> f64 {
        self.atol[i] + self.rtol * size.abs()
    }

    /// The root mean square of `values`, each in units of the error allowed at the state `y`.
    pub fn norm(&self, y: &[f64], values: impl Iterator<Item = f64>) -> f64 {
        let sum: f64 = values.zip(y).enumerate().map(|(i, (x, &y))| (x / self.scale(i, y)).powi(2)).sum();
        (sum / y.len() as f64).sqrt()
    }
}

pub(crate) enum Attempt {
    /// The square of the estimated error, in units of the tolerance.
    Measured(f64),
    NotFinite,
    NoConvergence,
    /// No smaller step would help.
    Fault(ErrorKind),
}

pub struct Controller {
    pub tolerance: Tolerance,
    /// Of the power of the step to which the error estimate is proportional.
    inverse_power: f64,
    direction: f64,
    pub max_step: f64,
    pub stride: Stride,
    /// Why the last trial was rejected, if it was.
    trouble: Option<ErrorKind>,
}

impl Controller {
    pub fn new(settings: &Settings, power: f64, dimension: usize) -> Self {
        Self {
            tolerance: Tolerance::new(settings, dimension),
            inverse_power: 1.0 / power,
            direction: settings.direction(),
            max_step: settings.max_step.min(f64::MAX / 4.0),
            stride: Stride::first(0.0),
            trouble: None,
        }
    }

    /// A short Euler step from `y`, at whose end `begin` wants the derivative.
    pub fn probe(&self, t: f64, end: f64, y: &[f64], rate: &[f64]) -> f64 {
        let size = self.tolerance.norm(y, y.iter().copied());
        let speed = self.tolerance.norm(y, rate.iter().copied());
        let probe = if size < 1e-5 || speed < 1e-5 { 1e-6 } else { 0.01 * size / speed };
        self.direction * probe.min((end - t).abs() / 2.0).min(self.max_step)
    }

    /// Forgets the past, and starts with a step whose error is about a hundredth of the tolerance, judged from the
    /// derivative and its change over the probe (Hairer, Nørsett and Wanner, Solving ODEs I, section II.4).
    pub fn begin(&mut self, t: f64, probe: f64, y: &[f64], rate: &[f64], probed_rate: &[f64]) {
        let (probe, speed) = (probe.abs(), self.tolerance.norm(y, rate.iter().copied()));
        let change = self.tolerance.norm(y, probed_rate.iter().zip(rate).map(|(a, b)| a - b)) / probe;
        let length = match speed.max(change) {
            steepest if steepest > 1e-15 && steepest.is_finite() => {
                (0.01 / steepest).powf(self.inverse_power)
            }
            _ => probe,
        };
        self.stride =
            Stride::first(length.min(100.0 * probe).max(100.0 * f64::EPSILON * t.abs()).max(1e-100));
        self.trouble = None;
    }

    #[inline(always)]
    pub(crate) fn has_reached(&self, now: f64, target: f64) -> bool {
        (target - now) * self.direction <= 0.0
    }

    /// The next step to try.
    #[inline(always)]
    pub(crate) fn propose(&self, start: f64, end: f64) -> Result<Step, ErrorKind> {
        match self.stride.reach(start, end, self.max_step) {
            (_, true) => Err(self.trouble.unwrap_or(ErrorKind::StepVanished)),
            (stop, false) => Ok(Step { start, end: stop, h: stop - start }),
        }
    }

    /// Whether the step passes. After one that does, `temper` may adjust the factor on the next.
    #[inline(always)]
    pub(crate) fn judge(
        &mut self,
        h: f64,
        attempt: Attempt,
        temper: impl FnOnce(f64) -> f64,
    ) -> Result<bool, ErrorKind> {
        let rejected =
            |error, cause| (self.stride.after_rejection(h, error, self.inverse_power), Some(cause));
        (self.stride, self.trouble) = match attempt {
            Attempt::Measured(error) if error <= 1.0 => {
                (self.stride.after_pass(h, error, self.inverse_power, temper), None)
            }
            Attempt::Measured(error) if error.is_finite() => rejected(error, ErrorKind::StepVanished),
            Attempt::Measured(_) | Attempt::NotFinite => rejected(f64::INFINITY, ErrorKind::OutsideDomain),
            Attempt::NoConvergence => (self.stride.cut(h, 0.5), Some(ErrorKind::StepVanished)),
            Attempt::Fault(fault) => return Err(fault),
        };
        Ok(self.trouble.is_none())
    }
}
