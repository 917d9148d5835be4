//! The figures beside the timeline: pace, steps and frames.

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

    /// From the right.
    pub fn show(&self, ui: &mut Ui, session: &Session, experiment: &Experiment) {
        let Some(Totals {
            seconds,
            frames,
            work,
        }) = self.shown.filter(|_| session.is_playing)
        else {
            let state = match (session.is_playing, session.is_looking_back()) {
                (true, _) => "Starting",
                (_, true) => "Play goes on from here",
                _ => "Paused",
            };
            return drop(ui.label(state));
        };
        let pace = work.advance / seconds * experiment.rate().abs();
        let pace = figure(if experiment.has_ended() { 0.0 } else { pace }, 2);
        let steps = figure(work.steps as f64 / frames, 3);
        let noun = if steps == "1" { "step" } else { "steps" };
        let label = match work.advance < 0.9 * work.wanted {
            true => ui.colored_label(
                ui.visuals().warn_fg_color,
                format!("Slowed to {pace} × real time, to keep up"),
            ),
            false => ui.label(format!("{pace} × real time, {steps} {noun} a frame")),
        };
        label.on_hover_text(format!("{:.0} frames a second", frames / seconds));
    }
}
