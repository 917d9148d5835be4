//! What is known of one condition, and what its samples show.

use serde::{Deserialize, Serialize};

use super::history::History;
use super::{Crossing, SAMPLES};
use crate::engine::clears_zero;
use crate::formula::SCALAR;

/// A parabola that stands b off its chord is monotonic if it changes by 4b, and the inner samples
/// show at least 0.8b. So 5 would do for a parabola, and the rest is for the higher terms.
const CHANGE_OVER_BEND: f64 = 8.0;
/// Likewise it misses zero if its ends clear that by b, for which 1.25 would do.
const CLEARANCE_OVER_BEND: f64 = 4.0;
/// A condition is read again a few roundings from its zero, after a restart. It counts as zero
/// within so many.
pub const BAND_ROUNDINGS: f64 = 16.0;
/// A condition that leaves zero at once grows as a power of the time, and by under 8 times in an
/// eighth of the time, for any power up to 15. One that has rested there grows by more.
pub const SUDDEN: f64 = 8.0;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Condition {
    /// Its value where the scan stands, and at the other samples of the piece ahead.
    pub values: [f64; 4],
    /// Its value at the sample before.
    pub earlier: f64,
    /// Its sign, or 0 while it is at zero.
    pub side: f64,
    /// While it is at zero, values within this are rounding.
    pub band: f64,
    /// When it came to zero, and when it was last seen to be still there.
    pub arrived: f64,
    pub quiet_until: f64,
    /// The sign that it was about to take when another event changed the state, or 0.
    pub heading: f64,
    /// Its next firing within the piece.
    pub due: Option<Due>,
    pub history: History,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Due {
    pub time: f64,
    /// The sign that it passes toward.
    pub toward: f64,
    /// The band that it has from then on.
    pub band: f64,
}

impl Condition {
    /// Whether the samples of the piece show it to be far from zero or monotonic, for the amount
    /// that it bends.
    pub fn is_resolved(&self) -> bool {
        let [start, early, late, end] = self.values;
        let off_chord = |k: usize| (self.values[k] - start - SAMPLES[k] * (end - start)).abs();
        let bend = off_chord(1).max(off_chord(2));
        // A kink that reaches zero can hide beside an end. The line through the inner samples
        // reaches zero then too, and the end does not.
        let line = |k: usize| {
            early + (late - early) * (SAMPLES[k] - SAMPLES[1]) / (SAMPLES[2] - SAMPLES[1])
        };
        let may_turn_back = |k: usize, inner: f64| {
            let side = inner.signum();
            side * self.values[k] > self.band && side * line(k) < 0.0 && start * end > 0.0
        };
        let is_plain = CHANGE_OVER_BEND * bend <= (end - start).abs()
            && !may_turn_back(0, early)
            && !may_turn_back(3, late);
        is_plain
            || clears_zero(SCALAR, [start, end], CLEARANCE_OVER_BEND * bend) != 0
            || bend <= self.band / BAND_ROUNDINGS
    }

    /// The sign toward which it passes zero, or leaves it, on the way to this value, if that is a
    /// way that counts.
    pub fn passes_toward(&self, value: f64, crossing: Crossing) -> Option<f64> {
        let toward = match self.side {
            0.0 if value.abs() > self.band => value.signum(),
            side if value * side <= 0.0 => -side,
            _ => 0.0,
        };
        crossing.counts(toward).then_some(toward)
    }

    /// Moves on to a new value. Returns false if its firings have piled up.
    pub fn pass(&mut self, t: f64, value: f64) -> bool {
        self.earlier = std::mem::replace(&mut self.values[0], value);
        if value.abs() > self.band {
            (self.side, self.band, self.heading) = (value.signum(), 0.0, 0.0);
            return self.history.leave(self.side);
        }
        if std::mem::take(&mut self.side) != 0.0 {
            self.arrive(t);
        } else if SUDDEN * value.abs() <= self.band {
            self.quiet_until = t;
        }
        true
    }

    pub fn arrive(&mut self, t: f64) {
        (self.side, self.heading, self.arrived, self.quiet_until) = (0.0, 0.0, t, t);
    }
}
