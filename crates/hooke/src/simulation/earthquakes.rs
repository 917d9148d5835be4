//! What a simulation of spring blocks has beside its state.

use super::Simulation;
use crate::{Earthquake, Statistics};

impl Simulation {
    /// Takes the catalogue's earthquakes that have ended since the last call. None are kept before
    /// the first.
    pub fn take_earthquakes(&mut self) -> Vec<Earthquake> {
        self.earthquakes.replace(Vec::new()).unwrap_or_default()
    }

    /// Those of its earthquakes so far.
    pub fn statistics(&self) -> Option<&Statistics> {
        self.statistics.as_ref()
    }

    /// While all its blocks are stuck, when the next will slip.
    pub fn next_earthquake(&mut self) -> Option<f64> {
        self.driver
            .stepper_mut()
            .earthquakes()?
            .waits_until
            .filter(|time| time.is_finite())
    }

    /// Where the driver of its blocks is, along x. It is 0 for other models.
    pub fn driver_position(&self) -> f64 {
        self.scene
            .model
            .extensions()
            .earthquakes
            .map_or(0.0, |model| model.driver(self.time()))
    }

    /// The driver's whole force on its blocks.
    pub fn driver_force(&self) -> Option<f64> {
        Some(
            self.scene
                .model
                .extensions()
                .earthquakes?
                .load(self.time(), &self.state),
        )
    }

    /// Counts the earthquakes that the stepper has seen end.
    pub(super) fn collect_earthquakes(&mut self) {
        if let (Some(statistics), Some(log)) = (
            &mut self.statistics,
            self.driver.stepper_mut().earthquakes(),
        ) {
            for quake in log.quakes.drain(..).filter(|quake| statistics.add(quake)) {
                self.earthquakes
                    .iter_mut()
                    .for_each(|kept| kept.push(quake));
            }
        }
    }
}
