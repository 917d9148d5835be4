//! Keeping what an integrator passes through.

use crate::{Error, ErrorKind, Integrator, Solution, Stats, System};

/// What the solution over an endless span may take.
const MOST_BYTES: usize = 512 << 20;

impl Solution {
    pub(crate) fn record<S: System>(
        mut integrator: Integrator<'_, S>,
        output_times: Option<&[f64]>,
        dense: bool,
    ) -> Result<Self, Error> {
        let mut solution = Self {
            times: Vec::new(),
            rows: Vec::new(),
            start_time: integrator.time(),
            last_time: integrator.time(),
            last_state: Vec::new(),
            pieces: Vec::new(),
            events: Vec::new(),
            stats: Stats::default(),
            stopped: false,
        };
        let outcome = solution.follow(&mut integrator, output_times, dense);
        solution.last_time = integrator.time();
        solution.last_state = integrator.state().to_vec();
        solution.events.extend(integrator.take_events());
        solution.stats = integrator.stats();
        solution.stopped = integrator.is_stopped();
        match outcome {
            Ok(()) => Ok(solution),
            Err(mut error) => {
                error.solved = Some(Box::new(solution));
                Err(error)
            }
        }
    }

    fn follow<S: System>(
        &mut self,
        integrator: &mut Integrator<'_, S>,
        output_times: Option<&[f64]>,
        dense: bool,
    ) -> Result<(), Error> {
        let mut wanted = output_times.unwrap_or_default().iter().copied().peekable();
        loop {
            let t = integrator.time();
            let asked = std::iter::from_fn(|| wanted.next_if_eq(&t)).count();
            for _ in 0..asked.max(usize::from(output_times.is_none())) {
                self.times.push(t);
                self.rows.extend_from_slice(integrator.state());
            }
            let target = wanted.peek().copied().unwrap_or(integrator.end());
            let mut piece = None;
            if !integrator.step_until(target, |stepper| {
                piece = dense.then(|| stepper.interpolant().clone())
            })? {
                return Ok(());
            }
            self.pieces
                .extend(piece.map(|piece| (integrator.time(), piece)));
            if integrator.end().is_infinite() {
                self.events.extend(integrator.take_events());
                if self.bytes(integrator.state().len()) > MOST_BYTES {
                    return Err(Error::new(ErrorKind::NeverStopped, integrator.time(), None));
                }
            }
        }
    }

    /// At most, for states of so many numbers. A piece has up to eight terms.
    fn bytes(&self, dimension: usize) -> usize {
        let numbers = self.times.len() * (dimension + 1)
            + self.events.len() * (dimension + 8)
            + self.pieces.len() * (8 * dimension + 10);
        numbers * size_of::<f64>()
    }
}
