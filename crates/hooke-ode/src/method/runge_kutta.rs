//! Explicit Runge-Kutta methods with a fixed step.

use super::Tableau;
use super::stages::{Row, Stages};
use crate::engine::fixed::{Rule, Step};
use crate::engine::plain::Track;
use crate::{ErrorKind, System};

pub(super) struct RungeKutta {
    tableau: &'static Tableau,
    /// The node and row of each stage after the first.
    later_stages: Vec<(f64, Row)>,
    weights: Row,
    stages: Stages,
    is_stale: bool,
}

impl RungeKutta {
    pub fn new(tableau: &'static Tableau, is_stale: bool, n: usize) -> Self {
        Self {
            tableau,
            later_stages: tableau.later_stages(),
            weights: Row::new(tableau.weights),
            stages: Stages::new(tableau.weights.len(), n),
            is_stale,
        }
    }
}

impl Rule for RungeKutta {
    #[inline(always)]
    fn step<S: System>(&mut self, system: &S, track: &mut Track, step: Step) -> Result<(), ErrorKind> {
        let n = track.dimension(system);
        let (y, trial) = (&track.current[..n], &mut track.trial[..n]);
        system.derivative(step.start, y, self.stages.get_mut(0, n));
        track.stats.evaluations += self.later_stages.len() as u64 + 1;
        if !self.is_stale && self.stages.take_by_kernel(system, self.tableau, step, y, trial) {
            return Ok(());
        }
        for (index, (node, row)) in self.later_stages.iter().enumerate() {
            self.stages.advance(row, step.h, y, trial, n);
            let (t, state) = if self.is_stale { (step.start, y) } else { (step.time(*node), &*trial) };
            system.derivative(t, state, self.stages.get_mut(index + 1, n));
        }
        self.stages.advance(&self.weights, step.h, y, trial, n);
        Ok(())
    }
}
