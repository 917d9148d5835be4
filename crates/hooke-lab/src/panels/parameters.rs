//! The choice of scene, and a control for each of its parameters.

use std::sync::LazyLock;

use eframe::egui::{CollapsingHeader, ComboBox, Grid, RichText, Ui};
use hooke::internal::{Control, Look, Setting};
use hooke::{BuiltIn, Scene};

use super::formulas::Formulas;
use super::sliders::{self, Ranges};
use super::{Action, two_columns};
use crate::session::Experiment;

static SCENES: LazyLock<Vec<(BuiltIn, String)>> = LazyLock::new(|| {
    let title = |scene: &BuiltIn| {
        Scene::parse(scene.text()).map_or_else(|_| scene.name().to_owned(), |scene| scene.title().to_owned())
    };
    BuiltIn::ALL.iter().map(|scene| (*scene, title(scene))).collect()
});

/// A scene with thousands of named numbers gets controls for the first of each group.
const MOST_IN_A_GROUP: usize = 60;

/// What the panel remembers about the scene that it shows.
#[derive(Default)]
pub struct Parameters {
    formulas: Formulas,
    ranges: Ranges,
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
    fn show_groups(&mut self, ui: &mut Ui, experiment: &Experiment, actions: &mut Vec<Action>) {
        for controls in experiment.scene().controls().chunk_by(|a, b| group(a) == group(b)) {
            match group(&controls[0]) {
                "" => self.show_controls(ui, experiment, controls, actions),
                heading => {
                    let shown = &controls[..controls.len().min(MOST_IN_A_GROUP)];
                    CollapsingHeader::new(heading)
                        .default_open(controls[0].key.name != "bodies")
                        .show_unindented(ui, |ui| self.show_controls(ui, experiment, shown, actions));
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
        let is_typed =
            |control: &Control| matches!(control.setting, Setting::Formula(_) | Setting::Formulas(_));
        ui.spacing_mut().slider_width = (ui.available_width() - 215.0).max(50.0);
        for run in controls.chunk_by(|a, b| !is_typed(a) && !is_typed(b)) {
            match &run[0].setting {
                Setting::Formula(text) => self.formulas.show(ui, experiment, &run[0], text, actions),
                Setting::Formulas(axes) => self.formulas.show_axes(ui, experiment, &run[0], axes, actions),
                _ => {
                    let grid = Grid::new(&run[0].path).num_columns(3).min_col_width(84.0).spacing([6.0, 7.0]);
                    grid.show(ui, |ui| {
                        run.iter().for_each(|control| self.show_row(ui, experiment, control, actions))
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
        ui.label(sliders::label(control, experiment.scene().controls()))
            .on_hover_text(format!("{}\n{}", control.key.help, control.path));
        match control.setting {
            Setting::Number(value) if !is_varied => {
                sliders::show_number(ui, control, value, &mut self.ranges, actions)
            }
            Setting::Choice(chosen) if !is_varied => sliders::show_choice(ui, control, chosen, actions),
            _ => drop(ui.weak("varies")),
        }
        ui.end_row();
    }
}

pub fn show(ui: &mut Ui, panel: &mut Parameters, experiment: &Experiment, actions: &mut Vec<Action>) {
    let scene = experiment.scene();
    let title = RichText::new(scene.title()).heading();
    ComboBox::from_id_salt("scene").width(ui.available_width()).truncate().selected_text(title).show_ui(
        ui,
        |ui| {
            two_columns(ui, &SCENES, |ui, (built_in, title)| {
                if ui.selectable_label(title == scene.title(), title).clicked() {
                    actions.push(Action::Open(*built_in));
                }
            });
        },
    );
    ui.add_space(2.0);
    ui.label(scene.description());
    ui.separator();
    show_looks(ui, experiment, actions);
    if scene.has_earthquakes() && experiment.members.len() == 1 {
        ui.horizontal(|ui| {
            actions.extend(ui.button("Skip to the next earthquake").clicked().then_some(Action::SkipWaiting));
            let mut skips = experiment.skips_waiting;
            actions.extend(
                ui.checkbox(&mut skips, "always").changed().then_some(Action::AlwaysSkipWaiting(skips)),
            );
        });
    }
    panel.show_groups(ui, experiment, actions);
    ui.separator();
    ui.label(RichText::new("Drag a body to move it, and the background to orbit. Right-drag pans, the wheel zooms, and a double click frames the scene again.").small().weak());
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
