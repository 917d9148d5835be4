//! Measurements of a motion.

mod arrows;
mod drive;
mod free_body;
mod late;
pub mod linear;
mod lyapunov;
mod modes;
pub mod monodromy;
mod poincare;
mod sampling;
pub mod scales;
#[allow(missing_docs)]
mod sound;
mod spectrum;
#[allow(missing_docs)]
mod spectrum_search;
#[allow(missing_docs)]
mod stopwatch;

pub use arrows::Arrow;
pub use drive::Drive;
pub use late::LateMeasures;
pub use lyapunov::{Growth, Lyapunov, with_tangents};
pub use modes::{Mode, Modes};
pub use monodromy::Seeds;
pub use poincare::Poincare;
pub use sound::{Recorder, Sound};
pub use spectrum::{Peak, Spectrum};
pub use spectrum_search::SpectrumSearch;
pub use stopwatch::Stopwatch;

use crate::{Failure, Quantity, Scene, SceneError};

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
    /// The scene is wrong.
    #[error(transparent)]
    Scene(#[from] SceneError),
    /// A search has found nothing. The text says what to try.
    #[error("{0}")]
    NotFound(String),
    /// Its observer cancelled it before it had anything.
    #[error("it was cancelled")]
    Cancelled,
}

pub fn refuse<T>(why: impl Into<String>) -> Result<T, AnalysisError> {
    Err(AnalysisError::Refused(why.into()))
}

impl Scene {
    /// Reads a name from its results, or an expression of them, of `t` and of its model's numbers.
    ///
    /// # Errors
    ///
    /// If the text has a mistake, or a name that the scene lacks.
    pub fn quantity(&self, text: &str) -> Result<Quantity, AnalysisError> {
        self.read_quantity(text)
            .map_err(|error| AnalysisError::Refused(error.message))
    }

    /// As `quantity`, with an error that names it.
    pub(crate) fn named_quantity(&self, text: &str) -> Result<Quantity, AnalysisError> {
        self.quantity(text).map_err(|error| {
            AnalysisError::Refused(format!("the quantity `{text:.60}` is wrong: {error}"))
        })
    }
}
