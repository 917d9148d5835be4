//! Writing shapes and text as SVG. Lengths are in pixels, from the top left.

use std::fmt::Write;

use base64::Engine;

pub type Rgb = [u8; 3];
pub type Place = [f64; 2];

pub const INK: Rgb = [0x22, 0x26, 0x2e];
pub const WHITE: Rgb = [0xff; 3];
/// A line leaves out the points that are nearer than this to the last one drawn.
const FINEST: f64 = 0.3;
/// It is written in parts of so many points, which are quick to draw.
const LONGEST_PART: usize = 1000;
/// Text that has too little room is made smaller, down to this share, and is then cut short.
const SMALLEST_TEXT: f64 = 0.65;

#[derive(Clone, Copy)]
pub struct Rect {
    pub corner: Place,
    pub size: [f64; 2],
}

impl Rect {
    /// At shares of its width, and of its height from the bottom.
    pub fn at(&self, [across, up]: [f64; 2]) -> Place {
        [
            self.corner[0] + across * self.size[0],
            self.corner[1] + (1.0 - up) * self.size[1],
        ]
    }

    /// Less so much at the left, the top, the right and the bottom.
    pub fn inset(&self, [left, top, right, bottom]: [f64; 4]) -> Self {
        Self {
            corner: [self.corner[0] + left, self.corner[1] + top],
            size: [
                (self.size[0] - left - right).max(1.0),
                (self.size[1] - top - bottom).max(1.0),
            ],
        }
    }

    fn attributes(&self) -> String {
        let ([x, y], [width, height]) = (self.corner, self.size);
        format!(r#"x="{x:.2}" y="{y:.2}" width="{width:.2}" height="{height:.2}""#)
    }
}

#[derive(Clone, Copy)]
pub struct Stroke {
    pub color: Rgb,
    pub width: f64,
    /// The lengths of its dashes and gaps, or none.
    pub dashes: &'static str,
}

impl Stroke {
    pub fn solid(color: Rgb, width: f64) -> Self {
        Self {
            color,
            width,
            dashes: "none",
        }
    }
}

/// Where text stands beside its place, which is at its middle height.
#[derive(Clone, Copy, PartialEq)]
pub enum Anchor {
    Start,
    Middle,
    End,
    /// Centred, and read upward.
    Upright,
}

#[derive(Default)]
pub struct Svg {
    body: String,
    clips: usize,
}

fn hex([r, g, b]: Rgb) -> String {
    format!("#{r:02x}{g:02x}{b:02x}")
}

/// About, since a viewer may have any font.
pub fn text_width(text: &str, size: f64) -> f64 {
    let width = |c: char| match c {
        'i' | 'j' | 'l' | 't' | 'f' | 'r' | ' ' | '.' | ',' | '(' | ')' | '-' | '/' | ':' => 0.36,
        'A'..='Z' | 'm' | 'w' => 0.72,
        '\u{2e80}'.. => 1.0,
        _ => 0.57,
    };
    size * text.chars().map(width).sum::<f64>()
}

impl Svg {
    fn add(&mut self, element: std::fmt::Arguments) {
        _ = writeln!(self.body, "{element}");
    }

    /// The file, of this size. The page may be larger, and is then scaled down.
    pub fn finish(self, [width, height]: [u32; 2], [right, bottom]: [f64; 2]) -> String {
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" xmlns:xlink=\"http://www.w3.org/1999/xlink\" \
             width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {right:.2} {bottom:.2}\" \
             font-family=\"sans-serif\" stroke-linejoin=\"round\" stroke-linecap=\"round\">\n\
             <rect width=\"100%\" height=\"100%\" fill=\"#ffffff\"/>\n{}</svg>\n",
            self.body
        )
    }

    /// What `draw` adds shows only within the rectangle.
    pub fn within(&mut self, rect: Rect, draw: impl FnOnce(&mut Self)) {
        self.clips += 1;
        let (id, rect) = (self.clips, rect.attributes());
        self.add(format_args!(
            r#"<clipPath id="c{id}"><rect {rect}/></clipPath><g clip-path="url(#c{id})">"#
        ));
        draw(self);
        self.add(format_args!("</g>"));
    }

    /// A place that is not finite breaks it.
    pub fn line(&mut self, places: impl IntoIterator<Item = Place>, stroke: Stroke) {
        let (mut parts, mut count) = (vec![String::new()], 0);
        let (mut places, mut last) = (places.into_iter().peekable(), None::<Place>);
        let is_finite = |place: &Place| place.iter().all(|x| x.is_finite());
        while let Some(place @ [x, y]) = places.next() {
            let (goes_on, part) = (places.peek().is_some_and(is_finite), parts.len() - 1);
            match last {
                _ if !is_finite(&place) => last = None,
                Some([a, b]) if goes_on && (x - a).hypot(y - b) < FINEST => {}
                _ => {
                    _ = write!(
                        parts[part],
                        "{}{x:.2} {y:.2}",
                        if last.is_some() { 'L' } else { 'M' }
                    );
                    (last, count) = (Some(place), count + 1);
                    if count % LONGEST_PART == 0 {
                        parts.push(format!("M{x:.2} {y:.2}"));
                    }
                }
            }
        }
        let Stroke {
            color,
            width,
            dashes,
        } = stroke;
        let (color, dashes) = (hex(color), Some(dashes).filter(|&own| own != "none"));
        let dashes = dashes.map_or(String::new(), |own| format!(r#" stroke-dasharray="{own}""#));
        for part in parts.iter().filter(|part| part.contains('L')) {
            self.add(format_args!(
                r#"<path fill="none" stroke="{color}" stroke-width="{width}"{dashes} d="{part}"/>"#
            ));
        }
    }

    pub fn polygon(&mut self, corners: impl IntoIterator<Item = Place>, color: Rgb, opacity: f64) {
        let points: Vec<_> = corners
            .into_iter()
            .map(|[x, y]| format!("{x:.2},{y:.2}"))
            .collect();
        let (points, color) = (points.join(" "), hex(color));
        self.add(format_args!(
            r#"<polygon fill="{color}" fill-opacity="{opacity}" points="{points}"/>"#
        ));
    }

    pub fn dot(&mut self, [x, y]: Place, radius: f64, color: Rgb) {
        self.add(format_args!(
            r#"<circle cx="{x:.2}" cy="{y:.2}" r="{radius}" fill="{}"/>"#,
            hex(color)
        ));
    }

    /// So many pixels across and down, which `color` gives by their column and row, with opacity.
    pub fn image(
        &mut self,
        rect: Rect,
        [width, height]: [usize; 2],
        color: impl Fn(usize, usize) -> [u8; 4],
    ) {
        let pixels = (0..width * height).flat_map(|index| color(index % width, index / width));
        let size = [width, height].map(|side| side as u32);
        if let Ok(bytes) =
            super::raster::png(size, png::ColorType::Rgba, &pixels.collect::<Vec<_>>())
        {
            let (rect, data) = (
                rect.attributes(),
                base64::engine::general_purpose::STANDARD.encode(bytes),
            );
            self.add(format_args!(
                r#"<image {rect} preserveAspectRatio="none" xlink:href="data:image/png;base64,{data}"/>"#
            ));
        }
    }

    /// It takes no more than `room`. A power of ten, as `10^-3`, has its exponent raised.
    pub fn text(&mut self, text: &str, [x, y]: Place, anchor: Anchor, [size, room]: [f64; 2]) {
        // XML can hold none of these.
        let is_bad = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
        let mut text: String = text
            .chars()
            .take(400)
            .map(|c| if is_bad(c) { ' ' } else { c })
            .collect();
        let size = size * (room / text_width(&text, size)).clamp(SMALLEST_TEXT, 1.0);
        if text_width(&text, size) > 1.001 * room {
            while text.pop().is_some() && text_width(&text, size) > room - size {}
            text.push('…');
        }
        let mut text = text
            .replace('&', "&amp;")
            .replace('<', "&lt;")
            .replace('>', "&gt;");
        if let Some(power) = text
            .strip_prefix("10^")
            .filter(|own| own.parse::<i32>().is_ok())
        {
            text = format!(
                r#"10<tspan dy="{:.1}" font-size="{:.1}">{power}</tspan>"#,
                -0.4 * size,
                0.75 * size
            );
        }
        let (side, turn) = match anchor {
            Anchor::Start => ("start", String::new()),
            Anchor::Middle => ("middle", String::new()),
            Anchor::End => ("end", String::new()),
            Anchor::Upright => (
                "middle",
                format!(r#" transform="rotate(-90 {x:.2} {y:.2})""#),
            ),
        };
        let (y, color) = (y + 0.35 * size, hex(INK));
        self.add(format_args!(
            r#"<text x="{x:.2}" y="{y:.2}" font-size="{size:.1}" fill="{color}" text-anchor="{side}"{turn}>{text}</text>"#
        ));
    }
}
