//! Solving (σI − J)x = r by sparse LU, for a real or a complex shift σ.
//!
//! For a second-order system, J = [[0, I], [Jq, Jv]]. Putting x_q = (r_q + x_v)/σ into the lower
//! rows leaves (σI − Jv − Jq/σ)x_v = r_v + Jq·r_q/σ, which is half the size and keeps the band of
//! the forces.

use std::ops::{AddAssign, Div, Mul, MulAssign, Neg};

use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::perm::PermRef;
use faer::sparse::linalg::colamd;
use faer::sparse::linalg::lu::simplicial::{self, SimplicialLu};
use faer::sparse::{SparseColMatRef, SymbolicSparseColMatRef};
use faer::traits::ComplexField;
use faer::{Conj, MatMut, Par};

use crate::{ErrorKind, Jacobian};

pub(super) trait Field:
    ComplexField
    + Copy
    + Send
    + From<f64>
    + AddAssign
    + MulAssign
    + Neg<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
{
}

impl Field for f64 {}
impl Field for faer::c64 {}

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
        self.lu.solve_in_place_with_conj(
            self.pivots.as_ref(),
            pattern.columns.as_ref(),
            Conj::No,
            MatMut::from_column_major_slice_mut(rest, self.size, 1),
            Par::Seq,
            MemStack::new(&mut self.scratch),
        );
        for (position, &velocity) in positions.iter_mut().zip(&*rest) {
            *position += velocity;
            *position *= self.inverse_shift;
        }
    }
}
