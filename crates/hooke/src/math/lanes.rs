//! Several SIMD vectors as one number. Independent vectors fill the wait for each other's results.

use std::ops::{Add, Div, Mul, Neg, Sub};

use fearless_simd::prelude::*;

use super::{Math, Number, Scalar};

#[derive(Clone, Copy)]
pub struct Lanes<S: Simd, const K: usize>(pub [S::f64s; K]);

impl<S: Simd, const K: usize> Lanes<S, K> {
    pub const COUNT: usize = K * S::f64s::LEN;

    #[inline(always)]
    pub fn get(&self, lane: usize) -> f64 {
        self.0[lane / S::f64s::LEN][lane % S::f64s::LEN]
    }

    /// A bit for each lane in which `self` is at most `other`. NaN is not.
    #[inline(always)]
    pub fn at_most(self, other: Self) -> u64 {
        let mut lanes = 0;
        for k in 0..K {
            lanes |= self.0[k].simd_le(other.0[k]).to_bitmask() << (k * S::f64s::LEN);
        }
        lanes
    }

    /// Takes the lanes whose bits are set from `other`.
    #[inline(always)]
    pub fn take(&mut self, lanes: u64, other: Self) {
        for k in 0..K {
            let mask = S::mask64s::from_bitmask(other.0[k].token(), lanes >> (k * S::f64s::LEN));
            self.0[k] = mask.select(other.0[k], self.0[k]);
        }
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, value: f64) {
        self.0[lane / S::f64s::LEN][lane % S::f64s::LEN] = value;
    }
}

// Plain loops throughout: a closure that is not inlined would lose the instruction set.
macro_rules! operator {
    ($($trait:ident $method:ident),*) => {$(
        impl<S: Simd, const K: usize> $trait for Lanes<S, K> {
            type Output = Self;

            #[inline(always)]
            fn $method(mut self, other: Self) -> Self {
                for k in 0..K {
                    self.0[k] = $trait::$method(self.0[k], other.0[k]);
                }
                self
            }
        }
    )*};
}

operator!(Add add, Sub sub, Mul mul, Div div);

impl<S: Simd, const K: usize> Neg for Lanes<S, K> {
    type Output = Self;

    #[inline(always)]
    fn neg(mut self) -> Self {
        for k in 0..K {
            self.0[k] = -self.0[k];
        }
        self
    }
}

impl<S: Simd, const K: usize> Number for Lanes<S, K> {}

#[derive(Clone, Copy)]
pub struct Vector<S, const K: usize>(pub S);

impl<S: Simd, const K: usize> Math for Vector<S, K> {
    type N = Lanes<S, K>;

    #[inline(always)]
    fn is_fused(self) -> bool {
        Scalar(self.0).is_fused()
    }

    #[inline(always)]
    fn splat(self, value: f64) -> Self::N {
        Lanes([S::f64s::splat(self.0, value); K])
    }

    #[inline(always)]
    fn mul_add(self, mut a: Self::N, b: Self::N, c: Self::N) -> Self::N {
        if !self.is_fused() {
            return a * b + c;
        }
        for k in 0..K {
            a.0[k] = a.0[k].mul_add(b.0[k], c.0[k]);
        }
        a
    }

    #[inline(always)]
    fn abs(self, mut x: Self::N) -> Self::N {
        for k in 0..K {
            x.0[k] = x.0[k].abs();
        }
        x
    }

    #[inline(always)]
    fn each(self, mut a: Self::N, b: Self::N, function: impl Fn(f64, f64) -> f64) -> Self::N {
        for lane in 0..Self::N::COUNT {
            a.set(lane, function(a.get(lane), b.get(lane)));
        }
        a
    }

    #[inline(always)]
    fn any_beyond(self, x: Self::N, limit: f64) -> bool {
        let mut beyond = x.0[0].abs().simd_gt(limit);
        for k in 1..K {
            beyond |= x.0[k].abs().simd_gt(limit);
        }
        beyond.any_true()
    }

    #[inline(always)]
    fn turn(self, mut sin: Self::N, mut cos: Self::N, turns: Self::N) -> (Self::N, Self::N) {
        const SIGN: u64 = 1 << 63;
        for k in 0..K {
            let turns = turns.0[k].to_bits();
            let is_even = (turns & 1).simd_eq(0);
            let (s, c) = (is_even.select(sin.0[k], cos.0[k]), is_even.select(cos.0[k], -sin.0[k]));
            let flip = (turns << 62) & SIGN;
            sin.0[k] = S::f64s::from_bits(s.to_bits() ^ flip);
            cos.0[k] = S::f64s::from_bits(c.to_bits() ^ flip);
        }
        (sin, cos)
    }
}
