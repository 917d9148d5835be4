//! The error of a step of an embedded pair (Hairer, Nørsett and Wanner, Solving ODEs I, section
//! II.4):
//!
//! ```text
//! e = h·Σⱼ (bⱼ − b̂ⱼ)·kⱼ        error² = mean of (eᵢ/(atolᵢ + rtol·max(|yᵢ|, |y₁ᵢ|)))²
//! ```
//!
//! The slope at the step's end follows the stages' own, and opens the next step.

use hooke_simd::Math;
use serde::{Deserialize, Serialize};

use super::runge_kutta::{RungeKutta, Stage, Summation, Weights, take_stages};
use super::{Pair, Step};

/// The weight of the coarse estimate's square, where it divides the fine one's (the same book,
/// section II.10).
const COARSE_SHARE: f64 = 0.01;

#[derive(Clone, Serialize, Deserialize)]
pub struct Tolerance<N = f64> {
    pub rtol: N,
    pub atol: Vec<N>,
}

impl Tolerance {
    /// The error allowed in component `i` when it has this size.
    #[inline(always)]
    pub fn scale(&self, i: usize, size: f64) -> f64 {
        self.atol[i] + self.rtol * size.abs()
    }
}

/// A pair, ready to step with.
pub struct EmbeddedPair {
    pub formula: RungeKutta,
    error: Weights,
    coarse_error: Option<Weights>,
    error_needs_end_slope: bool,
    dense_stages: Vec<Stage>,
    dense_terms: Vec<Weights>,
}

impl EmbeddedPair {
    pub fn new(pair: &Pair) -> Self {
        Self {
            formula: RungeKutta::new(&pair.tableau),
            error: Weights::new(pair.error),
            coarse_error: pair.coarse_error.map(Weights::new),
            error_needs_end_slope: pair.error.len() > pair.tableau.weights.len(),
            dense_stages: pair
                .dense_stages
                .iter()
                .map(|&(node, row)| Stage::new(node, row))
                .collect(),
            dense_terms: pair
                .dense_terms
                .iter()
                .map(|row| Weights::new(row))
                .collect(),
        }
    }

    /// The place among the slopes of that at the step's end.
    #[inline]
    pub fn end_slope(&self) -> usize {
        self.formula.stages()
    }

    /// The squared error of a step whose stages led from `y` to `end`. It is infinite where the
    /// end, or the slope there, is not finite. `work` is twice as long as the state, and its
    /// first half is left holding each component's error.
    #[inline(always)]
    pub fn judge<M: Math>(
        &self,
        (m, tolerance): (M, &Tolerance<M::N>),
        step: &Step<M::N>,
        [y, end]: [&[M::N]; 2],
        slopes: &mut [M::N],
        work: &mut [M::N],
        derivative: impl FnOnce(M::N, &[M::N], &mut [M::N]),
    ) -> M::N {
        let (n, greatest) = (y.len(), m.splat(f64::MAX));
        let (mut finite, mut error) = (m.within(&end[..n], greatest), m.splat(0.0));
        // Where the estimate can do without the end slope, a rejected step is spared it.
        if !self.error_needs_end_slope {
            error = self.squared_error((m, tolerance), step.h, [y, end], slopes, work);
        }
        let rejected = m.below(m.splat(1.0), error);
        if finite & !rejected != 0 {
            let end_slope = &mut slopes[self.end_slope() * n..][..n];
            derivative(step.end, &end[..n], end_slope);
            finite &= m.within(end_slope, greatest) | rejected;
            if self.error_needs_end_slope {
                error = self.squared_error((m, tolerance), step.h, [y, end], slopes, work);
            }
        }
        // Beside the tolerance of a component at zero, a finite error can overflow.
        let error = m.select(m.below(error, greatest), error, greatest);
        m.select(finite, error, m.splat(f64::INFINITY))
    }

    #[inline(always)]
    fn squared_error<M: Math>(
        &self,
        (m, tolerance): (M, &Tolerance<M::N>),
        h: M::N,
        [y, end]: [&[M::N]; 2],
        slopes: &[M::N],
        work: &mut [M::N],
    ) -> M::N {
        let (n, zero) = (y.len(), m.splat(0.0));
        let ((errors, coarse_errors), atol) = (work[..2 * n].split_at_mut(n), &tolerance.atol[..n]);
        self.error
            .combine((m, Summation::ScaledSum), h, None, slopes, errors);
        if let Some(weights) = &self.coarse_error {
            weights.combine((m, Summation::ScaledSum), h, None, slopes, coarse_errors);
        }
        let (mut fine, mut coarse) = (zero, zero);
        for i in 0..n {
            let inverse =
                m.splat(1.0) / (atol[i] + tolerance.rtol * m.max(m.abs(y[i]), m.abs(end[i])));
            let (error, coarse_error) = (errors[i] * inverse, coarse_errors[i] * inverse);
            (fine, coarse) = (fine + error * error, coarse + coarse_error * coarse_error);
        }
        let mean = fine / m.splat(n as f64);
        if self.coarse_error.is_none() {
            return mean;
        }
        // The fifth-order estimate squared, over the third-order one, falls like an eighth power.
        m.select(
            m.below(zero, coarse),
            mean * (fine / (fine + m.splat(COARSE_SHARE) * coarse)),
            mean,
        )
    }

    /// The rate of the fastest mode near a state and its rate, given a step's slopes. At the limit
    /// of stability, the error estimate lies along that mode. Two rounds of the power method from
    /// there measure it; two, because one swaps an oscillator's positions and velocities.
    #[inline(always)]
    pub fn fastest_rate<M: Math>(
        &self,
        m: M,
        [y, rate]: [&[M::N]; 2],
        slopes: &[M::N],
        work: &mut [M::N],
        mut derivative: impl FnMut(&[M::N], &mut [M::N]),
    ) -> M::N {
        let (direction, moved) = work[..2 * y.len()].split_at_mut(y.len());
        self.error.combine(
            (m, Summation::ScaledSum),
            m.splat(1.0),
            None,
            slopes,
            direction,
        );
        let (perturbation, mut rate_squared) = (m.splat(1e-8) * largest(m, y), m.splat(1.0));
        for _ in 0..2 {
            let scale = perturbation / largest(m, direction);
            if m.within(&[scale], m.splat(f64::MAX)) == 0 {
                return m.splat(0.0);
            }
            for i in 0..y.len() {
                moved[i] = y[i] + scale * direction[i];
            }
            derivative(moved, direction);
            for i in 0..y.len() {
                direction[i] = direction[i] - rate[i];
            }
            rate_squared = rate_squared * (largest(m, direction) / perturbation);
        }
        m.sqrt(rate_squared)
    }

    /// Takes the stages that only dense output needs, and hands over each term after Hermite's
    /// cubic.
    #[inline(always)]
    pub fn dense_terms<M: Math>(
        &self,
        (m, step): (M, &Step<M::N>),
        y: &[M::N],
        slopes: &mut [M::N],
        work: &mut [M::N],
        derivative: impl FnMut(M::N, &[M::N], &mut [M::N]),
        mut take_term: impl FnMut(&[M::N]),
    ) {
        let (how, work) = ((m, Summation::ScaledSum), &mut work[..y.len()]);
        take_stages(
            how,
            (self.end_slope() + 1, &self.dense_stages),
            step,
            y,
            slopes,
            work,
            derivative,
        );
        for weights in &self.dense_terms {
            weights.combine(how, step.h, None, slopes, work);
            take_term(work);
        }
    }
}

#[inline(always)]
fn largest<M: Math>(m: M, values: &[M::N]) -> M::N {
    let mut most = m.splat(0.0);
    for &value in values {
        most = m.max(most, m.abs(value));
    }
    most
}
