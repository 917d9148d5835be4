//! Numbers that become NumPy arrays where they lie.

use numpy::PyArray1;
use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;

/// A table's rows lie one after another, and Python gives the array its shape.
#[derive(Default)]
pub struct Array(pub Vec<f64>);

impl Array {
    /// Makes room for so many more numbers, or else says how to need fewer.
    pub fn reserve(&mut self, count: usize, cure: &str) -> PyResult<()> {
        let needed = self.0.len().saturating_add(count);
        if needed > self.0.capacity() {
            let room = needed.max(2 * self.0.len());
            if let Some(lack) = hooke::internal::lack_of_memory(room.saturating_mul(8)) {
                return Err(PyMemoryError::new_err(format!(
                    "the rows need {lack}; {cure}"
                )));
            }
            self.0.reserve_exact(room - self.0.len());
        }
        Ok(())
    }

    /// As `reserve`, and adds a row of so many numbers.
    pub fn push(
        &mut self,
        width: usize,
        row: impl IntoIterator<Item = f64>,
        cure: &str,
    ) -> PyResult<()> {
        self.reserve(width, cure).map(|()| self.0.extend(row))
    }
}

impl FromIterator<f64> for Array {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        Self(Vec::from_iter(values))
    }
}

impl From<&[f64]> for Array {
    fn from(values: &[f64]) -> Self {
        Self(values.to_vec())
    }
}

impl<'py> IntoPyObject<'py> for Array {
    type Target = PyArray1<f64>;
    type Output = Bound<'py, PyArray1<f64>>;
    type Error = std::convert::Infallible;

    fn into_pyobject(self, py: Python<'py>) -> Result<Self::Output, Self::Error> {
        Ok(PyArray1::from_vec(py, self.0))
    }
}

#[derive(IntoPyObject, Default)]
pub struct Table {
    pub names: Vec<String>,
    /// Of the last columns.
    pub units: Vec<&'static str>,
    pub rows: Array,
}

impl Table {
    pub fn new(names: impl Iterator<Item = String>, units: Vec<&'static str>) -> Self {
        Self {
            names: names.collect(),
            units,
            rows: Array::default(),
        }
    }

    pub fn push(&mut self, row: impl IntoIterator<Item = f64>, cure: &str) -> PyResult<()> {
        self.rows.push(self.names.len(), row, cure)
    }
}
