//! Links and frames that hold the scenes, and the way to the manual.

use eframe::egui::Context;
use hooke::SceneError;

use super::Lab;
use super::files::WITHOUT_THE_POSE;

impl Lab {
    /// Or the whole frame, if one is being chosen.
    pub(super) fn copy_link(&mut self, context: &Context) -> Result<(), SceneError> {
        let embedding = self.mode.embedding.take();
        if self.refuse_over_typing("No link was copied", true) {
            return Ok(());
        }
        let (site, experiment) = (self.host.site(), self.experiment());
        let (text, what) = match embedding {
            Some(embedding) => {
                let link =
                    site.clone() + &self.fragment(true, Some(&embedding.text(experiment)?))?;
                (
                    embedding.html(&link, experiment.scene().title()),
                    "a frame of",
                )
            }
            None => (site.clone() + &self.fragment(false, None)?, "a link to"),
        };
        let (mut notice, mut experiments) =
            (copied_notice(what, &site), self.session.experiments.iter());
        if experiments.any(|experiment| experiment.leaves_out_pose()) {
            notice = format!("{notice} {WITHOUT_THE_POSE}");
        }
        self.host.copy(text, notice, self.sender(context));
        Ok(())
    }

    pub(super) fn open_in_lab(&self, context: &Context) -> Result<(), SceneError> {
        let address = self.host.site() + &self.fragment(false, None)?;
        self.host.open_page(address, self.sender(context));
        Ok(())
    }

    pub(super) fn open_manual(&self, context: &Context, page: &str) {
        let site = self.host.site();
        let folder = site.trim_end_matches("index.html").trim_end_matches('/');
        self.host
            .open_page(format!("{folder}/manual/{page}.html"), self.sender(context));
    }
}

fn copied_notice(what: &str, site: &str) -> String {
    let notice = format!("Copied {what} {site} that holds this scene, with your changes.");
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
        assert!(super::copied_notice("a link to", "http://localhost:8000/").contains("HOOKE_SITE"));
        assert!(!super::copied_notice("a link to", "https://example.org/").contains("HOOKE_SITE"));
    }
}
