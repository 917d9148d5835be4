//! A scene's description, and a control for each of its parameters; or else its text.

use eframe::egui::{
    Align, Button, CollapsingHeader, Frame, Layout, RichText, ScrollArea, TextStyle, Ui, vec2,
};
use hooke::internal::{self, Control, Setting, Theory};

use super::adding::{self, Adding};
use super::formulas::Formulas;
pub use super::handling::Handling;
use super::sliders::{self, Ranges};
use super::source::Source;
pub use super::source::{LONGEST_TO_EDIT, has_a_model};
use super::{Action, handling, race, studies, text_field_as};
use crate::session::Experiment;
use crate::terms::Term;
use crate::versions::Versions;
use crate::words;

/// A scene with thousands of named numbers gets controls for the first of each group.
const MOST_IN_A_GROUP: usize = 60;
/// The share of a row that its label may take.
const WIDEST_LABEL: f32 = 0.45;
/// Of a row, where the chosen sliders stand side by side.
const ROW_WIDTH: f32 = 340.0;

/// What the panel remembers about the scene that it shows.
#[derive(Default)]
pub struct Parameters {
    formulas: Formulas,
    adding: Adding,
    ranges: Ranges,
    source: Source,
    shows_source: bool,
}

/// The heading that a control of typed equations stands under.
fn group(control: &Control) -> &'static str {
    match (control.key.name, &control.label) {
        (
            "rates" | "lagrangian" | "hamiltonian" | "forces" | "define" | "constraints"
            | "contacts",
            _,
        ) => "Equations",
        ("bodies" | "path", _) => "Picture",
        ("start", Some(_)) => "Start",
        ("parameters", _) => "Parameters",
        _ => "",
    }
}

impl Parameters {
    /// For a file that has a mistake. The experiment only stands in for it.
    pub fn of_unread(experiment: &Experiment, text: String) -> Self {
        Self {
            source: Source::of_unread(experiment, text),
            shows_source: true,
            ..Self::default()
        }
    }

    pub fn shows_source(&self) -> bool {
        self.shows_source
    }

    /// Whether something has been typed that is not in effect.
    pub fn is_pending(&self) -> bool {
        self.source.is_pending() || self.formulas.is_pending()
    }

    /// What is wrong with that, if anything is.
    pub fn mistake(&self) -> Option<&str> {
        let of_source = self.source.mistake().map(|(_, message)| message);
        of_source.or_else(|| Some(self.formulas.mistakes().next()?[2]))
    }

    /// The scene's text with what has been typed wrongly, so that this is not lost.
    pub fn with_mistakes(&self, text: &str) -> String {
        let text = self.source.mistake().map_or(text, |(typed, _)| typed);
        let comment =
            |[key, typed, _]: [&str; 3]| format!("# Typed, with a mistake: {key} = {typed:?}\n");
        self.formulas.mistakes().map(comment).collect::<String>() + text
    }

    pub fn discard_typing(&mut self) {
        self.source.discard();
        self.formulas = Formulas::default();
    }

    /// What has been typed and is valid: all of it, or else what is due at `now`.
    pub fn take_typing(&mut self, text: &str, now: Option<f64>) -> Vec<Action> {
        let due = now.filter(|_| self.shows_source).unwrap_or(f64::INFINITY);
        let mut actions = Vec::from_iter(self.source.take_due(text, due).map(Action::Rewrite));
        if now.is_none() || self.shows_source {
            actions.extend(self.formulas.take_valid());
        }
        actions
    }

    fn show_heading(
        &mut self,
        ui: &mut Ui,
        title: &str,
        versions: &Versions,
        actions: &mut Vec<Action>,
    ) {
        let from_the_right = Layout::right_to_left(Align::Center);
        ui.horizontal(|ui| {
            ui.with_layout(from_the_right, |ui| {
                let (label, help) = if self.shows_source {
                    ("Controls", "Back to the sliders")
                } else {
                    ("Edit text", "The whole scene, as TOML")
                };
                let button = ui.add_enabled(!versions.is_unread(), Button::new(label));
                self.shows_source ^= button.on_hover_text(help).clicked();
                let (field, typed) = text_field_as(ui, "title", title, |field| {
                    let field = field.font(TextStyle::Heading).frame(Frame::NONE);
                    field.desired_width(f32::INFINITY)
                });
                field
                    .accessible_name("Name of the scene")
                    .on_hover_text("Click to rename the scene");
                actions
                    .extend(typed.map(|text| Action::set("title", internal::quoted(text.trim()))));
            });
        });
        let has_mistake = self.mistake().is_some();
        let state = match (has_mistake, versions.is_changed()) {
            (true, _) => RichText::new("Has a mistake").color(ui.visuals().error_fg_color),
            (_, true) => RichText::new("Changed, not saved").color(ui.visuals().warn_fg_color),
            _ => RichText::new("No changes to save").weak(),
        };
        let undo = match has_mistake {
            true => (
                "Discard typing",
                "Back to the scene that runs",
                !versions.is_unread(),
                Action::DiscardTyping,
            ),
            false => ("Undo", "Ctrl+Z", versions.can_undo(), Action::Undo),
        };
        ui.horizontal(|ui| {
            ui.label(state.small());
            ui.with_layout(from_the_right, |ui| {
                let redo = (
                    "Redo",
                    "Ctrl+Shift+Z",
                    versions.can_redo() && !has_mistake,
                    Action::Redo,
                );
                let can_restore = versions.original().is_some() && !has_mistake;
                let restore = (
                    "Restore",
                    "Back to the original scene. Undo takes that back too.",
                    can_restore,
                    Action::Restore,
                );
                (
                    ui.spacing_mut().item_spacing.x,
                    ui.spacing_mut().button_padding.x,
                ) = (4.0, 6.0);
                for (label, help, is_enabled, action) in [restore, redo, undo] {
                    let button = ui.add_enabled(is_enabled, Button::new(label).small());
                    actions.extend(button.on_hover_text(help).clicked().then_some(action));
                }
            });
        });
    }

    /// `show_more` adds what stands above the controls.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        (experiment, versions): (&Experiment, &Versions),
        handling: Handling,
        show_more: impl FnOnce(&mut Ui, &mut Vec<Action>),
        actions: &mut Vec<Action>,
    ) {
        let scene = experiment.scene();
        self.show_heading(ui, scene.title(), versions, actions);
        if self.shows_source {
            return self.source.show(ui, experiment, versions.text());
        }
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            if !scene.description().is_empty() {
                ui.label(format!("{:.2000}", scene.description()));
            }
            ui.separator();
            show_more(ui, actions);
            handling::show(ui, experiment, handling, actions);
            if experiment.is_race() {
                race::show(ui, experiment, actions);
                ui.separator();
            }
            self.show_groups(ui, experiment, actions);
            ui.separator();
            if !experiment.is_race() {
                race::show(ui, experiment, actions);
            }
            ui.label(
                RichText::new(
                    "Drag a body to move it, click it to measure it, and drag the background to \
                     orbit.",
                )
                .small()
                .weak(),
            );
        });
    }

    fn show_groups(&mut self, ui: &mut Ui, experiment: &Experiment, actions: &mut Vec<Action>) {
        for controls in internal::controls(experiment.scene()).chunk_by(|a, b| group(a) == group(b))
        {
            match group(&controls[0]) {
                "" => self.show_controls(ui, experiment, controls, actions),
                heading => {
                    let shown = &controls[..controls.len().min(MOST_IN_A_GROUP)];
                    CollapsingHeader::new(heading)
                        .default_open(controls[0].key.name != "bodies")
                        .show_unindented(ui, |ui| {
                            self.show_controls(ui, experiment, shown, actions);
                            if heading == "Equations" {
                                let typeset = ui.button("Typeset the equations of motion");
                                actions
                                    .extend(typeset.clicked().then_some(Action::ToggleEquations));
                                self.adding.show(ui, experiment, actions);
                            }
                        });
                }
            }
        }
    }

    fn show_controls(
        &mut self,
        ui: &mut Ui,
        experiment: &Experiment,
        controls: &[Control],
        actions: &mut Vec<Action>,
    ) {
        let is_typed = |control: &Control| {
            matches!(control.setting, Setting::Formula(_) | Setting::Formulas(_))
        };
        let numbers = controls.iter().filter(|own| !is_typed(own));
        let width = label_width(
            ui,
            numbers.map(|own| row_label(own, experiment)),
            ui.available_width(),
        );
        for run in controls
            .chunk_by(|a, b| !is_typed(a) && !is_typed(b) && harmonics(experiment, a).is_empty())
        {
            match &run[0].setting {
                Setting::Formula(text) => {
                    self.formulas.show(ui, experiment, &run[0], text, actions)
                }
                Setting::Formulas(axes) => self
                    .formulas
                    .show_axes(ui, experiment, &run[0], axes, actions),
                _ => {
                    for control in run {
                        let label = (&*row_label(control, experiment), width);
                        ui.horizontal(|ui| {
                            self.show_row(ui, experiment, (control, true), label, actions)
                        });
                    }
                    run.last().into_iter().for_each(|last| {
                        sliders::show_harmonics(ui, last, &harmonics(experiment, last), actions)
                    });
                }
            }
        }
    }

    /// Those of `view.sliders`, for a lab without its panels.
    pub fn show_chosen(&mut self, ui: &mut Ui, experiment: &Experiment, actions: &mut Vec<Action>) {
        let scene = experiment.scene();
        let chosen = studies::numbers(scene)
            .filter(|own| internal::view(scene).sliders.contains(&own.0.path));
        let chosen: Vec<_> = chosen
            .map(|own| (own.0, words::whole_label(own.0, scene)))
            .collect();
        let columns = ((ui.available_width() / ROW_WIDTH) as usize).clamp(1, chosen.len().max(1));
        let row = (ui.available_width() + 16.0) / columns as f32 - 16.0;
        let width = label_width(ui, chosen.iter().map(|own| own.1.clone()), row);
        for line in chosen.chunks(columns) {
            ui.horizontal(|ui| {
                for (control, label) in line {
                    let size = vec2(row, ui.spacing().interact_size.y);
                    ui.allocate_ui(size, |ui| {
                        self.show_row(ui, experiment, (control, false), (label, width), actions)
                    });
                }
            });
        }
    }

    fn show_row(
        &mut self,
        ui: &mut Ui,
        experiment: &Experiment,
        (control, is_removable): (&Control, bool),
        (label, width): (&str, f32),
        actions: &mut Vec<Action>,
    ) {
        let is_varied = experiment
            .ensemble
            .keys()
            .any(|key| key == control.path || control.path.starts_with(&format!("{key}.")));
        let is_removable = is_removable && !Term::all_of(experiment.scene()).is_empty();
        ui.spacing_mut().item_spacing.x = 6.0;
        sliders::show_label(ui, label, width).on_hover_text(sliders::help(control));
        let others = sliders::FIELD_WIDTH + 8.0 + f32::from(is_removable) * adding::BUTTON_WIDTH;
        ui.spacing_mut().slider_width = (ui.available_width() - others).max(30.0);
        let name = words::whole_label(control, experiment.scene());
        match control.setting {
            Setting::Number(value) if !is_varied => {
                let range =
                    self.ranges
                        .of(control, value, ui.input(|input| input.pointer.any_down()));
                let marks = harmonics(experiment, control);
                sliders::show_number(ui, control, (value, range), &marks, &name, actions)
            }
            Setting::Choice(chosen) if !is_varied => {
                sliders::show_choice(ui, control, chosen, &name, actions)
            }
            _ => drop(ui.weak("varies")),
        }
        if is_removable {
            adding::show_remove_button(ui, experiment, control, actions);
        }
    }
}

/// A key within a choice is indented under it.
fn row_label(control: &Control, experiment: &Experiment) -> String {
    let label = words::label(control, experiment.scene());
    match words::choice_of(control, experiment.scene()).filter(|_| label.len() < 16) {
        Some(_) => format!("   {label}"),
        None => label,
    }
}

fn label_width(ui: &Ui, labels: impl Iterator<Item = String>, row: f32) -> f32 {
    let (font, color) = (
        TextStyle::Body.resolve(ui.style()),
        ui.visuals().text_color(),
    );
    let widths = labels.map(|own| {
        ui.painter()
            .layout_no_wrap(own, font.clone(), color)
            .size()
            .x
    });
    (widths.fold(64.0, f32::max) + 1.0).min(WIDEST_LABEL * row)
}

/// Of a string, for the control of its drive's frequency.
fn harmonics(experiment: &Experiment, control: &Control) -> Vec<f64> {
    match (control.key.name == "frequency")
        .then(|| internal::theory(experiment.scene()))
        .flatten()
    {
        Some(Theory::Harmonics(all)) => all.iter().take(8).map(|harmonic| harmonic[0]).collect(),
        _ => Vec::new(),
    }
}
