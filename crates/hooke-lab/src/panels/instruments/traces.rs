//! An experiment's readings as the points of a chart.

use super::chart::{Chart, Curve, EARLIER, Style};
use crate::session::{Experiment, History, MOST_READINGS, Reading};

/// The readings that a plot against time shows, so that its oscillations can be told apart.
pub const RECENT: usize = 2880;
/// Of the lab's clock, which they cover at the usual rate.
pub const RECENT_SECONDS: f64 = 12.0;
/// Of an earlier run, in seconds of the lab's clock.
const LOOK_AHEAD: f64 = 3.0;

/// At most so many readings, in order, broken at each edit. `points` go with the readings, the
/// latest first.
fn trace<'a>(
    readings: impl Iterator<Item = &'a Reading>,
    points: impl Iterator<Item = [f64; 2]>,
    most: usize,
) -> Vec<[f64; 2]> {
    let pair = |(reading, point): (&Reading, _)| {
        [Some(point), reading.follows_break.then_some([f64::NAN; 2])]
    };
    let mut points: Vec<[f64; 2]> = readings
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
        history.latest_first(),
        history
            .latest_first()
            .zip(values)
            .map(|(reading, value)| [reading.time, value]),
        most,
    )
}

pub fn against(history: &History, x: &str, y: &str) -> Vec<[f64; 2]> {
    trace(
        history.latest_first(),
        history
            .values(x)
            .zip(history.values(y))
            .map(|(x, y)| [x, y]),
        MOST_READINGS,
    )
}

/// A curve for each name; or, in a race, for each racer and the first name.
pub fn curves(
    experiment: &Experiment,
    names: &[&str],
    style: Style,
    points: impl Fn(&History, &str) -> Vec<[f64; 2]>,
) -> Vec<Curve> {
    let members = experiment.measured();
    let of_name = |(index, &name): (usize, &&str)| Curve {
        name: name.to_owned(),
        color: (name != "energy" || names.len() == 1).then_some(index),
        style,
        points: points(&members[0].history, name),
    };
    let of_racer = |index: usize| Curve {
        name: experiment.racer_name(index),
        color: Some(experiment.colors[index]),
        style,
        points: points(&members[index].history, names[0]),
    };
    match experiment.is_race() {
        true => (0..members.len()).map(of_racer).collect(),
        false => names.iter().enumerate().map(of_name).collect(),
    }
}

/// What the earlier run has for each curve: over the last `most` readings of the present one, and
/// some way ahead. `across` is none for the time.
pub fn earlier(
    experiment: &Experiment,
    across: Option<&str>,
    names: &[&str],
    most: usize,
) -> Vec<Curve> {
    let (Some(run), now) = (experiment.earlier.get(experiment.focus), experiment.time()) else {
        return Vec::new();
    };
    let (history, rate) = (&run.history, experiment.rate());
    let oldest = experiment
        .focused()
        .history
        .latest_first()
        .take(most)
        .last();
    let after = |time: f64| {
        let sooner = history
            .readings
            .partition_point(|own| (own.time - time) * rate <= 0.0);
        history.readings.len() - sooner
    };
    let shown = after(now + LOOK_AHEAD * rate)..after(oldest.map_or(now, |own| own.time));
    let curve = |name: &&str| {
        let ups = history.values(name).skip(shown.start);
        let readings = history.latest_first().skip(shown.start);
        let acrosses: Vec<f64> = match across {
            Some(x) => history
                .values(x)
                .skip(shown.start)
                .take(shown.len())
                .collect(),
            None => readings
                .clone()
                .take(shown.len())
                .map(|own| own.time)
                .collect(),
        };
        let points = acrosses.into_iter().zip(ups).map(Into::into);
        Curve {
            name: format!("{name}{EARLIER}"),
            color: None,
            style: Style::Earlier,
            points: trace(readings, points, usize::MAX),
        }
    };
    let count = if experiment.is_race() { 1 } else { names.len() };
    let curves = names.iter().take(count).map(curve);
    curves.filter(|own| !own.points.is_empty()).collect()
}

/// An empty chart against time. A single reading has no width of its own.
pub fn over_time(experiment: &Experiment, y: &str) -> Chart {
    let reach = vec![[
        experiment.scene().start_time() + experiment.rate(),
        f64::NAN,
    ]];
    let elapsed = (experiment.time() - experiment.scene().start_time()).abs();
    let is_young =
        elapsed < experiment.rate().abs() && experiment.focused().history.readings.len() < RECENT;
    Chart {
        x: "time (s)".to_owned(),
        y: y.to_owned(),
        reach: if is_young { reach } else { Vec::new() },
        ..Chart::default()
    }
}
