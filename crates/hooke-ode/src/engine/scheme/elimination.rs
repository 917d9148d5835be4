//! Gauss's elimination of a sparse matrix, with its pivots on the diagonal.
//!
//! The places of the factors are found once, so each factorisation is only arithmetic. That is
//! several times as quick as one that searches for its pivots, and it nearly always serves: σI − J
//! has a strong diagonal.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use faer::sparse::SymbolicSparseColMatRef;

use super::field::Field;

/// A pivot that has grown by more shows that an earlier one was too small. Up to this, the factors
/// are those of a matrix that is right to ten digits.
const MOST_GROWTH: f64 = 1e6;

/// One row of both factors, among all their entries.
#[derive(Clone, Copy)]
struct Row {
    unknown: u32,
    lower: u32,
    /// The upper entries follow it.
    diagonal: u32,
    end: u32,
}

pub(super) struct Elimination<T> {
    /// In the order of their pivots.
    rows: Vec<Row>,
    row_of: Vec<u32>,
    /// Each with its column. A row is divided by its pivot, and has one over that on the diagonal.
    entries: Vec<(T, u32)>,
    /// The place among those of each entry of the matrix.
    places: Vec<u32>,
    /// Working space: a row, by its columns.
    row: Vec<T>,
}

impl<T: Field> Elimination<T> {
    /// The matrix must have its whole diagonal. None if its factors are too large.
    pub fn new(matrix: SymbolicSparseColMatRef<'_, usize>, order: [&[usize]; 2]) -> Option<Self> {
        let (size, [unknowns, ranks]) = (matrix.ncols(), order);
        // Each entry's row and column by their ranks, and its place in the matrix.
        let mut given: Vec<[usize; 3]> = Vec::with_capacity(matrix.row_idx().len());
        for column in 0..size {
            let places = matrix.col_range(column);
            given
                .extend(places.map(|place| [ranks[matrix.row_idx()[place]], ranks[column], place]));
        }
        given.sort_unstable();
        let mut own = Self {
            rows: Vec::with_capacity(size),
            row_of: ranks.iter().map(|&rank| rank as u32).collect(),
            entries: Vec::with_capacity(2 * given.len()),
            places: vec![0; given.len()],
            row: vec![T::from(0.0); size],
        };
        let (mut seen_in, mut place_of, mut open) =
            (vec![usize::MAX; size], vec![0; size], BinaryHeap::new());
        for (rank, given) in given.chunk_by(|a, b| a[0] == b[0]).enumerate() {
            given.iter().for_each(|entry| seen_in[entry[1]] = rank);
            open.extend(given.iter().map(|entry| Reverse(entry[1])));
            let lower = own.entries.len() as u32;
            while let Some(Reverse(column)) = open.pop() {
                place_of[column] = own.entries.len() as u32;
                own.entries.push((T::from(0.0), unknowns[column] as u32));
                let above = own
                    .rows
                    .get(column)
                    .map_or(0..0, |row| row.diagonal + 1..row.end);
                for place in above {
                    let filled = ranks[own.entries[place as usize].1 as usize];
                    if std::mem::replace(&mut seen_in[filled], rank) != rank {
                        open.push(Reverse(filled));
                    }
                }
            }
            given
                .iter()
                .for_each(|entry| own.places[entry[2]] = place_of[entry[1]]);
            own.rows.push(Row {
                unknown: unknowns[rank] as u32,
                lower,
                diagonal: place_of[rank],
                end: u32::try_from(own.entries.len()).ok()?,
            });
        }
        Some(own)
    }

    /// Returns whether the pivots have served. Any diagonal entry is about `least` or more, unless
    /// its parts cancel.
    pub fn factorise(&mut self, values: &[T], least: f64) -> bool {
        self.entries
            .iter_mut()
            .for_each(|entry| entry.0 = T::from(0.0));
        for (&place, &value) in self.places.iter().zip(values) {
            self.entries[place as usize].0 = value;
        }
        let mut has_served = true;
        for own in &self.rows {
            let (above, entries) =
                self.entries[..own.end as usize].split_at_mut(own.lower as usize);
            entries
                .iter()
                .for_each(|&(value, column)| self.row[column as usize] = value);
            let count = (own.diagonal - own.lower) as usize;
            for &(_, column) in &entries[..count] {
                let (factor, pivot) = (
                    -self.row[column as usize],
                    self.rows[self.row_of[column as usize] as usize],
                );
                for &(value, column) in &above[pivot.diagonal as usize + 1..pivot.end as usize] {
                    self.row[column as usize] += factor * value;
                }
            }
            let pivot = self.row[own.unknown as usize];
            let inverse = pivot.inverse();
            has_served &= inverse.size().is_normal()
                & (pivot.size() <= MOST_GROWTH * (entries[count].0.size() + least));
            entries
                .iter_mut()
                .for_each(|(value, column)| *value = self.row[*column as usize] * inverse);
            entries[count].0 = inverse;
        }
        has_served
    }

    /// Replaces the right side by the solution.
    #[inline(always)]
    pub fn solve(&self, x: &mut [T]) {
        let less =
            |rest: T, &(value, column): &(T, u32), x: &[T]| rest - value * x[column as usize];
        for row in &self.rows {
            let (inverse, lower) = self.entries[row.lower as usize..=row.diagonal as usize]
                .split_last()
                .expect("it has a diagonal");
            let own = x[row.unknown as usize] * inverse.0;
            x[row.unknown as usize] = lower.iter().fold(own, |rest, entry| less(rest, entry, x));
        }
        for row in self.rows.iter().rev() {
            // The newest unknown comes last.
            let upper = self.entries[row.diagonal as usize + 1..row.end as usize]
                .iter()
                .rev();
            x[row.unknown as usize] =
                upper.fold(x[row.unknown as usize], |rest, entry| less(rest, entry, x));
        }
    }
}
