//! The kernel for a string so short that its whole state stays in registers.
//!
//! Bead b stands in row b % ROWS and lane b / ROWS. Every bead has its own coefficients, so the
//! ends need no care.

use hooke_simd::prelude::*;

use super::drives::Drives;
use super::response::{Cause, response};
use crate::kinds::string::chain::Chain;
use crate::lattice::formula::Formula;
use crate::lattice::{Kernel, LONGEST_PASS, finish};
use crate::passes::Pass;

/// The coefficients of one row of increments.
#[derive(Clone, Copy)]
struct Weights<V> {
    constant: V,
    /// For the heights and for the velocities, from the second neighbour on the left to that on the
    /// right.
    near: [[V; 5]; 2],
    drives: [[V; 3]; 2],
}

pub struct Short<S: Simd, const ROWS: usize> {
    simd: S,
    chain: Chain,
    formula: Formula,
    weights: [[Weights<S::f64s>; 2]; ROWS],
    drives: Drives,
}

impl<S: Simd, const ROWS: usize> Short<S, ROWS> {
    pub fn new(simd: S, chain: Chain, formula: Formula) -> Self {
        let drives = Drives::new(&chain, LONGEST_PASS);
        Self {
            simd,
            chain,
            formula,
            weights: Self::no_weights(simd),
            drives,
        }
    }

    fn no_weights(simd: S) -> [[Weights<S::f64s>; 2]; ROWS] {
        let zero = S::f64s::splat(simd, 0.0);
        [[Weights {
            constant: zero,
            near: [[zero; 5]; 2],
            drives: [[zero; 3]; 2],
        }; 2]; ROWS]
    }

    /// The row that holds the neighbours at `offset` − 2 of the beads in `row`.
    #[inline(always)]
    fn neighbours(rows: &[S::f64s; ROWS], row: usize, offset: usize) -> S::f64s {
        match row + offset {
            place if place < 2 => rows[place + ROWS - 2].shift_elements_right::<1>(0.0),
            place if place >= ROWS + 2 => rows[place - ROWS - 2].shift_elements_left::<1>(0.0),
            place => rows[place - 2],
        }
    }

    #[inline(always)]
    fn step(&self, state: &[[S::f64s; ROWS]; 2], step: usize) -> [[S::f64s; ROWS]; 2] {
        let mut sums = *state;
        for row in 0..ROWS {
            for half in 0..2 {
                sums[half][row] = self.weights[row][half].constant;
            }
        }
        for side in 0..2 {
            let Some(heights) = self.drives.during(side, step) else {
                continue;
            };
            for row in 0..ROWS {
                for half in 0..2 {
                    for moment in 0..3 {
                        let weight = self.weights[row][half].drives[side][moment];
                        sums[half][row] = weight.mul_add(heights[moment], sums[half][row]);
                    }
                }
            }
        }
        for row in 0..ROWS {
            for half in 0..2 {
                // Two chains halve the wait. Each starts on the bead itself, which needs no
                // shuffle.
                let [of_y, of_v] = &self.weights[row][half].near;
                let mut from_y = of_y[2].mul_add(state[0][row], sums[half][row]);
                let mut from_v = of_v[2] * state[1][row];
                for offset in [1, 3, 0, 4] {
                    from_y = of_y[offset].mul_add(Self::neighbours(&state[0], row, offset), from_y);
                    from_v = of_v[offset].mul_add(Self::neighbours(&state[1], row, offset), from_v);
                }
                sums[half][row] = state[half][row] + (from_y + from_v);
            }
        }
        sums
    }
}

impl<S: Simd, const ROWS: usize> Kernel for Short<S, ROWS> {
    fn longest_pass(&self) -> usize {
        LONGEST_PASS
    }

    fn set_step(&mut self, h: f64) {
        self.weights = Self::no_weights(self.simd);
        let near =
            (0..self.chain.beads).flat_map(|bead| [Cause::Height(bead), Cause::Velocity(bead)]);
        let drives = (0..6).map(|k| Cause::Drive {
            side: k / 3,
            moment: k % 3,
        });
        for cause in near.chain(drives).chain([Cause::Gravity]) {
            for (half, increments) in response(self.formula, &self.chain, h, cause)
                .into_iter()
                .enumerate()
            {
                for (bead, increment) in increments.into_iter().enumerate() {
                    let weights = &mut self.weights[bead % ROWS][half];
                    let weight = match cause {
                        Cause::Height(other) | Cause::Velocity(other)
                            if other.abs_diff(bead) > 2 =>
                        {
                            continue;
                        }
                        Cause::Height(other) => &mut weights.near[0][other + 2 - bead],
                        Cause::Velocity(other) => &mut weights.near[1][other + 2 - bead],
                        Cause::Drive { side, moment } => &mut weights.drives[side][moment],
                        Cause::Gravity => &mut weights.constant,
                    };
                    weight[bead / ROWS] = increment;
                }
            }
        }
    }

    fn run(&mut self, pass: &Pass, from: &[f64], to: &mut [f64]) -> bool {
        let (simd, beads) = (self.simd, self.chain.beads);
        simd.vectorize(
            #[inline(always)]
            || {
                self.drives.fill(simd, &pass.batch, pass.done, pass.steps);
                let mut loaded = [[S::f64s::splat(simd, 0.0); ROWS]; 2];
                for half in 0..2 {
                    for bead in 0..beads {
                        loaded[half][bead % ROWS][bead / ROWS] = from[half * beads + bead];
                    }
                }
                let mut state = loaded;
                for step in 0..pass.steps {
                    state = self.step(&state, step);
                }
                loaded = state;
                for half in 0..2 {
                    for bead in 0..beads {
                        to[half * beads + bead] = loaded[half][bead % ROWS][bead / ROWS];
                    }
                }
                finish(pass, to)
            },
        )
    }
}
