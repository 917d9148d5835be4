//! Finding when a block starts or stops.
//!
//! A guard is positive until then: a slider's speed, or the further pull that a stuck block would
//! withstand.

use hooke_ode::engine::{Span, ZeroSearch};
use serde::{Deserialize, Serialize};

/// An adaptive step spans at most a radian of the fastest mode. Over a sixth of that, as over a
/// fixed step, a guard is close to a parabola.
const PARTS_OF_AN_ADAPTIVE_STEP: u32 = 6;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Switch {
    Stop(usize),
    Start(usize),
    /// The driver alone pulls a block loose.
    Due,
}

/// The stretches of a step that are searched one by one.
pub fn parts(step: Span, is_adaptive: bool) -> impl Iterator<Item = Span> {
    let count = if is_adaptive {
        PARTS_OF_AN_ADAPTIVE_STEP
    } else {
        1
    };
    let time = move |part: u32| match part == count {
        true => step.end,
        false => step.start + step.length() * f64::from(part) / f64::from(count),
    };
    (0..count).map(move |part| Span {
        start: time(part),
        end: time(part + 1),
    })
}

/// From a guard's values at the start, the middle and the end: the share of the stretch at which it
/// is least, if it may dip through zero there and come back.
#[inline]
pub fn dip([start, middle, end]: [f64; 3]) -> Option<f64> {
    // The parabola is start + (end − start)·θ − 4·sag·θ·(1 − θ), so it is above both ends − sag.
    let sag = (start + end) / 2.0 - middle;
    (start.min(end) < 2.0 * sag && (end - start).abs() < 4.0 * sag)
        .then(|| 0.5 - (end - start) / (8.0 * sag))
}

/// What a guard does within a stretch.
pub enum Guard {
    Holds,
    FallsAt(f64),
    NeverPositive,
}

impl Guard {
    /// `has_fallen` tells whether it has at the end, where it is `at_end`.
    pub fn over(
        span: Span,
        guard: impl Fn(f64) -> f64,
        (at_end, has_fallen): (f64, bool),
        search: &mut ZeroSearch<()>,
    ) -> Self {
        let (time, at_start) = (
            |share| span.start + share * span.length(),
            guard(span.start),
        );
        let (end, at_end) = match has_fallen {
            true => (span.end, at_end),
            false => match dip([at_start, guard(time(0.5)), at_end]).map(time) {
                Some(lowest) if at_start > 0.0 && guard(lowest) < 0.0 => (lowest, guard(lowest)),
                _ => return Self::Holds,
            },
        };
        search.begin(Span { end, ..span });
        search.locate((), guard, [at_start, at_end]);
        search
            .zeros()
            .first()
            .map_or(Self::NeverPositive, |zero| Self::FallsAt(zero.0))
    }

    /// `otherwise` is the time if it is never positive.
    pub fn time(self, otherwise: f64) -> Option<f64> {
        match self {
            Self::Holds => None,
            Self::FallsAt(time) => Some(time),
            Self::NeverPositive => Some(otherwise),
        }
    }
}
