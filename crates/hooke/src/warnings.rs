//! What a user should know of a run that has ended.

use hooke_schema::format::figure;

use crate::statistics::FEWEST_FITTED;
use crate::{Energy, Run, Scene};

/// An adaptive method takes fewer only where it has met next to nothing.
const FEW_STEPS: u64 = 20;

impl Run {
    /// Why its results may not be trusted.
    pub fn warnings(&self) -> Vec<String> {
        let simulation = self.simulation();
        let energies = self.start_energy().zip(simulation.energy());
        let of_energy =
            energies.and_then(|(start, end)| energy_warning(simulation.scene(), start, end));
        let unfitted = simulation
            .statistics()
            .filter(|_| simulation.measures().iter().any(|x| x.is_nan()));
        let of_fit = unfitted.map(|statistics| {
            let (found, cure) = (statistics.fitted(), "Widen it, or lengthen run.duration");
            format!(
                "model.catalog.fit holds {found} earthquakes, and an exponent needs \
                 {FEWEST_FITTED}. {cure}."
            )
        });
        of_energy.into_iter().chain(of_fit).collect()
    }

    /// What else a user may want to know of how it went.
    pub fn notes(&self) -> Vec<String> {
        let (scene, stats) = (self.simulation().scene(), self.simulation().stats());
        let (method, steps) = (scene.method(), stats.steps);
        let of_stiffness = stats.stiff.then(|| {
            format!(
                "the model is stiff: stability, not accuracy, held back the steps of {method}. \
                 Try radau5."
            )
        });
        let is_free = method.is_adaptive() && scene.settings.max_step.is_infinite();
        let of_steps = (is_free && scene.model.facts().has_unknown_timing && steps < FEW_STEPS)
            .then(|| {
                format!(
                    "the equations have `t` in them, and {steps} steps can miss a brief force. If \
                     there is one, set solver.max_step to its length."
                )
            });
        of_stiffness.into_iter().chain(of_steps).collect()
    }
}

/// Says so if a model has gained or lost, without cause, more energy than it can be said to have
/// had.
fn energy_warning(scene: &Scene, start: Energy, end: Energy) -> Option<String> {
    let (gain, size) = (end.total() - start.total(), |energy: Energy| {
        energy.kinetic.abs() + energy.potential.abs()
    });
    let is_fed = scene.model.facts().is_driven
        || scene.settings.backward
        || scene.events.iter().any(|event| event.trigger.changes_state);
    if !gain.is_finite() {
        return Some(
            "the energy has no value: the motion lies outside the domain of model.lagrangian, and \
             is not to be trusted."
                .to_owned(),
        );
    }
    let key = if scene.dt().is_some() {
        "solver.dt"
    } else {
        "solver.rtol"
    };
    // Implicit methods and those for links are chosen for their damping.
    let method = scene.method();
    let may_lose =
        !scene.model.facts().is_conservative || method.is_implicit() || method.needs_links();
    let (change, cause) = if gain > 0.0 {
        ("rose", "drives")
    } else {
        ("fell", "damps")
    };
    (!is_fed && (gain > 0.0 || !may_lose) && gain.abs() > size(start).max(0.25 * size(end))).then(
        || {
            format!(
                "the energy {change} by {} J though nothing {cause} the model, so the motion is \
                 not to be trusted. Lower {key}.",
                figure(gain.abs(), 3)
            )
        },
    )
}
