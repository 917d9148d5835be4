//! Motions that a scene prescribes, for particles and for solids.

use glam::DVec3;
use hooke_expr::Expression;

use super::{Network, Triple};

/// A velocity is a difference over twice this time, which leaves it about ten digits.
pub const INSTANT: f64 = 1e-6;

/// Three expressions of the time, whose state is a place at the start.
#[derive(Clone, Debug)]
pub struct Script(pub [Expression; 3]);

/// Particles that follow a script. They count as pinned.
#[derive(Clone, Debug)]
pub struct Move {
    pub particles: Vec<u32>,
    pub to: Script,
}

impl Script {
    /// `values` is working space.
    pub fn at(&self, t: f64, start: DVec3, values: &mut Vec<f64>) -> DVec3 {
        let coordinate = |own: &Expression| own.evaluate(t, &start.to_array(), values);
        self.0.each_ref().map(coordinate).into()
    }

    pub fn velocity(&self, t: f64, start: DVec3, values: &mut Vec<f64>) -> DVec3 {
        let instant = INSTANT * t.abs().max(1.0);
        let [before, after] = [t - instant, t + instant].map(|t| self.at(t, start, values));
        // A formula such as sqrt(t) has no value before the start.
        match (after - before) / (2.0 * instant) {
            velocity if velocity.is_finite() => velocity,
            _ => (after - self.at(t, start, values)) / instant,
        }
    }
}

impl Network {
    /// Each particle that follows a script, and its place at this time.
    pub(super) fn scripted(&self, t: f64) -> impl Iterator<Item = (usize, DVec3)> {
        let mut values = Vec::new();
        self.scripts()
            .map(move |(particle, to)| (particle, to.at(t, self.rest[particle], &mut values)))
    }

    pub(super) fn scripts(&self) -> impl Iterator<Item = (usize, &Script)> {
        self.moves.iter().flat_map(|own| {
            let particles = own.particles.iter();
            particles.map(move |&particle| (particle as usize, &own.to))
        })
    }

    pub(super) fn follow_scripts(&self, t: f64, x: &mut [Triple], v: &mut [Triple]) {
        let mut values = Vec::new();
        for (particle, to) in self.scripts() {
            x[particle] = to.at(t, self.rest[particle], &mut values).into();
            v[particle] = to.velocity(t, self.rest[particle], &mut values).into();
        }
    }
}
