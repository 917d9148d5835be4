//! Choosing a step, and explaining one that does not hold.

use hooke_ode::engine::Settings;
use hooke_ode::{ErrorKind, Method};

use crate::Scene;
use crate::models::{Mode, Timescales};
use crate::scene::key::LARGEST;
use crate::words::{exact, figure, round_down};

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
pub fn default_step(method: Method, scales: &Timescales) -> f64 {
    let fastest =
        scales.extremes.iter().map(|Mode { omega, damping }| omega.max(*damping)).fold(0.0, f64::max);
    let phase_step = if method.order() >= 4 { 0.03 } else { 0.002 };
    let step = (0.25 / fastest).min(phase_step / scales.main).min(1.0);
    if step == 0.0 || growth(method, step, scales) <= 1.0 + 1e-12 {
        return round_down(step);
    }
    // Where only a far smaller step is stable, as for Euler under light damping, the warning says so.
    let limit = stability_limit(method, scales);
    round_down(if limit > step / 100.0 { step.min(0.9 * limit) } else { step })
}

fn alternative(dt: f64, scales: &Timescales) -> String {
    match [Method::Rk4, Method::Verlet].into_iter().find(|&other| dt < 0.95 * stability_limit(other, scales))
    {
        Some(other) => format!("solver.method = \"{other}\" holds at this solver.dt"),
        None => format!(
            "solver.method = \"implicit-midpoint\" holds at any step, and \"rk4\" with solver.dt = {}",
            exact(round_down(0.9 * stability_limit(Method::Rk4, scales)))
        ),
    }
}

/// Says why fixed steps will not hold, if they will not.
pub fn stability_warning(settings: &Settings, scales: &Timescales, duration: f64) -> Option<String> {
    let (method, dt) = (settings.method, settings.dt);
    let limit = stability_limit(method, scales);
    if dt <= limit {
        return None;
    }
    let instead = alternative(dt, scales);
    if limit > 0.0 {
        return Some(format!(
            "solver.dt = {} is past the stability limit of {method} on this model, {}. Set solver.dt = {} or less; or {instead}.",
            figure(dt, 4),
            figure(limit, 4),
            exact(round_down(0.9 * limit)),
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
pub fn explain(scene: &Scene, cause: ErrorKind, time: f64) -> String {
    let (settings, method, time) = (&scene.settings, scene.method(), figure(time, 6));
    let event = |index: usize| format!("event.{index} ({:?})", scene.events[index].name);
    let smaller =
        format!("Try solver.dt = {}, or an adaptive method such as dop853.", figure(settings.dt / 10.0, 2));
    match cause {
        ErrorKind::Diverged | ErrorKind::OutsideDomain => {
            let warning = scene
                .dt()
                .and_then(|_| stability_warning(settings, &scene.model.timescales(), scene.timing.duration));
            let cure = warning.unwrap_or_else(|| match (settings.backward, method.is_adaptive()) {
                (true, _) => {
                    "Backward in time, damping feeds the motion; shorten run.duration, or lower solver.dt."
                        .to_owned()
                }
                (false, true) => "The model itself runs away; check its parameters.".to_owned(),
                (false, false) => smaller,
            });
            format!("the run blew up at t = {time} s, where a value passed {LARGEST:e}. {cure}")
        }
        ErrorKind::NoConvergence => {
            format!("at t = {time} s, the implicit equations of {method} did not converge. {smaller}")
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
        _ => format!("at t = {time} s, {cause}."),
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
    /// For a nonlinear model it is an estimate.
    pub fn stability_limit(&self) -> f64 {
        stability_limit(self.method(), &self.model.timescales())
    }
}
