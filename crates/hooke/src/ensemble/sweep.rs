//! Running an ensemble's members across threads, a block at a time, so that memory does not grow
//! with them.

use std::ops::Range;
use std::sync::atomic::AtomicU64;

use hooke_simd::Level;
use rayon::prelude::*;
use web_time::Instant;

use super::worker::{Block, Worker};
use super::{Ensemble, Outcome, lanes};
use crate::memory;
use crate::observer::Observer;

/// Blocks grow until one takes this long, or holds this many numbers.
const BLOCK_SECONDS: f64 = 1.0;
const BLOCK_NUMBERS: u64 = 1 << 19;
/// Its members' rows hold about so many more.
const KEPT_NUMBERS: u64 = 1 << 21;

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
        visit: impl FnMut(&Outcome) -> Result<(), E>,
    ) -> Result<f64, E> {
        let share = members.end.min(self.count()).saturating_sub(members.start)
            / rayon::current_num_threads() as u64;
        let has_lanes = self.kept.is_none()
            && self.carry.is_none()
            && lanes::can_serve(&self.largest)
            && lanes::are_worth(&self.largest, share);
        self.sweep_on(has_lanes.then(hooke_simd::level), members, observer, visit)
    }

    /// With a level, members run in lanes of that instruction set.
    pub(super) fn sweep_on<E>(
        &self,
        level: Option<Level>,
        members: Range<u64>,
        observer: &dyn Observer,
        mut visit: impl FnMut(&Outcome) -> Result<(), E>,
    ) -> Result<f64, E> {
        // A chain is run from its beginning, whichever of its members are wanted.
        let (wanted, chain) = (members.start, self.chain().unwrap_or(1));
        let members = wanted - wanted % chain..members.end.min(self.count());
        let fits = |&threads: &usize| memory::fits(self.bytes.saturating_mul(threads));
        let threads = (2..=rayon::current_num_threads()).rfind(fits).unwrap_or(1) as u64;
        let numbers = self.largest.model.layout().dimension() as u64 + 12;
        let mut largest_block = (BLOCK_NUMBERS / numbers).max(threads);
        let mut block = match (level, self.kept) {
            (Some(_), _) => 256 * threads,
            _ if self.count() > chain && chain > 1 => threads * chain,
            (None, None) => 8 * threads,
            (None, Some(_)) => threads,
        };
        let (mut first, mut seconds, mut carried) = (members.start, 0.0, None);
        while first < members.end {
            let (started, end) = (
                Instant::now(),
                members.end.min(first + block.min(largest_block)),
            );
            let shared = Block {
                next: AtomicU64::new(first),
                end,
                whole: &members,
                begun: AtomicU64::new(first - members.start),
            };
            let work = |_| {
                let mut worker = Worker::new(self, &shared, observer);
                let last = self
                    .chain()
                    .and_then(|length| worker.run_chains(length, &carried));
                if let Some(level) = level {
                    lanes::run(level, &self.largest, &mut worker);
                }
                while let Some(member) = worker.next_member() {
                    worker.run_singly(member);
                }
                (worker.outcomes, last)
            };
            let (shares, lasts): (Vec<Vec<Outcome>>, Vec<_>) = (0..threads.min(end - first)
                as usize)
                .into_par_iter()
                .with_max_len(1)
                .map(work)
                .unzip();
            carried = lasts.into_iter().flatten().next();
            seconds += started.elapsed().as_secs_f64();
            let kept = shares
                .iter()
                .flatten()
                .map(|outcome| outcome.rows.0.len() as u64);
            let most_kept = kept.max().unwrap_or(0).max(1);
            largest_block = largest_block.min(KEPT_NUMBERS / most_kept).max(threads);
            if started.elapsed().as_secs_f64() < BLOCK_SECONDS {
                block = (8 * block).min(largest_block);
            }
            let mut outcomes: Vec<&Outcome> = shares.iter().flatten().collect();
            outcomes.sort_by_key(|outcome| outcome.member);
            for outcome in outcomes {
                // After a cancellation there can be gaps, and the rows end at the first.
                if outcome.member == first {
                    (first >= wanted).then(|| visit(outcome)).transpose()?;
                    first += 1;
                }
            }
            if first < end {
                break;
            }
        }
        Ok(seconds)
    }
}
