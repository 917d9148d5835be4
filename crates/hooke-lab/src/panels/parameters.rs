//! A scene's description, and a control for each of its parameters; or else its text.

use eframe::egui::{
    Align, Button, CollapsingHeader, Grid, Label, Layout, RichText, ScrollArea, Ui,
};
use hooke::internal::{self, Control, Setting, Theory};

use super::formulas::Formulas;
pub use super::handling::Handling;
use super::sliders::{self, Ranges};
use super::source::Source;
pub use super::source::{LONGEST_TO_EDIT, has_a_model};
use super::{Action, handling, race};
use crate::session::Experiment;
use crate::versions::Versions;

/// A scene with thousands of named numbers gets controls for the first of each group.
const MOST_IN_A_GROUP: usize = 60;

/// What the panel remembers about the scene that it shows.
#[derive(Default)]
pub struct Parameters {
    formulas: Formulas,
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
                let title = Label::new(RichText::new(title).heading()).truncate();
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| ui.add(title));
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
                for (label, help, is_enabled, action) in [redo, undo] {
                    let button = ui.add_enabled(is_enabled, Button::new(label).small());
                    actions.extend(button.on_hover_text(help).clicked().then_some(action));
                }
            });
        });
    }

    /// `show_solver` adds what the bar has no room for.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        (experiment, versions): (&Experiment, &Versions),
        handling: Handling,
        show_solver: impl FnOnce(&mut Ui, &mut Vec<Action>),
        actions: &mut Vec<Action>,
    ) {
        let scene = experiment.scene();
        self.show_heading(ui, scene.title(), versions, actions);
        if self.shows_source {
            return self.source.show(ui, experiment, versions.text());
        }
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.label(format!("{:.2000}", scene.description()));
            ui.separator();
            show_solver(ui, actions);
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
                            self.show_controls(ui, experiment, shown, actions)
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
        ui.spacing_mut().slider_width = (ui.available_width() - 205.0).max(50.0);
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
                    let grid = Grid::new(&run[0].path)
                        .num_columns(3)
                        .min_col_width(84.0)
                        .spacing([6.0, 7.0]);
                    grid.show(ui, |ui| {
                        run.iter()
                            .for_each(|control| self.show_row(ui, experiment, control, actions))
                    });
                    run.last().into_iter().for_each(|last| {
                        sliders::show_harmonics(ui, last, &harmonics(experiment, last), actions)
                    });
                }
            }
        }
    }

    fn show_row(
        &mut self,
        ui: &mut Ui,
        experiment: &Experiment,
        control: &Control,
        actions: &mut Vec<Action>,
    ) {
        let is_varied = experiment
            .ensemble
            .keys()
            .any(|key| key == control.path || control.path.starts_with(&format!("{key}.")));
        let label = ui
            .label(sliders::label(
                control,
                internal::controls(experiment.scene()),
            ))
            .on_hover_text(sliders::help(control));
        match control.setting {
            Setting::Number(value) if !is_varied => {
                let range =
                    self.ranges
                        .of(control, value, ui.input(|input| input.pointer.any_down()));
                let marks = harmonics(experiment, control);
                sliders::show_number(ui, control, (value, range), &marks, label.id, actions)
            }
            Setting::Choice(chosen) if !is_varied => {
                sliders::show_choice(ui, control, chosen, actions)
            }
            _ => drop(ui.weak("varies")),
        }
        ui.end_row();
    }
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
