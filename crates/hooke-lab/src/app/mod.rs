//! The lab: its state, and what happens in each frame.

mod actions;
mod files;
mod layout;
#[cfg(test)]
mod tests;

use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use eframe::egui::{Context, Ui};
use hooke::{Draft, SceneError};
use web_time::Instant;

use crate::document::Document;
use crate::host::{Host, HostMessage, MessageSender};
use crate::panels::gallery::Gallery;
use crate::panels::help;
use crate::panels::parameters::Parameters;
use crate::panels::status::Meter;
use crate::session::{Experiment, Session};
use crate::stage::{Arrows, Graphics, Stage};
use crate::theme;

/// The time that a frame may spend on stepping. Where drawing is slow, stepping gets as long as
/// drawing does.
const LEAST_BUDGET: Duration = Duration::from_millis(11);
const MOST_BUDGET: Duration = Duration::from_millis(40);

/// What covers the lab, or takes its panels away.
#[derive(Default)]
struct Mode {
    shows_gallery: bool,
    shows_help: bool,
    is_embedded: bool,
    is_projected: bool,
    /// Whether the host was last seen in full screen, so that its leaving that ends the projection.
    was_full_screen: bool,
    /// On a narrow screen, in place of the controls.
    shows_plots: bool,
}

struct Notice {
    text: String,
    /// When it goes away. An error stays until it is closed, or corrected.
    until: Option<f64>,
}

pub struct Lab {
    session: Session,
    stages: Vec<Stage>,
    documents: Vec<Option<Document>>,
    graphics: Option<Graphics>,
    host: Box<dyn Host>,
    mail: (Sender<HostMessage>, Receiver<HostMessage>),
    /// The experiment that the panels are about.
    selected: usize,
    mode: Mode,
    arrows: Arrows,
    click_pins: bool,
    notice: Option<Notice>,
    meter: Meter,
    parameters: Parameters,
    gallery: Option<Gallery>,
    /// When the last frame began, if it was playing, and how long it spent on stepping.
    last_frame: Option<(f64, Duration)>,
    next_look_at_files: f64,
}

/// What a page's script can see of the lab.
pub struct LabStatus {
    pub title: String,
    pub time: f64,
    pub is_playing: bool,
    /// The start of the first member's.
    pub state: Vec<f64>,
    /// Where a part that can be dragged is shown, in points.
    pub handle: Option<[f32; 2]>,
    pub notice: Option<String>,
    pub is_embedded: bool,
}

impl Lab {
    pub fn new(drafts: Vec<Draft>, host: Box<dyn Host>) -> Result<Self, SceneError> {
        let session = Session::new(drafts)?;
        Ok(Self {
            stages: session.experiments.iter().map(Stage::new).collect(),
            documents: session
                .experiments
                .iter()
                .map(|experiment| Document::of(&experiment.draft()))
                .collect(),
            session,
            graphics: None,
            host,
            mail: channel(),
            selected: 0,
            mode: Mode::default(),
            arrows: Arrows::default(),
            click_pins: true,
            notice: None,
            meter: Meter::default(),
            parameters: Parameters::default(),
            gallery: None,
            last_frame: None,
            next_look_at_files: 0.0,
        })
    }

    /// Gives it its window.
    pub fn attach(&mut self, context: &eframe::CreationContext) {
        theme::install(&context.egui_ctx);
        self.graphics = context.wgpu_render_state.clone().map(Graphics::new);
    }

    pub fn sender(&self, context: &Context) -> MessageSender {
        MessageSender {
            sender: self.mail.0.clone(),
            context: context.clone(),
        }
    }

    pub fn status(&self) -> LabStatus {
        let experiment = self.experiment();
        LabStatus {
            title: experiment.scene().title().to_owned(),
            time: experiment.time(),
            is_playing: self.session.is_playing,
            state: experiment
                .leader()
                .state()
                .iter()
                .copied()
                .take(100_000)
                .collect(),
            handle: self.stages[self.selected]
                .last_handle()
                .map(|at| [at.x, at.y]),
            notice: self.notice.as_ref().map(|notice| notice.text.clone()),
            is_embedded: self.mode.is_embedded,
        }
    }

    fn experiment(&self) -> &Experiment {
        &self.session.experiments[self.selected]
    }

    /// Why it can draw no more, if it cannot.
    pub fn graphics_failure(&self) -> Option<&str> {
        self.graphics.as_ref()?.failure()
    }

    pub fn show(&mut self, ui: &mut Ui) {
        // egui panics if it has anything to draw on a lost device.
        if self.graphics_failure().is_some() {
            return;
        }
        self.attend_to_files(ui.ctx());
        self.notice_full_screen(ui.ctx());
        let keys = help::pressed(ui, self.session.speed, self.arrows);
        keys.iter()
            .for_each(|action| self.act(ui.ctx(), action.clone()));
        self.play(ui, !keys.is_empty());
        for action in self.lay_out(ui) {
            self.act(ui.ctx(), action);
        }
        if self.graphics_failure().is_some() {
            ui.ctx().request_discard("the graphics device has failed");
        }
    }

    fn play(&mut self, ui: &Ui, has_keys: bool) {
        let is_posed = |(stage, experiment): (&Stage, &Experiment)| {
            stage.is_held() && !experiment.leader().is_pulled()
        };
        let is_held = self
            .stages
            .iter()
            .zip(&self.session.experiments)
            .any(is_posed);
        if !self.session.is_playing || is_held || self.mode.shows_gallery {
            self.last_frame = None;
            if self.session.collect() {
                ui.ctx().request_repaint_after(Duration::from_millis(30));
            }
            return;
        }
        let (now, started) = (ui.input(|input| input.time), Instant::now());
        // A frame with a click or a key in it is kept short, so that its answer is soon seen.
        let is_asked = ui.input(|input| input.pointer.any_released()) || has_keys;
        let (then, stepping) = self.last_frame.unwrap_or((now, Duration::ZERO));
        let drawing = Duration::try_from_secs_f64(now - then)
            .unwrap_or_default()
            .saturating_sub(stepping);
        let budget = if is_asked {
            Duration::from_millis(4)
        } else {
            drawing.clamp(LEAST_BUDGET, MOST_BUDGET)
        };
        let work = self.session.play(now - then, budget);
        self.session.experiments[self.selected].run_analyses(budget / 3);
        self.meter.record(now - then, work);
        self.last_frame = Some((now, started.elapsed()));
        ui.ctx().request_repaint();
    }
}

impl eframe::App for Lab {
    fn ui(&mut self, ui: &mut Ui, _frame: &mut eframe::Frame) {
        self.show(ui);
    }

    #[cfg(target_family = "wasm")]
    fn as_any_mut(&mut self) -> Option<&mut dyn std::any::Any> {
        Some(self)
    }
}
