//! The one choice of a reference run: a much tighter run of a scene, against which methods are
//! measured.

use hooke_ode::Method;
use hooke_ode::engine::Settings;

use crate::Scene;
use crate::stability::default_step;

/// Some hundreds of roundings, which is as tight as an error can be estimated.
pub(crate) const TIGHTEST: f64 = 1e-13;

/// How tight a reference is.
#[derive(Clone, Copy)]
pub(crate) struct Accuracy {
    pub rtol: f64,
    pub is_stiff: bool,
    /// Where no adaptive method can serve, the model's own method does, with the least of `step`
    /// and its default step divided into so many parts.
    pub step: f64,
    pub parts: f64,
}

impl Scene {
    pub(crate) fn reference(
        &self,
        Accuracy {
            rtol,
            is_stiff,
            step,
            parts,
        }: Accuracy,
    ) -> Self {
        let (settings, facts) = (self.settings.clone(), self.model.facts());
        let method = if is_stiff && self.can_use(Method::Radau5) {
            Method::Radau5
        } else {
            Method::Dop853
        };
        if !self.can_use(method) {
            let dt = default_step(facts.default_method, &*self.model, self.timing.duration)
                .min(step)
                / parts;
            return self.under(Settings {
                method: facts.default_method,
                dt,
                iterations: 1,
                ..settings
            });
        }
        self.under(Settings {
            method,
            rtol,
            atol: Vec::new(),
            ..settings
        })
    }

    /// The scene under a method that is much more accurate than its [`racers`](Self::racers), and
    /// can still keep up with them.
    pub fn race_reference(&self) -> Self {
        let racers = &self.view().race;
        let usual = if self.model.layout().dimension() > 100 {
            1e-7
        } else {
            TIGHTEST
        };
        let adaptive = racers.iter().filter(|racer| racer.method.is_adaptive());
        self.reference(Accuracy {
            rtol: adaptive
                .map(|racer| racer.rtol / 1e3)
                .fold(usual, f64::min)
                .max(TIGHTEST),
            is_stiff: [self.model.facts().default_method, self.method()]
                .iter()
                .any(|method| method.is_adaptive() && method.is_implicit()),
            step: racers
                .iter()
                .map(|racer| racer.dt)
                .fold(f64::INFINITY, f64::min),
            parts: 4.0,
        })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_reference_of_a_race_meets_a_brief_force() {
        let text = "model = { kind = 'ode', start.x = 0, rates.x = 'exp(-((t - 5)/1e-4)^2)' }
            solver.dt = 1e-4
            view.race = [{ method = 'rk4' }, { method = 'euler' }]";
        let mut reference =
            crate::Simulation::new(&crate::Scene::parse(text).unwrap().race_reference());
        reference.advance_to(6.0).unwrap();
        assert!((reference.state()[0] / (1e-4 * std::f64::consts::PI.sqrt()) - 1.0).abs() < 1e-9);
    }
}
