//! The functions that a text can call.

use std::ops::RangeInclusive;

use crate::function::{Binary, Unary};

#[derive(Clone, Copy, PartialEq)]
pub enum Function {
    Unary(Unary),
    /// One over a function.
    Reciprocal(Unary),
    Binary(Binary),
    /// Of two arguments or more.
    Extreme(Binary),
    Hypot,
    Clamp,
    Heaviside,
    If,
    Sum,
}

const OTHERS: [(&str, Function); 13] = [
    ("cot", Function::Reciprocal(Unary::Tan)),
    ("sec", Function::Reciprocal(Unary::Cos)),
    ("csc", Function::Reciprocal(Unary::Sin)),
    ("sech", Function::Reciprocal(Unary::Cosh)),
    ("atan2", Function::Binary(Binary::Atan2)),
    ("pow", Function::Binary(Binary::Power)),
    ("mod", Function::Binary(Binary::Mod)),
    ("min", Function::Extreme(Binary::Min)),
    ("max", Function::Extreme(Binary::Max)),
    ("hypot", Function::Hypot),
    ("clamp", Function::Clamp),
    ("heaviside", Function::Heaviside),
    ("if", Function::If),
];

/// NumPy's spellings, and those of textbooks.
const SPELLINGS: [(&str, &str); 20] = [
    ("arcsin", "asin"),
    ("arccos", "acos"),
    ("arctan", "atan"),
    ("arctan2", "atan2"),
    ("arcsinh", "asinh"),
    ("arccosh", "acosh"),
    ("arctanh", "atanh"),
    ("absolute", "abs"),
    ("fabs", "abs"),
    ("log", "ln"),
    ("power", "pow"),
    ("remainder", "mod"),
    ("minimum", "min"),
    ("maximum", "max"),
    ("clip", "clamp"),
    ("where", "if"),
    ("rint", "round"),
    ("sgn", "sign"),
    ("signum", "sign"),
    ("ceiling", "ceil"),
];

impl Function {
    fn all() -> impl Iterator<Item = (&'static str, Self)> {
        let unary = Unary::NAMED
            .iter()
            .map(|&(name, function)| (name, Self::Unary(function)));
        unary.chain(OTHERS).chain([("sum", Self::Sum)])
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        Self::all().map(|named| named.0)
    }

    pub fn usual_name(name: &str) -> &str {
        let spelling = SPELLINGS.iter().find(|other| other.0 == name);
        spelling.map_or(name, |other| other.1)
    }

    pub fn named(name: &str) -> Option<Self> {
        let name = Self::usual_name(name);
        Self::all()
            .find(|named| named.0 == name)
            .map(|named| named.1)
    }

    pub fn arguments(self) -> RangeInclusive<usize> {
        match self {
            Self::Unary(_) | Self::Reciprocal(_) => 1..=1,
            Self::Binary(_) => 2..=2,
            Self::Extreme(_) | Self::Hypot | Self::Sum => 2..=usize::MAX,
            Self::Heaviside => 1..=2,
            Self::Clamp | Self::If => 3..=3,
        }
    }
}
