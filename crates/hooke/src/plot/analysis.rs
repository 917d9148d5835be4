//! The figures of a spectrum and of a Lyapunov exponent.

use hooke_schema::format::figure;

use super::{Figure, Marks, Panel, Scale, Series};
use crate::quantity::Quantity;
use crate::trace::Trace;
use crate::{Lyapunov, Spectrum};

const MOST_LABELS: usize = 8;

impl Figure {
    /// With the strongest peaks labelled.
    pub fn of_spectrum(title: &str, quantity: &Quantity, spectrum: &Spectrum) -> Self {
        let (mut trace, reach, peaks) = (
            Trace::default(),
            spectrum.highest_frequency_of_interest(),
            spectrum.peaks(),
        );
        let floor = peaks.first().map_or(0.0, |peak| 1e-5 * peak.amplitude);
        spectrum
            .points()
            .take_while(|point| point[0] <= reach)
            .for_each(|[x, y]| trace.push([x, y.max(floor)]));
        let mut notes: Vec<([f64; 2], String)> = Vec::new();
        for peak in peaks.iter().filter(|peak| peak.frequency < reach) {
            if notes.len() < MOST_LABELS
                && notes
                    .iter()
                    .all(|note| (note.0[0] - peak.frequency).abs() > reach / 14.0)
            {
                notes.push((
                    [peak.frequency, peak.amplitude],
                    format!("{} Hz", figure(peak.frequency, 4)),
                ));
            }
        }
        let y = Scale::new(
            &format!("amplitude of {}", quantity.name),
            quantity.unit,
            floor > 0.0,
        );
        let series = Series {
            notes,
            ..Series::new(Marks::Line, trace.points())
        };
        Self::new(
            title,
            vec![Panel::new(
                Scale::new("frequency", "Hz", false),
                y,
                vec![series],
            )],
        )
    }

    /// Each estimate against the time run.
    pub fn of_lyapunov(title: &str, lyapunov: &Lyapunov) -> Self {
        let exponents = lyapunov.exponents();
        let series = lyapunov
            .curves()
            .zip(&exponents)
            .map(|(points, (exponent, _))| Series {
                label: match exponents.len() {
                    2..=MOST_LABELS => format!("{} /s", figure(*exponent, 4)),
                    _ => String::new(),
                },
                ..Series::new(Marks::Line, points)
            });
        let largest = figure(lyapunov.exponent().unwrap_or(f64::NAN), 3);
        let y = match exponents.len() {
            ..=1 => "largest Lyapunov exponent so far",
            _ => "Lyapunov exponents so far",
        };
        let (x, y) = (
            Scale::new("time run", "s", false),
            Scale::new(y, "1/s", false),
        );
        Self::new(
            &format!("{title}: {largest} /s"),
            vec![Panel::new(x, y, series.collect())],
        )
    }
}
