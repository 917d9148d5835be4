//! The numbers that machine code reads from a table of its own.

use std::collections::HashMap;

#[derive(Default)]
pub struct Constants {
    pub values: Vec<f64>,
    places: HashMap<u64, usize>,
}

impl Constants {
    pub fn index(&mut self, value: f64) -> usize {
        *self.places.entry(value.to_bits()).or_insert_with(|| {
            self.values.push(value);
            self.values.len() - 1
        })
    }
}
