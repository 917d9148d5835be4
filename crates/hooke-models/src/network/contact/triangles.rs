//! Contact between vertices, edges and triangles, after a step.
//!
//! Pairs within their gap are pushed apart. Then every pair must be shown to keep apart along the
//! whole step. Those that do not are pushed again, and at last put into zones.

use std::sync::Arc;

use glam::DVec3;
use hooke_ode::ErrorKind;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::crossings::{self, A_SOLID, ITSELF};
use super::pair::Pair;
use super::placed::{Placed, RECOVERY};
use super::push::{LEAST_SHARE, Motion, NEAR, Pushed, Rules, Touch};
use super::search::{Listing, Search};
use super::zones::Zones;
use crate::network::{Network, Triple};

/// The pushes are repeated while one finds this share of a gap lost.
const DEEP: f64 = 0.1;
const MOST_PASSES: usize = 4;
const ROUNDS_BEFORE_ZONES: usize = 12;
/// In so many default steps, pairs that start too near have parted, unless a link is shorter than
/// the thickness.
const SETTLING: f64 = 1.2 / RECOVERY;
const PAIRS_FOR_A_THREAD: usize = 1024;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct History {
    /// Since the start, in default steps. None before the first.
    age: Option<f64>,
    /// Of `crossings`, or empty if there are none. A pair with a marked particle passes freely.
    marks: Vec<u8>,
}

pub struct TriangleContact {
    network: Arc<Network>,
    search: Search,
    motion: Motion,
    history: History,
    /// Those of the last step.
    touches: Vec<Touch>,
}

impl TriangleContact {
    pub fn new(network: Arc<Network>, touches_itself: bool) -> Self {
        let search = Search::new(network.clone(), touches_itself);
        Self {
            motion: Motion {
                before: search.geometry.rest.clone(),
                after: search.geometry.rest.clone(),
                particles: network.count(),
                pushed: Vec::new(),
                entries: vec![None; network.count()],
            },
            network,
            search,
            history: History::default(),
            touches: Vec::new(),
        }
    }

    pub fn reset(&mut self, t: f64, x: &[Triple]) {
        let Motion { before, after, .. } = &mut self.motion;
        after
            .iter_mut()
            .zip(x)
            .for_each(|(out, &x)| *out = x.into());
        (self.search.geometry).place_solids(&self.network, t, true, after);
        before.copy_from_slice(after);
        self.history = History::default();
        self.search.forget();
    }

    pub fn save(&self) -> (History, Listing) {
        (self.history.clone(), self.search.save())
    }

    pub fn restore(&mut self, (history, listing): (History, Listing)) {
        self.history = history;
        self.search.restore(listing);
    }

    /// The marks of the particles, where they were left, or nothing if none has any.
    pub fn crossings(&mut self, t: f64, broken: &[f64]) -> Vec<u8> {
        crossings::mark(
            &self.network,
            &mut self.search,
            t,
            &self.motion.after,
            broken,
        )
    }

    /// Begins a step from this time. Returns where the particles' places at its end are to go.
    pub fn begin(&mut self, [start, end]: [f64; 2], broken: &[f64]) -> &mut [DVec3] {
        if self.history.age.is_none() {
            self.history.marks = self.crossings(start, broken);
        }
        let Motion { before, after, .. } = &mut self.motion;
        std::mem::swap(before, after);
        (self.search.geometry).place_solids(&self.network, end, false, after);
        &mut after[..self.network.count()]
    }

    /// Those of the pairs from `first` on that the test finds. It is spared those that their normals
    /// part by this share of the gap.
    fn find(
        &mut self,
        first: usize,
        share: f64,
        test: impl Fn(&Motion, &mut Pair) -> Option<Touch> + Sync,
    ) -> Vec<Touch> {
        let (motion, marks) = (&self.motion, &self.history.marks);
        let of_chunk = |(chunk, pairs): (usize, &mut [Pair])| {
            let mut found = Vec::new();
            for (pair, index) in pairs.iter_mut().zip(first + chunk * PAIRS_FOR_A_THREAD..) {
                if pair.is_parted(&motion.after, share) {
                    continue;
                }
                let mark = pair.obstacle.map_or(ITSELF, |_| A_SOLID);
                let is_marked = |vertex: &u32| {
                    marks
                        .get(*vertex as usize)
                        .is_some_and(|own| own & mark != 0)
                };
                if !pair.vertices.iter().any(is_marked)
                    && let Some(mut touch) = test(motion, pair)
                {
                    touch.index = index;
                    found.push(touch);
                }
            }
            found
        };
        let pairs = &mut self.search.listing.pairs[first..];
        let parts: Vec<_> =
            match pairs.len() < 2 * PAIRS_FOR_A_THREAD || rayon::current_num_threads() == 1 {
                true => vec![of_chunk((0, pairs))],
                false => pairs
                    .par_chunks_mut(PAIRS_FOR_A_THREAD)
                    .enumerate()
                    .map(of_chunk)
                    .collect(),
            };
        let of_rank = |rank| parts.iter().flatten().filter(move |own| own.rank == rank);
        let mut found: Vec<Touch> = Vec::with_capacity(parts.iter().map(Vec::len).sum());
        (0..3).for_each(|rank| found.extend(of_rank(rank)));
        found
    }

    /// A pass goes there and back. One way only, a heap would shake from step to step.
    fn push(&mut self, mut touches: Vec<Touch>, solids: &[Placed], pace: f64) {
        let rules = rules(
            &self.network,
            &self.search.inverse_masses,
            &self.history,
            solids,
            pace,
        );
        for _ in 0..MOST_PASSES * usize::from(!touches.is_empty()) {
            touches
                .iter_mut()
                .for_each(|own| _ = self.motion.push(own, &rules));
            let changes = touches
                .iter_mut()
                .rev()
                .map(|own| self.motion.push(own, &rules));
            let deepest = changes.fold(0.0, f64::max);
            self.motion.repel(solids);
            if deepest < DEEP {
                break;
            }
        }
        for touch in &touches {
            self.search.listing.pairs[touch.index].slip = Some(self.motion.slip(touch, &rules));
        }
        self.touches.append(&mut touches);
    }

    /// Ends the step at the time `end`. Its length is `pace` default ones.
    pub fn resolve(
        &mut self,
        solids: &[Placed],
        [end, pace]: [f64; 2],
        broken: &[f64],
    ) -> Result<(), ErrorKind> {
        for own in self.motion.pushed.drain(..) {
            self.motion.entries[own.particle] = None;
        }
        self.touches.clear();
        if self.history.age.is_none() {
            // Its start is foreseen as if the same move had led there.
            let Motion { before, after, .. } = &self.motion;
            let earlier: Vec<_> = before
                .iter()
                .zip(after)
                .map(|(start, end)| 2.0 * start - end)
                .collect();
            self.search.begin([&earlier, before], broken)?;
        }
        let (mut first, mut zones) = (0, None);
        for round in 0.. {
            let may_push = round < ROUNDS_BEFORE_ZONES;
            if may_push {
                let touches = self.find(first, NEAR, Motion::touch);
                self.push(touches, solids, pace);
            }
            first = self.search.follow(self.motion.places())?;
            if may_push && first < self.search.listing.pairs.len() {
                continue;
            }
            // `touch` has then shown that every pair keeps apart.
            if may_push && self.touches.is_empty() {
                break;
            }
            let hits = self.find(0, LEAST_SHARE, Motion::hit);

            match hits.is_empty() {
                true => break,
                false if may_push => self.push(hits, solids, pace),
                false => self.freeze(
                    zones.get_or_insert_with(|| Zones::new(self.motion.particles)),
                    &hits,
                    solids,
                ),
            }
        }

        self.search.end_step();
        *self.history.age.get_or_insert(0.0) += pace;
        if !self.search.is_due() {
            return Ok(());
        }
        // The marks never spread, or a cloth that one pin holds in a table would sink through.
        if !self.history.marks.is_empty() && self.crossings(end, broken).is_empty() {
            self.history.marks.clear();
        }
        self.search.begin(self.motion.places(), broken)
    }

    fn freeze(&mut self, zones: &mut Zones, hits: &[Touch], solids: &[Placed]) {
        let particles = self.motion.particles;
        if !hits.iter().fold(false, |is_any, hit| {
            zones.add(&hit.pair, particles) | is_any
        }) {
            // The scripts leave them no room.
            self.history.marks.resize(self.motion.after.len(), 0);
            for pair in hits.iter().map(|own| own.pair) {
                for vertex in pair
                    .vertices
                    .into_iter()
                    .filter(|&own| (own as usize) < particles)
                {
                    self.history.marks[vertex as usize] |=
                        pair.obstacle.map_or(ITSELF, |_| A_SOLID);
                }
            }
            return;
        }
        for (particle, place) in
            zones.places(self.motion.places(), &self.search.inverse_masses, solids)
        {
            let change = place - self.motion.after[particle];
            self.motion.shift(particle, change, change);
        }
    }

    /// Each particle that the last step's contacts moved, and its place.
    pub fn pushed(&self) -> impl Iterator<Item = (Pushed, DVec3)> {
        (self.motion.pushed.iter()).map(|&own| (own, self.motion.after[own.particle]))
    }

    /// Takes away the speed inward of the last step's contacts, from velocities times the step.
    pub fn stop(&self, solids: &[Placed], moves: &mut [Triple]) {
        let rules = rules(
            &self.network,
            &self.search.inverse_masses,
            &self.history,
            solids,
            1.0,
        );
        (self.touches.iter()).for_each(|own| self.motion.stop(own, &rules, moves));
    }
}

fn rules<'a>(
    network: &Network,
    inverse_masses: &'a [f64],
    history: &History,
    solids: &'a [Placed],
    pace: f64,
) -> Rules<'a> {
    Rules {
        inverse_masses,
        solids,
        own_friction: network.self_friction,
        usual_link: network.usual_link(),
        pace,
        is_settling: history
            .age
            .is_none_or(|age| age < SETTLING * (network.thickness / network.usual_link()).max(1.0)),
    }
}
