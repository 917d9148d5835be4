//! Explicit Runge-Kutta methods as data.

/// Stage i is the derivative at t + `nodes[i]`·h and y + h·Σ `matrix[i][j]`·kⱼ. The step is h·Σ
/// `weights[j]`·kⱼ.
#[derive(Debug, PartialEq)]
pub struct Tableau {
    pub nodes: &'static [f64],
    pub matrix: &'static [&'static [f64]],
    pub weights: &'static [f64],
}

/// A tableau with an error estimate and dense output.
///
/// The rows below may use further stages: first the derivative at the step's end, then
/// `dense_stages`.
#[derive(Debug)]
pub struct Pair {
    pub tableau: Tableau,
    /// The weights less those of a solution of `error_order`.
    pub error: &'static [f64],
    pub error_order: u32,
    /// The same for a third-order solution, with which DOP853 sharpens its estimate.
    pub coarse_error: Option<&'static [f64]>,
    /// The node and row of each stage that only dense output needs.
    pub dense_stages: &'static [(f64, &'static [f64])],
    /// The weights of each term of the `Interpolant` after Hermite's cubic.
    pub dense_terms: &'static [&'static [f64]],
    /// Where the region of stability ends on the negative real axis.
    pub stability_reach: f64,
}

impl Pair {
    /// The power of the step to which the error estimate is proportional.
    pub fn error_power(&self) -> f64 {
        if self.coarse_error.is_some() {
            8.0
        } else {
            f64::from(self.error_order + 1)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Method;
    use crate::engine::Algorithm;

    /// A rooted tree's order, its density, and its elementary weight at each stage.
    #[derive(Clone)]
    struct Tree {
        order: u32,
        density: f64,
        stages: Vec<f64>,
    }

    fn dot(weights: &[f64], values: &[f64]) -> f64 {
        weights.iter().zip(values).map(|(w, x)| w * x).sum()
    }

    /// Every tree is a smaller one with one more subtree on its root. Repeats do no harm.
    fn trees(rows: &[&[f64]], up_to: u32) -> Vec<Tree> {
        let mut all = vec![Tree {
            order: 1,
            density: 1.0,
            stages: vec![1.0; rows.len()],
        }];
        for order in 2..=up_to {
            let smaller = all.clone();
            for stem in &smaller {
                for branch in smaller
                    .iter()
                    .filter(|branch| stem.order + branch.order == order)
                {
                    let density =
                        stem.density / f64::from(stem.order) * branch.density * f64::from(order);
                    let stages = rows
                        .iter()
                        .zip(&stem.stages)
                        .map(|(row, s)| s * dot(row, &branch.stages));
                    all.push(Tree {
                        order,
                        density,
                        stages: stages.collect(),
                    });
                }
            }
        }
        all
    }

    /// The highest order up to which the weights give the solution at the fraction `theta` of a
    /// step.
    fn order_of(weights: &[f64], theta: f64, rows: &[&[f64]]) -> u32 {
        let fails = |tree: &&Tree| {
            (dot(weights, &tree.stages) - theta.powi(tree.order as i32) / tree.density).abs()
                > 1e-12
        };
        trees(rows, 9)
            .iter()
            .find(fails)
            .map_or(9, |tree| tree.order - 1)
    }

    fn all_rows(pair: &Pair) -> Vec<&'static [f64]> {
        let dense = pair.dense_stages.iter().map(|&(_, row)| row);
        pair.tableau
            .matrix
            .iter()
            .copied()
            .chain([pair.tableau.weights])
            .chain(dense)
            .collect()
    }

    fn pairs() -> impl Iterator<Item = (Method, &'static Pair)> {
        Method::ALL
            .iter()
            .filter_map(|&method| match Algorithm::of(method) {
                Algorithm::Embedded(pair) => Some((method, pair)),
                _ => None,
            })
    }

    #[test]
    fn every_tableau_meets_the_conditions_of_exactly_its_order() {
        for &method in Method::ALL {
            let (Algorithm::RungeKutta(tableau) | Algorithm::Embedded(Pair { tableau, .. })) =
                Algorithm::of(method)
            else {
                continue;
            };
            assert_eq!(
                order_of(tableau.weights, 1.0, tableau.matrix),
                method.order(),
                "{method}"
            );
            for (node, row) in tableau.nodes.iter().zip(tableau.matrix) {
                assert!(
                    (row.iter().sum::<f64>() - node).abs() < 1e-14,
                    "{method} at node {node}"
                );
            }
        }
    }

    #[test]
    fn every_error_estimate_compares_with_a_solution_of_its_stated_order() {
        for (method, pair) in pairs() {
            let order = |error: &[f64]| {
                let weights = pair.tableau.weights.iter().chain(&[0.0]);
                let lower: Vec<f64> = weights.zip(error).map(|(b, e)| b - e).collect();
                order_of(&lower, 1.0, &all_rows(pair))
            };
            assert_eq!(order(pair.error), pair.error_order, "{method}");
            assert!(
                pair.coarse_error.is_none_or(|error| order(error) == 3),
                "{method}"
            );
        }
    }

    #[test]
    fn every_dense_output_is_at_most_one_order_below_its_step() {
        for (method, pair) in pairs() {
            let rows = all_rows(pair);
            let at = |row: &[f64], j: usize| row.get(j).copied().unwrap_or(0.0);
            for theta in [0.2, 0.5, 0.9] {
                let weight =
                    |j: usize| {
                        let b = at(pair.tableau.weights, j);
                        let slopes = [
                            f64::from(j == 0),
                            f64::from(j == pair.tableau.weights.len()),
                        ];
                        let higher = pair.dense_terms.iter().enumerate().rev().fold(
                            0.0,
                            |inner, (k, term)| {
                                at(term, j) + inner * if k % 2 == 0 { theta } else { 1.0 - theta }
                            },
                        );
                        crate::engine::hermite(theta, 1.0, [0.0, b], slopes)
                            + (theta * (1.0 - theta)).powi(2) * higher
                    };
                let weights: Vec<f64> = (0..rows.len()).map(weight).collect();
                assert!(
                    order_of(&weights, theta, &rows) >= method.order() - 1,
                    "{method} at {theta}"
                );
            }
        }
    }

    #[test]
    fn stability_reaches_are_where_the_stability_function_passes_one() {
        for (method, pair) in pairs() {
            let growth = |z: f64| {
                let mut stages = Vec::new();
                for row in pair.tableau.matrix {
                    stages.push(z * (1.0 + dot(row, &stages)));
                }
                (1.0 + dot(pair.tableau.weights, &stages)).abs()
            };
            let reach = pair.stability_reach;
            assert!(
                growth(-0.99 * reach) < 1.0 && growth(-1.01 * reach) > 1.0,
                "{method}"
            );
        }
    }
}
