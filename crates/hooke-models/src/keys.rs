//! The keys that models of different kinds read.

use hooke_schema::format::figure;
use hooke_schema::key::{Allowed, Form, Key};
use hooke_schema::{Checked, Section};

pub(crate) static DAMPING: Key = Key::number(
    "damping",
    Allowed::NotNegative,
    "1/s",
    "Adds −damping × velocity to each acceleration.",
)
.or(0.0)
.slider(0.0, 5.0)
.titled("Damping");

/// A key that has one number for both directions, or a list of two.
pub(crate) fn pair(model: &Section, key: &'static Key) -> Checked<[f64; 2]> {
    let mut both = [0.0; 2];
    match model.optional_number(key) {
        Ok(_) => both.fill(model.number(key)?),
        Err(_) => model.per_part(key, None, &mut both)?,
    }
    Ok(both)
}

/// Of the `run` table.
pub static START_TIME: Key = Key::number(
    "start",
    Allowed::Any,
    "s",
    "The time at which the run starts.",
)
.or(0.0);

/// The time at which the run starts, for a model that is being read.
pub(crate) fn start_time(model: &Section) -> Checked<f64> {
    model
        .top()
        .table(&Key::new("run", Form::Other("a table"), ""))?
        .number(&START_TIME)
}

/// A key with its value, for `Pose::start_keys`.
pub type StartKey = (String, StartValue);

pub enum StartValue {
    Word(&'static str),
    Number(f64),
    List(Vec<f64>),
}

impl StartValue {
    /// As `Draft::set` takes it, to so many digits.
    pub fn spell(&self, digits: usize) -> String {
        match self {
            Self::Word(word) => (*word).to_owned(),
            Self::Number(value) => figure(*value, digits),
            Self::List(values) => {
                let figures: Vec<_> = values.iter().map(|&value| figure(value, digits)).collect();
                format!("[{}]", figures.join(", "))
            }
        }
    }
}

pub(crate) fn with_values(key: &str, values: &[f64]) -> StartKey {
    (key.to_owned(), StartValue::List(values.to_vec()))
}

pub(crate) fn with_value(key: &str, value: f64) -> StartKey {
    (key.to_owned(), StartValue::Number(value))
}

/// One 0 stands for all of them, at rest.
pub(crate) fn with_rates(key: &str, rates: &[f64]) -> StartKey {
    match rates.iter().all(|&rate| rate == 0.0) {
        true => with_value(key, 0.0),
        false => with_values(key, rates),
    }
}
