//! The window: its panels, and what happens in each frame.

use std::time::Duration;

use eframe::egui::{self, CentralPanel, Key, Panel, Rect, Ui, vec2};
use eframe::egui_wgpu::RenderState;
use hooke::Draft;
use web_time::Instant;

use crate::panels::parameters::Parameters;
use crate::panels::status::Meter;
use crate::panels::{Action, caption, earthquakes, energy, parameters, toolbar};
use crate::session::{Experiment, Session};
use crate::stage::{Graphics, Stage};

/// The time that a frame may spend on stepping. Where drawing is slow, stepping gets as long as drawing does.
const LEAST_BUDGET: Duration = Duration::from_millis(11);
const MOST_BUDGET: Duration = Duration::from_millis(50);

pub struct Lab {
    session: Session,
    stages: Vec<Stage>,
    graphics: Option<Graphics>,
    /// The experiment that the panels are about.
    selected: usize,
    /// Why the last change was refused.
    refusal: Option<String>,
    meter: Meter,
    parameters: Parameters,
    /// When the last frame began, if it was playing, and how long it spent on stepping.
    last_frame: Option<(f64, Duration)>,
}

impl Lab {
    pub fn new(session: Session, graphics: Option<RenderState>) -> Self {
        Self {
            stages: session.experiments.iter().map(Stage::new).collect(),
            session,
            graphics: graphics.map(Graphics::new),
            selected: 0,
            refusal: None,
            meter: Meter::default(),
            parameters: Parameters::default(),
            last_frame: None,
        }
    }

    fn show(&mut self, ui: &mut Ui) {
        self.play(ui);
        let mut actions = shortcuts(ui);
        let experiment = &self.session.experiments[self.selected];
        let bar = egui::Frame::side_top_panel(ui.style()).inner_margin(egui::Margin::symmetric(12, 8));
        Panel::top("toolbar")
            .frame(bar)
            .show(ui, |ui| toolbar::show(ui, &self.session, experiment, &mut actions));
        Panel::bottom("status").show(ui, |ui| self.meter.show(ui, &self.session, experiment));
        Panel::left("parameters").frame(bar).default_size(330.0).show(ui, |ui| {
            egui::ScrollArea::vertical()
                .auto_shrink(false)
                .show(ui, |ui| parameters::show(ui, &mut self.parameters, experiment, &mut actions));
        });
        Panel::bottom("energy").frame(bar).resizable(true).default_size(200.0).min_size(110.0).show(
            ui,
            |ui| match experiment.leader().statistics() {
                Some(statistics) => earthquakes::show(ui, experiment, statistics),
                None => energy::show(ui, experiment),
            },
        );
        CentralPanel::no_frame().show(ui, |ui| self.show_stages(ui));
        for action in actions {
            self.act(action);
            ui.ctx().request_repaint();
        }
    }

    fn play(&mut self, ui: &Ui) {
        let is_posed =
            |(stage, experiment): (&Stage, &Experiment)| stage.is_held() && !experiment.leader().is_pulled();
        if !self.session.is_playing || self.stages.iter().zip(&self.session.experiments).any(is_posed) {
            self.last_frame = None;
            return;
        }
        let (now, started) = (ui.input(|input| input.time), Instant::now());
        let (then, stepping) = self.last_frame.unwrap_or((now, Duration::ZERO));
        let drawing = Duration::try_from_secs_f64(now - then).unwrap_or_default().saturating_sub(stepping);
        let headway = self.session.play(now - then, drawing.clamp(LEAST_BUDGET, MOST_BUDGET));
        self.meter.record(now - then, headway);
        self.last_frame = Some((now, started.elapsed()));
        ui.ctx().request_repaint();
    }

    fn show_stages(&mut self, ui: &mut Ui) {
        let (area, count) = (ui.max_rect(), self.stages.len());
        let cell = |columns: usize| area.size() / vec2(columns as f32, count.div_ceil(columns) as f32);
        let columns =
            (1..=count).max_by(|&a, &b| cell(a).min_elem().total_cmp(&cell(b).min_elem())).unwrap_or(1);
        for (index, stage) in self.stages.iter_mut().enumerate() {
            let corner = area.min + cell(columns) * vec2((index % columns) as f32, (index / columns) as f32);
            let rect = egui::emath::GuiRounding::round_to_pixels(
                Rect::from_min_size(corner, cell(columns)),
                ui.pixels_per_point(),
            );
            let experiment = &self.session.experiments[index];
            let touch = stage.show(ui, rect, index, experiment, self.graphics.as_ref());
            let is_selected = index == self.selected;
            caption::show(
                ui,
                rect,
                experiment,
                (count > 1).then_some(is_selected),
                self.refusal.as_deref().filter(|_| is_selected),
            );
            if touch.is_pressed && !is_selected {
                (self.selected, self.refusal, self.parameters) = (index, None, Parameters::default());
            }
            self.session.drag(index, touch.drag);
            touch.click.into_iter().for_each(|part| self.session.click(index, part));
            if touch.is_pressed {
                ui.ctx().request_repaint();
            }
        }
    }

    fn act(&mut self, action: Action) {
        let (session, selected) = (&mut self.session, self.selected);
        let mut outcome = Ok(());
        match action {
            Action::TogglePlay => session.is_playing ^= true,
            Action::Step => session.step(selected, MOST_BUDGET),
            Action::Reset => session.reset(),
            Action::Look(look) => session.experiments[selected].look = look,
            Action::SkipWaiting => session.experiments[selected].skip_waiting(),
            Action::AlwaysSkipWaiting(skips) => session.experiments[selected].skips_waiting = skips,
            Action::Speed(speed) => session.speed = speed,
            Action::Change(changes) => outcome = session.apply(selected, &changes),
            Action::Open(scene) => {
                outcome = Draft::parse(scene.text()).and_then(|draft| session.replace(selected, draft));
                self.parameters = Parameters::default();
                self.stages[selected].reset_camera(&session.experiments[selected]);
            }
        }
        self.refusal = outcome.err().map(|error| error.message().to_owned());
    }
}

fn shortcuts(ui: &Ui) -> Vec<Action> {
    let keys = [(Key::Space, Action::TogglePlay), (Key::S, Action::Step), (Key::R, Action::Reset)];
    let is_free = ui.memory(|memory| memory.focused().is_none());
    keys.into_iter()
        .filter(|(key, _)| is_free && ui.input(|input| input.key_pressed(*key)))
        .map(|(_, action)| action)
        .collect()
}

impl eframe::App for Lab {
    fn ui(&mut self, ui: &mut Ui, _frame: &mut eframe::Frame) {
        self.show(ui);
    }
}

#[cfg(test)]
mod tests {
    use egui_kittest::Harness;
    use egui_kittest::kittest::Queryable;
    use hooke::{BuiltIn, Method};

    use super::*;

    fn open(name: &str) -> Harness<'static, Lab> {
        let lab = Lab::new(Session::new(vec![Draft::open(name).unwrap()]).unwrap(), None);
        let mut harness = Harness::builder()
            .with_size([1280.0, 800.0])
            .with_step_dt(0.01)
            .build_ui_state(|ui, lab: &mut Lab| lab.show(ui), lab);
        harness.run_steps(3);
        harness
    }

    fn experiment<'a>(harness: &'a Harness<Lab>) -> &'a Experiment {
        &harness.state().session.experiments[0]
    }

    fn click(harness: &mut Harness<Lab>, label: &str) {
        harness.get_by_label(label).click();
        harness.run_steps(3);
    }

    #[test]
    fn every_built_in_scene_opens_and_moves() {
        for scene in BuiltIn::ALL {
            let mut harness = open(scene.name());
            let start = experiment(&harness).leader().state().to_vec();
            // Blocks start stuck.
            harness.state_mut().session.experiments[0].skip_waiting();
            let until = experiment(&harness).time() + 0.02;
            while experiment(&harness).time() < until {
                harness.state_mut().session.play(0.1, Duration::from_secs(60));
            }
            harness.step();
            assert!(experiment(&harness).leader().state() != start, "{}", scene.name());
        }
    }

    #[test]
    fn the_buttons_pause_step_and_reset() {
        let mut harness = open("nine-beads");
        click(&mut harness, "Pause");
        let paused_at = experiment(&harness).time();
        harness.run_steps(5);
        assert!(paused_at > 0.0 && experiment(&harness).time() == paused_at);
        click(&mut harness, "Reset");
        click(&mut harness, "Step");
        assert!((experiment(&harness).time() - 1.0 / 60.0).abs() < 1e-12);
        click(&mut harness, "Play");
        assert!(experiment(&harness).time() > 1.0 / 60.0);
    }

    #[test]
    fn a_typed_equation_is_marked_where_it_is_wrong_and_takes_over_once_it_is_right() {
        let mut harness = open("lorenz");
        harness.get_by_role_and_label(egui::Role::MultilineTextInput, "dx/dt =").focus();
        harness.step();
        harness.key_press_modifiers(egui::Modifiers::COMMAND, Key::A);
        harness.get_by_role_and_label(egui::Role::MultilineTextInput, "dx/dt =").type_text("speed");
        harness.run_steps(100);
        assert!(harness.query_by_label_contains("`speed` is not a name here").is_some());
        click(&mut harness, "Add speed as a parameter");
        let read =
            |harness: &Harness<Lab>| (experiment(harness).time(), experiment(harness).leader().state()[0]);
        let before = read(&harness);
        harness.run_steps(10);
        let after = read(&harness);
        assert!(
            before.0 > 1.0 && after.0 > before.0 && (after.1 - before.1 - (after.0 - before.0)).abs() < 1e-9
        );
    }

    #[test]
    fn a_method_picked_from_the_list_takes_over_and_is_warned_of() {
        let mut harness = open("nine-beads");
        harness.get_by_value("rk4").click();
        harness.run_steps(3);
        click(&mut harness, "euler");
        assert_eq!(experiment(&harness).scene().method(), Method::Euler);
        assert!(harness.query_by_label_contains("unstable at every step").is_some());
    }
}
