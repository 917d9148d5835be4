//! Why solving stopped short.

use std::fmt;

use crate::Solution;

pub(crate) type BoxedError = Box<dyn std::error::Error + Send + Sync>;

/// The cause of an [`Error`]. Its text names the cure.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The settings or the starting state cannot be used.
    #[error("{0}")]
    Invalid(&'static str),
    /// A value stopped being finite.
    #[error("the state is no longer finite; take a smaller step, or an implicit method")]
    Diverged,
    /// The derivative is not finite at a state that was reached, or at any trial state past it.
    #[error("the derivative is not finite; the solution has left the equations' domain")]
    OutsideDomain,
    /// The step needed is too small to advance the time.
    #[error("the step shrank to nothing; the solution has a singularity here, or the tolerance is too tight")]
    StepVanished,
    /// The steps stay so small that the end would never be reached.
    #[error(
        "the step stays too small ever to finish; the equations may chatter across a jump, or atol is too small"
    )]
    StepStaysTiny,
    /// As `StepStaysTiny`, because an explicit method is held back by its stability.
    #[error("the equations are stiff, and an explicit method would never finish; use radau5")]
    Stiff,
    /// The equations of an implicit step or kick could not be solved.
    #[error("the implicit equations of a step did not converge; take a smaller step")]
    NoConvergence,
    /// The event with this index fires ever faster, so that time cannot pass.
    #[error("event {0} piles up at one moment; stop the run before the intervals vanish")]
    EventsPileUp(usize),
    /// The event with this index has a condition, or sets a state, that is not a number.
    #[error("event {0} gave a value that is not a number")]
    EventNotANumber(usize),
    /// The closure of [`try_from_fn`](crate::try_from_fn) failed. Its error is the source.
    #[error("the derivative failed")]
    Derivative,
}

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
        let kind = if source.is_some() { ErrorKind::Derivative } else { kind };
        Self { kind, time, solved: None, source }
    }

    /// The cause.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The last time at which the state was good.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// The solution up to [`time`](Self::time), if [`Solver::solve`](crate::Solver::solve) got started.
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
