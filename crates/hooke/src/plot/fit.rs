//! The figure of a fit.

use hooke_schema::format::figure;

use super::{Figure, Marks, Panel, Scale, Series};
use crate::Fit;
use crate::trace::Trace;

/// No more quantities are shown.
const MOST_SHOWN: usize = 6;

impl Figure {
    /// The data and the fitted curve of each quantity, and then the residuals.
    pub fn of_fit(fit: &Fit) -> Self {
        let (columns, data) = (fit.scene.columns(), &fit.data);
        let shown: Vec<_> = columns.iter().take(MOST_SHOWN).collect();
        let of_quantity = |(k, &column): (usize, _)| {
            let thinned = |piece: &[[f64; 2]]| {
                let mut trace = Trace::default();
                piece.iter().for_each(|&point| trace.push(point));
                trace.points().into_iter().chain([[f64::NAN; 2]])
            };
            let curve = fit.curves[k]
                .split(|point| point[0].is_nan())
                .flat_map(thinned);
            let series = vec![
                Series::new(Marks::Points, data.points(k).collect()).named("data"),
                Series::new(Marks::Line, curve.collect()).named("fit"),
            ];
            Panel::new(Scale::of_time(), Scale::of_column(&columns, column), series)
        };
        let residuals = shown.iter().zip(&fit.residuals).map(|(&column, own)| {
            let points = data
                .times
                .iter()
                .zip(own)
                .map(|(&t, &residual)| [t, -residual]);
            Series::new(Marks::Points, points.collect()).named(&columns.name(column))
        });
        let unit = Some(columns.unit(shown[0]))
            .filter(|&unit| shown.iter().all(|&own| columns.unit(own) == unit));
        let y = Scale::new("data − fit", unit.unwrap_or_default(), false);
        let last = Panel::new(Scale::of_time(), y, residuals.collect());
        let title = format!("{}: rms {}", fit.scene.title(), figure(fit.rms(), 3));
        Self::new(
            &title,
            shown
                .iter()
                .enumerate()
                .map(of_quantity)
                .chain([last])
                .collect(),
        )
    }
}
