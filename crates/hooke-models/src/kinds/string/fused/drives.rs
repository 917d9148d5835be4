//! The heights of the driven ends at every half step of a pass.

use hooke_ode::engine::Batch;
use hooke_simd::prelude::*;
use hooke_simd::{Lanes, Math, Vector};

use crate::kinds::string::end::End;

pub struct Drives {
    ends: [End; 2],
    heights: [Vec<f64>; 2],
}

impl Drives {
    pub fn new(ends: [End; 2], most_steps: usize) -> Self {
        // With room for the last vector to overrun.
        Self {
            ends,
            heights: ends.map(|end| {
                vec![
                    0.0;
                    if end.is_driven() {
                        2 * most_steps + 32
                    } else {
                        0
                    }
                ]
            }),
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
        for (end, heights) in self.ends.iter().zip(&mut self.heights) {
            for (index, out) in heights
                .chunks_exact_mut(width)
                .take((2 * steps + 1).div_ceil(width))
                .enumerate()
            {
                let count =
                    m.splat((batch.first + done + (index * width / 2) as u64) as f64) + offsets;
                let values = end.heights(m, m.splat(batch.epoch) + count * m.splat(batch.dt));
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
