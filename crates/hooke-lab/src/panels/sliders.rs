//! Controls for numbers and choices.

use std::cell::RefCell;
use std::collections::HashMap;

use eframe::egui::{
    Align, Color32, ComboBox, DragValue, Label, Layout, Response, Slider, SliderClamping,
    TextStyle, Ui, UiBuilder, vec2,
};
use hooke::internal::{Allowed, Control, Expression, Form, Setting, figure, round_step};

use super::Action;
use super::touch::add_dragged;
use crate::words;

/// A slider from 0 is shortened if its value lies in this share of it.
const CRAMPED: f64 = 0.1;
/// Of the field beside a slider.
pub const FIELD_WIDTH: f32 = 84.0;
/// In letters, of a number without an exponent.
const LONGEST_PLAIN: usize = 7;
/// As the stiffness of a rigid link is.
const INFINITE: &str = "infinite";

/// The ranges that are fitted to their values. Each stands still while its slider moves.
#[derive(Default)]
pub struct Ranges(HashMap<String, [f64; 2]>);

impl Ranges {
    pub fn of(&mut self, control: &Control, value: f64, is_dragging: bool) -> [f64; 2] {
        let is_whole = matches!(control.key.allowed(), Allowed::Whole(..));
        let fitted = || {
            let reach = if value == 0.0 {
                5.0
            } else {
                round_step(5.0 * value.abs()).min(1e300)
            };
            match control.key.slider {
                Some(usual) if value.is_infinite() => usual,
                Some([0.0, high]) if value > 0.0 && value < CRAMPED * high => [0.0, reach],
                // A real string, or a laboratory's rock, lies far from a classroom's values.
                Some([low, high])
                    if low >= 0.0 && value > 0.0 && !(low..=high).contains(&value) && !is_whole =>
                {
                    [reach / 50.0, reach]
                }
                Some(usual) => usual,
                None if control.path.starts_with("model.start.") || value <= 0.0 => [-reach, reach],
                None if value < 1e-3 => [reach / 1e3, (reach * 1e6).min(1.0)],
                None => [reach / 50.0, reach],
            }
        };
        let range = self.0.entry(control.path.clone()).or_insert_with(fitted);
        // One that was shortened grows again once it has been dragged to its end.
        let has_reached_its_end = !is_dragging && value == range[1] && control.key.slider.is_some();
        if !(range[0]..=range[1]).contains(&value) || has_reached_its_end {
            *range = fitted();
        }
        *range
    }
}

/// In a column of this width, on two lines if need be.
pub fn show_label(ui: &mut Ui, text: &str, width: f32) -> Response {
    let (size, layout) = (
        vec2(width, ui.spacing().interact_size.y),
        Layout::left_to_right(Align::Center),
    );
    let label = |ui: &mut Ui| {
        ui.set_width(width);
        ui.add(Label::new(text).wrap())
    };
    ui.allocate_ui_with_layout(size, layout, label).inner
}

pub fn help(control: &Control) -> String {
    words::quoting(&format!(
        "{}\nIn the text: {}",
        control.key.help, control.path
    ))
}

/// A button for each, which tunes the control to it.
pub fn show_harmonics(
    ui: &mut Ui,
    control: &Control,
    frequencies: &[f64],
    actions: &mut Vec<Action>,
) {
    if frequencies.is_empty() {
        return;
    }
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        ui.label("   Harmonic ");
        for (number, &frequency) in (1..).zip(frequencies) {
            let is_tuned = matches!(control.setting, Setting::Number(value)
                if (value / frequency - 1.0).abs() < 2e-3);
            let button = ui.add(eframe::egui::Button::new(format!("{number}")).selected(is_tuned));
            let is_clicked = button
                .accessible_name(format!("Harmonic {number}"))
                .on_hover_text(format!("Tune to {} Hz", figure(frequency, 5)))
                .clicked();
            actions.extend(is_clicked.then(|| Action::set(&control.path, figure(frequency, 8))));
        }
    });
}

pub fn show_choice(
    ui: &mut Ui,
    control: &Control,
    chosen: &str,
    name: &str,
    actions: &mut Vec<Action>,
) {
    let Form::Choice(_, variants) = control.key.form else {
        return;
    };
    ComboBox::from_id_salt(&control.path)
        .width(ui.available_width())
        .selected_text(chosen)
        .show_ui(ui, |ui| {
            for variant in variants {
                if ui
                    .selectable_label(variant.name == chosen, variant.name)
                    .on_hover_text(words::quoting(variant.help))
                    .clicked()
                    && variant.name != chosen
                {
                    actions.push(Action::set(&control.path, variant.name));
                }
            }
        })
        .response
        .accessible_name(name);
}

/// With an exponent where that is much the shorter.
fn short(value: f64, is_whole: bool) -> String {
    let plain = figure(value, if is_whole { 9 } else { 4 });
    let other = format!("{:e}", plain.parse().unwrap_or(value));
    match value {
        f64::INFINITY => INFINITE.to_owned(),
        _ if !is_whole && plain.len() > other.len().max(LONGEST_PLAIN) => other,
        _ => plain,
    }
}

/// All fields are as wide, so that they stand in a column. Words too long for that are set smaller.
fn room_for_field(ui: &mut Ui, words: String) -> Ui {
    let (_, rect) = ui.allocate_space(vec2(FIELD_WIDTH, ui.spacing().interact_size.y));
    let mut ui = ui.new_child(UiBuilder::new().max_rect(rect));
    let mut font = TextStyle::Button.resolve(ui.style());
    let laid_out = ui
        .painter()
        .layout_no_wrap(words, font.clone(), Color32::PLACEHOLDER);
    font.size = (font.size * ((FIELD_WIDTH - 6.0) / laid_out.size().x).min(1.0)).floor();
    ui.style_mut().override_font_id = Some(font);
    (
        ui.spacing_mut().interact_size.x,
        ui.spacing_mut().button_padding.x,
    ) = (FIELD_WIDTH, 2.0);
    ui
}

/// A slider over the usual values, and a field that takes any. Angles are shown in degrees.
pub fn show_number(
    ui: &mut Ui,
    control: &Control,
    (value, [low, high]): (f64, [f64; 2]),
    marks: &[f64],
    name: &str,
    actions: &mut Vec<Action>,
) {
    let is_angle = control.key.unit == "rad";
    let (scale, unit) = words::shown_unit(control);
    let is_whole = matches!(control.key.allowed(), Allowed::Whole(..));
    let mut shown = scale * value;
    let speed = if is_whole {
        0.2
    } else if low > 0.0 {
        shown.clamp(low, high) / 200.0
    } else {
        scale * (high - low) / 500.0
    };
    let is_log = low > 0.0 && high >= 100.0 * low;
    let slider = add_dragged(ui, &mut shown, |ui, value| {
        let slider = Slider::from_get_set(scale * low..=scale * high, value);
        ui.add(
            slider
                .clamping(SliderClamping::Never)
                .show_value(false)
                .logarithmic(is_log),
        )
    });
    let slider = slider.accessible_name(name).on_hover_text(help(control));
    let rail = slider.rect.x_range().shrink(slider.rect.height() / 2.5);
    for &mark in marks.iter().filter(|mark| (low..=high).contains(mark)) {
        let share = if is_log {
            (mark / low).ln() / (high / low).ln()
        } else {
            (mark - low) / (high - low)
        };
        let bottom = slider.rect.bottom() + 2.0;
        ui.painter().vline(
            rail.min + share as f32 * rail.span(),
            bottom - 5.0..=bottom,
            (1.0, ui.visuals().text_color()),
        );
    }
    let has_slid = slider.changed();
    let mistake = RefCell::new(None);
    let parse = |text: &str| {
        let value = match text == INFINITE {
            true => Ok(f64::INFINITY),
            false => Expression::evaluate_constant(text),
        };
        mistake.replace(value.as_ref().err().map(|error| {
            format!(
                "“{name}” stays as it was: “{text:.40}” is not a number. {}",
                words::sentence(&error.message)
            )
        }));
        value.ok()
    };
    let unit = if value.is_infinite() { "" } else { &unit };
    let words = short(shown, is_whole) + unit;
    let field = add_dragged(&mut room_for_field(ui, words), &mut shown, |ui, value| {
        let field = DragValue::from_get_set(value)
            .speed(speed)
            .update_while_editing(false)
            .suffix(unit)
            .custom_formatter(|x, _| short(x, is_whole))
            .custom_parser(parse);
        ui.add(field)
    });
    actions.extend(mistake.take().map(Action::Refuse));
    let was_typed = field
        .accessible_name(name)
        .on_hover_text("Click to type a number, or an expression such as pi/2.")
        .changed();
    let shown = if is_whole { shown.round() } else { shown };
    if (has_slid || was_typed) && shown != scale * value {
        actions.push(Action::set(
            &control.path,
            format!("{shown:e}{}", if is_angle { " deg" } else { "" }),
        ));
    }
}
