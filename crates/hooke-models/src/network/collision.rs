//! Keeping a cloth's particles apart.
//!
//! A spatial hash lists the pairs that are nearly touching, in time linear in the particles. The
//! list serves until some particle has moved half the margin that it was made with.

use glam::{DVec3, I64Vec3};
use serde::{Deserialize, Serialize};

use super::{Network, Triple, add_to};

/// Between layers. It is the obstacles' default.
const FRICTION: f64 = 0.3;
/// As a share of the gap. Then pairs are listed to 0.7 × 1.6 = 1.12 links apart, short of the
/// diagonal neighbours at 1.41.
const MARGIN: f64 = 0.6;
/// The least gap, in links. The middle of a square of particles is 1/√2 from each, so another
/// particle can hardly pass through it.
const LEAST_GAP: f64 = 0.7;

/// The order of the pairs is that of the pushes, so the list is state.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct NearPairs {
    /// Two particles, and how far apart they must stay.
    pairs: Vec<([u32; 2], f64)>,
    listed_at: Vec<Triple>,
}

pub struct SelfCollision {
    gap: f64,
    pub near: NearPairs,
    /// The particles sorted by bucket, and where each bucket starts among them.
    sorted: Vec<u32>,
    starts: Vec<u32>,
    cells: Vec<I64Vec3>,
}

impl SelfCollision {
    pub fn new(network: &Network) -> Self {
        let gap = network.thickness.max(LEAST_GAP * network.usual_link());
        let starts = vec![0; (2 * network.count()).next_power_of_two() + 1];
        Self {
            gap,
            near: NearPairs::default(),
            sorted: vec![0; network.count()],
            starts,
            cells: Vec::new(),
        }
    }

    pub fn forget(&mut self) {
        self.near.listed_at.clear();
    }

    fn list_pairs(&mut self, network: &Network, x: &[Triple]) {
        let (reach, mask) = (self.gap * (1.0 + MARGIN), self.starts.len() - 2);
        let bucket = |cell: I64Vec3| {
            let mixed = cell
                .y
                .wrapping_mul(0x9e37_79b9)
                .wrapping_add(cell.z.wrapping_mul(0x85eb_ca6b));
            mixed.wrapping_add(cell.x) as usize & mask
        };
        self.cells.clear();
        self.cells.extend(x.iter().map(|&at| {
            (DVec3::from(at) / reach)
                .clamp(DVec3::splat(-1e18), DVec3::splat(1e18))
                .floor()
                .as_i64vec3()
        }));
        self.starts.fill(0);
        self.cells
            .iter()
            .for_each(|&cell| self.starts[bucket(cell)] += 1);
        (1..self.starts.len()).for_each(|k| self.starts[k] += self.starts[k - 1]);
        for (particle, &cell) in (0..).zip(&self.cells) {
            self.starts[bucket(cell)] -= 1;
            self.sorted[self.starts[bucket(cell)] as usize] = particle;
        }
        self.near.pairs.clear();
        for (a, &home) in self
            .cells
            .iter()
            .enumerate()
            .filter(|(a, _)| network.masses[*a] > 0.0)
        {
            // Its own cell and thirteen neighbours. The other thirteen find it in their turn.
            for k in 13..27 {
                let cell = home + I64Vec3::new(k % 3 - 1, k / 3 % 3 - 1, k / 9 - 1);
                for &b in &self.sorted
                    [self.starts[bucket(cell)] as usize..self.starts[bucket(cell) + 1] as usize]
                {
                    let other = b as usize;
                    let is_near =
                        DVec3::from(x[a]).distance_squared(x[other].into()) < reach * reach;
                    if is_near
                        && self.cells[other] == cell
                        && (k > 13 || other > a)
                        && network.masses[other] > 0.0
                    {
                        self.near.pairs.push((
                            [a as u32, b],
                            self.gap.min(network.rest[a].distance(network.rest[other])),
                        ));
                    }
                }
            }
        }
        x.clone_into(&mut self.near.listed_at);
    }

    /// Pushes touching particles apart, with friction. Their moves in the step change by as much.
    pub fn separate(
        &mut self,
        network: &Network,
        inverse_masses: &[f64],
        x: &mut [Triple],
        moves: &mut [Triple],
    ) {
        let allowed = (self.gap * MARGIN / 2.0).powi(2);
        let has_strayed = |(&now, &then): (&Triple, &Triple)| {
            DVec3::from(now).distance_squared(then.into()) > allowed
        };
        if self.near.listed_at.is_empty() || x.iter().zip(&self.near.listed_at).any(has_strayed) {
            self.list_pairs(network, x);
        }
        for &(ends, gap) in &self.near.pairs {
            let [a, b] = ends.map(|end| end as usize);
            let apart = DVec3::from(x[a]) - DVec3::from(x[b]);
            if apart.length_squared() >= gap * gap || inverse_masses[a] + inverse_masses[b] == 0.0 {
                continue;
            }
            let (normal, depth) = (apart.normalize_or(DVec3::Y), gap - apart.length());
            let slide =
                (DVec3::from(moves[a]) - DVec3::from(moves[b])).reject_from_normalized(normal);
            let push = (depth * normal - slide.clamp_length_max(FRICTION * depth))
                / (inverse_masses[a] + inverse_masses[b]);
            for (particle, push) in [(a, push), (b, -push)] {
                add_to(&mut x[particle], inverse_masses[particle] * push);
                add_to(&mut moves[particle], inverse_masses[particle] * push);
            }
        }
    }
}
