//! Figures as PNG and SVG, drawn without a display or a graphics adapter.

mod analysis;
mod axis;
mod cloud;
mod draw;
mod ensemble;
mod fit;
mod modes;
mod run;
mod style;
mod sweep;
mod trace;

use std::path::Path;

pub use ensemble::SectionPlot;
pub use run::RunPlot;
pub use style::Style;
pub use sweep::SweepPlot;

use hooke_schema::format::figure;

use crate::Ensemble;
use crate::compare::Ladder;
use crate::quantity::{Column, Columns};
use crate::scene::axis::Axis;

/// Of a model with more positions than this, so many are drawn, evenly spread.
const USUAL_CURVES: usize = 3;

/// How a figure is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ImageFormat {
    /// Pixels.
    Png,
    /// Lines and text.
    Svg,
}

impl ImageFormat {
    /// By its extension.
    pub fn of(path: &Path) -> Option<Self> {
        let extension = path.extension()?.to_ascii_lowercase();
        [("png", Self::Png), ("svg", Self::Svg)]
            .into_iter()
            .find(|(name, _)| extension == *name)
            .map(|named| named.1)
    }
}

/// A title over some panels.
pub struct Figure {
    title: String,
    /// Row by row, from the top down.
    panels: Vec<Panel>,
    columns: usize,
    /// In pixels, if it was chosen.
    size: Option<[u32; 2]>,
}

impl Figure {
    fn new(title: &str, panels: Vec<Panel>) -> Self {
        Self {
            title: title.to_owned(),
            panels,
            columns: 1,
            size: None,
        }
    }
}

struct Panel {
    x: Scale,
    y: Scale,
    content: Content,
    caption: String,
    has_equal_scales: bool,
}

impl Panel {
    fn new(x: Scale, y: Scale, series: Vec<Series>) -> Self {
        Self {
            x,
            y,
            content: Content::Lines(series),
            caption: String::new(),
            has_equal_scales: false,
        }
    }
}

#[derive(Clone)]
struct Scale {
    label: String,
    is_log: bool,
    /// If there are any, the ticks are these, at 0, 1, 2…
    names: Vec<String>,
}

impl Scale {
    fn new(name: &str, unit: &str, is_log: bool) -> Self {
        Self {
            label: if unit.is_empty() {
                name.to_owned()
            } else {
                format!("{name} ({unit})")
            },
            is_log,
            names: Vec::new(),
        }
    }

    fn of_time() -> Self {
        Self::new("t", "s", false)
    }

    fn of_column(columns: &Columns, column: Column) -> Self {
        Self::new(&columns.name(column), columns.unit(column), false)
    }

    fn of_key(ensemble: &Ensemble, axis: &Axis) -> Self {
        let (key, mut controls) = (&axis.key, ensemble.scene().controls().iter());
        // A list has the unit of its items.
        let stem = |path: &str| {
            path.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
                .to_owned()
        };
        let unit = controls
            .find(|own| stem(&own.path) == stem(key))
            .map_or("", |own| own.key.unit);
        Self::new(short_key(key), unit, axis.is_log && axis.value(0) > 0.0)
    }
}

fn short_key(key: &str) -> &str {
    key.trim_start_matches("model.")
        .trim_start_matches("parameters.")
}

/// A member's values, for a legend.
fn describe(ensemble: &Ensemble, member: u64) -> String {
    let pairs = ensemble.keys().zip(ensemble.values(member));
    let values = pairs.map(|(key, value)| format!("{} = {}", short_key(key), figure(value, 4)));
    values.collect::<Vec<_>>().join(", ")
}

/// Those that are drawn of so many, if none are chosen.
fn usual_positions(count: usize) -> impl Iterator<Item = usize> {
    let shown = count.min(USUAL_CURVES);
    (0..shown).map(move |k| (2 * k + 1) * count / (2 * shown))
}

enum Content {
    Lines(Vec<Series>),
    Map(Map),
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Marks {
    #[default]
    Line,
    LineAndPoints,
    Points,
    /// The points are its outline.
    Area,
}

impl Marks {
    /// For a curve of so many points.
    fn of_count(count: u64) -> Self {
        if count <= 60 {
            Self::LineAndPoints
        } else {
            Self::Line
        }
    }
}

#[derive(Default)]
struct Series {
    label: String,
    /// A point that is not finite breaks the line.
    points: Vec<[f64; 2]>,
    marks: Marks,
    /// Its place among the colours, if that is not its place in the panel.
    color: Option<usize>,
    /// Words written above points.
    notes: Vec<([f64; 2], String)>,
}

impl Series {
    const GRAY: usize = usize::MAX;

    fn new(marks: Marks, points: Vec<[f64; 2]>) -> Self {
        Self {
            marks,
            points,
            ..Self::default()
        }
    }

    fn named(self, label: &str) -> Self {
        let label = label.to_owned();
        Self { label, ..self }
    }

    fn colored(self, color: usize) -> Self {
        let color = Some(color);
        Self { color, ..self }
    }
}

/// Cells coloured by a value. One that is NaN is grey.
struct Map {
    /// The middles of the columns and of the rows.
    centers: [Vec<f64>; 2],
    /// Variable by column.
    values: Vec<f64>,
    scale: Scale,
    /// Whether small values are the bright ones.
    is_reversed: bool,
}

/// Error against work, a line for each method.
pub fn work_precision(title: &str, ladders: &[Ladder]) -> Figure {
    let series = ladders.iter().map(
        |Ladder {
             method,
             rungs,
             order,
         }| Series {
            label: match order {
                Some(slope) if method.is_adaptive() => format!("{method}, slope {slope:.1}"),
                Some(order) => format!("{method}, order {order:.1}"),
                None if rungs.is_empty() => format!("{method}, nothing to show"),
                None => method.to_string(),
            },
            points: rungs.clone(),
            marks: Marks::LineAndPoints,
            ..Series::default()
        },
    );
    let (x, y) = (
        Scale::new("evaluations", "", true),
        Scale::new("largest error in the final state", "", true),
    );
    Figure::new(title, vec![Panel::new(x, y, series.collect())])
}
