//! The figure of one run: its columns and its energy against time.

use super::trace::Trace;
use super::{Content, Figure, Panel, Scale, Series};
use crate::columns::{Column, Columns};
use crate::{Scene, Simulation};

const MOST_CURVES: usize = 8;
/// Of a model with more positions than this, so many are drawn, evenly spread.
const USUAL_CURVES: usize = 3;

pub struct RunPlot {
    title: String,
    columns: Columns,
    traces: Vec<(Column, Trace)>,
}

impl RunPlot {
    pub fn new(scene: &Scene) -> Self {
        let columns = scene.columns();
        let positions = scene.model.names().len() / 2;
        let shown = positions.min(USUAL_CURVES);
        let state: Vec<Column> = match columns.are_chosen() {
            true => {
                columns.iter().filter(|column| matches!(column, Column::State(_))).take(MOST_CURVES).collect()
            }
            false => (0..shown).map(|k| Column::State((2 * k + 1) * positions / (2 * shown))).collect(),
        };
        let all = state.into_iter().chain(Column::ENERGIES.map(|(_, column)| column));
        Self {
            title: format!("{} ({})", scene.title(), scene.method()),
            columns,
            traces: all.map(|column| (column, Trace::default())).collect(),
        }
    }

    pub fn record(&mut self, simulation: &Simulation) {
        let energy = simulation.energy();
        for (column, trace) in &mut self.traces {
            trace.push([simulation.time(), column.value(simulation.state(), energy)]);
        }
    }

    /// A panel for each unit.
    pub fn figure(&self) -> Figure {
        let mut units: Vec<&str> = Vec::new();
        for (column, _) in &self.traces {
            units.extend(Some(self.columns.unit(*column)).filter(|unit| !units.contains(unit)));
        }
        let panel = |unit| {
            let traces = self.traces.iter().filter(|(column, _)| self.columns.unit(*column) == unit);
            let series = traces.map(|(column, trace)| Series {
                label: self.columns.name(*column),
                points: trace.points(),
                has_markers: false,
            });
            let series: Vec<Series> = series.collect();
            let name = if unit == "J" {
                "energy"
            } else {
                series[0].label.trim_end_matches(|c: char| c.is_ascii_digit())
            };
            Panel {
                x: Scale::new("t", "s", false),
                y: Scale::new(name, unit, false),
                content: Content::Lines(series),
            }
        };
        Figure { title: self.title.clone(), panels: units.into_iter().map(panel).collect() }
    }
}
