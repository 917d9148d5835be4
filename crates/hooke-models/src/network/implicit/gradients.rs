//! Newton's linear equations, by conjugate gradients, which need no more memory than the links.
//!
//! Each particle's own 3 × 3 block is the preconditioner. That tells a cloth's soft normal from its
//! stiff plane, however it lies.

use std::ops::Range;

use glam::{DMat3, DVec3};
use hooke_simd::prelude::*;
use hooke_simd::{Level, dispatch, f64x4};

use crate::network::Network;
use crate::network::order::{self, Order, each_block};
use crate::network::triple::{Padded, load, mul_add};

/// A round carries a change one link farther, so these cross a sheet of 256 × 256 several times.
const MOST_ROUNDS: usize = 2000;
const FEWEST_ROUNDS: usize = 8;

/// A link's matrix, sideways·I + along·alongᵀ, with `sideways` as the fourth part of `along`.
#[derive(Clone, Copy)]
struct Spring {
    along: [f64; 4],
    /// From its block's first slot.
    ends: [u32; 2],
}

struct Block {
    slots: Range<usize>,
    springs: Vec<Spring>,
    /// Its share of the last inner product.
    sum: f64,
}

/// What the links read and write. The fourth part of the product means nothing.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Search {
    direction: Padded,
    product: Padded,
}

#[derive(Clone, Copy, Default)]
struct Row {
    residual: Padded,
    preconditioned: Padded,
    correction: Padded,
    /// The inverse of its block, or zero for a particle that does not move.
    inverse: [Padded; 3],
}

/// All are in the slots of an `Order`.
pub struct Gradients {
    level: Level,
    phases: Vec<Vec<Block>>,
    searches: Vec<Search>,
    rows: Vec<Row>,
    blocks: Vec<DMat3>,
}

impl Gradients {
    /// Also returns the links, in the order in which `pose` asks for them.
    pub fn new(level: Level, network: &Network, order: &Order) -> (Self, Vec<u32>) {
        let mut links = Vec::new();
        let mut block = |own: &order::Block| {
            let slot = |particle: u32| order.slots[particle as usize] - own.slots.start as u32;
            let spring = |&link: &u32| Spring {
                along: [0.0; 4],
                ends: network.links[link as usize].ends.map(slot),
            };
            links.extend(own.colors.iter().flatten());
            Block {
                slots: own.slots.clone(),
                springs: own.colors.iter().flatten().map(spring).collect(),
                sum: 0.0,
            }
        };
        let phases = (order.phases.iter())
            .map(|own| own.iter().map(&mut block).collect())
            .collect();
        let own = Self {
            level,
            phases,
            searches: vec![Search::default(); network.count()],
            rows: vec![Row::default(); network.count()],
            blocks: vec![DMat3::ZERO; network.count()],
        };
        (own, links)
    }

    /// `forces` are those on the particles alone. `link` gives, for each link's place and its ends'
    /// slots, its direction, its tension, and its stiffness lengthwise and sideways.
    pub fn pose(
        &mut self,
        weights: &[f64],
        forces: impl Iterator<Item = DVec3>,
        mut link: impl FnMut(usize) -> (DVec3, [f64; 3]),
    ) {
        for ((row, block), (force, &weight)) in
            (self.rows.iter_mut().zip(&mut self.blocks)).zip(forces.zip(weights))
        {
            (row.residual, *block) = (Padded::from(force), DMat3::IDENTITY * weight);
        }
        let blocks = self.phases.iter_mut().flatten();
        let springs = blocks.flat_map(|own| {
            own.springs
                .iter_mut()
                .zip(std::iter::repeat(own.slots.start))
        });
        for (index, (spring, first)) in springs.enumerate() {
            let (direction, [tension, lengthwise, sideways]) = link(index);
            let along = direction * (lengthwise - sideways).sqrt();
            spring.along = along.extend(sideways).into();
            let matrix = DMat3::from_cols(along * along.x, along * along.y, along * along.z)
                + DMat3::IDENTITY * sideways;
            for (end, pull) in spring.ends.into_iter().zip([-tension, tension]) {
                let (slot, row) = (first + end as usize, &mut self.rows[first + end as usize]);
                row.residual.set(row.residual.get() + pull * direction);
                self.blocks[slot] += matrix;
            }
        }
        for ((row, block), &weight) in self.rows.iter_mut().zip(&self.blocks).zip(weights) {
            // Scaled, so that the determinant neither overflows nor vanishes.
            let scale = 1.0 / (block.x_axis.x + block.y_axis.y + block.z_axis.z);
            let inverse = match weight > 0.0 {
                true => (*block * scale + DMat3::IDENTITY * 1e-7).inverse() * scale,
                false => DMat3::ZERO,
            };
            row.inverse = [inverse.x_axis, inverse.y_axis, inverse.z_axis].map(Padded::from);
            row.correction = Padded::default();
        }
        self.searches.fill(Search::default());
    }

    /// Does the work on each block of a phase, and returns the sum of what it gives.
    fn total(
        &mut self,
        phase: usize,
        work: impl Fn(&Block, &mut [Search], &mut [Row]) -> f64 + Sync,
    ) -> f64 {
        let blocks = &mut self.phases[phase];
        let size = |block: &Block| (block.slots.clone(), block.springs.len());
        each_block(
            blocks,
            size,
            &mut self.searches,
            &mut self.rows,
            |block, searches, rows| {
                block.sum = work(block, searches, rows);
            },
        );
        blocks.iter().map(|own| own.sum).sum()
    }

    /// Until the error is this share of the solution or else `enough`, both as squares by the
    /// matrix. Returns the solution's, unless it gets to neither.
    ///
    /// A small residual would prove little, since the stiffest modes swamp it. But the rounds' gains
    /// add up to the solution's square, so the latest of them estimate the error (Hestenes and
    /// Stiefel, 1952).
    pub fn solve(&mut self, weights: &[f64], share: f64, enough: f64) -> Option<f64> {
        let level = self.level;
        let descend = |own: &mut Self, length: f64| {
            own.total(0, |_, searches, rows| {
                dispatch!(level, |simd| descend(simd, searches, rows, length))
            })
        };
        let (mut now, mut last) = (descend(self, 0.0), f64::INFINITY);
        let (rounding, mut gained) = (1e-24 * now, vec![0.0]);
        for round in 0..MOST_ROUNDS {
            let (all, earlier) = (
                gained[round],
                round.checked_sub(FEWEST_ROUNDS.max(round / 3)),
            );
            if now <= rounding
                || earlier.is_some_and(|own| all - gained[own] <= enough.max(share * all))
            {
                return Some(all);
            } else if now.is_nan() {
                break;
            }
            let mut curvature = self.total(0, |block, searches, rows| {
                let weights = &weights[block.slots.clone()];
                dispatch!(level, |simd| turn(
                    simd,
                    searches,
                    rows,
                    weights,
                    now / last
                ) + multiply(simd, &block.springs, searches))
            });
            for phase in 1..self.phases.len() {
                curvature += self.total(phase, |block, searches, _| {
                    dispatch!(level, |simd| multiply(simd, &block.springs, searches))
                });
            }
            gained.push(all + now * (now / curvature));
            (last, now) = (now, descend(self, now / curvature));
        }
        None
    }

    pub fn correction(&self, slot: usize) -> DVec3 {
        self.rows[slot].correction.get()
    }
}

/// Turns the direction toward the residual. Returns the particles' share of its curvature.
#[inline(always)]
fn turn<S: Simd>(
    simd: S,
    searches: &mut [Search],
    rows: &[Row],
    weights: &[f64],
    kept: f64,
) -> f64 {
    let (kept, mut sum) = (f64x4::splat(simd, kept), f64x4::splat(simd, 0.0));
    for ((search, row), &weight) in searches.iter_mut().zip(rows).zip(weights) {
        let direction = mul_add(
            simd,
            kept,
            search.direction.load(simd),
            row.preconditioned.load(simd),
        );
        search.direction.store(direction);
        search.product.store(direction * weight);
        sum += direction * direction * weight;
    }
    sum.reduce_sum()
}

/// Adds the links' share of the product, and returns theirs of the curvature.
#[inline(always)]
fn multiply<S: Simd>(simd: S, springs: &[Spring], searches: &mut [Search]) -> f64 {
    let mut sum = f64x4::splat(simd, 0.0);
    for spring in springs {
        let ([a, b], along) = (
            spring.ends.map(|end| end as usize),
            load(simd, &spring.along),
        );
        let apart = searches[a].direction.load(simd) - searches[b].direction.load(simd);
        let stretch = f64x4::splat(simd, (along * apart).reduce_sum());
        let pull = mul_add(simd, along, stretch, apart * spring.along[3]);
        let (first, second) = (
            searches[a].product.load(simd),
            searches[b].product.load(simd),
        );
        searches[a].product.store(first + pull);
        searches[b].product.store(second - pull);
        sum += pull * apart;
    }
    sum.reduce_sum()
}

/// Goes so far along the direction. Returns the square of the residual, by the preconditioner.
#[inline(always)]
fn descend<S: Simd>(simd: S, searches: &[Search], rows: &mut [Row], length: f64) -> f64 {
    let (length, mut sum) = (f64x4::splat(simd, length), f64x4::splat(simd, 0.0));
    for (search, row) in searches.iter().zip(rows) {
        let residual = mul_add(
            simd,
            -length,
            search.product.load(simd),
            row.residual.load(simd),
        );
        let correction = mul_add(
            simd,
            length,
            search.direction.load(simd),
            row.correction.load(simd),
        );
        let mut preconditioned = row.inverse[0].load(simd) * residual[0];
        for axis in 1..3 {
            preconditioned = mul_add(
                simd,
                row.inverse[axis].load(simd),
                f64x4::splat(simd, residual[axis]),
                preconditioned,
            );
        }
        row.residual.store(residual);
        row.correction.store(correction);
        row.preconditioned.store(preconditioned);
        sum += residual * preconditioned;
    }
    sum.reduce_sum()
}
