//! The velocity of each part of a picture, and the net force on it, for any model: from the
//! differences between four pictures a moment apart.

use glam::DVec3;
use hooke_models::picture::{Frame, Picture, Point};
use hooke_ode::Method;
use hooke_ode::engine::Settings;

use crate::Simulation;

/// Of the model's fastest motion, between the pictures.
const RADIANS: f64 = 0.002;

/// The motion of one part of a picture.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Arrow {
    /// Its number.
    pub part: usize,
    /// Where it is drawn.
    pub at: Point,
    /// In the picture's lengths.
    pub velocity: Point,
    /// The acceleration, where the part's mass is not known.
    pub force: Point,
    /// Whether `force` is one.
    pub has_mass: bool,
}

impl Simulation {
    /// One for each part of its picture, drawn in this frame.
    pub fn arrows(&self, frame: Frame) -> Vec<Arrow> {
        let mut scene = self.scene().clone();
        let scales = scene.model.timescales();
        let fastest = scales
            .extremes
            .iter()
            .map(|mode| mode.omega)
            .fold(scales.main, f64::max);
        if !scene.method().needs_links() {
            let dt = if fastest > 0.0 {
                RADIANS / fastest
            } else {
                (1e-7 * scene.timing.duration).max(self.last_step() / 200.0)
            };
            let is_stiff =
                matches!(scene.method(), Method::Radau5 | Method::Bdf) || self.stats().stiff;
            let method = if is_stiff && scales.extremes.is_empty() {
                Method::ImplicitMidpoint
            } else {
                Method::Rk4
            };
            scene.settings = Settings {
                method,
                dt,
                ..scene.settings
            };
        }
        scene.events = [].into();
        let (h, mut fork) = (
            scene.settings.dt * scene.timing.direction,
            self.fork_under(scene),
        );
        let look = |steps: f64| {
            let mut picture = Picture::default();
            picture.frame = frame;
            fork.advance_to(self.time() + steps * h).ok()?;
            fork.draw(&mut picture);
            Some(picture.handles)
        };
        let [Some(first), Some(second), Some(third), Some(fourth)] = [0.0, 1.0, 2.0, 3.0].map(look)
        else {
            return Vec::new();
        };
        let magnified = if frame.has_axes {
            DVec3::ONE
        } else {
            frame.stretch.into()
        };
        let arrow = |part: usize| {
            let [a, b, c, d] = [&first, &second, &third, &fourth].map(|handles| {
                handles
                    .binary_search_by_key(&part, |handle| handle.part)
                    .ok()
                    .map(|index| DVec3::from(handles[index].at))
            });
            let (at, (early, late), mass) = (
                a?,
                ((b? - a?) / magnified, (c? - b?) / magnified),
                self.parts().and_then(|parts| parts.mass(part)),
            );
            let last = (d? - c?) / magnified;
            // The second differences are those of one step ahead and of two, and are carried back.
            let (velocity, force) = (
                (1.5 * early - 0.5 * late) / h,
                mass.unwrap_or(1.0) * (2.0 * (late - early) - (last - late)) / (h * h),
            );
            Some(Arrow {
                part,
                at: at.into(),
                velocity: velocity.into(),
                force: force.into(),
                has_mass: mass.is_some(),
            })
        };
        first
            .iter()
            .filter_map(|handle| arrow(handle.part))
            .collect()
    }
}
