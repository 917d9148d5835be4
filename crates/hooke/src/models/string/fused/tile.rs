//! Stepping a stretch of the string that fits the first-level cache.
//!
//! Each lane owns a run of neighbouring beads, so a bead's neighbours stand in the rows above and below it, and
//! only the first and last rows need shuffles.

use fearless_simd::f64x4;
use fearless_simd::prelude::*;

use super::drives::Drives;
use super::formula::{Cause, Formula, Stencil};
use crate::models::string::chain::Chain;

/// Rows kept before and after the beads' own, for the neighbours in the next lane.
const MARGIN: usize = 2;

/// A row of heights, and the row of their velocities.
type Row<S> = [<S as Simd>::f64s; 2];

/// The increments y₀, y₁, v₀, v₁ of the two beads nearest an end, which the stencil does not serve.
#[derive(Clone, Copy, Default)]
struct EndMap {
    constant: [f64; 4],
    /// For the heights and the velocities of the nearest four beads.
    near: [[[f64; 4]; 4]; 2],
    drive: [[f64; 4]; 3],
}

impl EndMap {
    fn new(chain: &Chain, formula: Formula, h: f64, side: usize) -> Self {
        let stub = Chain { beads: 8, ..*chain };
        let bead = |from_end: usize| if side == 0 { from_end } else { stub.beads - 1 - from_end };
        let response = |cause| {
            let [dy, dv] = formula.response(&stub, h, cause);
            [dy[bead(0)], dy[bead(1)], dv[bead(0)], dv[bead(1)]]
        };
        Self {
            constant: response(Cause::Gravity),
            near: [Cause::Height, Cause::Velocity].map(|of| [0, 1, 2, 3].map(|k| response(of(bead(k))))),
            drive: [0, 1, 2].map(|moment| response(Cause::Drive { side, moment })),
        }
    }

    /// The new values. `places` are the rows and lanes of the nearest four beads.
    #[inline(always)]
    fn apply<S: Simd>(
        &self,
        simd: S,
        rows: &[Row<S>],
        places: &[[usize; 2]; 4],
        drive: Option<&[f64; 3]>,
    ) -> [f64; 4] {
        let mut old = [[0.0; 4]; 2];
        let mut sums = [f64x4::load_array(simd, self.constant), f64x4::splat(simd, 0.0)];
        if let Some(heights) = drive {
            for moment in 0..3 {
                sums[0] = f64x4::load_array(simd, self.drive[moment]).mul_add(heights[moment], sums[0]);
            }
        }
        for (k, &[row, lane]) in places.iter().enumerate() {
            for half in 0..2 {
                old[half][k] = rows[row][half][lane % S::f64s::LEN];
                sums[half] = f64x4::load_array(simd, self.near[half][k]).mul_add(old[half][k], sums[half]);
            }
        }
        (f64x4::load_array(simd, [old[0][0], old[0][1], old[1][0], old[1][1]]) + (sums[0] + sums[1]))
            .to_array()
    }
}

/// All that a step of one length does.
#[derive(Clone, Copy, Default)]
pub struct StepMap {
    h: f64,
    is_kick_drift: bool,
    stencil: [Stencil; 2],
    ends: [EndMap; 2],
}

impl StepMap {
    pub fn new(chain: &Chain, formula: Formula, h: f64) -> Self {
        Self {
            h,
            is_kick_drift: reach(formula) == 1,
            stencil: formula.stencil(chain, h),
            ends: [0, 1].map(|side| EndMap::new(chain, formula, h, side)),
        }
    }
}

/// How many beads away a step looks.
pub fn reach(formula: Formula) -> usize {
    if let Formula::SymplecticEuler | Formula::Staggered = formula { 1 } else { 2 }
}

pub struct Tile<S: Simd> {
    simd: S,
    rows: Vec<Row<S>>,
    beads: usize,
}

impl<S: Simd> Tile<S> {
    pub fn new(simd: S, most_beads: usize) -> Self {
        let rows = most_beads.div_ceil(S::f64s::LEN) + 2 * MARGIN;
        Self { simd, rows: vec![[S::f64s::splat(simd, 0.0); 2]; rows], beads: 0 }
    }

    #[inline(always)]
    fn height(&self) -> usize {
        self.beads.div_ceil(S::f64s::LEN)
    }

    #[inline(always)]
    pub fn load(&mut self, y: &[f64], v: &[f64]) {
        self.beads = y.len();
        let height = self.height();
        let rows = &mut self.rows[MARGIN..][..height];
        for row in &mut rows[height.saturating_sub(S::f64s::LEN)..] {
            *row = [S::f64s::splat(self.simd, 0.0); 2];
        }
        for (lane, (y, v)) in y.chunks(height).zip(v.chunks(height)).enumerate() {
            for ((row, &y), &v) in rows.iter_mut().zip(y).zip(v) {
                (row[0][lane], row[1][lane]) = (y, v);
            }
        }
    }

    /// Copies out the beads from `first` on.
    #[inline(always)]
    pub fn store(&self, first: usize, y: &mut [f64], v: &mut [f64]) {
        let height = self.height();
        let mut done = 0;
        while done < y.len() {
            let (top, lane) = ((first + done) % height, (first + done) / height);
            let rows = &self.rows[MARGIN + top..MARGIN + height];
            for ((row, y), v) in rows.iter().zip(&mut y[done..]).zip(&mut v[done..]) {
                (*y, *v) = (row[0][lane], row[1][lane]);
            }
            done += rows.len();
        }
    }

    /// Where the tile does not hold an end of the string, each step spoils `reach` more beads on that side.
    #[inline(always)]
    pub fn advance(&mut self, map: &StepMap, has_ends: [bool; 2], drives: &Drives, steps: usize) {
        let (simd, height, last) = (self.simd, self.height(), self.beads - 1);
        let place = |bead: usize| [MARGIN + bead % height, bead / height];
        let places = [[0, 1, 2, 3].map(place), [last, last - 1, last - 2, last - 3].map(place)];
        let rows = &mut self.rows[..height + 2 * MARGIN];
        let is_ideal = map.stencil[1].constant == 0.0 && map.stencil[1].of_v[0] == 0.0;
        for step in 0..steps {
            let mut ends = [[0.0; 4]; 2];
            for side in 0..2 {
                if has_ends[side] {
                    ends[side] = map.ends[side].apply(simd, rows, &places[side], drives.during(side, step));
                }
            }
            match (map.is_kick_drift, is_ideal) {
                (true, true) => kick_and_drift::<S, true>(simd, rows, map),
                (true, false) => kick_and_drift::<S, false>(simd, rows, map),
                (false, _) => sweep_stencil(simd, rows, &map.stencil),
            }
            for side in 0..2 {
                if has_ends[side] {
                    for k in 0..2 {
                        let [row, lane] = places[side][k];
                        rows[row][0][lane % S::f64s::LEN] = ends[side][k];
                        rows[row][1][lane % S::f64s::LEN] = ends[side][2 + k];
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn second_difference<S: Simd>(before: S::f64s, here: S::f64s, after: S::f64s) -> S::f64s {
    here.mul_add(-2.0, before + after)
}

#[inline(always)]
fn differences<S: Simd>(before: Row<S>, here: Row<S>, after: Row<S>) -> Row<S> {
    [
        second_difference::<S>(before[0], here[0], after[0]),
        second_difference::<S>(before[1], here[1], after[1]),
    ]
}

/// `IS_IDEAL` leaves out gravity and damping.
#[inline(always)]
fn kick_and_drift<S: Simd, const IS_IDEAL: bool>(simd: S, rows: &mut [Row<S>], map: &StepMap) {
    let height = rows.len() - 2 * MARGIN;
    let kick = &map.stencil[1];
    let (fall, spring) = (S::f64s::splat(simd, kick.constant), S::f64s::splat(simd, kick.of_y[0]));
    let (drag, h) = (S::f64s::splat(simd, kick.of_v[0]), S::f64s::splat(simd, map.h));
    let mut before = rows[MARGIN + height - 1][0].shift_elements_right::<1>(0.0);
    let mut here = rows[MARGIN][0];
    rows[MARGIN + height][0] = here.shift_elements_left::<1>(0.0);
    let rows = &mut rows[MARGIN..][..height + 1];
    for row in 0..height {
        let (after, v) = (rows[row + 1][0], rows[row][1]);
        let bend = second_difference::<S>(before, here, after);
        let v =
            if IS_IDEAL { spring.mul_add(bend, v) } else { v + spring.mul_add(bend, drag.mul_add(v, fall)) };
        rows[row] = [h.mul_add(v, here), v];
        (before, here) = (here, after);
    }
}

#[inline(always)]
fn sweep_stencil<S: Simd>(simd: S, rows: &mut [Row<S>], [dy, dv]: &[Stencil; 2]) {
    let height = rows.len() - 2 * MARGIN;
    for k in 0..MARGIN {
        for half in 0..2 {
            rows[k][half] = rows[height + k][half].shift_elements_right::<1>(0.0);
            rows[MARGIN + height + k][half] = rows[MARGIN + k][half].shift_elements_left::<1>(0.0);
        }
    }
    let (dy, dv) = (*dy, *dv);
    let (y_constant, v_constant) = (S::f64s::splat(simd, dy.constant), S::f64s::splat(simd, dv.constant));
    let (mut here, mut next) = (rows[2], rows[3]);
    let mut bend_before = differences::<S>(rows[0], rows[1], here);
    let mut bend = differences::<S>(rows[1], here, next);
    for row in MARGIN..MARGIN + height {
        let beyond = rows[row + 2];
        let bend_after = differences::<S>(here, next, beyond);
        let twice = differences::<S>(bend_before, bend, bend_after);
        // D²v reaches the velocity only: it would take a fifth stage to reach the height.
        let y = here[1].mul_add(dy.of_v[0], bend[1].mul_add(dy.of_v[1], y_constant));
        let y = twice[0].mul_add(dy.of_y[1], bend[0].mul_add(dy.of_y[0], y));
        let v = here[1].mul_add(dv.of_v[0], bend[1].mul_add(dv.of_v[1], v_constant));
        let v = twice[1].mul_add(dv.of_v[2], twice[0].mul_add(dv.of_y[1], bend[0].mul_add(dv.of_y[0], v)));
        rows[row] = [here[0] + y, here[1] + v];
        (here, next, bend_before, bend) = (next, beyond, bend, bend_after);
    }
}
