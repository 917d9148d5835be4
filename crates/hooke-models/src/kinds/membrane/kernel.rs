//! The membrane's fast path: tile by tile, many steps on each in one sweep down its rows.
//!
//! A tile takes along a halo of its neighbours' beads, as wide as its steps will spoil. A bead's
//! arithmetic is the same in any tile, so neither the tiles nor the threads change a bit.

use hooke_ode::engine::Settings;
use hooke_simd::prelude::*;
use hooke_simd::{Level, match_level};
use rayon::prelude::*;

use super::skin::Skin;
use super::tile::{Step, Tile};
use crate::lattice::formula::Formula;
use crate::lattice::{Fused, Kernel};
use crate::passes::Pass;

/// The columns of a tile, and its halo. With these, the rows that a sweep has in hand take under
/// 400 KiB, and stay in the second-level cache.
const CORE: usize = 512;
const HALO: usize = 32;
/// A band of rows is what one thread takes at a time.
const FEWEST_ROWS: usize = 4 * HALO;

struct Tiled<S: Simd> {
    simd: S,
    step: Step,
    /// The working space of each band.
    tiles: Vec<Tile<S>>,
}

/// None if the method has no fused form.
pub fn stepper(
    level: Level,
    skin: &Skin,
    settings: &Settings,
    t: f64,
    y: &[f64],
) -> Option<Fused<Skin>> {
    let formula = Formula::of(settings.method)?.staggered();
    let step = Step::new(skin.clone(), formula, settings.dt);
    let kernel = match_level!(level, |simd| Box::new(Tiled {
        simd,
        step,
        tiles: Vec::new()
    }) as Box<dyn Kernel>);
    Some(Fused::new(skin.clone(), (kernel, formula), settings, t, y))
}

impl<S: Simd> Kernel for Tiled<S> {
    fn longest_pass(&self) -> usize {
        HALO / self.step.formula.depth().pow(2)
    }

    fn set_step(&mut self, h: f64) {
        self.step = Step::new(self.step.skin.clone(), self.step.formula, h);
    }

    fn run(&mut self, pass: &Pass, from: &[f64], to: &mut [f64]) -> bool {
        let Self {
            simd,
            ref step,
            ref mut tiles,
        } = *self;
        let (columns, rows) = (step.skin.columns, step.skin.rows.len());
        let bands = match rows / FEWEST_ROWS {
            ..2 => 1,
            most => most.min(rayon::current_num_threads()),
        };
        let (height, width) = (
            rows.div_ceil(bands),
            columns.div_ceil(columns.div_ceil(CORE)),
        );
        tiles.resize_with(bands, || Tile::new(simd, columns.min(width + 2 * HALO)));
        let run_band = |index: usize, tile: &mut Tile<S>, z: &mut [f64], v: &mut [f64]| {
            let rows = index * height..index * height + z.len() / columns;
            simd.vectorize(
                #[inline(always)]
                || {
                    let mut is_good = true;
                    for first in (0..columns).step_by(width) {
                        let core = [first..columns.min(first + width), rows.clone()];
                        is_good &= tile.run(step, pass, core, from, [z, v]);
                    }
                    is_good
                },
            )
        };
        let (z, v) = to.split_at_mut(from.len() / 2);
        if let [tile] = &mut tiles[..] {
            return run_band(0, tile, z, v);
        }
        let halves = z
            .par_chunks_mut(height * columns)
            .zip(v.par_chunks_mut(height * columns));
        let bands = tiles.par_iter_mut().zip(halves).enumerate();
        bands.all(|(index, (tile, (z, v)))| run_band(index, tile, z, v))
    }
}
