//! Stepping in x and y where the bob may come near the pivot, at which polar coordinates are
//! singular. Elsewhere those serve better, since they hold a small stretch to its own size.

use std::f64::consts::{FRAC_PI_2, TAU};

use glam::DVec2;
use hooke_ode::engine::{
    Interpolant, Settings, Span, StepRequest, Stepper, StepperState, SystemStepper,
};
use hooke_ode::{Drag, ErrorKind, SecondOrder, Stats};

use crate::stepper::{ModelStepper, total};

/// Near the pivot is within this share of the rest length.
const NEAR: f64 = 0.25;

/// For each unit of mass. The first axis points down, so that the angle is that of the plane.
#[derive(Clone, Copy)]
pub struct Bob {
    pub length: f64,
    pub stiffness: f64,
    pub gravity: f64,
    pub damping: f64,
}

impl Bob {
    /// Whether a polar state has the energy to come near the pivot, or will gain it, as a damped
    /// motion does backward in time.
    pub fn may_near_pivot(&self, direction: f64, state: &[f64]) -> bool {
        let (r, near) = (self.length + state[0], NEAR * self.length);
        let potential =
            |r: f64, weight: f64| self.stiffness * (r - self.length).powi(2) / 2.0 - weight * r;
        let kinetic = (state[2].powi(2) + (r * state[3]).powi(2)) / 2.0;
        r < near
            || direction * self.damping < 0.0
            || kinetic + potential(r, self.gravity * state[1].cos())
                >= potential(near, self.gravity.abs())
    }

    fn to_cartesian(self, polar: &[f64]) -> [f64; 4] {
        let (r, along) = (self.length + polar[0], DVec2::from_angle(polar[1]));
        let (place, velocity) = (r * along, along.rotate(DVec2::new(polar[2], r * polar[3])));
        [place.x, place.y, velocity.x, velocity.y]
    }

    /// The angle goes on from that of the polar state `before`, which is under a turn earlier.
    fn to_polar(self, [x, y, u, v]: [f64; 4], before: [f64; 4], direction: f64) -> [f64; 4] {
        let (place, velocity, earlier) = (
            DVec2::new(x, y),
            DVec2::new(u, v),
            DVec2::from_angle(before[1]),
        );
        let (r, along) = (x.hypot(y), place.normalize_or(earlier));
        let omega = if r > 0.0 {
            along.perp_dot(velocity) / r
        } else {
            0.0
        };
        let mut turn = earlier.perp_dot(along).atan2(earlier.dot(along));
        let is_long_way = [omega, before[3]]
            .iter()
            .all(|omega| direction * omega * turn < 0.0);
        if turn.abs() > FRAC_PI_2 && is_long_way {
            turn -= TAU.copysign(turn);
        }
        [
            r - self.length,
            before[1] + turn,
            along.dot(velocity),
            omega,
        ]
    }
}

impl SecondOrder for Bob {
    fn acceleration(&self, _t: f64, q: &[f64], v: &[f64], out: &mut [f64]) {
        let (place, velocity) = (DVec2::from_slice(q), DVec2::from_slice(v));
        let spring = self.stiffness * (self.length * place.normalize_or_zero() - place);
        (spring + self.gravity * DVec2::X - self.damping * velocity).write_to_slice(out);
    }

    fn coordinates(&self) -> Option<usize> {
        Some(2)
    }

    fn drag(&self, rates: &mut [f64]) -> Drag {
        rates.fill(self.damping);
        Drag::Linear
    }
}

/// It chooses its coordinates at each reset, and is read in polar ones.
pub struct ElasticStepper {
    polar: Box<dyn ModelStepper>,
    cartesian: SystemStepper<Bob>,
    direction: f64,
    /// While it steps in x and y: the polar state at the start and the end of the last step.
    ends: Option<[[f64; 4]; 2]>,
}

impl ElasticStepper {
    pub fn new(
        polar: Box<dyn ModelStepper>,
        bob: Bob,
        settings: &Settings,
        t: f64,
        y: &[f64],
    ) -> Self {
        let mut stepper = Self {
            polar,
            cartesian: SystemStepper::new(bob, &settings.with_tightest_atol(), t, y),
            direction: settings.direction(),
            ends: None,
        };
        stepper.reset(t, y);
        stepper
    }

    fn polar_at(&mut self, t: f64, before: [f64; 4]) -> [f64; 4] {
        let mut state = [0.0; 4];
        self.cartesian.read(t, &mut state);
        self.cartesian
            .system
            .to_polar(state, before, self.direction)
    }
}

impl Stepper for ElasticStepper {
    fn dimension(&self) -> usize {
        4
    }

    fn reset(&mut self, t: f64, y: &[f64]) {
        let bob = self.cartesian.system;
        self.ends = bob
            .may_near_pivot(self.direction, y)
            .then(|| [[y[0], y[1], y[2], y[3]]; 2]);
        self.polar.reset(t, y);
        self.cartesian.reset(t, &bob.to_cartesian(y));
    }

    fn advance(&mut self, request: StepRequest) -> Result<(), ErrorKind> {
        let Some([_, mut last]) = self.ends else {
            return self.polar.advance(request);
        };
        for _ in 0..request.max_steps {
            if (request.until - self.span().end) * self.direction <= 0.0 {
                break;
            }
            self.cartesian.advance(StepRequest {
                max_steps: 1,
                ..request
            })?;
            let reached = self.polar_at(self.span().end, last);
            (self.ends, last) = (Some([last, reached]), reached);
        }
        Ok(())
    }

    fn span(&self) -> Span {
        self.ends
            .map_or_else(|| self.polar.span(), |_| self.cartesian.span())
    }

    fn read(&mut self, t: f64, out: &mut [f64]) {
        match self.ends {
            None => self.polar.read(t, out),
            Some([_, end]) if t == self.span().end => out.copy_from_slice(&end),
            Some([start, _]) => out.copy_from_slice(&self.polar_at(t, start)),
        }
    }

    fn stats(&self) -> Stats {
        total(self.polar.stats(), self.cartesian.stats())
    }

    fn save(&self) -> StepperState {
        StepperState::new((self.polar.save(), self.cartesian.save(), self.ends))
    }

    fn restore(&mut self, saved: &StepperState) {
        let (polar, cartesian, ends) = &saved.get::<(StepperState, StepperState, _)>();
        self.polar.restore(polar);
        self.cartesian.restore(cartesian);
        self.ends = *ends;
    }
}

impl ModelStepper for ElasticStepper {
    fn polynomial(&mut self) -> Option<&Interpolant> {
        self.ends.is_none().then(|| self.polar.polynomial())?
    }
}
