//! Writing out calls: of functions, of measured data, of `if` and of `sum`.

use std::sync::Arc;

use super::{Builder, Meaning};
use crate::Table;
use crate::function::{Binary, Unary};
use crate::functions_by_name::Function;
use crate::operation::Operation;
use crate::parse::{Parsed, Syntax, Tree};
use crate::spelling::suggest;
use crate::table::Lookup;

impl Builder<'_> {
    /// A user's name hides a function's.
    pub(super) fn call(
        &mut self,
        syntax: &Syntax,
        name: &str,
        arguments: &[Tree],
    ) -> Parsed<usize> {
        let complaint = match (self.meaning(name), Function::named(name), arguments) {
            (Ok(Meaning::Table(table)), _, [x]) => {
                return self.build(syntax, x).map(|x| self.look_up(&table, x));
            }
            (Ok(Meaning::Table(_)), ..) => "takes 1 argument".to_owned(),
            (Ok(Meaning::State(index)), _, [Tree::Name("t")]) => {
                return Ok(self.push(Operation::State(index)));
            }
            (Ok(Meaning::Family(_)), ..) => {
                format!("takes its subscript in square brackets, as in {name}[0]")
            }
            (Ok(_), Some(_), _) => {
                "is a name in this scene, which hides the function. Rename it".to_owned()
            }
            (Ok(_), None, [Tree::Name("t")]) => {
                "is not a function. Leave out `(t)`; or, to multiply, write `*t`".to_owned()
            }
            (Ok(_), None, _) => {
                "is not a function. To multiply, write `*` before the bracket.".to_owned()
            }
            (Err(_), None, _) => format!("is not a function. {}", suggest(name, Function::names())),
            (Err(_), Some(function), _) => match function.arguments().into_inner() {
                (least, most) if (least..=most).contains(&arguments.len()) => {
                    return self.apply(syntax, (name, function), arguments);
                }
                _ if function == Function::Sum => {
                    "takes an index and a term, as in sum(i, x[i])".to_owned()
                }
                (1, _) => "takes 1 argument, and a decimal point is written `.`".to_owned(),
                (least, _) if arguments.len() < least => format!("takes {least} arguments"),
                (_, most) => format!("takes {most} arguments, and a decimal point is written `.`"),
            },
        };
        Err(syntax.error(name, format!("`{name:.40}` {complaint}")))
    }

    fn apply(
        &mut self,
        syntax: &Syntax,
        (name, function): (&str, Function),
        arguments: &[Tree],
    ) -> Parsed<usize> {
        match (function, arguments) {
            (Function::If, [condition, first, second]) => {
                return self.choose(syntax, condition, [first, second]);
            }
            (Function::Sum, [indices @ .., term]) => return self.sum(syntax, name, indices, term),
            _ => {}
        }
        let built = arguments
            .iter()
            .map(|argument| self.build(syntax, argument));
        let mut all = built.collect::<Parsed<Vec<usize>>>()?;
        Ok(match function {
            Function::Unary(function) => self.unary(function, all[0]),
            Function::Reciprocal(function) => {
                let (one, value) = (self.constant(1.0), self.unary(function, all[0]));
                self.binary(Binary::Divide, one, value)
            }
            Function::Binary(function) | Function::Extreme(function) => self.join(function, &all),
            Function::Hypot => {
                all.iter_mut()
                    .for_each(|side| *side = self.binary(Binary::Multiply, *side, *side));
                let square = self.join(Binary::Add, &all);
                self.unary(Unary::Sqrt, square)
            }
            Function::Clamp => {
                let raised = self.binary(Binary::Max, all[0], all[1]);
                self.binary(Binary::Min, raised, all[2])
            }
            _ => {
                let at_zero = all.get(1).copied().unwrap_or_else(|| self.constant(0.5));
                let (sign, zero) = (self.unary(Unary::Sign, all[0]), self.constant(0.0));
                let (above, is_zero) = (self.binary(Binary::Less, zero, sign), self.not(sign));
                let on_the_step = self.binary(Binary::When, is_zero, at_zero);
                self.binary(Binary::Add, above, on_the_step)
            }
        })
    }

    /// In halves, so that a long sum's gradient costs n·log n, and its rounding stays small.
    fn join(&mut self, function: Binary, terms: &[usize]) -> usize {
        if let [only] = terms {
            return *only;
        }
        let (first, second) = terms.split_at(terms.len() / 2);
        let (first, second) = (self.join(function, first), self.join(function, second));
        self.binary(function, first, second)
    }

    fn choose(&mut self, syntax: &Syntax, condition: &Tree, branches: [&Tree; 2]) -> Parsed<usize> {
        let condition = self.build(syntax, condition)?;
        if let Some(holds) = self.decided(condition) {
            return self.build(syntax, branches[usize::from(!holds)]);
        }
        let bound = self.bound.len();
        let built = branches.map(|branch| {
            self.bound.truncate(bound);
            self.build(syntax, branch)
        });
        self.bound.truncate(bound);
        match built {
            [Ok(first), Ok(second)] => {
                let otherwise = self.not(condition);
                let parts = [(condition, first), (otherwise, second)];
                let parts = parts.map(|(test, value)| self.binary(Binary::When, test, value));
                Ok(self.join(Binary::Add, &parts))
            }
            // A condition on the parameters may rule a subscript out too.
            [first, second] => match self.settle(condition) {
                Some(0.0) if first.as_ref().is_err_and(is_out_of_range) => second,
                Some(1.0) if second.as_ref().is_err_and(is_out_of_range) => first,
                _ => first.and(second),
            },
        }
    }

    fn sum(&mut self, syntax: &Syntax, name: &str, indices: &[Tree], term: &Tree) -> Parsed<usize> {
        let [index, inner @ ..] = indices else {
            return self.build(syntax, term);
        };
        let named = if let Tree::Name(index) = index {
            Some(*index)
        } else {
            None
        };
        let Some((index, Ok(Meaning::Index(count)))) =
            named.map(|index| (index, self.meaning(index)))
        else {
            let message = "`sum` runs over a name from model.index, as in sum(i, x[i])";
            return Err(syntax.error(named.unwrap_or(name), message.to_owned()));
        };
        let mut terms = Vec::new();
        for value in 0..count {
            self.bound.push((index.to_owned(), value));
            terms.push(self.sum(syntax, name, inner, term)?);
            self.bound.pop();
            // Definitions that are brought in have a size that the text does not show.
            if value % 64 == 63 && self.operations.len() > crate::graph::MOST_OPERATIONS {
                self.check_size(syntax, 0)?;
            }
        }
        Ok(self.join(Binary::Add, &terms))
    }

    /// By Horner's rule, so that only the choice of the piece is not smooth.
    fn look_up(&mut self, table: &Arc<Table>, x: usize) -> usize {
        let piece = self.push(Operation::Table(table.clone(), Lookup::Piece, x));
        let number = |k| Operation::Table(table.clone(), Lookup::Number(k), piece);
        let origin = self.push(number(0));
        let offset = self.binary(Binary::Subtract, x, origin);
        (1..=table.degree)
            .rev()
            .fold(self.push(number(table.degree + 1)), |higher, k| {
                let (product, coefficient) = (
                    self.binary(Binary::Multiply, higher, offset),
                    self.push(number(k)),
                );
                self.binary(Binary::Add, coefficient, product)
            })
    }
}

fn is_out_of_range(error: &crate::ExpressionError) -> bool {
    error.message.contains("is out of range")
}
