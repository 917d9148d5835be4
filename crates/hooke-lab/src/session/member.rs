//! One simulation in the lab, with its trail and its readings.

use std::collections::VecDeque;
use std::sync::OnceLock;
use std::time::Duration;

use hooke::internal;
use hooke::picture::Point;
use hooke::{Failure, Halt, Scene, Simulation};
use web_time::Instant;

use super::errand::{Errand, Report};
use super::history::History;

const HAS_THREADS: bool = !cfg!(target_family = "wasm");
/// A step that takes longer is taken on another thread from then on.
const DEAREST_STEP: Duration = Duration::from_millis(25);
const PATIENCE: Duration = Duration::from_millis(2);

pub struct Member {
    /// Only a snapshot, while the simulation is away on an errand.
    pub simulation: Simulation,
    pub failure: Option<Failure>,
    /// Where its tracers have been and when, the oldest first.
    pub trail: VecDeque<(f64, Vec<Point>)>,
    pub history: History,
    /// The time spent on stepping, unless it is one of a crowd.
    pub seconds: Option<f64>,
    /// Whether one step could hold up the window.
    pub is_dear: bool,
    stability_limit: OnceLock<Option<f64>>,
    grip: Option<(usize, Point)>,
    errand: Option<Errand>,
}

fn looks_dear(simulation: &Simulation) -> bool {
    let (method, size) = (simulation.scene().method(), simulation.state().len());
    let most = match (method.is_implicit(), method.is_adaptive()) {
        (true, _) => 1000,
        (_, true) => 100_000,
        _ => 4_000_000,
    };
    HAS_THREADS && size > most
}

impl Member {
    pub fn new(scene: &Scene, is_timed: bool) -> Self {
        let simulation = Simulation::endless(scene);
        Self {
            is_dear: is_timed && looks_dear(&simulation),
            simulation,
            failure: None,
            trail: VecDeque::new(),
            history: History::default(),
            seconds: is_timed.then_some(0.0),
            stability_limit: OnceLock::new(),
            grip: None,
            errand: None,
        }
    }

    pub fn has_ended(&self) -> bool {
        self.failure.is_some() || self.simulation.is_stopped()
    }

    /// None where none is known.
    pub fn stability_limit(&self) -> Option<f64> {
        *self.stability_limit.get_or_init(|| self.simulation.scene().stability_limit())
    }

    pub fn is_away(&self) -> bool {
        self.errand.is_some()
    }

    /// Goes on with another simulation.
    pub fn replace(&mut self, simulation: Simulation) {
        self.is_dear = self.seconds.is_some() && looks_dear(&simulation);
        (self.simulation, self.errand, self.stability_limit) = (simulation, None, OnceLock::new());
    }

    /// The simulation itself. An errand is given up for it.
    pub fn simulation_mut(&mut self) -> &mut Simulation {
        if self.errand.take().is_some() {
            self.simulation = self.simulation.fork();
        }
        &mut self.simulation
    }

    pub fn hold(&mut self, grip: Option<(usize, Point)>) {
        self.grip = grip;
        self.simulation.pull(grip);
    }

    /// Takes at most `max_steps` toward `t`. Returns whether there is nothing more to do for it.
    pub fn advance(&mut self, t: f64, max_steps: u64) -> bool {
        if self.has_ended() || (self.simulation.time() == t && !self.is_away()) {
            return true;
        } else if self.is_dear && max_steps > 0 {
            return self.advance_elsewhere(t);
        }
        let started = self.seconds.map(|_| Instant::now());
        let outcome = self.simulation.advance_steps(t, max_steps);
        if let Some(elapsed) = started.map(|started| started.elapsed()) {
            self.seconds = self.seconds.map(|seconds| seconds + elapsed.as_secs_f64());
            self.is_dear |= HAS_THREADS && max_steps == 1 && elapsed > DEAREST_STEP;
        }
        if matches!(outcome, Ok(Halt::Paused | Halt::Event)) {
            return false;
        }
        self.simulation.refresh();
        self.failure = outcome.err();
        true
    }

    fn advance_elsewhere(&mut self, t: f64) -> bool {
        if self.errand.is_none() {
            let snapshot = internal::still_copy(&self.simulation);
            self.errand = Some(Errand::start(std::mem::replace(&mut self.simulation, snapshot), t));
        }
        self.collect(PATIENCE) == Some(t) || self.has_ended()
    }

    /// Takes the simulation back if its errand is done. Returns the target that it has reached, if it has.
    pub fn collect(&mut self, patience: Duration) -> Option<f64> {
        let Report { simulation, reached, failure, seconds } = self.errand.as_ref()?.wait(patience)?;
        (self.simulation, self.failure, self.errand) = (simulation, failure, None);
        self.seconds = self.seconds.map(|before| before + seconds);
        self.simulation.pull(self.grip);
        reached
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
