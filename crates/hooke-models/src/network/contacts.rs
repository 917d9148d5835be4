//! All that a particle can touch, after a step.

use hooke_simd::{Scalar, dispatch};

use super::collision::{NearPairs, SelfCollision};
use super::{Network, Triple};

/// Obstacles and self-collision, for the schemes that keep the state as it is.
pub struct Contacts {
    pub inverse_masses: Vec<f64>,
    self_collision: Option<SelfCollision>,
}

impl Contacts {
    pub fn new(network: &Network) -> Self {
        Self {
            inverse_masses: network.inverse_masses(),
            self_collision: network.self_collision.then(|| SelfCollision::new(network)),
        }
    }

    pub fn forget(&mut self) {
        self.self_collision
            .iter_mut()
            .for_each(SelfCollision::forget);
    }

    pub fn save(&self) -> Option<NearPairs> {
        self.self_collision
            .as_ref()
            .map(|collision| collision.near.clone())
    }

    pub fn restore(&mut self, saved: &Option<NearPairs>) {
        if let (Some(collision), Some(near)) = (&mut self.self_collision, saved) {
            collision.near.clone_from(near);
        }
    }

    /// `moves` holds each particle's move in the step, and is left holding its velocity.
    pub fn settle(&mut self, network: &Network, h: f64, x: &mut [Triple], moves: &mut [Triple]) {
        self.push_apart(network, x, moves);
        let rate = 1.0 / h;
        moves
            .as_flattened_mut()
            .iter_mut()
            .for_each(|step| *step *= rate);
    }

    /// Changes the particles' places, and their moves in the step.
    pub fn push_apart(&mut self, network: &Network, x: &mut [Triple], moves: &mut [Triple]) {
        if let Some(self_collision) = &mut self.self_collision {
            self_collision.separate(network, &self.inverse_masses, x, moves);
        }
        dispatch!(hooke_simd::level(), |simd| {
            for obstacle in &network.obstacles {
                for ((x, step), &inverse_mass) in
                    x.iter_mut().zip(&mut *moves).zip(&self.inverse_masses)
                {
                    [*x, *step] = obstacle.repel(
                        Scalar(simd),
                        network.thickness,
                        f64::from(inverse_mass > 0.0),
                        [*x, *step],
                    );
                }
            }
        });
    }
}
