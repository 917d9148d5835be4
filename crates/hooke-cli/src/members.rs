//! Running an ensemble's members into a command's files, for `sweep` and `section`.

use clap::Args;
use hooke::{
    Checkpoint, CheckpointError, Ensemble, Observer, Resumable, Status, Sweep, SweepWarnings,
};

use crate::checkpoints::{Checkpoints, Contents};
use crate::print;
use crate::problem::{Outcome, Problem};
use crate::progress::Progress;
use crate::signals::{self, Shared};

#[derive(Args)]
pub struct Shard {
    /// Do only part I, from 0, of N. The parts' rows, joined in order, are the whole
    #[arg(long, value_name = "I/N", default_value = "0/1")]
    #[arg(value_parser = parse_shard, hide_default_value = true)]
    shard: (u64, u64),
}

fn parse_shard(text: &str) -> Result<(u64, u64), &'static str> {
    let shard = text
        .split_once('/')
        .and_then(|(index, parts)| index.trim().parse().ok().zip(parts.trim().parse().ok()));
    shard
        .filter(|(index, parts)| index < parts)
        .ok_or("it must be I/N with I from 0 to N − 1, as in 0/4")
}

/// The files that members are written to.
pub trait Records: Contents + Send + 'static {
    fn add(&mut self, outcome: &hooke::Outcome) -> Outcome;

    /// Finishes every file before it reports a problem. Returns their lines for the summary.
    fn finish(self) -> Outcome<Vec<String>>;
}

#[derive(Default)]
pub struct Tally {
    pub members: u64,
    pub stopped: u64,
    pub failed: u64,
    /// Of all the members' own.
    pub rows: u64,
    pub seconds: f64,
    /// A line for each file.
    pub written: Vec<String>,
}

impl Resumable for Tally {
    fn save_to(&self, checkpoint: &mut Checkpoint) {
        checkpoint.insert(
            "counts",
            [self.members, self.stopped, self.failed, self.rows],
        );
    }

    fn resume_from(&mut self, checkpoint: &Checkpoint) -> Result<(), CheckpointError> {
        [self.members, self.stopped, self.failed, self.rows] = checkpoint.get("counts")?;
        Ok(())
    }
}

/// Earlier files stay if no member has ended.
fn interrupt((records, is_empty): (impl Records, bool)) -> Problem {
    match is_empty {
        true => Problem::Interrupted,
        false => records.finish().err().unwrap_or(Problem::CutShort),
    }
}

/// It prints the warnings.
pub fn run(
    ensemble: &Ensemble,
    Shard { shard }: &Shard,
    mut records: impl Records,
    mut checkpoints: Option<Checkpoints>,
) -> Outcome<Tally> {
    let mut sweep = Sweep::new(ensemble, ensemble.shard(shard.0, shard.1));
    let (mut tally, mut warnings) = (Tally::default(), SweepWarnings::new(ensemble));
    if let Some(own) = &mut checkpoints {
        own.resume(&mut [&mut sweep, &mut tally, &mut warnings], &mut records)?;
    }
    let progress = Progress::start();
    let shared = Shared::new((records, tally.members == 0), interrupt);
    if checkpoints.is_some() {
        // A checkpoint is worth the wait for a step.
        signals::set_rescue(None);
    }
    let mut outcome = sweep.run(&progress, |sweep, outcome| {
        warnings.record(outcome);
        tally.members += 1;
        tally.stopped += u64::from(outcome.status == Status::Stopped);
        tally.failed += u64::from(outcome.status == Status::Failed);
        tally.rows += outcome.rows().count() as u64;
        shared.with(|(records, is_empty)| {
            *is_empty = false;
            records.add(outcome)?;
            let due = checkpoints
                .as_mut()
                .filter(|own| sweep.is_waiting() && own.is_due());
            due.map_or(Ok(()), |own| own.save(&[sweep, &tally, &warnings], records))
        })
    });
    let mut kept = shared.take();
    if let Some(own) = checkpoints.as_mut().filter(|_| outcome.is_ok() && !kept.1) {
        outcome = own.save(&[&sweep, &tally, &warnings], &mut kept.0);
        if outcome.is_ok() && !sweep.is_done() {
            own.advise();
        }
    }
    if progress.is_cancelled() {
        let problem = interrupt(kept);
        return outcome.and(Err(problem));
    }
    let written = kept.0.finish();
    outcome?;
    (tally.seconds, tally.written) = (sweep.seconds(), written?);
    let warnings = warnings.finish(&progress);
    drop(progress);
    print::remarks(&[], &warnings);
    Ok(tally)
}

impl Tally {
    pub fn describe(&self) -> String {
        let Self {
            members,
            stopped,
            failed,
            ..
        } = self;
        let (plural, finished) = (
            if *members == 1 { "" } else { "s" },
            members - stopped - failed,
        );
        format!(
            "{members} member{plural} in {}; {finished} finished, {stopped} stopped, {failed} failed",
            print::duration(self.seconds)
        )
    }
}
