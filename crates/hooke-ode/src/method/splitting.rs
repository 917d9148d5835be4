//! The geometric methods, which alternate kicks of the velocity with drifts of the position.
//!
//! Where the acceleration depends on velocity, an explicit kick followed by an implicit one is symmetric in
//! time. That keeps Verlet second order, and lets three Verlet steps compose to fourth order.

use crate::engine::fixed::{Rule, Step};
use crate::engine::plain::Track;
use crate::{Drag, ErrorKind, SecondOrder, System};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Splitting {
    KickDrift,
    /// One Verlet step for each of these fractions of the step.
    KickDriftKick(&'static [f64]),
    DriftKickDrift,
}

/// w, 1 − 2w, w with w = 1/(2 − ∛2), whose cubes cancel (Yoshida, 1990).
pub(super) const TRIPLE_JUMP: [f64; 3] =
    [1.351_207_191_959_657_8, -1.702_414_383_919_315_5, 1.351_207_191_959_657_8];

pub const MOST_KICK_ITERATIONS: u64 = 200;

pub(super) struct Kicks {
    form: Splitting,
    drag: Drag,
    drag_rates: Vec<f64>,
    acceleration: Vec<f64>,
    /// Whether `acceleration` belongs to the current state, left by the last step's last kick.
    is_primed: bool,
    trial_velocity: Vec<f64>,
    trial_acceleration: Vec<f64>,
}

impl Kicks {
    pub fn new(form: Splitting, system: &impl System, n: usize) -> Self {
        let zeros = || vec![0.0; n / 2];
        let mut drag_rates = zeros();
        Self {
            form,
            drag: second_order(system).drag(&mut drag_rates),
            drag_rates,
            acceleration: zeros(),
            is_primed: false,
            trial_velocity: zeros(),
            trial_acceleration: zeros(),
        }
    }

    /// Solves a = a(t, q, v + c·a) and returns the evaluations spent.
    ///
    /// Each round is Newton's method with the drag rates as the Jacobian, which is exact for linear drag.
    #[inline(always)]
    fn solve(
        &mut self,
        system: &dyn SecondOrder,
        t: f64,
        q: &[f64],
        v: &[f64],
        c: f64,
    ) -> Result<u64, ErrorKind> {
        if self.drag == Drag::Linear {
            system.acceleration(t, q, v, &mut self.acceleration);
            for (a, rate) in self.acceleration.iter_mut().zip(&self.drag_rates) {
                *a /= 1.0 + c * rate;
            }
            return Ok(1);
        }
        let mut last_change = f64::INFINITY;
        for round in 1..=MOST_KICK_ITERATIONS {
            for ((trial, v), a) in self.trial_velocity.iter_mut().zip(v).zip(&self.acceleration) {
                *trial = v + c * a;
            }
            system.acceleration(t, q, &self.trial_velocity, &mut self.trial_acceleration);
            let (mut change, mut size) = (0.0, 0.0);
            for (i, a) in self.acceleration.iter_mut().enumerate() {
                let correction = (self.trial_acceleration[i] - *a) / (1.0 + c * self.drag_rates[i]);
                *a += correction;
                change += (c * correction).abs();
                size += v[i].abs() + (c * *a).abs();
            }
            if !change.is_finite() {
                return Err(if round == 1 { ErrorKind::Diverged } else { ErrorKind::NoConvergence });
            }
            let is_noise = change >= last_change && change <= 1e-10 * size;
            if change <= f64::EPSILON * size || is_noise {
                return Ok(round);
            }
            last_change = change;
        }
        Err(ErrorKind::NoConvergence)
    }
}

impl Rule for Kicks {
    fn reset(&mut self) {
        self.acceleration.fill(0.0);
        self.is_primed = false;
    }

    #[inline(always)]
    fn step<S: System>(&mut self, system: &S, track: &mut Track, step: Step) -> Result<(), ErrorKind> {
        let n = track.dimension(system);
        let (system, h) = (second_order(system), step.h);
        track.trial[..n].copy_from_slice(&track.current[..n]);
        let (q, v) = track.trial[..n].split_at_mut(n / 2);
        let evaluations = &mut track.stats.evaluations;
        match self.form {
            Splitting::KickDrift => {
                system.acceleration(step.start, q, v, &mut self.acceleration);
                *evaluations += 1;
                add(v, h, &self.acceleration);
                add(q, h, v);
            }
            Splitting::KickDriftKick(fractions) => {
                if !std::mem::replace(&mut self.is_primed, true) {
                    system.acceleration(step.start, q, v, &mut self.acceleration);
                    *evaluations += 1;
                }
                let mut reached = 0.0;
                for (index, fraction) in fractions.iter().enumerate() {
                    reached = if index + 1 == fractions.len() { 1.0 } else { reached + fraction };
                    let half = fraction * h / 2.0;
                    add(v, half, &self.acceleration);
                    add(q, fraction * h, v);
                    *evaluations += self.solve(system, step.time(reached), q, v, half)?;
                    add(v, half, &self.acceleration);
                }
            }
            Splitting::DriftKickDrift => {
                add(q, h / 2.0, v);
                *evaluations += self.solve(system, step.time(0.5), q, v, h / 2.0)?;
                add(v, h, &self.acceleration);
                add(q, h / 2.0, v);
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn second_order(system: &impl System) -> &dyn SecondOrder {
    system.as_second_order().expect("a geometric method is only ever given a second-order system")
}

#[inline(always)]
fn add(values: &mut [f64], time: f64, rates: &[f64]) {
    for (value, rate) in values.iter_mut().zip(rates) {
        *value += time * rate;
    }
}
