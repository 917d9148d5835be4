//! Scenes coming and going: files, links, and the host's messages.

use std::path::Path;
use std::time::Duration;

use eframe::egui::{Context, DroppedFileHandle};
use hooke::{BuiltIn, Draft, Link, SceneError, internal};

use super::{Lab, Notice, OpenScene};
use crate::document::{Document, write_whole};
use crate::host::{Address, HostMessage};
use crate::panels::Action;
use crate::panels::instruments::overlay;
use crate::panels::parameters::{LONGEST_TO_EDIT, Parameters, has_a_model};
use crate::session::Session;
use crate::versions::Versions;

const BETWEEN_LOOKS: f64 = 0.3;
pub(super) const WITHOUT_THE_POSE: &str = "The pose is left out: the scene's keys cannot hold it.";

impl Lab {
    pub(super) fn attend_to_files(&mut self, context: &Context) {
        let mut dropped = context.input(|input| input.raw.dropped_files.clone());
        let is_scene = |file: &DroppedFileHandle| has_extension(file.path(), "toml");
        // One scene is opened, after the files that it may need. On the desktop it finds them itself.
        let scene = dropped.iter().find(|own| is_scene(own)).cloned();
        dropped.retain(|own| !is_scene(own) && (scene.is_none() || !own.path().is_absolute()));
        for file in dropped.into_iter().chain(scene) {
            self.host.open_dropped(file, self.sender(context));
        }
        while let Ok(message) = self.mail.1.try_recv() {
            self.take_typing(context, None);
            self.settle();
            match message {
                HostMessage::Path(path) => self.open_path(context, &path),
                HostMessage::File { name, bytes } => self.receive(context, name, bytes),
                HostMessage::Link(link) => self.follow(link),
                HostMessage::Saved(path) => self.note_saved(context, &path),
                HostMessage::Downloaded(name) => {
                    let is_scene = name.ends_with(".toml");
                    self.tell_of_saving(
                        context,
                        format!("Saved {name} to your downloads."),
                        is_scene,
                    );
                }
                HostMessage::Notice(text) => self.show_message(context, text),
                HostMessage::Error(text) => self.show_error(text),
            }
        }
        if self.scenes.iter().any(|scene| scene.document.is_some()) {
            context.request_repaint_after(Duration::from_secs_f64(BETWEEN_LOOKS));
            let now = context.input(|input| input.time);
            if now >= self.next_look_at_files {
                self.next_look_at_files = now + BETWEEN_LOOKS / 2.0;
                (0..self.scenes.len()).for_each(|index| self.reload(context, index));
            }
        }
    }

    fn reload(&mut self, context: &Context, index: usize) {
        match self.scenes[index]
            .document
            .as_mut()
            .and_then(Document::poll)
        {
            Some(Ok(draft)) => {
                let had_changes = self.scenes[index].versions.is_changed();
                let name = draft.name().to_owned();
                self.rewrite(context, index, draft);
                self.settle();
                let versions = &mut self.scenes[index].versions;
                versions.note_saved();
                if had_changes && versions.can_undo() {
                    let text =
                        format!("{name} has changed, and takes the place of your changes here.");
                    self.selected = index;
                    self.notice = Some(Notice::offering(text, "Undo the change", Action::Undo));
                }
            }
            Some(Err(error)) => self.report(Err(error)),
            None => {}
        }
    }

    /// A file from the page, where those that are dropped together come in any order.
    fn receive(&mut self, context: &Context, name: String, bytes: Vec<u8>) {
        let text = internal::decode_text(&bytes).0;
        if !is_scene(&name, &text) {
            self.attachments.insert(&name, text);
            let is_named = |own: &mut (_, Vec<u8>)| internal::decode_text(&own.1).0.contains(&name);
            if let Some((name, bytes)) = self.waiting.take_if(is_named) {
                return self.receive(context, name, bytes);
            } else if self.scenes[self.selected].versions.text().contains(&name) {
                return self.rewrite(context, self.selected, self.experiment().draft());
            }
        }
        if !self.open_data(context, &name, &bytes) {
            let has_opened = self.open_file(Draft::received(&name, &bytes), &name, None, &bytes);
            self.waiting = (!has_opened).then_some((name, bytes));
        }
    }

    fn open_path(&mut self, context: &Context, path: &Path) {
        let name = path.display().to_string();
        match internal::read_file(path) {
            Ok(bytes) if self.open_data(context, &name, &bytes) => {}
            Ok(bytes) => _ = self.open_file(Draft::open(path), &name, Some(path), &bytes),
            Err(_) if path.is_dir() => self.show_error(format!(
                "{name} is a folder. Open a scene's file, which ends in .toml."
            )),
            Err(error) => self.show_error(format!("cannot read {name}: {error}")),
        }
    }

    /// Lays a table of numbers over a plot. Returns false if the file is something else.
    fn open_data(&mut self, context: &Context, name: &str, bytes: &[u8]) -> bool {
        let (text, experiment) = (
            internal::decode_text(bytes).0,
            &self.session.experiments[self.selected],
        );
        if has_extension(Path::new(name), "obj") {
            let key = format!("mesh = {}", internal::quoted(name));
            let text =
                format!("This is a mesh. Open a scene that names it, as a cloth with {key} does.");
            self.show_message(context, text);
            return true;
        }
        let laid =
            (!is_scene(name, &text)).then(|| overlay::lay_over(context, experiment, name, &text));
        let Some((action, notice)) = laid.flatten() else {
            return false;
        };
        self.notice = None;
        self.carry_out(context, action);
        if self.notice.is_none() {
            self.show_message(context, notice);
        }
        true
    }

    /// Returns whether it has opened without a mistake.
    fn open_file(
        &mut self,
        read: Result<Draft, SceneError>,
        name: &str,
        path: Option<&Path>,
        bytes: &[u8],
    ) -> bool {
        let Err(error) = read.and_then(|draft| self.open(draft)) else {
            self.show_address(Address::New);
            return true;
        };
        self.open_as_text(error, name, path, bytes);
        false
    }

    /// So that its mistake can be corrected.
    fn open_as_text(&mut self, error: SceneError, name: &str, path: Option<&Path>, bytes: &[u8]) {
        let (text, damage) = internal::decode_text(bytes);
        if !has_a_model(&text) && !text.contains("#v=") {
            let what = if text.trim().is_empty() {
                "is empty"
            } else {
                "is not a scene"
            };
            return self.show_error(format!(
                "{name} {what}. A scene is a .toml file with a [model] table, such as Save writes."
            ));
        } else if damage.is_some()
            || text.len() > LONGEST_TO_EDIT
            || self.mode.is_embedded
            || text.contains("#v=")
        {
            return self.report(Err(error));
        }
        let placeholder = internal::placeholder(name, path);
        let outcome = placeholder.and_then(|draft| self.open(draft.clone()).map(|()| draft));
        let Ok(placeholder) = outcome else {
            return self.report(Err(error));
        };
        let scene = &mut self.scenes[self.selected];
        scene.document = Document::of_unread(&placeholder, &text);
        scene.kept = self
            .recent
            .with_text(&text)
            .map(|kept| (kept.name.clone(), text.clone()));
        scene.parameters = Parameters::of_unread(&self.session.experiments[self.selected], text);
        (scene.versions, self.mode.tab) = (Versions::default(), super::Tab::Scene);
    }

    pub(super) fn open_built_in(&mut self, scene: BuiltIn) {
        match self.open(scene.draft()) {
            Ok(()) if self.scenes.len() == 1 => {
                self.host
                    .show_address(&format!("#v=1&example={}", scene.name()), Address::New);
            }
            Ok(()) => self.show_address(Address::New),
            Err(error) => self.report(Err(error)),
        }
    }

    pub(super) fn open_template(&mut self, text: &str) {
        self.open_file(Draft::parse(text), "the template", None, text.as_bytes());
    }

    pub(super) fn reopen(&mut self, name: &str) {
        if let Some(kept) = self.recent.named(name) {
            let (title, text) = (kept.title.clone(), kept.text.clone());
            self.open_file(Draft::parse(&text), &title, None, text.as_bytes());
        }
    }

    /// In place of the selected scene.
    fn open(&mut self, draft: Draft) -> Result<(), SceneError> {
        let draft = internal::attach(draft, &self.attachments);
        self.session.replace(self.selected, draft)?;
        self.waiting = None;
        let opened = OpenScene::new(&mut self.session.experiments[self.selected], &self.recent);
        let left = std::mem::replace(&mut self.scenes[self.selected], opened);
        self.tell_of_leaving(&[left]);
        Ok(())
    }

    fn follow(&mut self, link: Result<Link, SceneError>) {
        match link.and_then(|link| Ok((Session::new(link.drafts)?, link.is_embedded))) {
            Ok((mut session, is_embedded)) => {
                let opened = OpenScene::of_each(&mut session, &self.recent);
                let left = std::mem::replace(&mut self.scenes, opened);
                (self.session, self.selected, self.mode.is_embedded) = (session, 0, is_embedded);
                self.tell_of_leaving(&left);
            }
            Err(error) => self.report(Err(error)),
        }
    }

    fn tell_of_leaving(&mut self, left: &[OpenScene]) {
        let kept = left
            .iter()
            .find_map(|scene| self.recent.named(&scene.kept.as_ref()?.0))
            .or_else(|| self.recent.unfinished());
        self.mode.shows_gallery = false;
        self.notice = kept.filter(|_| !self.mode.is_embedded).map(|kept| {
            let text = format!(
                "Your changes to {:.90} are kept, under Recent changes in the menu.",
                kept.title
            );
            Notice::offering(text, "Go back to them", Action::Reopen(kept.name.clone()))
        });
    }

    /// Says why it cannot be done, if something has been typed that it would leave out.
    pub(super) fn refuse_over_typing(&mut self, refusal: &str, of_all: bool) -> bool {
        let scenes = self.scenes.iter().enumerate();
        let mut concerned = scenes.filter(|(index, _)| of_all || *index == self.selected);
        let Some((index, mistake)) =
            concerned.find_map(|(index, scene)| Some((index, scene.parameters.mistake()?)))
        else {
            return false;
        };
        let text = format!(
            "{refusal}, since what you typed has a mistake. Correct it, or discard it. {mistake}"
        );
        self.selected = index;
        self.show_error(text);
        true
    }

    pub(super) fn save(&mut self, context: &Context, asks: bool) -> Result<(), SceneError> {
        if self.refuse_over_typing("Nothing was saved", false) {
            return Ok(());
        }
        let scene = &self.scenes[self.selected];
        if let Some(path) = scene
            .document
            .as_ref()
            .and_then(Document::safe_path)
            .filter(|_| !asks)
        {
            let message = write_whole(path, scene.versions.text().as_bytes())
                .map_or_else(HostMessage::Error, |()| HostMessage::Saved(path.to_owned()));
            self.sender(context).send(message);
            return Ok(());
        }
        let words = self
            .experiment()
            .scene()
            .title()
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty());
        let name = words.take(6).collect::<Vec<_>>().join("-").to_lowercase();
        let name = format!("{:.60}.toml", if name.is_empty() { "scene" } else { &name });
        let text = self.portable_text(self.selected)?;
        self.host
            .offer_file(&name, text.into_bytes(), self.sender(context));
        Ok(())
    }

    /// A scene that was saved is watched from then on.
    fn note_saved(&mut self, context: &Context, path: &Path) {
        let texts = [
            self.portable_text(self.selected).unwrap_or_default(),
            self.scenes[self.selected].versions.text().to_owned(),
        ];
        let saved = Draft::open(path)
            .ok()
            .filter(|saved| texts.iter().any(|text| text == saved.text()));
        if let Some(saved) = &saved {
            self.scenes[self.selected].document = Document::of(saved);
        }
        self.tell_of_saving(
            context,
            format!("Saved {}", path.display()),
            saved.is_some(),
        );
    }

    fn tell_of_saving(&mut self, context: &Context, mut text: String, is_scene: bool) {
        if is_scene {
            self.scenes[self.selected].versions.note_saved();
        }
        if is_scene && self.experiment().leaves_out_pose() {
            text = format!("{text}\n{WITHOUT_THE_POSE}");
        }
        self.show_message(context, text);
    }
}

fn has_extension(path: &Path, extension: &str) -> bool {
    (path.extension()).is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

fn is_scene(name: &str, text: &str) -> bool {
    name.ends_with(".toml")
        || text.contains("[model")
        || text.contains("#v=")
        || Draft::parse(text).is_ok()
}
