//! The one stage loop of the explicit Runge-Kutta methods (Hairer, Nørsett and Wanner, Solving ODEs
//! I, section II.1):
//!
//! ```text
//! kᵢ = f(t + cᵢh, y + h·Σⱼ aᵢⱼkⱼ)        y₁ = y + h·Σⱼ bⱼkⱼ
//! ```
//!
//! The slopes k stand one after another in a slice, each as long as the state.

use std::ops::Add;

use hooke_simd::Math;

use super::{SCALAR, Step, Tableau, tables};

/// How y + h·Σ wⱼkⱼ is rounded. A kind of system keeps to one, in single runs and in lanes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Summation {
    /// h multiplies each weight. For the short rows of fixed-step methods.
    ScaledWeights,
    /// h multiplies the sum once. For the long rows of pairs.
    ScaledSum,
    /// By fused multiply-adds, with positions apart from velocities. For one or two coordinates,
    /// where each stage waits on the one before: its sines can then start before the last
    /// acceleration is known.
    Fused,
}

/// A row of a tableau without its zeros: each term is a stage and its weight.
pub(super) struct Weights(Box<[(u32, f64)]>);

pub(super) struct Stage {
    node: f64,
    weights: Weights,
}

/// A tableau, ready to step with.
pub struct RungeKutta {
    later_stages: Vec<Stage>,
    weights: Weights,
    is_rk4: bool,
}

/// The arguments of [`RungeKutta::step`], for a system that calls it with arithmetic of its own.
pub struct Trial<'a> {
    pub formula: &'a RungeKutta,
    pub step: Step,
    pub y: &'a [f64],
    pub slopes: &'a mut [f64],
    pub end: &'a mut [f64],
}

impl Stage {
    pub fn new(node: f64, row: &[f64]) -> Self {
        Self {
            node,
            weights: Weights::new(row),
        }
    }
}

impl RungeKutta {
    pub fn new(tableau: &Tableau) -> Self {
        let stages = tableau.nodes.iter().zip(tableau.matrix).skip(1);
        Self {
            later_stages: stages.map(|(&node, row)| Stage::new(node, row)).collect(),
            weights: Weights::new(tableau.weights),
            is_rk4: *tableau == tables::RK4,
        }
    }

    #[inline]
    pub fn stages(&self) -> usize {
        self.later_stages.len() + 1
    }

    /// Steps from `y` to `end`. The first slope must be given, and the others are left in `slopes`.
    #[inline(always)]
    pub fn step<M: Math>(
        &self,
        (m, summation): (M, Summation),
        step: &Step<M::N>,
        y: &[M::N],
        slopes: &mut [M::N],
        end: &mut [M::N],
        derivative: impl FnMut(M::N, &[M::N], &mut [M::N]),
    ) {
        let n = y.len();
        let end = &mut end[..n];
        take_stages(
            (m, summation),
            (1, &self.later_stages),
            step,
            y,
            slopes,
            end,
            derivative,
        );
        if summation != Summation::Fused {
            self.weights
                .combine((m, summation), step.h, Some(y), slopes, end);
        } else if self.is_rk4 {
            let (sixth, k) = (m.splat(1.0 / 6.0) * step.h, &slopes[..4 * n]);
            for i in 0..n {
                end[i] = m.mul_add(
                    sixth,
                    six_times_rk4_rate([k[i], k[n + i], k[2 * n + i], k[3 * n + i]]),
                    y[i],
                );
            }
        } else {
            // The step itself is summed apart and added once, which rounds less.
            self.weights
                .combine((m, summation), step.h, None, slopes, end);
            for i in 0..n {
                end[i] = y[i] + end[i];
            }
        }
    }

    /// Writes what the step with these slopes adds to the state.
    pub fn increment(&self, h: f64, slopes: &[f64], out: &mut [f64]) {
        self.weights
            .combine((SCALAR, Summation::ScaledWeights), h, None, slopes, out);
    }
}

/// Finds the slopes of `stages`, which are numbered from `first`.
#[inline(always)]
pub(super) fn take_stages<M: Math>(
    (m, summation): (M, Summation),
    (first, stages): (usize, &[Stage]),
    step: &Step<M::N>,
    y: &[M::N],
    slopes: &mut [M::N],
    trial: &mut [M::N],
    mut derivative: impl FnMut(M::N, &[M::N], &mut [M::N]),
) {
    let n = y.len();
    for (index, Stage { node, weights }) in stages.iter().enumerate() {
        let (earlier, later) = slopes.split_at_mut((first + index) * n);
        weights.combine((m, summation), step.h, Some(y), earlier, &mut trial[..n]);
        derivative(step.time(m, *node), &trial[..n], &mut later[..n]);
    }
}

/// k₁ + 2k₂ + 2k₃ + k₄ by additions alone, which leave the multipliers free.
#[inline(always)]
pub fn six_times_rk4_rate<N: Copy + Add<Output = N>>([k1, k2, k3, k4]: [N; 4]) -> N {
    let middle = k2 + k3;
    middle + middle + k1 + k4
}

impl Weights {
    pub fn new(row: &[f64]) -> Self {
        Self(
            (0..)
                .zip(row.iter().copied())
                .filter(|&(_, weight)| weight != 0.0)
                .collect(),
        )
    }

    /// Writes `base` + h·Σ wⱼkⱼ to `out`. A few components at a time keep their sums in registers.
    #[inline(always)]
    pub fn combine<M: Math>(
        &self,
        (m, summation): (M, Summation),
        h: M::N,
        base: Option<&[M::N]>,
        slopes: &[M::N],
        out: &mut [M::N],
    ) {
        let (how, mut done) = ((m, summation), 0);
        if M::LANES == 1 && summation != Summation::Fused {
            done = self.combine_blocks::<M, 8>(how, h, base, slopes, out, done);
            done = self.combine_blocks::<M, 4>(how, h, base, slopes, out, done);
        }
        if M::LANES > 1 || summation != Summation::Fused || out.len() > 2 {
            done = self.combine_blocks::<M, 2>(how, h, base, slopes, out, done);
        }
        self.combine_blocks::<M, 1>(how, h, base, slopes, out, done);
    }

    #[inline(always)]
    fn combine_blocks<M: Math, const BLOCK: usize>(
        &self,
        (m, summation): (M, Summation),
        h: M::N,
        base: Option<&[M::N]>,
        slopes: &[M::N],
        out: &mut [M::N],
        mut done: usize,
    ) -> usize {
        while done + BLOCK <= out.len() {
            let mut sums = [m.splat(0.0); BLOCK];
            if let (Summation::Fused, Some(base)) = (summation, base) {
                sums.copy_from_slice(&base[done..done + BLOCK]);
            }
            for &(stage, weight) in &self.0 {
                let rates = &slopes[stage as usize * out.len() + done..][..BLOCK];
                let weight = if summation == Summation::ScaledSum {
                    m.splat(weight)
                } else {
                    h * m.splat(weight)
                };
                for k in 0..BLOCK {
                    sums[k] = match summation {
                        Summation::Fused => m.mul_add(rates[k], weight, sums[k]),
                        _ => sums[k] + weight * rates[k],
                    };
                }
            }
            for k in 0..BLOCK {
                sums[k] = match (summation, base) {
                    (Summation::ScaledWeights, Some(base)) => base[done + k] + sums[k],
                    (Summation::ScaledSum, Some(base)) => base[done + k] + h * sums[k],
                    (Summation::ScaledSum, None) => h * sums[k],
                    _ => sums[k],
                };
            }
            // Stored whole: a vector read of values stored one by one would wait for them to reach
            // the cache.
            out[done..done + BLOCK].copy_from_slice(&sums);
            done += BLOCK;
        }
        done
    }
}
