//! What the lab runs, apart from how it is shown: some experiments on one clock.

mod analysis;
mod background;
mod cadence;
mod changes;
mod conflicts;
mod experiment;
mod history;
mod job;
mod member;
mod moment;
mod readings;
mod run_ahead;
mod seeking;
#[cfg(test)]
mod tests;
mod timeline;
mod trail;

use std::time::Duration;

pub use analysis::AnalysisResult;
use changes::ChangeScope;
use conflicts::Checked;
pub use conflicts::apply as apply_changes;
pub use experiment::Experiment;
pub use history::{History, MOST_READINGS, Reading};
use hooke::internal;
use hooke::picture::Point;
use hooke::{BuiltIn, Draft, Modes, Scene, SceneError};
pub use job::Job;
pub use member::Member;
use timeline::Timeline;
pub use trail::Trail;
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
    drag: Option<SliderDrag>,
    timeline: Timeline,
    /// While it looks back, the reading of the clock that it is at or bound for.
    sought: Option<f64>,
}

/// Each change of one drag is made to the scene as it was before the first, so that what a value on
/// the way has dropped comes back.
struct SliderDrag {
    experiment: usize,
    keys: Vec<String>,
    before: (Draft, Scene),
}

/// What a change has done beside what was asked.
#[derive(Debug, Default)]
pub struct SideEffects {
    /// Sentences on the keys and plots that gave way.
    pub losses: Vec<String>,
    /// If so, the motion has started again.
    pub had_blown_up: bool,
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
            drag: None,
            timeline: Timeline::default(),
            sought: None,
        })
    }

    pub fn clock(&self) -> f64 {
        self.clock
    }

    pub fn reset(&mut self) {
        let all = self.experiments.iter_mut();
        all.for_each(|experiment| experiment.earlier.clear());
        self.restart();
    }

    /// As `reset`, but an earlier run stays, for comparison.
    pub fn restart(&mut self) {
        self.forget_past();
        self.clock = 0.0;
        self.experiments.iter_mut().for_each(Experiment::reset);
    }

    /// Plays so many real seconds, or as much of them as `budget` allows. What is left over is
    /// dropped, so a slow machine runs slowly and never falls behind.
    pub fn play(&mut self, seconds: f64, budget: Duration) -> FrameWork {
        self.go_on();
        let clock = self.clock + seconds.min(LONGEST_FRAME) * self.speed;
        let work = self.recording(|session| session.run_to(clock, budget));
        FrameWork {
            wanted: seconds * self.speed,
            ..work
        }
    }

    /// Takes one step of an experiment's method, and brings the others along.
    pub fn step(&mut self, leader: usize, budget: Duration) {
        self.is_playing = false;
        self.go_on();
        self.recording(|session| {
            let clock = session.experiments[leader].step();
            clock.map(|clock| session.run_to(clock, budget))
        });
    }

    /// Puts what `advance` passes over on the timeline.
    fn recording<T>(&mut self, advance: impl FnOnce(&mut Self) -> T) -> T {
        if self.experiments.iter().all(Experiment::has_ended) {
            return advance(self);
        }
        self.timeline.note(self.clock, &self.experiments);
        let outcome = advance(self);
        self.timeline.extend_to(self.clock);
        outcome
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
    pub fn apply(&mut self, index: usize, changes: &[Change]) -> Result<SideEffects, SceneError> {
        let experiment = &self.experiments[index];
        let keys: Vec<String> = changes.iter().map(|change| change.0.clone()).collect();
        self.drag
            .take_if(|drag| drag.experiment != index || drag.keys != keys);
        let (draft, scene) = &self
            .drag
            .get_or_insert_with(|| SliderDrag {
                experiment: index,
                keys,
                before: (experiment.draft.clone(), experiment.scene().clone()),
            })
            .before;
        let checked = Checked::after(changes, draft, scene, experiment.speed)?;
        self.adopt(index, checked, ChangeScope::of(changes), false)
    }

    /// The next change is not part of the same drag.
    pub fn end_drag(&mut self) {
        self.drag = None;
    }

    /// As `apply`, for a scene whose text has been edited. A mistake in it changes nothing.
    pub fn rewrite(&mut self, index: usize, draft: Draft) -> Result<SideEffects, SceneError> {
        let (checked, experiment) = (Checked::new(draft)?, &mut self.experiments[index]);
        // The order of a typed model's names is no key.
        let [old, new] =
            [experiment.scene(), checked.ensemble.scene()].map(|scene| scene.names().take(10_000));
        let scope = match old.eq(new) {
            true => ChangeScope::of(&internal::changes(&experiment.draft(), &checked.draft)),
            false => ChangeScope::Model,
        };
        let was_posed = experiment.drop_view_edits();
        self.drag = None;
        self.adopt(index, checked, scope, was_posed)
    }

    fn adopt(
        &mut self,
        index: usize,
        mut checked: Checked,
        scope: ChangeScope,
        must_restart: bool,
    ) -> Result<SideEffects, SceneError> {
        if scope != ChangeScope::Instruments {
            self.begin_edit();
        }
        let experiment = &mut self.experiments[index];
        let size = experiment.leader().state().len();
        let effects = SideEffects {
            losses: std::mem::take(&mut checked.losses),
            had_blown_up: scope != ChangeScope::Instruments && experiment.has_blown_up(),
        };
        if !experiment.adopt(checked, scope, self.clock)? || must_restart || effects.had_blown_up {
            self.restart();
        }
        // The parts and the plots of one size mean nothing at another.
        if self.experiments[index].leader().state().len() != size {
            self.experiments[index].earlier.clear();
            self.forget_past();
        }
        Ok(effects)
    }

    /// Takes in the steps that were still under way at a pause. Returns whether any still are.
    pub fn collect(&mut self) -> bool {
        self.experiments
            .iter_mut()
            .fold(false, |is_busy, experiment| experiment.collect() | is_busy)
    }

    /// Puts another scene in an experiment's place.
    pub fn replace(&mut self, index: usize, draft: Draft) -> Result<(), SceneError> {
        (self.experiments[index], self.drag) = (Experiment::new(draft)?, None);
        self.reset();
        self.is_playing = true;
        Ok(())
    }

    /// Drags a part of an experiment to a point, or lets go.
    pub fn drag(&mut self, index: usize, grab: Option<(usize, Point)>) {
        if grab.is_none() && !self.experiments[index].members[0].is_held() {
            return;
        }
        self.begin_edit();
        let experiment = &mut self.experiments[index];
        let relocation = grab.and_then(|(part, target)| {
            internal::move_obstacle(experiment.leader().scene(), part, target)
        });
        match (relocation, grab) {
            (Some((key, value)), _) => experiment.edit_in_view(key, value, self.clock),
            (None, Some((part, target))) if !experiment.leader().is_pulled() => {
                let target = experiment.drawing_frame().unstretched(target);
                self.pose(index, |simulation| simulation.pose(part, target));
            }
            _ => {
                // What runs ahead knows nothing of the pull.
                if experiment.members[0].is_held() && grab.is_none() {
                    experiment.analyses.clear();
                }
                experiment
                    .members
                    .iter_mut()
                    .for_each(|member| member.hold(grab));
            }
        }
    }

    fn pose(&mut self, index: usize, pose: impl FnOnce(&mut hooke::Simulation)) {
        let experiment = &mut self.experiments[index];
        let starts_again = experiment.members.len() > 1 || experiment.has_ended();
        if starts_again {
            experiment.start_members();
        }
        experiment.pose(pose, self.clock);
        if starts_again {
            self.forget_past();
        }
    }

    /// Lets an experiment go from rest in one of its modes.
    pub fn start_mode(&mut self, index: usize, modes: &Modes, mode: usize) {
        self.begin_edit();
        let size = self.experiments[index].visible_size(modes, mode);
        self.pose(index, |own| internal::start_mode(own, modes, mode, size));
        self.experiments[index].find_frame(None);
        self.is_playing = true;
    }

    /// Jumps to an experiment's next earthquake.
    pub fn skip_waiting(&mut self, index: usize) {
        self.begin_edit();
        self.experiments[index].skip_waiting();
    }

    pub fn always_skip_waiting(&mut self, index: usize, skips: bool) {
        self.begin_edit();
        self.experiments[index].skips_waiting = skips;
    }

    /// With `pins`, a part that can be pinned is pinned or freed, and one that can be struck is
    /// struck. Any other gets the probe, or loses it.
    pub fn click(&mut self, index: usize, (member, part): (usize, usize), pins: bool) {
        let leader = self.experiments[index].leader();
        let pin = internal::toggle_pin(leader.scene(), part).filter(|_| pins);
        let strikes = pins && leader.can_be_struck();
        if pin.is_some() || strikes {
            self.begin_edit();
        }
        let experiment = &mut self.experiments[index];
        match pin {
            Some((key, value)) => experiment.edit_in_view(key, value, self.clock),
            None if strikes => experiment.strike(part, self.clock),
            None => {
                let focus = if experiment.is_race() { member } else { 0 };
                let was_probed = (experiment.focus, experiment.probe) == (focus, Some(part));
                (experiment.focus, experiment.probe) = (focus, Some(part).filter(|_| !was_probed));
            }
        }
    }
}
