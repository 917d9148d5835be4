//! One step of a fixed-step explicit method, in every lane at once.
//!
//! The arithmetic is that of `hooke-ode`, operation for operation, so a member gets the bits of its own run.

use fearless_simd::Simd;
use hooke_ode::Drag;
use hooke_ode::engine::{MOST_KICK_ITERATIONS, Recipe, Splitting, Tableau};

use super::{Pack, Packs};
use crate::math::Math;
use crate::models::mechanism::{Equations, Situation};

/// Where each lane's step starts and ends, and its length.
#[derive(Clone, Copy)]
pub struct Step<S: Simd> {
    pub start: Pack<S>,
    pub end: Pack<S>,
    pub h: Pack<S>,
}

impl<S: Simd> Step<S> {
    #[inline(always)]
    fn time(&self, m: Packs<S>, fraction: f64) -> Pack<S> {
        if fraction == 1.0 { self.end } else { self.start + m.splat(fraction) * self.h }
    }
}

/// The equations with each lane's numbers.
pub struct Forces<S: Simd, E> {
    m: Packs<S>,
    equations: E,
    pub parameters: Vec<Pack<S>>,
    pub damping: Pack<S>,
    work: Vec<Pack<S>>,
}

impl<S: Simd, E: Equations> Forces<S, E> {
    /// The one copy of the equations' code for this instruction set.
    #[inline(never)]
    fn accelerate(&mut self, t: &Pack<S>, q: &[Pack<S>], v: &[Pack<S>], out: &mut [Pack<S>]) {
        self.m.0.vectorize(
            #[inline(always)]
            || {
                let at = Situation { parameters: &self.parameters, damping: self.damping, t: *t, q, v };
                at.accelerate(self.equations, self.m, out, &mut self.work);
            },
        );
    }
}

pub struct Bundle<S: Simd, E> {
    pub forces: Forces<S, E>,
    pub state: Vec<Pack<S>>,
    /// A geometric method's last acceleration, and the lanes that do not have one yet.
    acceleration: Vec<Pack<S>>,
    pub unprimed: u64,
    /// Each stage's velocities and accelerations.
    stages: Vec<Pack<S>>,
    trial: Vec<Pack<S>>,
}

impl<S: Simd, E: Equations> Bundle<S, E> {
    pub fn new(m: Packs<S>, equations: E, recipe: Recipe, dimension: usize, parameters: usize) -> Self {
        let zeros = |count| vec![m.splat(0.0); count];
        let stages = if let Recipe::RungeKutta(tableau) | Recipe::Stale(tableau) = recipe {
            tableau.nodes.len()
        } else {
            0
        };
        Self {
            forces: Forces {
                m,
                equations,
                parameters: zeros(parameters),
                damping: m.splat(0.0),
                work: zeros(E::WORK * dimension / 2),
            },
            state: zeros(dimension),
            acceleration: zeros(dimension / 2),
            unprimed: 0,
            stages: zeros(stages * dimension),
            trial: zeros(dimension),
        }
    }

    #[inline(always)]
    fn coordinates(&self) -> usize {
        E::FIXED.unwrap_or(self.acceleration.len())
    }

    /// Returns the lanes, of those that are `busy`, in which an implicit kick did not converge.
    #[inline(always)]
    pub fn step(&mut self, recipe: Recipe, step: &Step<S>, busy: u64) -> u64 {
        match recipe {
            Recipe::RungeKutta(tableau) | Recipe::Stale(tableau) => {
                self.runge_kutta(tableau, matches!(recipe, Recipe::Stale(_)), step);
                0
            }
            Recipe::Splitting(form) => self.kick_and_drift(form, step, busy),
            _ => busy,
        }
    }

    #[inline(always)]
    fn runge_kutta(&mut self, tableau: &Tableau, is_stale: bool, step: &Step<S>) {
        let (m, n) = (self.forces.m, self.coordinates());
        let (state, trial) = (&mut self.state[..2 * n], &mut self.trial[..n]);
        for (index, (&node, &row)) in tableau.nodes.iter().zip(tableau.matrix).enumerate() {
            let (earlier, stage) = self.stages.split_at_mut(index * 2 * n);
            // A stage's velocities are also the rates of its positions.
            let (v, a) = stage[..2 * n].split_at_mut(n);
            let row = if is_stale { &[] } else { row };
            for i in 0..n {
                trial[i] = advance(m, state[i], row, step.h, earlier, i, 2 * n);
                v[i] = advance(m, state[n + i], row, step.h, earlier, n + i, 2 * n);
            }
            self.forces.accelerate(&step.time(m, if is_stale { 0.0 } else { node }), trial, v, a);
        }
        for i in 0..2 * n {
            state[i] = advance(m, state[i], tableau.weights, step.h, &self.stages, i, 2 * n);
        }
    }

    #[inline(always)]
    fn kick_and_drift(&mut self, form: Splitting, step: &Step<S>, busy: u64) -> u64 {
        let (m, n) = (self.forces.m, self.coordinates());
        let (unprimed, half) = (std::mem::take(&mut self.unprimed), m.splat(0.5));
        if unprimed != 0 || form == Splitting::KickDrift {
            let (q, v) = self.state.split_at(n);
            self.forces.accelerate(&step.start, q, v, &mut self.trial[..n]);
            for i in 0..n {
                match form {
                    Splitting::KickDrift => self.acceleration[i] = self.trial[i],
                    Splitting::KickDriftKick(_) => self.acceleration[i].take(unprimed, self.trial[i]),
                    Splitting::DriftKickDrift => self.acceleration[i].take(unprimed, m.splat(0.0)),
                }
            }
        }
        let mut stuck = 0;
        match form {
            Splitting::KickDrift => {
                self.kick(step.h);
                self.drift(step.h);
            }
            Splitting::KickDriftKick(fractions) => {
                let mut reached = 0.0;
                for (index, fraction) in fractions.iter().enumerate() {
                    reached = if index + 1 == fractions.len() { 1.0 } else { reached + fraction };
                    let h = m.splat(*fraction) * step.h;
                    self.kick(h * half);
                    self.drift(h);
                    stuck |= self.solve(step.time(m, reached), h * half, busy & !stuck);
                    self.kick(h * half);
                }
            }
            Splitting::DriftKickDrift => {
                self.drift(step.h * half);
                stuck = self.solve(step.time(m, 0.5), step.h * half, busy);
                self.kick(step.h);
                self.drift(step.h * half);
            }
        }
        stuck
    }

    #[inline(always)]
    fn kick(&mut self, time: Pack<S>) {
        let n = self.coordinates();
        for i in 0..n {
            self.state[n + i] = self.state[n + i] + time * self.acceleration[i];
        }
    }

    #[inline(always)]
    fn drift(&mut self, time: Pack<S>) {
        let n = self.coordinates();
        for i in 0..n {
            self.state[i] = self.state[i] + time * self.state[n + i];
        }
    }

    /// Solves a = a(t, q, v + c·a). A lane that has converged stands still while the others go on.
    #[inline(always)]
    fn solve(&mut self, t: Pack<S>, c: Pack<S>, mut open: u64) -> u64 {
        let (m, n) = (self.forces.m, self.coordinates());
        let (q, v) = self.state.split_at(n);
        let (ahead, fresh) = self.trial.split_at_mut(n);
        let divisor = m.splat(1.0) + c * self.forces.damping;
        if E::DRAG == Drag::Linear {
            self.forces.accelerate(&t, q, v, fresh);
            for i in 0..n {
                self.acceleration[i] = fresh[i] / divisor;
            }
            return 0;
        }
        let (mut last_change, mut lost) = (m.splat(f64::INFINITY), 0);
        for _ in 0..MOST_KICK_ITERATIONS {
            for i in 0..n {
                ahead[i] = v[i] + c * self.acceleration[i];
            }
            self.forces.accelerate(&t, q, ahead, fresh);
            let (mut change, mut size) = (m.splat(0.0), m.splat(0.0));
            for i in 0..n {
                let correction = (fresh[i] - self.acceleration[i]) / divisor;
                let corrected = self.acceleration[i] + correction;
                self.acceleration[i].take(open, corrected);
                change = change + m.abs(c * correction);
                size = size + (m.abs(v[i]) + m.abs(c * corrected));
            }
            lost |= open & !change.at_most(m.splat(f64::MAX));
            let is_noise = last_change.at_most(change) & change.at_most(m.splat(1e-10) * size);
            open &= !(lost | is_noise | change.at_most(m.splat(f64::EPSILON) * size));
            if open == 0 {
                break;
            }
            last_change = change;
        }
        open | lost
    }
}

/// `base` + h·Σ wⱼkⱼ for one component.
#[inline(always)]
fn advance<S: Simd>(
    m: Packs<S>,
    base: Pack<S>,
    weights: &[f64],
    h: Pack<S>,
    stages: &[Pack<S>],
    component: usize,
    dimension: usize,
) -> Pack<S> {
    let Some(first) = weights.iter().position(|&weight| weight != 0.0) else { return base };
    let mut sum = h * m.splat(weights[first]) * stages[first * dimension + component];
    for stage in first + 1..weights.len() {
        if weights[stage] != 0.0 {
            sum = sum + h * m.splat(weights[stage]) * stages[stage * dimension + component];
        }
    }
    base + sum
}
