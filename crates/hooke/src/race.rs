//! Several methods on one scene, and the tight run that they are measured against.

use hooke_ode::Method;
use hooke_ode::engine::Settings;
use hooke_schema::format::figure;

use crate::Scene;
use crate::advice::{default_step, stability_warning};
use crate::models::refusal;

impl Scene {
    pub(crate) fn under(&self, settings: Settings) -> Self {
        let mut scene = self.clone();
        scene.settings = settings;
        scene
    }

    /// The scene under each method of `view.race`.
    #[doc(hidden)]
    pub fn racers(&self) -> Vec<Self> {
        self.view().race.iter().map(|settings| self.under(settings.clone())).collect()
    }

    /// The scene under a method that is much more accurate than its racers, and can still keep up with them.
    #[doc(hidden)]
    pub fn pacemaker(&self) -> Self {
        let racers = &self.view().race;
        let is_stiff = self.model.default_method() == Method::Radau5 || self.method() == Method::Radau5;
        let method = if is_stiff { Method::Radau5 } else { Method::Dop853 };
        if refusal(&*self.model, method).is_some() {
            let method = self.model.default_method();
            let dt =
                racers.iter().map(|racer| racer.dt).fold(default_step(method, &*self.model), f64::min) / 4.0;
            return self.under(Settings { method, dt, iterations: 1, ..self.settings.clone() });
        }
        let usual = if self.model.dimension() > 100 { 1e-7 } else { 1e-13 };
        let adaptive = racers.iter().filter(|racer| racer.method.is_adaptive());
        let rtol = adaptive.map(|racer| racer.rtol / 1e3).fold(usual, f64::min).max(1e-13);
        self.under(Settings {
            method,
            rtol,
            atol: vec![rtol / 100.0],
            max_step: f64::INFINITY,
            ..self.settings.clone()
        })
    }

    /// Its step or tolerance, and its passes, in words.
    #[doc(hidden)]
    pub fn describe_step(&self) -> String {
        let Settings { method, dt, rtol, iterations, .. } = self.settings;
        match (method.is_adaptive(), method.needs_links() && iterations > 1) {
            (true, _) => format!("rtol {rtol:e}"),
            (_, true) => format!("dt {}, {iterations} passes", figure(dt, 4)),
            _ => format!("dt {}", figure(dt, 4)),
        }
    }

    /// Says why its fixed steps will not hold, if they will not.
    #[doc(hidden)]
    pub fn stability_warning(&self) -> Option<String> {
        self.dt().and_then(|_| stability_warning(&self.settings, &*self.model, self.timing.duration))
    }
}
