//! The largest Lyapunov exponent, by Benettin's method: a twin starts very close by, and is brought
//! back to that distance, along the same line, before it has drifted far. The exponent is the mean
//! rate of its drift.

use hooke_ode::engine::{Halt, disturbance};
use hooke_schema::format::figure;

use super::AnalysisError;
use super::scales::Scales;
use crate::{Failure, Simulation};

/// As a share of the motion's range: far above the errors of the steps, and small enough for the
/// drift to be linear.
const SEPARATION: f64 = 1e-7;
/// A tolerance that leaves four digits of the separation.
const TIGHTEST_NEEDED: f64 = 1e-11;
/// The twins of a regular motion part in proportion to the time, which adds ln(10)/0.9 = 2.6, over
/// the time, to the estimate. Any motion may have as much, and the stretches' scatter does not show
/// it.
const DRIFT_WITHOUT_CHAOS: f64 = 3.0;
/// An exponent within so many of its uncertainties may be zero.
const SIGNIFICANT: f64 = 3.0;
/// A twin that has come closer by this factor is lost in the rounding.
const LOST: f64 = 1e-9;
/// The points kept of the estimate's history: a half of them still fill a plot's width.
const MOST_MARKS: usize = 2000;
/// The share of the time in which the twin finds the direction of fastest growth, and which is left
/// out.
const SETTLING: f64 = 0.1;

/// An estimate of how quickly neighbouring motions part. It sharpens as it is advanced.
///
/// ```
/// use hooke::{Lyapunov, Scene, Simulation};
///
/// let mut lyapunov = Lyapunov::new(&Simulation::new(&Scene::open("lorenz")?))?;
/// lyapunov.advance_to(1000.0)?;
/// assert!((lyapunov.exponent().unwrap() - 0.906).abs() < 0.05);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Lyapunov {
    pair: [Simulation; 2],
    scales: Scales,
    /// Each component's unit in the measure of the drift. They follow the scales while the twin
    /// settles, and then stay: a unit that grew with its component would
    /// hide that component's drift.
    units: Vec<f64>,
    /// The twin's offset, when it was last brought back.
    offset: Vec<f64>,
    start: f64,
    /// When the twin was last brought back, and how long it then has.
    interval: (f64, f64),
    /// The time elapsed and the logarithm of all the drift so far: now, and at evenly spread
    /// moments before.
    latest: [f64; 2],
    marks: Vec<[f64; 2]>,
    spacing: f64,
}

impl Lyapunov {
    /// It starts from the simulation's present, and runs on past the scene's end.
    ///
    /// # Errors
    ///
    /// If the motion has jumps: friction that sticks, contact, tearing, or an event that sets the
    /// state.
    pub fn new(simulation: &Simulation) -> Result<Self, AnalysisError> {
        let mut scene = simulation.scene().clone();
        let sets = scene
            .events
            .iter()
            .any(|event| event.trigger.changes_state)
            .then_some("an event sets its state");
        if let Some(why) = scene.model.facts().discontinuity.or(sets) {
            return Err(AnalysisError::Refused(format!(
                "a Lyapunov exponent needs a smooth motion, and in this one {why}"
            )));
        }
        let (scales, start) = (Scales::new(simulation), simulation.time());
        // `rtol` counts from the origin, which may lie far outside the range.
        let needed = (TIGHTEST_NEEDED * (100.0 * scales.least_share()).min(1.0)).max(1e-14);
        let given = Some(scene.settings.rtol).filter(|&rtol| rtol > 0.0);
        (scene.settings.rtol, scene.settings.atol) =
            (given.map_or(needed, |rtol| rtol.min(needed)), Vec::new());
        let interval = (start, scene.dt().unwrap_or(1e-6 * scene.timing.duration));
        let pair = [(); 2].map(|()| simulation.fork_under(scene.clone()));
        let mut lyapunov = Self {
            pair,
            units: scales.sizes.clone(),
            offset: vec![0.0; scales.sizes.len()],
            scales,
            start,
            interval,
            latest: [0.0; 2],
            marks: vec![[0.0; 2]],
            spacing: 0.0,
        };
        lyapunov.push_twin_aside();
        Ok(lyapunov)
    }

    /// Only the velocities are changed, where there are any, since a position may be pinned.
    fn push_twin_aside(&mut self) {
        let state = self.pair[0].state();
        let first = self.pair[0].position().len() % state.len();
        for (index, (offset, y)) in self.offset.iter_mut().zip(state).enumerate() {
            // A value far below its range, such as a rare species, keeps its sign.
            let most = if *y == 0.0 || first > 0 {
                f64::MAX
            } else {
                y.abs() / 2.0
            };
            let push = (SEPARATION * self.scales.sizes[index]).min(most) * disturbance(0, index);
            *offset = if index < first { 0.0 } else { push };
        }
        self.place_twin();
    }

    /// Both start afresh, so that they keep taking the same steps.
    fn place_twin(&mut self) {
        let [base, twin] = &mut self.pair;
        base.restart();
        twin.edit(|state| {
            for ((twin, base), offset) in state.iter_mut().zip(base.state()).zip(&mut self.offset) {
                *twin = base + *offset;
                *offset = *twin - base;
            }
        });
    }

    /// Returns the factor by which the twin has drifted, and makes its present offset as small as
    /// the last.
    fn measure_drift(&mut self, elapsed: f64) -> f64 {
        let [base, twin] = &self.pair;
        self.scales.widen(base.state());
        if elapsed <= SETTLING * base.scene().timing.duration {
            self.units.clone_from(&self.scales.sizes);
        }
        let before = length(&self.offset, &self.units);
        for ((offset, twin), base) in self.offset.iter_mut().zip(twin.state()).zip(base.state()) {
            *offset = twin - base;
        }
        let ratio = length(&self.offset, &self.units) / before;
        let shrinkage = SEPARATION / length(&self.offset, &self.scales.sizes);
        self.offset
            .iter_mut()
            .for_each(|offset| *offset *= shrinkage);
        ratio
    }

    /// Runs on to the time `t`, or to a stopping event.
    ///
    /// # Errors
    ///
    /// If the simulation fails.
    pub fn advance_to(&mut self, t: f64) -> Result<(), Failure> {
        while !self.advance_steps(t, u64::MAX)? {}
        Ok(())
    }

    /// A slice of the work toward a time, in at most so many steps. Returns whether there is
    /// nothing left to do.
    ///
    /// # Errors
    ///
    /// If the simulation fails.
    pub fn advance_steps(&mut self, until: f64, max_steps: u64) -> Result<bool, Failure> {
        let (direction, (since, length)) = (self.pair[0].scene().timing.direction, self.interval);
        let left = (until - since) * direction;
        if left.is_nan() || left <= 0.0 {
            return Ok(true);
        }
        let target = if left <= length {
            until
        } else {
            since + direction * length.max(8.0 * f64::EPSILON * since.abs())
        };
        for simulation in &mut self.pair {
            match simulation.advance_unread(target, max_steps)? {
                Halt::Reached => simulation.refresh(),
                Halt::Stopped => return Ok(true),
                _ => return Ok(false),
            }
        }
        self.bring_twin_back(target);
        Ok(target == until)
    }

    fn bring_twin_back(&mut self, now: f64) {
        let ratio = self.measure_drift((now - self.start).abs());
        if ratio > LOST {
            self.place_twin();
        } else {
            self.push_twin_aside();
        }
        let (drift, scene) = (ratio.max(LOST).ln(), self.pair[0].scene());
        let length = match drift.abs() {
            2.0.. => {
                (self.interval.1 / 2.0).max(scene.dt().unwrap_or(1e-7 * scene.timing.duration))
            }
            ..0.5 if 200.0 * self.interval.1 < scene.timing.duration.max(self.latest[0]) => {
                2.0 * self.interval.1
            }
            _ => self.interval.1,
        };
        (self.interval, self.latest) = (
            (now, length),
            [(now - self.start).abs(), self.latest[1] + drift],
        );
        if self.marks.len() == MOST_MARKS {
            (self.marks, self.spacing) = (
                self.marks.iter().copied().step_by(2).collect(),
                2.0 * self.latest[0] / MOST_MARKS as f64,
            );
        }
        if self
            .marks
            .last()
            .is_none_or(|last| self.latest[0] - last[0] >= self.spacing)
        {
            self.marks.push(self.latest);
        }
    }

    /// The last mark at or before this much time had elapsed.
    fn mark_at(&self, elapsed: f64) -> [f64; 2] {
        self.marks[self.marks.partition_point(|mark| mark[0] <= elapsed).max(1) - 1]
    }

    fn estimate_at(&self, [elapsed, drift]: [f64; 2]) -> Option<f64> {
        let settled = self.mark_at(SETTLING * elapsed);
        (elapsed > 0.0).then(|| (drift - settled[1]) / (elapsed - settled[0]))
    }

    /// In 1/s, once any time has passed. Above zero, the motion is chaotic; that of a regular one
    /// tends to zero as ln t/t. The first tenth of the time is left out.
    pub fn exponent(&self) -> Option<f64> {
        self.estimate_at(self.latest)
    }

    /// The exponent's standard error, from the scatter among nine stretches of the time, and from
    /// the drift that a motion has without any chaos.
    pub fn uncertainty(&self) -> Option<f64> {
        let ends: [_; 10] =
            std::array::from_fn(|k| self.mark_at(self.latest[0] * (k + 1) as f64 / 10.0));
        let exponent = self.exponent()?;
        let squares = ends
            .array_windows()
            .map(|[a, b]| ((b[1] - a[1]) / (b[0] - a[0]) - exponent).powi(2));
        let scatter = (squares.sum::<f64>() / (8.0 * 9.0)).sqrt();
        Some(scatter.hypot(DRIFT_WITHOUT_CHAOS / self.elapsed())).filter(|error| error.is_finite())
    }

    /// Why the exponent may not be trusted.
    pub fn warnings(&self) -> Vec<String> {
        let of_stop = self.is_stopped().then(|| {
            format!(
                "an event stopped the run after {} s, and the exponent is of that time alone.",
                figure(self.elapsed(), 3)
            )
        });
        self.pair[0]
            .energy_warning()
            .into_iter()
            .chain(of_stop)
            .collect()
    }

    /// Whether the exponent is far enough from zero, beside its uncertainty, to have a sign.
    pub fn is_significant(&self) -> bool {
        let both = self.exponent().zip(self.uncertainty());
        both.is_some_and(|(exponent, error)| exponent.abs() > SIGNIFICANT * error)
    }

    /// Whether an event has stopped it.
    pub fn is_stopped(&self) -> bool {
        self.pair.iter().any(Simulation::is_stopped)
    }

    /// The time that it has run for.
    pub fn elapsed(&self) -> f64 {
        self.latest[0]
    }

    /// The estimate against the time elapsed, without the wild first fiftieth.
    pub fn points(&self) -> impl Iterator<Item = [f64; 2]> {
        let calm = self
            .marks
            .iter()
            .filter(|mark| 50.0 * mark[0] >= self.latest[0]);
        calm.filter_map(|&mark| Some([mark[0], self.estimate_at(mark)?]))
    }
}

/// Of an offset, with each component in its own unit.
fn length(offset: &[f64], units: &[f64]) -> f64 {
    let shares = offset.iter().zip(units).map(|(offset, unit)| offset / unit);
    shares.fold(0.0, f64::hypot)
}
