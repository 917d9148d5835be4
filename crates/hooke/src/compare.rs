//! Measuring methods against a much tighter run of the same scene.

use hooke_ode::engine::Settings;
use hooke_ode::{ErrorKind, Method, Stats};
use hooke_schema::format::figure;

use crate::observer::Observer;
use crate::reference::{Accuracy, TIGHTEST};
use crate::{Failure, Moment, Run, Scene, Status};

/// A ladder goes no finer once a rung has cost this many evaluations times components.
const MOST_WORK_IN_A_RUNG: f64 = 3e8;

/// The final state of a tight run, and how far it can be trusted.
pub struct Reference {
    /// Its method and setting, in words.
    pub name: String,
    state: Vec<f64>,
    start_size: f64,
    /// How far a run at ten times the tolerance, or twice the step, ends from it.
    pub uncertainty: f64,
}

/// One method's row in a comparison.
#[non_exhaustive]
pub struct Entry {
    /// How its run ended.
    pub status: Status,
    /// Why it failed, if it did.
    pub failure: Option<Failure>,
    /// The largest difference from the reference's final state. None if either run failed.
    pub error: Option<f64>,
    /// The greatest change of energy at any row, for a model that has one.
    pub energy_drift: Option<f64>,
    /// Whether that is so much that its motion is not to be trusted.
    pub has_false_energy: bool,
    /// The work of its run.
    pub stats: Stats,
    /// The least wall time of a few runs.
    pub seconds: f64,
}

/// One method's error against its work, over a ladder of steps or tolerances.
#[non_exhaustive]
pub struct Ladder {
    /// The scene's.
    pub method: Method,
    /// Evaluations, and the error that they bought.
    pub rungs: Vec<[f64; 2]>,
    /// The slope of the error against the steps, if the rungs show one.
    pub order: Option<f64>,
}

fn distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter()
        .zip(b)
        .map(|(a, b)| (a - b).abs())
        .fold(0.0, f64::max)
}

fn size(state: &[f64]) -> f64 {
    state.iter().fold(0.0, |size, x| x.abs().max(size))
}

fn run_under(scene: &Scene, settings: Settings) -> Run {
    Run::new(&scene.under(settings)).without_rows()
}

impl Reference {
    /// Runs the scene tightly, twice. Returns none if the work was cancelled.
    pub fn new(scene: &Scene, observer: &dyn Observer) -> Option<Result<Self, Failure>> {
        let mut accuracy = Accuracy {
            rtol: TIGHTEST,
            is_stiff: false,
            step: scene.settings.dt,
            parts: 32.0,
        };
        let start = |accuracy| Run::new(&scene.reference(accuracy)).without_rows();
        let is_hopeless = |run: &Run| {
            run.simulation().stats().stiff
                && run.simulation().stats().steps as f64 > 1e6 * run.progress()
        };
        let mut best = start(accuracy);
        best.follow(observer, |run, _| !is_hopeless(run))?;
        accuracy.is_stiff = best.failure().map_or(best.status().is_none(), |failure| {
            failure.cause() == ErrorKind::Stiff
        });
        if accuracy.is_stiff && scene.can_use(Method::Radau5) {
            best = start(accuracy);
        }
        best.follow(observer, |_, _| true)?;
        if let Some(failure) = best.failure() {
            return Some(Err(failure.clone()));
        }
        let mut looser = start(Accuracy {
            rtol: 10.0 * TIGHTEST,
            parts: 16.0,
            ..accuracy
        });
        looser.follow(observer, |_, _| true)?;
        Some(Ok(Self::from_runs(&best, &looser)))
    }

    fn from_runs(best: &Run, looser: &Run) -> Self {
        let (scene, state) = (
            best.simulation().scene(),
            best.simulation().state().to_vec(),
        );
        let setting = scene.dt().map_or_else(
            || format!("rtol {TIGHTEST:e}"),
            |dt| format!("dt {}", figure(dt, 3)),
        );
        let (name, uncertainty) = (
            format!("{} at {setting}", scene.method()),
            distance(looser.simulation().state(), &state),
        );
        Self {
            name,
            state,
            start_size: size(&scene.model.start()),
            uncertainty,
        }
    }

    /// Whether the motion magnifies differences so much that the reference has lost most of its
    /// digits.
    pub fn is_chaotic(&self) -> bool {
        self.uncertainty > 1e-7 * size(&self.state).max(1e-3 * self.start_size)
    }

    fn error_of(&self, run: &Run) -> Option<f64> {
        run.failure()
            .is_none()
            .then(|| distance(run.simulation().state(), &self.state))
    }

    /// Runs the scene at ever finer settings. Returns none if the work was cancelled.
    pub fn ladder(&self, scene: &Scene, observer: &dyn Observer) -> Option<Ladder> {
        let (method, limit) = (
            scene.method(),
            scene.stability_limit().unwrap_or(f64::INFINITY),
        );
        let floor = self.uncertainty.max(1e-13 * size(&self.state));
        let (mut rungs, mut clean) = (Vec::new(), Vec::new());
        for rung in 0..if method.is_adaptive() { 10 } else { 20 } {
            // A method that has yet to show its order gets finer rungs.
            if rung >= 10 && clean.len() >= 5 {
                break;
            }
            let (dt, rtol) = (
                scene.settings.dt * 2.0_f64.powi(5 - rung),
                10.0_f64.powi(-3 - rung),
            );
            if (dt > limit && limit > 0.0) || dt > scene.timing.duration / 4.0 {
                continue;
            }
            let mut run = run_under(
                scene,
                Settings {
                    dt,
                    rtol,
                    atol: Vec::new(),
                    ..scene.settings.clone()
                },
            );
            run.follow(observer, |_, _| true)?;
            let stats = run.simulation().stats();
            let error = self.error_of(&run).unwrap_or(f64::INFINITY);
            if error > 0.0 && error < 10.0 * size(&self.state) {
                rungs.push([stats.evaluations as f64, error]);
            }
            // Steps held back by stability say nothing of the order.
            if !stats.stiff && error > 10.0 * floor && error < 0.3 * size(&self.state) {
                clean.push([(stats.steps as f64).ln(), error.ln()]);
            }
            if error < floor
                || stats.evaluations as f64 * self.state.len() as f64 > MOST_WORK_IN_A_RUNG
            {
                break;
            }
        }
        // An adaptive method's error scatters about its trend, and needs more rungs to show it.
        let finest = &clean[clean
            .len()
            .saturating_sub(if method.is_adaptive() { 6 } else { 3 })..];
        Some(Ladder {
            method,
            rungs,
            order: slope(finest).map(|slope| -slope),
        })
    }
}

impl Entry {
    /// Runs the scene under its own method. Returns none if the work was cancelled.
    pub fn measure(
        scene: &Scene,
        reference: Option<&Reference>,
        observer: &dyn Observer,
    ) -> Option<Self> {
        let mut run = Run::new(scene);
        let energy = |run: &Run| run.simulation().energy().map(|energy| energy.total());
        let (start, mut drift) = (energy(&run), Some(0.0_f64));
        run.follow(observer, |run, moment| {
            if let (Moment::Row, Some(start)) = (moment, start) {
                let change = (energy(run).unwrap_or(start) - start).abs();
                drift = drift
                    .filter(|_| !change.is_nan())
                    .map(|drift| drift.max(change));
            }
            true
        })?;
        // Stopping for rows is a large share of a short run's time, and so is the machine's noise.
        let mut seconds = run.seconds();
        for _ in 0..((0.2 / seconds) as usize).min(5) {
            let mut again = Run::new(scene).without_rows();
            again.finish();
            seconds = seconds.min(again.seconds());
        }
        Some(Self {
            status: run.status()?,
            failure: run.failure().cloned(),
            error: reference.and_then(|reference| reference.error_of(&run)),
            energy_drift: start.and(drift),
            has_false_energy: run.simulation().energy_warning().is_some(),
            stats: run.simulation().stats(),
            seconds,
        })
    }
}

/// Of the line fitted by least squares, unless the points stand too close to tell.
fn slope(points: &[[f64; 2]]) -> Option<f64> {
    let mean = |k: usize| points.iter().map(|point| point[k]).sum::<f64>() / points.len() as f64;
    let (x, y) = (mean(0), mean(1));
    let spread: f64 = points.iter().map(|point| (point[0] - x).powi(2)).sum();
    (spread > 0.01).then(|| {
        points
            .iter()
            .map(|point| (point[0] - x) * (point[1] - y))
            .sum::<f64>()
            / spread
    })
}
