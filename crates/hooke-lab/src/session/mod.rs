//! What the lab runs, apart from how it is shown: some experiments on one clock.

mod analysis;
mod changes;
mod experiment;
mod history;
mod member;
mod task;
#[cfg(test)]
mod tests;

use std::time::Duration;

pub use analysis::AnalysisResult;
use changes::ChangeScope;
pub use experiment::{Experiment, SAMPLES_A_SECOND};
pub use history::{History, MOST_READINGS, Reading};
use hooke::internal;
use hooke::picture::Point;
use hooke::{BuiltIn, Draft, Ensemble, SceneError};
pub use member::Member;
use web_time::Instant;

/// A longer gap between frames, as when the window was hidden, is not made up for.
const LONGEST_FRAME: f64 = 0.25;

/// A key and its new value, or none to take it out.
pub type Change = (String, Option<String>);

pub struct Session {
    pub experiments: Vec<Experiment>,
    pub is_playing: bool,
    pub speed: f64,
    /// Real seconds of play, each counted `speed` times.
    clock: f64,
}

/// What one frame got done.
#[derive(Clone, Copy, Default)]
pub struct FrameWork {
    pub steps: u64,
    /// The clock's advance, and what it should have been.
    pub advance: f64,
    pub wanted: f64,
}

impl Session {
    pub fn new(drafts: Vec<Draft>) -> Result<Self, SceneError> {
        let drafts = if drafts.is_empty() {
            vec![BuiltIn::ALL[0].draft()]
        } else {
            drafts
        };
        let experiments = drafts
            .into_iter()
            .map(Experiment::new)
            .collect::<Result<_, _>>()?;
        Ok(Self {
            experiments,
            is_playing: true,
            speed: 1.0,
            clock: 0.0,
        })
    }

    pub fn reset(&mut self) {
        self.clock = 0.0;
        self.experiments.iter_mut().for_each(Experiment::reset);
    }

    /// Plays so many real seconds, or as much of them as `budget` allows. What is left over is
    /// dropped, so a slow machine runs slowly and never falls behind.
    pub fn play(&mut self, seconds: f64, budget: Duration) -> FrameWork {
        let work = self.run_to(self.clock + seconds.min(LONGEST_FRAME) * self.speed, budget);
        FrameWork {
            wanted: seconds * self.speed,
            ..work
        }
    }

    /// Takes one step of an experiment's method, and brings the others along.
    pub fn step(&mut self, leader: usize, budget: Duration) {
        self.is_playing = false;
        if let Some(clock) = self.experiments[leader].step() {
            self.run_to(clock, budget);
        }
    }

    fn run_to(&mut self, clock: f64, budget: Duration) -> FrameWork {
        let steps = |session: &Self| {
            session
                .experiments
                .iter()
                .map(Experiment::steps)
                .sum::<u64>()
        };
        let (from, steps_before, share) = (
            self.clock,
            steps(self),
            budget / self.experiments.len() as u32,
        );
        let reached = self
            .experiments
            .iter_mut()
            .map(|experiment| experiment.run_to(clock, Instant::now() + share));
        self.clock = reached.fold(clock, f64::min).max(from);
        FrameWork {
            steps: steps(self).saturating_sub(steps_before),
            advance: self.clock - from,
            wanted: clock - from,
        }
    }

    /// Changes an experiment's scene. The motion goes on from where it is, unless a key is about
    /// the start or the simulation has failed.
    pub fn apply(&mut self, index: usize, changes: &[Change]) -> Result<(), SceneError> {
        self.adopt(
            index,
            self.experiments[index].changed(changes)?,
            ChangeScope::of(changes),
        )
    }

    /// As `apply`, for a scene whose text has been edited. A mistake in it changes nothing.
    pub fn rewrite(&mut self, index: usize, draft: Draft) -> Result<(), SceneError> {
        let ensemble = Ensemble::new(&draft)?;
        self.experiments[index].view_edits.clear();
        self.adopt(index, (draft, ensemble), ChangeScope::Model)
    }

    fn adopt(
        &mut self,
        index: usize,
        checked: changes::Checked,
        scope: ChangeScope,
    ) -> Result<(), SceneError> {
        if !self.experiments[index].adopt(checked, scope, self.clock)? {
            self.reset();
        }
        Ok(())
    }

    /// Takes in the steps that were still under way at a pause. Returns whether any still are.
    pub fn collect(&mut self) -> bool {
        self.experiments
            .iter_mut()
            .fold(false, |is_busy, experiment| experiment.collect() | is_busy)
    }

    /// Puts another scene in an experiment's place.
    pub fn replace(&mut self, index: usize, draft: Draft) -> Result<(), SceneError> {
        self.experiments[index] = Experiment::new(draft)?;
        self.reset();
        self.is_playing = true;
        Ok(())
    }

    /// Drags a part of an experiment to a point, or lets go.
    pub fn drag(&mut self, index: usize, grab: Option<(usize, Point)>) {
        let experiment = &mut self.experiments[index];
        let relocation = grab.and_then(|(part, target)| {
            internal::move_obstacle(experiment.leader().scene(), part, target)
        });
        match (relocation, grab) {
            (Some((key, value)), _) => experiment.edit_in_view(key, value, self.clock),
            (None, Some((part, target))) if !experiment.leader().is_pulled() => {
                experiment.pose(part, target, self.clock)
            }
            _ => experiment
                .members
                .iter_mut()
                .for_each(|member| member.hold(grab)),
        }
    }

    /// With `pins`, a part that can be pinned is pinned or freed. Any other gets the probe, or
    /// loses it.
    pub fn click(&mut self, index: usize, part: usize, pins: bool) {
        let experiment = &mut self.experiments[index];
        match internal::toggle_pin(experiment.leader().scene(), part).filter(|_| pins) {
            Some((key, value)) => experiment.edit_in_view(key, value, self.clock),
            None => experiment.probe = Some(part).filter(|_| experiment.probe != Some(part)),
        }
    }
}
