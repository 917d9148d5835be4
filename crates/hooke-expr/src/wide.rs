//! Evaluating with an exponent that cannot overflow, for a finite result with huge parts, as the
//! slope of 1/(1 + exp(−x/w)) has far from its step.

use std::f64::consts::LN_2;

use crate::function::{Binary, Unary};
use crate::operation::Operation;

/// mantissa · 2^exponent.
#[derive(Clone, Copy)]
struct Wide {
    mantissa: f64,
    exponent: f64,
}

/// A function whose argument is larger is its exponential alone.
const LARGE: f64 = 700.0;

impl Wide {
    fn new(mantissa: f64, exponent: f64) -> Self {
        let (mantissa, more) = libm::frexp(mantissa);
        let exponent = if mantissa == 0.0 {
            f64::MIN
        } else {
            exponent + f64::from(more)
        };
        Self { mantissa, exponent }
    }

    fn of(value: f64) -> Self {
        Self::new(value, 0.0)
    }

    fn exp(logarithm: f64) -> Self {
        let exponent = (logarithm / LN_2).round();
        match exponent.abs() < 1e15 {
            true => Self::new((logarithm - exponent * LN_2).exp(), exponent),
            false if exponent.is_finite() => Self::new(1.0, exponent.clamp(-1e300, 1e300)),
            false => Self::of(logarithm.exp()),
        }
    }

    fn value(self) -> f64 {
        self.scaled(0.0)
    }

    /// Its value over 2^exponent.
    fn scaled(self, exponent: f64) -> f64 {
        libm::ldexp(
            self.mantissa,
            (self.exponent - exponent).clamp(-5000.0, 5000.0) as i32,
        )
    }

    /// Whether an `f64` can hold it.
    fn is_ordinary(self) -> bool {
        self.mantissa == 0.0 || self.exponent.abs() < 1000.0
    }

    fn ln(self) -> f64 {
        self.mantissa.ln() + self.exponent * LN_2
    }

    fn times(self, factor: f64) -> Self {
        Self::new(self.mantissa * factor, self.exponent)
    }

    fn unary(self, function: Unary) -> Self {
        let x = self.value();
        match function {
            Unary::Negate => self.times(-1.0),
            Unary::Abs => self.times(self.mantissa.signum()),
            Unary::Exp if x.abs() > LARGE => Self::exp(x),
            Unary::Expm1 if x > LARGE => Self::exp(x),
            Unary::Cosh if x.abs() > LARGE => Self::exp(x.abs()).times(0.5),
            Unary::Sinh if x.abs() > LARGE => Self::exp(x.abs()).times(0.5 * x.signum()),
            _ if self.is_ordinary() => Self::of(function.apply(x)),
            Unary::Sqrt => Self::exp(self.ln() / 2.0),
            Unary::Ln => Self::of(self.ln()),
            Unary::Log1p if x > 1.0 => Self::of(self.ln()),
            Unary::Log2 | Unary::Log10 => Self::of(self.ln() * function.apply(2.0) / LN_2),
            _ => Self::of(function.apply(x)),
        }
    }

    fn binary(self, function: Binary, other: Self) -> Self {
        let (a, b, top) = (self, other, self.exponent.max(other.exponent));
        match function {
            Binary::Add | Binary::Subtract => {
                Self::new(function.apply(a.scaled(top), b.scaled(top)), top)
            }
            Binary::Multiply => Self::new(a.mantissa * b.mantissa, a.exponent + b.exponent),
            Binary::Divide => Self::new(a.mantissa / b.mantissa, a.exponent - b.exponent),
            Binary::When | Binary::Gate if function.apply(a.mantissa, 1.0) == 1.0 => b,
            Binary::Power if a.mantissa != 0.0 => {
                let (plain, sign) = (function.apply(a.value(), b.value()), a.mantissa.signum());
                match a.is_ordinary() && plain.is_normal() {
                    true => Self::of(plain),
                    false => Self::exp(b.value() * a.times(sign).ln()).times(sign.powf(b.value())),
                }
            }
            _ => Self::of(function.apply(a.value(), b.value())),
        }
    }
}

/// `values` are those of a plain evaluation. They are corrected, if any of them has overflowed.
pub(crate) fn evaluate_again(operations: &[Operation], values: &mut [f64]) {
    if !values.iter().any(|value| value.is_infinite()) {
        return;
    }
    let mut all: Vec<Wide> = Vec::with_capacity(values.len());
    for (operation, value) in operations.iter().zip(values) {
        let wide = match *operation {
            Operation::Unary(function, a) => all[a].unary(function),
            Operation::Binary(function, a, b) => all[a].binary(function, all[b]),
            _ => Wide::of(operation.apply(|a| Some(all[a].value())).unwrap_or(*value)),
        };
        *value = wide.value();
        all.push(wide);
    }
}
