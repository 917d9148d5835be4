//! What a step could pass over: switches, and narrow features.
//!
//! Each `sign`, `abs`, comparison, rounding and table is a staircase of some guard. Within a step
//! its branch is held, as a parameter, so that the formulas are smooth and the guard shows where
//! the step must end.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use hooke_simd::{Arithmetic, Mask, Math};

use crate::function::{Binary, Unary};
use crate::graph::{Graph, MINUS_ONE, ONE, Term, ZERO};
use crate::operation::Operation;
use crate::table::Lookup;
use crate::{Formulas, Table};

/// From this power on, xⁿ is as steep as an exponential.
const STEEP_POWER: f64 = 10.0;

#[derive(Clone, Debug)]
pub enum Staircase {
    Of(Unary),
    Pieces(Arc<Table>),
}

impl Staircase {
    fn operation(&self, guard: usize) -> Operation {
        match self {
            Self::Of(function) => Operation::Unary(*function, guard),
            Self::Pieces(table) => Operation::Table(table.clone(), Lookup::Piece, guard),
        }
    }

    pub fn branch(&self, guard: f64) -> f64 {
        self.operation(0).apply(|_| Some(guard)).unwrap_or(f64::NAN)
    }

    /// The edge that is nearest to a guard, and the branches below and above it.
    pub fn nearest_edge(&self, guard: f64) -> (f64, [f64; 2]) {
        let [low, high] = self.band(self.branch(guard));
        let edge = if guard - low <= high - guard {
            low
        } else {
            high
        };
        let step = 1e-15 * edge.abs() + f64::MIN_POSITIVE;
        (
            edge,
            [edge - step, edge + step].map(|guard| self.branch(guard)),
        )
    }

    /// The least and the greatest guard on a branch.
    pub fn band(&self, branch: f64) -> [f64; 2] {
        let [below, above] = [f64::NEG_INFINITY, f64::INFINITY];
        match self {
            _ if branch.is_nan() => [below, above],
            Self::Of(Unary::Floor) => [branch, branch + 1.0],
            Self::Of(Unary::Ceil) => [branch - 1.0, branch],
            Self::Of(Unary::Round) => [branch - 0.5, branch + 0.5],
            Self::Of(_) if branch > 0.0 => [0.0, above],
            Self::Of(Unary::Sign) if branch == 0.0 => [0.0, 0.0],
            Self::Of(_) => [below, 0.0],
            Self::Pieces(table) => {
                let knot = |k: usize| table.knots.get(k).copied();
                let piece = branch as usize;
                [
                    knot(piece.wrapping_sub(1)).unwrap_or(below),
                    knot(piece).unwrap_or(above),
                ]
            }
        }
    }
}

/// A part of a formula that can hide a pulse or a barrier between a step's evaluations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Feature {
    /// The argument of `exp`, `tanh` or the like, which does all that it does within `ZONE` of
    /// zero.
    Exponent,
    /// A divisor, which may dip.
    Divisor,
}

impl Feature {
    /// exp(−40) is 4e-18.
    pub const ZONE: f64 = 40.0;

    /// Where it has changed so much between two evaluations that something may lie between them.
    #[inline(always)]
    pub fn has_leapt<M: Math>(self, m: M, before: M::N, now: M::N) -> Mask {
        let nearest = m.min(m.abs(now), m.abs(before));
        let most = match self {
            Self::Exponent => m.max(m.splat(0.5) * (nearest - m.splat(Self::ZONE)), m.splat(2.0)),
            Self::Divisor => nearest + nearest,
        };
        m.below(most, m.abs(now - before))
    }

    /// It is above zero where something may lie within a step, over which the feature moves from
    /// `start` by `reach` at most.
    #[inline(always)]
    pub fn excess<M: Arithmetic>(self, m: M, start: M::N, reach: M::N) -> M::N {
        reach
            - match self {
                Self::Exponent => m.max(m.abs(start) - m.splat(Self::ZONE), m.splat(2.0)),
                // A dip goes below an eighth.
                Self::Divisor => m.splat(0.875) * m.abs(start),
            }
    }
}

/// The switches and the features of the formulas that it has added to a graph.
#[derive(Clone)]
pub struct Held {
    /// The branches are the parameters from this one on.
    pub first: usize,
    pub staircases: Vec<Staircase>,
    pub guards: Vec<Term>,
    pub branches: Vec<Term>,
    pub features: Vec<(Feature, Term)>,
    /// Whether any switch can make a formula jump, and not just bend it.
    pub has_jumps: bool,
    /// The formulas that read the time, as they were typed.
    pub timed: Vec<Formulas>,
    /// Each `abs`, with its sign and its argument.
    sizes: HashMap<Term, (Term, Term)>,
    known_switches: HashMap<Term, Term>,
    known_features: HashSet<(Feature, Term)>,
}

impl Held {
    /// For formulas with so many parameters of their own.
    pub fn new(parameters: usize) -> Self {
        Self {
            first: parameters,
            staircases: Vec::new(),
            guards: Vec::new(),
            branches: Vec::new(),
            features: Vec::new(),
            has_jumps: false,
            timed: Vec::new(),
            sizes: HashMap::new(),
            known_switches: HashMap::new(),
            known_features: HashSet::new(),
        }
    }

    /// Adds formulas with their branches held: as they were typed, or else rearranged.
    pub fn add(&mut self, graph: &mut Graph, formulas: &Formulas, rearranges: bool) -> Vec<Term> {
        self.timed
            .extend(formulas.reads_time().then(|| formulas.clone()));
        let make = if rearranges {
            Graph::rearranged
        } else {
            Graph::as_typed
        };
        graph.add_with(formulas, |graph, operation| {
            if operation.operands().all(|operand| graph.is_steady(operand)) {
                return make(graph, operation);
            }
            let operation = self.without_size(graph, &operation).unwrap_or(operation);
            self.note_features(graph, &operation);
            self.has_jumps |= matches!(
                operation,
                Operation::Binary(Binary::Less | Binary::AtMost | Binary::Mod, ..)
                    | Operation::Unary(Unary::Sign | Unary::Floor | Unary::Ceil | Unary::Round, _)
                    | Operation::Table(..)
            );
            self.hold(graph, operation, make)
        })
    }

    /// c·v/abs(v) as c·sign(v), which has a value where friction holds v at zero.
    fn without_size(&self, graph: &mut Graph, operation: &Operation) -> Option<Operation> {
        let &Operation::Binary(Binary::Divide, numerator, divisor) = operation else {
            return None;
        };
        let &(sign, value) = self.sizes.get(&divisor)?;
        Some(Operation::Binary(
            Binary::Multiply,
            without_factor(graph, numerator, value, 6)?,
            sign,
        ))
    }

    fn hold(
        &mut self,
        graph: &mut Graph,
        operation: Operation,
        make: fn(&mut Graph, Operation) -> Term,
    ) -> Term {
        let binary =
            |graph: &mut Graph, function, a, b| make(graph, Operation::Binary(function, a, b));
        let mut branch =
            |graph: &mut Graph, function, guard| self.branch(graph, Staircase::Of(function), guard);
        let mut exceeds = |graph: &mut Graph, a, b| {
            let lead = graph.binary(Binary::Subtract, a, b);
            let holds = branch(graph, Unary::Positive, lead);
            [holds, graph.binary(Binary::Subtract, ONE, holds)]
        };
        match operation {
            Operation::Binary(Binary::Less, a, b) => exceeds(graph, b, a)[0],
            Operation::Binary(Binary::AtMost, a, b) => exceeds(graph, a, b)[1],
            Operation::Binary(function @ (Binary::Min | Binary::Max), a, b) => {
                let [first, second] = exceeds(graph, a, b);
                let (a, b) = if function == Binary::Max {
                    (a, b)
                } else {
                    (b, a)
                };
                let parts = [
                    graph.binary(Binary::When, first, a),
                    graph.binary(Binary::When, second, b),
                ];
                binary(graph, Binary::Add, parts[0], parts[1])
            }
            Operation::Unary(
                function @ (Unary::Sign | Unary::Floor | Unary::Ceil | Unary::Round),
                a,
            ) => branch(graph, function, a),
            Operation::Unary(Unary::Abs, a) => {
                let sign = branch(graph, Unary::Sign, a);
                // Kept whole, so that a power of it has a base that is not negative.
                let size = graph.binary(Binary::Multiply, sign, a);
                let size = graph.binary(Binary::When, sign, size);
                self.sizes.insert(size, (sign, a));
                size
            }
            Operation::Binary(Binary::Mod, a, b) => {
                let ratio = graph.binary(Binary::Divide, a, b);
                let turns = branch(graph, Unary::Floor, ratio);
                let whole = binary(graph, Binary::Multiply, turns, b);
                binary(graph, Binary::Subtract, a, whole)
            }
            Operation::Table(table, Lookup::Piece, x) => {
                self.branch(graph, Staircase::Pieces(table), x)
            }
            smooth => make(graph, smooth),
        }
    }

    fn branch(&mut self, graph: &mut Graph, staircase: Staircase, guard: Term) -> Term {
        let plain = graph.as_typed(staircase.operation(guard));
        if graph.is_steady(plain) {
            return plain;
        }
        *self.known_switches.entry(plain).or_insert_with(|| {
            let branch = graph.insert(Operation::Parameter(self.first + self.guards.len()));
            self.staircases.push(staircase);
            self.guards.push(guard);
            self.branches.push(branch);
            branch
        })
    }

    fn note_features(&mut self, graph: &mut Graph, operation: &Operation) {
        use Unary::{Cosh, Erf, Exp, Expm1, Sinh, Tanh};
        let found = match *operation {
            Operation::Unary(Exp | Expm1 | Sinh | Cosh | Tanh | Erf, a) => [a, ZERO],
            Operation::Unary(Unary::Atan, a) => {
                let square = graph.binary(Binary::Multiply, a, a);
                [ZERO, graph.binary(Binary::Add, ONE, square)]
            }
            Operation::Binary(Binary::Divide, _, b) => [ZERO, b],
            Operation::Binary(Binary::Power, a, b) => {
                let (steep, size) = (graph.constant(STEEP_POWER), graph.unary(Unary::Abs, b));
                let is_steep = if graph.is_steady(b) {
                    graph.binary(Binary::AtMost, steep, size)
                } else {
                    ONE
                };
                let is_negative = graph.binary(Binary::Less, b, ZERO);
                let base = graph.unary(Unary::Abs, a);
                let logarithm = graph.unary(Unary::Ln, base);
                let exponent = graph.binary(Binary::Multiply, b, logarithm);
                [(is_steep, exponent), (is_negative, a)].map(|(applies, term)| match applies {
                    ZERO => ZERO,
                    ONE => term,
                    _ => graph.binary(Binary::When, applies, term),
                })
            }
            _ => return,
        };
        for feature in [Feature::Exponent, Feature::Divisor].into_iter().zip(found) {
            let is_covered = feature.0 == Feature::Divisor && is_exponential(graph, feature.1, 6);
            if !graph.is_steady(feature.1) && !is_covered && self.known_features.insert(feature) {
                self.features.push(feature);
            }
        }
    }

    /// These terms, with each branch following its guard again.
    pub fn released(&self, graph: &Graph, outputs: &[Term]) -> Formulas {
        let all = graph.formulas(&[&self.guards, outputs].concat());
        all.with_branches_released(self.first, &self.staircases)
            .select(self.guards.len()..all.count())
    }
}

/// What is left of a product, if it has this factor within a depth.
fn without_factor(graph: &mut Graph, term: Term, factor: Term, depth: u32) -> Option<Term> {
    let (a, b) = match graph.operation(term) {
        _ if term == factor => return Some(ONE),
        Operation::Unary(Unary::Negate, a) if depth > 0 => (a, MINUS_ONE),
        Operation::Binary(Binary::Multiply, a, b) if depth > 0 => (a, b),
        _ => return None,
    };
    [(a, b), (b, a)].into_iter().find_map(|(own, other)| {
        let rest = without_factor(graph, own, factor, depth - 1)?;
        Some(graph.binary(Binary::Multiply, rest, other))
    })
}

/// Whether it is made of exponentials and constants, down to a depth, as 1 + exp(x) is. It then
/// changes only as their exponents do.
fn is_exponential(graph: &Graph, term: Term, depth: u32) -> bool {
    let part = |term| depth > 0 && is_exponential(graph, term, depth - 1);
    match graph.operation(term) {
        _ if graph.is_steady(term) => true,
        Operation::Unary(function, _) => matches!(function, Unary::Exp | Unary::Cosh),
        Operation::Binary(Binary::Add | Binary::Multiply, a, b) => part(a) && part(b),
        Operation::Binary(Binary::Power, a, b) => part(a) && graph.is_steady(b),
        _ => false,
    }
}

impl Formulas {
    /// Its first outputs must be the guards of the staircases, whose branches are the parameters
    /// from `first` on.
    pub fn with_branches_released(&self, first: usize, staircases: &[Staircase]) -> Self {
        let release = |operation: &Operation| match *operation {
            Operation::Parameter(index) if index >= first => {
                staircases[index - first].operation(self.outputs[index - first])
            }
            _ => operation.clone(),
        };
        Self {
            operations: self.operations.iter().map(release).collect(),
            outputs: self.outputs.clone(),
        }
    }
}
