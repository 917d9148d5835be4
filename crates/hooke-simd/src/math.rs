//! What a formula may ask of its numbers.

use std::f64::consts::FRAC_1_SQRT_2;
use std::ops::{Add, Div, Mul, Neg, Sub};

/// A bit for each lane. A scalar has one lane.
pub type Mask = u64;

/// The lanes whose bits are set.
pub fn lanes_in(mask: Mask) -> impl Iterator<Item = usize> {
    let without_lowest = |mask: &Mask| Some(mask & mask.wrapping_sub(1));
    std::iter::successors(Some(mask), without_lowest)
        .take_while(|&mask| mask != 0)
        .map(|mask| mask.trailing_zeros() as usize)
}

pub trait Number:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
}

impl Number for f64 {}

/// A kind of number, with what can be done to it without a branch. A formula that asks for no more
/// can also be recorded, and compiled.
pub trait Arithmetic: Copy {
    type N: Number;

    fn is_fused(self) -> bool;

    fn splat(self, value: f64) -> Self::N;

    /// a·b + c.
    fn mul_add(self, a: Self::N, b: Self::N, c: Self::N) -> Self::N;

    fn abs(self, x: Self::N) -> Self::N;

    fn sqrt(self, x: Self::N) -> Self::N;

    fn min(self, a: Self::N, b: Self::N) -> Self::N;

    fn max(self, a: Self::N, b: Self::N) -> Self::N;

    /// `value` where `test` is above zero, and zero elsewhere.
    fn where_positive(self, test: Self::N, value: Self::N) -> Self::N;
}

/// A kind of number, with the instructions that the machine has for it.
pub trait Math: Arithmetic {
    const LANES: usize;
    /// Every lane's bit.
    const ALL: Mask = Mask::MAX >> (64 - Self::LANES);

    /// The lanes in which a ≤ b, which is false of NaN.
    fn at_most(self, a: Self::N, b: Self::N) -> Mask;

    /// The lanes in which a < b.
    fn below(self, a: Self::N, b: Self::N) -> Mask;

    /// `a` in the mask's lanes, and `b` in the others.
    fn select(self, mask: Mask, a: Self::N, b: Self::N) -> Self::N;

    /// The lanes in which no value is NaN or larger than `bound`.
    #[inline(always)]
    fn within(self, values: &[Self::N], bound: Self::N) -> Mask {
        // No early exit, so that it vectorises.
        let mut lanes = Self::ALL;
        for &value in values {
            lanes &= self.at_most(self.abs(value), bound);
        }
        lanes
    }

    /// From −½ to ½, exactly. A tie goes to the even number.
    fn less_nearest_whole(self, x: Self::N) -> Self::N;

    fn any_positive(self, x: Self::N) -> bool;

    /// For x above zero. A vector's may differ from a scalar's in the last bits.
    fn inverse_sqrt(self, x: Self::N) -> Self::N;

    /// Applies a function lane by lane.
    fn each(self, a: Self::N, b: Self::N, function: impl Fn(f64, f64) -> f64) -> Self::N;

    /// Adds the bits in which any lane of `x` differs from `pattern` to a set that only
    /// `are_only_low` reads.
    fn gather_bits(self, set: Self::N, x: Self::N, pattern: f64) -> Self::N;

    /// Whether all the gathered bits are among so many of the lowest.
    fn are_only_low(self, set: Self::N, count: u32) -> bool;

    /// The sine and cosine of as many sixteenths of a turn as the four lowest bits say.
    fn sixteenths(self, bits: Self::N) -> (Self::N, Self::N);
}

/// The sines of k·π/8, for a turn and a quarter, from which `Math::sixteenths` reads: the cosines
/// start at the fifth.
pub static SIXTEENTHS: [f64; 20] = {
    let (a, b, c) = (
        0.382_683_432_365_089_8,
        FRAC_1_SQRT_2,
        0.923_879_532_511_286_7,
    );
    [
        0.0, a, b, c, 1.0, c, b, a, 0.0, -a, -b, -c, -1.0, -c, -b, -a, 0.0, a, b, c,
    ]
};
