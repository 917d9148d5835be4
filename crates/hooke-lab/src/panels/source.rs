//! The whole scene as text, to be edited while it runs.

use std::time::Duration;

use eframe::egui::{RichText, ScrollArea, TextBuffer, TextEdit, Ui};
use hooke::{Draft, Ensemble, SceneError};

use super::Action;
use super::formulas::{PAUSE, marked};
use crate::session::Experiment;

/// Laying out more would hold up every frame.
const LONGEST: usize = 100_000;

#[derive(Default)]
pub struct Source {
    text: String,
    /// The experiment's revision that the text came from.
    revision: Option<u64>,
    /// What has been typed and has not taken effect, and since when.
    pending: Option<(Result<Draft, SceneError>, f64)>,
}

impl Source {
    pub fn show(&mut self, ui: &mut Ui, experiment: &Experiment, actions: &mut Vec<Action>) {
        if self.pending.is_none()
            && self.revision.replace(experiment.revision) != Some(experiment.revision)
        {
            self.text = experiment
                .draft()
                .to_toml()
                .unwrap_or_else(|error| format!("# {}", error.message()));
        }
        if self.text.len() > LONGEST && self.pending.is_none() {
            return drop(
                ui.label("This scene is too long to edit here. Save it, and use a text editor."),
            );
        }
        let mistake = self
            .pending
            .as_ref()
            .and_then(|pending| pending.0.as_ref().err());
        match mistake {
            Some(mistake) => ui.label(
                RichText::new(mistake.message())
                    .small()
                    .color(ui.visuals().error_fg_color),
            ),
            None => ui.label(
                RichText::new("A change takes effect after a pause in the typing.")
                    .small()
                    .weak(),
            ),
        };
        let (wrong, now) = (
            mistake.and_then(SceneError::origin),
            ui.input(|input| input.time),
        );
        let mut layouter = |ui: &Ui, text: &dyn TextBuffer, width: f32| {
            ui.fonts_mut(|fonts| fonts.layout_job(marked(ui, text.as_str(), wrong.clone(), width)))
        };
        let editor = TextEdit::multiline(&mut self.text)
            .id_salt("source")
            .desired_width(f32::INFINITY)
            .layouter(&mut layouter);
        if ScrollArea::vertical()
            .auto_shrink(false)
            .show(ui, |ui| ui.add(editor))
            .inner
            .changed()
        {
            let draft = experiment
                .draft()
                .rewritten(&self.text)
                .and_then(|draft| Ensemble::new(&draft).map(|_| draft));
            self.pending = Some((draft, now));
            ui.ctx().request_repaint();
        }
        if let Some((Ok(draft), _)) = self
            .pending
            .take_if(|(draft, since)| draft.is_ok() && now - *since >= PAUSE)
        {
            actions.push(Action::Rewrite(draft));
        } else if self.pending.is_some() {
            ui.ctx()
                .request_repaint_after(Duration::from_secs_f64(PAUSE));
        }
    }
}
