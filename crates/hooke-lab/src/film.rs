//! A scene as frames, drawn as in the lab, with no window. Each is at an exact time, however long
//! it takes.

use std::time::Duration;

use eframe::egui::{self, Align2, Context, RawInput, Rect, TextStyle, Theme, vec2};
use eframe::egui_wgpu::RenderState;
use hooke::internal;
use hooke::{Draft, Failure, Observer, Scene};
use web_time::Instant;

use crate::Error;
use crate::panels::{caption, instruments};
use crate::render::Offscreen;
use crate::session::Experiment;
use crate::stage::{Graphics, Stage};
use crate::theme::{self, Palette, paint};

const BETWEEN_CHECKS: Duration = Duration::from_millis(100);
/// The picture is laid out as if it were this many points high, or as many as it has pixels.
const USUAL_HEIGHT: f32 = 540.0;
/// How long a still's camera gets to settle, and the most of the lab's seconds that its trail may
/// take.
const SETTLING: f64 = 4.0;
const LONGEST_RUN_UP: f64 = 600.0;
/// The plots' share of the width, and the most that stand above one another.
const SHARE_OF_PLOTS: f32 = 0.45;
const MOST_ROWS: usize = 3;
/// The most seconds of work on the analyses that plots show.
const LONGEST_ANALYSIS: u32 = 300;

#[derive(Clone, Copy)]
pub struct FilmSettings {
    pub size: [u32; 2],
    /// None for the last moment alone.
    pub frames_a_second: Option<f64>,
    pub is_dark: bool,
    pub has_plots: bool,
}

pub struct Film {
    settings: FilmSettings,
    experiment: Experiment,
    stage: Stage,
    graphics: Graphics,
    offscreen: Offscreen,
    context: Context,
    frames: u64,
}

impl Film {
    pub fn new(draft: Draft, settings: FilmSettings) -> Result<Self, Error> {
        let experiment = Experiment::new(draft)?;
        let state: RenderState = Offscreen::connect().map_err(Error::NoGraphics)?;
        let context = Context::default();
        theme::install(&context);
        context.set_theme(if settings.is_dark {
            Theme::Dark
        } else {
            Theme::Light
        });
        let (offscreen, stage) = (
            Offscreen::new(state.clone(), settings.size),
            Stage::new(&experiment),
        );
        Ok(Self {
            settings,
            experiment,
            stage,
            graphics: Graphics::new(state),
            offscreen,
            context,
            frames: 0,
        })
    }

    /// How long a scene takes in the lab, unless it skips its waits.
    pub fn seconds(scene: &Scene) -> Option<f64> {
        let view = internal::view(scene);
        let duration = (scene.end_time() - scene.start_time()).abs();
        (!view.skips_waiting).then(|| view.delay + duration / internal::speed(scene))
    }

    /// Why the motion ended early, if all of it failed.
    pub fn failure(&self) -> Option<&Failure> {
        let failures: Option<Vec<&Failure>> = self
            .experiment
            .shown()
            .iter()
            .map(|member| member.failure.as_ref())
            .collect();
        failures?.first().copied()
    }

    /// Says so if the energy of the motion so far is false.
    pub fn energy_warning(&self) -> Option<String> {
        self.experiment.energy_warning()
    }

    pub fn time(&self) -> f64 {
        self.experiment.time()
    }

    /// The next frame, as rows of red, green, blue and alpha. None after the last, or if the work
    /// was cancelled.
    pub fn next_frame(&mut self, observer: &dyn Observer) -> Result<Option<Vec<u8>>, String> {
        let end = self.experiment.clock_at(self.experiment.scene().end_time());
        let has_frame = match self.settings.frames_a_second {
            _ if self.frames > 0 && self.experiment.has_ended() => false,
            Some(rate) => {
                let clock = self.frames as f64 / rate;
                (self.frames == 0 || clock < end - 1e-6 / rate)
                    && self.play_to(clock, 1.0 / rate, observer)
            }
            None => self.frames == 0 && self.play_to_the_end(observer),
        };
        let mut slices = 0..10 * LONGEST_ANALYSIS;
        while self.settings.has_plots
            && self.frames == 0
            && slices.next().is_some()
            && !observer.is_cancelled()
            && self.experiment.run_analyses(BETWEEN_CHECKS)
        {}
        self.frames += 1;
        has_frame.then(|| self.draw()).transpose()
    }

    fn report(&self, observer: &dyn Observer) -> bool {
        let scene = self.experiment.scene();
        observer
            .report((self.time() - scene.start_time()) / (scene.end_time() - scene.start_time()));
        !observer.is_cancelled()
    }

    /// `seconds` have passed for the camera. Returns false if the work was cancelled.
    fn play_to(&mut self, clock: f64, seconds: f64, observer: &dyn Observer) -> bool {
        while self.report(observer)
            && self
                .experiment
                .run_to(clock, Instant::now() + BETWEEN_CHECKS)
                < clock
        {}
        self.stage.update(&self.experiment, seconds);
        !observer.is_cancelled()
    }

    /// Without plots, only the stretch that the trails show is sampled.
    fn play_to_the_end(&mut self, observer: &dyn Observer) -> bool {
        let (scene, rate) = (self.experiment.scene(), self.experiment.rate());
        let (whole, trail) = (
            (scene.end_time() - scene.start_time()) / rate,
            self.experiment.trail_lifetime() / rate.abs(),
        );
        let run_up = if scene.has_stopping_event() || self.settings.has_plots {
            whole
        } else {
            whole.min(trail)
        }
        .min(LONGEST_RUN_UP);
        let before = scene.end_time() - rate * run_up;
        self.experiment.skips_waiting = false;
        while self.report(observer) && !self.experiment.advance(before) {}
        self.experiment.resume_at(0.0);
        let looks = (10.0 * run_up).ceil().clamp(1.0, 200.0) as u32;
        let has_played = (1..=looks)
            .all(|look| self.play_to(run_up * f64::from(look) / f64::from(looks), 0.1, observer));
        self.stage.update(&self.experiment, SETTLING);
        has_played
    }

    fn draw(&mut self) -> Result<Vec<u8>, String> {
        let size = vec2(self.settings.size[0] as f32, self.settings.size[1] as f32);
        let scale = (size.min_elem() / USUAL_HEIGHT).max(1.0);
        let rect = Rect::from_min_size(egui::Pos2::ZERO, size / scale);
        let mut input = RawInput {
            screen_rect: Some(rect),
            ..RawInput::default()
        };
        input
            .viewports
            .entry(egui::ViewportId::ROOT)
            .or_default()
            .native_pixels_per_point = Some(scale);
        let plots = internal::view(self.experiment.scene()).plots.len()
            * usize::from(self.settings.has_plots);
        let share = if plots > 0 { SHARE_OF_PLOTS } else { 0.0 };
        let (rect, beside) = rect.split_left_right_at_fraction(1.0 - share);
        let mut output = self.context.run_ui(input, |ui| {
            if plots > 0 {
                ui.painter()
                    .rect_filled(beside, 0.0, ui.visuals().panel_fill);
                let (area, rows) = (
                    beside.shrink(10.0),
                    plots.div_ceil(plots.div_ceil(MOST_ROWS)),
                );
                instruments::show_in_rows(
                    ui,
                    (area, rows),
                    &self.experiment,
                    false,
                    &mut Vec::new(),
                );
                if self.frames == 1 && ui.current_pass_index() == 0 {
                    ui.request_discard("a plot learns the size of its axes by being drawn");
                }
            }
            let panes = self
                .stage
                .paint(ui, rect, 0, &self.experiment, Some(&self.graphics));
            caption::show_race(ui, rect, &panes, &self.experiment, false);
            let (time, font) = (
                self.experiment.time_in_words(2),
                TextStyle::Monospace.resolve(ui.style()),
            );
            ui.painter().text(
                rect.center_bottom() - vec2(0.0, 6.0),
                Align2::CENTER_BOTTOM,
                time,
                font,
                paint(Palette::of(ui).link),
            );
        });
        let failure = || {
            self.graphics
                .failure()
                .map_or(Ok(()), |cause| Err(cause.to_owned()))
        };
        failure().inspect_err(|_| output.textures_delta.clear())?;
        let pixels = self.offscreen.draw(&self.context, output);
        failure().and(pixels)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[ignore = "needs a graphics adapter"]
    fn a_lost_device_ends_a_film_with_its_cause() {
        let settings = FilmSettings {
            size: [64, 64],
            frames_a_second: Some(10.0),
            is_dark: false,
            has_plots: false,
        };
        let mut film = Film::new(Draft::open("pluck").unwrap(), settings).unwrap();
        assert!(film.next_frame(&()).unwrap().is_some());
        film.graphics.lose_device();
        assert!(film.next_frame(&()).unwrap_err().contains("lost"));
    }
}
