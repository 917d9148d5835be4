//! Saying why a typed model's run has failed.

use hooke_ode::ErrorKind;
use hooke_ode::engine::Settings;

use super::dynamics::Dynamics;
use super::{Order, Typed};
use crate::Model;
use crate::extensions::Diagnosis;

impl Typed {
    /// Of a model with constraints or contacts.
    fn diagnose_rows(&self, settings: &Settings, t: f64, y: &[f64]) -> Option<String> {
        let (motion, values) = (&self.compiled.motion, self.values(y));
        let rows = &self.program.mechanics.as_ref()?.rows;
        if !motion
            .formulas
            .evaluate(t, y, &values)
            .iter()
            .all(|term| term.is_finite())
        {
            return Some(
                "a force, a constraint or a gap has no value, as after a division by \
                zero or the root of a negative number. Check the equations"
                    .to_owned(),
            );
        }
        let (mut dynamics, mut state) = (
            Dynamics::new(motion.clone(), values.into_owned(), settings),
            y[..motion.dimension()].to_vec(),
        );
        let row = match self.project(t, &mut y.to_vec(), false)? {
            Err(row) => row,
            Ok(_) => {
                dynamics.begin(t, &mut state).ok()?;
                dynamics.respond(t, &state);
                let solver = dynamics.solver?.into_inner();
                let is_idle = |&row: &usize| {
                    dynamics.regime.active.is_redundant[row] && row < solver.structure.constraints
                };
                (0..rows.all.len())
                    .find(is_idle)
                    .or_else(|| solver.weakest_row())?
            }
        };
        let has_friction = dynamics
            .regime
            .active
            .has_friction(motion.extras().structure.as_ref()?);
        let other = match settings.method.is_adaptive() {
            _ if has_friction => ", or friction jams it (Painlevé's paradox)",
            true => "",
            false => ", or solver.dt is too large",
        };
        Some(format!(
            "`{}` of {} can no longer be met: the mechanism locks there{other}. Check its \
             lengths and its drive",
            rows.all[row].name, rows.all[row].key
        ))
    }

    fn rates(&self, t: f64, y: &[f64]) -> Vec<f64> {
        let rates = self
            .compiled
            .motion
            .formulas
            .evaluate(t, y, &self.values(y));
        let dimension = self.layout().dimension();
        [
            &y[rates.len()..dimension],
            &rates,
            &vec![0.0; y.len() - dimension],
        ]
        .concat()
    }

    /// The first rate that has no value, here or a little way on.
    fn rate_without_value(&self, t: f64, y: &[f64], settings: &Settings) -> Option<usize> {
        let (rates, rounding) = (self.rates(t, y), 1e-12 * t.abs().max(1e-3));
        let reach = if settings.method.is_adaptive() {
            1e3 * rounding
        } else {
            settings.dt
        };
        let first_lost = |rates: &[f64]| rates.iter().position(|rate| !rate.is_finite());
        first_lost(&rates).or_else(|| {
            [0.5, 1.0]
                .map(|share| share * reach * settings.direction())
                .into_iter()
                .find_map(|h| {
                    // At least by its rounding, or it might not move at all.
                    let moved = |(y, rate): (&f64, &f64)| match h * rate {
                        0.0 => *y,
                        change => {
                            y + change
                                .abs()
                                .max(4.0 * f64::EPSILON * y.abs())
                                .copysign(change)
                        }
                    };
                    let ahead: Vec<f64> = y.iter().zip(&rates).map(moved).collect();
                    first_lost(&self.rates(t + h, &ahead))
                })
        })
    }
}

impl Diagnosis for Typed {
    fn diagnose(&self, cause: ErrorKind, settings: &Settings, t: f64, y: &[f64]) -> Option<String> {
        use ErrorKind::{Diverged, NoConvergence, OutsideDomain, StepStaysTiny, StepVanished};
        if cause == StepStaysTiny && self.compiled.motion.extras().jumps.is_some() {
            return Some(
                "the steps stay too small ever to finish, as when a body rests against a \
                jump in its energy. Give such a wall in model.contacts, which a lagrangian has"
                    .to_owned(),
            );
        } else if !matches!(
            cause,
            Diverged | OutsideDomain | StepVanished | NoConvergence
        ) && (cause != StepStaysTiny || self.compiled.motion.rows() == 0)
        {
            return None;
        }
        let (names, size) = (&self.program.symbols.state, |index: &usize| y[*index].abs());
        let largest = (0..names.len()).max_by(|a, b| size(a).total_cmp(&size(b)))?;
        if size(&largest)
            > 1e9
                * self.start[..names.len()]
                    .iter()
                    .fold(1.0, |most, x| x.abs().max(most))
        {
            let cure = match settings.method.is_adaptive() {
                true if settings.atol.is_empty() => "Check the equations",
                true => "Check the equations, or leave out solver.atol",
                false => "Check the equations, or lower solver.dt",
            };
            return Some(format!(
                "the run blew up: `{}` has reached {:.1e}. {cure}",
                names[largest], y[largest]
            ));
        }
        let motion = &self.compiled.motion;
        if let Some(weak) = motion.weak_coordinate(t, y, &self.values(y)) {
            let name = &names[weak];
            return Some(format!(
                "the mass matrix of model.lagrangian is singular: `{name}` has lost its inertia. \
                 Choose coordinates that hold there"
            ));
        }
        if motion.rows() > 0 {
            return self.diagnose_rows(settings, t, y);
        }
        let subject = match (self.rate_without_value(t, y, settings)?, motion.order()) {
            (index, Order::First) if self.program.hamilton.is_some() => {
                format!("the rate of `{}`, from model.hamiltonian,", names[index])
            }
            (index, Order::First) => format!("model.rates.{}", names[index]),
            (index, Order::Second) => {
                format!(
                    "the acceleration of `{}`",
                    names[index % self.layout().coordinates]
                )
            }
        };
        Some(format!(
            "{subject} has no value, as after a division by zero, an overflow or the root of a \
             negative number. Check the equations, or stop the run before it with an event"
        ))
    }
}
