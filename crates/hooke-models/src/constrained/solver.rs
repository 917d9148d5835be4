//! Accelerations or impulses, with the multipliers, for one active set.

use std::sync::Arc;

use super::lu::Factors;
use super::{ActiveSet, Structure, Terms};

/// A row is redundant if the others leave it less than this share of its inverse mass.
const LEAST_INDEPENDENCE: f64 = 1e-11;
/// A coordinate has no inertia of its own below this share.
const LEAST_INERTIA: f64 = 1e-13;
/// A result under this share of the terms that cancel in it is zero. So a body at rest stays
/// exactly at rest, and no sign is read from rounding.
const ROUNDING: f64 = 2e-14;
/// A row holds a component at zero that has stayed under this share of the others in it.
const HELD_AT_ZERO: f64 = 1e-6;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Level {
    /// A move that closes the rows of position.
    Position,
    /// An impulse that stops the rows.
    Velocity,
    /// As that, with sliding friction and rebounds.
    Impact,
    Acceleration,
}

#[derive(Clone)]
pub struct Solver {
    pub structure: Arc<Structure>,
    /// Of the present state, which the model writes.
    pub terms: Vec<f64>,
    /// For the coordinates, and then for the rows: a right side, and then its solution.
    pub x: Vec<f64>,
    pub(super) factors: Factors,
    /// Of the forces on each coordinate, and then of the accelerations that they give.
    sizes: Vec<f64>,
}

impl Solver {
    pub fn new(structure: Arc<Structure>) -> Self {
        Self {
            terms: vec![0.0; structure.count_of_terms()],
            x: vec![0.0; structure.coordinates + structure.rows()],
            factors: structure.pattern.factors(),
            sizes: vec![0.0; structure.coordinates],
            structure,
        }
    }

    pub fn terms(&self) -> Terms<&[f64]> {
        self.structure.terms(&self.terms)
    }

    pub fn factorise(&mut self, active: &ActiveSet, level: Level) {
        self.assemble(active, level);
        self.structure.pattern.factorise(&mut self.factors, 0.0);
    }

    fn assemble(&mut self, active: &ActiveSet, level: Level) {
        let (
            structure,
            Factors {
                values,
                is_left_out,
                ..
            },
        ) = (&*self.structure, &mut self.factors);
        let terms = structure.terms(&self.terms);
        values.fill(0.0);
        for (&[own, mirror], &mass) in structure.mass_slots.iter().zip(terms.masses) {
            (values[own], values[mirror]) = (mass, mass);
        }
        for (&[own, mirror], &slope) in structure.entry_slots.iter().zip(terms.gradients) {
            (values[own], values[mirror]) = (slope, -slope);
        }
        let (coordinates, rows) = is_left_out.split_at_mut(structure.coordinates);
        coordinates.fill(false);
        for ((out, row), &is_redundant) in rows
            .iter_mut()
            .zip(&structure.rows)
            .zip(&active.is_redundant)
        {
            *out = is_redundant || (level == Level::Position && !row.is_of_position);
        }
        for (k, (contact, state)) in structure.contacts.iter().zip(&active.contacts).enumerate() {
            rows[contact.gap] |= !state.is_closed;
            let Some(slip) = contact.slip else { continue };
            rows[slip] |= !state.is_loaded() || state.sliding != 0.0;
            if state.is_closed && matches!(level, Level::Impact | Level::Acceleration) {
                for (&slot, (_, slope)) in structure.friction_slots[k]
                    .iter()
                    .zip(structure.gradient(slip, terms.gradients))
                {
                    values[slot] += terms.frictions[k] * state.sliding * slope;
                }
            }
        }
    }

    /// Of `x`, with the last factors.
    pub fn solve(&mut self) {
        self.structure.pattern.solve(&mut self.factors, &mut self.x);
    }

    /// It must be asked on the constraints: just off them, a redundant row seems to be needed.
    pub fn find_redundant(&mut self, active: &mut ActiveSet, level: Level) {
        active.is_redundant.fill(false);
        self.assemble(active, level);
        let first = self.structure.coordinates;
        active
            .is_redundant
            .copy_from_slice(&self.factors.is_left_out[first..]);
        self.structure
            .pattern
            .factorise(&mut self.factors, LEAST_INDEPENDENCE);
        active
            .is_redundant
            .iter_mut()
            .zip(&self.factors.is_left_out[first..])
            .for_each(|(was_out, is_out)| *was_out ^= is_out);
    }

    /// The first coordinate at which the mass matrix is not positive definite.
    pub fn weak_coordinate(&mut self) -> Option<usize> {
        let mut none = ActiveSet::new(&self.structure);
        none.is_redundant.fill(true);
        self.assemble(&none, Level::Velocity);
        self.structure
            .pattern
            .factorise(&mut self.factors, LEAST_INERTIA);
        let shares = &self.factors.shares[..self.structure.coordinates];
        shares
            .iter()
            .position(|share| !(LEAST_INERTIA..).contains(share))
    }

    /// For each component of the state, the rounding that the rows pass on to it from the others,
    /// which are as large as `y` or as their `sizes`.
    ///
    /// One that a row holds at zero, as it does the tilt of a parallelogram's coupler, is only the
    /// others' errors. Held to its own size, it would draw the steps into each singular position.
    pub fn noise(&self, y: &[f64], sizes: &[f64], rtol: f64) -> Vec<f64> {
        let (structure, gradients) = (&self.structure, self.terms().gradients);
        let sizes: Vec<f64> = y
            .iter()
            .enumerate()
            .map(|(i, y)| y.abs().max(sizes.get(i).copied().unwrap_or(0.0)))
            .collect();
        let of_half = |sizes: &[f64]| {
            let mut noise = vec![0.0_f64; sizes.len()];
            for row in 0..structure.rows() {
                let slopes = structure.gradient(row, gradients);
                let total: f64 = slopes.clone().map(|entry| entry.1.abs()).sum();
                let size = structure.scale(row, gradients, sizes) / total;
                for (column, slope) in slopes {
                    let passed_on = size * slope.abs() / total;
                    let is_held = sizes[column] < HELD_AT_ZERO * passed_on;
                    let error = if is_held { rtol * passed_on } else { 0.0 };
                    noise[column] = noise[column].max(ROUNDING * size).max(error);
                }
            }
            noise
        };
        sizes
            .chunks(structure.coordinates)
            .flat_map(of_half)
            .collect()
    }

    /// As `SecondOrder::visit_independence`, from the last factors.
    pub fn visit_independence(&self, visit: &mut dyn FnMut(usize, f64)) {
        for row in 0..self.structure.constraints {
            let pivot = self
                .structure
                .pattern
                .pivot(&self.factors, self.structure.coordinates + row);
            if pivot.is_finite() {
                visit(row, pivot.abs().sqrt());
            }
        }
    }

    /// The length of what `respond` writes.
    pub fn response_length(&self) -> usize {
        self.x.len() + self.structure.rows()
    }

    /// Writes the accelerations and the multipliers, and each row's acceleration if there is room.
    /// In an impact those are the changes of velocity, the impulses, and each row's new rate.
    pub fn respond(&mut self, active: &ActiveSet, level: Level, out: &mut [f64]) {
        self.factorise(active, level);
        let structure = &*self.structure;
        let (terms, n) = (structure.terms(&self.terms), structure.coordinates);
        let gradient = |row| structure.gradient(row, terms.gradients);
        let own = if level == Level::Acceleration {
            terms.biases
        } else {
            terms.rates
        };
        match level {
            Level::Acceleration => self.x[..n].copy_from_slice(terms.forces),
            _ => self.x[..n].fill(0.0),
        }
        self.x[n..]
            .iter_mut()
            .zip(own)
            .for_each(|(side, own)| *side = -own);
        let contacts = || {
            structure
                .contacts
                .iter()
                .zip(&active.contacts)
                .zip(terms.frictions)
        };
        for ((contact, state), friction) in
            contacts().filter(|((_, state), _)| !state.is_closed && state.rebound > 0.0)
        {
            let along = contact.slip.map(|slip| (slip, -friction * state.sliding));
            for (row, share) in along.into_iter().chain([(contact.gap, 1.0)]) {
                gradient(row)
                    .for_each(|(column, slope)| self.x[column] += share * state.rebound * slope);
            }
        }
        self.sizes
            .iter_mut()
            .zip(&self.x)
            .for_each(|(size, force)| *size = force.abs());
        structure.pattern.solve(&mut self.factors, &mut self.x);
        let (changes, multipliers) = self.x.split_at_mut(n);
        for (row, multiplier) in multipliers.iter().enumerate() {
            gradient(row)
                .for_each(|(column, slope)| self.sizes[column] += (slope * multiplier).abs());
        }
        for ((contact, state), friction) in contacts() {
            let least = gradient(contact.gap)
                .filter(|entry| entry.1 != 0.0)
                .map(|(column, slope)| self.sizes[column] / slope.abs());
            if !state.is_closed {
                multipliers[contact.gap] = state.rebound;
            } else if multipliers[contact.gap].abs() <= ROUNDING * least.fold(f64::MAX, f64::min) {
                multipliers[contact.gap] = 0.0;
            }
            if let Some(slip) = contact.slip.filter(|_| state.sliding != 0.0) {
                multipliers[slip] = -friction * state.sliding * multipliers[contact.gap];
            }
        }
        for (&[i, _], mass) in structure
            .masses
            .iter()
            .zip(terms.masses)
            .filter(|([i, j], _)| i == j)
        {
            self.sizes[i] /= mass;
            changes[i] = unless_rounding(changes[i], self.sizes[i]);
        }
        let (solution, of_rows) = out.split_at_mut(self.x.len().min(out.len()));
        solution.copy_from_slice(&self.x[..solution.len()]);
        for (row, out) in of_rows.iter_mut().enumerate() {
            let change: f64 = gradient(row)
                .map(|(column, slope)| slope * self.x[column])
                .sum();
            *out = unless_rounding(
                own[row] + change,
                16.0 * (own[row].abs() + structure.scale(row, terms.gradients, &self.sizes)),
            );
        }
    }

    /// After `respond`: the active row that is nearest to being redundant, or else the most loaded.
    pub fn weakest_row(&self) -> Option<usize> {
        let n = self.structure.coordinates;
        let (shares, rows) = (
            &self.factors.shares[n..],
            (0..self.structure.rows()).filter(|&row| !self.factors.is_left_out[n + row]),
        );
        let nearest = rows
            .clone()
            .min_by(|&a, &b| shares[a].abs().total_cmp(&shares[b].abs()));
        let most_loaded =
            || rows.max_by(|&a, &b| self.x[n + a].abs().total_cmp(&self.x[n + b].abs()));
        nearest
            .filter(|&row| shares[row].abs() < 1e-2)
            .or_else(most_loaded)
    }
}

pub fn unless_rounding(value: f64, size: f64) -> f64 {
    if value.abs() <= ROUNDING * size && size.is_finite() {
        0.0
    } else {
        value
    }
}
