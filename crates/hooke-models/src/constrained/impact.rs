//! Impacts.
//!
//! The contacts that are closing are stopped together, and each then gives back its restitution's
//! share of that impulse (Poisson's rule). That may set others
//! closing, which are taken next: so a blow travels along a row of balls, and a symmetric impact
//! stays symmetric (Smith and others, "Reflections on simultaneous impact", 2012).

use hooke_ode::ErrorKind;

use super::{ActiveSet, Contact, ContactState, Evaluate, Level, Solver};

pub const JAMMED: ErrorKind = ErrorKind::Invalid(
    "no forces at the contacts fit the laws of rigid friction (Painlevé's paradox); lower the \
     friction, or give the contact as a stiff spring",
);
/// In shares of its scale: a gap touches below the first, a closed one stays closed below the
/// second, and a rate is at rest below the third.
const TOUCHING: f64 = 1e-10;
const STILL_CLOSED: f64 = 1e-9;
const RESTING: f64 = 1e-12;
/// Bounces end when the next would leave with this share of the highest speed, would rise to this
/// share of the gap's scale, or would last for so many roundings of the time.
const SLOWEST: f64 = 1e-7;
const LOWEST: f64 = 1e-10;
const BRIEFEST: f64 = 1e3 * f64::EPSILON;
/// The share of the hardest acceleration that is rounding.
const NO_PULL: f64 = 1e-13;
/// Inelastic bodies that touch pass an impact back and forth without end. They are then stopped.
const MOST_PASSES: usize = 2000;

impl ContactState {
    /// With the rounding of speeds and impulses in place of that of accelerations and forces.
    fn for_impact(self, is_closed: bool, may_close: bool) -> Self {
        let (least_pull, mass) = (
            NO_PULL * self.speed.max(self.slip_speed),
            self.least_force / self.least_pull.max(f64::MIN_POSITIVE),
        );
        Self {
            is_closed,
            may_close,
            may_stick: true,
            least_pull,
            least_force: mass * least_pull,
            ..Self::default()
        }
    }
}

impl Solver {
    /// Brings the state onto the constraints, resolves any impact, and finds which contacts may
    /// then close and stick. `sizes` are the largest that the state has had, and `magnitudes` those
    /// of the terms in each gap and slip.
    pub fn collide(
        &mut self,
        evaluate: Evaluate,
        active: &mut ActiveSet,
        (t, y): (f64, &mut [f64]),
        (sizes, magnitudes): (&mut [f64], &[f64]),
    ) -> Result<(), ErrorKind> {
        let (structure, before) = (self.structure.clone(), active.contacts.clone());
        let (n, first) = (structure.coordinates, structure.constraints);
        evaluate(t, &y[..n], &y[n..], &mut self.terms);
        let terms = self.terms();
        for (contact, state) in structure.contacts.iter().zip(&mut active.contacts) {
            let own: f64 = structure
                .gradient(contact.gap, terms.gradients)
                .map(|(column, slope)| slope * y[n + column])
                .sum();
            state.length = structure
                .scale(contact.gap, terms.gradients, sizes)
                .max(magnitudes[contact.gap - first]);
            state.speed = (terms.rates[contact.gap] - own).abs();
            state.slip_speed = contact.slip.map_or(0.0, |slip| magnitudes[slip - first]);
            let reach = if state.is_closed {
                STILL_CLOSED
            } else {
                TOUCHING
            };
            state.may_close = terms.values[contact.gap] <= reach * state.length;
            state.is_closed &= state.may_close;
        }
        let mut inside = active.clone();
        for (contact, state) in structure.contacts.iter().zip(&mut inside.contacts) {
            state.is_closed |= terms.values[contact.gap] < 0.0;
        }
        self.find_redundant(&mut inside, Level::Position);
        self.project_positions(evaluate, &inside, t, y)
            .map_err(|_| ErrorKind::NoConvergence)?;
        let least_rebounds = self.least_rebounds(active, t);
        let has_struck =
            self.pass_impact_on(active, &least_rebounds, &mut y[n..], &mut sizes[n..])?;
        let rates = self.terms().rates;
        for (k, (contact, state)) in structure
            .contacts
            .iter()
            .zip(&mut active.contacts)
            .enumerate()
        {
            let before = before[k];
            state.may_close &= rates[contact.gap] <= least_rebounds[k].max(RESTING * state.speed);
            state.is_closed &= state.may_close;
            if let Some(slip) = contact.slip {
                let has_turned =
                    before.is_closed && !has_struck && before.sliding * rates[slip] < 0.0;
                let least =
                    (RESTING * state.slip_speed).max(f64::from(has_struck) * least_rebounds[k]);
                state.may_stick = has_turned || rates[slip].abs() <= least;
                state.sliding = if state.may_stick {
                    0.0
                } else {
                    rates[slip].signum()
                };
            }
        }
        Ok(())
    }

    /// For each contact, the speed under which it would land again at once. It notes, too, which
    /// forces are rounding.
    fn least_rebounds(&mut self, active: &mut ActiveSet, t: f64) -> Vec<f64> {
        let (structure, mut open) = (self.structure.clone(), ActiveSet::new(&self.structure));
        let (mut free, mut inertia) = (
            vec![0.0; structure.coordinates],
            vec![0.0; structure.coordinates],
        );
        self.find_redundant(&mut open, Level::Velocity);
        self.respond(&open, Level::Acceleration, &mut free);
        active.hardest = free
            .iter()
            .fold(active.hardest, |most, own| most.max(own.abs()));
        let terms = self.terms();
        structure
            .masses
            .iter()
            .zip(terms.masses)
            .filter(|([i, j], _)| i == j)
            .for_each(|(&[i, _], &mass)| inertia[i] = mass);
        let least = |(contact, state): (&Contact, &mut ContactState)| {
            let gradient = structure.gradient(contact.gap, terms.gradients);
            let inverse_mass: f64 = gradient
                .clone()
                .map(|(column, slope)| slope * slope / inertia[column])
                .sum();
            state.least_pull =
                NO_PULL * active.hardest * gradient.map(|entry| entry.1.abs()).sum::<f64>();
            state.least_force = state.least_pull / inverse_mass.max(f64::MIN_POSITIVE);
            let pull = structure.scale(contact.gap, terms.gradients, &free)
                + terms.biases[contact.gap].abs();
            (2.0 * pull * LOWEST * state.length)
                .sqrt()
                .max(BRIEFEST * t.abs() * pull)
        };
        structure
            .contacts
            .iter()
            .zip(&mut active.contacts)
            .map(least)
            .collect()
    }

    /// Where sliding friction would pull a body into a contact harder than any force can hold it
    /// out (Painlevé's paradox), an impulse stops the sliding. Returns whether there is one.
    pub fn jam(&mut self, active: &ActiveSet, v: &mut [f64]) -> bool {
        let (mut stuck, before) = (active.clone(), v.to_vec());
        for state in &mut stuck.contacts {
            *state = state.for_impact(state.may_close, state.may_close);
        }
        self.strike(&mut stuck, v).is_ok() && *v != before
    }

    /// A speed that a body has only during an impact still sets the scale of its rounding.
    fn note_speeds(&self, active: &mut ActiveSet, v: &[f64], sizes: &mut [f64]) {
        sizes
            .iter_mut()
            .zip(v)
            .for_each(|(size, v)| *size = size.max(v.abs()));
        let scale = |row| self.structure.scale(row, self.terms().gradients, sizes);
        for (contact, state) in self.structure.contacts.iter().zip(&mut active.contacts) {
            state.speed = state.speed.max(scale(contact.gap));
            state.slip_speed = state.slip_speed.max(contact.slip.map_or(0.0, scale));
        }
    }

    /// Returns whether any contact has struck.
    fn pass_impact_on(
        &mut self,
        active: &mut ActiveSet,
        least_rebounds: &[f64],
        v: &mut [f64],
        sizes: &mut [f64],
    ) -> Result<bool, ErrorKind> {
        let (structure, mut has_struck) = (self.structure.clone(), false);
        for pass in 0..=MOST_PASSES {
            self.note_speeds(active, v, sizes);
            let (terms, states, mut struck) = (self.terms(), &active.contacts, active.clone());
            let speed = |k: usize| -terms.rates[structure.contacts[k].gap];
            let is_closing = |k: usize| states[k].may_close && speed(k) > RESTING * states[k].speed;
            let least = |k: usize| least_rebounds[k].max(SLOWEST * states[k].speed);
            let bounces = |k: usize| {
                is_closing(k) && pass < MOST_PASSES && terms.restitutions[k] * speed(k) > least(k)
            };
            let restitutions: Vec<f64> = (0..states.len())
                .map(|k| f64::from(bounces(k)) * terms.restitutions[k])
                .collect();
            let (is_any_closing, is_last) = (
                (0..states.len()).any(is_closing),
                !(0..states.len()).any(bounces),
            );
            for (k, state) in struck.contacts.iter_mut().enumerate() {
                let may_close =
                    is_closing(k) || (state.may_close && (is_last || terms.restitutions[k] == 0.0));
                *state = state.for_impact(is_closing(k), may_close);
            }
            // The constraints may need an impulse too, after a kink or an event's change.
            if !is_any_closing && pass > 0 {
                break;
            }
            has_struck |= is_any_closing;
            let (impulses, work) = self.strike(&mut struck, v)?;
            for ((contact, state), restitution) in structure
                .contacts
                .iter()
                .zip(&mut struck.contacts)
                .zip(restitutions)
            {
                (state.rebound, state.is_closed) = (restitution * impulses[contact.gap], false);
            }
            if struck.contacts.iter().any(ContactState::is_loaded) {
                self.rebound(&mut struck, v, -work)?;
            }
        }
        Ok(has_struck)
    }

    /// Several contacts with friction could give back more energy than was `stored`. They then give
    /// less of their impulses.
    fn rebound(
        &mut self,
        active: &mut ActiveSet,
        v: &mut [f64],
        stored: f64,
    ) -> Result<(), ErrorKind> {
        let (terms, before) = (self.terms.clone(), v.to_vec());
        for _ in 0..100 {
            if self.strike(&mut active.clone(), v)?.1 <= (1.0 + 1e-9) * stored {
                break;
            }
            self.terms.copy_from_slice(&terms);
            v.copy_from_slice(&before);
            active
                .contacts
                .iter_mut()
                .for_each(|state| state.rebound *= 0.9);
        }
        Ok(())
    }

    /// Applies the impulses that leave no contact closing. Returns them, and their work.
    fn strike(
        &mut self,
        active: &mut ActiveSet,
        v: &mut [f64],
    ) -> Result<(Vec<f64>, f64), ErrorKind> {
        let mut response = vec![0.0; self.response_length()];
        for round in 0..2 * active.most_rounds() {
            // Less friction is still within the law, and without any there is one solution.
            if round >= active.most_rounds() && round % 100 == 0 {
                self.structure
                    .terms_mut(&mut self.terms)
                    .frictions
                    .iter_mut()
                    .for_each(|friction| *friction *= 0.7);
            }
            self.find_redundant(active, Level::Velocity);
            self.respond(active, Level::Impact, &mut response);
            if !active.pivot(self, &response, round) {
                let (changes, of_rows) = response.split_at(v.len());
                let (impulses, rates) = of_rows.split_at(self.structure.rows());
                let before = self.terms().rates;
                let work = (0..rates.len())
                    .map(|row| impulses[row] * rates[row].midpoint(before[row]))
                    .sum();
                v.iter_mut()
                    .zip(changes)
                    .for_each(|(v, change)| *v = super::unless_rounding(*v + change, v.abs()));
                self.structure
                    .terms_mut(&mut self.terms)
                    .rates
                    .copy_from_slice(rates);
                return Ok((impulses.to_vec(), work));
            }
        }
        Err(JAMMED)
    }
}
