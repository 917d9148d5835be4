//! Running a scene at chosen values of the keys: many at once, or one.

use std::convert::Infallible;

use hooke_expr::Expression;

use super::KeyRange;
use crate::scene::axis::{self, Axis, Spread};
use crate::{AnalysisError, Draft, Ensemble, Observer, Outcome, Status, SweepWarnings};

/// A range whose ends differ by more than this factor is scanned at even ratios.
const WIDE: f64 = 100.0;

/// One run: its keys' values, and the quantities at its end, which are NaN if it has failed.
#[derive(Clone)]
pub struct Trial {
    pub keys: Vec<f64>,
    pub values: Vec<f64>,
}

pub struct Trials<'a> {
    /// It watches the quantities.
    pub ensemble: Ensemble,
    /// Each from its least value to its greatest.
    pub ranges: Vec<Axis>,
    pub observer: &'a dyn Observer,
}

impl KeyRange<'_> {
    fn read(&self, earlier: &[Axis]) -> Result<Axis, String> {
        let key = self.key.trim();
        (axis::check_key(key).and(axis::check_is_new(earlier, key)))
            .map_err(|why| format!("the key to search {why}"))?;
        let end = |text: &str| {
            let wrong = |why: &str| format!("the range of {key} has `{text:.60}`: {why}");
            let value =
                Expression::evaluate_constant(text).map_err(|error| wrong(&error.message))?;
            (value.abs() < 1e300)
                .then_some(value)
                .ok_or_else(|| wrong("it must be a finite number"))
        };
        let (from, to) = (end(self.from)?, end(self.to)?);
        if from == to {
            return Err(format!(
                "the range of {key} is empty; give two different ends"
            ));
        }
        let is_log =
            (to / from).is_normal() && to / from > 0.0 && (to / from).ln().abs() > WIDE.ln();
        let mut range = Axis::new(
            key.to_owned(),
            2,
            is_log,
            Spread::Even([from.min(to), from.max(to)]),
        );
        range.is_in_degrees = [self.from, self.to].into_iter().any(axis::is_in_degrees);
        Ok(range)
    }
}

impl<'a> Trials<'a> {
    pub fn new(
        draft: &Draft,
        keys: &[KeyRange],
        quantities: &[&str],
        observer: &'a dyn Observer,
    ) -> Result<Self, AnalysisError> {
        let (mut draft, mut ranges) = (draft.clone(), Vec::new());
        for key in keys {
            ranges.push(key.read(&ranges).map_err(AnalysisError::Refused)?);
        }
        draft.unset("vary")?;
        draft.unset("run.record")?;
        let points = spread(&ranges, 64);
        let ensemble = Ensemble::of_listed(&draft, columns(&ranges, &points))?;
        Ok(Self {
            ensemble: ensemble.watching(quantities)?,
            ranges,
            observer,
        })
    }

    fn trial(&self, ensemble: &Ensemble, outcome: &Outcome) -> Trial {
        let value = |index: usize| {
            let value = outcome
                .watched
                .get(index)
                .filter(|_| outcome.status != Status::Failed);
            value
                .copied()
                .filter(|own| own.is_finite())
                .unwrap_or(f64::NAN)
        };
        Trial {
            keys: ensemble.values(outcome.member).collect(),
            values: (0..self.ensemble.watched().len()).map(value).collect(),
        }
    }

    /// In lanes, where the model has them. Returns the sweep's warnings too.
    pub fn scan(&self, points: &[Vec<f64>]) -> Result<(Vec<Trial>, Vec<String>), AnalysisError> {
        let ensemble = self.ensemble.with_columns(columns(&self.ranges, points));
        let (mut all, mut warnings) = (Vec::new(), SweepWarnings::new(&ensemble));
        let mut unstopped = 0;
        let Ok(_) = ensemble.sweep_observed(0..ensemble.count(), self.observer, |outcome| {
            unstopped += u64::from(outcome.status == Status::Finished);
            warnings.record(outcome);
            all.push(self.trial(&ensemble, outcome));
            Ok::<(), Infallible>(())
        });
        let of_stops = (unstopped > 0 && ensemble.scene().has_stopping_event()).then(|| {
            format!(
                "{unstopped} of {} runs came to run.duration before an event stopped them, and count \
                 as they were then. If all should stop, lengthen it.",
                all.len()
            )
        });
        match self.observer.is_cancelled() {
            true => Err(AnalysisError::Cancelled),
            false => Ok((
                all,
                warnings
                    .finish(self.observer)
                    .into_iter()
                    .chain(of_stops)
                    .collect(),
            )),
        }
    }

    /// It has failed if the work is cancelled.
    pub fn run(&self, keys: &[f64]) -> Trial {
        let ensemble = self
            .ensemble
            .with_columns(columns(&self.ranges, &[keys.to_vec()]));
        let mut trial = Trial {
            keys: keys.to_vec(),
            values: vec![f64::NAN; ensemble.watched().len()],
        };
        let Ok(_) = ensemble.sweep_observed(0..1, &Unreported(self.observer), |outcome| {
            trial = self.trial(&ensemble, outcome);
            Ok::<(), Infallible>(())
        });
        trial
    }
}

/// It passes on a cancellation, but no progress.
struct Unreported<'a>(&'a dyn Observer);

impl Observer for Unreported<'_> {
    fn is_cancelled(&self) -> bool {
        self.0.is_cancelled()
    }
}

fn columns(ranges: &[Axis], points: &[Vec<f64>]) -> Vec<Axis> {
    let column = |(index, range): (usize, &Axis)| {
        let values = Spread::Column(points.iter().map(|point| point[index]).collect());
        Axis::new(range.key.clone(), points.len() as u64, false, values)
    };
    ranges.iter().enumerate().map(column).collect()
}

/// The shares of the ranges, at each of so many points. Those of one range are even. Those of
/// several are Roberts's sequence, which fills a box of any dimension evenly.
pub fn shares(ranges: usize, count: usize) -> impl Iterator<Item = Vec<f64>> {
    // The root of x^(ranges + 1) = x + 1.
    let root = (0..60).fold(2.0_f64, |x, _| (1.0 + x).powf(1.0 / (ranges + 1) as f64));
    (0..count).map(move |index| match ranges {
        1 => vec![index as f64 / (count - 1) as f64],
        _ => (1..=ranges)
            .map(|k| (0.5 + index as f64 * root.powi(-(k as i32))).fract())
            .collect(),
    })
}

/// The keys' values at these shares of their ranges.
pub fn at_shares(ranges: &[Axis], shares: &[f64]) -> Vec<f64> {
    ranges
        .iter()
        .zip(shares)
        .map(|(range, &share)| range.value_at(share))
        .collect()
}

pub fn spread(ranges: &[Axis], count: usize) -> Vec<Vec<f64>> {
    shares(ranges.len(), count)
        .map(|own| at_shares(ranges, &own))
        .collect()
}
