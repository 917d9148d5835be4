//! What an expression may do between its samples.

use std::f64::consts::PI;

use crate::function::{Binary, Unary};
use crate::interval::Interval;
use crate::operation::Operation;
use crate::{Expression, Formulas};

/// Bounds on a value over a stretch of the motion.
#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    pub range: Interval,
    /// Whether it is as smooth as the motion, so that samples show all that it does.
    pub is_smooth: bool,
}

impl Expression {
    /// Whether it is more than a polynomial of the time and the state.
    pub fn can_be_rough(&self) -> bool {
        self.rough_operations().next().is_some()
    }

    /// Whether it is a polynomial, but for at most one `abs`.
    pub fn has_one_kink_at_most(&self) -> bool {
        let mut rough = self.rough_operations();
        let is_kink = |operation| matches!(operation, &Operation::Unary(Unary::Abs, _));
        rough.next().is_none_or(is_kink) && rough.next().is_none()
    }

    /// `sampled` gives the range that samples show for the operation in a place. That is believed
    /// where the operation is smooth, which keeps a difference of like terms from widening as it
    /// would in interval arithmetic alone. `all` is working space.
    pub fn enclose(&self, sampled: impl Fn(usize) -> Interval, all: &mut Vec<Bounds>) -> Bounds {
        enclose_all(&self.0, sampled, all);
        all[self.0.len() - 1]
    }

    /// The bounds of an expression of the time alone, between two times.
    pub fn enclose_over(&self, [from, to]: [f64; 2]) -> Bounds {
        const SHARES: [f64; 4] = [0.0, 0.3, 0.7, 1.0];
        let samples = SHARES.map(|share| {
            let mut values = Vec::new();
            self.evaluate(from + share * (to - from), &[], &mut values);
            values
        });
        let sampled = |place: usize| match self.0[place] {
            Operation::Time => Interval::around([from, to]),
            _ => Interval::of_samples(samples.each_ref().map(|own| own[place]), SHARES),
        };
        self.enclose(sampled, &mut Vec::new())
    }

    /// Whether an angle wraps, or a part passes a pole, between two neighbouring times, given the
    /// values of all its operations at each.
    pub fn wraps(&self, [before, after]: [&[f64]; 2]) -> bool {
        let turns =
            |place: usize| before[place].is_sign_negative() != after[place].is_sign_negative();
        let is_zero = |place: usize| turns(place) || before[place] * after[place] == 0.0;
        // Unlike the numerator of abs(x)/x, which is a step.
        let is_steady =
            |place: usize| (after[place] - before[place]).abs() < 1e-9 * before[place].abs();
        let is_large = |place: usize| before[place].abs().max(after[place].abs()) > 1.0;
        let mut operations = self.0.iter().enumerate();
        operations.any(|(place, operation)| match *operation {
            Operation::Binary(Binary::Mod, _, b) => {
                (after[place] - before[place]).abs() > 0.5 * before[b].abs()
            }
            Operation::Binary(Binary::Atan2, ..) => (after[place] - before[place]).abs() > 1.5 * PI,
            Operation::Unary(Unary::Tan, _) => turns(place) && is_large(place),
            Operation::Binary(Binary::Divide, a, b) => is_zero(b) && is_steady(a),
            _ => false,
        })
    }
}

impl Formulas {
    /// As [`Expression::enclose`]. `all` gets the bounds of each operation.
    pub fn enclose(&self, sampled: impl Fn(usize) -> Interval, all: &mut Vec<Bounds>) {
        enclose_all(&self.operations, sampled, all);
    }
}

fn enclose_all(
    operations: &[Operation],
    sampled: impl Fn(usize) -> Interval,
    all: &mut Vec<Bounds>,
) {
    all.clear();
    for (place, operation) in operations.iter().enumerate() {
        let (range, is_smooth) = match *operation {
            Operation::Unary(function, a) => function.enclose(all[a].range),
            Operation::Binary(function, a, b) => function.enclose(all[a].range, all[b].range),
            Operation::Table(ref table, lookup, a) => (table.enclose(lookup, all[a].range), false),
            _ => (sampled(place), true),
        };
        let is_chosen = |operand: &usize| match *operation {
            Operation::Binary(Binary::Min | Binary::Max, ..) => all[*operand].range == range,
            _ => true,
        };
        let mut operands = operation.operands().filter(is_chosen);
        let is_smooth = range.low == range.high
            || (is_smooth && operands.all(|operand| all[operand].is_smooth));
        let range = if is_smooth {
            sampled(place).within(range)
        } else {
            range
        };
        all.push(Bounds { range, is_smooth });
    }
}
