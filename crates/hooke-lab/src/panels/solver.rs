//! The controls of a method and its step.

use eframe::egui::{ComboBox, DragValue, Grid, Ui};
use hooke::internal::{self, exact, figure};
use hooke::{Method, Scene};

use super::touch::add_dragged;
use super::{Action, text_field};

/// `table` is the scene's table that holds these keys.
pub fn show_method(ui: &mut Ui, scene: &Scene, table: &str, width: f32, actions: &mut Vec<Action>) {
    let list = ComboBox::from_id_salt(table)
        .width(width)
        .truncate()
        .selected_text(scene.method().name());
    let methods: Vec<Method> = scene.methods().collect();
    let rows = methods.len().div_ceil(2);
    let show_one = |ui: &mut Ui, method: Method| {
        let help = format!("Order {}. {}", method.order(), method.summary());
        let is_picked = ui
            .selectable_label(method == scene.method(), method.name())
            .on_hover_text(help)
            .clicked();
        is_picked.then(|| Action::set(&format!("{table}.method"), method))
    };
    // In two columns, so that none needs scrolling to.
    let show_all = |ui: &mut Ui| {
        for row in 0..rows {
            actions.extend(
                methods
                    .iter()
                    .skip(row)
                    .step_by(rows)
                    .filter_map(|&method| show_one(ui, method)),
            );
            ui.end_row();
        }
    };
    list.show_ui(ui, |ui| {
        Grid::new("methods").spacing([8.0, 2.0]).show(ui, show_all)
    })
    .response
    .on_hover_text(scene.method().summary());
}

/// The key that sets a scene's accuracy, and its value.
fn accuracy(scene: &Scene, table: &str) -> (String, f64) {
    scene.dt().map_or_else(
        || (format!("{table}.rtol"), internal::settings(scene).rtol),
        |dt| (format!("{table}.dt"), dt),
    )
}

pub fn show_step(ui: &mut Ui, scene: &Scene, table: &str, actions: &mut Vec<Action>) {
    let (key, value) = accuracy(scene, table);
    let (field, typed) = text_field(ui, &key, &figure(value, 4), 82.0);
    actions.extend(typed.map(|text| Action::typed(&key, text)));
    let what = if scene.dt().is_some() {
        "The step in seconds"
    } else {
        "The relative tolerance"
    };
    field.on_hover_text(format!(
        "{what}: a number, or an expression such as 1/60/50. Leave it empty for the default."
    ));
}

pub fn show_factors(ui: &mut Ui, scene: &Scene, actions: &mut Vec<Action>) {
    let ((key, value), factor) = (
        accuracy(scene, "solver"),
        if scene.dt().is_some() { 2.0 } else { 10.0 },
    );
    for (sign, next) in [('÷', value / factor), ('×', value * factor)] {
        if ui.button(format!("{sign}{factor}")).clicked() {
            actions.push(Action::set(
                &key,
                if scene.dt().is_some() {
                    exact(next)
                } else {
                    figure(next, 12)
                },
            ));
        }
    }
}

pub fn show_passes(ui: &mut Ui, scene: &Scene, table: &str, actions: &mut Vec<Action>) {
    if !scene.method().needs_links() {
        return;
    }
    let before = internal::settings(scene).iterations as f64;
    let (mut passes, unit) = (before, if before == 1.0 { " pass" } else { " passes" });
    let field = add_dragged(ui, &mut passes, |ui, value| {
        let field = DragValue::from_get_set(value)
            .speed(0.25)
            .max_decimals(0)
            .suffix(unit);
        ui.add(field.range(1..=1000).clamp_existing_to_range(false))
    });
    field.on_hover_text("Over the links, in each step.");
    let passes = passes.round();
    if passes != before {
        actions.push(Action::set(&format!("{table}.iterations"), passes));
    }
}
