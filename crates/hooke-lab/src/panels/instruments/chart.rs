//! What an instrument has to show, apart from how it is drawn or exported.

use hooke::export::{Cell, csv};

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
}

#[derive(Default)]
pub struct Curve {
    pub name: String,
    /// An index of the palette; none for the colour of text.
    pub color: Option<usize>,
    pub style: Style,
    /// One that is not finite breaks the line.
    pub points: Vec<[f64; 2]>,
}

#[derive(Default)]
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
