//! The pointer's pull on a particle.

use glam::DVec3;

use super::Network;

/// A spring, with a damper, from a particle to the pointer.
#[derive(Clone, Copy)]
pub struct PointerGrab {
    pub particle: usize,
    target: DVec3,
    pub stiffness: f64,
    damping: f64,
    /// Its pull grows no more beyond this distance.
    reach: f64,
}

impl PointerGrab {
    /// Under the network's whole weight it gives by a fortieth of a metre. `most` limits its
    /// stiffness.
    pub fn new(
        network: &Network,
        (particle, target): (usize, [f64; 3]),
        most: f64,
    ) -> Option<Self> {
        let mass = *network
            .masses
            .get(particle)
            .filter(|_| !network.pinned[particle])?;
        let stiffness = (400.0 * network.masses.iter().sum::<f64>()).min(most);
        Some(Self {
            particle,
            target: target.into(),
            stiffness,
            damping: (stiffness * mass).sqrt(),
            reach: 0.15 * network.extent(),
        })
    }

    pub fn offset(&self, x: DVec3) -> DVec3 {
        (self.target - x).clamp_length_max(self.reach)
    }

    pub fn force(&self, x: DVec3, v: DVec3) -> DVec3 {
        self.stiffness * self.offset(x) - self.damping * v
    }

    /// What it makes of a particle's move in a step, solved implicitly.
    pub fn steer(&self, x: DVec3, step: DVec3, h: f64, inverse_mass: f64) -> DVec3 {
        let pull = self.stiffness * h * h * inverse_mass;
        (step + pull * self.offset(x)) / (1.0 + pull + self.damping * h.abs() * inverse_mass)
    }
}
