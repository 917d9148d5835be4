//! Carrying out what the panels and the keys ask for.

use eframe::egui::{Context, Theme};
use hooke::SceneError;

use super::{Lab, MOST_BUDGET, Notice};
use crate::panels::Action;
use crate::panels::embedding::Embedding;

const NOTICE_SECONDS: f64 = 5.0;
const PROJECTOR_ZOOM: f32 = 1.4;

impl Lab {
    pub(super) fn show_message(&mut self, context: &Context, text: String) {
        self.notice = Some(Notice {
            text,
            until: Some(context.input(|input| input.time) + NOTICE_SECONDS),
            offer: None,
        });
    }

    pub(super) fn show_error(&mut self, text: String) {
        self.notice = Some(Notice {
            text,
            until: None,
            offer: None,
        });
    }

    /// A change that is accepted ends the complaint about the last.
    pub(super) fn report(&mut self, outcome: Result<(), SceneError>) {
        match outcome {
            Ok(()) => _ = self.notice.take_if(|notice| notice.until.is_none()),
            Err(error) => {
                let line = error
                    .line()
                    .map(|line| format!(" (line {line})"))
                    .unwrap_or_default();
                self.show_error(format!("{}{line}", error.message()));
            }
        }
    }

    pub(super) fn pause_for_long_steps(&mut self) {
        let text = "Paused, since one step of this scene may take seconds or minutes, and the page \
            cannot answer during a step. Make the model smaller, choose a quicker method, or run \
            it in Hooke on the desktop.";
        self.session.is_playing = false;
        self.notice = Some(Notice::offering(
            text.to_owned(),
            "Run it anyway",
            Action::TakeLongSteps,
        ));
    }

    fn project(&mut self, context: &Context, is_projected: bool) {
        self.mode.is_projected = is_projected;
        context.set_zoom_factor(if is_projected && context.content_rect().width() > 900.0 {
            PROJECTOR_ZOOM
        } else {
            1.0
        });
        self.host.set_full_screen(context, is_projected);
    }

    pub(super) fn notice_full_screen(&mut self, context: &Context) {
        let is_full = self.host.is_full_screen(context);
        if std::mem::replace(&mut self.mode.was_full_screen, is_full)
            && !is_full
            && self.mode.is_projected
        {
            self.project(context, false);
        }
    }

    /// What leaves the scene, or reads its text, first takes in all that has been done to it.
    pub(super) fn act(&mut self, context: &Context, action: Action) {
        use Action::{
            CopyLink, Embed, New, Open, OpenInLab, Redo, Reopen, Restore, Save, SaveAs, Undo,
        };
        if matches!(
            action,
            Undo | Redo
                | Restore
                | Open(_)
                | New(_)
                | Reopen(_)
                | Save
                | SaveAs
                | CopyLink
                | Embed
                | OpenInLab
        ) {
            self.take_typing(context, None);
            self.settle();
        }
        self.carry_out(context, action);
    }

    pub(super) fn carry_out(&mut self, context: &Context, action: Action) {
        let (session, selected) = (&mut self.session, self.selected);
        let experiment = &mut session.experiments[selected];
        match action {
            Action::TogglePlay => session.is_playing ^= true,
            Action::Step if !self.host.has_threads() && experiment.has_long_steps() => {
                self.pause_for_long_steps()
            }
            Action::Step => session.step(selected, MOST_BUDGET),
            Action::StepBack => session.step_back(selected),
            Action::Seek(clock) => session.seek(clock),
            Action::Reset => session.reset(),
            Action::ClearTraces => {
                session.go_on();
                session.experiments[selected].clear_traces();
            }
            Action::StartMode(index) => self.find_mode(context, index),
            Action::Look(look) => experiment.look = look,
            Action::SkipWaiting => session.skip_waiting(selected),
            Action::AlwaysSkipWaiting(skips) => session.always_skip_waiting(selected, skips),
            Action::Listen => self.listen(),
            Action::RemoveProbe => experiment.probe = None,
            Action::Speed(speed) => session.speed = speed,
            Action::Overlays(overlays) => self.overlays = overlays,
            Action::ClickPins(pins) => self.click_pins = pins,
            Action::Change(changes) => _ = self.change(context, &changes),
            Action::StartWith(changes) => {
                if self.change(context, &changes) {
                    self.session.restart();
                    self.session.is_playing = true;
                }
            }
            Action::Restore => self.restore(context),
            Action::Rewrite(draft) => self.rewrite(context, selected, draft),
            Action::Undo | Action::Redo => self.go_back(context, matches!(action, Action::Undo)),
            Action::DiscardTyping if self.scenes[selected].versions.is_unread() => {}
            Action::DiscardTyping => self.discard_typing(),
            Action::TakeLongSteps => {
                let all = session.experiments.iter_mut();
                all.for_each(|experiment| experiment.may_take_long_steps = true);
                session.is_playing = true;
            }
            Action::Refuse(text) => self.show_error(text),
            Action::Open(scene) => self.open_built_in(scene),
            Action::New(text) => self.open_template(text),
            Action::Reopen(name) => self.reopen(&name),
            Action::PickFile => self.host.pick_scene(self.sender(context)),
            Action::Save | Action::SaveAs => {
                let outcome = self.save(context, matches!(action, Action::SaveAs));
                outcome.unwrap_or_else(|error| self.report(Err(error)));
            }
            Action::CopyLink | Action::OpenInLab => {
                let outcome = match action {
                    Action::OpenInLab => self.open_in_lab(context),
                    _ => self.copy_link(context),
                };
                outcome.unwrap_or_else(|error| self.report(Err(error)));
            }
            Action::Embed => self.mode.embedding = Some(Embedding::new(experiment.scene())),
            Action::Copy { text, notice } => {
                self.host
                    .copy(text, notice.to_owned(), self.sender(context))
            }
            Action::OpenManual(page) => self.open_manual(context, page),
            Action::ToggleMap => self.toggle_map(),
            Action::ToggleEquations => {
                let sheet = &mut self.scenes[selected].studies.equations;
                *sheet = sheet.take().xor(Some(Default::default()));
            }
            Action::Export { name, bytes } => {
                self.host.offer_file(&name, bytes, self.sender(context))
            }
            Action::ToggleGallery => self.mode.shows_gallery ^= !self.mode.is_embedded,
            Action::ToggleHelp => self.mode.shows_help ^= true,
            Action::ToggleTheme => context.set_theme(if context.theme() == Theme::Dark {
                Theme::Light
            } else {
                Theme::Dark
            }),
            Action::ToggleProjector => self.project(context, !self.mode.is_projected),
            Action::Escape if self.mode.embedding.is_some() => self.mode.embedding = None,
            Action::Escape if self.mode.shows_help => self.mode.shows_help = false,
            Action::Escape if self.mode.shows_gallery => self.mode.shows_gallery = false,
            Action::Escape if self.mode.is_projected => self.project(context, false),
            Action::Escape => self.notice = None,
        }
        context.request_repaint();
    }
}
