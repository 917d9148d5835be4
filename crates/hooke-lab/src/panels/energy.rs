//! The live plot of energy against time.

use eframe::egui::{RichText, Ui};
use egui_plot::{GridInput, GridMark, Line, Plot};
use hooke::Energy;
use hooke::internal::figure;

use crate::session::Experiment;
use crate::theme::{Palette, paint, round_step};

type Part = fn(Energy) -> f64;

/// At least `count` grid lines at round values, all of them labelled.
fn round_marks(GridInput { bounds: (low, high), .. }: GridInput, count: f64) -> Vec<GridMark> {
    let step = round_step((high - low) / count);
    let values = (0..30).map(|k| ((low / step).ceil() + f64::from(k)) * step);
    values.take_while(|&value| value <= high).map(|value| GridMark { value, step_size: high - low }).collect()
}

pub fn show(ui: &mut Ui, experiment: &Experiment) {
    let colors = Palette::of(ui).bodies.map(paint);
    let parts: [(&str, _, Part); 3] = [
        ("kinetic", colors[0], |energy| energy.kinetic),
        ("potential", colors[1], |energy| energy.potential),
        ("total", ui.visuals().text_color(), Energy::total),
    ];
    let readings: Vec<_> = experiment.history.readings.iter().collect();
    ui.horizontal(|ui| {
        ui.strong(if experiment.members.len() > 1 { "Energy of the first member" } else { "Energy" });
        for (name, color, _) in parts {
            ui.label(RichText::new(format!("— {name}")).color(color));
        }
        if let (Some(drift), true) = (experiment.history.drift(), experiment.leader().is_conservative()) {
            let help =
                "Nothing damps or drives this model, so any change of the total is the method's error.";
            ui.weak(format!("drift {} J", figure(drift, 2))).on_hover_text(help);
        }
    });
    let plot = Plot::new("energy").x_axis_label("time (s)").y_axis_label("energy (J)").y_axis_min_width(56.0);
    let plot = plot
        .allow_drag(false)
        .allow_zoom(false)
        .allow_scroll(false)
        .allow_boxed_zoom(false)
        .allow_axis_zoom_drag(false);
    let plot = plot
        .y_axis_formatter(|mark, _| figure(mark.value, 6))
        .include_y(0.0)
        .set_margin_fraction([0.0, 0.08].into());
    let plot = plot.show_background(false).grid_color(paint(Palette::of(ui).grid).gamma_multiply(0.7));
    let plot =
        plot.x_grid_spacer(|input| round_marks(input, 6.0)).y_grid_spacer(|input| round_marks(input, 3.0));
    let plot = plot.x_axis_formatter(|mark, _| figure(mark.value, 9));
    // A single reading has no width of its own.
    let now = experiment.time();
    let is_one_moment = readings.first().is_none_or(|first| first.time == now);
    let plot = if is_one_moment { plot.include_x(now + experiment.rate()) } else { plot };
    plot.show(ui, |plot| {
        for stretch in readings.chunk_by(|_, next| !next.follows_break) {
            for (name, color, part) in parts {
                let points: Vec<[f64; 2]> =
                    stretch.iter().map(|reading| [reading.time, part(reading.energy)]).collect();
                plot.line(Line::new(name, points).color(color).width(1.6_f32));
            }
        }
    });
}
