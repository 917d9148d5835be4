//! The sparse matrix that a system fills for the implicit methods.

/// The non-zero entries of a Jacobian. Only these are stored and factorised, so a banded or sparse
/// system costs time and memory in proportion to its size.
#[derive(Clone, Debug, Default)]
pub struct Jacobian {
    pub(crate) entries: Vec<Entry>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub row: usize,
    pub column: usize,
    pub value: f64,
}

impl Jacobian {
    /// Adds `value` to the derivative of rate `row` with respect to component `column`.
    #[inline]
    pub fn add(&mut self, row: usize, column: usize, value: f64) {
        self.entries.push(Entry { row, column, value });
    }

    /// Each row, column and value that was added.
    #[doc(hidden)]
    #[inline]
    pub fn entries(&self) -> impl Iterator<Item = (usize, usize, f64)> + Clone {
        self.entries
            .iter()
            .map(|own| (own.row, own.column, own.value))
    }
}
