//! Arithmetic that serves one number or a vector of them, so that a formula is written once.
//!
//! On one machine both give the same bits: the scalar fuses its multiply-adds exactly where the
//! vector does.
//!
//! This crate is a part of `hooke`, and has no stable API of its own.
#![allow(missing_docs)]

mod aligned;
mod lanes;
mod level;
mod math;
mod scalar;
mod trig;

pub use aligned::Aligned;
pub use fearless_simd::{Simd, f64x2, f64x4, prelude};
pub use lanes::{Lanes, Vector};
pub use level::{Level, allowed_levels, every_level, level};
pub use math::{Arithmetic, Mask, Math, Number, SIXTEENTHS, lanes_in};
pub use scalar::{Scalar, Unfused};
pub use trig::{REACH, Reduced, Sines, sin_cos, sines_of_rounded};
