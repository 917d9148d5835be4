//! The live plot of energy against time.

use eframe::egui::{RichText, Ui};
use egui_plot::Line;
use hooke::Energy;
use hooke::internal::figure;

use super::plot::live_plot;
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
        if ui.available_width() > 400.0 {
            ui.strong(if experiment.members.len() > 1 { "Energy of the first member" } else { "Energy" });
        }
        for (name, color, _) in parts {
            ui.label(RichText::new(format!("— {name}")).color(color));
        }
        if let (Some(drift), true) = (experiment.history.drift(), experiment.leader().is_conservative()) {
            let help =
                "Nothing damps or drives this model, so any change of the total is the method's error.";
            ui.weak(format!("drift {} J", figure(drift, 2))).on_hover_text(help);
        }
    });
    let plot = live_plot(ui, "time (s)", "energy (J)").include_y(0.0);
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
