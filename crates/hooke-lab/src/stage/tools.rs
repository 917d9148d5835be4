//! Measuring by hand: a ruler, a protractor and a stopwatch.

use eframe::egui::{
    self, Align, Color32, CursorIcon, Label, Layout, Pos2, Rect, RichText, Sense, Shape, Ui,
    UiBuilder, Vec2, vec2,
};
use glam::DVec3;
use hooke::internal::{figure, round_step};
use hooke::picture::Role;

use super::{Overlays, Stage, precise};
use crate::keyboard::steering;
use crate::session::Experiment;
use crate::theme::{Palette, card, paint};

/// In points: the size of an end, and how near it must come to a body or a pivot to take hold.
const GRIP: f32 = 26.0;
const SNAP: f32 = 12.0;
const MOST_LAPS: usize = 6;

#[derive(Clone, Copy)]
struct End {
    /// As it is drawn.
    at: DVec3,
    /// The part that it moves with.
    part: Option<usize>,
}

#[derive(Default)]
struct Stopwatch {
    /// In simulated time, so that it agrees with the model at any speed.
    started: Option<f64>,
    banked: f64,
    laps: Vec<f64>,
}

#[derive(Default)]
pub struct Tools {
    ruler: Option<[End; 2]>,
    /// Its vertex is the second.
    protractor: Option<[End; 3]>,
    stopwatch: Stopwatch,
}

/// Returns its place, as the painting of each tool does.
fn show_reading(ui: &mut Ui, pane: Rect, near: Pos2, text: String) -> Rect {
    let size = vec2(24.0 + 8.6 * text.chars().count() as f32, 30.0);
    let middle = pane
        .shrink2((size / 2.0).min(pane.size() / 2.0))
        .clamp(near);
    let area = UiBuilder::new().max_rect(Rect::from_center_size(middle, size));
    let mut ui = ui.new_child(area.layout(Layout::top_down(Align::Center)));
    let label = Label::new(RichText::new(text).size(16.0))
        .selectable(false)
        .extend();
    let shown = card(&ui).inner_margin(4).show(&mut ui, |ui| ui.add(label));
    shown.response.rect
}

impl Stage {
    /// A tool that is put away forgets its place.
    pub fn show_tools(&mut self, ui: &mut Ui, experiment: &Experiment, shown: Overlays) {
        let Some(pane) = self.pane_of(experiment.focus) else {
            return;
        };
        let mut ui = ui.new_child(UiBuilder::new().id_salt("tools").max_rect(pane));
        ui.set_clip_rect(pane);
        let ruler = self.tools.ruler.take();
        if shown.ruler {
            let mut ends = ruler.unwrap_or_else(|| self.ends_at(pane, [[-0.3, 0.3], [0.3, 0.3]]));
            let names = ["Start of the ruler", "End of the ruler"];
            if let Some(places) = self.move_ends(&ui, experiment, &mut ends, names) {
                let way = true_way(experiment, ends[0], ends[1]);
                self.labels
                    .take(paint_ruler(&mut ui, pane, places, way, experiment));
            }
            self.tools.ruler = Some(ends);
        }
        let protractor = self.tools.protractor.take();
        if shown.protractor {
            let first = [[-0.3, 0.15], [-0.3, -0.15], [-0.1, 0.05]];
            let mut ends = protractor.unwrap_or_else(|| self.ends_at(pane, first));
            let names = ["First arm", "Vertex of the protractor", "Second arm"];
            if let Some(places) = self.move_ends(&ui, experiment, &mut ends, names) {
                let [a, b] = [ends[0], ends[2]].map(|arm| true_way(experiment, ends[1], arm));
                let angle = a.cross(b).length().atan2(a.dot(b));
                self.labels
                    .take(paint_protractor(&mut ui, pane, places, angle));
            }
            self.tools.protractor = Some(ends);
        }
        match shown.stopwatch {
            true => {
                _ = self
                    .labels
                    .take(self.tools.stopwatch.show(&mut ui, pane, experiment))
            }
            false => self.tools.stopwatch = Stopwatch::default(),
        }
    }

    /// From the middle of the view, in shares of its lesser side.
    fn ends_at<const N: usize>(&self, pane: Rect, offsets: [[f32; 2]; N]) -> [End; N] {
        offsets.map(|offset| {
            let place = pane.center() + Vec2::from(offset) * pane.size().min_elem();
            let at = self.under(pane, place, self.camera.center());
            End { at, part: None }
        })
    }

    /// In the plane of a flat motion, or else across the line of sight.
    fn under(&self, pane: Rect, place: Pos2, near: DVec3) -> DVec3 {
        let eye = self.eye(pane);
        let normal = if self.camera.is_flat() {
            DVec3::Z
        } else {
            eye.ahead()
        };
        eye.point_in_plane(precise(place - pane.min), near, normal)
            .unwrap_or(near)
    }

    /// Returns where they are shown.
    fn move_ends<const N: usize>(
        &self,
        ui: &Ui,
        experiment: &Experiment,
        ends: &mut [End; N],
        names: [&str; N],
    ) -> Option<[Pos2; N]> {
        let (pane, picture) = (
            self.pane_of(experiment.focus)?,
            &self.pictures[experiment.focus],
        );
        let mut places = [Pos2::ZERO; N];
        for (index, name) in names.into_iter().enumerate() {
            let mut end = ends[index];
            let holder = end
                .part
                .and_then(|part| picture.handles.iter().find(|own| own.part == part));
            end.at = holder.map_or(end.at, |handle| handle.at.into());
            let place = self.on_screen(pane, end.at.into())?;
            let grip = Rect::from_center_size(place, Vec2::splat(GRIP));
            let response = ui.interact(grip, ui.scope_id().with(name), Sense::drag());
            response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, name));
            let response = response.on_hover_cursor(CursorIcon::Move);
            let keys = steering(ui, &response);
            if let Some(pointer) = response
                .interact_pointer_pos()
                .filter(|_| response.dragged())
            {
                let pointer = pane.clamp(pointer);
                let bodies = picture.handles.iter().map(|own| (own.at, Some(own.part)));
                let pivots = picture
                    .spheres
                    .iter()
                    .filter(|own| own.role == Role::Support && own.radius > 0.0);
                let gap = |at| {
                    self.on_screen(pane, at)
                        .map_or(SNAP, |own| own.distance(pointer))
                };
                let nearest = bodies
                    .chain(pivots.map(|own| (own.center, None)))
                    .filter(|own| gap(own.0) < SNAP)
                    .min_by(|a, b| gap(a.0).total_cmp(&gap(b.0)));
                end = match nearest {
                    Some((at, part)) => End {
                        at: at.into(),
                        part,
                    },
                    None => End {
                        at: self.under(pane, pointer, end.at),
                        part: None,
                    },
                };
                // An arm straight down or across from a vertex is what angles are measured from.
                if let (None, 3, 0 | 2) = (nearest, N, index) {
                    let square =
                        |axis: DVec3| ends[1].at + (end.at - ends[1].at).project_onto(axis);
                    let mut squares = [DVec3::X, DVec3::Y].map(square).into_iter();
                    end.at = squares
                        .find(|&own| gap(own.into()) < SNAP / 2.0)
                        .unwrap_or(end.at);
                }
            } else if let Some(keys) = keys.filter(|own| own.way != Vec2::ZERO) {
                let place = place + keys.way * if keys.is_shifted { 1.0 } else { 10.0 };
                end = End {
                    at: self.under(pane, pane.clamp(place), end.at),
                    part: None,
                };
            }
            (ends[index], places[index]) = (end, self.on_screen(pane, end.at.into())?);
            ui.painter().circle(
                places[index],
                8.0,
                ink(ui).gamma_multiply(0.2),
                (2.0, ink(ui)),
            );
        }
        Some(places)
    }
}

fn ink(ui: &Ui) -> Color32 {
    paint(Palette::of(ui).bodies[3])
}

/// In the model's lengths, however the picture is stretched.
fn true_way(experiment: &Experiment, from: End, to: End) -> DVec3 {
    experiment
        .drawing_frame()
        .unstretched((to.at - from.at).into())
        .into()
}

fn paint_ruler(
    ui: &mut Ui,
    pane: Rect,
    [from, to]: [Pos2; 2],
    way: DVec3,
    experiment: &Experiment,
) -> Rect {
    let (side, length) = ((to - from).normalized().rot90(), way.length());
    ui.painter().line_segment([from, to], (2.0, ink(ui)));
    let unit = round_step(length * 22.0 / f64::from(from.distance(to)));
    let shares = (1..500).map(|count| (f64::from(count) * unit / length) as f32);
    for (count, share) in (1..).zip(shares.take_while(|&share| share < 1.0)) {
        let (at, size) = (
            from.lerp(to, share),
            if count % 5 == 0 { 11.0 } else { 6.0 },
        );
        ui.painter()
            .line_segment([at, at + size * side], (1.5, ink(ui)));
    }
    let text = match experiment.drawing_frame().has_axes {
        true => format!("{} across, {} up", figure(way.x, 4), figure(way.y, 4)),
        false => format!("{} m", figure(length, 4)),
    };
    show_reading(ui, pane, from.lerp(to, 0.5) - side * vec2(52.0, 22.0), text)
}

fn paint_protractor(ui: &mut Ui, pane: Rect, [a, vertex, b]: [Pos2; 3], angle: f64) -> Rect {
    let stroke = (2.0, ink(ui));
    ui.painter().line(vec![a, vertex, b], stroke);
    let [first, second] = [a - vertex, b - vertex];
    let sweep = (first.x * second.y - first.y * second.x).atan2(first.dot(second));
    let radius = (0.6 * first.length().min(second.length())).min(60.0);
    let toward = |share: f32| Vec2::angled(first.angle() + share * sweep);
    let arc = (0..=24_u8).map(|piece| vertex + radius * toward(f32::from(piece) / 24.0));
    ui.painter().add(Shape::line(arc.collect(), stroke));
    let text = format!("{:.1}°", angle.to_degrees());
    show_reading(ui, pane, vertex - 38.0 * toward(0.5), text)
}

impl Stopwatch {
    fn show(&mut self, ui: &mut Ui, pane: Rect, experiment: &Experiment) -> Rect {
        let now = experiment.time() * experiment.rate().signum();
        // After a reset it runs from the start.
        self.started = self.started.map(|then| then.min(now));
        let elapsed = self.banked + self.started.map_or(0.0, |then| now - then);
        let places = (3.0 - experiment.rate().abs().log10().ceil()).clamp(0.0, 15.0) as usize;
        let area = pane.shrink(8.0).with_max_y(pane.bottom() - 26.0);
        let area = UiBuilder::new().max_rect(area.with_min_x(area.right() - 196.0));
        let mut ui = ui.new_child(area.layout(Layout::bottom_up(Align::Min)));
        let shown = card(&ui).show(&mut ui, |ui| {
            ui.horizontal(|ui| {
                if ui
                    .button(self.started.map_or("Start", |_| "Stop"))
                    .clicked()
                {
                    (self.started, self.banked) = (self.started.xor(Some(now)), elapsed);
                }
                if ui.button("Lap").clicked() {
                    self.laps.push(elapsed);
                }
                if ui.button("Zero").clicked() {
                    *self = Self::default();
                }
            });
            ui.label(
                RichText::new(format!("{elapsed:.places$} s"))
                    .monospace()
                    .size(22.0),
            );
            for (index, lap) in self.laps.iter().enumerate().rev().take(MOST_LAPS) {
                let since = lap - index.checked_sub(1).map_or(0.0, |before| self.laps[before]);
                ui.label(format!("Lap {}: {since:.places$} s", index + 1));
            }
        });
        shown.response.rect
    }
}
