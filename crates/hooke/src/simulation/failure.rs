//! Saying what went wrong in a run, and what would cure it.

use hooke_ode::ErrorKind;
use hooke_schema::format::{exact, figure, round_down};

use crate::Scene;
use crate::stability::default_step;

/// Why a simulation could not go on. Its text says when, and what would cure it.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    cause: ErrorKind,
    time: f64,
    message: String,
}

impl Failure {
    pub(super) fn new(scene: &Scene, cause: ErrorKind, time: f64, state: &[f64]) -> Self {
        Self {
            cause,
            time,
            message: explain(scene, cause, time, state),
        }
    }

    /// What the integrator met.
    pub fn cause(&self) -> ErrorKind {
        self.cause
    }

    /// The last time at which the state was good.
    pub fn time(&self) -> f64 {
        self.time
    }
}

fn explain(scene: &Scene, cause: ErrorKind, time: f64, state: &[f64]) -> String {
    let diagnosis = scene
        .model
        .extensions()
        .diagnosis
        .and_then(|model| model.diagnose(cause, &scene.settings, time, state));
    let digits = 6
        + (time.abs() / scene.timing.duration)
            .log10()
            .clamp(0.0, 10.0) as usize;
    let (settings, method, time) = (&scene.settings, scene.method(), figure(time, digits));
    let event = |index: usize| format!("event.{index} ({:?})", scene.events[index].name);
    let smaller = || {
        let dt = default_step(method, &*scene.model, scene.timing.duration)
            .min(round_down(settings.dt / 4.0));
        format!("Try solver.dt = {}.", exact(dt))
    };
    if let Some(diagnosis) = diagnosis {
        return format!("at t = {time} s, {diagnosis}.");
    }
    match cause {
        ErrorKind::Diverged | ErrorKind::OutsideDomain => {
            let cure = scene.stability_warning().unwrap_or_else(|| {
                match (
                    settings.backward && !scene.model.facts().is_conservative,
                    method.is_adaptive(),
                ) {
                    (true, _) => {
                        "Backward in time, damping feeds the motion; shorten run.duration."
                            .to_owned()
                    }
                    (false, true) => "The model itself runs away; check its parameters.".to_owned(),
                    (false, false) => smaller(),
                }
            });
            format!(
                "the run blew up at t = {time} s, where a value passed {:.0e}. {cure}",
                settings.bound
            )
        }
        ErrorKind::NoConvergence => {
            format!(
                "at t = {time} s, the implicit equations of {method} did not converge. {}",
                smaller()
            )
        }
        ErrorKind::EventsPileUp(index) => format!(
            "{} piles up at t = {time} s: it fires ever faster, so time cannot pass. End the run \
             before that, or add an event that stops it.",
            event(index)
        ),
        ErrorKind::EventNotANumber(index) => {
            format!(
                "at t = {time} s, {} gave a value that is not a number. Check its `when` and \
                 `set`.",
                event(index)
            )
        }
        ErrorKind::EventOutOfBounds(index) => format!(
            "at t = {time} s, {} set a value beyond {:.0e}, which this model cannot have. Check \
             its `set`.",
            event(index),
            settings.bound
        ),
        ErrorKind::StepVanished | ErrorKind::StepStaysTiny
            if settings.atol.iter().flatten().any(|&atol| atol < 1e-30) =>
        {
            format!(
                "at t = {time} s, the step shrank to nothing, since a value near zero may have no \
                 error at all. Raise solver.atol, or leave it out."
            )
        }
        ErrorKind::TooLong => {
            format!("at t = {time} s, the end is still over 1e13 steps away. Shorten run.duration.")
        }
        _ => format!("at t = {time} s, {cause}."),
    }
}
