//! The heights of the driven ends at every half step of a pass.

use hooke_ode::engine::Batch;
use hooke_simd::prelude::*;
use hooke_simd::{Arithmetic, Lanes, Math, Vector};

use crate::kinds::string::chain::Chain;

pub struct Drives {
    chain: Chain,
    heights: [Vec<f64>; 2],
}

impl Drives {
    pub fn new(chain: &Chain, most_steps: usize) -> Self {
        // With room for the last vector to overrun.
        let length = |side| usize::from(chain.is_moved(side)) * (2 * most_steps + 32);
        Self {
            chain: chain.clone(),
            heights: [0, 1].map(|side| vec![0.0; length(side)]),
        }
    }

    /// Tabulates `steps` steps of the batch, after the first `done`.
    #[inline(always)]
    pub fn fill<S: Simd>(&mut self, simd: S, batch: &Batch, done: u64, steps: usize) {
        let m = Vector::<S, 2>(simd);
        let width = Lanes::<S, 2>::COUNT;
        let mut offsets = m.splat(0.0);
        for lane in 0..width {
            offsets.set(lane, lane as f64 / 2.0);
        }
        let chain = &self.chain;
        for (side, heights) in self.heights.iter_mut().enumerate() {
            for (index, out) in heights
                .chunks_exact_mut(width)
                .take((2 * steps + 1).div_ceil(width))
                .enumerate()
            {
                let count =
                    m.splat((batch.first + done + (index * width / 2) as u64) as f64) + offsets;
                let times = m.splat(batch.epoch) + count * m.splat(batch.dt);
                let values = match chain.handovers[side] {
                    None => chain.ends[side].heights(m, times),
                    Some(_) => m.each(times, times, |t, _| chain.end_height(side, t)),
                };
                values.0[0].store_slice(&mut out[..width / 2]);
                values.0[1].store_slice(&mut out[width / 2..]);
            }
        }
    }

    /// One end's heights at the start, middle and end of a step; none if it is not driven.
    #[inline(always)]
    pub fn during(&self, side: usize, step: usize) -> Option<&[f64; 3]> {
        self.heights[side].get(2 * step..)?.first_chunk()
    }
}
