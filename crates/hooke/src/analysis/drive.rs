//! How a model's equations and events depend on the time, found by asking them at many times.

use hooke_ode::System;
use hooke_ode::engine::disturbance;

use super::linear::{largest, plus};
use super::scales::Scales;
use crate::Simulation;

/// The times at which a drive is looked for, and at most so many times the numbers in the state.
const MOST_TIMES: usize = 4096;
const MOST_WORK: usize = 2_000_000;
/// A period is sought in steps of this ratio, from a millionth of the run to all of it, by the
/// values at so many times. One that is found is held to more.
const RATIO: f64 = 1.002;
const PROBES: [usize; 2] = [8, 512];
/// A drive repeats if it is out by less than this share of its range.
const REPEATS: f64 = 1e-7;
/// No greater mismatch is told apart.
const FAR: f64 = 0.2;

pub struct Drive<'a> {
    start: &'a Simulation,
    system: Box<dyn System>,
    /// A state near the start that is special in no way, with its discrete part.
    state: Vec<f64>,
    /// Of each value, over the run.
    ranges: Vec<f64>,
}

/// The golden ratio's multiples, which lie on no grid.
fn share(index: usize) -> f64 {
    (index as f64 * 0.618_033_988_749_895).fract()
}

impl<'a> Drive<'a> {
    /// None if nothing depends on the time, or the model has no equations to ask.
    pub fn new(start: &'a Simulation) -> Option<Self> {
        let (scene, mut state) = (start.scene(), start.whole_state().to_vec());
        let sizes = Scales::of_state(scene, start.state()).sizes;
        (0..sizes.len()).for_each(|i| state[i] += 0.01 * sizes[i] * disturbance(5, i));
        let mut drive = Self {
            system: scene
                .model
                .extensions()
                .smooth?
                .system(start.time(), &state),
            start,
            state,
            ranges: Vec::new(),
        };
        let (first, mut ranges) = (drive.values(0.0), Vec::new());
        ranges.resize(first.len(), 0.0_f64);
        for index in 1..(MOST_WORK / first.len()).clamp(8, MOST_TIMES) {
            let change = plus(
                &drive.values(share(index) * scene.timing.duration),
                -1.0,
                &first,
            );
            ranges
                .iter_mut()
                .zip(change)
                .for_each(|(range, own)| *range = range.max(own.abs()));
        }
        // Rounding is no drive.
        let pairs = ranges.iter().zip(first);
        drive.ranges = pairs
            .map(|(&range, value)| range * f64::from(range > 1e-12 * value.abs()))
            .collect();
        drive
            .ranges
            .iter()
            .any(|&range| range > 0.0)
            .then_some(drive)
    }

    /// The rates, the nearest state on the constraints and the events' conditions, so long after the
    /// start.
    fn values(&self, elapsed: f64) -> Vec<f64> {
        let (scene, count) = (self.start.scene(), self.start.state().len());
        let (t, y) = (
            self.start.time() + scene.timing.direction * elapsed,
            &self.state[..count],
        );
        let mut values = [y, y].concat();
        self.system.derivative(t, y, &mut values[..count]);
        _ = self.system.return_to_constraints(t, &mut values[count..]);
        for event in scene.events.iter().filter(|own| own.trigger.changes_state) {
            let derived = event
                .derived
                .iter()
                .map(|own| own.at(&*scene.model, t, &self.state));
            let derived: Vec<f64> = derived.collect();
            values.push(
                event
                    .when
                    .evaluate_with(t, &self.state, &derived, &mut Vec::new()),
            );
        }
        values
    }

    /// How far it is from repeating after a period, as a share of its range, at so many times.
    fn mismatch(&self, period: f64, probes: usize) -> f64 {
        let at = |index: usize| {
            let elapsed = share(index) * period.max(self.start.scene().timing.duration);
            let change = plus(&self.values(elapsed + period), -1.0, &self.values(elapsed));
            let shares = change
                .into_iter()
                .zip(&self.ranges)
                .map(|(own, range)| own / range);
            largest(shares.filter(|own| own.is_finite()))
        };
        let mut widest = 0.0;
        for index in 1..=probes {
            widest = at(index).max(widest);
            if widest >= FAR {
                return FAR;
            }
        }
        widest
    }

    /// To within this share of its range.
    pub fn repeats_after(&self, period: f64, within: f64) -> bool {
        let probes = (MOST_WORK / self.ranges.len()).clamp(PROBES[0], PROBES[1]);
        self.mismatch(period, probes) <= within
    }

    /// The period that is this guess, or is within a step of it.
    pub fn period_near(&self, guess: f64) -> Option<f64> {
        let (mut ends, mismatch) = ([guess / RATIO, guess * RATIO], |own| {
            self.mismatch(own, PROBES[0])
        });
        if self.repeats_after(guess, 1e-4 * REPEATS) {
            return Some(guess);
        }
        for _ in 0..80 {
            let thirds = [1.0, 2.0].map(|k| ends[0] + k * (ends[1] - ends[0]) / 3.0);
            let side = usize::from(mismatch(thirds[0]) < mismatch(thirds[1]));
            ends[side] = thirds[side];
        }
        [ends[0], guess]
            .into_iter()
            .find(|&own| self.repeats_after(own, REPEATS))
    }

    /// The least, if it is no longer than the run or not by much.
    pub fn period(&self) -> Option<f64> {
        let duration = self.start.scene().timing.duration;
        let periods = std::iter::successors(Some(1e-6 * duration), |own| Some(own * RATIO));
        let periods = periods.take_while(|&own| own < 30.0 * duration);
        let all: Vec<_> = periods
            .map(|own| (own, self.mismatch(own, PROBES[0])))
            .collect();
        let dips = all
            .array_windows()
            .filter(|[a, b, c]| b.1 < a.1 && b.1 <= c.1);
        dips.take(40)
            .find_map(|[_, (guess, _), _]| self.period_near(*guess))
    }
}
