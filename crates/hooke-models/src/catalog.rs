//! Recording earthquakes.

use serde::{Deserialize, Serialize};

use crate::Grid;

/// One earthquake: a connected patch of blocks, from its first slip until all of them are stuck. A
/// block joins one if it starts while a neighbour in it slides.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Earthquake {
    /// When its first block slipped.
    pub start: f64,
    /// How long it lasted.
    pub duration: f64,
    /// The block that slipped first.
    pub first_block: usize,
    /// How many blocks moved.
    pub blocks: usize,
    /// The lowest and the highest block that moved.
    pub extent: [usize; 2],
    /// The sum of their net slips.
    pub moment: f64,
    /// The x and y of its first block, in metres.
    pub place: [f64; 2],
    /// That of the blocks that moved, each a square of `model.spacing`.
    pub area: f64,
}

impl Earthquake {
    /// The natural logarithm of the moment's size.
    pub fn magnitude(&self) -> f64 {
        self.moment.abs().ln()
    }
}

/// What a stepper has to tell of earthquakes.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct EarthquakeLog {
    pub quakes: Vec<Earthquake>,
    /// While all the blocks are stuck, when the next will slip.
    pub waits_until: Option<f64>,
}

/// An earthquake in progress.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Patch {
    start: f64,
    first_block: usize,
    /// Those that have moved. One that has started again stands twice, until the list is tidied.
    blocks: Vec<u32>,
    /// The list's length when it was last tidied.
    distinct: usize,
    sliding: usize,
    /// Of the slips that have ended.
    moment: f64,
}

impl Patch {
    fn tidy(&mut self) {
        self.blocks.sort_unstable();
        self.blocks.dedup();
        self.distinct = self.blocks.len();
    }
}

/// The earthquakes in progress.
#[derive(Clone, Serialize, Deserialize)]
pub struct Patches {
    grid: Grid,
    /// Each sliding block's patch, and where it started from.
    slips: Vec<Option<(usize, f64)>>,
    patches: Vec<Patch>,
    /// The places among the patches that are not in use.
    vacant: Vec<usize>,
}

impl Patches {
    pub fn new(grid: Grid) -> Self {
        Self {
            grid,
            slips: vec![None; grid.count()],
            patches: Vec::new(),
            vacant: Vec::new(),
        }
    }

    #[inline]
    pub fn is_sliding(&self, block: usize) -> bool {
        self.slips[block].is_some()
    }

    pub fn abandon(&mut self) {
        self.slips.fill(None);
        self.patches.clear();
        self.vacant.clear();
    }

    /// Notes that a block starts from `x`, unless it slides already.
    pub fn start(&mut self, (block, neighbours): (usize, &[usize]), t: f64, x: f64) {
        if self.is_sliding(block) {
            return;
        }
        let mut joined = None::<usize>;
        for &neighbour in neighbours {
            if let Some((found, _)) = self.slips[neighbour].filter(|slip| Some(slip.0) != joined) {
                joined = Some(joined.map_or(found, |place| self.merge(place, found)));
            }
        }
        let place = joined
            .or_else(|| self.vacant.pop())
            .unwrap_or(self.patches.len());
        self.patches
            .resize_with(self.patches.len().max(place + 1), Patch::default);
        let patch = &mut self.patches[place];
        if joined.is_none() {
            patch.blocks.clear();
            (patch.distinct, patch.sliding, patch.moment) = (0, 0, 0.0);
        }
        if joined.is_none() || t < patch.start {
            (patch.start, patch.first_block) = (t, block);
        }
        patch.blocks.push(block as u32);
        // One that never ends is not to grow without limit.
        if patch.blocks.len() > 2 * patch.distinct + 64 {
            patch.tidy();
        }
        (patch.sliding, self.slips[block]) = (patch.sliding + 1, Some((place, x)));
    }

    /// Gives the smaller patch's blocks to the larger, and returns the place of that.
    fn merge(&mut self, a: usize, b: usize) -> usize {
        let earlier = &self.patches[if self.patches[b].start < self.patches[a].start {
            b
        } else {
            a
        }];
        let beginning = (earlier.start, earlier.first_block);
        let is_smaller = self.patches[a].blocks.len() < self.patches[b].blocks.len();
        let (kept, gone) = if is_smaller { (b, a) } else { (a, b) };
        let (other, patch) = (
            std::mem::take(&mut self.patches[gone]),
            &mut self.patches[kept],
        );
        for &block in &other.blocks {
            if let Some((place, _)) = self.slips[block as usize]
                .as_mut()
                .filter(|slip| slip.0 == gone)
            {
                *place = kept;
            }
        }
        (patch.start, patch.first_block) = beginning;
        (patch.sliding, patch.moment) =
            (patch.sliding + other.sliding, patch.moment + other.moment);
        patch.blocks.extend(other.blocks);
        self.vacant.push(gone);
        kept
    }

    /// Notes that a block stops at `x`. Returns its earthquake if that ends with it, and anything
    /// has moved. Times count from `epoch`.
    pub fn stop(&mut self, block: usize, [epoch, t]: [f64; 2], x: f64) -> Option<Earthquake> {
        let (place, from) = self.slips[block].take()?;
        let patch = &mut self.patches[place];
        (patch.sliding, patch.moment) = (patch.sliding - 1, patch.moment + (x - from));
        if patch.sliding > 0 {
            return None;
        }
        self.vacant.push(place);
        patch.tidy();
        (patch.moment != 0.0).then(|| Earthquake {
            start: epoch + patch.start,
            duration: t - patch.start,
            first_block: patch.first_block,
            blocks: patch.distinct,
            extent: [0, patch.distinct - 1].map(|k| patch.blocks[k] as usize),
            moment: patch.moment,
            place: self.grid.place(patch.first_block),
            area: patch.distinct as f64 * self.grid.spacing[0] * self.grid.spacing[1],
        })
    }
}

/// Which earthquakes count.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Catalog {
    pub after: f64,
    /// The range of moments that the exponent is fitted to.
    pub fit: Option<[f64; 2]>,
}

impl Catalog {
    pub fn measure_names(&self) -> &'static [&'static str] {
        &["earthquakes", "exponent", "exponent_error"][..if self.fit.is_some() { 3 } else { 1 }]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patches_that_meet_are_one_earthquake_and_a_ring_joins_its_ends() {
        for is_ring in [false, true] {
            let mut patches = Patches::new(Grid {
                counts: [8, 1],
                first: [0.0; 2],
                spacing: [1.0; 2],
            });
            for (t, block) in [7, 0, 4, 2, 3].into_iter().enumerate() {
                let neighbours = match is_ring {
                    true => [(block + 7) % 8, (block + 1) % 8],
                    false => [block.max(1) - 1, block.min(6) + 1],
                };
                patches.start((block, &neighbours), t as f64, 0.0);
            }
            let stops = [3, 2, 4, 0, 7].map(|block| patches.stop(block, [10.0, 9.0], 0.5));
            let ended = stops.iter().flatten().map(|quake| {
                assert_eq!(quake.moment, 0.5 * quake.blocks as f64);
                assert_eq!(quake.start + quake.duration, 19.0);
                (quake.start, quake.first_block, quake.blocks, quake.extent)
            });
            let ends: &[_] = match is_ring {
                true => &[(10.0, 7, 2, [0, 7])],
                false => &[(11.0, 0, 1, [0, 0]), (10.0, 7, 1, [7, 7])],
            };
            assert_eq!(
                ended.collect::<Vec<_>>(),
                [&[(12.0, 4, 3, [2, 4])], ends].concat()
            );
        }
    }
}
