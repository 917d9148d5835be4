//! The live plots of spring blocks.

use eframe::egui::{Color32, Ui};
use egui_plot::{Line, Points};
use hooke::internal::Statistics;

use super::energy;
use super::plot::live_plot;
use crate::session::Experiment;
use crate::theme::{Palette, paint};

const MOST_STROKES: usize = 400;

pub fn show(ui: &mut Ui, experiment: &Experiment, statistics: &Statistics) {
    let [first, second, ..] = Palette::of(ui).bodies.map(paint);
    let readings = &experiment.history.readings;
    ui.columns(4, |columns| {
        columns[0].strong("Loading force");
        let load: Vec<[f64; 2]> =
            readings.iter().filter_map(|reading| Some([reading.time, reading.load?])).collect();
        live_plot(&columns[0], "time (s)", "force (N)")
            .show(&mut columns[0], |plot| plot.line(Line::new("load", load).color(first)));
        energy::show(&mut columns[1], experiment);
        show_slips(&mut columns[2], statistics, second);
        if experiment.leader().position().len() == 2 {
            show_portrait(&mut columns[3], experiment, first);
        } else {
            show_distribution(&mut columns[3], statistics, [first, second]);
        }
    });
}

fn show_slips(ui: &mut Ui, statistics: &Statistics, color: Color32) {
    ui.strong("Where and when");
    live_plot(ui, "time (s)", "block").set_margin_fraction([0.03, 0.05].into()).show(ui, |plot| {
        for quake in statistics.latest.iter().rev().take(MOST_STROKES) {
            let stroke = vec![
                [quake.start, quake.extent[0] as f64 - 0.5],
                [quake.start, quake.extent[1] as f64 + 0.5],
            ];
            plot.line(Line::new("", stroke).color(color).width(1.5_f32));
        }
    });
}

fn show_distribution(ui: &mut Ui, statistics: &Statistics, [counted, fitted]: [Color32; 2]) {
    ui.strong(statistics.exponent().map_or_else(
        || "Gutenberg-Richter".to_owned(),
        |[b, error]| format!("Gutenberg-Richter, B = {b:.2} ± {error:.2}"),
    ));
    let in_decades = |points: Vec<[f64; 2]>| {
        points.into_iter().map(|[magnitude, count]| [magnitude, count.log10()]).collect::<Vec<_>>()
    };
    live_plot(ui, "magnitude", "log10 N(> M)").include_y(0.0).set_margin_fraction([0.05, 0.08].into()).show(
        ui,
        |plot| {
            plot.points(
                Points::new("counted", in_decades(statistics.survivors())).color(counted).radius(2.0_f32),
            );
            plot.line(Line::new("fit", in_decades(statistics.fitted_curve())).color(fitted));
        },
    );
}

/// Two blocks' places against each other, as seen from the driver.
fn show_portrait(ui: &mut Ui, experiment: &Experiment, color: Color32) {
    ui.strong("Phase portrait");
    let path: Vec<[f64; 2]> = experiment.history.readings.iter().map(|reading| reading.ends).collect();
    live_plot(ui, "x0 - driver (m)", "x1 - driver (m)")
        .set_margin_fraction([0.05, 0.05].into())
        .show(ui, |plot| plot.line(Line::new("", path).color(color)));
}
