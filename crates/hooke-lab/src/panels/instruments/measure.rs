//! Each instrument's chart, from an experiment's readings.

use hooke::Quantity;
use hooke::internal::{self, Instrument, Plot, figure};

use super::chart::{Chart, Curve, Style};
use super::traces::{RECENT, against, against_time, curves, earlier, over_time};
use super::{analyses, bars, overlay, theory};
use crate::session::{Experiment, MOST_READINGS, Reading};
use crate::{methods, words};

const NO_EARTHQUAKE: &str = "No earthquake has ended yet.";
const MOST_STROKES: usize = 400;
/// A racer has run away if its error is so many sizes of the picture. A logarithmic axis has room
/// for more.
const RUN_AWAY: [f64; 2] = [10.0, 1e6];

fn label(quantities: &[Quantity]) -> String {
    match quantities {
        [only] => only.label(),
        [first, ..] if quantities.iter().all(|other| other.unit == "J") => {
            format!("energy ({})", first.unit)
        }
        [first, ..]
            if !first.unit.is_empty()
                && quantities.iter().all(|other| other.unit == first.unit) =>
        {
            format!("value ({})", first.unit)
        }
        _ => "value".to_owned(),
    }
}

pub fn chart(experiment: &Experiment, plot: &Plot) -> Chart {
    let names: Vec<&str> = plot
        .y
        .iter()
        .map(|quantity| quantity.name.as_str())
        .collect();
    let y = label(
        &plot.y[..if experiment.is_race() {
            plot.y.len().min(1)
        } else {
            plot.y.len()
        }],
    );
    let x = plot.x.as_ref().map(Quantity::label).unwrap_or_default();
    let mut chart = match plot.instrument {
        Instrument::Time => Chart {
            curves: curves(experiment, &names, Style::Line, |history, name| {
                against_time(history, history.values(name), RECENT)
            }),
            ..over_time(experiment, &y)
        },
        Instrument::Phase => {
            let across = plot.x.as_ref().map_or("", |x| &x.name);
            Chart {
                x,
                y,
                curves: curves(experiment, &names, Style::Path, |history, name| {
                    against(history, across, name)
                }),
                ..Chart::default()
            }
        }
        Instrument::Energy => bars::chart(experiment.focused()),
        Instrument::Drift => drift(experiment),
        Instrument::Error => error(experiment),
        Instrument::Spectrum => analyses::spectrum(experiment, plot, y),
        Instrument::Poincare | Instrument::Lyapunov => Chart {
            x,
            y,
            ..Chart::default()
        }
        .with_analysis(experiment, plot),
        Instrument::Step => step(experiment),
        Instrument::Theory => theory::chart(experiment),
        Instrument::Slips => slips(experiment),
        Instrument::Magnitudes => magnitudes(experiment),
    };
    let title = match plot.instrument {
        Instrument::Time if chart.curves.len() == 1 || experiment.is_race() => names[0],
        Instrument::Time => "",
        instrument => instrument.title(),
    };
    chart.title = title.to_owned();
    if experiment.is_race() {
        name_racers(&mut chart, experiment, plot.instrument);
    }
    overlay::add_points(&mut chart, plot, experiment);
    chart.curves.extend(match (plot.instrument, &plot.x) {
        (Instrument::Time, _) => earlier(experiment, None, &names, RECENT),
        (Instrument::Theory, _) if chart.y.starts_with("theta0") => {
            earlier(experiment, None, &["theta0"], RECENT)
        }
        (Instrument::Phase, Some(x)) => earlier(experiment, Some(&x.name), &names, MOST_READINGS),
        _ => Vec::new(),
    });
    chart.has_legend = chart.curves.len() > 1 && plot.instrument != Instrument::Energy;
    if internal::view(experiment.scene()).has_degrees {
        chart.use_degrees(experiment.scene());
    }
    chart.remark = words::quoting(&chart.remark);
    chart
}

/// In a race, a colour means a racer and nothing else.
fn name_racers(chart: &mut Chart, experiment: &Experiment, instrument: Instrument) {
    use Instrument::{Drift, Energy, Error, Phase, Spectrum, Step, Time};
    if !matches!(instrument, Time | Phase | Drift | Error | Spectrum | Step) {
        chart.title = format!(
            "{}: {}",
            chart.title,
            experiment.racer_name(experiment.focus)
        );
        for (index, curve) in chart.curves.iter_mut().enumerate() {
            let is_measured = index == 0 || instrument == Energy;
            curve.color = is_measured.then(|| experiment.colors[experiment.focus]);
        }
        return;
    }
    let farthest = RUN_AWAY[usize::from(chart.is_log)] * experiment.size();
    for (index, (curve, racer)) in chart.curves.iter_mut().zip(experiment.shown()).enumerate() {
        let last = racer.history.readings.back();
        let fate = match racer.failure {
            Some(_) => "failed",
            None if last.is_some_and(|last| last.error > farthest) => "off the scale",
            None => continue,
        };
        curve.name = format!("{}, {fate}", curve.name);
        chart.off_scale.push(index);
    }
    if chart.off_scale.len() == chart.curves.len() {
        chart.off_scale.clear();
    }
}

fn of_readings(experiment: &Experiment, name: &str, value: impl Fn(&Reading) -> f64) -> Vec<Curve> {
    curves(experiment, &[name], Style::Line, |history, _| {
        against_time(history, history.latest_first().map(&value), MOST_READINGS)
    })
}

fn drift(experiment: &Experiment) -> Chart {
    let remark = match experiment.leader().scene().is_conservative() {
        _ if experiment.is_race() => "",
        true => "Nothing damps or drives this model, so any change is the method's error.",
        false => "This model gains or loses energy by itself, so the change is not all error.",
    };
    Chart {
        curves: of_readings(experiment, "drift", |reading| reading.drift),
        remark: remark.to_owned(),
        ..over_time(experiment, "change of energy (J)")
    }
}

fn error(experiment: &Experiment) -> Chart {
    let Some(race_reference) = experiment
        .members
        .last()
        .filter(|_| experiment.is_race())
        .map(|member| member.simulation.scene())
    else {
        return Chart {
            remark: "There is no race. \"Race another method\" starts one.".to_owned(),
            ..Chart::default()
        };
    };
    Chart {
        curves: of_readings(experiment, "error", |reading| reading.error),
        is_log: true,
        remark: format!(
            "In position, from {} at {}",
            methods::title(race_reference.method()),
            words::step(race_reference)
        ),
        ..over_time(experiment, "error")
    }
}

fn step(experiment: &Experiment) -> Chart {
    let mut curves = curves(experiment, &["step"], Style::Line, |history, name| {
        against_time(history, history.values(name), RECENT)
    });
    let (scene, stats) = (experiment.leader().scene(), experiment.leader().stats());
    let remark = match (scene.dt(), experiment.members[0].stability_limit()) {
        _ if experiment.is_race() => String::new(),
        (None, _) => format!(
            "{} steps taken, and {} rejected",
            stats.steps, stats.rejected
        ),
        (_, None) => "No stability limit is known for this model and method.".to_owned(),
        (_, Some(0.0)) => format!(
            "{} is unstable here at every step.",
            methods::title(scene.method())
        ),
        (_, Some(f64::INFINITY)) => format!(
            "{} is stable here at every step.",
            methods::title(scene.method())
        ),
        (Some(dt), Some(limit)) => {
            let times = curves[0]
                .points
                .iter()
                .map(|point| point[0])
                .filter(|time| time.is_finite());
            let points = times
                .clone()
                .take(1)
                .chain(times.rev().take(1))
                .map(|time| [time, limit])
                .collect();
            curves.push(Curve {
                name: "stability limit".to_owned(),
                color: Some(4),
                style: Style::Dashed,
                points,
            });
            format!(
                "The step is {}% of the limit, {} s.",
                figure(100.0 * dt / limit, 3),
                figure(limit, 3)
            )
        }
    };
    let mut chart = Chart {
        curves,
        remark,
        is_log: scene.dt().is_none() || experiment.is_race(),
        ..over_time(experiment, "step (s)")
    };
    chart.reach.push([f64::NAN, 0.0]);
    chart
}

fn slips(experiment: &Experiment) -> Chart {
    let latest = experiment
        .focused()
        .simulation
        .statistics()
        .map_or(&[][..], |statistics| statistics.latest());
    let strokes = latest[latest.len().saturating_sub(MOST_STROKES)..]
        .iter()
        .flat_map(|quake| {
            [
                [quake.start, quake.extent[0] as f64 - 0.5],
                [quake.start, quake.extent[1] as f64 + 0.5],
                [f64::NAN; 2],
            ]
        });
    let curves = vec![Curve {
        name: "slipped".to_owned(),
        color: Some(1),
        style: Style::Line,
        points: strokes.collect(),
    }];
    let remark = if latest.is_empty() { NO_EARTHQUAKE } else { "" }.to_owned();
    let mut chart = Chart {
        curves,
        remark,
        ..over_time(experiment, "block")
    };
    chart.reach.extend([
        [experiment.time(), -0.5],
        [f64::NAN, experiment.leader().position().len() as f64 - 0.5],
    ]);
    chart
}

fn magnitudes(experiment: &Experiment) -> Chart {
    let Some(statistics) = experiment.focused().simulation.statistics() else {
        return Chart::default();
    };
    let mut curves = vec![Curve {
        name: "counted".to_owned(),
        color: Some(0),
        style: Style::Dots,
        points: statistics.survivors(),
    }];
    curves.extend(statistics.exponent().map(|_| Curve {
        name: "fit".to_owned(),
        color: Some(1),
        style: Style::Line,
        points: statistics.fitted_curve(),
    }));
    let remark = match statistics.exponent() {
        Some([b, _]) if statistics.fit_warning().is_some() => format!(
            "A poor fit: these follow no power law, so B = {b:.2} means little. The scene's text \
             sets the range of the fit."
        ),
        Some([b, error]) => {
            format!("B = {b:.2} ± {error:.2}: the count above a moment M falls as 1/M^B.")
        }
        None if statistics.latest().is_empty() => NO_EARTHQUAKE.to_owned(),
        None if curves[0].points.is_empty() => "Warming up: these do not count.".to_owned(),
        None => String::new(),
    };
    Chart {
        x: "magnitude, ln M".to_owned(),
        y: "count above".to_owned(),
        is_log: true,
        curves,
        remark,
        ..Chart::default()
    }
}
