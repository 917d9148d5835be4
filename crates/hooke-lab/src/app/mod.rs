//! The lab: its state, and what happens in each frame.

mod actions;
mod edits;
mod files;
mod layout;
mod listening;
mod sharing;
mod studies;
#[cfg(test)]
mod tests;

use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use eframe::egui::{Context, Pos2, Ui};
use hooke::internal::{Attachments, attach};
use hooke::{Draft, SceneError};
use web_time::Instant;

use crate::document::Document;
use crate::host::{Host, HostMessage, MessageSender};
use crate::panels::Action;
use crate::panels::embedding::Embedding;
use crate::panels::gallery::Gallery;
use crate::panels::help;
use crate::panels::parameters::Parameters;
use crate::panels::status::Meter;
use crate::recent::Recent;
use crate::session::{Experiment, Session};
use crate::stage::{Graphics, Overlays, Stage};
use crate::theme;
use crate::versions::Versions;

/// The time that a frame may spend on stepping. Where drawing is slow, stepping gets as long as
/// drawing does.
const LEAST_BUDGET: Duration = Duration::from_millis(11);
const MOST_BUDGET: Duration = Duration::from_millis(40);
/// The frames may come this far apart before the motion is slowed.
const SLOWEST_FRAME: Duration = Duration::from_millis(33);

/// What covers the lab, or takes its panels away.
#[derive(Default)]
struct Mode {
    shows_gallery: bool,
    shows_help: bool,
    embedding: Option<Embedding>,
    is_embedded: bool,
    is_projected: bool,
    /// Whether the host was last seen in full screen, so that its leaving that ends the projection.
    was_full_screen: bool,
    tab: Tab,
}

/// What a narrow screen shows under the view.
#[derive(Clone, Copy, Default, PartialEq)]
enum Tab {
    #[default]
    Scene,
    Method,
    Plots,
}

struct Notice {
    text: String,
    /// When it goes away. An error stays until it is closed, or corrected.
    until: Option<f64>,
    /// A button's words, and what it does.
    offer: Option<(&'static str, Action)>,
}

impl Notice {
    fn offering(text: String, label: &'static str, action: Action) -> Self {
        Self {
            text,
            until: None,
            offer: Some((label, action)),
        }
    }
}

/// What the lab has of an experiment beside its motion.
struct OpenScene {
    stage: Stage,
    parameters: Parameters,
    studies: studies::Studies,
    document: Option<Document>,
    versions: Versions,
    /// The experiment's revision that the versions have.
    revision: u64,
    /// Its name among the recent changes, and the text that was last kept there.
    kept: Option<(String, String)>,
}

impl OpenScene {
    /// One that is among the recent changes, as after a reload, is still not saved.
    fn new(experiment: &mut Experiment, recent: &Recent) -> Self {
        let (text, document) = (
            edits::text_of(experiment),
            Document::of(&experiment.draft()),
        );
        let kept = recent.with_text(&text).filter(|_| document.is_none());
        let original = kept.and_then(|kept| kept.original.as_deref());
        Self {
            stage: Stage::new(experiment),
            parameters: Parameters::default(),
            studies: studies::Studies::default(),
            document,
            revision: experiment.revision,
            kept: kept.map(|kept| (kept.name.clone(), text.clone())),
            versions: Versions::new(text, kept.is_none()).with_original(original),
        }
    }

    fn of_each(session: &mut Session, recent: &Recent) -> Vec<Self> {
        let experiments = session.experiments.iter_mut();
        experiments
            .map(|experiment| Self::new(experiment, recent))
            .collect()
    }
}

pub struct Lab {
    session: Session,
    /// One for each of the session's experiments.
    scenes: Vec<OpenScene>,
    recent: Recent,
    graphics: Option<Graphics>,
    host: Box<dyn Host>,
    mail: (Sender<HostMessage>, Receiver<HostMessage>),
    /// The experiment that the panels are about.
    selected: usize,
    mode: Mode,
    overlays: Overlays,
    click_pins: bool,
    /// The sound that is being made.
    listening: Option<listening::Listening>,
    notice: Option<Notice>,
    meter: Meter,
    /// The one that the host was last given.
    title: String,
    /// The bar of an embedded lab.
    bar: Option<eframe::egui::Rect>,
    gallery: Option<Gallery>,
    /// When the last frame began, if it was playing, and how long it spent on stepping.
    last_frame: Option<(f64, Duration)>,
    next_look_at_files: f64,
    /// The files that have been dropped on the page, other than scenes.
    attachments: Attachments,
    /// The name and the bytes of a dropped scene that has not opened, and may lack one of them.
    waiting: Option<(String, Vec<u8>)>,
}

/// What a page's script can see of the lab.
pub struct LabStatus {
    pub title: String,
    pub time: f64,
    /// The seconds that have been played.
    pub clock: f64,
    pub is_playing: bool,
    /// The start of the first member's.
    pub state: Vec<f64>,
    /// Where a part that can be dragged is shown, in points.
    pub handle: Option<[f32; 2]>,
    pub notice: Option<String>,
    pub is_embedded: bool,
    pub text: String,
    pub is_changed: bool,
}

impl Lab {
    pub fn new(drafts: Vec<Draft>, host: Box<dyn Host>) -> Result<Self, SceneError> {
        let attachments = Attachments::default();
        let drafts = drafts
            .into_iter()
            .map(|own| attach(own, &attachments))
            .collect();
        let (mut session, recent) = (Session::new(drafts)?, Recent::load(&*host));
        Ok(Self {
            scenes: OpenScene::of_each(&mut session, &recent),
            recent,
            session,
            graphics: None,
            host,
            mail: channel(),
            selected: 0,
            mode: Mode::default(),
            overlays: Overlays::default(),
            click_pins: true,
            listening: None,
            notice: None,
            meter: Meter::default(),
            title: String::new(),
            bar: None,
            gallery: None,
            last_frame: None,
            next_look_at_files: 0.0,
            attachments,
            waiting: None,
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
            clock: self.session.clock(),
            is_playing: self.session.is_playing,
            state: experiment
                .leader()
                .state()
                .iter()
                .copied()
                .take(100_000)
                .collect(),
            handle: self.scenes[self.selected]
                .stage
                .last_handle(0)
                .map(|at| [at.x, at.y]),
            notice: self.notice.as_ref().map(|notice| notice.text.clone()),
            is_embedded: self.mode.is_embedded,
            text: self.scenes[self.selected].versions.text().to_owned(),
            is_changed: self.scenes[self.selected].versions.is_changed(),
        }
    }

    /// Whether the wheel is the lab's. An embedded one leaves it to the page around it.
    pub fn takes_wheel(&self) -> bool {
        !self.mode.is_embedded
    }

    /// Whether a finger that comes down here is the lab's: embedded, only on a body or the bar.
    pub fn takes_touch(&self, at: Pos2) -> bool {
        let is_on_a_body = |scene: &OpenScene| scene.stage.handle_at(at, true).is_some();
        !self.mode.is_embedded
            || self.notice.is_some()
            || self.bar.is_some_and(|bar| bar.contains(at))
            || self.scenes.iter().any(is_on_a_body)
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
        self.attend_to_sound(ui.ctx());
        self.attend_to_modes(ui.ctx());
        self.notice_full_screen(ui.ctx());
        let (context, now) = (ui.ctx().clone(), ui.input(|input| input.time));
        let shows_text =
            self.shows_panels() && self.scenes[self.selected].parameters.shows_source();
        let keys = help::pressed(ui, self.session.speed, self.overlays, shows_text);
        let has_keys = !keys.is_empty();
        let is_saving = |action: &Action| matches!(action, Action::Save | Action::SaveAs);
        let (saving, others): (Vec<_>, Vec<_>) = keys.into_iter().partition(is_saving);
        // A field gives up what was typed into it as it loses the focus, so saving waits for that.
        if !saving.is_empty() && !shows_text {
            context.memory_mut(|memory| memory.stop_text_input());
        }
        others
            .into_iter()
            .for_each(|action| self.act(&context, action));
        self.play(ui, has_keys);
        for action in self.lay_out(ui).into_iter().chain(saving) {
            self.act(&context, action);
        }
        self.take_typing(&context, Some(now));
        if !ui.input(|input| input.pointer.any_down()) {
            self.settle();
        }
        if self.title != self.experiment().scene().title() {
            self.title = self.experiment().scene().title().to_owned();
            self.host
                .show_title(&context, &format!("{:.100} – Hooke", self.title));
        }
        if self.graphics_failure().is_some() {
            ui.ctx().request_discard("the graphics device has failed");
        }
    }

    fn shows_panels(&self) -> bool {
        !(self.mode.is_embedded || self.mode.is_projected || self.mode.shows_gallery)
    }

    fn play(&mut self, ui: &Ui, has_keys: bool) {
        let is_posed = |(scene, experiment): (&OpenScene, &Experiment)| {
            scene.stage.is_held() && !experiment.leader().is_pulled()
        };
        let is_held = self
            .scenes
            .iter()
            .zip(&self.session.experiments)
            .any(is_posed);
        let has_long_steps = self
            .session
            .experiments
            .iter()
            .any(Experiment::has_long_steps);
        if self.session.is_playing && has_long_steps && !self.host.has_threads() {
            self.pause_for_long_steps();
        }
        if !self.session.is_playing || is_held || self.mode.shows_gallery {
            self.last_frame = None;
            if self.session.catch_up(MOST_BUDGET) {
                ui.ctx().request_repaint();
            } else if self.session.collect() {
                ui.ctx().request_repaint_after(Duration::from_millis(30));
            }
            let is_measured =
                !(is_held || self.mode.shows_gallery || self.session.is_looking_back());
            if is_measured && self.session.experiments[self.selected].run_analyses(LEAST_BUDGET) {
                ui.ctx().request_repaint();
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
        let usual = drawing.clamp(LEAST_BUDGET, MOST_BUDGET);
        let (budget, for_analyses) = match is_asked {
            true => (Duration::from_millis(4), Duration::from_millis(1)),
            false => (usual.max(SLOWEST_FRAME.saturating_sub(drawing)), usual / 3),
        };
        let work = self.session.play(now - then, budget);
        self.session.experiments[self.selected].run_analyses(for_analyses);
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
