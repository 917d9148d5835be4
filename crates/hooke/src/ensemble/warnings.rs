//! What a user should know of a sweep that has ended.

use super::{Ensemble, Outcome};
use crate::{Observer, Run};

/// Gathers a sweep's outcomes, and sums up what went wrong in them.
pub struct SweepWarnings<'a> {
    ensemble: &'a Ensemble,
    members: u64,
    /// How many, and the first one with its text.
    failures: Tally,
    false_energies: Tally,
    lacking: Tally,
    unfitted: u64,
    /// The member in a lane whose energy looks worst, with its excess.
    worst: Option<(u64, f64)>,
    /// The first and the last member that `solver.atol` may have spoilt.
    suspects: Option<[u64; 2]>,
}

#[derive(Default)]
struct Tally(u64, Option<(u64, String)>);

impl Tally {
    fn add(&mut self, member: u64, text: Option<&String>) {
        if let Some(text) = text {
            self.0 += 1;
            self.1.get_or_insert_with(|| (member, text.clone()));
        }
    }
}

impl<'a> SweepWarnings<'a> {
    /// With no outcomes yet.
    pub fn new(ensemble: &'a Ensemble) -> Self {
        Self {
            ensemble,
            members: 0,
            failures: Tally::default(),
            false_energies: Tally::default(),
            lacking: Tally::default(),
            unfitted: 0,
            worst: None,
            suspects: None,
        }
    }

    /// Adds a member's outcome.
    pub fn record(&mut self, outcome: &Outcome) {
        let Outcome {
            member,
            failure,
            doubts,
            ..
        } = outcome;
        self.members += 1;
        self.failures.add(*member, failure.as_ref());
        if failure.is_some() {
            return;
        }
        self.false_energies
            .add(*member, doubts.energy_warning.as_ref());
        let lacking = outcome.measured.iter().position(|value| value.is_nan());
        let lack = lacking.map(|index| self.ensemble.scene.measuring.lack(index));
        self.lacking.add(*member, lack.as_ref());
        self.unfitted += u64::from(outcome.measures.iter().any(|x| x.is_nan()));
        if doubts.energy_excess > self.worst.map_or(1.0, |worst| worst.1) {
            self.worst = Some((*member, doubts.energy_excess));
        }
        if doubts.suspects_atol {
            self.suspects.get_or_insert([*member; 2])[1] = *member;
        }
    }

    /// The warnings. Up to three members are run again, to be sure of them.
    pub fn finish(self, observer: &dyn Observer) -> Vec<String> {
        let (ensemble, members) = (self.ensemble, self.members);
        let sum_up = |Tally(count, first): Tally, what: &str| {
            let (member, text) = first?;
            let values = ensemble.describe(member);
            if values.is_empty() {
                return Some(text);
            }
            Some(format!(
                "{count} of {members} members {what}. In the first, with {values}, {text}"
            ))
        };
        let worst = self
            .worst
            .filter(|_| self.false_energies.0 == 0)
            .map(|worst| worst.0);
        let mut doubted: Vec<u64> = worst
            .into_iter()
            .chain(self.suspects.into_iter().flatten())
            .collect();
        doubted.dedup();
        let confirmed = doubted.into_iter().find_map(|member| {
            let mut run = Run::new(&ensemble.member(member).ok()?).without_rows();
            run.follow(observer, |_, _| true)?;
            let warning = run.simulation().warnings().into_iter().next()?;
            let values = ensemble.describe(member);
            Some(format!(
                "in the member with {values}, and perhaps in others, {warning}"
            ))
        });
        let unfitted = (self.unfitted > 0).then(|| {
            format!(
                "in {} members, model.catalog.fit holds too few earthquakes for an exponent. Widen \
                 it, or lengthen run.duration.",
                self.unfitted
            )
        });
        let counted = [
            sum_up(self.failures, "failed"),
            sum_up(self.false_energies, "have a false energy"),
            sum_up(self.lacking, "lack a measure"),
        ];
        counted
            .into_iter()
            .chain([confirmed, unfitted, ensemble.carry_warning()])
            .flatten()
            .collect()
    }
}
