//! The figures of a spectrum and of a Lyapunov exponent.

use hooke_schema::format::figure;

use super::trace::Trace;
use super::{Content, Figure, Panel, Scale, Series};
use crate::quantity::Quantity;
use crate::{Lyapunov, Spectrum};

const MOST_LABELS: usize = 8;

fn one_panel(
    title: String,
    x: Scale,
    y: Scale,
    points: Vec<[f64; 2]>,
    notes: Vec<([f64; 2], String)>,
) -> Figure {
    let series = Series {
        points,
        notes,
        ..Series::default()
    };
    Figure {
        title,
        panels: vec![Panel {
            x,
            y,
            content: Content::Lines(vec![series]),
        }],
    }
}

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
        one_panel(
            title.to_owned(),
            Scale::new("frequency", "Hz", false),
            y,
            trace.points(),
            notes,
        )
    }

    /// The estimate against the time run.
    pub fn of_lyapunov(title: &str, lyapunov: &Lyapunov) -> Self {
        let title = format!(
            "{title}: {} /s",
            figure(lyapunov.exponent().unwrap_or(f64::NAN), 3)
        );
        let (x, y) = (
            Scale::new("time run", "s", false),
            Scale::new("largest Lyapunov exponent so far", "1/s", false),
        );
        one_panel(title, x, y, lyapunov.points().collect(), Vec::new())
    }
}
