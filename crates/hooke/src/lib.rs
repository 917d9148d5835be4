//! Mechanics scenes under any integrator: the library behind the `hooke` command and its lab.
//!
//! ```
//! use hooke::{Scene, Simulation};
//!
//! let scene = Scene::parse(r#"
//!     [model]
//!     kind = "string"
//!     beads = 50
//!     start = { shape = "pluck", at = 0.2, height = 0.1 }
//! "#)?;
//! let mut simulation = Simulation::new(&scene);
//! simulation.advance_to(0.5)?;
//! println!("the middle bead is at {} m", simulation.position()[25]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A [`Draft`] changes keys before the scene is checked. A [`Run`] stops at each row and event. An
//! [`Ensemble`] sweeps, and [`export`] writes results. For equations written in Rust, see the
//! `hooke-ode` crate.
// Some results are read only by their figures.
#![cfg_attr(not(feature = "plot"), allow(dead_code))]

mod analysis;
mod checkpoint;
pub mod compare;
#[allow(missing_docs)]
mod derivation;
mod ensemble;
pub mod export;
mod find;
mod fit;
#[doc(hidden)]
#[allow(missing_docs)]
pub mod internal;
mod measurements;
mod memory;
mod observer;
mod orbit;
#[allow(missing_docs)]
mod pacer;
mod paths;
#[cfg(feature = "plot")]
pub mod plot;
mod quantity;
mod reference;
mod run;
mod scene;
pub mod schema;
mod simulation;
mod stability;
mod statistics;
mod trace;

pub use analysis::{AnalysisError, Arrow, Lyapunov, Mode, Modes, Peak, Poincare, Sound, Spectrum};
pub use checkpoint::CheckpointFile;
pub use ensemble::{Carry, Ensemble, Outcome, OverTime, Section, Sweep, SweepWarnings};
pub use find::{Goal, KeyRange, Search, Solution};
pub use fit::{Estimate, Fit};
#[doc(inline)]
pub use hooke_models::{Energy, Force, catalog::Earthquake, picture};
#[doc(inline)]
pub use hooke_ode::engine::{Crossing, Halt};
pub use hooke_ode::{Checkpoint, CheckpointError, ErrorKind, Method, Resumable, Stats};
pub use measurements::{DataColumns, Measurements};
pub use observer::Observer;
pub use orbit::{Orbit, Stability};
pub use quantity::{Columns, Quantity};
pub use run::{Moment, Run, Status};
pub use scene::{BuiltIn, Draft, Link, Scene, SceneError};
pub use simulation::{Failure, Readout, Simulation, Snapshot};
pub use statistics::Statistics;
