//! Changes to a scene: making them, taking them back, and keeping them where they are not lost.

use eframe::egui::Context;
use hooke::internal;
use hooke::{Draft, SceneError};

use super::{Lab, Notice, OpenScene};
use crate::host::Address;
use crate::panels::Action;
use crate::recent::{KeptScene, UNFINISHED};
use crate::session::{Change, SideEffects};
use crate::stage::Stage;
use crate::versions::Versions;
use crate::words;

impl Lab {
    /// Returns whether they were made.
    pub(super) fn change(&mut self, context: &Context, changes: &[Change]) -> bool {
        if self.scenes[self.selected].versions.is_unread() {
            return false;
        }
        let error = match self.session.apply(self.selected, changes) {
            Ok(effects) => {
                self.tell_of(context, effects);
                return true;
            }
            Err(error) => error,
        };
        let scene = self.experiment().scene();
        let why = words::without_keys(error.message(), scene);
        self.show_error(match changes {
            [(key, _)] if error.key().is_some_and(|other| other != key) => {
                let name = words::name_of_key(key, scene);
                format!("“{name}” stays as it was. With that value, {why}")
            }
            _ => why,
        });
        false
    }

    /// As one more change, which Undo takes back.
    pub(super) fn restore(&mut self, context: &Context) {
        let Some(text) = self.scenes[self.selected].versions.original() else {
            return;
        };
        match self.experiment().draft().rewritten(text) {
            Ok(draft) => self.rewrite(context, self.selected, draft),
            Err(error) => return self.report(Err(error)),
        }
        self.session.reset();
    }

    fn tell_of(&mut self, context: &Context, effects: SideEffects) {
        self.report(Ok(()));
        if !effects.losses.is_empty() {
            self.notice = Some(Notice::offering(
                effects.losses.join(" "),
                "Undo the change",
                Action::Undo,
            ));
        } else if effects.had_blown_up {
            self.show_message(
                context,
                "The motion had blown up, so it starts again.".to_owned(),
            );
        }
    }

    /// The camera stays, unless the scene has become another kind.
    pub(super) fn rewrite(&mut self, context: &Context, index: usize, draft: Draft) {
        let was_unread = self.scenes[index].versions.is_unread();
        let kind = self.session.experiments[index].scene().kind().to_owned();
        let outcome = match was_unread {
            true => self
                .session
                .replace(index, draft)
                .map(|()| SideEffects::default()),
            false => self.session.rewrite(index, draft),
        };
        let (experiment, scene) = (
            &mut self.session.experiments[index],
            &mut self.scenes[index],
        );
        if was_unread || experiment.scene().kind() != kind {
            scene.stage = Stage::new(experiment);
        }
        match outcome {
            Ok(effects) => self.tell_of(context, effects),
            Err(error) => return self.report(Err(error)),
        }
        if was_unread {
            let (experiment, scene) = (
                &mut self.session.experiments[index],
                &mut self.scenes[index],
            );
            scene.parameters.discard_typing();
            (scene.versions, scene.revision) = (
                Versions::new(text_of(experiment), false),
                experiment.revision,
            );
            self.show_address(Address::New);
        }
    }

    /// Lets what has been typed take effect: all that is valid, or else what is due at `now`.
    pub(super) fn take_typing(&mut self, context: &Context, now: Option<f64>) {
        let OpenScene {
            parameters,
            versions,
            ..
        } = &mut self.scenes[self.selected];
        for action in parameters.take_typing(versions.text(), now) {
            self.carry_out(context, action);
        }
    }

    /// Undoes the last change, or redoes it.
    pub(super) fn go_back(&mut self, context: &Context, is_undo: bool) {
        let scene = &mut self.scenes[self.selected];
        if scene.parameters.mistake().is_some() {
            return self.carry_out(context, Action::DiscardTyping);
        }
        let text = if is_undo {
            scene.versions.undo()
        } else {
            scene.versions.redo()
        };
        match text.map(|text| {
            self.session.experiments[self.selected]
                .draft()
                .rewritten(text)
        }) {
            Some(Ok(draft)) => self.rewrite(context, self.selected, draft),
            Some(Err(error)) => self.report(Err(error)),
            None => {}
        }
        self.scenes[self.selected].revision = self.experiment().revision;
        self.show_address(Address::Changed);
    }

    /// Notes each scene's text, for Undo, the address and the recent changes. It is not called
    /// during a drag, which is therefore one change.
    pub(super) fn settle(&mut self) {
        self.session.end_drag();
        let mut has_new_text = false;
        for (scene, experiment) in self.scenes.iter_mut().zip(&mut self.session.experiments) {
            let is_new =
                std::mem::replace(&mut scene.revision, experiment.revision) != scene.revision;
            has_new_text |=
                is_new && !scene.versions.is_unread() && scene.versions.record(text_of(experiment));
        }
        if has_new_text {
            self.show_address(Address::Changed);
        }
        (0..self.scenes.len()).for_each(|index| self.keep(index));
    }

    /// Keeps a scene among the recent changes for as long as it has any.
    fn keep(&mut self, index: usize) {
        let scene = &mut self.scenes[index];
        let has_changes = scene.versions.is_changed() || scene.parameters.mistake().is_some();
        if !has_changes || self.mode.is_embedded {
            let name = scene.kept.take().map(|kept| kept.0);
            return name
                .into_iter()
                .for_each(|name| self.recent.forget(&*self.host, &name));
        }
        let is_kept = |text: &str| scene.kept.as_ref().is_some_and(|kept| kept.1 == text);
        if scene.parameters.mistake().is_none() && is_kept(scene.versions.text()) {
            return;
        }
        let text = scene.parameters.with_mistakes(scene.versions.text());
        if is_kept(&text) {
            return;
        }
        let is_first = scene.kept.is_none();
        let name = scene
            .kept
            .take()
            .map_or_else(|| self.recent.new_name(), |kept| kept.0);
        scene.kept = Some((name.clone(), text.clone()));
        let is_whole = text == scene.versions.text();
        let text = self
            .portable_text(index)
            .ok()
            .filter(|_| is_whole)
            .unwrap_or(text);
        let title = self.title_of_changes(index) + if is_whole { "" } else { UNFINISHED };
        let original = self.scenes[index].versions.original().map(str::to_owned);
        if let (Err(why), true) = (
            self.recent.keep(
                &*self.host,
                KeptScene {
                    name,
                    title,
                    text,
                    original,
                },
            ),
            is_first,
        ) {
            self.show_error(format!(
                "Your changes will not outlast the lab unless you save them: {why}"
            ));
        }
    }

    /// The scene's title, and its first few changes.
    fn title_of_changes(&self, index: usize) -> String {
        let experiment = &self.session.experiments[index];
        let (now, title) = (experiment.draft(), experiment.scene().title());
        let first = now.rewritten(self.scenes[index].versions.first());
        let changes = first.map_or_else(|_| Vec::new(), |first| internal::changes(&first, &now));
        let describe = |(key, value): &Change| {
            let name = words::name_of_key(key, experiment.scene());
            match value.as_ref().and_then(|value| value.parse().ok()) {
                Some(number) => format!(", {name} = {}", internal::figure(number, 3)),
                None => format!(", {name}"),
            }
        };
        format!(
            "{title:.30}{:.56}",
            changes.iter().take(2).map(describe).collect::<String>()
        )
    }

    /// The typing stays among the recent changes, apart from the scene.
    pub(super) fn discard_typing(&mut self) {
        self.keep(self.selected);
        let scene = &mut self.scenes[self.selected];
        scene.parameters.discard_typing();
        let kept = scene
            .kept
            .take()
            .and_then(|kept| self.recent.named(&kept.0));
        let Some(mut kept) = kept.cloned() else {
            return self.report(Ok(()));
        };
        kept.title = kept.title.replace(UNFINISHED, " (discarded)");
        self.notice = Some(Notice::offering(
            "What you typed is discarded.".to_owned(),
            "Bring it back",
            Action::Reopen(kept.name.clone()),
        ));
        // A failure to keep it was told of when it was first kept.
        _ = self.recent.keep(&*self.host, kept);
    }

    /// A scene's text for another folder.
    pub(super) fn portable_text(&self, index: usize) -> Result<String, SceneError> {
        let experiment = &self.session.experiments[index];
        let text = self.scenes[index].versions.text();
        internal::for_another_folder(&experiment.draft(), experiment.scene(), text)
    }

    /// With `text` in place of the selected scene's.
    pub(super) fn fragment(
        &self,
        is_embedded: bool,
        text: Option<&str>,
    ) -> Result<String, SceneError> {
        let each = self.scenes.iter().zip(&self.session.experiments);
        let mut scenes: Vec<_> = each
            .map(|(open, own)| (open.versions.text(), own.scene()))
            .collect();
        scenes[self.selected].0 = text.unwrap_or(scenes[self.selected].0);
        internal::fragment(&scenes, is_embedded)
    }

    /// Scenes that no link can hold leave it bare.
    pub(super) fn show_address(&self, address: Address) {
        if !self.scenes.iter().any(|scene| scene.versions.is_unread()) {
            let fragment = self
                .fragment(self.mode.is_embedded, None)
                .unwrap_or_default();
            self.host.show_address(&fragment, address);
        }
    }
}

pub(super) fn text_of(experiment: &mut crate::session::Experiment) -> String {
    // Its scene has been checked, so only a text that cannot be rewritten fails.
    experiment
        .text()
        .unwrap_or_else(|_| experiment.draft().text().to_owned())
}
