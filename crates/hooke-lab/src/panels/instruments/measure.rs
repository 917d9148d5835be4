//! Each instrument's chart, from an experiment's readings.

use hooke::internal::{self, Instrument, Plot, Theory, figure, round_step};
use hooke::{Quantity, Spectrum};

use super::chart::{Chart, Curve, Style};
use super::theory;
use super::traces::{RECENT, against, against_time, over_time};
use crate::session::{
    AnalysisResult, Experiment, History, MOST_READINGS, Member, Reading, SAMPLES_A_SECOND,
};

const NO_EARTHQUAKE: &str = "No earthquake has ended yet.";
const MOST_STROKES: usize = 400;
const MOST_LABELS: usize = 6;

/// A curve for each name; or, in a race, for each racer and the first name.
fn curves(
    experiment: &Experiment,
    names: &[&str],
    style: Style,
    points: impl Fn(&Member, &str) -> Vec<[f64; 2]>,
) -> Vec<Curve> {
    let members = experiment.measured();
    if !experiment.is_race() {
        let curve = |(index, &name): (usize, &&str)| Curve {
            name: name.to_owned(),
            color: (name != "energy" || names.len() == 1).then_some(index),
            style,
            points: points(&members[0], name),
        };
        return names.iter().enumerate().map(curve).collect();
    }
    let curve = |(index, member): (usize, &Member)| {
        let (scene, method) = (
            member.simulation.scene(),
            member.simulation.scene().method(),
        );
        let has_namesake = members
            .iter()
            .filter(|other| other.simulation.scene().method() == method)
            .count()
            > 1;
        let name = if has_namesake {
            format!("{method} ({})", scene.describe_step())
        } else {
            method.to_string()
        };
        let mut points = points(member, names[0]);
        // One that has run away would flatten the others, so it is cut off where it left them.
        let has_run_away = member
            .history
            .readings
            .back()
            .is_some_and(|last| last.error > 1e3 * size(&members[index]));
        if member.failure.is_some() || has_run_away {
            points.truncate(
                member
                    .history
                    .readings
                    .iter()
                    .rev()
                    .position(|reading| reading.error < 0.03 * size(member))
                    .map_or(0, |wild| points.len().saturating_sub(wild)),
            );
        }
        Curve {
            name,
            color: Some(index),
            style,
            points,
        }
    };
    members.iter().enumerate().map(curve).collect()
}

/// Of a member's model, as far as its picture tells.
fn size(member: &Member) -> f64 {
    let bounds = member.simulation.bounds();
    (bounds.high[0] - bounds.low[0]).max(bounds.high[1] - bounds.low[1])
}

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
    let chart = match plot.instrument {
        Instrument::Time => Chart {
            curves: curves(experiment, &names, Style::Line, |member, name| {
                against_time(&member.history, member.history.values(name), RECENT)
            }),
            ..over_time(experiment, &y)
        },
        Instrument::Phase => {
            let across = plot.x.as_ref().map_or("", |x| &x.name);
            Chart {
                x,
                y,
                curves: curves(experiment, &names, Style::Path, |member, name| {
                    against(&member.history, across, name)
                }),
                ..Chart::default()
            }
        }
        Instrument::Energy => bars(&experiment.members[0].history),
        Instrument::Drift => drift(experiment),
        Instrument::Error => error(experiment),
        Instrument::Spectrum => spectrum(experiment, &names, y),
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
    // A race's standings name its colours.
    Chart {
        title: title.to_owned(),
        has_legend: chart.curves.len() > 1
            && !experiment.is_race()
            && plot.instrument != Instrument::Energy,
        ..chart
    }
}

fn bars(history: &History) -> Chart {
    // A potential's zero is arbitrary, and a deep one would dwarf the trade between the two kinds.
    let floor = history.values("potential").fold(0.0, f64::min);
    let parts = [
        ("kinetic", "kinetic", Some(0), 0.0),
        ("potential", "potential", Some(1), floor),
        ("energy", "total", None, floor),
    ];
    let heights = |quantity, zero: f64| history.values(quantity).map(move |value| value - zero);
    let bar = |(index, (quantity, name, color, zero)): (usize, (_, &str, _, _))| Curve {
        name: name.to_owned(),
        color,
        style: Style::Bar,
        points: Vec::from_iter(
            heights(quantity, zero)
                .next()
                .map(|height| [index as f64, height]),
        ),
    };
    // The scale holds all that was seen lately, so that it stands still.
    let seen = || {
        parts
            .iter()
            .flat_map(|part| heights(part.0, part.3).take(RECENT))
    };
    let reach = vec![
        [f64::NAN, seen().fold(0.0, f64::min)],
        [f64::NAN, seen().fold(0.0, f64::max)],
    ];
    let remark =
        (floor < 0.0).then(|| format!("From the lowest potential, {} J", figure(floor, 3)));
    Chart {
        y: "energy (J)".to_owned(),
        curves: parts.into_iter().enumerate().map(bar).collect(),
        reach,
        remark: remark.unwrap_or_default(),
        ..Chart::default()
    }
}

fn of_readings(experiment: &Experiment, name: &str, value: impl Fn(&Reading) -> f64) -> Vec<Curve> {
    curves(experiment, &[name], Style::Line, |member, _| {
        against_time(
            &member.history,
            member.history.latest_first().map(&value),
            MOST_READINGS,
        )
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
            race_reference.method(),
            race_reference.describe_step()
        ),
        ..over_time(experiment, "error")
    }
}

fn spectrum(experiment: &Experiment, names: &[&str], y: String) -> Chart {
    let interval = experiment.rate().abs() / SAMPLES_A_SECOND;
    let of = |member: &Member, name: &str| {
        Spectrum::from_samples(&member.history.signal(name), interval).unwrap_or_default()
    };
    let first = of(&experiment.members[0], names[0]);
    let Some(strongest) = first.peaks().first() else {
        return Chart {
            remark: "It is waiting for something to swing.".to_owned(),
            ..Chart::default()
        };
    };
    let grain = round_step(first.highest_frequency_of_interest() / 2.0);
    let (reach, floor) = (
        (first.highest_frequency_of_interest() / grain).ceil() * grain,
        1e-3 * strongest.amplitude,
    );
    let points = |member: &Member, name: &str| {
        of(member, name)
            .points()
            .take_while(|point| point[0] <= reach)
            .map(|[x, y]| [x, y.max(floor)])
            .collect()
    };
    let mut labels: Vec<([f64; 2], String)> = Vec::new();
    for peak in first
        .peaks()
        .iter()
        .filter(|peak| peak.frequency < reach && peak.amplitude > 10.0 * floor)
    {
        if labels.len() < MOST_LABELS
            && labels
                .iter()
                .all(|label| (label.0[0] - peak.frequency).abs() > reach / 18.0)
        {
            labels.push(([peak.frequency, peak.amplitude], figure(peak.frequency, 3)));
        }
    }
    let harmonics =
        if let Some(Theory::Harmonics(all)) = internal::theory(experiment.leader().scene()) {
            all
        } else {
            Vec::new()
        };
    Chart {
        x: if harmonics.is_empty() {
            "frequency (Hz)"
        } else {
            "frequency (Hz); dotted: the harmonics"
        }
        .to_owned(),
        y,
        curves: curves(experiment, names, Style::Line, points),
        reach: vec![[0.0, 0.0], [f64::NAN, 1.2 * strongest.amplitude]],
        rules: harmonics
            .iter()
            .map(|harmonic| harmonic[0])
            .filter(|&frequency| frequency < reach)
            .collect(),
        labels,
        ..Chart::default()
    }
}

impl Chart {
    fn with_analysis(mut self, experiment: &Experiment, plot: &Plot) -> Self {
        let analysis = experiment
            .analyses
            .iter()
            .find(|analysis| analysis.plot == *plot);
        let curve = |style, points| {
            vec![Curve {
                name: plot.instrument.name().to_owned(),
                color: Some(0),
                style,
                points,
            }]
        };
        match analysis.map(|analysis| &analysis.result) {
            Some(AnalysisResult::Section(section)) => {
                let when = plot.when.as_ref().map_or("", |when| &when.name);
                self.remark = format!(
                    "{} points at {when} = 0, running ahead",
                    section.points().len()
                );
                self.curves = curve(Style::Dots, section.points().to_vec());
            }
            Some(AnalysisResult::Exponent(lyapunov)) => {
                if let Some((exponent, error)) = lyapunov.exponent().zip(lyapunov.uncertainty()) {
                    let places = (1.0 - error.log10().floor()).clamp(1.0, 5.0) as usize;
                    self.remark =
                        format!("{exponent:.places$} ± {error:.places$} /s, running ahead");
                }
                (self.x, self.y) = ("time run (s)".to_owned(), "exponent (1/s)".to_owned());
                (self.curves, self.reach) = (
                    curve(Style::Line, lyapunov.points().collect()),
                    vec![[0.0, 0.0]],
                );
            }
            _ => {}
        }
        self.remark = analysis
            .and_then(|analysis| analysis.failure.clone())
            .unwrap_or(self.remark);
        self
    }
}

fn step(experiment: &Experiment) -> Chart {
    let mut curves = curves(experiment, &["step"], Style::Line, |member, name| {
        against_time(&member.history, member.history.values(name), RECENT)
    });
    let (scene, stats) = (experiment.leader().scene(), experiment.leader().stats());
    let remark = match (scene.dt(), experiment.members[0].stability_limit()) {
        _ if experiment.is_race() => String::new(),
        (None, _) => format!(
            "{} steps taken, and {} rejected",
            stats.steps, stats.rejected
        ),
        (_, None) => "No stability limit is known for this model and method.".to_owned(),
        (_, Some(0.0)) => format!("{} is unstable here at every step.", scene.method()),
        (_, Some(f64::INFINITY)) => format!("{} is stable here at every step.", scene.method()),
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
        .leader()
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
    let Some(statistics) = experiment.leader().statistics() else {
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
        Some([b, error]) => format!("B = {b:.2} ± {error:.2}"),
        None if statistics.latest().is_empty() => NO_EARTHQUAKE.to_owned(),
        None if curves[0].points.is_empty() => "Warming up: these do not count.".to_owned(),
        None => String::new(),
    };
    Chart {
        x: "magnitude".to_owned(),
        y: "count at least so large".to_owned(),
        is_log: true,
        curves,
        remark,
        ..Chart::default()
    }
}
