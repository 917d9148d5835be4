//! What is drawn flat over a stage's picture: scales, the legend, arrows, and the rings of plotted and probed parts.

use eframe::egui::{
    Align2, Color32, Painter, Pos2, Rect, Shape, Stroke, TextStyle, Ui, Vec2, vec2,
};
use glam::DVec3;
use hooke::Arrow;
use hooke::internal::figure;
use hooke::picture::{ColorScale, Look, Point, gradient};

use super::{Overlays, Stage};
use crate::labels::Labels;
use crate::session::Experiment;
use crate::theme::{Palette, backing, paint};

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

/// Words in their colours, along the foot of a pane.
fn paint_legend(ui: &Ui, labels: &mut Labels, pane: Rect, entries: Vec<(String, Color32)>) {
    for (text, color) in entries {
        write(ui, pane, text, TextStyle::Body, color, |size| {
            Some(labels.at_foot(size, pane))
        });
    }
}

/// `place` finds room for words of a size, if there is any.
fn write(
    ui: &Ui,
    pane: Rect,
    text: String,
    style: TextStyle,
    color: Color32,
    place: impl FnOnce(Vec2) -> Option<Rect>,
) {
    let painter = ui.painter_at(pane);
    let words = painter.layout_no_wrap(text, style.resolve(ui.style()), color);
    if let Some(place) = place(words.size()) {
        painter.rect_filled(place.expand2(vec2(2.0, 0.0)), 3.0, backing(ui));
        painter.galley(place.min, words, color);
    }
}

/// An upright bar at the left of the view.
fn paint_color_scale(ui: &Ui, labels: &mut Labels, rect: Rect, scale: ColorScale, ink: Color32) {
    const BANDS: u8 = 32;
    let (painter, [low, high]) = (ui.painter_at(rect), scale.range);
    let (foot, band) = (rect.left_bottom() + vec2(12.0, -44.0), vec2(12.0, 3.5));
    let patch = |at: Pos2, size, color| {
        _ = painter.rect_filled(Rect::from_min_size(at, size), 0.0, paint(color))
    };
    let mut covered = Rect::from_pos(foot);
    let mut write = |at: Pos2, text: String| {
        write(ui, rect, text, TextStyle::Small, ink, |size| {
            let place = Align2::LEFT_CENTER.anchor_size(at, size);
            covered |= place;
            Some(place)
        })
    };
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
    labels.take(covered);
}

impl Stage {
    pub(super) fn paint_scale(&mut self, ui: &Ui, rect: Rect, experiment: &Experiment) {
        if rect.height() < LEAST_HEIGHT {
            return;
        }
        let ink = paint(Palette::of(ui).link);
        let mut all = self.pictures.iter().map(|picture| &picture.labels);
        let of_axes = all.find(|labels| !labels.is_empty()).cloned();
        if of_axes.is_none() {
            let scale = format!("grid {} m", figure(self.list.grid_spacing, 1));
            let corner = rect.right_bottom() - vec2(8.0, 6.0);
            write(ui, rect, scale, TextStyle::Small, ink, |size| {
                Some(
                    self.labels
                        .take(Align2::RIGHT_BOTTOM.anchor_size(corner, size)),
                )
            });
        }
        match self.pictures.first().and_then(|own| own.color_scale) {
            Some(scale) => paint_color_scale(ui, &mut self.labels, rect, scale, ink),
            None => {
                let entries = self.legend(&Palette::of(ui), experiment);
                paint_legend(ui, &mut self.labels, rect, entries);
            }
        }
        for pane in self.panes.clone() {
            for (at, text) in of_axes.iter().flatten() {
                let middle = self.on_screen(pane, *at);
                write(ui, pane, text.clone(), TextStyle::Small, ink, |size| {
                    self.labels
                        .take_if_free(Rect::from_center_size(middle?, size))
                });
            }
        }
    }

    fn legend(&self, palette: &Palette, experiment: &Experiment) -> Vec<(String, Color32)> {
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
        entries
            .into_iter()
            .map(|(name, color)| (name, paint(color)))
            .collect()
    }

    /// Those of the plotted parts, with their names, and that of the probed one.
    fn paint_rings(&mut self, ui: &Ui, pane: Rect, experiment: &Experiment) {
        let ring = |part: usize, color: Color32| {
            let mut all = self.pictures[experiment.focus].handles.iter();
            let handle = all.find(|handle| handle.part == part)?;
            let at = self.on_screen(pane, handle.at)?;
            let radius = (handle.radius * self.eye(pane).project(handle.at.into())?.1) as f32 + 6.0;
            ui.painter_at(pane).circle_stroke(at, radius, (2.0, color));
            Some(Rect::from_center_size(at, Vec2::splat(2.0 * radius)))
        };
        let colors = Palette::of(ui).bodies;
        let named = |(part, name, color): (usize, &str, usize)| {
            let color = paint(colors[color % colors.len()]);
            Some((ring(part, color)?, name.to_owned(), color))
        };
        let rings: Vec<_> = experiment
            .plotted_parts()
            .into_iter()
            .filter_map(named)
            .collect();
        if let Some(part) = experiment.probe {
            ring(part, ui.visuals().text_color());
        }
        rings.iter().for_each(|own| _ = self.labels.take(own.0));
        for (ring, name, color) in rings {
            write(ui, pane, name, TextStyle::Body, color, |size| {
                self.labels.beyond(size, ring.center_top(), Vec2::UP, pane)
            });
        }
    }

    /// They belong to the member that has the focus.
    pub fn paint_marks(&mut self, ui: &Ui, experiment: &Experiment, wanted: Overlays) {
        let (member, palette) = (experiment.focused(), Palette::of(ui));
        let Some(pane) = self.pane_of(experiment.focus) else {
            return;
        };
        let painter = ui.painter_at(pane);
        self.paint_rings(ui, pane, experiment);
        if !(wanted.velocity || wanted.force) || member.failure.is_some() {
            return;
        }
        if member.simulation.state().len() > LARGEST_STATE {
            return paint_legend(
                ui,
                &mut self.labels,
                pane,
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
        paint_legend(ui, &mut self.labels, pane, legend);
    }
}
