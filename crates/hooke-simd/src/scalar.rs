//! One number, with the arithmetic of a lane.

use fearless_simd::Simd;

use crate::math::{Arithmetic, Mask, Math, SIXTEENTHS};

/// Whether code may use the processor's fused multiply-add.
pub trait Fusing: Copy {
    fn is_fused(self) -> bool;
}

impl<S: Simd> Fusing for S {
    #[inline(always)]
    fn is_fused(self) -> bool {
        match self.level() {
            #[cfg(target_arch = "x86_64")]
            fearless_simd::Level::Avx2(_) | fearless_simd::Level::Avx512(_) => true,
            #[cfg(target_arch = "aarch64")]
            fearless_simd::Level::Neon(_) => true,
            _ => false,
        }
    }
}

/// In place of an instruction set, for code outside `dispatch!`.
#[derive(Clone, Copy)]
pub struct Unfused;

impl Fusing for Unfused {
    #[inline(always)]
    fn is_fused(self) -> bool {
        false
    }
}

/// One `f64`, inside code compiled for the instruction set `S`.
#[derive(Clone, Copy)]
pub struct Scalar<S>(pub S);

impl<S: Fusing> Arithmetic for Scalar<S> {
    type N = f64;

    #[inline(always)]
    fn is_fused(self) -> bool {
        self.0.is_fused()
    }

    #[inline(always)]
    fn splat(self, value: f64) -> f64 {
        value
    }

    #[inline(always)]
    fn mul_add(self, a: f64, b: f64, c: f64) -> f64 {
        if self.is_fused() {
            a.mul_add(b, c)
        } else {
            a * b + c
        }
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
    fn max(self, a: f64, b: f64) -> f64 {
        if a > b { a } else { b }
    }

    #[inline(always)]
    fn where_positive(self, test: f64, value: f64) -> f64 {
        if test > 0.0 { value } else { 0.0 }
    }
}

impl<S: Fusing> Math for Scalar<S> {
    const LANES: usize = 1;

    #[inline(always)]
    fn at_most(self, a: f64, b: f64) -> Mask {
        Mask::from(a <= b)
    }

    #[inline(always)]
    fn below(self, a: f64, b: f64) -> Mask {
        Mask::from(a < b)
    }

    #[inline(always)]
    fn select(self, mask: Mask, a: f64, b: f64) -> f64 {
        if mask & 1 == 1 { a } else { b }
    }

    #[inline(always)]
    fn less_nearest_whole(self, x: f64) -> f64 {
        x - x.round_ties_even()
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
        (SIXTEENTHS[index], SIXTEENTHS[index + 4])
    }
}
