//! The panels around the view. They show the session, and answer with actions.

pub mod caption;
pub mod energy;
pub mod parameters;
pub mod status;
pub mod toolbar;

use hooke::BuiltIn;

pub enum Action {
    TogglePlay,
    Step,
    Reset,
    Speed(f64),
    /// Sets a key of the selected scene, or takes it out.
    Change(String, Option<String>),
    Open(BuiltIn),
}

impl Action {
    fn set(key: &str, value: impl ToString) -> Self {
        Self::Change(key.to_owned(), Some(value.to_string()))
    }
}
