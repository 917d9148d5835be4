//! The panels around the view. They show the session, and answer with actions.

pub mod caption;
pub mod earthquakes;
pub mod energy;
mod formulas;
pub mod parameters;
mod plot;
mod sliders;
pub mod status;
pub mod toolbar;

use eframe::egui::{Grid, Ui};
use hooke::BuiltIn;
use hooke::internal::Look;

use crate::session::Change;

pub enum Action {
    TogglePlay,
    Step,
    Reset,
    SkipWaiting,
    AlwaysSkipWaiting(bool),
    Speed(f64),
    Look(Look),
    /// To the selected scene.
    Change(Vec<Change>),
    Open(BuiltIn),
}

impl Action {
    fn set(key: &str, value: impl ToString) -> Self {
        Self::Change(vec![(key.to_owned(), Some(value.to_string()))])
    }
}

/// A long list in two columns, so that none of it needs scrolling to.
fn two_columns<T>(ui: &mut Ui, items: &[T], mut show: impl FnMut(&mut Ui, &T)) {
    let rows = items.len().div_ceil(2);
    Grid::new("list").spacing([8.0, 2.0]).show(ui, |ui| {
        for row in 0..rows {
            items.iter().skip(row).step_by(rows).for_each(|item| show(ui, item));
            ui.end_row();
        }
    });
}
