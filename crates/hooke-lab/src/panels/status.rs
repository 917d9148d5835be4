//! The line of figures under the view: time, frames, steps and pace.

use eframe::egui::Ui;
use hooke::internal::figure;

use crate::session::{Experiment, Headway, Session};

/// Figures are averaged over this many seconds, so that they can be read.
const PERIOD: f64 = 0.5;

#[derive(Clone, Copy, Default)]
struct Totals {
    seconds: f64,
    frames: f64,
    headway: Headway,
}

#[derive(Default)]
pub struct Meter {
    gathering: Totals,
    shown: Option<Totals>,
}

impl Meter {
    pub fn record(&mut self, seconds: f64, headway: Headway) {
        let totals = &mut self.gathering;
        totals.seconds += seconds;
        totals.frames += 1.0;
        totals.headway.steps += headway.steps;
        totals.headway.advance += headway.advance;
        totals.headway.wanted += headway.wanted;
        if totals.seconds >= PERIOD {
            self.shown = Some(std::mem::take(totals));
        }
    }

    pub fn show(&self, ui: &mut Ui, session: &Session, experiment: &Experiment) {
        ui.horizontal(|ui| {
            ui.monospace(format!("t = {:8.3} s", experiment.time()));
            ui.separator();
            let Some(Totals { seconds, frames, headway }) = self.shown.filter(|_| session.is_playing) else {
                return drop(ui.label(if session.is_playing { "starting" } else { "paused" }));
            };
            let pace = headway.advance / seconds;
            if ui.available_width() > 800.0 {
                ui.label(format!("{:.0} frames a second", frames / seconds));
                ui.separator();
            }
            let steps = figure(headway.steps as f64 / frames, 3);
            ui.label(format!("{steps} {} a frame", if steps == "1" { "step" } else { "steps" }));
            ui.separator();
            let simulated = if experiment.has_ended() { 0.0 } else { pace * experiment.rate().abs() };
            ui.label(format!("{} × real time", figure(simulated, 2)));
            if headway.advance < 0.9 * headway.wanted {
                ui.colored_label(ui.visuals().warn_fg_color, "Slowed to keep up");
            }
        });
    }
}
