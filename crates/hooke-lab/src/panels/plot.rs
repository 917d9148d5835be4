//! The look that all live plots share.

use eframe::egui::Ui;
use egui_plot::{GridInput, GridMark, Plot};
use hooke::internal::{figure, round_step};

use crate::theme::{Palette, paint};

/// At least `count` grid lines at round values, all of them labelled.
fn round_marks(GridInput { bounds: (low, high), .. }: GridInput, count: f64) -> Vec<GridMark> {
    let step = round_step((high - low) / count);
    let values = (0..30).map(|k| ((low / step).ceil() + f64::from(k)) * step);
    values.take_while(|&value| value <= high).map(|value| GridMark { value, step_size: high - low }).collect()
}

/// A plot that follows its data, and does not answer to dragging.
pub fn live_plot<'a>(ui: &Ui, x_label: &str, y_label: &str) -> Plot<'a> {
    let across = f64::from(ui.available_width() / 190.0).clamp(1.2, 6.0);
    Plot::new(y_label)
        .x_axis_label(x_label)
        .y_axis_label(y_label)
        .y_axis_min_width(48.0)
        .allow_drag(false)
        .allow_zoom(false)
        .allow_scroll(false)
        .allow_boxed_zoom(false)
        .allow_axis_zoom_drag(false)
        .set_margin_fraction([0.0, 0.08].into())
        .show_background(false)
        .grid_color(paint(Palette::of(ui).grid).gamma_multiply(0.7))
        .x_grid_spacer(move |input| round_marks(input, across))
        .y_grid_spacer(|input| round_marks(input, 3.0))
        .x_axis_formatter(|mark, _| figure(mark.value, 12))
        .y_axis_formatter(|mark, _| figure(mark.value, 6))
}
