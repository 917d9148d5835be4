//! Recording what a formula does with its numbers.
//!
//! Code that is generic over `Arithmetic` is run once on symbols. That leaves a trace of its
//! operations, with every loop unrolled, from which machine code or formulas are made. So the
//! interpreter and the machine code do the same operations in the same order.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::{Add, Div, Mul, Neg, Sub};
use std::sync::Arc;

use hooke_simd::{Arithmetic, Level, Number, Scalar, match_level};

use crate::function::{Binary, Unary};
use crate::graph::{Graph, Term};
use crate::operation::Operation;
use crate::table::{Lookup, Table};
use crate::{Formulas, Functions};

/// A number in one of the slices that machine code is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Slot {
    pub slice: usize,
    pub index: usize,
}

/// A function that is not arithmetic.
#[derive(Clone, Debug)]
pub(crate) enum Call {
    /// It gives the sine, and leaves the cosine for the next node.
    Sines,
    Unary(Unary),
    Binary(Binary),
    Table(Arc<Table>, Lookup),
}

/// Its operands are the places of earlier nodes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Node {
    Constant(f64),
    /// The one number that is passed apart from the slices.
    Argument,
    Load(Slot),
    /// Only `Negate`, `Abs` or `Sqrt`.
    Unary(Unary, usize),
    /// Only the four operations, `Gate`, and `Min` and `Max` as `Arithmetic` has them.
    Binary(Binary, usize, usize),
    MultiplyAdd(usize, usize, usize),
    /// With its place among the calls.
    Call(usize, usize, usize),
    /// Of the call before it.
    Cosine(usize),
    /// The sine of as many sixteenths of a turn as the lowest bits say. Only vector code has it.
    Sixteenths(usize),
}

#[derive(Default)]
pub struct Trace {
    pub(crate) nodes: Vec<Node>,
    pub(crate) calls: Vec<Call>,
    pub(crate) stores: Vec<(usize, Slot)>,
    /// Where values may wait for their later uses.
    pub(crate) offers: Vec<(usize, Slot)>,
}

pub struct Recorder {
    trace: RefCell<Trace>,
    /// The absolute value of each node that has had one.
    sizes: RefCell<HashMap<usize, usize>>,
    is_fused: bool,
}

/// A number in a trace.
#[derive(Clone, Copy)]
pub struct Symbol<'a> {
    recorder: &'a Recorder,
    place: usize,
}

impl Recorder {
    /// It rounds as code for this level does.
    pub fn new(level: Level) -> Self {
        Self {
            trace: RefCell::default(),
            sizes: RefCell::default(),
            is_fused: match_level!(level, |simd| Scalar(simd).is_fused()),
        }
    }

    pub fn argument(&self) -> Symbol<'_> {
        self.push(Node::Argument)
    }

    /// The first numbers of a slice, as they are when the code begins. Each is read at its uses, so
    /// those must come before the value that is stored in its place.
    pub fn load(&self, slice: usize, count: usize) -> Vec<Symbol<'_>> {
        let load = |index| self.push(Node::Load(Slot { slice, index }));
        (0..count).map(load).collect()
    }

    pub fn store(&self, slice: usize, index: usize, value: Symbol) {
        let slot = Slot { slice, index };
        // A number that was given is stored last, when nothing reads the place any more.
        let place = match value.node() {
            node @ (Node::Constant(_) | Node::Argument | Node::Load(_)) => self.push(node).place,
            _ => value.place,
        };
        self.trace.borrow_mut().stores.push((place, slot));
    }

    /// Lets the code keep a value there, of either sign, if that is of use to it.
    pub fn offer(&self, slice: usize, index: usize, value: Symbol) {
        let (slot, value) = (Slot { slice, index }, value.negated().unwrap_or(value));
        self.trace.borrow_mut().offers.push((value.place, slot));
    }

    pub fn finish(&self) -> Trace {
        self.trace.take()
    }

    /// The argument is the time, the first slice the state, and the second the parameters. None if
    /// they are too large.
    pub fn formulas(&self, outputs: &[Symbol]) -> Option<Formulas> {
        let (trace, mut graph) = (self.trace.borrow(), Graph::default());
        let mut terms: Vec<Term> = Vec::with_capacity(trace.nodes.len());
        for node in &trace.nodes {
            let operation = match *node {
                Node::Constant(value) => Operation::Constant(value),
                Node::Argument => Operation::Time,
                Node::Load(Slot { slice: 0, index }) => Operation::State(index),
                Node::Load(Slot { index, .. }) => Operation::Parameter(index),
                Node::Unary(function, a) => Operation::Unary(function, terms[a]),
                Node::Binary(function, a, b) => Operation::Binary(function, terms[a], terms[b]),
                Node::MultiplyAdd(a, b, c) => {
                    let product = graph.binary(Binary::Multiply, terms[a], terms[b]);
                    Operation::Binary(Binary::Add, product, terms[c])
                }
                Node::Call(call, a, b) => match trace.calls[call].clone() {
                    Call::Sines => Operation::Unary(Unary::Sin, terms[a]),
                    Call::Unary(function) => Operation::Unary(function, terms[a]),
                    Call::Binary(function) => Operation::Binary(function, terms[a], terms[b]),
                    Call::Table(table, lookup) => Operation::Table(table, lookup, terms[a]),
                },
                Node::Cosine(call) => {
                    let angle = trace.nodes[call].operands().next()?;
                    Operation::Unary(Unary::Cos, terms[angle])
                }
                Node::Sixteenths(_) => return None,
            };
            terms.push(graph.as_typed(operation));
        }
        let outputs: Vec<Term> = outputs.iter().map(|output| terms[output.place]).collect();
        (!graph.is_overfull()).then(|| graph.formulas(&outputs))
    }

    /// As `Math::sixteenths`, for a whole number.
    pub(crate) fn sixteenths<'a>(&'a self, bits: Symbol<'a>) -> (Symbol<'a>, Symbol<'a>) {
        let sine = |bits: Symbol| self.push(Node::Sixteenths(bits.place));
        (sine(bits), sine(bits + self.splat(4.0)))
    }

    fn push(&self, node: Node) -> Symbol<'_> {
        let nodes = &mut self.trace.borrow_mut().nodes;
        nodes.push(node);
        Symbol {
            recorder: self,
            place: nodes.len() - 1,
        }
    }

    fn call<'a>(&'a self, call: Call, a: Symbol, b: Symbol) -> Symbol<'a> {
        let place = self.trace.borrow().calls.len();
        self.trace.borrow_mut().calls.push(call);
        self.push(Node::Call(place, a.place, b.place))
    }
}

impl Node {
    pub fn operands(self) -> impl Iterator<Item = usize> {
        let operands = match self {
            Self::Constant(_) | Self::Argument | Self::Load(_) => [None; 3],
            Self::Unary(_, a) | Self::Cosine(a) | Self::Sixteenths(a) => [Some(a), None, None],
            Self::Binary(_, a, b) | Self::Call(_, a, b) => [Some(a), Some(b), None],
            Self::MultiplyAdd(a, b, c) => [a, b, c].map(Some),
        };
        operands.into_iter().flatten()
    }
}

/// Operations that change no bit are left out: a product with ±1, and a sum with −0.
impl Symbol<'_> {
    fn node(self) -> Node {
        self.recorder.trace.borrow().nodes[self.place]
    }

    fn is(self, value: f64) -> bool {
        matches!(self.node(), Node::Constant(own) if own.to_bits() == value.to_bits())
    }

    fn negated(self) -> Option<Self> {
        match self.node() {
            Node::Unary(Unary::Negate, place) => Some(Self { place, ..self }),
            _ => None,
        }
    }

    fn unary(self, function: Unary) -> Self {
        self.recorder.push(match self.node() {
            Node::Constant(value) => Node::Constant(function.apply(value)),
            _ => Node::Unary(function, self.place),
        })
    }

    fn binary(self, function: Binary, other: Self) -> Self {
        self.recorder
            .push(Node::Binary(function, self.place, other.place))
    }

    fn times_one(self, other: Self) -> Option<Self> {
        [(self, other), (other, self)]
            .into_iter()
            .find_map(|(a, b)| match a {
                _ if a.is(1.0) => Some(b),
                _ => a.is(-1.0).then(|| -b),
            })
    }
}

impl Add for Symbol<'_> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        match (self.negated(), other.negated()) {
            _ if self.is(-0.0) => other,
            _ if other.is(-0.0) => self,
            (_, Some(other)) => self.binary(Binary::Subtract, other),
            (Some(own), _) => other.binary(Binary::Subtract, own),
            _ => self.binary(Binary::Add, other),
        }
    }
}

impl Sub for Symbol<'_> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for Symbol<'_> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        // A negation costs nothing in the sum that the product goes to.
        match (self.negated(), other.negated()) {
            (Some(own), _) => -(own * other),
            (_, Some(other)) => -(self * other),
            _ => self
                .times_one(other)
                .unwrap_or_else(|| self.binary(Binary::Multiply, other)),
        }
    }
}

impl Div for Symbol<'_> {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        self.binary(Binary::Divide, other)
    }
}

impl Neg for Symbol<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.negated().unwrap_or_else(|| self.unary(Unary::Negate))
    }
}

impl Number for Symbol<'_> {}

impl<'a> Arithmetic for &'a Recorder {
    type N = Symbol<'a>;

    fn is_fused(self) -> bool {
        self.is_fused
    }

    fn splat(self, value: f64) -> Self::N {
        self.push(Node::Constant(value))
    }

    fn mul_add(self, a: Self::N, b: Self::N, c: Self::N) -> Self::N {
        if !self.is_fused || c.is(-0.0) || a.times_one(b).is_some() {
            return a * b + c;
        }
        self.push(Node::MultiplyAdd(a.place, b.place, c.place))
    }

    fn abs(self, x: Self::N) -> Self::N {
        let x = x.negated().unwrap_or(x);
        let place = *self
            .sizes
            .borrow_mut()
            .entry(x.place)
            .or_insert_with(|| x.unary(Unary::Abs).place);
        Symbol { place, ..x }
    }

    fn sqrt(self, x: Self::N) -> Self::N {
        x.unary(Unary::Sqrt)
    }

    fn min(self, a: Self::N, b: Self::N) -> Self::N {
        a.binary(Binary::Min, b)
    }

    fn max(self, a: Self::N, b: Self::N) -> Self::N {
        a.binary(Binary::Max, b)
    }

    fn where_positive(self, test: Self::N, value: Self::N) -> Self::N {
        test.binary(Binary::Gate, value)
    }
}

impl<'a> Functions<Symbol<'a>> for &'a Recorder {
    fn sines(&mut self, angle: Symbol<'a>) -> (Symbol<'a>, Symbol<'a>) {
        let sine = self.call(Call::Sines, angle, angle);
        (sine, self.push(Node::Cosine(sine.place)))
    }

    /// Only built-in models ask for these, and their traces become formulas.
    fn sines_of_rounded(&mut self, angle: Symbol<'a>) -> (Symbol<'a>, Symbol<'a>) {
        self.sines(angle)
    }

    fn unary(&mut self, function: Unary, x: Symbol<'a>) -> Symbol<'a> {
        self.call(Call::Unary(function), x, x)
    }

    fn binary(&mut self, function: Binary, a: Symbol<'a>, b: Symbol<'a>) -> Symbol<'a> {
        self.call(Call::Binary(function), a, b)
    }

    fn look_up(&mut self, table: &Arc<Table>, lookup: Lookup, x: Symbol<'a>) -> Symbol<'a> {
        self.call(Call::Table(table.clone(), lookup), x, x)
    }
}
