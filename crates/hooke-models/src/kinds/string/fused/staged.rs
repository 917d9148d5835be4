//! Stepping a stretch of a string that is uneven, stiff or nonlinear, stage by stage.
//!
//! Its points are its beads and one more on each side, which has no inverse mass and stands for an
//! end. The forces are worked out in one sweep down the rows, from what is carried in registers.

use hooke_simd::prelude::*;

use super::drives::Drives;
use super::long::{Tile, gather, scatter};
use crate::kinds::string::chain::Chain;
use crate::lattice::formula::Formula;

/// Rows kept before and after the points' own, for the neighbours in the next lane.
const MARGIN: usize = 2;

/// Heights, velocities, and the accelerations of RK4's first two stages.
type Row<S> = [<S as Simd>::f64s; 4];

pub struct Step {
    chain: Chain,
    formula: Formula,
    h: f64,
}

/// What differs only beside an end.
#[derive(Clone, Copy)]
struct Rule<V> {
    /// 1 if a link joins the point to the one before, and else 0.
    link: V,
    bending: V,
    drag: V,
    /// That times −h/2.
    half_drag: V,
    /// A kick adds so much of the acceleration at the velocity before it.
    gain: V,
}

pub struct StagedTile<S: Simd> {
    simd: S,
    rows: Vec<Row<S>>,
    /// Of each row: K over each point's share of the mass, and its place among the rules.
    weights: Vec<S::f64s>,
    places: Vec<u8>,
    rules: Vec<Rule<S::f64s>>,
    /// The first bead, the count and the step that those were made for.
    holds: (usize, usize, f64),
}

impl Step {
    fn rule(&self, bead: isize) -> [f64; 4] {
        let (chain, last) = (&self.chain, self.chain.beads as isize - 1);
        let is_bead = (0..=last).contains(&bead);
        let link = !(0..=last + 1).contains(&bead) || chain.has_link(bead as usize);
        let bending = match is_bead {
            true => chain.bending_at(bead as usize),
            false => chain.bending * f64::from(bead != -1 && bead != last + 1),
        };
        let drag = if is_bead {
            chain.drag_rate(bead as usize)
        } else {
            chain.damping
        };
        let ahead = if let Formula::Staggered = self.formula {
            self.h / 2.0
        } else {
            0.0
        };
        [
            f64::from(link),
            bending,
            drag,
            self.h / (1.0 + ahead * drag),
        ]
    }
}

impl<S: Simd> StagedTile<S> {
    #[inline(always)]
    fn height(&self) -> usize {
        (self.holds.1 + 2).div_ceil(S::f64s::LEN).max(MARGIN)
    }

    fn tabulate(&mut self, step: &Step) {
        let (simd, height, chain) = (self.simd, self.height(), &step.chain);
        let (first, last) = (self.holds.0 as isize, chain.beads as isize - 1);
        let of_row = |row: usize, value: &dyn Fn(isize) -> f64| {
            let bead = |lane: usize| first + (lane * height + row) as isize - MARGIN as isize - 1;
            S::f64s::from_fn(simd, |lane| value(bead(lane)))
        };
        let rule_of = |value: &dyn Fn(usize) -> S::f64s| Rule {
            link: value(0),
            bending: value(1),
            drag: value(2),
            half_drag: value(2) * (-step.h / 2.0),
            gain: value(3),
        };
        self.rules.clear();
        self.rules
            .push(rule_of(&|k| S::f64s::splat(simd, step.rule(-2)[k])));
        self.places.fill(0);
        for lane in 0..S::f64s::LEN {
            let beads = first + (lane * height) as isize - 1..;
            for (weight, bead) in self.weights[MARGIN..][..height].iter_mut().zip(beads) {
                weight[lane] = match (0..=last).contains(&bead) {
                    true => chain.stiffness / chain.mass_share(bead as usize),
                    false => 0.0,
                };
            }
        }
        for bead in [-1, 0, last, last + 1] {
            let row = (bead + 1 - first).rem_euclid(height as isize) as usize + MARGIN;
            // It may stand in a margin too.
            let rows = [row.wrapping_sub(height), row, row + height].into_iter();
            for row in rows.filter(|&row| row < height + 2 * MARGIN) {
                self.places[row] = self.rules.len() as u8;
                self.rules
                    .push(rule_of(&|k| of_row(row, &|bead| step.rule(bead)[k])));
            }
        }
    }

    #[inline(always)]
    fn take_steps<const IS_STIFF: bool, const IS_NONLINEAR: bool>(
        &mut self,
        step: &Step,
        has_ends: [bool; 2],
        drives: &Drives,
        steps: usize,
    ) {
        let (height, h, chain) = (self.height(), step.h, &step.chain);
        let count = height + 2 * MARGIN;
        let splat = |value: f64| S::f64s::splat(self.simd, value);
        let mut sweep = Sweep::<S, IS_STIFF, IS_NONLINEAR> {
            rows: &mut self.rows[..count],
            weights: &self.weights[..count],
            places: &self.places[..count],
            rules: &self.rules,
            nonlinearity: [splat(chain.alpha), splat(chain.beta)],
            fall: splat(-chain.gravity),
            h,
        };
        // Without gravity or a drive, an end stays where it was put.
        let ends = [0, 1].map(|side| {
            let point = side * (self.holds.1 + 1);
            (has_ends[side] && (chain.is_moved(side) || chain.gravity != 0.0))
                .then_some((MARGIN + point % height, point / height))
        });
        for number in 0..steps {
            let course = |side| drives.during(side, number).copied().unwrap_or_default();
            // An end is given the velocity and the accelerations that put it in its place at each
            // stage.
            for side in 0..2 {
                if let (Some((row, lane)), [start, middle, _]) = (ends[side], course(side)) {
                    sweep.rows[row][0][lane] = start;
                    sweep.rows[row][1][lane] = (middle - start) * (2.0 / h);
                }
            }
            sweep.fill_margins(0);
            if step.formula.is_kick_drift() {
                sweep.kick_and_drift();
                continue;
            }
            sweep.first_stages();
            for side in 0..2 {
                if let (Some((row, lane)), [start, middle, end]) = (ends[side], course(side)) {
                    sweep.rows[row][2][lane] = 0.0;
                    sweep.rows[row][3][lane] = ((end - middle) - (middle - start)) * (2.0 / h / h);
                }
            }
            sweep.fill_margins(2);
            sweep.last_stages();
        }
    }
}

impl<S: Simd> Tile<S> for StagedTile<S> {
    type Map = Step;

    fn map(chain: &Chain, formula: Formula, h: f64) -> Step {
        Step {
            chain: chain.clone(),
            formula,
            h,
        }
    }

    fn new(simd: S, most_beads: usize) -> Self {
        let (zero, rows) = (
            S::f64s::splat(simd, 0.0),
            most_beads / S::f64s::LEN + 3 * MARGIN,
        );
        Self {
            simd,
            rows: vec![[zero; 4]; rows],
            weights: vec![zero; rows],
            places: vec![0; rows],
            rules: Vec::new(),
            holds: (0, 0, f64::NAN),
        }
    }

    fn load(&mut self, step: &Step, first: usize, state: [&[f64]; 2]) {
        let wanted = (first, state[0].len(), step.h);
        if std::mem::replace(&mut self.holds, wanted) != wanted {
            self.tabulate(step);
        }
        let height = self.height();
        gather(self.simd, &mut self.rows[MARGIN..][..height], 1, state);
    }

    fn store(&self, skipped: usize, state: [&mut [f64]; 2]) {
        scatter::<S, 4>(&self.rows[MARGIN..][..self.height()], skipped + 1, state);
    }

    #[inline(always)]
    fn advance(&mut self, step: &Step, has_ends: [bool; 2], drives: &Drives, steps: usize) {
        match (step.chain.bending > 0.0, step.chain.is_linear()) {
            (false, true) => self.take_steps::<false, false>(step, has_ends, drives, steps),
            (false, false) => self.take_steps::<false, true>(step, has_ends, drives, steps),
            (true, true) => self.take_steps::<true, false>(step, has_ends, drives, steps),
            (true, false) => self.take_steps::<true, true>(step, has_ends, drives, steps),
        }
    }
}

/// What a sweep carries of one set of heights: that of the last row that it has read, the rise to
/// it, and the moment at the row before and the pull of the link before that.
#[derive(Clone, Copy)]
struct Front<V> {
    height: V,
    rise: V,
    moment: V,
    pull: V,
}

struct Sweep<'a, S: Simd, const IS_STIFF: bool, const IS_NONLINEAR: bool> {
    rows: &'a mut [Row<S>],
    weights: &'a [S::f64s],
    places: &'a [u8],
    rules: &'a [Rule<S::f64s>],
    nonlinearity: [S::f64s; 2],
    fall: S::f64s,
    h: f64,
}

impl<S: Simd, const IS_STIFF: bool, const IS_NONLINEAR: bool> Sweep<'_, S, IS_STIFF, IS_NONLINEAR> {
    /// For this vector of a row, and the next.
    #[inline(always)]
    fn fill_margins(&mut self, first: usize) {
        let height = self.rows.len() - 2 * MARGIN;
        for k in 0..MARGIN {
            for part in first..first + 2 {
                self.rows[k][part] = self.rows[height + k][part].shift_elements_right::<1>(0.0);
                self.rows[MARGIN + height + k][part] =
                    self.rows[MARGIN + k][part].shift_elements_left::<1>(0.0);
            }
        }
    }

    /// Reads the heights of the row after this rule's, and returns the net pull on the row before.
    #[inline(always)]
    fn feed(&self, front: &mut Front<S::f64s>, rule: &Rule<S::f64s>, height: S::f64s) -> S::f64s {
        let (old, [alpha, beta]) = (*front, self.nonlinearity);
        (front.height, front.rise) = (height, height - old.height);
        let factor = match IS_NONLINEAR {
            true => old
                .rise
                .mul_add(beta, alpha)
                .mul_add(old.rise * rule.link, rule.link),
            false => rule.link,
        };
        if IS_STIFF {
            let bend = front.rise - old.rise;
            front.moment = rule.bending * bend;
            front.pull = (-rule.bending).mul_add(bend, factor.mul_add(old.rise, old.moment));
        } else {
            front.pull = factor * old.rise;
        }
        front.pull - old.pull
    }

    /// Goes down the rows with N sets of heights, which follow from each row. `update` changes a
    /// row, given its net pulls and its weight. The sums are ordered so that little waits for those.
    #[inline(always)]
    fn run<const N: usize>(
        &mut self,
        heights: impl Fn(&Row<S>) -> [S::f64s; N],
        update: impl Fn(&mut Row<S>, [S::f64s; N], S::f64s, &Rule<S::f64s>),
    ) {
        let (count, rules, first) = (self.rows.len(), self.rules, heights(&self.rows[0]));
        let (weights, places) = (&self.weights[..count], &self.places[..count]);
        let any = first[0];
        let mut fronts = [Front {
            height: any,
            rise: any,
            moment: any,
            pull: any,
        }; N];
        for k in 0..N {
            fronts[k].height = first[k];
        }
        let mut rule = &rules[0];
        for row in 1..2 * MARGIN {
            rule = &rules[usize::from(places[row - 1])];
            let read = heights(&self.rows[row]);
            for k in 0..N {
                self.feed(&mut fronts[k], rule, read[k]);
            }
        }
        for row in 2 * MARGIN..count {
            let (own, mut pulls) = (rule, heights(&self.rows[row]));
            rule = &rules[usize::from(places[row - 1])];
            for k in 0..N {
                pulls[k] = self.feed(&mut fronts[k], rule, pulls[k]);
            }
            update(&mut self.rows[row - 2], pulls, weights[row - 2], own);
        }
    }

    #[inline(always)]
    fn kick_and_drift(&mut self) {
        let (h, fall) = (self.h, self.fall);
        self.run(
            #[inline(always)]
            |row| [row[0]],
            #[inline(always)]
            |[y, v, ..], [pull], weight, rule| {
                *v = pull
                    .mul_add(weight, (-rule.drag).mul_add(*v, fall))
                    .mul_add(rule.gain, *v);
                *y = v.mul_add(h, *y);
            },
        );
    }

    /// The heights of RK4's first two stages follow from the state alone.
    #[inline(always)]
    fn first_stages(&mut self) {
        let (half, fall) = (self.h / 2.0, self.fall);
        self.run(
            #[inline(always)]
            |&[y, v, ..]| [y, v.mul_add(half, y)],
            #[inline(always)]
            |[_, v, a1, a2], pulls, weight, rule| {
                let rest = (-rule.drag).mul_add(*v, fall);
                *a1 = pulls[0].mul_add(weight, rest);
                *a2 = a1.mul_add(rule.half_drag, pulls[1].mul_add(weight, rest));
            },
        );
    }

    /// Those of the last two follow from the first two's accelerations.
    #[inline(always)]
    fn last_stages(&mut self) {
        let (h, half, sixth, fall) = (self.h, self.h / 2.0, self.h / 6.0, self.fall);
        self.run(
            #[inline(always)]
            |&[y, v, a1, a2]| {
                [
                    a1.mul_add(half, v).mul_add(half, y),
                    a2.mul_add(half, v).mul_add(h, y),
                ]
            },
            #[inline(always)]
            |[y, v, a1, a2], pulls, weight, rule| {
                let rest = (-rule.drag).mul_add(*v, fall);
                let a3 = pulls[0].mul_add(weight, a2.mul_add(rule.half_drag, rest));
                let (early, twice) = (*a1 + *a2, a3 + a3);
                let a4 = pulls[1].mul_add(weight, twice.mul_add(rule.half_drag, rest));
                *y = (early + a3).mul_add(sixth, *v).mul_add(h, *y);
                *v = ((early + *a2 + twice) + a4).mul_add(sixth, *v);
            },
        );
    }
}
