//! The one loop, and the steppers that it drives.
//!
//! `hooke` builds steppers of its own from these parts. They are not part of the stable API.
#![allow(missing_docs)]

mod atol;
pub(crate) mod checkpoint;
mod controller;
mod driver;
mod events;
pub mod expansion;
mod grid;
mod interpolant;
mod scheme;
mod step_size;
pub(crate) mod stepper;
mod system_stepper;
mod zero;

pub use atol::{AutomaticAtol, NOISE_TRIALS, Remedy};
pub use checkpoint::{Setup, partial_path};
pub use controller::StepController;
pub use driver::{Driver, DriverState, Halt};
pub(crate) use events::is_a_turn;
pub use events::{Conditions, Crossing, Enclosure, SAMPLES, Trigger};
pub use grid::{Batch, Grid};
pub use interpolant::{Interpolant, hermite, slope_terms};
pub use scheme::{STEPS_BETWEEN_INSPECTIONS, Shifted, may_never_finish};
pub use step_size::StepSize;
pub use stepper::{Settings, Span, StepRequest, Stepper, StepperState, disturbance, within};
pub use system_stepper::SystemStepper;
pub use zero::{ZeroSearch, clears_zero, narrow};

pub use crate::formula::{
    EmbeddedPair, Pair, RungeKutta, SCALAR, Splitting, SplittingStep, Step, Summation, Tableau,
    Tolerance, Trial, six_times_rk4_rate, taylor,
};
pub use crate::method::Algorithm;
