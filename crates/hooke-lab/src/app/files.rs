//! Scenes coming and going: files, links, and the host's messages.

use std::path::Path;
use std::time::Duration;

use eframe::egui::Context;
use hooke::internal::quoted;
use hooke::{Draft, Link, SceneError};

use super::Lab;
use crate::document::{Document, write_whole};
use crate::host::HostMessage;
use crate::panels::parameters::Parameters;
use crate::session::Session;
use crate::stage::Stage;

const BETWEEN_LOOKS: f64 = 0.3;

impl Lab {
    pub(super) fn attend_to_files(&mut self, context: &Context) {
        if let Some(file) = context.input(|input| input.raw.dropped_files.first().cloned()) {
            self.host.open_dropped(file, self.sender(context));
        }
        while let Ok(message) = self.mail.1.try_recv() {
            match message {
                HostMessage::Scene(Ok(draft)) => self.open(draft),
                HostMessage::Link(Ok(link)) => self.follow(link),
                HostMessage::Scene(Err(error)) | HostMessage::Link(Err(error)) => {
                    self.report(Err(error))
                }
                HostMessage::Saved(path) => self.note_saved(context, &path),
                HostMessage::Notice(text) => self.show_message(context, text),
                HostMessage::Error(text) => self.show_error(text),
            }
        }
        if self.documents.iter().any(Option::is_some) {
            context.request_repaint_after(Duration::from_secs_f64(BETWEEN_LOOKS));
            let now = context.input(|input| input.time);
            if now >= self.next_look_at_files {
                self.next_look_at_files = now + BETWEEN_LOOKS / 2.0;
                self.reload();
            }
        }
    }

    fn reload(&mut self) {
        for index in 0..self.documents.len() {
            match self.documents[index].as_mut().and_then(Document::poll) {
                Some(Ok(draft)) => self.rewrite(index, draft),
                Some(Err(error)) => self.report(Err(error)),
                None => {}
            }
        }
    }

    /// The camera stays, unless the scene has become another kind.
    pub(super) fn rewrite(&mut self, index: usize, draft: Draft) {
        let kind = self.session.experiments[index].scene().kind().to_owned();
        let outcome = self.session.rewrite(index, draft);
        if self.session.experiments[index].scene().kind() != kind {
            self.stages[index] = Stage::new(&self.session.experiments[index]);
        }
        self.report(outcome);
    }

    /// In place of the selected scene.
    pub(super) fn open(&mut self, draft: Draft) {
        let (document, outcome) = (
            Document::of(&draft),
            self.session.replace(self.selected, draft),
        );
        if outcome.is_ok() {
            (self.stages[self.selected], self.documents[self.selected]) =
                (Stage::new(self.experiment()), document);
            (self.parameters, self.mode.shows_gallery) = (Parameters::default(), false);
        }
        self.report(outcome);
    }

    fn follow(&mut self, link: Link) {
        let outcome = Session::new(link.drafts).map(|session| {
            self.stages = session.experiments.iter().map(Stage::new).collect();
            self.documents = session.experiments.iter().map(|_| None).collect();
            (self.session, self.selected, self.parameters) = (session, 0, Parameters::default());
            (self.mode.is_embedded, self.mode.shows_gallery) = (link.is_embedded, false);
        });
        self.report(outcome);
    }

    /// Its scenes, with the changes made in it.
    pub fn drafts(&self) -> Vec<Draft> {
        let experiments = self.session.experiments.iter();
        experiments.map(|experiment| experiment.draft()).collect()
    }

    pub fn fragment(&self, is_embedded: bool) -> Result<String, SceneError> {
        let mut link = Link::new(self.drafts());
        link.is_embedded = is_embedded;
        link.fragment()
    }

    pub(super) fn save(&mut self, context: &Context, asks: bool) -> Result<(), SceneError> {
        let mut draft = self.experiment().draft();
        if let Some(path) = self.documents[self.selected]
            .as_ref()
            .and_then(Document::safe_path)
            .filter(|_| !asks)
        {
            let message = write_whole(path, draft.to_toml()?.as_bytes())
                .map_or_else(HostMessage::Error, |()| HostMessage::Saved(path.to_owned()));
            self.sender(context).send(message);
            return Ok(());
        }
        // The copy may go to another folder.
        if let Some(mesh) = self
            .experiment()
            .scene()
            .input_file()
            .and_then(|mesh| std::path::absolute(mesh).ok())
        {
            draft.set("model.mesh", &quoted(&mesh.to_string_lossy()))?;
        }
        let words = self
            .experiment()
            .scene()
            .title()
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty());
        let name = words.take(6).collect::<Vec<_>>().join("-").to_lowercase();
        let name = format!("{:.60}.toml", if name.is_empty() { "scene" } else { &name });
        self.host
            .offer_file(&name, draft.to_toml()?.into_bytes(), self.sender(context));
        Ok(())
    }

    /// A scene that was saved is watched from then on.
    fn note_saved(&mut self, context: &Context, path: &Path) {
        let is_this_scene = |saved: &Draft| {
            self.experiment()
                .draft()
                .to_toml()
                .is_ok_and(|text| text == saved.text())
        };
        if let Some(saved) = Draft::open(path).ok().filter(is_this_scene) {
            self.documents[self.selected] = Document::of(&saved);
        }
        self.show_message(context, format!("Saved {}", path.display()));
    }
}
