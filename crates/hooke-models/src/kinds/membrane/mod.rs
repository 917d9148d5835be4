//! Beads that move across a taut sheet with a fixed rim.

mod kernel;
mod keys;
mod look;
mod skin;
#[cfg(test)]
mod tests;
mod tile;
mod tones;

use std::f64::consts::PI;
use std::sync::{Arc, OnceLock};

use hooke_ode::engine::{Settings, SystemStepper};
use hooke_ode::{Method, System};
pub use keys::KIND;
use skin::Skin;
use tones::Outline;

use crate::extensions::{ClosedForm, Extensions, Parts, Pose, Smooth, Struck};
use crate::facts::DAMPED;
use crate::keys::{StartKey, with_rates, with_value, with_values};
use crate::lattice::sum_of_pairs;
use crate::picture::{Picture, Point, magnification};
use crate::stepper::ModelStepper;
use crate::theory::{Theory, Tone};
use crate::{Energy, Extent, Facts, Grid, Layout, Mode, Model, Timescales};

/// The widths of the bump that a pointer holds up, and of a blow, as shares of the size.
const HELD_WIDTH: f64 = 0.12;
const BLOW_WIDTH: f64 = 0.06;
/// How deep a blow looks, likewise.
const BLOW_DEPTH: f64 = 0.12;
/// A blow of speed V and width w makes a dent of this share of V·w/c: the greatest value of
/// Dawson's integral.
const DENT: f64 = 0.541;

struct Membrane {
    layout: Layout,
    skin: Skin,
    grid: Grid,
    outline: Outline,
    /// Of one bead.
    mass: f64,
    /// Of its waves.
    speed: f64,
    /// The heights and the velocities, each empty if all are 0.
    start: [Vec<f64>; 2],
    has_mode: bool,
    /// How far its start is expected to move it.
    swing: f64,
    excited: OnceLock<f64>,
    tones: OnceLock<Arc<[Tone]>>,
}

fn facts(damping: f64) -> Facts {
    Facts {
        default_method: Method::Rk4,
        is_conservative: damping == 0.0,
        symplectic_caveat: (damping > 0.0).then_some(DAMPED),
        most_for_implicit: 2 * 512 * 512,
        ..Facts::default()
    }
}

fn product(a: &[f64], b: &[f64]) -> f64 {
    sum_of_pairs(a, b, |a, b| a * b)
}

impl Membrane {
    fn smaller_side(&self) -> f64 {
        self.outline.size[0].min(self.outline.size[1])
    }

    /// z·Az, where z̈ = −Az.
    fn stretch(&self, z: &[f64]) -> f64 {
        let mut pulls = vec![0.0; self.skin.columns];
        let of_row = |(row, heights)| {
            self.skin.pull_row(row, z, &mut pulls);
            -product(heights, &pulls)
        };
        z.chunks(self.skin.columns).enumerate().map(of_row).sum()
    }

    /// That of a rectangle, which bounds a circle's.
    fn highest_frequency(&self) -> f64 {
        let [along, across] = self.grid.counts.map(|count| match self.outline.is_round {
            true => 1.0,
            false => (PI / 2.0 / (count + 1) as f64).cos().powi(2),
        });
        2.0 * (self.skin.stiffness * (along + self.skin.ratio * across)).sqrt()
    }

    /// As for a string, it has ω¹⁰ = Σ Eₖωₖ¹⁰ / Σ Eₖ, which is (z·A⁶z + v·A⁵v)/(z·Az + v·v).
    fn excited_frequency(&self) -> f64 {
        let highest = self.highest_frequency();
        let unit = Skin {
            stiffness: -self.skin.stiffness / highest / highest,
            ..self.skin.clone()
        };
        let (mut fast, mut all) = (0.0, 0.0);
        for (rates, start) in self
            .start
            .iter()
            .enumerate()
            .filter(|own| !own.1.is_empty())
        {
            let (mut before, mut after) = (vec![0.0; start.len()], vec![0.0; start.len()]);
            unit.pull(start, &mut after);
            let weight = if rates == 1 { 1.0 } else { highest * highest };
            all += weight * product(start, if rates == 1 { start } else { &after });
            for _ in 0..2 {
                std::mem::swap(&mut before, &mut after);
                unit.pull(&before, &mut after);
            }
            fast += weight * product(&after, if rates == 1 { &before } else { &after });
        }
        highest * (fast / all).max(0.0).powf(0.1)
    }

    fn expected_swing(&self) -> f64 {
        let [heights, velocities] = &self.start;
        let [high, fast] =
            [heights, velocities].map(|own| own.iter().fold(0.0, |most, x| x.abs().max(most)));
        match velocities.is_empty() {
            true => high,
            // A blow spreads, and soon has about half of its first depth.
            false => {
                high + 0.5
                    * fast
                    * (product(velocities, velocities) / self.stretch(velocities)).sqrt()
            }
        }
    }

    /// For each bead that moves, a bell of this width about another, which falls to 0 at the rim.
    fn bump(&self, middle: usize, share: f64) -> impl Iterator<Item = (usize, f64)> {
        let width =
            (share * self.smaller_side()).max(self.grid.spacing[0].max(self.grid.spacing[1]));
        let envelope = |at: [f64; 2]| {
            let [x, y] =
                [0, 1].map(|axis| (2.0 * at[axis] / self.outline.size[axis] - 1.0).powi(2));
            if self.outline.is_round {
                1.0 - x - y
            } else {
                (1.0 - x) * (1.0 - y)
            }
        };
        let center = self.grid.place(middle);
        let free = (0..self.skin.beads()).filter(|&bead| self.skin.is_free(bead));
        free.map(move |bead| {
            let at = self.grid.place(bead);
            let distance = (at[0] - center[0]).hypot(at[1] - center[1]) / width;
            (
                bead,
                (-distance * distance).exp() * (envelope(at) / envelope(center)).clamp(0.0, 1.0),
            )
        })
    }
}

impl Model for Membrane {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn start(&self) -> Vec<f64> {
        let mut state = vec![0.0; 2 * self.skin.beads()];
        for (half, given) in state.chunks_mut(self.skin.beads()).zip(&self.start) {
            half[..given.len()].copy_from_slice(given);
        }
        state
    }

    fn facts(&self) -> Facts {
        facts(self.skin.damping)
    }

    fn timescales(&self) -> Timescales {
        let (highest, damping) = (self.highest_frequency(), self.skin.damping);
        let lowest =
            (self.speed * self.outline.wavenumber(self.outline.lowest_numbers())).min(highest);
        Timescales {
            extremes: [highest, lowest]
                .map(|omega| Mode { omega, damping })
                .into(),
            main: lowest,
            excited: *self.excited.get_or_init(|| self.excited_frequency()),
            is_linear: true,
        }
    }

    fn energy(&self, _t: f64, y: &[f64]) -> Energy {
        let (z, v) = y.split_at(self.skin.beads());
        Energy {
            kinetic: self.mass * product(v, v) / 2.0,
            potential: self.mass * self.stretch(z) / 2.0,
        }
    }

    fn stepper(&self, settings: &Settings, t: f64, y: &[f64]) -> Box<dyn ModelStepper> {
        match kernel::stepper(hooke_simd::level(), &self.skin, settings, t, y) {
            Some(fused) => Box::new(fused),
            None => Box::new(SystemStepper::new(self.skin.clone(), settings, t, y)),
        }
    }

    fn draw(&self, _t: f64, y: &[f64], picture: &mut Picture) {
        self.draw_skin(&y[..self.skin.beads()], picture);
    }

    fn extent(&self) -> Extent {
        Extent::Known(self.expected_bounds())
    }

    fn extensions(&self) -> Extensions<'_> {
        Extensions {
            parts: Some(self),
            pose: Some(self),
            struck: Some(self),
            smooth: Some(self),
            closed_form: Some(self),
            ..Extensions::default()
        }
    }
}

impl Smooth for Membrane {
    fn system(&self, _t: f64, _y: &[f64]) -> Box<dyn System> {
        Box::new(self.skin.clone())
    }

    fn is_pinned(&self, component: usize) -> bool {
        !self.skin.is_free(component % self.skin.beads())
    }
}

impl Parts for Membrane {
    fn mass(&self, _part: usize) -> Option<f64> {
        Some(self.mass)
    }

    fn free_body(&self, bead: usize, _t: f64, y: &[f64]) -> crate::FreeBody {
        let velocity = y[self.skin.beads() + bead] * glam::DVec3::Y;
        crate::FreeBody {
            remainder: Some(("tension", self.mass)),
            ..crate::FreeBody::of_mass(self.mass, 0.0, self.skin.damping, velocity)
        }
    }

    fn magnification(&self) -> f64 {
        magnification(self.swing, self.smaller_side())
    }
}

impl Pose for Membrane {
    fn pose(&self, part: usize, target: Point, _t: f64, y: &mut [f64]) {
        y.fill(0.0);
        self.bump(part, HELD_WIDTH)
            .for_each(|(bead, share)| y[bead] = share * target[1]);
    }

    fn start_keys(&self, _t: f64, y: &[f64], _start: f64) -> Vec<StartKey> {
        let (z, v) = y.split_at(self.skin.beads());
        let mut keys = vec![
            with_values(keys::START.name, z),
            with_rates(keys::VELOCITY.name, v),
        ];
        keys.extend(self.has_mode.then(|| with_value(keys::HEIGHT.name, 0.0)));
        keys
    }
}

impl Struck for Membrane {
    fn strike(&self, part: usize, y: &mut [f64]) {
        let speed = BLOW_DEPTH / self.magnification() * self.speed / (DENT * BLOW_WIDTH);
        let velocities = &mut y[self.skin.beads()..];
        self.bump(part, BLOW_WIDTH)
            .for_each(|(bead, share)| velocities[bead] -= share * speed);
    }
}

impl ClosedForm for Membrane {
    fn theory(&self) -> Option<Theory> {
        let tones = self
            .tones
            .get_or_init(|| self.outline.tones(self.speed).into());
        Some(Theory::Tones(tones.clone()))
    }
}
