//! Implicit Euler on a network.
//!
//! The new places satisfy weight·(x − aim) = the links' forces, where a particle's aim is where it
//! would go without links, and its weight is mass·(1 + damping·h)/h². A link's damper adds
//! damping/h to its stiffness, about its length at the step's start. Backward in time that would be
//! negative, so there the damper is a force that is known beforehand.
//!
//! Newton's method has each link's tension as an unknown of its own (Tournier and others, Stable
//! Constrained Dynamics, 2015). A stiff link that has turned is too long in the next iterate, and a
//! tension taken from that length would hold the cloth rigid sideways. The sideways softening of a
//! compressed link is left out, which keeps the matrix positive definite. A step that does not
//! converge is taken as two.

mod gradients;

use std::sync::Arc;

use glam::DVec3;
use hooke_ode::ErrorKind;
use hooke_ode::engine::StepperState;
use hooke_simd::Level;
use serde::{Deserialize, Serialize};

use self::gradients::Gradients;
use super::contact::Contacts;
use super::forces::length_and_direction;
use super::order::Order;
use super::scheme::{External, Scheme};
use super::{Network, StateView, decay};
use crate::passes::Pass;

const MOST_ROUNDS: u64 = 12;
const MOST_HALVINGS: u32 = 12;
/// Newton's method ends after a correction this small beside what the forces add to the step's
/// moves, and the next would be far smaller. The method's own error is half of what they add.
const CLOSE_ENOUGH: f64 = 0.2;
/// Conjugate gradients end at an error of this share of their solution, or whose square is this
/// share of that tolerance's. They can stall for a while on a cloth's soft modes: with more, a
/// stiff cloth's swing differs from a converged one's by more than halving the step changes it.
const FORCING: f64 = 0.03;
const ENOUGH: f64 = 0.005;
/// Contact acts after a step, and stretches links by as much as it pushes. Past this share of a
/// link, the next steps are halved.
const LARGEST_PUSH: f64 = 0.05;
/// Up to so many particles, the linear equations are solved outright.
const FEW: usize = 32;
/// Its rounds are short, and many, so threads that are awake can share them.
const PARTICLES_FOR_THREADS: usize = 2000;

#[derive(Clone, Copy)]
struct Spring {
    link: u32,
    slots: [u32; 2],
    stiffness: f64,
    rest: f64,
}

/// The last step's answer, from which the next one starts.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Guess {
    /// What the links gave each slot.
    accelerations: Vec<DVec3>,
    tensions: Vec<f64>,
    /// How often contact has asked for a step to be halved.
    halvings: u32,
}

pub struct ImplicitEuler {
    network: Arc<Network>,
    order: Order,
    contacts: Contacts,
    gradients: Gradients,
    springs: Vec<Spring>,
    guess: Guess,
    tensions: Vec<f64>,
    /// By slots. A weight is zero for a particle that no force moves.
    weights: Vec<f64>,
    aims: Vec<DVec3>,
    x: Vec<DVec3>,
}

impl Spring {
    fn span(&self, at: impl Fn(usize) -> DVec3) -> DVec3 {
        at(self.slots[0] as usize) - at(self.slots[1] as usize)
    }
}

impl ImplicitEuler {
    pub fn new(level: Level, network: Arc<Network>) -> Self {
        let order = Order::new(&network, PARTICLES_FOR_THREADS);
        let (gradients, links) = Gradients::new(level, &network, &order);
        let spring = |link: u32| Spring {
            link,
            slots: network.links[link as usize]
                .ends
                .map(|end| order.slots[end as usize]),
            stiffness: 0.0,
            rest: 0.0,
        };
        Self {
            contacts: Contacts::new(network.clone(), network.self_collision == Some(true)),
            gradients,
            springs: links.into_iter().map(spring).collect(),
            guess: Guess::default(),
            tensions: Vec::new(),
            weights: vec![0.0; network.count()],
            aims: vec![DVec3::ZERO; network.count()],
            x: vec![DVec3::ZERO; network.count()],
            order,
            network,
        }
    }

    fn pose(&mut self, state: StateView, external: External, end: f64, h: f64) {
        let (network, slot) = (&*self.network, |particle: usize| {
            self.order.slots[particle] as usize
        });
        let drag = 1.0 / decay(network.damping * h);
        for particle in 0..network.count() {
            let x = DVec3::from(state.x[particle]);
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
            (self.weights[slot(particle)], self.aims[slot(particle)]) = if network.is_free(particle)
            {
                (weight, x + step)
            } else {
                (0.0, x)
            };
        }
        (network.scripted(end)).for_each(|(particle, place)| self.aims[slot(particle)] = place);
        for spring in &mut self.springs {
            let (link, is_whole) = (
                &network.links[spring.link as usize],
                state.is_whole(spring.link as usize),
            );
            let (length, along) = length_and_direction(link.span(state.x));
            let damper = (link.damping / h).max(0.0);
            spring.stiffness = (link.stiffness + damper) * f64::from(is_whole);
            spring.rest = link.rest
                + damper / (link.stiffness + damper).max(f64::MIN_POSITIVE) * (length - link.rest);
            if h < 0.0 && is_whole {
                let pull = along * (link.damping * link.span(state.v).dot(along));
                for (slot, pull) in spring
                    .slots
                    .map(|own| own as usize)
                    .into_iter()
                    .zip([-pull, pull])
                {
                    if self.weights[slot] > 0.0 {
                        self.aims[slot] += pull / self.weights[slot];
                    }
                }
            }
        }
    }

    /// One round of Newton's method. Returns the square of its correction by the matrix, unless
    /// the linear equations could not be solved.
    fn correct(&mut self, tolerance: f64) -> Option<f64> {
        let Self {
            gradients,
            springs,
            tensions,
            weights,
            aims,
            x,
            ..
        } = self;
        let forces = (0..x.len()).map(|slot| weights[slot] * (aims[slot] - x[slot]));
        gradients.pose(weights, forces, |index| {
            let Spring {
                stiffness, rest, ..
            } = springs[index];
            let (length, direction) = length_and_direction(springs[index].span(|slot| x[slot]));
            let sideways = match rest {
                0.0 => stiffness,
                _ => (tensions[index] / length.max(f64::MIN_POSITIVE)).clamp(0.0, stiffness),
            };
            (
                direction,
                [stiffness * (length - rest), stiffness, sideways],
            )
        });
        let size = match x.len() {
            ..=FEW => gradients.solve(weights, 0.0, 0.0),
            _ => gradients.solve(weights, FORCING.powi(2), ENOUGH * tolerance),
        };
        for (spring, tension) in springs.iter().zip(tensions) {
            let (length, direction) = length_and_direction(spring.span(|slot| x[slot]));
            let change = direction.dot(spring.span(|slot| gradients.correction(slot)));
            *tension = spring.stiffness * (length + change - spring.rest);
        }
        (x.iter_mut().enumerate()).for_each(|(slot, x)| *x += gradients.correction(slot));
        size
    }

    /// For the square of a correction.
    fn tolerance(&self, start: StateView, h: f64) -> f64 {
        let share = if self.x.len() <= FEW {
            1e-3
        } else {
            CLOSE_ENOUGH
        };
        let (mut added, mut farthest) = (0.0, self.network.usual_link().powi(2));
        for (slot, &particle) in self.order.particles.iter().enumerate() {
            let [x, v] = [start.x, start.v].map(|own| DVec3::from(own[particle as usize]));
            let both = [self.x[slot], self.aims[slot]].map(|own| own.distance_squared(x + h * v));
            added += self.weights[slot] * both[0].max(both[1]);
            farthest = farthest.max(x.length_squared());
        }
        let stiffness = self
            .springs
            .iter()
            .map(|own| own.stiffness)
            .chain(self.weights.iter().copied());
        share * share * added + 1e-29 * farthest * stiffness.sum::<f64>()
    }

    /// Returns whether it has converged, and adds its rounds.
    fn solve(&mut self, start: StateView, h: f64, rounds: &mut u64) -> bool {
        let guessed = self.aims.iter().zip(&self.guess.accelerations);
        (self.x.iter_mut().zip(guessed))
            .for_each(|(x, (aim, acceleration))| *x = aim + h * h * acceleration);
        self.tensions.clone_from(&self.guess.tensions);
        self.tensions.clone_from(&self.guess.tensions);
        for _ in 0..MOST_ROUNDS {
            *rounds += 1;
            let Some(correction) = self.correct(self.tolerance(start, h)) else {
                return false;
            };
            if correction <= self.tolerance(start, h) {
                return true;
            }
        }
        false
    }

    /// Returns the rounds taken.
    fn step(
        &mut self,
        state: &mut [f64],
        external: External,
        [start, end]: [f64; 2],
        h: f64,
        halvings: u32,
    ) -> Result<u64, ErrorKind> {
        let (network, mut rounds) = (self.network.clone(), 0);
        let is_short = halvings >= self.guess.halvings;
        if is_short {
            self.pose(network.parts(state), external, end, h);
        }
        if !is_short || !self.solve(network.parts(state), h, &mut rounds) {
            if halvings == MOST_HALVINGS {
                return Err(ErrorKind::NoConvergence);
            }
            for half in [[start, start.midpoint(end)], [start.midpoint(end), end]] {
                rounds += self.step(state, external, half, h / 2.0, halvings + 1)?;
            }
            return Ok(rounds);
        }
        std::mem::swap(&mut self.guess.tensions, &mut self.tensions);
        let (x, v, broken) = network.parts_mut(state);
        for (slot, particle) in self
            .order
            .particles
            .iter()
            .map(|&own| own as usize)
            .enumerate()
        {
            let new = self.x[slot];
            self.guess.accelerations[slot] = (new - self.aims[slot]) / (h * h);
            (v[particle], x[particle]) = ((new - DVec3::from(x[particle])).into(), new.into());
        }
        network.break_links(x, broken);
        self.contacts.begin([start, end], h);
        self.contacts.repel(x, v);
        self.contacts.push_apart(x, broken)?;
        (self.contacts.pushed()).for_each(|(particle, _, step)| v[particle] = step.into());
        let pushes = (self.order.particles.iter().zip(&self.x))
            .map(|(&own, free)| free.distance(x[own as usize].into()));
        match pushes.fold(0.0, f64::max) / network.usual_link() {
            LARGEST_PUSH.. if h.abs() > 2.0 * network.travel_step() => {
                self.guess.halvings = (halvings + 1).min(MOST_HALVINGS)
            }
            push if push < LARGEST_PUSH / 8.0 => {
                self.guess.halvings = self.guess.halvings.min(halvings.saturating_sub(1))
            }
            _ => {}
        }
        v.as_flattened_mut().iter_mut().for_each(|step| *step /= h);
        Ok(rounds)
    }
}

impl Scheme for ImplicitEuler {
    fn reset(&mut self, t: f64, state: &[f64]) {
        self.guess = Guess {
            accelerations: vec![DVec3::ZERO; self.x.len()],
            tensions: vec![0.0; self.springs.len()],
            halvings: 0,
        };
        self.contacts.reset(t, state);
    }

    fn save(&self) -> StepperState {
        StepperState::new((&self.guess, self.contacts.save()))
    }

    fn restore(&mut self, saved: &StepperState) {
        let contacts;
        (self.guess, contacts) = saved.get();
        self.contacts.restore(&contacts);
    }

    fn run(
        &mut self,
        pass: &Pass,
        external: External,
        state: &mut [f64],
    ) -> Result<u64, ErrorKind> {
        (pass.steps())
            .map(|times| self.step(state, external, times, pass.batch.dt, 0))
            .sum()
    }
}
