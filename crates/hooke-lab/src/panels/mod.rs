//! The panels around the view. They show the session, and answer with actions.

mod adding;
pub mod caption;
pub mod embedding;
mod formulas;
pub mod gallery;
pub mod handling;
pub mod help;
pub mod instruments;
pub mod parameters;
mod race;
mod sliders;
mod solver;
mod source;
pub mod status;
pub mod studies;
mod syntax;
pub mod timeline;
pub mod toolbar;
mod touch;
mod typeset;

use eframe::egui::{Align2, AsIdSalt, Response, TextEdit, Ui};
use hooke::picture::Look;
use hooke::{BuiltIn, Draft};

use crate::session::Change;
use crate::stage::Overlays;

#[derive(Clone)]
pub enum Action {
    TogglePlay,
    Step,
    StepBack,
    /// To a reading of the lab's clock.
    Seek(f64),
    Reset,
    ClearTraces,
    StartMode(usize),
    SkipWaiting,
    AlwaysSkipWaiting(bool),
    Speed(f64),
    Look(Look),
    Overlays(Overlays),
    /// Plays the scene's sound, or gives up making it.
    Listen,
    /// Whether a click pins a particle or strikes a membrane, and does not probe it.
    ClickPins(bool),
    RemoveProbe,
    /// To the selected scene.
    Change(Vec<Change>),
    /// The same, and it plays from the start.
    StartWith(Vec<Change>),
    Rewrite(Draft),
    Undo,
    Redo,
    /// The scene as it was opened.
    Restore,
    /// What has been typed, and has a mistake.
    DiscardTyping,
    /// Plays on, though the lab will not answer during a step.
    TakeLongSteps,
    Refuse(String),
    Open(BuiltIn),
    /// From the text of a template.
    New(&'static str),
    /// A scene of the recent changes, by the name that it is kept under.
    Reopen(String),
    PickFile,
    Save,
    SaveAs,
    /// Or the whole frame, while one is being chosen.
    CopyLink,
    /// Opens the choice of what a frame shows.
    Embed,
    Copy {
        text: String,
        notice: &'static str,
    },
    OpenManual(&'static str),
    /// An embedded scene, in the whole lab.
    OpenInLab,
    Export {
        name: String,
        bytes: Vec<u8>,
    },
    ToggleGallery,
    ToggleHelp,
    ToggleMap,
    ToggleEquations,
    ToggleTheme,
    ToggleProjector,
    /// Closes whatever covers the lab.
    Escape,
}

impl Action {
    fn set(key: &str, value: impl ToString) -> Self {
        Self::Change(vec![(key.to_owned(), Some(value.to_string()))])
    }

    /// An empty text takes the key out.
    fn typed(key: &str, text: String) -> Self {
        Self::Change(vec![(
            key.to_owned(),
            Some(text).filter(|text| !text.trim().is_empty()),
        )])
    }
}

/// A field that shows `shown`, and gives what was typed into it once it is left.
fn text_field(
    ui: &mut Ui,
    salt: impl AsIdSalt,
    shown: &str,
    width: f32,
) -> (Response, Option<String>) {
    text_field_as(ui, salt, shown, |field| field.desired_width(width))
}

fn text_field_as(
    ui: &mut Ui,
    salt: impl AsIdSalt,
    shown: &str,
    style: impl FnOnce(TextEdit) -> TextEdit,
) -> (Response, Option<String>) {
    let id = ui.scope_id().with(salt);
    let is_typing = ui.memory(|memory| memory.had_focus_last_frame(id));
    let mut text = ui
        .data(|data| data.get_temp::<String>(id))
        .filter(|_| is_typing)
        .unwrap_or_else(|| shown.to_owned());
    let field = ui.add(style(
        TextEdit::singleline(&mut text)
            .align(Align2::LEFT_CENTER)
            .id(id),
    ));
    let typed = (field.lost_focus() && text != shown).then(|| text.clone());
    ui.data_mut(|data| data.insert_temp(id, text));
    (field, typed)
}
