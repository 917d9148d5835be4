//! Fields for expressions, which take effect once they are entered, and underline their mistakes.

use std::collections::BTreeMap;
use std::ops::Range;

use eframe::egui::text::{LayoutJob, TextFormat};
use eframe::egui::{Frame, Key, Margin, RichText, Stroke, TextBuffer, TextEdit, TextStyle, Ui};
use hooke::SceneError;
use hooke::internal::{Control, invalid_name_reason, quoted};

use super::{Action, adding};
use crate::session::{Change, Experiment};
use crate::terms::Term;
use crate::words;

/// What has been typed into a field, and has not taken effect.
struct Typing {
    text: String,
    changes: Vec<Change>,
    mistake: Option<SceneError>,
}

#[derive(Default)]
pub struct Formulas(BTreeMap<String, Typing>);

/// Text in the fixed font, with some bytes marked as wrong.
pub fn marked(ui: &Ui, text: &str, wrong: Option<Range<usize>>, width: f32) -> LayoutJob {
    let plain = TextFormat::simple(
        TextStyle::Monospace.resolve(ui.style()),
        ui.visuals().text_color(),
    );
    let red = ui.visuals().error_fg_color;
    let flagged = TextFormat {
        underline: Stroke::new(2.0, red),
        background: red.gamma_multiply(0.2),
        ..plain.clone()
    };
    // A mistake at the very end marks the last character.
    let wrong = wrong.map_or(0..0, |bytes| {
        text.floor_char_boundary(bytes.start.min(text.len().saturating_sub(1)))
            ..text.ceil_char_boundary(bytes.end.max(bytes.start + 1).min(text.len()))
    });
    let mut job = LayoutJob::default();
    job.wrap.max_width = width;
    job.append(&text[..wrong.start], 0.0, plain.clone());
    job.append(&text[wrong.clone()], 0.0, flagged);
    job.append(&text[wrong.end..], 0.0, plain);
    job
}

impl Typing {
    /// Where its mistake is in the text. One that lies elsewhere in the scene marks all of it.
    fn wrong_bytes(&self, path: &str) -> Option<Range<usize>> {
        let mistake = self.mistake.as_ref()?;
        let byte = |index: usize| {
            self.text
                .char_indices()
                .nth(index)
                .map_or(self.text.len(), |found| found.0)
        };
        let place = mistake.place().filter(|_| mistake.key() == Some(path));
        Some(place.map_or(0..self.text.len(), |place| {
            byte(place.start)..byte(place.end)
        }))
    }
}

impl Formulas {
    pub fn is_pending(&self) -> bool {
        !self.0.is_empty()
    }

    /// The key, the text and the fault of each field that has a mistake.
    pub fn mistakes(&self) -> impl Iterator<Item = [&str; 3]> {
        let all = self.0.iter();
        all.filter_map(|(path, own)| Some([path, &own.text, own.mistake.as_ref()?.message()]))
    }

    /// Takes what has been typed and is valid.
    pub fn take_valid(&mut self) -> impl Iterator<Item = Action> {
        let valid = self.0.extract_if(.., |_, typing| typing.mistake.is_none());
        valid.map(|(_, typing)| Action::Change(typing.changes))
    }

    /// A field for one expression.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        experiment: &Experiment,
        control: &Control,
        text: &str,
        actions: &mut Vec<Action>,
    ) {
        let label = format!("{} =", words::label(control, experiment.scene()));
        let field = Field {
            experiment,
            path: &control.path,
            label: &label,
            accepted: text,
            control,
        };
        self.show_field(
            ui,
            &field,
            |text| (control.path.clone(), Some(quoted(text))),
            actions,
        );
    }

    /// The axes of a path. The third may be left empty.
    pub fn show_axes(
        &mut self,
        ui: &mut Ui,
        experiment: &Experiment,
        control: &Control,
        axes: &[String],
        actions: &mut Vec<Action>,
    ) {
        for (index, label) in ["Across", "Up", "Depth"].into_iter().enumerate() {
            let (path, accepted) = (
                &format!("{}.{index}", control.path),
                axes.get(index).map_or("", String::as_str),
            );
            let change = |text: &str| {
                let axis = |k: usize| {
                    if k == index {
                        Some(text)
                    } else {
                        axes.get(k).map(String::as_str)
                    }
                };
                let all =
                    (0..3).filter_map(|k| axis(k).filter(|text| k < 2 || !text.trim().is_empty()));
                (
                    control.path.clone(),
                    Some(format!(
                        "[{}]",
                        all.map(quoted).collect::<Vec<_>>().join(", ")
                    )),
                )
            };
            self.show_field(
                ui,
                &Field {
                    experiment,
                    path,
                    label,
                    accepted,
                    control,
                },
                change,
                actions,
            );
        }
    }

    fn show_field(
        &mut self,
        ui: &mut Ui,
        field: &Field,
        change: impl Fn(&str) -> Change,
        actions: &mut Vec<Action>,
    ) {
        let typing = self.0.get(field.path);
        let mut text = typing
            .map_or(field.accepted, |typing| &typing.text)
            .to_owned();
        let wrong = typing.and_then(|typing| typing.wrong_bytes(field.path));
        let mut layouter = |ui: &Ui, text: &dyn TextBuffer, width: f32| {
            ui.fonts_mut(|fonts| fonts.layout_job(marked(ui, text.as_str(), wrong.clone(), width)))
        };
        let row = |ui: &mut Ui| {
            // Level with the field's first line.
            let label = Frame::new().inner_margin(Margin::symmetric(0, 2));
            let label = label.show(ui, |ui| ui.label(field.label)).inner;
            let label = label.on_hover_text(super::sliders::help(field.control));
            let editor = TextEdit::multiline(&mut text)
                .id_salt(field.path)
                .desired_rows(1)
                .return_key(None);
            let room = Term::of(field.control).map_or(0.0, |_| adding::BUTTON_WIDTH);
            let editor = editor.desired_width(ui.available_width() - room - 8.0);
            let response = ui.add(editor.layouter(&mut layouter)).labelled_by(label.id);
            adding::show_remove_button(ui, field.experiment, field.control, actions);
            response
        };
        let response = ui.horizontal_top(row).inner;
        if response.changed() {
            let changes = vec![change(&text)];
            let mistake = field.experiment.changed(&changes).err();
            self.0.insert(
                field.path.to_owned(),
                Typing {
                    text,
                    changes,
                    mistake,
                },
            );
        }
        let Some(typing) = self.0.get_mut(field.path) else {
            return;
        };
        if ui.input(|input| input.key_pressed(Key::Escape)) && response.lost_focus() {
            return drop(self.0.remove(field.path));
        }
        if let Some(mistake) = &typing.mistake {
            let message = mistake.message();
            let message = if mistake.place().is_some() {
                message.split_once("\": ").map_or(message, |parts| parts.1)
            } else {
                message
            };
            ui.label(
                RichText::new(words::plain(message, field.experiment.scene()))
                    .small()
                    .color(ui.visuals().error_fg_color),
            );
            let unknown = typing
                .wrong_bytes(field.path)
                .and_then(|bytes| typing.text.get(bytes));
            let unknown = unknown.filter(|name| {
                message.contains("is not a name here") && invalid_name_reason(name).is_none()
            });
            if let Some(name) =
                unknown.filter(|name| ui.button(format!("Add {name} as a parameter")).clicked())
            {
                typing
                    .changes
                    .push((format!("model.parameters.{name}"), Some("1".to_owned())));
                typing.mistake = field.experiment.changed(&typing.changes).err();
            }
        }
        let is_entered = !response.has_focus() || ui.input(|input| input.key_pressed(Key::Enter));
        if typing.mistake.is_none() && is_entered {
            actions.extend(
                self.0
                    .remove(field.path)
                    .map(|own| Action::Change(own.changes)),
            );
        } else {
            let cure = if typing.mistake.is_none() {
                "Enter applies it."
            } else {
                "Escape takes it back."
            };
            let sign = format!("Still running: {:.200}\n{cure}", field.accepted);
            ui.label(
                RichText::new(sign)
                    .small()
                    .color(ui.visuals().warn_fg_color),
            );
        }
    }
}

struct Field<'a> {
    experiment: &'a Experiment,
    control: &'a Control,
    path: &'a str,
    label: &'a str,
    /// The text that is in effect.
    accepted: &'a str,
}
