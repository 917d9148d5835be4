//! A scene in motion.

mod audit;
mod earthquakes;
mod failure;
mod fork;
mod frame;
mod measuring;
mod picture;
mod preview;
mod readout;
mod snapshot;
mod speed;
mod still;
mod warnings;

use hooke_models::catalog::Earthquake;
use hooke_models::picture::Point;
use hooke_models::stepper::ModelStepper;
use hooke_ode::engine::{Driver, Halt};
use hooke_ode::{ErrorKind, Stats};

use self::audit::Audit;
pub(crate) use self::audit::EnergyRecord;
pub use self::failure::Failure;
use self::measuring::{Measuring, Sampler};
pub use self::readout::Readout;
pub(crate) use self::snapshot::SimulationState;
pub use self::snapshot::Snapshot;
use crate::scene::event::Events;
use crate::statistics::Statistics;
use crate::{Energy, Scene};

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
    /// The part that is being pulled, and toward where.
    grab: Option<(usize, Point)>,
    audit: Audit,
    measuring: Measuring,
    sampler: Sampler,
}

impl Simulation {
    /// The scene at its start. It goes no farther than the scene's end.
    pub fn new(scene: &Scene) -> Self {
        Self::starting_from(scene, scene.model.start())
    }

    /// As `new`, from another state, which has its discrete part.
    pub(crate) fn starting_from(scene: &Scene, start: Vec<f64>) -> Self {
        Self {
            measuring: Measuring::new(scene),
            ..Self::resume(scene.clone(), scene.start_time(), start, scene.end_time())
        }
    }

    /// As [`new`](Self::new), but it runs on past the scene's end, as in the lab, and works out
    /// no `[[measure]]`.
    pub fn endless(scene: &Scene) -> Self {
        Self::resume(
            scene.clone(),
            scene.start_time(),
            scene.model.start(),
            scene.timing.direction * f64::INFINITY,
        )
    }

    pub(crate) fn resume(scene: Scene, t: f64, state: Vec<f64>, end: f64) -> Self {
        let stepper = scene.model.stepper(&scene.settings, t, &state);
        let statistics = scene
            .model
            .extensions()
            .earthquakes
            .map(|model| Statistics::new(model.catalog()));
        Self {
            driver: Driver::new(stepper, Events::new(scene.events.clone(), &scene), end),
            audit: Audit::new(&scene, t, &state),
            scene,
            state,
            statistics,
            earthquakes: None,
            grab: None,
            measuring: Measuring::default(),
            sampler: Sampler::default(),
        }
    }

    /// Moves to the time `t`, or to the end or a stopping event if that comes first. A time between
    /// steps is interpolated. A time that has passed moves nothing.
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

    /// Takes at most `max_steps` toward the time `t`, and stops at events too: a slice of work, for
    /// a program that has other things to do.
    ///
    /// # Errors
    ///
    /// As [`advance_to`](Self::advance_to).
    pub fn advance_steps(&mut self, t: f64, max_steps: u64) -> Result<Halt, Failure> {
        self.advance_unread(t, max_steps)
            .inspect(|_| self.refresh())
    }

    /// As `advance_steps`, but only the time is then current, until `refresh`.
    pub(crate) fn advance_unread(&mut self, t: f64, max_steps: u64) -> Result<Halt, Failure> {
        self.advance(t, max_steps).map_err(|cause| {
            self.refresh();
            self.explain(cause)
        })
    }

    /// Makes the state current. That takes a pass over it, which a slice of work can spare.
    pub(crate) fn refresh(&mut self) {
        self.driver.read(&mut self.state);
        self.refresh_measures();
    }

    pub(crate) fn advance(&mut self, t: f64, max_steps: u64) -> Result<Halt, ErrorKind> {
        let (mut left, mut halt) = (max_steps, Ok(Halt::Paused));
        while halt == Ok(Halt::Paused) {
            let steps = self.audit.steps_to_look(self.stats().steps).min(left);
            halt = self.drive(t, steps);
            if halt == Ok(Halt::Paused) && self.audit.steps_to_look(self.stats().steps) == 0 {
                self.look();
            }
            left -= steps;
            if left == 0 {
                break;
            }
        }
        let changes = |&event: &usize| self.scene.events[event].trigger.changes_state;
        if halt == Ok(Halt::Event) && self.fired().iter().any(changes) {
            self.audit.note_change();
        }
        if halt == Ok(Halt::Event) {
            self.tally_firings();
        }
        self.collect_earthquakes();
        halt
    }

    fn look(&mut self) {
        self.refresh();
        if self.grab.is_some() {
            self.audit.note_change();
        }
        let (t, steps) = (self.time(), self.stats().steps);
        self.audit.look(&self.scene, t, &self.state, steps);
    }

    /// The state must have been refreshed.
    pub(crate) fn explain(&self, cause: ErrorKind) -> Failure {
        Failure::new(&self.scene, cause, self.time(), &self.state)
    }

    /// The events that fire now, after `Halt::Event`.
    pub(crate) fn fired(&self) -> &[usize] {
        self.driver.fired()
    }

    /// The time at which the step in progress ends, or the last one ended.
    pub fn step_end(&self) -> f64 {
        self.driver.stepper().span().end
    }

    /// The time past which it does not go.
    pub(crate) fn end(&self) -> f64 {
        self.driver.end()
    }

    /// The state, and then any discrete state.
    pub(crate) fn whole_state(&self) -> &[f64] {
        &self.state
    }

    /// The length of that step.
    pub fn last_step(&self) -> f64 {
        self.driver.stepper().span().length().abs()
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
        &self.state[..self.scene.model.layout().dimension()]
    }

    /// The positions within the state.
    pub fn position(&self) -> &[f64] {
        &self.state[..self.scene.model.layout().coordinates]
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
        self.statistics
            .as_ref()
            .map_or_else(|| self.scene.measures(&self.state), Statistics::measures)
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
        self.refresh();
        self.measure_up_to_an_edit();
        change(&mut self.state[..self.scene.model.layout().dimension()]);
        self.driver.restart(&self.state);
        self.audit = Audit::new(&self.scene, self.time(), &self.state);
    }

    /// Starts the method afresh from the present state.
    pub(crate) fn restart(&mut self) {
        self.refresh();
        self.driver.restart(&self.state);
    }
}
