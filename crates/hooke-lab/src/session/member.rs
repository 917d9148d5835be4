//! One simulation in the lab, with its trail and its readings.

use std::sync::OnceLock;
use std::time::Duration;

use hooke::internal;
use hooke::picture::Point;
use hooke::{Failure, Halt, Method, Scene, Simulation};
use web_time::Instant;

use super::Job;
use super::background::{self, Report};
use super::history::History;
use super::trail::Trail;

const HAS_THREADS: bool = !cfg!(target_family = "wasm");
/// A step that takes longer is taken on another thread from then on.
const LONGEST_FOREGROUND_STEP: Duration = Duration::from_millis(25);
/// Without threads, one that takes longer is not taken unasked.
const LONGEST_BLOCKING_STEP: Duration = Duration::from_millis(500);
const MOST_TURNS: usize = 8;
const LONGEST_WAIT: Duration = Duration::from_millis(2);

pub struct Member {
    /// Only a still copy, while the simulation is in a background job.
    pub simulation: Simulation,
    pub failure: Option<Failure>,
    pub trail: Trail,
    pub history: History,
    /// The time spent on stepping, unless it is one of many.
    pub seconds: Option<f64>,
    /// Whether one step could hold up the window.
    pub is_expensive: bool,
    /// Whether one could stop a page that has no other thread from answering.
    pub has_long_steps: bool,
    stability_limit: OnceLock<Option<f64>>,
    grab: Option<(usize, Point)>,
    job: Option<Job<Report>>,
}

/// What a member did before the timeline was taken back.
#[derive(Clone)]
pub struct EarlierRun {
    pub history: History,
    pub trail: Trail,
}

fn looks_expensive(simulation: &Simulation) -> bool {
    let (method, size) = (simulation.scene().method(), simulation.state().len());
    let most = match (method.is_implicit(), method.is_adaptive()) {
        (true, _) => 1000,
        (_, true) => 100_000,
        _ => 4_000_000,
    };
    HAS_THREADS && size > most
}

/// Whether a step may take about a second, or far more.
fn looks_very_expensive(simulation: &Simulation) -> bool {
    let (scene, size) = (simulation.scene(), simulation.state().len());
    let most = match scene.method() {
        Method::ImplicitEuler if simulation.is_pulled() => 40_000,
        method if method.is_implicit() && simulation.is_pulled() => 4000,
        // These have dense Jacobians.
        method if method.is_implicit() && scene.kind() == "pendulum" => 400,
        method if method.is_implicit() => 300_000,
        method if method.is_adaptive() => 1_000_000,
        method if method.needs_links() => {
            20_000_000 / internal::settings(scene).iterations as usize
        }
        _ => usize::MAX,
    };
    size > most
}

impl Member {
    pub fn new(scene: &Scene, is_timed: bool) -> Self {
        let simulation = Simulation::endless(scene);
        Self {
            is_expensive: is_timed && looks_expensive(&simulation),
            has_long_steps: looks_very_expensive(&simulation),
            simulation,
            failure: None,
            trail: Trail::default(),
            history: History::default(),
            seconds: is_timed.then_some(0.0),
            stability_limit: OnceLock::new(),
            grab: None,
            job: None,
        }
    }

    pub fn has_ended(&self) -> bool {
        self.failure.is_some() || self.simulation.is_stopped()
    }

    /// None where none is known.
    pub fn stability_limit(&self) -> Option<f64> {
        *self
            .stability_limit
            .get_or_init(|| self.simulation.scene().stability_limit())
    }

    pub fn is_in_background(&self) -> bool {
        self.job.is_some()
    }

    /// Goes on with another simulation.
    pub fn replace(&mut self, simulation: Simulation) {
        self.is_expensive = self.seconds.is_some() && looks_expensive(&simulation);
        self.has_long_steps = looks_very_expensive(&simulation);
        (self.simulation, self.job, self.stability_limit) = (simulation, None, OnceLock::new());
    }

    /// The simulation itself. A background job is given up for it.
    pub fn simulation_mut(&mut self) -> &mut Simulation {
        if self.job.take().is_some() {
            self.simulation = self.simulation.fork();
        }
        &mut self.simulation
    }

    pub fn is_held(&self) -> bool {
        self.grab.is_some()
    }

    pub fn hold(&mut self, grab: Option<(usize, Point)>) {
        self.grab = grab;
        self.simulation.pull(grab);
    }

    /// Takes at most `max_steps` toward `t`. Returns whether there is nothing more to do for it.
    pub fn advance(&mut self, t: f64, max_steps: u64) -> bool {
        if self.has_ended() || (self.simulation.time() == t && !self.is_in_background()) {
            return true;
        } else if self.is_expensive && max_steps > 0 {
            return self.advance_in_background(t);
        }
        let started = self.seconds.map(|_| Instant::now());
        let outcome = internal::advance_unread(&mut self.simulation, t, max_steps);
        if let Some(elapsed) = started.map(|started| started.elapsed()) {
            self.seconds = self.seconds.map(|seconds| seconds + elapsed.as_secs_f64());
            self.is_expensive |= HAS_THREADS && max_steps == 1 && elapsed > LONGEST_FOREGROUND_STEP;
            self.has_long_steps |= max_steps == 1 && elapsed > LONGEST_BLOCKING_STEP;
        }
        if matches!(outcome, Ok(Halt::Paused | Halt::Event)) {
            return false;
        }
        internal::refresh(&mut self.simulation);
        self.failure = outcome.err();
        true
    }

    /// Goes to the end of the step in progress, or of the next if little is left of that one.
    pub fn take_step(&mut self, far: f64) {
        let from = self.simulation.time();
        // An event on the way takes a turn too.
        for _ in 0..MOST_TURNS {
            if self.is_in_background() {
                return;
            }
            let is_at_an_end = self.simulation.time() == self.simulation.step_end();
            self.advance(far, is_at_an_end.into());
            internal::refresh(&mut self.simulation);
            let moved = (self.simulation.time() - from).abs();
            if moved > 0.0 && moved >= 0.3 * self.simulation.last_step() {
                return;
            }
        }
    }

    fn advance_in_background(&mut self, t: f64) -> bool {
        if self.job.is_none() {
            let snapshot = internal::still_copy(&self.simulation);
            self.job = Some(background::advance(
                std::mem::replace(&mut self.simulation, snapshot),
                t,
            ));
        }
        self.collect(LONGEST_WAIT) == Some(t) || self.has_ended()
    }

    /// Takes the simulation back if its job is done. Returns the target that it has reached, if it
    /// has.
    pub fn collect(&mut self, timeout: Duration) -> Option<f64> {
        let Report {
            simulation,
            reached,
            failure,
            seconds,
        } = self.job.as_ref()?.wait(timeout)?;
        (self.simulation, self.failure, self.job) = (simulation, failure, None);
        self.seconds = self.seconds.map(|before| before + seconds);
        self.simulation.pull(self.grab);
        reached
    }
}
