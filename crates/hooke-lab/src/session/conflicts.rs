//! What a change of some keys does to the rest of a scene.

use hooke::internal::{self, Allowed, Form, Plot, round_step};
use hooke::{Draft, Ensemble, Scene, SceneError};

use super::Change;
use crate::words;

/// So many keys may give way to one change.
const MOST_DROPPED: usize = 8;

/// A draft, and what it was found to be.
pub struct Checked {
    pub draft: Draft,
    pub ensemble: Ensemble,
    /// What had to give way, for the user.
    pub losses: Vec<String>,
}

impl Checked {
    pub fn new(draft: Draft) -> Result<Self, SceneError> {
        Ok(Self {
            ensemble: Ensemble::new(&draft)?,
            draft,
            losses: Vec::new(),
        })
    }

    /// Only a new count or choice makes other keys give way, such as a list with a value for each
    /// bead. Any other conflict is an error. `speed` is the lab's.
    pub fn after(
        changes: &[Change],
        old: &Draft,
        scene: &Scene,
        speed: f64,
    ) -> Result<Self, SceneError> {
        let mut draft = old.clone();
        apply(&mut draft, changes)?;
        let is_changed = |start: &str| changes.iter().any(|change| change.0.starts_with(start));
        let controls = internal::controls(scene).iter();
        let changed: Vec<_> = controls
            .filter(|control| changes.iter().any(|c| c.0 == control.path))
            .collect();
        let tags = changed.iter().filter_map(|control| match control.key.form {
            Form::Choice(tag, _) => Some(format!("{}.{tag}", control.path)),
            _ => None,
        });
        let tags: Vec<String> = tags.collect();
        let is_count = changed
            .iter()
            .any(|control| matches!(control.key.allowed(), Allowed::Whole(..)));
        let (mut outcome, mut has_lost_plots) = (Self::new(draft.clone()), false);
        let first_error = outcome.as_ref().err().cloned();
        for _ in 0..MOST_DROPPED {
            let at_fault = outcome.as_ref().err().and_then(SceneError::key);
            match at_fault.filter(|key| !is_changed(key)) {
                // Typed equations have no default step, and a method is chosen before its step.
                Some(key) if key.ends_with(".dt") && !scene.has_default_step() => {
                    draft.set_number("solver.dt", round_step(speed / 1000.0))?;
                }
                Some(key) if key.starts_with("model.") && (is_count || !tags.is_empty()) => {
                    draft.unset(key)?;
                }
                Some(key) if key.starts_with("view.plots") && is_changed("model.") => {
                    draft.set("view.plots", "[]")?;
                    has_lost_plots = true;
                }
                _ => break,
            }
            outcome = Self::new(draft.clone());
        }
        let mut checked = outcome.map_err(|last| first_error.unwrap_or(last))?;
        let differences = internal::changes(old, &checked.draft).into_iter();
        let dropped = differences.filter(|(key, value)| {
            value.is_none() && key.starts_with("model.") && !is_changed(key) && !tags.contains(key)
        });
        let dropped: Vec<String> = dropped.map(|change| change.0).collect();
        let plots = |scene: &Scene| internal::view(scene).plots.len();
        has_lost_plots |= is_changed("model.") && plots(checked.ensemble.scene()) < plots(scene);
        if has_lost_plots {
            checked = checked.with_plots_like(&internal::view(scene).plots)?;
        }
        let of_keys =
            (!dropped.is_empty()).then(|| format!("This change drops {}.", dropped.join(", ")));
        let of_keys = of_keys.map(|text| words::without_keys(&text, scene));
        checked.losses.splice(..0, of_keys);
        Ok(checked)
    }

    /// A plot of what the model has lost shows the usual quantity instead.
    fn with_plots_like(mut self, old: &[Plot]) -> Result<Self, SceneError> {
        let (scene, mut plots, mut losses) = (self.ensemble.scene(), Vec::new(), Vec::new());
        for plot in old {
            let title = plot.instrument.title();
            let Ok(usual) = internal::usual_plot(scene, plot.instrument) else {
                losses.push(format!(
                    "\"{title}\" cannot measure this model, and is closed."
                ));
                continue;
            };
            let mut plot = plot.clone();
            let across = plot
                .x
                .iter_mut()
                .zip(&usual.x)
                .chain(plot.when.iter_mut().zip(&usual.when));
            for (own, usual) in across.chain(plot.y.iter_mut().zip(usual.y.iter().cycle())) {
                if scene.quantity(&own.name).is_err() {
                    losses.push(format!(
                        "\"{title}\" shows {} in place of {}.",
                        usual.name, own.name
                    ));
                    own.clone_from(usual);
                }
            }
            plot.y.dedup();
            plots.push(plot);
        }
        self.draft.set("view.plots", &Plot::list_to_toml(&plots))?;
        Ok(Self {
            losses,
            ..Self::new(self.draft)?
        })
    }
}

pub fn apply(draft: &mut Draft, changes: &[Change]) -> Result<(), SceneError> {
    changes.iter().try_for_each(|(key, value)| match value {
        Some(value) => draft.set(key, value),
        None => draft.unset(key),
    })
}
