//! Eigenvalues: all those of a small matrix, and the least few of a large one.
//!
//! This crate is a part of `hooke`, and has no stable API of its own. It stands apart so that
//! faer's generic code is compiled once.
#![allow(missing_docs)]

mod dense;
mod least;

pub use dense::{Pair, eigenpairs, symmetric_eigenpairs};
pub use faer::c64;
pub use least::{Operator, least_eigenpairs};
