//! Many formulas in one list of operations, in which nothing is computed twice.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use crate::Formulas;
use crate::function::{Binary, Unary};
use crate::operation::{Operation, needed_by};
use crate::table::Lookup;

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
        self.operations[term].clone()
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
            Operation::Table(ref table, lookup, a) => {
                let number = if let Lookup::Number(k) = lookup {
                    k as u64 + 1
                } else {
                    0
                };
                (
                    [100 + number, Arc::as_ptr(table).addr() as u64, a as u64],
                    self.is_steady[a],
                )
            }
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

    pub fn time(&mut self) -> Term {
        self.insert(Operation::Time)
    }

    pub fn state(&mut self, index: usize) -> Term {
        self.insert(Operation::State(index))
    }

    pub fn unary(&mut self, function: Unary, a: Term) -> Term {
        match (function, self.operation(a)) {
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
        match (function, self.operation(a), self.operation(b)) {
            (_, Constant(x), Constant(y)) => self.constant(function.apply(x, y)),
            (Add | Subtract, _, Constant(0.0)) | (Multiply | Divide | Power, _, Constant(1.0)) => a,
            (Multiply | Divide, _, Constant(-1.0)) => self.unary(Unary::Negate, a),
            (Subtract, Constant(0.0), _) => self.unary(Unary::Negate, b),
            (Power, _, Constant(0.0)) => ONE,
            (Binary::When, _, Constant(0.0)) => ZERO,
            (Add, _, Of(Unary::Negate, b)) => self.binary(Subtract, a, b),
            (Add, Of(Unary::Negate, a), _) => self.binary(Subtract, b, a),
            (Subtract, _, Of(Unary::Negate, b)) => self.binary(Add, a, b),
            _ => self.insert(Operation::Binary(function, a, b)),
        }
    }

    /// Its operands are terms.
    pub(crate) fn as_typed(&mut self, operation: Operation) -> Term {
        match operation {
            Operation::Unary(function, a) => self.unary(function, a),
            Operation::Binary(function, a, b) => self.binary(function, a, b),
            other => self.insert(other),
        }
    }

    /// With their arithmetic as it was typed.
    pub fn add_formulas(&mut self, formulas: &Formulas) -> Vec<Term> {
        self.add_with(formulas, Self::as_typed)
    }

    /// A term, with these components of the state at zero.
    pub fn where_zero(&mut self, term: Term, components: Range<usize>) -> Term {
        self.add_with(
            &self.formulas(&[term]),
            |graph, operation| match operation {
                Operation::State(index) if components.contains(&index) => ZERO,
                other => graph.rearranged(other),
            },
        )[0]
    }

    /// `add` makes the term of each operation. Returns those of the outputs.
    pub(crate) fn add_with(
        &mut self,
        formulas: &Formulas,
        mut add: impl FnMut(&mut Self, Operation) -> Term,
    ) -> Vec<Term> {
        let mut terms: Vec<Term> = Vec::with_capacity(formulas.operations.len());
        for operation in &formulas.operations {
            terms.push(add(self, operation.moved(|place| terms[place])));
        }
        formulas
            .outputs
            .iter()
            .map(|&output| terms[output])
            .collect()
    }

    /// The terms that these need, themselves included, each after its operands.
    pub(crate) fn needed_by(&self, outputs: &[Term]) -> Vec<Term> {
        needed_by(&self.operations, outputs)
    }

    /// These terms on their own, to be evaluated now and then.
    pub fn formulas(&self, outputs: &[Term]) -> Formulas {
        Formulas::extract(&self.operations, outputs)
    }
}
