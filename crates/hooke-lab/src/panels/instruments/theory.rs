//! Closed forms beside what was measured.

use hooke::internal::{self, Cycle, Swing, Theory, Tone, figure};

use super::chart::{Chart, Curve, Style};
use super::traces::{RECENT, against, against_time, over_time};
use crate::session::Experiment;

pub fn chart(experiment: &Experiment) -> Chart {
    match internal::theory(experiment.leader().scene()) {
        Some(Theory::Pendulum(swing)) => pendulum(experiment, swing),
        Some(Theory::Block(cycle)) => block(experiment, cycle),
        Some(Theory::Harmonics(harmonics)) => string(&harmonics),
        Some(Theory::Tones(tones)) => membrane(&tones),
        None => Chart::default(),
    }
}

fn pair(names: [&str; 2], style: Style, [measured, expected]: [Vec<[f64; 2]>; 2]) -> Vec<Curve> {
    vec![
        Curve {
            name: names[0].to_owned(),
            color: Some(0),
            style,
            points: measured,
        },
        Curve {
            name: names[1].to_owned(),
            color: Some(1),
            style: Style::Dashed,
            points: expected,
        },
    ]
}

fn seconds(value: Option<f64>) -> String {
    value.map_or_else(|| "…".to_owned(), |value| format!("{value:.4} s"))
}

fn pendulum(experiment: &Experiment, swing: Swing) -> Chart {
    let (history, (since, start)) = (&experiment.focused().history, experiment.origin);
    let measured = against_time(history, history.values("theta0"), RECENT);
    let is_since_edit = |time: f64| (time - since) * experiment.rate() >= 0.0;
    let small = measured.iter().map(|&[time, _]| {
        [
            time,
            if is_since_edit(time) {
                swing.small_angle_motion(start, time - since)
            } else {
                f64::NAN
            },
        ]
    });
    let remark = format!(
        "Period: measured {}, exact {}{}, for small angles {}",
        seconds(history.tally.stopwatch.period),
        seconds(Some(swing.exact_period(start))),
        if swing.damping > 0.0 {
            " without damping"
        } else {
            ""
        },
        seconds(Some(swing.small_angle_period())),
    );
    let small = small.collect();
    Chart {
        curves: pair(["simulated", "small-angle"], Style::Line, [measured, small]),
        remark,
        ..over_time(experiment, "theta0 (rad)")
    }
}

fn block(experiment: &Experiment, cycle: Cycle) -> Chart {
    let quakes = experiment
        .focused()
        .simulation
        .statistics()
        .map_or(&[][..], |statistics| statistics.latest());
    let remark = format!(
        "Measured and exact: period {} and {}, slip {} and {} m",
        seconds(quakes.last_chunk().map(|[a, b]| b.start - a.start)),
        seconds(Some(cycle.period())),
        quakes
            .last()
            .map_or_else(|| "…".to_owned(), |quake| figure(quake.moment, 5)),
        figure(cycle.slip(), 5),
    );
    let curves = pair(
        ["simulated", "closed form"],
        Style::Path,
        [
            against(&experiment.focused().history, "load", "v0"),
            cycle.points(),
        ],
    );
    Chart {
        x: "load (N)".to_owned(),
        y: "v0 (m/s)".to_owned(),
        curves,
        remark,
        ..Chart::default()
    }
}

fn string(harmonics: &[[f64; 2]]) -> Chart {
    let points = [0, 1].map(|kind| {
        harmonics
            .iter()
            .zip(1..)
            .map(|(harmonic, number)| [f64::from(number), harmonic[kind]])
            .collect()
    });
    let lowest: Vec<String> = harmonics
        .iter()
        .take(4)
        .map(|harmonic| figure(harmonic[0], 4))
        .collect();
    Chart {
        x: "harmonic".to_owned(),
        y: "frequency (Hz)".to_owned(),
        curves: pair(["beads", "continuous string"], Style::Dots, points),
        remark: format!("The lowest are at {} Hz.", lowest.join(", ")),
        ..Chart::default()
    }
}

fn membrane(tones: &[Tone]) -> Chart {
    let numbered = || {
        tones
            .iter()
            .zip(1..)
            .map(|(tone, number)| [f64::from(number), tone.frequency])
    };
    let name = |tone: &Tone| format!("{},{}", tone.numbers[0], tone.numbers[1]);
    let ratios = tones
        .iter()
        .take(5)
        .map(|tone| figure(tone.frequency / tones[0].frequency, 3));
    Chart {
        x: "mode".to_owned(),
        y: "frequency (Hz)".to_owned(),
        curves: vec![Curve {
            name: "continuous membrane".to_owned(),
            color: Some(0),
            style: Style::Dots,
            points: numbered().collect(),
        }],
        labels: numbered().zip(tones.iter().map(name)).collect(),
        reach: vec![
            [0.5, 0.0],
            [f64::NAN, 1.2 * tones[tones.len() - 1].frequency],
        ],
        remark: format!(
            "The lowest is at {} Hz. Their ratios are {}.",
            figure(tones[0].frequency, 4),
            Vec::from_iter(ratios).join(" : ")
        ),
        ..Chart::default()
    }
}
