//! The vector code of one step on some rows of a sheet.

use std::sync::Arc;

use glam::DVec3;
use hooke_simd::prelude::*;
use hooke_simd::{Arithmetic, Lanes, Math, Vector};

use super::{LINK_PATTERNS, Sheet, Strips};
use crate::network::Network;
use crate::network::contact::Placed;
use crate::network::decay;
use crate::network::grab::PointerGrab;
use crate::network::tethers::limit_to_tethers;
use crate::network::triple::{TINY, dot, less, moved};

/// How far behind the row that is being moved each pattern's first row is corrected.
pub const LAGS: [usize; 6] = [0, 2, 1, 1, 2, 3];

type Cell<S> = [Strips<S>; 3];

/// Which of the plan's tables serve a row.
pub struct RowTables {
    pub freedom: usize,
    /// For each pattern whose first row it is.
    pub shares: [Option<usize>; 6],
}

/// All that a step reads.
pub struct Plan<S: Simd> {
    pub m: Vector<S, 1>,
    pub network: Arc<Network>,
    pub sheet: Sheet,
    pub slots: usize,
    pub h: f64,
    pub rows: Vec<RowTables>,
    /// Each end's share of a link's correction.
    pub shares: Vec<Vec<[Strips<S>; 2]>>,
    /// 1, or 0 for a pin and a spare lane.
    pub freedoms: Vec<Vec<[Strips<S>; 1]>>,
    /// These are empty if there are none.
    pub tethers: Vec<[Strips<S>; 8]>,
    pub air: Vec<Cell<S>>,
    pub solids: Vec<Placed>,
    pub grab: Option<PointerGrab>,
}

pub struct Band<'a, S: Simd> {
    pub plan: &'a Plan<S>,
    pub first_row: usize,
    pub x: &'a mut [Cell<S>],
    pub other: &'a mut [Cell<S>],
}

impl<S: Simd> Plan<S> {
    /// Ends a step for one vector of particles: returns their places and velocities.
    #[inline(always)]
    fn settle(
        &self,
        cell: usize,
        freedom: Strips<S>,
        mut x: Cell<S>,
        before: Cell<S>,
    ) -> [Cell<S>; 2] {
        let m = self.m;
        if let Some(&[a, b, c, d, e, f, g, h]) = self.tethers.get(cell) {
            x = limit_to_tethers(m, x, [[a, b, c, d], [e, f, g, h]]);
        }
        let mut step = less::<Vector<S, 1>>(x, before);
        for solid in &self.solids {
            [x, step] = solid.repel(m, freedom, [x, step]);
        }
        let rate = m.splat(1.0 / self.h);
        [x, [step[0] * rate, step[1] * rate, step[2] * rate]]
    }
}

/// The link's span, and the part of it that is too much.
#[inline(always)]
fn excess<S: Simd>(
    m: Vector<S, 1>,
    a: Cell<S>,
    b: Cell<S>,
    rest: Strips<S>,
) -> (Cell<S>, Strips<S>) {
    let span = less::<Vector<S, 1>>(a, b);
    (
        span,
        m.mul_add(
            -rest,
            m.inverse_sqrt(dot(m, span, span, TINY)),
            m.splat(1.0),
        ),
    )
}

/// The links from each of `first` to the same place in `second`.
#[inline(always)]
fn correct_each<S: Simd>(
    m: Vector<S, 1>,
    first: &mut [Cell<S>],
    second: &mut [Cell<S>],
    shares: &[[Strips<S>; 2]],
    rest: Strips<S>,
) {
    for ((a, b), &[share_a, share_b]) in first.iter_mut().zip(second).zip(shares) {
        let (span, excess) = excess(m, *a, *b, rest);
        (*a, *b) = (
            moved(m, *a, -(excess * share_a), span),
            moved(m, *b, excess * share_b, span),
        );
    }
}

impl<S: Simd> Band<'_, S> {
    /// Ends the last step, if `is_under_way`, and takes all of the next but the links between bands
    /// and its end.
    pub fn sweep(mut self, is_under_way: bool) {
        self.plan.m.0.vectorize(
            #[inline(always)]
            || {
                let height = self.x.len() / self.plan.slots;
                for front in 0..height + 3 {
                    if front < height {
                        self.advance(front, is_under_way);
                    }
                    for pattern in 0..6 {
                        if let Some(row) = front
                            .checked_sub(LAGS[pattern])
                            .filter(|row| row + LINK_PATTERNS[pattern].height() < height)
                        {
                            self.correct(pattern, row);
                        }
                    }
                }
            },
        );
    }

    /// Corrects the links between bands. This band must be the whole sheet.
    pub fn correct_between_bands(mut self) {
        self.plan.m.0.vectorize(
            #[inline(always)]
            || {
                for (pattern, row) in self.plan.sheet.links_between_bands() {
                    self.correct(pattern, row);
                }
            },
        );
    }

    pub fn finish(self) {
        let Self {
            plan,
            first_row,
            x,
            other,
        } = self;
        plan.m.0.vectorize(
            #[inline(always)]
            || {
                for (row, (x, other)) in
                    (first_row..).zip(x.chunks_mut(plan.slots).zip(other.chunks_mut(plan.slots)))
                {
                    for (slot, &[freedom]) in
                        plan.freedoms[plan.rows[row].freedom].iter().enumerate()
                    {
                        [x[slot], other[slot]] =
                            plan.settle(row * plan.slots + slot, freedom, x[slot], other[slot]);
                    }
                }
            },
        );
    }

    /// Moves a row as if it had no links.
    #[inline(always)]
    fn advance(&mut self, row: usize, is_under_way: bool) {
        let Plan {
            m,
            slots,
            h,
            ref network,
            ..
        } = *self.plan;
        let (x, other) = (
            &mut self.x[row * slots..][..slots],
            &mut self.other[row * slots..][..slots],
        );
        let row = self.first_row + row;
        let (fall, flight) = (
            m.splat(network.gravity * h),
            m.splat(h * decay(network.damping * h)),
        );
        for (slot, &[freedom]) in self.plan.freedoms[self.plan.rows[row].freedom][..slots]
            .iter()
            .enumerate()
        {
            let cell = row * slots + slot;
            let [place, mut v] = if is_under_way {
                self.plan.settle(cell, freedom, x[slot], other[slot])
            } else {
                [x[slot], other[slot]]
            };
            if let Some(&air) = self.plan.air.get(cell) {
                v = moved(m, v, m.splat(h), air);
            }
            (other[slot], x[slot]) = (
                place,
                moved(m, place, flight * freedom, [v[0], v[1] - fall, v[2]]),
            );
        }
        let columns = self.plan.sheet.columns;
        if let Some(grab) = self.plan.grab.filter(|grab| grab.particle / columns == row) {
            let (slot, lane) = (
                grab.particle % columns % slots,
                grab.particle % columns / slots,
            );
            let [before, after] = [&other[slot], &x[slot]]
                .map(|cell| DVec3::from(cell.each_ref().map(|pack| pack.get(lane))));
            let steered = before
                + grab.steer(
                    before,
                    after - before,
                    h,
                    network.inverse_mass(grab.particle),
                );
            (0..3).for_each(|axis| x[slot][axis].set(lane, steered[axis]));
        }
    }

    /// Corrects a pattern's links from one row. Where they lie along it, every other one goes
    /// first.
    #[inline(always)]
    fn correct(&mut self, pattern: usize, row: usize) {
        let Plan { m, slots, .. } = *self.plan;
        let Some(table) = self.plan.rows[self.first_row + row].shares[pattern] else {
            return;
        };
        let (shares, rest) = (
            &self.plan.shares[table][..slots],
            m.splat(self.plan.sheet.rests[pattern]),
        );
        let (reach, [first, second]) =
            (LINK_PATTERNS[pattern].columns, LINK_PATTERNS[pattern].rows);
        let (first, second) = ((row + first) * slots, (row + second) * slots);
        let x = &mut *self.x;
        if first == second {
            // Bit `reach` of a slot is its colour.
            for color in [0, reach] {
                let cells = x[first + color..first + slots].chunks_exact_mut(2 * reach);
                for (cells, shares) in cells.zip(shares[color..].chunks(2 * reach)) {
                    let (a, b) = cells.split_at_mut(reach);
                    correct_each(m, a, b, shares, rest);
                }
            }
        } else {
            let (upper, lower) = x.split_at_mut(first.max(second));
            let (upper, lower) = (
                &mut upper[first.min(second)..][..slots],
                &mut lower[..slots],
            );
            let (a, b) = if first < second {
                (upper, lower)
            } else {
                (lower, upper)
            };
            correct_each(m, a, &mut b[reach..], shares, rest);
        }
        for slot in slots - reach..slots {
            let (a, b, [share_a, share_b]) = (
                x[first + slot],
                x[second + slot + reach - slots],
                shares[slot],
            );
            let (span, excess) = excess(
                m,
                a,
                [
                    from_next_lane(b[0]),
                    from_next_lane(b[1]),
                    from_next_lane(b[2]),
                ],
                rest,
            );
            x[first + slot] = moved(m, a, -(excess * share_a), span);
            let span = [
                from_last_lane(span[0]),
                from_last_lane(span[1]),
                from_last_lane(span[2]),
            ];
            x[second + slot + reach - slots] = moved(m, b, from_last_lane(excess * share_b), span);
        }
    }
}

#[inline(always)]
fn from_next_lane<S: Simd>(pack: Strips<S>) -> Strips<S> {
    Lanes([pack.0[0].shift_elements_left::<1>(0.0)])
}

#[inline(always)]
fn from_last_lane<S: Simd>(pack: Strips<S>) -> Strips<S> {
    Lanes([pack.0[0].shift_elements_right::<1>(0.0)])
}
