//! The line of figures under the view: time, frames, steps and pace.

use eframe::egui::Ui;
use hooke::internal::figure;

use crate::session::{Experiment, FrameWork, Session};

/// Figures are averaged over this many seconds, so that they can be read.
const PERIOD: f64 = 0.5;

#[derive(Clone, Copy, Default)]
struct Totals {
    seconds: f64,
    frames: f64,
    work: FrameWork,
}

#[derive(Default)]
pub struct Meter {
    gathering: Totals,
    shown: Option<Totals>,
}

impl Meter {
    pub fn record(&mut self, seconds: f64, work: FrameWork) {
        let totals = &mut self.gathering;
        totals.seconds += seconds;
        totals.frames += 1.0;
        totals.work.steps += work.steps;
        totals.work.advance += work.advance;
        totals.work.wanted += work.wanted;
        if totals.seconds >= PERIOD {
            self.shown = Some(std::mem::take(totals));
        }
    }

    pub fn show(&self, ui: &mut Ui, session: &Session, experiment: &Experiment) {
        ui.horizontal(|ui| {
            ui.monospace(format!("{:14}", experiment.time_in_words(3)));
            ui.separator();
            let Some(Totals {
                seconds,
                frames,
                work,
            }) = self.shown.filter(|_| session.is_playing)
            else {
                return drop(ui.label(if session.is_playing {
                    "starting"
                } else {
                    "paused"
                }));
            };
            let pace = work.advance / seconds;
            if ui.available_width() > 800.0 {
                ui.label(format!("{:.0} frames a second", frames / seconds));
                ui.separator();
            }
            let steps = figure(work.steps as f64 / frames, 3);
            ui.label(format!(
                "{steps} {} a frame",
                if steps == "1" { "step" } else { "steps" }
            ));
            ui.separator();
            let simulated = if experiment.has_ended() {
                0.0
            } else {
                pace * experiment.rate().abs()
            };
            ui.label(format!("{} × real time", figure(simulated, 2)));
            if work.advance < 0.9 * work.wanted {
                ui.colored_label(ui.visuals().warn_fg_color, "Slowed to keep up");
            }
        });
    }
}
