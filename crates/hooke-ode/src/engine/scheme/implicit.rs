//! Implicit Euler and the implicit midpoint rule (Hairer, Nørsett and Wanner, Solving ODEs I,
//! section II.7).
//!
//! Both solve z = θh·f(t + θh, y + z) and step to y + z/θ. Newton's method runs to rounding,
//! because the midpoint rule's conservation laws hold only for the exact root. A factorisation is
//! kept while it serves.

use super::States;
use super::fixed::FixedMethod;
use super::linear::Shifted;
use crate::engine::within;
use crate::formula::{SCALAR, Step};
use crate::{ErrorKind, Jacobian, System};

/// Far from a root, Newton's method may gain only a third a round, as on a cubic: 16 digits in 91.
const MOST_ITERATIONS: usize = 100;
/// A contraction slower than this calls for a new Jacobian: rounding would be over 16 rounds away.
const SLOW: f64 = 0.1;
/// A component counts as at least this share of the largest, whose rounding it inherits.
const SMALL_COMPONENT: f64 = 1e-3;
/// Corrections that have stopped falling are rounding if they are below these. The first allows for
/// a condition number of 5·10⁴. With a fresh Jacobian nothing else can stall them, and the second
/// allows for the loss of nine digits.
const NOISE: f64 = 1e-11;
const NOISE_WITH_FRESH_JACOBIAN: f64 = 1e-7;

pub(super) struct OneLeg {
    theta: f64,
    jacobian: Jacobian,
    matrix: Shifted<f64>,
    /// The step for which `matrix` holds.
    factorised_for: Option<f64>,
    z: Vec<f64>,
    correction: Vec<f64>,
    work: Vec<f64>,
}

impl OneLeg {
    pub fn new(theta: f64, system: &dyn System, n: usize) -> Self {
        Self {
            theta,
            jacobian: Jacobian::default(),
            matrix: Shifted::new(n, system.as_second_order().is_some()),
            factorised_for: None,
            z: vec![0.0; n],
            correction: vec![0.0; n],
            work: Vec::new(),
        }
    }

    fn linearise(
        &mut self,
        system: &dyn System,
        states: &mut States,
        step: Step,
    ) -> Result<(), ErrorKind> {
        let typical = match largest(&states.trial) {
            0.0 => 1.0,
            size => SMALL_COMPONENT * size,
        };
        let t = step.time(SCALAR, self.theta);
        states.stats.evaluations +=
            self.jacobian
                .fill(system, t, &states.trial, |_| typical, &mut self.work);
        self.factorise(step.h)
    }

    fn factorise(&mut self, h: f64) -> Result<(), ErrorKind> {
        self.factorised_for = None;
        self.matrix
            .factorise(&self.jacobian, 1.0 / (self.theta * h))?;
        self.factorised_for = Some(h);
        Ok(())
    }

    /// The last correction, relative to the state. A component far below the largest is held less
    /// tightly.
    fn relative_correction(&self, y: &[f64]) -> f64 {
        let floor = (SMALL_COMPONENT
            * largest(y)
                .max(largest(&self.z))
                .max(largest(&self.correction)))
        .max(f64::MIN_POSITIVE);
        let sizes = y
            .iter()
            .zip(&self.z)
            .map(|(y, z)| y.abs() + z.abs() + floor);
        self.correction
            .iter()
            .zip(sizes)
            .fold(0.0, |worst, (correction, size)| {
                (correction.abs() / size).max(worst)
            })
    }

    /// With `is_full`, every iteration takes a new Jacobian.
    fn newton(
        &mut self,
        system: &dyn System,
        states: &mut States,
        step: Step,
        is_full: bool,
    ) -> Result<(), ErrorKind> {
        let (t, shift) = (step.time(SCALAR, self.theta), 1.0 / (self.theta * step.h));
        let mut needs_jacobian = self.factorised_for != Some(step.h);
        let mut last_size = None;
        self.z.fill(0.0);
        for iteration in 0..MOST_ITERATIONS {
            for ((trial, y), z) in states.trial.iter_mut().zip(&states.current).zip(&self.z) {
                *trial = y + z;
            }
            system.derivative(t, &states.trial, &mut self.correction);
            states.stats.evaluations += 1;
            if !within(&self.correction, f64::MAX) {
                if iteration == 0 {
                    return Err(ErrorKind::OutsideDomain);
                }
                self.z.iter_mut().for_each(|z| *z /= 2.0);
                (needs_jacobian, last_size) = (true, None);
                continue;
            }
            let is_fresh = needs_jacobian || is_full;
            if is_fresh {
                self.linearise(system, states, step)?;
            }
            self.correction
                .iter_mut()
                .zip(&self.z)
                .for_each(|(rate, z)| *rate -= shift * z);
            self.matrix.solve(&self.jacobian, &mut self.correction);
            if !within(&self.correction, f64::MAX) {
                break;
            }
            let size = self.relative_correction(&states.current);
            let rate = last_size.map(|last| size / last);
            needs_jacobian = rate.is_some_and(|rate| rate > SLOW) && size > NOISE;
            if needs_jacobian && !is_fresh {
                // A correction from a Jacobian this stale could throw the iterate toward a false
                // root.
                continue;
            }
            self.z
                .iter_mut()
                .zip(&self.correction)
                .for_each(|(z, correction)| *z += correction);
            let noise = if is_fresh {
                NOISE_WITH_FRESH_JACOBIAN
            } else {
                NOISE
            };
            let is_noise = rate.is_some_and(|rate| rate > 0.5) && size < noise;
            if size * rate.unwrap_or(1.0).min(1.0) <= f64::EPSILON || is_noise {
                return Ok(());
            }
            last_size = Some(size);
        }
        Err(ErrorKind::NoConvergence)
    }
}

impl FixedMethod for OneLeg {
    /// The Jacobian that is being reused, and the step that it was factorised for.
    type State = Option<(Jacobian, f64)>;

    fn save(&self) -> Self::State {
        self.factorised_for.map(|h| (self.jacobian.clone(), h))
    }

    fn restore(&mut self, saved: &Self::State) {
        self.factorised_for = None;
        if let Some((jacobian, h)) = saved {
            self.jacobian.clone_from(jacobian);
            self.factorise(*h).expect("it was factorised before");
        }
    }

    fn reset(&mut self, _system: &dyn System) {
        self.factorised_for = None;
    }

    fn step<S: System>(
        &mut self,
        system: &S,
        states: &mut States,
        step: Step,
    ) -> Result<(), ErrorKind> {
        match self.newton(system, states, step, false) {
            Err(ErrorKind::NoConvergence) => self.newton(system, states, step, true),
            outcome => outcome,
        }?;
        for ((trial, y), z) in states.trial.iter_mut().zip(&states.current).zip(&self.z) {
            *trial = y + z / self.theta;
        }
        Ok(())
    }
}

fn largest(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |size, x| x.abs().max(size))
}
