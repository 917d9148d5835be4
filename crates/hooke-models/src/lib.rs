//! The physics. A [`Model`] knows its equations and its picture, and nothing of runs, ensembles or
//! analyses.
//!
//! This crate is a part of `hooke`, and has no stable API of its own.
#![allow(missing_docs)]

pub mod catalog;
mod constrained;
mod equations;
mod expansion;
mod facts;
mod free_body;
pub mod keys;
mod kinds;
pub mod lanes;
mod lattice;
mod layout;
mod mechanism;
pub mod meter;
mod model;
mod modes;
mod network;
mod passes;
#[warn(missing_docs)]
pub mod picture;
mod rods;
mod size;
pub mod stepper;
pub mod theory;

pub use facts::{EnergyForm, Facts, Links};
pub use free_body::{Force, FreeBody};
pub use kinds::{KINDS, TangentEquations};
pub use layout::{Family, Grid, Layout};
pub use model::{
    ACCURATE_TURN, Energy, Extent, Kind, Mode, Model, STABLE_TURN, Timescales, extensions,
};
pub use size::{Size, general_bytes};
