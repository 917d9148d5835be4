//! Arithmetic that serves one number or a vector of them, so that physics is written once.
//!
//! On one machine both give the same bits: the scalar fuses its multiply-adds exactly where the vector does.

mod aligned;
mod lanes;
mod trig;

use std::ops::{Add, Div, Mul, Neg, Sub};

pub use aligned::Aligned;
use fearless_simd::{Level, Simd};
pub use lanes::{Lanes, Vector};
pub use trig::{Sines, sines_of_rounded};

pub trait Number:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self> + Neg<Output = Self>
{
}

impl Number for f64 {}

/// A kind of number, with the instructions that the machine has for it.
pub trait Math: Copy {
    type N: Number;

    fn is_fused(self) -> bool;

    fn splat(self, value: f64) -> Self::N;

    /// a·b + c.
    fn mul_add(self, a: Self::N, b: Self::N, c: Self::N) -> Self::N;

    fn abs(self, x: Self::N) -> Self::N;

    fn sqrt(self, x: Self::N) -> Self::N;

    fn min(self, a: Self::N, b: Self::N) -> Self::N;

    /// From −½ to ½, exactly. A tie goes to the even number.
    fn less_nearest_whole(self, x: Self::N) -> Self::N;

    /// `value` where `test` is above zero, and zero elsewhere.
    fn where_positive(self, test: Self::N, value: Self::N) -> Self::N;

    fn any_positive(self, x: Self::N) -> bool;

    /// For x above zero. A vector's may differ from a scalar's in the last bits.
    fn inverse_sqrt(self, x: Self::N) -> Self::N;

    /// Applies a function lane by lane.
    fn each(self, a: Self::N, b: Self::N, function: impl Fn(f64, f64) -> f64) -> Self::N;

    /// Adds the bits in which any lane of `x` differs from `pattern` to a set that only `are_only_low` reads.
    fn gather_bits(self, set: Self::N, x: Self::N, pattern: f64) -> Self::N;

    /// Whether all the gathered bits are among so many of the lowest.
    fn are_only_low(self, set: Self::N, count: u32) -> bool;

    /// The sine and cosine of as many sixteenths of a turn as the four lowest bits say.
    fn sixteenths(self, bits: Self::N) -> (Self::N, Self::N);

    #[inline(always)]
    fn sin_cos(self, angle: Self::N) -> (Self::N, Self::N) {
        Sines::new(self, true).of(angle)
    }
}

/// One `f64`, inside code compiled for the instruction set `S`.
#[derive(Clone, Copy)]
pub struct Scalar<S>(pub S);

impl<S: Simd> Math for Scalar<S> {
    type N = f64;

    #[inline(always)]
    fn is_fused(self) -> bool {
        has_fused_multiply_add(self.0.level())
    }

    #[inline(always)]
    fn splat(self, value: f64) -> f64 {
        value
    }

    #[inline(always)]
    fn mul_add(self, a: f64, b: f64, c: f64) -> f64 {
        if self.is_fused() { a.mul_add(b, c) } else { a * b + c }
    }

    #[inline(always)]
    fn abs(self, x: f64) -> f64 {
        x.abs()
    }

    #[inline(always)]
    fn sqrt(self, x: f64) -> f64 {
        x.sqrt()
    }

    #[inline(always)]
    fn min(self, a: f64, b: f64) -> f64 {
        if a < b { a } else { b }
    }

    #[inline(always)]
    fn less_nearest_whole(self, x: f64) -> f64 {
        x - x.round_ties_even()
    }

    #[inline(always)]
    fn where_positive(self, test: f64, value: f64) -> f64 {
        if test > 0.0 { value } else { 0.0 }
    }

    #[inline(always)]
    fn any_positive(self, x: f64) -> bool {
        x > 0.0
    }

    #[inline(always)]
    fn inverse_sqrt(self, x: f64) -> f64 {
        1.0 / x.sqrt()
    }

    #[inline(always)]
    fn each(self, a: f64, b: f64, function: impl Fn(f64, f64) -> f64) -> f64 {
        function(a, b)
    }

    #[inline(always)]
    fn gather_bits(self, set: f64, x: f64, pattern: f64) -> f64 {
        f64::from_bits(set.to_bits() | (x.to_bits() ^ pattern.to_bits()))
    }

    #[inline(always)]
    fn are_only_low(self, set: f64, count: u32) -> bool {
        set.to_bits() >> count == 0
    }

    #[inline(always)]
    fn sixteenths(self, bits: f64) -> (f64, f64) {
        let index = (bits.to_bits() & 15) as usize;
        (trig::SIXTEENTHS[index], trig::SIXTEENTHS[index + 4])
    }
}

#[inline(always)]
fn has_fused_multiply_add(level: Level) -> bool {
    match level {
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        Level::Avx2(_) | Level::Avx512(_) => true,
        #[cfg(target_arch = "aarch64")]
        Level::Neon(_) => true,
        _ => false,
    }
}

/// Every instruction set that this machine has, the portable one included.
#[cfg(test)]
pub fn every_level() -> Vec<Level> {
    let best = Level::new();
    #[allow(unused_mut)]
    let mut levels = vec![best, Level::fallback()];
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    levels.extend(
        [
            best.as_avx2().map(Level::Avx2),
            best.as_sse4_2().map(Level::Sse4_2),
            best.as_sse2().map(Level::Sse2),
        ]
        .into_iter()
        .flatten(),
    );
    levels
}
