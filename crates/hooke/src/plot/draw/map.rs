//! Drawing a heat map, with the key to its colours.

use hooke_models::picture::gradient;
use plotters::coord::Shift;
use plotters::prelude::*;

use super::{Drawn, FINE, axes, printable, text};
use crate::plot::axis::Axis;
use crate::plot::{Map, Panel, Scale};

const MISSING: RGBColor = RGBColor(0xb0, 0xb0, 0xb0);

/// The two edges of each cell, halfway to its neighbours in order of size.
fn cell_edges(centers: &[f64], scale: &Scale) -> Vec<[f64; 2]> {
    let mut sorted: Vec<f64> = centers.iter().map(|&center| scale.place(center)).collect();
    sorted.sort_by(f64::total_cmp);
    sorted.dedup();
    let edges = |center: &f64| {
        let place = scale.place(*center);
        let rank = sorted.partition_point(|&other| other < place);
        let below = rank.checked_sub(1).map(|rank| place - sorted[rank]);
        let above = sorted.get(rank + 1).map(|next| next - place);
        let lone = place.abs().max(1.0);
        [
            place - below.or(above).unwrap_or(lone) / 2.0,
            place + above.or(below).unwrap_or(lone) / 2.0,
        ]
    };
    centers.iter().map(edges).collect()
}

pub fn draw<B: DrawingBackend>(area: &DrawingArea<B, Shift>, panel: &Panel, map: &Map) -> Drawn<B> {
    let (area, bar) = area.split_horizontally(area.dim_in_pixel().0 - 125 * FINE);
    let (columns, rows) = (
        cell_edges(&map.centers[0], &panel.x),
        cell_edges(&map.centers[1], &panel.y),
    );
    let [x, y] = [(&panel.x, &columns), (&panel.y, &rows)]
        .map(|(scale, edges)| Axis::new(scale, edges.iter().flatten().copied(), 0.0));
    let mut places: Vec<f64> = map
        .values
        .iter()
        .map(|&value| map.scale.place(value))
        .filter(|x| x.is_finite())
        .collect();
    places.sort_by(f64::total_cmp);
    // On a logarithmic scale, the few values near zero would take most of the colours.
    let range = Axis::new(
        &map.scale,
        places[if map.scale.is_log {
            places.len() / 50
        } else {
            0
        }..]
            .iter()
            .copied(),
        0.0,
    );
    let color = |place: f64| {
        let share = range.share(place);
        let [r, g, b] = gradient(if map.is_reversed { 1.0 - share } else { share });
        if place.is_finite() {
            RGBColor(r, g, b)
        } else {
            MISSING
        }
        .filled()
    };
    let cells = columns
        .iter()
        .flat_map(|x| rows.iter().map(move |y| [(x[0], y[0]), (x[1], y[1])]));
    axes(&area, panel, [x, y])?.draw_series(
        cells
            .zip(&map.values)
            .map(|(cell, &value)| Rectangle::new(cell, color(map.scale.place(value)))),
    )?;

    let mut key = ChartBuilder::on(&bar)
        .margin(12 * FINE)
        .margin_bottom(64 * FINE)
        .right_y_label_area_size(80 * FINE)
        .build_cartesian_2d(0.0..1.0, range.clone())?;
    let level = |k: u32| range.place_at(f64::from(k) / 128.0);
    key.draw_series(
        (0..128).map(|k| Rectangle::new([(0.0, level(k)), (1.0, level(k + 1))], color(level(k)))),
    )?;
    key.configure_mesh()
        .disable_mesh()
        .set_all_tick_mark_size(4 * FINE)
        .y_label_formatter(&|&place| range.tick(place))
        .label_style(text(17))
        .axis_desc_style(text(19))
        .y_desc(printable(&range.label))
        .draw()
}
