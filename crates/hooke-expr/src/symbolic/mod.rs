//! Algebra on expressions with their names kept, for equations that people read. The graph, which
//! runs them, has lost the names and orders its arithmetic for speed.

mod derivative;
mod text;
mod trigonometry;

use crate::function::Binary;
use crate::functions_by_name::Function;
use crate::parse::{Syntax, Tree};

/// Nobody would read more. A result that needs more is `None`.
const MOST_TERMS: usize = 400;
const HIGHEST_EXPANDED: f64 = 4.0;

/// In the order in which a product has them.
#[derive(Clone, Debug, PartialEq, PartialOrd)]
enum Factor {
    Name(String),
    /// What stands under a power that cannot be multiplied out.
    Bracket(Sum),
    Call(String, Vec<Sum>),
    /// As it was typed. Its slope is zero.
    Condition(String),
}

#[derive(Clone, Debug, PartialEq, PartialOrd)]
struct Term {
    /// Sorted, each with its power.
    factors: Vec<(Factor, f64)>,
    number: f64,
}

/// An expression, multiplied out. No two of its terms have the same factors.
#[derive(Clone, Debug, Default, PartialEq, PartialOrd)]
pub struct Sum(Vec<Term>);

impl Term {
    fn multiply_by(&mut self, factor: &Factor, power: f64) {
        let place = self.factors.partition_point(|own| own.0 < *factor);
        match self.factors.get_mut(place).filter(|own| own.0 == *factor) {
            Some(own) => own.1 += power,
            None => self.factors.insert(place, (factor.clone(), power)),
        }
        self.factors.retain(|own| own.1 != 0.0);
    }

    fn expanded(mut self) -> Option<Sum> {
        let is_due = |(factor, power): &(Factor, f64)| {
            matches!(factor, Factor::Bracket(_))
                && power.fract() == 0.0
                && (1.0..=HIGHEST_EXPANDED).contains(power)
        };
        let due = self.factors.iter().position(is_due);
        match due.map(|place| self.factors.remove(place)) {
            Some((Factor::Bracket(inner), power)) => {
                (0..power as usize).try_fold(self.expanded()?, |all, _| all.times(&inner))
            }
            _ => Some(Sum(vec![self])),
        }
    }
}

impl Sum {
    pub fn number(number: f64) -> Self {
        let factors = Vec::new();
        Self(Vec::from_iter(
            (number != 0.0).then_some(Term { factors, number }),
        ))
    }

    pub fn name(name: &str) -> Self {
        Self::of(Factor::Name(name.to_owned()))
    }

    fn of(factor: Factor) -> Self {
        Self(vec![Term {
            factors: vec![(factor, 1.0)],
            number: 1.0,
        }])
    }

    fn call(name: &str, arguments: Vec<Self>) -> Self {
        Self::of(Factor::Call(name.to_owned(), arguments))
    }

    /// `definition` gives what is to stand for a name. None if the text has a mistake or a family.
    pub fn parse(text: &str, definition: &dyn Fn(&str) -> Option<Self>) -> Option<Self> {
        let tree = Syntax::parse(text, false).ok()?.root;
        Some(Self::read(&tree, definition)?.simplified())
    }

    fn read(tree: &Tree, definition: &dyn Fn(&str) -> Option<Self>) -> Option<Self> {
        let read = |tree| Self::read(tree, definition);
        Some(match tree {
            Tree::Number(number) => Self::number(*number),
            Tree::Name(name) => definition(name).unwrap_or_else(|| Self::name(name)),
            Tree::Rate(name) => Self::name(&format!("{name}_dot")),
            Tree::Member(..) | Tree::Call("sum", _) => return None,
            // A variable may be written as `x(t)`.
            Tree::Call(name, arguments)
                if let ([Tree::Name("t")], Some(own)) = (&arguments[..], definition(name)) =>
            {
                own
            }
            Tree::Negative(inner) => read(inner)?.scaled(-1.0),
            Tree::Call(name, arguments) => {
                Self::read_call(name, arguments.iter().map(read).collect::<Option<_>>()?)?
            }
            Tree::Chain(first, rest) if !matches!(rest[0].0, Binary::And | Binary::Or) => {
                rest.iter().try_fold(read(first)?, |left, (sign, right)| {
                    let right = read(right)?;
                    match sign {
                        Binary::Add => left.plus(&right),
                        Binary::Subtract => left.plus(&right.scaled(-1.0)),
                        Binary::Multiply => left.times(&right),
                        Binary::Divide => left.times(&right.power(-1.0)?),
                        _ => Self::read_call("pow", vec![left, right]),
                    }
                })?
            }
            _ => Self::of(Factor::Condition(text::condition(tree, &read)?)),
        })
    }

    fn read_call(name: &str, arguments: Vec<Self>) -> Option<Self> {
        match (Function::usual_name(name), &arguments[..]) {
            ("sqrt", [x]) => x.power(0.5),
            ("pow", [x, power]) if let Some(power) = power.as_number() => x.power(power),
            ("hypot", _) => {
                let add = |all: Self, side: &Self| all.plus(&side.power(2.0)?);
                arguments.iter().try_fold(Self::default(), add)?.power(0.5)
            }
            (name, _) => Some(Self::call(name, arguments)),
        }
    }

    fn as_number(&self) -> Option<f64> {
        match &self.0[..] {
            [] => Some(0.0),
            [only] => only.factors.is_empty().then_some(only.number),
            _ => None,
        }
    }

    pub fn is_zero(&self) -> bool {
        self.0.is_empty()
    }

    pub fn scaled(mut self, factor: f64) -> Self {
        self.0.iter_mut().for_each(|term| term.number *= factor);
        self
    }

    fn add(&mut self, term: Term) {
        match self.0.iter().position(|own| own.factors == term.factors) {
            Some(place) if (self.0[place].number / term.number + 1.0).abs() < 1e-13 => {
                self.0.remove(place);
            }
            Some(place) => self.0[place].number += term.number,
            None => self.0.push(term),
        }
    }

    pub fn plus(mut self, other: &Self) -> Option<Self> {
        other.0.iter().for_each(|term| self.add(term.clone()));
        (self.0.len() <= MOST_TERMS).then_some(self)
    }

    pub fn times(&self, other: &Self) -> Option<Self> {
        let mut pairs = self
            .0
            .iter()
            .flat_map(|a| other.0.iter().map(move |b| (a, b)));
        (self.0.len() * other.0.len() <= 10 * MOST_TERMS).then_some(())?;
        pairs.try_fold(Self::default(), |all, (a, b)| {
            let mut product = a.clone();
            product.number *= b.number;
            (b.factors.iter()).for_each(|(factor, power)| product.multiply_by(factor, *power));
            all.plus(&product.expanded()?)
        })
    }

    /// A fractional power stays outside a product, since √(x²) is not x.
    fn power(&self, power: f64) -> Option<Self> {
        let is_plain = |term: &Term| term.number == 1.0 && matches!(term.factors[..], [(_, 1.0)]);
        let mut base = match &self.0[..] {
            _ if power == 0.0 => return Some(Self::number(1.0)),
            [] => return (power > 0.0).then(Self::default),
            [only] if power.fract() == 0.0 || is_plain(only) => only.clone(),
            _ => Self::of(Factor::Bracket(self.clone().simplified()))
                .0
                .remove(0),
        };
        base.number = base.number.powf(power);
        base.factors.iter_mut().for_each(|own| own.1 *= power);
        base.expanded()
    }

    /// Whether any name in it passes the test.
    pub fn mentions(&self, test: &dyn Fn(&str) -> bool) -> bool {
        let mut factors = self.0.iter().flat_map(|term| &term.factors);
        factors.any(|own| own.0.mentions(test))
    }

    /// The terms that mention such a name, and the others.
    pub fn split(self, test: &dyn Fn(&str) -> bool) -> [Self; 2] {
        let has_one = |term: &Term| term.factors.iter().any(|own| own.0.mentions(test));
        let (with, without) = self.0.into_iter().partition(has_one);
        [Self(with), Self(without)]
    }
}

impl Factor {
    fn mentions(&self, test: &dyn Fn(&str) -> bool) -> bool {
        match self {
            Self::Name(name) => test(name),
            Self::Bracket(inner) => inner.mentions(test),
            Self::Call(name, all) => test(name) || all.iter().any(|own| own.mentions(test)),
            Self::Condition(text) => crate::words(text).any(test),
        }
    }
}
