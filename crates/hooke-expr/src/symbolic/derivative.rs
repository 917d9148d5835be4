//! Derivatives, by the product rule and the chain rule.

use super::{Factor, Sum};

/// The slope of each function by each of its arguments, which are a and b.
const SLOPES: [(&str, &[&str]); 35] = [
    ("sin", &["cos(a)"]),
    ("cos", &["-sin(a)"]),
    ("tan", &["1/cos(a)^2"]),
    ("cot", &["-1/sin(a)^2"]),
    ("sec", &["sin(a)/cos(a)^2"]),
    ("csc", &["-cos(a)/sin(a)^2"]),
    ("asin", &["1/sqrt(1 - a^2)"]),
    ("acos", &["-1/sqrt(1 - a^2)"]),
    ("atan", &["1/(1 + a^2)"]),
    ("sinh", &["cosh(a)"]),
    ("cosh", &["sinh(a)"]),
    ("tanh", &["1/cosh(a)^2"]),
    ("sech", &["-sinh(a)/cosh(a)^2"]),
    ("asinh", &["1/sqrt(a^2 + 1)"]),
    ("acosh", &["1/sqrt(a^2 - 1)"]),
    ("atanh", &["1/(1 - a^2)"]),
    ("exp", &["exp(a)"]),
    ("expm1", &["exp(a)"]),
    ("ln", &["1/a"]),
    ("log1p", &["1/(1 + a)"]),
    ("log10", &["1/(a*ln(10))"]),
    ("log2", &["1/(a*ln(2))"]),
    ("cbrt", &["1/(3*cbrt(a)^2)"]),
    ("erf", &["2*exp(-a^2)/sqrt(pi)"]),
    ("abs", &["sign(a)"]),
    ("sign", &["0"]),
    ("floor", &["0"]),
    ("ceil", &["0"]),
    ("round", &["0"]),
    ("heaviside", &["0"]),
    ("atan2", &["b/(a^2 + b^2)", "-a/(a^2 + b^2)"]),
    ("pow", &["b*a^(b - 1)", "a^b*ln(a)"]),
    ("mod", &["1", "-floor(a/b)"]),
    ("min", &["heaviside(b - a)", "heaviside(a - b)"]),
    ("max", &["heaviside(a - b)", "heaviside(b - a)"]),
];

/// Gives the derivative of a name.
type Rule<'a> = &'a dyn Fn(&str) -> Sum;

impl Sum {
    /// None if it is too long, or needs the slope of a measured function.
    pub fn derivative(&self, of_name: Rule) -> Option<Self> {
        let mut all = Self::default();
        for term in &self.0 {
            for (factor, power) in &term.factors {
                let mut rest = term.clone();
                rest.number *= power;
                rest.multiply_by(factor, -1.0);
                all = all.plus(&Self(vec![rest]).times(&factor.derivative(of_name)?)?)?;
            }
        }
        Some(all.simplified())
    }

    pub fn slope(&self, name: &str) -> Option<Self> {
        self.derivative(&|own| Self::number(f64::from(own == name)))
    }
}

impl Factor {
    fn derivative(&self, of_name: Rule) -> Option<Sum> {
        let (name, arguments) = match self {
            Self::Name(name) => return Some(of_name(name)),
            Self::Bracket(inner) => return inner.derivative(of_name),
            Self::Condition(_) => return Some(Sum::default()),
            Self::Call(name, arguments) => (name, arguments),
        };
        let inner = arguments.iter().map(|own| own.derivative(of_name));
        let mut inner: Vec<Sum> = inner.collect::<Option<_>>()?;
        if inner.iter().all(Sum::is_zero) {
            return Some(Sum::default());
        } else if name == "if" {
            inner[0] = arguments[0].clone();
            return Some(Sum::call(name, inner));
        }
        let fits = |own: &&(&str, &[&str])| own.0 == name && own.1.len() == arguments.len();
        let argument = |name: &str| {
            let place = ["a", "b"].iter().position(|&own| own == name)?;
            arguments.get(place).cloned()
        };
        let mut pairs = SLOPES.iter().find(fits)?.1.iter().zip(&inner);
        pairs.try_fold(Sum::default(), |all, (slope, inner)| {
            all.plus(&Sum::parse(slope, &argument)?.times(inner)?)
        })
    }
}
