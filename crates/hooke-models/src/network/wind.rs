//! The air's push on each triangle.

use glam::DVec3;

use super::{Network, StateView};

const AIR_DENSITY: f64 = 1.2;
/// A plate face on to the air has their sum as its drag coefficient.
const ALONG_THE_AIR: f64 = 0.3;
const ALONG_THE_NORMAL: f64 = 0.9;
/// Of a triangle's force, each corner takes a third; and a cross product is twice its area.
const PER_CORNER: f64 = AIR_DENSITY / 2.0 / 3.0 / 2.0;

#[derive(Clone, Copy, Debug)]
pub struct Wind {
    pub velocity: DVec3,
    pub gusts: f64,
    /// The eddies' place at t = 0. It is 0 until the wind is changed in mid-run.
    pub origin: DVec3,
}

/// Working space, and the result.
#[derive(Default)]
pub struct Airflow {
    pub accelerations: Vec<DVec3>,
    relative: Vec<DVec3>,
    /// How fast each particle would come to the air's speed.
    rates: Vec<f64>,
}

/// A smooth wave between −1 and 1, of period 1. Eddies need no true sine.
#[inline(always)]
fn wave(phase: f64) -> f64 {
    let x = 2.0 * (phase - (phase as i64) as f64).abs() - 1.0;
    x * (1.0 - x * x) * 2.598
}

impl Wind {
    /// How far the eddies have been carried.
    #[inline(always)]
    pub fn eddies(&self, t: f64) -> DVec3 {
        self.origin + self.velocity * (0.4 * t)
    }

    /// The eddies are a fixed pattern, of about the cloth's size, that the wind carries along.
    #[inline(always)]
    fn at(&self, place: DVec3, t: f64, inverse_size: f64, strength: f64) -> DVec3 {
        if strength == 0.0 {
            return self.velocity;
        }
        let DVec3 { x, y, z } = (place - self.eddies(t)) * inverse_size - 1e3;
        let eddy = DVec3::new(
            wave(0.31 * x + 0.5 * y + 0.83 * z),
            wave(0.57 * x + 0.2 * y + 0.47 * z),
            wave(1.13 * x + 0.45 * y + 0.29 * z),
        );
        self.velocity + strength * eddy
    }

    /// The rate at which the air damps a cloth that stands face on to it.
    pub fn usual_rate(&self, network: &Network) -> f64 {
        let corners = network
            .triangles
            .iter()
            .map(|triangle| triangle.map(|corner| network.rest[corner as usize]));
        let area: f64 = corners
            .map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0)
            .sum();
        let speed = self.velocity.length() * (1.0 + self.gusts);
        AIR_DENSITY * (ALONG_THE_AIR + ALONG_THE_NORMAL) * speed * area
            / network.masses.iter().sum::<f64>()
    }

    /// With u the air's velocity past a triangle of area A and normal n, the force is
    /// ½ρA·(c₁·|u·n|·u + c₂·|u|·(u·n)·n): drag along the air, and a pressure that is part drag and
    /// part lift.
    ///
    /// Accelerations that will be `held` for some time are limited to what cannot overshoot the
    /// air's own speed.
    pub(super) fn accelerate(
        &self,
        network: &Network,
        t: f64,
        state: StateView,
        held: f64,
        flow: &mut Airflow,
    ) {
        let Airflow {
            accelerations,
            relative,
            rates,
        } = flow;
        let (inverse_size, strength) =
            (1.0 / network.extent(), self.gusts * self.velocity.length());
        relative.clear();
        relative.extend(
            state
                .x
                .iter()
                .zip(state.v)
                .map(|(&x, &v)| self.at(x.into(), t, inverse_size, strength) - DVec3::from(v)),
        );
        accelerations.clear();
        accelerations.resize(state.x.len(), DVec3::ZERO);
        rates.clear();
        rates.resize(state.x.len(), 0.0);
        for triangle in network.whole_triangles(state) {
            let corners = triangle.map(|corner| corner as usize);
            let [a, b, c] = corners.map(|corner| DVec3::from(state.x[corner]));
            let (normal, air) = (
                (b - a).cross(c - a),
                (relative[corners[0]] + relative[corners[1]] + relative[corners[2]]) * (1.0 / 3.0),
            );
            let (flux, area_squared) = (air.dot(normal), normal.length_squared());
            let speed_over_area = (air.length_squared() / (area_squared + 1e-200)).sqrt();
            let force = PER_CORNER
                * (ALONG_THE_AIR * flux.abs() * air
                    + ALONG_THE_NORMAL * speed_over_area * flux * normal);
            for corner in corners {
                accelerations[corner] += force;
                rates[corner] += PER_CORNER
                    * (ALONG_THE_AIR + ALONG_THE_NORMAL)
                    * speed_over_area
                    * area_squared;
            }
        }
        for (particle, (acceleration, rate)) in accelerations.iter_mut().zip(rates).enumerate() {
            let mass = network.masses[particle].max(held * *rate);
            *acceleration *= if network.pinned[particle] || mass == 0.0 {
                0.0
            } else {
                1.0 / mass
            };
        }
    }
}
