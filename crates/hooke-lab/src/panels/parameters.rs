//! The choice of scene, and a control for each of its parameters.

use std::sync::LazyLock;

use eframe::egui::{ComboBox, DragValue, Grid, RichText, Slider, SliderClamping, Ui};
use hooke::internal::{Allowed, Control, Form, Look, Setting, figure};
use hooke::{BuiltIn, Scene};

use super::{Action, two_columns};
use crate::session::Experiment;

static SCENES: LazyLock<Vec<(BuiltIn, String)>> = LazyLock::new(|| {
    let title = |scene: &BuiltIn| {
        Scene::parse(scene.text()).map_or_else(|_| scene.name().to_owned(), |scene| scene.title().to_owned())
    };
    BuiltIn::ALL.iter().map(|scene| (*scene, title(scene))).collect()
});

pub fn show(ui: &mut Ui, experiment: &Experiment, actions: &mut Vec<Action>) {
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
    ui.spacing_mut().slider_width = (ui.available_width() - 215.0).max(50.0);
    Grid::new("controls").num_columns(3).min_col_width(84.0).spacing([6.0, 7.0]).show(ui, |ui| {
        for control in scene.controls() {
            let is_varied = experiment
                .ensemble
                .keys()
                .any(|key| key == control.path || control.path.starts_with(&format!("{key}.")));
            ui.label(label(control, scene.controls()))
                .on_hover_text(format!("{}\n{}", control.key.help, control.path));
            match control.setting {
                _ if is_varied => drop(ui.weak("varies")),
                Setting::Number(value) => show_number(ui, control, value, actions),
                Setting::Choice(chosen) => show_choice(ui, control, chosen, actions),
            }
            ui.end_row();
        }
    });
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

/// One item of a list is named in the singular. A key within a choice is indented under it.
fn label(control: &Control, controls: &[Control]) -> String {
    let name = control.key.name.replace('_', " ");
    let (parent, last) = control.path.rsplit_once('.').unwrap_or_default();
    if last.parse::<usize>().is_err() {
        let is_in_choice = controls.iter().any(|other| other.path == parent);
        return match parent.rsplit_once('.') {
            _ if is_in_choice => format!("    {name}"),
            Some(("model.obstacle", index)) => format!("{name} {index}"),
            _ => name,
        };
    }
    let index: usize = last.parse().unwrap_or_default();
    match (control.key.form, control.key.name) {
        (Form::Vector, _) => return format!("{name} {}", ["x", "y", "z"][index]),
        (_, "particles") => return ["columns", "rows"][index].to_owned(),
        _ => {}
    }
    let endings = [("ies", "y"), ("sses", "ss"), ("s", "")];
    let endings = if name.ends_with("ss") { &[] } else { &endings[..] };
    let singular = endings.iter().find_map(|(plural, one)| Some(name.strip_suffix(plural)?.to_owned() + one));
    let is_alone = controls.iter().filter(|other| std::ptr::eq(other.key, control.key)).count() == 1;
    format!("{} {}", singular.unwrap_or(name), if is_alone { "" } else { last })
}

fn show_choice(ui: &mut Ui, control: &Control, chosen: &str, actions: &mut Vec<Action>) {
    let Form::Choice(_, variants) = control.key.form else { return };
    ComboBox::from_id_salt(&control.path).width(ui.spacing().slider_width).selected_text(chosen).show_ui(
        ui,
        |ui| {
            for variant in variants {
                if ui
                    .selectable_label(variant.name == chosen, variant.name)
                    .on_hover_text(variant.help)
                    .clicked()
                    && variant.name != chosen
                {
                    actions.push(Action::set(&control.path, variant.name));
                }
            }
        },
    );
}

/// A slider over the usual values, and a field that takes any. Angles are shown in degrees.
fn show_number(ui: &mut Ui, control: &Control, value: f64, actions: &mut Vec<Action>) {
    let Some([low, high]) = control.key.slider else { return };
    let is_angle = control.key.unit == "rad";
    let (scale, unit) = if is_angle {
        (1.0_f64.to_degrees(), "°".to_owned())
    } else {
        (1.0, format!(" {}", control.key.unit.trim_start_matches('1')))
    };
    let is_whole = matches!(control.key.allowed(), Allowed::Whole(..));
    let mut shown = scale * value;
    let speed = if is_whole {
        0.2
    } else if low > 0.0 {
        shown.clamp(low, high) / 200.0
    } else {
        scale * (high - low) / 500.0
    };
    let slider =
        Slider::new(&mut shown, scale * low..=scale * high).clamping(SliderClamping::Never).show_value(false);
    let has_slid = ui.add(slider.logarithmic(low > 0.0 && high >= 100.0 * low)).changed();
    let field = DragValue::new(&mut shown).speed(speed).update_while_editing(false).suffix(unit);
    let was_typed = ui.add(field.custom_formatter(|x, _| figure(x, if is_whole { 9 } else { 4 }))).changed();
    let shown = if is_whole { shown.round() } else { shown };
    if (has_slid || was_typed) && shown != scale * value {
        actions.push(Action::set(&control.path, format!("{shown:e}{}", if is_angle { " deg" } else { "" })));
    }
}
