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
//! A [`Draft`] changes keys before the scene is checked. A [`Run`] stops at each row and event. For equations
//! written in Rust, see the `hooke-ode` crate.

// The modules that are excused from documentation are public only through `internal`.
mod advice;
#[allow(missing_docs)]
mod analysis;
#[allow(missing_docs)]
mod catalog;
#[allow(missing_docs)]
mod columns;
#[allow(missing_docs)]
mod compare;
mod ensemble;
#[allow(missing_docs)]
mod export;
mod models;
#[allow(missing_docs)]
mod pacer;
#[allow(missing_docs)]
mod picture;
#[cfg(feature = "plot")]
#[allow(missing_docs)]
mod plot;
mod race;
mod run;
mod scene;
pub mod schema;
mod simulation;
#[allow(missing_docs)]
mod watcher;

pub use analysis::{AnalysisError, Lyapunov, Peak, Poincare, Spectrum};
pub use catalog::Earthquake;
pub use ensemble::{Ensemble, Outcome};
pub use hooke_ode::{ErrorKind, Method, Stats};
pub use models::Energy;
pub use run::{Moment, Run, Status};
pub use scene::{BuiltIn, Draft, Link, Scene, SceneError};
pub use simulation::{Failure, Simulation, Snapshot};

/// What the `hooke` command and the lab share with this crate. It is not part of the stable API.
#[doc(hidden)]
pub mod internal {
    pub use hooke_ode::engine::{Crossing, Halt, Settings};

    pub use crate::analysis::theory::{Cycle, Stopwatch, Swing, Theory};
    pub use crate::analysis::{Arrow, Quantity, Readout};
    pub use crate::catalog::FEWEST_FITTED;
    pub use crate::columns::Columns;
    pub use crate::compare::{Entry, Ladder, Reference};
    pub use crate::export::{Cell, Format, Table, csv, write_obj};
    pub use crate::pacer::Pacer;
    pub use crate::picture::{Bounds, Frame, Handle, Look, Picture, Point, Role, Shape, Surface, gradient};
    #[cfg(feature = "plot")]
    pub use crate::plot::{Figure, ImageFormat, RunPlot, SweepPlot, work_precision};
    pub use crate::scene::plots::{Instrument, Plot};
    pub use crate::scene::solver::MOST_RACERS;
    pub use crate::scene::view::COLORS;
    pub use crate::watcher::Watcher;
    pub use hooke_expr::Expression;
    pub use hooke_expr::invalid_name_reason;
    pub use hooke_expr::spelling::suggest;
    pub use hooke_schema::format::exact;
    pub use hooke_schema::format::figure;
    pub use hooke_schema::format::quoted;
    pub use hooke_schema::format::round_step;
    pub use hooke_schema::key::Allowed;
    pub use hooke_schema::key::Control;
    pub use hooke_schema::key::Fallback;
    pub use hooke_schema::key::Form;
    pub use hooke_schema::key::Key;
    pub use hooke_schema::key::Setting;
    pub use hooke_schema::key::Variant;
}
