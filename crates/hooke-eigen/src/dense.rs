//! Every eigenvalue of a small matrix.

use faer::{Mat, Side, c64};

#[derive(Clone, Debug)]
pub struct Pair<T = c64> {
    pub value: T,
    pub vector: Vec<T>,
}

/// Of the matrix with these entries, by row and column. None if one is not finite.
pub fn eigenpairs(order: usize, entry: impl Fn(usize, usize) -> c64) -> Option<Vec<Pair>> {
    of_matrix(Mat::from_fn(order, order, entry))
}

#[inline(never)]
fn of_matrix(mut matrix: Mat<c64>) -> Option<Vec<Pair>> {
    let order = matrix.nrows();
    if !matrix.is_all_finite() {
        return None;
    }
    let units = balance(&mut matrix);
    let eigen = matrix.eigen().ok()?;
    let pair = |column: usize| Pair {
        value: eigen.S()[column],
        vector: (0..order)
            .map(|row| eigen.U()[(row, column)] * units[row])
            .collect(),
    };
    Some((0..order).map(pair).collect())
}

/// Scales each unknown by a power of two, until its row and its column are about as large
/// (Parlett and Reinsch). The rounding then does not depend on the units, which it returns.
fn balance(matrix: &mut Mat<c64>) -> Vec<f64> {
    let order = matrix.nrows();
    let mut units = vec![1.0; order];
    for _ in 0..20 {
        let mut has_changed = false;
        for i in 0..order {
            // With the diagonal, a nearly triangular matrix is left alone.
            let row: f64 = (0..order).map(|j| matrix[(i, j)].l1_norm()).sum();
            let column: f64 = (0..order).map(|j| matrix[(j, i)].l1_norm()).sum();
            let factor = ((row / column).log2() / 2.0).trunc().exp2();
            if factor != 1.0 && factor.is_normal() {
                (units[i], has_changed) = (units[i] * factor, true);
                for j in 0..order {
                    matrix[(i, j)] /= factor;
                    matrix[(j, i)] *= factor;
                }
            }
        }
        if !has_changed {
            break;
        }
    }
    units
}

/// In rising order, with orthonormal vectors. None if an entry is not finite.
pub fn symmetric_eigenpairs(
    order: usize,
    entry: &dyn Fn(usize, usize) -> f64,
) -> Option<Vec<Pair<f64>>> {
    let matrix = Mat::from_fn(order, order, entry);
    if order == 0 || !matrix.is_all_finite() {
        return (order == 0).then(Vec::new);
    }
    let eigen = matrix.self_adjoint_eigen(Side::Lower).ok()?;
    let pair = |column: usize| Pair {
        value: eigen.S()[column],
        vector: (0..order).map(|row| eigen.U()[(row, column)]).collect(),
    };
    Some((0..order).map(pair).collect())
}
