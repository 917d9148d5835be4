//! Choosing steps to meet a tolerance.

use serde::{Deserialize, Serialize};

use super::{AutomaticAtol, Settings, StepSize};
use crate::ErrorKind;
use crate::formula::{Step, Tolerance};

/// An event's time is located to rounding, so a component that reaches zero within so many
/// roundings of the time is at zero.
const ROUNDINGS_FROM_ZERO: f64 = 1e4;
/// The clock limits a step of under so many roundings of the time.
const FEW_ROUNDINGS: f64 = 256.0;
/// A time is late if it is so many times that since the run began.
const LATE: f64 = 16.0;

#[derive(Clone, Copy)]
pub(crate) enum Attempt {
    /// The square of the estimated error, in units of the tolerance. It is infinite if the trial is
    /// not finite.
    Measured(f64),
    /// The square of the last correction, in units of the most that may be left.
    NoConvergence(f64),
    /// No smaller step would help.
    Fault(ErrorKind),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct StepController {
    pub tolerance: Tolerance,
    pub automatic: Option<AutomaticAtol>,
    /// Of the power of the step to which the error estimate is proportional.
    inverse_power: f64,
    direction: f64,
    pub max_step: f64,
    /// The one that was given, until it has been used.
    first_step: Option<f64>,
    pub size: StepSize,
    /// Why the last trial was rejected, if it was.
    rejection_cause: Option<ErrorKind>,
    /// The time of the first step.
    pub(crate) began: Option<f64>,
}

impl StepController {
    pub fn new(settings: &Settings, power: f64, dimension: usize) -> Self {
        let mut atol = Vec::new();
        Self {
            automatic: AutomaticAtol::new(settings, dimension, &mut atol),
            tolerance: Tolerance {
                // Tighter than rounding, no step would be accepted.
                rtol: settings.rtol.max(4.0 * f64::EPSILON),
                atol,
            },
            inverse_power: 1.0 / power,
            direction: settings.direction(),
            max_step: settings.max_step.min(f64::MAX / 4.0),
            first_step: settings.first_step,
            size: StepSize::first(0.0),
            rejection_cause: None,
            began: None,
        }
    }

    /// Whether the clock hardly resolves this step, only because the run began at a late time.
    pub fn is_too_fine(&self, now: f64, length: f64) -> bool {
        length.abs() < FEW_ROUNDINGS * f64::EPSILON * now.abs()
            && self
                .began
                .is_some_and(|began| now.abs() > LATE * (now - began).abs())
    }

    /// The whole roundings of the time that the next step covers, and at least one.
    pub(crate) fn whole_roundings(&self, now: f64, end: f64) -> f64 {
        let rounding = (self.direction * now).next_up() - self.direction * now;
        let length = (self.size.length.min(self.max_step) / rounding)
            .floor()
            .max(1.0)
            * rounding;
        (now + self.direction * length.min((end - now).abs())) - now
    }

    /// The root mean square of `values`, each in units of the error allowed at the state `y`. A
    /// component that is held to its own size, and has none yet, says nothing of the first step.
    fn norm(&self, t: f64, [y, rate]: [&[f64]; 2], values: impl Iterator<Item = f64>) -> f64 {
        let has_no_size = |i: usize| {
            self.automatic.as_ref().is_some_and(|atol| atol.governs(i))
                && y[i].abs() <= ROUNDINGS_FROM_ZERO * f64::EPSILON * (t * rate[i]).abs()
        };
        let squares = values
            .enumerate()
            .filter(|&(i, _)| !has_no_size(i))
            .map(|(i, x)| (x / self.tolerance.scale(i, y[i])).powi(2));
        (squares.sum::<f64>() / y.len() as f64).sqrt()
    }

    /// A short Euler step from `y`, at whose end `begin` wants the derivative.
    pub fn probe(&self, t: f64, end: f64, y: &[f64], rate: &[f64]) -> f64 {
        let size = self.norm(t, [y, rate], y.iter().copied());
        let speed = self.norm(t, [y, rate], rate.iter().copied());
        let probe = if size < 1e-5 || speed < 1e-5 {
            1e-6
        } else {
            0.01 * size / speed
        };
        self.direction * probe.min((end - t).abs() / 2.0).min(self.max_step)
    }

    /// Forgets the past, and starts with a step whose error is about a hundredth of the tolerance,
    /// judged from the derivative and its change over the probe (Hairer, Nørsett and Wanner,
    /// Solving ODEs I, section II.4).
    pub fn begin(&mut self, t: f64, probe: f64, y: &[f64], rate: &[f64], probed_rate: &[f64]) {
        let (probe, speed) = (probe.abs(), self.norm(t, [y, rate], rate.iter().copied()));
        let change = self.norm(
            t,
            [y, rate],
            probed_rate.iter().zip(rate).map(|(a, b)| a - b),
        ) / probe;
        let length = match speed.max(change) {
            steepest if steepest > 1e-15 && steepest.is_finite() => {
                (0.01 / steepest).powf(self.inverse_power)
            }
            _ => probe,
        };
        let length = length
            .min(100.0 * probe)
            .max(100.0 * f64::EPSILON * t.abs())
            .max(1e-100);
        let length = self.first_step.take().unwrap_or(length);
        (self.size, self.rejection_cause) = (StepSize::first(length), None);
        self.began.get_or_insert(t);
    }

    #[inline(always)]
    pub(crate) fn has_reached(&self, now: f64, target: f64) -> bool {
        (target - now) * self.direction <= 0.0
    }

    /// The next step to try.
    #[inline(always)]
    pub(crate) fn propose(&self, start: f64, end: f64) -> Result<Step, ErrorKind> {
        match self.size.reach(start, end, self.max_step) {
            (_, true) => Err(self.rejection_cause.unwrap_or(ErrorKind::StepVanished)),
            (stop, false) => Ok(Step {
                start,
                end: stop,
                h: stop - start,
            }),
        }
    }

    /// Whether the step passes. After one that does, `adjust_factor` may change the factor on the
    /// next.
    #[inline(always)]
    pub(crate) fn judge(
        &mut self,
        h: f64,
        attempt: Attempt,
        adjust_factor: impl FnOnce(f64) -> f64,
    ) -> Result<bool, ErrorKind> {
        let rejected = |error, cause| {
            (
                self.size.after_rejection(h, error, self.inverse_power),
                Some(cause),
            )
        };
        (self.size, self.rejection_cause) = match attempt {
            Attempt::Measured(error) if error <= 1.0 => (
                self.size
                    .after_pass(h, error, self.inverse_power, adjust_factor),
                None,
            ),
            Attempt::Measured(error) if error.is_finite() => {
                rejected(error, ErrorKind::StepVanished)
            }
            Attempt::Measured(_) => rejected(f64::INFINITY, ErrorKind::OutsideDomain),
            Attempt::NoConvergence(_) => (self.size.cut(h, 0.5), Some(ErrorKind::StepVanished)),
            Attempt::Fault(fault) => return Err(fault),
        };
        Ok(self.rejection_cause.is_none())
    }
}
