//! The names and the rows of the tables of results.

use std::iter::once;

use super::Cell;
use crate::{Columns, Earthquake, Ensemble, Outcome, OverTime, Scene, Simulation, Status};

fn words<const N: usize>(words: [&str; N]) -> impl Iterator<Item = String> + use<N> {
    words.map(str::to_owned).into_iter()
}

pub fn sample_names(columns: &Columns) -> impl Iterator<Item = String> + use<> {
    words(["t"]).chain(columns.names())
}

pub fn sample_row(simulation: &Simulation, columns: &Columns) -> impl Iterator<Item = f64> {
    once(simulation.time()).chain(simulation.row(columns))
}

pub fn event_names(scene: &Scene) -> impl Iterator<Item = String> + use<> {
    words(["t", "name"]).chain(scene.names())
}

/// Of an event that fires now.
pub fn event_row(simulation: &Simulation, event: usize) -> impl Iterator<Item = Cell<'_>> {
    let name = simulation.scene().event_name(event).unwrap_or_default();
    let first = [
        Cell::Number(simulation.time()),
        Cell::Word(name, event as f64),
    ];
    (first.into_iter()).chain(simulation.state().iter().copied().map(Cell::Number))
}

/// A sheet's earthquakes have a place and an area too.
fn earthquake_columns(scene: &Scene) -> usize {
    if scene.model.layout().grid.is_some() {
        9
    } else {
        6
    }
}

pub fn earthquake_names(scene: &Scene) -> impl Iterator<Item = String> + use<> {
    let names = [
        "start",
        "duration",
        "first_block",
        "blocks",
        "moment",
        "magnitude",
        "x",
        "y",
        "area",
    ];
    words(names).take(earthquake_columns(scene))
}

pub fn earthquake_row(
    scene: &Scene,
    quake: Earthquake,
) -> impl Iterator<Item = Cell<'static>> + use<> {
    let times = [quake.start, quake.duration].map(Cell::Number);
    let counts = [quake.first_block, quake.blocks].map(Cell::Count);
    let sizes = [quake.moment, quake.magnitude()].map(Cell::Number);
    let pairs = [times, counts, sizes, quake.place.map(Cell::Number)]
        .into_iter()
        .flatten();
    pairs
        .chain([Cell::Number(quake.area)])
        .take(earthquake_columns(scene))
}

fn keys(ensemble: &Ensemble) -> impl Iterator<Item = String> + use<> {
    (ensemble.keys().map(str::to_owned).collect::<Vec<_>>()).into_iter()
}

pub fn member_names(ensemble: &Ensemble) -> impl Iterator<Item = String> + use<> {
    (keys(ensemble).chain(words(["status", "t"]))).chain(ensemble.columns().names())
}

/// The columns are the ensemble's.
pub fn member_row<'a>(
    ensemble: &Ensemble,
    columns: &Columns,
    outcome: &Outcome,
) -> impl Iterator<Item = Cell<'a>> {
    let code = match outcome.status {
        Status::Finished => 0.0,
        Status::Stopped => 1.0,
        Status::Failed => 2.0,
    };
    let middle = [
        Cell::Word(outcome.status.name(), code),
        Cell::Number(outcome.time),
    ];
    (ensemble.values(outcome.member).map(Cell::Number))
        .chain(middle)
        .chain(outcome.row(columns).map(Cell::Number))
}

/// Of a section.
pub fn point_names(ensemble: &Ensemble) -> impl Iterator<Item = String> + use<> {
    keys(ensemble).chain(sample_names(&ensemble.row_columns()))
}

pub fn point_rows(
    ensemble: &Ensemble,
    outcome: &Outcome,
) -> impl Iterator<Item = impl Iterator<Item = f64>> {
    let values: Vec<f64> = ensemble.values(outcome.member).collect();
    (outcome.rows()).map(move |point| values.clone().into_iter().chain(point.iter().copied()))
}

pub fn over_time_names(columns: &Columns) -> impl Iterator<Item = String> + use<> {
    let pair = |name: String| [format!("{name}_mean"), format!("{name}_deviation")];
    words(["t", "members"]).chain(columns.names().flat_map(pair))
}

pub fn over_time_rows(
    statistics: &OverTime,
) -> impl Iterator<Item = impl Iterator<Item = Cell<'static>>> {
    statistics.rows().map(|(t, members, cells)| {
        let first = [Cell::Number(t), Cell::Count(members as usize)];
        first.into_iter().chain(cells.flatten().map(Cell::Number))
    })
}
