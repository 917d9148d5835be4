//! The kernel for all other strings: tile by tile, many steps on each while it is in the cache.
//!
//! A tile takes along a halo of its neighbours' beads, as wide as its steps will spoil. A bead's
//! arithmetic is the same in any tile, so neither the tiles nor the threads change a bit.

use hooke_simd::prelude::*;
use rayon::prelude::*;

use super::drives::Drives;
use super::formula::Formula;
use super::step_map::{StepMap, reach};
use super::tile::Tile;
use super::{Kernel, LONGEST_PASS, Pass};
use crate::kinds::string::chain::Chain;

/// With both halos, a tile takes 36 KiB.
const CORE: usize = 2048;
const HALO: usize = 128;
/// A band of tiles is what one thread takes at a time: some 8,000 beads, whose pass outlasts the
/// waking of a thread.
const TILES_IN_A_BAND: usize = 4;
/// Each band has working space of its own, and these are work for 128 threads.
const MOST_BANDS: usize = 128;

pub struct Long<S: Simd> {
    simd: S,
    chain: Chain,
    formula: Formula,
    map: StepMap,
    drives: Drives,
    core: usize,
    /// The working space of each band.
    tiles: Vec<Tile<S>>,
}

impl<S: Simd> Long<S> {
    pub fn new(simd: S, chain: Chain, formula: Formula) -> Self {
        let count = if chain.beads <= CORE + 2 * HALO {
            1
        } else {
            chain.beads.div_ceil(CORE)
        };
        let bands = (count / TILES_IN_A_BAND).clamp(1, MOST_BANDS);
        Self {
            simd,
            chain,
            formula,
            map: StepMap::default(),
            drives: Drives::new(&chain, LONGEST_PASS),
            core: chain.beads.div_ceil(count),
            tiles: (0..bands)
                .map(|_| Tile::new(simd, chain.beads.min(CORE + 2 * HALO)))
                .collect(),
        }
    }
}

impl<S: Simd> Kernel for Long<S> {
    fn longest_pass(&self) -> usize {
        if self.core == self.chain.beads {
            LONGEST_PASS
        } else {
            HALO / reach(self.formula)
        }
    }

    fn set_step(&mut self, h: f64) {
        self.map = StepMap::new(&self.chain, self.formula, h);
    }

    fn run(&mut self, pass: &Pass, from: &[f64], to: &mut [f64]) -> bool {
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
        let halo = reach(self.formula) * pass.steps;
        let band = core * beads.div_ceil(core).div_ceil(tiles.len());
        let run_band = |index: usize, tile: &mut Tile<S>, y: &mut [f64], v: &mut [f64]| {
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
                        tile.load(&from[low..high], &from[beads + low..beads + high]);
                        tile.advance(map, [low == 0, high == beads], drives, pass.steps);
                        tile.store(first - low, y, v);
                        is_good &= super::finish(pass, y) & super::finish(pass, v);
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
