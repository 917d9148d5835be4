//! A short, rough run ahead, to choose how a motion is shown.

use hooke_ode::Method;
use hooke_ode::engine::{Halt, Settings};

use crate::{Scene, Simulation};

/// It takes at most so many steps, and so many times the numbers in its state.
const MOST_STEPS: usize = 400;
const MOST_WORK: usize = 12_000;
/// Fewer steps than this would not cover a swing.
const FEWEST_FOR_A_SWING: usize = 50;

impl Scene {
    /// Whatever the scene's own method.
    pub(super) fn preview_settings(&self) -> Settings {
        let is_stiff = self.method().is_implicit();
        Settings {
            method: if is_stiff {
                Method::Radau5
            } else {
                Method::Dopri5
            },
            rtol: 1e-6,
            max_step: f64::INFINITY,
            ..self.settings.clone()
        }
    }
}

impl Simulation {
    /// Shows `look` the present, and the end of each step over at most this duration.
    pub(super) fn preview(&self, duration: f64, mut look: impl FnMut(&Self)) {
        let scene = self.scene.under(self.scene.preview_settings());
        let end = self.time() + scene.timing.direction * duration;
        let mut ahead = Self::resume(scene, self.time(), self.state.clone(), end);
        look(&ahead);
        for _ in 0..(MOST_WORK / self.state.len()).clamp(2, MOST_STEPS) {
            let halt = ahead.advance_steps(end, 1);
            look(&ahead);
            if !matches!(halt, Ok(Halt::Paused | Halt::Event)) {
                break;
            }
        }
    }

    pub(crate) fn lowest_potential(&self) -> Option<f64> {
        let mut lowest = self.energy()?.potential;
        let is_small = MOST_WORK / self.state.len() >= FEWEST_FOR_A_SWING;
        if is_small && self.scene.can_use(self.scene.preview_settings().method) {
            self.preview(self.scene.timing.duration, |ahead| {
                lowest = ahead
                    .energy()
                    .map_or(lowest, |energy| lowest.min(energy.potential));
            });
        }
        Some(lowest)
    }
}
