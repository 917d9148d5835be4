//! Collecting like terms in the velocities.
//!
//! The two sides of Lagrange's equations share products of velocities, which cancel only once they
//! are multiplied out.

use std::collections::{BTreeMap, HashMap};

use crate::function::{Binary, Unary};
use crate::graph::{Graph, MINUS_ONE, ONE, Term, ZERO};
use crate::operation::Operation;

/// Beyond these, multiplying out would not pay.
const MOST_MONOMIALS: usize = 64;
const MOST_TERMS: usize = 20_000;

/// The steady coefficient of each product: of these velocities, and of these other terms.
type Polynomial = BTreeMap<[Vec<Term>; 2], Term>;

impl Graph {
    /// The same terms as polynomials in the state from `first` on, if that takes fewer operations
    /// beside those of the `others`.
    pub fn collected(&mut self, terms: Vec<Term>, first: usize, others: &[Term]) -> Vec<Term> {
        let mut graph = match self.needed_by(&terms).len() <= MOST_TERMS {
            true => self.clone(),
            false => return terms,
        };
        let work = |graph: &Graph, terms: &[Term]| {
            let needed = graph.needed_by(&[terms, others].concat());
            needed
                .into_iter()
                .filter(|&term| !graph.is_steady(term))
                .count()
        };
        match graph.collect(&terms, first) {
            Some(new) if !graph.is_overfull() && work(&graph, &new) < work(self, &terms) => {
                *self = graph;
                new
            }
            _ => terms,
        }
    }

    fn collect(&mut self, terms: &[Term], first: usize) -> Option<Vec<Term>> {
        // Of those terms that read a velocity.
        let mut known: HashMap<Term, Polynomial> = HashMap::new();
        for term in self.needed_by(terms) {
            let operation = self.operation(term);
            let polynomial = match operation {
                Operation::State(index) if index >= first => [([vec![term], vec![]], ONE)].into(),
                _ if !operation
                    .operands()
                    .any(|operand| known.contains_key(&operand)) =>
                {
                    continue;
                }
                Operation::Unary(Unary::Negate, a) => {
                    self.sum_of_products(&known, &[[MINUS_ONE, a]])?
                }
                Operation::Binary(Binary::Add, a, b) => {
                    self.sum_of_products(&known, &[[ONE, a], [ONE, b]])?
                }
                Operation::Binary(Binary::Subtract, a, b) => {
                    self.sum_of_products(&known, &[[ONE, a], [MINUS_ONE, b]])?
                }
                Operation::Binary(Binary::Multiply, a, b) => {
                    self.sum_of_products(&known, &[[a, b]])?
                }
                _ => self.as_polynomial(&known, term),
            };
            known.insert(term, polynomial);
        }
        Some(
            terms
                .iter()
                .map(|&term| known.get(&term).map_or(term, |own| self.as_term(own)))
                .collect(),
        )
    }

    fn as_polynomial(&self, known: &HashMap<Term, Polynomial>, term: Term) -> Polynomial {
        let (coefficient, rest) = self.factors(term);
        let whole = || {
            [(
                [vec![], Vec::from_iter((rest != ONE).then_some(rest))],
                coefficient,
            )]
            .into()
        };
        known.get(&term).cloned().unwrap_or_else(whole)
    }

    fn sum_of_products(
        &mut self,
        known: &HashMap<Term, Polynomial>,
        pairs: &[[Term; 2]],
    ) -> Option<Polynomial> {
        let mut sum = Polynomial::new();
        for pair in pairs {
            let [a, b] = pair.map(|term| self.as_polynomial(known, term));
            for ((first, &x), (second, &y)) in a
                .iter()
                .flat_map(|own| b.iter().map(move |other| (own, other)))
            {
                let mut factors = [0, 1].map(|k| [&first[k][..], &second[k]].concat());
                factors
                    .iter_mut()
                    .for_each(|factors| factors.sort_unstable());
                let coefficient = sum.entry(factors).or_insert(ZERO);
                *coefficient = self.dot([(*coefficient, ONE), (x, y)]);
            }
        }
        sum.retain(|_, coefficient| *coefficient != ZERO);
        (sum.len() <= MOST_MONOMIALS).then_some(sum)
    }

    fn as_term(&mut self, polynomial: &Polynomial) -> Term {
        let mut sums: BTreeMap<Term, Term> = BTreeMap::new();
        for (factors, &coefficient) in polynomial {
            let [velocities, rest] = factors.each_ref().map(|own| {
                own.iter()
                    .fold(ONE, |product, &factor| self.times(product, factor))
            });
            let sum = sums.entry(velocities).or_insert(ZERO);
            *sum = self.dot([(*sum, ONE), (coefficient, rest)]);
        }
        self.dot(sums)
    }
}
