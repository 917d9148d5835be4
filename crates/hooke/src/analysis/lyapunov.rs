//! The largest Lyapunov exponent, by Benettin's method: a twin starts very close by, and is brought
//! back to that distance, along the same line, before it has drifted far. The exponent is the mean
//! rate of its drift.

use hooke_ode::engine::Halt;

use super::AnalysisError;
use crate::{Failure, Simulation};

/// As a share of the state's size: far above the errors of the steps, and small enough for the
/// drift to be linear.
const SEPARATION: f64 = 1e-7;
/// A tolerance that leaves four digits of the separation.
const TIGHTEST_NEEDED: f64 = 1e-11;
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
    /// Each component's unit of distance.
    sizes: Vec<f64>,
    /// The twin's distance, when it was last brought back.
    separation: f64,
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
        let (state, start) = (simulation.state(), simulation.time());
        let least = Some(state.iter().fold(0.0, |size, x| x.abs().max(size)).min(1.0))
            .filter(|&size| size > 0.0)
            .unwrap_or(1.0);
        let sizes: Vec<f64> = state.iter().map(|x| x.abs().max(least)).collect();
        scene.settings.rtol = scene.settings.rtol.min(TIGHTEST_NEEDED);
        scene.settings.atol[0] = scene.settings.atol[0].min(TIGHTEST_NEEDED * least);
        let interval = (start, scene.dt().unwrap_or(1e-6 * scene.timing.duration));
        let pair = [(); 2].map(|()| simulation.fork_under(scene.clone()));
        let mut lyapunov = Self {
            pair,
            sizes,
            separation: SEPARATION,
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
        let [base, twin] = &mut self.pair;
        let first = base.position().len() % self.sizes.len();
        let push = |index: usize| {
            if index < first {
                0.0
            } else {
                ((index * index + 1) as f64).sin()
            }
        };
        let length = (0..self.sizes.len())
            .map(|index| push(index).powi(2))
            .sum::<f64>()
            .sqrt();
        let pushed = |index: usize| {
            base.state()[index] + self.separation * self.sizes[index] * push(index) / length
        };
        twin.edit(|state| {
            state
                .iter_mut()
                .enumerate()
                .for_each(|(index, x)| *x = pushed(index))
        });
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
        let [base, twin] = &mut self.pair;
        let gaps = twin
            .state()
            .iter()
            .zip(base.state())
            .zip(&self.sizes)
            .map(|((a, b), size)| (a - b) / size);
        let ratio = gaps.map(|gap| gap * gap).sum::<f64>().sqrt() / self.separation;
        // A state that outgrows its start would lose the twin in its rounding.
        let growth = base
            .state()
            .iter()
            .zip(&self.sizes)
            .map(|(x, size)| x.abs() / size)
            .fold(0.0, f64::max);
        let separation = SEPARATION * (growth / 10.0).max(1.0);
        let shrinkage = separation / std::mem::replace(&mut self.separation, separation) / ratio;
        // Both start afresh, so that they keep taking the same steps.
        base.edit(|_| {});
        twin.edit(|state| {
            state
                .iter_mut()
                .zip(base.state())
                .for_each(|(x, base)| *x = base + (*x - base) * shrinkage)
        });
        let (drift, scene) = (ratio.max(1e-9).ln(), base.scene());
        let length = match drift.abs() {
            2.0.. => {
                (self.interval.1 / 2.0).max(scene.dt().unwrap_or(1e-7 * scene.timing.duration))
            }
            ..0.5 if 200.0 * self.interval.1 < scene.timing.duration.max(self.latest[0]) => {
                2.0 * self.interval.1
            }
            _ => self.interval.1,
        };
        if ratio < 1e-9 {
            self.push_twin_aside();
        }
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

    /// The exponent's standard error, from the scatter among nine stretches of the time.
    pub fn uncertainty(&self) -> Option<f64> {
        let ends: [_; 10] =
            std::array::from_fn(|k| self.mark_at(self.latest[0] * (k + 1) as f64 / 10.0));
        let exponent = self.exponent()?;
        let squares = ends
            .array_windows()
            .map(|[a, b]| ((b[1] - a[1]) / (b[0] - a[0]) - exponent).powi(2));
        Some((squares.sum::<f64>() / (8.0 * 9.0)).sqrt()).filter(|error| error.is_finite())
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
