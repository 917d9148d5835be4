//! What a user should know of a sweep that has ended.

use hooke_ode::{Checkpoint, CheckpointError, Resumable};
use serde::{Deserialize, Serialize};

use super::{Ensemble, Outcome};
use crate::{Observer, Run};

/// Gathers a sweep's outcomes, and sums up what went wrong in them.
pub struct SweepWarnings<'a> {
    ensemble: &'a Ensemble,
    seen: Seen,
}

#[derive(Default, Serialize, Deserialize)]
struct Seen {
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

#[derive(Default, Serialize, Deserialize)]
struct Tally(u64, Option<(u64, String)>);

impl Tally {
    fn add(&mut self, member: u64, text: Option<&String>) {
        if let Some(text) = text {
            self.0 += 1;
            self.1.get_or_insert_with(|| (member, text.clone()));
        }
    }

    fn join(&mut self, later: Self) {
        *self = Self(self.0 + later.0, self.1.take().or(later.1));
    }
}

impl<'a> SweepWarnings<'a> {
    /// With no outcomes yet.
    pub fn new(ensemble: &'a Ensemble) -> Self {
        Self {
            ensemble,
            seen: Seen::default(),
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
        self.seen.members += 1;
        self.seen.failures.add(*member, failure.as_ref());
        if failure.is_some() {
            return;
        }
        self.seen
            .false_energies
            .add(*member, doubts.energy_warning.as_ref());
        let lacking = outcome.measured.iter().position(|value| value.is_nan());
        let lack = lacking.map(|index| self.ensemble.scene.measuring.lack(index));
        self.seen.lacking.add(*member, lack.as_ref());
        self.seen.unfitted += u64::from(outcome.measures.iter().any(|x| x.is_nan()));
        if doubts.energy_excess > self.seen.worst.map_or(1.0, |worst| worst.1) {
            self.seen.worst = Some((*member, doubts.energy_excess));
        }
        if doubts.suspects_atol {
            self.seen.suspects.get_or_insert([*member; 2])[1] = *member;
        }
    }

    /// Adds what was gathered of the members that follow its own, as on another machine.
    pub fn join(&mut self, later: Self) {
        let (own, later) = (&mut self.seen, later.seen);
        own.members += later.members;
        own.unfitted += later.unfitted;
        own.failures.join(later.failures);
        own.false_energies.join(later.false_energies);
        own.lacking.join(later.lacking);
        let excess = |worst: Option<(u64, f64)>| worst.map_or(1.0, |worst| worst.1);
        if excess(later.worst) > excess(own.worst) {
            own.worst = later.worst;
        }
        if let Some([first, last]) = later.suspects {
            own.suspects.get_or_insert([first; 2])[1] = last;
        }
    }

    /// The warnings. Up to three members are run again, to be sure of them.
    pub fn finish(self, observer: &dyn Observer) -> Vec<String> {
        let (ensemble, members) = (self.ensemble, self.seen.members);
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
            .seen
            .worst
            .filter(|_| self.seen.false_energies.0 == 0)
            .map(|worst| worst.0);
        let mut doubted: Vec<u64> = worst
            .into_iter()
            .chain(self.seen.suspects.into_iter().flatten())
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
        let unfitted = (self.seen.unfitted > 0).then(|| {
            format!(
                "in {} members, model.catalog.fit holds too few earthquakes for an exponent. Widen \
                 it, or lengthen run.duration.",
                self.seen.unfitted
            )
        });
        let counted = [
            sum_up(self.seen.failures, "failed"),
            sum_up(self.seen.false_energies, "have a false energy"),
            sum_up(self.seen.lacking, "lack a measure"),
        ];
        counted
            .into_iter()
            .chain([confirmed, unfitted, ensemble.carry_warning()])
            .flatten()
            .collect()
    }
}

impl Resumable for SweepWarnings<'_> {
    fn save_to(&self, checkpoint: &mut Checkpoint) {
        checkpoint.insert("warnings", &self.seen);
    }

    fn resume_from(&mut self, checkpoint: &Checkpoint) -> Result<(), CheckpointError> {
        self.seen = checkpoint.get("warnings")?;
        Ok(())
    }
}
