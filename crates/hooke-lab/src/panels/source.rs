//! The whole scene as text, to be edited while it runs.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use eframe::egui::Frame;
use eframe::egui::text::CCursorRange;
use eframe::egui::{
    Align2, Id, Margin, Panel, RichText, ScrollArea, TextBuffer, TextEdit, TextStyle, Ui, pos2,
    vec2,
};
use hooke::{Draft, Ensemble, SceneError, internal};

use super::formulas::marked;
use crate::session::{Experiment, apply_changes};

/// Laying out more would hold up every frame.
pub const LONGEST_TO_EDIT: usize = 100_000;
/// Valid text takes effect after a pause this long, so that half of a change does not.
const PAUSE: f64 = 0.7;
const MESSAGE_HEIGHT: f32 = 76.0;
const NO_MODEL: &str = "A scene needs a model. Start with the line [model], and then \
    kind = \"pendulum\".";

pub struct Source {
    /// Each has its own, and so its own history of keystrokes to undo.
    id: Id,
    text: String,
    pending: Option<Pending>,
}

/// What has been typed, and has not taken effect.
struct Pending {
    /// The scene's text when the typing began. A file that never opened has none.
    base: Option<String>,
    outcome: Result<Draft, Mistake>,
    since: f64,
}

struct Mistake {
    message: String,
    bytes: Option<Range<usize>>,
}

impl From<SceneError> for Mistake {
    fn from(error: SceneError) -> Self {
        let line = error.line().map(|line| format!("Line {line}: "));
        Self {
            message: line.unwrap_or_default() + error.message(),
            bytes: error.origin(),
        }
    }
}

/// Whether it could be a scene, if its mistakes were corrected.
pub fn has_a_model(text: &str) -> bool {
    text.to_lowercase().contains("model") || text.contains("kind")
}

fn check(experiment: &Experiment, text: &str) -> Result<Draft, Mistake> {
    if !has_a_model(text) {
        return Err(Mistake {
            message: NO_MODEL.to_owned(),
            bytes: None,
        });
    }
    let draft = experiment.draft().rewritten(text)?;
    Ensemble::new(&draft)?;
    Ok(draft)
}

/// `typed`, with the changes from `base` to `present` too, where it has made none of its own.
fn merge(mut typed: Draft, base: &str, present: &str) -> Result<Draft, SceneError> {
    if base == present {
        return Ok(typed);
    }
    let base = typed.rewritten(base)?;
    let own = internal::changes(&base, &typed);
    let is_within =
        |inner: &str, outer: &str| format!("{inner}.").starts_with(&format!("{outer}."));
    let mut others = internal::changes(&base, &typed.rewritten(present)?);
    others.retain(|(key, _)| {
        !own.iter()
            .any(|own| is_within(key, &own.0) || is_within(&own.0, key))
    });
    apply_changes(&mut typed, &others)?;
    Ensemble::new(&typed).map(|_| typed)
}

impl Default for Source {
    fn default() -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Self {
            id: Id::unique(("source", COUNT.fetch_add(1, Ordering::Relaxed))),
            text: String::new(),
            pending: None,
        }
    }
}

impl Source {
    /// For a file that has a mistake. The experiment only stands in for it.
    pub fn of_unread(experiment: &Experiment, text: String) -> Self {
        let outcome = check(experiment, &text);
        let pending = Some(Pending {
            base: None,
            outcome,
            since: 0.0,
        });
        Self {
            text,
            pending,
            ..Self::default()
        }
    }

    pub fn is_pending(&self) -> bool {
        self.pending.is_some()
    }

    /// The text and what is wrong with it, if anything is.
    pub fn mistake(&self) -> Option<(&str, &str)> {
        let mistake = self.pending.as_ref()?.outcome.as_ref().err()?;
        Some((&self.text, &mistake.message))
    }

    pub fn discard(&mut self) {
        self.pending = None;
    }

    /// What has been typed, if it is valid and its pause is over by `now`. It keeps the changes
    /// that were made by other means meanwhile, which `present` has.
    pub fn take_due(&mut self, present: &str, now: f64) -> Option<Draft> {
        let is_due =
            |pending: &mut Pending| pending.outcome.is_ok() && now - pending.since >= PAUSE;
        let Pending {
            base,
            outcome,
            since,
        } = self.pending.take_if(is_due)?;
        let merged = merge(outcome.ok()?, base.as_deref().unwrap_or(present), present);
        let keep_pending = |error: SceneError| {
            let message = format!("It conflicts with a change made since: {}", error.message());
            let outcome = Err(Mistake {
                message,
                bytes: None,
            });
            self.pending = Some(Pending {
                base,
                outcome,
                since,
            });
        };
        merged.map_err(keep_pending).ok()
    }

    /// `present` is the scene's text.
    pub fn show(&mut self, ui: &mut Ui, experiment: &Experiment, present: &str) {
        if self.pending.is_none() && self.text != present {
            if present.len() > LONGEST_TO_EDIT {
                return drop(ui.label(
                    "This scene is too long to edit here. Save it, and use a text editor.",
                ));
            }
            present.clone_into(&mut self.text);
        }
        self.show_message(ui);
        if ScrollArea::vertical()
            .auto_shrink(false)
            .show(ui, |ui| self.show_text(ui))
            .inner
        {
            let base = self
                .pending
                .take()
                .map_or_else(|| Some(present.to_owned()), |old| old.base);
            let (outcome, since) = (check(experiment, &self.text), ui.input(|input| input.time));
            self.pending = Some(Pending {
                base,
                outcome,
                since,
            });
            ui.ctx().request_repaint();
        }
        if self
            .pending
            .as_ref()
            .is_some_and(|pending| pending.outcome.is_ok())
        {
            ui.ctx().request_repaint_after_secs(PAUSE as f32 / 4.0);
        }
    }

    /// It has a fixed height under the text, which therefore stays where it is.
    fn show_message(&self, ui: &mut Ui) {
        let message = match self.mistake() {
            Some((_, message)) => {
                RichText::new(crate::words::quoting(message)).color(ui.visuals().error_fg_color)
            }
            None => RichText::new("A change takes effect after a pause in the typing.").weak(),
        };
        let panel = Panel::bottom("message")
            .resizable(false)
            .exact_size(MESSAGE_HEIGHT);
        panel
            .frame(Frame::new().inner_margin(Margin::symmetric(0, 4)))
            .show(ui, |ui| {
                ScrollArea::vertical()
                    .auto_shrink(false)
                    .show(ui, |ui| ui.label(message.small()));
            });
    }

    /// Returns whether it was changed.
    fn show_text(&mut self, ui: &mut Ui) -> bool {
        let wrong = self
            .pending
            .as_ref()
            .and_then(|own| own.outcome.as_ref().err()?.bytes.clone());
        let mut layouter = |ui: &Ui, text: &dyn TextBuffer, width: f32| {
            ui.fonts_mut(|fonts| fonts.layout_job(marked(ui, text.as_str(), wrong.clone(), width)))
        };
        let digits = (self.text.lines().count() + 1).to_string().len().max(2);
        let margin = Margin {
            left: 8 * digits as i8 + 10,
            ..Margin::same(4)
        };
        let mut output = TextEdit::multiline(&mut self.text)
            .id(self.id)
            .margin(margin)
            .desired_width(f32::INFINITY)
            .min_size(vec2(0.0, ui.available_height()))
            .layouter(&mut layouter)
            .show(ui);
        // A tap that begins and ends within one frame gives the focus, but does not move the
        // cursor.
        if let Some(at) = output
            .response
            .interact_pointer_pos()
            .filter(|_| output.response.clicked() && output.response.gained_focus())
        {
            let cursor = output.galley.cursor_from_pos(at - output.galley_pos);
            output
                .state
                .cursor
                .set_char_range(Some(CCursorRange::one(cursor)));
            output.state.clone().store(ui.ctx(), self.id);
        }
        let (font, mut line, mut starts_a_line) = (TextStyle::Small.resolve(ui.style()), 0, true);
        for row in &output.galley.rows {
            let at = pos2(
                output.galley_pos.x - 7.0,
                output.galley_pos.y + row.rect().center().y,
            );
            line += usize::from(starts_a_line);
            if starts_a_line && ui.clip_rect().y_range().contains(at.y) {
                let color = ui.visuals().weak_text_color();
                ui.painter()
                    .text(at, Align2::RIGHT_CENTER, line, font.clone(), color);
            }
            starts_a_line = row.ends_with_newline;
        }
        output
            .response
            .response
            .accessible_name("Text of the scene")
            .changed()
    }
}
