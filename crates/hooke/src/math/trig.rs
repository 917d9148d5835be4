//! Sine and cosine together, without branches, to two units in the last place.
//!
//! The angle is reduced by whole right angles to |r| ≤ π/4, with π/2 split into parts (Cody and Waite).
//! The polynomials there are the minimax ones of fdlibm.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2};

use super::Math;

/// Adding this rounds to a whole number, and leaves that number in the lowest bits.
const ROUNDER: f64 = 6_755_399_441_055_744.0;
/// Past this the short parts of π/2 no longer multiply exactly, and the standard library takes over.
const REACH: f64 = 1e6;
const FUSED_PARTS: [f64; 3] = [FRAC_PI_2, 6.123_233_995_736_766e-17, -1.497_384_904_859_169_8e-33];
const SHORT_PARTS: [f64; 4] = [
    1.570_796_326_734_125_6,
    6.077_100_506_303_966e-11,
    2.022_266_248_711_166_5e-21,
    8.478_427_660_368_9e-32,
];
const SINE: [f64; 6] = [
    -1.666_666_666_666_663_2e-1,
    8.333_333_333_322_49e-3,
    -1.984_126_982_985_795e-4,
    2.755_731_370_707_006_8e-6,
    -2.505_076_025_340_686_3e-8,
    1.589_690_995_211_55e-10,
];
const COSINE: [f64; 6] = [
    4.166_666_666_666_66e-2,
    -1.388_888_888_887_411e-3,
    2.480_158_728_947_673e-5,
    -2.755_731_435_139_066_3e-7,
    2.087_572_321_298_175e-9,
    -1.135_964_755_778_819_5e-11,
];

#[inline(always)]
pub(super) fn sin_cos<M: Math>(m: M, angle: M::N) -> (M::N, M::N) {
    let turns = m.mul_add(angle, m.splat(FRAC_2_PI), m.splat(ROUNDER));
    let count = turns - m.splat(ROUNDER);
    let mut r = angle;
    for &part in if m.is_fused() { &FUSED_PARTS[..] } else { &SHORT_PARTS[..] } {
        r = m.mul_add(count, m.splat(-part), r);
    }
    let z = r * r;
    let sin = m.mul_add(r * z, polynomial(m, z, SINE), r);
    let cos = m.mul_add(z, m.mul_add(z, polynomial(m, z, COSINE), m.splat(-0.5)), m.splat(1.0));
    let (sin, cos) = m.turn(sin, cos, turns);
    if m.any_beyond(angle, REACH) { mend_large_angles(m, angle, sin, cos) } else { (sin, cos) }
}

#[inline(always)]
fn polynomial<M: Math>(m: M, z: M::N, coefficients: [f64; 6]) -> M::N {
    let mut sum = m.splat(coefficients[5]);
    for k in (0..5).rev() {
        sum = m.mul_add(sum, z, m.splat(coefficients[k]));
    }
    sum
}

#[cold]
#[inline(never)]
fn mend_large_angles<M: Math>(m: M, angle: M::N, sin: M::N, cos: M::N) -> (M::N, M::N) {
    (
        m.each(angle, sin, |x, sin| if x.abs() > REACH { x.sin() } else { sin }),
        m.each(angle, cos, |x, cos| if x.abs() > REACH { x.cos() } else { cos }),
    )
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::math::{Scalar, Vector, every_level};

    #[test]
    fn it_is_within_two_ulps_for_any_angle_and_the_same_in_a_lane() {
        let spread = (0..20_000).map(|i| f64::from(i * 7 + 1).sin() * 10.0_f64.powi(i % 12 - 3));
        let near_zeros = (1..5000).map(|k| f64::from(k * 127) * FRAC_PI_2);
        let angles: Vec<f64> = spread.chain(near_zeros).chain([0.0, 1e-300, -1e22, 1e300]).collect();
        for level in every_level() {
            for &angle in &angles {
                let (alone, in_lane) = dispatch!(level, simd => {
                    let vector = Vector::<_, 2>(simd);
                    let mut angles = vector.splat(0.5);
                    angles.set(3, angle);
                    let (sin, cos) = vector.sin_cos(angles);
                    (Scalar(simd).sin_cos(angle), (sin.get(3), cos.get(3)))
                });
                assert_eq!(alone, in_lane, "{level:?} at {angle}");
                for (ours, exact) in [(alone.0, angle.sin()), (alone.1, angle.cos())] {
                    assert!(
                        ours.to_bits().abs_diff(exact.to_bits()) <= 2,
                        "{level:?} at {angle}: {ours}, not {exact}"
                    );
                }
            }
        }
    }
}
