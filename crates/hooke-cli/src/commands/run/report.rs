//! What `hooke run` prints.

use std::borrow::Cow;

use hooke::internal::figure;
use hooke::{Run, Scene, Status};
use serde::{Serialize, Serializer};

use crate::print;
use crate::problem::Outcome;

/// The summary lists a state of at most this many values.
const SHORT_STATE: usize = 8;

#[derive(Clone, Copy)]
pub enum Form {
    Json,
    Summary,
    /// A table has the standard output.
    Nothing,
}

#[derive(Serialize)]
pub struct Report<'a> {
    status: &'static str,
    time: f64,
    method: &'static str,
    dt: Option<f64>,
    steps: u64,
    rejected: u64,
    evaluations: u64,
    seconds: f64,
    #[serde(rename = "names", serialize_with = "serialize_names")]
    scene: Scene,
    state: Cow<'a, [f64]>,
    position: Cow<'a, [f64]>,
    velocity: Cow<'a, [f64]>,
    energy: Option<Energies>,
    measures: serde_json::Map<String, serde_json::Value>,
}

#[derive(Serialize)]
struct Energies {
    start: f64,
    end: f64,
}

/// A count is written without a decimal point.
fn as_json(value: f64) -> serde_json::Value {
    if value == value as u32 as f64 {
        (value as u32).into()
    } else {
        value.into()
    }
}

fn serialize_names<S: Serializer>(scene: &Scene, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(scene.names())
}

impl<'a> Report<'a> {
    /// A run that has not ended was interrupted.
    pub fn new(run: &'a Run, seconds: f64) -> Self {
        let simulation = run.simulation();
        let (scene, stats) = (simulation.scene(), simulation.stats());
        let energy = run.start_energy().zip(simulation.energy());
        Self {
            status: run.status().map_or("interrupted", Status::name),
            time: simulation.time(),
            method: scene.method().name(),
            dt: scene.dt(),
            steps: stats.steps,
            rejected: stats.rejected,
            evaluations: stats.evaluations,
            seconds,
            scene: scene.clone(),
            state: simulation.state().into(),
            position: simulation.position().into(),
            velocity: simulation.velocity().into(),
            energy: energy.map(|(start, end)| Energies {
                start: start.total(),
                end: end.total(),
            }),
            measures: scene
                .measure_names()
                .iter()
                .map(|&name| name.to_owned())
                .zip(simulation.measures().into_iter().map(as_json))
                .chain(
                    scene
                        .measured_names()
                        .map(str::to_owned)
                        .zip(simulation.measured().into_iter().map(Into::into)),
                )
                .collect(),
        }
    }

    pub fn into_owned(self) -> Report<'static> {
        Report {
            state: self.state.into_owned().into(),
            position: self.position.into_owned().into(),
            velocity: self.velocity.into_owned().into(),
            ..self
        }
    }

    /// `written` has a line for each file.
    pub fn print(&self, form: Form, written: Vec<String>) -> Outcome {
        match form {
            Form::Json => print::json(self),
            Form::Summary => print::lines(self.summary().into_iter().chain(written)),
            Form::Nothing => Ok(()),
        }
    }

    fn summary(&self) -> Vec<String> {
        let Self {
            status,
            method,
            steps,
            rejected,
            evaluations,
            ..
        } = self;
        let stepping = self.dt.map_or_else(
            || format!("and {rejected} rejected"),
            |dt| format!("of {} s", figure(dt, 4)),
        );
        let mut lines = vec![
            format!(
                "{}: {status} at t = {} s",
                self.scene.title(),
                figure(self.time, 10)
            ),
            format!(
                "{method}: {steps} steps {stepping}, {evaluations} evaluations, {}",
                print::duration(self.seconds)
            ),
        ];
        lines.extend(self.energy.as_ref().map(|&Energies { start, end }| {
            format!(
                "energy: from {} J to {} J, a change of {} J",
                figure(start, 7),
                figure(end, 7),
                figure(end - start, 3)
            )
        }));
        let measures = self
            .measures
            .iter()
            .filter_map(|(name, value)| Some(format!("{name} = {}", figure(value.as_f64()?, 6))));
        lines.extend(measures.reduce(|all, next| format!("{all}, {next}")));
        if self.state.len() <= SHORT_STATE {
            let values = self.scene.names().zip(&*self.state);
            lines.push(
                values
                    .map(|(name, &value)| format!("{name} = {}", figure(value, 8)))
                    .collect::<Vec<_>>()
                    .join(", "),
            );
        }
        lines
    }
}
