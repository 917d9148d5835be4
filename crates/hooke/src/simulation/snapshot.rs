//! Saving a simulation's present, and going on from it later.

use hooke_ode::engine::DriverState;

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
    end: f64,
    driver: DriverState,
    statistics: Option<Statistics>,
    grab: Option<(usize, Point)>,
    audit: Audit,
    measuring: Measuring,
}

impl Simulation {
    /// Its present. Earthquakes that have not been taken are left out.
    pub fn save(&self) -> Snapshot {
        let (scene, statistics) = (self.scene.clone(), self.statistics.clone());
        Snapshot {
            scene,
            end: self.driver.end(),
            driver: self.driver.save(),
            grab: self.grab,
            audit: self.audit.clone(),
            measuring: self.measuring.clone(),
            statistics,
        }
    }

    /// A simulation that goes on from a snapshot, to the same bits as the one that was saved.
    pub fn restore(snapshot: &Snapshot) -> Self {
        let Snapshot {
            scene,
            end,
            driver,
            statistics,
            grab,
            audit,
            measuring,
        } = snapshot;
        let mut simulation =
            Self::resume(scene.clone(), scene.start_time(), scene.model.start(), *end);
        simulation.pull(*grab);
        simulation.driver.restore(driver);
        simulation.statistics.clone_from(statistics);
        simulation.audit.clone_from(audit);
        simulation.measuring.clone_from(measuring);
        simulation.refresh();
        simulation
    }
}
