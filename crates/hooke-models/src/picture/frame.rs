//! The frame of a model that does not know its bounds.

use glam::DVec3;

use hooke_schema::format::round_step;

use super::{Bounds, Point};

/// A path keeps its true proportions unless an axis is this many times shorter than the longest.
const TRUE_TO_SCALE: f64 = 3.0;
/// A swing below the first share of a body's size is drawn as the second at most.
const SMALL_SWING: [f64; 2] = [0.02, 0.16];

/// The round factor by which such a swing is drawn larger.
pub(crate) fn magnification(swing: f64, size: f64) -> f64 {
    match swing > 1e-30 * size && swing < SMALL_SWING[0] * size {
        true => round_step(SMALL_SWING[1] * size / swing),
        false => 1.0,
    }
}

/// The box that a motion was seen to fill, and how much each axis is drawn out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frame {
    seen: [Point; 2],
    /// With margins, unstretched.
    pub(crate) low: Point,
    pub(crate) high: Point,
    /// The factor on each axis.
    pub stretch: Point,
    /// If so, its lengths are not metres.
    pub has_axes: bool,
}

impl Default for Frame {
    fn default() -> Self {
        Self {
            seen: [[0.0; 3]; 2],
            low: [-1.0; 3],
            high: [1.0; 3],
            stretch: [1.0; 3],
            has_axes: false,
        }
    }
}

impl Frame {
    /// With margins around the corners of what was seen. `axes` are those of a path, and none for
    /// bodies in space.
    pub fn around(seen @ [mut low, mut high]: [Point; 2], axes: usize) -> Self {
        let magnitude = |k: usize| low[k].abs().max(high[k].abs());
        let mut extents = [0, 1, 2]
            .map(|k| Some(high[k] - low[k]).filter(|extent| *extent > 1e-9 * magnitude(k)));
        let longest = extents.iter().flatten().copied().reduce(f64::max);
        let longest = longest.unwrap_or((0..3).map(magnitude).fold(1.0, f64::max));
        let is_stretched = extents[..axes]
            .iter()
            .flatten()
            .any(|extent| TRUE_TO_SCALE * extent < longest);
        // A path that keeps to one value still gets its axis.
        (0..axes).for_each(|k| _ = extents[k].get_or_insert(longest.max(1e-6 * magnitude(k))));
        let mut stretch = [1.0; 3];
        for k in 0..3 {
            let (middle, extent) = (low[k].midpoint(high[k]), extents[k].unwrap_or(0.0));
            let half = match k < axes {
                true => 0.53 * extent,
                false if k == 2 => 0.5 * extent,
                false => (0.5 * extent + 0.06 * longest).max(0.18 * longest),
            };
            (low[k], high[k]) = (middle - half, middle + half);
            if is_stretched && k < axes {
                stretch[k] = [1.4, 1.0, 1.0][k] * longest / extent;
            }
        }
        Self {
            seen,
            low,
            high,
            stretch,
            has_axes: axes > 0,
        }
    }

    /// For a model that knows its bounds, with its heights drawn so many times larger.
    pub fn magnifying(factor: f64) -> Self {
        Self {
            stretch: [1.0, factor, 1.0],
            ..Self::default()
        }
    }

    /// The corners of what was seen.
    pub fn seen(&self) -> [Point; 2] {
        self.seen
    }

    /// Where a point of the model is drawn.
    pub fn stretched(&self, point: Point) -> Point {
        (DVec3::from(point) * DVec3::from(self.stretch)).into()
    }

    /// The point of the model that is drawn there.
    pub fn unstretched(&self, point: Point) -> Point {
        (DVec3::from(point) / DVec3::from(self.stretch)).into()
    }

    pub(crate) fn size(&self) -> f64 {
        ((DVec3::from(self.high) - DVec3::from(self.low)) * DVec3::from(self.stretch)).max_element()
    }

    /// Whether an unstretched point has strayed well outside it.
    pub fn has_lost(&self, point: Point) -> bool {
        let beyond =
            |k: usize| (self.low[k] - point[k]).max(point[k] - self.high[k]) * self.stretch[k];
        (0..3).any(|k| beyond(k) > 0.08 * self.size()) && point.iter().all(|x| x.abs() < 1e100)
    }

    /// The box to show, with room for the labels of its axes.
    pub fn bounds(&self) -> Bounds {
        let (mut low, mut high) = (self.stretched(self.low), self.stretched(self.high));
        let room_for_labels = if self.has_axes {
            0.06 * self.size()
        } else {
            0.0
        };
        (0..2).for_each(|k| {
            (low[k], high[k]) = (low[k] - room_for_labels, high[k] + room_for_labels)
        });
        Bounds::new(low, high)
    }
}
