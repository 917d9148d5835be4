//! Obstacles, for particles that rigid links join.
//!
//! As for free particles, the obstacles act after a step: once on the places and once on the
//! velocities. But a push on one particle moves all that it is linked to, so the pushes are found
//! together, by projected Gauss-Seidel sweeps.

use glam::DVec3;

use super::{Network, Triple};
use crate::constrained::{ActiveSet, Level, Solver};

const MOST_SWEEPS: usize = 200;
/// The sweeps end once none changes a motion by this share of the largest at first.
const TOLERANCE: f64 = 1e-9;

struct Touch {
    particle: usize,
    gap: f64,
    friction: f64,
    /// The normal, and two tangents.
    axes: [DVec3; 3],
}

struct Touches {
    all: Vec<Touch>,
    /// How every coordinate, and how every touch along its axes, yields to a push along each axis.
    yields: Vec<Vec<f64>>,
    couplings: Vec<Vec<f64>>,
}

/// `before` are the places at the step's start. The solver must have the terms of its end.
pub fn push_out(
    network: &Network,
    (solver, active): (&mut Solver, &ActiveSet),
    before: &[Triple],
    x: &mut [Triple],
    v: &mut [Triple],
) {
    let moves: Vec<Triple> = x
        .iter()
        .zip(before)
        .map(|(&now, &before)| (DVec3::from(now) - DVec3::from(before)).into())
        .collect();
    let reach = 2.0
        * moves
            .iter()
            .map(|&step| DVec3::from(step).length())
            .fold(0.0, f64::max);
    let mut all = Vec::new();
    for particle in (0..network.count()).filter(|&particle| !network.pinned[particle]) {
        for obstacle in &network.obstacles {
            let (distance, normal) = obstacle.distance(x[particle].into());
            let gap = distance - network.thickness;
            let (first, second) = normal.any_orthonormal_pair();
            all.extend((gap < reach).then_some(Touch {
                particle,
                gap,
                friction: obstacle.friction,
                axes: [normal, first, second],
            }));
        }
    }
    solver.factorise(active, Level::Velocity);
    let touches = Touches::new(all, solver);
    let mut motions = along_axes(&touches.all, &moves);
    touches
        .all
        .iter()
        .enumerate()
        .for_each(|(k, touch)| motions[3 * k] = touch.gap);
    let pushes = touches.push(motions, |_| true, x);
    touches.push(
        along_axes(&touches.all, v),
        |k| pushes[3 * k] > 0.0 || touches.all[k].gap < 0.0,
        v,
    );
}

fn along_axes(touches: &[Touch], motions: &[Triple]) -> Vec<f64> {
    touches
        .iter()
        .flat_map(|touch| {
            touch
                .axes
                .map(|axis| axis.dot(motions[touch.particle].into()))
        })
        .collect()
}

impl Touches {
    fn new(all: Vec<Touch>, solver: &mut Solver) -> Self {
        let respond = |(particle, axis): (usize, DVec3)| {
            solver.x.fill(0.0);
            axis.write_to_slice(&mut solver.x[3 * particle..]);
            solver.solve();
            solver.x[..solver.structure.coordinates].to_vec()
        };
        let yields: Vec<Vec<f64>> = all
            .iter()
            .flat_map(|touch| touch.axes.map(|axis| (touch.particle, axis)))
            .map(respond)
            .collect();
        let couplings = yields
            .iter()
            .map(|own| along_axes(&all, own.as_chunks().0))
            .collect();
        Self {
            all,
            yields,
            couplings,
        }
    }

    /// Finds the pushes that leave no motion inward, and stop the sliding as far as friction can.
    /// Adds their effect to `values`, and returns them.
    fn push(
        &self,
        mut motions: Vec<f64>,
        acts: impl Fn(usize) -> bool,
        values: &mut [Triple],
    ) -> Vec<f64> {
        let (mut pushes, size) = (
            vec![0.0; motions.len()],
            motions.iter().fold(0.0, |most, x| x.abs().max(most)),
        );
        for _ in 0..MOST_SWEEPS {
            let mut largest = 0.0_f64;
            for (k, touch) in self.all.iter().enumerate().filter(|own| acts(own.0)) {
                let own = [0, 1, 2].map(|axis| self.couplings[3 * k + axis][3 * k + axis]);
                // Its links may hold it still along an axis.
                let least = 1e-9 * own.iter().sum::<f64>() + f64::MIN_POSITIVE;
                let normal = (pushes[3 * k]
                    - motions[3 * k] * f64::from(own[0] > least) / own[0].max(least))
                .max(0.0);
                let tangent = |axis: usize| {
                    pushes[3 * k + axis] - motions[3 * k + axis] / (own[1] + own[2]).max(least)
                };
                let held =
                    glam::dvec2(tangent(1), tangent(2)).clamp_length_max(touch.friction * normal);
                for (axis, push) in [normal, held.x, held.y].into_iter().enumerate() {
                    let change = push - std::mem::replace(&mut pushes[3 * k + axis], push);
                    motions
                        .iter_mut()
                        .zip(&self.couplings[3 * k + axis])
                        .for_each(|(motion, coupling)| *motion += change * coupling);
                    largest = largest.max((change * own[axis]).abs());
                }
            }
            if largest <= TOLERANCE * size {
                break;
            }
        }
        for (own, push) in self.yields.iter().zip(&pushes) {
            values
                .as_flattened_mut()
                .iter_mut()
                .zip(own)
                .for_each(|(value, own)| *value += push * own);
        }
        pushes
    }
}
