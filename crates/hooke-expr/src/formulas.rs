//! Several formulas that share their operations.

use std::ops::Range;

use crate::function::Binary;
use crate::operation::{Operation, evaluate_all, needed_by};
use crate::{Expression, Meaning, wide};

#[derive(Clone, Debug)]
pub struct Formulas {
    pub(crate) operations: Vec<Operation>,
    pub(crate) outputs: Vec<usize>,
}

impl Formulas {
    /// These places of a list, with only what they need.
    pub(crate) fn extract(operations: &[Operation], outputs: &[usize]) -> Self {
        let needed = needed_by(operations, outputs);
        let place = |old: usize| needed.partition_point(|&other| other < old);
        Self {
            operations: needed
                .iter()
                .map(|&old| operations[old].moved(place))
                .collect(),
            outputs: outputs.iter().copied().map(place).collect(),
        }
    }

    pub fn count(&self) -> usize {
        self.outputs.len()
    }

    pub fn operations(&self) -> usize {
        self.operations.len()
    }

    /// Some of its outputs.
    pub fn select(&self, outputs: Range<usize>) -> Self {
        Self::extract(&self.operations, &self.outputs[outputs])
    }

    /// One output, in which each parameter is a constant or a part of the state.
    pub fn expression(&self, output: usize, parameter: impl Fn(usize) -> Meaning) -> Expression {
        let mut operations = self.select(output..output + 1).operations;
        for operation in &mut operations {
            if let Operation::Parameter(index) = *operation {
                match parameter(index) {
                    Meaning::Constant(value) => *operation = Operation::Constant(value),
                    Meaning::State(index) => *operation = Operation::State(index),
                    _ => {}
                }
            }
        }
        Expression(operations)
    }

    /// A value is right even where a part of it overflows.
    pub fn evaluate(&self, t: f64, state: &[f64], parameters: &[f64]) -> Vec<f64> {
        let mut values = Vec::new();
        evaluate_all(&self.operations, t, state, parameters, &mut values);
        if !self
            .outputs
            .iter()
            .all(|&output| values[output].is_finite())
        {
            wide::evaluate_again(&self.operations, &mut values);
        }
        self.outputs.iter().map(|&output| values[output]).collect()
    }

    /// For each output, the size of the terms that it is made of: its rounding is about ε times
    /// that.
    pub fn magnitudes(&self, t: f64, state: &[f64], parameters: &[f64]) -> Vec<f64> {
        const NUDGE: f64 = 1e-10;
        let (mut values, mut all) = (Vec::new(), Vec::<f64>::new());
        evaluate_all(&self.operations, t, state, parameters, &mut values);
        for (operation, &value) in self.operations.iter().zip(&values) {
            // A choice passes on the rounding of what it chooses alone.
            let skipped = match operation {
                Operation::Binary(Binary::When, ..) => 1,
                Operation::Table(..) | Operation::Binary(Binary::Equal, ..) => 2,
                _ => 0,
            };
            let passed_on = |moved: usize| {
                let nudged = operation.apply(|place| {
                    Some(values[place] + f64::from(place == moved) * NUDGE * all[place])
                });
                nudged
                    .map(|nudged| (nudged - value).abs() / NUDGE)
                    .filter(|size| size.is_finite())
            };
            all.push(
                operation
                    .operands()
                    .skip(skipped)
                    .filter_map(passed_on)
                    .fold(value.abs(), f64::max),
            );
        }
        self.outputs.iter().map(|&output| all[output]).collect()
    }

    /// Replaces `values` with the value of each operation. `output` finds the results among them.
    pub fn evaluate_all(&self, t: f64, state: &[f64], parameters: &[f64], values: &mut Vec<f64>) {
        evaluate_all(&self.operations, t, state, parameters, values);
    }

    /// The place of an output among the operations.
    pub fn output(&self, output: usize) -> usize {
        self.outputs[output]
    }

    /// Each output's value, if it is a plain number.
    pub(crate) fn constants(&self) -> impl Iterator<Item = Option<f64>> {
        self.outputs
            .iter()
            .map(|&output| self.operations[output].apply(|_| None))
    }

    pub fn reads_time(&self) -> bool {
        self.operations.contains(&Operation::Time)
    }

    /// Whether it reads a component of the state with one of these indices.
    pub fn reads_state(&self, indices: Range<usize>) -> bool {
        self.operations.iter().any(
            |operation| matches!(operation, Operation::State(index) if indices.contains(index)),
        )
    }
}
