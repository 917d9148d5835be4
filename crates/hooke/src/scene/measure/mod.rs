//! The `[[measure]]` tables: numbers that sum up a run.

mod read;

use std::sync::Arc;

use hooke_expr::Expression;
use hooke_models::meter::{Reading, Request};
use serde::{Deserialize, Serialize};

pub use self::read::MEASURE;
use super::Scene;
use crate::quantity::{Label, Variable};

/// `floquet` and orbits take a run for each number in the state.
pub const MOST_FOR_MULTIPLIERS: usize = 200;

/// What is worked out of a quantity, along a run or over an event's firings.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Statistic {
    Max,
    Min,
    Mean,
    Rms,
    Amplitude,
    Period,
}

impl Statistic {
    fn of(self, reading: &Reading) -> f64 {
        match self {
            Self::Max => reading.greatest,
            Self::Min => reading.least,
            Self::Mean => reading.mean,
            Self::Rms => reading.rms,
            Self::Amplitude => reading.greatest / 2.0 - reading.least / 2.0,
            Self::Period => reading.period,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum OfFirings {
    Count,
    First,
    Last,
    Rate,
    /// Their period is the mean interval.
    Statistic(Statistic),
}

#[derive(Clone, Copy, Debug)]
enum Source {
    /// With the place of its request.
    Meter(Statistic, usize),
    /// With the place of its tally.
    Firings(OfFirings, usize),
    /// With the requests of the quantity times the cosine, and times the sine.
    Amplitude([usize; 2]),
    Phase([usize; 2]),
    Exponent {
        after: f64,
    },
    Multiplier,
}

/// A quantity that is read where events fire.
#[derive(Clone, Debug)]
pub struct AtFirings {
    pub events: Vec<usize>,
    pub after: f64,
    pub expression: Expression,
    pub derived: Vec<Variable>,
    /// Whether each `atan2` in it keeps count of whole turns.
    pub is_unwrapped: bool,
}

/// Of the firings so far.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tally {
    count: f64,
    /// The time and the value at the first and at the last.
    ends: [[f64; 2]; 2],
    range: [f64; 2],
    sum: f64,
    squares: f64,
    /// The values of the expression's operations, at the last.
    pub operations: Vec<f64>,
}

impl Tally {
    pub fn add(&mut self, t: f64, value: f64) {
        if self.count == 0.0 {
            (self.ends[0], self.range) = ([t, value], [value; 2]);
        }
        self.ends[1] = [t, value];
        self.range = [self.range[0].min(value), self.range[1].max(value)];
        (self.count, self.sum) = (self.count + 1.0, self.sum + value);
        self.squares += value * value;
    }

    fn value(&self, wanted: OfFirings) -> f64 {
        let ([[start, first], [end, last]], mean) = (self.ends, self.sum / self.count);
        match wanted {
            OfFirings::Count => self.count,
            _ if mean.is_nan() => f64::NAN,
            OfFirings::First => first,
            OfFirings::Last => last,
            OfFirings::Rate => (last - first) / (end - start),
            OfFirings::Statistic(statistic) => statistic.of(&Reading {
                least: self.range[0],
                greatest: self.range[1],
                mean,
                rms: (self.squares / self.count).sqrt(),
                period: (end - start).abs() / (self.count - 1.0),
            }),
        }
    }
}

/// A scene's measures. Those of one quantity and one stretch of time share a meter.
#[derive(Clone, Debug, Default)]
pub struct Measures {
    pub labels: Arc<[Label]>,
    /// One for each label.
    sources: Vec<Source>,
    pub requests: Vec<Request>,
    /// The parameters of each request's expression.
    pub derived: Vec<Vec<Variable>>,
    /// For each request, the longest time that its meter may take at once.
    pub longest: Vec<f64>,
    pub at_firings: Vec<AtFirings>,
}

impl Measures {
    /// Whether a request's quantity follows from the polynomial of a step alone, as lanes need.
    pub fn is_plain(&self, request: usize) -> bool {
        self.derived[request].is_empty() && !self.requests[request].expression.can_hide_a_pulse()
    }

    pub fn has_exponent(&self) -> bool {
        let mut sources = self.sources.iter();
        sources.any(|source| matches!(source, Source::Exponent { .. }))
    }

    pub fn has_multiplier(&self) -> bool {
        let mut sources = self.sources.iter();
        sources.any(|source| matches!(source, Source::Multiplier))
    }

    /// Exponents and multipliers are NaN until they are filled in. A harmonic has its whole cycles
    /// only once the run `has_finished`.
    pub fn values(&self, readings: &[Reading], tallies: &[Tally], has_finished: bool) -> Vec<f64> {
        // The means of A·cos(ωt + φ) times cos(ωt) and sin(ωt) are A/2·cos φ and −A/2·sin φ.
        let parts = |[cosine, sine]: [usize; 2]| {
            has_finished.then_some([readings.get(cosine)?.mean, readings.get(sine)?.mean])
        };
        let value = |source: &Source| match *source {
            Source::Meter(statistic, place) => Some(statistic.of(readings.get(place)?)),
            Source::Firings(wanted, place) => Some(tallies.get(place)?.value(wanted)),
            Source::Amplitude(places) => parts(places).map(|[a, b]| 2.0 * a.hypot(b)),
            Source::Phase(places) => parts(places).map(|[a, b]| phase(a, -b)),
            Source::Exponent { .. } | Source::Multiplier => None,
        };
        let values = self.sources.iter().map(value);
        values.map(|own| own.unwrap_or(f64::NAN)).collect()
    }

    /// `exponent` gives the largest Lyapunov exponent from a time on.
    pub fn fill_exponents(&self, values: &mut [f64], exponent: impl Fn(f64) -> f64) {
        for (value, source) in values.iter_mut().zip(&self.sources) {
            if let Source::Exponent { after } = *source {
                *value = exponent(after);
            }
        }
    }

    pub fn fill_multiplier(&self, values: &mut [f64], modulus: f64) {
        for (value, source) in values.iter_mut().zip(&self.sources) {
            if let Source::Multiplier = source {
                *value = modulus;
            }
        }
    }

    /// Why a measure may have no value, and the cure.
    pub fn lack(&self, index: usize) -> String {
        let why = match self.sources[index] {
            Source::Meter(Statistic::Period, _) => {
                "its quantity does not swing one and a half times after its `after`; lengthen \
                 run.duration, or choose another quantity"
            }
            Source::Meter(..) => {
                "its quantity is not always a number, or the run stopped before its `after`"
            }
            Source::Firings(OfFirings::Rate | OfFirings::Statistic(Statistic::Period), _) => {
                "its event does not fire twice, or its quantity is no number then; check the \
                 event, or lengthen run.duration"
            }
            Source::Firings(..) => {
                "its event does not fire, or its quantity is no number then; check the event, or \
                 lengthen run.duration"
            }
            Source::Amplitude(_) | Source::Phase(_) => {
                "its quantity is not always a number, or the run stopped before its end"
            }
            Source::Exponent { .. } => {
                "the run stopped before its `after`, or a run close by failed"
            }
            Source::Multiplier => {
                "the run stopped before its end, an offset overflowed, or the end has no slope, as \
                 where bodies start in contact"
            }
        };
        format!(
            "the measure `{}` has no value: {why}.",
            self.labels[index].name
        )
    }
}

/// In (−π, π]. Opposition that is exact but for rounding is π, whichever side that falls on.
fn phase(along: f64, across: f64) -> f64 {
    let is_rounding = across.abs() <= -1e-9 * along;
    if is_rounding { 0.0 } else { across }.atan2(along)
}

impl Scene {
    /// The names of its `[[measure]]` tables' values. A `harmonic` has two.
    pub fn measured_names(&self) -> impl Iterator<Item = &str> {
        self.measuring
            .labels
            .iter()
            .map(|label| label.name.as_str())
    }
}
