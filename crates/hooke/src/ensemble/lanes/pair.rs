//! One trial step of an embedded Runge-Kutta pair, in every lane at once.
//!
//! The arithmetic is that of a single run, operation for operation, so a member takes the same steps.

use hooke_ode::engine::{Pair, Tolerance};
use hooke_simd::{Math, Simd};

use super::forces::{Forces, Step};
use super::{Pack, Packs};
use crate::models::mechanism::Equations;

/// A row of a tableau without its zeros: each term is a stage and its weight.
type Row = Vec<(usize, f64)>;

fn row(weights: &[f64]) -> Row {
    weights.iter().copied().enumerate().filter(|&(_, weight)| weight != 0.0).collect()
}

/// The largest state of small equations.
const SMALL: usize = 4;

pub struct Trials<S: Simd, E> {
    pub forces: Forces<S, E>,
    pub state: Vec<Pack<S>>,
    trial: Vec<Pack<S>>,
    /// One derivative after another, from that at the step's start to that at its end.
    stages: Vec<Pack<S>>,
    /// The node and row of each stage after the first. The last is the step's end.
    rows: Vec<(f64, Row)>,
    errors: [Row; 2],
    error_needs_end_slope: bool,
    rtol: Pack<S>,
    atol: Vec<Pack<S>>,
    bound: Pack<S>,
}

/// How a trial step went.
pub struct Verdict<S: Simd> {
    /// In units of the tolerance. It is infinite where the trial or its slope is not finite.
    pub squared_error: Pack<S>,
    /// A bit for each lane.
    pub within_bound: u64,
}

impl<S: Simd, E: Equations> Trials<S, E> {
    pub fn new(forces: Forces<S, E>, pair: &Pair, start: &[f64]) -> Self {
        let m = forces.m;
        let later_stages = pair.tableau.nodes.iter().zip(pair.tableau.matrix).skip(1);
        let rows: Vec<_> = later_stages
            .chain([(&1.0, &pair.tableau.weights)])
            .map(|(&node, weights)| (node, row(weights)))
            .collect();
        let state: Vec<_> = start.iter().map(|&x| m.splat(x)).collect();
        Self {
            forces,
            trial: state.clone(),
            stages: vec![m.splat(0.0); (rows.len() + 1) * start.len()],
            state,
            rows,
            errors: [pair.error, pair.coarse_error.unwrap_or_default()].map(row),
            error_needs_end_slope: pair.error_needs_end_slope(),
            rtol: m.splat(1.0),
            atol: vec![m.splat(1.0); start.len()],
            bound: m.splat(0.0),
        }
    }

    pub fn admit(&mut self, lane: usize, start: &[f64], tolerance: &Tolerance, bound: f64) {
        self.state.iter_mut().zip(start).for_each(|(pack, &x)| pack.set(lane, x));
        self.atol.iter_mut().zip(&tolerance.atol).for_each(|(pack, &x)| pack.set(lane, x));
        self.rtol.set(lane, tolerance.rtol);
        self.bound.set(lane, bound);
    }

    #[inline(always)]
    fn dimension(&self) -> usize {
        E::FIXED.map_or(self.state.len(), |coordinates| 2 * coordinates)
    }

    /// The derivative at the start of each lane's next step.
    #[inline(always)]
    pub fn rate(&self) -> &[Pack<S>] {
        &self.stages[..self.dimension()]
    }

    /// Finds `rate` afresh in these lanes.
    #[inline(always)]
    pub fn prime(&mut self, lanes: u64, t: &Pack<S>) {
        self.forces.differentiate(t, &self.state, &mut self.trial);
        for i in 0..self.dimension() {
            self.stages[i].take(lanes, self.trial[i]);
        }
    }

    /// Returns the state, its derivative, and the derivative after an Euler step.
    #[inline(always)]
    pub fn probe(&mut self, t: Pack<S>, h: Pack<S>) -> [&[Pack<S>]; 3] {
        let n = self.dimension();
        let (rate, probed) = self.stages[..2 * n].split_at_mut(n);
        for i in 0..n {
            self.trial[i] = self.state[i] + h * rate[i];
        }
        self.forces.differentiate(&(t + h), &self.trial, probed);
        [&self.state, rate, probed]
    }

    #[inline(always)]
    pub fn attempt(&mut self, step: &Step<S>) -> Verdict<S> {
        let (m, n) = (self.forces.m, self.dimension());
        let (state, trial) = (&self.state[..n], &mut self.trial[..n]);
        for (index, (node, row)) in self.rows.iter().enumerate() {
            let (earlier, later) = self.stages.split_at_mut((index + 1) * n);
            if E::IS_SMALL {
                // The step itself is summed apart and added once, which rounds less.
                let is_end = index + 1 == self.rows.len();
                let mut sums = [m.splat(0.0); SMALL];
                for i in 0..n {
                    sums[i] = if is_end { m.splat(0.0) } else { state[i] };
                }
                for &(stage, weight) in row {
                    let (scaled, rates) = (m.splat(weight) * step.h, &earlier[stage * n..][..n]);
                    for i in 0..n {
                        sums[i] = m.mul_add(rates[i], scaled, sums[i]);
                    }
                }
                for i in 0..n {
                    trial[i] = if is_end { state[i] + sums[i] } else { sums[i] };
                }
            } else {
                for i in 0..n {
                    trial[i] = state[i] + step.h * weighted_sum(m, row, earlier, i, n);
                }
            }
            self.forces.differentiate(&step.time(m, *node), trial, &mut later[..n]);
        }
        self.judge(step.h)
    }

    #[inline(always)]
    fn judge(&self, h: Pack<S>) -> Verdict<S> {
        let (m, n) = (self.forces.m, self.dimension());
        let (end_slope, greatest) = (&self.stages[self.rows.len() * n..][..n], m.splat(f64::MAX));
        let [mut finite, mut finite_slope, mut within_bound] = [u64::MAX; 3];
        let mut squares = [m.splat(0.0); 2];
        for i in 0..n {
            let size = m.abs(self.trial[i]);
            finite &= size.at_most(greatest);
            within_bound &= size.at_most(self.bound);
            finite_slope &= m.abs(end_slope[i]).at_most(greatest);
            let larger = -m.min(-size, -m.abs(self.state[i]));
            let inverse = m.splat(1.0) / (self.atol[i] + self.rtol * larger);
            for k in 0..2 {
                let error = h * weighted_sum(m, &self.errors[k], &self.stages, i, n) * inverse;
                squares[k] = squares[k] + error * error;
            }
        }
        let [fine, coarse] = squares;
        let mut squared_error = fine / m.splat(n as f64);
        let blended = squared_error * (fine / (fine + m.splat(Pair::COARSE_SHARE) * coarse));
        squared_error.take(m.splat(0.0).below(coarse), blended);
        // A single run does not look at the end slope of a step that it can reject without it.
        let rejected = if self.error_needs_end_slope { 0 } else { m.splat(1.0).below(squared_error) };
        squared_error.take(!(finite & (finite_slope | rejected)), m.splat(f64::INFINITY));
        Verdict { squared_error, within_bound }
    }

    /// Moves these lanes to the end of their trial.
    #[inline(always)]
    pub fn accept(&mut self, lanes: u64) {
        let n = self.dimension();
        for i in 0..n {
            let end_slope = self.stages[self.rows.len() * n + i];
            self.state[i].take(lanes, self.trial[i]);
            self.stages[i].take(lanes, end_slope);
        }
    }
}

/// Σ wⱼkⱼ for one component of a state of `n`.
#[inline(always)]
fn weighted_sum<S: Simd>(m: Packs<S>, row: &Row, stages: &[Pack<S>], i: usize, n: usize) -> Pack<S> {
    let mut sum = m.splat(0.0);
    for &(stage, weight) in row {
        sum = sum + m.splat(weight) * stages[stage * n + i];
    }
    sum
}
