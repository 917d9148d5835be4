//! The vertices, edges and triangles of two fans that may touch within the forecast.

use glam::{DVec3, Mat3A, Vec3A};

use super::bounds::Bounds;
use super::forecast::Outlook;
use super::pair::{Corners, Pair};
use super::tree::{Fan, MOST_TRIANGLES, MOST_VERTICES};

/// Parts that lie near each other at rest keep this share of that distance at most, so that the
/// thickness does not stiffen the cloth.
const SHARE_OF_REST: f64 = 0.5;

#[derive(Clone, Copy, Default)]
struct LocalBox([Vec3A; 2]);

impl LocalBox {
    #[inline(always)]
    fn union(self, other: Self) -> Self {
        Self([self.0[0].min(other.0[0]), self.0[1].max(other.0[1])])
    }

    #[inline(always)]
    fn meets(self, other: Self) -> bool {
        (self.0[0].cmple(other.0[1]) & other.0[0].cmple(self.0[1])).all()
    }
}

/// A fan, in a frame that moves with another and lies along its sides, where boxes are tight.
#[derive(Default)]
struct Local {
    fan: Fan,
    vertices: [u32; MOST_VERTICES],
    boxes: [LocalBox; MOST_VERTICES],
    whole: LocalBox,
}

/// Some of a fan's vertices, edges or triangles.
#[derive(Default)]
struct Parts {
    vertices: [[u32; 3]; 2 * MOST_TRIANGLES + 2],
    boxes: [LocalBox; 2 * MOST_TRIANGLES + 2],
    count: usize,
}

/// Working space.
#[derive(Default)]
pub struct Workspace {
    locals: [Local; 2],
    parts: [Parts; 2],
}

impl Parts {
    /// Takes those of a fan's that come near the other fan.
    #[inline(always)]
    fn choose<const N: usize>(
        &mut self,
        parts: impl Iterator<Item = [usize; N]>,
        of: &Local,
        near: &Local,
    ) {
        let mut count = 0;
        parts.for_each(|part| {
            let mut around = of.boxes[part[0]];
            for k in 0..N {
                (self.vertices[count][k], around) =
                    (of.vertices[part[k]], around.union(of.boxes[part[k]]));
            }
            self.boxes[count] = around;
            count += usize::from(around.meets(near.whole));
        });
        self.count = count;
    }

    /// Those that meet a box, from this one on.
    #[inline(always)]
    fn meeting(&self, around: LocalBox, first: usize) -> impl Iterator<Item = [u32; 3]> {
        let mut mask = 0;
        for (k, own) in self.boxes[..self.count].iter().enumerate() {
            mask |= u64::from(own.meets(around)) << k;
        }
        hooke_simd::lanes_in(mask >> first << first).map(|k| self.vertices[k])
    }
}

/// Two bodies, of which the first is the particles'. They may be the same.
#[derive(Clone, Copy)]
pub struct Candidates<'a> {
    pub bodies: [&'a Bounds; 2],
    pub outlook: Outlook<'a>,
    pub rest: &'a [DVec3],
    pub inverse_masses: &'a [f64],
}

impl Candidates<'_> {
    fn localise(&self, fans: [u32; 2], locals: &mut [Local; 2]) {
        let (paths, [now, end]) = (&self.outlook.forecast.paths, self.outlook.forecast.rest());
        for (side, local) in locals.iter_mut().enumerate() {
            let body = &self.bodies[side].body;
            local.fan = body.tree.fans[fans[side] as usize];
            for k in 0..MOST_VERTICES {
                local.vertices[k] =
                    body.vertices.start as u32 + local.fan.vertices().get(k).unwrap_or(&0);
            }
        }
        let leader = &locals[usize::from(locals[1].fan.vertices().len() > 2)];
        let origin = paths[leader.vertices[0] as usize];
        let spoke = |k: usize| paths[leader.vertices[k] as usize].less(&origin).at(now);
        let turn = frame(spoke(1), spoke(2));
        for (local, bounds) in locals.iter_mut().zip(self.bodies) {
            local.whole = LocalBox([Vec3A::MAX, Vec3A::MIN]);
            for k in 0..local.fan.vertices().len() {
                let vertex = local.vertices[k] as usize;
                let path = paths[vertex].less(&origin);
                let (start, end) = (path.at(now).as_vec3a(), path.at(end).as_vec3a());
                // Single precision may round each by a ten-millionth.
                let reach = bounds.reach(&self.outlook.margins[vertex]) as f32
                    + 2e-6 * start.abs().max(end.abs()).max_element();
                let (start, end) = (turn * start, turn * end);
                local.boxes[k] = LocalBox([start.min(end) - reach, start.max(end) + reach]);
                local.whole = local.whole.union(local.boxes[k]);
            }
        }
    }

    /// Adds those that have a vertex with a new path.
    pub fn list(&self, fans: [u32; 2], workspace: &mut Workspace, pairs: &mut Vec<Pair>) {
        self.localise(fans, &mut workspace.locals);
        let Workspace {
            locals,
            parts: [ours, theirs],
        } = workspace;
        if !locals[0].whole.meets(locals[1].whole) {
            return;
        }
        let is_one = std::ptr::eq(self.bodies[0], self.bodies[1]) && fans[0] == fans[1];
        for side in 0..2 - usize::from(is_one) {
            let (own, other) = (&locals[side], &locals[1 - side]);
            // Any edge that comes near a round solid is found below; a lone particle has none.
            let last = other.fan.vertices().len() - 1;
            let is_lone = side == 0 && own.fan.vertices().len() == 1;
            let line = (is_lone && last < 2).then_some([0, last, last]);
            ours.choose(own.fan.own_vertices().map(|k| [k]), own, other);
            theirs.choose(other.fan.triangles().chain(line), other, own);
            for (&[a, ..], &around) in ours.vertices.iter().zip(&ours.boxes[..ours.count]) {
                for [b, c, d] in theirs.meeting(around, 0) {
                    if (a != b) & (a != c) & (a != d) {
                        self.add([a, b, c, d], false, pairs);
                    }
                }
            }
        }
        let [first, second] = &*locals;
        ours.choose(first.fan.own_edges(), first, second);
        theirs.choose(second.fan.own_edges(), second, first);
        for (index, &[a, b, _]) in ours.vertices[..ours.count].iter().enumerate() {
            for [c, d, _] in theirs.meeting(ours.boxes[index], if is_one { index + 1 } else { 0 }) {
                if (a != c) & (a != d) & (b != c) & (b != d) {
                    // The fans' order may change, and the pair's must not.
                    self.add([a, b, c, d].min([c, d, a, b]), true, pairs);
                }
            }
        }
    }

    /// Unless a plane keeps them apart, wherever they may stray.
    fn add(&self, vertices: [u32; 4], is_edges: bool, pairs: &mut Vec<Pair>) {
        let (outlook, solid) = (self.outlook, &self.bodies[1].body);
        if !vertices.iter().any(|&own| outlook.is_new[own as usize])
            || vertices
                .iter()
                .all(|&own| self.inverse_masses[own as usize] == 0.0)
        {
            return;
        }
        let corners = Corners {
            at: [DVec3::ZERO; 4],
            is_edges,
        };
        let (mut start, mut end, [now, last]) = (corners, corners, outlook.forecast.rest());
        for (k, &vertex) in vertices.iter().enumerate() {
            let path = &outlook.forecast.paths[vertex as usize];
            (start.at[k], end.at[k]) = (path.at(now), path.at(last));
        }
        let normal = start.lerp(&end, 0.5).nearest().normal;
        let margins = |k: usize| &outlook.margins[vertices[k] as usize];
        let [a, b, c, d] = [margins(0), margins(1), margins(2), margins(3)];
        let stray = match is_edges {
            true => a.tolerance.max(b.tolerance) + c.tolerance.max(d.tolerance),
            false => a.tolerance + b.tolerance.max(c.tolerance).max(d.tolerance),
        };
        let room = start.separation(normal).min(end.separation(normal)) - stray - solid.radius;
        let mut pair = Pair {
            vertices,
            is_edges,
            obstacle: solid.obstacle,
            radius: solid.radius,
            gap: solid.gap,
            normal: DVec3::ZERO,
            slip: None,
        };
        if solid.obstacle.is_none() {
            pair.gap = a.gap.min(b.gap).min(c.gap).min(d.gap);
            if room < pair.gap {
                let at_rest = pair.corners(self.rest).nearest().distance;
                pair.gap = pair.gap.min((SHARE_OF_REST * at_rest).max(pair.gap / 20.0));
            }
        }
        if room < pair.gap {
            pairs.push(pair);
        }
    }
}

/// To axes along the shorter of two sides, and across both.
fn frame(u: DVec3, v: DVec3) -> Mat3A {
    let along = if u.length_squared() < v.length_squared() {
        u
    } else {
        v
    };
    let normal = u.cross(v);
    // Two sides that are nearly in line give no true right angle.
    if normal.length_squared() <= 1e-12 * u.length_squared() * v.length_squared() {
        return Mat3A::IDENTITY;
    }
    let (along, normal) = (along.normalize().as_vec3a(), normal.normalize().as_vec3a());
    Mat3A::from_cols(along, normal.cross(along), normal).transpose()
}
