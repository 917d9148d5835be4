//! Several formulas that share their operations.

use crate::operation::{Operation, evaluate_all};

#[derive(Clone, Debug)]
pub struct Formulas {
    pub(crate) operations: Vec<Operation>,
    pub(crate) outputs: Vec<usize>,
}

impl Formulas {
    pub fn evaluate(&self, t: f64, state: &[f64], parameters: &[f64]) -> Vec<f64> {
        let mut values = Vec::new();
        evaluate_all(&self.operations, t, state, parameters, &mut values);
        self.outputs.iter().map(|&output| values[output]).collect()
    }

    pub fn reads_time(&self) -> bool {
        self.operations.contains(&Operation::Time)
    }

    /// Whether it reads a component of the state with one of these indices.
    pub fn reads_state(&self, indices: std::ops::Range<usize>) -> bool {
        self.operations.iter().any(
            |operation| matches!(operation, Operation::State(index) if indices.contains(index)),
        )
    }
}
