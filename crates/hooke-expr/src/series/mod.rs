//! The Taylor series of the solution of y′ = f(t, y), by automatic differentiation of f (Jorba and
//! Zou, Experimental Mathematics 14, 2005).
//!
//! Each part of f is a series in (t − t₀)/unit. Its term k follows from its operands' terms up to
//! k, and then yₖ₊₁ = unit·fₖ/(k + 1). With Σ over j:
//!
//! ```text
//! w = a·b      wₖ = Σ aⱼbₖ₋ⱼ
//! w = a/b      wₖ = (aₖ − Σ wⱼbₖ₋ⱼ)/b₀           j < k
//! w = √a       wₖ = (aₖ − Σ wⱼwₖ₋ⱼ)/2w₀          0 < j < k
//! w = g(a)     wₖ = Σ j·aⱼ·sₖ₋ⱼ/k                with the series s of g′(a)
//! ```

mod plan;
mod rule;

use std::ops::Range;

use hooke_simd::Arithmetic;

use self::rule::{Place, Rule, Turn};
use crate::{Formulas, Functions};

/// Its memory is a slice of numbers. That begins with the terms of each component of the state in
/// turn.
pub struct Series {
    order: usize,
    time: Place,
    rules: Vec<(Place, Rule)>,
    /// Each component's rate is a steady factor times a series.
    rates: Vec<[Place; 2]>,
    watched: Vec<Place>,
    steady: Formulas,
    /// Where each steady value goes.
    steady_places: Vec<usize>,
    length: usize,
    splits_sums: bool,
}

impl Series {
    /// The first outputs are the rates of the last `count` components of the state. Any components
    /// before those are their integrals. The other outputs are watched. None if it is too large.
    pub fn new(formulas: &Formulas, [dimension, count]: [usize; 2], order: usize) -> Option<Self> {
        plan::plan(formulas, [dimension, count], order)
    }

    pub fn order(&self) -> usize {
        self.order
    }

    /// Of its memory.
    pub fn length(&self) -> usize {
        self.length
    }

    /// About so many are done in an expansion.
    pub fn operations(&self) -> usize {
        let of_rules = self
            .rules
            .iter()
            .map(|(_, rule)| rule.operations(self.order));
        self.order * (of_rules.sum::<usize>() + 3 * self.rates.len())
    }

    /// What its memory must hold before an expansion, beside the state, each with its place.
    pub fn steady_values(&self, parameters: &[f64]) -> impl Iterator<Item = (usize, f64)> {
        let values = self.steady.evaluate(0.0, &[], parameters);
        self.steady_places.iter().copied().zip(values)
    }

    /// Those of them that no parameter changes.
    pub fn constants(&self) -> impl Iterator<Item = (usize, f64)> {
        let all = self.steady_places.iter().zip(self.steady.constants());
        all.filter_map(|(&place, constant)| Some((place, constant?)))
    }

    /// The places of a component's terms.
    #[inline(always)]
    pub fn terms(&self, component: usize) -> Range<usize> {
        component * (self.order + 1)..(component + 1) * (self.order + 1)
    }

    #[inline(always)]
    pub fn watched_terms(&self, index: usize) -> Range<usize> {
        let place = self.watched[index];
        place.at(0)..place.at(place.degree().min(self.order - 1)) + 1
    }

    /// Whether a component's rate is a multiple of another component, as a position's is.
    #[inline(always)]
    pub fn is_integral(&self, component: usize) -> bool {
        self.rates[component][1].at(0) < self.terms(self.rates.len()).start
    }

    /// After an expansion, the size of the numbers that a component's rate is made of. Its rounding
    /// is about ε times that.
    #[inline(always)]
    pub fn rate_magnitude<M: Arithmetic>(&self, m: M, memory: &[M::N], component: usize) -> M::N {
        let [factor, rate] = self.rates[component];
        m.abs(memory[factor.at(0)]) * rate.magnitude(m, memory)
    }

    /// Finds all the terms, from the first of each component.
    #[inline(always)]
    pub fn expand<M: Arithmetic>(
        &self,
        (m, functions): (M, &mut impl Functions<M::N>),
        [t, unit]: [M::N; 2],
        memory: &mut [M::N],
    ) {
        (memory[self.time.at(0)], memory[self.time.at(1)]) = (t, unit);
        for (out, rule) in &self.rules {
            rule.find_value((m, functions), *out, memory);
        }
        for (out, rule) in &self.rules {
            rule.find_magnitude(m, *out, memory);
        }
        self.integrate(m, 0, unit, memory);
        for k in 1..self.order {
            for (out, rule) in &self.rules {
                if k <= out.degree() {
                    rule.find_term(
                        m,
                        Turn {
                            k,
                            splits_sums: self.splits_sums,
                        },
                        *out,
                        memory,
                    );
                }
            }
            self.integrate(m, k, unit * m.splat(rule::INVERSES[k + 1]), memory);
        }
    }

    #[inline(always)]
    fn integrate<M: Arithmetic>(&self, m: M, k: usize, length: M::N, memory: &mut [M::N]) {
        for (component, [factor, rate]) in self.rates.iter().enumerate() {
            let next = self.terms(component).start + k + 1;
            if k <= rate.degree() {
                memory[next] = memory[factor.at(0)] * length * memory[rate.at(k)];
            } else {
                memory[next] = m.splat(0.0);
            }
        }
    }
}
