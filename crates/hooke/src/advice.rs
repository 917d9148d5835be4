//! Choosing a step, and explaining one that does not hold.

use hooke_ode::engine::Settings;
use hooke_ode::{ErrorKind, Method};
use hooke_schema::format::{exact, figure, round_down};

use crate::models::{Mode, Model, Timescales};
use crate::{Energy, Scene, Simulation};

/// An adaptive method takes fewer only where it has met next to nothing.
const FEW_STEPS: u64 = 20;

/// The step up to which the method is stable on the model: 0 if there is none, infinite if all are.
pub fn stability_limit(method: Method, scales: &Timescales) -> f64 {
    scales
        .extremes
        .iter()
        .map(|mode| method.stability_limit(mode.omega, mode.damping))
        .fold(f64::INFINITY, f64::min)
}

fn growth(method: Method, dt: f64, scales: &Timescales) -> f64 {
    scales.extremes.iter().map(|mode| method.growth(dt, mode.omega, mode.damping)).fold(0.0, f64::max)
}

/// A step that follows the fastest motion, and keeps the slowest, which carries most of what is seen, in phase.
pub fn default_step(method: Method, model: &dyn Model) -> f64 {
    let longest = model.longest_default_step(method);
    round_down(if method.needs_links() {
        longest
    } else {
        accurate_step(method, &model.timescales()).min(longest)
    })
}

fn accurate_step(method: Method, scales: &Timescales) -> f64 {
    let fastest =
        scales.extremes.iter().map(|Mode { omega, damping }| omega.max(*damping)).fold(0.0, f64::max);
    let phase_step = if method.order() >= 4 { 0.03 } else { 0.002 };
    let step = (0.25 / fastest).min(phase_step / scales.main).min(1.0);
    if step == 0.0 || growth(method, step, scales) <= 1.0 + 1e-12 {
        return step;
    }
    // Where only a far smaller step is stable, as for Euler under light damping, the warning says so.
    let limit = stability_limit(method, scales);
    if limit > step / 100.0 { step.min(0.9 * limit) } else { step }
}

/// A step that holds. On a nonlinear model the limit is that of small motions, and large ones need far less.
fn safe_step(method: Method, model: &dyn Model, scales: &Timescales) -> f64 {
    if scales.is_linear {
        round_down(0.9 * stability_limit(method, scales))
    } else {
        default_step(method, model)
    }
}

fn alternative(settings: &Settings, model: &dyn Model, scales: &Timescales) -> String {
    let has_links = model.objection(Method::Xpbd).is_none();
    // Links stiffen little as they move, and a swing can speed up without limit.
    let longest = |other| {
        if has_links { 0.7 * stability_limit(other, scales) } else { safe_step(other, model, scales) }
    };
    let holds = |&other: &Method| other != settings.method && settings.dt <= longest(other);
    match ([Method::Rk4, Method::Verlet].into_iter().find(holds), scales.is_linear) {
        (Some(other), _) => format!("solver.method = \"{other}\" holds at this solver.dt"),
        (None, true) => "solver.method = \"implicit-midpoint\" holds at any step".to_owned(),
        (None, false) if has_links => {
            "solver.method = \"implicit-euler\" or \"xpbd\" holds at any step".to_owned()
        }
        (None, false) => "solver.method = \"dop853\" finds its own steps".to_owned(),
    }
}

/// Says why fixed steps will not hold, if they will not.
pub fn stability_warning(settings: &Settings, model: &dyn Model, duration: f64) -> Option<String> {
    let (method, dt) = (settings.method, settings.dt);
    if method.needs_links() || method.is_implicit() {
        return None;
    }
    let scales = &model.timescales();
    let limit = stability_limit(method, scales);
    if dt <= limit {
        return None;
    }
    let instead = alternative(settings, model, scales);
    if limit > 0.0 {
        return Some(format!(
            "solver.dt = {} is past the stability limit of {method} on this model, {}{}. Set solver.dt = {} or less; or {instead}.",
            figure(dt, 4),
            figure(limit, 4),
            if scales.is_linear { "" } else { " for small motions" },
            exact(safe_step(method, model, scales).min(round_down(0.9 * limit))),
        ));
    }
    let rate = growth(method, dt, scales).max(1.0).ln() / dt;
    let amount = match rate * duration {
        total if total < 1.0 => format!("grows by {}% over the run", figure(100.0 * total.exp_m1(), 2)),
        total if total < 14.0 => format!("grows {} times over the run", figure(total.exp(), 2)),
        _ => format!("doubles every {} s", figure(std::f64::consts::LN_2 / rate, 2)),
    };
    Some(format!(
        "{method} is unstable at every step without damping: at solver.dt = {} the fastest motion {amount}. In its place, {instead}.",
        figure(dt, 4)
    ))
}

/// Says what went wrong in a run, and what would cure it.
pub fn explain(scene: &Scene, cause: ErrorKind, time: f64, state: &[f64]) -> String {
    let diagnosis = scene.model.diagnose(cause, &scene.settings, time, state);
    let digits = 6 + (time.abs() / scene.timing.duration).log10().clamp(0.0, 10.0) as usize;
    let (settings, method, time) = (&scene.settings, scene.method(), figure(time, digits));
    let event = |index: usize| format!("event.{index} ({:?})", scene.events[index].name);
    let smaller = || {
        let dt = default_step(method, &*scene.model).min(round_down(settings.dt / 4.0));
        format!("Try solver.dt = {}.", exact(dt))
    };
    if let Some(diagnosis) = diagnosis {
        return format!("at t = {time} s, {diagnosis}.");
    }
    match cause {
        ErrorKind::Diverged | ErrorKind::OutsideDomain => {
            let cure = scene.stability_warning().unwrap_or_else(|| {
                match (settings.backward && !scene.model.is_conservative(), method.is_adaptive()) {
                    (true, _) => {
                        "Backward in time, damping feeds the motion; shorten run.duration.".to_owned()
                    }
                    (false, true) => "The model itself runs away; check its parameters.".to_owned(),
                    (false, false) => smaller(),
                }
            });
            format!("the run blew up at t = {time} s, where a value passed {:.0e}. {cure}", settings.bound)
        }
        ErrorKind::NoConvergence => {
            format!("at t = {time} s, the implicit equations of {method} did not converge. {}", smaller())
        }
        ErrorKind::EventsPileUp(index) => format!(
            "{} piles up at t = {time} s: it fires ever faster, so time cannot pass. End the run before that, or add an event that stops it.",
            event(index)
        ),
        ErrorKind::EventNotANumber(index) => {
            format!(
                "at t = {time} s, {} gave a value that is not a number. Check its `when` and `set`.",
                event(index)
            )
        }
        ErrorKind::StepVanished | ErrorKind::StepStaysTiny if settings.atol[0] < 1e-30 => {
            format!(
                "at t = {time} s, the step shrank to nothing, since a value near zero may have no error at all. Raise solver.atol."
            )
        }
        _ => format!("at t = {time} s, {cause}."),
    }
}

/// Says so if a model has gained or lost, without cause, more energy than it can be said to have had.
pub fn energy_warning(scene: &Scene, start: Energy, end: Energy) -> Option<String> {
    let (gain, size) =
        (end.total() - start.total(), |energy: Energy| energy.kinetic.abs() + energy.potential.abs());
    let is_fed = scene.model.is_driven()
        || scene.settings.backward
        || scene.events.iter().any(|event| event.trigger.changes_state);
    if !gain.is_finite() {
        return Some("the energy has no value: the motion lies outside the domain of model.lagrangian, and is not to be trusted.".to_owned());
    }
    let key = if scene.dt().is_some() { "solver.dt" } else { "solver.rtol" };
    // Implicit methods and those for links are chosen for their damping.
    let method = scene.method();
    let may_lose = !scene.model.is_conservative() || method.is_implicit() || method.needs_links();
    let (change, cause) = if gain > 0.0 { ("rose", "drives") } else { ("fell", "damps") };
    (!is_fed && (gain > 0.0 || !may_lose) && gain.abs() > size(start).max(0.25 * size(end))).then(|| {
        format!("the energy {change} by {} J though nothing {cause} the model, so the motion is not to be trusted. Lower {key}.", figure(gain.abs(), 3))
    })
}

impl Simulation {
    /// Says so if it has taken so few steps that a brief force may lie between them.
    #[doc(hidden)]
    pub fn stride_note(&self) -> Option<String> {
        let (scene, steps) = (self.scene(), self.stats().steps);
        let is_free = scene.method().is_adaptive() && scene.settings.max_step.is_infinite();
        (is_free && scene.model.has_unknown_timing() && steps < FEW_STEPS).then(|| {
            format!("the equations have `t` in them, and {steps} steps can miss a brief force. If there is one, set solver.max_step to its length.")
        })
    }
}

impl Scene {
    /// Says so if its method is symplectic, but not on this model.
    #[doc(hidden)]
    pub fn symplectic_caveat(&self) -> Option<String> {
        let reason = self.model.symplectic_caveat().filter(|_| self.method().is_symplectic())?;
        Some(format!("not symplectic on this model, where {reason}"))
    }

    /// The longest step at which its method is stable on its model: 0 if none is, infinite if all are.
    /// For a nonlinear model it is an estimate. None is known for typed equations, for an adaptive method, or for
    /// one that corrects links.
    pub fn stability_limit(&self) -> Option<f64> {
        let is_known = self.dt().is_some() && self.model.has_default_step() && !self.method().needs_links();
        is_known.then(|| stability_limit(self.method(), &self.model.timescales()))
    }
}
