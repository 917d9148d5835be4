//! A quantity along a step's polynomial, of which it keeps only the components that it reads.

use hooke_expr::Expression;

use super::{Signal, Target};

#[derive(Clone)]
pub struct Dense<N> {
    /// Over `components`.
    expression: Expression,
    is_plain: bool,
    pub components: Vec<usize>,
    /// The value of each of the expression's operations.
    pub operations: Vec<N>,
    /// Those of each component in turn, as an `Interpolant` has them.
    pub terms: Vec<N>,
    pub start: N,
    pub inverse_unit: N,
    pub has_powers: bool,
    /// The components at each sample.
    states: Vec<N>,
}

impl<N: hooke_simd::Number> Dense<N> {
    pub fn new(expression: &Expression, splat: impl Fn(f64) -> N) -> Self {
        let (expression, components) = expression.over_its_components();
        Self {
            is_plain: expression == Expression::of_state(0),
            operations: expression.constants().map(&splat).collect(),
            states: vec![splat(0.0); 9 * components.len()],
            expression,
            components,
            terms: Vec::new(),
            start: splat(0.0),
            inverse_unit: splat(0.0),
            has_powers: false,
        }
    }

    pub(crate) fn signal<M: Target<N = N>>(&mut self, m: M) -> impl Signal<N> {
        (m, self)
    }

    /// Into `values` if it is one component, and else into the states.
    #[inline(always)]
    fn interpolate<M: Target<N = N>, const COUNT: usize>(
        &mut self,
        m: M,
        times: &[N],
        values: &mut [N],
    ) {
        let (mut shares, n) = ([self.start; COUNT], self.components.len());
        for k in 0..COUNT {
            shares[k] = (times[k] - self.start) * self.inverse_unit;
        }
        let length = self.terms.len() / n.max(1);
        for i in 0..n {
            let terms = &self.terms[i * length..][..length];
            let mut sums = [terms[length - 1]; COUNT];
            if self.has_powers {
                for index in (0..length - 1).rev() {
                    for k in 0..COUNT {
                        sums[k] = m.mul_add(sums[k], shares[k], terms[index]);
                    }
                }
            } else {
                for index in (0..length - 1).rev() {
                    for k in 0..COUNT {
                        sums[k] = match index % 2 {
                            0 => m.mul_add(sums[k], shares[k], terms[index]),
                            _ => m.mul_add(-sums[k], shares[k], sums[k] + terms[index]),
                        };
                    }
                }
            }
            if self.is_plain {
                return values[..COUNT].copy_from_slice(&sums);
            }
            for k in 0..COUNT {
                self.states[k * n + i] = sums[k];
            }
        }
    }
}

impl<M: Target> Signal<M::N> for (M, &mut Dense<M::N>) {
    fn magnitude(&mut self) -> M::N {
        let (m, terms) = (self.0, self.1.operations.iter());
        terms.fold(m.splat(0.0), |most, &term| m.max(most, m.abs(term)))
    }

    fn sample(&mut self, times: &[M::N], values: &mut [M::N]) {
        let (m, dense) = (self.0, &mut *self.1);
        m.enter(
            #[inline(always)]
            || {
                match times.len() {
                    9 => dense.interpolate::<M, 9>(m, times, values),
                    5 => dense.interpolate::<M, 5>(m, times, values),
                    _ => dense.interpolate::<M, 1>(m, times, values),
                }
                if dense.is_plain {
                    return;
                }
                let (n, expression) = (dense.components.len(), &dense.expression);
                for k in 0..times.len() {
                    let state = &dense.states[k * n..][..n];
                    values[k] =
                        expression.evaluate_lanes(m, times[k], state, &mut dense.operations);
                }
            },
        );
    }
}
