//! Drawing curves, points and areas, with their legend.

use hooke_models::picture::gradient;

use super::TICK;
use super::frame::Frame;
use super::svg::{Anchor, INK, Place, Rect, Rgb, Stroke, Svg, WHITE, text_width};
use crate::plot::{Color, Marks, Panel, Series, cloud};
use crate::scene::view::COLORS;

/// More points are drawn as their density.
const MOST_DOTS: usize = 5000;
const AREA_OPACITY: f64 = 0.25;
const DASHES: [&str; 3] = ["7 5", "1 4", "10 4 1 4"];
/// Of a legend's row: its sample of the curve, and its height.
const SAMPLE: f64 = 28.0;
const ROW: f64 = 23.0;

fn is_finite(place: &Place) -> bool {
    place.iter().all(|x| x.is_finite())
}

/// With the shape of its markers, which tells curves apart when the colours come round. Yellow and
/// grey are too faint on white.
fn look(series: &Series, index: usize) -> (Rgb, usize) {
    let nth = |place: usize| (COLORS[place % 6].1, place / 6);
    match series.color {
        Color::Next => nth(index),
        Color::Nth(place) => nth(place),
        Color::Shade(share) => (gradient(0.85 * share), 0),
        Color::Gray => ([0xb8, 0xbb, 0xc2], 0),
        Color::Ink => (INK, 0),
    }
}

fn stroke(series: &Series, color: Rgb, width: f64) -> Stroke {
    match series.marks {
        Marks::Dashes(index) => Stroke {
            color,
            width: 1.4,
            dashes: DASHES[index % DASHES.len()],
        },
        _ => Stroke::solid(color, width),
    }
}

pub fn draw(svg: &mut Svg, frame: &Frame, panel: &Panel) {
    let placed = |&[x, y]: &[f64; 2]| frame.at([panel.x.place(x), panel.y.place(y)]);
    // Markers at the very edge stay whole.
    let margin = if panel.map.is_some() { 0.0 } else { -1.0 };
    svg.within(frame.rect.inset([margin; 4]), |svg| {
        for (index, series) in panel.series.iter().enumerate() {
            let places: Vec<Place> = series.points.iter().map(placed).collect();
            if panel.map.is_some() {
                svg.line(places.iter().copied(), Stroke::solid(WHITE, 3.5));
            }
            draw_one(svg, frame.rect, (series, &places), look(series, index));
        }
    });
    for (point, note) in panel.series.iter().flat_map(|own| &own.notes) {
        let [x, y] = placed(point);
        svg.text(
            note,
            [x, y - 0.8 * TICK],
            Anchor::Middle,
            [TICK, frame.rect.size[0]],
        );
    }
}

fn draw_one(
    svg: &mut Svg,
    rect: Rect,
    (series, places): (&Series, &[Place]),
    (color, shape): (Rgb, usize),
) {
    let finite = || places.iter().copied().filter(is_finite);
    match series.marks {
        Marks::Area => svg.polygon(finite(), color, AREA_OPACITY),
        Marks::Points if places.len() > MOST_DOTS => {
            let shares =
                finite().map(|own| [0, 1].map(|k| (own[k] - rect.corner[k]) / rect.size[k]));
            let (size, [r, g, b]) = (rect.size.map(|side| side.ceil() as usize), color);
            let shades = cloud::shades(shares, size);
            svg.image(rect, size, |column, row| {
                [r, g, b, shades[row * size[0] + column]]
            });
        }
        Marks::Points => {
            let radius =
                [4.0, 2.0, 1.5][usize::from(places.len() > 100) + usize::from(places.len() > 1000)];
            finite().for_each(|place| svg.dot(place, radius, color));
        }
        marks => {
            let steps = places
                .array_windows()
                .map(|[a, b]| (a[0] - b[0]).hypot(a[1] - b[1]));
            let is_dense = steps.filter(|own| own.is_finite()).sum::<f64>()
                > 15.0 * (rect.size[0] + rect.size[1]);
            // A formula is not joined across a pole.
            let side = |own: &Place| {
                (own[1] - rect.corner[1])
                    .div_euclid(rect.size[1])
                    .clamp(-1.0, 1.0)
            };
            let parts = places.chunk_by(|a, b| side(a) * side(b) != -1.0);
            let all = parts.flat_map(|part| part.iter().copied().chain([[f64::NAN; 2]]));
            svg.line(all, stroke(series, color, if is_dense { 0.9 } else { 1.8 }));
            for place in finite().filter(|_| marks == Marks::LineAndPoints) {
                draw_marker(svg, place, color, shape);
            }
        }
    }
}

fn draw_marker(svg: &mut Svg, [x, y]: Place, color: Rgb, shape: usize) {
    let corners: &[Place] = match shape % 4 {
        0 => return svg.dot([x, y], 3.5, color),
        1 => &[[0.0, -5.0], [5.0, 4.0], [-5.0, 4.0]],
        2 => &[[-3.5, -3.5], [3.5, -3.5], [3.5, 3.5], [-3.5, 3.5]],
        _ => &[[0.0, -5.0], [5.0, 0.0], [0.0, 5.0], [-5.0, 0.0]],
    };
    svg.polygon(
        corners.iter().map(|own| [x + own[0], y + own[1]]),
        color,
        1.0,
    );
}

/// In pixels, for the longest label.
pub fn legend_width(panel: &Panel) -> f64 {
    let labelled = panel.series.iter().filter(|own| !own.label.is_empty());
    labelled
        .map(|own| SAMPLE + 8.0 + text_width(&own.label, TICK))
        .fold(0.0, f64::max)
}

/// Where the rows do not fit, curves that are shaded in order share them.
pub fn draw_legend(svg: &mut Svg, area: Rect, panel: &Panel) {
    let mut rows: Vec<_> = panel
        .series
        .iter()
        .enumerate()
        .filter(|own| !own.1.label.is_empty())
        .collect();
    let is_shaded = |own: &Series| matches!(own.color, Color::Shade(_));
    let shaded = rows.iter().filter(|own| is_shaded(own.1)).count();
    let room = ((area.size[1] / (0.75 * ROW)) as usize)
        .saturating_sub(rows.len() - shaded)
        .max(2);
    let stride = shaded.saturating_sub(1).div_ceil(room - 1).max(1);
    rows.retain(|(index, own)| !is_shaded(own) || index % stride == 0 || index + 1 == shaded);
    let height = ROW.min((area.size[1] + 30.0) / rows.len() as f64);
    for (row, (index, series)) in rows.into_iter().enumerate() {
        let ((color, shape), x) = (look(series, index), area.corner[0]);
        let y = area.corner[1] + (row as f64 + 0.5) * height;
        match series.marks {
            Marks::Area => {
                let corners = [[0.0, -6.0], [SAMPLE, -6.0], [SAMPLE, 6.0], [0.0, 6.0]];
                svg.polygon(
                    corners.map(|own| [x + own[0], y + own[1]]),
                    color,
                    AREA_OPACITY,
                );
            }
            Marks::Points => {}
            _ => svg.line([[x, y], [x + SAMPLE, y]], stroke(series, color, 2.0)),
        }
        if matches!(series.marks, Marks::Points | Marks::LineAndPoints) {
            draw_marker(svg, [x + SAMPLE / 2.0, y], color, shape);
        }
        let size = [TICK.min(0.9 * height), area.size[0] - SAMPLE - 8.0];
        svg.text(&series.label, [x + SAMPLE + 8.0, y], Anchor::Start, size);
    }
}
