//! From a Lagrangian to accelerations.
//!
//! With the momenta p = ∂L/∂v, Lagrange's equations are dp/dt = ∂L/∂q + Q. By the chain rule,
//! dp/dt = M·a + (∂p/∂q)·v + ∂p/∂t, with the mass matrix M = ∂p/∂v. So
//! M·a = ∂L/∂q + Q − (∂p/∂q)·v − ∂p/∂t. That is solved in symbols too, which skips every zero of M
//! and leaves a formula with no branch.

#![allow(clippy::needless_range_loop)]

use hooke_expr::Unary;
use hooke_expr::graph::{Graph, ONE, Term, ZERO};

#[derive(Clone)]
pub struct Lagrange {
    pub mass: Vec<Vec<Term>>,
    right_sides: Vec<Term>,
    /// Σ v·p − L.
    pub energy: Term,
}

pub struct Solved {
    pub accelerations: Vec<Term>,
    /// For each coordinate, the share of its inertia that those before it do not account for. The
    /// solution holds while all lie above 0 and at most 1.
    pub independence: Vec<Term>,
}

fn dense(gradient: &[(usize, Term)], length: usize) -> Vec<Term> {
    let mut all = vec![ZERO; length];
    gradient
        .iter()
        .for_each(|&(direction, term)| all[direction] = term);
    all
}

impl Lagrange {
    pub fn new(graph: &mut Graph, lagrangian: Term, forces: &[Term]) -> Self {
        let n = forces.len();
        let velocities: Vec<Term> = (n..2 * n).map(|index| graph.state(index)).collect();
        let slopes = dense(
            &graph.gradients(&[lagrangian], None, |index| Some((index, ONE)))[0],
            2 * n,
        );
        let (pulls, momenta) = slopes.split_at(n);
        // Direction n follows the motion, with the velocities held.
        let seed = |index: usize| {
            Some(if index < n {
                (n, velocities[index])
            } else {
                (index - n, ONE)
            })
        };
        let mut mass: Vec<Vec<Term>> = graph
            .gradients(momenta, Some((n, ONE)), seed)
            .iter()
            .map(|row| dense(row, n + 1))
            .collect();
        let right_sides = (0..n).map(|i| {
            let (push, drift) = (
                graph.plus(pulls[i], forces[i]),
                mass[i].pop().unwrap_or(ZERO),
            );
            graph.minus(push, drift)
        });
        let right_sides = right_sides.collect();
        // M is symmetric, so half of it need not be computed.
        (0..n).for_each(|i| (0..i).for_each(|j| mass[i][j] = mass[j][i]));
        let action = graph.dot(velocities.iter().copied().zip(momenta.iter().copied()));
        Self {
            mass,
            right_sides,
            energy: graph.minus(action, lagrangian),
        }
    }

    /// Elimination in the order written, which is stable where M is definite, as it is for real
    /// bodies.
    pub fn eliminate(&self, graph: &mut Graph) -> Solved {
        let (mut upper, mut sides, n) =
            (self.mass.clone(), self.right_sides.clone(), self.mass.len());
        for k in 0..n {
            let inverse = graph.over(ONE, upper[k][k]);
            for i in k + 1..n {
                let factor = graph.times(upper[k][i], inverse);
                for j in (i..n).filter(|_| factor != ZERO) {
                    upper[i][j] = less_product(graph, upper[i][j], factor, upper[k][j]);
                }
                sides[i] = less_product(graph, sides[i], factor, sides[k]);
            }
        }
        let independence = (0..n)
            .map(|k| graph.over(upper[k][k], self.mass[k][k]))
            .collect();
        Solved {
            accelerations: substitute(graph, &upper, sides),
            independence,
        }
    }

    /// Householder's reflections, which need no choice of pivots on any M, such as that of L = ẋ·ẏ.
    pub fn reflect(&self, graph: &mut Graph) -> Solved {
        let (n, half) = (self.mass.len(), graph.constant(0.5));
        let mut columns = self.mass.clone();
        columns.push(self.right_sides.clone());
        let length = |graph: &mut Graph, column: &[Term]| {
            let squared = graph.dot(column.iter().map(|&x| (x, x)));
            graph.unary(Unary::Sqrt, squared)
        };
        let mut independence = Vec::new();
        for k in 0..n {
            let mut normal = columns[k][k..].to_vec();
            let (rest, whole) = (length(graph, &normal), length(graph, &self.mass[k]));
            independence.push(graph.over(rest, whole));
            // The sign of the first entry, with zero counted as positive, so that nothing cancels.
            let sign = graph.unary(Unary::Sign, normal[0]);
            let sign = graph.plus(sign, half);
            let sign = graph.unary(Unary::Sign, sign);
            let signed = graph.times(sign, rest);
            normal[0] = graph.plus(normal[0], signed);
            let half_square = graph.times(signed, normal[0]);
            for column in &mut columns[k..] {
                let along = graph.dot(normal.iter().copied().zip(column[k..].iter().copied()));
                let factor = graph.over(along, half_square);
                for (entry, &direction) in column[k..].iter_mut().zip(&normal) {
                    *entry = less_product(graph, *entry, factor, direction);
                }
            }
        }
        let upper: Vec<Vec<Term>> = (0..n)
            .map(|i| (0..n).map(|j| columns[j][i]).collect())
            .collect();
        Solved {
            accelerations: substitute(graph, &upper, columns.swap_remove(n)),
            independence,
        }
    }
}

fn less_product(graph: &mut Graph, from: Term, a: Term, b: Term) -> Term {
    let product = graph.times(a, b);
    graph.minus(from, product)
}

/// Solves an upper triangular system, from its last row up.
fn substitute(graph: &mut Graph, upper: &[Vec<Term>], mut values: Vec<Term>) -> Vec<Term> {
    for (k, row) in upper.iter().enumerate().rev() {
        let rest = (k + 1..row.len()).fold(values[k], |rest, j| {
            less_product(graph, rest, row[j], values[j])
        });
        let inverse = graph.over(ONE, row[k]);
        values[k] = graph.times(rest, inverse);
    }
    values
}
