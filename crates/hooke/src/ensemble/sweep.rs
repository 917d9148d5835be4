//! Running an ensemble's members across threads, a block at a time, so that memory does not grow with them.

use std::ops::Range;
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};

use hooke_simd::Level;
use rayon::prelude::*;
use web_time::Instant;

use super::lanes::{self, Feed};
use super::{Ensemble, Maker};
use crate::scene::key::Allowed;
use crate::watcher::Watcher;
use crate::{Energy, Run, Scene, SceneError, Status};

/// Blocks grow until one takes this long, or holds this many numbers.
const BLOCK_SECONDS: f64 = 1.0;
const BLOCK_NUMBERS: u64 = 1 << 19;

/// How one member of an ensemble ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// Its index in the ensemble.
    pub member: u64,
    /// Whether it finished, stopped or failed.
    pub status: Status,
    /// When it ended.
    pub time: f64,
    /// Its last good state, under [`Ensemble::names`]. A part that this member lacks is NaN.
    pub state: Vec<f64>,
    /// Its energy then.
    pub energy: Option<Energy>,
    /// Its values of [`Scene::measure_names`] then.
    pub measures: Vec<f64>,
    /// Why it failed, if it did.
    pub failure: Option<String>,
    /// Whether it ran in a SIMD lane, beside other members, which is several times quicker than running singly.
    pub ran_in_lane: bool,
}

/// One thread's share of a block. It takes members from a counter that all threads share.
pub struct Worker<'a> {
    ensemble: &'a Ensemble,
    maker: Maker<'a>,
    next: &'a AtomicU64,
    end: u64,
    /// All the members of the sweep, for its progress.
    whole: &'a Range<u64>,
    pub watcher: &'a dyn Watcher,
    /// Where members differ only in their start: one's scene, and the component that each varied key sets.
    common: Option<(Rc<Scene>, Vec<usize>)>,
    has_sought_common: bool,
    outcomes: Vec<Outcome>,
}

/// A member about to take a lane.
pub struct Entrant {
    pub member: u64,
    /// It may be that of a member with another start.
    pub scene: Rc<Scene>,
    pub start: Vec<f64>,
}

impl Worker<'_> {
    fn next_member(&mut self) -> Option<u64> {
        let member = self.next.fetch_add(1, Ordering::Relaxed);
        if member >= self.end || self.watcher.is_cancelled() {
            return None;
        }
        let (passed, count) = (member - self.whole.start, self.whole.end - self.whole.start);
        if passed.is_multiple_of(count / 4096 + 1) {
            self.watcher.report(passed as f64 / count as f64);
        }
        Some(member)
    }

    /// A member whose scene is not sound fails here.
    fn scene_of(&mut self, member: u64) -> Option<Scene> {
        let fail = |error: SceneError| {
            self.outcomes.push(Outcome {
                member,
                status: Status::Failed,
                time: self.ensemble.scene.start_time(),
                state: vec![f64::NAN; self.ensemble.largest.model.dimension()],
                energy: None,
                measures: Vec::new(),
                failure: Some(error.message().to_owned()),
                ran_in_lane: false,
            })
        };
        self.maker.member(member).map_err(fail).ok()
    }

    /// The next member whose scene is sound.
    pub fn next_entrant(&mut self) -> Option<Entrant> {
        loop {
            let member = self.next_member()?;
            if let Some(entrant) = self.by_its_start(member) {
                return Some(entrant);
            }
            let Some(scene) = self.scene_of(member).map(Rc::new) else { continue };
            if !std::mem::replace(&mut self.has_sought_common, true) {
                let components: Option<_> =
                    self.ensemble.keys().map(|key| scene.start_component(key)).collect();
                self.common = components.map(|components| (scene.clone(), components));
            }
            return Some(Entrant { member, start: scene.model.start(), scene });
        }
    }

    fn by_its_start(&self, member: u64) -> Option<Entrant> {
        let (scene, components) = self.common.as_ref()?;
        let mut start = scene.model.start();
        for (&component, value) in components.iter().zip(self.ensemble.values(member)) {
            start[component] = Allowed::Any.admits(value).then_some(value)?;
        }
        Some(Entrant { member, scene: scene.clone(), start })
    }

    pub fn run_alone(&mut self, member: u64) {
        let Some(scene) = &self.scene_of(member) else { return };
        let mut run = Run::new(scene).without_rows();
        run.follow(self.watcher, |_, _| true);
        let Some(status) = run.status() else { return };
        let (own, all) = (scene.model.names(), self.ensemble.largest.model.names());
        let (time, state) = (run.simulation().time(), run.simulation().state());
        let state = match own.len() == all.len() {
            true => state.to_vec(),
            false => {
                (0..all.len()).map(|i| own.index_of(&all.name(i)).map_or(f64::NAN, |i| state[i])).collect()
            }
        };
        let (energy, failure) = (run.simulation().energy(), run.failure().map(ToString::to_string));
        self.outcomes.push(Outcome {
            member,
            status,
            time,
            state,
            energy,
            measures: run.simulation().measures(),
            failure,
            ran_in_lane: false,
        });
    }

    pub fn deliver(&mut self, member: u64, scene: &Scene, status: Status, time: f64, state: Vec<f64>) {
        let energy = scene.energy(time, &state);
        let measures = scene.model.measures(&state);
        self.outcomes.push(Outcome {
            member,
            status,
            time,
            state,
            energy,
            measures,
            failure: None,
            ran_in_lane: true,
        });
    }
}

impl Ensemble {
    /// Runs these members across rayon's threads, and hands each one's outcome to `visit`, in order. A member
    /// that fails spoils no other. The results do not depend on the threads, or on how the members are divided.
    ///
    /// # Errors
    ///
    /// The first error that `visit` returns, which ends the sweep.
    pub fn sweep<E>(
        &self,
        members: Range<u64>,
        visit: impl FnMut(&Outcome) -> Result<(), E>,
    ) -> Result<(), E> {
        self.sweep_watched(members, &(), visit).map(drop)
    }

    /// As `sweep`. Returns the seconds spent on running members.
    #[doc(hidden)]
    pub fn sweep_watched<E>(
        &self,
        members: Range<u64>,
        watcher: &dyn Watcher,
        visit: impl FnMut(&Outcome) -> Result<(), E>,
    ) -> Result<f64, E> {
        let share =
            members.end.min(self.count()).saturating_sub(members.start) / rayon::current_num_threads() as u64;
        let has_lanes = lanes::can_serve(&self.largest) && lanes::are_worth(&self.largest, share);
        self.sweep_on(has_lanes.then(hooke_simd::level), members, watcher, visit)
    }

    /// With a level, members run in lanes of that instruction set.
    pub(super) fn sweep_on<E>(
        &self,
        level: Option<Level>,
        members: Range<u64>,
        watcher: &dyn Watcher,
        mut visit: impl FnMut(&Outcome) -> Result<(), E>,
    ) -> Result<f64, E> {
        let members = members.start..members.end.min(self.count());
        let threads = rayon::current_num_threads() as u64;
        let largest_block = (BLOCK_NUMBERS / (self.largest.model.dimension() as u64 + 12)).max(threads);
        let mut block = threads * if level.is_some() { 256 } else { 8 };
        let (mut first, mut seconds) = (members.start, 0.0);
        while first < members.end {
            let (started, end) = (Instant::now(), members.end.min(first + block.min(largest_block)));
            let next = AtomicU64::new(first);
            let work = |_| {
                let (maker, outcomes) = (self.maker(), Vec::new());
                let mut worker = Worker {
                    ensemble: self,
                    maker,
                    next: &next,
                    end,
                    whole: &members,
                    watcher,
                    common: None,
                    has_sought_common: false,
                    outcomes,
                };
                if let (Some(level), Some(mechanism)) = (level, self.largest.model.mechanism()) {
                    mechanism.run_in_lanes(level, &mut Feed { worker: &mut worker, pattern: &self.largest });
                }
                while let Some(member) = worker.next_member() {
                    worker.run_alone(member);
                }
                worker.outcomes
            };
            let shares: Vec<Vec<Outcome>> =
                (0..threads.min(end - first) as usize).into_par_iter().with_max_len(1).map(work).collect();
            seconds += started.elapsed().as_secs_f64();
            if started.elapsed().as_secs_f64() < BLOCK_SECONDS {
                block = (8 * block).min(largest_block);
            }
            let mut outcomes: Vec<&Outcome> = shares.iter().flatten().collect();
            outcomes.sort_by_key(|outcome| outcome.member);
            for outcome in outcomes {
                // After a cancellation there can be gaps, and the rows end at the first.
                if outcome.member == first {
                    visit(outcome)?;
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
