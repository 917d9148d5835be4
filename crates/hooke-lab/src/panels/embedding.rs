//! The choice of what a lab shows inside another page.

use eframe::egui::{self, Modal, ScrollArea, Ui};
use hooke::internal::{self, Plot, quoted};
use hooke::{Scene, SceneError};

use super::studies::numbers;
use super::{Action, instruments};
use crate::session::Experiment;
use crate::words;

/// In pixels: the frame's width, and the height of its view and bar, of a row of sliders and of one
/// of plots.
const WIDTH: usize = 720;
const HEIGHTS: [usize; 3] = [380, 30, 225];

pub struct Embedding {
    sliders: Vec<String>,
    /// Whether each plot is shown.
    plots: Vec<bool>,
}

impl Embedding {
    pub fn new(scene: &Scene) -> Self {
        let view = internal::view(scene);
        Self {
            sliders: view.sliders.clone(),
            plots: vec![true; view.plots.len()],
        }
    }

    pub fn show(&mut self, ui: &Ui, experiment: &Experiment, actions: &mut Vec<Action>) {
        let (scene, screen) = (experiment.scene(), ui.ctx().content_rect());
        let modal = Modal::new(egui::Id::unique("embedding")).show(ui.ctx(), |ui| {
            ui.set_width(340.0_f32.min(screen.width() - 40.0));
            ui.heading("Embed in a page");
            ui.label("The frame shows the view, and what you tick here.");
            ScrollArea::vertical()
                .max_height(screen.height() - 190.0)
                .show(ui, |ui| {
                    ui.set_width(ui.available_width());
                    ui.strong("Sliders");
                    let before = std::mem::take(&mut self.sliders);
                    for (control, _) in numbers(scene) {
                        let mut is_shown = before.contains(&control.path);
                        ui.checkbox(&mut is_shown, words::whole_label(control, scene));
                        self.sliders.extend(is_shown.then(|| control.path.clone()));
                    }
                    ui.strong("Plots");
                    for (plot, is_shown) in internal::view(scene).plots.iter().zip(&mut self.plots)
                    {
                        ui.checkbox(is_shown, instruments::describe(plot));
                    }
                });
            ui.horizontal(|ui| {
                actions.extend(
                    ui.button("Copy the frame's HTML")
                        .clicked()
                        .then_some(Action::CopyLink),
                );
                ui.button("Cancel").clicked()
            })
            .inner
        });
        actions
            .extend((modal.inner || modal.backdrop_response.clicked()).then_some(Action::Escape));
    }

    /// The scene's text, with the choices in it.
    pub fn text(&self, experiment: &Experiment) -> Result<String, SceneError> {
        let (mut draft, view) = (experiment.draft(), internal::view(experiment.scene()));
        let plots = view.plots.iter().zip(&self.plots).filter(|own| *own.1);
        let plots: Vec<Plot> = plots.map(|own| own.0.clone()).collect();
        let keys: Vec<String> = self.sliders.iter().map(|own| quoted(own)).collect();
        draft.set("view.plots", &Plot::list_to_toml(&plots))?;
        draft.set("view.sliders", &format!("[{}]", keys.join(", ")))?;
        draft.to_toml()
    }

    pub fn html(&self, link: &str, title: &str) -> String {
        let plots = self.plots.iter().filter(|own| **own).count();
        let height = HEIGHTS[0]
            + HEIGHTS[1] * self.sliders.len().div_ceil(2)
            + HEIGHTS[2] * plots.div_ceil(4);
        let escaped = |text: &str| {
            text.replace('&', "&amp;")
                .replace('"', "&quot;")
                .replace('<', "&lt;")
        };
        format!(
            r#"<iframe src="{}" title="{}" width="{WIDTH}" height="{height}" style="border: 0; max-width: 100%" loading="lazy"></iframe>"#,
            escaped(link),
            escaped(title)
        )
    }
}
