//! The sparse matrix that a system fills for the implicit methods.

use serde::{Deserialize, Serialize};

/// The non-zero entries of a Jacobian. Only these are stored and factorised, so a banded or sparse
/// system costs time and memory in proportion to its size.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Jacobian {
    pub(crate) entries: Vec<Entry>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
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

/// The places at which a Jacobian may be non-zero, for [`System::sparsity`](crate::System::sparsity).
#[derive(Clone, Debug)]
pub struct Sparsity {
    /// Those of each column.
    pub(crate) rows: Vec<Vec<usize>>,
    /// Columns that share no row, which one difference can serve (Curtis, Powell and Reid, 1974).
    pub(crate) groups: Vec<Vec<usize>>,
}

impl Sparsity {
    /// From the row and the column of each place.
    ///
    /// # Panics
    ///
    /// If one is not below the dimension.
    pub fn new(dimension: usize, places: impl IntoIterator<Item = (usize, usize)>) -> Self {
        let (mut rows, mut groups) = (vec![Vec::new(); dimension], Vec::<Vec<usize>>::new());
        for (row, column) in places {
            rows[column].push(row);
        }
        // For each row the groups that reach it, and for each group the last column that it barred.
        let (mut reaching, mut barred) = (vec![Vec::<usize>::new(); dimension], Vec::new());
        for (column, rows) in rows.iter_mut().enumerate() {
            rows.sort_unstable();
            rows.dedup();
            for &group in rows.iter().flat_map(|&row| &reaching[row]) {
                barred[group] = column;
            }
            let group = barred
                .iter()
                .position(|&own| own != column)
                .unwrap_or_else(|| {
                    barred.push(column);
                    groups.push(Vec::new());
                    groups.len() - 1
                });
            groups[group].push(column);
            rows.iter().for_each(|&row| reaching[row].push(group));
        }
        Self { rows, groups }
    }
}
