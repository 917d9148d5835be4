//! Places for the words over a picture or a plot, so that none covers another.

use eframe::egui::{Align2, Pos2, Rect, Vec2, vec2};

/// In points: between two entries of a legend, and from one of its lines to the next.
const GAP: f32 = 14.0;
const LINE: f32 = 20.0;

/// What has been taken in this frame. Whatever asks first has its choice.
#[derive(Default)]
pub struct Labels(Vec<Rect>);

impl Labels {
    pub fn take(&mut self, place: Rect) -> Rect {
        self.0.push(place);
        place
    }

    fn in_the_way_of(&self, place: Rect) -> Option<Rect> {
        self.0.iter().copied().find(|own| own.intersects(place))
    }

    pub fn take_if_free(&mut self, place: Rect) -> Option<Rect> {
        let is_free = self.in_the_way_of(place).is_none();
        is_free.then(|| self.take(place))
    }

    /// The first free place along the foot of a pane, or else on a line above.
    pub fn at_foot(&mut self, size: Vec2, pane: Rect) -> Rect {
        let start = pane.left_bottom() + vec2(10.0, -6.0);
        let mut place = Align2::LEFT_BOTTOM.anchor_size(start, size);
        while let Some(other) = self.in_the_way_of(place) {
            place = place.translate(match other.right() + GAP {
                left if left + size.x < pane.right() => vec2(left - place.left(), 0.0),
                _ => vec2(start.x - place.left(), -LINE),
            });
        }
        self.take(place)
    }

    /// Just beyond a point in a direction, or else beside it, or some lines above or below.
    pub fn beyond(&mut self, size: Vec2, point: Pos2, way: Vec2, pane: Rect) -> Option<Rect> {
        let inside = pane.shrink2((size / 2.0 + vec2(4.0, 4.0)).min(pane.size() / 2.0));
        let ways = [way, Vec2::RIGHT, Vec2::LEFT];
        let nearest = ways.map(|way| point + way * (size / 2.0 + vec2(8.0, 5.0)));
        let lines = (0..8_i8).flat_map(|lines| [lines, -1 - lines]);
        lines
            .flat_map(|lines| nearest.map(|at| at - vec2(0.0, f32::from(lines) * (size.y + 4.0))))
            .find_map(|at| self.take_if_free(Rect::from_center_size(inside.clamp(at), size)))
    }
}
