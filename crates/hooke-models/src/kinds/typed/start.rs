//! Bringing the start onto the constraints.

use hooke_ode::Method;
use hooke_ode::engine::Settings;
use hooke_schema::format::figure;
use hooke_schema::{Checked, Section};

use super::Typed;
use super::keys::{CONSTRAINTS, CONTACTS};
use crate::Model;
use crate::constrained::{ActiveSet, Solver};
use crate::keys::start_time;

/// A start that moves by less, as a share of its size, was right but for rounding.
const UNNOTICED: f64 = 1e-12;

impl Typed {
    /// The error is a row that cannot be met. None if it has no rows.
    pub(super) fn project(
        &self,
        t: f64,
        y: &mut [f64],
        to_nearest: bool,
    ) -> Option<Result<ActiveSet, usize>> {
        let (motion, values) = (&self.compiled.motion, self.values(y).into_owned());
        let (mut solver, y) = (
            Solver::new(motion.extras().structure.clone()?),
            &mut y[..motion.dimension()],
        );
        let evaluate = &mut |t, q: &[f64], v: &[f64], out: &mut [f64]| {
            out.copy_from_slice(&motion.formulas.evaluate(t, &[q, v].concat(), &values))
        };
        Some(if to_nearest {
            solver.project_to_nearest(evaluate, t, y)
        } else {
            solver.project_from_afar(evaluate, t, y)
        })
    }

    /// Moves its start onto its constraints, and adds their multipliers to it.
    pub(super) fn meet_constraints(&mut self, model: &Section) -> Checked<()> {
        let Some(rows) = self
            .program
            .mechanics
            .as_ref()
            .map(|own| &own.rows)
            .filter(|rows| !rows.all.is_empty())
        else {
            return Ok(());
        };
        let (t, mut start, motion) = (
            start_time(model)?,
            self.start.clone(),
            &self.compiled.motion,
        );
        let (structure, terms) = (
            motion.extras().structure.as_ref(),
            motion.formulas.evaluate(t, &start, &self.compiled.values),
        );
        let Some(terms) = structure.map(|structure| structure.terms(&terms)) else {
            return Ok(());
        };
        for ((contact, restitution), friction) in rows
            .contacts
            .iter()
            .zip(terms.restitutions)
            .zip(terms.frictions)
        {
            let name = &rows.all[contact.gap].name;
            if !(0.0..=1.0).contains(restitution) {
                return model.fault(
                    &CONTACTS,
                    format!(
                        "gives `{name}` a restitution of {restitution}, which must be from 0 to 1"
                    ),
                );
            } else if !(0.0..f64::MAX).contains(friction) {
                return model.fault(
                    &CONTACTS,
                    format!("gives `{name}` a friction of {friction}, which must be 0 or more"),
                );
            }
        }
        let active = match self.project(t, &mut start, true) {
            Some(Err(row)) => {
                let key = if rows.contacts.first().is_some_and(|first| first.gap <= row) {
                    &CONTACTS
                } else {
                    &CONSTRAINTS
                };
                return model.fault(key, format!(
                    "cannot all be met at t = {} s: no state near model.start satisfies `{}` as \
                     well. Check it, and start nearer to where it holds",
                    figure(t, 6), rows.all[row].name
                ));
            }
            found => found.and_then(Result::ok).unwrap_or_default(),
        };
        model.note(|| self.describe_move(&start));
        model.note(|| {
            let is_redundant =
                |&row: &usize| active.is_redundant[row] && !rows.all[row].shape.columns.is_empty();
            let mut redundant = (0..active.is_redundant.len()).filter(is_redundant);
            let (first, others) = (&rows.all[redundant.next()?], redundant.count());
            let others = if others > 0 {
                format!(", as are {others} more")
            } else {
                String::new()
            };
            Some(format!(
                "the constraint `{}` is redundant at the start{others}. The rest bear \
                its force, and its multiplier is 0.",
                first.name
            ))
        });
        let known = start.len();
        start.resize(known + rows.all.len(), 0.0);
        let mut first = start.clone();
        self.stepper(&Settings::new(Method::Dop853), t, &start)
            .read(t, &mut first);
        start[known..].copy_from_slice(&first[known..]);
        self.start = start;
        Ok(())
    }

    fn describe_move(&self, start: &[f64]) -> Option<String> {
        let (names, n) = (&self.program.symbols.state, self.layout().coordinates);
        let sizes = [0, n].map(|first| {
            self.start[first..first + n]
                .iter()
                .fold(0.0, |most, x| x.abs().max(most))
        });
        let mut moved =
            (0..2 * n).filter(|&i| (start[i] - self.start[i]).abs() > UNNOTICED * sizes[i / n]);
        let listed: Vec<_> = moved
            .by_ref()
            .take(4)
            .map(|i| format!("{} = {}", names[i], figure(start[i], 7)))
            .collect();
        let others = if moved.next().is_some() {
            ", and more"
        } else {
            ""
        };
        (!listed.is_empty()).then(|| {
            format!(
                "model.start has moved to the nearest state that \
            the constraints and contacts allow: {}{others}.",
                listed.join(", ")
            )
        })
    }
}
