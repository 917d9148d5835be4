//! The fast path of ensembles: one member to a SIMD lane.
//!
//! Each lane keeps its own clock and step, and takes the next member when its own ends.

// Indexed loops keep closures, which would lose the instruction set, out of the vector code.
#![allow(clippy::needless_range_loop)]

mod adaptive;
mod clocks;
mod fixed;
mod forces;
mod lookout;
mod pair;
mod rk4;
mod step;
#[cfg(test)]
mod tests;

use hooke_ode::engine::{Pair, Recipe};
use hooke_simd::{Lanes, Simd, Vector};

use super::sweep::Worker;
use crate::Scene;
use crate::models::mechanism::Equations;

const VECTORS: usize = 4;
type Pack<S> = Lanes<S, VECTORS>;
type Packs<S> = Vector<S, VECTORS>;

/// Larger states would not fit the cache, 32 at a time.
const LARGEST_STATE: usize = 2048;
/// A step of all lanes takes about as long as so many of one member alone: from 3 to 10, by the model.
const PACK_COST: f64 = 6.0;

pub fn can_serve(scene: &Scene) -> bool {
    let method = scene.method();
    scene.model.mechanism().is_some()
        && scene.model.dimension() <= LARGEST_STATE
        && !method.is_implicit()
        && scene.events.iter().all(|event| !event.trigger.changes_state && !method.is_adaptive())
}

/// Whether lanes are worth having for so few members. A stop in a lane differs from one alone by rounding, so with
/// events the answer must not depend on the threads.
pub fn are_worth(scene: &Scene, members_per_thread: u64) -> bool {
    members_per_thread as f64 >= PACK_COST || !scene.events.is_empty()
}

/// Where members come from, and where their outcomes go.
pub struct Feed<'a, 'w> {
    pub worker: &'a mut Worker<'w>,
    /// Any member: all have the same method, events and size.
    pub pattern: &'a Scene,
}

#[inline(always)]
pub fn run<S: Simd, E: Equations>(simd: S, equations: E, feed: &mut Feed) {
    match feed.pattern.method().recipe() {
        Recipe::Embedded(pair) => run_adaptive(simd, equations, pair, feed),
        _ => fixed::run(simd, equations, feed),
    }
}

/// Kept apart, so that neither kind of method disturbs the other's registers.
#[inline(never)]
fn run_adaptive<S: Simd, E: Equations>(simd: S, equations: E, pair: &Pair, feed: &mut Feed) {
    simd.vectorize(
        #[inline(always)]
        || adaptive::run(simd, equations, pair, feed),
    );
}

/// The lanes whose bits are set.
fn lanes_in(set: u64) -> impl Iterator<Item = usize> {
    let without_lowest = |set: &u64| Some(set & set.wrapping_sub(1));
    std::iter::successors(Some(set), without_lowest)
        .take_while(|&set| set != 0)
        .map(|set| set.trailing_zeros() as usize)
}

fn numbers_in<S: Simd>(lane: usize, packs: &[Pack<S>]) -> impl Iterator<Item = f64> {
    packs.iter().map(move |pack| pack.get(lane))
}
