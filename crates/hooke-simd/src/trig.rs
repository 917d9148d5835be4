//! Sine and cosine together, without branches, to three units in the last place.
//!
//! The angle is reduced by whole sixteenths of a turn to |r| ≤ π/16, with π/8 split into parts
//! (Cody and Waite). Short polynomials in r then turn the tabulated sine and cosine of those
//! sixteenths.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_8};

use crate::{Arithmetic, Math};

/// Adding 1.5·2⁵² + 2¹⁹ rounds to a whole number, and leaves that number in the lowest bits.
const ROUNDER: f64 = 6_755_399_441_580_032.0;
/// A number from −2¹⁹ to 2¹⁹ changes no other bits of it, and so many sixteenths are within reach.
const COUNT_BITS: u32 = 20;
/// Past this the short parts of π/8 no longer multiply exactly, and the standard library takes
/// over.
pub const REACH: f64 = 4e5;
const FUSED_PARTS: [f64; 3] = [
    FRAC_PI_8,
    6.123_233_995_736_766e-17 / 4.0,
    -1.497_384_904_859_169_8e-33 / 4.0,
];
/// Of 33 bits each, but for the last.
const SHORT_PARTS: [f64; 4] = [
    1.570_796_326_734_125_6 / 4.0,
    6.077_100_506_303_966e-11 / 4.0,
    2.022_266_248_711_166_5e-21 / 4.0,
    8.478_427_660_368_9e-32 / 4.0,
];
/// Minimax fits in z = r² of (sin r/r − 1)/z and (cos r − 1)/z. They add errors of 5e-18 and 5e-17.
const SINE: [f64; 4] = [
    -0.166_666_666_666_662_8,
    0.008_333_333_332_359_952,
    -1.984_126_221_730_484_6e-4,
    2.753_378_386_509_538_5e-6,
];
const COSINE: [f64; 4] = [
    -0.499_999_999_999_957_53,
    0.041_666_666_655_960_694,
    -1.388_888_050_336_307_8e-3,
    2.477_570_032_138_302_7e-5,
];

/// Of any angle.
#[inline(always)]
pub fn sin_cos<M: Math>(m: M, angle: M::N) -> (M::N, M::N) {
    Sines::new(m, true).of(angle)
}

/// The sines and cosines of one computation.
///
/// A call for a large angle would, merely by being possible, push every live vector out of its
/// register. So a hot computation is first done for small angles only, and again in the rare case
/// that an angle was large.
pub struct Sines<M: Math> {
    m: M,
    allows_large_angles: bool,
    /// Gathering bits leaves the multipliers free.
    counts: M::N,
}

impl<M: Math> Sines<M> {
    #[inline(always)]
    pub fn new(m: M, allows_large_angles: bool) -> Self {
        Self {
            m,
            allows_large_angles,
            counts: m.splat(0.0),
        }
    }

    #[inline(always)]
    pub fn of(&mut self, angle: M::N) -> (M::N, M::N) {
        let reduced = Reduced::new(self.m, angle);
        self.counts = self.m.gather_bits(self.counts, reduced.rounded, ROUNDER);
        let (sin, cos) = reduced.turn(self.m, self.m.sixteenths(reduced.rounded));
        if self.allows_large_angles && !self.are_within_reach() {
            correct_large_angles(self.m, angle, sin, cos)
        } else {
            (sin, cos)
        }
    }

    #[inline(always)]
    pub fn math(&self) -> M {
        self.m
    }

    /// Whether every angle so far was within reach of the quick reduction.
    #[inline(always)]
    pub fn are_within_reach(&self) -> bool {
        self.m.are_only_low(self.counts, COUNT_BITS)
    }
}

/// An angle as whole sixteenths of a turn, plus r.
pub struct Reduced<M: Arithmetic> {
    /// A whole number, which has the sixteenths in its lowest bits.
    pub rounded: M::N,
    sin_r: M::N,
    cos_r_less_one: M::N,
}

impl<M: Arithmetic> Reduced<M> {
    /// For an angle within `REACH`.
    #[inline(always)]
    pub fn new(m: M, angle: M::N) -> Self {
        let rounded = m.mul_add(angle, m.splat(1.0 / FRAC_PI_8), m.splat(ROUNDER));
        let count = rounded - m.splat(ROUNDER);
        let mut r = angle;
        for &part in if m.is_fused() {
            &FUSED_PARTS[..]
        } else {
            &SHORT_PARTS[..]
        } {
            r = m.mul_add(count, m.splat(-part), r);
        }
        let z = r * r;
        Self {
            rounded,
            sin_r: m.mul_add(r * z, cubic(m, z, SINE), r),
            cos_r_less_one: z * cubic(m, z, COSINE),
        }
    }

    /// The angle's sine and cosine, from those of its sixteenths.
    #[inline(always)]
    pub fn turn(&self, m: M, (sin, cos): (M::N, M::N)) -> (M::N, M::N) {
        (
            m.mul_add(cos, self.sin_r, m.mul_add(sin, self.cos_r_less_one, sin)),
            m.mul_add(-sin, self.sin_r, m.mul_add(cos, self.cos_r_less_one, cos)),
        )
    }
}

/// Quicker than [`Sines::of`], and as good for an angle that is itself a rounded result: counting
/// it in sixteenths rounds it once more, and the rest is exact. It holds up to 8e14, where angles
/// are 7° apart.
#[inline(always)]
pub fn sines_of_rounded<M: Math>(m: M, angle: M::N) -> (M::N, M::N) {
    let sixteenths = angle * m.splat(4.0 * FRAC_2_PI);
    let rest = m.less_nearest_whole(sixteenths);
    let z = rest * rest;
    let slope = m.mul_add(
        cubic(m, z, const { in_sixteenths(SINE, FRAC_PI_8) }),
        z,
        m.splat(FRAC_PI_8),
    );
    let reduced = Reduced {
        rounded: sixteenths + m.splat(ROUNDER),
        sin_r: rest * slope,
        cos_r_less_one: z * cubic(m, z, const { in_sixteenths(COSINE, 1.0) }),
    };
    reduced.turn(m, m.sixteenths(reduced.rounded))
}

/// A fit's coefficients of z to z⁴, times `factor`, for r counted in sixteenths.
const fn in_sixteenths([a, b, c, d]: [f64; 4], factor: f64) -> [f64; 4] {
    let z = FRAC_PI_8 * FRAC_PI_8;
    [
        a * factor * z,
        b * factor * z * z,
        c * factor * z * z * z,
        d * factor * z * z * z * z,
    ]
}

#[inline(always)]
fn cubic<M: Arithmetic>(m: M, z: M::N, [a, b, c, d]: [f64; 4]) -> M::N {
    m.mul_add(
        m.mul_add(m.mul_add(m.splat(d), z, m.splat(c)), z, m.splat(b)),
        z,
        m.splat(a),
    )
}

#[cold]
#[inline(never)]
fn correct_large_angles<M: Math>(m: M, angle: M::N, sin: M::N, cos: M::N) -> (M::N, M::N) {
    (
        m.each(
            angle,
            sin,
            |x, sin| if x.abs() > REACH { x.sin() } else { sin },
        ),
        m.each(
            angle,
            cos,
            |x, cos| if x.abs() > REACH { x.cos() } else { cos },
        ),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Scalar, Vector, dispatch, every_level};

    #[test]
    fn the_quick_form_is_as_if_its_angle_were_rounded_again_and_the_same_in_a_lane() {
        // Half a unit in the last place, and the error of 8/π as a double.
        let rounding = 0.5 * f64::EPSILON + 6.2e-17;
        let spread = (0..50_000).map(|i| f64::from(i * 7 + 1).sin() * 10.0_f64.powi(i % 18 - 3));
        let angles: Vec<f64> = spread
            .chain((-64..64).map(|k| f64::from(k) * FRAC_PI_8 / 2.0))
            .collect();
        for level in every_level() {
            for &angle in &angles {
                let ((sin, cos), in_lane) = dispatch!(level, |simd| {
                    let vector = Vector::<_, 2>(simd);
                    let (sin, cos) = sines_of_rounded(vector, vector.splat(angle));
                    (
                        sines_of_rounded(Scalar(simd), angle),
                        (sin.get(3), cos.get(3)),
                    )
                });
                assert_eq!((sin, cos), in_lane, "{level:?} at {angle}");
                for (ours, exact) in [(sin, angle.sin()), (cos, angle.cos())] {
                    let most = rounding * angle.abs() + 3.0 * f64::EPSILON * exact.abs();
                    assert!(
                        (ours - exact).abs() <= most,
                        "{level:?} at {angle}: {ours}, not {exact}"
                    );
                }
            }
        }
    }

    #[test]
    fn it_is_within_three_ulps_for_any_angle_and_the_same_in_a_lane() {
        let spread = (0..100_000).map(|i| f64::from(i * 7 + 1).sin() * 10.0_f64.powi(i % 12 - 3));
        let near_zeros = (1..5000).map(|k| f64::from(k * 127) * 2.0 * FRAC_PI_8);
        let angles: Vec<f64> = spread
            .chain(near_zeros)
            .chain([0.0, 1e-300, -1e22, 1e300])
            .collect();
        for level in every_level() {
            for &angle in &angles {
                let (alone, in_lane) = dispatch!(level, |simd| {
                    let vector = Vector::<_, 2>(simd);
                    let mut angles = vector.splat(0.5);
                    angles.set(3, angle);
                    let (sin, cos) = sin_cos(vector, angles);
                    (sin_cos(Scalar(simd), angle), (sin.get(3), cos.get(3)))
                });
                assert_eq!(alone, in_lane, "{level:?} at {angle}");
                for (ours, exact) in [(alone.0, angle.sin()), (alone.1, angle.cos())] {
                    assert!(
                        ours.to_bits().abs_diff(exact.to_bits()) <= 3,
                        "{level:?} at {angle}: {ours}, not {exact}"
                    );
                }
            }
        }
    }
}
