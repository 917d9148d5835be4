//! Asking a system for its Jacobian, or else taking finite differences.

use crate::formula::Tolerance;
use crate::{Jacobian, System};

/// The states of one batch of differences stay in the cache.
const NUMBERS_IN_A_BATCH: usize = 1 << 15;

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
        let (n, sparsity) = (y.len(), system.sparsity());
        let groups = sparsity.map_or(n, |own| own.groups.len());
        let columns = |group: usize| {
            let listed = sparsity.into_iter().flat_map(move |own| &own.groups[group]);
            listed.copied().chain(sparsity.is_none().then_some(group))
        };
        let batch = (NUMBERS_IN_A_BATCH / n).clamp(1, groups);
        work.resize((2 * batch + 1) * n, 0.0);
        let (base, rest) = work.split_at_mut(n);
        let (moved, shifted) = rest.split_at_mut(batch * n);
        let first_row = system.as_second_order().map_or(0, |_| n / 2);
        self.entries.clear();
        system.derivative(t, y, base);
        for first in (0..groups).step_by(batch) {
            let length = batch.min(groups - first) * n;
            let (moved, shifted) = (&mut moved[..length], &mut shifted[..length]);
            for (moved, group) in moved.chunks_mut(n).zip(first..) {
                moved.copy_from_slice(y);
                for column in columns(group) {
                    // Away from zero, which is where domains tend to end.
                    let perturbation = f64::EPSILON.sqrt() * y[column].abs().max(typical(column));
                    moved[column] = y[column] + perturbation.copysign(y[column]);
                }
            }
            system.derivatives(t, n, moved, shifted);
            for ((moved, shifted), group) in moved.chunks(n).zip(shifted.chunks(n)).zip(first..) {
                for column in columns(group) {
                    let add = |row: usize| {
                        let value = (shifted[row] - base[row]) / (moved[column] - y[column]);
                        if value != 0.0 {
                            self.add(row - first_row, column, value);
                        }
                    };
                    match sparsity {
                        Some(own) => own.rows[column].iter().copied().for_each(add),
                        None => (first_row..n).for_each(add),
                    }
                }
            }
        }
        groups as u64 + 1
    }
}
