//! What a user should know of a motion so far.

use hooke_ode::engine::{Halt, Settings, disturbance};
use hooke_schema::format::figure;

use super::Simulation;
use super::audit::Audit;
use crate::statistics::FEWEST_FITTED;

/// A run that checks `solver.atol` may take so many evaluations, times the size of the state: about
/// a second's worth.
const MOST_WORK_TO_CHECK: u64 = 50_000_000;
/// A value is spoilt if it is out by this share.
const SPOILT: f64 = 1e-3;
/// The share of a value that a long run's roundings add up to.
const LAST_DIGITS: f64 = 1e-13;

impl Simulation {
    /// Why its motion may not be trusted. If `solver.atol` may have spoilt a value, the scene is
    /// run again without it, for a second or two at most.
    pub fn warnings(&self) -> Vec<String> {
        let unfitted = self
            .statistics()
            .filter(|_| self.measures().iter().any(|x| x.is_nan()));
        let of_fit = unfitted.map(|statistics| {
            format!(
                "model.catalog.fit holds {} earthquakes, and an exponent needs {FEWEST_FITTED}. \
                 Widen it, or lengthen run.duration.",
                statistics.fitted()
            )
        });
        let of_fit = of_fit.or_else(|| self.statistics()?.fit_warning());
        let particles = self.scene.model.extensions().particles;
        let of_scripts = particles
            .and_then(|own| own.script_warning(self.scene.method(), self.time(), &self.state));
        [
            self.energy_warning(),
            self.atol_warning(),
            of_fit,
            of_scripts,
        ]
        .into_iter()
        .flatten()
        .chain(self.measure_warnings())
        .collect()
    }

    /// Says so if its energy has changed without cause, by over 1% of what the motion exchanges.
    /// It is the one of the [`warnings`](Self::warnings) that is quick enough for every frame.
    pub fn energy_warning(&self) -> Option<String> {
        let energy = self.energy()?;
        if !energy.total().is_finite() {
            return Some(
                "the energy has no value: the motion lies outside the domain of model.lagrangian, \
                 and is not to be trusted."
                    .to_owned(),
            );
        }
        let mut record = self.audit.energy.clone().filter(|_| self.grab.is_none())?;
        record.add(energy);
        let warning = record.warning(&self.scene)?;
        // A state far from the origin may have no more energy than its last digits give it.
        let moved = self.state.iter().enumerate();
        let moved = moved.map(|(i, y)| y * (1.0 + LAST_DIGITS * disturbance(0, i)));
        let moved = self.scene.energy(self.time(), &moved.collect::<Vec<_>>())?;
        (record.error.abs() > (moved.total() - energy.total()).abs()).then_some(warning)
    }

    /// What else a user may want to know of how it went.
    pub fn notes(&self) -> Vec<String> {
        let (scene, stats) = (&self.scene, self.stats());
        let method = scene.method();
        let (taken, all) = (stats.delegated, stats.steps);
        let of_stiffness = match (stats.stiff, scene.settings.turns_implicit()) {
            (true, true) => (taken > 0)
                .then(|| format!("the model is stiff, so radau5 took over from {method}.")),
            (true, false) => Some(format!(
                "the model is stiff: stability, not accuracy, held back the steps of {method}. \
                 Try radau5."
            )),
            (false, false) if 2 * taken > all => Some(format!(
                "dop853 took {taken} of the {all} steps, since a series does not hold under a \
                 constraint, along a switch, or at a singular point."
            )),
            _ => None,
        };
        let of_events = self.driver.passed_over().iter().map(|&index| {
            format!(
                "event.{index} ({:?}) did not fire at the start, since a zero at the very start is \
                 no crossing. If it should, start a little before it, or as its `set` would.",
                scene.events[index].name
            )
        });
        of_stiffness.into_iter().chain(of_events).collect()
    }

    /// With a look at the present.
    fn present_audit(&self) -> Audit {
        let mut audit = self.audit.clone();
        audit.look(&self.scene, self.time(), &self.state, 0);
        audit
    }

    /// A component that `solver.atol` may have spoilt.
    pub(crate) fn suspect_of_atol(&self) -> Option<usize> {
        if self.audit.sizes.is_empty() {
            return None;
        }
        let (sizes, start) = (self.present_audit().sizes, self.scene.model.start());
        let largest = sizes.iter().fold(0.0, |most, size| size.largest.max(most));
        (0..sizes.len()).find(|&component| {
            // As one is that symmetry holds at zero.
            let is_rounding = start[component] == 0.0 && sizes[component].largest < 1e-13 * largest;
            let atol = self.scene.settings.atol_of(component);
            !is_rounding && atol.is_some_and(|atol| sizes[component].is_suspect(atol))
        })
    }

    /// Two runs without `solver.atol` must agree with each other, and not with this one. Under
    /// chaos they do not agree.
    fn atol_warning(&self) -> Option<String> {
        let (suspect, settings) = (self.suspect_of_atol()?, &self.scene.settings);
        let name = |component: usize| self.scene.model.layout().name(component);
        let cure = "Leave it out, and each variable is held to its own size";
        let Some((first, second)) = self.without_atol(1.0).zip(self.without_atol(0.3)) else {
            return Some(format!(
                "solver.atol may have spoilt `{}`, which came near it. {cure}.",
                name(suspect)
            ));
        };
        let (ours, sizes) = (self.state(), second.present_audit().sizes);
        let is_spoilt = |&i: &usize| {
            let (right, error) = (second.state[i], (ours[i] - second.state[i]).abs());
            let accepted = settings.atol_of(i).map_or(0.0, |atol| atol / SPOILT);
            error > 10.0 * (first.state[i] - right).abs()
                && error > SPOILT.max(100.0 * settings.rtol) * right.abs()
                && error > accepted.min(SPOILT * sizes[i].largest)
        };
        (0..ours.len()).find(is_spoilt).map(|i| {
            format!(
                "solver.atol is too coarse for `{}`, and has spoilt the result: `{}` ends at {}, \
                 and should at {}. {cure}.",
                name(suspect),
                name(i),
                figure(ours[i], 4),
                figure(second.state[i], 4)
            )
        })
    }

    /// The scene from its start to the present time, with `rtol` times this factor. None if that
    /// fails, or takes too long.
    fn without_atol(&self, factor: f64) -> Option<Self> {
        let settings = &self.scene.settings;
        let mut other = Self::new(&self.scene.under(Settings {
            rtol: factor
                * if settings.rtol > 0.0 {
                    settings.rtol
                } else {
                    1e-9
                },
            // So that the sizes are recorded.
            atol: vec![None],
            ..settings.clone()
        }));
        let most = MOST_WORK_TO_CHECK / (self.state.len() as u64 + 8);
        while matches!(
            other.advance(self.time(), 16).ok()?,
            Halt::Event | Halt::Paused
        ) {
            (other.stats().evaluations < most).then_some(())?;
        }
        other.refresh();
        Some(other)
    }
}
