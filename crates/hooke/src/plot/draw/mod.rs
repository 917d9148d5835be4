//! Drawing a figure with plotters.
//!
//! Its coordinates are whole pixels and its thick lines are not smoothed, so everything is drawn
//! `FINE` times too large, and then scaled down.

mod map;
mod series;

use std::io;

use plotters::coord::Shift;
use plotters::prelude::*;

use super::axis::Axis;
use super::{Content, Figure, ImageFormat, Panel};

const FINE: u32 = 3;
const FONT: &str = "sans-serif";
const INK: RGBColor = RGBColor(0x22, 0x26, 0x2e);
const GRID: RGBColor = RGBColor(0xe4, 0xe6, 0xea);
/// In pixels: around a panel, and beside it and below it for the labels.
const MARGIN: u32 = 12;
const LABELS: [u32; 2] = [92, 52];
/// The least width and height of a panel with its labels. A page with less room is drawn larger,
/// and scaled down.
const LEAST_PANEL: [u32; 2] = [360, 190];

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
        let rows = self.panels.len().div_ceil(self.columns).max(1) as u32;
        let [width, height] =
            self.size
                .unwrap_or(match self.panels.first().map(|own| &own.content) {
                    Some(Content::Map(_)) => [1000, 900],
                    _ if self.columns > 1 => {
                        [(420 * self.columns as u32).max(1100), 80 + 340 * rows]
                    }
                    _ => [1100, (50 + 320 * rows).max(680)],
                });
        let least = [
            LEAST_PANEL[0] * self.columns as u32 + 140,
            LEAST_PANEL[1] * rows + 50,
        ];
        let factor = (FINE * least[0])
            .div_ceil(width)
            .max((FINE * least[1]).div_ceil(height))
            .clamp(FINE, 3 * FINE);
        let fine = (factor * width, factor * height);
        if format == ImageFormat::Svg {
            let mut text = String::new();
            self.draw(
                &SVGBackend::with_string(&mut text, fine).into_drawing_area(),
                3.0,
            )
            .map_err(io::Error::other)?;
            let size = |(width, height)| format!("width=\"{width}\" height=\"{height}\"");
            return Ok(text
                .replacen(&size(fine), &size((width, height)), 1)
                .into_bytes());
        }
        let mut pixels = vec![0; (3 * fine.0 * fine.1) as usize];
        self.draw(
            &BitMapBackend::with_buffer(&mut pixels, fine).into_drawing_area(),
            32.0,
        )
        .map_err(io::Error::other)?;
        let mean = |index: u32| {
            let (x, y, channel) = (
                index / 3 % width * factor,
                index / 3 / width * factor,
                index % 3,
            );
            let block = (0..factor * factor).map(|k| {
                pixels[(3 * ((y + k / factor) * fine.0 + x + k % factor) + channel) as usize]
            });
            (block.map(u32::from).sum::<u32>() / (factor * factor)) as u8
        };
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, width, height);
        encoder.set_color(png::ColorType::Rgb);
        encoder
            .write_header()?
            .write_image_data(&(0..3 * width * height).map(mean).collect::<Vec<_>>())?;
        Ok(bytes)
    }

    /// A density has so many `shades`.
    fn draw<B: DrawingBackend>(&self, page: &DrawingArea<B, Shift>, shades: f64) -> Drawn<B> {
        page.fill(&WHITE)?;
        let body = titled(
            &page.margin(12 * FINE, 4 * FINE, 4 * FINE, 4 * FINE),
            &self.title,
            26,
        )?;
        let legend = |panel: &Panel| match &panel.content {
            Content::Lines(all) => series::legend_width(all),
            Content::Map(_) => 0,
        };
        // One width for all, so that their axes line up.
        let legend_width = self.panels.iter().map(legend).max().unwrap_or(0);
        let rows = self.panels.len().div_ceil(self.columns).max(1);
        for (area, panel) in body
            .split_evenly((rows, self.columns))
            .iter()
            .zip(&self.panels)
        {
            let area = titled(area, &panel.caption, 19)?;
            match &panel.content {
                Content::Lines(all) => series::draw(&area, (panel, all), legend_width, shades)?,
                Content::Map(own) => map::draw(&area, panel, own)?,
            }
        }
        page.present()
    }
}

/// The area below a title, which is made smaller where it would not fit.
fn titled<B: DrawingBackend>(
    area: &DrawingArea<B, Shift>,
    title: &str,
    size: u32,
) -> Drawn<B, DrawingArea<B, Shift>> {
    let title = printable(title);
    match title.chars().count() as u32 {
        0 => Ok(area.clone()),
        letters => area.titled(
            &title,
            text(
                size.min(area.dim_in_pixel().0 * 9 / (4 * FINE * letters))
                    .max(8),
            ),
        ),
    }
}

/// Without what XML cannot hold, and of a length that a page can.
fn printable(text: &str) -> String {
    let is_bad = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    text.chars()
        .map(|c| if is_bad(c) { ' ' } else { c })
        .take(120)
        .collect()
}

fn text(size: u32) -> TextStyle<'static> {
    (FONT, size * FINE).into_font().color(&INK)
}

fn axes<'a, B: DrawingBackend>(
    area: &'a DrawingArea<B, Shift>,
    panel: &Panel,
    [mut x, mut y]: [Axis; 2],
) -> Drawn<B, Chart<'a, B>> {
    let sides = <[u32; 2]>::from(area.dim_in_pixel());
    let pixels = [0, 1].map(|k| {
        (sides[k] / FINE)
            .saturating_sub(LABELS[k] + 2 * MARGIN)
            .max(1)
    });
    if panel.has_equal_scales {
        Axis::equalise([&mut x, &mut y], pixels.map(f64::from));
    }
    let mut chart = ChartBuilder::on(area)
        .margin(MARGIN * FINE)
        .x_label_area_size(LABELS[1] * FINE)
        .y_label_area_size(LABELS[0] * FINE)
        .build_cartesian_2d(x.clone(), y.clone())?;
    let label_width = 25 + 10 * x.tick(x.place_at(1.0)).len().max(4);
    chart
        .configure_mesh()
        .light_line_style(TRANSPARENT)
        .bold_line_style(GRID.stroke_width(FINE))
        .axis_style(INK.stroke_width(FINE))
        .set_all_tick_mark_size(4 * FINE)
        .x_labels((pixels[0] as usize / label_width).clamp(5, 11))
        .y_labels((pixels[1] as usize / 28).clamp(5, if panel.y.is_log { 14 } else { 8 }))
        .x_label_formatter(&|&place| printable(&x.tick(place)))
        .y_label_formatter(&|&place| y.tick(place))
        .label_style(text(17))
        .axis_desc_style(text(19))
        .x_desc(printable(&x.label))
        .y_desc(printable(&y.label))
        .draw()?;
    Ok(chart)
}
