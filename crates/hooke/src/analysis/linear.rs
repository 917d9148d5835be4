//! A smooth model's forces at rest, and their slopes.
//!
//! The unknowns are the positions that are not pinned, and the "forces" their accelerations. For
//! first-order equations they are the whole state and its rates.

use hooke_models::extensions::Smooth;
use hooke_ode::engine::disturbance;
use hooke_ode::{Jacobian, System};

use crate::Simulation;

/// Slopes by differences are dense, and are taken for at most so many unknowns.
pub const MOST_DIFFERENCED: usize = 1000;
/// The error of slopes from formulas and from differences, as a share of the largest.
const EXACT: f64 = 5e-14;
const DIFFERENCED: f64 = 1e-9;

pub struct Equations<'a> {
    smooth: &'a dyn Smooth,
    pub t: f64,
    /// The state at rest at the start, with its discrete part.
    whole: Vec<f64>,
    dimension: usize,
    /// The component of each unknown.
    free: Vec<usize>,
    /// The first velocity, or 0 if the equations are of first order.
    first_rate: usize,
    is_constrained: bool,
}

/// The equations about one value of the unknowns.
pub struct Local<'a> {
    equations: &'a Equations<'a>,
    system: Box<dyn System>,
    pub x: Vec<f64>,
    /// Each unknown's scale.
    pub sizes: Vec<f64>,
}

/// The slopes of the forces by the unknowns or by their velocities, within the constraints.
pub struct Slopes {
    pub matrix: Jacobian,
    /// The rows of the projection onto the directions that the constraints allow.
    pub allowed: Option<Vec<Vec<f64>>>,
    /// A bound on its eigenvalues, and their error as a share of that.
    pub scale: f64,
    pub noise: f64,
}

pub fn largest(values: impl IntoIterator<Item = f64>) -> f64 {
    let most = |most: f64, x: f64| {
        if x.is_nan() {
            x
        } else if most < x.abs() {
            x.abs()
        } else {
            most
        }
    };
    values.into_iter().fold(0.0, most)
}

pub fn plus(x: &[f64], factor: f64, other: &[f64]) -> Vec<f64> {
    x.iter()
        .zip(other)
        .map(|(x, other)| x + factor * other)
        .collect()
}

impl<'a> Equations<'a> {
    /// None if the model has none.
    pub fn new(simulation: &'a Simulation) -> Option<Self> {
        let (smooth, t) = (
            simulation.scene().model.extensions().smooth?,
            simulation.time(),
        );
        let (mut whole, dimension) = (simulation.whole_state().to_vec(), simulation.state().len());
        let first_rate = smooth
            .system(t, &whole)
            .as_second_order()
            .map_or(0, |_| dimension / 2);
        let unknowns = dimension - first_rate;
        // A Hamiltonian's equations are of first order, but it has momenta to take away.
        let has_rates = simulation
            .scene()
            .model
            .facts()
            .first_order_reason
            .is_none();
        whole[if has_rates { dimension / 2 } else { unknowns }..dimension].fill(0.0);
        let mut equations = Self {
            smooth,
            t,
            whole,
            dimension,
            free: (0..unknowns).filter(|&i| !smooth.is_pinned(i)).collect(),
            first_rate,
            is_constrained: false,
        };
        let local = equations.at(equations.start());
        let moved = plus(&local.x, 1e-6, &local.direction());
        let is_constrained = [0, 1]
            .iter()
            .any(|&order| local.allow(&moved, order) != moved);
        drop(local);
        equations.is_constrained = is_constrained;
        Some(equations)
    }

    pub fn is_second_order(&self) -> bool {
        self.first_rate > 0
    }

    pub fn is_constrained(&self) -> bool {
        self.is_constrained
    }

    pub fn start(&self) -> Vec<f64> {
        self.free.iter().map(|&i| self.whole[i]).collect()
    }

    /// The state at rest with these unknowns, with its discrete part.
    pub fn state(&self, x: &[f64]) -> Vec<f64> {
        let mut state = self.whole.clone();
        self.free.iter().zip(x).for_each(|(&i, &x)| state[i] = x);
        state
    }

    /// A change of the unknowns, with zeros for what is pinned.
    pub fn padded(&self, change: &[f64]) -> Vec<f64> {
        let mut all = vec![0.0; self.dimension - self.first_rate];
        self.free.iter().zip(change).for_each(|(&i, &x)| all[i] = x);
        all
    }

    pub fn at(&self, x: Vec<f64>) -> Local<'_> {
        let start = self.start();
        let common = largest(start.iter().chain(&x).copied());
        // Rates may be of unlike things.
        let size = |(start, x): (&f64, &f64)| match *start != 0.0 && !self.is_second_order() {
            true => start.abs().max(x.abs()),
            false if common > 1e-100 => common,
            false => 1.0,
        };
        Local {
            system: self.smooth.system(self.t, &self.state(&x)),
            sizes: start.iter().zip(&x).map(size).collect(),
            equations: self,
            x,
        }
    }

    /// The count of directions in which the state can move.
    pub fn freedom(&self) -> usize {
        let (local, count) = (self.at(self.start()), self.free.len());
        let of = |order: usize| match self.is_constrained && count <= MOST_DIFFERENCED {
            true => trace(&local.allowed(order)).round() as usize,
            false => count,
        };
        (0..=usize::from(self.is_second_order())).map(of).sum()
    }
}

pub fn trace(rows: &[Vec<f64>]) -> f64 {
    rows.iter().enumerate().map(|(i, row)| row[i]).sum()
}

/// Each method's `order` is 0 for the unknowns, and 1 for their velocities.
impl Local<'_> {
    /// The state in which one of those has other values.
    fn state(&self, values: &[f64], order: usize) -> Vec<f64> {
        let own = self.equations;
        let mut state = own.state(&self.x);
        state.truncate(own.dimension);
        for (&i, &value) in own.free.iter().zip(values) {
            state[order * own.first_rate + i] = value;
        }
        state
    }

    fn part(&self, state: &[f64], order: usize) -> Vec<f64> {
        let (free, first) = (&self.equations.free, order * self.equations.first_rate);
        free.iter().map(|&i| state[first + i]).collect()
    }

    fn present(&self, order: usize) -> Vec<f64> {
        self.x
            .iter()
            .map(|&x| if order == 0 { x } else { 0.0 })
            .collect()
    }

    /// One that is special in no way, of the size of the scales.
    fn direction(&self) -> Vec<f64> {
        let sizes = self.sizes.iter().enumerate();
        sizes.map(|(i, size)| size * disturbance(3, i)).collect()
    }

    pub fn forces(&self, values: &[f64], order: usize) -> Vec<f64> {
        let mut rates = vec![0.0; self.equations.dimension];
        (self.system).derivative(self.equations.t, &self.state(values, order), &mut rates);
        self.part(&rates, 1)
    }

    /// The nearest values that the constraints allow. They are NaN if there are none.
    pub fn allow(&self, values: &[f64], order: usize) -> Vec<f64> {
        let mut state = self.state(values, order);
        if (self
            .system
            .return_to_constraints(self.equations.t, &mut state))
        .is_err()
        {
            state.fill(f64::NAN);
        }
        self.part(&state, order)
    }

    /// The slopes of a function by each unknown. Central differences are extrapolated, over ever
    /// shorter steps, until two agree or rounding parts them.
    fn columns(&self, order: usize, function: impl Fn(&[f64]) -> Vec<f64>) -> Vec<Vec<f64>> {
        let column = |j: usize| {
            let difference = |step: f64| {
                let (mut above, mut below) = (self.present(order), self.present(order));
                (above[j], below[j]) = (above[j] + step, below[j] - step);
                let change = plus(&function(&above), -1.0, &function(&below));
                change
                    .iter()
                    .map(|x| x / (above[j] - below[j]))
                    .collect::<Vec<_>>()
            };
            let mut step = 1e-2 * self.sizes[j];
            let (mut coarse, mut last) = (difference(step), Vec::new());
            let mut best = (f64::INFINITY, coarse.clone());
            for _ in 0..14 {
                step /= 4.0;
                let fine = difference(step);
                let slopes = plus(&fine, 1.0 / 15.0, &plus(&fine, -1.0, &coarse));
                let size = largest(slopes.iter().copied());
                let error = if last.is_empty() {
                    f64::NAN
                } else {
                    largest(plus(&slopes, -1.0, &last))
                };
                if error < best.0 {
                    best = (error, slopes.clone());
                } else if best.0 < 1e-5 * size {
                    break;
                }
                if error <= 1e-11 * size {
                    break;
                }
                (coarse, last) = (fine, slopes);
            }
            best.1
        };
        (0..self.x.len()).map(column).collect()
    }

    fn allowed(&self, order: usize) -> Vec<Vec<f64>> {
        transposed(&self.columns(order, |values| self.allow(values, order)))
    }

    /// From the model's formulas, if it has them.
    pub fn exact_slopes(&self, order: usize) -> Option<Slopes> {
        let (own, y, mut all) = (self.equations, self.state(&self.x, 0), Jacobian::default());
        let (q, v) = y.split_at(own.first_rate);
        let is_known = match self.system.as_second_order() {
            Some(system) => system.acceleration_jacobian(own.t, q, v, &mut all),
            None => self.system.jacobian(own.t, &y, &mut all),
        };
        (is_known && !own.is_constrained).then_some(())?;
        let mut places = vec![None; own.dimension - own.first_rate];
        (own.free.iter().enumerate()).for_each(|(place, &i)| places[i] = Some(place));
        let mut matrix = Jacobian::default();
        for (row, column, value) in all.entries() {
            let column = column.checked_sub(order * own.first_rate);
            if let (Some(row), Some(&Some(column))) =
                (places[row], column.and_then(|i| places.get(i)))
            {
                matrix.add(row, column, value);
            }
        }
        Some(Slopes::new(matrix, self.x.len(), None, EXACT))
    }

    /// None if the unknowns are too many.
    pub fn differenced_slopes(&self, order: usize) -> Option<Slopes> {
        (self.x.len() <= MOST_DIFFERENCED).then_some(())?;
        let mut rows = transposed(&self.columns(order, |values| self.forces(values, order)));
        let allowed = self.equations.is_constrained.then(|| self.allowed(order));
        if let Some(allowed) = &allowed {
            rows = times(allowed, &times(&rows, allowed));
        }
        let mut matrix = Jacobian::default();
        add_rows(&mut matrix, &rows);
        Some(Slopes::new(matrix, self.x.len(), allowed, DIFFERENCED))
    }

    /// Whether the forces follow these slopes on both sides, over some short step.
    pub fn follows(&self, slopes: &Slopes, order: usize) -> bool {
        let (direction, present) = (slopes.within(self.direction()), self.present(order));
        let (here, expected) = (self.forces(&present, order), slopes.times(&direction));
        let slope = |step: f64| {
            let there = self.forces(&plus(&present, step, &direction), order);
            slopes.within(
                there
                    .iter()
                    .zip(&here)
                    .map(|(a, b)| (a - b) / step)
                    .collect(),
            )
        };
        // Where the slopes vanish, the forces farther off give the scale.
        let size = largest(expected.iter().copied()).max(1e-2 * largest(slope(0.1)));
        let fits = |step: f64| largest(plus(&slope(step), -1.0, &expected)) <= 1e-4 * size;
        [1e-5, 1e-7, 1e-9, 1e-11]
            .into_iter()
            .any(|step| fits(step) && fits(-step))
    }
}

impl Slopes {
    fn new(matrix: Jacobian, count: usize, allowed: Option<Vec<Vec<f64>>>, noise: f64) -> Self {
        // The greatest ratio in a few rounds of the power method on |A| bounds the eigenvalues
        // (Collatz and Wielandt). Two rounds at a time make it depend little on the units.
        let (mut weights, mut scale) = (vec![1.0; count], f64::INFINITY);
        let apply = |x: &[f64]| {
            let mut sums = vec![0.0; count];
            (matrix.entries())
                .for_each(|(row, column, value)| sums[row] += value.abs() * x[column]);
            sums
        };
        let plain = largest(apply(&weights));
        for _ in 0..2 {
            let next = apply(&apply(&weights));
            let ratios = next.iter().zip(&weights).filter(|pair| *pair.1 > 0.0);
            scale = scale.min(largest(ratios.map(|(next, weight)| next / weight)).sqrt());
            weights = next;
        }
        Self {
            matrix,
            allowed,
            scale: if scale.is_normal() { scale } else { plain },
            noise,
        }
    }

    pub fn times(&self, x: &[f64]) -> Vec<f64> {
        let mut sums = vec![0.0; x.len()];
        (self.matrix.entries()).for_each(|(row, column, value)| sums[row] += value * x[column]);
        sums
    }

    /// The part of a change that the constraints allow.
    pub fn within(&self, x: Vec<f64>) -> Vec<f64> {
        let Some(rows) = &self.allowed else { return x };
        let dot = |row: &Vec<f64>| row.iter().zip(&x).map(|(a, b)| a * b).sum();
        rows.iter().map(dot).collect()
    }

    /// Adds to a block of a matrix, which starts at this row and column, the eigenvalue −`rate` in
    /// each direction that is not allowed.
    pub fn hold(&self, matrix: &mut Jacobian, first: usize, rate: f64) {
        for (i, row) in self.allowed.iter().flatten().enumerate() {
            for (j, &value) in row.iter().enumerate() {
                matrix.add(first + i, first + j, rate * (value - f64::from(i == j)));
            }
        }
    }
}

fn add_rows(matrix: &mut Jacobian, rows: &[Vec<f64>]) {
    for (i, row) in rows.iter().enumerate() {
        let entries = row.iter().enumerate().filter(|entry| *entry.1 != 0.0);
        entries.for_each(|(j, value)| matrix.add(i, j, *value));
    }
}

fn transposed(rows: &[Vec<f64>]) -> Vec<Vec<f64>> {
    (0..rows.len())
        .map(|j| rows.iter().map(|row| row[j]).collect())
        .collect()
}

fn times(a: &[Vec<f64>], b: &[Vec<f64>]) -> Vec<Vec<f64>> {
    let row = |factors: &Vec<f64>| {
        let mut sum = vec![0.0; b.len()];
        for (factor, row) in factors.iter().zip(b) {
            sum.iter_mut()
                .zip(row)
                .for_each(|(sum, x)| *sum += factor * x);
        }
        sum
    };
    a.iter().map(row).collect()
}
