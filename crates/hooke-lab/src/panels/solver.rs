//! The controls of a method and its step.

use eframe::egui::text::{LayoutJob, TextFormat};
use eframe::egui::{Color32, ComboBox, DragValue, FontId, Label, RichText, TextStyle, Ui};
use hooke::internal::{self, exact, figure};
use hooke::{Method, Scene};

use super::touch::add_dragged;
use super::{Action, text_field};
use crate::methods;

/// `table` is the scene's table that holds these keys.
pub fn show_method(ui: &mut Ui, scene: &Scene, table: &str, width: f32, actions: &mut Vec<Action>) {
    let (chosen, title, use_for) = methods::entry(scene.method());
    let list = ComboBox::from_id_salt(table)
        .width(width)
        .truncate()
        .selected_text(title);
    let list = list.height(ui.ctx().content_rect().height() - 90.0);
    let able: Vec<Method> = scene.methods().collect();
    let is_wide = ui.ctx().content_rect().width() > 600.0;
    let show_all = |ui: &mut Ui| {
        ui.set_width(if is_wide { 440.0 } else { 290.0 });
        (
            ui.spacing_mut().item_spacing.y,
            ui.spacing_mut().button_padding.y,
        ) = (1.0, 2.0);
        for (heading, entries) in methods::GROUPS {
            let entries = entries.iter().filter(|own| able.contains(&own.0));
            for (index, &(method, title, use_for)) in entries.enumerate() {
                if index == 0 {
                    ui.add_space(4.0);
                    ui.add(Label::new(RichText::new(heading).strong()).wrap());
                }
                let mut text = LayoutJob::default();
                let font = TextStyle::Body.resolve(ui.style());
                let name = ui.painter().layout_no_wrap(
                    title.to_owned(),
                    font.clone(),
                    Color32::PLACEHOLDER,
                );
                text.append(title, 0.0, TextFormat::simple(font, Color32::PLACEHOLDER));
                let (gap, line) = match is_wide {
                    true => (150.0 - name.size().x, use_for.to_owned()),
                    false => (0.0, format!("\n{use_for}")),
                };
                let faint = ui.visuals().text_color().gamma_multiply(0.75);
                text.append(
                    &line,
                    gap,
                    TextFormat::simple(FontId::proportional(13.0), faint),
                );
                let help = format!(
                    "{method}, of order {}. {}",
                    method.order(),
                    method.summary()
                );
                let item = ui
                    .selectable_label(method == chosen, text)
                    .accessible_name(title);
                let is_picked = item.on_hover_text(help).clicked();
                actions.extend(is_picked.then(|| Action::set(&format!("{table}.method"), method)));
            }
        }
    };
    let list = ui.scope(|ui| {
        ui.set_max_width(width);
        list.show_ui(ui, show_all).response
    });
    list.inner.accessible_name("Method").on_hover_text(use_for);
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
    field.accessible_name(what).on_hover_text(format!(
        "{what}: a number, or an expression such as 1/60/50. Leave it empty for the default."
    ));
}

pub fn show_factors(ui: &mut Ui, scene: &Scene, actions: &mut Vec<Action>) {
    let ((key, value), factor) = (
        accuracy(scene, "solver"),
        if scene.dt().is_some() { 2.0 } else { 10.0 },
    );
    for (sign, next) in [('÷', value / factor), ('×', value * factor)] {
        let what = if scene.dt().is_some() {
            "step"
        } else {
            "tolerance"
        };
        let button = ui.button(format!("{sign}{factor}"));
        if button
            .on_hover_text(format!("The {what} {sign} {factor}"))
            .clicked()
        {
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
    field
        .accessible_name("Passes")
        .on_hover_text("Over the links, in each step.");
    let passes = passes.round();
    if passes != before {
        actions.push(Action::set(&format!("{table}.iterations"), passes));
    }
}
