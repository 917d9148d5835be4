//! Which contacts bear a force, and which of those stick.
//!
//! That is a complementarity problem. It is solved by pivoting: a contact that breaks a condition
//! changes its state, until none does.

use hooke_ode::engine::disturbance;

use super::{ActiveSet, Contact, ContactState, Solver};

/// Friction may pass its limit by these shares before a contact changes, and before a step ends for
/// that. So a step never ends for nothing.
const SLACK: [f64; 2] = [1e-12, 1e-11];
/// A gap or a slip that starts at rest at zero may pass it by this share of its scale.
const DIP: f64 = 1e-13;
const ROUNDS_IN_A_TRY: usize = 100;
const ANY: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];

/// Of those that break a condition, the ones to change in a round of pivoting. All at once is
/// quickest, but can cycle; the first alone cannot without friction; and another breaks most
/// cycles that are left.
pub fn choose<T>(mut broken: Vec<T>, round: usize) -> Vec<T> {
    let chosen = match round {
        _ if round < 4 || broken.len() < 2 => return broken,
        ..64 => 0,
        _ => (round.wrapping_mul(2_654_435_761) >> 7) % broken.len(),
    };
    vec![broken.swap_remove(chosen)]
}

impl ContactState {
    /// Its new state, if the multipliers and the rows' accelerations break one of its conditions.
    fn corrected(
        self,
        contact: Contact,
        friction: f64,
        [forces, changes]: [&[f64]; 2],
        is_redundant: &[bool],
    ) -> Option<Self> {
        let (normal, slip) = (
            forces[contact.gap],
            contact.slip.filter(|_| self.may_stick && self.is_loaded()),
        );
        match slip {
            Some(slip)
                if self.sliding == 0.0
                    && forces[slip].abs()
                        > (friction + SLACK[0]) * normal.max(0.0) + self.least_force =>
            {
                Some(Self {
                    sliding: -forces[slip].signum(),
                    ..self
                })
            }
            Some(slip) if self.sliding * changes[slip] < -self.least_pull => Some(Self {
                sliding: 0.0,
                ..self
            }),
            Some(slip) if is_redundant[slip] && changes[slip].abs() > self.least_pull => {
                Some(Self {
                    sliding: changes[slip].signum(),
                    ..self
                })
            }
            _ if is_redundant[contact.gap] && changes[contact.gap] > self.least_pull => {
                Some(Self {
                    is_closed: false,
                    ..self
                })
            }
            _ if self.is_closed && normal < (1.0 - SLACK[0]) * self.rebound - self.least_force => {
                Some(Self {
                    is_closed: false,
                    ..self
                })
            }
            _ => (self.may_close && !self.is_closed && changes[contact.gap] < -self.least_pull)
                .then_some(Self {
                    is_closed: true,
                    ..self
                }),
        }
    }
}

impl ActiveSet {
    /// One round of pivoting on a whole response. Returns whether anything has changed.
    pub fn pivot(&mut self, solver: &Solver, response: &[f64], round: usize) -> bool {
        let structure = &solver.structure;
        let halves = response[structure.coordinates..]
            .split_at(structure.rows())
            .into();
        let corrected = |k: usize| {
            Some((
                k,
                self.contacts[k].corrected(
                    structure.contacts[k],
                    solver.terms().frictions[k],
                    halves,
                    &self.is_redundant,
                )?,
            ))
        };
        let changes = choose(
            (0..self.contacts.len()).filter_map(corrected).collect(),
            round,
        );
        changes
            .iter()
            .for_each(|&(k, state)| self.contacts[k] = state);
        if !changes.is_empty() && round % ROUNDS_IN_A_TRY == ROUNDS_IN_A_TRY - 1 {
            self.shuffle(round);
        }
        !changes.is_empty()
    }

    /// Gives the contacts that are free to choose some other states to start from. The first few
    /// times it allows them more rounding too, which rows that are nearly redundant magnify.
    fn shuffle(&mut self, round: usize) {
        for (k, state) in self
            .contacts
            .iter_mut()
            .enumerate()
            .filter(|own| own.1.may_close)
        {
            let choice = (1e6 * disturbance(round, k).abs()) as u32;
            let growth = if round < 4 * ROUNDS_IN_A_TRY {
                30.0
            } else {
                1.0
            };
            (state.least_pull, state.least_force) =
                (growth * state.least_pull, growth * state.least_force);
            state.is_closed = !choice.is_multiple_of(4);
            state.sliding = if state.may_stick {
                f64::from(choice % 3) - 1.0
            } else {
                state.sliding
            };
        }
    }

    /// The rounds after which it has no solution.
    pub fn most_rounds(&self) -> usize {
        20 * ROUNDS_IN_A_TRY + 20 * self.contacts.iter().filter(|state| state.may_close).count()
    }

    pub fn has_closed_contacts(&self) -> bool {
        self.contacts.iter().any(|state| state.is_closed)
    }

    /// Adds numbers that stay positive for as long as the closed contacts can stay as they are.
    pub fn margins(&self, solver: &Solver, response: &[f64], out: &mut Vec<f64>) {
        let (structure, frictions) = (&solver.structure, solver.terms().frictions);
        let forces = &response[structure.coordinates..];
        for ((contact, state), friction) in
            structure.contacts.iter().zip(&self.contacts).zip(frictions)
        {
            out.extend(
                state
                    .is_closed
                    .then_some(forces[contact.gap] + 2.0 * state.least_force),
            );
            if let Some(slip) = contact
                .slip
                .filter(|_| state.is_closed && state.sliding == 0.0)
            {
                out.extend([1.0, -1.0].map(|sign| {
                    (friction + SLACK[1]) * forces[contact.gap].max(0.0) + 2.0 * state.least_force
                        - sign * forces[slip]
                }));
            }
        }
    }

    /// For each gap and slip, in the order of the rows, the values between which its contact can
    /// stay as it is.
    pub fn bands(&self, solver: &Solver) -> Vec<[f64; 2]> {
        let (terms, mut bands) = (solver.terms(), Vec::new());
        for (contact, state) in solver.structure.contacts.iter().zip(&self.contacts) {
            let dip = state.length
                * if state.may_close {
                    DIP
                } else {
                    4.0 * f64::EPSILON
                };
            bands.push(if state.is_closed {
                ANY
            } else {
                [terms.values[contact.gap].min(0.0) - dip, f64::INFINITY]
            });
            bands.extend(contact.slip.map(|slip| {
                let dip = f64::from(state.may_stick) * DIP * state.slip_speed;
                let least = (state.sliding * terms.rates[slip]).min(0.0) - dip;
                match state.sliding * f64::from(state.is_closed) {
                    1.0 => [least, f64::INFINITY],
                    -1.0 => [f64::NEG_INFINITY, -least],
                    _ => ANY,
                }
            }));
        }
        bands
    }
}
