//! A sum as an expression again, arranged as a book would have it.

use super::{Factor, Sum, Term};
use crate::function::Binary;
use crate::parse::Tree;

/// A number is written as a fraction if it is whole over one of these.
const DENOMINATORS: [f64; 9] = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 8.0, 12.0, 24.0];

impl Sum {
    /// Terms that differ only in these constants are collected, as in `(M + m)*x_ddot`. A product
    /// has the constants first, in their order.
    pub fn to_text(&self, constants: &[&str]) -> String {
        let varies = |factor: &Factor| match factor {
            Factor::Name(name) => !constants.contains(&&**name),
            _ => true,
        };
        let mut groups: Vec<(Vec<(Factor, f64)>, Self)> = Vec::new();
        for Term { factors, number } in self.0.iter().cloned() {
            let (varying, factors) = factors.into_iter().partition(|own| varies(&own.0));
            let coefficient = Term { factors, number };
            match groups.iter_mut().find(|group| group.0 == varying) {
                Some(group) => group.1.0.push(coefficient),
                None => groups.push((varying, Self(vec![coefficient]))),
            }
        }
        let terms = groups.into_iter().flat_map(|(varying, coefficients)| {
            let mut terms = match varying.is_empty() {
                true => coefficients.0,
                false => vec![coefficients.factored()],
            };
            terms[0].factors.extend(varying);
            terms
        });
        let text: String = terms.map(|term| term.to_text(constants)).collect();
        match text.split_at_checked(3) {
            Some((" + ", rest)) => rest.to_owned(),
            Some((_, rest)) => format!("-{rest}"),
            None => "0".to_owned(),
        }
    }

    /// What its terms share, times a bracket of the rest.
    fn factored(mut self) -> Term {
        let mut shared = self.0[0].clone();
        if self.0.len() > 1 {
            (shared.factors).retain(|own| self.0.iter().all(|term| term.factors.contains(own)));
            if self
                .0
                .iter()
                .any(|term| term.number.abs() != shared.number.abs())
            {
                shared.number = shared.number.signum();
            }
            for term in &mut self.0 {
                term.factors.retain(|own| !shared.factors.contains(own));
                term.number /= shared.number;
            }
            shared.factors.insert(0, (Factor::Bracket(self), 1.0));
        }
        shared
    }
}

impl Term {
    /// With its sign between spaces.
    fn to_text(&self, constants: &[&str]) -> String {
        let size = self.number.abs();
        let is_whole_over = |over: &f64| ((size * over).round() / over / size - 1.0).abs() < 1e-12;
        let over = DENOMINATORS.into_iter().find(is_whole_over).unwrap_or(1.0);
        let mut factors: Vec<_> = self.factors.iter().collect();
        factors.sort_by_key(|(factor, power)| match factor {
            Factor::Bracket(_) if *power == 1.0 => None,
            Factor::Name(name) => {
                (constants.iter().position(|own| own == name)).or(Some(usize::MAX))
            }
            _ => Some(usize::MAX),
        });
        let [above, below] = [(size * over, 1.0), (over, -1.0)].map(|(number, side)| {
            let number: f64 = format!("{number:.11e}").parse().unwrap_or(number);
            let own = factors.iter().filter(|own| own.1 * side > 0.0);
            let own = own.map(|(factor, power)| factor.to_text(power.abs(), constants));
            let number = (number != 1.0).then(|| format!("{number:?}").replace(".0e", "e"));
            let number = number.map(|text| text.trim_end_matches(".0").to_owned());
            number.into_iter().chain(own).collect::<Vec<_>>()
        });
        format!(
            " {} {}{}",
            if self.number < 0.0 { '-' } else { '+' },
            if above.is_empty() {
                "1".to_owned()
            } else {
                above.join("*")
            },
            below.iter().flat_map(|own| ["/", own]).collect::<String>()
        )
    }
}

impl Factor {
    fn to_text(&self, power: f64, constants: &[&str]) -> String {
        let base = match self {
            Self::Name(name) => name.clone(),
            Self::Bracket(inner) => format!("({})", inner.to_text(constants)),
            Self::Condition(text) => format!("({text})"),
            Self::Call(name, arguments) => {
                let all: Vec<_> = arguments.iter().map(|own| own.to_text(constants)).collect();
                format!("{name}({})", all.join(", "))
            }
        };
        match power {
            1.0 => base,
            0.5 => format!("sqrt({base})"),
            _ if (2.0 * power).fract() == 0.0 && power.fract() != 0.0 => {
                format!("{base}^({}/2)", 2.0 * power)
            }
            _ => format!("{base}^{power}"),
        }
    }
}

/// Of a comparison, or of `and`, `or` or `not`.
pub fn condition<'a>(
    tree: &'a Tree<'a>,
    read: &dyn Fn(&'a Tree<'a>) -> Option<Sum>,
) -> Option<String> {
    let text = |tree| Some(read(tree)?.to_text(&[]));
    let signs: Vec<String> = match tree {
        Tree::Comparisons(_, rest) => {
            let sign = |own: &(crate::parse::Comparison, _)| own.0.sign().to_string();
            rest.iter()
                .map(|own| sign(own).replace('=', "=="))
                .collect()
        }
        Tree::Chain(_, rest) => {
            let word = if rest[0].0 == Binary::And {
                "and"
            } else {
                "or"
            };
            vec![word.to_owned(); rest.len()]
        }
        _ => return Some(format!("not {}", text(tree.parts()[0])?)),
    };
    let parts = tree.parts();
    let mut rest = signs.iter().zip(&parts[1..]);
    rest.try_fold(text(parts[0])?, |left, (sign, right)| {
        Some(format!("{left} {sign} {}", text(right)?))
    })
}
