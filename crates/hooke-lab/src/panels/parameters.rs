//! A scene's description, and a control for each of its parameters; or else its text.

use eframe::egui::{Align, CollapsingHeader, Grid, Label, Layout, RichText, ScrollArea, Ui};
use hooke::internal::{self, Control, Setting, Theory};
use hooke::picture::Look;

use super::formulas::Formulas;
use super::sliders::{self, Ranges};
use super::source::Source;
use super::{Action, race};
use crate::session::Experiment;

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
        ("rates" | "lagrangian" | "forces", _) => "Equations",
        ("bodies" | "path", _) => "Picture",
        ("start", Some(_)) => "Start",
        ("parameters", _) => "Parameters",
        _ => "",
    }
}

impl Parameters {
    /// `show_solver` adds what the bar has no room for.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        experiment: &Experiment,
        click_pins: bool,
        show_solver: impl FnOnce(&mut Ui, &mut Vec<Action>),
        actions: &mut Vec<Action>,
    ) {
        let scene = experiment.scene();
        ui.horizontal(|ui| {
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let (label, help) = if self.shows_source {
                    ("Controls", "Back to the sliders")
                } else {
                    ("Edit text", "The whole scene, as TOML")
                };
                self.shows_source ^= ui.button(label).on_hover_text(help).clicked();
                let title = Label::new(RichText::new(scene.title()).heading()).truncate();
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| ui.add(title));
            });
        });
        if self.shows_source {
            return self.source.show(ui, experiment, actions);
        }
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.label(format!("{:.2000}", scene.description()));
            ui.separator();
            show_solver(ui, actions);
            show_looks(ui, experiment, actions);
            show_click_choice(ui, experiment, click_pins, actions);
            show_skipping(ui, experiment, actions);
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
                let range = self.ranges.of(control, value);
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

fn show_skipping(ui: &mut Ui, experiment: &Experiment, actions: &mut Vec<Action>) {
    if experiment.scene().has_earthquakes() && experiment.members.len() == 1 {
        ui.horizontal(|ui| {
            actions.extend(
                ui.button("Skip to the next earthquake")
                    .clicked()
                    .then_some(Action::SkipWaiting),
            );
            let mut skips = experiment.skips_waiting;
            actions.extend(
                ui.checkbox(&mut skips, "always")
                    .changed()
                    .then_some(Action::AlwaysSkipWaiting(skips)),
            );
        });
    }
}

fn show_click_choice(
    ui: &mut Ui,
    experiment: &Experiment,
    click_pins: bool,
    actions: &mut Vec<Action>,
) {
    if experiment.leader().is_pulled() {
        ui.horizontal(|ui| {
            ui.label("a click");
            for (name, pins) in [("pins or frees", true), ("probes", false)] {
                actions.extend(
                    ui.selectable_label(pins == click_pins, name)
                        .clicked()
                        .then_some(Action::ClickPins(pins)),
                );
            }
        });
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

fn show_looks(ui: &mut Ui, experiment: &Experiment, actions: &mut Vec<Action>) {
    let looks = experiment.leader().looks();
    if looks.len() > 1 {
        ui.horizontal(|ui| {
            ui.label("show");
            for &look in looks {
                let name = match look {
                    Look::Usual => "the body",
                    Look::Families => "links",
                    Look::Strain => "strain",
                };
                if ui.selectable_label(look == experiment.look, name).clicked() {
                    actions.push(Action::Look(look));
                }
            }
        });
    }
}
