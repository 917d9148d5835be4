//! Keeping a state on its active rows: by projection, and by RATTLE.

use hooke_ode::Method;
use hooke_ode::engine::{Algorithm, Splitting};

use super::{ActiveSet, Level, Solver};

/// Writes the terms of a time, positions and velocities.
pub type Evaluate<'a> = &'a mut dyn FnMut(f64, &[f64], &[f64], &mut [f64]);

const MOST_ROUNDS: usize = 60;
const MOST_ROUNDS_FROM_AFAR: usize = 400;
/// In shares of a row's scale: what is rounding for certain; what is, once it has stopped falling;
/// and what a redundant row may be out by.
const EXACT: f64 = 2.0 * f64::EPSILON;
const STALLED: f64 = 1e-11;
const REDUNDANT: f64 = 1e-8;

impl Solver {
    /// The rows of position that must be zero.
    fn closed_rows<'a>(&'a self, active: &'a ActiveSet) -> impl Iterator<Item = usize> + 'a {
        let structure = &self.structure;
        let gaps = structure
            .contacts
            .iter()
            .zip(&active.contacts)
            .filter(|pair| pair.1.is_closed);
        (0..structure.constraints)
            .filter(|&row| structure.rows[row].is_of_position)
            .chain(gaps.map(|pair| pair.0.gap))
    }

    /// The closed row that is farthest out, and the move of one coordinate that would close it. It
    /// passes over those that are exact, and those whose redundancy is not as asked.
    fn farthest(&self, active: &ActiveSet, q: &[f64], is_redundant: bool) -> Option<(usize, f64)> {
        let (structure, terms) = (&self.structure, self.terms());
        let distance = |row: usize| {
            let value = terms.values[row].abs();
            let is_exact = value <= EXACT * structure.scale(row, terms.gradients, q);
            let slopes = structure
                .gradient(row, terms.gradients)
                .map(|entry| entry.1.abs());
            (!is_exact).then(|| (row, (value / slopes.sum::<f64>()).min(f64::MAX)))
        };
        let rows = self
            .closed_rows(active)
            .filter(|&row| active.is_redundant[row] == is_redundant);
        rows.filter_map(distance).max_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// Where a linkage lies flat a row has next to no slope, and its rounding stands for a long
    /// way.
    fn is_rounding(&self, row: usize, q: &[f64]) -> bool {
        let terms = self.terms();
        let steepest = terms
            .gradients
            .iter()
            .fold(0.0, |most, slope| slope.abs().max(most));
        terms.values[row].abs() <= 4.0 * EXACT * steepest * extent(q).max(1.0)
    }

    /// Solves for the move that closes the rows, with the last factors.
    fn solve_for_move(&mut self) {
        let (n, terms) = (
            self.structure.coordinates,
            self.structure.terms(&self.terms),
        );
        self.x[..n].fill(0.0);
        self.x[n..]
            .iter_mut()
            .zip(terms.values)
            .for_each(|(side, value)| *side = -value);
        self.solve();
    }

    /// Newton's method. With `kept_factors` every move is along the directions of the last factors.
    /// It leaves the terms of the last state. The error is a row that cannot be closed.
    fn close_rows(
        &mut self,
        evaluate: Evaluate,
        active: &ActiveSet,
        (t, y): (f64, &mut [f64]),
        kept_factors: bool,
    ) -> Result<(), usize> {
        let ((q, v), mut before) = (y.split_at_mut(self.structure.coordinates), f64::INFINITY);
        for round in 0.. {
            evaluate(t, q, v, &mut self.terms);
            match self.farthest(active, q, false) {
                None => break,
                Some((_, distance))
                    if distance > 0.9 * before && distance <= STALLED * extent(q) =>
                {
                    break;
                }
                Some((_, distance)) if round > 3 && distance <= EXACT * extent(q) => break,
                Some((row, distance)) if distance > 0.9 * before && self.is_rounding(row, q) => {
                    break;
                }
                Some((row, _)) if round == MOST_ROUNDS => return Err(row),
                Some((_, distance)) => before = distance,
            }
            if !kept_factors {
                self.factorise(active, Level::Position);
            }
            self.solve_for_move();
            add(q, 1.0, &self.x);
        }
        let unheld = self
            .farthest(active, q, true)
            .filter(|found| found.1 > REDUNDANT * extent(q));
        unheld.map_or(Ok(()), |found| Err(found.0))
    }

    pub(super) fn project_positions(
        &mut self,
        evaluate: Evaluate,
        active: &ActiveSet,
        t: f64,
        y: &mut [f64],
    ) -> Result<(), usize> {
        self.close_rows(evaluate, active, (t, y), false)
    }

    /// The least change that brings a state near the active rows onto them.
    pub fn project(
        &mut self,
        evaluate: Evaluate,
        active: &ActiveSet,
        t: f64,
        y: &mut [f64],
    ) -> Result<(), usize> {
        match self.project_positions(evaluate, active, t, y) {
            // It may have been redundant only for a moment, as where a linkage lies flat.
            Err(row) if active.is_redundant[row] => {
                return self.project_from_afar(evaluate, t, y).map(drop);
            }
            outcome => outcome?,
        }
        self.kick(active, 0.0, &mut y[self.structure.coordinates..]);
        Ok(())
    }

    /// Adds the forces' impulse over a time, and the least one that then stops the active rows.
    fn kick(&mut self, active: &ActiveSet, time: f64, v: &mut [f64]) {
        self.factorise(active, Level::Velocity);
        let (forces, rows) = self.x.split_at_mut(v.len());
        let terms = self.structure.terms(&self.terms);
        forces
            .iter_mut()
            .zip(terms.forces)
            .for_each(|(side, force)| *side = if time == 0.0 { 0.0 } else { time * force });
        rows.iter_mut()
            .zip(terms.rates)
            .for_each(|(side, rate)| *side = -rate);
        self.solve();
        for (v, change) in v.iter_mut().zip(&self.x) {
            *v = super::unless_rounding(*v + change, v.abs());
        }
    }

    /// As `project`, from any state, for the constraints and the gaps that are below zero.
    pub fn project_from_afar(
        &mut self,
        evaluate: Evaluate,
        t: f64,
        y: &mut [f64],
    ) -> Result<ActiveSet, usize> {
        let (structure, mut active) = (self.structure.clone(), ActiveSet::new(&self.structure));
        let (n, mut longest) = (structure.coordinates, f64::INFINITY);
        let mut last = (f64::INFINITY, y.to_vec());
        for _ in 0..MOST_ROUNDS_FROM_AFAR {
            evaluate(t, &y[..n], &y[n..], &mut self.terms);
            for (contact, state) in structure.contacts.iter().zip(&mut active.contacts) {
                (state.is_closed, state.sliding) = (
                    state.is_closed || self.terms().values[contact.gap] < 0.0,
                    1.0,
                );
            }
            let miss = self
                .closed_rows(&active)
                .map(|row| self.terms().values[row].powi(2))
                .sum::<f64>();
            // A move that made it worse is taken again, shorter.
            if !(..last.0).contains(&miss)
                && longest > STALLED * extent(&y[..n])
                && last.0.is_finite()
            {
                y.iter_mut()
                    .zip(&last.1)
                    .for_each(|(y, last)| *y = y.midpoint(*last));
                longest /= 2.0;
                continue;
            }
            self.find_redundant(&mut active, Level::Position);
            self.solve_for_move();
            longest = self.x[..n].iter().fold(0.0, |most, x| x.abs().max(most));
            if !(STALLED * extent(&y[..n])..).contains(&longest) || miss >= last.0 {
                break;
            }
            last = (miss, y.to_vec());
            add(&mut y[..n], 1.0, &self.x);
        }
        self.project_positions(evaluate, &active, t, y)?;
        active
            .contacts
            .iter_mut()
            .for_each(|state| state.is_closed = false);
        self.find_redundant(&mut active, Level::Velocity);
        let before = y[n..].to_vec();
        self.kick(&active, 0.0, &mut y[n..]);
        evaluate(t, &y[..n], &y[n..], &mut self.terms);
        let terms = self.terms();
        let is_held = |row: usize| {
            let scale = structure.scale(row, terms.gradients, &before)
                + structure.scale(row, terms.gradients, &y[n..]);
            (..=REDUNDANT * scale).contains(&terms.rates[row].abs())
                || (!active.is_redundant[row] && terms.rates[row].is_finite())
        };
        (0..structure.constraints)
            .find(|&row| !is_held(row))
            .map_or(Ok(active.clone()), Err)
    }

    /// As `project_from_afar`, to the positions that are nearest, as the masses weigh them.
    pub fn project_to_nearest(
        &mut self,
        evaluate: Evaluate,
        t: f64,
        y: &mut [f64],
    ) -> Result<ActiveSet, usize> {
        let (given, structure) = (y.to_vec(), self.structure.clone());
        let (n, mut active) = (
            structure.coordinates,
            self.project_from_afar(evaluate, t, y)?,
        );
        let masses = self.terms().masses.to_vec();
        // The pull toward the given place, and its square length.
        let pull = |y: &[f64]| {
            let mut pull = vec![0.0; n];
            for (&[i, j], mass) in structure.masses.iter().zip(&masses) {
                pull[i] += mass * (given[j] - y[j]);
                pull[j] += f64::from(i != j) * mass * (given[i] - y[i]);
            }
            (
                (0..n).map(|i| pull[i] * (given[i] - y[i])).sum::<f64>(),
                pull,
            )
        };
        let mut share = 1.0;
        for _ in 0..MOST_ROUNDS {
            let ((distance, force), mut trial) = (pull(y), [&y[..n], &given[n..]].concat());
            evaluate(t, &y[..n], &y[n..], &mut self.terms);
            self.factorise(&active, Level::Position);
            self.x.fill(0.0);
            self.x[..n].copy_from_slice(&force);
            self.solve();
            if self.x[..n]
                .iter()
                .all(|x| share * x.abs() <= STALLED * extent(&y[..n]))
            {
                break;
            }
            add(&mut trial[..n], share, &self.x);
            match self.project_from_afar(evaluate, t, &mut trial) {
                Ok(found) if pull(&trial).0 < (1.0 - STALLED) * distance => {
                    y.copy_from_slice(&trial);
                    active = found;
                }
                _ => share /= 2.0,
            }
        }
        Ok(active)
    }

    /// A step of RATTLE (Andersen, 1983), which is Verlet's with constraints, and as symplectic.
    /// The masses must be constant, and the forces and active rows of position alone. None if the
    /// method has no such form.
    pub fn rattle(
        &mut self,
        evaluate: Evaluate,
        (active, method): (&ActiveSet, Method),
        [mut t, step]: [f64; 2],
        y: &mut [f64],
    ) -> Option<Result<u64, usize>> {
        let Algorithm::Splitting(Splitting::KickDriftKick(shares)) = Algorithm::of(method) else {
            return None;
        };
        let n = self.structure.coordinates;
        let mut free = vec![0.0; n];
        evaluate(t, &y[..n], &y[n..], &mut self.terms);
        for h in shares.iter().map(|share| share * step) {
            let (q, v) = y.split_at_mut(n);
            self.respond(active, Level::Acceleration, &mut free);
            add(v, h / 2.0, &free);
            add(q, h, v);
            free.copy_from_slice(q);
            t += h;
            match self.close_rows(evaluate, active, (t, y), true) {
                Err(row) if !active.is_redundant[row] => return Some(Err(row)),
                // The projection that follows each step sees to a redundant one.
                _ => {}
            }
            let (q, v) = y.split_at_mut(n);
            (0..n).for_each(|i| v[i] += (q[i] - free[i]) / h);
            evaluate(t, q, v, &mut self.terms);
            self.kick(active, h / 2.0, v);
            evaluate(t, q, v, &mut self.terms);
        }
        Some(Ok(shares.len() as u64))
    }
}

fn add(to: &mut [f64], factor: f64, values: &[f64]) {
    to.iter_mut()
        .zip(values)
        .for_each(|(to, value)| *to += factor * value);
}

/// Angles near zero stand beside terms near 1, so it is never far less than that.
fn extent(q: &[f64]) -> f64 {
    q.iter().fold(1e-4, |most, q| q.abs().max(most))
}
