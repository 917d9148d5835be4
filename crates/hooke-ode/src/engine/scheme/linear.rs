//! Solving (σI − J)x = r by sparse LU, for a real or a complex shift σ.
//!
//! For a second-order system, J = [[0, I], [Jq, Jv]]. Putting x_q = (r_q + x_v)/σ into the lower
//! rows leaves (σI − Jv − Jq/σ)x_v = r_v + Jq·r_q/σ, which is half the size and keeps the band of
//! the forces.
//!
//! Where the unknowns are joined at random, the factors are nearly dense. Such a system is solved
//! by iteration, if a trial shows that to be the cheaper.

use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::perm::PermRef;
use faer::sparse::linalg::lu::simplicial::{self, SimplicialLu};
use faer::sparse::linalg::{amd, colamd};
use faer::sparse::{SparseColMatRef, SymbolicSparseColMatRef};
use faer::{Conj, MatMut, Par};

use super::field::Field;
use super::iterative::Iteration;
use crate::engine::disturbance;
use crate::{ErrorKind, Jacobian};

/// A system with fewer unknowns, or within a narrower band, is always factorised.
const FEWEST_ITERATED: usize = 200;
const NARROW_BAND: usize = 16;
/// A factorisation serves about so many solves, and a round of iteration takes two products.
const SOLVES: f64 = 10.0;
const MOST_ROUNDS: usize = 2000;

/// A permutation and its inverse.
struct Order([Vec<usize>; 2]);

impl Order {
    fn new(size: usize) -> Self {
        Self([vec![0; size], vec![0; size]])
    }

    fn as_ref(&self) -> PermRef<'_, usize> {
        PermRef::new_checked(&self.0[0], &self.0[1], self.0[0].len())
    }
}

/// Where a Jacobian's entries fall in a matrix stored by columns, and an order of columns that
/// limits fill.
struct Pattern {
    size: usize,
    /// The row, column and slot of each of the Jacobian's entries, then of each diagonal entry.
    places: Vec<[usize; 3]>,
    column_starts: Vec<usize>,
    rows: Vec<usize>,
    columns: Order,
    /// The rounds of iteration that would cost as much as a solve's share of a factorisation.
    affordable_rounds: usize,
}

fn affordable_rounds(matrix: SymbolicSparseColMatRef<'_, usize>) -> Option<usize> {
    let (size, entries) = (matrix.ncols(), matrix.row_idx().len());
    let is_narrow = |column| {
        let mut rows = matrix.row_idx_of_col(column);
        rows.all(|row| row.abs_diff(column) <= NARROW_BAND)
    };
    if size < FEWEST_ITERATED || (0..size).all(is_narrow) {
        return Some(0);
    }
    let Order([forward, inverse]) = &mut Order::new(size);
    let mut scratch = MemBuffer::new(amd::order_scratch::<usize>(size, entries));
    let stack = MemStack::new(&mut scratch);
    let work = amd::order(forward, inverse, matrix, amd::Control::default(), stack).ok()?;
    Some(((work.n_mult_subs_lu / (2.0 * SOLVES * entries as f64)) as usize).min(MOST_ROUNDS))
}

impl Pattern {
    fn new(jacobian: &Jacobian, size: usize) -> Option<Self> {
        let entries = jacobian
            .entries
            .iter()
            .map(|entry| [entry.row, entry.column % size, 0]);
        let mut places: Vec<_> = entries.chain((0..size).map(|i| [i, i, 0])).collect();
        let mut sorted: Vec<&mut [usize; 3]> = places.iter_mut().collect();
        sorted.sort_unstable_by_key(|&&mut [row, column, _]| (column, row));
        let (mut column_starts, mut rows) = (Vec::with_capacity(size + 1), Vec::new());
        for [row, column, slot] in sorted {
            let opens_column = *column == column_starts.len();
            if opens_column {
                column_starts.push(rows.len());
            }
            if opens_column || rows.last() != Some(row) {
                rows.push(*row);
            }
            *slot = rows.len() - 1;
        }
        column_starts.push(rows.len());
        let mut columns = Order::new(size);
        let [forward, inverse] = &mut columns.0;
        let matrix = SymbolicSparseColMatRef::new_checked(size, size, &column_starts, None, &rows);
        let mut scratch = MemBuffer::new(colamd::order_scratch::<usize>(size, size, rows.len()));
        colamd::order(
            forward,
            inverse,
            matrix,
            colamd::Control::default(),
            MemStack::new(&mut scratch),
        )
        .ok()?;
        Some(Self {
            affordable_rounds: affordable_rounds(matrix)?,
            size,
            places,
            column_starts,
            rows,
            columns,
        })
    }

    fn fits(&self, jacobian: &Jacobian) -> bool {
        let mut pairs = jacobian.entries.iter().zip(&self.places);
        self.places.len() == jacobian.entries.len() + self.size
            && pairs.all(|(entry, place)| [entry.row, entry.column % self.size] == place[..2])
    }

    fn iteration<'a, T>(&'a self, values: &'a [T], scales: &'a [T]) -> Iteration<'a, T> {
        Iteration {
            matrix: self.matrix(values),
            scales,
        }
    }

    fn matrix<'a, T>(&'a self, values: &'a [T]) -> SparseColMatRef<'a, usize, T> {
        let Self {
            size,
            column_starts,
            rows,
            ..
        } = self;
        SparseColMatRef::new(
            SymbolicSparseColMatRef::new_checked(*size, *size, column_starts, None, rows),
            values,
        )
    }
}

pub(super) struct Shifted<T> {
    /// The positions, which are eliminated before the solve: none in a first-order system.
    eliminated: usize,
    size: usize,
    pattern: Option<Pattern>,
    values: Vec<T>,
    inverse_shift: T,
    /// One over each diagonal entry, while the matrix is solved by iteration.
    scales: Vec<T>,
    lu: SimplicialLu<usize, T>,
    pivots: Order,
    scratch: MemBuffer,
}

impl<T: Field> Shifted<T> {
    pub fn new(n: usize, is_second_order: bool) -> Self {
        let eliminated = if is_second_order { n / 2 } else { 0 };
        let size = n - eliminated;
        let scratch = StackReq::any_of(&[
            simplicial::factorize_simplicial_numeric_lu_scratch::<usize, T>(size, size),
            simplicial::solve_in_place_scratch::<usize, T>(size, 1, Par::Seq),
        ]);
        Self {
            eliminated,
            size,
            pattern: None,
            values: Vec::new(),
            inverse_shift: T::from(0.0),
            scales: Vec::new(),
            lu: SimplicialLu::new(),
            pivots: Order::new(size),
            scratch: MemBuffer::new(scratch),
        }
    }

    /// Fails with `NoConvergence` if the matrix is singular or not finite.
    pub fn factorise(&mut self, jacobian: &Jacobian, shift: T) -> Result<(), ErrorKind> {
        for entry in &jacobian.entries {
            if entry.row >= self.size || entry.column >= self.size + self.eliminated {
                return Err(ErrorKind::Invalid(
                    "the Jacobian has an entry outside the system's dimension",
                ));
            } else if !entry.value.is_finite() {
                return Err(ErrorKind::NoConvergence);
            }
        }
        if !self
            .pattern
            .as_ref()
            .is_some_and(|pattern| pattern.fits(jacobian))
        {
            self.pattern = Pattern::new(jacobian, self.size);
        }
        let pattern = self.pattern.as_ref().ok_or(ErrorKind::NoConvergence)?;
        self.inverse_shift = T::from(1.0) / shift;
        let entries = jacobian.entries.iter().map(|entry| {
            T::from(-entry.value)
                * if entry.column < self.eliminated {
                    self.inverse_shift
                } else {
                    T::from(1.0)
                }
        });
        self.values.clear();
        self.values.resize(pattern.rows.len(), T::from(0.0));
        for (place, value) in pattern
            .places
            .iter()
            .zip(entries.chain(std::iter::repeat(shift)))
        {
            self.values[place[2]] += value;
        }
        if pattern.affordable_rounds > 0 {
            let diagonal = &pattern.places[jacobian.entries.len()..];
            self.scales = diagonal
                .iter()
                .map(|place| T::from(1.0) / self.values[place[2]])
                .collect();
            let mut trial: Vec<T> = (0..self.size).map(|i| T::from(disturbance(0, i))).collect();
            if pattern
                .iteration(&self.values, &self.scales)
                .solve(&mut trial, pattern.affordable_rounds)
            {
                return Ok(());
            }
        }
        self.scales.clear();
        let [forward, inverse] = &mut self.pivots.0;
        let (matrix, columns) = (pattern.matrix(&self.values), pattern.columns.as_ref());
        let stack = MemStack::new(&mut self.scratch);
        simplicial::factorize_simplicial_numeric_lu(
            forward,
            inverse,
            &mut self.lu,
            matrix,
            columns,
            stack,
        )
        .map_err(|_| ErrorKind::NoConvergence)
    }

    /// Replaces r by x. The Jacobian must be the one that was last factorised.
    pub fn solve(&mut self, jacobian: &Jacobian, r: &mut [T]) {
        let Some(pattern) = &self.pattern else { return };
        let (positions, rest) = r.split_at_mut(self.eliminated);
        for entry in jacobian
            .entries
            .iter()
            .filter(|entry| entry.column < self.eliminated)
        {
            rest[entry.row] += T::from(entry.value) * self.inverse_shift * positions[entry.column];
        }
        if self.scales.is_empty() {
            self.lu.solve_in_place_with_conj(
                self.pivots.as_ref(),
                pattern.columns.as_ref(),
                Conj::No,
                MatMut::from_column_major_slice_mut(rest, self.size, 1),
                Par::Seq,
                MemStack::new(&mut self.scratch),
            );
        } else if !pattern
            .iteration(&self.values, &self.scales)
            .solve(rest, 2 * MOST_ROUNDS)
        {
            // Newton's method then fails, as it does on a singular matrix.
            rest.fill(T::from(f64::NAN));
        }
        for (position, &velocity) in positions.iter_mut().zip(&*rest) {
            *position += velocity;
            *position *= self.inverse_shift;
        }
    }
}
