//! From syntax to operations: names get their meanings, and families and sums are written out.

mod calls;

use std::collections::{BTreeSet, HashMap};
use std::f64::consts::PI;

use crate::function::{Binary, Unary};
use crate::functions_by_name::Function;
use crate::graph::MOST_OPERATIONS;
use crate::operation::{Operation, needed_by};
use crate::parse::{Comparison, Parsed, Syntax, Tree};
use crate::{Expression, ExpressionError, Formulas, Meaning, Scope, member_name};

impl Expression {
    pub fn parse(text: &str, scope: Scope) -> Result<Self, ExpressionError> {
        let mut builder = Builder::new(scope, &[]);
        let syntax = builder.parse(text)?;
        builder.check_size(&syntax, 1)?;
        builder
            .add(&syntax, &[])
            .map(|place| builder.expression(place))
    }

    /// The value of a text without variables.
    pub fn evaluate_constant(text: &str) -> Result<f64, ExpressionError> {
        let no_names = |name: &str| {
            Err(format!(
                "`{name}` means nothing here, where only `pi` and `deg` do"
            ))
        };
        Ok(Self::parse(text, &no_names)?.evaluate(0.0, &[], &mut Vec::new()))
    }
}

/// What is known of an operation before any run.
#[derive(Clone, Copy)]
struct Known {
    value: Option<f64>,
    has_index: bool,
}

pub struct Builder<'a> {
    scope: Scope<'a>,
    parameters: &'a [f64],
    operations: Vec<Operation>,
    known: Vec<Known>,
    /// What has been defined, or asked of the scope.
    names: HashMap<String, Result<Meaning, String>>,
    /// The indices that have values, the innermost last.
    bound: Vec<(String, usize)>,
    structural: BTreeSet<usize>,
}

impl<'a> Builder<'a> {
    /// The first parameters have these values, which subscripts may use.
    pub fn new(scope: Scope<'a>, parameters: &'a [f64]) -> Self {
        Self {
            scope,
            parameters,
            operations: Vec::new(),
            known: Vec::new(),
            names: HashMap::new(),
            bound: Vec::new(),
            structural: BTreeSet::new(),
        }
    }

    pub fn parse<'t>(&mut self, text: &'t str) -> Parsed<Syntax<'t>> {
        Syntax::parse(text, text.contains("not") && self.meaning("not").is_ok())
    }

    /// It hides the scope's meaning from then on.
    pub fn define(&mut self, name: String, meaning: Meaning) {
        self.names.insert(name, Ok(meaning));
    }

    /// Does some work with a name standing for a number, whatever else it means.
    pub fn with_value<T>(
        &mut self,
        name: &str,
        value: f64,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let hidden = (self.names).insert(name.to_owned(), Ok(Meaning::Constant(value)));
        let outcome = work(self);
        self.names.remove(name);
        self.names.extend(hidden.map(|own| (name.to_owned(), own)));
        outcome
    }

    pub fn has_defined(&self, name: &str) -> bool {
        self.names.get(name).is_some_and(Result::is_ok)
    }

    /// Refuses an expression that would be too large, if it were added for so many members.
    pub fn check_size(&mut self, syntax: &Syntax, members: usize) -> Parsed<()> {
        let size = self.size(&syntax.root).saturating_mul(members);
        if size.saturating_add(self.operations.len()) <= MOST_OPERATIONS {
            return Ok(());
        }
        let message = format!(
            "written out, it would bring the scene to over {MOST_OPERATIONS} operations; lower \
             the counts in model.index, or name a repeated sum in model.define"
        );
        Err(syntax.error(syntax.text(), message))
    }

    /// Adds it for these values of the indices, and returns its place.
    pub fn add(&mut self, syntax: &Syntax, indices: &[(&str, usize)]) -> Parsed<usize> {
        self.bound = indices
            .iter()
            .map(|&(name, value)| (name.to_owned(), value))
            .collect();
        let place = self.build(syntax, &syntax.root)?;
        match self.operations.len() > MOST_OPERATIONS {
            true => self.check_size(syntax, 0).map(|()| place),
            false => Ok(place),
        }
    }

    pub fn constant(&mut self, value: f64) -> usize {
        self.push(Operation::Constant(value))
    }

    /// The value at a place, if it is the same throughout a run. What has been built then holds
    /// only for the present values of the parameters in it.
    pub fn settle(&mut self, place: usize) -> Option<f64> {
        let value = self.known[place].value?;
        for place in needed_by(&self.operations, &[place]) {
            if let Operation::Parameter(index) = self.operations[place] {
                self.structural.insert(index);
            }
        }
        Some(value)
    }

    /// The parameters whose values have shaped what was built.
    pub fn structural(&self) -> impl Iterator<Item = usize> {
        self.structural.iter().copied()
    }

    pub fn formulas(&self, places: &[usize]) -> Formulas {
        Formulas::extract(&self.operations, places)
    }

    pub fn expression(&self, place: usize) -> Expression {
        Expression(self.formulas(&[place]).operations)
    }

    pub fn meaning(&mut self, name: &str) -> Result<Meaning, String> {
        if let Some(known) = self.names.get(name) {
            return known.clone();
        }
        let found = if let "pi" | "π" = name {
            Ok(Meaning::Constant(PI))
        } else {
            (self.scope)(name)
        };
        let meaning = found.map(|meaning| match meaning {
            Meaning::Constant(value) => Meaning::Built(self.constant(value)),
            Meaning::Formula(expression) => Meaning::Built(self.import(&expression)),
            other => other,
        });
        self.names.insert(name.to_owned(), meaning.clone());
        meaning
    }

    fn import(&mut self, expression: &Expression) -> usize {
        let first = self.operations.len();
        for operation in &expression.0 {
            self.push(operation.moved(|place| first + place));
        }
        self.operations.len() - 1
    }

    /// About the operations that it comes to.
    fn size(&mut self, tree: &Tree) -> usize {
        let parts = tree.parts().into_iter().map(|part| self.size(part));
        let once = parts.fold(1, usize::saturating_add);
        tree.summed()
            .fold(once, |size, index| match self.meaning(index) {
                Ok(Meaning::Index(count)) => size.saturating_mul(count),
                _ => size,
            })
    }

    /// Constant parts are folded.
    fn push(&mut self, operation: Operation) -> usize {
        let value = match operation {
            Operation::Parameter(index) => self.parameters.get(index).copied(),
            _ => operation.apply(|place| self.known[place].value),
        };
        let has_index = operation
            .operands()
            .any(|place| self.known[place].has_index);
        let folded = operation.apply(|place| self.constant_at(place));
        self.operations
            .push(folded.map_or(operation, Operation::Constant));
        self.known.push(Known { value, has_index });
        self.operations.len() - 1
    }

    fn constant_at(&self, place: usize) -> Option<f64> {
        self.operations[place].apply(|_| None)
    }

    fn unary(&mut self, function: Unary, a: usize) -> usize {
        self.push(Operation::Unary(function, a))
    }

    fn binary(&mut self, function: Binary, a: usize, b: usize) -> usize {
        self.push(Operation::Binary(function, a, b))
    }

    fn not(&mut self, a: usize) -> usize {
        let zero = self.constant(0.0);
        self.binary(Binary::Equal, a, zero)
    }

    /// Whether a condition holds, if that is known already, as it is of one on the indices.
    fn decided(&mut self, condition: usize) -> Option<bool> {
        let is_decided = self.known[condition].has_index || self.constant_at(condition).is_some();
        let value = is_decided.then(|| self.settle(condition))??;
        (!value.is_nan()).then_some(value != 0.0)
    }

    fn build(&mut self, syntax: &Syntax, tree: &Tree) -> Parsed<usize> {
        match tree {
            Tree::Number(value) => Ok(self.constant(*value)),
            Tree::Name(name) => self
                .name(name)
                .map_err(|message| syntax.error(name, message)),
            Tree::Rate(name) => self.name(&format!("{name}_dot")).map_err(|_| {
                let message = format!(
                    "`{name:.40}` has no rate to name here. In an ode, give \
                    its rate a variable of its own"
                );
                syntax.error(name, message)
            }),
            Tree::Member(name, subscripts) => self.member(syntax, name, subscripts),
            Tree::Call(name, arguments) => self.call(syntax, name, arguments),
            Tree::Negative(inner) => self
                .build(syntax, inner)
                .map(|a| self.unary(Unary::Negate, a)),
            Tree::Not(inner) => self.build(syntax, inner).map(|a| self.not(a)),
            Tree::Chain(first, rest) => {
                let mut left = self.build(syntax, first)?;
                for (operator, operand) in rest {
                    let is_logical = matches!(operator, Binary::And | Binary::Or);
                    let settled = is_logical.then(|| self.decided(left)).flatten();
                    if let Some(holds) = settled.filter(|&holds| holds == (*operator == Binary::Or))
                    {
                        return Ok(self.constant(holds.into()));
                    }
                    let right = self.build(syntax, operand)?;
                    left = self.binary(*operator, left, right);
                }
                Ok(left)
            }
            Tree::Comparisons(first, rest) => {
                let (mut left, mut all) = (self.build(syntax, first)?, None);
                for (comparison, operand) in rest {
                    let right = self.build(syntax, operand)?;
                    let holds =
                        self.compare(*comparison, std::mem::replace(&mut left, right), right);
                    all = Some(all.map_or(holds, |others| self.binary(Binary::And, others, holds)));
                }
                Ok(all.unwrap_or(left))
            }
        }
    }

    fn compare(&mut self, comparison: Comparison, a: usize, b: usize) -> usize {
        match comparison {
            Comparison::Plain(function) => self.binary(function, a, b),
            Comparison::Reversed(function) => self.binary(function, b, a),
            Comparison::Unequal => {
                let equal = self.binary(Binary::Equal, a, b);
                self.not(equal)
            }
        }
    }

    fn name(&mut self, name: &str) -> Result<usize, String> {
        if let Some(&(_, value)) = self.bound.iter().rfind(|index| index.0 == name) {
            let place = self.constant(value as f64);
            self.known[place].has_index = true;
            return Ok(place);
        }
        match self.meaning(name) {
            Ok(Meaning::Built(place)) => Ok(place),
            Ok(Meaning::Constant(value)) => Ok(self.constant(value)),
            Ok(Meaning::Formula(expression)) => Ok(self.import(&expression)),
            Ok(Meaning::Time) => Ok(self.push(Operation::Time)),
            Ok(Meaning::State(index)) => Ok(self.push(Operation::State(index))),
            Ok(Meaning::Parameter(index)) => Ok(self.push(Operation::Parameter(index))),
            Ok(Meaning::Index(_)) => Err(format!(
                "the index `{name}` has no value here; put it in the key's brackets, or in \
                 sum({name}, …)"
            )),
            Ok(Meaning::Family(shape)) => Err(format!(
                "`{name}` needs a subscript, as in {name}{:?}",
                vec![0; shape.len()]
            )),
            Ok(Meaning::Table(_)) => Err(format!(
                "`{name}` is a measured function; call it, as in {name}(t)"
            )),
            Err(_) if Function::named(name).is_some() => Err(format!(
                "`{name}` needs its argument in brackets, as in {name}(x)"
            )),
            Err(_) if name.contains(['²', '³', '⁴']) => {
                Err("a power is written with `^`, as in x^2".to_owned())
            }
            Err(message) => Err(message),
        }
    }

    fn member(&mut self, syntax: &Syntax, name: &str, subscripts: &[Tree]) -> Parsed<usize> {
        let mut values = Vec::new();
        for subscript in subscripts {
            let place = self.build(syntax, subscript)?;
            let changes = "a subscript must be a constant: of numbers, indices and parameters";
            values.push(
                self.settle(place)
                    .ok_or_else(|| syntax.error(name, changes.to_owned()))?
                    + 0.0,
            );
        }
        let whole: Vec<usize> = values.iter().map(|value| value.round() as usize).collect();
        let is_whole = values
            .iter()
            .zip(&whole)
            .all(|(value, &whole)| (value - whole as f64).abs() < 1e-9);
        let fits = |shape: &[usize]| {
            shape.len() == whole.len() && whole.iter().zip(shape).all(|(k, count)| k < count)
        };
        let complaint = match self.meaning(name) {
            Ok(Meaning::Family(shape)) if !(is_whole && fits(&shape)) => {
                let last: Vec<usize> = shape.iter().map(|count| count - 1).collect();
                format!(
                    "is out of range: there are {name}{:?} to {name}{last:?}. Rule it out with \
                     an `if` on the indices, or wrap it with `mod`",
                    vec![0; shape.len()]
                )
            }
            _ if !is_whole => "needs whole subscripts from 0".to_owned(),
            _ => match self.name(&member_name(name, &whole)) {
                Ok(place) => return Ok(place),
                Err(message) => format!("is not there: {message}"),
            },
        };
        let written: Vec<String> = values.iter().map(f64::to_string).collect();
        let indices: Vec<String> = self
            .bound
            .iter()
            .map(|(name, value)| format!("{name} = {value}"))
            .collect();
        let case = if indices.is_empty() {
            String::new()
        } else {
            format!("at {}, ", indices.join(", "))
        };
        Err(syntax.error(
            name,
            format!("{case}{name:.40}[{:.60}] {complaint}", written.join(", ")),
        ))
    }
}
