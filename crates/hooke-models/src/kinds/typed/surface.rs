//! Sliding along a switch that both sides push toward (Filippov, 1960).
//!
//! The rates are those of the lower side, and a share of their change toward the upper side: the
//! share that keeps the guard where it is. Several surfaces each have their own share. The motion
//! leaves a surface when its share leaves the range from 0 to 1.

use serde::{Deserialize, Serialize};

use super::interpreter::Interpreter;
use crate::constrained::unless_rounding;

/// A share may pass its range by these amounts before its surface is left, and before a step ends
/// for that.
const SLACK: [f64; 2] = [1e-12, 1e-11];
/// A share is left at ½ if the other surfaces leave it less than this part of its effect.
const LEAST_INDEPENDENCE: f64 = 1e-11;
const MOST_ROUNDS: usize = 4;

/// The guards that switch at one place.
#[derive(Clone, Serialize, Deserialize)]
pub struct Surface {
    /// Each guard, with its branches on the lower and the upper side. The first gives the surface
    /// its sides.
    pub members: Vec<(usize, [f64; 2])>,
    /// The first guard's value on it.
    pub edge: f64,
    /// −1 or 1, or 0 while the motion slides along it.
    pub side: i8,
    /// 1 if the switch acts only on the guard's second derivative, as a force does on a position.
    /// It is then the guard's rate that is kept at zero.
    pub derivative: usize,
}

/// A surface near a state.
#[derive(Clone, Default)]
pub struct Plane {
    /// How far the state lies above it.
    pub offset: f64,
    /// Along components of the state, and along the time.
    pub slopes: Vec<(usize, f64)>,
    pub drift: f64,
}

impl Plane {
    /// How large its guard is where the state has these sizes.
    pub fn scale(&self, sizes: &[f64]) -> f64 {
        self.slopes
            .iter()
            .map(|&(column, slope)| (slope * sizes[column]).abs())
            .sum()
    }

    pub fn rounding(&self, t: f64, y: &[f64]) -> f64 {
        16.0 * f64::EPSILON * (self.scale(y) + (self.drift * t).abs())
    }

    /// The rates of the state are the velocities, if it has any, and then a response.
    fn terms<'a>(
        &'a self,
        velocities: &'a [f64],
        response: &'a [f64],
    ) -> impl Iterator<Item = f64> + 'a {
        let rate = |column: usize| {
            velocities
                .get(column)
                .copied()
                .unwrap_or_else(|| response[column - velocities.len()])
        };
        self.slopes
            .iter()
            .map(move |&(column, slope)| slope * rate(column))
            .chain([self.drift])
    }

    pub fn rate(&self, velocities: &[f64], response: &[f64]) -> f64 {
        self.terms(velocities, response).sum()
    }

    fn dot(&self, other: &Self) -> f64 {
        let of_other = |column: usize| {
            other
                .slopes
                .binary_search_by_key(&column, |slope| slope.0)
                .map_or(0.0, |k| other.slopes[k].1)
        };
        self.slopes
            .iter()
            .map(|&(column, slope)| slope * of_other(column))
            .sum()
    }

    /// Moves a state straight across it, so that its guard changes by this much.
    pub fn shift(&self, change: f64, y: &mut [f64]) {
        let factor = change / self.dot(self);
        self.slopes
            .iter()
            .for_each(|&(column, slope)| y[column] += factor * slope);
    }

    /// 1 or −1, if the two are parallel.
    pub fn orientation(&self, other: &Self) -> Option<f64> {
        let cosine = self.dot(other) / (self.dot(self).sqrt() * other.dot(other).sqrt());
        (cosine.abs() > 1.0 - 1e-14).then(|| cosine.signum())
    }
}

impl Surface {
    pub fn plane(&self, own: &Interpreter, t: f64, y: &[f64]) -> Plane {
        self.plane_of(self.derivative, own, t, y)
    }

    /// Of the guard, or of its rate.
    pub fn plane_of(&self, derivative: usize, own: &Interpreter, t: f64, y: &[f64]) -> Plane {
        let Some(normal) = own.motion.normal(self.members[0].0, derivative) else {
            return Plane::default();
        };
        let values = normal.formulas.evaluate(t, y, own.values());
        let mut slopes: Vec<_> = normal
            .columns
            .iter()
            .copied()
            .zip(values[1..].iter().copied())
            .collect();
        Plane {
            offset: values[0] - if derivative == 0 { self.edge } else { 0.0 },
            drift: slopes
                .pop_if(|last| last.0 == y.len())
                .map_or(0.0, |last| last.1),
            slopes,
        }
    }

    pub fn project_onto<'a>(
        all: impl Iterator<Item = &'a Self> + Clone,
        own: &Interpreter,
        t: f64,
        y: &mut [f64],
    ) {
        for _ in 0..MOST_ROUNDS {
            let kept = all
                .clone()
                .flat_map(|surface| (0..=surface.derivative).map(move |k| (surface, k)));
            let planes: Vec<Plane> = kept
                .map(|(surface, derivative)| surface.plane_of(derivative, own, t, y))
                .collect();
            if planes
                .iter()
                .all(|plane| plane.offset.abs() <= plane.rounding(t, y) / 8.0)
            {
                break;
            }
            let row = |plane: &Plane| {
                planes
                    .iter()
                    .map(|other| plane.dot(other))
                    .chain([plane.offset])
                    .collect()
            };
            let before = y.to_vec();
            for (plane, [factor, _]) in planes
                .iter()
                .zip(solve(planes.iter().map(row).collect(), 0.0))
            {
                plane
                    .slopes
                    .iter()
                    .filter(|_| factor.is_finite())
                    .for_each(|&(column, slope)| y[column] -= factor * slope);
            }
            let size = planes
                .iter()
                .map(|plane| plane.offset.abs() / plane.dot(plane).sqrt())
                .fold(0.0, f64::max);
            y.iter_mut()
                .zip(before)
                .filter(|(now, before)| **now != *before)
                .for_each(|(now, _)| *now = unless_rounding(*now, size));
        }
    }
}

/// The motion along the surfaces that are slid along.
pub struct Blend {
    pub response: Vec<f64>,
    /// Of the terms that made each value of the response.
    sizes: Vec<f64>,
    /// For each surface: its share, and what that does to its guard's rate. That is zero if the
    /// other surfaces hold it already, or if its switch does not act on it.
    pub shares: Vec<[f64; 2]>,
}

impl Blend {
    /// `velocities` are the rates of the state that come before those of a response.
    pub fn new(lower: Vec<f64>, uppers: &[Vec<f64>], planes: &[Plane], velocities: &[f64]) -> Self {
        let mut sizes: Vec<f64> = lower.iter().map(|value| value.abs()).collect();
        uppers.iter().for_each(|upper| {
            sizes
                .iter_mut()
                .zip(upper)
                .for_each(|(size, value)| *size = size.max(value.abs()))
        });
        let row = |plane: &Plane| {
            let (base, size) = (
                plane.rate(velocities, &lower),
                plane.terms(velocities, &sizes).map(f64::abs).sum::<f64>(),
            );
            let effects = uppers
                .iter()
                .map(|upper| unless_rounding(plane.rate(velocities, upper) - base, size));
            effects.chain([-base]).collect()
        };
        let (shares, mut response) = (solve(planes.iter().map(row).collect(), 0.5), lower.clone());
        for (upper, [share, _]) in uppers.iter().zip(&shares) {
            (0..lower.len()).for_each(|i| response[i] += share * (upper[i] - lower[i]));
        }
        if !uppers.is_empty() {
            response
                .iter_mut()
                .zip(&sizes)
                .for_each(|(value, &size)| *value = unless_rounding(*value, size));
        }
        Self {
            response,
            sizes,
            shares,
        }
    }

    pub fn rate_of(&self, plane: &Plane, velocities: &[f64]) -> f64 {
        let size: f64 = plane.terms(velocities, &self.sizes).map(f64::abs).sum();
        unless_rounding(plane.rate(velocities, &self.response), 16.0 * size)
    }

    pub fn margins(&self, out: &mut Vec<f64>) {
        out.extend(
            self.shares
                .iter()
                .flat_map(|[share, _]| [share + SLACK[1], 1.0 + SLACK[1] - share]),
        );
    }

    /// The side that a surface's motion must take, given its guard's rate and, while it slides, its
    /// place among those that do. `sense` is −1 where a rate leads the other way, backward in time.
    pub fn side(&self, surface: &Surface, place: usize, [rate, sense]: [f64; 2]) -> i8 {
        let toward = |value: f64| (value * sense).signum() as i8;
        match self.shares.get(place).filter(|_| surface.side == 0) {
            None if f64::from(surface.side) * rate * sense < 0.0 => 0,
            None => surface.side,
            Some([_, 0.0]) if rate != 0.0 => toward(rate),
            Some(&[share, effect]) if share < -SLACK[0] => toward(effect),
            Some(&[share, effect]) if share > 1.0 + SLACK[0] => toward(-effect),
            Some(_) => 0,
        }
    }
}

/// Gauss's elimination of rows that end with their right sides. Returns each unknown with its
/// pivot. One that the others leave no effect is `idle`.
fn solve(mut rows: Vec<Vec<f64>>, idle: f64) -> Vec<[f64; 2]> {
    let (count, diagonal): (_, Vec<f64>) = (
        rows.len(),
        rows.iter().enumerate().map(|(k, row)| row[k]).collect(),
    );
    let mut found = vec![[idle, 0.0]; count];
    for k in 0..count {
        let (above, below) = rows.split_at_mut(k + 1);
        let pivot_row = &mut above[k];
        if pivot_row[k].abs() > LEAST_INDEPENDENCE * diagonal[k].abs() {
            found[k][1] = pivot_row[k];
        } else {
            pivot_row.fill(0.0);
            (pivot_row[k], pivot_row[count]) = (1.0, idle);
        }
        for row in below.iter_mut().filter(|row| row[k] != 0.0) {
            let factor = row[k] / pivot_row[k];
            (k..=count).for_each(|j| row[j] -= factor * pivot_row[j]);
        }
    }
    for (k, row) in rows.iter().enumerate().rev() {
        found[k][0] =
            (k + 1..count).fold(row[count], |rest, j| rest - row[j] * found[j][0]) / row[k];
    }
    found
}
