//! Bounds on a function's values over an interval, and whether it is smooth there.
//!
//! Smooth means near a parabola: free of kinks, and narrow beside the distance to any pole and
//! beside any period. The bounds are not rounded outward.

use std::f64::consts::{FRAC_PI_2, PI};

use crate::function::{Binary, Unary};
use crate::table::{Lookup, Table};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

impl Interval {
    const ALL: Self = Self::new(f64::NEG_INFINITY, f64::INFINITY);

    const fn new(low: f64, high: f64) -> Self {
        Self { low, high }
    }

    /// The least one that holds these values. If one is not a number, it holds all.
    pub fn around<const N: usize>(values: [f64; N]) -> Self {
        let low = values.into_iter().fold(f64::INFINITY, f64::min);
        let high = values.into_iter().fold(f64::NEG_INFINITY, f64::max);
        match values.iter().any(|value| value.is_nan()) {
            true => Self::ALL,
            false => Self::new(low, high),
        }
    }

    /// What a smooth function may cover, given its values at these shares of the way, of which the
    /// first is 0 and the last is 1.
    pub fn of_samples(values: [f64; 4], shares: [f64; 4]) -> Self {
        let off_chord = |k: usize| values[k] - values[0] - shares[k] * (values[3] - values[0]);
        // A parabola passes its samples by under a quarter of this.
        Self::around(values).widened(off_chord(1).abs().max(off_chord(2).abs()))
    }

    pub fn widened(self, margin: f64) -> Self {
        Self::around([self.low - margin, self.high + margin])
    }

    pub fn has_zero(self) -> bool {
        self.low <= 0.0 && 0.0 <= self.high
    }

    /// The part of it that lies in another.
    pub fn within(self, other: Self) -> Self {
        let clamp = |x: f64| x.max(other.low).min(other.high);
        Self::new(clamp(self.low), clamp(self.high))
    }

    pub fn width(self) -> f64 {
        self.high - self.low
    }

    /// The least size of its values.
    pub fn gap(self) -> f64 {
        self.low.max(-self.high).max(0.0)
    }

    fn sizes(self) -> Self {
        Self::new(self.gap(), self.high.max(-self.low))
    }

    /// Under a monotonic function.
    fn map(self, function: impl Fn(f64) -> f64) -> Self {
        Self::around([self.low, self.high].map(function))
    }

    /// Under a function that is monotonic in each argument.
    fn corners(self, other: Self, function: impl Fn(f64, f64) -> f64) -> Self {
        let (a, b) = (self, other);
        let corners = [
            (a.low, b.low),
            (a.low, b.high),
            (a.high, b.low),
            (a.high, b.high),
        ];
        Self::around(corners.map(|(a, b)| function(a, b)))
    }
}

const POSITIVE: Interval = Interval::new(0.0, f64::INFINITY);
const UNIT: Interval = Interval::new(-1.0, 1.0);

impl Unary {
    /// Its bounds, and whether it is smooth.
    pub(crate) fn enclose(self, x: Interval) -> (Interval, bool) {
        let (monotonic, width) = (|x: Interval| x.map(|x| self.apply(x)), x.width());
        match self {
            Self::Negate => (monotonic(x), true),
            Self::Abs => (x.sizes(), x.low >= 0.0 || x.high <= 0.0),
            Self::Sign | Self::Positive => (monotonic(x), !x.has_zero()),
            Self::Floor | Self::Ceil | Self::Round => (monotonic(x), false),
            Self::Cbrt => (monotonic(x), width <= x.gap()),
            Self::Log1p => (
                monotonic(x.within(Interval::new(-1.0, f64::INFINITY))),
                width <= x.low + 1.0,
            ),
            Self::Acosh => (
                monotonic(x.within(Interval::new(1.0, f64::INFINITY))),
                width <= x.low - 1.0,
            ),
            // Its slope is at most 1.
            Self::Sin | Self::Cos => (monotonic(x).widened(width / 2.0).within(UNIT), width <= 1.5),
            Self::Tan => {
                let branch = |x: f64| (x / PI).round();
                let room = FRAC_PI_2 - x.map(|x| x - PI * branch(x)).sizes().high;
                match branch(x.low) == branch(x.high) {
                    true => (monotonic(x), width <= room),
                    false => (Interval::ALL, false),
                }
            }
            Self::Asin | Self::Acos | Self::Atanh => {
                (monotonic(x.within(UNIT)), width <= 1.0 - x.sizes().high)
            }
            Self::Atan | Self::Tanh | Self::Erf | Self::Asinh => {
                (monotonic(x), width <= x.gap().max(1.0))
            }
            Self::Exp | Self::Expm1 | Self::Sinh => (monotonic(x), width <= 1.5),
            Self::Cosh => (monotonic(x.sizes()), width <= 1.5),
            Self::Ln | Self::Log10 | Self::Log2 | Self::Sqrt => {
                (monotonic(x.within(POSITIVE)), width <= x.gap())
            }
        }
    }
}

impl Binary {
    /// Its bounds, and whether it is smooth.
    pub(crate) fn enclose(self, a: Interval, b: Interval) -> (Interval, bool) {
        let corners = |a: Interval| a.corners(b, |a, b| self.apply(a, b));
        match self {
            Self::Add | Self::Subtract | Self::Multiply => (corners(a), true),
            Self::Divide if b.has_zero() => (Interval::ALL, false),
            Self::Divide => (corners(a), b.width() <= b.gap()),
            Self::Power => {
                let (power, is_whole) = (b.low, b.width() == 0.0 && b.low.fract() == 0.0);
                let is_narrow = a.width() * b.sizes().high.max(1.0) <= a.gap()
                    && b.width() * a.sizes().map(f64::ln).sizes().high <= 1.0;
                let bounds = match is_whole {
                    true if power % 2.0 == 0.0 => corners(a.sizes()),
                    true if power < 0.0 && a.has_zero() => Interval::ALL,
                    true => corners(a),
                    false => corners(a.within(POSITIVE)),
                };
                (bounds, is_narrow || (is_whole && power >= 0.0))
            }
            Self::Atan2 if a.has_zero() && b.low <= 0.0 => (Interval::new(-PI, PI), false),
            Self::Atan2 => (corners(a), a.width().max(b.width()) <= a.gap().max(b.gap())),
            Self::Min | Self::Max => (corners(a), a.high <= b.low || b.high <= a.low),
            Self::Gate => (Interval::around([0.0, b.low, b.high]), !a.has_zero()),
            Self::When if a.sizes().high == 0.0 => (a, true),
            Self::When if a.has_zero() => (Interval::around([0.0, b.low, b.high]), false),
            Self::When => (b, true),
            Self::Mod => match a.corners(b, |a, b| (a / b).floor()) {
                turns if turns.width() == 0.0 && !b.has_zero() => (corners(a), true),
                _ => (Interval::around([0.0, b.low, b.high]), false),
            },
            Self::Less | Self::AtMost => (corners(a), false),
            Self::Equal if a.high < b.low || b.high < a.low => (Interval::new(0.0, 0.0), true),
            Self::Equal if a.width() + b.width() > 0.0 => (Interval::new(0.0, 1.0), false),
            Self::Equal => (corners(a), true),
            Self::And | Self::Or => (a.sizes().corners(b.sizes(), |a, b| self.apply(a, b)), false),
        }
    }
}

impl Table {
    /// It is smooth only where it has one value.
    pub(crate) fn enclose(&self, lookup: Lookup, x: Interval) -> Interval {
        if lookup == Lookup::Piece {
            return x.map(|x| self.look_up(lookup, x));
        }
        let pieces = x.low as usize..=(x.high as usize).min(self.knots.len());
        let values = pieces.map(|piece| self.look_up(lookup, piece as f64));
        let bounds = values.map(|value| Interval::new(value, value));
        bounds
            .reduce(|a, b| Interval::new(a.low.min(b.low), a.high.max(b.high)))
            .unwrap_or(Interval::ALL)
    }
}
