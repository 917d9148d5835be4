//! Solving (σI − J)x = r by sparse LU, for a real or a complex shift σ.
//!
//! For a second-order system, J = [[0, I], [Jq, Jv]]. Putting x_q = (r_q + x_v)/σ into the lower
//! rows leaves (σI − Jv − Jq/σ)x_v = r_v + Jq·r_q/σ, which is half the size and keeps the band of
//! the forces.
//!
//! The pivots are taken on the diagonal, and searched for only where those do not serve.
//!
//! Where the unknowns are joined at random, the factors are nearly dense. Such a system is solved
//! by iteration, if a trial shows that to be the cheaper.

use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::perm::PermRef;
use faer::sparse::linalg::lu::simplicial::{self, SimplicialLu};
use faer::sparse::linalg::{amd, colamd};
use faer::sparse::{SparseColMatRef, SymbolicSparseColMatRef};
use faer::{Conj, MatMut, Par};

use super::elimination::Elimination;
use super::field::Field;
use super::iterative::Iteration;
use crate::engine::disturbance;
use crate::{ErrorKind, Jacobian};

/// A system with fewer unknowns, or within a narrower band, is always factorised.
const FEWEST_ITERATED: usize = 200;
const NARROW_BAND: usize = 16;
/// A band is full if the best order leaves this share of it in the factors.
const FULL_BAND: f64 = 0.7;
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

/// Where a Jacobian's entries fall in a matrix stored by columns, and an order of the unknowns that
/// limits fill.
struct Pattern {
    size: usize,
    /// The row, column and slot of each of the Jacobian's entries, then of each diagonal entry.
    places: Vec<[usize; 3]>,
    column_starts: Vec<usize>,
    rows: Vec<usize>,
    order: Order,
    /// The rounds of iteration that would cost as much as a solve's share of a factorisation.
    affordable_rounds: usize,
}

/// The order of least degree, with the rounds of iteration that are affordable.
fn analyse(matrix: SymbolicSparseColMatRef<'_, usize>) -> Option<(Order, usize)> {
    let (size, entries) = (matrix.ncols(), matrix.row_idx().len());
    let distances = (0..size).flat_map(|column| {
        matrix
            .row_idx_of_col(column)
            .map(move |row| row.abs_diff(column))
    });
    let band = distances.max().unwrap_or(0);
    let mut order = Order::new(size);
    let Order([forward, inverse]) = &mut order;
    let mut scratch = MemBuffer::new(amd::order_scratch::<usize>(size, entries));
    let stack = MemStack::new(&mut scratch);
    let work = amd::order(forward, inverse, matrix, amd::Control::default(), stack).ok()?;
    if size >= FEWEST_ITERATED
        && work.n_div >= FULL_BAND * (band * size) as f64
        && band <= NARROW_BAND
    {
        // From both ends in turn. A solve then has two chains of operations, which overlap.
        for (rank, unknown) in forward.iter_mut().enumerate() {
            *unknown = if rank % 2 == 0 {
                rank / 2
            } else {
                size - 1 - rank / 2
            };
            inverse[*unknown] = rank;
        }
    }
    let rounds = match size < FEWEST_ITERATED || band <= NARROW_BAND {
        true => 0,
        false => (work.n_mult_subs_lu / (2.0 * SOLVES * entries as f64)) as usize,
    };
    Some((order, rounds.min(MOST_ROUNDS)))
}

/// Factors with partial pivoting.
struct Pivoted<T> {
    lu: SimplicialLu<usize, T>,
    rows: Order,
    columns: Order,
    scratch: MemBuffer,
}

impl<T: Field> Pivoted<T> {
    fn new(matrix: SymbolicSparseColMatRef<'_, usize>) -> Option<Self> {
        let (size, mut columns) = (matrix.ncols(), Order::new(matrix.ncols()));
        let mut scratch = MemBuffer::new(StackReq::any_of(&[
            colamd::order_scratch::<usize>(size, size, matrix.row_idx().len()),
            simplicial::factorize_simplicial_numeric_lu_scratch::<usize, T>(size, size),
            simplicial::solve_in_place_scratch::<usize, T>(size, 1, Par::Seq),
        ]));
        let ([forward, inverse], stack) = (&mut columns.0, MemStack::new(&mut scratch));
        colamd::order(forward, inverse, matrix, colamd::Control::default(), stack).ok()?;
        Some(Self {
            lu: SimplicialLu::new(),
            rows: Order::new(size),
            columns,
            scratch,
        })
    }

    fn factorise(&mut self, matrix: SparseColMatRef<'_, usize, T>) -> bool {
        let ([forward, inverse], stack) = (&mut self.rows.0, MemStack::new(&mut self.scratch));
        simplicial::factorize_simplicial_numeric_lu(
            forward,
            inverse,
            &mut self.lu,
            matrix,
            self.columns.as_ref(),
            stack,
        )
        .is_ok()
    }

    fn solve(&mut self, x: &mut [T]) {
        self.lu.solve_in_place_with_conj(
            self.rows.as_ref(),
            self.columns.as_ref(),
            Conj::No,
            MatMut::from_column_major_slice_mut(x, x.len(), 1),
            Par::Seq,
            MemStack::new(&mut self.scratch),
        );
    }
}

/// How the last matrix is solved.
#[derive(Clone, Copy)]
enum Way {
    Elimination,
    Pivoted,
    Iteration,
}

impl Pattern {
    fn new(jacobian: &Jacobian, size: usize) -> Option<Self> {
        let entries = jacobian
            .entries
            .iter()
            .map(|entry| [entry.row, entry.column, 0]);
        let mut places: Vec<_> = entries.chain((0..size).map(|i| [i, i, 0])).collect();
        let mut sorted: Vec<&mut [usize; 3]> = places.iter_mut().collect();
        sorted.sort_unstable_by_key(|&&mut [row, column, _]| (column % size, row));
        let (mut column_starts, mut rows) = (Vec::with_capacity(size + 1), Vec::new());
        for [row, column, slot] in sorted {
            let opens_column = *column % size == column_starts.len();
            if opens_column {
                column_starts.push(rows.len());
            }
            if opens_column || rows.last() != Some(row) {
                rows.push(*row);
            }
            *slot = rows.len() - 1;
        }
        column_starts.push(rows.len());
        let matrix = SymbolicSparseColMatRef::new_checked(size, size, &column_starts, None, &rows);
        let (order, affordable_rounds) = analyse(matrix)?;
        Some(Self {
            affordable_rounds,
            size,
            places,
            column_starts,
            rows,
            order,
        })
    }

    fn fits(&self, jacobian: &Jacobian) -> bool {
        let mut pairs = jacobian.entries.iter().zip(&self.places);
        self.places.len() == jacobian.entries.len() + self.size
            && pairs.all(|(entry, place)| [entry.row, entry.column] == place[..2])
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

pub struct Shifted<T> {
    /// The positions, which are eliminated before the solve: none in a first-order system.
    eliminated: usize,
    size: usize,
    pattern: Option<Pattern>,
    values: Vec<T>,
    inverse_shift: T,
    /// One over each diagonal entry, while the matrix is solved by iteration.
    scales: Vec<T>,
    way: Way,
    /// Each is made when the pattern first needs it.
    elimination: Option<Elimination<T>>,
    pivoted: Option<Pivoted<T>>,
}

impl<T: Field> Shifted<T> {
    pub fn new(n: usize, is_second_order: bool) -> Self {
        let eliminated = if is_second_order { n / 2 } else { 0 };
        let size = n - eliminated;
        Self {
            eliminated,
            size,
            pattern: None,
            values: Vec::new(),
            inverse_shift: T::from(0.0),
            scales: Vec::new(),
            way: Way::Elimination,
            elimination: None,
            pivoted: None,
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
            (self.elimination, self.pivoted) = (None, None);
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
                self.way = Way::Iteration;
                return Ok(());
            }
        }
        if self.elimination.is_none() {
            let order = pattern.order.0.each_ref().map(Vec::as_slice);
            self.elimination = Elimination::new(pattern.matrix(&self.values).symbolic(), order);
        }
        if self
            .elimination
            .as_mut()
            .is_some_and(|own| own.factorise(&self.values, shift.size()))
        {
            self.way = Way::Elimination;
            return Ok(());
        }
        let matrix = pattern.matrix(&self.values);
        if self.pivoted.is_none() {
            self.pivoted = Pivoted::new(matrix.symbolic());
        }
        self.way = Way::Pivoted;
        let is_done = self
            .pivoted
            .as_mut()
            .is_some_and(|own| own.factorise(matrix));
        is_done.then_some(()).ok_or(ErrorKind::NoConvergence)
    }

    /// Replaces r by x. The Jacobian must be the one that was last factorised.
    #[inline(always)]
    pub fn solve(&mut self, jacobian: &Jacobian, r: &mut [T]) {
        match (self.way, &self.elimination) {
            (Way::Elimination, Some(elimination)) if self.eliminated == 0 => elimination.solve(r),
            _ => self.solve_in_any_way(jacobian, r),
        }
    }

    #[inline(never)]
    fn solve_in_any_way(&mut self, jacobian: &Jacobian, r: &mut [T]) {
        let Some(pattern) = &self.pattern else { return };
        let (positions, rest) = r.split_at_mut(self.eliminated);
        for entry in jacobian
            .entries
            .iter()
            .filter(|entry| entry.column < self.eliminated)
        {
            rest[entry.row] += T::from(entry.value) * self.inverse_shift * positions[entry.column];
        }
        match self.way {
            Way::Elimination => self.elimination.iter().for_each(|own| own.solve(rest)),
            Way::Pivoted => self.pivoted.iter_mut().for_each(|own| own.solve(rest)),
            Way::Iteration => {
                if !pattern
                    .iteration(&self.values, &self.scales)
                    .solve(rest, 2 * MOST_ROUNDS)
                {
                    // Newton's method then fails, as it does on a singular matrix.
                    rest.fill(T::from(f64::NAN));
                }
            }
        }
        for (position, &velocity) in positions.iter_mut().zip(&*rest) {
            *position += velocity;
            *position *= self.inverse_shift;
        }
    }
}
