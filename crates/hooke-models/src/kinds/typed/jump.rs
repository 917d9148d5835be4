//! The impulse of a jump in the Lagrangian or the Hamiltonian.
//!
//! The action is stationary across a surface g(q, t) = 0 if the momenta change by λ·∂g/∂q and the
//! energy by −λ·∂g/∂t (the corner conditions of Weierstrass and Erdmann). If no λ carries the
//! motion on to the far side, it is turned back.

use std::sync::Arc;

use super::motion::Jumps;
use super::surface::Plane;
use crate::constrained::{ActiveSet, Level, Solver, Structure};

const MOST_ROUNDS: usize = 40;
/// A change under this share of a value is rounding.
const ROUNDING: f64 = 1e-13;

/// The motion as it meets a switch.
pub struct Arrival<'a> {
    jumps: &'a Jumps,
    active: &'a ActiveSet,
    t: f64,
    state: &'a [f64],
    before: Vec<f64>,
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

impl<'a> Arrival<'a> {
    /// `values` are the parameters and the branches.
    pub fn new(
        jumps: &'a Jumps,
        active: &'a ActiveSet,
        (t, state): (f64, &'a [f64]),
        values: &[f64],
    ) -> Self {
        Self {
            jumps,
            active,
            t,
            state,
            before: jumps.formulas.evaluate(t, state, values),
        }
    }

    /// The state under other branches, with the momenta kept but for an impulse across `plane`. It
    /// goes on across that if `sense` is 1, and back if it is −1. None if it cannot.
    pub fn depart(&self, values: &[f64], plane: Option<&Plane>, sense: f64) -> Option<Vec<f64>> {
        match (&self.jumps.structure, plane) {
            (Some(structure), _) => self.with_velocities(structure, values, plane, sense),
            (None, Some(plane)) => self.with_momenta(values, plane, sense),
            (None, None) => Some(self.state.to_vec()),
        }
    }

    /// Under a Hamiltonian. The slope by λ of the excess of energy is the speed across the plane,
    /// and each round solves the parabola that has those and the speed's own slope.
    fn with_momenta(&self, values: &[f64], plane: &Plane, sense: f64) -> Option<Vec<f64>> {
        let (n, mut push) = (self.state.len() / 2, vec![0.0; self.state.len()]);
        for &(column, slope) in &plane.slopes {
            push[(column + n) % (2 * n)] = if column < n { slope } else { -slope };
        }
        let state = |impulse: f64| -> Vec<f64> {
            let pairs = self.state.iter().zip(&push);
            pairs.map(|(y, push)| y + impulse * push).collect()
        };
        let excess_and_speed = |impulse: f64| {
            let now = self
                .jumps
                .formulas
                .evaluate(self.t, &state(impulse), values);
            let excess = now[2 * n] - self.before[2 * n] + impulse * plane.drift;
            (excess, plane.rate(&[], &now))
        };
        let (arriving, mut impulse) = (plane.rate(&[], &self.before), 0.0);
        // The impulse that would stop a free particle.
        let usual = dot(self.state, &push).abs() / dot(&push, &push);
        if sense > 0.0 && excess_and_speed(0.0).0.abs() <= ROUNDING * self.before[2 * n].abs() {
            return Some(self.state.to_vec());
        }
        let mut missed = f64::INFINITY;
        for _ in 0..MOST_ROUNDS {
            let ((excess, speed), scale) = (excess_and_speed(impulse), usual + f64::abs(impulse));
            let nudge = 1e-6 * if scale > 0.0 { scale } else { 1.0 };
            let curvature = (excess_and_speed(impulse + nudge).1 - speed) / nudge;
            let square = speed * speed - 2.0 * excess * curvature;
            let leaving = square.max(0.0).sqrt().copysign(sense * arriving);
            let more = match leaving * speed > 0.0 {
                true => -2.0 * excess / (leaving + speed),
                false => (leaving - speed) / curvature,
            };
            impulse += more;
            missed = if square < 0.0 {
                f64::INFINITY
            } else {
                more.abs() / scale
            };
            if missed <= ROUNDING {
                break;
            }
        }
        (missed <= ROUNDING.sqrt()).then(|| state(impulse))
    }

    fn with_velocities(
        &self,
        structure: &Arc<Structure>,
        values: &[f64],
        plane: Option<&Plane>,
        sense: f64,
    ) -> Option<Vec<f64>> {
        let (n, count) = (structure.coordinates, structure.count_of_terms());
        let (evaluate, mut y) = (
            |y: &[f64]| self.jumps.formulas.evaluate(self.t, y, values),
            self.state.to_vec(),
        );
        let (before, now) = (&self.before, evaluate(&y));
        let energy_scale = before[count].abs() + before[count + 1].abs();
        let is_kept = |i: usize, scale: f64| (now[i] - before[i]).abs() <= ROUNDING * scale;
        if sense > 0.0
            && (0..n).all(|i| is_kept(i, before[i].abs()))
            && (plane.is_none() || is_kept(count, energy_scale))
        {
            return Some(y);
        }
        let (mut solver, mut normal, mut impulse) =
            (Solver::new(structure.clone()), vec![0.0; n], 0.0);
        plane
            .iter()
            .flat_map(|plane| &plane.slopes)
            .for_each(|&(column, slope)| normal[column] = slope);
        let crossing = |v: &[f64]| dot(&normal, v) + plane.map_or(0.0, |plane| plane.drift);
        let arriving = crossing(&self.state[n..]);
        for _ in 0..MOST_ROUNDS {
            let last = y.clone();
            solver.terms.copy_from_slice(&evaluate(&y)[..count]);
            solver.factorise(self.active, Level::Velocity);
            let lacking = (0..n).map(|i| before[i] + impulse * normal[i] - solver.terms[i]);
            solver.x = lacking
                .chain(solver.terms().rates.iter().map(|rate| -rate))
                .collect();
            solver.solve();
            (0..n).for_each(|i| y[n + i] += solver.x[i]);
            if plane.is_some() {
                solver.x.fill(0.0);
                solver.x[..n].copy_from_slice(&normal);
                solver.solve();
                let (yielding, now) = (&solver.x[..n], evaluate(&y));
                let (inverse_mass, speed) = (dot(&normal, yielding), crossing(&y[n..]));
                // The work of the impulses, at a velocity along the surface and the constraints.
                let along = |i: usize| self.state[n + i] - yielding[i] * arriving / inverse_mass;
                let excess = now[count]
                    - before[count]
                    - (0..n).map(|i| (now[i] - before[i]) * along(i)).sum::<f64>();
                let square = Some(speed * speed - 2.0 * excess * inverse_mass)
                    .filter(|&square| square >= 0.0)?;
                let more = (square.sqrt().copysign(sense * arriving) - speed) / inverse_mass;
                (0..n).for_each(|i| y[n + i] += more * yielding[i]);
                impulse += more;
            }
            if y.iter()
                .zip(last)
                .all(|(now, last)| (now - last).abs() <= ROUNDING * now.abs())
            {
                break;
            }
        }
        Some(y)
    }
}
