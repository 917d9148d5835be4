//! Other simulations that start from one's present state.

use super::Simulation;
use crate::Scene;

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
            false => new.model.extensions().resampling?.resample(&self.state),
        };
        Some(Self::resume(
            new.clone(),
            self.time(),
            state,
            self.driver.end(),
        ))
    }
}
