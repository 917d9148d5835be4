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
.slider(0.0, 5.0);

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

/// A key with a value for each part, for `Pose::start_keys`.
pub(crate) fn with_values(key: &str, values: &[f64]) -> (String, String) {
    let figures: Vec<_> = values.iter().map(|&value| figure(value, 9)).collect();
    (key.to_owned(), format!("[{}]", figures.join(", ")))
}

/// As `with_values`, for one number.
pub(crate) fn with_value(key: &str, value: f64) -> (String, String) {
    (key.to_owned(), figure(value, 9))
}
