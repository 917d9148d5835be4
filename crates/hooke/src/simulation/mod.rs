//! A scene in motion.

mod seam;
mod snapshot;
mod still;
mod survey;

use hooke_ode::engine::{Driver, Halt};
use hooke_ode::{ErrorKind, Stats};

pub use self::snapshot::Snapshot;
use crate::catalog::{Earthquake, Statistics};
use crate::models::stepper::ModelStepper;
use crate::scene::event::Events;
use crate::{Energy, Scene};

/// Why a simulation could not go on. Its text says when, and what would cure it.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    cause: ErrorKind,
    time: f64,
    message: String,
}

impl Failure {
    /// What the integrator met.
    pub fn cause(&self) -> ErrorKind {
        self.cause
    }

    /// The last time at which the state was good.
    pub fn time(&self) -> f64 {
        self.time
    }
}

/// A scene's state, and the means to move it through time.
///
/// How the time is cut into calls never changes a bit of the motion.
pub struct Simulation {
    scene: Scene,
    driver: Driver<dyn ModelStepper, Events>,
    state: Vec<f64>,
    statistics: Option<Statistics>,
    /// The earthquakes that have not been taken, if anyone has asked for them.
    earthquakes: Option<Vec<Earthquake>>,
}

impl Simulation {
    /// The scene at its start. It goes no farther than the scene's end.
    pub fn new(scene: &Scene) -> Self {
        Self::resume(scene.clone(), scene.start_time(), scene.model.start(), scene.end_time())
    }

    /// As [`new`](Self::new), but it runs on past the scene's end, as in the lab.
    pub fn endless(scene: &Scene) -> Self {
        Self::resume(
            scene.clone(),
            scene.start_time(),
            scene.model.start(),
            scene.timing.direction * f64::INFINITY,
        )
    }

    pub(crate) fn resume(scene: Scene, t: f64, state: Vec<f64>, end: f64) -> Self {
        let stepper = scene.model.clone().stepper(&scene.settings, t, &state);
        let statistics = scene.model.catalog().copied().map(Statistics::new);
        Self {
            driver: Driver::new(stepper, Events::new(scene.events.clone()), end),
            scene,
            state,
            statistics,
            earthquakes: None,
        }
    }

    /// Moves to the time `t`, or to the end or a stopping event if that comes first. A time between steps is
    /// interpolated. A time that has passed moves nothing.
    ///
    /// # Errors
    ///
    /// If the simulation fails. It then stays at the last good state.
    pub fn advance_to(&mut self, t: f64) -> Result<(), Failure> {
        let outcome = self.advance_past_events(t);
        self.refresh();
        outcome.map_err(|cause| self.explain(cause))
    }

    fn advance_past_events(&mut self, t: f64) -> Result<(), ErrorKind> {
        // In stretches, so that the earthquakes on the way do not pile up.
        while matches!(self.advance(t, 1 << 24)?, Halt::Event | Halt::Paused) {}
        Ok(())
    }

    /// The scene that it runs.
    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    /// The present time.
    pub fn time(&self) -> f64 {
        self.driver.time()
    }

    /// The present state, in the order of [`Scene::names`].
    pub fn state(&self) -> &[f64] {
        &self.state[..self.scene.model.dimension()]
    }

    /// The positions within the state.
    pub fn position(&self) -> &[f64] {
        &self.state[..self.scene.model.coordinates()]
    }

    /// The velocities within the state.
    pub fn velocity(&self) -> &[f64] {
        let (state, count) = (self.state(), self.position().len());
        &state[count..state.len().min(2 * count)]
    }

    /// The present energy, for a model that has one.
    pub fn energy(&self) -> Option<Energy> {
        self.scene.energy(self.time(), &self.state)
    }

    /// The present values of [`Scene::measure_names`].
    pub fn measures(&self) -> Vec<f64> {
        self.statistics.as_ref().map_or_else(|| self.scene.model.measures(&self.state), Statistics::measures)
    }

    /// Takes the catalogue's earthquakes that have ended since the last call. None are kept before the first.
    pub fn take_earthquakes(&mut self) -> Vec<Earthquake> {
        self.earthquakes.replace(Vec::new()).unwrap_or_default()
    }

    /// The work done so far.
    pub fn stats(&self) -> Stats {
        self.driver.stepper().stats()
    }

    /// Whether an event has stopped it.
    pub fn is_stopped(&self) -> bool {
        self.driver.is_stopped()
    }

    /// Changes the state. The method starts afresh from there, after a stop or a failure too.
    pub fn edit(&mut self, change: impl FnOnce(&mut [f64])) {
        change(&mut self.state[..self.scene.model.dimension()]);
        self.driver.restart(&self.state);
    }
}
