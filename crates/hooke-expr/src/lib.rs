//! Arithmetic typed as text: constants in a scene, and formulas over the time and state.
//!
//! Text is parsed to a [`Syntax`], which a [`Builder`] expands to an [`Expression`] or to
//! [`Formulas`]. These join a [`graph::Graph`], where they are differentiated. Its terms are taken
//! out as [`Formulas`], which a [`Tape`] compiles for a hot loop.
//!
//! This crate is a part of `hooke`, and has no stable API of its own.
#![allow(missing_docs)]

mod algebra;
mod builder;
mod collect;
mod condition;
mod derive;
mod enclose;
mod expression;
mod formulas;
mod function;
mod functions_by_name;
pub mod graph;
mod instruction;
mod interval;
mod machine;
mod meaning;
mod operation;
mod parse;
mod phase;
mod series;
pub mod spelling;
mod switches;
pub mod symbolic;
mod table;
mod tape;
mod tape_code;
#[cfg(test)]
mod tests;
mod trace;
pub mod typeset;
mod wide;

pub use builder::Builder;
pub use enclose::Bounds;
pub use expression::Expression;
pub use formulas::Formulas;
pub use function::{Binary, Functions, Unary};
pub use interval::Interval;
pub use machine::{MachineCode, Tiered, VectorCode, compile_eagerly, compile_for_lanes};
pub use meaning::{Meaning, Scope, member_name};
pub use parse::{ExpressionError, Syntax, invalid_name_reason, words};
pub use phase::Cycle;
pub use series::Series;
pub use switches::{Feature, Held, Staircase};
pub use table::{Interpolation, Table};
pub use tape::Tape;
pub use tape_code::TapeCode;
pub use trace::{Recorder, Symbol, Trace};
