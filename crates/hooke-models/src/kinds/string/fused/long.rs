//! The kernel for all other strings: tile by tile, many steps on each while it is in the cache.
//!
//! A tile takes along a halo of its neighbours' beads, as wide as its steps will spoil. A bead's
//! arithmetic is the same in any tile, so neither the tiles nor the threads change a bit.

use hooke_simd::prelude::*;
use rayon::prelude::*;

use super::drives::Drives;
use crate::kinds::string::chain::Chain;
use crate::lattice::formula::Formula;
use crate::lattice::{Kernel, LONGEST_PASS, finish};
use crate::passes::Pass;

/// With both halos, a plain tile takes 36 KiB.
const CORE: usize = 2048;
const HALO: usize = 128;
/// A band of tiles is what one thread takes at a time: some 8,000 beads, whose pass outlasts the
/// waking of a thread.
const TILES_IN_A_BAND: usize = 4;
/// Each band has working space of its own, and these are work for 128 threads.
const MOST_BANDS: usize = 128;

/// A stretch of the string, in which each lane owns a run of neighbouring beads.
pub trait Tile<S: Simd>: Send {
    /// What all the tiles share, for one length of step.
    type Map: Send + Sync;

    fn map(chain: &Chain, formula: Formula, h: f64) -> Self::Map;

    fn new(simd: S, most_beads: usize) -> Self;

    /// Takes the heights and velocities of the beads from `first` on.
    fn load(&mut self, map: &Self::Map, first: usize, state: [&[f64]; 2]);

    /// Where it does not hold an end of the string, each step spoils more beads on that side.
    fn advance(&mut self, map: &Self::Map, has_ends: [bool; 2], drives: &Drives, steps: usize);

    /// Copies out its beads, after the first few.
    fn store(&self, skipped: usize, state: [&mut [f64]; 2]);
}

/// Puts heights and velocities into the first two vectors of the rows, after so many empty places.
/// This and `scatter` stay out of the vector code, whose own are slower than plain moves.
#[inline(never)]
pub fn gather<S: Simd, const N: usize>(
    simd: S,
    rows: &mut [[S::f64s; N]],
    skipped: usize,
    [y, v]: [&[f64]; 2],
) {
    let (height, mut done) = (rows.len(), 0);
    let spare = height * S::f64s::LEN - skipped - y.len();
    rows[..skipped].fill([S::f64s::splat(simd, 0.0); N]);
    rows[height.saturating_sub(spare)..].fill([S::f64s::splat(simd, 0.0); N]);
    while done < y.len() {
        let (top, lane) = ((skipped + done) % height, (skipped + done) / height);
        for ((row, &y), &v) in rows[top..].iter_mut().zip(&y[done..]).zip(&v[done..]) {
            (row[0][lane], row[1][lane]) = (y, v);
        }
        done += height - top;
    }
}

#[inline(never)]
pub fn scatter<S: Simd, const N: usize>(
    rows: &[[S::f64s; N]],
    skipped: usize,
    [y, v]: [&mut [f64]; 2],
) {
    let (height, mut done) = (rows.len(), 0);
    while done < y.len() {
        let (top, lane) = ((skipped + done) % height, (skipped + done) / height);
        for ((row, y), v) in rows[top..].iter().zip(&mut y[done..]).zip(&mut v[done..]) {
            (*y, *v) = (row[0][lane], row[1][lane]);
        }
        done += height - top;
    }
}

pub struct Long<S: Simd, T: Tile<S>> {
    simd: S,
    chain: Chain,
    formula: Formula,
    map: Option<T::Map>,
    drives: Drives,
    core: usize,
    /// The working space of each band.
    tiles: Vec<T>,
}

impl<S: Simd, T: Tile<S>> Long<S, T> {
    /// How many beads away a step looks.
    fn reach(&self) -> usize {
        self.formula.depth() * if self.chain.bending > 0.0 { 2 } else { 1 }
    }

    pub fn new(simd: S, chain: Chain, formula: Formula) -> Self {
        let count = if chain.beads <= CORE + 2 * HALO {
            1
        } else {
            chain.beads.div_ceil(CORE)
        };
        let bands = (count / TILES_IN_A_BAND).clamp(1, MOST_BANDS);
        Self {
            simd,
            formula,
            map: None,
            drives: Drives::new(&chain, LONGEST_PASS),
            core: chain.beads.div_ceil(count),
            tiles: (0..bands)
                .map(|_| T::new(simd, chain.beads.min(CORE + 2 * HALO)))
                .collect(),
            chain,
        }
    }
}

impl<S: Simd, T: Tile<S>> Kernel for Long<S, T> {
    fn longest_pass(&self) -> usize {
        if self.core == self.chain.beads {
            LONGEST_PASS
        } else {
            HALO / self.reach()
        }
    }

    fn set_step(&mut self, h: f64) {
        self.map = Some(T::map(&self.chain, self.formula, h));
    }

    fn run(&mut self, pass: &Pass, from: &[f64], to: &mut [f64]) -> bool {
        let halo = self.reach() * pass.steps;
        let Self {
            simd,
            core,
            ref map,
            ref mut drives,
            ref mut tiles,
            ..
        } = *self;
        simd.vectorize(
            #[inline(always)]
            || drives.fill(simd, &pass.batch, pass.done, pass.steps),
        );
        let beads = from.len() / 2;
        let map = map.as_ref().expect("the step is set before the first pass");
        let band = core * beads.div_ceil(core).div_ceil(tiles.len());
        let run_band = |index: usize, tile: &mut T, y: &mut [f64], v: &mut [f64]| {
            simd.vectorize(
                #[inline(always)]
                || {
                    let mut is_good = true;
                    for (k, (y, v)) in y.chunks_mut(core).zip(v.chunks_mut(core)).enumerate() {
                        let first = index * band + k * core;
                        let (low, high) = (
                            first.saturating_sub(halo),
                            (first + y.len() + halo).min(beads),
                        );
                        // A last tile of a few beads is widened to fill its lanes.
                        let low = low.min(high.saturating_sub(HALO));
                        tile.load(
                            map,
                            low,
                            [&from[low..high], &from[beads + low..beads + high]],
                        );
                        tile.advance(map, [low == 0, high == beads], drives, pass.steps);
                        tile.store(first - low, [y, v]);
                        is_good &= finish(pass, y) & finish(pass, v);
                    }
                    is_good
                },
            )
        };
        let (y, v) = to.split_at_mut(beads);
        if let [tile] = &mut tiles[..] {
            return run_band(0, tile, y, v);
        }
        let bands = tiles
            .par_iter_mut()
            .zip(y.par_chunks_mut(band).zip(v.par_chunks_mut(band)));
        bands
            .enumerate()
            .all(|(index, (tile, (y, v)))| run_band(index, tile, y, v))
    }
}
