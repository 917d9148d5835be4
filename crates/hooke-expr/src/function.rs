//! The functions and operators of expressions.

use std::sync::Arc;

use hooke_simd::{Arithmetic, Math, Sines, sines_of_rounded};

use crate::table::{Lookup, Table};

/// What a formula needs beside arithmetic.
pub trait Functions<N> {
    /// The sine and the cosine.
    fn sines(&mut self, angle: N) -> (N, N);

    /// As `hooke_simd::sines_of_rounded`.
    fn sines_of_rounded(&mut self, angle: N) -> (N, N);

    fn unary(&mut self, function: Unary, x: N) -> N;

    fn binary(&mut self, function: Binary, a: N, b: N) -> N;

    fn look_up(&mut self, table: &Arc<Table>, lookup: Lookup, x: N) -> N;
}

impl<M: Math> Functions<M::N> for Sines<M> {
    #[inline(always)]
    fn sines(&mut self, angle: M::N) -> (M::N, M::N) {
        self.of(angle)
    }

    #[inline(always)]
    fn sines_of_rounded(&mut self, angle: M::N) -> (M::N, M::N) {
        sines_of_rounded(self.math(), angle)
    }

    #[inline(always)]
    fn unary(&mut self, function: Unary, x: M::N) -> M::N {
        self.math().each(x, x, |x, _| function.apply(x))
    }

    #[inline(always)]
    fn binary(&mut self, function: Binary, a: M::N, b: M::N) -> M::N {
        self.math().each(a, b, |a, b| function.apply(a, b))
    }

    #[inline(always)]
    fn look_up(&mut self, table: &Arc<Table>, lookup: Lookup, x: M::N) -> M::N {
        self.math().each(x, x, |x, _| table.look_up(lookup, x))
    }
}

macro_rules! unary {
    ($($variant:ident $name:literal $function:expr,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Unary {
            Negate,
            /// 1 above zero, and 0 elsewhere.
            Positive,
            $($variant,)*
        }

        impl Unary {
            pub const NAMED: &[(&str, Self)] = &[$(($name, Self::$variant)),*];

            #[inline]
            pub fn apply(self, x: f64) -> f64 {
                match self {
                    Self::Negate => -x,
                    Self::Positive => Binary::Less.apply(0.0, x),
                    $(Self::$variant => $function(x),)*
                }
            }
        }
    };
}

unary! {
    Sin "sin" f64::sin,
    Cos "cos" f64::cos,
    Tan "tan" f64::tan,
    Asin "asin" f64::asin,
    Acos "acos" f64::acos,
    Atan "atan" f64::atan,
    Sinh "sinh" f64::sinh,
    Cosh "cosh" f64::cosh,
    Tanh "tanh" f64::tanh,
    Exp "exp" f64::exp,
    Ln "ln" f64::ln,
    Sqrt "sqrt" f64::sqrt,
    Abs "abs" f64::abs,
    Sign "sign" sign,
    Floor "floor" f64::floor,
    Ceil "ceil" f64::ceil,
    Round "round" f64::round_ties_even,
    Cbrt "cbrt" f64::cbrt,
    Log10 "log10" f64::log10,
    Log2 "log2" f64::log2,
    Expm1 "expm1" f64::exp_m1,
    Log1p "log1p" f64::ln_1p,
    Erf "erf" libm::erf,
    Asinh "asinh" f64::asinh,
    Acosh "acosh" f64::acosh,
    Atanh "atanh" f64::atanh,
}

#[inline]
fn sign(x: f64) -> f64 {
    if x == 0.0 { 0.0 } else { x.signum() }
}

impl Unary {
    /// Each case stores its own result: one returned from all of them would go through the stack.
    #[inline(always)]
    pub fn apply_lanes<M: Arithmetic>(
        self,
        (m, functions): (M, &mut impl Functions<M::N>),
        x: M::N,
        out: &mut M::N,
    ) {
        match self {
            Self::Negate => *out = -x,
            Self::Abs => *out = m.abs(x),
            Self::Sqrt => *out = m.sqrt(x),
            Self::Sin | Self::Cos => {
                let (sin, cos) = functions.sines(x);
                *out = if self == Self::Sin { sin } else { cos };
            }
            _ => *out = functions.unary(self, x),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    Atan2,
    Min,
    Max,
    /// b where a is above zero, and zero elsewhere. Only derivatives have it.
    Gate,
    /// It has the sign of b.
    Mod,
    /// These give 1 or 0.
    Less,
    AtMost,
    Equal,
    And,
    Or,
    /// b where a is not zero, and zero elsewhere, whatever b is.
    When,
}

impl Binary {
    #[inline]
    pub fn apply(self, a: f64, b: f64) -> f64 {
        match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::Power if b == 2.0 => a * a,
            Self::Power => a.powf(b),
            Self::Atan2 => a.atan2(b),
            Self::Gate if a > 0.0 => b,
            Self::Gate => 0.0,
            Self::When | Self::And if a == 0.0 => 0.0,
            Self::Or if a != 0.0 && !a.is_nan() => 1.0,
            // What follows would hide a NaN.
            _ if a.is_nan() || b.is_nan() => f64::NAN,
            Self::Min => a.min(b),
            Self::Max => a.max(b),
            Self::Mod if a % b * b.signum() < 0.0 => a % b + b,
            Self::Mod => a % b,
            Self::Less => f64::from(a < b),
            Self::AtMost => f64::from(a <= b),
            Self::Equal => f64::from(a == b),
            Self::And | Self::Or => f64::from(b != 0.0),
            Self::When => b,
        }
    }

    #[inline(always)]
    pub fn apply_lanes<M: Arithmetic>(
        self,
        (m, functions): (M, &mut impl Functions<M::N>),
        [a, b]: [M::N; 2],
        out: &mut M::N,
    ) {
        match self {
            Self::Add => *out = a + b,
            Self::Subtract => *out = a - b,
            Self::Multiply => *out = a * b,
            Self::Divide => *out = a / b,
            Self::Gate => *out = m.where_positive(a, b),
            Self::When => {
                // The second term is zero, but passes on a NaN.
                let (size, zero, one) = (m.abs(a), m.splat(0.0), m.splat(1.0));
                *out = m.where_positive(size, b) - zero * m.min(one, size);
            }
            _ => *out = functions.binary(self, a, b),
        }
    }
}
