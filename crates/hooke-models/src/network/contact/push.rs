//! Pushing touching pairs apart, with friction.

use glam::DVec3;
use hooke_simd::{Scalar, Unfused};

use super::pair::{Corners, Nearest, Pair};
use super::placed::{Placed, RECOVERY};

/// A pair is never let nearer than this share of its gap, if it is not so already.
pub const LEAST_SHARE: f64 = 0.2;
/// One within so many gaps takes part in the pushes, since the others may bring it into contact.
pub const NEAR: f64 = 1.03;
/// As a share of the gap.
const MOST_SLIP: f64 = 0.002;
/// Within this share of the gap, a pair is not just resting.
const DEEP: f64 = 0.9;
/// The share of its gap that a first push may part a pair by in a default step, and still count as
/// speed. It may have come too near while a cone or a mark hid it.
const FASTEST_PARTING: f64 = 0.03;
/// Next to a pin, a push moves the free corners by at most so many times its depth.
const MOST_LEVERAGE: f64 = 3.0;

/// A pair in contact, and where.
#[derive(Clone, Copy)]
pub struct Touch {
    pub pair: Pair,
    weights: [f64; 4],
    normal: DVec3,
    /// Those that are pushed first leave less to the rest, whose normals may lean.
    pub rank: u8,
    /// The pair's place in the list, until that changes.
    pub index: usize,
    /// So far in this step: how far it has been parted, how much of that counts as speed, and how
    /// far it has been held back.
    push: f64,
    kick: f64,
    brake: DVec3,
}

impl Touch {
    fn new(pair: Pair, nearest: Nearest, corners: &Corners, particles: usize) -> Self {
        let is_particle_first = (pair.vertices[0] as usize) < particles;
        let mut normal = nearest.normal;
        // Where they have no side yet, the particles go on top.
        if nearest.distance < 1e-9 * pair.gap {
            let up = if is_particle_first { 1.0 } else { -1.0 } * DVec3::new(0.137, 1.0, 0.291);
            normal = corners.across() * corners.across().dot(up).signum();
        }
        let is_on_a_face = pair.obstacle.is_some() && is_particle_first && !pair.is_edges;
        Self {
            pair,
            weights: nearest.weights,
            normal,
            index: 0,
            push: 0.0,
            kick: 0.0,
            brake: DVec3::ZERO,
            rank: if nearest.is_inner() || nearest.distance > pair.radius + DEEP * pair.gap {
                u8::from(!is_on_a_face)
            } else {
                2
            },
        }
    }
}

/// A particle that contacts have moved in this step.
#[derive(Clone, Copy)]
pub struct Pushed {
    pub particle: usize,
    /// Its move before them, and what they add to it. A push that only parts an overlap adds none.
    pub free_move: DVec3,
    pub change: DVec3,
}

/// The motion of all vertices in a step, which pushes change.
#[derive(Default)]
pub struct Motion {
    pub before: Vec<DVec3>,
    pub after: Vec<DVec3>,
    pub particles: usize,
    pub pushed: Vec<Pushed>,
    /// Each particle's place in that list.
    pub entries: Vec<Option<u32>>,
}

/// What holds for all the pushes of a step.
#[derive(Clone, Copy)]
pub struct Rules<'a> {
    pub inverse_masses: &'a [f64],
    pub solids: &'a [Placed],
    pub own_friction: f64,
    pub usual_link: f64,
    /// The step over the default one.
    pub pace: f64,
    /// Whether pairs may still be too near from the start.
    pub is_settling: bool,
}

impl Motion {
    pub fn places(&self) -> [&[DVec3]; 2] {
        [&self.before, &self.after]
    }

    /// Where they come too near on the way, if they do.
    fn first_hit(&self, pair: &Pair, [start, end]: &[Corners; 2]) -> Option<Touch> {
        let (nearest, least) = (start.nearest(), LEAST_SHARE * pair.gap);
        let (room, rounding) = (
            nearest.distance - pair.radius,
            1e-14 * start.at[0].abs().max_element(),
        );
        if room < 1e-6 * least + 100.0 * rounding {
            return None;
        }
        // One that is too near already may come a little nearer, as it does when it slides.
        let allowed = (0.9 * room)
            .max((room - 1e-9 * least - rounding).min(1e-3 * least))
            .min(least);
        let hit = start.first_within(
            end,
            pair.radius + allowed,
            (room - allowed).min(allowed) / 4.0,
        )?;
        Some(Touch::new(*pair, hit, start, self.particles))
    }

    /// If they are within their gap at the step's end, or pass each other on the way there.
    #[inline(never)]
    pub fn touch(&self, pair: &mut Pair) -> Option<Touch> {
        let end = pair.corners(&self.after);
        let (start, nearest) = (pair.corners(&self.before), end.nearest());
        let parting = start.separation(nearest.normal).min(nearest.distance);
        pair.normal = nearest.normal;
        if parting < pair.radius + LEAST_SHARE * pair.gap {
            pair.normal = DVec3::ZERO;
            let from = start.nearest();
            if from.distance < pair.radius + 1e-3 * pair.gap {
                return Some(Touch::new(*pair, from, &start, self.particles));
            }
            if let Some(hit) = self.first_hit(pair, &[start, end]) {
                return Some(hit);
            }
        }
        (nearest.distance < pair.radius + pair.gap * NEAR)
            .then(|| Touch::new(*pair, nearest, &end, self.particles))
    }

    /// If they come too near anywhere in the step.
    #[inline(never)]
    pub fn hit(&self, pair: &mut Pair) -> Option<Touch> {
        let end = pair.corners(&self.after);
        pair.normal = DVec3::ZERO;
        self.first_hit(pair, &[pair.corners(&self.before), end])
    }

    /// Changes a particle's place, and its move.
    #[inline(always)]
    pub fn shift(&mut self, particle: usize, of_place: DVec3, of_move: DVec3) {
        let entry = *self.entries[particle].get_or_insert_with(|| {
            self.pushed.push(Pushed {
                particle,
                free_move: self.after[particle] - self.before[particle],
                change: DVec3::ZERO,
            });
            self.pushed.len() as u32 - 1
        });
        self.after[particle] += of_place;
        self.pushed[entry as usize].change += of_move;
    }

    /// The move of the line between a pair's nearest points, given that of the cores. A round solid
    /// may turn besides.
    #[inline(always)]
    fn relative(&self, touch: &Touch, rules: &Rules, of_cores: DVec3) -> DVec3 {
        let motion = (touch.pair.obstacle).and_then(|own| rules.solids[usize::from(own)].motion);
        motion.map_or(of_cores, |own| {
            of_cores - own.matrix3 * (touch.pair.radius * touch.normal)
        })
    }

    /// What a pair lacks of its gap, and its move in this step.
    #[inline(always)]
    fn measure(&self, touch: &Touch, rules: &Rules) -> (f64, DVec3) {
        let pair = &touch.pair;
        let line = pair.corners(&self.after).sum(touch.weights);
        let of_cores = line - pair.corners(&self.before).sum(touch.weights);
        (
            pair.radius + pair.gap - touch.normal.dot(line),
            self.relative(touch, rules, of_cores),
        )
    }

    /// Brings a pair back to its gap, and brakes its sliding. Returns the share of the gap that it
    /// lacked.
    #[inline(always)]
    pub fn push(&mut self, touch: &mut Touch, rules: &Rules) -> f64 {
        let (normal, gap) = (touch.normal, touch.pair.gap);
        let (lacking, relative) = self.measure(touch, rules);
        if lacking <= 0.0 && touch.push == 0.0 {
            return 0.0;
        }
        // As they would be without its own pushes so far.
        let (lacking, inward) = (lacking + touch.push, touch.push - normal.dot(relative));
        let layer = gap.min(rules.usual_link);
        let is_gradual = rules.is_settling || lacking - inward.max(0.0) > layer;
        let (recovery, parting) = match is_gradual {
            true => (RECOVERY * layer * rules.pace, 0.0),
            false if touch.pair.slip.is_some() => (f64::MAX, f64::MAX),
            false => (f64::MAX, FASTEST_PARTING * layer * rules.pace),
        };
        let push = lacking.min(inward + recovery).max(0.0);
        let kick = push.min(inward.max(0.0) + parting);
        let slide = touch.brake
            + (touch.pair.slip.unwrap_or_default() + relative).reject_from_normalized(normal);
        let brake = slide.clamp_length_max(touch.friction(rules) * kick);
        let of_place = (push - touch.push) * normal + touch.brake - brake;
        let of_move = (kick - touch.kick) * normal + touch.brake - brake;
        for (vertex, share) in touch.pair.vertices.into_iter().zip(touch.shares(rules)) {
            if share != 0.0 {
                self.shift(vertex as usize, share * of_place, share * of_move);
            }
        }
        let change = (push - touch.push) / gap;
        (touch.push, touch.kick, touch.brake) = (push, kick, brake);
        change
    }

    /// What the pushes have left of a pair's sliding, for the next step to take back. Otherwise a
    /// heap would creep.
    #[inline(always)]
    pub fn slip(&self, touch: &Touch, rules: &Rules) -> DVec3 {
        let slip = touch.pair.slip.unwrap_or_default() + self.measure(touch, rules).1;
        (slip.reject_from_normalized(touch.normal)).clamp_length_max(MOST_SLIP * touch.pair.gap)
    }

    /// Takes away what a pair has of speed inward. `moves` are the particles' velocities times the
    /// step.
    pub fn stop(&self, touch: &Touch, rules: &Rules, moves: &mut [[f64; 3]]) {
        let of = |vertex: usize| {
            (moves.get(vertex)).map_or(self.after[vertex] - self.before[vertex], |&own| own.into())
        };
        let corners = Corners {
            at: touch.pair.vertices.map(|own| of(own as usize)),
            is_edges: touch.pair.is_edges,
        };
        let relative = corners.sum(touch.weights);
        let inward = (-touch.normal.dot(relative)).max(0.0);
        let slide = self
            .relative(touch, rules, relative)
            .reject_from_normalized(touch.normal);
        let change = inward * touch.normal - slide.clamp_length_max(touch.friction(rules) * inward);
        for (vertex, share) in touch.pair.vertices.into_iter().zip(touch.shares(rules)) {
            if let Some(step) = moves.get_mut(vertex as usize) {
                *step = (DVec3::from(*step) + share * change).into();
            }
        }
    }

    /// Keeps the particles that were pushed out of the convex solids.
    pub fn repel(&mut self, solids: &[Placed]) {
        for index in 0..self.pushed.len() {
            let particle = self.pushed[index].particle;
            let (place, step) = (
                self.after[particle],
                self.after[particle] - self.before[particle],
            );
            let mut both = [place.to_array(), step.to_array()];
            for solid in solids {
                both = solid.repel(Scalar(Unfused), 1.0, both);
            }
            self.shift(
                particle,
                DVec3::from(both[0]) - place,
                DVec3::from(both[1]) - step,
            );
        }
    }
}

impl Touch {
    #[inline(always)]
    fn friction(&self, rules: &Rules) -> f64 {
        let of_solid = |own: u16| rules.solids[usize::from(own)].friction;
        self.pair.obstacle.map_or(rules.own_friction, of_solid)
    }

    /// How far each corner moves, when the line between the nearest points is to change by one.
    #[inline(always)]
    fn shares(&self, rules: &Rules) -> [f64; 4] {
        let (mut shares, mut yielding, mut lightest) = ([0.0; 4], 0.0, 0.0_f64);
        for k in 0..4 {
            let inverse_mass = rules.inverse_masses[self.pair.vertices[k] as usize];
            shares[k] = self.weights[k] * inverse_mass;
            yielding += shares[k] * self.weights[k];
            lightest = lightest.max(shares[k].abs());
        }
        let scale = 1.0
            / yielding
                .max(lightest / MOST_LEVERAGE)
                .max(f64::MIN_POSITIVE);
        shares.map(|share| share * scale)
    }
}
