//! Joining two terms by sin² + cos² = 1, or by the sine or cosine of a sum.

use super::{Factor, Sum, Term};

/// A term as a number and other factors, times two sines or cosines.
struct Pair<'a> {
    rest: Term,
    angles: [&'a Sum; 2],
    are_sines: [bool; 2],
}

fn pairs(term: &Term) -> Vec<Pair<'_>> {
    let waves = term
        .factors
        .iter()
        .filter_map(|(factor, power)| match factor {
            Factor::Call(name, angle) if (name == "sin" || name == "cos") && *power >= 1.0 => {
                Some((factor, *power, &angle[0], name == "sin"))
            }
            _ => None,
        });
    let both = waves
        .clone()
        .flat_map(|a| waves.clone().map(move |b| (a, b)));
    both.filter(|(a, b)| a.0 != b.0 || a.1 >= 2.0)
        .map(|(a, b)| {
            let mut rest = term.clone();
            [a.0, b.0]
                .iter()
                .for_each(|own| rest.multiply_by(own, -1.0));
            Pair {
                rest,
                angles: [a.2, b.2],
                are_sines: [a.3, b.3],
            }
        })
        .collect()
}

fn join(first: &Pair, second: &Pair) -> Option<Term> {
    let ratio = second.rest.number / first.rest.number;
    let is_alike = first.angles == second.angles
        && first.rest.factors == second.rest.factors
        && (ratio.abs() - 1.0).abs() < 1e-13;
    let (name, sign) = match (first.are_sines, second.are_sines) {
        _ if !is_alike => return None,
        ([false, false], [true, true]) => ("cos", -ratio.signum()),
        ([true, false], [false, true]) => ("sin", ratio.signum()),
        _ => return None,
    };
    let [a, b] = first.angles.map(Sum::clone);
    // Each pair of angles is taken in one order, so that equal terms look equal.
    (a <= b).then_some(())?;
    let (angle, mut term) = (a.plus(&b.scaled(sign))?, first.rest.clone());
    if !angle.is_zero() {
        term.multiply_by(&Factor::Call(name.to_owned(), vec![angle]), 1.0);
    }
    Some(term)
}

impl Sum {
    pub fn simplified(mut self) -> Self {
        while let Some((places, joined)) = self.find_join() {
            places.iter().for_each(|&place| drop(self.0.remove(place)));
            self.add(joined);
        }
        self
    }

    /// The later place comes first.
    fn find_join(&self) -> Option<([usize; 2], Term)> {
        let all = self.0.iter().enumerate();
        let all: Vec<_> = all
            .flat_map(|(place, term)| pairs(term).into_iter().map(move |pair| (place, pair)))
            .collect();
        all.iter().find_map(|(i, first)| {
            let mut others = all.iter().filter(|(j, _)| j != i);
            others.find_map(|(j, second)| Some(([*i.max(j), *i.min(j)], join(first, second)?)))
        })
    }
}
