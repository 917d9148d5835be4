//! The string's kernels, and the choice among them.

// Indexed loops over small fixed arrays are what unrolls into registers.
#![allow(clippy::needless_range_loop)]

mod drives;
mod long;
mod response;
mod short;
mod staged;
mod step_map;
#[cfg(test)]
mod tests;
mod tile;

use hooke_ode::Method;
use hooke_ode::engine::Settings;
use hooke_simd::prelude::*;
use hooke_simd::{Level, match_level};
use long::Long;
use short::Short;
use staged::StagedTile;
use tile::PlainTile;

use super::chain::Chain;
use crate::lattice::formula::Formula;
use crate::lattice::{Fused, Kernel, Lattice};

/// None if the method has no kernel for such a string.
pub fn formula(method: Method, is_plain: bool) -> Option<Formula> {
    Formula::of(method)
        .filter(|own| is_plain || method == Method::Rk4 || own.staggered().is_kick_drift())
}

fn kernel<S: Simd>(simd: S, chain: Chain, formula: Formula) -> (Box<dyn Kernel>, Formula) {
    let long = formula.staggered();
    match chain.beads.div_ceil(S::f64s::LEN) {
        _ if !chain.is_plain() => (
            Box::new(Long::<S, StagedTile<S>>::new(simd, chain, long)),
            long,
        ),
        ..=2 => (Box::new(Short::<S, 2>::new(simd, chain, formula)), formula),
        3 => (Box::new(Short::<S, 3>::new(simd, chain, formula)), formula),
        4 | 5 => (Box::new(Short::<S, 5>::new(simd, chain, formula)), formula),
        _ => (
            Box::new(Long::<S, PlainTile<S>>::new(simd, chain, long)),
            long,
        ),
    }
}

pub fn stepper(
    level: Level,
    chain: &Chain,
    settings: &Settings,
    t: f64,
    y: &[f64],
) -> Option<Fused<Chain>> {
    let formula = formula(settings.method, chain.is_plain())?;
    let kernel = match_level!(level, |simd| kernel(simd, chain.clone(), formula));
    Some(Fused::new(chain.clone(), kernel, settings, t, y))
}

impl Lattice for Chain {
    #[inline(always)]
    fn visit_pulls(&self, t: f64, heights: &[f64], mut visit: impl FnMut(usize, [f64; 2])) {
        let end_heights = self.end_heights(t);
        for bead in 0..self.beads {
            visit(
                bead,
                [self.pull(bead, heights, end_heights), self.drag_rate(bead)],
            );
        }
    }
}
