//! An obstacle during one step, and keeping particles out of a convex one, with Coulomb friction.
//!
//! That acts after the step, on a particle's place and on its move in the step, from which its
//! velocity follows.

use glam::{DAffine3, DMat3, DVec3};
use hooke_simd::{Math, Scalar, Unfused};

use crate::network::obstacle::{Convex, Obstacle};
use crate::network::triple::{TINY, dot, less, moved, splat, transformed};
use crate::network::{Network, Triple};

/// The share of the thickness or of a link, whichever is less, by which a cloth that starts too near
/// is moved out in a default step. The links then follow without a jolt.
pub const RECOVERY: f64 = 0.005;
/// From more than this share of a link inside, the way out would tear at the links.
const DEEPEST: f64 = 0.25;

#[derive(Clone, Copy)]
pub struct Placed {
    convex: Option<Convex>,
    pub friction: f64,
    thickness: f64,
    /// A push brings a particle's move outward up to this at most.
    recovery: f64,
    /// A particle that starts the step deeper than this is left where it is.
    deepest: f64,
    /// At the step's end.
    pub pose: DAffine3,
    /// From a point of it at the step's end to that point's move in the step.
    pub motion: Option<DAffine3>,
}

impl Placed {
    pub fn new(network: &Network, obstacle: &Obstacle, [start, end]: [f64; 2], h: f64) -> Self {
        let (pose, convex) = (obstacle.pose(end), obstacle.convex());
        let motion = obstacle.moves().then(|| {
            let back = obstacle.pose(start) * pose.inverse();
            DAffine3::from_mat3_translation(DMat3::IDENTITY - back.matrix3, -back.translation)
        });
        // A particle past the middle of a thin box must not be thrown out at the far side.
        let is_gradual = network.is_cloth() || matches!(convex, Some(Convex::Box { .. }));
        let can_be_lifted = convex == Some(Convex::Floor) && !network.has_pins();
        let link = network.usual_link();
        let layer = if can_be_lifted {
            4.0 * link
        } else {
            network.thickness.clamp(link / 20.0, link)
        };
        Self {
            convex,
            friction: obstacle.friction,
            thickness: network.thickness,
            recovery: match is_gradual {
                true => RECOVERY * layer * h.abs() / network.travel_step(),
                false => f64::MAX,
            },
            deepest: match network.is_cloth() && !can_be_lifted {
                true => network.thickness + DEEPEST * link,
                false => f64::MAX,
            },
            pose,
            motion,
        }
    }

    /// Where a point of it at the step's start is at the end.
    pub fn carry(&self, point: DVec3) -> DVec3 {
        self.motion.map_or(point, |own| {
            (DMat3::IDENTITY - own.matrix3).inverse() * (point + own.translation)
        })
    }

    /// How deep a particle is in the layer that it must keep out of, and the direction outward.
    /// None if no lane is near.
    #[inline(always)]
    fn depth<M: Math>(&self, m: M, x: [M::N; 3]) -> Option<(M::N, [M::N; 3])> {
        let (turn, zero) = (self.pose.matrix3, m.splat(0.0));
        let at = less::<M>(x, splat(m, self.pose.translation));
        let (mut away, mut reach) = (at, m.splat(self.thickness));
        match self.convex? {
            Convex::Floor => {
                let up = splat(m, turn.y_axis);
                return Some((reach - dot(m, at, up, 0.0), up));
            }
            Convex::Round { half, radius } => {
                if half != DVec3::ZERO {
                    let half = turn * half;
                    let along = dot(m, at, splat(m, half / half.length_squared()), 0.0);
                    let along = m.max(m.min(along, m.splat(1.0)), m.splat(-1.0));
                    away = moved(m, at, -along, splat(m, half));
                }
                // From the very centre, the way out is up.
                away[1] = away[1] + m.splat(1e-100);
                reach = m.splat(radius + self.thickness);
            }
            Convex::Box { half } => {
                let own = transformed(m, turn.transpose(), at, DVec3::ZERO);
                let half = splat(m, half);
                let beyond = less::<M>([m.abs(own[0]), m.abs(own[1]), m.abs(own[2])], half);
                let most = m.max(m.max(beyond[0], beyond[1]), beyond[2]);
                if !m.any_positive(reach - most) {
                    return None;
                }
                for k in 0..3 {
                    // Inside, this trace toward the nearest face is all that gives the direction.
                    let trace = (own[k] + m.splat(1e-30)) * m.splat(1e-60);
                    away[k] = own[k] - m.max(m.min(own[k], half[k]), -half[k])
                        + m.where_positive(beyond[k] - most + m.splat(TINY), trace);
                }
                away = transformed(m, turn, away, DVec3::ZERO);
                reach = reach - m.min(most, zero);
            }
        }
        let squared = dot(m, away, away, TINY);
        let inverse = m.inverse_sqrt(squared);
        Some((
            reach - squared * inverse,
            [away[0] * inverse, away[1] * inverse, away[2] * inverse],
        ))
    }

    /// Whether `repel` would act on a free particle here.
    pub fn touches(&self, x: Triple) -> bool {
        self.depth(Scalar(Unfused), x)
            .is_some_and(|(depth, _)| depth > 0.0)
    }

    /// Returns the new place and move. `freedom` is 1, or 0 for a pinned particle.
    ///
    /// The part of the move that led inward is taken away, and friction takes up to μ times as much
    /// of the rest. The push outward is no part of the move, so a particle that starts inside is
    /// not shot out.
    #[inline(always)]
    pub fn repel<M: Math>(&self, m: M, freedom: M::N, [x, step]: [[M::N; 3]; 2]) -> [[M::N; 3]; 2] {
        let Some((depth, normal)) = self.depth(m, x) else {
            return [x, step];
        };
        let depth = m.where_positive(depth, depth * freedom);
        if !m.any_positive(depth) {
            return [x, step];
        }
        let relative = match self.motion {
            Some(own) => less::<M>(step, transformed(m, own.matrix3, x, own.translation)),
            None => step,
        };
        let outward = dot(m, relative, normal, 0.0);
        let depth = m.where_positive(m.splat(self.deepest) - outward - depth, depth);
        let impulse = m.where_positive(depth, -m.min(outward, m.splat(0.0)));
        let slide = moved(m, relative, -outward, normal);
        let braked = m.min(
            m.splat(self.friction) * impulse * m.inverse_sqrt(dot(m, slide, slide, TINY)),
            m.splat(1.0),
        );
        let push = m.min(depth, m.max(m.splat(self.recovery) - outward, m.splat(0.0)));
        [
            moved(m, moved(m, x, push, normal), -braked, slide),
            moved(m, moved(m, step, impulse, normal), -braked, slide),
        ]
    }
}
