//! Following a quantity through a run in constant memory: its extremes, its integrals and its
//! swings.
//!
//! Each step is cut into panels, on which a polynomial through a few samples stands for the
//! quantity. The code is written once, for one run or for lanes, and gives both the same bits.

// Indexed loops keep closures, which would lose the instruction set, out of the vector code.
#![allow(clippy::needless_range_loop)]

mod dense;
mod panel;
mod single;
mod swings;

use hooke_expr::Expression;
use hooke_simd::{Lanes, Mask, Math, Scalar, Simd, Vector, lanes_in};
use serde::{Deserialize, Serialize};

pub(crate) use self::dense::Dense;
use self::panel::{FIVE_NODES, NINE_NODES, Panel, Rule};
pub use self::single::SingleMeter;
use self::swings::{Point, Swings};

/// The shortest panel, as a share of a step. One so short is taken as it is.
const LEAST_SHARE: f64 = 1.0 / (1 << 30) as f64;
/// A jump takes about thirty halvings. After so many in a step, a panel's error counts as rounding
/// noise if it is below the first share of the quantity's terms, or if the panels so far have been
/// shorter than the second share of the step.
const MOST_HALVINGS: f64 = 200.0;
const ROUNDING: f64 = 1e-14;
const CRAWLING: f64 = 1.0 / (1 << 16) as f64;
/// Smaller numbers have lost digits.
const LEAST_NOISE: f64 = 1e-290;
/// A change counts as none below these shares of the quantity's range, and of its value.
const OF_THE_RANGE: f64 = 1e-10;
const OF_THE_VALUE: f64 = 1e-13;
/// An integral's error in a panel is a small part of the polynomial's, so it is allowed more.
const FOR_INTEGRALS: f64 = 100.0;

/// What a meter is to follow.
#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    pub expression: Expression,
    /// The time from which it counts.
    pub after: f64,
    pub wanted: Wanted,
}

impl Request {
    /// Whether they can share lanes.
    pub fn has_form_of(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|one| one.expression.over_its_components());
        self.wanted == other.wanted && own.0.has_form_of(&others.0) && own.1 == others.1
    }
}

/// What is to be exact in a `Reading`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wanted {
    pub least: bool,
    pub greatest: bool,
    pub integrals: bool,
    pub period: bool,
}

/// NaN stands for no value.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub least: f64,
    pub greatest: f64,
    pub mean: f64,
    pub rms: f64,
    pub period: f64,
}

/// A quantity within one step.
pub trait Signal<N> {
    fn sample(&mut self, times: &[N], values: &mut [N]);

    /// The largest of its terms, at the last sample.
    fn magnitude(&mut self) -> N;

    /// The width of what it may do unseen between the last samples.
    fn unseen(&mut self) -> Option<N> {
        None
    }
}

/// A kind of number whose instruction set can be entered, and whose lanes can be read.
pub(crate) trait Target: Math {
    fn enter<R>(self, work: impl FnOnce() -> R) -> R;

    fn lane(x: Self::N, lane: usize) -> f64;
}

impl<S: Simd> Target for Scalar<S> {
    #[inline(always)]
    fn enter<R>(self, work: impl FnOnce() -> R) -> R {
        self.0.vectorize(work)
    }

    #[inline(always)]
    fn lane(x: f64, _lane: usize) -> f64 {
        x
    }
}

impl<S: Simd, const K: usize> Target for Vector<S, K> {
    #[inline(always)]
    fn enter<R>(self, work: impl FnOnce() -> R) -> R {
        self.0.vectorize(work)
    }

    #[inline(always)]
    fn lane(x: Lanes<S, K>, lane: usize) -> f64 {
        x.get(lane)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Meter<N> {
    wanted: Wanted,
    /// An adaptive method's steps are long, and get the rule with more nodes.
    has_long_steps: bool,
    /// The time covered, and the integrals of the quantity and of its square, with the sign of
    /// time's direction.
    elapsed: N,
    area: N,
    squares: N,
    least: N,
    greatest: N,
    noise: N,
    /// The last point at which it moved, and the lanes in which that was up and down.
    last: Point<N>,
    rising: Mask,
    falling: Mask,
    /// Each lane's, if the period is wanted.
    swings: Vec<Swings>,
}

impl<N: hooke_simd::Number> Meter<N> {
    pub fn new<M: Math<N = N>>(m: M, wanted: Wanted, has_long_steps: bool) -> Self {
        let zero = m.splat(0.0);
        Self {
            wanted,
            has_long_steps,
            elapsed: zero,
            area: zero,
            squares: zero,
            least: m.splat(f64::INFINITY),
            greatest: m.splat(f64::NEG_INFINITY),
            noise: m.splat(LEAST_NOISE),
            last: Point::from([zero; 3]),
            rising: 0,
            falling: 0,
            swings: vec![Swings::default(); usize::from(wanted.period) * M::LANES],
        }
    }

    /// Starts a lane afresh.
    pub fn clear<M: Math<N = N>>(&mut self, m: M, lane: usize) {
        for (sum, start) in [
            (&mut self.elapsed, 0.0),
            (&mut self.area, 0.0),
            (&mut self.squares, 0.0),
            (&mut self.noise, LEAST_NOISE),
            (&mut self.least, f64::INFINITY),
            (&mut self.greatest, f64::NEG_INFINITY),
        ] {
            *sum = m.select(1 << lane, m.splat(start), *sum);
        }
        self.rising &= !(1 << lane);
        self.falling &= !(1 << lane);
        if let Some(swings) = self.swings.get_mut(lane) {
            *swings = Swings::default();
        }
    }

    /// Adds the time between `ends`, in these lanes.
    #[inline(never)]
    pub fn cover<M: Target<N = N>>(
        &mut self,
        m: M,
        lanes: Mask,
        ends: [N; 2],
        signal: &mut dyn Signal<N>,
    ) {
        m.enter(
            #[inline(always)]
            || match self.has_long_steps {
                true => self.cover_by((m, &NINE_NODES), lanes, ends, signal),
                false => self.cover_by((m, &FIVE_NODES), lanes, ends, signal),
            },
        );
    }

    /// A panel that is not resolved is halved, and the one after a resolved one is twice as long.
    #[inline(always)]
    fn cover_by<M: Target<N = N>, const PAIRS: usize>(
        &mut self,
        (m, rule): (M, &Rule<PAIRS>),
        mut lanes: Mask,
        [from, to]: [N; 2],
        signal: &mut dyn Signal<N>,
    ) {
        let (zero, one) = (m.splat(0.0), m.splat(1.0));
        let (mut done, mut share, mut halvings, mut ends) = (zero, one, zero, [from, to]);
        loop {
            let panel = Panel::sample((m, rule), ends, signal);
            let (least, greatest) = (
                m.min(self.least, panel.least),
                m.max(self.greatest, panel.greatest),
            );
            let negligible = m.mul_add(
                m.splat(OF_THE_RANGE),
                greatest - least,
                m.mul_add(m.splat(OF_THE_VALUE), m.abs(panel.middle), self.noise),
            );
            let mut passed = lanes & self.resolves(m, &panel, share, negligible);
            if passed != lanes {
                let failed = lanes & !passed;
                halvings = m.select(failed, halvings + one, halvings);
                if let doubted @ 1.. = failed & m.at_most(m.splat(MOST_HALVINGS), halvings) {
                    let is_noise = m.at_most(panel.error, m.splat(ROUNDING) * signal.magnitude())
                        | m.at_most(done, m.splat(CRAWLING) * halvings);
                    let more = m.mul_add(m.splat(8.0), panel.error, self.noise);
                    self.noise = m.select(doubted & is_noise, more, self.noise);
                }
                passed |= failed & m.at_most(share, m.splat(LEAST_SHARE));
            }
            if passed != 0 {
                self.least = m.select(passed, least, self.least);
                self.greatest = m.select(passed, greatest, self.greatest);
                self.add(m, passed, &panel, negligible, signal);
            }
            done = m.select(passed, done + share, done);
            lanes &= m.below(done, one);
            if lanes == 0 {
                return;
            }
            share = m.select(passed, share + share, m.splat(0.5) * share);
            share = m.min(share, one - done);
            ends = [
                m.select(passed, ends[1], ends[0]),
                m.mul_add(one - (done + share), from - to, to),
            ];
        }
    }

    /// The lanes in which a panel shows all that is wanted of it, or has no value.
    #[inline(always)]
    fn resolves<M: Math<N = N>, const PAIRS: usize>(
        &self,
        m: M,
        panel: &Panel<N, PAIRS>,
        share: N,
        negligible: N,
    ) -> Mask {
        let (wanted, mut lanes) = (self.wanted, M::ALL);
        let is_exact = panel.is_smooth | m.at_most(panel.error, negligible);
        if wanted.integrals {
            lanes = is_exact | m.at_most(panel.error * share, m.splat(FOR_INTEGRALS) * negligible);
        }
        if wanted.least || wanted.greatest || wanted.period {
            let is_simple = is_exact & panel.turns_at_most_once(m);
            lanes &= is_simple | m.at_most(panel.spread, negligible) | !self.may_matter(m, panel);
        }
        lanes | !m.within(&[panel.area], m.splat(f64::MAX))
    }

    /// The lanes in which a turning point within the panel could change what is wanted.
    #[inline(always)]
    fn may_matter<M: Math<N = N>, const PAIRS: usize>(
        &self,
        m: M,
        panel: &Panel<N, PAIRS>,
    ) -> Mask {
        if self.wanted.period {
            return M::ALL;
        }
        let (margin, mut lanes) = (m.mul_add(m.splat(0.25), panel.spread, panel.error), 0);
        if self.wanted.least {
            lanes |= m.below(panel.least - margin, self.least);
        }
        if self.wanted.greatest {
            lanes |= m.below(self.greatest, panel.greatest + margin);
        }
        lanes
    }

    #[inline(always)]
    fn add<M: Target<N = N>, const PAIRS: usize>(
        &mut self,
        m: M,
        lanes: Mask,
        panel: &Panel<N, PAIRS>,
        negligible: N,
        signal: &mut dyn Signal<N>,
    ) {
        let (zero, area) = (m.splat(0.0), self.area);
        if self.wanted.period {
            let start = Point::from([panel.ends[0], panel.at_ends[0], area]);
            self.last = start.or(m, lanes & m.at_most(m.abs(self.elapsed), zero), self.last);
            // An event may have made it jump.
            self.visit(m, lanes, start, negligible);
        }
        let turning = lanes & panel.turns(m) & self.may_matter(m, panel);
        if turning != 0 {
            let place = panel.turning_point(m);
            let (t, mut value) = (panel.time(m, place), [zero]);
            signal.sample(&[t], &mut value);
            self.least = m.select(turning, m.min(self.least, value[0]), self.least);
            self.greatest = m.select(turning, m.max(self.greatest, value[0]), self.greatest);
            if self.wanted.period {
                let turn = Point::from([t, value[0], area + panel.area_up_to(m, place)]);
                self.visit(m, turning, turn, negligible);
            }
        }
        let length = panel.ends[1] - panel.ends[0];
        self.elapsed = m.select(lanes, self.elapsed + length, self.elapsed);
        self.area = m.select(lanes, area + panel.area, area);
        self.squares = m.select(lanes, self.squares + panel.squares, self.squares);
        if self.wanted.period {
            let end = Point::from([panel.ends[1], panel.at_ends[1], self.area]);
            self.visit(m, lanes, end, negligible);
        }
    }

    /// Hands the last point to the swings, in the lanes in which it was a turning point.
    #[inline(always)]
    fn visit<M: Target<N = N>>(&mut self, m: M, lanes: Mask, point: Point<N>, negligible: N) {
        let change = point.value - self.last.value;
        let (rising, falling) = (
            lanes & m.below(negligible, change),
            lanes & m.below(change, -negligible),
        );
        let turned = rising & !self.rising | falling & !self.falling;
        if turned != 0 {
            self.note_turns::<M>(turned);
        }
        self.rising = rising | self.rising & !falling;
        self.falling = falling | self.falling & !rising;
        self.last = point.or(m, rising | falling, self.last);
    }

    #[inline(never)]
    fn note_turns<M: Target<N = N>>(&mut self, lanes: Mask) {
        for lane in lanes_in(lanes) {
            let range = M::lane(self.greatest, lane) - M::lane(self.least, lane);
            self.swings[lane].add(self.last.map(|x| M::lane(x, lane)), range);
        }
    }

    pub fn reading<M: Target<N = N>>(&self, _m: M, lane: usize) -> Reading {
        let [elapsed, area, squares, least, greatest] = [
            self.elapsed,
            self.area,
            self.squares,
            self.least,
            self.greatest,
        ]
        .map(|x| M::lane(x, lane));
        let (mean, last) = (area / elapsed, self.last.map(|x| M::lane(x, lane)));
        let known = |value: f64| if mean.is_finite() { value } else { f64::NAN };
        let period = |swings: &Swings| swings.period(last, [least, mean, greatest]);
        Reading {
            least: known(least),
            greatest: known(greatest),
            mean: known(mean),
            rms: known((squares / elapsed).sqrt()),
            period: known(self.swings.get(lane).and_then(period).unwrap_or(f64::NAN)),
        }
    }
}
