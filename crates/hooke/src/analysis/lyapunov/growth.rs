//! The growth of offsets from a motion. After each interval they are made orthogonal and brought
//! back to their size, and the logarithms of their growth are summed.

use hooke_ode::engine::disturbance;
use serde::{Deserialize, Serialize};

use crate::Scene;
use crate::analysis::linear::largest;
use crate::analysis::scales::Scales;

/// The twins of a regular motion part in proportion to the time, which adds ln(10)/0.9 = 2.6, over
/// the time, to the estimate. Any motion may have as much, and the stretches' scatter does not show
/// it.
const DRIFT_WITHOUT_CHAOS: f64 = 3.0;
/// The points kept of the estimate's history: a half of them still fill a plot's width.
const MOST_MARKS: usize = 2000;
/// The share of the time in which the offsets find their directions, and which is left out.
const SETTLING: f64 = 0.1;
/// The later offsets may ask for at most so many intervals in one of the motion's own steps. One
/// that needs more belongs to a stiff direction, or to a surface that the motion slides on.
const MOST_IN_A_STEP: f64 = 16.0;

/// How far offsets may drift before they are brought back.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Rules {
    /// Their size, as a share of the motion's range.
    separation: f64,
    /// An interval in which the logarithm of one changes by more is halved, and one with under a
    /// quarter of this is doubled.
    widest: f64,
    /// One that has shrunk by this factor is lost in the rounding.
    lost: f64,
    fewest_intervals: f64,
}

impl Rules {
    /// Far above the errors of the steps, and near enough for the drift to be linear.
    pub const OF_TWINS: Self = Self {
        separation: 1e-7,
        widest: 2.0,
        lost: 1e-9,
        fewest_intervals: 200.0,
    };
    /// Tangent equations are linear, but an offset that shrinks has the errors of those that grow.
    pub const OF_TANGENTS: Self = Self {
        separation: 1e-3,
        widest: 4.0,
        lost: 1e-100,
        ..Self::OF_TWINS
    };
    /// One tangent, of which only the end is wanted.
    const OF_A_MEASURE: Self = Self {
        widest: 24.0,
        fewest_intervals: 40.0,
        ..Self::OF_TANGENTS
    };
}

#[derive(Clone, Serialize, Deserialize)]
struct Mark {
    elapsed: f64,
    /// The logarithm of all of each offset's drift so far.
    drifts: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
pub struct Growth {
    rules: Rules,
    scales: Scales,
    /// Each component's unit in the measure of the drift. They follow the scales while the offsets
    /// settle, and then stay: a unit that grew with its component would hide that one's drift.
    units: Vec<f64>,
    /// The components in which a new offset lies.
    is_pushed: Vec<bool>,
    /// The state and the offsets as the interval began.
    pub base: Vec<f64>,
    pub offsets: Vec<Vec<f64>>,
    start: f64,
    direction: f64,
    duration: f64,
    /// When the interval began, its length, and the least that it may have.
    pub since: f64,
    length: f64,
    shortest: f64,
    /// The time in which even the shortest interval let an offset drift too far.
    unresolved: f64,
    /// Now, and at evenly spread moments before.
    latest: Mark,
    marks: Vec<Mark>,
    spacing: f64,
}

impl Growth {
    /// For so many offsets from a state at a time.
    pub fn new(
        scene: &Scene,
        (start, state): (f64, &[f64]),
        scales: Scales,
        rules: Rules,
        count: usize,
    ) -> Self {
        let (duration, smooth) = (scene.timing.duration, scene.model.extensions().smooth);
        // A position may be held by a constraint, and velocities are enough to find one direction.
        let first = (scene.model.layout().coordinates % state.len()) * usize::from(count == 1);
        let is_pushed = |i: usize| i >= first && smooth.is_none_or(|own| !own.is_pinned(i));
        let latest = Mark {
            elapsed: 0.0,
            drifts: vec![0.0; count],
        };
        let mut growth = Self {
            rules,
            units: scales.sizes.clone(),
            scales,
            is_pushed: (0..state.len()).map(is_pushed).collect(),
            base: state.to_vec(),
            offsets: Vec::new(),
            start,
            direction: scene.timing.direction,
            duration,
            since: start,
            length: scene.dt().unwrap_or(1e-6 * duration),
            shortest: scene.dt().unwrap_or(1e-7 * duration),
            unresolved: 0.0,
            marks: vec![latest.clone()],
            latest,
            spacing: 0.0,
        };
        growth.offsets = (0..count).map(|index| growth.push(index)).collect();
        growth
    }

    /// For one tangent from a scene's start. Its units matter little, so there is no pilot run.
    pub fn of_measure(scene: &Scene, start: &[f64]) -> Self {
        let (scales, t) = (Scales::of_state(scene, start), scene.start_time());
        let growth = Self::new(scene, (t, start), scales, Rules::OF_A_MEASURE, 1);
        Self {
            length: 1e-3 * growth.duration,
            ..growth
        }
    }

    /// A new offset.
    fn push(&self, pattern: usize) -> Vec<f64> {
        let is_whole = self.is_pushed[0];
        let along = |(index, y): (usize, &f64)| {
            // A value far below its range, such as a rare species, keeps its sign.
            let most = match *y != 0.0 && is_whole {
                true => y.abs() / 2.0,
                false => f64::MAX,
            };
            let size = (self.rules.separation * self.scales.sizes[index]).min(most);
            f64::from(self.is_pushed[index]) * size * disturbance(pattern, index)
        };
        self.base.iter().enumerate().map(along).collect()
    }

    /// The end of the interval, on the way to a time. None if that has been reached.
    pub fn target(&self, until: f64) -> Option<f64> {
        let left = (until - self.since) * self.direction;
        let length = self.length.max(8.0 * f64::EPSILON * self.since.abs());
        (left > 0.0).then_some(match left <= 1.01 * length {
            true => until,
            false => self.since + self.direction * length,
        })
    }

    /// The state of the tangent equations as the interval began.
    pub fn joined_state(&self) -> Vec<f64> {
        let offsets = self.offsets.iter().flatten();
        self.base.iter().chain(offsets).copied().collect()
    }

    pub fn end_joined_interval(&mut self, now: f64, state: &[f64]) {
        let (base, offsets) = state.split_at(self.base.len());
        let offsets = offsets.chunks(base.len()).map(<[f64]>::to_vec);
        self.end_interval(now, base, offsets.collect());
    }

    /// Given the state and the offsets now.
    pub fn end_interval(&mut self, now: f64, base: &[f64], offsets: Vec<Vec<f64>>) {
        let (elapsed, rules) = ((now - self.start).abs(), self.rules);
        self.base.copy_from_slice(base);
        self.scales.widen(base);
        if elapsed <= SETTLING * self.duration {
            self.units.clone_from(&self.scales.sizes);
        }
        let before = orthogonalise(&mut self.offsets, &self.units);
        self.offsets = offsets;
        let (after, mut drifts) = (orthogonalise(&mut self.offsets, &self.units), Vec::new());
        for (index, (after, before)) in after.iter().zip(before).enumerate() {
            let ratio = after / before;
            if ratio > rules.lost {
                let offset = &mut self.offsets[index];
                let shrinkage = rules.separation / length(offset, &self.scales.sizes);
                offset.iter_mut().for_each(|x| *x *= shrinkage);
            } else {
                self.offsets[index] = self.push(index);
            }
            let drift = ratio.max(rules.lost).ln();
            self.latest.drifts[index] += drift;
            drifts.push(drift.abs());
        }
        self.choose_length(&drifts);
        (self.since, self.latest.elapsed) = (now, elapsed);
        self.keep_mark();
    }

    /// The next interval's, from each offset's drift in the last.
    fn choose_length(&mut self, drifts: &[f64]) {
        let (rules, all) = (self.rules, drifts.iter().copied().fold(0.0, f64::max));
        let least = self.shortest.max(self.scales.longest_step / MOST_IN_A_STEP);
        if drifts.len() > 1 && self.length <= least && all >= 4.0 * rules.widest {
            self.unresolved += self.length;
        }
        let widest = |length: f64| if length > least { all } else { drifts[0] };
        if widest(self.length) >= rules.widest {
            self.length = (self.length / 2.0).max(self.shortest);
        } else if 4.0 * widest(2.0 * self.length) < rules.widest
            && rules.fewest_intervals * self.length < self.duration.max(self.latest.elapsed)
        {
            self.length *= 2.0;
        }
    }

    fn keep_mark(&mut self) {
        let elapsed = self.latest.elapsed;
        if self.marks.len() == MOST_MARKS {
            self.marks = self.marks.drain(..).step_by(2).collect();
            self.spacing = 2.0 * elapsed / MOST_MARKS as f64;
        }
        if (self.marks.last()).is_none_or(|last| elapsed - last.elapsed >= self.spacing) {
            self.marks.push(self.latest.clone());
        }
    }

    pub fn elapsed(&self) -> f64 {
        self.latest.elapsed
    }

    pub fn is_resolved(&self) -> bool {
        self.unresolved <= 0.01 * self.elapsed()
    }

    /// The last mark at or before this much time had elapsed.
    fn mark_at(&self, elapsed: f64) -> &Mark {
        &self.marks[self
            .marks
            .partition_point(|mark| mark.elapsed <= elapsed)
            .max(1)
            - 1]
    }

    fn estimate_at(&self, mark: &Mark, index: usize) -> Option<f64> {
        (mark.elapsed > 0.0).then(|| rate([self.mark_at(SETTLING * mark.elapsed), mark], index))
    }

    pub fn exponent(&self, index: usize) -> Option<f64> {
        self.estimate_at(&self.latest, index)
    }

    /// The first offset's, from about a time on, if that is after the settling. NaN for none.
    pub fn exponent_after(&self, after: f64) -> f64 {
        let skipped = ((after - self.start) * self.direction).max(SETTLING * self.elapsed());
        rate([self.mark_at(skipped), &self.latest], 0)
    }

    pub fn uncertainty(&self, index: usize) -> Option<f64> {
        let ends: [_; 10] =
            std::array::from_fn(|k| self.mark_at(self.elapsed() * (k + 1) as f64 / 10.0));
        let exponent = self.exponent(index)?;
        let squares = (ends.array_windows()).map(|&pair| (rate(pair, index) - exponent).powi(2));
        let scatter = (squares.sum::<f64>() / (8.0 * 9.0)).sqrt();
        Some(scatter.hypot(DRIFT_WITHOUT_CHAOS / self.elapsed())).filter(|error| error.is_finite())
    }

    /// An estimate against the time elapsed, without the wild first fiftieth.
    pub fn points(&self, index: usize) -> impl Iterator<Item = [f64; 2]> {
        let calm = (self.marks.iter()).filter(|mark| 50.0 * mark.elapsed >= self.elapsed());
        calm.filter_map(move |mark| Some([mark.elapsed, self.estimate_at(mark, index)?]))
    }
}

fn rate([from, to]: [&Mark; 2], index: usize) -> f64 {
    (to.drifts[index] - from.drifts[index]) / (to.elapsed - from.elapsed)
}

/// With each component in its own unit. Its square may overflow.
fn length(offset: &[f64], units: &[f64]) -> f64 {
    let parts = || offset.iter().zip(units).map(|(x, unit)| x / unit);
    let most = largest(parts()).max(f64::MIN_POSITIVE);
    most * parts().map(|x| (x / most).powi(2)).sum::<f64>().sqrt()
}

/// By Gram and Schmidt's method. Returns their lengths.
fn orthogonalise(offsets: &mut [Vec<f64>], units: &[f64]) -> Vec<f64> {
    let mut lengths = Vec::new();
    for index in 0..offsets.len() {
        let (done, later) = offsets.split_at_mut(index + 1);
        let own = length(&done[index], units);
        for offset in later.iter_mut().filter(|_| own > 0.0) {
            let terms = offset.iter().zip(&done[index]).zip(units);
            let share: f64 = terms
                .map(|((a, b), unit)| (a / unit / own) * (b / unit / own))
                .sum();
            offset
                .iter_mut()
                .zip(&done[index])
                .for_each(|(x, along)| *x -= share * along);
        }
        lengths.push(own);
    }
    lengths
}
