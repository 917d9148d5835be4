//! Choosing steps to meet a tolerance.

use super::fixed::Step;
use super::plain::{Scheme, Track};
use super::watchdog::Watchdog;
use super::{Interpolant, Leg, Settings, within};
use crate::{ErrorKind, System};

const SAFETY: f64 = 0.9;
const LEAST_FACTOR: f64 = 0.2;
const GREATEST_FACTOR: f64 = 10.0;

/// To within 0.008. Each step waits for the controller, which has no use for the exact functions' digits.
#[inline(always)]
fn rough_log2(x: f64) -> f64 {
    let fraction = f64::from_bits(x.to_bits() & ((1 << 52) - 1) | 1.0_f64.to_bits()) - 1.0;
    ((x.to_bits() >> 52) as i64 - 1023) as f64 + fraction * (1.3466 - 0.3466 * fraction)
}

/// To within 0.3%, for x from −8 to 8.
#[inline(always)]
fn rough_exp2(x: f64) -> f64 {
    let whole = (x + 8.0) as i32;
    let fraction = x + 8.0 - f64::from(whole);
    f64::from_bits(((whole + 1015) as u64) << 52) * (1.0 + fraction * (0.6602 + 0.3398 * fraction))
}

pub(crate) struct Tolerance {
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

/// The formula of an adaptive method.
pub(crate) trait Estimator: Send {
    /// The power of the step to which the error estimate is proportional.
    fn error_power(&self) -> f64;

    /// Forgets the past, and returns the derivative at the track's current state.
    fn begin<S: System>(&mut self, system: &S, track: &mut Track) -> &[f64];

    /// Tries a step into the track's trial state. It will be accepted if its error is at most 1.
    fn attempt<S: System>(
        &mut self,
        system: &S,
        track: &mut Track,
        step: Step,
        tolerance: &Tolerance,
    ) -> Attempt;

    /// Lets the method adjust the factor on the next step after one that was accepted.
    fn temper(&self, factor: f64) -> f64 {
        factor
    }

    /// Whether the step just accepted was as long as stability allows.
    fn is_at_stability_limit<S: System>(&mut self, _system: &S, _track: &mut Track) -> bool {
        false
    }

    fn refine<S: System>(&mut self, system: &S, track: &Track, chord: &mut Interpolant);
}

pub(crate) struct Adaptive<E> {
    estimator: E,
    tolerance: Tolerance,
    direction: f64,
    max_step: f64,
    /// The length of the next trial; none before the first.
    length: Option<f64>,
    last_log_error: f64,
    watchdog: Watchdog,
}

impl<E: Estimator> Adaptive<E> {
    pub fn new(estimator: E, settings: &Settings, dimension: usize) -> Self {
        Self {
            estimator,
            tolerance: Tolerance::new(settings, dimension),
            direction: settings.direction(),
            max_step: settings.max_step.min(f64::MAX / 4.0),
            length: None,
            last_log_error: 0.0,
            watchdog: Watchdog::default(),
        }
    }

    /// A step whose error is about a hundredth of the tolerance, judged from the derivative and from its
    /// change over a short Euler step (Hairer, Nørsett and Wanner, Solving ODEs I, section II.4).
    fn first_length<S: System>(&mut self, system: &S, track: &mut Track, end: f64) -> Result<f64, ErrorKind> {
        let power = self.estimator.error_power();
        let rate = self.estimator.begin(system, track);
        if !within(rate, f64::MAX) {
            return Err(ErrorKind::OutsideDomain);
        }
        let (t, y) = (track.span.end, &track.current);
        let size = self.tolerance.norm(y, y.iter().copied());
        let speed = self.tolerance.norm(y, rate.iter().copied());
        let probe = if size < 1e-5 || speed < 1e-5 { 1e-6 } else { 0.01 * size / speed };
        let probe = probe.min((end - t).abs() / 2.0).min(self.max_step);
        for i in 0..y.len() {
            track.trial[i] = y[i] + self.direction * probe * rate[i];
        }
        // No step has been taken yet, so `previous` is free.
        system.derivative(t + self.direction * probe, &track.trial, &mut track.previous);
        track.stats.evaluations += 1;
        let change = self.tolerance.norm(y, track.previous.iter().zip(rate).map(|(a, b)| a - b)) / probe;
        let length = match speed.max(change) {
            steepest if steepest > 1e-15 && steepest.is_finite() => (0.01 / steepest).powf(1.0 / power),
            _ => probe,
        };
        Ok(length.min(100.0 * probe).max(100.0 * f64::EPSILON * t.abs()).max(1e-100))
    }

    /// Takes one step, trying again until its error passes. Returns the length to try next.
    #[inline(always)]
    fn step<S: System>(
        &mut self,
        system: &S,
        track: &mut Track,
        mut length: f64,
        end: f64,
    ) -> Result<f64, ErrorKind> {
        let start = track.span.end;
        let power = self.estimator.error_power();
        let mut trouble = None;
        loop {
            length = length.min(self.max_step);
            let is_last = (end - start).abs() <= (1.01 * length).min(self.max_step);
            let is_too_small = length <= (4.0 * f64::EPSILON * start.abs()).max(1e-150);
            if is_too_small && !(is_last && trouble.is_none()) {
                return Err(trouble.unwrap_or(ErrorKind::StepVanished));
            }
            let stop = if is_last { end } else { start + self.direction * length };
            let step = Step { start, end: stop, h: stop - start };
            let (factor, cause) = match self.estimator.attempt(system, track, step, &self.tolerance) {
                Attempt::Measured(squared) if squared <= 1.0 => {
                    let shrinkage = (step.h / track.span.length()).abs();
                    track.accept(system, stop)?;
                    let factor = self.growth_factor(0.5 * rough_log2(squared.max(1e-300)), power, shrinkage);
                    let factor = if trouble.is_some() { factor.min(1.0) } else { factor };
                    return Ok(step.h.abs() * self.estimator.temper(factor));
                }
                Attempt::Measured(squared) if squared.is_finite() => {
                    (SAFETY * squared.powf(-0.5 / power), ErrorKind::StepVanished)
                }
                Attempt::Measured(_) | Attempt::NotFinite => (LEAST_FACTOR, ErrorKind::OutsideDomain),
                Attempt::NoConvergence => (0.5, ErrorKind::StepVanished),
                Attempt::Fault(fault) => return Err(fault),
            };
            track.stats.rejected += 1;
            trouble = Some(cause);
            length = length.min(step.h.abs()) * factor.max(LEAST_FACTOR);
        }
    }

    /// A PI controller: the last error's share damps the swings of a step at the edge of stability. Where the
    /// steps have been shrinking, it expects that to go on (Gustafsson), which spares most rejections.
    #[inline(always)]
    fn growth_factor(&mut self, log_error: f64, power: f64, shrinkage: f64) -> f64 {
        let inverse = 1.0 / power;
        let steady = (0.2 * self.last_log_error - 0.85 * log_error) * inverse;
        let expected = rough_log2(shrinkage) + (self.last_log_error - 2.0 * log_error) * inverse;
        self.last_log_error = log_error.max(-13.0);
        (SAFETY * rough_exp2(steady.min(expected).clamp(-4.0, 4.0))).clamp(LEAST_FACTOR, GREATEST_FACTOR)
    }
}

impl<S: System, E: Estimator> Scheme<S> for Adaptive<E> {
    fn reset(&mut self, _t: f64) {
        self.length = None;
        self.last_log_error = 0.0;
    }

    fn advance(&mut self, system: &S, track: &mut Track, leg: Leg) -> Result<(), ErrorKind> {
        for _ in 0..leg.max_steps {
            if (leg.until - track.span.end) * self.direction <= 0.0 {
                break;
            }
            let length = match self.length {
                Some(length) => length,
                None => self.first_length(system, track, leg.end)?,
            };
            self.length = Some(self.step(system, track, length, leg.end)?);
            if self.watchdog.is_due(track) {
                let limited = self.estimator.is_at_stability_limit(system, track);
                self.watchdog.inspect(track, limited, leg.end)?;
            }
        }
        Ok(())
    }

    fn refine(&mut self, system: &S, track: &Track, chord: &mut Interpolant) {
        self.estimator.refine(system, track, chord);
    }
}
