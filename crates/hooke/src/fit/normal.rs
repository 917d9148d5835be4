//! The normal equations of a fit, solved with each piece's own start eliminated, so that the work
//! grows only in proportion to the pieces.
//!
//! Directions that the data do not determine are left out of every inverse.

use hooke_eigen::{Pair, symmetric_eigenpairs};

/// With each unknown scaled to a slope of 1, a direction with less is lost in the slopes' errors.
const LEAST_SLOPE: f64 = 3e-5;

type Matrix = Vec<Vec<f64>>;

/// The products of the slopes of one piece's residuals with each other, and in a last column with
/// the residuals. The keys come first, and then its start.
pub struct Products(pub Matrix);

impl Products {
    pub fn new(slopes: &[Vec<f64>], residuals: &[f64]) -> Self {
        let product = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum();
        let row = |own: &Vec<f64>| {
            let others = slopes.iter().map(Vec::as_slice).chain([residuals]);
            others.map(|other| product(own, other)).collect()
        };
        Self(slopes.iter().map(row).collect())
    }

    /// Adds a residual that depends on one unknown alone.
    pub fn add(&mut self, unknown: usize, slope: f64, residual: f64) {
        let last = self.0.len();
        self.0[unknown][unknown] += slope * slope;
        self.0[unknown][last] += slope * residual;
    }
}

/// The inverse of a symmetric matrix, within the directions that it determines.
pub struct Inverse {
    scales: Vec<f64>,
    known: Vec<Pair<f64>>,
    /// The others, in scaled unknowns.
    pub unknown: Vec<Vec<f64>>,
}

impl Inverse {
    /// `diagonal` scales the unknowns. One with zero is held.
    fn new(diagonal: &[f64], damping: f64, entry: impl Fn(usize, usize) -> f64) -> Option<Self> {
        let scale = |&own: &f64| if own > 0.0 { 1.0 / own.sqrt() } else { 0.0 };
        let scales: Vec<f64> = diagonal.iter().map(scale).collect();
        let pairs =
            symmetric_eigenpairs(scales.len(), &|i, j| scales[i] * entry(i, j) * scales[j])?;
        let is_known = |pair: &Pair<f64>| pair.value > LEAST_SLOPE * LEAST_SLOPE;
        let (mut known, unknown): (Vec<_>, Vec<_>) = pairs.into_iter().partition(is_known);
        known.iter_mut().for_each(|pair| pair.value += damping);
        Some(Self {
            scales,
            known,
            unknown: unknown.into_iter().map(|pair| pair.vector).collect(),
        })
    }

    pub fn times(&self, x: impl Fn(usize) -> f64) -> Vec<f64> {
        let (scales, mut image) = (&self.scales, vec![0.0; self.scales.len()]);
        for Pair { value, vector } in &self.known {
            let part: f64 = (0..scales.len())
                .map(|i| vector[i] * scales[i] * x(i))
                .sum();
            (0..scales.len()).for_each(|i| image[i] += scales[i] * vector[i] * part / value);
        }
        image
    }

    pub fn rank(&self) -> usize {
        self.known.len()
    }
}

/// The equations of the keys alone.
pub struct Reduced {
    keys: usize,
    /// With the right side for a last column.
    matrix: Matrix,
    diagonal: Vec<f64>,
    damping: f64,
    /// For each piece, its start's response to each key and to the residuals.
    responses: Vec<Matrix>,
    /// The count of directions of the starts that the data determine.
    pub rank_of_starts: usize,
}

impl Reduced {
    /// `damping` is Marquardt's.
    pub fn new(pieces: &[Products], keys: usize, damping: f64) -> Option<Self> {
        let mut own = Self {
            keys,
            matrix: vec![vec![0.0; keys + 1]; keys],
            diagonal: vec![0.0; keys],
            damping,
            responses: Vec::new(),
            rank_of_starts: 0,
        };
        for Products(all) in pieces {
            let (columns, start) = ((0..keys).chain([all.len()]), &all[keys..]);
            let diagonal: Vec<f64> = (keys..all.len()).map(|i| all[i][i]).collect();
            let inverse = Inverse::new(&diagonal, damping, |i, j| start[i][keys + j])?;
            let responses: Matrix = columns
                .clone()
                .map(|j| inverse.times(|i| start[i][j]))
                .collect();
            for (i, row) in own.matrix.iter_mut().enumerate() {
                own.diagonal[i] += all[i][i];
                for ((entry, j), response) in row.iter_mut().zip(columns.clone()).zip(&responses) {
                    let taken: f64 = all[i][keys..]
                        .iter()
                        .zip(response)
                        .map(|(a, b)| a * b)
                        .sum();
                    *entry += all[i][j] - taken;
                }
            }
            own.responses.push(responses);
            own.rank_of_starts += inverse.rank();
        }
        Some(own)
    }

    /// Of the keys that are not held.
    pub fn inverse(&self, is_held: impl Fn(usize) -> bool) -> Option<Inverse> {
        let diagonal: Vec<f64> = (0..self.keys)
            .map(|i| self.diagonal[i] * f64::from(!is_held(i)))
            .collect();
        Inverse::new(&diagonal, self.damping, |i, j| self.matrix[i][j])
    }

    /// The step of the keys, where some are given.
    pub fn step(&self, given: &[Option<f64>]) -> Option<Vec<f64>> {
        let moved = |i: usize| {
            let row = self.matrix[i].iter().zip(given);
            row.map(|(entry, step)| entry * step.unwrap_or(0.0))
                .sum::<f64>()
        };
        let inverse = self.inverse(|i| given[i].is_some())?;
        let free = inverse.times(|i| -self.matrix[i][self.keys] - moved(i));
        Some(
            given
                .iter()
                .zip(free)
                .map(|(given, free)| given.unwrap_or(free))
                .collect(),
        )
    }

    /// The step of a piece's start that goes with one of the keys.
    pub fn step_of_start(&self, piece: usize, step: &[f64]) -> Vec<f64> {
        let (responses, factors) = (&self.responses[piece], step.iter().chain(&[1.0]));
        let part = |i: usize| {
            -responses
                .iter()
                .zip(factors.clone())
                .map(|(own, x)| own[i] * x)
                .sum::<f64>()
        };
        (0..responses[0].len()).map(part).collect()
    }
}
