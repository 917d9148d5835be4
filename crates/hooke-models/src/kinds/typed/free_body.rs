//! The forces on a body of a Lagrangian, which says nothing of masses or weights.
//!
//! So they are fitted at a few nearby states: the masses to T = Σ ½·m·|ṙ|², and the weights to
//! V = Σ W·y, where V is the part of the potential that the parameter `g` gives. Only a fit that
//! leaves nothing over is used.

use glam::DVec3;
use hooke_expr::Meaning;
use hooke_ode::engine::disturbance;

use super::Typed;
use super::bodies::Connector;
use super::reactions::{Slopes, place};
use crate::{FreeBody, Model};

const MOST_COORDINATES: usize = 24;
const MOST_BODIES: usize = 24;
/// How far the nearby states lie, as a share of each coordinate.
const SPREAD: f64 = 0.1;
const MISFIT: f64 = 1e-5;

/// The positive factors that make `wanted` of these columns, by Gram and Schmidt's method.
fn combine(columns: &[Vec<f64>], wanted: &[f64]) -> Option<Vec<f64>> {
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let (mut rest, count) = ([columns, &[wanted.to_vec()]].concat(), columns.len());
    let mut shares = vec![vec![0.0; count + 1]; count];
    for (k, shares) in shares.iter_mut().enumerate() {
        let own = rest[k].clone();
        (dot(&own, &own) > MISFIT.powi(2) * dot(&columns[k], &columns[k])).then_some(())?;
        for (later, share) in rest.iter_mut().zip(shares).skip(k + 1) {
            *share = dot(later, &own) / dot(&own, &own);
            later
                .iter_mut()
                .zip(&own)
                .for_each(|(x, own)| *x -= *share * own);
        }
    }
    let mut factors = vec![0.0; count];
    for k in (0..count).rev() {
        factors[k] = shares[k][count] - dot(&shares[k][..count], &factors);
    }
    let is_exact = dot(&rest[count], &rest[count]) < MISFIT.powi(2) * dot(wanted, wanted);
    (is_exact && factors.iter().all(|&factor| factor > 0.0)).then_some(factors)
}

/// One present state of a model, and those near it.
struct Inquiry<'a> {
    model: &'a Typed,
    t: f64,
    y: &'a [f64],
    /// The parts that move, and have a shape.
    bodies: Vec<usize>,
    /// Each has velocities of its own.
    nearby: Vec<Vec<f64>>,
    values: Vec<f64>,
    /// The same with `g` at zero, and `g`, if there is one.
    weightless: Option<(Vec<f64>, f64)>,
}

impl Inquiry<'_> {
    /// With the velocities times a factor.
    fn lagrangian(&self, y: &[f64], factor: f64, values: &[f64]) -> f64 {
        let (mut y, count) = (y.to_vec(), self.model.layout().coordinates);
        y[count..2 * count].iter_mut().for_each(|v| *v *= factor);
        (self.model.energies()).map_or(f64::NAN, |own| own.evaluate(self.t, &y, values)[0])
    }

    /// None unless all the bodies are points. One that turns has more inertia than weight.
    fn mass(&self, part: usize, weights: &[(usize, f64)]) -> Option<f64> {
        let count = self.model.layout().coordinates;
        let mut columns = vec![Vec::new(); self.bodies.len()];
        let mut kinetic = |y: &Vec<f64>| {
            let slopes = self.model.slopes(self.t, y);
            for (column, &body) in columns.iter_mut().zip(&self.bodies) {
                let velocity: DVec3 = slopes[body].iter().map(|&(i, s)| s * y[count + i]).sum();
                column.push(velocity.length_squared() / 2.0);
            }
            let [on, back, still] =
                [1.0, -1.0, 0.0].map(|own| self.lagrangian(y, own, &self.values));
            on.midpoint(back) - still
        };
        let wanted: Vec<f64> = self.nearby.iter().map(&mut kinetic).collect();
        let masses = combine(&columns, &wanted)?;
        let of = |part: usize| Some(masses[self.bodies.iter().position(|&own| own == part)?]);
        let is_point = |&(body, weight): &(usize, f64)| {
            let pair = of(body).zip(self.weightless.as_ref());
            pair.is_none_or(|(mass, (_, g))| (weight / (mass * g) - 1.0).abs() < 1e-3)
        };
        of(part).filter(|_| weights.iter().all(is_point))
    }

    /// Without a `g`, all of the potential.
    fn of_gravity(&self, y: &[f64]) -> f64 {
        let weightless = self.weightless.as_ref();
        weightless.map_or(0.0, |own| self.lagrangian(y, 0.0, &own.0))
            - self.lagrangian(y, 0.0, &self.values)
    }

    /// Each body that has one. It is on one body alone if that will do, as on a rod's middle.
    fn weights(&self) -> Vec<(usize, f64)> {
        let changes = |of: &dyn Fn(&[f64]) -> f64| -> Vec<f64> {
            self.nearby.iter().map(|y| of(y) - of(self.y)).collect()
        };
        let rises = |&body: &usize| (body, changes(&|y| self.model.places(self.t, y)[body][1]));
        let all = self.bodies.iter().map(rises);
        let (bodies, columns): (Vec<_>, Vec<_>) = all
            .filter(|own| own.1.iter().any(|&rise| rise != 0.0))
            .unzip();
        let wanted = changes(&|y| self.of_gravity(y));
        let mut choices = (0..bodies.len())
            .map(|k| k..k + 1)
            .chain(Some(0..bodies.len()));
        let fitted = choices.find_map(|own| {
            let weights = combine(&columns[own.clone()], &wanted)?;
            Some(bodies[own].iter().copied().zip(weights).collect())
        });
        fitted.unwrap_or_default()
    }

    /// The generalised force of the potential, but for that of the weights.
    fn other_pulls(&self, weights: &[(usize, f64)]) -> Vec<(usize, f64)> {
        let height = |y: &[f64], body: usize| self.model.places(self.t, y)[body][1];
        let level = |y: &[f64]| {
            let lifted: f64 = weights
                .iter()
                .map(|&(body, own)| own * height(y, body))
                .sum();
            self.lagrangian(y, 0.0, &self.values) + lifted
        };
        let pull = |i: usize| {
            let (mut moved, nudge) = (self.y.to_vec(), 1e-5 * self.y[i].abs().max(1.0));
            let [ahead, behind] = [nudge, -nudge].map(|own| {
                moved[i] = self.y[i] + own;
                level(&moved)
            });
            (i, (ahead - behind) / (2.0 * nudge))
        };
        (0..self.model.layout().coordinates).map(pull).collect()
    }
}

impl Typed {
    fn inquire<'a>(&'a self, t: f64, y: &'a [f64], slopes: &Slopes) -> Option<Inquiry<'a>> {
        let (count, values) = (self.layout().coordinates, self.values(y).into_owned());
        let moves = |&part: &usize| !slopes[part].is_empty() && self.program.drawing.is_body(part);
        let bodies: Vec<usize> = (0..slopes.len()).filter(moves).collect();
        (bodies.len() <= MOST_BODIES).then_some(())?;
        let near = |round: usize| {
            let mut near = y.to_vec();
            for i in 0..count {
                near[i] += SPREAD * y[i].abs().clamp(0.1, 10.0) * disturbance(round, i);
                near[count + i] = disturbance(round, count + i);
            }
            near
        };
        let weightless = match self.program.symbols.find("g") {
            Some(&Meaning::Parameter(place)) => {
                let mut without = values.clone();
                let gravity = std::mem::take(&mut without[place]);
                Some((without, gravity))
            }
            _ => None,
        };
        Some(Inquiry {
            nearby: (0..2 * bodies.len() + 6).map(near).collect(),
            model: self,
            t,
            y,
            bodies,
            values,
            weightless,
        })
    }

    /// Those of `model.forces`. None after a change of a drive's frequency, which they do not follow.
    fn applied(&self, t: f64, y: &[f64]) -> Option<Vec<f64>> {
        let mechanics = self.program.mechanics.as_ref()?;
        (self.shifted.is_none() || !mechanics.applied.reads_time())
            .then(|| mechanics.applied.evaluate(t, y, &self.values(y)))
    }

    fn applied_at_rest(&self, t: f64, y: &[f64]) -> Option<Vec<f64>> {
        let (mut still, count) = (y.to_vec(), self.layout().coordinates);
        still[count..2 * count].fill(0.0);
        self.applied(t, &still)
    }

    /// That of the forces which act at rest too, less ∂L/∂t. Dry friction acts at rest, and heats.
    pub(super) fn drive_power(&self, t: f64, y: &[f64]) -> Option<f64> {
        let (pushes, energies) = (self.applied_at_rest(t, y)?, self.energies()?);
        let may_rub = !self.compiled.motion.staircases().is_empty()
            && self.program.mechanics.as_ref()?.reads_velocity
            && pushes.iter().any(|&push| push != 0.0);
        (!may_rub && !self.program.mechanics.as_ref()?.rows.is_driven).then_some(())?;
        let nudge = 1e-7 * t.abs().max(1.0);
        let [ahead, behind] =
            [nudge, -nudge].map(|own| energies.evaluate(t + own, y, &self.values(y))[0]);
        let work: f64 = pushes
            .iter()
            .zip(&y[pushes.len()..])
            .map(|(f, v)| f * v)
            .sum();
        Some(work - (ahead - behind) / (2.0 * nudge))
    }

    pub(super) fn forces_on(&self, part: usize, t: f64, y: &[f64]) -> Option<FreeBody> {
        let (rows, drawing) = (
            &self.program.mechanics.as_ref()?.rows,
            &self.program.drawing,
        );
        (drawing.axes.is_empty() && self.layout().coordinates <= MOST_COORDINATES).then_some(())?;
        let slopes = self.slopes(t, y);
        let inquiry = self.inquire(t, y, &slopes)?;
        let (weights, links) = (inquiry.weights(), drawing.links_at(part));
        let weight = weights.iter().find(|own| own.0 == part).map(|own| own.1);
        let mut body = FreeBody::default().with("weight", weight.unwrap_or(0.0) * DVec3::NEG_Y);
        let share = |gradient: &[(usize, f64)]| {
            let own = place(&slopes, gradient)
                .into_iter()
                .find(|own| own.0 == part);
            own.map_or(DVec3::ZERO, |own| own.1)
        };
        let is_drag = self.applied_at_rest(t, y)?.iter().all(|&own| own == 0.0);
        let applied: Vec<_> = self.applied(t, y)?.into_iter().enumerate().collect();
        body = body.with(
            if is_drag { "friction" } else { "applied force" },
            share(&applied),
        );
        for (row, _, force) in self
            .row_forces(t, y)
            .into_iter()
            .flatten()
            .filter(|own| own.1 == part)
        {
            let name = match rows
                .contacts
                .iter()
                .find(|own| own.gap == row || own.slip == Some(row))
            {
                Some(contact) if contact.gap == row => "normal",
                Some(_) => "friction",
                None if drawing.has_rod_along(part, force, &self.places(t, y)) => "tension",
                None => "constraint",
            };
            body = body.with(name, force);
        }
        // A body that cannot rise, such as a cart, has a track that pushes on it too.
        let hangs = (weight.is_some() || weights.is_empty())
            && body.forces.iter().all(|own| own.name != "tension");
        let name = match links[..] {
            [Connector::Spring] => "spring",
            [Connector::Spring, Connector::Spring] => "springs",
            [Connector::Rod] if hangs => "tension",
            [Connector::Rod, Connector::Rod] if hangs => "both rods",
            [] if weight.is_some() && slopes[part].len() == 1 => "normal",
            _ => "other forces",
        };
        let mass = (!drawing.turns(part)).then(|| inquiry.mass(part, &weights));
        body.remainder = mass.flatten().map(|mass| (name, mass));
        if body.remainder.is_none() {
            let name = if name.starts_with("spring") {
                name
            } else {
                "other forces"
            };
            body = body.with(name, share(&inquiry.other_pulls(&weights)));
        }
        Some(body)
    }
}
