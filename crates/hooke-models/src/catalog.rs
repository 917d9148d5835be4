//! Recording earthquakes.

use serde::{Deserialize, Serialize};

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
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Patch {
    start: f64,
    first_block: usize,
    /// Its blocks are so many in a row, from this one up and, on a ring, round.
    low: usize,
    length: usize,
    sliding: usize,
    /// Of the slips that have ended.
    moment: f64,
}

/// The earthquakes in progress along a row of blocks.
#[derive(Clone, Serialize, Deserialize)]
pub struct Patches {
    is_ring: bool,
    /// Each sliding block's patch, and where it started from.
    slips: Vec<Option<(usize, f64)>>,
    patches: Vec<Patch>,
    /// The places among the patches that are not in use.
    vacant: Vec<usize>,
}

impl Patches {
    pub fn new(blocks: usize, is_ring: bool) -> Self {
        Self {
            is_ring,
            slips: vec![None; blocks],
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
    pub fn start(&mut self, block: usize, t: f64, x: f64) {
        if self.is_sliding(block) {
            return;
        }
        let count = self.slips.len();
        let mut own = Patch {
            start: t,
            first_block: block,
            low: block,
            length: 1,
            sliding: 1,
            moment: 0.0,
        };
        // The patch's ends, counted from the block.
        let (mut low, mut high, mut place) = (0, 0, None::<usize>);
        for side in [-1, 1] {
            let beside = block as isize + side;
            let neighbour = beside.rem_euclid(count as isize) as usize;
            let slip =
                self.slips[neighbour].filter(|_| self.is_ring || neighbour as isize == beside);
            let Some((found, _)) = slip.filter(|slip| Some(slip.0) != place) else {
                continue;
            };
            let other = self.patches[found];
            let first = side - ((neighbour + count - other.low) % count) as isize;
            (low, high) = (low.min(first), high.max(first + other.length as isize - 1));
            if other.start <= own.start && (place.is_none() || other.start < own.start) {
                (own.start, own.first_block) = (other.start, other.first_block);
            }
            (own.sliding, own.moment) = (own.sliding + other.sliding, own.moment + other.moment);
            place = Some(place.map_or(found, |place| self.merge(place, found)));
        }
        own.low = (block as isize + low).rem_euclid(count as isize) as usize;
        own.length = count.min((high - low + 1) as usize);
        let place = place
            .or_else(|| self.vacant.pop())
            .unwrap_or(self.patches.len());
        self.patches.resize(self.patches.len().max(place + 1), own);
        (self.patches[place], self.slips[block]) = (own, Some((place, x)));
    }

    /// Gives the shorter patch's blocks to the longer, and returns the place of that.
    fn merge(&mut self, a: usize, b: usize) -> usize {
        let (kept, gone) = if self.patches[a].length < self.patches[b].length {
            (b, a)
        } else {
            (a, b)
        };
        let (Patch { low, length, .. }, count) = (self.patches[gone], self.slips.len());
        for block in low..low + length {
            if let Some((place, _)) = self.slips[block % count]
                .as_mut()
                .filter(|slip| slip.0 == gone)
            {
                *place = kept;
            }
        }
        self.vacant.push(gone);
        kept
    }

    /// Notes that a block stops at `x`. Returns its earthquake if that ends with it, and anything
    /// has moved. Times count from `epoch`.
    pub fn stop(&mut self, block: usize, [epoch, t]: [f64; 2], x: f64) -> Option<Earthquake> {
        let (place, from) = self.slips[block].take()?;
        let (patch, count) = (&mut self.patches[place], self.slips.len());
        (patch.sliding, patch.moment) = (patch.sliding - 1, patch.moment + (x - from));
        if patch.sliding > 0 {
            return None;
        }
        self.vacant.push(place);
        let high = patch.low + patch.length - 1;
        (patch.moment != 0.0).then_some(Earthquake {
            start: epoch + patch.start,
            duration: t - patch.start,
            first_block: patch.first_block,
            blocks: patch.length,
            extent: if high < count {
                [patch.low, high]
            } else {
                [0, count - 1]
            },
            moment: patch.moment,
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
            let mut patches = Patches::new(8, is_ring);
            for (t, block) in [7, 0, 4, 2, 3].into_iter().enumerate() {
                patches.start(block, t as f64, 0.0);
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
