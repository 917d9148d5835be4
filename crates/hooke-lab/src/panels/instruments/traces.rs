//! An experiment's readings as the points of a chart.

use super::chart::Chart;
use crate::session::{Experiment, History, MOST_READINGS, Reading};

/// The readings that a plot against time shows, so that its oscillations can be told apart.
pub const RECENT: usize = 2880;

/// At most so many readings, in order, broken at each edit. `points` go with the readings, the
/// latest first.
fn trace(history: &History, points: impl Iterator<Item = [f64; 2]>, most: usize) -> Vec<[f64; 2]> {
    let pair = |(reading, point): (&Reading, _)| {
        [Some(point), reading.follows_break.then_some([f64::NAN; 2])]
    };
    let mut points: Vec<[f64; 2]> = history
        .latest_first()
        .zip(points)
        .take(most)
        .flat_map(pair)
        .flatten()
        .collect();
    points.reverse();
    points
}

pub fn against_time(
    history: &History,
    values: impl Iterator<Item = f64>,
    most: usize,
) -> Vec<[f64; 2]> {
    trace(
        history,
        history
            .latest_first()
            .zip(values)
            .map(|(reading, value)| [reading.time, value]),
        most,
    )
}

pub fn against(history: &History, x: &str, y: &str) -> Vec<[f64; 2]> {
    trace(
        history,
        history
            .values(x)
            .zip(history.values(y))
            .map(|(x, y)| [x, y]),
        MOST_READINGS,
    )
}

/// An empty chart against time. A single reading has no width of its own.
pub fn over_time(experiment: &Experiment, y: &str) -> Chart {
    let reach = vec![[
        experiment.scene().start_time() + experiment.rate(),
        f64::NAN,
    ]];
    let is_young =
        (experiment.time() - experiment.scene().start_time()).abs() < experiment.rate().abs();
    Chart {
        x: "time (s)".to_owned(),
        y: y.to_owned(),
        reach: if is_young { reach } else { Vec::new() },
        ..Chart::default()
    }
}
