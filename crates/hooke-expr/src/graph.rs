//! Many formulas in one list of operations, in which nothing is computed twice.

use std::collections::HashMap;

use crate::function::{Binary, Unary};
use crate::operation::Operation;
use crate::{Expression, Formulas};

/// The place of an operation in its graph.
pub type Term = usize;

pub const ZERO: Term = 0;
pub const ONE: Term = 1;
pub const MINUS_ONE: Term = 2;
pub const MOST_OPERATIONS: usize = 2_000_000;

#[derive(Clone)]
pub struct Graph {
    operations: Vec<Operation>,
    /// Whether each depends on constants and parameters alone, and so holds for a whole run.
    is_steady: Vec<bool>,
    places: HashMap<[u64; 3], Term>,
    /// The operations made, and the other work charged to it.
    spent: usize,
}

impl Default for Graph {
    fn default() -> Self {
        let mut graph = Self {
            operations: Vec::new(),
            is_steady: Vec::new(),
            places: HashMap::new(),
            spent: 0,
        };
        [0.0, 1.0, -1.0]
            .into_iter()
            .for_each(|value| _ = graph.constant(value));
        graph
    }
}

/// These keep the value of the arithmetic to the bit, but for the sign of a zero.
impl Graph {
    pub(crate) fn operation(&self, term: Term) -> Operation {
        self.operations[term]
    }

    pub fn is_steady(&self, term: Term) -> bool {
        self.is_steady[term]
    }

    /// If so, it has stopped growing, and its newer terms mean nothing.
    pub fn is_overfull(&self) -> bool {
        self.spent > MOST_OPERATIONS
    }

    pub(crate) fn spend(&mut self, work: usize) {
        self.spent += work;
    }

    pub(crate) fn insert(&mut self, operation: Operation) -> Term {
        let (key, is_steady) = match operation {
            Operation::Constant(value) => ([0, value.to_bits(), 0], true),
            Operation::Parameter(index) => ([1, index as u64, 0], true),
            Operation::Time => ([2, 0, 0], false),
            Operation::State(index) => ([3, index as u64, 0], false),
            Operation::Unary(function, a) => ([4, function as u64, a as u64], self.is_steady[a]),
            Operation::Binary(function, a, b) => (
                [5 + function as u64, a as u64, b as u64],
                self.is_steady[a] && self.is_steady[b],
            ),
        };
        if self.is_overfull() {
            return ZERO;
        }
        *self.places.entry(key).or_insert_with(|| {
            self.spent += 1;
            self.operations.push(operation);
            self.is_steady.push(is_steady);
            self.operations.len() - 1
        })
    }

    pub fn constant(&mut self, value: f64) -> Term {
        self.insert(Operation::Constant(value))
    }

    pub fn state(&mut self, index: usize) -> Term {
        self.insert(Operation::State(index))
    }

    pub fn unary(&mut self, function: Unary, a: Term) -> Term {
        match (function, self.operations[a]) {
            (_, Operation::Constant(x)) => self.constant(function.apply(x)),
            (Unary::Negate, Operation::Unary(Unary::Negate, inner)) => inner,
            _ => self.insert(Operation::Unary(function, a)),
        }
    }

    pub fn binary(&mut self, function: Binary, a: Term, b: Term) -> Term {
        use Binary::{Add, Divide, Multiply, Power, Subtract};
        use Operation::{Constant, Unary as Of};
        let commutes = matches!(function, Add | Multiply);
        let (a, b) = if commutes && a < b { (b, a) } else { (a, b) };
        match (function, self.operations[a], self.operations[b]) {
            (_, Constant(x), Constant(y)) => self.constant(function.apply(x, y)),
            (Add | Subtract, _, Constant(0.0)) | (Multiply | Divide | Power, _, Constant(1.0)) => a,
            (Multiply | Divide, _, Constant(-1.0)) => self.unary(Unary::Negate, a),
            (Subtract, Constant(0.0), _) => self.unary(Unary::Negate, b),
            (Power, _, Constant(0.0)) => ONE,
            (Add, _, Of(Unary::Negate, b)) => self.binary(Subtract, a, b),
            (Add, Of(Unary::Negate, a), _) => self.binary(Subtract, b, a),
            (Subtract, _, Of(Unary::Negate, b)) => self.binary(Add, a, b),
            _ => self.insert(Operation::Binary(function, a, b)),
        }
    }

    /// Adds an expression, with its arithmetic as it was typed.
    pub fn add_expression(&mut self, expression: &Expression) -> Term {
        self.add_with(&expression.0, Self::unary, Self::binary)
            .pop()
            .unwrap_or(ZERO)
    }

    pub fn add_formulas(&mut self, formulas: &Formulas) -> Vec<Term> {
        let terms = self.add_with(&formulas.operations, Self::unary, Self::binary);
        formulas
            .outputs
            .iter()
            .map(|&output| terms[output])
            .collect()
    }

    /// Returns the term of each operation.
    pub(crate) fn add_with(
        &mut self,
        operations: &[Operation],
        unary: impl Fn(&mut Self, Unary, Term) -> Term,
        binary: impl Fn(&mut Self, Binary, Term, Term) -> Term,
    ) -> Vec<Term> {
        let mut terms: Vec<Term> = Vec::with_capacity(operations.len());
        for &operation in operations {
            terms.push(match operation {
                Operation::Unary(function, a) => unary(self, function, terms[a]),
                Operation::Binary(function, a, b) => binary(self, function, terms[a], terms[b]),
                leaf => self.insert(leaf),
            });
        }
        terms
    }

    /// The terms that these need, themselves included, each after its operands.
    pub(crate) fn needed_by(&self, outputs: &[Term]) -> Vec<Term> {
        let mut is_needed = vec![false; self.operations.len()];
        outputs.iter().for_each(|&output| is_needed[output] = true);
        for term in (0..is_needed.len()).rev() {
            if is_needed[term] {
                self.operations[term]
                    .operands()
                    .for_each(|operand| is_needed[operand] = true);
            }
        }
        (0..is_needed.len())
            .filter(|&term| is_needed[term])
            .collect()
    }

    /// These terms on their own, to be evaluated now and then.
    pub fn formulas(&self, outputs: &[Term]) -> Formulas {
        let needed = self.needed_by(outputs);
        let place = |term: Term| needed.partition_point(|&other| other < term);
        let operations = needed.iter().map(|&term| match self.operations[term] {
            Operation::Unary(function, a) => Operation::Unary(function, place(a)),
            Operation::Binary(function, a, b) => Operation::Binary(function, place(a), place(b)),
            leaf => leaf,
        });
        Formulas {
            operations: operations.collect(),
            outputs: outputs.iter().copied().map(place).collect(),
        }
    }
}
