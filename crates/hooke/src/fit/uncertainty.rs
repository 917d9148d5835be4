//! The errors of fitted keys, and which keys the data leave free.

use super::Estimate;
use super::descent::{Descent, Trial};
use super::normal::Reduced;
use super::problem::Problem;
use crate::AnalysisError;

/// A key with more than this part in a direction that the data leave free is free itself.
const INVOLVED: f64 = 1e-3;
/// Two keys with a greater correlation are hard to tell apart.
const NEARLY_ONE: f64 = 0.9995;

pub struct Uncertainty {
    /// Of the keys, for residuals of variance 1; and their variance.
    covariance: Vec<Vec<f64>>,
    variance: f64,
    /// The keys that can change together with no effect on the fit.
    free: Vec<Vec<usize>>,
}

impl Uncertainty {
    pub fn new(descent: &Descent, best: &Trial) -> Result<Self, AnalysisError> {
        let (problem, count) = (descent.problem, descent.problem.keys.len());
        let lost = |key: usize| {
            AnalysisError::NotFound(format!(
                "the scene fails on both sides of {} = {}, where the fit ended; try other guesses",
                problem.keys[key], best.guess.values[key]
            ))
        };
        let reduced = Reduced::new(&descent.products(best).map_err(lost)?, count, 0.0);
        let reduced = reduced.ok_or_else(|| lost(0))?;
        let inverse = reduced.inverse(|_| false).ok_or_else(|| lost(0))?;
        let cells = problem.cells(&best.guess.pieces);
        // The projection onto the free directions joins the keys of each group.
        let joins = |i: usize, j: usize| {
            let entry: f64 = inverse.unknown.iter().map(|own| own[i] * own[j]).sum();
            entry.abs() > INVOLVED * INVOLVED
        };
        let mut free: Vec<Vec<usize>> = Vec::new();
        for key in (0..count).filter(|&key| joins(key, key)) {
            match free
                .iter_mut()
                .find(|group| group.iter().any(|&other| joins(key, other)))
            {
                Some(group) => group.push(key),
                None => free.push(vec![key]),
            }
        }
        Ok(Self {
            covariance: (0..count)
                .map(|j| inverse.times(|i| f64::from(i == j)))
                .collect(),
            variance: best.squares()
                / cells.saturating_sub(inverse.rank() + reduced.rank_of_starts) as f64,
            free,
        })
    }

    fn is_free(&self, key: usize) -> bool {
        self.free.iter().flatten().any(|&own| own == key)
    }

    fn correlation(&self, i: usize, j: usize) -> f64 {
        let own = &self.covariance;
        match self.is_free(i) || self.is_free(j) {
            true => f64::NAN,
            false if i == j => 1.0,
            false => own[i.min(j)][i.max(j)] / (own[i][i] * own[j][j]).sqrt(),
        }
    }

    pub fn estimates(&self, keys: &[&str], values: &[f64]) -> Vec<Estimate> {
        let estimate = |i: usize| Estimate {
            key: keys[i].to_owned(),
            value: values[i],
            error: match self.is_free(i) {
                true => f64::INFINITY,
                false => (self.variance * self.covariance[i][i]).sqrt(),
            },
            correlations: (0..keys.len()).map(|j| self.correlation(i, j)).collect(),
        };
        (0..keys.len()).map(estimate).collect()
    }

    pub fn warnings(&self, keys: &[&str]) -> Vec<String> {
        let of_group = |group: &Vec<usize>| match &group
            .iter()
            .map(|&i| keys[i])
            .collect::<Vec<_>>()[..]
        {
            [others @ .., last] if !others.is_empty() => format!(
                "the data cannot tell {} and {last} apart: they can change together with no effect \
                 on the fit. Fit one of them fewer, or match another quantity.",
                others.join(", ")
            ),
            alone => format!(
                "the data say nothing of {}, so its value means nothing. Leave it out, or match a \
                 quantity that depends on it.",
                alone.concat()
            ),
        };
        let pairs = (0..keys.len()).flat_map(|j| (0..j).map(move |i| (i, j)));
        let close = pairs
            .filter(|&(i, j)| self.correlation(i, j).abs() > NEARLY_ONE)
            .map(|(i, j)| {
                format!(
                    "the data can hardly tell {} and {} apart: their correlation is {:.5}.",
                    keys[i],
                    keys[j],
                    self.correlation(i, j)
                )
            });
        self.free
            .iter()
            .map(of_group)
            .chain(close.take(5))
            .collect()
    }

    /// Of the keys that have come to the end of their range.
    pub fn notes(&self, problem: &Problem, values: &[f64]) -> Vec<String> {
        let is_at_limit = |own: &(usize, Estimate)| {
            [-1e-2, 1e-2].into_iter().any(|share| {
                let mut moved = values.to_vec();
                // A key with a huge error is not at zero merely because zero is within it.
                let size = own.1.value.abs().max(problem.guesses[own.0].abs());
                moved[own.0] += share * own.1.error.min(if size > 0.0 { size } else { 1.0 });
                own.1.error.is_finite() && problem.scene(&moved).is_none()
            })
        };
        let all = self.estimates(problem.keys, values).into_iter().enumerate();
        all.filter(is_at_limit)
            .map(|own| format!("{} is at the end of its range.", own.1.key))
            .collect()
    }
}
