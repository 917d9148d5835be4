//! The derivatives taken within one step, and weighted sums of them.

use super::Tableau;
use crate::System;
use crate::engine::Step;

/// The stages after the first of a trial step from `y`, and the state that it ends in.
pub struct Trial<'a> {
    pub tableau: &'static Tableau,
    pub step: Step,
    pub y: &'a [f64],
    /// One derivative after another, of which the first is given.
    pub stages: &'a mut [f64],
    pub end: &'a mut [f64],
}

/// A row of a tableau without its zeros: each term is a stage and its weight.
pub(super) struct Row(Box<[(u32, f64)]>);

impl Row {
    pub fn new(weights: &[f64]) -> Self {
        Self((0..).zip(weights.iter().copied()).filter(|&(_, weight)| weight != 0.0).collect())
    }
}

pub(super) struct Stages(Vec<f64>);

impl Stages {
    pub fn new(count: usize, n: usize) -> Self {
        Self(vec![0.0; count * n])
    }

    #[inline(always)]
    pub fn get(&self, stage: usize, n: usize) -> &[f64] {
        &self.0[stage * n..][..n]
    }

    #[inline(always)]
    pub fn get_mut(&mut self, stage: usize, n: usize) -> &mut [f64] {
        &mut self.0[stage * n..][..n]
    }

    #[inline(always)]
    pub fn copy(&mut self, from: usize, to: usize, n: usize) {
        self.0.copy_within(from * n..(from + 1) * n, to * n);
    }

    /// Offers the system a `Trial`, and returns whether it took it.
    #[inline(always)]
    pub fn take_by_kernel(
        &mut self,
        system: &impl System,
        tableau: &'static Tableau,
        step: Step,
        y: &[f64],
        end: &mut [f64],
    ) -> bool {
        match system.as_second_order() {
            Some(system) => system.take_stages(Trial { tableau, step, y, stages: &mut self.0, end }),
            None => false,
        }
    }

    /// Writes `base` + h·Σ wⱼkⱼ to `out`.
    #[inline(always)]
    pub fn advance(&self, row: &Row, h: f64, base: &[f64], out: &mut [f64], n: usize) {
        self.combine(row, [h, 1.0], Some(&base[..n]), &mut out[..n]);
    }

    /// As `advance`, for the long rows of a pair, where it pays to multiply by h once.
    #[inline(always)]
    pub fn advance_far(&self, row: &Row, h: f64, base: &[f64], out: &mut [f64], n: usize) {
        self.combine(row, [1.0, h], Some(&base[..n]), &mut out[..n]);
    }

    /// Writes h·Σ wⱼkⱼ to `out`.
    #[inline(always)]
    pub fn sum(&self, row: &Row, h: f64, out: &mut [f64], n: usize) {
        self.combine(row, [1.0, h], None, &mut out[..n]);
    }

    /// `factors` multiply each weight, and the whole sum. A few components at a time keep their sums in registers.
    #[inline(always)]
    fn combine(&self, row: &Row, factors: [f64; 2], base: Option<&[f64]>, out: &mut [f64]) {
        let done = self.combine_blocks::<8>(row, factors, base, out, 0);
        let done = self.combine_blocks::<4>(row, factors, base, out, done);
        let done = self.combine_blocks::<2>(row, factors, base, out, done);
        self.combine_blocks::<1>(row, factors, base, out, done);
    }

    #[inline(always)]
    fn combine_blocks<const BLOCK: usize>(
        &self,
        row: &Row,
        [inner, outer]: [f64; 2],
        base: Option<&[f64]>,
        out: &mut [f64],
        mut done: usize,
    ) -> usize {
        while done + BLOCK <= out.len() {
            let mut sums = [0.0; BLOCK];
            for &(stage, weight) in &row.0 {
                let first = stage as usize * out.len() + done;
                for (sum, rate) in sums.iter_mut().zip(&self.0[first..first + BLOCK]) {
                    *sum += inner * weight * rate;
                }
            }
            // Stored whole: a vector read of values stored one by one would wait for them to reach the cache.
            for (k, sum) in sums.iter_mut().enumerate() {
                *sum = base.map_or(outer * *sum, |base| base[done + k] + outer * *sum);
            }
            out[done..done + BLOCK].copy_from_slice(&sums);
            done += BLOCK;
        }
        done
    }
}
