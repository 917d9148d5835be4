//! A vertex and a triangle, or two edges: how near they are, and whether they meet within a step.
//!
//! Every vertex moves along a line in a step. So if a plane of one direction parts the two at both
//! ends of the step, it parts them throughout.

use glam::DVec3;
use serde::{Deserialize, Serialize};

/// Conservative advancement gains digits as Newton's method does, unless the two turn far.
const MOST_ADVANCES: usize = 32;

/// The vertices' places: the vertex's or the first edge's, and then the other's.
#[derive(Clone, Copy)]
pub struct Corners {
    pub at: [DVec3; 4],
    pub is_edges: bool,
}

#[derive(Clone, Copy)]
pub struct Nearest {
    /// The corners, summed with these, give the line between the two nearest points.
    pub weights: [f64; 4],
    pub distance: f64,
    /// From the second of the two to the first, or zero if they meet.
    pub normal: DVec3,
}

/// Two that may come into contact before the next search.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Pair {
    pub vertices: [u32; 4],
    pub is_edges: bool,
    /// The one of them that is an obstacle's, by its number.
    pub obstacle: Option<u16>,
    /// A round obstacle's.
    pub radius: f64,
    /// How far apart they are kept, beyond the radius.
    pub gap: f64,
    /// A direction that parts them at the step's start, or zero.
    pub normal: DVec3,
    /// How far it has slid where friction should have held it. None until it has touched.
    pub slip: Option<DVec3>,
}

impl Pair {
    #[inline(always)]
    pub fn corners(&self, places: &[DVec3]) -> Corners {
        let [a, b, c, d] = self.vertices;
        let at = |vertex: u32| places[vertex as usize];
        Corners {
            at: [at(a), at(b), at(c), at(d)],
            is_edges: self.is_edges,
        }
    }

    /// It tells any two pairs apart, since no vertex has a number as high as 2³¹.
    #[inline(always)]
    pub fn key(&self) -> u128 {
        let key = self
            .vertices
            .iter()
            .fold(0, |key, &own| key << 31 | u128::from(own));
        key << 1 | u128::from(self.is_edges)
    }

    /// Whether its normal still parts them, by this share of the gap.
    #[inline(always)]
    pub fn is_parted(&self, places: &[DVec3], share: f64) -> bool {
        self.corners(places).separation(self.normal) >= self.radius + share * self.gap
    }
}

/// Unlike `f64::min`, these are one instruction.
#[inline(always)]
fn least(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

#[inline(always)]
fn most(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// The quotient, within 0 to 1. That of two zeros is 0.
#[inline(always)]
fn share(part: f64, whole: f64) -> f64 {
    least(most(part / whole, 0.0), 1.0)
}

impl Corners {
    #[inline(always)]
    pub fn lerp(&self, other: &Self, share: f64) -> Self {
        let at = |k: usize| self.at[k] + share * (other.at[k] - self.at[k]);
        Self {
            at: [at(0), at(1), at(2), at(3)],
            is_edges: self.is_edges,
        }
    }

    #[inline(always)]
    pub fn sum(&self, weights: [f64; 4]) -> DVec3 {
        let [a, b, c, d] = self.at;
        weights[1] * (b - a) + weights[2] * (c - a) + weights[3] * (d - a)
    }

    /// The width of the empty slab between the two that has this normal. It is no more than their
    /// distance.
    #[inline(always)]
    pub fn separation(&self, normal: DVec3) -> f64 {
        let [a, b, c, d] = self.at;
        let [b, c, d] = [normal.dot(b - a), normal.dot(c - a), normal.dot(d - a)];
        let of_first = b * f64::from(self.is_edges);
        let of_second = if self.is_edges { c } else { b };
        least(0.0, of_first) - most(of_second, most(c, d))
    }

    #[inline(always)]
    pub fn nearest(&self) -> Nearest {
        let weights = match self.is_edges {
            true => between_edges(self.at),
            false => to_triangle(self.at),
        };
        let line = self.sum(weights);
        let distance = line.length();
        Nearest {
            weights,
            distance,
            normal: line * (1.0 / most(distance, f64::MIN_POSITIVE)),
        }
    }

    /// Perpendicular to the triangle or to both edges, if they have such a direction.
    pub fn across(&self) -> DVec3 {
        let [a, b, c, d] = self.at;
        let first = if self.is_edges { b - a } else { c - b };
        first.cross(d - c).normalize_or(DVec3::Y)
    }

    /// Where they first come within this distance on the way to `end`, if they do.
    ///
    /// The separation along a fixed normal is concave in time, so it lies above its chord, and no
    /// advance passes the meeting.
    pub fn first_within(&self, end: &Self, distance: f64, tolerance: f64) -> Option<Nearest> {
        let (mut now, mut advances) = (*self, 0);
        loop {
            let nearest = now.nearest();
            let here = now.separation(nearest.normal) - distance;
            let there = end.separation(nearest.normal) - distance;
            if here.min(there) >= 0.0 {
                return None;
            }
            if here <= tolerance || advances == MOST_ADVANCES {
                return Some(nearest);
            }
            now = now.lerp(end, (here - tolerance / 2.0) / (here - there));
            advances += 1;
        }
    }
}

impl Nearest {
    /// Whether the nearest points lie within the triangle, or within both edges.
    pub fn is_inner(&self) -> bool {
        !self.weights.contains(&0.0)
    }
}

#[inline(always)]
fn to_triangle([point, a, b, c]: [DVec3; 4]) -> [f64; 4] {
    let (u, v, p) = (b - a, c - a, point - a);
    let (uu, uv, vv, up, vp) = (u.dot(u), u.dot(v), v.dot(v), u.dot(p), v.dot(p));
    // Cross products keep their digits in a thin triangle, where uu·vv − uv² does not.
    let normal = u.cross(v);
    let (across, whole) = (normal.cross(p), normal.length_squared());
    let (s, t) = (across.dot(v), -across.dot(u));
    if s > 0.0 && t > 0.0 && s + t < whole {
        let (s, t) = (s * (1.0 / whole), t * (1.0 / whole));
        return [1.0, s + t - 1.0, -s, -t];
    }
    let third = share(vp - up + uu - uv, uu - 2.0 * uv + vv);
    let on_sides = [
        [share(up, uu), 0.0],
        [0.0, share(vp, vv)],
        [1.0 - third, third],
    ];
    let squared = |[s, t]: [f64; 2]| (p - s * u - t * v).length_squared();
    let [first, second, third] = [
        squared(on_sides[0]),
        squared(on_sides[1]),
        squared(on_sides[2]),
    ];
    let side = usize::from(second < first);
    match if third < least(first, second) {
        2
    } else {
        side
    } {
        2 => [1.0, 0.0, -on_sides[2][0], -on_sides[2][1]],
        side => {
            let [s, t] = on_sides[side];
            [1.0, s + t - 1.0, -s, -t]
        }
    }
}

#[inline(always)]
fn between_edges([a, b, c, d]: [DVec3; 4]) -> [f64; 4] {
    let (u, v, p) = (b - a, d - c, c - a);
    let (uu, uv, vv, up, vp) = (u.dot(u), u.dot(v), v.dot(v), u.dot(p), v.dot(p));
    let normal = u.cross(v);
    let s = share(p.cross(v).dot(normal), normal.length_squared());
    let t = share(s * uv - vp, vv);
    let s = share(t * uv + up, uu);
    [1.0 - s, s, t - 1.0, -t]
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Corners on a coarse lattice, so that many are parallel, in line or at one spot.
    fn cases() -> impl Iterator<Item = Corners> {
        let coordinate =
            |k: u64| (k.wrapping_mul(k).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 62) as f64;
        let point = move |k: u64| DVec3::from([0, 1, 2].map(|axis| coordinate(3 * k + axis)));
        (0..2000).map(move |case| Corners {
            at: [0, 1, 2, 3].map(|corner| point(4 * case + corner)),
            is_edges: case % 2 == 0,
        })
    }

    /// No points are nearer than a separation, so two that are just so far apart are the nearest.
    #[test]
    fn the_nearest_points_are_as_far_apart_as_a_slab_between_them_is_wide() {
        for corners in cases() {
            let nearest = corners.nearest();
            let first = 1 + usize::from(corners.is_edges);
            let (own, other) = nearest.weights.split_at(first);
            assert!(own.iter().all(|&own| own >= 0.0) && other.iter().all(|&own| own <= 1e-15));
            assert!(
                (own.iter().sum::<f64>() - 1.0).abs() + (other.iter().sum::<f64>() + 1.0).abs()
                    < 1e-14
            );
            let excess = nearest.distance - corners.separation(nearest.normal);
            assert!(
                excess.abs() < 1e-12 || nearest.distance < 1e-14,
                "{:?}",
                corners.at
            );
        }
    }

    #[test]
    fn no_meeting_within_a_step_is_missed_or_invented() {
        for (start, end) in cases().zip(cases().skip(2)) {
            let distance = |k: u32| start.lerp(&end, f64::from(k) / 200.0).nearest().distance;
            let least = (0..=200).map(distance).fold(f64::MAX, f64::min);
            match start.first_within(&end, 0.2, 0.01) {
                Some(nearest) => assert!(least < 0.3 && nearest.distance < 0.3),
                None => assert!(least >= 0.2),
            }
        }
    }
}
