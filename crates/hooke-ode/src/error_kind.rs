//! The causes of failure.

use serde::{Deserialize, Serialize};

pub(crate) type BoxedError = Box<dyn std::error::Error + Send + Sync>;

/// The cause of an [`Error`](crate::Error). Its text names the cure.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The settings or the starting state cannot be used.
    #[error("{0}")]
    Invalid(#[serde(skip)] &'static str),
    /// A value stopped being finite.
    #[error("the state is no longer finite; take a smaller step, or an implicit method")]
    Diverged,
    /// The derivative is not finite at a state that was reached, or at any trial state past it.
    #[error("the derivative is not finite; the solution has left the equations' domain")]
    OutsideDomain,
    /// The step needed is too small to advance the time.
    #[error(
        "the step shrank to nothing; the solution has a singularity here, or the tolerance is too \
         tight"
    )]
    StepVanished,
    /// The steps stay so small that the end would never be reached.
    #[error(
        "the step stays too small ever to finish; the equations may chatter across a jump, or \
         need a larger atol"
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
    /// The event with this index sets a value beyond the bound that a model has on its state.
    #[error("event {0} set a value that is too large")]
    EventOutOfBounds(usize),
    /// The steps are as long as the motion allows, and the end is over 10¹³ of them away.
    #[error("the span is too long: its end is over 1e13 steps away; shorten it")]
    TooLong,
    /// The solution over an endless span has grown to 512 MiB, and no event has stopped it.
    #[error(
        "no event has stopped the endless span, and its solution has grown to 512 MiB; give the \
         span an end, or go step by step with `start`"
    )]
    NeverStopped,
}
