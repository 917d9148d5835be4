//! What is drawn flat over a stage's picture: scales, the legend, arrows, and the rings of plotted and probed parts.

use eframe::egui::{Align2, Color32, Painter, Pos2, Rect, Shape, Stroke, TextStyle, Ui, vec2};
use glam::DVec3;
use hooke::Arrow;
use hooke::internal::figure;
use hooke::picture::{ColorScale, Look, Point, gradient};

use super::{Overlays, Stage};
use crate::session::Experiment;
use crate::theme::{Palette, paint};

const MOST_ARROWS: usize = 90;
pub const LARGEST_STATE: usize = 30_000;
/// The longest arrow, in sizes of the picture, and how quickly its scale forgets a peak, in 1/s.
const ARROW_LENGTH: f64 = 0.22;
pub const FORGETTING: f64 = 0.25;
/// A picture that is less high is a thumbnail, and has no room for words.
pub const LEAST_HEIGHT: f32 = 215.0;

pub fn paint_arrow(painter: &Painter, [from, to]: [Pos2; 2], width: f32, color: Color32) {
    let (along, head) = (
        (to - from).normalized(),
        (0.5 * from.distance(to)).min(3.0 + 3.5 * width),
    );
    if head > 1.0 {
        let (neck, side) = (to - head * along, 0.42 * head * along.rot90());
        painter.line_segment([from, neck], (width, color));
        painter.add(Shape::convex_polygon(
            vec![to, neck + side, neck - side],
            color,
            Stroke::NONE,
        ));
    }
}

/// Words in their colours, in a row from `at`.
fn paint_legend(ui: &Ui, rect: Rect, mut at: Pos2, entries: Vec<(String, Color32)>) {
    for (name, color) in entries {
        at.x = ui
            .painter_at(rect)
            .text(
                at,
                Align2::LEFT_BOTTOM,
                name,
                TextStyle::Body.resolve(ui.style()),
                color,
            )
            .right()
            + 14.0;
    }
}

/// An upright bar at the left of the view.
fn paint_color_scale(ui: &Ui, rect: Rect, scale: ColorScale, ink: Color32) {
    const BANDS: u8 = 32;
    let (painter, font, [low, high]) = (
        ui.painter_at(rect),
        TextStyle::Small.resolve(ui.style()),
        scale.range,
    );
    let (foot, band) = (rect.left_bottom() + vec2(12.0, -44.0), vec2(12.0, 3.5));
    let patch = |at: Pos2, size, color| {
        _ = painter.rect_filled(Rect::from_min_size(at, size), 0.0, paint(color))
    };
    let write =
        |at: Pos2, text: String| _ = painter.text(at, Align2::LEFT_CENTER, text, font.clone(), ink);
    let level = |bands: u8| foot - vec2(0.0, band.y * f32::from(bands));
    for index in 0..BANDS {
        patch(
            level(index + 1),
            band + vec2(0.0, 0.5),
            gradient(f64::from(index) / f64::from(BANDS - 1)),
        );
    }
    let digits = (2.0 + (low.abs().max(high.abs()) / (high - low)).log10().ceil()).clamp(2.0, 9.0);
    write(level(0) + vec2(17.0, -4.0), figure(low, digits as usize));
    write(
        level(BANDS) + vec2(17.0, 4.0),
        figure(high, digits as usize),
    );
    write(
        level(BANDS) - vec2(0.0, 13.0),
        format!("{} ({})", scale.name, scale.unit),
    );
    if let Some((name, color)) = scale.marked {
        patch(foot + vec2(0.0, 12.0), vec2(12.0, 12.0), color);
        write(foot + vec2(17.0, 18.0), name.to_owned());
    }
}

impl Stage {
    pub(super) fn paint_scale(&self, ui: &Ui, rect: Rect, experiment: &Experiment) {
        if rect.height() < LEAST_HEIGHT {
            return;
        }
        let (palette, font) = (Palette::of(ui), TextStyle::Small.resolve(ui.style()));
        let labels = self
            .pictures
            .iter()
            .map(|picture| &picture.labels)
            .find(|labels| !labels.is_empty());
        for (&pane, (at, text)) in self
            .panes
            .iter()
            .flat_map(|pane| labels.into_iter().flatten().map(move |label| (pane, label)))
        {
            if let Some(place) = self.on_screen(pane, *at) {
                ui.painter_at(pane).text(
                    place,
                    Align2::CENTER_CENTER,
                    text,
                    font.clone(),
                    paint(palette.link),
                );
            }
        }
        if labels.is_none() {
            let scale = format!("grid {} m", figure(self.list.grid_spacing, 1));
            ui.painter_at(rect).text(
                rect.right_bottom() - vec2(8.0, 6.0),
                Align2::RIGHT_BOTTOM,
                scale,
                font,
                paint(palette.link),
            );
        }
        if let Some(scale) = self.pictures.first().and_then(|own| own.color_scale) {
            return paint_color_scale(ui, rect, scale, paint(palette.link));
        }
        let magnification = experiment.leader().magnification();
        let percent = figure(f64::from(100.0 * self.list.full_strain), 1);
        let entries: Vec<_> = match experiment.look {
            Look::Usual if experiment.scene().has_earthquakes() => {
                vec![("orange: sliding".to_owned(), palette.actuator)]
            }
            Look::Usual if !self.ghost.handles.is_empty() => {
                vec![("faint: the small-angle motion".to_owned(), palette.link)]
            }
            Look::Usual if magnification != 1.0 => {
                let factor = figure(magnification, 1);
                vec![(format!("heights drawn {factor} times larger"), palette.link)]
            }
            Look::Families => ["structural", "shear", "bend"]
                .map(str::to_owned)
                .into_iter()
                .zip(palette.bodies)
                .collect(),
            Look::Strain => vec![
                (format!("stretched {percent}%"), palette.strain(1.0)),
                (format!("squeezed {percent}%"), palette.strain(-1.0)),
            ],
            _ => Vec::new(),
        };
        let entries = entries
            .into_iter()
            .map(|(name, color)| (name, paint(color)))
            .collect();
        paint_legend(ui, rect, rect.left_bottom() + vec2(10.0, -6.0), entries);
    }

    /// They belong to the member that has the focus.
    pub fn paint_marks(&mut self, ui: &Ui, experiment: &Experiment, wanted: Overlays) {
        let (member, palette) = (experiment.focused(), Palette::of(ui));
        let Some(pane) = self.pane_of(experiment.focus) else {
            return;
        };
        let painter = ui.painter_at(pane);
        let ring = |part: usize, color: Color32| {
            let mut all = self.pictures[experiment.focus].handles.iter();
            let handle = all.find(|handle| handle.part == part)?;
            let at = self.on_screen(pane, handle.at)?;
            let radius = (handle.radius * self.eye(pane).project(handle.at.into())?.1) as f32 + 6.0;
            painter.circle_stroke(at, radius, (2.0, color));
            Some(at - vec2(0.0, radius + 2.0))
        };
        for (part, name, color) in experiment.plotted_parts() {
            let color = paint(palette.bodies[color % palette.bodies.len()]);
            if let Some(top) = ring(part, color) {
                let font = TextStyle::Body.resolve(ui.style());
                painter.text(top, Align2::CENTER_BOTTOM, name, font, color);
            }
        }
        if let Some(part) = experiment.probe {
            ring(part, ui.visuals().text_color());
        }
        if !(wanted.velocity || wanted.force) || member.failure.is_some() {
            return;
        }
        let legend_at = pane.left_bottom() + vec2(10.0, -26.0);
        if member.simulation.state().len() > LARGEST_STATE {
            return paint_legend(
                ui,
                pane,
                legend_at,
                vec![("too many parts for arrows".to_owned(), paint(palette.link))],
            );
        }
        let all = member.simulation.arrows(experiment.drawing_frame());
        let is_shown = |(index, arrow): &(usize, &Arrow)| {
            index % ((all.len() / MOST_ARROWS) | 1) == 0 || Some(arrow.part) == experiment.probe
        };
        let arrows: Vec<&Arrow> = all
            .iter()
            .enumerate()
            .filter(is_shown)
            .map(|(_, arrow)| arrow)
            .collect();
        let force = if arrows.iter().all(|arrow| arrow.has_mass) {
            ("net force", "N")
        } else {
            ("acceleration", "m/s²")
        };
        let handles = &self.pictures[experiment.focus].handles;
        let on_handle =
            |(part, force)| Some([handles.iter().find(|handle| handle.part == part)?.at, force]);
        let reactions = if wanted.force {
            member.simulation.reactions()
        } else {
            Vec::new()
        };
        let reactions: Vec<_> = reactions
            .into_iter()
            .take(2 * MOST_ARROWS)
            .filter_map(on_handle)
            .collect();
        let of_parts = |is_wanted: bool, vector: fn(&Arrow) -> Point| {
            arrows
                .iter()
                .filter(|_| is_wanted)
                .map(|arrow| [arrow.at, vector(arrow)])
                .collect::<Vec<_>>()
        };
        let kinds = [
            (
                of_parts(wanted.velocity, |arrow| arrow.velocity),
                ("velocity", "m/s"),
                palette.velocity,
            ),
            (
                of_parts(wanted.force, |arrow| arrow.force),
                force,
                palette.force,
            ),
            (
                reactions,
                ("constraints and contacts", "N"),
                palette.bodies[3],
            ),
        ];
        let (fading, mut legend) = (
            (-FORGETTING * f64::from(ui.input(|input| input.stable_dt))).exp(),
            Vec::new(),
        );
        for (kind, (arrows, (name, unit), color)) in kinds
            .into_iter()
            .enumerate()
            .filter(|(_, kind)| !kind.0.is_empty())
        {
            let vector = |arrow: &[Point; 2]| DVec3::from(arrow[1]);
            let longest = arrows
                .iter()
                .map(|arrow| vector(arrow).length())
                .filter(|length| length.is_finite())
                .fold(0.0, f64::max);
            let full = longest
                .max(self.arrow_scales[kind] * fading)
                .min(1e3 * longest.max(1e-6))
                .max(1e-9);
            self.arrow_scales[kind] = full;
            for arrow in &arrows {
                let tip = DVec3::from(arrow[0])
                    + vector(arrow) / full * ARROW_LENGTH * self.camera.expected_size();
                if let Some((from, to)) = self
                    .on_screen(pane, arrow[0])
                    .zip(self.on_screen(pane, tip.into()))
                {
                    paint_arrow(&painter, [from, to], 2.0, paint(color));
                }
            }
            let has_units = experiment.frame.is_none_or(|frame| !frame.has_axes);
            legend.push((
                if has_units {
                    format!("{name}, longest {longest:.2} {unit}")
                } else {
                    name.to_owned()
                },
                paint(color),
            ));
        }
        if experiment.is_race() {
            let color = palette.bodies[experiment.colors[experiment.focus]];
            legend.insert(0, (experiment.racer_name(experiment.focus), paint(color)));
        }
        paint_legend(ui, pane, legend_at, legend);
    }
}
