//! Drawing a heat map, with its contours and the key to its colours.

use hooke_models::picture::gradient;
use hooke_schema::format::figure;

use super::frame::{Frame, TICK_LENGTH};
use super::svg::{Anchor, INK, Place, Rect, Stroke, Svg, WHITE, text_width};
use super::{LABEL, TICK};
use crate::plot::axis::Axis;
use crate::plot::{Map, Panel, Scale};

const MISSING: [u8; 3] = [0xb0; 3];
/// Of the key: the gap before its bar, and the bar's width.
const GAP: f64 = 18.0;
const BAR: f64 = 20.0;
const MOST_TICKS: usize = 10;

/// Of the colours.
fn range(map: &Map) -> Axis {
    let places = map.values.iter().map(|&value| map.scale.place(value));
    let mut places: Vec<f64> = places.filter(|x| x.is_finite()).collect();
    places.sort_by(f64::total_cmp);
    // On a logarithmic scale, the few values near zero would take most of the colours.
    let first = places.len() / 50 * usize::from(map.scale.is_log);
    Axis::new(&map.scale, places[first..].iter().copied(), 0.0)
}

fn tick_width(range: &Axis) -> f64 {
    let widths = range
        .ticks(MOST_TICKS)
        .into_iter()
        .map(|own| text_width(&own.1, TICK));
    widths.fold(0.0, f64::max) + 2.0 * TICK_LENGTH
}

/// In pixels. It is 0 without a map.
pub fn key_width(panel: &Panel) -> f64 {
    panel
        .map
        .as_ref()
        .map_or(0.0, |map| GAP + BAR + tick_width(&range(map)) + 1.5 * LABEL)
}

pub fn draw(svg: &mut Svg, frame: &Frame, panel: &Panel, map: &Map) {
    let (range, scales) = (range(map), [&panel.x, &panel.y]);
    let shade = |share: f64| gradient(if map.is_reversed { 1.0 - share } else { share });
    let opaque = |[r, g, b]: [u8; 3]| [r, g, b, 0xff];
    // Zero has the lowest colour of a logarithmic scale.
    let color = |&value: &f64| match map.scale.place(value) {
        place if place.is_nan() || value.is_infinite() => opaque(MISSING),
        place => opaque(shade(range.share(place))),
    };
    let colors: Vec<[u8; 4]> = map.values.iter().map(color).collect();
    let size = frame.rect.size.map(|side| side.ceil() as usize);
    let size = [0, 1].map(|k| size[k].max(map.centers[k].len()));
    let [columns, rows] = [0, 1].map(|k| {
        let edges = scales[k].cell_edges(&map.centers[k]);
        let cell = |pixel: usize| {
            let place = frame.axes[k].place_at((pixel as f64 + 0.5) / size[k] as f64);
            edges
                .iter()
                .position(|&[low, high]| (low..=high).contains(&place))
        };
        (0..size[k]).map(cell).collect::<Vec<_>>()
    });
    svg.image(frame.rect, size, |column, row| {
        match (columns[column], rows[size[1] - 1 - row]) {
            (Some(column), Some(row)) => colors[column * map.centers[1].len() + row],
            _ => opaque(MISSING),
        }
    });

    let [right, top] = frame.rect.at([1.0; 2]);
    let bar = Rect {
        corner: [right + GAP, top],
        size: [BAR, frame.rect.size[1]],
    };
    svg.image(bar, [8, 256], |_, row| {
        opaque(shade(1.0 - row as f64 / 255.0))
    });
    for (place, label) in range.ticks(MOST_TICKS) {
        let [x, y] = bar.at([1.0, range.share(place)]);
        svg.line([[x, y], [x + TICK_LENGTH, y]], Stroke::solid(INK, 1.0));
        svg.text(
            &label,
            [x + 2.0 * TICK_LENGTH, y],
            Anchor::Start,
            [TICK, 200.0],
        );
    }
    let [x, y] = bar.at([1.0, 0.5]);
    svg.text(
        &range.label,
        [x + tick_width(&range) + LABEL, y],
        Anchor::Upright,
        [LABEL, bar.size[1]],
    );
    for &level in &map.contours {
        let pieces = contour(map, scales, level)
            .into_iter()
            .map(|ends| ends.map(|own| frame.at(own)));
        let share = range.share(map.scale.place(level)).clamp(0.0, 1.0);
        let pieces: Vec<[Place; 2]> = pieces
            .chain([[0.0, 1.0].map(|own| bar.at([own, share]))])
            .collect();
        for stroke in [Stroke::solid(INK, 3.0), Stroke::solid(WHITE, 1.5)] {
            svg.line(
                pieces.iter().flat_map(|&[a, b]| [a, b, [f64::NAN; 2]]),
                stroke,
            );
        }
        // One level is told by the key alone.
        if map.contours.len() > 1 && pieces.len() > 1 {
            draw_level(svg, pieces[(pieces.len() - 1) / 2][0], &figure(level, 4));
        }
    }
}

fn draw_level(svg: &mut Svg, [x, y]: Place, label: &str) {
    let [across, up] = [text_width(label, TICK) / 2.0 + 3.0, 0.6 * TICK];
    let corners = [[-across, -up], [across, -up], [across, up], [-across, up]];
    svg.polygon(corners.map(|own| [x + own[0], y + own[1]]), WHITE, 0.9);
    svg.text(label, [x, y], Anchor::Middle, [TICK, 200.0]);
}

/// The pieces of the line that parts the values above a level from the rest, by marching squares.
/// Their ends are places on the axes.
fn contour(map: &Map, scales: [&Scale; 2], level: f64) -> Vec<[[f64; 2]; 2]> {
    let [columns, rows] = [0, 1].map(|k| {
        let places = map.centers[k].iter().map(|&own| scales[k].place(own));
        let mut all: Vec<(usize, f64)> =
            places.enumerate().filter(|own| own.1.is_finite()).collect();
        all.sort_by(|a, b| a.1.total_cmp(&b.1));
        all
    });
    let is_top = !map.values.iter().any(|&value| value > level);
    let is_above = |value: f64| value > level || (is_top && value == level);
    let value = |[column, row]: [usize; 2]| {
        Some(map.values[columns.get(column)?.0 * map.centers[1].len() + rows.get(row)?.0])
    };
    let crossing = |mut ends: [[usize; 2]; 2]| {
        ends.sort_by_key(|&own| value(own) == Some(level));
        let (a, b) = (value(ends[0])?, value(ends[1])?);
        (is_above(a) != is_above(b)).then_some(())?;
        let height = |value: f64| map.scale.place(value) - map.scale.place(level);
        // A multiplier leaves a level region as the root of the distance, so the edge is found from
        // the two cells outside it.
        let outer = || value([0, 1].map(|k| (2 * ends[0][k]).wrapping_sub(ends[1][k])));
        let share = match b == level {
            true => outer().map(|outer| 1.0 / ((height(outer) / height(a)).powi(2) - 1.0)),
            false => Some(height(a) / (height(a) - height(b))),
        };
        let share = share
            .filter(|own| *own >= 0.0)
            .map_or(0.5, |own| own.min(1.0));
        let [from, to] = ends.map(|[column, row]| [columns[column].1, rows[row].1]);
        Some([0, 1].map(|k| from[k] + share * (to[k] - from[k])))
    };
    let mut pieces = Vec::new();
    for (right, top) in
        (1..columns.len()).flat_map(|own| (1..rows.len()).map(move |row| (own, row)))
    {
        let corners = [
            [right - 1, top - 1],
            [right, top - 1],
            [right, top],
            [right - 1, top],
        ];
        let values = corners.map(|own| value(own).unwrap_or(f64::NAN));
        let mean = values.iter().sum::<f64>() / 4.0;
        let sides = (0..4).filter_map(|k| crossing([corners[k], corners[(k + 1) % 4]]));
        let mut ends: Vec<[f64; 2]> = sides.filter(|_| !mean.is_nan()).collect();
        // At a saddle, the corners that differ from the middle are cut off.
        if ends.len() == 4 && is_above(mean) != is_above(values[0]) {
            ends.rotate_right(1);
        }
        pieces.extend(ends.as_chunks::<2>().0);
    }
    pieces
}
