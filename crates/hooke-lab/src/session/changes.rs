//! Changing an experiment while it runs.

use hooke::internal::{self, round_step};
use hooke::picture::Point;
use hooke::{Draft, Ensemble, SceneError};

use super::experiment::shown_members;
use super::{Change, Experiment, Member};

/// A draft, and what it was found to be.
pub type Checked = (Draft, Ensemble);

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
        match keys().all(|key| key.starts_with("view.plots") || key == "view.side_by_side") {
            true => Self::Instruments,
            false if keys().any(|key| key.starts_with("model.")) => Self::Model,
            false => Self::Method,
        }
    }
}

impl Experiment {
    /// Its scene with all the user's changes.
    pub fn draft(&self) -> Draft {
        let mut draft = self.draft.clone();
        // An edit in the view names a key that the model itself gave.
        self.view_edits
            .iter()
            .for_each(|(key, value)| _ = draft.set(key, value));
        draft
    }

    /// Its scene as it would be after these changes.
    pub fn changed(&self, changes: &[Change]) -> Result<Checked, SceneError> {
        let mut draft = self.draft.clone();
        for (key, value) in changes {
            match value {
                Some(value) => draft.set(key, value)?,
                None => draft.unset(key)?,
            }
        }
        let first = match Ensemble::new(&draft) {
            Ok(ensemble) => return Ok((draft, ensemble)),
            Err(error) => error,
        };
        let is_changed = |start: &str| changes.iter().any(|change| change.0.starts_with(start));
        let mut error = first.clone();
        for _ in 0..4 {
            match error.key().filter(|key| !is_changed(key)) {
                // Typed equations have no default step, and a method is chosen before its step.
                Some(key) if key.ends_with(".dt") && !self.scene().has_default_step() => {
                    draft.set_number("solver.dt", round_step(self.rate().abs() / 1000.0))?;
                }
                // What the change has outdated, such as a list with one value for each bead, is
                // taken out.
                Some(key) if key.starts_with("model.") && is_changed("model.") => {
                    draft.unset(key)?
                }
                Some(key) if key.starts_with("view.plots") && is_changed("model.") => {
                    draft.unset("view.plots")?
                }
                _ => break,
            }
            match Ensemble::new(&draft) {
                Ok(ensemble) => return Ok((draft, ensemble)),
                Err(next) => error = next,
            }
        }
        Err(first)
    }

    /// Returns false if the motion could not be carried over, and needs a reset.
    pub(super) fn adopt(
        &mut self,
        (draft, ensemble): Checked,
        scope: ChangeScope,
        clock: f64,
    ) -> Result<bool, SceneError> {
        if scope != ChangeScope::Instruments {
            self.scenes = shown_members(&ensemble)?;
        }
        let was_race = self.is_race();
        if internal::view(ensemble.scene()).skips_waiting
            != internal::view(self.scene()).skips_waiting
        {
            self.skips_waiting = internal::view(ensemble.scene()).skips_waiting;
        }
        (self.draft, self.ensemble, self.revision) = (draft, ensemble, self.revision + 1);
        if scope == ChangeScope::Instruments {
            self.track_plots();
            return Ok(true);
        } else if scope == ChangeScope::Model {
            self.members
                .iter_mut()
                .for_each(|member| member.trail.clear());
        }
        // A race is fair only from a common start.
        let is_carried = !was_race && !self.is_race() && self.carry_on(clock).is_some();
        if is_carried && scope == ChangeScope::Model {
            self.find_frame(None);
        }
        Ok(is_carried)
    }

    pub(super) fn edit_in_view(&mut self, key: String, value: String, clock: f64) {
        if self.view_edits.insert(key, value.clone()) != Some(value) {
            self.revision += 1;
            self.carry_on(clock);
        }
    }

    /// Moves the members over to the present scenes, with the edits in the view, if they can be.
    fn carry_on(&mut self, clock: f64) -> Option<()> {
        let scenes = match self.view_edits.is_empty() {
            true => self.scenes.clone(),
            false => shown_members(&Ensemble::new(&self.draft()).ok()?).ok()?,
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
        self.anchor = (
            self.anchor.0.max(clock).max(self.clock_at(self.time())),
            self.time(),
        );
        self.restart_sampling();
        Some(())
    }

    /// Holds the leader by a part. The other members keep the differences from it that they started
    /// with.
    pub(super) fn pose(&mut self, part: usize, target: Point, clock: f64) {
        if self.members.len() > 1 || self.has_ended() {
            self.start_members();
        }
        let start = if self.members.len() > 1 {
            self.leader().state().to_vec()
        } else {
            Vec::new()
        };
        let Some((leader, others)) = self.members.split_first_mut() else {
            return;
        };
        leader
            .simulation_mut()
            .pose(part, self.frame.unwrap_or_default().unstretched(target));
        leader.trail.clear();
        let posed = leader.simulation.state();
        for other in others
            .iter_mut()
            .filter(|other| other.simulation.state().len() == posed.len())
        {
            other.simulation_mut().edit(|state| {
                (0..state.len()).for_each(|i| state[i] = posed[i] + (state[i] - start[i]))
            });
        }
        self.anchor = (clock, self.time());
        self.restart_sampling();
    }
}
