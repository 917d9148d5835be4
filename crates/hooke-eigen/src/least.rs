//! The eigenvalues of least modulus of a large real matrix A, by Arnoldi's method on (σ − A)⁻¹.
//!
//! It goes in rounds. Each starts afresh, orthogonal to all that has been found, so that a multiple
//! eigenvalue is found as often as it occurs. A round that finds nothing moves σ toward the next
//! eigenvalue, which parts it from close neighbours.

use faer::c64;

use crate::dense::{Pair, eigenpairs};

/// A round takes so many steps, and looks at its progress so often.
const STEPS: usize = 30;
const BETWEEN_LOOKS: usize = 10;
const MOST_ROUNDS: usize = 400;
/// The residual of a pair that is taken, as a share of its value.
const CONVERGED: f64 = 1e-11;
/// A value below this share of a round's greatest has that one's rounding.
const RANGE_OF_A_ROUND: f64 = 1e-4;
/// The share of its distance from an eigenvalue that σ keeps when it moves.
const APPROACH: f64 = 0.05;

pub trait Operator {
    fn order(&self) -> usize;

    fn multiply(&self, x: &[c64]) -> Vec<c64>;

    /// Chooses σ. Returns false if σ − A is singular, or the work is to stop.
    fn shift(&mut self, shift: c64) -> bool;

    /// Replaces x by (σ − A)⁻¹x.
    fn solve(&mut self, x: &mut [c64]);

    /// So many eigenvalues have been found. Returns false if the work is to stop.
    fn report(&self, found: usize) -> bool;
}

/// An estimate of an eigenvalue θ of (σ − A)⁻¹, with its vector in the round's basis.
struct Ritz {
    pair: Pair,
    /// As a share of θ.
    residual: f64,
    /// σ − 1/θ.
    eigenvalue: c64,
}

struct Search<'a> {
    operator: &'a mut dyn Operator,
    shift: c64,
    /// An orthonormal basis of an invariant space, and then the round's own vectors.
    basis: Vec<Vec<c64>>,
    /// The eigenvalues of that space.
    found: Vec<c64>,
    /// The modulus below which an eigenvalue counts as zero.
    zero: f64,
    seed: u64,
}

/// At least `count` with no negative imaginary part, and perhaps others. `zero` is the rounding of
/// an eigenvalue, and `shift` a first σ, above that and small. None if they were not found.
pub fn least_eigenpairs(
    operator: &mut dyn Operator,
    count: usize,
    [zero, shift]: [f64; 2],
) -> Option<Vec<Pair>> {
    let mut search = Search {
        operator,
        shift: shift.into(),
        basis: Vec::new(),
        found: Vec::new(),
        zero,
        seed: 1,
    };
    search.operator.shift(search.shift).then_some(())?;
    for _ in 0..MOST_ROUNDS {
        if search.take_round(count)? {
            return search.pairs();
        }
    }
    None
}

fn product(a: &[c64], b: &[c64]) -> c64 {
    // Four sums, which do not wait for each other.
    let (mut sums, whole) = ([c64::ZERO; 4], a.len() / 4 * 4);
    for (a, b) in a.as_chunks::<4>().0.iter().zip(b.as_chunks::<4>().0) {
        (0..4).for_each(|k| sums[k] += a[k].conj() * b[k]);
    }
    let rest = a[whole..]
        .iter()
        .zip(&b[whole..])
        .map(|(a, b)| a.conj() * b);
    sums.into_iter().chain(rest).sum()
}

fn add_multiple(x: &mut [c64], factor: c64, other: &[c64]) {
    x.iter_mut()
        .zip(other)
        .for_each(|(x, other)| *x += factor * other);
}

fn combine(basis: &[Vec<c64>], factors: &[c64]) -> Vec<c64> {
    let mut sum = vec![c64::ZERO; basis[0].len()];
    for (vector, &factor) in basis.iter().zip(factors) {
        add_multiple(&mut sum, factor, vector);
    }
    sum
}

fn length(x: &[c64]) -> f64 {
    product(x, x).re.sqrt()
}

/// Makes x a unit vector orthogonal to the basis. Returns its parts along that, and then the length
/// of the rest.
fn orthonormalise(x: &mut [c64], basis: &[Vec<c64>]) -> Vec<c64> {
    let (mut parts, mut rest) = (vec![c64::ZERO; basis.len()], length(x));
    // Again, where much has cancelled.
    for _ in 0..2 {
        for (part, vector) in parts.iter_mut().zip(basis) {
            let along = product(vector, x);
            add_multiple(x, -along, vector);
            *part += along;
        }
        if 1e-2 * std::mem::replace(&mut rest, length(x)) < rest {
            break;
        }
    }
    x.iter_mut().for_each(|x| *x /= rest);
    parts.push(rest.into());
    parts
}

impl Search<'_> {
    /// Whether an eigenvalue is real, or above the real axis.
    fn is_upper(&self, value: c64) -> bool {
        value.im >= -(1e-6 * value.norm() + self.zero)
    }

    /// The modulus of the last that is wanted, once so many have been found.
    fn radius(&self, count: usize) -> Option<f64> {
        let upper = self.found.iter().filter(|&&value| self.is_upper(value));
        let mut sizes: Vec<f64> = upper.map(|value| value.norm()).collect();
        sizes.sort_by(f64::total_cmp);
        sizes.get(count - 1).copied()
    }

    /// It has passed the operator twice, and so has little of the fast modes, whose eigenvalues
    /// would magnify it in `pairs`.
    fn fresh_vector(&mut self) -> Vec<c64> {
        let mut next = |_| {
            // Knuth's linear congruential generator.
            self.seed = (self.seed.wrapping_mul(6_364_136_223_846_793_005))
                .wrapping_add(1_442_695_040_888_963_407);
            c64::from((self.seed as i64 >> 11) as f64)
        };
        let mut x: Vec<c64> = (0..self.operator.order()).map(&mut next).collect();
        for _ in 0..2 {
            orthonormalise(&mut x, &self.basis);
            self.operator.solve(&mut x);
        }
        orthonormalise(&mut x, &self.basis);
        x
    }

    /// Returns whether all that are wanted have been found.
    fn take_round(&mut self, count: usize) -> Option<bool> {
        let (known, radius) = (self.basis.len(), self.radius(count));
        let (mut x, mut columns) = (self.fresh_vector(), Vec::new());
        let estimates = loop {
            self.operator.report(self.found.len()).then_some(())?;
            self.basis.push(x.clone());
            self.operator.solve(&mut x);
            let column = orthonormalise(&mut x, &self.basis).split_off(known);
            let is_last = column[column.len() - 1].re <= 1e-13 * length(&column)
                || columns.len() + 1 == STEPS;
            columns.push(column);
            if is_last || columns.len().is_multiple_of(BETWEEN_LOOKS) {
                let estimates = self.estimate(&columns)?;
                if radius.is_some_and(|radius| self.are_beyond(&estimates, radius)) {
                    self.basis.truncate(known);
                    return Some(true);
                } else if is_last {
                    break estimates;
                }
            }
        };
        let own = self.basis.split_off(known);
        for Ritz {
            pair, eigenvalue, ..
        } in estimates.iter().filter(|own| own.residual <= CONVERGED)
        {
            let mut vector = combine(&own, &pair.vector);
            let whole = length(&vector);
            // The vectors of a defective eigenvalue are nearly one.
            if orthonormalise(&mut vector, &self.basis).pop()?.re > 1e-2 * whole {
                self.basis.push(vector);
                self.found.push(*eigenvalue);
            }
        }
        if self.basis.len() == known {
            self.move_shift(&estimates)?;
        }
        Some(false)
    }

    /// From the columns of Hessenberg's matrix. The nearest to σ comes first.
    fn estimate(&self, columns: &[Vec<c64>]) -> Option<Vec<Ritz>> {
        let size = columns.len();
        let entry =
            |row: usize, column: usize| columns[column].get(row).copied().unwrap_or_default();
        let ritz = |pair: Pair| Ritz {
            residual: (columns[size - 1][size] * pair.vector[size - 1]).norm()
                / (pair.value.norm() * length(&pair.vector)),
            eigenvalue: self.shift - pair.value.finv(),
            pair,
        };
        let mut all: Vec<Ritz> = eigenpairs(size, entry)?.into_iter().map(ritz).collect();
        all.sort_by(|a, b| b.pair.value.norm().total_cmp(&a.pair.value.norm()));
        let least = RANGE_OF_A_ROUND * all[0].pair.value.norm();
        all.retain(|own| own.pair.value.norm() >= least);
        Some(all)
    }

    /// Whether no eigenvalue that is left lies within a radius.
    fn are_beyond(&self, estimates: &[Ritz], radius: f64) -> bool {
        let is_beyond = |own: &Ritz| {
            let error = own.residual * (own.eigenvalue - self.shift).norm();
            own.eigenvalue.norm() - error >= radius * (1.0 - 1e-13) - 2.0 * self.zero
        };
        let mut upper = estimates.iter().filter(|own| self.is_upper(own.eigenvalue));
        radius <= self.zero
            || (upper
                .next()
                .is_some_and(|nearest| nearest.residual < 0.1 && is_beyond(nearest))
                && upper.filter(|own| own.residual < 1e-3).all(is_beyond))
    }

    fn move_shift(&mut self, estimates: &[Ritz]) -> Option<()> {
        let near = 0.5 * estimates[0].pair.value.norm();
        let nearest = estimates.iter().filter(|own| own.pair.value.norm() >= near);
        let values = nearest.map(|own| c64::new(own.eigenvalue.re, own.eigenvalue.im.abs()));
        let next = values.min_by(|a, b| a.norm().total_cmp(&b.norm()))?;
        self.shift = next + APPROACH * (self.shift - next);
        self.operator.shift(self.shift).then_some(())
    }

    /// Those of A within the space that has been found.
    fn pairs(&self) -> Option<Vec<Pair>> {
        let column = |vector: &Vec<c64>| {
            let image = self.operator.multiply(vector);
            self.basis.iter().map(|row| product(row, &image)).collect()
        };
        let columns: Vec<Vec<c64>> = self.basis.iter().map(column).collect();
        let mut pairs = eigenpairs(columns.len(), |row, column| columns[column][row])?;
        for pair in &mut pairs {
            pair.vector = combine(&self.basis, &pair.vector);
        }
        Some(pairs)
    }
}
