//! The last resort against a crossing: impact zones (Provot, 1997; Bridson, Fedkiw and Anderson,
//! 2002).
//!
//! The particles of pairs that pushes have not parted move as one in this step, and so keep the
//! distances that they had. A zone keeps its momentum, or follows the pin or the solid that it
//! holds.

use std::collections::{BTreeMap, BTreeSet};

use glam::DVec3;

use super::pair::Pair;
use super::placed::Placed;
use crate::network::groups::Groups;

pub struct Zones {
    groups: Groups,
    members: BTreeSet<u32>,
    /// The first obstacle that each particle has met.
    obstacles: BTreeMap<u32, u16>,
}

#[derive(Default)]
struct Zone {
    /// The sums of weight × move and of weight: by mass over the free, and evenly over the pinned.
    moves: [(DVec3, f64); 2],
    obstacle: Option<u16>,
}

impl Zones {
    pub fn new(particles: usize) -> Self {
        Self {
            groups: Groups::new(particles),
            members: BTreeSet::new(),
            obstacles: BTreeMap::new(),
        }
    }

    /// Returns false if that changes nothing, as where a zone is torn between two scripts.
    pub fn add(&mut self, pair: &Pair, particles: usize) -> bool {
        let own = pair
            .vertices
            .into_iter()
            .filter(|&own| (own as usize) < particles);
        let (first, mut has_changed) = (own.clone().next().unwrap_or_default(), false);
        for particle in own {
            has_changed |= self.members.insert(particle) | self.groups.join(first, particle);
            if let Some(obstacle) = pair
                .obstacle
                .filter(|_| !self.obstacles.contains_key(&particle))
            {
                has_changed = self.obstacles.insert(particle, obstacle).is_none();
            }
        }
        has_changed
    }

    /// Each free member, with the place at which it is to end the step.
    pub fn places(
        &mut self,
        [before, after]: [&[DVec3]; 2],
        inverse_masses: &[f64],
        solids: &[Placed],
    ) -> Vec<(usize, DVec3)> {
        let mut zones = BTreeMap::<u32, Zone>::new();
        for &member in &self.members {
            let (zone, own) = (
                zones.entry(self.groups.root(member)).or_default(),
                member as usize,
            );
            let is_pinned = inverse_masses[own] == 0.0;
            let weight = if is_pinned {
                1.0
            } else {
                1.0 / inverse_masses[own]
            };
            let (sum, total) = &mut zone.moves[usize::from(is_pinned)];
            (*sum, *total) = (*sum + weight * (after[own] - before[own]), *total + weight);
            zone.obstacle = zone.obstacle.or(self.obstacles.get(&member).copied());
        }
        let free = (self.members.iter()).filter(|&&own| inverse_masses[own as usize] > 0.0);
        free.map(|&member| {
            let (zone, start) = (&zones[&self.groups.root(member)], before[member as usize]);
            let (sum, total) = zone.moves[usize::from(zone.moves[1].1 > 0.0)];
            let place = match zone.obstacle {
                Some(obstacle) => solids[usize::from(obstacle)].carry(start),
                None => start + sum / total,
            };
            (member as usize, place)
        })
        .collect()
    }
}
