//! The buttons that suit a kind of model: how it is shown, what a click does, its sound and its
//! modes.

use eframe::egui::{Button, Ui};
use hooke::internal::{self, Theory, Tone, figure};
use hooke::picture::Look;

use super::Action;
use crate::session::Experiment;

pub const MOST_MODES: usize = 8;

#[derive(Clone, Copy)]
pub struct Handling {
    pub click_pins: bool,
    /// How much of a sound has been made, while one is.
    pub sound_progress: Option<f64>,
}

pub fn show(ui: &mut Ui, experiment: &Experiment, handling: Handling, actions: &mut Vec<Action>) {
    show_sound(ui, experiment, handling.sound_progress, actions);
    show_looks(ui, experiment, actions);
    show_click_choice(ui, experiment, handling.click_pins, actions);
    show_tones(ui, experiment, actions);
    show_modes(ui, experiment, actions);
    show_skipping(ui, experiment, actions);
}

/// Cloth and faults would take minutes to make a second of sound.
fn show_sound(
    ui: &mut Ui,
    experiment: &Experiment,
    progress: Option<f64>,
    actions: &mut Vec<Action>,
) {
    if progress.is_none()
        && (experiment.leader().is_pulled() || experiment.scene().has_earthquakes())
    {
        return;
    }
    ui.horizontal(|ui| {
        let button = ui.button(progress.map_or("Listen", |_| "Cancel"));
        let help = "Plays the probed or the plotted quantity, from this moment on.";
        actions.extend(
            button
                .on_hover_text(help)
                .clicked()
                .then_some(Action::Listen),
        );
        if let Some(share) = progress {
            ui.label(format!("Making the sound: {:.0}%", 100.0 * share));
        }
    });
}

/// A membrane has those of its theory instead.
fn show_modes(ui: &mut Ui, experiment: &Experiment, actions: &mut Vec<Action>) {
    let (scene, leader) = (experiment.scene(), experiment.leader());
    if !internal::is_smooth(scene)
        || scene.kind() == "ode"
        || leader.can_be_struck()
        || leader.is_pulled() && scene.kind() == "cloth"
    {
        return;
    }
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        ui.label("Normal mode ");
        for index in 0..leader.position().len().min(MOST_MODES) {
            let button = ui
                .button(format!("{}", index + 1))
                .accessible_name(format!("Normal mode {}", index + 1));
            let is_clicked = button
                .on_hover_text("Start from rest in this mode")
                .clicked();
            actions.extend(is_clicked.then_some(Action::StartMode(index)));
        }
    });
}

/// Each starts a membrane in one of its modes, as high as it is seen to move now.
fn show_tones(ui: &mut Ui, experiment: &Experiment, actions: &mut Vec<Action>) {
    let Some(Theory::Tones(tones)) = internal::theory(experiment.scene()) else {
        return;
    };
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        ui.spacing_mut().button_padding.x = 5.0;
        ui.label("Mode ");
        for &Tone {
            numbers: [m, n],
            frequency,
        } in tones.iter().take(MOST_MODES)
        {
            let button = ui.add(Button::new(format!("{m},{n}")));
            if button
                .on_hover_text(format!(
                    "Start in this mode, at {} Hz",
                    figure(frequency, 4)
                ))
                .clicked()
            {
                let height = 0.1 * experiment.size() / experiment.leader().magnification();
                let keys = [
                    ("mode", Some(format!("[{m}, {n}]"))),
                    ("height", Some(figure(height, 2))),
                    ("start", None),
                    ("velocity", None),
                ];
                actions.push(Action::StartWith(
                    keys.map(|(key, value)| (format!("model.{key}"), value))
                        .into(),
                ));
            }
        }
    });
}

fn show_skipping(ui: &mut Ui, experiment: &Experiment, actions: &mut Vec<Action>) {
    if experiment.scene().has_earthquakes() && experiment.members.len() == 1 {
        ui.horizontal(|ui| {
            actions.extend(
                ui.button("Skip to the next earthquake")
                    .clicked()
                    .then_some(Action::SkipWaiting),
            );
            let mut skips = experiment.skips_waiting;
            actions.extend(
                ui.checkbox(&mut skips, "Always")
                    .changed()
                    .then_some(Action::AlwaysSkipWaiting(skips)),
            );
        });
    }
}

fn show_click_choice(
    ui: &mut Ui,
    experiment: &Experiment,
    click_pins: bool,
    actions: &mut Vec<Action>,
) {
    let leader = experiment.leader();
    if leader.is_pulled() || leader.can_be_struck() {
        let act = if leader.is_pulled() {
            "pins or frees"
        } else {
            "strikes"
        };
        ui.horizontal(|ui| {
            ui.label("A click");
            for (name, pins) in [(act, true), ("probes", false)] {
                actions.extend(
                    ui.selectable_label(pins == click_pins, name)
                        .clicked()
                        .then_some(Action::ClickPins(pins)),
                );
            }
        });
    }
}

fn show_looks(ui: &mut Ui, experiment: &Experiment, actions: &mut Vec<Action>) {
    let looks = experiment.leader().looks();
    if looks.len() > 1 {
        ui.horizontal(|ui| {
            ui.label("Show");
            for &look in looks {
                let name = match look {
                    Look::Usual if experiment.scene().has_earthquakes() => "slip",
                    Look::Families => "links",
                    Look::Strain => "strain",
                    Look::Stress => "stress",
                    _ => "the body",
                };
                if ui.selectable_label(look == experiment.look, name).clicked() {
                    actions.push(Action::Look(look));
                }
            }
        });
    }
}
