//! Measuring methods against a much tighter run of the same scene.

use hooke_ode::engine::Settings;
use hooke_ode::{ErrorKind, Method, Stats};
use hooke_schema::format::figure;

use crate::advice::default_step;
use crate::models::refusal;
use crate::watcher::Watcher;
use crate::{Failure, Moment, Run, Scene, Status};

const TIGHTEST: f64 = 1e-13;
/// So that a reference does not step over a brief force.
const FEWEST_DRIVEN_STEPS: f64 = 2000.0;
/// A ladder goes no finer once a rung has cost this many evaluations times components.
const DEAREST_RUNG: f64 = 3e8;

/// The final state of a tight run, and how far it can be trusted.
pub struct Reference {
    /// Its method and setting, in words.
    pub name: String,
    state: Vec<f64>,
    /// How far a run at ten times the tolerance, or twice the step, ends from it.
    pub uncertainty: f64,
}

/// One method's row in a comparison.
pub struct Entry {
    pub status: Status,
    pub failure: Option<Failure>,
    /// None if the run or the reference failed.
    pub error: Option<f64>,
    pub energy_drift: Option<f64>,
    pub stats: Stats,
    pub seconds: f64,
}

/// One method's error against its work, over a ladder of steps or tolerances.
pub struct Ladder {
    pub method: Method,
    /// Evaluations, and the error that they bought.
    pub rungs: Vec<[f64; 2]>,
    pub order: Option<f64>,
}

fn distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
}

fn size(state: &[f64]) -> f64 {
    state.iter().fold(0.0, |size, x| x.abs().max(size))
}

fn run_under(scene: &Scene, settings: Settings) -> Run {
    Run::new(&scene.under(settings)).without_rows()
}

/// Each of these returns none if the work was cancelled.
impl Reference {
    pub fn new(scene: &Scene, watcher: &dyn Watcher) -> Option<Result<Self, Failure>> {
        if refusal(&*scene.model, Method::Dop853).is_some() {
            return Self::by_small_steps(scene, watcher);
        }
        let scale = size(&scene.model.start()).clamp(1e-12, 1.0);
        let max_step = match scene.model.has_unknown_timing() {
            true => scene.settings.max_step.min(scene.timing.duration / FEWEST_DRIVEN_STEPS),
            false => scene.settings.max_step,
        };
        let tight = |method, rtol: f64| {
            let atol = vec![0.1 * rtol * scale];
            let settings = Settings { method, rtol, atol, max_step, ..scene.settings.clone() };
            let mut run = run_under(scene, settings);
            let is_hopeless = |run: &Run| {
                run.simulation().stats().stiff && run.simulation().stats().steps as f64 > 1e6 * run.progress()
            };
            run.follow(watcher, |run, _| !is_hopeless(run)).map(|()| run)
        };
        let mut best = tight(Method::Dop853, TIGHTEST)?;
        let is_stiff =
            best.failure().map_or(best.status().is_none(), |failure| failure.cause() == ErrorKind::Stiff);
        if is_stiff && refusal(&*scene.model, Method::Radau5).is_none() {
            best = tight(Method::Radau5, TIGHTEST)?;
        }
        best.follow(watcher, |_, _| true)?;
        if let Some(failure) = best.failure() {
            return Some(Err(failure.clone()));
        }
        let mut looser = tight(best.simulation().scene().method(), 10.0 * TIGHTEST)?;
        looser.follow(watcher, |_, _| true)?;
        Some(Self::from_runs(&best, &looser))
    }

    /// Where no adaptive method can serve, the model's own at a thirty-second of its step stands in.
    fn by_small_steps(scene: &Scene, watcher: &dyn Watcher) -> Option<Result<Self, Failure>> {
        let method = scene.model.default_method();
        let dt = default_step(method, &*scene.model).min(scene.settings.dt);
        let [mut best, mut looser] = [32.0, 16.0].map(|parts| {
            run_under(scene, Settings { method, dt: dt / parts, iterations: 1, ..scene.settings.clone() })
        });
        best.follow(watcher, |_, _| true)?;
        looser.follow(watcher, |_, _| true)?;
        Some(Self::from_runs(&best, &looser))
    }

    fn from_runs(best: &Run, looser: &Run) -> Result<Self, Failure> {
        let (scene, state) = (best.simulation().scene(), best.simulation().state().to_vec());
        let setting =
            scene.dt().map_or_else(|| format!("rtol {TIGHTEST:e}"), |dt| format!("dt {}", figure(dt, 3)));
        let (name, uncertainty) =
            (format!("{} at {setting}", scene.method()), distance(looser.simulation().state(), &state));
        best.failure().cloned().map_or(Ok(Self { name, state, uncertainty }), Err)
    }

    /// Whether the motion magnifies differences so much that the reference has lost most of its digits.
    pub fn is_chaotic(&self) -> bool {
        self.uncertainty > 1e-7 * size(&self.state).max(1e-3)
    }

    fn error_of(&self, run: &Run) -> Option<f64> {
        run.failure().is_none().then(|| distance(run.simulation().state(), &self.state))
    }

    pub fn ladder(&self, scene: &Scene, watcher: &dyn Watcher) -> Option<Ladder> {
        let (method, limit) = (scene.method(), scene.stability_limit().unwrap_or(f64::INFINITY));
        let floor = self.uncertainty.max(1e-13 * size(&self.state));
        let (mut rungs, mut clean) = (Vec::new(), Vec::new());
        for rung in 0..if method.is_adaptive() { 10 } else { 20 } {
            // A method that has yet to show its order gets finer rungs.
            if rung >= 10 && clean.len() >= 5 {
                break;
            }
            let (dt, rtol) = (scene.settings.dt * 2.0_f64.powi(5 - rung), 10.0_f64.powi(-3 - rung));
            if (dt > limit && limit > 0.0) || dt > scene.timing.duration / 4.0 {
                continue;
            }
            let mut run =
                run_under(scene, Settings { dt, rtol, atol: vec![1e-3 * rtol], ..scene.settings.clone() });
            run.follow(watcher, |_, _| true)?;
            let stats = run.simulation().stats();
            let error = self.error_of(&run).unwrap_or(f64::INFINITY);
            if error > 0.0 && error < 10.0 * size(&self.state) {
                rungs.push([stats.evaluations as f64, error]);
            }
            // Steps held back by stability say nothing of the order.
            if !stats.stiff && error > 10.0 * floor && error < 0.3 * size(&self.state) {
                clean.push([(stats.steps as f64).ln(), error.ln()]);
            }
            if error < floor || stats.evaluations as f64 * self.state.len() as f64 > DEAREST_RUNG {
                break;
            }
        }
        // An adaptive method's error scatters about its trend, and needs more rungs to show it.
        let finest = &clean[clean.len().saturating_sub(if method.is_adaptive() { 6 } else { 3 })..];
        Some(Ladder { method, rungs, order: slope(finest).map(|slope| -slope) })
    }
}

impl Entry {
    pub fn measure(scene: &Scene, reference: Option<&Reference>, watcher: &dyn Watcher) -> Option<Self> {
        let mut run = Run::new(scene);
        let energy = |run: &Run| run.simulation().energy().map(|energy| energy.total());
        let (start, mut drift) = (energy(&run), Some(0.0_f64));
        run.follow(watcher, |run, moment| {
            if let (Moment::Row, Some(start)) = (moment, start) {
                let change = (energy(run).unwrap_or(start) - start).abs();
                drift = drift.filter(|_| !change.is_nan()).map(|drift| drift.max(change));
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
    (spread > 0.01).then(|| points.iter().map(|point| (point[0] - x) * (point[1] - y)).sum::<f64>() / spread)
}
