//! Solving a sparse system by iteration, where its factors would be nearly dense.
//!
//! The method is BiCGSTAB (van der Vorst, 1992), on rows divided by their diagonal entries.

use faer::sparse::SparseColMatRef;

use super::field::Field;

/// The residual is brought to this share of the right side. Newton's method corrects what is left.
const RESIDUAL: f64 = 1e-10;

/// Σ conj(a)·b.
fn inner<T: Field>(a: &[T], b: &[T]) -> T {
    let products = a.iter().zip(b).map(|(a, &b)| a.conjugated() * b);
    products.fold(T::from(0.0), |sum, product| sum + product)
}

fn largest<T: Field>(values: &[T]) -> f64 {
    let sizes = values.iter().map(|x| x.size());
    sizes.max_by(f64::total_cmp).unwrap_or(0.0)
}

/// x += factor·y.
fn add<T: Field>(x: &mut [T], factor: T, y: &[T]) {
    x.iter_mut().zip(y).for_each(|(x, &y)| *x += factor * y);
}

pub(super) struct Iteration<'a, T> {
    pub matrix: SparseColMatRef<'a, usize, T>,
    /// One over each diagonal entry.
    pub scales: &'a [T],
}

impl<T: Field> Iteration<'_, T> {
    fn multiply(&self, x: &[T], out: &mut [T]) {
        out.fill(T::from(0.0));
        for (column, &x) in x.iter().enumerate() {
            let rows = self.matrix.row_idx_of_col(column);
            for (row, &value) in rows.zip(self.matrix.val_of_col(column)) {
                out[row] += value * x;
            }
        }
        out.iter_mut()
            .zip(self.scales)
            .for_each(|(out, &scale)| *out *= scale);
    }

    /// Replaces the right side by the solution. Returns whether so many rounds were enough.
    pub fn solve(&self, x: &mut [T], most_rounds: usize) -> bool {
        x.iter_mut()
            .zip(self.scales)
            .for_each(|(x, &scale)| *x *= scale);
        // In units of the largest, since a product may underflow.
        let unit = largest(x).max(f64::MIN_POSITIVE);
        let mut residual: Vec<T> = x.iter().map(|&x| x * T::from(1.0 / unit)).collect();
        let (first, mut direction) = (residual.clone(), residual.clone());
        x.fill(T::from(0.0));
        let (mut of_direction, mut of_residual) = (x.to_vec(), x.to_vec());
        let (mut along_first, mut rounds) = (inner(&first, &residual), 0..most_rounds);
        while largest(&residual) > RESIDUAL && rounds.next().is_some() {
            self.multiply(&direction, &mut of_direction);
            let alpha = along_first / inner(&first, &of_direction);
            add(x, alpha, &direction);
            add(&mut residual, -alpha, &of_direction);
            if largest(&residual) <= RESIDUAL {
                break;
            }
            self.multiply(&residual, &mut of_residual);
            let omega = inner(&of_residual, &residual) / inner(&of_residual, &of_residual);
            add(x, omega, &residual);
            add(&mut residual, -omega, &of_residual);
            let before = std::mem::replace(&mut along_first, inner(&first, &residual));
            add(&mut direction, -omega, &of_direction);
            let beta = along_first / before * (alpha / omega);
            direction
                .iter_mut()
                .zip(&residual)
                .for_each(|(d, &r)| *d = r + beta * *d);
        }
        x.iter_mut().for_each(|x| *x *= T::from(unit));
        largest(&residual) <= RESIDUAL
    }
}
