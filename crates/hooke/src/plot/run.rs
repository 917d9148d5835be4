//! The figure of one run: its columns and its energy against time.

use super::trace::Trace;
use super::{Content, Figure, Panel, Scale, Series};
use crate::quantity::{Column, Columns, Variable};
use crate::statistics::Statistics;
use crate::{Scene, Simulation};

/// No more curves fit a panel's legend.
const CURVES_IN_A_PANEL: usize = 10;
/// Past so many panels, the columns without a unit share theirs.
const MOST_SEPARATE: usize = 12;
/// Of a model with more positions than this, so many are drawn, evenly spread.
const USUAL_CURVES: usize = 3;

/// Gathers the moments of a run [`in_detail`](crate::Run::in_detail) for a figure, in bounded
/// memory.
pub struct RunPlot {
    title: String,
    columns: Columns,
    traces: Vec<(Column, Trace)>,
    statistics: Option<Statistics>,
}

impl RunPlot {
    /// The most columns that it can show.
    pub const MOST_COLUMNS: usize = 100;

    /// It shows the columns of `run.record`, or else a few positions, and the energy. None if they
    /// are too many.
    pub fn new(scene: &Scene) -> Option<Self> {
        let (columns, model) = (scene.columns(), &scene.model);
        let positions = model.layout().coordinates;
        let shown = positions.min(USUAL_CURVES);
        let is_energy = |column: &Column| matches!(column, Column::Plain(own) if Variable::ENERGIES.contains(own));
        let mut all: Vec<Column> = match columns.record.is_some() {
            true => columns.iter().filter(|column| !is_energy(column)).collect(),
            false => (0..shown)
                .map(|k| Column::Plain(Variable::State((2 * k + 1) * positions / (2 * shown))))
                .collect(),
        };
        if all.len() > Self::MOST_COLUMNS {
            return None;
        }
        all.extend(
            Variable::energies_of(&**model)
                .iter()
                .copied()
                .map(Column::Plain),
        );
        Some(Self {
            title: format!("{} ({})", scene.title(), scene.method()),
            statistics: None,
            traces: all
                .iter()
                .map(|&column| (column, Trace::default()))
                .collect(),
            columns: columns.only(all),
        })
    }

    /// Adds the simulation's present.
    pub fn record(&mut self, simulation: &Simulation) {
        for ((_, trace), value) in self.traces.iter_mut().zip(simulation.row(&self.columns)) {
            trace.push([simulation.time(), value]);
        }
    }

    /// Notes what is known only at the end.
    pub fn finish(&mut self, simulation: &Simulation) {
        self.statistics = simulation
            .statistics()
            .filter(|statistics| !statistics.latest().is_empty())
            .cloned();
    }

    /// A panel for each unit. Quantities that the user has named have none, and get a panel each.
    pub fn figure(&self) -> Figure {
        let unit_of = |(column, _): &(Column, Trace)| self.columns.unit(*column);
        let is_crowded = self
            .traces
            .iter()
            .filter(|trace| unit_of(trace).is_empty())
            .count()
            > MOST_SEPARATE;
        let mut groups: Vec<Vec<&(Column, Trace)>> = Vec::new();
        for trace in &self.traces {
            let unit = unit_of(trace);
            let shared = groups.iter_mut().find(|group| {
                unit_of(group[0]) == unit
                    && group.len() < CURVES_IN_A_PANEL
                    && (is_crowded || !unit.is_empty())
            });
            match shared {
                Some(group) => group.push(trace),
                None => groups.push(vec![trace]),
            }
        }
        let panel = |traces: Vec<&(Column, Trace)>| {
            let unit = unit_of(traces[0]);
            let series = traces.iter().map(|(column, trace)| Series {
                label: self.columns.name(*column),
                points: trace.points(),
                ..Series::default()
            });
            let series: Vec<Series> = series.collect();
            let name = if unit == "J" {
                "energy"
            } else if unit.is_empty() && series.len() > 1 {
                "value"
            } else if unit.is_empty() {
                &series[0].label
            } else {
                series[0]
                    .label
                    .trim_end_matches(|c: char| c.is_ascii_digit())
            };
            Panel {
                x: Scale::new("t", "s", false),
                y: Scale::new(name, unit, false),
                content: Content::Lines(series),
            }
        };
        Figure {
            title: self.title.clone(),
            panels: self
                .statistics
                .iter()
                .flat_map(earthquake_panels)
                .chain(groups.into_iter().map(panel))
                .collect(),
        }
    }
}

/// The magnitude-frequency distribution with its fit, and where and when the latest earthquakes
/// struck.
fn earthquake_panels(statistics: &Statistics) -> [Panel; 2] {
    let series = |label: &str, points, has_markers| Series {
        label: label.to_owned(),
        points,
        has_markers,
        ..Series::default()
    };
    let mut counts = vec![series("counted", statistics.survivors(), true)];
    counts.extend(statistics.exponent().map(|[exponent, error]| {
        series(
            &format!("B = {exponent:.3} ± {error:.3}"),
            statistics.fitted_curve(),
            false,
        )
    }));
    let strokes = statistics.latest().iter().flat_map(|quake| {
        [
            [quake.start, quake.extent[0] as f64 - 0.5],
            [quake.start, quake.extent[1] as f64 + 0.5],
            [f64::NAN; 2],
        ]
    });
    let slips = vec![series("slipped", strokes.collect(), false)];
    [
        Panel {
            x: Scale::new("magnitude, ln(moment)", "", false),
            y: Scale::new("earthquakes at least so large", "", true),
            content: Content::Lines(counts),
        },
        Panel {
            x: Scale::new("t", "s", false),
            y: Scale::new("block", "", false),
            content: Content::Lines(slips),
        },
    ]
}
