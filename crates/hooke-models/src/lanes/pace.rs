//! Which members of adaptive lanes would do better singly.

use hooke_ode::engine::{Span, may_never_finish};
use hooke_simd::Mask;

use super::PACK_COST;

/// A check costs about a trial.
pub const TRIALS_BETWEEN_CHECKS: u64 = 256;

/// How far one lane's member has come.
#[derive(Clone, Copy)]
pub struct Pace {
    /// Of its whole run.
    pub span: Span,
    /// Its time at the last check.
    checked: Option<f64>,
    /// The count of trials at which it came.
    since: u64,
}

impl Pace {
    pub fn new(span: Span, tried: u64) -> Self {
        Self {
            span,
            checked: None,
            since: tried,
        }
    }
}

/// Given each busy lane with its time. Returns those that crawl; or all, if the last few members
/// would be done sooner singly, from their start.
pub fn slow_lanes<'a>(
    busy: impl Iterator<Item = (usize, f64, &'a mut Pace)>,
    tried: u64,
    all: Mask,
) -> Mask {
    let (mut lanes, mut crawling, mut work_singly, mut work_here) = (0, 0, 0.0, 0.0_f64);
    for (
        lane,
        now,
        Pace {
            span,
            checked,
            since,
        },
    ) in busy
    {
        let tried = (tried - *since) as f64;
        let remaining = |trials: f64, from: f64| trials * ((span.end - now) / (now - from)).abs();
        let lately = checked
            .replace(now)
            .map(|from| remaining(TRIALS_BETWEEN_CHECKS as f64, from));
        crawling |= Mask::from(lately.is_some_and(may_never_finish)) << lane;
        lanes |= 1 << lane;
        let remaining = remaining(tried, span.start);
        (work_singly, work_here) = (
            work_singly + tried + remaining,
            work_here.max(PACK_COST * remaining),
        );
    }
    // While the lanes are full, more members may be waiting to fill them.
    if lanes != all && work_singly < work_here {
        lanes
    } else {
        crawling
    }
}
