//! The mean period of a quantity's main swing, from its turning points.
//!
//! A swing is timed where a step between its two ends would enclose the same area. That time moves
//! little with a ripple, and is sharp even where the crest is flat.

use hooke_simd::{Mask, Math};
use serde::{Deserialize, Serialize};

/// A reversal by this share of the range is a swing, and any other may be a ripple.
const LARGE: f64 = 0.4;
/// Smaller ones are never counted. A dying oscillation is followed down to them.
const SMALL: f64 = 1e-4;
/// There is no ripple if every swing comes within this share of the range of passing the mean.
const NEAR_THE_MEAN: f64 = 0.02;
/// A range below this share of the value is the integrator's error.
const STEADY: f64 = 1e-8;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Point<N> {
    t: N,
    pub value: N,
    /// The integral up to it.
    area: N,
}

impl<N> From<[N; 3]> for Point<N> {
    #[inline(always)]
    fn from([t, value, area]: [N; 3]) -> Self {
        Self { t, value, area }
    }
}

impl<N: Copy> Point<N> {
    /// Itself in these lanes, and `other` in the rest.
    #[inline(always)]
    pub fn or<M: Math<N = N>>(self, m: M, lanes: Mask, other: Self) -> Self {
        Self {
            t: m.select(lanes, self.t, other.t),
            value: m.select(lanes, self.value, other.value),
            area: m.select(lanes, self.area, other.area),
        }
    }

    #[inline(always)]
    pub fn map(&self, lane: impl Fn(N) -> f64) -> Point<f64> {
        Point::from([lane(self.t), lane(self.value), lane(self.area)])
    }
}

/// Evenly recurring moments.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Marks {
    count: u64,
    first: f64,
    last: f64,
}

impl Marks {
    fn add(&mut self, t: f64) {
        self.first = if self.count == 0 { t } else { self.first };
        (self.count, self.last) = (self.count + 1, t);
    }
}

fn mean_interval(all: &[Marks; 2]) -> Option<f64> {
    let intervals: u64 = all.iter().map(|marks| marks.count.saturating_sub(1)).sum();
    let time: f64 = all.iter().map(|marks| marks.last - marks.first).sum();
    (intervals > 0).then(|| time.abs() / intervals as f64)
}

/// Counts the reversals that are larger than a threshold, which grows with the range.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Counter {
    /// The start or the last crest, and whether it is known to be a crest of the swing.
    from: Point<f64>,
    is_from_a_crest: bool,
    /// The farthest point since.
    to: Point<f64>,
    is_falling: bool,
    /// The least swing that has been counted.
    least: Option<f64>,
    /// Of the rises and the falls; and of their ends, which serve where those are too few.
    swings: [Marks; 2],
    crests: [Marks; 2],
    /// The lowest top, and the highest bottom.
    inner: [Option<f64>; 2],
}

impl Counter {
    #[inline]
    fn add(&mut self, point: Point<f64>, threshold: f64) {
        let sign = if self.is_falling { -1.0 } else { 1.0 };
        let gain = sign * (point.value - self.to.value);
        if gain < -threshold {
            self.end_swing(threshold);
        } else if gain <= 0.0 {
            return;
        }
        self.to = point;
    }

    #[inline]
    fn end_swing(&mut self, threshold: f64) {
        let (from, to, side) = (self.from, self.to, usize::from(self.is_falling));
        let size = (to.value - from.value).abs();
        // What was counted before the range was known may have been a ripple.
        if self.least.unwrap_or(size).min(size) < threshold {
            *self = Self::default();
        } else if self.is_from_a_crest {
            let excess = to.area - from.area - from.value * (to.t - from.t);
            self.swings[side].add(to.t - excess / (to.value - from.value));
        }
        (self.from, self.is_from_a_crest, self.is_falling) = (to, size >= threshold, side == 0);
        if self.is_from_a_crest {
            self.least = Some(self.least.map_or(size, |least| least.min(size)));
            self.crests[side].add(to.t);
            let sign = if side == 0 { 1.0 } else { -1.0 };
            let is_inner = self.inner[side].is_none_or(|level| sign * to.value < sign * level);
            self.inner[side] = if is_inner {
                Some(to.value)
            } else {
                self.inner[side]
            };
        }
    }

    fn period(&self) -> Option<f64> {
        mean_interval(&self.swings).or_else(|| mean_interval(&self.crests))
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Swings {
    /// Of the large reversals, and of all. None before the first point.
    counters: Option<[Counter; 2]>,
}

impl Swings {
    /// The start, and then each turning point, with the range so far.
    pub fn add(&mut self, point: Point<f64>, range: f64) {
        let at_the_start = || Counter {
            from: point,
            to: point,
            ..Counter::default()
        };
        let [large, all] = self
            .counters
            .get_or_insert_with(|| [at_the_start(), at_the_start()]);
        large.add(point, LARGE * range);
        all.add(point, SMALL * range);
    }

    pub fn period(&self, last: Point<f64>, [least, mean, greatest]: [f64; 3]) -> Option<f64> {
        let (mut whole, range) = (self.clone(), greatest - least);
        whole.add(last, range);
        let [large, all] = whole.counters.filter(|_| range > STEADY * mean.abs())?;
        let [top, bottom] = all.inner.map(|level| level.unwrap_or(mean));
        let has_ripple = (mean - top).max(bottom - mean) > NEAR_THE_MEAN * range;
        // With no large reversal, the quantity drifts, and swings about its drift.
        let is_stale = large.least.is_none_or(|least| least < LARGE * range);
        match has_ripple && !is_stale {
            true => large.period(),
            false => all.period(),
        }
    }
}
