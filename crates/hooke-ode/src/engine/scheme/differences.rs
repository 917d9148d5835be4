//! Asking a system for its Jacobian, or else taking finite differences.

use crate::formula::Tolerance;
use crate::{Jacobian, System};

impl Tolerance {
    /// The size below which a component counts as zero, given its value and its change in a step.
    pub(crate) fn typical(&self, component: usize, y: f64, change: f64) -> f64 {
        let negligible = (self.atol[component] / self.rtol).min(1.0);
        // A stiff rate would change a component by far more than it ever moves.
        let most = if y == 0.0 {
            f64::MAX
        } else {
            y.abs() / f64::EPSILON.powf(0.25)
        };
        change.abs().min(most).max(negligible).max(1e-150)
    }
}

impl Jacobian {
    /// Takes the system's own entries, or else finite differences, and returns the evaluations
    /// spent. Those of a second-order system cover its accelerations only. Below `typical(i)`,
    /// component i counts as zero.
    pub(crate) fn fill(
        &mut self,
        system: &dyn System,
        t: f64,
        y: &[f64],
        typical: impl Fn(usize) -> f64,
        work: &mut Vec<f64>,
    ) -> u64 {
        if self.ask(system, t, y) {
            0
        } else {
            self.difference(system, t, y, typical, work)
        }
    }

    fn ask(&mut self, system: &dyn System, t: f64, y: &[f64]) -> bool {
        self.entries.clear();
        match system.as_second_order() {
            Some(system) => {
                let (q, v) = y.split_at(y.len() / 2);
                system.acceleration_jacobian(t, q, v, self)
            }
            None => system.jacobian(t, y, self),
        }
    }

    fn difference(
        &mut self,
        system: &dyn System,
        t: f64,
        y: &[f64],
        typical: impl Fn(usize) -> f64,
        work: &mut Vec<f64>,
    ) -> u64 {
        let n = y.len();
        work.resize(3 * n, 0.0);
        let (moved, rates) = work.split_at_mut(n);
        let (base, shifted) = rates.split_at_mut(n);
        let first_row = if system.as_second_order().is_some() {
            n / 2
        } else {
            0
        };
        self.entries.clear();
        moved.copy_from_slice(y);
        system.derivative(t, y, base);
        for column in 0..n {
            // Away from zero, which is where domains tend to end.
            let perturbation = f64::EPSILON.sqrt() * y[column].abs().max(typical(column));
            moved[column] = y[column] + perturbation.copysign(y[column]);
            system.derivative(t, moved, shifted);
            for row in first_row..n {
                let value = (shifted[row] - base[row]) / (moved[column] - y[column]);
                if value != 0.0 {
                    self.add(row - first_row, column, value);
                }
            }
            moved[column] = y[column];
        }
        n as u64 + 1
    }
}
