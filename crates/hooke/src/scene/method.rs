//! What can be said of a scene's method.

use hooke_ode::Method;
use hooke_ode::engine::Settings;
use hooke_schema::format::figure;

use super::Scene;
use crate::stability::{stability_limit, stability_warning};

impl Scene {
    pub(crate) fn under(&self, settings: Settings) -> Self {
        let mut scene = self.clone();
        scene.settings = settings;
        scene
    }

    pub(crate) fn can_use(&self, method: Method) -> bool {
        self.model
            .facts()
            .unsupported_reason(method, self.model.layout().dimension())
            .is_none()
    }

    /// The relative tolerance. A fixed-step method has none.
    pub fn rtol(&self) -> Option<f64> {
        self.method().is_adaptive().then_some(self.settings.rtol)
    }

    /// The scene under each method of `view.race`.
    pub fn racers(&self) -> Vec<Self> {
        self.view()
            .race
            .iter()
            .map(|settings| self.under(settings.clone()))
            .collect()
    }

    /// Its step or tolerance, and its passes, in words.
    pub fn describe_step(&self) -> String {
        let Settings {
            method,
            dt,
            rtol,
            iterations,
            ..
        } = self.settings;
        match (method.is_adaptive(), method.needs_links() && iterations > 1) {
            (true, _) => format!("rtol {rtol:e}"),
            (_, true) => format!("dt {}, {iterations} passes", figure(dt, 4)),
            _ => format!("dt {}", figure(dt, 4)),
        }
    }

    /// Says why its fixed steps will not hold, if they will not.
    pub fn stability_warning(&self) -> Option<String> {
        self.dt()
            .and_then(|_| stability_warning(&self.settings, &*self.model, self.timing.duration))
    }

    /// Says so if its method is symplectic, but not on this model.
    pub fn symplectic_caveat(&self) -> Option<String> {
        let reason = self
            .model
            .facts()
            .symplectic_caveat
            .filter(|_| self.method().is_symplectic())?;
        Some(format!("not symplectic on this model, where {reason}"))
    }

    /// The longest step at which its method is stable on its model: 0 if none is, infinite if all
    /// are. For a nonlinear model it is an estimate. None is known for typed equations, for an
    /// adaptive method, or for one that corrects links.
    pub fn stability_limit(&self) -> Option<f64> {
        let is_known =
            self.dt().is_some() && self.has_default_step() && !self.method().needs_links();
        is_known.then(|| stability_limit(self.method(), &self.model.timescales()))
    }
}
