//! Three coordinates, of one particle or of a vector of them.

use glam::{DMat3, DVec3};
use hooke_simd::prelude::*;
use hooke_simd::{Arithmetic, Math, Scalar, f64x4};

/// Keeps the direction of a vector of no length finite.
pub const TINY: f64 = 1e-280;

#[inline(always)]
pub fn splat<M: Math>(m: M, vector: DVec3) -> [M::N; 3] {
    [m.splat(vector.x), m.splat(vector.y), m.splat(vector.z)]
}

#[inline(always)]
pub fn dot<M: Math>(m: M, a: [M::N; 3], b: [M::N; 3], start: f64) -> M::N {
    m.mul_add(
        a[2],
        b[2],
        m.mul_add(a[1], b[1], m.mul_add(a[0], b[0], m.splat(start))),
    )
}

#[inline(always)]
pub fn less<M: Math>(a: [M::N; 3], b: [M::N; 3]) -> [M::N; 3] {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

/// a + factor·b.
#[inline(always)]
pub fn moved<M: Math>(m: M, a: [M::N; 3], factor: M::N, b: [M::N; 3]) -> [M::N; 3] {
    [
        m.mul_add(factor, b[0], a[0]),
        m.mul_add(factor, b[1], a[1]),
        m.mul_add(factor, b[2], a[2]),
    ]
}

/// matrix·a + start.
#[inline(always)]
pub fn transformed<M: Math>(m: M, matrix: DMat3, a: [M::N; 3], start: DVec3) -> [M::N; 3] {
    let sum = moved(m, splat(m, start), a[0], splat(m, matrix.x_axis));
    let sum = moved(m, sum, a[1], splat(m, matrix.y_axis));
    moved(m, sum, a[2], splat(m, matrix.z_axis))
}

/// Three coordinates and a fourth number, which are one vector.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub struct Padded(pub [f64; 4]);

impl From<DVec3> for Padded {
    #[inline(always)]
    fn from(value: DVec3) -> Self {
        Self(value.extend(0.0).into())
    }
}

impl Padded {
    #[inline(always)]
    pub fn get(&self) -> DVec3 {
        DVec3::from_slice(&self.0)
    }

    /// It keeps the fourth number.
    #[inline(always)]
    pub fn set(&mut self, value: DVec3) {
        value.write_to_slice(&mut self.0);
    }

    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> f64x4<S> {
        load(simd, &self.0)
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, value: f64x4<S>) {
        self.0.copy_from_slice(value.as_slice());
    }
}

#[inline(always)]
pub fn load<S: Simd>(simd: S, numbers: &[f64; 4]) -> f64x4<S> {
    f64x4::from_slice(simd, numbers)
}

/// a·b + c, fused where that is quick.
#[inline(always)]
pub fn mul_add<S: Simd>(simd: S, a: f64x4<S>, b: f64x4<S>, c: f64x4<S>) -> f64x4<S> {
    if Scalar(simd).is_fused() {
        a.mul_add(b, c)
    } else {
        a * b + c
    }
}
