//! Measurements of a motion.

mod arrows;
mod lyapunov;
mod poincare;
mod quantity;
mod spectrum;
pub mod theory;

pub use arrows::Arrow;
pub use lyapunov::Lyapunov;
pub use poincare::Poincare;
pub use quantity::{Quantity, Readout};
pub use spectrum::{Peak, Spectrum};

use crate::Failure;

/// Why an analysis has no result.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum AnalysisError {
    /// It does not suit the scene, or the quantity is wrong. The text says why.
    #[error("{0}")]
    Refused(String),
    /// The simulation failed.
    #[error(transparent)]
    Failed(#[from] Failure),
}
