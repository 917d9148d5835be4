//! The keyboard's shortcuts, and the overlay that lists them.

use eframe::egui::{self, Grid, Key, KeyboardShortcut, Modal, Modifiers, RichText, ScrollArea, Ui};

use super::toolbar::SPEEDS;
use super::{Action, syntax};
use crate::stage::{Overlays, Switch};

const POINTER: [(&str, &str); 11] = [
    ("drag a body", "move it"),
    ("click a body", "probe it; pin cloth, or strike a drum"),
    (
        "drag the background",
        "orbit; with Shift or two fingers, pan",
    ),
    ("wheel or pinch", "zoom"),
    ("double click", "frame the scene or the plot again"),
    ("on a plot", "point to read it, drag to pan, wheel to zoom"),
    ("Tab", "go to the next control, plot or tool, or the view"),
    (
        "arrow keys",
        "move what has the focus; in the view, orbit, and with Shift, pan",
    ),
    ("+, −, Home", "zoom the view or the plot, or frame it again"),
    (
        "Page Down, Page Up",
        "in the view, choose a body, which the arrow keys then move",
    ),
    ("Enter", "click that body"),
];

struct Shortcut {
    keys: KeyboardShortcut,
    name: &'static str,
    meaning: &'static str,
    action: Action,
}

/// One with more modifiers comes first, or the other would take its keys.
fn shortcuts(speed: f64, overlays: Overlays) -> Vec<Shortcut> {
    let with = |modifiers, key, name, meaning, action| Shortcut {
        keys: KeyboardShortcut::new(modifiers, key),
        name,
        meaning,
        action,
    };
    let plain = |key, name, meaning, action| with(Modifiers::NONE, key, name, meaning, action);
    let faster = |factor: f64| Action::Speed((speed * factor).clamp(SPEEDS[0], SPEEDS[1]));
    let switch = |(name, key, switch): Switch| {
        let mut overlays = overlays;
        *switch(&mut overlays) ^= true;
        plain(key, key.name(), name, Action::Overlays(overlays))
    };
    let mut all = vec![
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
        plain(Key::B, "B", "one step backward", Action::StepBack),
        plain(Key::OpenBracket, "[", "half the speed", faster(0.5)),
        plain(Key::CloseBracket, "]", "twice the speed", faster(2.0)),
        plain(Key::C, "C", "clear the plots", Action::ClearTraces),
        plain(Key::M, "M", "the parameter map", Action::ToggleMap),
        plain(Key::E, "E", "typeset equations", Action::ToggleEquations),
        plain(Key::P, "P", "play its sound", Action::Listen),
        plain(Key::G, "G", "the gallery", Action::ToggleGallery),
        plain(Key::L, "L", "copy a link", Action::CopyLink),
        plain(Key::T, "T", "light or dark", Action::ToggleTheme),
        plain(
            Key::F,
            "F",
            "full screen, for the projector",
            Action::ToggleProjector,
        ),
        plain(Key::Questionmark, "?", "this help", Action::ToggleHelp),
        plain(Key::Escape, "Escape", "back to the lab", Action::Escape),
    ];
    all.extend(Overlays::SWITCHES.map(switch));
    all
}

/// While the scene's text is open, a letter was meant for it even if it has lost the focus.
pub fn pressed(ui: &Ui, speed: f64, overlays: Overlays, shows_text: bool) -> Vec<Action> {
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
    shortcuts(speed, overlays)
        .into_iter()
        .filter(is_free)
        .filter(is_pressed)
        .map(|shortcut| shortcut.action)
        .collect()
}

fn show_table<'a>(ui: &mut Ui, rows: impl Iterator<Item = (RichText, &'a str)>) {
    let grid = Grid::new("help").num_columns(2).striped(true);
    grid.spacing([14.0, 4.0]).show(ui, |ui| {
        for (name, meaning) in rows {
            ui.label(name.strong());
            ui.add(egui::Label::new(meaning).wrap());
            ui.end_row();
        }
    });
}

pub fn show(ui: &Ui, actions: &mut Vec<Action>) {
    let (keys, id) = (
        shortcuts(1.0, Overlays::default()),
        egui::Id::unique("help"),
    );
    let (screen, tab) = (ui.ctx().content_rect(), id.with("tab"));
    let mut shows_syntax = ui.data(|data| data.get_temp(tab)).unwrap_or(false);
    let modal = Modal::new(id).show(ui.ctx(), |ui| {
        ui.set_width(520.0_f32.min(screen.width() - 40.0));
        ui.horizontal(|ui| {
            for (name, is_syntax) in [("Using the lab", false), ("Writing equations", true)] {
                ui.selectable_value(&mut shows_syntax, is_syntax, RichText::new(name).size(17.0));
            }
        });
        syntax::show_links(ui, actions);
        let height = (screen.height() - 190.0).max(80.0);
        let area = ScrollArea::vertical()
            .max_height(height)
            .min_scrolled_height(height);
        area.auto_shrink(false).show(ui, |ui| {
            if shows_syntax {
                let rows = syntax::SYNTAX.into_iter();
                show_table(
                    ui,
                    rows.map(|own| (RichText::new(own.0).monospace(), own.1)),
                );
            } else {
                let rows = POINTER
                    .into_iter()
                    .chain(keys.iter().map(|own| (own.name, own.meaning)));
                show_table(ui, rows.map(|own| (own.0.into(), own.1)));
            }
        });
        ui.button("Close").clicked()
    });
    ui.data_mut(|data| data.insert_temp(tab, shows_syntax));
    actions
        .extend((modal.inner || modal.backdrop_response.clicked()).then_some(Action::ToggleHelp));
}
