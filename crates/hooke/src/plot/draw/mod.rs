//! Laying out a figure, and drawing it as SVG. A PNG is made from that.

mod frame;
mod map;
mod raster;
mod series;
mod svg;

use std::io;

use self::frame::Frame;
use self::svg::{Anchor, Rect, Svg};
use super::{Figure, ImageFormat, Panel};

/// The sizes of the text, in pixels.
const TITLE: f64 = 22.0;
const LABEL: f64 = 17.0;
const TICK: f64 = 15.0;
/// Around the page, and between panels.
const MARGIN: f64 = 10.0;
/// The least width and height of a panel with its labels. A page with less room is drawn larger,
/// and scaled down.
const LEAST_PANEL: [f64; 2] = [330.0, 170.0];

impl Figure {
    /// The bytes of its file, and a warning if a PNG lacks letters that no installed font has.
    ///
    /// # Errors
    ///
    /// If it cannot be drawn.
    pub fn encode(&self, format: ImageFormat) -> io::Result<(Vec<u8>, Vec<String>)> {
        let size = self.size.unwrap_or_else(|| self.usual_size());
        let svg = self.draw(size);
        if format == ImageFormat::Svg {
            return Ok((svg.into_bytes(), Vec::new()));
        }
        let (bytes, missing) = raster::svg_to_png(&svg, size)?;
        let warning = format!(
            "no installed font has `{missing}`, so the figure shows boxes for that script. Install \
             one, such as Noto, or write an SVG."
        );
        Ok((
            bytes,
            Vec::from_iter((!missing.is_empty()).then_some(warning)),
        ))
    }

    fn rows(&self) -> usize {
        self.panels.len().div_ceil(self.columns).max(1)
    }

    fn usual_size(&self) -> [u32; 2] {
        let (rows, columns) = (self.rows() as u32, self.columns as u32);
        match &self.panels[..] {
            [only] if only.map.is_some() || only.has_equal_scales => [1000, 900],
            _ if columns > 1 => [(420 * columns).max(1100), (80 + 340 * rows).max(560)],
            _ => [1100, (50 + 320 * rows).max(680)],
        }
    }

    fn draw(&self, size: [u32; 2]) -> String {
        let (mut svg, counts) = (
            Svg::default(),
            [self.columns, self.rows()].map(|own| own as f64),
        );
        // One width for all, so that their axes line up.
        let widest = |width: fn(&Panel) -> f64| self.panels.iter().map(width).fold(0.0, f64::max);
        let (legend, key) = (widest(series::legend_width), widest(map::key_width));
        let least = [
            (LEAST_PANEL[0] + legend.min(160.0) + key) * counts[0],
            LEAST_PANEL[1] * counts[1] + 50.0,
        ];
        let factor = (least[0] / f64::from(size[0]))
            .max(least[1] / f64::from(size[1]))
            .max(1.0);
        let page = Rect {
            corner: [0.0; 2],
            size: size.map(|side| factor * f64::from(side)),
        };
        let body = titled(&mut svg, page.inset([MARGIN; 4]), &self.title, TITLE);
        let cell = [0, 1].map(|k| body.size[k] / counts[k]);
        let legend = legend.min(0.36 * cell[0]);
        let area = |(index, panel): (usize, &Panel)| {
            let place = [index % self.columns, index / self.columns];
            let own = Rect {
                corner: [0, 1].map(|k| body.corner[k] + place[k] as f64 * cell[k]),
                size: cell,
            };
            titled(&mut svg, own, &panel.caption, LABEL).inset([
                0.0,
                MARGIN,
                legend + key + 2.0 * MARGIN,
                0.0,
            ])
        };
        let areas: Vec<Rect> = self.panels.iter().enumerate().map(area).collect();
        let pairs = || self.panels.iter().zip(&areas);
        let left = pairs()
            .map(|(panel, &area)| Frame::new(panel, area, 80.0).left_width())
            .fold(0.0, f64::max);
        for (panel, &area) in pairs() {
            let frame = Frame::new(panel, area, left);
            frame.draw_grid(&mut svg);
            if let Some(own) = &panel.map {
                map::draw(&mut svg, &frame, panel, own);
            }
            series::draw(&mut svg, &frame, panel);
            frame.draw_axes(&mut svg, left);
            let corner = [
                frame.rect.at([1.0; 2])[0] + key + MARGIN,
                frame.rect.corner[1],
            ];
            series::draw_legend(
                &mut svg,
                Rect {
                    corner,
                    size: [legend + MARGIN, frame.rect.size[1]],
                },
                panel,
            );
        }
        svg.finish(size, page.size)
    }
}

/// The area below a title.
fn titled(svg: &mut Svg, area: Rect, title: &str, size: f64) -> Rect {
    if title.is_empty() {
        return area;
    }
    let [x, top] = area.at([0.5, 1.0]);
    svg.text(
        title,
        [x, top + 0.7 * size],
        Anchor::Middle,
        [size, area.size[0]],
    );
    area.inset([0.0, 1.4 * size, 0.0, 0.0])
}
