//! What an instrument has to show, apart from how it is drawn or exported.

use hooke::Scene;
use hooke::export::{Cell, csv};

use crate::words::unit_in_degrees;

/// It ends the name of a curve of an earlier run.
pub const EARLIER: &str = ", earlier";

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Style {
    #[default]
    Line,
    /// For theory and limits.
    Dashed,
    Dots,
    /// A line that ends in a dot, at the present.
    Path,
    Bar,
    /// A grey line, of the run before the timeline was taken back.
    Earlier,
}

#[derive(Clone, Default)]
pub struct Curve {
    pub name: String,
    /// An index of the palette; none for the colour of text.
    pub color: Option<usize>,
    pub style: Style,
    /// One that is not finite breaks the line.
    pub points: Vec<[f64; 2]>,
}

#[derive(Clone, Default)]
pub struct Chart {
    pub title: String,
    pub x: String,
    pub y: String,
    pub is_log: bool,
    pub has_legend: bool,
    pub curves: Vec<Curve>,
    /// The curves that have run away. They would flatten the others, so they keep to the edge.
    pub off_scale: Vec<usize>,
    /// Points that the axes must reach. A part that is NaN asks nothing.
    pub reach: Vec<[f64; 2]>,
    /// Words at points, and faint upright lines.
    pub labels: Vec<([f64; 2], String)>,
    pub rules: Vec<f64>,
    /// A line of results, or why there are none.
    pub remark: String,
}

impl Chart {
    /// Turns each axis of angles into degrees; or where an axis has several units, each curve.
    pub fn use_degrees(&mut self, scene: &Scene) {
        let in_degrees = |label: &str| {
            let (name, unit) = label.rsplit_once(" (").unwrap_or((label, ""));
            let unit = match unit {
                "rad)" => "°",
                "rad/s)" => "°/s",
                _ => unit_in_degrees(label, scene)?,
            };
            Some(format!("{name} ({unit})"))
        };
        let labels = [in_degrees(&self.x), in_degrees(&self.y)];
        for curve in self.curves.iter_mut().filter(|_| self.y == "value") {
            let name = curve.name.trim_end_matches(EARLIER);
            if let Some(label) = in_degrees(name) {
                curve.name = label + &curve.name[name.len()..];
                curve
                    .points
                    .iter_mut()
                    .for_each(|own| own[1] = own[1].to_degrees());
            }
        }
        for (axis, label) in labels.into_iter().enumerate() {
            let Some(label) = label else { continue };
            *[&mut self.x, &mut self.y][axis] = label;
            let points = self.curves.iter_mut().flat_map(|own| &mut own.points);
            let others = self
                .labels
                .iter_mut()
                .map(|own| &mut own.0)
                .chain(&mut self.reach);
            points
                .chain(others)
                .for_each(|own| own[axis] = own[axis].to_degrees());
        }
    }

    /// A column for each curve if they share their places across, and otherwise a row for each
    /// point.
    pub fn to_csv(&self) -> std::io::Result<Vec<u8>> {
        let across = |curve: &Curve| {
            curve
                .points
                .iter()
                .map(|point| point[0].to_bits())
                .collect::<Vec<_>>()
        };
        let first = self.curves.first().map(across).unwrap_or_default();
        if self.curves.iter().all(|curve| across(curve) == first) {
            let name = |curve: &Curve| {
                if self.curves.len() == 1 {
                    self.y.clone()
                } else {
                    curve.name.clone()
                }
            };
            let row = |index: usize| {
                let values = self.curves.iter().map(move |curve| curve.points[index][1]);
                [f64::from_bits(first[index])]
                    .into_iter()
                    .chain(values)
                    .map(Cell::Number)
            };
            let rows = (0..first.len())
                .filter(|&index| !f64::from_bits(first[index]).is_nan())
                .map(row);
            return csv(
                [self.x.clone()]
                    .into_iter()
                    .chain(self.curves.iter().map(name))
                    .collect(),
                rows,
            );
        }
        let rows = self.curves.iter().flat_map(|curve| {
            let points = curve.points.iter().filter(|point| !point[0].is_nan());
            points.map(|&[x, y]| {
                [
                    Cell::Word(&curve.name, 0.0),
                    Cell::Number(x),
                    Cell::Number(y),
                ]
                .into_iter()
            })
        });
        csv(
            vec!["curve".to_owned(), self.x.clone(), self.y.clone()],
            rows,
        )
    }
}
