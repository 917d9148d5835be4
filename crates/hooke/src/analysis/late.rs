//! The measures that need runs of their own, which follow when the motion has ended.

use hooke_ode::engine::StepperState;

use super::Lyapunov;
use super::monodromy::{Seeds, Shooting};
use crate::Simulation;

#[derive(Default)]
pub struct LateMeasures {
    lyapunov: Option<Lyapunov>,
    shooting: Option<Shooting>,
}

impl LateMeasures {
    /// Of a simulation at its start: its exponent and its multiplier, as far as they are wanted.
    pub fn new(start: &Simulation, [exponent, multiplier]: [bool; 2]) -> Self {
        let scene = start.scene();
        let shoot = || Shooting::new(start, scene.end_time(), Seeds::equations(scene).as_ref());
        Self {
            lyapunov: exponent.then(|| Lyapunov::of_measure(start)),
            shooting: multiplier.then(shoot),
        }
    }

    /// Takes at most so many steps, and fills in the values that become known. Returns whether all
    /// is done.
    pub fn advance(&mut self, simulation: &Simulation, steps: u64, values: &mut [f64]) -> bool {
        let (measures, end) = (&simulation.scene().measuring, simulation.scene().end_time());
        if let Some(mut lyapunov) = self.lyapunov.take() {
            match lyapunov.advance_steps(end, steps) {
                Ok(true) => measures.fill_exponents(values, |after| lyapunov.exponent_after(after)),
                Ok(false) => self.lyapunov = Some(lyapunov),
                Err(_) => {}
            }
        } else if let Some(mut shooting) = self.shooting.take() {
            match shooting.advance(steps) {
                Ok(Some(found)) => measures.fill_multiplier(values, found.largest_modulus()),
                Ok(None) => self.shooting = Some(shooting),
                Err(_) => {}
            }
        }
        self.lyapunov.is_none() && self.shooting.is_none()
    }

    pub fn save(&self) -> [Option<StepperState>; 2] {
        let Self { lyapunov, shooting } = self;
        [
            lyapunov.as_ref().map(Lyapunov::save),
            shooting.as_ref().map(Shooting::save),
        ]
    }

    /// They must be new. Those that were done by then have saved nothing.
    pub fn restore(&mut self, [lyapunov, shooting]: &[Option<StepperState>; 2]) {
        self.lyapunov = self
            .lyapunov
            .take()
            .zip(lyapunov.as_ref())
            .map(|(mut own, saved)| {
                own.restore(saved);
                own
            });
        self.shooting = self
            .shooting
            .take()
            .zip(shooting.as_ref())
            .map(|(mut own, saved)| {
                own.restore(saved);
                own
            });
    }

    /// The time that an exponent has been followed for, while it is.
    pub fn elapsed(&self) -> Option<f64> {
        self.lyapunov.as_ref().map(Lyapunov::elapsed)
    }
}
