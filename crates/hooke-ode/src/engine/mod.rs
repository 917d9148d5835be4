//! The loop and the steppers that it drives.
//!
//! This is the seam between `hooke-ode` and `hooke`, which brings steppers of its own. It is not part of
//! the stable API.
#![allow(missing_docs)]

pub(crate) mod adaptive;
mod controller;
mod crossings;
mod driver;
pub(crate) mod fixed;
mod grid;
mod interpolant;
pub(crate) mod plain;
mod root;
pub(crate) mod stepper;
mod stride;
mod watchdog;

pub(crate) use controller::Attempt;
pub use controller::{Controller, Tolerance};
pub use crossings::{Conditions, Crossing, Trigger};
pub use driver::{Driver, Halt};
pub use fixed::Step;
pub use grid::{Batch, Grid};
pub use interpolant::{Interpolant, hermite};
pub use plain::Plain;
pub use root::find_crossing;
pub use stepper::{Leg, Settings, Span, Stepper, within};
pub use stride::Stride;
pub use watchdog::is_worrying;

pub use crate::method::{MOST_KICK_ITERATIONS, Pair, Recipe, Splitting, Tableau, Trial};
