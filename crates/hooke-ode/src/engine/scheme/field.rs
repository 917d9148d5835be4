//! The real and the complex numbers, for the linear systems of implicit methods.

use std::ops::{Add, AddAssign, Div, Mul, MulAssign, Neg, Sub};

use faer::c64;
use faer::traits::ComplexField;

pub trait Field:
    ComplexField
    + Copy
    + Send
    + From<f64>
    + AddAssign
    + MulAssign
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
{
    fn conjugated(self) -> Self;

    fn inverse(self) -> Self;

    /// Its modulus, to within √2.
    fn size(self) -> f64;
}

impl Field for f64 {
    fn conjugated(self) -> Self {
        self
    }

    fn inverse(self) -> Self {
        1.0 / self
    }

    fn size(self) -> f64 {
        self.abs()
    }
}

impl Field for c64 {
    fn conjugated(self) -> Self {
        self.conj()
    }

    fn inverse(self) -> Self {
        self.conj() * (1.0 / self.norm_sqr())
    }

    fn size(self) -> f64 {
        self.re.abs() + self.im.abs()
    }
}
