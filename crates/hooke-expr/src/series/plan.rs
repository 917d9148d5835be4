//! From formulas to rules, with as few products of series as can be.

use std::collections::{BTreeMap, HashMap};

use super::Series;
use super::rule::{Addend, Argument, Function, MOST_ORDER, Place, Rule};
use crate::Formulas;
use crate::function::{Binary, Unary};
use crate::graph::{Graph, MINUS_ONE, ONE, Term, ZERO};
use crate::instruction::without_powers;
use crate::operation::Operation;

/// More sums of products than this keep the processor busy as they are.
const MOST_TO_SPLIT: usize = 10;
const ENDLESS: u8 = MOST_ORDER as u8;

#[derive(Clone, Copy, Default)]
struct Usage {
    /// Of it, or of any steady multiple of it.
    readers: u32,
    /// Whether a term of it is read after the next is found.
    is_kept: bool,
    degree: u8,
}

struct Planner {
    graph: Graph,
    order: usize,
    /// For each function, its arguments that vary, each with its slope along that.
    slopes: HashMap<Term, Vec<[Term; 2]>>,
    usage: Vec<Usage>,
    places: HashMap<Term, Place>,
    steady: Vec<Term>,
    /// Those that have a place, and no rule yet.
    waiting: Vec<Term>,
    length: usize,
}

pub fn plan(formulas: &Formulas, [dimension, count]: [usize; 2], order: usize) -> Option<Series> {
    assert!((2..MOST_ORDER).contains(&order));
    let mut graph = Graph::default();
    let outputs = graph.add_with(formulas, without_powers);
    let (formulas, mut graph) = (graph.formulas(&outputs), Graph::default());
    let mut rates: Vec<Term> = (count..dimension).map(|index| graph.state(index)).collect();
    rates.extend(graph.add_with(&formulas, with_factors_outside));
    let watched = rates.split_off(dimension);
    let mut planner = Planner {
        graph,
        order,
        slopes: HashMap::new(),
        usage: Vec::new(),
        places: HashMap::new(),
        steady: Vec::new(),
        waiting: Vec::new(),
        length: dimension * (order + 1),
    };
    planner.find_usage(&rates, &watched);
    let time = planner.graph.insert(Operation::Time);
    let time = planner.place(time);
    let rates = rates.iter().map(|&rate| planner.factors(rate)).collect();
    let watched = watched.iter().map(|&term| planner.place(term)).collect();
    let mut rules = BTreeMap::new();
    while let Some(term) = planner.waiting.pop() {
        rules.extend(planner.rule(term));
    }
    let Planner {
        graph,
        steady,
        places,
        length,
        ..
    } = planner;
    (!graph.is_overfull()).then(|| Series {
        order,
        time,
        splits_sums: rules
            .values()
            .map(|own| own.1.operations(ENDLESS.into()))
            .sum::<usize>()
            <= MOST_TO_SPLIT * usize::from(ENDLESS) / 2,
        rules: rules.into_values().collect(),
        rates,
        watched,
        steady: graph.formulas(&steady),
        steady_places: steady.iter().map(|term| places[term].at(0)).collect(),
        length,
    })
}

/// Steady factors leave products and quotients, so that those that differ only in them are one.
/// Sums stay as they were typed, since their terms may cancel.
fn with_factors_outside(graph: &mut Graph, operation: Operation) -> Term {
    match operation {
        Operation::Binary(Binary::Multiply, a, b) => {
            // One quotient, in place of an inverse and a product.
            for (a, b) in [(a, b), (b, a)] {
                let (factor, rest) = graph.factors(b);
                if let Operation::Binary(Binary::Divide, ONE, divisor) = graph.operation(rest) {
                    let quotient = graph.over(a, divisor);
                    return graph.times(factor, quotient);
                }
            }
            graph.times(a, b)
        }
        Operation::Binary(Binary::Divide, ..) | Operation::Unary(Unary::Negate, _) => {
            graph.rearranged(operation)
        }
        _ => graph.as_typed(operation),
    }
}

impl Planner {
    /// None if it is not a function that needs them.
    fn find_slopes(&mut self, term: Term) -> Option<Vec<[Term; 2]>> {
        use Binary::{Add, Divide, Gate, Multiply, Power, Subtract, When};
        let graph = &mut self.graph;
        let mut slopes = match graph.operation(term) {
            _ if graph.is_steady(term) => return None,
            Operation::Unary(Unary::Negate | Unary::Sqrt, _)
            | Operation::Binary(Add | Subtract | Multiply | Divide | When | Gate, ..) => {
                return None;
            }
            Operation::Unary(function, a) => vec![[a, graph.slope(function, a, term)]],
            // By the power itself, since a lower power would need a lower one still.
            Operation::Binary(Power, a, b) => {
                let (ratio, size) = (graph.over(term, a), graph.unary(Unary::Abs, a));
                let (ratio, logarithm) =
                    (graph.binary(Gate, size, ratio), graph.unary(Unary::Ln, a));
                vec![
                    [a, graph.times(b, ratio)],
                    [b, graph.times(term, logarithm)],
                ]
            }
            Operation::Binary(function, a, b) => vec![
                [a, graph.chain(function, [a, b], term, [ONE, ZERO])],
                [b, graph.chain(function, [a, b], term, [ZERO, ONE])],
            ],
            Operation::Table(..) => Vec::new(),
            _ => return None,
        };
        slopes.retain(|&[argument, slope]| !graph.is_steady(argument) && slope != ZERO);
        Some(slopes)
    }

    fn find_usage(&mut self, rates: &[Term], watched: &[Term]) {
        let (mut roots, mut kept) = ([rates, watched].concat(), watched.to_vec());
        // A slope may hold further functions.
        let needed = loop {
            let (needed, known) = (self.graph.needed_by(&roots), roots.len());
            for &term in &needed {
                if !self.slopes.contains_key(&term)
                    && let Some(slopes) = self.find_slopes(term)
                {
                    roots.extend(slopes.iter().map(|[_, slope]| slope));
                    kept.extend(slopes.iter().map(|&[_, slope]| self.graph.factors(slope).1));
                    self.slopes.insert(term, slopes);
                }
            }
            if roots.len() == known {
                break needed;
            }
        };
        self.usage = vec![Usage::default(); needed.last().map_or(0, |&last| last).max(ONE) + 1];
        for term in needed
            .into_iter()
            .filter(|&term| !self.graph.is_steady(term))
        {
            let (operation, is_multiple) = (
                self.graph.operation(term),
                self.graph.factors(term).1 != term,
            );
            let degree = |operand: Term| self.usage[operand].degree;
            self.usage[term].degree = match operation {
                Operation::Time => 1,
                Operation::Binary(Binary::Add | Binary::Subtract, a, b) => degree(a).max(degree(b)),
                Operation::Binary(Binary::Multiply, a, b) => (degree(a) + degree(b)).min(ENDLESS),
                Operation::Unary(Unary::Negate, a)
                | Operation::Binary(Binary::When | Binary::Gate, _, a) => degree(a),
                _ if self.slopes.get(&term).is_some_and(Vec::is_empty) => 0,
                _ => ENDLESS,
            };
            match operation {
                _ if is_multiple => continue,
                Operation::Binary(Binary::Multiply, a, b) => kept.extend([a, b]),
                Operation::Binary(Binary::Divide, _, b) => kept.extend([term, b]),
                // The later terms of a choice need its test's value.
                Operation::Binary(Binary::When | Binary::Gate, test, _) => kept.push(test),
                Operation::Unary(Unary::Sqrt, _) => kept.push(term),
                _ => {}
            }
            roots.extend(operation.operands());
        }
        for term in roots {
            self.usage[self.graph.factors(term).1].readers += 1;
        }
        kept.into_iter()
            .for_each(|term| self.usage[term].is_kept = true);
    }

    fn allocate(&mut self, is_kept: bool, degree: u8, has_magnitude: bool) -> Place {
        let first = self.length + usize::from(has_magnitude);
        self.length = first + if is_kept { self.order } else { 1 };
        Place {
            first: first as u32,
            stride: (is_kept && degree > 0).into(),
            degree,
            has_magnitude,
        }
    }

    fn place(&mut self, term: Term) -> Place {
        if let Some(&place) = self.places.get(&term) {
            return place;
        }
        let place = match self.graph.operation(term) {
            Operation::State(index) => Place {
                first: (index * (self.order + 1)) as u32,
                stride: 1,
                degree: ENDLESS,
                has_magnitude: false,
            },
            Operation::Time => self.allocate(true, 1, false),
            _ if self.graph.is_steady(term) => {
                self.steady.push(term);
                self.allocate(false, 0, false)
            }
            _ => {
                self.waiting.push(term);
                self.allocate(self.usage[term].is_kept, self.usage[term].degree, true)
            }
        };
        *self.places.entry(term).or_insert(place)
    }

    fn factors(&mut self, term: Term) -> [Place; 2] {
        <[Term; 2]>::from(self.graph.factors(term)).map(|term| self.place(term))
    }

    /// With the term that it is taken in turn of.
    fn rule(&mut self, term: Term) -> Option<(Term, (Place, Rule))> {
        let rule = match self.graph.operation(term) {
            Operation::Unary(Unary::Sin | Unary::Cos, angle) => {
                let [sine, cosine] =
                    [Unary::Sin, Unary::Cos].map(|function| self.graph.unary(function, angle));
                let [out, other, angle] = [sine, cosine, angle].map(|term| self.place(term));
                return (term == sine.min(cosine)).then(|| {
                    let weighted = self.allocate(true, angle.degree, false);
                    (term, (out, Rule::Sines([angle, weighted, other])))
                });
            }
            Operation::Unary(Unary::Sqrt, a) => {
                Rule::Root([self.place(a), self.allocate(false, 0, false)])
            }
            Operation::Binary(Binary::Divide, a, b) => {
                Rule::Quotient([self.place(a), self.place(b), self.allocate(false, 0, false)])
            }
            Operation::Binary(function @ (Binary::When | Binary::Gate), test, a) => {
                Rule::Choice(function, [self.place(test), self.place(a)])
            }
            _ if !self.slopes.contains_key(&term) => Rule::Sum(self.addends(term)),
            Operation::Unary(function, a) => self.function(term, Function::Unary(function), [a, a]),
            Operation::Binary(function, a, b) => {
                self.function(term, Function::Binary(function), [a, b])
            }
            Operation::Table(table, lookup, a) => {
                self.function(term, Function::Table(table, lookup), [a, a])
            }
            _ => return None,
        };
        Some((term, (self.place(term), rule)))
    }

    fn function(&mut self, term: Term, function: Function, operands: [Term; 2]) -> Rule {
        let arguments = self.slopes[&term]
            .clone()
            .into_iter()
            .map(|[argument, slope]| {
                let (series, [factor, slope]) = (self.place(argument), self.factors(slope));
                Argument {
                    series,
                    weighted: self.allocate(true, series.degree, false),
                    factor,
                    slope,
                }
            });
        let arguments = arguments.collect();
        Rule::Function(
            function,
            operands.map(|operand| self.place(operand)),
            arguments,
        )
    }

    /// Whether nothing else needs it, so that its reader can take it in.
    fn is_private(&self, term: Term) -> bool {
        !self.graph.is_steady(term) && self.usage[term].readers == 1 && !self.usage[term].is_kept
    }

    /// Of a sum, a product or a multiple, in the order in which they were typed.
    fn addends(&mut self, whole: Term) -> Box<[Addend]> {
        let as_sum = |graph: &Graph, term| match graph.operation(term) {
            Operation::Binary(Binary::Add, a, b) => Some([(ONE, a), (ONE, b)]),
            Operation::Binary(Binary::Subtract, a, b) => Some([(ONE, a), (MINUS_ONE, b)]),
            _ => None,
        };
        let (mut addends, mut rest) = (Vec::new(), (ONE, whole));
        while let Some(mut parts) =
            as_sum(&self.graph, rest.1).filter(|_| rest.1 == whole || self.is_private(rest.1))
        {
            if as_sum(&self.graph, parts[0].1).is_none() {
                parts.reverse();
            }
            let [first, last] = parts.map(|(sign, part)| (self.graph.times(rest.0, sign), part));
            addends.push(self.addend(last, whole));
            rest = first;
        }
        addends.push(self.addend(rest, whole));
        addends.into_iter().rev().collect()
    }

    fn addend(&mut self, (sign, term): (Term, Term), whole: Term) -> Addend {
        let (factor, rest) = self.graph.factors(term);
        let factor = self.graph.binary(Binary::Multiply, sign, factor);
        let (first, second) = match self.graph.operation(rest) {
            Operation::Binary(Binary::Multiply, a, b)
                if rest == whole
                    || (self.is_private(rest) && self.graph.factors(rest).1 == rest) =>
            {
                (a, Some(b))
            }
            _ => (rest, None),
        };
        Addend {
            factor: self.place(factor),
            first: self.place(first),
            second: second.map(|second| self.place(second)),
        }
    }
}
