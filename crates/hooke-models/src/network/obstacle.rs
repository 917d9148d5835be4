//! Keeping particles out of obstacles, with Coulomb friction, and within reach of their pins.
//!
//! Both act after a step, on a particle's place and on its move in that step, from which its
//! velocity follows.

use glam::DVec3;
use hooke_simd::Math;

#[derive(Clone, Copy, Debug)]
pub enum Solid {
    Floor { height: f64 },
    Sphere { center: DVec3, radius: f64 },
}

#[derive(Clone, Copy, Debug)]
pub struct Obstacle {
    pub solid: Solid,
    pub friction: f64,
}

/// Keeps the direction of a vector of no length finite.
pub const TINY: f64 = 1e-280;

#[inline(always)]
pub fn dot<M: Math>(m: M, a: [M::N; 3], b: [M::N; 3], start: f64) -> M::N {
    m.mul_add(
        a[2],
        b[2],
        m.mul_add(a[1], b[1], m.mul_add(a[0], b[0], m.splat(start))),
    )
}

#[inline(always)]
pub fn less<M: Math>(a: [M::N; 3], b: [M::N; 3]) -> [M::N; 3] {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

/// a + factor·b.
#[inline(always)]
pub fn moved<M: Math>(m: M, a: [M::N; 3], factor: M::N, b: [M::N; 3]) -> [M::N; 3] {
    [
        m.mul_add(factor, b[0], a[0]),
        m.mul_add(factor, b[1], a[1]),
        m.mul_add(factor, b[2], a[2]),
    ]
}

/// A tether is its pin's place, and its length.
#[inline(always)]
pub fn limit_to_tether<M: Math>(m: M, x: [M::N; 3], [px, py, pz, length]: [M::N; 4]) -> [M::N; 3] {
    let away = less::<M>(x, [px, py, pz]);
    let kept = length * m.inverse_sqrt(dot(m, away, away, TINY));
    moved(m, x, m.min(kept - m.splat(1.0), m.splat(0.0)), away)
}

impl Obstacle {
    /// From its surface, and negative inside.
    pub fn distance(&self, at: DVec3) -> f64 {
        match self.solid {
            Solid::Floor { height } => at.y - height,
            Solid::Sphere { center, radius } => at.distance(center) - radius,
        }
    }

    pub fn normal(&self, at: DVec3) -> DVec3 {
        match self.solid {
            Solid::Floor { .. } => DVec3::Y,
            Solid::Sphere { center, .. } => (at - center).normalize_or(DVec3::Y),
        }
    }

    /// Returns the new place and move. `freedom` is 1, or 0 for a pinned particle.
    ///
    /// The part of the move that led inward is taken away, and friction takes up to μ times as much
    /// of the rest. The push outward is no part of the move, so a particle that starts inside is
    /// not shot out.
    #[inline(always)]
    pub fn repel<M: Math>(
        &self,
        m: M,
        thickness: f64,
        freedom: M::N,
        [x, step]: [[M::N; 3]; 2],
    ) -> [[M::N; 3]; 2] {
        let zero = m.splat(0.0);
        let (depth, normal) = match self.solid {
            Solid::Floor { height } => (
                m.splat(height + thickness) - x[1],
                [zero, m.splat(1.0), zero],
            ),
            Solid::Sphere { center, radius } => {
                // From the very centre, the way out is up.
                let away = [
                    x[0] - m.splat(center.x),
                    x[1] - m.splat(center.y) + m.splat(1e-100),
                    x[2] - m.splat(center.z),
                ];
                let squared = dot(m, away, away, TINY);
                let inverse = m.inverse_sqrt(squared);
                (
                    m.splat(radius + thickness) - squared * inverse,
                    [away[0] * inverse, away[1] * inverse, away[2] * inverse],
                )
            }
        };
        let depth = m.where_positive(depth, depth * freedom);
        if !m.any_positive(depth) {
            return [x, step];
        }
        let outward = dot(m, step, normal, 0.0);
        let (impulse, slide) = (
            m.where_positive(depth, -m.min(outward, zero)),
            moved(m, step, -outward, normal),
        );
        let braked = m.min(
            m.splat(self.friction) * impulse * m.inverse_sqrt(dot(m, slide, slide, TINY)),
            m.splat(1.0),
        );
        [
            moved(m, moved(m, x, depth, normal), -braked, slide),
            moved(m, moved(m, step, impulse, normal), -braked, slide),
        ]
    }
}
