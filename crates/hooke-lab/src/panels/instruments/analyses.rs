//! The charts of the analyses that run ahead of the lab.

use hooke::Spectrum;
use hooke::internal::{self, Plot, Theory, figure, round_step};

use super::chart::{Chart, Curve, Style};
use crate::session::{AnalysisResult, Experiment};

const MOST_LABELS: usize = 6;
/// Until a spectrum is finished, its peaks are labelled only once the strongest has had so many.
const FEWEST_CYCLES: f64 = 8.0;
/// A peak under this share of the strongest has no label.
const FAINTEST_LABELLED: f64 = 0.01;
/// Points that spread over less than this share of their quantity's range are one value, and their
/// spread is the method's error.
const LEAST_SPREAD: f64 = 1e-3;

pub fn spectrum(experiment: &Experiment, plot: &Plot, y: String) -> Chart {
    let subjects = experiment.subjects(plot);
    let analyses = || subjects.iter().map(|subject| experiment.analysis(subject));
    let found: Vec<Option<(&Spectrum, f64)>> = analyses()
        .map(|analysis| match &analysis?.result {
            AnalysisResult::Spectrum(search) => search.found(),
            _ => None,
        })
        .collect();
    let chief = analyses().nth(experiment.focus).flatten();
    let swings = |(spectrum, _): &(&Spectrum, f64)| !spectrum.peaks().is_empty();
    let candidates = found.iter().skip(experiment.focus).chain(&found);
    let Some((first, span)) = candidates.flatten().copied().find(swings) else {
        let remark = match chief.filter(|analysis| analysis.is_done()) {
            Some(done) => done
                .failure
                .as_deref()
                .unwrap_or("Nothing swings twice within run.duration."),
            None => "It is running ahead, to find what swings.",
        };
        return Chart {
            remark: remark.to_owned(),
            ..Chart::default()
        };
    };
    let grain = round_step(first.highest_frequency_of_interest() / 2.0);
    let reach = (first.highest_frequency_of_interest() / grain).ceil() * grain;
    let curve = |(index, found): (usize, &Option<(&Spectrum, f64)>)| {
        let (name, color) = match experiment.is_race() {
            true => (experiment.racer_name(index), experiment.colors[index]),
            false => (plot.y[index].name.clone(), index),
        };
        let points = found.iter().flat_map(|found| found.0.points());
        Curve {
            name,
            color: Some(color),
            style: Style::Line,
            points: points.take_while(|point| point[0] <= reach).collect(),
        }
    };
    let (rules, dotted): (Vec<f64>, _) = match internal::theory(experiment.leader().scene()) {
        Some(Theory::Harmonics(all)) => (
            all.iter().map(|own| own[0]).collect(),
            " Dotted: the harmonics.",
        ),
        Some(Theory::Tones(all)) => (
            all.iter().map(|own| own.frequency).collect(),
            " Dotted: the lowest modes.",
        ),
        _ => Default::default(),
    };
    let is_settled = chief.is_some_and(|own| own.is_done())
        || first.peaks()[0].frequency * span >= FEWEST_CYCLES;
    Chart {
        x: "frequency (Hz)".to_owned(),
        y,
        curves: found.iter().enumerate().map(curve).collect(),
        reach: vec![[0.0, 0.0], [f64::NAN, 1.2 * first.peaks()[0].amplitude]],
        rules: rules
            .into_iter()
            .filter(|&frequency| frequency < reach)
            .collect(),
        labels: if is_settled {
            labels(first, reach)
        } else {
            Vec::new()
        },
        remark: format!("Over {} s, running ahead.{dotted}", figure(span, 2)),
        ..Chart::default()
    }
}

/// The strongest peaks that have room for theirs.
fn labels(spectrum: &Spectrum, reach: f64) -> Vec<([f64; 2], String)> {
    let (peaks, mut labels) = (spectrum.peaks(), Vec::<([f64; 2], _)>::new());
    for peak in peaks.iter().filter(|peak| peak.frequency < reach) {
        let is_clear = labels
            .iter()
            .all(|label| (label.0[0] - peak.frequency).abs() > reach / 18.0);
        if is_clear && peak.amplitude > FAINTEST_LABELLED * peaks[0].amplitude {
            labels.push(([peak.frequency, peak.amplitude], figure(peak.frequency, 3)));
        }
    }
    labels.truncate(MOST_LABELS);
    labels
}

/// The range that an axis must show, if the points have one value along it.
fn reach_of(values: impl Iterator<Item = f64> + Clone, [low, high]: [f64; 2]) -> [f64; 2] {
    let spread = values.clone().fold(low, f64::max) - values.fold(high, f64::min);
    match spread < LEAST_SPREAD * (high - low) {
        true => [low, high],
        false => [f64::NAN; 2],
    }
}

impl Chart {
    pub(super) fn with_analysis(mut self, experiment: &Experiment, plot: &Plot) -> Self {
        let analysis = experiment.analysis(&experiment.subjects(plot)[0]);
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
                let [x, y] = [0, 1].map(|axis| {
                    let values = section.points().iter().map(move |point| point[axis]);
                    reach_of(values, internal::ranges(section)[axis])
                });
                self.reach = vec![[x[0], y[0]], [x[1], y[1]]];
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
