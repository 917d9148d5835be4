//! The built-in scenes, by subject. Each card's picture is made by running its scene for a few
//! seconds.

use std::time::Duration;

use eframe::egui::{
    self, Align, CursorIcon, Layout, Rect, RichText, ScrollArea, Sense, StrokeKind, Ui, UiBuilder,
    vec2,
};
use hooke::BuiltIn;
use web_time::Instant;

use super::Action;
use crate::session::Experiment;
use crate::stage::{Graphics, Stage};

const CARD_WIDTH: f32 = 270.0;
const PICTURE_HEIGHT: f32 = 170.0;
const GAP: f32 = 14.0;
/// The time spent on one picture at a go, on all in a frame, and on one in all.
const SLICE: Duration = Duration::from_millis(5);
const BUDGET: Duration = Duration::from_millis(35);
const MOST_WORK: Duration = Duration::from_millis(900);

struct Card {
    scene: BuiltIn,
    title: String,
    description: String,
    picture: Option<(Experiment, Stage)>,
    is_seen: bool,
    is_developed: bool,
    work: Duration,
}

pub struct Gallery(Vec<Card>);

impl Card {
    /// Its picture is taken at the start, so that there is something to see, and again at the end.
    fn render_next_thumbnail(&mut self) {
        let started = Instant::now();
        let Some((experiment, stage)) = &mut self.picture else {
            self.picture = Experiment::new(self.scene.draft()).ok().map(|experiment| {
                let mut stage = Stage::new(&experiment);
                stage.update(&experiment, 0.0);
                (experiment, stage)
            });
            return self.is_developed = self.picture.is_none();
        };
        let trail = experiment.trail_lifetime() / experiment.rate().abs();
        let moment = if experiment.members.len() > 16 || experiment.is_race() {
            5.3
        } else {
            trail.max(2.3)
        };
        self.is_developed =
            experiment.run_to(moment, started + SLICE) >= moment || self.work > MOST_WORK;
        if self.is_developed {
            stage.update(experiment, 4.0);
        }
        self.work += started.elapsed();
    }

    fn show(&mut self, ui: &mut Ui, graphics: Option<&Graphics>) -> bool {
        let scope = ui.scope_builder(
            UiBuilder::new()
                .id_salt(self.scene.name())
                .sense(Sense::click()),
            |ui| {
                ui.style_mut().interaction.selectable_labels = false;
                let (rect, _) = ui.allocate_exact_size(
                    vec2(ui.available_width(), PICTURE_HEIGHT),
                    Sense::hover(),
                );
                self.is_seen = ui.is_rect_visible(rect) && graphics.is_some();
                if let (true, Some((experiment, stage))) = (self.is_seen, &mut self.picture) {
                    stage.paint(ui, rect, 0, experiment, graphics);
                }
                let outline = if ui.response().hovered() {
                    ui.visuals().selection.stroke
                } else {
                    ui.visuals().window_stroke
                };
                ui.painter()
                    .rect_stroke(rect, 0.0, outline, StrokeKind::Inside);
                ui.label(RichText::new(&self.title).size(16.0).strong());
                ui.label(RichText::new(&self.description).size(13.0));
            },
        );
        scope.response.widget_info(|| {
            egui::WidgetInfo::labeled(egui::Role::Button, true, format!("Open {}", self.title))
        });
        scope
            .response
            .on_hover_cursor(CursorIcon::PointingHand)
            .clicked()
    }
}

impl Gallery {
    pub fn new() -> Self {
        let card = |&scene: &BuiltIn| {
            let checked = scene.draft().check().ok()?;
            let (title, description) =
                (checked.title().to_owned(), checked.description().to_owned());
            Some(Card {
                scene,
                title,
                description,
                picture: None,
                is_seen: false,
                is_developed: false,
                work: Duration::ZERO,
            })
        };
        Self(BuiltIn::ALL.iter().filter_map(card).collect())
    }

    pub fn show(&mut self, ui: &mut Ui, graphics: Option<&Graphics>, actions: &mut Vec<Action>) {
        let deadline = Instant::now() + BUDGET;
        while let Some(card) = self
            .0
            .iter_mut()
            .filter(|card| card.is_seen && !card.is_developed)
            .min_by_key(|card| card.work)
            && Instant::now() < deadline
        {
            card.render_next_thumbnail();
        }
        ui.horizontal(|ui| {
            actions.extend(
                ui.button("Back to the lab")
                    .clicked()
                    .then_some(Action::ToggleGallery),
            );
            ui.heading("Choose a scene");
        });
        ui.separator();
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            let whole = ui.available_width() - GAP / 2.0;
            let columns = ((whole + GAP) / (CARD_WIDTH + GAP)).floor().max(1.0);
            let width = (whole + GAP) / columns - GAP;
            for subject in self
                .0
                .chunk_by_mut(|a, b| a.scene.subject() == b.scene.subject())
            {
                ui.add_space(6.0);
                ui.label(RichText::new(subject[0].scene.subject()).size(22.0));
                for row in subject.chunks_mut(columns as usize) {
                    let (corner, mut bottom) = (ui.cursor().min, 0.0_f32);
                    for (column, card) in row.iter_mut().enumerate() {
                        let cell = Rect::from_min_size(
                            corner + vec2(column as f32 * (width + GAP), 0.0),
                            vec2(width, 0.0),
                        );
                        let mut ui = ui.new_child(
                            UiBuilder::new()
                                .max_rect(cell)
                                .layout(Layout::top_down(Align::Min)),
                        );
                        actions.extend(
                            card.show(&mut ui, graphics)
                                .then_some(Action::Open(card.scene)),
                        );
                        bottom = bottom.max(ui.min_rect().height());
                    }
                    ui.allocate_space(vec2(whole, bottom + GAP));
                }
            }
        });
        if self.0.iter().any(|card| card.is_seen && !card.is_developed) {
            ui.ctx().request_repaint();
        }
    }
}
