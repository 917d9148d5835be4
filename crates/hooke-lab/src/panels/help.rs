//! The keyboard's shortcuts, and the overlay that lists them.

use eframe::egui::{self, Grid, Key, KeyboardShortcut, Modal, Modifiers, RichText, ScrollArea, Ui};

use super::Action;
use super::toolbar::SPEEDS;
use crate::stage::Arrows;

const POINTER: [(&str, &str); 5] = [
    ("drag a body", "move it"),
    ("click a body", "probe it; pin cloth, or strike a drum"),
    (
        "drag the background",
        "orbit; with Shift or two fingers, pan",
    ),
    ("wheel or pinch", "zoom"),
    ("double click", "frame the scene again"),
];

struct Shortcut {
    keys: KeyboardShortcut,
    name: &'static str,
    meaning: &'static str,
    action: Action,
}

/// One with more modifiers comes first, or the other would take its keys.
fn shortcuts(speed: f64, arrows: Arrows) -> Vec<Shortcut> {
    let with = |modifiers, key, name, meaning, action| Shortcut {
        keys: KeyboardShortcut::new(modifiers, key),
        name,
        meaning,
        action,
    };
    let plain = |key, name, meaning, action| with(Modifiers::NONE, key, name, meaning, action);
    let faster = |factor: f64| Action::Speed((speed * factor).clamp(SPEEDS[0], SPEEDS[1]));
    vec![
        plain(Key::Space, "Space", "play or pause", Action::TogglePlay),
        plain(Key::R, "R", "reset", Action::Reset),
        with(
            Modifiers::COMMAND | Modifiers::SHIFT,
            Key::S,
            "Ctrl+Shift+S",
            "save as",
            Action::SaveAs,
        ),
        with(Modifiers::COMMAND, Key::S, "Ctrl+S", "save", Action::Save),
        with(
            Modifiers::COMMAND,
            Key::O,
            "Ctrl+O",
            "open a file, or drop one on the lab",
            Action::PickFile,
        ),
        with(
            Modifiers::COMMAND | Modifiers::SHIFT,
            Key::Z,
            "Ctrl+Shift+Z",
            "redo",
            Action::Redo,
        ),
        with(
            Modifiers::COMMAND,
            Key::Z,
            "Ctrl+Z",
            "undo a change to the scene",
            Action::Undo,
        ),
        plain(Key::S, "S", "one step of the method", Action::Step),
        plain(Key::OpenBracket, "[", "half the speed", faster(0.5)),
        plain(Key::CloseBracket, "]", "twice the speed", faster(2.0)),
        plain(
            Key::V,
            "V",
            "velocity arrows",
            Action::Arrows(Arrows {
                velocity: !arrows.velocity,
                ..arrows
            }),
        ),
        plain(
            Key::A,
            "A",
            "force arrows",
            Action::Arrows(Arrows {
                force: !arrows.force,
                ..arrows
            }),
        ),
        plain(Key::P, "P", "play its sound", Action::Listen),
        plain(Key::G, "G", "the gallery", Action::ToggleGallery),
        plain(
            Key::L,
            "L",
            "copy a link",
            Action::CopyLink { is_embedded: false },
        ),
        plain(Key::T, "T", "light or dark", Action::ToggleTheme),
        plain(
            Key::F,
            "F",
            "full screen, for the projector",
            Action::ToggleProjector,
        ),
        plain(Key::Questionmark, "?", "this help", Action::ToggleHelp),
        plain(Key::Escape, "Escape", "back to the lab", Action::Escape),
    ]
}

/// While the scene's text is open, a letter was meant for it even if it has lost the focus.
pub fn pressed(ui: &Ui, speed: f64, arrows: Arrows, shows_text: bool) -> Vec<Action> {
    let (is_typing, has_focus) = (
        ui.ctx().text_edit_focused(),
        ui.memory(|memory| memory.focused().is_some()),
    );
    let is_free = |shortcut: &Shortcut| match shortcut.action {
        // A field has its own.
        Action::Undo | Action::Redo => !is_typing,
        _ if shortcut.keys.modifiers.command => true,
        Action::Escape => !is_typing,
        // Space presses whatever has the focus.
        _ => !(is_typing || shows_text || (has_focus && shortcut.keys.logical_key == Key::Space)),
    };
    let is_pressed = |shortcut: &Shortcut| match shortcut.action {
        Action::Escape => ui.input(|input| input.key_pressed(Key::Escape)),
        _ => ui.input_mut(|input| input.consume_shortcut(&shortcut.keys)),
    };
    shortcuts(speed, arrows)
        .into_iter()
        .filter(is_free)
        .filter(is_pressed)
        .map(|shortcut| shortcut.action)
        .collect()
}

pub fn show(ui: &Ui, actions: &mut Vec<Action>) {
    let keys = shortcuts(1.0, Arrows::default());
    let modal = Modal::new(egui::Id::unique("help")).show(ui.ctx(), |ui| {
        ui.set_max_width(440.0_f32.min(ui.ctx().content_rect().width() - 40.0));
        ui.heading("Using the lab");
        ScrollArea::vertical()
            .max_height(ui.ctx().content_rect().height() - 140.0)
            .show(ui, |ui| {
                Grid::new("keys")
                    .num_columns(2)
                    .striped(true)
                    .spacing([14.0, 4.0])
                    .show(ui, |ui| {
                        for (name, meaning) in POINTER.into_iter().chain(
                            keys.iter()
                                .map(|shortcut| (shortcut.name, shortcut.meaning)),
                        ) {
                            ui.label(RichText::new(name).strong());
                            ui.add(egui::Label::new(meaning).wrap());
                            ui.end_row();
                        }
                    });
            });
        ui.button("Close").clicked()
    });
    actions
        .extend((modal.inner || modal.backdrop_response.clicked()).then_some(Action::ToggleHelp));
}
