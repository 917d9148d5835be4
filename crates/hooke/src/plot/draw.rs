//! Drawing a figure with plotters.
//!
//! Its coordinates are whole pixels and its thick lines are not smoothed, so everything is drawn
//! `FINE` times too large, and then scaled down.

use std::io;

use hooke_models::picture::gradient;
use plotters::coord::Shift;
use plotters::prelude::*;

use super::axis::Axis;
use super::{Content, Figure, ImageFormat, Map, Panel, Scale, Series};
use crate::scene::view::COLORS;

const FINE: u32 = 3;
const FONT: &str = "sans-serif";
const INK: RGBColor = RGBColor(0x22, 0x26, 0x2e);
const GRID: RGBColor = RGBColor(0xe4, 0xe6, 0xea);
const MISSING: RGBColor = RGBColor(0xb0, 0xb0, 0xb0);

type Drawn<B, T = ()> = Result<T, DrawingAreaErrorKind<<B as DrawingBackend>::ErrorType>>;
type Chart<'a, B> = ChartContext<'a, B, Cartesian2d<Axis, Axis>>;

impl Figure {
    /// The bytes of its file.
    ///
    /// # Errors
    ///
    /// If it cannot be drawn.
    pub fn encode(&self, format: ImageFormat) -> io::Result<Vec<u8>> {
        plotters::style::register_font(FONT, FontStyle::Normal, epaint_default_fonts::UBUNTU_LIGHT)
            .map_err(|_| io::Error::other("the built-in font is damaged"))?;
        let (width, height) = match &self.panels[..] {
            [
                Panel {
                    content: Content::Map(_),
                    ..
                },
            ] => (1000, 900),
            panels => (1100, (50 + 320 * panels.len() as u32).max(680)),
        };
        let fine = (FINE * width, FINE * height);
        if format == ImageFormat::Svg {
            let mut text = String::new();
            self.draw(&SVGBackend::with_string(&mut text, fine).into_drawing_area())
                .map_err(io::Error::other)?;
            let size = |(width, height)| format!("width=\"{width}\" height=\"{height}\"");
            return Ok(text
                .replacen(&size(fine), &size((width, height)), 1)
                .into_bytes());
        }
        let mut pixels = vec![0; (3 * fine.0 * fine.1) as usize];
        self.draw(&BitMapBackend::with_buffer(&mut pixels, fine).into_drawing_area())
            .map_err(io::Error::other)?;
        let mean = |index: u32| {
            let (x, y, channel) = (
                index / 3 % width * FINE,
                index / 3 / width * FINE,
                index % 3,
            );
            let block = (0..FINE * FINE)
                .map(|k| pixels[(3 * ((y + k / FINE) * fine.0 + x + k % FINE) + channel) as usize]);
            (block.map(u32::from).sum::<u32>() / (FINE * FINE)) as u8
        };
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, width, height);
        encoder.set_color(png::ColorType::Rgb);
        encoder
            .write_header()?
            .write_image_data(&(0..3 * width * height).map(mean).collect::<Vec<_>>())?;
        Ok(bytes)
    }

    fn draw<B: DrawingBackend>(&self, page: &DrawingArea<B, Shift>) -> Drawn<B> {
        page.fill(&WHITE)?;
        let title: String = self
            .title
            .chars()
            .map(|c| {
                if c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}') {
                    ' '
                } else {
                    c
                }
            })
            .take(90)
            .collect();
        let body = page
            .margin(12 * FINE, 4 * FINE, 4 * FINE, 4 * FINE)
            .titled(&title, text(26))?;
        for (area, panel) in body
            .split_evenly((self.panels.len(), 1))
            .iter()
            .zip(&self.panels)
        {
            match &panel.content {
                Content::Lines(series) => draw_lines(area, panel, series)?,
                Content::Map(map) => draw_map(area, panel, map)?,
            }
        }
        page.present()
    }
}

fn text(size: u32) -> TextStyle<'static> {
    (FONT, size * FINE).into_font().color(&INK)
}

fn axes<'a, B: DrawingBackend>(
    area: &'a DrawingArea<B, Shift>,
    panel: &Panel,
    x: Axis,
    y: Axis,
) -> Drawn<B, Chart<'a, B>> {
    let mut chart = ChartBuilder::on(area)
        .margin(12 * FINE)
        .x_label_area_size(52 * FINE)
        .y_label_area_size(92 * FINE)
        .build_cartesian_2d(x.clone(), y.clone())?;
    chart
        .configure_mesh()
        .light_line_style(TRANSPARENT)
        .bold_line_style(GRID.stroke_width(FINE))
        .axis_style(INK.stroke_width(FINE))
        .set_all_tick_mark_size(4 * FINE)
        .x_labels(if x.tick(x.place_at(1.0)).len() > 9 {
            5
        } else {
            11
        })
        .y_labels(if panel.y.is_log { 14 } else { 8 })
        .x_label_formatter(&|&place| x.tick(place))
        .y_label_formatter(&|&place| y.tick(place))
        .label_style(text(17))
        .axis_desc_style(text(19))
        .x_desc(&x.label)
        .y_desc(&y.label)
        .draw()?;
    Ok(chart)
}

fn draw_lines<B: DrawingBackend>(
    area: &DrawingArea<B, Shift>,
    panel: &Panel,
    all: &[Series],
) -> Drawn<B> {
    let placed = |series: &Series| {
        series
            .points
            .iter()
            .map(|&[x, y]| (panel.x.place(x), panel.y.place(y)))
            .collect()
    };
    let curves: Vec<Vec<(f64, f64)>> = all.iter().map(placed).collect();
    let longest_label = all
        .iter()
        .map(|series| series.label.chars().count() as u32)
        .max()
        .unwrap_or(0);
    let legend_width = if longest_label == 0 {
        20
    } else {
        60 + 8 * longest_label.max(10)
    };
    let (area, legend) = area.split_horizontally(area.dim_in_pixel().0 - legend_width * FINE);
    let x = Axis::new(
        &panel.x,
        curves.iter().flatten().map(|point| point.0),
        if all.iter().any(|s| s.has_markers) {
            0.03
        } else {
            0.0
        },
    );
    let mut chart = axes(
        &area,
        panel,
        x,
        Axis::new(&panel.y, curves.iter().flatten().map(|point| point.1), 0.05),
    )?;
    for (index, (series, curve)) in all.iter().zip(&curves).enumerate() {
        // Yellow and grey are too faint on white. Markers tell the curves apart when the colours
        // come round.
        let [r, g, b] = COLORS[index % 6].1;
        let (color, round) = (RGBColor(r, g, b), index / 6);
        let style = color.stroke_width(if curve.len() > 1500 {
            FINE
        } else {
            2 * FINE - 1
        });
        for stretch in curve.split(|point| !(point.0.is_finite() && point.1.is_finite())) {
            // plotters mitres its joins without a limit, which sprouts spikes at sharp turns.
            chart.draw_series(stretch.windows(2).map(|pair| PathElement::new(pair, style)))?;
            if series.has_markers {
                for point in stretch {
                    let (x, y) = chart.backend_coord(point);
                    let (left, top) = area.get_base_pixel();
                    draw_marker(&area, (x - left, y - top), color, round)?;
                }
            }
        }
        for ([x, y], note) in &series.notes {
            let ((x, y), (left, top)) = (
                chart.backend_coord(&(panel.x.place(*x), panel.y.place(*y))),
                area.get_base_pixel(),
            );
            area.draw_text(
                note,
                &text(17),
                (
                    x - left - 4 * (FINE as usize * note.len()) as i32,
                    y - top - 20 * FINE as i32,
                ),
            )?;
        }
        if !series.label.is_empty() {
            let at = |x: u32| ((x * FINE) as i32, ((26 + 25 * index as u32) * FINE) as i32);
            legend.draw(&PathElement::new(
                [at(4), at(32)],
                color.stroke_width(2 * FINE),
            ))?;
            if series.has_markers {
                draw_marker(&legend, at(18), color, round)?;
            }
            legend.draw_text(
                &series.label,
                &text(18),
                (at(40).0, at(40).1 - 7 * FINE as i32),
            )?;
        }
    }
    Ok(())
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

fn draw_map<B: DrawingBackend>(area: &DrawingArea<B, Shift>, panel: &Panel, map: &Map) -> Drawn<B> {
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
    axes(&area, panel, x, y)?.draw_series(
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
        .y_desc(&range.label)
        .draw()
}
