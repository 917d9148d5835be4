//! Arithmetic on terms as in algebra: zeros vanish, and steady factors gather into one coefficient,
//! which is computed once for a run. Unlike the graph's own operations, this changes rounding.

use crate::function::{Binary, Unary};
use crate::graph::{Graph, MINUS_ONE, ONE, Term, ZERO};
use crate::operation::Operation;

impl Graph {
    /// A steady coefficient, and the rest.
    pub(crate) fn factors(&self, term: Term) -> (Term, Term) {
        match self.operation(term) {
            _ if self.is_steady(term) => (term, ONE),
            Operation::Unary(Unary::Negate, rest) => (MINUS_ONE, rest),
            Operation::Binary(Binary::Multiply, a, b) if self.is_steady(a) => (a, b),
            Operation::Binary(Binary::Multiply, a, b) if self.is_steady(b) => (b, a),
            _ => (ONE, term),
        }
    }

    /// Whether it adds up even powers, each times anything.
    pub(crate) fn is_sum_of_squares(&self, term: Term) -> bool {
        // Shared terms could make the search very long.
        const MOST_VISITS: usize = 1000;
        let (mut open, mut visits) = (vec![term], 0);
        while let Some(term) = open.pop() {
            let is_square = |term: Term| match self.operation(self.factors(term).1) {
                Operation::Binary(Binary::Multiply, a, b) => a == b,
                Operation::Binary(Binary::Power, _, b) => {
                    matches!(self.operation(b), Operation::Constant(p) if p > 0.0 && p % 2.0 == 0.0)
                }
                _ => false,
            };
            visits += 1;
            match self.operation(self.factors(term).1) {
                _ if is_square(term) => {}
                Operation::Binary(Binary::Add, a, b) if visits < MOST_VISITS => open.extend([a, b]),
                Operation::Binary(Binary::Multiply, a, b) if is_square(a) || is_square(b) => {}
                _ => return false,
            }
        }
        true
    }

    /// A power of a distance is taken of its square, which is smooth at zero.
    fn power(&mut self, base: Term, exponent: Term) -> Term {
        match self.operation(base) {
            Operation::Unary(Unary::Sqrt, square) if self.is_sum_of_squares(square) => {
                let half = self.constant(0.5);
                let exponent = self.times(half, exponent);
                self.binary(Binary::Power, square, exponent)
            }
            _ => self.binary(Binary::Power, base, exponent),
        }
    }

    fn by_factors(&mut self, function: Binary, a: Term, b: Term) -> Term {
        let (a, b) = (self.factors(a), self.factors(b));
        let (coefficient, rest) = (
            self.binary(function, a.0, b.0),
            self.binary(function, a.1, b.1),
        );
        self.binary(Binary::Multiply, coefficient, rest)
    }

    pub fn times(&mut self, a: Term, b: Term) -> Term {
        if a == ZERO || b == ZERO {
            ZERO
        } else {
            self.by_factors(Binary::Multiply, a, b)
        }
    }

    pub fn over(&mut self, a: Term, b: Term) -> Term {
        if a == ZERO {
            ZERO
        } else {
            self.by_factors(Binary::Divide, a, b)
        }
    }

    pub fn negative(&mut self, a: Term) -> Term {
        self.times(MINUS_ONE, a)
    }

    pub fn plus(&mut self, a: Term, b: Term) -> Term {
        if a == ZERO || b == ZERO {
            return a.max(b);
        }
        let ((first, x), (second, y)) = (self.factors(a), self.factors(b));
        let are_opposite = self.unary(Unary::Negate, first) == second;
        let (coefficient, rest) = match (x == y, first == second) {
            (true, _) if are_opposite => return ZERO,
            (true, _) => (self.binary(Binary::Add, first, second), x),
            (false, true) => (first, self.binary(Binary::Add, x, y)),
            (false, false) if are_opposite => (first, self.binary(Binary::Subtract, x, y)),
            (false, false) => return self.binary(Binary::Add, a, b),
        };
        self.times(coefficient, rest)
    }

    pub fn minus(&mut self, a: Term, b: Term) -> Term {
        let b = self.negative(b);
        self.plus(a, b)
    }

    /// The sum of the products of the pairs.
    pub fn dot(&mut self, pairs: impl IntoIterator<Item = (Term, Term)>) -> Term {
        pairs.into_iter().fold(ZERO, |sum, (a, b)| {
            let product = self.times(a, b);
            self.plus(sum, product)
        })
    }

    /// Its operands are terms.
    pub(crate) fn rearranged(&mut self, operation: Operation) -> Term {
        match operation {
            Operation::Unary(Unary::Negate, a) => self.negative(a),
            Operation::Binary(Binary::Add, a, b) => self.plus(a, b),
            Operation::Binary(Binary::Subtract, a, b) => self.minus(a, b),
            Operation::Binary(Binary::Multiply, a, b) => self.times(a, b),
            Operation::Binary(Binary::Divide, a, b) => self.over(a, b),
            Operation::Binary(Binary::Power, a, b) => self.power(a, b),
            other => self.as_typed(other),
        }
    }
}
