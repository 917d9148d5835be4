//! From a Lagrangian to accelerations.
//!
//! With the momenta p = ∂L/∂v, Lagrange's equations are dp/dt = ∂L/∂q + Q. By the chain rule,
//! dp/dt = M·a + (∂p/∂q)·v + ∂p/∂t, with the mass matrix M = ∂p/∂v. So
//! M·a = ∂L/∂q + Q − (∂p/∂q)·v − ∂p/∂t. That is solved in symbols too, which skips every zero of M
//! and leaves a formula with no branch.

#![allow(clippy::needless_range_loop)]

use std::collections::BTreeMap;

use hooke_expr::Unary;
use hooke_expr::graph::{Graph, ONE, Term, ZERO};

/// Reflections fill the whole matrix.
const MOST_REFLECTED: usize = 256;

/// A row's entries that are not zero, from the diagonal on.
type Row = BTreeMap<usize, Term>;

#[derive(Clone)]
pub struct Lagrange {
    /// It is symmetric.
    mass: Vec<Row>,
    pub right_sides: Vec<Term>,
    pub momenta: Vec<Term>,
    /// Σ v·p − L.
    pub energy: Term,
}

pub struct Solved {
    pub accelerations: Vec<Term>,
    /// For each coordinate, the share of its inertia that those before it do not account for. The
    /// solution holds while all lie above 0 and at most 1.
    pub independence: Vec<Term>,
}

pub fn dense(gradient: &[(usize, Term)], length: usize) -> Vec<Term> {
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
        let rows = graph.gradients(momenta, Some((n, ONE)), seed);
        let mut mass: Vec<Row> = rows.into_iter().map(Row::from_iter).collect();
        let unforced = (0..n).map(|i| graph.minus(pulls[i], mass[i].remove(&n).unwrap_or(ZERO)));
        let unforced = unforced.collect();
        (0..n).for_each(|i| mass[i].retain(|&j, _| j >= i));
        let masses: Vec<Term> = mass.iter().flat_map(Row::values).copied().collect();
        let unforced = graph
            .collected(unforced, n, &masses)
            .into_iter()
            .zip(forces);
        let right_sides = unforced
            .map(|(own, &force)| graph.plus(own, force))
            .collect();
        let action = graph.dot(velocities.iter().copied().zip(momenta.iter().copied()));
        Self {
            mass,
            right_sides,
            momenta: momenta.to_vec(),
            energy: graph.minus(action, lagrangian),
        }
    }

    /// The entries on and above the diagonal that are not always zero, with their places.
    pub fn masses(&self) -> impl Iterator<Item = ([usize; 2], Term)> {
        let rows = self.mass.iter().enumerate();
        rows.flat_map(|(i, row)| row.iter().map(move |(&j, &mass)| ([i, j], mass)))
    }

    /// With ρ·Gᵀ(G·a + bias), which is zero, added for each constraint. That gives inertia to a
    /// coordinate that has none, if the constraints fix it.
    pub fn augmented(&self, graph: &mut Graph, constraints: &[super::rows::Row]) -> Self {
        let (mut own, n) = (self.clone(), self.mass.len());
        let share = graph.constant(1.0 / n as f64);
        let usual = graph.dot((0..n).map(|i| (share, entry(&self.mass[i], i))));
        for row in constraints {
            let square = graph.dot(row.gradient.iter().map(|&slope| (slope, slope)));
            let (weight, entries) = (
                graph.over(usual, square),
                row.shape.columns.iter().zip(&row.gradient),
            );
            for (&i, &slope) in entries.clone() {
                let weighted = graph.times(weight, slope);
                own.right_sides[i] = less_product(graph, own.right_sides[i], weighted, row.bias);
                for (&j, &other) in entries.clone().filter(|entry| *entry.0 >= i) {
                    let mass = graph.dot([(ONE, entry(&own.mass[i], j)), (weighted, other)]);
                    own.mass[i].insert(j, mass);
                }
            }
        }
        own
    }

    /// Elimination in the order written, which is stable where M is definite, as it is for real
    /// bodies.
    pub fn eliminate(&self, graph: &mut Graph) -> Solved {
        let (mut upper, mut sides, n) =
            (self.mass.clone(), self.right_sides.clone(), self.mass.len());
        for k in 0..n {
            let inverse = graph.over(ONE, entry(&upper[k], k));
            let (pivot_row, below) = upper[k..].split_at_mut(1);
            for (&i, &coupling) in pivot_row[0].range(k + 1..) {
                let (factor, row) = (graph.times(coupling, inverse), &mut below[i - k - 1]);
                for (&j, &above) in pivot_row[0].range(i..).take_while(|_| factor != ZERO) {
                    row.insert(j, less_product(graph, entry(row, j), factor, above));
                }
                sides[i] = less_product(graph, sides[i], factor, sides[k]);
                if graph.is_overfull() {
                    return Solved {
                        accelerations: sides,
                        independence: Vec::new(),
                    };
                }
            }
        }
        let independence = (0..n)
            .map(|k| graph.over(entry(&upper[k], k), entry(&self.mass[k], k)))
            .collect();
        Solved {
            accelerations: substitute(graph, &upper, sides),
            independence,
        }
    }

    /// Householder's reflections, which need no choice of pivots on any M, such as that of L = ẋ·ẏ.
    pub fn reflect(&self, graph: &mut Graph) -> Option<Solved> {
        let (n, half) = (
            Some(self.mass.len()).filter(|&n| n <= MOST_REFLECTED)?,
            graph.constant(0.5),
        );
        let mut mass = vec![vec![ZERO; n]; n];
        self.masses()
            .for_each(|([i, j], term)| (mass[i][j], mass[j][i]) = (term, term));
        let mut columns = mass.clone();
        columns.push(self.right_sides.clone());
        let length = |graph: &mut Graph, column: &[Term]| {
            let squared = graph.dot(column.iter().map(|&x| (x, x)));
            graph.unary(Unary::Sqrt, squared)
        };
        let mut independence = Vec::new();
        for k in 0..n {
            let mut normal = columns[k][k..].to_vec();
            let (rest, whole) = (length(graph, &normal), length(graph, &mass[k]));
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
        let upper: Vec<Row> = (0..n)
            .map(|i| (i..n).map(|j| (j, columns[j][i])).collect())
            .collect();
        Some(Solved {
            accelerations: substitute(graph, &upper, columns.swap_remove(n)),
            independence,
        })
    }
}

fn entry(row: &Row, column: usize) -> Term {
    row.get(&column).copied().unwrap_or(ZERO)
}

fn less_product(graph: &mut Graph, from: Term, a: Term, b: Term) -> Term {
    let product = graph.times(a, b);
    graph.minus(from, product)
}

/// Solves an upper triangular system, from its last row up.
fn substitute(graph: &mut Graph, upper: &[Row], mut values: Vec<Term>) -> Vec<Term> {
    for (k, row) in upper.iter().enumerate().rev() {
        let rest = row.range(k + 1..).fold(values[k], |rest, (&j, &coupling)| {
            less_product(graph, rest, coupling, values[j])
        });
        let inverse = graph.over(ONE, entry(row, k));
        values[k] = graph.times(rest, inverse);
    }
    values
}
