//! The eigenvalues λ of small motions: x′ = Kx, or x″ = Kx + Dx′.
//!
//! Where D = −γ, as it is without damping, λ² + γλ is an eigenvalue of K alone. That problem is
//! half the size, and gives the decay exactly.

use hooke_eigen::{Operator, Pair, c64, eigenpairs, least_eigenpairs};
use hooke_ode::Jacobian;
use hooke_ode::engine::Shifted;

use crate::Observer;
use crate::analysis::linear::{Slopes, largest, trace};

/// Up to this order every eigenvalue is found, and up to the second if many are wanted.
const SMALL: usize = 200;
const MOST_DENSE: usize = 2000;

pub struct Problem<'a> {
    pub unknowns: usize,
    pub stiffness: &'a Slopes,
    pub drag: Option<&'a Slopes>,
    /// So many are needed.
    pub count: usize,
    pub observer: &'a dyn Observer,
}

/// Each vector is of the unknowns alone. None lies below the real axis.
pub struct Eigenvalues {
    pub pairs: Vec<Pair>,
    /// Whether they are all that there are.
    pub is_whole: bool,
}

/// A matrix, or the lower half of [[0, 1], [K, D]].
struct Sparse<'a> {
    matrix: &'a Jacobian,
    order: usize,
    /// The rows above it.
    above: usize,
    solver: Shifted<c64>,
    shift: c64,
    problem: &'a Problem<'a>,
}

impl Operator for Sparse<'_> {
    fn order(&self) -> usize {
        self.order
    }

    fn multiply(&self, x: &[c64]) -> Vec<c64> {
        let mut image = vec![c64::ZERO; self.order];
        image[..self.above].copy_from_slice(&x[self.above..][..self.above]);
        for (row, column, value) in self.matrix.entries() {
            image[self.above + row] += value * x[column];
        }
        image
    }

    fn shift(&mut self, shift: c64) -> bool {
        self.shift = shift;
        self.solver.factorise(self.matrix, shift).is_ok()
    }

    /// A small shift loses digits on the diagonal, which one correction brings back.
    fn solve(&mut self, x: &mut [c64]) {
        let mut rest = x.to_vec();
        self.solver.solve(self.matrix, x);
        for ((rest, image), x) in rest.iter_mut().zip(self.multiply(x)).zip(&*x) {
            *rest += image - self.shift * x;
        }
        self.solver.solve(self.matrix, &mut rest);
        x.iter_mut()
            .zip(rest)
            .for_each(|(x, correction)| *x += correction);
    }

    fn report(&self, found: usize) -> bool {
        let Problem {
            count, observer, ..
        } = self.problem;
        observer.report(found as f64 / (count + 1) as f64);
        !observer.is_cancelled()
    }
}

impl Problem<'_> {
    pub fn solve(&self) -> Option<Eigenvalues> {
        let Some(drag) = self.drag else {
            let mut all = self.of_stiffness()?;
            snap_split_zeros(&mut all.pairs, self.stiffness);
            return Some(all);
        };
        let Some(damping) = self.uniform_damping(drag) else {
            return self.of_both(drag);
        };
        let all = self.of_stiffness()?;
        let roots = |Pair { value, vector }: Pair| {
            let root = (value + damping * damping / 4.0).sqrt();
            let fast = -damping / 2.0 - root * 1_f64.copysign(damping);
            let values = match (value.im == 0.0, root.im == 0.0) {
                _ if fast == c64::ZERO => vec![fast],
                (true, false) => vec![c64::new(-damping / 2.0, root.im.abs())],
                _ => vec![fast, -value / fast],
            };
            values
                .into_iter()
                .map(move |value| upper(value, vector.clone()))
        };
        Some(Eigenvalues {
            pairs: all.pairs.into_iter().flat_map(roots).collect(),
            ..all
        })
    }

    /// The γ of D = −γ, if it has that form, and no constraint holds velocities alone.
    fn uniform_damping(&self, drag: &Slopes) -> Option<f64> {
        let freedom = |own: &Slopes| {
            own.allowed
                .as_ref()
                .map_or(self.unknowns as f64, |own| trace(own))
        };
        let diagonal = drag.matrix.entries().filter(|entry| entry.0 == entry.1);
        let sum: f64 = diagonal.map(|entry| entry.2).sum();
        let noise = drag.noise * self.stiffness.scale.sqrt() * f64::from(drag.noise > 1e-12);
        let damping = Some(-sum / freedom(drag).max(1.0))
            .filter(|own| own.abs() > noise)
            .unwrap_or(0.0);
        let probe = drag.within(
            (0..self.unknowns)
                .map(|i| hooke_ode::engine::disturbance(5, i))
                .collect(),
        );
        let excess = drag
            .times(&probe)
            .into_iter()
            .zip(&probe)
            .map(|(image, x)| image + damping * x);
        ((freedom(drag) - freedom(self.stiffness)).abs() < 0.5
            && largest(excess) <= 1e-8 * damping.abs() + 10.0 * noise)
            .then_some(damping)
    }

    fn of_stiffness(&self) -> Option<Eigenvalues> {
        let Slopes { scale, noise, .. } = *self.stiffness;
        let (mut matrix, held) = (self.stiffness.matrix.clone(), holding_rate(scale));
        self.stiffness.hold(&mut matrix, 0, held);
        let mut all = self.least(&matrix, 0, [noise * scale, 20.0 * noise * held])?;
        all.pairs.retain(|pair| {
            (pair.value + held).norm() > 0.1 * held || self.stiffness.allowed.is_none()
        });
        Some(tidied(all, [noise * scale; 2]))
    }

    /// Time is counted in a unit that suits the modes, so that velocities and positions weigh
    /// alike.
    fn of_both(&self, drag: &Slopes) -> Option<Eigenvalues> {
        let (n, stiffness) = (self.unknowns, self.stiffness);
        let fastest = stiffness.scale.sqrt().max(drag.scale);
        let slow = || {
            let mut sizes: Vec<f64> = self
                .of_stiffness()?
                .pairs
                .iter()
                .map(|own| own.value.norm())
                .collect();
            sizes.sort_by(f64::total_cmp);
            Some(sizes[self.count.min(sizes.len()) - 1].sqrt()).filter(|&own| own > 0.0)
        };
        let unit = (!self.is_dense(2 * n))
            .then(slow)
            .flatten()
            .unwrap_or(holding_rate(fastest) / 3.0);
        let is_held = stiffness.allowed.is_some();
        let (mut matrix, above) = (Jacobian::default(), n * usize::from(is_held));
        for (slopes, first, power) in [(stiffness, 0, 2), (drag, n, 1)] {
            for (row, column, value) in slopes.matrix.entries() {
                matrix.add(above + row, first + column, value / unit.powi(power));
            }
        }
        let held = holding_rate(fastest) / unit;
        for (i, row) in drag.allowed.iter().flatten().enumerate() {
            (row.iter().enumerate()).for_each(|(j, &value)| matrix.add(i, n + j, value));
        }
        stiffness.hold(&mut matrix, 0, held);
        drag.hold(&mut matrix, n, held);
        let zero = (stiffness.noise * stiffness.scale)
            .sqrt()
            .max(drag.noise * drag.scale)
            / unit;
        let mut all = self.least(&matrix, n - above, [zero, (0.1_f64).max(3.0 * zero)])?;
        all.pairs
            .retain(|pair| (pair.value + held).norm() > 0.1 * held || !is_held);
        let mut all = tidied(all, [zero, drag.noise * fastest / unit]);
        all.pairs.iter_mut().for_each(|pair| pair.value *= unit);
        Some(all)
    }

    fn is_dense(&self, order: usize) -> bool {
        order <= SMALL || (order <= MOST_DENSE && 10 * self.count >= order)
    }

    /// `limits` are as for `least_eigenpairs`.
    fn least(&self, matrix: &Jacobian, above: usize, limits: [f64; 2]) -> Option<Eigenvalues> {
        let rows = matrix.entries().map(|entry| entry.0 + 1).max().unwrap_or(0);
        let order = self.unknowns
            * if above > 0 || rows > self.unknowns {
                2
            } else {
                1
            };
        let is_whole = self.is_dense(order);
        let mut pairs = if is_whole {
            let mut dense = vec![0.0; order * order];
            (0..above).for_each(|i| dense[i * order + above + i] = 1.0);
            (matrix.entries())
                .for_each(|(row, column, value)| dense[(above + row) * order + column] += value);
            eigenpairs(order, |row, column| dense[row * order + column].into())?
        } else {
            let mut operator = Sparse {
                matrix,
                order,
                above,
                solver: Shifted::new(order, above > 0),
                shift: c64::ZERO,
                problem: self,
            };
            // A free body's mode takes two eigenvalues.
            let count = self.count
                + if order > self.unknowns {
                    self.count.min(6)
                } else {
                    0
                };
            least_eigenpairs(&mut operator, count, limits)?
        };
        pairs
            .iter_mut()
            .for_each(|pair| pair.vector.truncate(self.unknowns));
        Some(Eigenvalues { pairs, is_whole })
    }
}

/// An eigenvalue for the forbidden directions, well beyond those within a bound.
fn holding_rate(bound: f64) -> f64 {
    3.0 * if bound > 0.0 { bound } else { 1.0 }
}

fn upper(value: c64, mut vector: Vec<c64>) -> Pair {
    if value.im < 0.0 {
        vector.iter_mut().for_each(|x| *x = x.conj());
    }
    Pair {
        value: c64::new(value.re, value.im.abs()),
        vector,
    }
}

/// Sets to zero each value below `zero`, and each part of one below `noise` or its own rounding.
/// Leaves out those below the real axis.
fn tidied(mut all: Eigenvalues, [zero, noise]: [f64; 2]) -> Eigenvalues {
    for Pair { value, .. } in &mut all.pairs {
        let size = value.norm();
        let kept = |part: f64, share: f64| match size > zero && part.abs() > noise + share * size {
            true => part,
            false => 0.0,
        };
        // A double root is split by the root of the rounding.
        *value = c64::new(kept(value.re, 1e-10), kept(value.im, 1e-7));
    }
    all.pairs.retain(|pair| pair.value.im >= 0.0);
    all
}

/// Rounding splits the double zero of a free body into two opposite values, real or imaginary.
fn snap_split_zeros(pairs: &mut [Pair], slopes: &Slopes) {
    let (zero, rounding) = (
        slopes.noise.sqrt() * slopes.scale,
        slopes.noise * slopes.scale,
    );
    let small: Vec<c64> = pairs
        .iter()
        .map(|pair| pair.value)
        .filter(|value| value.norm() < zero)
        .collect();
    for Pair { value, .. } in pairs {
        let has_opposite = small
            .iter()
            .any(|other| (*value + other).norm() <= rounding);
        if (value.im == 0.0 && has_opposite) || (value.re == 0.0 && value.im < 0.2 * zero) {
            *value = c64::ZERO;
        }
    }
}
