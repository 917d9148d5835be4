//! Figures as PNG and SVG, drawn without a display or a graphics adapter.

mod analysis;
mod axis;
mod chart;
mod cloud;
mod draw;
mod earthquakes;
mod ensemble;
mod fit;
mod modes;
mod run;
mod search;
mod style;
mod sweep;

use std::path::Path;

pub use chart::Chart;
pub use earthquakes::Counts;
pub use ensemble::SectionPlot;
pub use run::RunPlot;
pub use style::Style;
pub use sweep::SweepPlot;

use crate::compare::Ladder;
use crate::quantity::{Column, Columns};
use crate::scene::axis::Axis;
use crate::{Ensemble, Quantity};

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
    /// It lies under the series.
    map: Option<Map>,
    series: Vec<Series>,
    caption: String,
    has_equal_scales: bool,
}

impl Panel {
    fn new(x: Scale, y: Scale, series: Vec<Series>) -> Self {
        Self {
            x,
            y,
            map: None,
            series,
            caption: String::new(),
            has_equal_scales: false,
        }
    }
}

#[derive(Clone)]
struct Scale {
    label: String,
    is_log: bool,
    /// What a value is multiplied by, to be in the unit that is shown.
    factor: f64,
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
            factor: 1.0,
            names: Vec::new(),
        }
    }

    fn of_time() -> Self {
        Self::new("t", "s", false)
    }

    fn of_quantity(quantity: &Quantity) -> Self {
        Self::new(&quantity.name, quantity.unit, false)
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
        let (unit, factor) = match axis.is_in_degrees {
            true if unit.ends_with("/s") => ("deg/s", 1_f64.to_degrees()),
            true => ("deg", 1_f64.to_degrees()),
            false => (unit, 1.0),
        };
        Self {
            factor,
            ..Self::new(short_key(key), unit, axis.is_log && axis.value(0) > 0.0)
        }
    }
}

fn short_key(key: &str) -> &str {
    key.trim_start_matches("model.")
        .trim_start_matches("parameters.")
}

/// A member's values of some keys, for a legend.
fn describe(ensemble: &Ensemble, member: u64, is_shown: impl Fn(&Axis) -> bool) -> String {
    let axes = ensemble.axes().iter().filter(|axis| is_shown(axis));
    // Enough to tell neighbours apart.
    let digits = |axis: &Axis| {
        let differ = |&digits: &usize| {
            axis.spell(axis.value(0), digits) != axis.spell(axis.value(1), digits)
        };
        (3..15)
            .filter(|_| axis.count > 1)
            .find(differ)
            .map_or(4, |digits| digits + 1)
    };
    let values = axes.map(|axis| {
        format!(
            "{} = {}",
            short_key(&axis.key),
            axis.spell(axis.value_of(member), digits(axis))
        )
    });
    values.collect::<Vec<_>>().join(", ")
}

/// The label of a key's way out, which is 0, or of its way back.
fn way_of(axis: &Axis, way: usize) -> &'static str {
    let is_rising = axis.value(0) < axis.value(axis.count / 2);
    ["falling", "rising"][usize::from(is_rising == (way == 0))]
}

/// Those that are drawn of so many, if none are chosen.
fn usual_positions(count: usize) -> impl Iterator<Item = usize> {
    let shown = count.min(USUAL_CURVES);
    (0..shown).map(move |k| (2 * k + 1) * count / (2 * shown))
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Marks {
    #[default]
    Line,
    LineAndPoints,
    Points,
    /// The points are its outline.
    Area,
    /// The line of a formula, in this pattern. The axes keep to the other series.
    Dashes(usize),
}

#[derive(Clone, Copy, Default)]
enum Color {
    /// By its place in the panel.
    #[default]
    Next,
    Nth(usize),
    /// From a gradient, at a share of the way through many curves.
    Shade(f64),
    Gray,
    Ink,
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
    color: Color,
    /// Words written above points.
    notes: Vec<([f64; 2], String)>,
}

impl Series {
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

    fn gray(points: Vec<[f64; 2]>) -> Self {
        Self {
            color: Color::Gray,
            ..Self::new(Marks::Line, points)
        }
    }

    fn colored(self, color: usize) -> Self {
        let color = Color::Nth(color);
        Self { color, ..self }
    }
}

/// Cells coloured by a value. One that is NaN is grey.
struct Map {
    /// The middles of the columns and of the rows.
    centers: [Vec<f64>; 2],
    /// Column by column.
    values: Vec<f64>,
    scale: Scale,
    /// Whether small values are the bright ones.
    is_reversed: bool,
    contours: Vec<f64>,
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
