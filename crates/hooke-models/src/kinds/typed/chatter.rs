//! Switches that come too quickly to be located, as those of a guard that is only rounding do.

use hooke_ode::engine::Span;
use serde::{Deserialize, Serialize};

/// A switch that follows the last within this share of a step may be the same one, turning back.
const AT_ONCE: f64 = 1e-6;
/// The branches are held again once so many steps in a row have changed none.
const FIRST_CALM: u64 = 8;
/// Switches pile up if so many take this share of the longest time that as many have taken.
const WINDOW: u64 = 4096;
const PILING_UP: f64 = 1e-3;
const MOST_SWITCHES_AHEAD: f64 = 1e8;

/// The branches are then left free, and the method meets the jumps as they come.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Chatter {
    switches_at_once: usize,
    /// While the branches are free, the steps still needed without a change.
    calm_left: Option<u64>,
    calm_needed: u64,
    switches: u64,
    window_start: f64,
    longest_window: f64,
}

pub fn is_at_once(switch: f64, step: Span) -> bool {
    (switch - step.start).abs()
        <= (AT_ONCE * step.length().abs()).max(64.0 * f64::EPSILON * switch.abs())
}

impl Chatter {
    pub fn is_free(&self) -> bool {
        self.calm_left.is_some()
    }

    pub fn set_free(&mut self) {
        self.calm_needed = self.calm_needed.saturating_mul(2).max(FIRST_CALM);
        (self.calm_left, self.switches_at_once) = (Some(self.calm_needed), 0);
    }

    /// Of a switch in a step that would have gone on to `whole.end`.
    pub fn note_switch(&mut self, t: f64, whole: Span, guards: usize, end: f64) {
        (self.switches_at_once, self.calm_needed) = match is_at_once(t, whole) {
            true => (self.switches_at_once + 1, self.calm_needed),
            false => (0, 0),
        };
        if self.switches_at_once > (4 + 2 * guards).min(100) {
            self.set_free();
        }
        if self.switches.is_multiple_of(WINDOW) {
            let window = (t - std::mem::replace(&mut self.window_start, t)).abs();
            let has_far_to_go = (end - t).abs() / window * WINDOW as f64 > MOST_SWITCHES_AHEAD;
            if window < PILING_UP * self.longest_window && has_far_to_go {
                (self.calm_left, self.calm_needed) = (Some(WINDOW), WINDOW);
            }
            self.longest_window = self
                .longest_window
                .max(window * f64::from(self.switches > 0));
        }
        self.switches += 1;
    }

    pub fn note_free_step(&mut self, has_changed: bool) {
        let left = if has_changed {
            self.calm_needed
        } else {
            self.calm_left.unwrap_or(1) - 1
        };
        self.calm_left = Some(left).filter(|&left| left > 0);
    }
}
