//! Free-body diagrams: each force on a body as an arrow with its name and size.

use eframe::egui::{FontId, Label, Rect, RichText, Ui, UiBuilder, Vec2, vec2};
use glam::DVec3;
use hooke::Force;
use hooke::internal::{figure, round_step};
use hooke::picture::Handle;

use super::Stage;
use super::marks::{FORGETTING, LARGEST_STATE, paint_arrow};
use crate::camera::LEAST_MARGIN;
use crate::session::Experiment;
use crate::theme::{Color, Palette, backing, paint};

/// With more, only the probed or the plotted one has a diagram.
const MOST_BODIES: usize = 4;
/// The longest arrow, in shares of the view's lesser side.
const LENGTH: f32 = 0.27;
const TEXT_SIZE: f32 = 16.0;

fn color(force: &Force, palette: &Palette) -> Color {
    let kinds = [
        ("weight", palette.velocity),
        ("tension", palette.bodies[1]),
        ("compression", palette.bodies[1]),
        ("spring", palette.bodies[1]),
        ("normal", palette.bodies[0]),
        ("friction", palette.force),
        ("drag", palette.force),
    ];
    let known = kinds.iter().find(|own| force.name.contains(own.0));
    known.map_or(palette.bodies[3], |own| own.1)
}

fn show_text(ui: &mut Ui, rect: Rect, text: RichText) {
    ui.painter().rect_filled(rect.expand(2.0), 3.0, backing(ui));
    ui.new_child(UiBuilder::new().max_rect(rect))
        .add(Label::new(text.size(TEXT_SIZE)).selectable(false).extend());
}

fn size_of_text(ui: &Ui, text: &str) -> Vec2 {
    let (font, color) = (FontId::proportional(TEXT_SIZE), ui.visuals().text_color());
    ui.painter()
        .layout_no_wrap(text.to_owned(), font, color)
        .size()
}

impl Stage {
    /// An arrow from a body at the edge of the picture would leave the view.
    pub fn leave_room_for_forces(&mut self, is_needed: bool) {
        self.camera.margin = if is_needed {
            0.4 * f64::from(LENGTH)
        } else {
            LEAST_MARGIN
        };
    }

    fn free_bodies(&self, experiment: &Experiment) -> Vec<Handle> {
        let (all, simulation) = (
            &self.pictures[experiment.focus].handles,
            &experiment.focused().simulation,
        );
        let chosen = experiment.probe.or_else(|| {
            let plotted = experiment.plotted_parts().first().map(|own| own.0);
            let middle = all.get(all.len() / 2).map(|own| own.part);
            plotted.or(middle).filter(|_| all.len() > MOST_BODIES)
        });
        let wanted = all
            .iter()
            .filter(|own| chosen.is_none_or(|part| part == own.part));
        // An obstacle has a handle, and no place in the state.
        let moving = wanted.filter(|own| !simulation.names_of_part(own.part).is_empty());
        moving.copied().collect()
    }

    pub fn show_free_bodies(&mut self, ui: &mut Ui, experiment: &Experiment) {
        let (member, palette) = (experiment.focused(), Palette::of(ui));
        let Some(pane) = self
            .pane_of(experiment.focus)
            .filter(|_| member.failure.is_none())
        else {
            return;
        };
        let mut ui = ui.new_child(UiBuilder::new().id_salt("forces").max_rect(pane));
        ui.set_clip_rect(pane);
        let mut bodies = self.free_bodies(experiment);
        bodies.retain(|_| member.simulation.state().len() <= LARGEST_STATE);
        let parts: Vec<usize> = bodies.iter().map(|own| own.part).collect();
        let diagrams = member.simulation.free_bodies(&parts);
        let sizes = diagrams
            .iter()
            .flatten()
            .map(|own| DVec3::from(own.vector).length());
        let longest = sizes.filter(|own| own.is_finite()).fold(0.0, f64::max);
        if longest == 0.0 {
            let text = "No separate forces are known here.";
            let place = self.labels.at_foot(size_of_text(&ui, text), pane);
            return show_text(&mut ui, place, text.into());
        }
        // It forgets slowly, so that arrows can be compared through a swing.
        let ((then, full), now) = (self.full_force, experiment.time());
        let fading = (-0.2 * FORGETTING * ((now - then) / experiment.rate()).abs()).exp();
        let full = longest.max(full * fading).min(2.5 * longest);
        self.full_force = (now, full);
        let per_newton = f64::from(LENGTH * pane.size().min_elem()) / full;
        self.show_force_scale(&mut ui, pane, round_step(full), per_newton);
        let (eye, mut labels) = (self.eye(pane), Vec::new());
        for (body, forces) in bodies.iter().zip(&diagrams) {
            let Some(from) = self.on_screen(pane, body.at) else {
                continue;
            };
            for force in forces
                .iter()
                .filter(|own| DVec3::from(own.vector).is_finite())
            {
                let seen = eye.rotation * DVec3::from(force.vector) * per_newton;
                let way = vec2(seen.x as f32, -seen.y as f32);
                let color = paint(color(force, &palette));
                paint_arrow(ui.painter(), [from, from + way], 3.5, color);
                let shaft = (0..8_u8).map(|k| from + way * f32::from(k) / 8.0);
                shaft.for_each(|own| {
                    _ = self
                        .labels
                        .take(Rect::from_center_size(own, Vec2::splat(6.0)))
                });
                let size = figure(DVec3::from(force.vector).length(), 3);
                let tip = from + way.normalized() * way.length().max(16.0);
                labels.push((
                    format!("{} {size} N", force.name),
                    tip,
                    way.normalized(),
                    color,
                ));
            }
        }
        for (text, tip, way, color) in labels {
            if let Some(place) = self.labels.beyond(size_of_text(&ui, &text), tip, way, pane) {
                show_text(&mut ui, place, RichText::new(text).color(color));
            }
        }
    }

    /// An arrow of so many newtons.
    fn show_force_scale(&mut self, ui: &mut Ui, pane: Rect, newtons: f64, per_newton: f64) {
        let (text, length) = (
            format!("{} N", figure(newtons, 1)),
            (newtons * per_newton) as f32,
        );
        let size = size_of_text(ui, &text) + vec2(length + 8.0, 0.0);
        let place = self.labels.at_foot(size, pane);
        let (from, ink) = (place.left_center(), ui.visuals().text_color());
        paint_arrow(ui.painter(), [from, from + vec2(length, 0.0)], 3.5, ink);
        show_text(ui, place.with_min_x(from.x + length + 8.0), text.into());
    }
}
