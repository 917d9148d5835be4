//! The coefficients. The tests in `tableau` hold every one of them to the order conditions.

mod classic;
mod dop853;
mod pairs;

pub use classic::{EULER, HEUN, MIDPOINT, RK4, STALE_MIDPOINT};
pub use dop853::DOP853;
pub use pairs::{BS3, CASH_KARP, DOPRI5, RKF45, TSIT5};
