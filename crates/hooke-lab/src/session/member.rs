//! One simulation in the lab, with its trail.

use std::collections::VecDeque;

use hooke::internal::{Halt, Point};
use hooke::{Failure, Scene, Simulation};

pub struct Member {
    pub simulation: Simulation,
    pub failure: Option<Failure>,
    /// Where its tracers have been and when, the oldest first.
    pub trail: VecDeque<(f64, Vec<Point>)>,
}

impl Member {
    pub fn new(scene: &Scene) -> Self {
        Self { simulation: Simulation::endless(scene), failure: None, trail: VecDeque::new() }
    }

    pub fn has_ended(&self) -> bool {
        self.failure.is_some() || self.simulation.is_stopped()
    }

    /// Takes at most `max_steps` toward `t`. Returns whether there is nothing more to do for it.
    pub fn advance(&mut self, t: f64, max_steps: u64) -> bool {
        if self.has_ended() {
            return true;
        }
        match self.simulation.advance(t, max_steps) {
            Ok(Halt::Paused | Halt::Event) => return false,
            Ok(_) => {}
            Err(cause) => {
                self.simulation.refresh();
                self.failure = Some(self.simulation.explain(cause));
            }
        }
        self.simulation.refresh();
        true
    }

    /// Adds the present to the trail, and forgets what is older than `lifetime`.
    pub fn leave_trail(&mut self, lifetime: f64) {
        let now = self.simulation.time();
        if self.trail.back().is_none_or(|&(then, _)| then != now) {
            self.trail
                .extend(Some((now, self.simulation.tracers())).filter(|(_, points)| !points.is_empty()));
        }
        while self.trail.get(1).is_some_and(|(then, _)| (now - then).abs() > lifetime) {
            self.trail.pop_front();
        }
    }
}
