//! Figures as PNG and SVG, drawn without a display or a graphics adapter.

mod analysis;
mod axis;
mod draw;
mod run;
mod sweep;
mod trace;

use std::path::Path;

pub use run::RunPlot;
pub use sweep::SweepPlot;

use crate::compare::Ladder;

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
    /// From the top down.
    panels: Vec<Panel>,
}

struct Panel {
    x: Scale,
    y: Scale,
    content: Content,
}

struct Scale {
    label: String,
    is_log: bool,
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
        }
    }
}

enum Content {
    Lines(Vec<Series>),
    Map(Map),
}

#[derive(Default)]
struct Series {
    label: String,
    /// A point that is not finite breaks the line.
    points: Vec<[f64; 2]>,
    has_markers: bool,
    /// Words written above points.
    notes: Vec<([f64; 2], String)>,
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
            has_markers: true,
            ..Series::default()
        },
    );
    let (x, y) = (
        Scale::new("evaluations", "", true),
        Scale::new("largest error in the final state", "", true),
    );
    Figure {
        title: title.to_owned(),
        panels: vec![Panel {
            x,
            y,
            content: Content::Lines(series.collect()),
        }],
    }
}
