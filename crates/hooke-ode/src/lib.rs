//! Integrators for systems of ordinary differential equations: explicit, geometric, implicit and
//! adaptive, all with dense output and events.
//!
//! # A closure
//!
//! ```
//! use hooke_ode::{Method, Solver, from_array_fn};
//!
//! let oscillator = from_array_fn(|_t, &[x, v]| [v, -x]);
//! let solver = Solver::new(Method::Dop853).rtol(1e-10);
//! let solution = solver.solve(oscillator, 0.0..10.0, &[1.0, 0.0])?;
//! let x = solution.at(2.5).unwrap()[0];
//! assert!((x - 2.5_f64.cos()).abs() < 1e-9);
//! # Ok::<(), hooke_ode::Error>(())
//! ```
//!
//! [`from_fn`] takes a closure on slices, [`try_from_fn`] one that can fail, and
//! [`from_acceleration`] one that the geometric methods can use.
//!
//! # A type of your own
//!
//! Implement [`System`] for y′ = f(t, y), or [`SecondOrder`] for q″ = a(t, q, q′).
//!
//! ```
//! use hooke_ode::{Event, Method, SecondOrder, Solver};
//!
//! struct Ball {
//!     gravity: f64,
//! }
//!
//! impl SecondOrder for Ball {
//!     fn acceleration(&self, _t: f64, _height: &[f64], _speed: &[f64], out: &mut [f64]) {
//!         out[0] = -self.gravity;
//!     }
//! }
//!
//! let method: Method = "verlet".parse()?;
//! let bounce = Event::new(|_t, y| y[0]).falling().set(|_t, y| y[1] *= -0.5);
//! let solver = Solver::new(method).dt(0.01).event(bounce);
//! let solution = solver.solve(Ball { gravity: 10.0 }, 0.0..2.2, &[5.0, 0.0])?;
//! assert_eq!(solution.events().len(), 2);
//! assert!((solution.events()[1].time - 2.0).abs() < 1e-9);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Solver::start`] gives an [`Integrator`] that goes step by step in constant memory, with the
//! same results, and can be saved in a [`Checkpoint`]. [`audit`] tells whether a derivative really
//! is a function of the state passed in.

mod audit;
#[allow(missing_docs)]
mod closures;
#[doc(hidden)]
pub mod engine;
mod error;
mod error_kind;
mod event;
mod expandable;
#[allow(missing_docs)]
mod formula;
mod integrator;
mod jacobian;
mod method;
mod record;
mod solution;
mod solver;
mod stability;
mod system;

pub use audit::{Verdict, audit};
pub use closures::{from_acceleration, from_array_fn, from_fn, try_from_fn, with_jacobian};
pub use engine::checkpoint::{Checkpoint, CheckpointError, Resumable};
pub use engine::stepper::Stats;
pub use error::Error;
pub use error_kind::ErrorKind;
pub use event::{Event, Firing};
pub use formula::Drag;
pub use integrator::Integrator;
pub use jacobian::{Jacobian, Sparsity};
pub use method::{Method, UnknownMethod};
pub use solution::Solution;
pub use solver::Solver;
pub use system::{SecondOrder, System};
