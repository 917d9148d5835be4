//! The conditions along the last step, and what a change of sign in one of them is.

use super::condition::{BAND_ROUNDINGS, Condition, SUDDEN};
use super::{Conditions, Enclosure};
use crate::engine::{Stepper, disturbance};

/// The product of two values so large is still finite.
const LARGEST_VALUE: f64 = 1e150;
/// A smooth condition falls by about ε of its size within the rounding of a crossing's time, and a
/// jump by about all of it. This share lies between the two.
const LEAST_JUMP: f64 = 1e-6;
/// So many roundings from a zero, a continuous condition has grown by `CLEAR_CHANGE`, even as a
/// fourth root, and a pole has shrunk by as much.
const ROUNDINGS_ASIDE: f64 = 1e4;
const CLEAR_CHANGE: f64 = 8.0;
/// A value that passes through zero is exactly zero for fewer roundings of the time than this.
const ROUNDINGS_OF_A_POINT: f64 = 32.0;
/// The share by which the state is moved to find a condition's rounding. A jump that is met on the
/// way counts for only ε over this.
const DISTURBANCE: f64 = 1e-8;
/// Any two components are moved against each other in one of so many patterns, or nearly so.
const PATTERNS: usize = 4;
/// A rest at zero that is not followed by a sudden rise lasts at least this share of a step. One
/// that is shorter is rounding, as that of 1 − cos t is.
const SHORTEST_REST: f64 = 0.01;

/// Working space: as many states as a piece has samples.
pub type States = [Vec<f64>; 4];

pub struct View<'a, K: ?Sized, E> {
    pub stepper: &'a mut K,
    pub events: &'a mut E,
    pub states: &'a mut States,
}

impl<K: Stepper + ?Sized, E: Conditions> View<'_, K, E> {
    pub fn read(&mut self, t: f64, slot: usize) {
        self.states[slot].resize(self.stepper.dimension(), 0.0);
        self.stepper.read(t, &mut self.states[slot]);
    }

    /// Of the state that has been read into a slot.
    pub fn value_in(&mut self, slot: usize, event: usize, t: f64) -> f64 {
        let value = self.events.value(event, t, &self.states[slot]);
        let value = if value.is_nan() {
            self.value_just_after(event, t)
        } else {
            value
        };
        value.clamp(-LARGEST_VALUE, LARGEST_VALUE)
    }

    /// A condition may have no value at one point alone, as abs(x)/x has none where x is exactly
    /// zero. The search for its crossing leads straight there.
    #[cold]
    fn value_just_after(&mut self, event: usize, t: f64) -> f64 {
        let span = self.stepper.span();
        let reach = ROUNDINGS_OF_A_POINT * f64::EPSILON * t.abs().max(span.length().abs());
        if reach > (span.end - t).abs() {
            return f64::NAN;
        }
        let (later, mut state) = (
            t + reach.copysign(span.length()),
            vec![0.0; self.stepper.dimension()],
        );
        self.stepper.read(later, &mut state);
        self.events.value(event, later, &state)
    }

    pub fn value(&mut self, event: usize, t: f64) -> f64 {
        self.read(t, 0);
        self.value_in(0, event, t)
    }

    /// All the slots must have been read at these times.
    pub fn enclose(&mut self, event: usize, times: [f64; 4]) -> Enclosure {
        let samples = std::array::from_fn(|k| (times[k], &self.states[k][..]));
        self.events.enclose(event, samples)
    }

    /// Calls `visit` with bounds on how far from zero rounding leaves each of these conditions. The
    /// largest for each is its band.
    pub fn find_bands(
        &mut self,
        t: f64,
        events: std::ops::Range<usize>,
        mut visit: impl FnMut(usize, f64),
    ) {
        self.read(t, 0);
        for pattern in 0..PATTERNS {
            let [state, moved, ..] = &mut *self.states;
            let share = |index: usize| 1.0 + DISTURBANCE * disturbance(pattern, index);
            moved.clear();
            moved.extend(state.iter().enumerate().map(|(i, y)| y * share(i + 1)));
            for event in events.clone() {
                let change = self.value_in(1, event, t * share(0)) - self.value_in(0, event, t);
                let band = BAND_ROUNDINGS * f64::EPSILON / DISTURBANCE * change.abs();
                visit(event, band.max(0.0));
            }
        }
    }

    pub fn band(&mut self, event: usize, t: f64) -> f64 {
        let mut widest = 0.0;
        self.find_bands(t, event..event + 1, |_, band| widest = band.max(widest));
        widest
    }

    /// What a condition's change between two neighbouring times is. It has values of the size
    /// `usual` nearby. Returns how far it falls there by rounding, which is 0 at a step, or none if
    /// this is no crossing.
    pub fn crossing_fall(
        &mut self,
        event: usize,
        times: [f64; 2],
        fall: f64,
        usual: f64,
    ) -> Option<f64> {
        if fall <= LEAST_JUMP * usual || fall <= self.band(event, times[1]) {
            return Some(fall);
        }
        let span = self.stepper.span();
        let reach = ROUNDINGS_ASIDE * f64::EPSILON * span.end.abs().max(span.length().abs());
        let reach = reach.copysign(span.length());
        let (mut has_grown, mut is_pole) = (false, false);
        for (t, aside) in [(times[0], times[0] - reach), (times[1], times[1] + reach)] {
            if (aside - span.start) * (span.end - aside) >= 0.0 {
                let [at, aside] = [t, aside].map(|t| self.value(event, t).abs());
                has_grown |= aside > CLEAR_CHANGE * fall;
                is_pole |= CLEAR_CHANGE * aside < at;
            }
        }
        if has_grown {
            return Some(fall);
        }
        (0..2).for_each(|k| self.read(times[k], k));
        let sides = [0, 1].map(|k| (times[k], &self.states[k][..]));
        (!is_pole && !self.events.wraps(event, sides)).then_some(0.0)
    }

    /// Whether a condition that leaves its band at this time has rested at zero, and is not just
    /// on its way from the zero that it started or fired at.
    pub fn has_rested(&mut self, event: usize, condition: &Condition, left: f64) -> bool {
        let (span, stay) = (self.stepper.span(), left - condition.arrived);
        let room = (span.end - left).abs();
        let later = left + (stay.abs() / SUDDEN).min(room).copysign(span.length());
        let [first, then] = [left, later].map(|t| self.value(event, t).abs());
        let back = (stay.abs() / SUDDEN).min((left - span.start).abs());
        let before = self.value(event, left - back.copysign(span.length()));
        let was_quiet = SUDDEN * (left - condition.quiet_until).abs() <= stay.abs()
            || SUDDEN * before.abs() <= condition.band;
        then > SUDDEN * first || (was_quiet && stay.abs() > SHORTEST_REST * span.length().abs())
    }
}
