//! A condition that is true or false, as a number that crosses zero.

use crate::function::{Binary, Unary};
use crate::operation::Operation;
use crate::{Expression, Formulas};

impl Expression {
    /// If it is a comparison, or is made of them: a margin that is positive where it is true. Of an
    /// equality, it is the difference. Returns too whether it is one.
    pub fn margin(&self) -> Option<(Self, bool)> {
        let (mut all, root) = (self.0.clone(), self.0.len() - 1);
        let mut margins: Vec<Option<usize>> = Vec::new();
        for operation in &self.0 {
            let mut push = |operation| {
                all.push(operation);
                all.len() - 1
            };
            let difference = |a, b| Operation::Binary(Binary::Subtract, a, b);
            margins.push(match *operation {
                Operation::Binary(Binary::Less | Binary::AtMost, a, b) => {
                    Some(push(difference(b, a)))
                }
                Operation::Binary(Binary::Equal, a, b) => match (margins[a], &self.0[b]) {
                    (Some(denied), Operation::Constant(0.0)) => {
                        Some(push(Operation::Unary(Unary::Negate, denied)))
                    }
                    _ if margins.len() == root => {
                        let gap = push(difference(a, b));
                        return Some((Self(Formulas::extract(&all, &[gap]).operations), true));
                    }
                    _ => Some(of_truth(margins.len(), &mut push)),
                },
                Operation::Binary(function @ (Binary::And | Binary::Or), a, b) => {
                    let function = if function == Binary::And {
                        Binary::Min
                    } else {
                        Binary::Max
                    };
                    let [a, b] = [a, b]
                        .map(|part| margins[part].unwrap_or_else(|| of_truth(part, &mut push)));
                    Some(push(Operation::Binary(function, a, b)))
                }
                _ => None,
            });
        }
        Some((
            Self(Formulas::extract(&all, &[margins[root]?]).operations),
            false,
        ))
    }
}

/// For a part that is no comparison, such as a flag: ½ where it is true, and −½ elsewhere.
fn of_truth(part: usize, push: &mut impl FnMut(Operation) -> usize) -> usize {
    let (zero, half) = (
        push(Operation::Constant(0.0)),
        push(Operation::Constant(0.5)),
    );
    let is_false = push(Operation::Binary(Binary::Equal, part, zero));
    push(Operation::Binary(Binary::Subtract, half, is_false))
}
