//! The live plot of energy against time.

use eframe::egui::{RichText, Ui};
use egui_plot::{Line, Plot};
use hooke::Energy;
use hooke::internal::figure;

use crate::session::Experiment;
use crate::theme::{Palette, paint};

type Part = fn(Energy) -> f64;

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
            ui.weak(format!("drift {drift:+.1e} J")).on_hover_text(help);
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
