//! What the commands and the lab use of a simulation, beside the stable API.

use hooke_ode::ErrorKind;
use hooke_ode::engine::{Driver, Halt, Span};

use super::still::Still;
use super::{Failure, Simulation};
use crate::catalog::{EarthquakeLog, Statistics};
use crate::models::stepper::ModelStepper;
use crate::picture::{Bounds, Look, Picture, Point, Shape};
use crate::scene::event::Events;
use crate::{Energy, Scene, advice};

fn journal(driver: &mut Driver<dyn ModelStepper, Events>) -> Option<&mut EarthquakeLog> {
    driver.stepper_mut().earthquakes()
}

#[doc(hidden)]
impl Simulation {
    /// Takes at most `max_steps` toward `target`. The state is out of date until `refresh`.
    pub(crate) fn advance(&mut self, target: f64, max_steps: u64) -> Result<Halt, ErrorKind> {
        let halt = self.driver.advance(target, max_steps);
        if let (Some(statistics), Some(journal)) = (&mut self.statistics, journal(&mut self.driver)) {
            for quake in journal.quakes.drain(..).filter(|quake| statistics.add(quake)) {
                self.earthquakes.iter_mut().for_each(|kept| kept.push(quake));
            }
        }
        halt
    }

    /// As `advance`, with the failure in words.
    pub fn advance_explained(&mut self, target: f64, max_steps: u64) -> Result<Halt, Failure> {
        self.advance(target, max_steps).map_err(|cause| {
            self.refresh();
            self.explain(cause)
        })
    }

    /// Another simulation that starts from this one's present, and has no end. The scene must have its model.
    pub fn fork(&self, scene: Scene) -> Self {
        let end = scene.timing.direction * f64::INFINITY;
        Self::resume(scene, self.time(), self.state.clone(), end)
    }

    /// A copy of the present that can be read, drawn and forked, but not advanced.
    pub fn snapshot(&self) -> Self {
        let still = Still {
            span: Span { start: self.time() - self.last_step(), end: self.time() },
            stats: self.stats(),
        };
        Self {
            scene: self.scene.clone(),
            driver: Driver::new(Box::new(still), Events::new([].into()), self.driver.end()),
            state: self.state.clone(),
            statistics: self.statistics.clone(),
            earthquakes: None,
        }
    }

    /// The names of the state that belong to a part of its picture.
    pub fn names_of_part(&self, part: usize) -> Vec<String> {
        let names = self.scene.model.names();
        self.scene.model.components(part).into_iter().map(|index| names.name(index)).collect()
    }

    /// Draws its model in another state.
    pub fn draw_as(&self, state: &[f64], picture: &mut Picture) {
        self.scene.model.draw(self.time(), state, picture);
    }

    pub fn statistics(&self) -> Option<&Statistics> {
        self.statistics.as_ref()
    }

    /// While all its blocks are stuck, when the next will slip.
    pub fn next_earthquake(&mut self) -> Option<f64> {
        journal(&mut self.driver)?.waits_until.filter(|time| time.is_finite())
    }

    pub fn travel(&self) -> f64 {
        self.scene.model.travel(self.time())
    }

    pub fn load(&self) -> Option<f64> {
        self.scene.model.load(self.time(), &self.state)
    }

    pub fn forces(&self, part: usize) -> Vec<(&'static str, f64)> {
        self.scene.model.forces(part, self.time(), &self.state)
    }

    pub fn refresh(&mut self) {
        self.driver.read(&mut self.state);
    }

    /// The state must have been refreshed.
    pub(crate) fn explain(&self, cause: ErrorKind) -> Failure {
        let message = advice::explain(&self.scene, cause, self.time(), &self.state);
        Failure { cause, time: self.time(), message }
    }

    /// The events that fire now, after `Halt::Event`.
    pub(crate) fn fired(&self) -> &[usize] {
        self.driver.fired()
    }

    /// The time at which the step in progress ends, or the last one ended.
    pub fn step_end(&self) -> f64 {
        self.driver.stepper().span().end
    }

    pub fn last_step(&self) -> f64 {
        self.driver.stepper().span().length().abs()
    }

    pub fn is_conservative(&self) -> bool {
        self.scene.model.is_conservative()
    }

    pub fn draw(&self, picture: &mut Picture) {
        self.scene.model.draw(self.time(), &self.state, picture);
    }

    pub fn looks(&self) -> &'static [Look] {
        self.scene.model.looks()
    }

    pub fn shape(&self) -> Option<Shape> {
        self.scene.model.shape(&self.state)
    }

    /// Whether a dragged part is pulled by `hold` while time runs, and not posed.
    pub fn is_pulled(&self) -> bool {
        self.scene.model.is_pulled()
    }

    pub fn hold(&mut self, grab: Option<(usize, Point)>) {
        if let Some(stepper) = self.driver.stepper_mut().as_pullable() {
            stepper.pull(grab);
        }
    }

    /// The key and value that a click on a part sets.
    pub fn toggle(&self, part: usize) -> Option<(String, String)> {
        self.scene.model.toggle(part)
    }

    /// The key and value that move a part, if its place is a parameter.
    pub fn relocation(&self, part: usize, target: Point) -> Option<(String, String)> {
        self.scene.model.relocation(part, target)
    }

    /// Says so if it has gained energy, since `start`, that nothing can have given it.
    pub fn energy_warning(&self, start: Energy) -> Option<String> {
        advice::energy_warning(&self.scene, start, self.energy()?)
    }

    pub fn bounds(&self) -> Bounds {
        let (mut bounds, travel) = (self.scene.model.bounds(), self.travel());
        (bounds.low[0], bounds.high[0]) = (bounds.low[0] + travel, bounds.high[0] + travel);
        bounds
    }

    pub fn tracers(&self) -> Vec<Point> {
        self.scene.model.tracers(self.time(), &self.state)
    }

    /// Holds the model at rest, with a part of its picture at `target`.
    pub fn pose(&mut self, part: usize, target: Point) {
        let (model, t) = (self.scene.model.clone(), self.time());
        self.edit(|state| model.pose(part, target, t, state));
    }

    /// The present moment under a changed scene; none if the change is to how it starts.
    pub fn carried_over(&self, scene: &Scene) -> Option<Self> {
        let (old, new) = (&self.scene, scene);
        if old.kind() != new.kind()
            || old.start_time() != new.start_time()
            || old.timing.direction != new.timing.direction
        {
            return None;
        }
        let start = new.model.start();
        let state = match start.len() == self.state.len() {
            true => (start == old.model.start()).then(|| self.state.clone())?,
            false => new.model.adopt(&self.state)?,
        };
        Some(Self::resume(new.clone(), self.time(), state, self.driver.end()))
    }
}
