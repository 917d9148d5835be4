//! Implicit Euler on a network, as the least of an energy (Gast and others, Optimization
//! Integrator for Large Time Steps, 2015).
//!
//! The new places minimise Σ weight·|x − aim|²/2 + Σ stiffness·(length − rest)²/2, where a
//! particle's aim is where it would go without links, and its weight is mass·(1 + damping·h)/h². A
//! link's damper adds damping/h to its stiffness, about its length at the step's start. Backward in
//! time that would be negative, so there the damper is a force that is known beforehand. Newton's
//! method leaves out the sideways softening of a compressed link, which keeps its matrix positive
//! definite, and solves by conjugate gradients, which need no more memory than the links. A line
//! search makes every iterate better than the last, so one that stalls is kept.

use std::sync::Arc;

use glam::DVec3;
use hooke_ode::ErrorKind;
use hooke_ode::engine::StepperState;

use super::contacts::Contacts;
use super::forces::length_and_direction;
use super::scheme::{External, Scheme};
use super::{Network, StateView, decay};
use crate::passes::Pass;

/// With `FORCING`, a round gains about a factor of 30, so three reach `CLOSE_ENOUGH` where the
/// energy is nearly quadratic. The rest are for buckling.
const MOST_NEWTON_ROUNDS: u64 = 10;
/// A round carries a change one link farther, so these cross a sheet of 256 × 256 in every solve.
const MOST_GRADIENT_ROUNDS: usize = 400;
/// Newton's method ends on a correction this small beside the step's largest move. The method's
/// own error is a share ωh/2 of that move, which is more wherever ωh > 0.0002.
const CLOSE_ENOUGH: f64 = 1e-4;
/// Conjugate gradients end when the residual has fallen by this factor, which takes about
/// 2·√(condition number) rounds. Each further digit would cost half as much again.
const FORCING: f64 = 0.03;

struct Spring {
    ends: [usize; 2],
    stiffness: f64,
    rest: f64,
    /// Its matrix is sideways·I + along·alongᵀ.
    sideways: f64,
    along: DVec3,
}

#[derive(Default)]
struct Problem {
    springs: Vec<Spring>,
    /// Zero for a particle that does not move.
    weights: Vec<f64>,
    aims: Vec<DVec3>,
}

pub struct ImplicitEuler {
    network: Arc<Network>,
    contacts: Contacts,
    problem: Problem,
    x: Vec<DVec3>,
    correction: Vec<DVec3>,
    residual: Vec<DVec3>,
    direction: Vec<DVec3>,
    product: Vec<DVec3>,
    /// One over the matrix's diagonal, and zero for a particle that does not move.
    scales: Vec<DVec3>,
}

fn inner(a: &[DVec3], b: impl Iterator<Item = DVec3>) -> f64 {
    a.iter().zip(b).map(|(a, b)| a.dot(b)).sum()
}

impl Problem {
    fn pose(&mut self, network: &Network, state: StateView, external: External, h: f64) {
        self.springs.clear();
        self.springs.extend(network.whole_links(state).map(|link| {
            let damper = (link.damping / h).max(0.0);
            let stiffness = (link.stiffness + damper).max(f64::MIN_POSITIVE);
            let rest = link.rest + damper / stiffness * (link.span(state.x).length() - link.rest);
            Spring {
                ends: link.ends.map(|end| end as usize),
                stiffness,
                rest,
                sideways: 0.0,
                along: DVec3::ZERO,
            }
        }));
        self.weights.clear();
        self.aims.clear();
        let drag = 1.0 / decay(network.damping * h);
        for particle in 0..network.count() {
            let (x, is_free) = (
                DVec3::from(state.x[particle]),
                network.inverse_mass(particle) > 0.0,
            );
            let pull = external.air.get(particle).copied().unwrap_or_default()
                + DVec3::NEG_Y * network.gravity;
            let (mut weight, mut step) = (
                network.masses[particle] * drag / (h * h),
                h * (DVec3::from(state.v[particle]) + h * pull) / drag,
            );
            if let Some(grab) = external.grab.filter(|grab| grab.particle == particle) {
                (step, weight) = (
                    (weight * step + grab.stiffness * grab.offset(x)) / (weight + grab.stiffness),
                    weight + grab.stiffness,
                );
            }
            self.weights.push(if is_free { weight } else { 0.0 });
            self.aims.push(if is_free { x + step } else { x });
        }
        for link in network.whole_links(state).filter(|_| h < 0.0) {
            let along = length_and_direction(link.span(state.x)).1;
            let pull = along * (link.damping * link.span(state.v).dot(along));
            for (end, pull) in link
                .ends
                .map(|end| end as usize)
                .into_iter()
                .zip([-pull, pull])
            {
                if self.weights[end] > 0.0 {
                    self.aims[end] += pull / self.weights[end];
                }
            }
        }
    }

    fn energy(&self, at: impl Fn(usize) -> DVec3) -> f64 {
        let inertia = self
            .weights
            .iter()
            .zip(&self.aims)
            .enumerate()
            .map(|(i, (weight, &aim))| weight * at(i).distance_squared(aim));
        let strain = |spring: &Spring| {
            spring.stiffness
                * (at(spring.ends[0]).distance(at(spring.ends[1])) - spring.rest).powi(2)
        };
        inertia.chain(self.springs.iter().map(strain)).sum()
    }
}

impl ImplicitEuler {
    pub fn new(network: Arc<Network>) -> Self {
        let [x, correction, residual, direction, product, scales] =
            [0; 6].map(|_| vec![DVec3::ZERO; network.count()]);
        Self {
            contacts: Contacts::new(&network),
            network,
            problem: Problem::default(),
            x,
            correction,
            residual,
            direction,
            product,
            scales,
        }
    }

    /// Leaves the downhill gradient in `residual`, and the matrix in the springs and `scales`.
    fn linearise(&mut self) {
        let Problem {
            springs,
            weights,
            aims,
        } = &mut self.problem;
        for i in 0..weights.len() {
            (self.residual[i], self.scales[i]) =
                (weights[i] * (aims[i] - self.x[i]), DVec3::splat(weights[i]));
        }
        for spring in springs {
            let [a, b] = spring.ends;
            let (length, along) = length_and_direction(self.x[a] - self.x[b]);
            spring.sideways = spring.stiffness
                * if spring.rest == 0.0 {
                    1.0
                } else {
                    (1.0 - spring.rest / length).max(0.0)
                };
            spring.along = along * (spring.stiffness - spring.sideways).sqrt();
            let pull = along * (spring.stiffness * (length - spring.rest));
            for (end, pull) in [(a, -pull), (b, pull)] {
                self.residual[end] += pull;
                self.scales[end] += spring.sideways + spring.along * spring.along;
            }
        }
        for (scale, &weight) in self.scales.iter_mut().zip(&*weights) {
            *scale = if weight > 0.0 {
                scale.recip()
            } else {
                DVec3::ZERO
            };
        }
    }

    fn solve(&mut self) {
        let Self {
            problem,
            correction,
            residual,
            direction,
            product,
            scales,
            ..
        } = self;
        let size = |residual: &[DVec3]| {
            inner(
                residual,
                residual.iter().zip(&*scales).map(|(r, scale)| r * scale),
            )
        };
        correction.fill(DVec3::ZERO);
        direction.fill(DVec3::ZERO);
        let (mut now, mut last) = (size(residual), f64::INFINITY);
        // A small system is solved outright, which lets Newton's method converge at its full pace.
        let goal = now
            * if residual.len() <= 32 {
                1e-20
            } else {
                FORCING * FORCING
            };
        for _ in 0..MOST_GRADIENT_ROUNDS {
            if now <= goal || now.is_nan() {
                break;
            }
            for i in 0..direction.len() {
                direction[i] = scales[i] * residual[i] + now / last * direction[i];
                product[i] = problem.weights[i] * direction[i];
            }
            for &Spring {
                ends: [a, b],
                sideways,
                along,
                ..
            } in &problem.springs
            {
                let apart = direction[a] - direction[b];
                let pull = sideways * apart + along * along.dot(apart);
                product[a] += pull;
                product[b] -= pull;
            }
            let length = now / inner(direction, product.iter().copied());
            for i in 0..direction.len() {
                correction[i] += length * direction[i];
                residual[i] -= length * product[i];
            }
            (last, now) = (now, size(residual));
        }
    }

    /// Returns the rounds taken.
    fn minimise(&mut self, start: &[[f64; 3]]) -> u64 {
        let largest = |moves: &mut dyn Iterator<Item = DVec3>| {
            moves
                .map(|step| step.abs().max_element())
                .fold(0.0, f64::max)
        };
        self.x.copy_from_slice(&self.problem.aims);
        let mut energy = self.problem.energy(|i| self.x[i]);
        for round in 1..=MOST_NEWTON_ROUNDS {
            self.linearise();
            self.solve();
            let moved = largest(
                &mut self
                    .x
                    .iter()
                    .zip(start)
                    .map(|(x, &start)| x - DVec3::from(start)),
            );
            let is_last = largest(&mut self.correction.iter().copied()) <= CLOSE_ENOUGH * moved;
            let trials = (0..12).map(|halvings| 0.5_f64.powi(halvings));
            let mut trials = trials.map(|share| {
                (
                    share,
                    self.problem
                        .energy(|i| self.x[i] + share * self.correction[i]),
                )
            });
            // So near the least, rounding would hide the gain.
            let Some((share, lower)) = trials.find(|&(_, trial)| trial < energy || is_last) else {
                return round;
            };
            self.x
                .iter_mut()
                .zip(&self.correction)
                .for_each(|(x, correction)| *x += share * correction);
            energy = lower;
            if is_last {
                return round;
            }
        }
        MOST_NEWTON_ROUNDS
    }
}

impl Scheme for ImplicitEuler {
    fn reset(&mut self, _t: f64, _state: &[f64]) {
        self.contacts.forget();
    }

    fn save(&self) -> StepperState {
        StepperState::new(self.contacts.save())
    }

    fn restore(&mut self, saved: &StepperState) {
        self.contacts.restore(&saved.get());
    }

    fn run(
        &mut self,
        pass: &Pass,
        external: External,
        state: &mut [f64],
    ) -> Result<u64, ErrorKind> {
        let (network, h, mut rounds) = (self.network.clone(), pass.batch.dt, 0);
        for _ in 0..pass.steps {
            self.problem
                .pose(&network, network.parts(state), external, h);
            let (x, v, broken) = network.parts_mut(state);
            rounds += self.minimise(x);
            for ((x, step), &new) in x.iter_mut().zip(&mut *v).zip(&self.x) {
                (*step, *x) = ((new - DVec3::from(*x)).into(), new.into());
            }
            self.contacts.settle(&network, h, x, v);
            network.break_links(x, broken);
        }
        Ok(rounds)
    }
}
