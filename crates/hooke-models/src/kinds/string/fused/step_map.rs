//! The coefficients of one step on a long string: a stencil for the middle, and a small map for
//! each end.

use hooke_simd::prelude::*;
use hooke_simd::{Arithmetic, Math, Scalar, f64x4};

use super::response::{self, Cause};
use crate::kinds::string::chain::Chain;
use crate::lattice::formula::{Formula, Stencil};

/// The heights, then the velocities, of the four beads nearest an end.
type Stub = [[f64; 4]; 2];

/// The increments y₀, y₁, v₀, v₁ of the two beads nearest an end, which the stencil does not serve.
#[derive(Clone, Copy, Default)]
pub struct EndMap {
    constant: [f64; 4],
    /// For the heights and the velocities of the nearest four beads.
    near: [[[f64; 4]; 4]; 2],
    drive: [[f64; 4]; 3],
}

impl EndMap {
    fn new(chain: &Chain, formula: Formula, h: f64, side: usize) -> Self {
        let stub = Chain {
            beads: 8,
            ..chain.clone()
        };
        let bead = |from_end: usize| {
            if side == 0 {
                from_end
            } else {
                stub.beads - 1 - from_end
            }
        };
        let response = |cause| {
            let [dy, dv] = response::response(formula, &stub, h, cause);
            [dy[bead(0)], dy[bead(1)], dv[bead(0)], dv[bead(1)]]
        };
        Self {
            constant: response(Cause::Gravity),
            near: [Cause::Height, Cause::Velocity]
                .map(|of| [0, 1, 2, 3].map(|k| response(of(bead(k))))),
            drive: [0, 1, 2].map(|moment| response(Cause::Drive { side, moment })),
        }
    }

    #[inline(always)]
    fn apply<S: Simd>(&self, simd: S, stub: Stub, drive: Option<&[f64; 3]>) -> [f64; 4] {
        let mut sums = [
            f64x4::load_array(simd, self.constant),
            f64x4::splat(simd, 0.0),
        ];
        if let Some(heights) = drive {
            for moment in 0..3 {
                sums[0] =
                    f64x4::load_array(simd, self.drive[moment]).mul_add(heights[moment], sums[0]);
            }
        }
        for k in 0..4 {
            for half in 0..2 {
                sums[half] =
                    f64x4::load_array(simd, self.near[half][k]).mul_add(stub[half][k], sums[half]);
            }
        }
        (sums[0] + sums[1]).to_array()
    }
}

#[derive(Clone, Copy, Default)]
pub struct StepMap {
    pub h: f64,
    pub is_kick_drift: bool,
    /// Whether there is neither gravity nor damping.
    pub is_ideal: bool,
    pub stencil: [Stencil; 2],
    pub ends: [EndMap; 2],
}

impl StepMap {
    pub fn new(chain: &Chain, formula: Formula, h: f64) -> Self {
        Self {
            h,
            is_kick_drift: formula.is_kick_drift(),
            is_ideal: chain.gravity == 0.0 && chain.damping == 0.0,
            stencil: formula.stencil([chain.stiffness, chain.damping, chain.gravity], h),
            ends: [0, 1].map(|side| EndMap::new(chain, formula, h, side)),
        }
    }

    /// A bead's new height and velocity, where `bend` is the second difference of the heights.
    #[inline(always)]
    pub fn kick_and_drift<M: Math>(&self, m: M, bend: M::N, y: M::N, v: M::N) -> [M::N; 2] {
        let kick = &self.stencil[1];
        let spring = m.splat(kick.of_y[0]);
        let v = match self.is_ideal {
            true => m.mul_add(spring, bend, v),
            false => {
                v + m.mul_add(
                    spring,
                    bend,
                    m.mul_add(m.splat(kick.of_v[0]), v, m.splat(kick.constant)),
                )
            }
        };
        [m.mul_add(m.splat(self.h), v, y), v]
    }

    /// Steps the two beads nearest an end. A kick and drift does the third too, so that another can
    /// follow.
    #[inline(always)]
    pub fn step_end<S: Simd>(
        &self,
        simd: S,
        side: usize,
        stub: Stub,
        drive: Option<&[f64; 3]>,
    ) -> Stub {
        let ([mut y, mut v], end, m) = (stub, &self.ends[side], Scalar(simd));
        if !self.is_kick_drift {
            let [dy0, dy1, dv0, dv1] = end.apply(simd, stub, drive);
            return [
                [y[0] + dy0, y[1] + dy1, y[2], y[3]],
                [v[0] + dv0, v[1] + dv1, v[2], v[3]],
            ];
        }
        for k in 1..3 {
            let bend = (stub[0][k + 1] - stub[0][k]) - (stub[0][k] - stub[0][k - 1]);
            [y[k], v[k]] = self.kick_and_drift(m, bend, y[k], v[k]);
        }
        let outside = m.mul_add(
            end.drive[0][2],
            if let Some(heights) = drive {
                heights[0]
            } else {
                0.0
            },
            end.constant[2],
        );
        let pull = m.mul_add(end.near[0][0][2], y[0], end.near[0][1][2] * stub[0][1]);
        v[0] += pull + m.mul_add(end.near[1][0][2], v[0], outside);
        y[0] = m.mul_add(self.h, v[0], y[0]);
        [y, v]
    }
}
