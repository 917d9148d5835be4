//! Stepping a stretch of a plain string that fits the first-level cache.
//!
//! Each lane owns a run of neighbouring beads, so a bead's neighbours stand in the rows above and
//! below it, and only the first and last rows need shuffles.

use hooke_simd::prelude::*;
use hooke_simd::{Lanes, Vector};

use super::drives::Drives;
use super::long::{Tile, gather, scatter};
use super::step_map::StepMap;
use crate::kinds::string::chain::Chain;
use crate::lattice::formula::{Formula, Stencil};

/// Rows kept before and after the beads' own, for the neighbours in the next lane.
const MARGIN: usize = 2;

/// One row: a vector of heights, and that of their velocities.
type Beads<S> = [<S as Simd>::f64s; 2];

pub struct PlainTile<S: Simd> {
    simd: S,
    rows: Vec<Beads<S>>,
    beads: usize,
}

impl<S: Simd> PlainTile<S> {
    #[inline(always)]
    fn height(&self) -> usize {
        self.beads.div_ceil(S::f64s::LEN)
    }
}

impl<S: Simd> Tile<S> for PlainTile<S> {
    type Map = StepMap;

    fn map(chain: &Chain, formula: Formula, h: f64) -> StepMap {
        StepMap::new(chain, formula, h)
    }

    fn new(simd: S, most_beads: usize) -> Self {
        let rows = most_beads.div_ceil(S::f64s::LEN) + 2 * MARGIN;
        Self {
            simd,
            rows: vec![[S::f64s::splat(simd, 0.0); 2]; rows],
            beads: 0,
        }
    }

    fn load(&mut self, _map: &StepMap, _first: usize, state: [&[f64]; 2]) {
        self.beads = state[0].len();
        let height = self.height();
        gather(self.simd, &mut self.rows[MARGIN..][..height], 0, state);
    }

    fn store(&self, skipped: usize, state: [&mut [f64]; 2]) {
        scatter::<S, 2>(&self.rows[MARGIN..][..self.height()], skipped, state);
    }

    #[inline(always)]
    fn advance(&mut self, map: &StepMap, has_ends: [bool; 2], drives: &Drives, steps: usize) {
        let (simd, height, last) = (self.simd, self.height(), self.beads - 1);
        let place = |bead: usize| [MARGIN + bead % height, bead / height];
        let places = [
            [0, 1, 2, 3].map(place),
            [last, last - 1, last - 2, last - 3].map(place),
        ];
        let rows = &mut self.rows[..height + 2 * MARGIN];
        let mut step = 0;
        while step < steps {
            // A kick and a drift are so cheap that storing them is what takes the time, so they go
            // in pairs.
            let count = if map.is_kick_drift {
                (steps - step).min(2)
            } else {
                1
            };
            let mut ends = [[[0.0; 4]; 2]; 2];
            for side in 0..2 {
                if !has_ends[side] {
                    continue;
                }
                for (k, &[row, lane]) in places[side].iter().enumerate() {
                    ends[side][0][k] = rows[row][0][lane % S::f64s::LEN];
                    ends[side][1][k] = rows[row][1][lane % S::f64s::LEN];
                }
                for step in step..step + count {
                    ends[side] = map.step_end(simd, side, ends[side], drives.during(side, step));
                }
            }
            for k in 0..MARGIN {
                for half in 0..2 {
                    rows[k][half] = rows[height + k][half].shift_elements_right::<1>(0.0);
                    rows[MARGIN + height + k][half] =
                        rows[MARGIN + k][half].shift_elements_left::<1>(0.0);
                }
            }
            match (map.is_kick_drift, count, map.is_ideal) {
                (false, _, true) => sweep_stencil::<S, true>(simd, rows, &map.stencil),
                (false, _, false) => sweep_stencil::<S, false>(simd, rows, &map.stencil),
                (true, 1, _) => sweep_once(simd, rows, map),
                (true, _, true) => sweep_twice(
                    simd,
                    rows,
                    StepMap {
                        is_ideal: true,
                        ..*map
                    },
                ),
                (true, _, false) => sweep_twice(
                    simd,
                    rows,
                    StepMap {
                        is_ideal: false,
                        ..*map
                    },
                ),
            }
            for side in 0..2 {
                for k in 0..if has_ends[side] { 2 } else { 0 } {
                    let [row, lane] = places[side][k];
                    rows[row][0][lane % S::f64s::LEN] = ends[side][0][k];
                    rows[row][1][lane % S::f64s::LEN] = ends[side][1][k];
                }
            }
            step += count;
        }
    }
}

#[inline(always)]
fn rise<S: Simd>(from: Beads<S>, to: Beads<S>) -> Beads<S> {
    [to[0] - from[0], to[1] - from[1]]
}

/// A kick and drift on its way down the rows.
struct Front<S: Simd> {
    here: Beads<S>,
    /// The rise in height from the row before. Carrying it leaves the multipliers to the
    /// coefficients.
    slope: S::f64s,
}

impl<S: Simd> Front<S> {
    #[inline(always)]
    fn new(before: Beads<S>, here: Beads<S>) -> Self {
        Self {
            here,
            slope: here[0] - before[0],
        }
    }

    /// Moves on to `next`, and returns the row that it leaves, stepped.
    #[inline(always)]
    fn move_to(&mut self, simd: S, map: &StepMap, next: Beads<S>) -> Beads<S> {
        let Self {
            here: [y, v],
            slope,
        } = std::mem::replace(self, Self::new(self.here, next));
        let [y, v] = map.kick_and_drift(
            Vector(simd),
            Lanes([self.slope - slope]),
            Lanes([y]),
            Lanes([v]),
        );
        [y.0[0], v.0[0]]
    }
}

#[inline(always)]
fn sweep_once<S: Simd>(simd: S, rows: &mut [Beads<S>], map: &StepMap) {
    let mut front = Front::new(rows[MARGIN - 1], rows[MARGIN]);
    for row in MARGIN..rows.len() - MARGIN {
        rows[row] = front.move_to(simd, map, rows[row + 1]);
    }
}

/// The first step's results stay in registers. The second follows two rows behind, so it need not
/// wait for them.
#[inline(always)]
fn sweep_twice<S: Simd>(simd: S, rows: &mut [Beads<S>], map: StepMap) {
    let mut first = Front::new(rows[0], rows[1]);
    let mut second = Front::new(
        first.move_to(simd, &map, rows[2]),
        first.move_to(simd, &map, rows[3]),
    );
    let mut between = first.move_to(simd, &map, rows[4]);
    let last = rows.len() - MARGIN - 1;
    for row in MARGIN..last {
        rows[row] = second.move_to(simd, &map, between);
        between = first.move_to(simd, &map, rows[row + 3]);
    }
    rows[last] = second.move_to(simd, &map, between);
}

/// An ideal string has three coefficients fewer, which AVX2 has no registers for.
#[inline(always)]
fn sweep_stencil<S: Simd, const IS_IDEAL: bool>(
    simd: S,
    rows: &mut [Beads<S>],
    [dy, dv]: &[Stencil; 2],
) {
    let height = rows.len() - 2 * MARGIN;
    let (dy, dv) = (*dy, *dv);
    let (y_constant, v_constant) = (
        S::f64s::splat(simd, dy.constant),
        S::f64s::splat(simd, dv.constant),
    );
    let (mut here, mut next) = (rows[2], rows[3]);
    // Second differences are differences of the first, which leaves the multipliers to the
    // coefficients.
    let (first, second, mut slope) = (
        rise::<S>(rows[0], rows[1]),
        rise::<S>(rows[1], here),
        rise::<S>(here, next),
    );
    let mut bend = rise::<S>(second, slope);
    let mut third = rise::<S>(rise::<S>(first, second), bend);
    for row in MARGIN..MARGIN + height {
        let beyond = rows[row + 2];
        let slope_after = rise::<S>(next, beyond);
        let bend_after = rise::<S>(slope, slope_after);
        let third_after = rise::<S>(bend, bend_after);
        let twice = rise::<S>(third, third_after);
        // D²v reaches the velocity only: it would take a fifth stage to reach the height.
        let (y, v) = match IS_IDEAL {
            true => (bend[1] * dy.of_v[1], bend[1] * dv.of_v[1]),
            false => (
                bend[1].mul_add(dy.of_v[1], y_constant),
                here[1].mul_add(dv.of_v[0], bend[1].mul_add(dv.of_v[1], v_constant)),
            ),
        };
        let y = here[1].mul_add(dy.of_v[0], y);
        let y = twice[0].mul_add(dy.of_y[1], bend[0].mul_add(dy.of_y[0], y));
        let v = twice[1].mul_add(
            dv.of_v[2],
            twice[0].mul_add(dv.of_y[1], bend[0].mul_add(dv.of_y[0], v)),
        );
        rows[row] = [here[0] + y, here[1] + v];
        (here, next, slope, bend, third) = (next, beyond, slope_after, bend_after, third_after);
    }
}
