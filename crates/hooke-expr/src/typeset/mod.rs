//! An expression as it is written on paper.

mod latex;

use std::f64::consts::PI;

use crate::function::Binary;
use crate::functions_by_name::Function;
use crate::parse::{Syntax, Tree};

const GREEK: [(&str, char); 34] = [
    ("alpha", 'α'),
    ("beta", 'β'),
    ("gamma", 'γ'),
    ("delta", 'δ'),
    ("epsilon", 'ε'),
    ("zeta", 'ζ'),
    ("eta", 'η'),
    ("theta", 'θ'),
    ("iota", 'ι'),
    ("kappa", 'κ'),
    ("lambda", 'λ'),
    ("mu", 'μ'),
    ("nu", 'ν'),
    ("xi", 'ξ'),
    ("pi", 'π'),
    ("rho", 'ρ'),
    ("sigma", 'σ'),
    ("tau", 'τ'),
    ("upsilon", 'υ'),
    ("phi", 'φ'),
    ("chi", 'χ'),
    ("psi", 'ψ'),
    ("omega", 'ω'),
    ("Gamma", 'Γ'),
    ("Delta", 'Δ'),
    ("Theta", 'Θ'),
    ("Lambda", 'Λ'),
    ("Xi", 'Ξ'),
    ("Pi", 'Π'),
    ("Sigma", 'Σ'),
    ("Upsilon", 'Υ'),
    ("Phi", 'Φ'),
    ("Psi", 'Ψ'),
    ("Omega", 'Ω'),
];

#[derive(Clone, Debug, PartialEq)]
pub enum Math {
    /// In italics.
    Name(String),
    /// Upright: a number, a function's name, or a sign that has no space around it.
    Plain(String),
    /// One that stands between two things.
    Sign(char),
    /// The thin one between factors.
    Space,
    Row(Vec<Self>),
    /// With so many dots over it.
    Dotted(Box<Self>, u8),
    Subscript(Box<[Self; 2]>),
    Power(Box<[Self; 2]>),
    Fraction(Box<[Self; 2]>),
    Root(Box<Self>),
    Brackets(Box<Self>),
    Bars(Box<Self>),
}

/// How tightly an operator holds its operands.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Logic,
    Sum,
    Product,
    Power,
    Atom,
}

fn binding(tree: &Tree) -> Binding {
    match tree {
        Tree::Not(_) | Tree::Comparisons(..) => Binding::Logic,
        Tree::Negative(_) => Binding::Sum,
        Tree::Number(value) if number_parts(*value).1.is_some() => Binding::Product,
        Tree::Call("sum", _) => Binding::Product,
        Tree::Chain(_, rest) => match rest[0].0 {
            Binary::Add | Binary::Subtract => Binding::Sum,
            Binary::Multiply | Binary::Divide => Binding::Product,
            Binary::Power => Binding::Power,
            _ => Binding::Logic,
        },
        _ => Binding::Atom,
    }
}

/// The digits, and any power of ten.
fn number_parts(value: f64) -> (String, Option<String>) {
    let text = format!("{value:?}");
    let (digits, power) = text.split_once('e').unzip();
    let digits = digits.unwrap_or(&text).trim_end_matches(".0");
    (digits.to_owned(), power.map(|own| own.replace('-', "−")))
}

fn plain(text: &str) -> Math {
    Math::Plain(text.to_owned())
}

impl Math {
    /// None if the text is no expression.
    pub fn parse(text: &str) -> Option<Self> {
        Some(Self::of(&Syntax::parse(text, false).ok()?.root))
    }

    pub fn equation(left: Self, right: Self) -> Self {
        let parts = [left, Self::Sign('='), right].into_iter();
        let flat = parts.flat_map(|part| match part {
            Self::Row(inner) => inner,
            other => vec![other],
        });
        Self::Row(flat.collect())
    }

    /// `theta1_dot` is θ̇₁, and `p_x` has x for its subscript.
    fn name(name: &str) -> Self {
        let rates = [("_dot", 1), ("_ddot", 2)].into_iter();
        let (name, dots) = { rates }
            .find_map(|(end, dots)| Some((name.strip_suffix(end)?, dots)))
            .unwrap_or((name, 0));
        let cut = name
            .char_indices()
            .skip(1)
            .find(|own| own.1 == '_' || own.1.is_ascii_digit());
        let (stem, below) = name.split_at(cut.map_or(name.len(), |own| own.0));
        let greek = GREEK.iter().find(|letter| letter.0 == stem);
        let mut own = match greek {
            _ if stem.starts_with(|c: char| c.is_ascii_digit()) => {
                return plain(&name.replace('_', ","));
            }
            Some(letter) => Self::Name(letter.1.to_string()),
            None => Self::Name(stem.to_owned()),
        };
        if dots > 0 {
            own = Self::Dotted(Box::new(own), dots);
        }
        match below.trim_start_matches('_') {
            "" => own,
            below => Self::Subscript(Box::new([own, Self::name(below)])),
        }
    }

    /// In brackets, if it holds together less tightly than this.
    fn within(tree: &Tree, least: Binding) -> Self {
        match binding(tree) < least {
            true => Self::Brackets(Box::new(Self::of(tree))),
            false => Self::of(tree),
        }
    }

    fn list(items: &[Tree]) -> Self {
        let all = items
            .iter()
            .flat_map(|own| [plain(","), Self::Space, Self::of(own)]);
        Self::Row(all.skip(2).collect())
    }

    fn of(tree: &Tree) -> Self {
        match tree {
            Tree::Number(value) => match number_parts(*value) {
                (digits, None) => Self::Plain(digits),
                (digits, Some(power)) => {
                    let scale = Self::Power(Box::new([plain("10"), Self::Plain(power)]));
                    Self::Row(vec![Self::Plain(digits), Self::Sign('×'), scale])
                }
            },
            Tree::Name(name) => Self::name(name),
            Tree::Rate(name) => Self::name(&format!("{name}_dot")),
            Tree::Member(name, subscripts) => {
                Self::Subscript(Box::new([Self::name(name), Self::list(subscripts)]))
            }
            Tree::Call(name, arguments) => Self::call(name, arguments, None, true),
            Tree::Negative(inner) => {
                Self::Row(vec![plain("−"), Self::within(inner, Binding::Product)])
            }
            Tree::Not(inner) => Self::Row(vec![
                plain("not"),
                Self::Space,
                Self::within(inner, Binding::Sum),
            ]),
            Tree::Comparisons(first, rest) => {
                let rest = rest.iter().flat_map(|(comparison, own)| {
                    [
                        Self::Sign(comparison.sign()),
                        Self::within(own, Binding::Sum),
                    ]
                });
                Self::Row(
                    [Self::within(first, Binding::Sum)]
                        .into_iter()
                        .chain(rest)
                        .collect(),
                )
            }
            Tree::Chain(first, rest) => match binding(tree) {
                Binding::Power => Self::power(first, &rest[0].1, true),
                Binding::Product => Self::product(first, rest),
                level => Self::terms(first, rest, level),
            },
        }
    }

    fn terms(first: &Tree, rest: &[(Binary, Tree)], level: Binding) -> Self {
        let mut row = vec![Self::within(first, level)];
        for (operator, term) in rest {
            match operator {
                Binary::Add => row.push(Self::Sign('+')),
                Binary::Subtract => row.push(Self::Sign('−')),
                Binary::And => row.extend([Self::Space, plain("and"), Self::Space]),
                _ => row.extend([Self::Space, plain("or"), Self::Space]),
            }
            row.push(match (level, term) {
                (Binding::Logic, Tree::Comparisons(..)) => Self::of(term),
                (Binding::Logic, _) => Self::within(term, Binding::Sum),
                (_, Tree::Chain(first, _)) if matches!(**first, Tree::Negative(_)) => {
                    Self::Brackets(Box::new(Self::of(term)))
                }
                _ => Self::within(term, Binding::Product),
            });
        }
        Self::Row(row)
    }

    /// With `is_last`, nothing follows that could be taken for a part of a function's argument.
    fn power(base: &Tree, power: &Tree, is_last: bool) -> Self {
        let raised = match power {
            Tree::Chain(top, rest) if let [(Binary::Divide, bottom)] = &rest[..] => {
                let [top, bottom] = [top, bottom].map(|own| Self::within(own, Binding::Power));
                Self::Row(vec![top, plain("/"), bottom])
            }
            _ => Self::of(power),
        };
        match (base, power) {
            (
                Tree::Call(name @ ("sin" | "cos" | "tan" | "sinh" | "cosh"), all),
                Tree::Number(_),
            ) => Self::call(name, all, Some(raised), is_last),
            (Tree::Call(..), _) => {
                Self::Power(Box::new([Self::Brackets(Box::new(Self::of(base))), raised]))
            }
            _ => Self::Power(Box::new([Self::within(base, Binding::Atom), raised])),
        }
    }

    fn call(name: &str, arguments: &[Tree], power: Option<Self>, is_last: bool) -> Self {
        let head = match (Function::usual_name(name), arguments) {
            ("sqrt", [x]) => return Self::Root(Box::new(Self::of(x))),
            ("abs", [x]) => return Self::Bars(Box::new(Self::of(x))),
            ("sum", [indices @ .., term]) => {
                let sign = Self::Subscript(Box::new([plain("∑"), Self::list(indices)]));
                return Self::Row(vec![
                    sign,
                    Self::Space,
                    Self::within(term, Binding::Product),
                ]);
            }
            (name, _) if Function::named(name).is_some() => plain(name),
            _ => Self::name(name),
        };
        let is_bare = is_last && matches!((&head, arguments), (Self::Plain(_), [Tree::Name(_)]));
        let head = match power {
            Some(power) => Self::Power(Box::new([head, power])),
            None => head,
        };
        Self::Row(match is_bare {
            true => vec![head, Self::Space, Self::list(arguments)],
            false => vec![head, Self::Brackets(Box::new(Self::list(arguments)))],
        })
    }

    /// Side by side.
    fn factors(all: &[&Tree]) -> Self {
        let is_call = |tree: &&Tree| match tree {
            Tree::Chain(base, _) => {
                matches!(**base, Tree::Call(..)) && binding(tree) == Binding::Power
            }
            other => matches!(other, Tree::Call(..)),
        };
        let mut row = Vec::new();
        for (place, factor) in all.iter().enumerate() {
            let is_last = all[place + 1..].iter().all(is_call);
            let base = match factor {
                Tree::Chain(base, _) if binding(factor) == Binding::Power => base,
                other => *other,
            };
            match base {
                Tree::Number(value) if place > 0 && *value == PI / 180.0 => {
                    row.push(plain("°"));
                    continue;
                }
                _ if place == 0 => {}
                Tree::Number(_) => row.push(Self::Sign('·')),
                _ => row.push(Self::Space),
            }
            row.push(match factor {
                Tree::Call(name, arguments) if *name != "sum" => {
                    Self::call(name, arguments, None, is_last)
                }
                Tree::Chain(base, rest) if binding(factor) == Binding::Power => {
                    Self::power(base, &rest[0].1, is_last)
                }
                _ if place + 1 == all.len() && matches!(factor, Tree::Call(..)) => Self::of(factor),
                _ if place == 0 && matches!(factor, Tree::Number(_)) => Self::of(factor),
                _ => Self::within(factor, Binding::Power),
            });
        }
        Self::Row(row)
    }

    /// A number alone below the line gives a fraction in front, as in ½mv².
    fn product(first: &Tree, rest: &[(Binary, Tree)]) -> Self {
        let (mut row, first) = match first {
            Tree::Negative(inner) => (vec![plain("−")], &**inner),
            other => (Vec::new(), other),
        };
        let side = |wanted| {
            rest.iter()
                .filter(move |own| own.0 == wanted)
                .map(|own| &own.1)
        };
        let above: Vec<&Tree> = [first].into_iter().chain(side(Binary::Multiply)).collect();
        let below: Vec<&Tree> = side(Binary::Divide).collect();
        let alone = |all: &[&Tree]| match all {
            [only] => Self::of(only),
            [] => plain("1"),
            _ => Self::factors(all),
        };
        let count = usize::from(matches!(first, Tree::Number(_)));
        match below[..] {
            [] => row.push(Self::factors(&above)),
            [Tree::Number(_)] if above.len() > count => row.extend([
                Self::Fraction(Box::new([alone(&above[..count]), alone(&below)])),
                Self::Space,
                Self::factors(&above[count..]),
            ]),
            _ => row.push(Self::Fraction(Box::new([alone(&above), alone(&below)]))),
        }
        Self::Row(row)
    }
}
