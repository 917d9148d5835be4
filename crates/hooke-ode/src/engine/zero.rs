//! The one way to locate a zero: for events, for friction's starts and stops, and for thresholds.
//!
//! A guard is a function of time that is positive until something happens.

use hooke_simd::{Mask, Math};

use super::Span;

/// A guard that starts at zero is tried at ½, ¼, … of the span, down to a billionth of it.
const HALVINGS: i32 = 29;

/// The zeros of some guards within a span of time, each under a key.
pub struct ZeroSearch<K> {
    span: Span,
    found: Vec<(f64, K)>,
}

impl<K> Default for ZeroSearch<K> {
    fn default() -> Self {
        Self {
            span: Span::at(0.0),
            found: Vec::new(),
        }
    }
}

impl<K: Copy> ZeroSearch<K> {
    pub fn begin(&mut self, span: Span) {
        self.span = span;
        self.found.clear();
    }

    /// Adds a zero whose time is known.
    pub fn add(&mut self, key: K, time: f64) {
        self.found.push((time, key));
    }

    /// Adds the zero that `bracket` finds. Returns whether there is one.
    pub fn locate(&mut self, key: K, guard: impl FnMut(f64) -> f64, values: [f64; 2]) -> bool {
        let found = bracket(self.span, guard, values);
        found.map(|[_, far]| self.add(key, far.0)).is_some()
    }

    /// In the order that they are reached. Those at one time keep the order in which they were
    /// added.
    pub fn zeros(&mut self) -> &[(f64, K)] {
        let direction = self.span.length().signum();
        self.found
            .sort_by(|a, b| (a.0 * direction).total_cmp(&(b.0 * direction)));
        &self.found
    }
}

/// The neighbouring times on either side of a guard's zero, each with its value, given its values
/// at the span's start and end. The last is not positive. None if it is never seen to be positive.
pub(super) fn bracket(
    Span { start, end }: Span,
    mut guard: impl FnMut(f64) -> f64,
    [first, last]: [f64; 2],
) -> Option<[(f64, f64); 2]> {
    let inner = (1..=HALVINGS)
        .map(|k| start + (end - start) * 0.5_f64.powi(k))
        .map(|t| (t, guard(t)));
    let near = [(start, first)]
        .into_iter()
        .chain(inner)
        .find(|&(_, value)| value > 0.0)?;
    Some(narrow(guard, near, (end, last)))
}

/// The lanes in which both values lie on one side of zero, by at least `margin`.
#[inline(always)]
pub fn clears_zero<M: Math>(m: M, [a, b]: [M::N; 2], margin: M::N) -> Mask {
    (m.at_most(margin, a) & m.at_most(margin, b)) | (m.at_most(a, -margin) & m.at_most(b, -margin))
}

/// Narrows a zero of `f` to rounding, from `near`, where f > 0, and `far`, where f ≤ 0. Each is a
/// time with its value, and so is each end of the bracket that comes back.
///
/// It is regula falsi with the Illinois rule, and bisection whenever three rounds have not halved
/// the bracket, so a kink or a jump costs a bounded number of evaluations.
pub fn narrow(
    mut f: impl FnMut(f64) -> f64,
    mut near: (f64, f64),
    mut far: (f64, f64),
) -> [(f64, f64); 2] {
    let resolution = f64::EPSILON * near.0.abs().max(far.0.abs());
    let (mut near_weight, mut far_weight) = (near.1, far.1);
    let mut moved_near = None;
    let mut earlier_width = f64::INFINITY;
    for round in 1.. {
        let width = (far.0 - near.0).abs();
        let mut fraction = near_weight / (near_weight - far_weight);
        if round % 3 == 0 {
            fraction = if width > earlier_width / 2.0 {
                0.5
            } else {
                fraction
            };
            earlier_width = width;
        }
        // At least a rounding error from either end, so that a converged end brings the other one
        // to it.
        let margin = (resolution / width).min(0.5);
        let fraction = if fraction.is_nan() {
            0.5
        } else {
            fraction.clamp(margin, 1.0 - margin)
        };
        let t = near.0 + fraction * (far.0 - near.0);
        if width <= resolution / 2.0 || t == near.0 || t == far.0 {
            break;
        }
        let value = f(t);
        let is_near = value > 0.0;
        let other_factor = if moved_near.replace(is_near) == Some(is_near) {
            0.5
        } else {
            1.0
        };
        if is_near {
            (near, near_weight, far_weight) = ((t, value), value, far_weight * other_factor);
        } else {
            (far, far_weight, near_weight) = ((t, value), value, near_weight * other_factor);
        }
    }
    [near, far]
}
