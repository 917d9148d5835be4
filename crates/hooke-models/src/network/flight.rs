//! An adaptive method on a network that can touch an obstacle or tear.
//!
//! It takes the steps while the network is clear, so an obstacle that is never touched changes
//! nothing. Contact and tearing act after a step, which must be short: from just before a touch
//! until the network is clear again, the steps are fixed ones of RK4.

use std::sync::Arc;

use glam::DVec3;
use hooke_ode::engine::{Settings, Span, StepRequest, Stepper, StepperState};
use hooke_ode::{ErrorKind, Method, Stats};
use serde::{Deserialize, Serialize};

use super::obstacle::Convex;
use super::smooth::{Interrupted, Smooth};
use super::stepping::Stepping;
use super::{Link, Network};
use crate::picture::Point;
use crate::stepper::{ModelStepper, Pullable, total};

/// An adaptive step is searched for a touch in at least so many parts.
const FEWEST_PARTS: f64 = 8.0;
/// The adaptive method takes over again if the network seems clear for so many fixed steps, and has
/// taken as many.
const CLEAR_STEPS: u32 = 16;

pub struct Flight {
    network: Arc<Network>,
    adaptive: Smooth,
    fixed: Stepping,
    /// The fixed step, with the sign of the direction.
    dt: f64,
    state: State,
}

#[derive(Clone, Serialize, Deserialize)]
struct State {
    span: Span,
    /// At the span's end.
    end: Vec<f64>,
    /// The fixed steps taken in a row, if the last step was one.
    fixed_steps: Option<u32>,
    will_switch: bool,
}

impl Flight {
    pub fn new(network: Arc<Network>, settings: &Settings, t: f64, y: &[f64]) -> Self {
        let short = Settings {
            method: Method::Rk4,
            dt: network.contact_step(settings.rtol).min(settings.max_step),
            ..settings.clone()
        };
        let scheme = Box::new(Interrupted::new(Smooth::new(network.clone(), &short, t, y)));
        let mut flight = Self {
            adaptive: Smooth::new(network.clone(), settings, t, y),
            fixed: Stepping::new(network.clone(), scheme, &short, t, y),
            network,
            dt: short.direction() * short.dt,
            state: State {
                span: Span::at(t),
                end: y.to_vec(),
                fixed_steps: None,
                will_switch: false,
            },
        };
        flight.reset(t, y);
        flight
    }

    /// Returns whether any time has passed.
    fn step(&mut self, request: StepRequest) -> Result<bool, ErrorKind> {
        let State {
            span,
            end,
            fixed_steps,
            will_switch,
        } = &mut self.state;
        if std::mem::take(will_switch) {
            *fixed_steps = fixed_steps.xor(Some(0));
            match fixed_steps {
                Some(_) => self.fixed.reset(span.end, end),
                None => self.adaptive.reset(span.end, end),
            }
        }
        let Some(steps) = fixed_steps else {
            self.adaptive.advance(request)?;
            return Ok(self.cut_at_touch());
        };
        self.fixed.advance(request)?;
        (*span, *steps) = (self.fixed.span(), steps.saturating_add(1));
        self.fixed.read(span.end, end);
        *will_switch = *steps >= CLEAR_STEPS
            && self.network.clear_time(end) > f64::from(CLEAR_STEPS) * self.dt.abs();
        Ok(true)
    }

    /// Ends the adaptive step at the last time that is seen to be clear. Returns whether any of it
    /// is left.
    fn cut_at_touch(&mut self) -> bool {
        let (step, state) = (self.adaptive.span(), &mut self.state);
        let (motion, mut reached) = (self.adaptive.dimension(), step.start);
        let mut clear = self.network.clear_time(&state.end);
        while reached != step.end && !state.will_switch {
            let part = clear
                .max(self.dt.abs())
                .min(step.length().abs() / FEWEST_PARTS);
            let next = match reached + part.copysign(self.dt) {
                next if (step.end - next) * self.dt > 0.0 && next != reached => next,
                _ => step.end,
            };
            self.adaptive.read(next, &mut state.end[..motion]);
            clear = self.network.clear_time(&state.end);
            (reached, state.will_switch) = if clear > 0.0 {
                (next, false)
            } else {
                (reached, true)
            };
        }
        self.adaptive.read(reached, &mut state.end[..motion]);
        state.span = Span {
            end: reached,
            ..step
        };
        reached != step.start
    }
}

impl Network {
    /// About how long it will go before it touches an obstacle or tears, at twice its present
    /// speeds. It is not above zero if it does so now.
    fn clear_time(&self, state: &[f64]) -> f64 {
        // A script may do anything between two looks.
        if self.has_moving_obstacles() || !self.moves.is_empty() {
            return 0.0;
        }
        let state = self.parts(state);
        // No point of a triangle is farther than this from its nearest corner.
        let sides = self
            .whole_triangles(state)
            .flat_map(|[a, b, c]| [[a, b], [b, c], [c, a]]);
        let length = |ends: [u32; 2]| {
            DVec3::from(state.x[ends[0] as usize]).distance(state.x[ends[1] as usize].into())
        };
        let spread = sides.map(length).fold(0.0, f64::max) / 3.0_f64.sqrt();
        let clearance = |at: DVec3| {
            let distances = self.obstacles.iter().map(|own| {
                own.distance(at).0 - spread * f64::from(own.convex() != Some(Convex::Floor))
            });
            distances.fold(f64::MAX.sqrt(), f64::min) - self.thickness
        };
        let time = |gap: f64, speed: f64| gap / (2.0 * speed + (gap * self.gravity).abs().sqrt());
        let free = (0..self.count()).filter(|&particle| self.is_free(particle));
        let to_obstacles = free.map(|particle| {
            time(
                clearance(state.x[particle].into()),
                DVec3::from(state.v[particle]).length(),
            )
        });
        let can_tear = |link: &&Link| self.breaking_stretch(link).is_finite();
        let to_tears = self.whole_links(state).filter(can_tear).map(|link| {
            let gap = link.rest + self.breaking_stretch(link) - link.span(state.x).length();
            time(gap, link.span(state.v).length())
        });
        to_obstacles.chain(to_tears).fold(f64::INFINITY, f64::min)
    }
}

impl Stepper for Flight {
    fn dimension(&self) -> usize {
        self.state.end.len()
    }

    fn reset(&mut self, t: f64, y: &[f64]) {
        let state = &mut self.state;
        state.end.copy_from_slice(y);
        self.network.tidy(t, &mut state.end);
        (state.span, state.fixed_steps) = (Span::at(t), None);
        state.will_switch = self.network.clear_time(&state.end) <= 0.0;
        self.adaptive.reset(t, y);
    }

    fn advance(&mut self, request: StepRequest) -> Result<(), ErrorKind> {
        let mut steps = 0;
        while steps < request.max_steps && (request.until - self.state.span.end) * self.dt > 0.0 {
            steps += u64::from(self.step(StepRequest {
                max_steps: 1,
                ..request
            })?);
        }
        Ok(())
    }

    fn span(&self) -> Span {
        self.state.span
    }

    fn read(&mut self, t: f64, out: &mut [f64]) {
        out.copy_from_slice(&self.state.end);
        match self.state.fixed_steps {
            _ if t == self.state.span.end => {}
            Some(_) => self.fixed.read(t, out),
            None => {
                let motion = self.adaptive.dimension();
                self.adaptive.read(t, &mut out[..motion]);
            }
        }
    }

    fn stats(&self) -> Stats {
        total(self.adaptive.stats(), self.fixed.stats())
    }

    fn save(&self) -> StepperState {
        StepperState::new((&self.state, self.adaptive.save(), self.fixed.save()))
    }

    fn restore(&mut self, saved: &StepperState) {
        let (state, adaptive, fixed) = &saved.get::<(State, StepperState, StepperState)>();
        self.state.clone_from(state);
        // That gives it the broken links.
        self.adaptive.reset(state.span.end, &state.end);
        self.adaptive.restore(adaptive);
        self.fixed.restore(fixed);
    }
}

impl ModelStepper for Flight {
    fn as_pullable(&mut self) -> Option<&mut dyn Pullable> {
        Some(self)
    }
}

impl Pullable for Flight {
    fn pull(&mut self, grab: Option<(usize, Point)>) {
        self.adaptive.pull(grab);
        self.fixed.pull(grab);
    }
}
