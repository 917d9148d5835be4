//! A whole solution, kept in memory.

use std::fmt;

use crate::engine::Interpolant;
use crate::{Firing, Stats};

/// The result of [`Solver::solve`](crate::Solver::solve).
#[derive(Clone)]
pub struct Solution {
    pub(crate) times: Vec<f64>,
    pub(crate) rows: Vec<f64>,
    pub(crate) start_time: f64,
    pub(crate) last_time: f64,
    pub(crate) last_state: Vec<f64>,
    /// Each piece with the time up to which it holds, which an event can bring before its step's
    /// end.
    pub(crate) pieces: Vec<(f64, Interpolant)>,
    pub(crate) events: Vec<Firing>,
    pub(crate) stats: Stats,
    pub(crate) stopped: bool,
}

impl Solution {
    /// The times of the rows: the start, every step and every event, or else the output times asked
    /// for.
    pub fn times(&self) -> &[f64] {
        &self.times
    }

    /// Each row's time and state.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (f64, &[f64])> + ExactSizeIterator {
        self.times
            .iter()
            .copied()
            .zip(self.rows.chunks_exact(self.last_state.len()))
    }

    /// The time and state at which the solving ended.
    pub fn last(&self) -> (f64, &[f64]) {
        (self.last_time, &self.last_state)
    }

    /// The state at any time within the solution; at an event, the state after its change.
    ///
    /// Returns `None` outside the solution, or if [`Solver::dense`](crate::Solver::dense) was
    /// turned off.
    pub fn at(&self, t: f64) -> Option<Vec<f64>> {
        if t == self.last_time {
            return Some(self.last_state.clone());
        }
        let direction = (self.last_time - self.start_time).signum();
        let (_, piece) = self.pieces.get(
            self.pieces
                .partition_point(|(end, _)| (t - end) * direction >= 0.0),
        )?;
        ((t - self.start_time) * direction >= 0.0).then(|| {
            let mut state = vec![0.0; self.last_state.len()];
            piece.evaluate(t, &mut state);
            state
        })
    }

    /// The events that fired, in order.
    pub fn events(&self) -> &[Firing] {
        &self.events
    }

    /// Whether an event ended the solving.
    pub fn is_stopped(&self) -> bool {
        self.stopped
    }

    /// The work done.
    pub fn stats(&self) -> Stats {
        self.stats
    }
}

impl fmt::Debug for Solution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Solution")
            .field("rows", &self.times.len())
            .field("last", &self.last())
            .field("events", &self.events.len())
            .field("stats", &self.stats)
            .finish_non_exhaustive()
    }
}
