//! Other simulations that start from one's present state.

use super::Simulation;
use crate::{Quantity, Scene};

impl Simulation {
    /// Another simulation that starts afresh from this one's present state, and has no end.
    pub fn fork(&self) -> Self {
        self.fork_under(self.scene.clone())
    }

    /// The scene must have its model.
    pub(crate) fn fork_under(&self, scene: Scene) -> Self {
        let end = scene.timing.direction * f64::INFINITY;
        Self::resume(scene, self.time(), self.state.clone(), end)
    }

    /// The present moment under a changed scene, whose drives and ends go on from where they are.
    /// None if the change is to how it starts, or to the frequency of a drive that an event
    /// follows.
    pub fn carried_over(&self, scene: &Scene) -> Option<Self> {
        let (old, mut new, t) = (&self.scene, scene.clone(), self.time());
        if old.kind() != new.kind()
            || old.start_time() != new.start_time()
            || old.timing.direction != new.timing.direction
        {
            return None;
        }
        let start = new.model.start();
        let given = |scene: &Scene| scene.model.extensions().drives?.given_start();
        let starts_alike = || match given(old) {
            None => start == old.model.start(),
            of_old => of_old == given(&new),
        };
        let state = match start.len() == self.state.len() {
            true => starts_alike().then(|| self.state.clone())?,
            false => new.model.extensions().resampling?.resample(&self.state),
        };
        let drives = new.model.extensions().drives;
        if let Some(model) = drives.and_then(|own| own.going_on_from(&*old.model, t, &self.state)) {
            if phase_advances(old, t, &self.state) != phase_advances(&new, t, &state) {
                return None;
            }
            new.model = model;
        }
        Some(Self::resume(new, t, state, self.driver.end()))
    }

    /// With each sine and cosine that has a drive's frequency in step with that drive.
    pub(crate) fn in_phase(&self, quantity: &Quantity) -> Quantity {
        let drives = self.scene.model.extensions().drives;
        let known = drives.map_or_else(Vec::new, |own| own.phase_shifts(&self.state));
        let shift = |&rate: &f64| {
            let drive = known
                .iter()
                .find(|[own, _]| (rate.abs() / own.abs() - 1.0).abs() < 1e-12);
            drive.map_or(0.0, |[own, shift]| shift * (rate / own).signum())
        };
        let derived = vec![0.0; quantity.derived.len()];
        let rates = quantity
            .expression
            .phase_advances(1.0, &self.state, &derived);
        let shifts: Vec<f64> = rates.iter().map(shift).collect();
        let mut shifted = quantity.clone();
        if shifts.iter().any(|&shift| shift != 0.0) {
            shifted.expression = quantity.expression.with_phase_shifts(&shifts);
        }
        shifted
    }
}

/// Of a scene's events, which keep to the clock.
fn phase_advances(scene: &Scene, t: f64, y: &[f64]) -> Vec<f64> {
    let events = scene.events.iter();
    events
        .flat_map(|event| event.phase_advances(t, y))
        .collect()
}
