//! The runs of a search for an orbit, and the count of their work.

use std::cell::Cell;

use hooke_models::TangentEquations;
use hooke_ode::engine::Halt;

use super::Space;
use crate::analysis::monodromy::{Monodromy, Seeds, Shooting};
use crate::{Observer, Simulation};

const STEPS_AT_ONCE: u64 = 4096;
/// In steps times the numbers in the state: the work after which no try begins, and the most for
/// one run or one monodromy.
const USUAL_WORK: f64 = 3e6;
const MOST_WORK: f64 = 3e8;

pub struct Runs<'a> {
    pub space: &'a Space<'a>,
    pub observer: &'a dyn Observer,
    equations: Option<TangentEquations>,
    work: Cell<f64>,
}

impl<'a> Runs<'a> {
    pub fn new(space: &'a Space<'a>, observer: &'a dyn Observer) -> Self {
        Self {
            equations: Seeds::equations(space.start.scene()),
            space,
            observer,
            work: Cell::new(0.0),
        }
    }

    /// Counts the steps between two totals. None if they are too many, or it is cancelled.
    fn count(&self, [before, now]: [u64; 2], most: f64) -> Option<()> {
        let size = self.space.is_angle.len() as f64;
        self.work
            .set(self.work.get() + size * (now - before) as f64);
        self.observer
            .report((self.work.get() / USUAL_WORK).min(1.0));
        (size * now as f64 <= most && !self.observer.is_cancelled()).then_some(())
    }

    pub fn has_given_up(&self) -> bool {
        self.work.get() > USUAL_WORK
    }

    /// None if the run stops, fails, takes too long or is cancelled.
    pub fn advance(&self, run: &mut Simulation, t: f64) -> Option<()> {
        loop {
            let (before, halt) = (run.stats().steps, run.advance_steps(t, STEPS_AT_ONCE).ok()?);
            self.count([before, run.stats().steps], USUAL_WORK)?;
            if matches!(halt, Halt::Reached | Halt::Stopped) {
                return (halt == Halt::Reached).then_some(());
            }
        }
    }

    /// The state so long after another, or before it. Both have their discrete parts.
    pub fn end(&self, state: &[f64], duration: f64) -> Option<Vec<f64>> {
        let mut run = self.space.run(state, duration);
        self.advance(&mut run, self.space.start.time() + duration)?;
        Some(run.whole_state().to_vec())
    }

    pub fn monodromy(&self, state: &[f64], duration: f64) -> Option<Monodromy> {
        if duration == 0.0 {
            return Some(Monodromy::identity(self.space.start.scene()));
        }
        let start = self.space.run(state, duration);
        let mut shooting = Shooting::new(&start, start.end(), self.equations.as_ref());
        loop {
            let (before, found) = (shooting.steps(), shooting.advance(STEPS_AT_ONCE).ok()?);
            self.count([before, shooting.steps()], MOST_WORK)?;
            if found.is_some() {
                return found;
            }
        }
    }
}
