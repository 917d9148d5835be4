//! Why solving stopped short.

use std::fmt;

use crate::error_kind::BoxedError;
use crate::{ErrorKind, Solution};

/// A failure to solve, with its time and the part that was solved.
#[derive(Debug)]
pub struct Error {
    kind: ErrorKind,
    time: f64,
    pub(crate) solved: Option<Box<Solution>>,
    source: Option<BoxedError>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, time: f64, source: Option<BoxedError>) -> Self {
        let kind = if source.is_some() {
            ErrorKind::Derivative
        } else {
            kind
        };
        Self {
            kind,
            time,
            solved: None,
            source,
        }
    }

    /// The cause.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The last time at which the state was good.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// The solution up to [`time`](Self::time), if [`Solver::solve`](crate::Solver::solve) got
    /// started.
    pub fn solved(&self) -> Option<&Solution> {
        self.solved.as_deref()
    }

    /// Takes the part that was solved.
    pub fn into_solved(self) -> Option<Solution> {
        self.solved.map(|solution| *solution)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            ErrorKind::Invalid(why) => f.write_str(why),
            kind => write!(f, "at t = {}, {kind}", self.time),
        }
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.source.as_deref().map(|source| source as _)
    }
}
