//! A panel's axes: their ranges, grid, ticks and labels.

use super::svg::{Anchor, INK, Place, Rect, Stroke, Svg, text_width};
use super::{LABEL, TICK};
use crate::plot::axis::Axis;
use crate::plot::{Marks, Panel, Series};

const GRID: [u8; 3] = [0xe4, 0xe6, 0xea];
/// Below the axis across, for its ticks and its label.
const BOTTOM: f64 = 54.0;
pub const TICK_LENGTH: f64 = 4.0;
/// An overlay may widen the range of the curves by this share to each side.
const FOR_OVERLAYS: f64 = 0.5;

pub struct Frame {
    /// What the axes enclose.
    pub rect: Rect,
    pub axes: [Axis; 2],
    /// Each axis's places, with their labels.
    ticks: [Vec<(f64, String)>; 2],
}

fn ranges(panel: &Panel) -> [Axis; 2] {
    let needs_room = |own: &Series| {
        let across = || {
            own.points
                .iter()
                .map(|point| point[0])
                .filter(|x| x.is_finite())
        };
        let turns_back =
            own.marks == Marks::Line && !across().is_sorted() && !across().rev().is_sorted();
        turns_back || matches!(own.marks, Marks::Points | Marks::LineAndPoints)
    };
    let across = match panel.series.iter().any(needs_room) || panel.has_equal_scales {
        true if !panel.x.names.is_empty() => 0.15,
        true => 0.03,
        false => 0.0,
    };
    [(0, &panel.x, across), (1, &panel.y, 0.05)].map(|(k, scale, margin)| {
        if let Some(own) = &panel.map {
            return Axis::new(
                scale,
                scale.cell_edges(&own.centers[k]).into_iter().flatten(),
                0.0,
            );
        }
        let places = |of_overlays: bool| {
            let own = panel
                .series
                .iter()
                .filter(move |own| matches!(own.marks, Marks::Dashes(_)) == of_overlays);
            let all = own
                .flat_map(|own| &own.points)
                .map(|&[x, y]| [panel.x.place(x), panel.y.place(y)]);
            all.filter(|own| own[0].is_finite()).map(move |own| own[k])
        };
        let widest = Axis::new(scale, places(false), FOR_OVERLAYS);
        let near = places(true).filter(|&place| (0.0..=1.0).contains(&widest.share(place)));
        Axis::new(scale, places(false).chain(near), margin)
    })
}

impl Frame {
    /// In an area, of which so much at the left is for the upright axis's ticks and label.
    pub fn new(panel: &Panel, area: Rect, left: f64) -> Self {
        let (mut rect, [mut x, mut y]) = (area.inset([left, 0.0, 0.0, BOTTOM]), ranges(panel));
        if panel.has_equal_scales && panel.map.is_some() {
            let fitted = Axis::equal_lengths([&x, &y], rect.size);
            let [across, up] = [0, 1].map(|k| (rect.size[k] - fitted[k]) / 2.0);
            rect = rect.inset([across, up, across, up]);
        } else if panel.has_equal_scales {
            Axis::equalise([&mut x, &mut y], rect.size);
        }
        let fits = |ticks: &Vec<(f64, String)>| {
            let is_apart = |[a, b]: &[(f64, String); 2]| {
                let widths = text_width(&a.1, TICK) + text_width(&b.1, TICK);
                (x.share(b.0) - x.share(a.0)) * rect.size[0] > widths / 2.0 + TICK
            };
            ticks.array_windows().all(is_apart)
        };
        let most = (rect.size[0] / 60.0).clamp(5.0, 12.0) as usize;
        let across = (3..=most)
            .rev()
            .map(|most| x.ticks(most))
            .find(fits)
            .unwrap_or_else(|| x.ticks(3));
        let most = match panel.has_equal_scales {
            true => (most as f64 * rect.size[1] / rect.size[0]).clamp(4.0, 14.0),
            false => (rect.size[1] / 28.0).clamp(5.0, if panel.y.is_log { 14.0 } else { 8.0 }),
        };
        Self {
            rect,
            ticks: [across, y.ticks(most as usize)],
            axes: [x, y],
        }
    }

    /// What its upright axis needs for its ticks and its label.
    pub fn left_width(&self) -> f64 {
        let widths = self.ticks[1].iter().map(|own| text_width(&own.1, TICK));
        widths.fold(TICK, f64::max) + TICK_LENGTH + 2.2 * LABEL
    }

    /// On the page, of a place on each axis. One far outside is brought nearer.
    pub fn at(&self, places: [f64; 2]) -> Place {
        let share = |k: usize| match places[k].is_finite() {
            true => self.axes[k].share(places[k]).clamp(-50.0, 50.0),
            false => f64::NAN,
        };
        self.rect.at([0, 1].map(share))
    }

    /// Each tick of an axis: its label, and its place on that axis's line.
    fn marks(&self, k: usize) -> impl Iterator<Item = (&str, Place)> {
        self.ticks[k].iter().map(move |(place, label)| {
            let mut shares = [0.0; 2];
            shares[k] = self.axes[k].share(*place);
            (&**label, self.rect.at(shares))
        })
    }

    pub fn draw_grid(&self, svg: &mut Svg) {
        let [right, top] = self.rect.at([1.0; 2]);
        let upright = self
            .marks(0)
            .flat_map(|(_, [x, y])| [[x, y], [x, top], [f64::NAN; 2]]);
        let level = self
            .marks(1)
            .flat_map(|(_, [x, y])| [[x, y], [right, y], [f64::NAN; 2]]);
        svg.line(upright.chain(level), Stroke::solid(GRID, 1.0));
    }

    /// `left` is as for `new`.
    pub fn draw_axes(&self, svg: &mut Svg, left: f64) {
        let (rect, stroke) = (self.rect, Stroke::solid(INK, 1.0));
        svg.line(
            [[0.0, 1.0], [0.0, 0.0], [1.0, 0.0]].map(|shares| rect.at(shares)),
            stroke,
        );
        let room = rect.size[0] / self.ticks[0].len().max(1) as f64;
        for (label, [x, y]) in self.marks(0) {
            svg.line([[x, y], [x, y + TICK_LENGTH]], stroke);
            svg.text(
                label,
                [x, y + TICK_LENGTH + 0.8 * TICK],
                Anchor::Middle,
                [TICK, room.max(80.0)],
            );
        }
        for (label, [x, y]) in self.marks(1) {
            svg.line([[x, y], [x - TICK_LENGTH, y]], stroke);
            svg.text(label, [x - 2.0 * TICK_LENGTH, y], Anchor::End, [TICK, left]);
        }
        let ([x, bottom], [start, y]) = (rect.at([0.5, 0.0]), rect.at([0.0, 0.5]));
        let [across, up] = [0, 1].map(|k| [LABEL, rect.size[k] + 20.0]);
        svg.text(
            &self.axes[0].label,
            [x, bottom + BOTTOM - 0.8 * LABEL],
            Anchor::Middle,
            across,
        );
        svg.text(
            &self.axes[1].label,
            [start - left + 0.7 * LABEL, y],
            Anchor::Upright,
            up,
        );
    }
}
