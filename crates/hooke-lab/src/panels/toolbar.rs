//! The bar that holds the menus, play, step, reset, speed and method.

use eframe::egui::{Align, Button, Label, Layout, Slider, Ui, vec2};
use hooke::internal::{self, figure};

use super::touch::add_dragged;
use super::{Action, instruments, solver, timeline};
use crate::methods;
use crate::recent::Recent;
use crate::session::{Experiment, Session};
use crate::stage::Overlays;
use crate::templates::TEMPLATES;
use crate::terms::Term;

pub const SPEEDS: [f64; 2] = [0.01, 10.0];

pub struct Toolbar<'a> {
    pub session: &'a Session,
    pub experiment: &'a Experiment,
    pub overlays: Overlays,
    pub recent: &'a Recent,
    pub actions: &'a mut Vec<Action>,
}

impl Toolbar<'_> {
    fn button(&mut self, ui: &mut Ui, label: &str, help: &str, action: Action) {
        self.actions.extend(
            ui.button(label)
                .on_hover_text(help)
                .clicked()
                .then_some(action),
        );
    }

    fn item(&mut self, ui: &mut Ui, label: &str, keys: &str, action: Action) {
        let item = match keys.is_empty() || ui.input(|input| input.has_touch_screen()) {
            true => Button::new(label),
            false => Button::new(label).shortcut_text(keys),
        };
        self.actions
            .extend(ui.add(item).clicked().then_some(action));
    }

    fn show_transport(&mut self, ui: &mut Ui, has_step: bool) {
        let play = Button::new(if self.session.is_playing {
            "Pause"
        } else {
            "Play"
        })
        .min_size(vec2(58.0, 0.0));
        self.actions.extend(
            ui.add(play)
                .on_hover_text("Space")
                .clicked()
                .then_some(Action::TogglePlay),
        );
        if has_step {
            self.button(ui, "Back", "One step backward (B)", Action::StepBack);
            self.button(ui, "Step", "One step of the method (S)", Action::Step);
        }
        self.button(
            ui,
            "Reset",
            "Back to the start, with the present settings (R)",
            Action::Reset,
        );
    }

    fn show_file_items(&mut self, ui: &mut Ui) {
        ui.menu_button("New", |ui| {
            for (name, text) in TEMPLATES {
                self.item(ui, name, "", Action::New(text));
            }
        });
        self.item(ui, "Open…", "Ctrl+O", Action::PickFile);
        ui.add_enabled_ui(!self.recent.scenes().is_empty(), |ui| {
            ui.menu_button("Recent changes", |ui| {
                for kept in self.recent.scenes() {
                    let item = Button::new(format!("{:.90}", kept.title))
                        .shortcut_text(kept.age_in_words());
                    self.actions.extend(
                        ui.add(item)
                            .clicked()
                            .then(|| Action::Reopen(kept.name.clone())),
                    );
                }
            })
        });
        self.item(ui, "Save", "Ctrl+S", Action::Save);
        if !cfg!(target_family = "wasm") {
            self.item(ui, "Save as…", "Ctrl+Shift+S", Action::SaveAs);
        }
        self.item(ui, "Copy link", "L", Action::CopyLink);
        self.item(ui, "Embed in a page…", "", Action::Embed);
    }

    fn show_tool_items(&mut self, ui: &mut Ui) {
        for (name, key, switch) in Overlays::SWITCHES {
            let mut overlays = self.overlays;
            let tick = ui.checkbox(switch(&mut overlays), name);
            let is_changed = tick.on_hover_text(format!("Key {}", key.name())).changed();
            self.actions
                .extend(is_changed.then_some(Action::Overlays(overlays)));
        }
        ui.separator();
        instruments::show_add_button(ui, self.experiment, self.actions);
        self.item(ui, "Clear the plots", "C", Action::ClearTraces);
        self.item(ui, "Parameter map", "M", Action::ToggleMap);
        if !Term::all_of(self.experiment.scene()).is_empty() {
            self.item(ui, "Typeset equations", "E", Action::ToggleEquations);
        }
    }

    fn show_view_items(&mut self, ui: &mut Ui) {
        let mut has_degrees = internal::view(self.experiment.scene()).has_degrees;
        if ui.checkbox(&mut has_degrees, "Angles in degrees").changed() {
            self.actions.push(Action::set("view.degrees", has_degrees));
        }
        self.item(
            ui,
            if ui.visuals().dark_mode {
                "Light"
            } else {
                "Dark"
            },
            "T",
            Action::ToggleTheme,
        );
        self.item(ui, "Full screen", "F", Action::ToggleProjector);
        self.item(ui, "Help", "?", Action::ToggleHelp);
    }

    fn show_speed(&mut self, ui: &mut Ui) {
        let label = ui.label("Speed");
        let mut speed = self.session.speed;
        let slider = add_dragged(ui, &mut speed, |ui, value| {
            let slider = Slider::from_get_set(SPEEDS[0]..=SPEEDS[1], value).logarithmic(true);
            ui.add(slider.show_value(false))
        });
        let has_changed = slider
            .labelled_by(label.id)
            .on_hover_text("Of the lab's clock ([ and ])")
            .changed();
        ui.monospace(format!("{:5}", figure(speed, 2) + "×"));
        self.actions
            .extend(has_changed.then_some(Action::Speed(speed)));
    }

    fn show_method(&mut self, ui: &mut Ui) {
        if !self.experiment.is_race() {
            ui.label("Method");
            let scene = self.experiment.scene();
            // The methods that have passes have short names.
            let width = if scene.method().needs_links() {
                84.0
            } else {
                156.0
            };
            solver::show_method(ui, scene, "solver", width, self.actions);
            solver::show_passes(ui, scene, "solver", self.actions);
        }
    }

    fn show_step(&mut self, ui: &mut Ui) {
        let scene = self.experiment.scene();
        ui.label(if scene.dt().is_some() {
            "Step (s)"
        } else {
            "Tolerance"
        });
        solver::show_step(ui, scene, "solver", self.actions);
        solver::show_factors(ui, scene, self.actions);
    }

    /// The speed, the method and its step.
    pub fn show_solver(&mut self, ui: &mut Ui) {
        ui.spacing_mut().slider_width = 56.0;
        self.show_speed(ui);
        ui.separator();
        self.show_method(ui);
        self.show_step(ui);
    }

    pub fn show_solver_in_rows(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| self.show_speed(ui));
        if !self.experiment.is_race() {
            ui.horizontal(|ui| self.show_method(ui));
            ui.weak(methods::entry(self.experiment.scene().method()).2);
        }
        ui.horizontal(|ui| self.show_step(ui));
    }

    pub fn show(&mut self, ui: &mut Ui, has_solver: bool) {
        ui.horizontal(|ui| {
            let is_narrow = ui.available_width() < 660.0;
            self.button(
                ui,
                "Gallery",
                "All the built-in scenes (G)",
                Action::ToggleGallery,
            );
            if is_narrow {
                ui.spacing_mut().item_spacing.x = 5.0;
            } else {
                ui.menu_button("File", |ui| self.show_file_items(ui));
                ui.menu_button("Tools", |ui| self.show_tool_items(ui));
                ui.menu_button("View", |ui| self.show_view_items(ui));
                ui.separator();
            }
            self.show_transport(ui, true);
            if has_solver {
                ui.separator();
                self.show_solver(ui);
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                if is_narrow {
                    ui.menu_button("Menu", |ui| {
                        self.show_file_items(ui);
                        ui.separator();
                        self.show_tool_items(ui);
                        ui.separator();
                        self.show_view_items(ui);
                    });
                } else {
                    self.button(
                        ui,
                        "Help",
                        "The keys, the syntax and the manual (?)",
                        Action::ToggleHelp,
                    );
                    self.button(
                        ui,
                        "Copy link",
                        "A link to this scene, with your changes (L)",
                        Action::CopyLink,
                    );
                }
            });
        });
    }

    /// For the projector, and for a lab inside another page.
    pub fn show_bare(&mut self, ui: &mut Ui, is_projected: bool) {
        ui.horizontal(|ui| {
            self.show_transport(ui, is_projected);
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                match is_projected {
                    true => self.button(ui, "Leave full screen", "Escape", Action::ToggleProjector),
                    false => self.button(
                        ui,
                        "Open in Hooke",
                        "With all its controls",
                        Action::OpenInLab,
                    ),
                }
                if is_projected {
                    ui.menu_button("Tools", |ui| self.show_tool_items(ui));
                }
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                    let title = Label::new(self.experiment.scene().title()).truncate();
                    if ui.available_width() > 330.0 {
                        ui.add_sized(vec2(0.3 * ui.available_width(), 18.0), title);
                        timeline::show(ui, self.session, self.experiment, self.actions);
                    } else {
                        ui.add(title);
                    }
                });
            });
        });
    }
}
