//! How a model's equations and events depend on the time, from their formulas and by asking them at
//! many times.

use hooke_expr::Cycle;
use hooke_ode::System;
use hooke_ode::engine::disturbance;

use super::linear::{largest, plus};
use super::scales::Scales;
use crate::Simulation;
use crate::scene::event::Event;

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
/// Several cycles repeat together within so many of the longest, or not at all.
const MOST_CYCLES: u32 = 100;

pub struct Drive<'a> {
    start: &'a Simulation,
    system: Box<dyn System>,
    /// A state near the start that is special in no way, with its discrete part.
    state: Vec<f64>,
    /// Of each value, over the run.
    ranges: Vec<f64>,
    /// Times at which a value is farthest from its first, as within a pulse.
    peaks: Vec<f64>,
    cycles: Vec<Cycle>,
}

/// The golden ratio's multiples, which lie on no grid.
fn share(index: usize) -> f64 {
    (index as f64 * 0.618_033_988_749_895).fract()
}

fn is_whole(count: f64, within: f64) -> bool {
    (count - count.round()).abs() <= within
}

impl<'a> Drive<'a> {
    /// None if nothing depends on the time, or the model has no equations to ask.
    pub fn new(start: &'a Simulation) -> Option<Self> {
        let (scene, mut state) = (start.scene(), start.whole_state().to_vec());
        let sizes = Scales::of_state(scene, start.state()).sizes;
        (0..sizes.len()).for_each(|i| state[i] += 0.01 * sizes[i] * disturbance(5, i));
        let (extensions, t) = (scene.model.extensions(), start.time());
        let mut drive = Self {
            system: extensions.smooth?.system(t, &state),
            cycles: extensions
                .drives
                .map_or_else(Vec::new, |own| own.cycles(&state)),
            start,
            state,
            ranges: Vec::new(),
            peaks: Vec::new(),
        };
        for (event, derived) in drive.kicks(t).collect::<Vec<_>>() {
            drive
                .cycles
                .extend(event.when.cycles(&drive.state, &derived));
        }
        let first = drive.values(0.0);
        let mut farthest = vec![[0.0; 2]; first.len()];
        for index in 1..(MOST_WORK / first.len()).clamp(8, MOST_TIMES) {
            let elapsed = share(index) * drive.span();
            for ((own, value), first) in farthest.iter_mut().zip(drive.values(elapsed)).zip(&first)
            {
                // Rounding is no drive.
                if (value - first).abs() > (1e-12 * first.abs()).max(own[0]) {
                    *own = [(value - first).abs(), elapsed];
                }
            }
        }
        drive.ranges = farthest.iter().map(|own| own[0]).collect();
        drive.peaks = farthest
            .iter()
            .filter(|own| own[0] > 0.0)
            .take(4)
            .map(|own| own[1])
            .collect();
        let has_sawtooth = drive.cycles.iter().any(|own| own.is_sawtooth);
        (!drive.peaks.is_empty() || has_sawtooth || drive.has_moving_constraints()).then_some(drive)
    }

    /// The time over which it is looked at.
    fn span(&self) -> f64 {
        let periods = self.cycles.iter().map(|own| own.period);
        periods.fold(self.start.scene().timing.duration, f64::max)
    }

    /// The events that change the state, each with the parameters of its condition at a time.
    fn kicks(&self, t: f64) -> impl Iterator<Item = (&'a Event, Vec<f64>)> {
        let scene = self.start.scene();
        let events = scene.events.iter().filter(|own| own.trigger.changes_state);
        events.map(move |event| {
            (
                event,
                event
                    .derived
                    .iter()
                    .map(|own| own.at(&*scene.model, t, &self.state))
                    .collect(),
            )
        })
    }

    fn has_moving_constraints(&self) -> bool {
        let [first, others @ ..] = [0.0, 1e-3, 0.0173, 0.618].map(|share| {
            let mut state = self.state[..self.start.state().len()].to_vec();
            _ = self
                .system
                .return_to_constraints(self.start.time() + share * self.span(), &mut state);
            state
        });
        others.iter().any(|other| *other != first)
    }

    /// The rates and the events' conditions, so long after the start.
    fn values(&self, elapsed: f64) -> Vec<f64> {
        let t = self.start.time() + self.start.scene().timing.direction * elapsed;
        let (y, mut values) = (
            &self.state[..self.start.state().len()],
            self.start.state().to_vec(),
        );
        self.system.derivative(t, y, &mut values);
        let condition = |(event, derived): (&Event, Vec<f64>)| {
            event
                .when
                .evaluate_with(t, &self.state, &derived, &mut Vec::new())
        };
        values.extend(self.kicks(t).map(condition));
        values
    }

    /// How far it is from repeating after a period, as a share of its range, at so many times.
    fn mismatch(&self, period: f64, probes: usize) -> f64 {
        let at = |elapsed: f64| {
            let change = plus(&self.values(elapsed + period), -1.0, &self.values(elapsed));
            let shares = change
                .into_iter()
                .zip(&self.ranges)
                .map(|(own, range)| own / range);
            largest(shares.filter(|own| own.is_finite()))
        };
        let mut widest = 0.0;
        let others = (1..=probes).map(|index| share(index) * period.max(self.span()));
        for elapsed in self.peaks.iter().copied().chain(others) {
            widest = at(elapsed).max(widest);
            if widest >= FAR {
                return FAR;
            }
        }
        widest
    }

    /// To within this share of its range, and of each sawtooth's period.
    pub fn repeats_after(&self, period: f64, within: f64) -> bool {
        let probes = (MOST_WORK / self.ranges.len()).clamp(PROBES[0], PROBES[1]);
        let mut sawteeth = self.cycles.iter().filter(|own| own.is_sawtooth);
        sawteeth.all(|own| is_whole(period / own.period, within))
            && self.mismatch(period, probes) <= within
    }

    /// The least in which all its cycles repeat, or a part of that, as for the square of a sine.
    fn period_of_cycles(&self) -> Option<f64> {
        let longest = self.cycles.iter().map(|own| own.period).reduce(f64::max)?;
        let mut multiples = (1..=MOST_CYCLES).map(|count| f64::from(count) * longest);
        let common = multiples.find(|whole| {
            self.cycles
                .iter()
                .all(|own| is_whole(whole / own.period, 1e-9))
        })?;
        let mut parts = (1..=4).rev().map(|count| common / f64::from(count));
        parts.find(|&own| self.repeats_after(own, REPEATS))
    }

    /// The period that is this guess, or is within a step of it.
    pub fn period_near(&self, guess: f64) -> Option<f64> {
        if let Some(least) = self.period_of_cycles() {
            let nearest = least * (guess / least).round();
            return (guess / RATIO..guess * RATIO)
                .contains(&nearest)
                .then_some(nearest);
        }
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

    /// The least. Where its formulas do not show one, it is sought up to thirty times the run.
    pub fn period(&self) -> Option<f64> {
        if let known @ Some(_) = self.period_of_cycles() {
            return known;
        }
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
