//! The `[[measure]]` tables: numbers that sum up a run.

use std::cell::RefCell;
use std::sync::Arc;

use hooke_expr::invalid_name_reason;
use hooke_models::meter::{Reading, Request, Wanted};
use hooke_schema::format::exact;
use hooke_schema::key::{Allowed, Form, Key};
use hooke_schema::{Checked, Section};

use super::Scene;
use crate::quantity::{Label, Resolver, Variable};

const MOST_MEASURES: usize = 100;

static NAME: Key = Key::new(
    "name",
    Form::Other("a name"),
    "What results call it. `run.record` can name it too.",
);
static KIND: Key = Key::new(
    "kind",
    Form::Word(&[
        "max",
        "min",
        "mean",
        "rms",
        "amplitude",
        "period",
        "lyapunov",
    ]),
    "What is worked out.",
);
static OF: Key = Key::new(
    "of",
    Form::Other("a quantity"),
    "What is measured. `lyapunov` takes none.",
)
.or_else("none");
static AFTER: Key =
    Key::number("after", Allowed::Any, "s", "The time from which it counts.").or_else("the start");
pub static MEASURE: Key = Key::new(
    "measure",
    Form::Tables(&[&NAME, &KIND, &OF, &AFTER]),
    "A number that sums up the run.",
);

/// In the order of `KIND`'s words. `lyapunov` follows them.
const STATISTICS: [Statistic; 6] = [
    Statistic::Max,
    Statistic::Min,
    Statistic::Mean,
    Statistic::Rms,
    Statistic::Amplitude,
    Statistic::Period,
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Statistic {
    Max,
    Min,
    Mean,
    Rms,
    Amplitude,
    Period,
}

impl Statistic {
    fn add_to(self, wanted: &mut Wanted) {
        wanted.least |= matches!(self, Self::Min | Self::Amplitude);
        wanted.greatest |= matches!(self, Self::Max | Self::Amplitude);
        wanted.integrals |= matches!(self, Self::Mean | Self::Rms | Self::Period);
        wanted.period |= self == Self::Period;
    }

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

#[derive(Clone, Copy, Debug)]
enum Source {
    /// With the place of its request.
    Meter(Statistic, usize),
    Exponent {
        after: f64,
    },
}

/// A scene's measures. Those of one quantity and one stretch of time share a meter.
#[derive(Clone, Debug, Default)]
pub struct Measures {
    pub labels: Arc<[Label]>,
    sources: Vec<Source>,
    pub requests: Vec<Request>,
    /// The parameters of each request's expression.
    pub derived: Vec<Vec<Variable>>,
}

impl Measures {
    /// `always` is a time before all others.
    pub(super) fn read(root: &Section, resolver: &Resolver, always: f64) -> Checked<Self> {
        root.limit(&MEASURE, MOST_MEASURES)?;
        let (mut all, mut labels) = (Self::default(), Vec::new());
        for table in root.tables(&MEASURE)? {
            let name = read_name(&table, resolver, &labels)?;
            let after = table.optional_number(&AFTER)?.unwrap_or(always);
            let (source, unit) = match STATISTICS.get(table.pick(&KIND)?) {
                Some(&statistic) => all.add_meter(&table, resolver, statistic, after)?,
                None if table.has(&OF) => {
                    return table.fault(&OF, "means nothing to `lyapunov`; leave it out");
                }
                None => (Source::Exponent { after }, "1/s"),
            };
            all.sources.push(source);
            labels.push(Label { name, unit });
        }
        all.labels = labels.into();
        Ok(all)
    }

    /// Returns the measure's unit too.
    fn add_meter(
        &mut self,
        table: &Section,
        resolver: &Resolver,
        statistic: Statistic,
        after: f64,
    ) -> Checked<(Source, &'static str)> {
        let Some(text) = table.text(&OF)? else {
            return table.fault(&OF, "is missing; give the quantity to measure, in quotes");
        };
        let derived = RefCell::default();
        let meaning = |name: &str| resolver.meaning_within_a_step(name, "a measure", &derived);
        let (expression, derived) = (table.expression(OF.name, &meaning)?, derived.take());
        let mut known = self.requests.iter().zip(&self.derived);
        let place = known.position(|(request, own)| {
            request.expression == expression && request.after == after && *own == derived
        });
        let place = place.unwrap_or_else(|| {
            self.derived.push(derived);
            self.requests.push(Request {
                expression,
                after,
                wanted: Wanted::default(),
            });
            self.requests.len() - 1
        });
        statistic.add_to(&mut self.requests[place].wanted);
        let unit = match statistic {
            Statistic::Period => "s",
            _ => resolver.unit(text.trim()),
        };
        Ok((Source::Meter(statistic, place), unit))
    }

    /// Whether a request's quantity follows from the polynomial of a step alone, as lanes need.
    pub fn is_plain(&self, request: usize) -> bool {
        self.derived[request].is_empty() && !self.requests[request].expression.can_hide_a_pulse()
    }

    pub fn has_exponent(&self) -> bool {
        let mut sources = self.sources.iter();
        sources.any(|source| matches!(source, Source::Exponent { .. }))
    }

    /// `exponent` gives the largest Lyapunov exponent from a time on.
    pub fn values(&self, readings: &[Reading], exponent: impl Fn(f64) -> f64) -> Vec<f64> {
        let value = |source: &Source| match *source {
            Source::Meter(statistic, place) => readings
                .get(place)
                .map_or(f64::NAN, |own| statistic.of(own)),
            Source::Exponent { after } => exponent(after),
        };
        self.sources.iter().map(value).collect()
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
            Source::Exponent { .. } => {
                "the run stopped before its `after`, or a run close by failed"
            }
        };
        format!(
            "the measure `{}` has no value: {why}.",
            self.labels[index].name
        )
    }
}

fn read_name(table: &Section, resolver: &Resolver, earlier: &[Label]) -> Checked<String> {
    let Some(name) = table.text(&NAME)?.map(str::trim) else {
        return table.mismatch(&NAME);
    };
    let is_taken = name == "status"
        || resolver.variable(name).is_some()
        || earlier.iter().any(|label| label.name == name);
    match invalid_name_reason(name).or(is_taken.then_some("is in the results already")) {
        Some(why) => table.fault(
            &NAME,
            format!("is `{name:.60}`, which {why}; choose another"),
        ),
        None => Ok(name.to_owned()),
    }
}

impl Scene {
    /// Holds the measures to the rest of the scene.
    pub(super) fn check_measures(&self, root: &Section) -> Checked<()> {
        let (end, direction) = (self.timing.end(), self.timing.direction);
        for (table, source) in root.tables(&MEASURE)?.iter().zip(&self.measuring.sources) {
            let after = table.optional_number(&AFTER)?;
            if after.is_some_and(|after| (end - after) * direction <= 0.0) {
                let complaint = format!(
                    "is not before the run's end, at {} s; make it earlier, or lengthen \
                     run.duration",
                    exact(end)
                );
                return table.fault(&AFTER, complaint);
            } else if let (Source::Exponent { .. }, Some(why)) = (source, self.discontinuity()) {
                let complaint = format!("is lyapunov, which needs a smooth motion, but {why}");
                return table.fault(&KIND, complaint);
            }
        }
        Ok(())
    }

    /// The names of its `[[measure]]` tables.
    pub fn measured_names(&self) -> impl Iterator<Item = &str> {
        self.measuring
            .labels
            .iter()
            .map(|label| label.name.as_str())
    }
}
