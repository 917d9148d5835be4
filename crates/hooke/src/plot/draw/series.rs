//! Drawing curves, points and areas, with their legend.

use plotters::coord::Shift;
use plotters::prelude::*;

use super::{Chart, Drawn, FINE, axes, printable, text};
use crate::plot::axis::Axis;
use crate::plot::{Marks, Panel, Series, cloud};
use crate::scene::view::COLORS;

/// More points are drawn as their density.
const MOST_DOTS: usize = 5000;
const AREA_OPACITY: f64 = 0.25;

type Place = (f64, f64);

fn is_finite(place: &Place) -> bool {
    place.0.is_finite() && place.1.is_finite()
}

/// With the shape of its markers, which tells curves apart when the colours come round. Yellow and
/// grey are too faint on white.
fn look(series: &Series, index: usize) -> (RGBColor, usize) {
    match series.color.unwrap_or(index) {
        Series::GRAY => (RGBColor(0xb8, 0xbb, 0xc2), 0),
        place => {
            let [r, g, b] = COLORS[place % 6].1;
            (RGBColor(r, g, b), place / 6)
        }
    }
}

/// In pixels, for the longest label.
pub fn legend_width(all: &[Series]) -> u32 {
    match all
        .iter()
        .map(|series| series.label.chars().count().min(40) as u32)
        .max()
    {
        None | Some(0) => 20,
        Some(letters) => 60 + 8 * letters.max(10),
    }
}

/// A PNG's density has finer shades than an SVG's, which spells out each cell.
pub fn draw<B: DrawingBackend>(
    area: &DrawingArea<B, Shift>,
    (panel, all): (&Panel, &[Series]),
    legend_width: u32,
    shades: f64,
) -> Drawn<B> {
    let placed = |series: &Series| {
        let points = series.points.iter();
        points
            .map(|&[x, y]| (panel.x.place(x), panel.y.place(y)))
            .collect()
    };
    let curves: Vec<Vec<Place>> = all.iter().map(placed).collect();
    let width = area.dim_in_pixel().0;
    let (area, legend) = area.split_horizontally(width - (legend_width * FINE).min(width / 3));
    let shown = || curves.iter().flatten().filter(|place| is_finite(place));
    let has_points = |own: &Series| matches!(own.marks, Marks::Points | Marks::LineAndPoints);
    let margin = match all.iter().any(has_points) || panel.has_equal_scales {
        true if !panel.x.names.is_empty() => 0.15,
        true => 0.03,
        false => 0.0,
    };
    let x = Axis::new(&panel.x, shown().map(|place| place.0), margin);
    let y = Axis::new(&panel.y, shown().map(|place| place.1), 0.05);
    let mut chart = axes(&area, panel, [x.clone(), y.clone()])?;
    let mut labelled = 0;
    for (index, (series, curve)) in all.iter().zip(&curves).enumerate() {
        let (color, shape) = look(series, index);
        let finite = || curve.iter().copied().filter(is_finite);
        match series.marks {
            Marks::Area => {
                chart.draw_series([Polygon::new(
                    finite().collect::<Vec<_>>(),
                    color.mix(AREA_OPACITY),
                )])?;
            }
            Marks::Points if curve.len() > MOST_DOTS => {
                let shares = finite().map(|place| [x.share(place.0), 1.0 - y.share(place.1)]);
                draw_density(&chart, shares, color, shades)?;
            }
            Marks::Points => {
                let radius =
                    FINE * if curve.len() > 100 { 2 } else { 4 } - u32::from(curve.len() > 1000);
                chart.draw_series(
                    finite().map(|place| Circle::new(place, radius, color.filled())),
                )?;
            }
            Marks::Line | Marks::LineAndPoints => {
                let is_dense = curve.len() > 1500 && !all.iter().any(has_points);
                let style = color.stroke_width(if is_dense { FINE } else { 2 * FINE - 1 });
                // plotters mitres its joins without a limit, which sprouts spikes at sharp turns.
                let pairs = curve.windows(2).filter(|pair| pair.iter().all(is_finite));
                chart.draw_series(pairs.map(|pair| PathElement::new(pair, style)))?;
            }
        }
        let on_the_page = |place: Place| {
            let ((x, y), (left, top)) = (chart.backend_coord(&place), area.get_base_pixel());
            (x - left, y - top)
        };
        for place in finite().filter(|_| series.marks == Marks::LineAndPoints) {
            draw_marker(&area, on_the_page(place), color, shape)?;
        }
        for ([x, y], note) in &series.notes {
            let (x, y) = on_the_page((panel.x.place(*x), panel.y.place(*y)));
            let corner = (
                x - 4 * (FINE as usize * note.len()) as i32,
                y - 20 * FINE as i32,
            );
            area.draw_text(note, &text(17), corner)?;
        }
        if !series.label.is_empty() {
            draw_legend_row(&legend, labelled, series, (color, shape))?;
            labelled += 1;
        }
    }
    Ok(())
}

fn draw_density<B: DrawingBackend>(
    chart: &Chart<B>,
    shares: impl Iterator<Item = [f64; 2]>,
    color: RGBColor,
    shades: f64,
) -> Drawn<B> {
    let (area, fine) = (chart.plotting_area().strip_coord_spec(), FINE as i32);
    let cells = <[u32; 2]>::from(area.dim_in_pixel()).map(|side| (side / FINE).max(1) as usize);
    for cloud::Stroke {
        row,
        columns,
        shade,
    } in cloud::strokes(shares, cells, shades)
    {
        let ([left, right], top) = (
            columns.map(|column| column as i32 * fine),
            row as i32 * fine,
        );
        area.draw(&Rectangle::new(
            [(left, top), (right, top + fine)],
            color.mix(shade).filled(),
        ))?;
    }
    Ok(())
}

fn draw_legend_row<B: DrawingBackend>(
    legend: &DrawingArea<B, Shift>,
    row: u32,
    series: &Series,
    (color, shape): (RGBColor, usize),
) -> Drawn<B> {
    let at = |x: u32| ((x * FINE) as i32, ((26 + 25 * row) * FINE) as i32);
    let stroke = |style: ShapeStyle| legend.draw(&PathElement::new([at(4), at(32)], style));
    match series.marks {
        Marks::Area => stroke(color.mix(AREA_OPACITY).stroke_width(12 * FINE))?,
        Marks::Points => {}
        Marks::Line | Marks::LineAndPoints => stroke(color.stroke_width(2 * FINE))?,
    }
    if matches!(series.marks, Marks::Points | Marks::LineAndPoints) {
        draw_marker(legend, at(18), color, shape)?;
    }
    legend.draw_text(
        &printable(&series.label),
        &text(18),
        (at(40).0, at(40).1 - 7 * FINE as i32),
    )
}

fn draw_marker<B: DrawingBackend>(
    area: &DrawingArea<B, Shift>,
    (x, y): (i32, i32),
    color: RGBColor,
    shape: usize,
) -> Drawn<B> {
    let size = 4 * FINE as i32;
    match shape {
        0 => area.draw(&Circle::new((x, y), size, color.filled())),
        1 => area.draw(&TriangleMarker::new((x, y), 3 * size / 2, color.filled())),
        2 => area.draw(&Rectangle::new(
            [(x - size, y - size), (x + size, y + size)],
            color.filled(),
        )),
        _ => area.draw(&Cross::new((x, y), size, color.stroke_width(2 * FINE))),
    }
}
