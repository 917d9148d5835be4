//! Several SIMD vectors as one number. Independent vectors fill the wait for each other's results.

use std::ops::{Add, Div, Mul, Neg, Sub};

use fearless_simd::prelude::*;
#[cfg(target_arch = "x86_64")]
use fearless_simd::{Avx512, f64x8};

use crate::{Arithmetic, Mask, Math, Number, Scalar};

#[derive(Clone, Copy)]
pub struct Lanes<S: Simd, const K: usize>(pub [S::f64s; K]);

impl<S: Simd, const K: usize> Lanes<S, K> {
    pub const COUNT: usize = K * S::f64s::LEN;

    #[inline(always)]
    pub fn get(&self, lane: usize) -> f64 {
        self.0[lane / S::f64s::LEN][lane % S::f64s::LEN]
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, value: f64) {
        self.0[lane / S::f64s::LEN][lane % S::f64s::LEN] = value;
    }

    #[inline(always)]
    pub fn load(simd: S, numbers: &[f64]) -> Self {
        let mut lanes = Vector(simd).splat(0.0);
        for k in 0..K {
            lanes.0[k] = S::f64s::from_slice(simd, &numbers[k * S::f64s::LEN..][..S::f64s::LEN]);
        }
        lanes
    }

    #[inline(always)]
    pub fn store(self, numbers: &mut [f64]) {
        for k in 0..K {
            numbers[k * S::f64s::LEN..][..S::f64s::LEN].copy_from_slice(self.0[k].as_slice());
        }
    }

    /// One of its runs of `J` vectors.
    #[inline(always)]
    pub fn part<const J: usize>(&self, index: usize) -> Lanes<S, J> {
        Lanes(self.0.as_chunks().0[index])
    }

    #[inline(always)]
    pub fn set_part<const J: usize>(&mut self, index: usize, part: Lanes<S, J>) {
        self.0.as_chunks_mut().0[index] = part.0;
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

impl<S: Simd, const K: usize> Arithmetic for Vector<S, K> {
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
    fn sqrt(self, mut x: Self::N) -> Self::N {
        for k in 0..K {
            x.0[k] = x.0[k].sqrt();
        }
        x
    }

    #[inline(always)]
    fn min(self, mut a: Self::N, b: Self::N) -> Self::N {
        for k in 0..K {
            a.0[k] = a.0[k].min(b.0[k]);
        }
        a
    }

    #[inline(always)]
    fn max(self, mut a: Self::N, b: Self::N) -> Self::N {
        for k in 0..K {
            a.0[k] = a.0[k].max(b.0[k]);
        }
        a
    }

    #[inline(always)]
    fn where_positive(self, test: Self::N, mut value: Self::N) -> Self::N {
        for k in 0..K {
            value.0[k] = test.0[k]
                .simd_gt(0.0)
                .select(value.0[k], S::f64s::splat(self.0, 0.0));
        }
        value
    }
}

impl<S: Simd, const K: usize> Math for Vector<S, K> {
    const LANES: usize = Lanes::<S, K>::COUNT;

    #[inline(always)]
    fn at_most(self, a: Self::N, b: Self::N) -> Mask {
        let mut lanes = 0;
        for k in 0..K {
            lanes |= a.0[k].simd_le(b.0[k]).to_bitmask() << (k * S::f64s::LEN);
        }
        lanes
    }

    #[inline(always)]
    fn below(self, a: Self::N, b: Self::N) -> Mask {
        let mut lanes = 0;
        for k in 0..K {
            lanes |= a.0[k].simd_lt(b.0[k]).to_bitmask() << (k * S::f64s::LEN);
        }
        lanes
    }

    #[inline(always)]
    fn select(self, mask: Mask, mut a: Self::N, b: Self::N) -> Self::N {
        for k in 0..K {
            a.0[k] =
                S::mask64s::from_bitmask(self.0, mask >> (k * S::f64s::LEN)).select(a.0[k], b.0[k]);
        }
        a
    }

    #[inline(always)]
    fn less_nearest_whole(self, mut x: Self::N) -> Self::N {
        for k in 0..K {
            #[cfg(target_arch = "x86_64")]
            if let fearless_simd::Level::Avx512(avx512) = self.0.level() {
                let rest = reduce(avx512, f64x8::from_slice(avx512, x.0[k].as_slice()));
                x.0[k] = S::f64s::from_slice(self.0, rest.as_slice());
                continue;
            }
            x.0[k] = x.0[k] - x.0[k].round_ties_even();
        }
        x
    }

    #[inline(always)]
    fn any_positive(self, x: Self::N) -> bool {
        let mut is_any = false;
        for k in 0..K {
            is_any |= x.0[k].simd_gt(0.0).any_true();
        }
        is_any
    }

    #[inline(always)]
    fn inverse_sqrt(self, mut x: Self::N) -> Self::N {
        for k in 0..K {
            #[cfg(target_arch = "x86_64")]
            if let fearless_simd::Level::Avx512(avx512) = self.0.level() {
                let root =
                    refined_inverse_sqrt(avx512, f64x8::from_slice(avx512, x.0[k].as_slice()));
                x.0[k] = S::f64s::from_slice(self.0, root.as_slice());
                continue;
            }
            x.0[k] = x.0[k].sqrt().recip();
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
    fn gather_bits(self, mut set: Self::N, x: Self::N, pattern: f64) -> Self::N {
        for k in 0..K {
            set.0[0] =
                S::f64s::from_bits(set.0[0].to_bits() | (x.0[k].to_bits() ^ pattern.to_bits()));
        }
        set
    }

    #[inline(always)]
    fn are_only_low(self, set: Self::N, count: u32) -> bool {
        (set.0[0].to_bits() >> count).simd_eq(0).all_true()
    }

    #[inline(always)]
    fn sixteenths(self, bits: Self::N) -> (Self::N, Self::N) {
        let (mut sin, mut cos) = (bits, bits);
        for k in 0..K {
            #[cfg(target_arch = "x86_64")]
            if let fearless_simd::Level::Avx512(avx512) = self.0.level() {
                let bits = f64x8::from_slice(avx512, bits.0[k].as_slice());
                sin.0[k] = S::f64s::from_slice(self.0, look_up(avx512, bits, 0).as_slice());
                cos.0[k] = S::f64s::from_slice(self.0, look_up(avx512, bits, 4).as_slice());
                continue;
            }
            for lane in 0..S::f64s::LEN {
                (sin.0[k][lane], cos.0[k][lane]) = Scalar(self.0).sixteenths(bits.0[k][lane]);
            }
        }
        (sin, cos)
    }
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    /// Sixteen entries fit two registers, from which one instruction picks.
    #[inline(always)]
    fn look_up(avx512: Avx512, bits: f64x8<Avx512>, first: usize) -> f64x8<Avx512> {
        use std::arch::x86_64::{_mm512_castpd_si512, _mm512_permutex2var_pd};
        let low = f64x8::from_slice(avx512, &crate::math::SIXTEENTHS[first..first + 8]);
        let high = f64x8::from_slice(avx512, &crate::math::SIXTEENTHS[first + 8..first + 16]);
        _mm512_permutex2var_pd(low.into(), _mm512_castpd_si512(bits.into()), high.into())
            .simd_into(avx512)
    }
);

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn reduce(avx512: Avx512, x: f64x8<Avx512>) -> f64x8<Avx512> {
        use std::arch::x86_64::{_MM_FROUND_TO_NEAREST_INT, _mm512_reduce_pd};
        _mm512_reduce_pd::<_MM_FROUND_TO_NEAREST_INT>(x.into()).simd_into(avx512)
    }
);

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    /// Several times quicker than a root and a division. With e = 1 − xy² for the 14-bit guess y,
    /// the truth is y·(1 − e)^(−1/2), and the series up to e³ leaves less than 2⁻⁵³.
    #[inline(always)]
    fn refined_inverse_sqrt(avx512: Avx512, x: f64x8<Avx512>) -> f64x8<Avx512> {
        let y: f64x8<Avx512> = std::arch::x86_64::_mm512_rsqrt14_pd(x.into()).simd_into(avx512);
        let e = (x * y).mul_add(-y, 1.0);
        (y * e).mul_add(e.mul_add(e.mul_add(5.0 / 16.0, 3.0 / 8.0), 0.5), y)
    }
);
