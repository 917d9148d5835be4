//! Drawing a parameter map, and choosing one of its members.

use eframe::egui::{self, Align2, Mesh, Pos2, Rect, Sense, StrokeKind, TextStyle, Ui, Vec2, vec2};
use hooke::internal::figure;
use hooke::picture::gradient;

use crate::keyboard::steering;
use crate::session::Change;
use crate::theme::paint;

/// The members along each side.
pub const SIDE: usize = 48;
/// The colours leave out this share of the values at each end, so that a few cannot flatten the rest.
const OUTLYING: f64 = 0.01;
const MARGIN: f32 = 54.0;

#[derive(Clone)]
pub struct Axis {
    pub key: String,
    pub name: String,
    pub range: [f64; 2],
    /// From its values to those that are shown, and their unit.
    pub scale: f64,
    pub unit: String,
}

impl Axis {
    /// In the middle of a cell, so that an end which the key forbids is not reached.
    pub fn value(&self, cell: usize) -> f64 {
        self.range[0] + (cell as f64 + 0.5) / SIDE as f64 * (self.range[1] - self.range[0])
    }

    fn in_words(&self, value: f64) -> String {
        figure(self.scale * value, 3) + &self.unit
    }
}

pub struct MapPicture {
    axes: [Axis; 2],
    title: String,
    /// Row by row from the bottom, as far as they are known.
    pub values: Vec<f64>,
    chosen: [usize; 2],
}

impl MapPicture {
    pub fn new(axes: [Axis; 2], title: String) -> Self {
        Self {
            axes,
            title,
            values: Vec::new(),
            chosen: [SIDE / 2; 2],
        }
    }

    fn color_range(&self) -> [f64; 2] {
        let mut finite: Vec<f64> = self
            .values
            .iter()
            .copied()
            .filter(|own| own.is_finite())
            .collect();
        finite.sort_by(f64::total_cmp);
        let at = |share: f64| finite.get((share * finite.len() as f64) as usize).copied();
        [OUTLYING, 1.0 - OUTLYING].map(|share| at(share).unwrap_or(0.0))
    }

    /// Returns the keys of a member that was clicked.
    pub fn show(&mut self, ui: &mut Ui) -> Option<Vec<Change>> {
        ui.label(&self.title);
        let height =
            (0.36 * ui.ctx().content_rect().height()).min(ui.available_width() - 2.0 * MARGIN);
        let (whole, _) =
            ui.allocate_exact_size(vec2(ui.available_width(), height + 18.0), Sense::hover());
        let rect = Rect::from_min_max(
            whole.min + vec2(MARGIN, 0.0),
            whole.max - vec2(MARGIN + 14.0, 18.0),
        );
        let cell = |[column, row]: [usize; 2]| {
            let size = rect.size() / SIDE as f32;
            Rect::from_min_size(
                rect.left_bottom() + size * vec2(column as f32, -1.0 - row as f32),
                size,
            )
        };
        self.paint(ui, rect, cell);
        let response = ui.interact(rect, ui.scope_id().with("cells"), Sense::click());
        response.widget_info(|| {
            egui::WidgetInfo::labeled(egui::Role::Image, true, "Members of the map")
        });
        let by_keys = steering(ui, &response)
            .map(|keys| cell(self.chosen).center() + keys.way * cell([0; 2]).size());
        let under = |at: Pos2| {
            let share = (at - rect.left_bottom()) / rect.size() * vec2(1.0, -1.0);
            [share.x, share.y].map(|own| ((own * SIDE as f32) as usize).min(SIDE - 1))
        };
        let pointed = response
            .interact_pointer_pos()
            .or(response.hover_pos())
            .map(under);
        self.chosen = pointed
            .filter(|_| response.clicked())
            .or(by_keys.map(under))
            .unwrap_or(self.chosen);
        let read = pointed.unwrap_or(self.chosen);
        for marked in [self.chosen, read] {
            for (width, color) in [(3.0, egui::Color32::BLACK), (1.5, egui::Color32::WHITE)] {
                ui.painter()
                    .rect_stroke(cell(marked), 0.0, (width, color), StrokeKind::Outside);
            }
        }
        let value = self
            .values
            .get(read[1] * SIDE + read[0])
            .filter(|own| own.is_finite());
        let [x, y] = [0, 1].map(|k| self.axes[k].in_words(self.axes[k].value(read[k])));
        let value = value.map_or_else(|| "no value".to_owned(), |&own| figure(own, 4));
        ui.label(format!("At {x} and {y}: {value}. A click opens it."));
        let change = |k: usize| {
            let axis = &self.axes[k];
            (
                axis.key.clone(),
                Some(figure(axis.value(self.chosen[k]), 15)),
            )
        };
        response.clicked().then(|| vec![change(0), change(1)])
    }

    fn paint(&self, ui: &Ui, rect: Rect, cell: impl Fn([usize; 2]) -> Rect) {
        let ([low, high], mut mesh) = (self.color_range(), Mesh::default());
        mesh.add_colored_rect(rect, ui.visuals().extreme_bg_color);
        for (index, value) in self
            .values
            .iter()
            .enumerate()
            .filter(|own| own.1.is_finite())
        {
            let share = if high > low {
                ((value - low) / (high - low)).clamp(0.0, 1.0)
            } else {
                0.5
            };
            mesh.add_colored_rect(cell([index % SIDE, index / SIDE]), paint(gradient(share)));
        }
        for row in 0..SIDE {
            let band = Rect::from_x_y_ranges(
                rect.right() + 6.0..=rect.right() + 16.0,
                cell([0, row]).y_range(),
            );
            mesh.add_colored_rect(band, paint(gradient(row as f64 / (SIDE - 1) as f64)));
        }
        ui.painter().add(mesh);
        let [across, up] = self
            .axes
            .each_ref()
            .map(|axis| axis.range.map(|end| axis.in_words(end)));
        let (below, beside) = (vec2(0.0, 3.0), Vec2::X);
        for (at, anchor, text) in [
            (rect.left_bottom() + below, Align2::LEFT_TOP, &across[0]),
            (rect.right_bottom() + below, Align2::RIGHT_TOP, &across[1]),
            (
                rect.left_bottom() - 4.0 * beside,
                Align2::RIGHT_BOTTOM,
                &up[0],
            ),
            (rect.left_top() - 4.0 * beside, Align2::RIGHT_TOP, &up[1]),
            (
                rect.right_bottom() + 20.0 * beside,
                Align2::LEFT_BOTTOM,
                &figure(low, 3),
            ),
            (
                rect.right_top() + 20.0 * beside,
                Align2::LEFT_TOP,
                &figure(high, 3),
            ),
        ] {
            ui.painter().text(
                at,
                anchor,
                text,
                TextStyle::Small.resolve(ui.style()),
                ui.visuals().text_color(),
            );
        }
    }
}
