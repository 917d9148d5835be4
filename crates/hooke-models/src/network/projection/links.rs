//! The vector code that corrects links.
//!
//! A particle's place is one vector, so a link's ends are two loads, wherever they lie. A run of
//! links that share no particle is solved, four at a time, before any of it is moved. Otherwise
//! every store would wait for a root and a division.

use std::ops::Range;

use hooke_simd::f64x4;
use hooke_simd::prelude::*;

use super::{damper_factors, factors};
use crate::network::order::Block;
use crate::network::triple::{Padded, TINY, load, mul_add};
use crate::network::{Network, StateView, decay};

const WIDTH: usize = 4;
/// Their particles stay in the first cache.
const LONGEST_RUN: usize = 32 * WIDTH;
type PerLink = [f64; WIDTH];

/// A spare lane repeats the first, and moves nothing.
#[derive(Clone, Default)]
#[repr(align(32))]
struct Group {
    ends: [[u32; 2]; WIDTH],
    rest: PerLink,
    /// Each end's share of the excess length, in a first pass.
    shares: [PerLink; 2],
}

/// What a group needs for more passes than one, for dampers, or to tear.
#[derive(Clone, Default)]
struct Details {
    inverse_masses: [PerLink; 2],
    /// Of C and of λ: for the springs, and for the dampers.
    factors: [[PerLink; 2]; 2],
    /// Of the springs, and of the dampers.
    impulses: [PerLink; 2],
    /// The impulse that breaks it, which is negative as a tension's is.
    breaking: PerLink,
}

/// A block's links. Their ends count from its first slot.
pub struct Links {
    pub slots: Range<usize>,
    /// The network's, for each group.
    indices: Vec<[Option<u32>; WIDTH]>,
    groups: Vec<Group>,
    /// Of groups.
    runs: Vec<Range<usize>>,
    /// Empty where they are not needed.
    details: Vec<Details>,
    /// Those that have broken in this step.
    pub torn: Vec<u32>,
}

/// From a link's second end to its first.
#[inline(always)]
fn span<S: Simd>(simd: S, particles: &[Padded], [a, b]: [u32; 2]) -> f64x4<S> {
    particles[a as usize].load(simd) - particles[b as usize].load(simd)
}

impl Group {
    /// Each link's span in `x`, times its span in `y`.
    #[inline(always)]
    fn dots<S: Simd>(&self, simd: S, x: &[Padded], y: &[Padded]) -> f64x4<S> {
        let mut halves = [simd.splat_f64x2(0.0); WIDTH];
        for lane in 0..WIDTH {
            let products = span(simd, x, self.ends[lane]) * span(simd, y, self.ends[lane]);
            let (low, high) = simd.split_f64x4(products);
            halves[lane] = low + high;
        }
        let [a, b, c, d] = halves;
        simd.combine_f64x2(a.zip_low(b) + a.zip_high(b), c.zip_low(d) + c.zip_high(d))
    }

    /// Particles in one spot are parted along y, to give their link a direction.
    #[cold]
    fn part_ends(&self, x: &mut [Padded]) {
        for (lane, [a, b]) in self
            .ends
            .map(|ends| ends.map(|end| end as usize))
            .into_iter()
            .enumerate()
        {
            if x[a].get() == x[b].get() {
                x[a].0[1] += 1e-9 * self.rest[lane] * self.shares[0][lane];
                x[b].0[1] -= 1e-9 * self.rest[lane] * self.shares[1][lane];
            }
        }
    }

    /// Moves each link's ends apart, by so many of its span in `x`. The moves change as much.
    #[inline(always)]
    fn push<S: Simd>(
        &self,
        simd: S,
        x: &mut [Padded],
        mut moves: Option<&mut [Padded]>,
        amounts: &[Padded; 2],
    ) {
        for lane in 0..WIDTH {
            let ([a, b], span) = (self.ends[lane], span(simd, x, self.ends[lane]));
            let [first, second] = [amounts[0].0[lane], amounts[1].0[lane]];
            let (a, b, first, second) = (
                a as usize,
                b as usize,
                f64x4::splat(simd, first),
                f64x4::splat(simd, second),
            );
            let ends = (x[a].load(simd), x[b].load(simd));
            x[a].store(mul_add(simd, span, first, ends.0));
            x[b].store(mul_add(simd, span, -second, ends.1));
            if let Some(moves) = &mut moves {
                let steps = (moves[a].load(simd), moves[b].load(simd));
                moves[a].store(mul_add(simd, span, first, steps.0));
                moves[b].store(mul_add(simd, span, -second, steps.1));
            }
        }
    }
}

impl Details {
    /// Changes the impulses of the springs or of the dampers, given their C. Returns how far each
    /// end moves, in spans.
    #[inline(always)]
    fn solve<S: Simd>(
        &mut self,
        simd: S,
        kind: usize,
        [excess, length]: [f64x4<S>; 2],
        is_first: bool,
        kept: f64,
    ) -> [f64x4<S>; 2] {
        let impulse = load(
            simd,
            if is_first {
                &[0.0; WIDTH]
            } else {
                &self.impulses[kind]
            },
        );
        let [of_excess, of_impulse] = &self.factors[kind];
        let change = -(excess * load(simd, of_excess) + load(simd, of_impulse) * kept * impulse);
        self.impulses[kind].copy_from_slice((impulse + change).as_slice());
        let (amount, [first, second]) = (change / length, &self.inverse_masses);
        [amount * load(simd, first), amount * load(simd, second)]
    }
}

impl Links {
    pub fn new(network: &Network, block: &Block, slots: &[u32], has_details: bool) -> Self {
        let (mut indices, mut groups, mut runs) = (Vec::new(), Vec::new(), Vec::new());
        for run in block.colors.iter().flat_map(|own| own.chunks(LONGEST_RUN)) {
            runs.push(groups.len()..groups.len() + run.len().div_ceil(WIDTH));
            for four in run.chunks(WIDTH) {
                let own: [_; WIDTH] = std::array::from_fn(|lane| four.get(lane).copied());
                let links = own.map(|index| &network.links[index.unwrap_or(four[0]) as usize]);
                let slot = |particle: u32| slots[particle as usize] - block.slots.start as u32;
                indices.push(own);
                groups.push(Group {
                    ends: links.map(|link| link.ends.map(slot)),
                    rest: links.map(|link| link.rest),
                    shares: Default::default(),
                });
            }
        }
        Self {
            slots: block.slots.clone(),
            details: vec![Details::default(); groups.len() * usize::from(has_details)],
            indices,
            groups,
            runs,
            torn: Vec::new(),
        }
    }

    pub fn count(&self) -> usize {
        WIDTH * self.groups.len()
    }

    pub fn set_step(&mut self, network: &Network, h: f64, broken: &[f64]) {
        for (place, (indices, group)) in self.indices.iter().zip(&mut self.groups).enumerate() {
            for (lane, index) in indices
                .iter()
                .flatten()
                .map(|&own| own as usize)
                .enumerate()
            {
                let (link, is_whole) = (
                    &network.links[index],
                    StateView::of_links(broken).is_whole(index),
                );
                let ends = link.ends.map(|end| network.inverse_mass(end as usize));
                let inverse_mass = (ends[0] + ends[1]) * f64::from(is_whole);
                let spring = factors(link.stiffness, network.damping, inverse_mass, h);
                (0..2).for_each(|side| group.shares[side][lane] = spring[0] * ends[side]);
                if let Some(details) = self.details.get_mut(place) {
                    let damper = damper_factors(link, inverse_mass, h);
                    for k in 0..2 {
                        details.inverse_masses[k][lane] = ends[k];
                        (details.factors[0][k][lane], details.factors[1][k][lane]) =
                            (spring[k], damper[k]);
                    }
                    let force = link.stiffness * network.breaking_stretch(link);
                    details.breaking[lane] = -force * h * h * decay(network.damping * h);
                }
            }
        }
    }

    /// One pass over the springs. `kept` is 1 if XPBD's earlier passes count, and otherwise 0.
    #[inline(always)]
    pub fn correct<S: Simd>(
        &mut self,
        simd: S,
        x: &mut [Padded],
        [is_first, is_backward]: [bool; 2],
        kept: f64,
    ) {
        let mut amounts = [[Padded::default(); 2]; LONGEST_RUN / WIDTH];
        for turn in 0..self.runs.len() {
            let run = &self.runs[if is_backward {
                self.runs.len() - 1 - turn
            } else {
                turn
            }];
            let groups = &self.groups[run.clone()];
            let mut next = groups[0].dots(simd, x, x);
            for (k, (group, amounts)) in groups.iter().zip(&mut amounts).enumerate() {
                if next.simd_eq(0.0).any_true() {
                    group.part_ends(x);
                    next = group.dots(simd, x, x);
                }
                // The next group is measured while this one's root is taken.
                let length = (next + TINY).sqrt();
                next = groups.get(k + 1).unwrap_or(group).dots(simd, x, x);
                let (rest, [first, second]) = (load(simd, &group.rest), &group.shares);
                let both = match self.details.get_mut(run.start + k) {
                    Some(details) => {
                        details.solve(simd, 0, [length - rest, length], is_first, kept)
                    }
                    None => {
                        let lack = rest / length - 1.0;
                        [lack * load(simd, first), lack * load(simd, second)]
                    }
                };
                amounts[0].store(both[0]);
                amounts[1].store(both[1]);
            }
            for (group, amounts) in groups.iter().zip(&amounts) {
                group.push(simd, x, None, amounts);
            }
        }
    }

    /// One pass over the dampers, which changes the places and the moves alike.
    #[inline(always)]
    pub fn damp<S: Simd>(
        &mut self,
        simd: S,
        x: &mut [Padded],
        moves: &mut [Padded],
        is_first: bool,
    ) {
        let mut amounts = [[Padded::default(); 2]; LONGEST_RUN / WIDTH];
        for run in &self.runs {
            for (place, amounts) in run.clone().zip(&mut amounts) {
                let (group, details) = (&self.groups[place], &mut self.details[place]);
                let length = (group.dots(simd, x, x) + TINY).sqrt();
                let stretching = group.dots(simd, x, moves) / length;
                let both = details.solve(simd, 1, [stretching, length], is_first, 1.0);
                amounts[0].store(both[0]);
                amounts[1].store(both[1]);
            }
            for (group, amounts) in self.groups[run.clone()].iter().zip(&amounts) {
                group.push(simd, x, Some(moves), amounts);
            }
        }
    }

    /// Breaks the links that carried too much in this step. Their force is right at any step, while
    /// their length also holds what the passes have left uncorrected.
    #[inline(always)]
    pub fn tear<S: Simd>(&mut self, simd: S) {
        for (place, details) in self.details.iter_mut().enumerate() {
            if !load(simd, &details.impulses[0])
                .simd_lt(load(simd, &details.breaking))
                .any_true()
            {
                continue;
            }
            for lane in
                (0..WIDTH).filter(|&lane| details.impulses[0][lane] < details.breaking[lane])
            {
                self.torn.extend(self.indices[place][lane]);
                details
                    .factors
                    .as_flattened_mut()
                    .iter_mut()
                    .for_each(|own| own[lane] = 0.0);
            }
        }
    }
}
