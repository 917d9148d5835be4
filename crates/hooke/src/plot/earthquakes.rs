//! The panels of a catalogue of earthquakes.

use super::{Marks, Panel, Scale, Series};
use crate::statistics::Statistics;

/// The width of a bin of differential counts, in magnitudes.
const BIN: f64 = 0.25;

/// How earthquakes are counted against their magnitude.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Counts {
    /// Those that are at least so large.
    Cumulative,
    /// Those in each unit of magnitude.
    Differential,
}

/// The magnitude-frequency distribution, with its fit.
pub fn magnitudes(statistics: &Statistics, counts: Counts) -> Panel {
    let (mut counted, mut fitted) = (statistics.survivors(), statistics.fitted_curve());
    let (name, marks) = match counts {
        Counts::Cumulative => ("earthquakes at least so large", Marks::LineAndPoints),
        Counts::Differential => {
            let bin = |point: &[f64; 2]| (point[0] / BIN).floor();
            // They come from the largest magnitude down.
            let bins = counted
                .chunk_by(|a, b| bin(a) == bin(b))
                .scan(0.0, |above, own| {
                    let count = own[own.len() - 1][1];
                    Some([
                        (bin(&own[0]) + 0.5) * BIN,
                        (count - std::mem::replace(above, count)) / BIN,
                    ])
                });
            counted = bins.collect();
            let slope =
                |[a, b]: &[[f64; 2]; 2]| [a[0].midpoint(b[0]), (a[1] - b[1]) / (b[0] - a[0])];
            fitted = fitted.array_windows().map(slope).collect();
            ("earthquakes in a unit of magnitude", Marks::Points)
        }
    };
    let mut series = vec![Series::new(marks, counted).named("counted")];
    series.extend(statistics.exponent().map(|[exponent, error]| {
        Series::new(Marks::Line, fitted).named(&format!("B = {exponent:.3} ± {error:.3}"))
    }));
    Panel::new(
        Scale::new("magnitude, ln(moment)", "", false),
        Scale::new(name, "", true),
        series,
    )
}

/// Where and when the latest struck.
pub fn slips(statistics: &Statistics) -> Panel {
    let strokes = statistics.latest().iter().flat_map(|quake| {
        [
            [quake.start, quake.extent[0] as f64 - 0.5],
            [quake.start, quake.extent[1] as f64 + 0.5],
            [f64::NAN; 2],
        ]
    });
    let series = vec![Series::new(Marks::Line, strokes.collect()).named("slipped")];
    Panel::new(Scale::of_time(), Scale::new("block", "", false), series)
}
