//! Changing an experiment while it runs.

use glam::DVec3;
use hooke::internal::{self, MOST_RACERS};
use hooke::picture::Picture;
use hooke::{Draft, Ensemble, Modes, SceneError, Simulation};

use super::conflicts::Checked;
use super::experiment::{ViewEdits, shown_members};
use super::{Change, Experiment, Member};

/// A pose of more numbers is not written into the scene.
const LARGEST_POSE: usize = 10_000;
/// A motion that a method has spoilt is beyond use if it lies so many sizes outside its box, or has
/// so many times its first size.
const FAR_OUTSIDE: f64 = 0.7;
const FAR_LARGER: f64 = 10.0;
/// In sizes of the picture.
const SWING_OF_A_MODE: f64 = 0.06;

/// What a new scene leaves of the old one's motion.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ChangeScope {
    /// All of it: only the instruments or the layout differ.
    Instruments,
    Method,
    Model,
}

impl ChangeScope {
    pub fn of(changes: &[Change]) -> Self {
        let keys = || changes.iter().map(|change| change.0.as_str());
        let is_of_looks = |key: &str| {
            key.starts_with("view.plots")
                || ["view.side_by_side", "view.degrees", "title", "description"].contains(&key)
                || key.starts_with("view.sliders")
        };
        match keys().all(is_of_looks) {
            true => Self::Instruments,
            false if keys().any(|key| key.starts_with("model.")) => Self::Model,
            false => Self::Method,
        }
    }
}

impl Experiment {
    fn with_keys<'a>(&self, keys: impl Iterator<Item = (&'a String, &'a String)>) -> Draft {
        let mut draft = self.draft.clone();
        // An edit in the view names a key that the model itself gave.
        keys.for_each(|(key, value)| _ = draft.set(key, value));
        draft
    }

    /// Its scene with all the user's changes.
    pub fn draft(&self) -> Draft {
        let ViewEdits { keys, pose } = &self.view_edits;
        let pose = pose.iter().flatten().map(|(key, value)| (key, value));
        self.with_keys(keys.iter().chain(pose))
    }

    /// The same, as TOML. A pose that the scene cannot start from is left out.
    pub fn text(&mut self) -> Result<String, SceneError> {
        if self.view_edits == ViewEdits::default() {
            return internal::to_toml(&self.draft, self.scene());
        }
        self.draft().to_toml().or_else(|_| {
            self.view_edits.pose.iter_mut().for_each(Vec::clear);
            self.draft().to_toml()
        })
    }

    /// Whether it has been posed in a way that its text does not hold.
    pub fn leaves_out_pose(&self) -> bool {
        self.view_edits.pose.as_ref().is_some_and(Vec::is_empty)
    }

    /// Forgets the edits in the view. Returns whether it had been posed.
    pub(super) fn drop_view_edits(&mut self) -> bool {
        std::mem::take(&mut self.view_edits).pose.is_some()
    }

    /// Its scene as it would be after these changes.
    pub fn changed(&self, changes: &[Change]) -> Result<Checked, SceneError> {
        Checked::after(changes, &self.draft, self.scene(), self.speed)
    }

    /// Whether its method has taken the motion so far that no other should go on from there.
    pub(super) fn has_blown_up(&self) -> bool {
        let is_suspect = !self.scene().warnings().is_empty() || self.energy_warning().is_some();
        let is_far_outside = || {
            let (mut picture, bounds) = (Picture::default(), self.bounds());
            self.leader().draw(&mut picture);
            picture
                .handles
                .iter()
                .map(|handle| DVec3::from(handle.at))
                .any(|at| {
                    let nearest = at.clamp(bounds.low.into(), bounds.high.into());
                    at.distance(nearest) > FAR_OUTSIDE * self.size()
                })
        };
        !self.is_race()
            && is_suspect
            && self.frame.map_or_else(is_far_outside, |_| {
                self.size() > FAR_LARGER * self.first_size
            })
    }

    /// Returns false if the motion could not be carried over, and needs a reset.
    pub(super) fn adopt(
        &mut self,
        Checked {
            draft, ensemble, ..
        }: Checked,
        scope: ChangeScope,
        clock: f64,
    ) -> Result<bool, SceneError> {
        self.scenes = shown_members(&ensemble)?;
        let (was_race, size) = (self.is_race(), self.leader().state().len());
        let old = std::mem::replace(&mut self.ensemble, ensemble);
        let [before, now] = [old.scene(), self.ensemble.scene()].map(internal::view);
        if before.skips_waiting != now.skips_waiting {
            self.skips_waiting = now.skips_waiting;
        }
        let has_new_speed = before.speed != now.speed;
        self.follow_racers(&internal::view(old.scene()).race);
        (self.draft, self.revision) = (draft, self.revision + 1);
        if scope == ChangeScope::Instruments {
            self.track_plots();
            return Ok(true);
        }
        self.may_take_long_steps = false;
        // A race is fair only from a common start.
        if was_race || self.is_race() || self.carry_on(clock).is_none() {
            return Ok(false);
        }
        if has_new_speed {
            self.speed = internal::speed(self.scene());
        }
        if self.leader().state().len() != size {
            self.view_edits.pose = None;
        }
        if scope == ChangeScope::Model {
            self.members
                .iter_mut()
                .for_each(|member| member.trail = Default::default());
            self.find_frame(None);
        } else {
            self.fresh_starts += 1;
        }
        Ok(true)
    }

    /// Racers keep their colours, and the focus, when one of them leaves.
    fn follow_racers(&mut self, old: &[internal::Settings]) {
        let new = &internal::view(self.ensemble.scene()).race;
        let differs = |&index: &usize| {
            let key = |racer: &internal::Settings| {
                (racer.method, racer.dt.to_bits(), racer.rtol.to_bits())
            };
            new.get(index).map(key) != old.get(index).map(key)
        };
        if let Some(left) = (0..old.len())
            .find(differs)
            .filter(|_| new.len() < old.len())
        {
            self.colors.remove(left);
            self.focus -= usize::from(self.focus > left);
        }
        let unused: Vec<usize> = (0..MOST_RACERS)
            .filter(|color| !self.colors.contains(color))
            .collect();
        self.colors.extend(unused);
        self.colors.truncate(new.len());
        self.focus = self.focus.min(new.len().saturating_sub(1));
    }

    pub(super) fn edit_in_view(&mut self, key: String, value: String, clock: f64) {
        if self.view_edits.keys.insert(key, value.clone()) != Some(value) {
            self.revision += 1;
            self.carry_on(clock);
        }
    }

    /// Moves the members over to the present scenes, with the edits in the view, if they can be.
    pub(super) fn carry_on(&mut self, clock: f64) -> Option<()> {
        let keys = &self.view_edits.keys;
        let scenes = match keys.is_empty() {
            true => self.scenes.clone(),
            false => shown_members(&Ensemble::new(&self.with_keys(keys.iter())).ok()?).ok()?,
        };
        if scenes.len() != self.members.len()
            || (!self.is_race() && self.members.iter().any(Member::has_ended))
        {
            return None;
        }
        for (member, scene) in self
            .members
            .iter_mut()
            .zip(&scenes)
            .filter(|(member, _)| !member.has_ended())
        {
            member.replace(member.simulation.carried_over(scene)?);
        }
        (self.scenes_taken, self.has_old_scenes) = (self.scenes_taken + 1, false);
        self.anchor = (
            self.anchor.0.max(clock).max(self.clock_at(self.time())),
            self.time(),
        );
        self.restart_sampling();
        Some(())
    }

    /// Strikes every member alike.
    pub(super) fn strike(&mut self, part: usize, clock: f64) {
        let size = self.leader().state().len();
        let alike = self
            .members
            .iter_mut()
            .filter(|own| own.simulation.state().len() == size);
        alike.for_each(|member| member.simulation_mut().strike(part));
        self.anchor = (clock, self.time());
        self.restart_sampling();
    }

    /// How far to move it along a mode, for a motion that is easily seen and still small.
    pub(super) fn visible_size(&self, modes: &Modes, mode: usize) -> f64 {
        const NUDGE: f64 = 1e-4;
        let [rest, nudged] = [0.0, NUDGE].map(|size| {
            let (mut copy, mut picture) = (self.leader().fork(), Picture::default());
            internal::start_mode(&mut copy, modes, mode, size);
            picture.frame = self.drawing_frame();
            copy.draw(&mut picture);
            picture.handles
        });
        let gaps = rest.iter().zip(&nudged);
        let farthest = gaps
            .map(|(a, b)| DVec3::from(a.at).distance(b.at.into()))
            .fold(0.0, f64::max);
        let size = SWING_OF_A_MODE * self.size() * NUDGE / farthest;
        if size.is_finite() { size } else { 0.1 }
    }

    /// Poses the leader. The other members, which are at their start, keep their differences from it.
    pub(super) fn pose(&mut self, pose: impl FnOnce(&mut Simulation), clock: f64) {
        let start = if self.members.len() > 1 {
            self.leader().state().to_vec()
        } else {
            Vec::new()
        };
        let Some((leader, others)) = self.members.split_first_mut() else {
            return;
        };
        pose(leader.simulation_mut());
        leader.trail = Default::default();
        let posed = leader.simulation.state();
        for other in others
            .iter_mut()
            .filter(|other| other.simulation.state().len() == posed.len())
        {
            other.simulation_mut().edit(|state| {
                (0..state.len()).for_each(|i| state[i] = posed[i] + (state[i] - start[i]))
            });
        }
        let can_be_written =
            !self.scene().is_ensemble() && self.leader().state().len() <= LARGEST_POSE;
        let keys = can_be_written.then(|| internal::start_keys(self.leader()));
        (self.view_edits.pose, self.revision) = (Some(keys.unwrap_or_default()), self.revision + 1);
        self.anchor = (clock, self.time());
        self.restart_sampling();
    }
}
