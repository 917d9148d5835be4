//! The bar that holds play, step, reset, speed and method.

use eframe::egui::{self, Button, ComboBox, DragValue, Slider, TextEdit, Ui, vec2};
use hooke::internal::{exact, figure};

use super::{Action, two_columns};
use crate::session::{Experiment, Session};

pub fn show(ui: &mut Ui, session: &Session, experiment: &Experiment, actions: &mut Vec<Action>) {
    ui.horizontal_wrapped(|ui| {
        let buttons = [
            (if session.is_playing { "Pause" } else { "Play" }, "Space", Action::TogglePlay),
            ("Step", "One step of the method (S)", Action::Step),
            ("Reset", "Back to the start, with the present settings (R)", Action::Reset),
        ];
        for (label, help, action) in buttons {
            if ui.add(Button::new(label).min_size(vec2(62.0, 0.0))).on_hover_text(help).clicked() {
                actions.push(action);
            }
        }
        ui.separator();
        ui.label("Speed");
        let mut speed = session.speed;
        let slider = Slider::new(&mut speed, 0.01..=10.0)
            .logarithmic(true)
            .custom_formatter(|x, _| figure(x, 2))
            .suffix(" ×");
        if ui.add(slider).changed() {
            actions.push(Action::Speed(speed));
        }
        ui.separator();
        show_solver(ui, experiment, actions);
        ui.separator();
        let is_dark = ui.visuals().dark_mode;
        if ui.button(if is_dark { "Light" } else { "Dark" }).clicked() {
            ui.ctx().set_theme(if is_dark { egui::Theme::Light } else { egui::Theme::Dark });
        }
    });
}

fn show_solver(ui: &mut Ui, experiment: &Experiment, actions: &mut Vec<Action>) {
    let scene = experiment.scene();
    ui.label("Method");
    ComboBox::from_id_salt("method").width(150.0).selected_text(scene.method().name()).show_ui(ui, |ui| {
        two_columns(ui, &scene.methods().collect::<Vec<_>>(), |ui, &method| {
            let help = format!("Order {}. {}", method.order(), method.summary());
            if ui.selectable_label(method == scene.method(), method.name()).on_hover_text(help).clicked() {
                actions.push(Action::set("solver.method", method));
            }
        });
    });
    let (label, key, value, factor) = match scene.dt() {
        Some(dt) => ("Step (s)", "solver.dt", dt, 2.0),
        None => ("Tolerance", "solver.rtol", scene.settings().rtol, 10.0),
    };
    ui.label(label);
    let id = ui.scope_id().with(key);
    let is_typing = ui.memory(|memory| memory.had_focus_last_frame(id));
    let shown = figure(value, 4);
    let mut text =
        ui.data(|data| data.get_temp::<String>(id)).filter(|_| is_typing).unwrap_or_else(|| shown.clone());
    let field = ui.add(TextEdit::singleline(&mut text).id(id).desired_width(86.0));
    if field.lost_focus() && text != shown {
        actions.push(Action::Change(vec![(
            key.to_owned(),
            Some(text.clone()).filter(|text| !text.trim().is_empty()),
        )]));
    }
    field.on_hover_text("A number or an expression, such as 1/60/50. Leave it empty for the default.");
    ui.data_mut(|data| data.insert_temp(id, text));
    for (sign, next) in [('÷', value / factor), ('×', value * factor)] {
        if ui.button(format!("{sign}{factor}")).clicked() {
            actions.push(Action::set(key, if scene.dt().is_some() { exact(next) } else { figure(next, 12) }));
        }
    }
    let mut passes = scene.settings().iterations;
    if scene.method().needs_links()
        && ui.add(DragValue::new(&mut passes).range(1..=1000).prefix("passes: ")).changed()
    {
        actions.push(Action::set("solver.iterations", passes));
    }
}
