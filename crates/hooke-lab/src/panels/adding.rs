//! The form that adds a term to typed equations, and the buttons that remove one.

use eframe::egui::{Button, Key, RichText, TextEdit, Ui};
use hooke::internal::{self, Control};
use hooke::{Draft, Scene};

use super::Action;
use crate::session::Experiment;
use crate::terms::{Term, user_of};
use crate::words;

/// Of the one that removes a term, with the space before it.
pub const BUTTON_WIDTH: f32 = 26.0;

#[derive(Default)]
pub struct Adding {
    term: Option<Term>,
    name: String,
    value: String,
    mistake: String,
}

fn checked(draft: Result<Draft, hooke::SceneError>, scene: &Scene) -> Result<Draft, String> {
    let checked = draft.and_then(|own| own.check().map(|_| own));
    checked.map_err(|error| words::plain(error.message(), scene))
}

impl Adding {
    pub fn show(&mut self, ui: &mut Ui, experiment: &Experiment, actions: &mut Vec<Action>) {
        let mut is_new = false;
        ui.menu_button("Add to the equations", |ui| {
            for &term in Term::all_of(experiment.scene()) {
                if ui.button(format!("A {}", term.noun())).clicked() {
                    let value = ["0", "1", "", ""][term as usize].to_owned();
                    (*self, is_new) = (
                        Self {
                            term: Some(term),
                            value,
                            ..Self::default()
                        },
                        true,
                    );
                }
            }
        });
        let Some(term) = self.term else {
            return;
        };
        let meaning = ["Starts at", "Its value", "Stands for", "Stays zero"][term as usize];
        let mut is_entered = false;
        ui.group(|ui| {
            for (label, text) in [
                (&*format!("New {}", term.noun()), &mut self.name),
                (meaning, &mut self.value),
            ] {
                ui.horizontal(|ui| {
                    let label = super::sliders::show_label(ui, label, 110.0);
                    let field = ui.add(
                        TextEdit::singleline(text)
                            .code_editor()
                            .lock_focus(false)
                            .desired_width(f32::INFINITY),
                    );
                    std::mem::take(&mut is_new).then(|| field.request_focus());
                    is_entered |=
                        field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
                    field.labelled_by(label.id);
                });
            }
            if !self.mistake.is_empty() {
                ui.label(
                    RichText::new(&self.mistake)
                        .small()
                        .color(ui.visuals().error_fg_color),
                );
            }
            ui.horizontal(|ui| {
                is_entered |= ui.button("Add").clicked();
                self.term.take_if(|_| ui.button("Cancel").clicked());
            });
        });
        if is_entered {
            match self.added(term, experiment) {
                Ok(draft) => {
                    self.term = None;
                    actions.push(Action::Rewrite(draft));
                }
                Err(mistake) => self.mistake = mistake,
            }
        }
    }

    fn added(&self, term: Term, experiment: &Experiment) -> Result<Draft, String> {
        let (scene, name, value) = (experiment.scene(), self.name.trim(), self.value.trim());
        let mut terms = internal::controls(scene).iter().filter_map(Term::of);
        if name.is_empty() || value.is_empty() {
            Err("Fill in both fields.".to_owned())
        } else if let Some(reason) = internal::invalid_name_reason(name) {
            Err(format!("“{name:.40}” {reason}."))
        } else if let Some((other, _)) = terms.find(|own| own.1 == name) {
            Err(format!(
                "“{name}” is a {} already. Choose another name.",
                other.noun()
            ))
        } else {
            checked(term.add(name, value, &experiment.draft(), scene), scene)
        }
    }
}

/// If the control is that of a term.
pub fn show_remove_button(
    ui: &mut Ui,
    experiment: &Experiment,
    control: &Control,
    actions: &mut Vec<Action>,
) {
    let (Some((term, name)), scene) = (Term::of(control), experiment.scene()) else {
        return;
    };
    let what = format!("Remove the {} {name}", term.noun());
    ui.spacing_mut().button_padding.x = 4.0;
    let button = ui.add(Button::new("×").small().frame_when_inactive(false));
    if !button.accessible_name(&what).on_hover_text(&what).clicked() {
        return;
    }
    let coordinates = internal::controls(scene).iter().filter_map(Term::of);
    let is_last = term == Term::Coordinate && coordinates.filter(|own| own.0 == term).count() == 1;
    let outcome = match user_of(name, scene).filter(|_| term != Term::Coordinate) {
        Some(user) => Err(format!(
            "“{}” has it. Take it out there first.",
            words::whole_label(user, scene)
        )),
        None if is_last => Err("A scene needs one. Add another first.".to_owned()),
        None => checked(term.remove(name, &experiment.draft(), scene), scene),
    };
    actions.push(outcome.map_or_else(
        |why| Action::Refuse(format!("The {} {name} stays. {why}", term.noun())),
        Action::Rewrite,
    ));
}
