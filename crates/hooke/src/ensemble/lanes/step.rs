//! One step of a fixed-step explicit method, in every lane at once.
//!
//! The arithmetic is that of a single run, operation for operation, so a member gets the same bits.

use hooke_ode::engine::{MOST_KICK_ITERATIONS, Recipe, Splitting, Tableau};
use hooke_ode::{Drag, Method};
use hooke_simd::{Math, Simd};

use super::forces::{Forces, Step};
use super::rk4::Rk4;
use super::{Pack, Packs};
use crate::models::mechanism::Equations;

/// A weight of a tableau that is not zero.
struct Term<S: Simd> {
    stage: usize,
    weight: f64,
    /// Times each lane's step.
    scaled: Pack<S>,
}

fn terms<S: Simd>(m: Packs<S>, row: &[f64]) -> Vec<Term<S>> {
    let weights = row.iter().copied().enumerate().filter(|&(_, weight)| weight != 0.0);
    weights.map(|(stage, weight)| Term { stage, weight, scaled: m.splat(0.0) }).collect()
}

pub struct Bundle<S: Simd, E> {
    pub forces: Forces<S, E>,
    pub state: Vec<Pack<S>>,
    /// A geometric method's last acceleration, and the lanes that do not have one yet.
    acceleration: Vec<Pack<S>>,
    pub unprimed: u64,
    /// The node and row of each stage of a Runge-Kutta method, and its weights.
    rows: Vec<(f64, Vec<Term<S>>)>,
    weights: Vec<Term<S>>,
    /// Each stage's velocities and accelerations.
    stages: Vec<Pack<S>>,
    trial: Vec<Pack<S>>,
    rk4: Option<Rk4<S, E>>,
}

impl<S: Simd, E: Equations> Bundle<S, E> {
    pub fn new(forces: Forces<S, E>, method: Method, dimension: usize) -> Self {
        let m = forces.m;
        let zeros = |count| vec![m.splat(0.0); count];
        let (rows, weights): (Vec<_>, _) = match method.recipe() {
            Recipe::RungeKutta(Tableau { nodes, matrix, weights }) => (
                nodes.iter().zip(*matrix).map(|(&node, row)| (node, terms(m, row))).collect(),
                terms(m, weights),
            ),
            Recipe::Stale(Tableau { nodes, weights, .. }) => {
                (nodes.iter().map(|_| (0.0, Vec::new())).collect(), terms(m, weights))
            }
            _ => Default::default(),
        };
        Self {
            rk4: Rk4::new(m.0, forces.equations, forces.parameters.len()).filter(|_| method == Method::Rk4),
            forces,
            state: zeros(dimension),
            acceleration: zeros(dimension / 2),
            unprimed: 0,
            stages: zeros(rows.len() * dimension),
            rows,
            weights,
            trial: zeros(dimension),
        }
    }

    /// After a change of any lane's numbers or step.
    #[inline(always)]
    pub fn prepare(&mut self, h: Pack<S>) {
        if let (true, Some(rk4)) = (E::IS_SMALL, &mut self.rk4) {
            return rk4.prepare(&self.forces, h);
        }
        for term in self.rows.iter_mut().flat_map(|(_, row)| row).chain(&mut self.weights) {
            term.scaled = h * self.forces.m.splat(term.weight);
        }
    }

    #[inline(always)]
    fn coordinates(&self) -> usize {
        E::FIXED.unwrap_or(self.acceleration.len())
    }

    /// Returns the lanes, of those that are `busy`, in which an implicit kick did not converge.
    #[inline(always)]
    pub fn step(&mut self, recipe: Recipe, step: &Step<S>, busy: u64) -> u64 {
        if let (true, Some(rk4)) = (E::IS_SMALL, &self.rk4) {
            rk4.step(step, &mut self.state);
            return 0;
        } else if E::IS_FIRST_ORDER {
            self.step_first_order(step);
            return 0;
        } else if let Recipe::Splitting(form) = recipe {
            return self.kick_and_drift(form, step, busy);
        }
        let (m, n) = (self.forces.m, self.coordinates());
        let zero = m.splat(0.0);
        let (state, trial) = (&mut self.state[..2 * n], &mut self.trial[..n]);
        for (index, (node, row)) in self.rows.iter().enumerate() {
            let (earlier, stage) = self.stages.split_at_mut(index * 2 * n);
            // A stage's velocities are also the rates of its positions.
            let (v, a) = stage[..2 * n].split_at_mut(n);
            for i in 0..n {
                let start = [state[i], state[n + i]];
                [trial[i], v[i]] = match E::IS_SMALL {
                    false => add(start, accumulate::<S, E>(m, [zero; 2], row, earlier, i, n)),
                    true => accumulate::<S, E>(m, start, row, earlier, i, n),
                };
            }
            let t = if self.forces.equations.reads_time() { step.time(m, *node) } else { step.start };
            if !self.forces.attempt(false, t, trial, v, a) {
                self.forces.accelerate_with_care(&step.time(m, *node), trial, v, a);
            }
        }
        for i in 0..n {
            let change = accumulate::<S, E>(m, [zero; 2], &self.weights, &self.stages, i, n);
            [state[i], state[n + i]] = add([state[i], state[n + i]], change);
        }
        0
    }

    #[inline(always)]
    fn step_first_order(&mut self, step: &Step<S>) {
        let (m, n) = (self.forces.m, self.state.len());
        for (index, (node, row)) in self.rows.iter().enumerate() {
            let (earlier, stage) = self.stages.split_at_mut(index * n);
            for i in 0..n {
                self.trial[i] = self.state[i] + weighted_sum(m, row, earlier, i, n);
            }
            self.forces.accelerate(&step.time(m, *node), &self.trial, &[], &mut stage[..n]);
        }
        for i in 0..n {
            self.state[i] = self.state[i] + weighted_sum(m, &self.weights, &self.stages, i, n);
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
        if self.forces.equations.drag() == Drag::Linear {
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

/// h·Σ wⱼkⱼ for one component of a state of `n`.
#[inline(always)]
fn weighted_sum<S: Simd>(m: Packs<S>, row: &[Term<S>], stages: &[Pack<S>], i: usize, n: usize) -> Pack<S> {
    let mut sum = m.splat(0.0);
    for term in row {
        sum = sum + term.scaled * stages[term.stage * n + i];
    }
    sum
}

/// Adds h·Σ wⱼkⱼ for one coordinate's position and velocity to `sums`.
#[inline(always)]
fn accumulate<S: Simd, E: Equations>(
    m: Packs<S>,
    mut sums: [Pack<S>; 2],
    row: &[Term<S>],
    stages: &[Pack<S>],
    i: usize,
    n: usize,
) -> [Pack<S>; 2] {
    for term in row {
        let rates = &stages[term.stage * 2 * n..][..2 * n];
        sums = match E::IS_SMALL {
            true => {
                [m.mul_add(term.scaled, rates[i], sums[0]), m.mul_add(term.scaled, rates[n + i], sums[1])]
            }
            false => add(sums, [term.scaled * rates[i], term.scaled * rates[n + i]]),
        };
    }
    sums
}

#[inline(always)]
fn add<S: Simd>(a: [Pack<S>; 2], b: [Pack<S>; 2]) -> [Pack<S>; 2] {
    [a[0] + b[0], a[1] + b[1]]
}
