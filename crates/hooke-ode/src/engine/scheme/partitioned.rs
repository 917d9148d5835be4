//! The geometric methods for a first-order system whose state is positions and then momenta.
//!
//! Each is made of symplectic Euler steps, implicit in one half of the state and explicit in the
//! other. They are symplectic under any Hamiltonian, separable or not (Hairer, Lubich and Wanner,
//! Geometric Numerical Integration, section VI.3).

use super::States;
use super::fixed::FixedMethod;
use crate::formula::{KICK_NOISE, MOST_KICK_ITERATIONS, SCALAR, Splitting, Step};
use crate::{ErrorKind, System};

/// The half of the state in which a step is implicit.
#[derive(Clone, Copy)]
enum Half {
    Positions,
    Momenta,
}

pub(super) struct Partitioned {
    form: Splitting,
    rates: Vec<f64>,
    /// The implicit half, as a step began.
    before: Vec<f64>,
}

impl Partitioned {
    pub fn new(form: Splitting, n: usize) -> Self {
        Self {
            form,
            rates: vec![0.0; n],
            before: vec![0.0; n / 2],
        }
    }

    /// A symplectic Euler step of the trial state. Under a separable Hamiltonian, the second round
    /// of its iteration changes nothing.
    fn euler(
        &mut self,
        system: &dyn System,
        states: &mut States,
        implicit: Half,
        [t, h]: [f64; 2],
    ) -> Result<(), ErrorKind> {
        let (n, y) = (self.before.len(), &mut states.trial);
        let (own, other) = match implicit {
            Half::Positions => (0, n),
            Half::Momenta => (n, 0),
        };
        self.before.copy_from_slice(&y[own..][..n]);
        let mut last_change = f64::INFINITY;
        for round in 0..MOST_KICK_ITERATIONS {
            system.derivative(t, y, &mut self.rates);
            states.stats.evaluations += 1;
            let (mut change, mut size) = (0.0, 0.0);
            for (i, before) in (own..).zip(&self.before) {
                let next = before + h * self.rates[i];
                change += (next - std::mem::replace(&mut y[i], next)).abs();
                size += before.abs() + (next - before).abs();
            }
            if !change.is_finite() {
                return Err([ErrorKind::Diverged, ErrorKind::NoConvergence][usize::from(round > 0)]);
            } else if change <= f64::EPSILON * size
                || (last_change..=KICK_NOISE * size).contains(&change)
            {
                (other..other + n).for_each(|i| y[i] += h * self.rates[i]);
                return Ok(());
            }
            last_change = change;
        }
        Err(ErrorKind::NoConvergence)
    }

    fn take(
        &mut self,
        system: &dyn System,
        states: &mut States,
        step: Step,
    ) -> Result<(), ErrorKind> {
        states.trial.copy_from_slice(&states.current);
        let form = self.form;
        let mut euler = |implicit, at: f64, share: f64| {
            let (t, h) = (step.time(SCALAR, at), share * step.h);
            self.euler(system, states, implicit, [t, h])
        };
        match form {
            Splitting::KickDrift => euler(Half::Momenta, 0.0, 1.0),
            Splitting::DriftKickDrift => {
                euler(Half::Positions, 0.5, 0.5)?;
                euler(Half::Momenta, 0.5, 0.5)
            }
            Splitting::KickDriftKick(fractions) => {
                let mut reached = 0.0;
                for (index, &fraction) in (1..).zip(fractions) {
                    euler(Half::Momenta, reached, fraction / 2.0)?;
                    reached = if index == fractions.len() {
                        1.0
                    } else {
                        reached + fraction
                    };
                    euler(Half::Positions, reached, fraction / 2.0)?;
                }
                Ok(())
            }
        }
    }
}

impl FixedMethod for Partitioned {
    type State = ();

    fn step<S: System>(
        &mut self,
        system: &S,
        states: &mut States,
        step: Step,
    ) -> Result<(), ErrorKind> {
        self.take(system, states, step)
    }

    fn reset(&mut self, _system: &dyn System) {}

    fn save(&self) {}

    fn restore(&mut self, (): &()) {}
}
