//! Arithmetic typed as text: constants in a scene, and formulas over the time and state.
//!
//! Text is parsed to an [`Expression`]. Expressions join a [`graph::Graph`], where they are
//! differentiated. Its terms are taken out as [`Formulas`], which a [`Tape`] compiles for a hot
//! loop.
//!
//! This crate is a part of `hooke`, and has no stable API of its own.
#![allow(missing_docs)]

mod algebra;
mod derive;
mod enclose;
mod expression;
mod formulas;
mod function;
pub mod graph;
mod instruction;
mod interval;
mod operation;
mod parse;
mod phase;
pub mod spelling;
mod tape;
#[cfg(test)]
mod tests;

pub use enclose::Bounds;
pub use expression::Expression;
pub use formulas::Formulas;
pub use function::Unary;
pub use interval::Interval;
pub use parse::{ExpressionError, Meaning, invalid_name_reason, words};
pub use tape::Tape;
