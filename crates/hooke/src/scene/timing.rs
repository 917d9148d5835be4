//! The `[run]` table: the stretch of time, and the rows written along it.

use std::sync::Arc;

use hooke_models::keys::START_TIME;
use hooke_schema::format::figure;
use hooke_schema::key::{Allowed, Form, Key};
use hooke_schema::node::Value;
use hooke_schema::{Checked, Section};

use crate::quantity::{Label, Record, Resolver};

const MOST_ROWS: f64 = 1e10;

static DURATION: Key = Key::number(
    "duration",
    Allowed::Positive,
    "s",
    "How long it runs. It may be an expression of the parameters. The last step is shortened to \
     land on the end.",
)
.or(10.0);
static BACKWARD: Key =
    Key::new("backward", Form::Flag, "Runs to start − duration.").or_else("false");
static SAMPLE: Key = Key::number(
    "sample",
    Allowed::Positive,
    "s",
    "The time between rows. Sampling never changes the motion.",
)
.or_else("duration / 1000");
static RECORD: Key = Key::new(
    "record",
    Form::Other("a list of quantities"),
    "The columns to write after `t`.",
)
.or_else("all");
pub static SEED: Key = Key::number(
    "seed",
    Allowed::Whole(0, 1 << 53),
    "",
    "Chooses the values of random `[[vary]]` tables.",
)
.or(0.0);
pub static RUN: Key = Key::new(
    "run",
    Form::Table(&[&START_TIME, &DURATION, &BACKWARD, &SAMPLE, &RECORD, &SEED]),
    "The time, and the rows written.",
);

#[derive(Clone, Debug)]
pub(crate) struct Timing {
    pub start: f64,
    pub duration: f64,
    pub direction: f64,
    pub sample: f64,
    pub is_duration_given: bool,
    pub is_sample_given: bool,
    pub(crate) record: Option<Arc<Record>>,
}

impl Timing {
    /// Without its record, which can name measures.
    pub fn read(root: &Section, resolver: &Resolver) -> Checked<Self> {
        let run = root.table(&RUN)?;
        let duration = match run.number(&DURATION) {
            Ok(plain) => plain,
            Err(_) => resolver
                .optional_number(&run, &DURATION)?
                .unwrap_or_default(),
        };
        let given_sample = run.optional_number(&SAMPLE)?;
        let timing = Self {
            start: run.number(&START_TIME)?,
            duration,
            direction: if run.flag(&BACKWARD)? { -1.0 } else { 1.0 },
            sample: given_sample.unwrap_or(duration / 1000.0),
            is_duration_given: run.has(&DURATION),
            is_sample_given: given_sample.is_some(),
            record: None,
        };
        if timing.direction < 0.0 && !resolver.model.facts().is_reversible {
            return run.fault(
                &BACKWARD,
                "cannot be true for this model: friction and impacts forget where a body came from",
            );
        } else if duration / timing.sample > MOST_ROWS && given_sample.is_some() {
            let least = figure(duration / MOST_ROWS, 3);
            return run.fault(
                &SAMPLE,
                format!("gives more than {MOST_ROWS:e} rows; make it at least {least}"),
            );
        } else if !timing.can_resolve(timing.sample) {
            let key = if given_sample.is_some() {
                &SAMPLE
            } else {
                &DURATION
            };
            return run.fault(
                key,
                "is too small to advance the clock; make it larger, or run.start nearer to 0",
            );
        }
        Ok(timing)
    }

    pub fn end(&self) -> f64 {
        self.start + self.direction * self.duration
    }

    /// Whether the clock can tell times this far apart, throughout the run.
    pub fn can_resolve(&self, interval: f64) -> bool {
        let latest = self.start.abs().max(self.end().abs());
        latest + interval / 4.0 > latest && interval.is_normal()
    }

    /// The time of row `index`. From the last row on, it is the end.
    pub fn row_time(&self, index: u64) -> f64 {
        let elapsed = index as f64 * self.sample;
        let rounding = 4.0 * f64::EPSILON * (self.start.abs() + self.duration)
            + 1e-9 * self.sample.min(self.duration);
        if index > 0 && elapsed >= self.duration - rounding {
            self.end()
        } else {
            self.start + self.direction * elapsed
        }
    }
}

/// At each comma that is in no brackets.
pub fn split_list(list: &str) -> impl Iterator<Item = &str> {
    let list = list.trim();
    let bare = list
        .strip_prefix('[')
        .and_then(|list| list.strip_suffix(']'));
    let mut depth = 0_isize;
    let is_separator = move |c| {
        depth += isize::from("([".contains(c)) - isize::from(")]".contains(c));
        c == ',' && depth == 0
    };
    bare.unwrap_or(list).split(is_separator).map(str::trim)
}

pub fn read_record(
    root: &Section,
    resolver: &Resolver,
    measures: &[Label],
) -> Checked<Option<Arc<Record>>> {
    let run = root.table(&RUN)?;
    if !run.has(&RECORD) {
        return Ok(None);
    }
    let node = run.node(RECORD.name);
    let items = if let Value::Text(_) = node.value {
        std::slice::from_ref(node)
    } else {
        run.list(&RECORD)?
    };
    let mut record = Record::default();
    for item in items {
        let Value::Text(list) = &item.value else {
            return run.mismatch(&RECORD);
        };
        // `--set run.record=[y0,v0]` arrives as one text.
        for text in split_list(list).filter(|&text| text != "t") {
            record.add(resolver, measures, text).or_else(|error| {
                let complaint = format!("is wrong at `{text:.60}`: {}", error.message);
                run.fault_at(RECORD.name, item, complaint)
            })?;
        }
    }
    Ok(Some(Arc::new(record)))
}
