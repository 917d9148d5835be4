//! Carrying out what the panels and the keys ask for.

use eframe::egui::{Context, OpenUrl, Theme};
use hooke::SceneError;

use super::{Lab, MOST_BUDGET, Notice};
use crate::panels::Action;

const NOTICE_SECONDS: f64 = 5.0;
const PROJECTOR_ZOOM: f32 = 1.4;

impl Lab {
    pub(super) fn show_message(&mut self, context: &Context, text: String) {
        self.notice = Some(Notice {
            text,
            until: Some(context.input(|input| input.time) + NOTICE_SECONDS),
        });
    }

    pub(super) fn show_error(&mut self, text: String) {
        self.notice = Some(Notice { text, until: None });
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

    pub(super) fn act(&mut self, context: &Context, action: Action) {
        let (session, selected) = (&mut self.session, self.selected);
        let experiment = &mut session.experiments[selected];
        match action {
            Action::TogglePlay => session.is_playing ^= true,
            Action::Step => session.step(selected, MOST_BUDGET),
            Action::Reset => session.reset(),
            Action::Look(look) => experiment.look = look,
            Action::SkipWaiting => experiment.skip_waiting(),
            Action::AlwaysSkipWaiting(skips) => experiment.skips_waiting = skips,
            Action::RemoveProbe => experiment.probe = None,
            Action::Speed(speed) => session.speed = speed,
            Action::Arrows(arrows) => self.arrows = arrows,
            Action::ClickPins(pins) => self.click_pins = pins,
            Action::Change(changes) => {
                let outcome = session.apply(selected, &changes);
                self.report(outcome);
            }
            Action::Rewrite(draft) => self.rewrite(selected, draft),
            Action::Refuse(text) => self.show_error(text),
            Action::Open(scene) => {
                self.open(scene.draft());
                self.host
                    .show_address(&format!("#v=1&example={}", scene.name()));
            }
            Action::PickFile => self.host.pick_scene(self.sender(context)),
            Action::Save | Action::SaveAs => {
                let outcome = self.save(context, matches!(action, Action::SaveAs));
                outcome.unwrap_or_else(|error| self.report(Err(error)));
            }
            Action::CopyLink { is_embedded } => match self.fragment(is_embedded) {
                Ok(fragment) => {
                    context.copy_text(self.host.site() + &fragment);
                    (!is_embedded).then(|| self.host.show_address(&fragment));
                    self.show_message(context, copied_link_notice(&self.host.site()));
                }
                Err(error) => self.report(Err(error)),
            },
            Action::OpenInLab => match self.fragment(false) {
                Ok(fragment) => context.open_url(OpenUrl::new_tab(self.host.site() + &fragment)),
                Err(error) => self.report(Err(error)),
            },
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
            Action::Escape if self.mode.shows_help => self.mode.shows_help = false,
            Action::Escape if self.mode.shows_gallery => self.mode.shows_gallery = false,
            Action::Escape if self.mode.is_projected => self.project(context, false),
            Action::Escape => self.notice = None,
        }
        context.request_repaint();
    }
}

fn copied_link_notice(site: &str) -> String {
    let notice = format!("Copied a link to {site} that holds this scene, with your changes.");
    match ["://localhost", "://127."]
        .iter()
        .any(|host| site.contains(host))
    {
        true => format!(
            "{notice} That address is this computer's, so others can open the link only with \
             `hooke view LINK`. To link to a public site, set HOOKE_SITE before starting Hooke."
        ),
        false => notice,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_link_to_this_computer_says_so() {
        assert!(super::copied_link_notice("http://localhost:8000/").contains("HOOKE_SITE"));
        assert!(!super::copied_link_notice("https://example.org/").contains("HOOKE_SITE"));
    }
}
