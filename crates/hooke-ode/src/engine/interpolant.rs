//! The polynomial that stands for the solution within one step.

use hooke_simd::Number;
use serde::{Deserialize, Serialize};

use super::Span;

/// y(θ) = y₀ + θ(c₀ + (1 − θ)(c₁ + θ(c₂ + (1 − θ)(c₃ + …)))), with θ from 0 to 1 across the step.
///
/// c₀ alone is the chord, c₁ and c₂ match the slopes at the ends, and later terms keep both. A
/// method that has its polynomial in powers of the time gives it so.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Interpolant {
    span: Span,
    dimension: usize,
    /// y₀, c₀, c₁, …, one after another.
    terms: Vec<f64>,
    /// If the terms are those of the powers of (t − start)/unit, that unit.
    unit: Option<f64>,
}

impl Interpolant {
    pub(crate) fn new(dimension: usize) -> Self {
        Self {
            span: Span::at(0.0),
            dimension,
            terms: Vec::new(),
            unit: None,
        }
    }

    pub(crate) fn set_chord(&mut self, span: Span, start: &[f64], end: &[f64]) {
        (self.span, self.unit) = (span, None);
        self.terms.clear();
        self.terms.extend_from_slice(start);
        self.terms
            .extend(end.iter().zip(start).map(|(end, start)| end - start));
    }

    /// Turns the chord into Hermite's cubic, given component i's rates at the two ends.
    pub(crate) fn match_slopes(&mut self, rates: impl Fn(usize) -> [f64; 2]) {
        let (n, h) = (self.dimension, self.span.length());
        self.terms.resize(4 * n, 0.0);
        for i in 0..n {
            [self.terms[2 * n + i], self.terms[3 * n + i]] =
                slope_terms(self.terms[n + i], h, rates(i));
        }
    }

    /// Replaces the chord, given the coefficient of each component and power.
    pub(crate) fn set_powers(
        &mut self,
        unit: f64,
        degree: usize,
        coefficient: impl Fn(usize, usize) -> f64,
    ) {
        self.unit = Some(unit);
        self.terms.truncate(self.dimension);
        for power in 1..=degree {
            self.terms
                .extend((0..self.dimension).map(|component| coefficient(component, power)));
        }
    }

    /// What the terms at even and at odd places are followed by.
    #[inline]
    fn factors(&self, t: f64) -> [f64; 2] {
        let theta = (t - self.span.start) / self.unit.unwrap_or(self.span.length());
        [
            theta,
            if self.unit.is_some() {
                theta
            } else {
                1.0 - theta
            },
        ]
    }

    pub(crate) fn push_term(&mut self, term: impl Iterator<Item = f64>) {
        self.terms.extend(term);
    }

    /// Falls back to the chord unless every higher term is within `limit`.
    pub(crate) fn straighten_beyond(&mut self, limit: f64) {
        if !super::within(&self.terms[2 * self.dimension..], limit) {
            self.terms.truncate(2 * self.dimension);
        }
    }

    pub fn span(&self) -> Span {
        self.span
    }

    pub fn unit(&self) -> Option<f64> {
        self.unit
    }

    /// Those of one component.
    #[inline]
    pub fn terms(&self, component: usize) -> impl Iterator<Item = f64> {
        self.terms[component..]
            .iter()
            .step_by(self.dimension)
            .copied()
    }

    /// The polynomial of these components alone.
    pub fn of_components(&self, components: &[usize]) -> Self {
        let terms = self.terms.chunks_exact(self.dimension);
        Self {
            dimension: components.len(),
            terms: (terms.flat_map(|term| components.iter().map(|&i| term[i]))).collect(),
            ..*self
        }
    }

    /// One component of what `evaluate` gives.
    #[inline]
    pub fn component(&self, t: f64, component: usize) -> f64 {
        let factors = self.factors(t);
        let terms = self.terms.chunks_exact(self.dimension).enumerate().rev();
        terms.fold(0.0, |inner, (index, term)| {
            term[component] + inner * factors[index % 2]
        })
    }

    #[inline]
    pub fn evaluate(&self, t: f64, out: &mut [f64]) {
        let factors = self.factors(t);
        let n = self.dimension;
        let count = self.terms.len() / n;
        out.copy_from_slice(&self.terms[(count - 1) * n..]);
        for index in (0..count - 1).rev() {
            let factor = factors[index % 2];
            for (out, term) in out.iter_mut().zip(&self.terms[index * n..]) {
                *out = term + factor * *out;
            }
        }
    }
}

/// c₁ and c₂.
#[inline(always)]
pub fn slope_terms<N: Number>(chord: N, h: N, [start_rate, end_rate]: [N; 2]) -> [N; 2] {
    let first = h * start_rate - chord;
    [first, chord - h * end_rate - first]
}

/// Hermite's cubic for one component, at the fraction `theta` of a step `h`.
#[inline(always)]
pub fn hermite(theta: f64, h: f64, [start, end]: [f64; 2], rates: [f64; 2]) -> f64 {
    let [first, second] = slope_terms(end - start, h, rates);
    start + theta * (end - start + (1.0 - theta) * (first + theta * second))
}
