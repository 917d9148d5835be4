//! Running an ensemble's members across threads, a block at a time, so that memory does not grow
//! with them.

use std::iter::once;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::channel;
use std::time::Duration;

use hooke_ode::engine::Setup;
use hooke_ode::{Checkpoint, CheckpointError, Resumable};
use hooke_simd::Level;
use serde::{Deserialize, Serialize};
use web_time::Instant;

use super::worker::{BETWEEN_HAND_OVERS, Block, Worker};
use super::{Ensemble, Outcome, lanes};
use crate::memory;
use crate::observer::Observer;
use crate::scene::axis::Spread;

/// Blocks grow until one takes this long, or holds this many numbers.
const BLOCK_SECONDS: f64 = 1.0;
const BLOCK_NUMBERS: u64 = 1 << 19;
/// Its members' rows hold about so many more.
const KEPT_NUMBERS: u64 = 1 << 21;
/// Enough members to fill a thread's lanes several times.
const LANE_BLOCK: u64 = 256;

impl Ensemble {
    /// Runs these members across rayon's threads, and hands each one's outcome to `visit`, in
    /// order. A member that fails spoils no other. The results do not depend on the threads, or on
    /// how the members are divided. No more run at once than fit in memory.
    ///
    /// # Errors
    ///
    /// The first error that `visit` returns, which ends the sweep.
    pub fn sweep<E>(
        &self,
        members: Range<u64>,
        visit: impl FnMut(&Outcome) -> Result<(), E>,
    ) -> Result<(), E> {
        self.sweep_observed(members, &(), visit).map(drop)
    }

    /// As `sweep`. Returns the seconds spent on running members, which leaves out those in `visit`.
    ///
    /// # Errors
    ///
    /// As for `sweep`.
    pub fn sweep_observed<E>(
        &self,
        members: Range<u64>,
        observer: &dyn Observer,
        mut visit: impl FnMut(&Outcome) -> Result<(), E>,
    ) -> Result<f64, E> {
        let mut sweep = Sweep::new(self, members);
        sweep.run(observer, |_, outcome| visit(outcome))?;
        Ok(sweep.seconds())
    }

    fn has_lanes(&self) -> bool {
        self.kept.is_none() && self.carry.is_none() && lanes::can_serve(&self.largest)
    }

    /// The count of members of which a part of a sweep should be a multiple, so that it fills the
    /// lanes, and cuts no chain of members that carry their state.
    pub fn least_part(&self) -> u64 {
        (self.chain()).unwrap_or(if self.has_lanes() { LANE_BLOCK } else { 1 })
    }
}

/// Some members of an ensemble, and how far they have been run. It can be saved after any member.
pub struct Sweep<'a> {
    ensemble: &'a Ensemble,
    members: Range<u64>,
    course: Course,
    is_waiting: bool,
}

#[derive(Serialize, Deserialize)]
struct Course {
    /// A chain is run from its beginning, so this may be before the members that are wanted.
    next: u64,
    /// What the member before it handed on.
    carried: Option<Vec<f64>>,
    seconds: f64,
}

impl<'a> Sweep<'a> {
    /// With none of them run yet.
    pub fn new(ensemble: &'a Ensemble, members: Range<u64>) -> Self {
        Self {
            ensemble,
            course: Course {
                next: members.start - members.start % ensemble.chain().unwrap_or(1),
                carried: None,
                seconds: 0.0,
            },
            members: members.start..members.end.min(ensemble.count()),
            is_waiting: false,
        }
    }

    /// Runs the members that are left, as [`Ensemble::sweep`] does, until the end or a cancellation.
    /// `visit` also sees the sweep, which has passed that member.
    ///
    /// # Errors
    ///
    /// The first error that `visit` returns.
    pub fn run<E>(
        &mut self,
        observer: &dyn Observer,
        visit: impl FnMut(&Self, &Outcome) -> Result<(), E>,
    ) -> Result<(), E> {
        let count = self.members.end.saturating_sub(self.members.start);
        let share = count / rayon::current_num_threads() as u64;
        let has_lanes =
            self.ensemble.has_lanes() && lanes::are_worth(&self.ensemble.largest, share);
        self.run_on(has_lanes.then(hooke_simd::level), observer, visit)
    }

    /// The first member that it has not passed.
    pub fn next_member(&self) -> u64 {
        self.course.next
    }

    /// Passes the members before this one, which have been run elsewhere. It must not lie within a
    /// chain of members that carry their state.
    pub fn skip_to(&mut self, member: u64) {
        self.course.next = member;
    }

    /// Whether the next member has yet to end, which makes this the moment for a checkpoint.
    pub fn is_waiting(&self) -> bool {
        self.is_waiting
    }

    /// Whether every member has been visited.
    pub fn is_done(&self) -> bool {
        self.course.next >= self.members.end
    }

    /// The wall time spent on running members.
    pub fn seconds(&self) -> f64 {
        self.course.seconds
    }

    /// With a level, members run in lanes of that instruction set.
    pub(super) fn run_on<E>(
        &mut self,
        level: Option<Level>,
        observer: &dyn Observer,
        mut visit: impl FnMut(&Self, &Outcome) -> Result<(), E>,
    ) -> Result<(), E> {
        let (ensemble, chain) = (self.ensemble, self.ensemble.chain().unwrap_or(1));
        let whole = self.members.start - self.members.start % chain..self.members.end;
        let fits = |&threads: &usize| memory::fits(ensemble.bytes.saturating_mul(threads));
        let threads = (2..=rayon::current_num_threads()).rfind(fits).unwrap_or(1) as u64;
        let numbers = ensemble.largest.model.layout().dimension() as u64 + 12;
        let mut largest_block = (BLOCK_NUMBERS / numbers).max(threads);
        let mut size = match (level, ensemble.kept) {
            (Some(_), _) => LANE_BLOCK * threads,
            _ if ensemble.count() > chain && chain > 1 => threads * chain,
            (None, None) => 8 * threads,
            (None, Some(_)) => threads,
        };
        while !self.is_done() {
            let (first, before, mut most_kept) = (self.course.next, self.seconds(), 1);
            let block = Block {
                next: AtomicU64::new(first),
                end: whole.end.min(first + size.min(largest_block)),
                whole: &whole,
                begun: AtomicU64::new(first - whole.start),
            };
            self.run_block(&block, (level, threads), observer, &mut |sweep, outcome| {
                most_kept = most_kept.max(outcome.rows.0.len() as u64);
                visit(sweep, outcome)
            })?;
            largest_block = largest_block.min(KEPT_NUMBERS / most_kept).max(threads);
            if self.seconds() - before < BLOCK_SECONDS {
                size = (8 * size).min(largest_block);
            }
            // After a cancellation there can be gaps, and the rows end at the first.
            if self.course.next < block.end {
                break;
            }
        }
        Ok(())
    }

    fn run_block<E>(
        &mut self,
        block: &Block,
        (level, threads): (Option<Level>, u64),
        observer: &dyn Observer,
        visit: &mut dyn FnMut(&Self, &Outcome) -> Result<(), E>,
    ) -> Result<(), E> {
        let (ensemble, carried, started) =
            (self.ensemble, self.course.carried.clone(), Instant::now());
        let (before, count) = (
            self.seconds(),
            threads.min(block.end - self.course.next) as usize,
        );
        let work = |deliver: &mut dyn FnMut(Vec<Outcome>)| {
            let mut worker = Worker::new(ensemble, block, observer, deliver);
            if let Some(length) = ensemble.chain() {
                worker.run_chains(length, &carried);
            } else if let Some(level) = level {
                lanes::run(level, &ensemble.largest, &mut worker);
            }
            while let Some(member) = worker.next_member() {
                worker.run_singly(member);
            }
            worker.outcomes
        };
        let (mut waiting, mut visited, mut visiting) = (Vec::new(), Ok(()), Duration::ZERO);
        let mut take = |outcomes: &mut dyn Iterator<Item = Vec<Outcome>>| {
            waiting.extend(outcomes.flatten());
            // The other threads went on meanwhile.
            let now = started.elapsed();
            self.course.seconds = before + (now - visiting / count as u32).as_secs_f64();
            if visited.is_ok() {
                visited = self.visit_in_order(&mut waiting, visit);
            }
            if visited.is_err() {
                block.next.store(block.end, Ordering::Relaxed);
            }
            visiting += started.elapsed() - now;
        };
        // This thread is one of the workers, and visits between its own members.
        rayon::in_place_scope(|scope| {
            let (sender, receiver) = channel();
            for sender in std::iter::repeat_n(sender, count - 1) {
                scope.spawn(move |_| {
                    let mut send = |outcomes| _ = sender.send(outcomes);
                    let last = work(&mut send);
                    send(last);
                });
            }
            let mut last = work(&mut |own| take(&mut receiver.try_iter().chain([own])));
            // A worker that has not begun may be in this thread's own queue.
            while rayon::yield_local() == Some(rayon::Yield::Executed) {}
            for outcomes in receiver {
                last.extend(outcomes);
                if started.elapsed() > BETWEEN_HAND_OVERS {
                    take(&mut once(std::mem::take(&mut last)));
                }
            }
            take(&mut once(last));
        });
        visited
    }

    /// Takes out those of the outcomes that come next.
    fn visit_in_order<E>(
        &mut self,
        waiting: &mut Vec<Outcome>,
        visit: &mut dyn FnMut(&Self, &Outcome) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut sorted: Vec<&Outcome> = waiting.iter().collect();
        sorted.sort_by_key(|outcome| outcome.member);
        let in_turn = sorted.iter().zip(self.course.next..);
        let ready = in_turn
            .take_while(|(own, next)| own.member == *next)
            .count();
        for (outcome, left) in sorted.into_iter().zip((0..ready).rev()) {
            self.course.next += 1;
            self.course.carried.clone_from(&outcome.carried);
            self.is_waiting = left == 0;
            if outcome.member >= self.members.start {
                visit(self, outcome)?;
            }
        }
        waiting.retain(|outcome| outcome.member >= self.course.next);
        Ok(())
    }

    fn setup(&self) -> Setup {
        let (ensemble, axes) = (self.ensemble, self.ensemble.axes().iter());
        let listed = axes.map(|axis| match &axis.spread {
            Spread::Column(values) => (&axis.key, &values[..]),
            _ => (&axis.key, &[][..]),
        });
        let rows: Vec<String> = ensemble
            .kept
            .iter()
            .flat_map(|_| ensemble.row_columns().names())
            .collect();
        (ensemble.scene.setup())
            .with("the list of members", listed.collect::<Vec<_>>())
            .with(
                "the way that the state is carried",
                ensemble.carry.map(|own| own as u8),
            )
            .with("what the members record", (ensemble.kept, rows))
            .with("the shard", &self.members)
    }
}

/// It must be of the same members of the same ensemble. Those that had not ended are run again.
impl Resumable for Sweep<'_> {
    fn save_to(&self, checkpoint: &mut Checkpoint) {
        self.setup().save(checkpoint, "sweep", &self.course);
    }

    fn resume_from(&mut self, checkpoint: &Checkpoint) -> Result<(), CheckpointError> {
        self.course = self.setup().load(checkpoint, "sweep")?;
        Ok(())
    }
}
