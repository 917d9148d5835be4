//! Saving a simulation's present, and going on from it later.

use hooke_ode::engine::{DriverState, StepperState};
use hooke_ode::{Checkpoint, CheckpointError, Resumable};
use serde::{Deserialize, Serialize};

use super::Simulation;
use super::audit::Audit;
use super::measuring::Measuring;
use crate::Scene;
use crate::picture::Point;
use crate::statistics::Statistics;

/// A simulation at one moment, with all that its method carries from step to step.
///
/// ```
/// use hooke::{Scene, Simulation};
///
/// let mut simulation = Simulation::new(&Scene::open("double-pendulum")?);
/// simulation.advance_to(1.0)?;
/// let mut again = Simulation::restore(&simulation.save());
/// simulation.advance_to(9.0)?;
/// again.advance_to(9.0)?;
/// assert_eq!(again.state(), simulation.state());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Snapshot {
    scene: Scene,
    state: SimulationState,
}

/// All that a simulation has beside its scene.
#[derive(Clone, Serialize, Deserialize)]
pub struct SimulationState {
    end: f64,
    driver: DriverState,
    statistics: Option<Statistics>,
    grab: Option<(usize, Point)>,
    audit: Audit,
    measuring: StepperState,
}

impl Snapshot {
    /// About the memory that it takes, beside its scene's.
    pub(crate) fn bytes(&self) -> usize {
        let own =
            postcard::serialize_with_flavor(&self.state, postcard::ser_flavors::Size::default());
        size_of::<Self>() + own.unwrap_or(0)
    }
}

impl Simulation {
    /// Its present. Earthquakes that have not been taken are left out.
    pub fn save(&self) -> Snapshot {
        Snapshot {
            scene: self.scene.clone(),
            state: self.save_state(),
        }
    }

    /// A simulation that goes on from a snapshot, to the same bits as the one that was saved.
    pub fn restore(Snapshot { scene, state }: &Snapshot) -> Self {
        Self::of_state(scene, scene.model.start(), state.clone())
    }

    pub(crate) fn save_state(&self) -> SimulationState {
        SimulationState {
            end: self.driver.end(),
            driver: self.driver.save(),
            statistics: self.statistics.clone(),
            grab: self.grab,
            audit: self.audit.clone(),
            measuring: self.measuring.save(),
        }
    }

    pub(crate) fn state_in(
        &self,
        checkpoint: &Checkpoint,
    ) -> Result<SimulationState, CheckpointError> {
        self.scene.setup().load(checkpoint, "simulation")
    }

    /// Goes to a state that was saved under its own scene.
    pub(crate) fn restore_state(&mut self, state: SimulationState) {
        let earthquakes = self.earthquakes.as_ref().map(|_| Vec::new());
        *self = Self::of_state(&self.scene, self.state.clone(), state);
        self.earthquakes = earthquakes;
    }

    /// `start` is any state of the scene's model.
    fn of_state(scene: &Scene, start: Vec<f64>, state: SimulationState) -> Self {
        let mut simulation = Self::resume(scene.clone(), scene.start_time(), start, state.end);
        simulation.pull(state.grab);
        simulation.driver.restore(&state.driver);
        (simulation.statistics, simulation.audit) = (state.statistics, state.audit);
        simulation.measuring = Measuring::restore(scene, &state.measuring);
        simulation.refresh();
        simulation
    }
}

/// It must be of the same scene. Earthquakes that have not been taken are left out.
impl Resumable for Simulation {
    fn save_to(&self, checkpoint: &mut Checkpoint) {
        (self.scene.setup()).save(checkpoint, "simulation", self.save_state());
        // A release whose methods carry other things can start them afresh from this.
        checkpoint.insert("present", (self.time(), &self.state));
    }

    fn resume_from(&mut self, checkpoint: &Checkpoint) -> Result<(), CheckpointError> {
        self.restore_state(self.state_in(checkpoint)?);
        Ok(())
    }
}
