//! The backward differentiation formulas, with variable steps and orders (Hairer, Nørsett and
//! Wanner, Solving ODEs I, section III.5).
//!
//! The past is kept as scaled divided differences, Φⱼ = ψ₁⋯ψⱼ·y[tₙ, …, tₙ₋ⱼ] with ψᵢ = tₙ − tₙ₋ᵢ.
//! With ψ′ counted from the step's end, βⱼ = Πψ′ᵢ/ψᵢ and γⱼ = Σ1/ψ′ᵢ over i ≤ j, the polynomial of
//! order k through the past has there
//!
//! ```text
//! p = yₙ + Σ βⱼΦⱼ        p′ = Σ γⱼβⱼΦⱼ
//! ```
//!
//! The step ends at p + d, where p′ + γₖ·d = f(p + d). That d is the new Φₖ₊₁.

use serde::{Deserialize, Serialize};

use super::States;
use super::adaptive::AdaptiveMethod;
use super::linear::Shifted;
use crate::engine::controller::Attempt;
use crate::engine::{Interpolant, within};
use crate::formula::rough::{rough_exp2, rough_log2};
use crate::formula::{SCALAR, Step, Tolerance};
use crate::{ErrorKind, Jacobian, System};

const MOST_ORDER: usize = 5;
/// These are CVODE's (Hindmarsh and others, 2005): the most iterations; the share of the tolerance
/// that they may leave; the change of γ and the steps for which factors serve; the steps for which
/// a Jacobian does; and the error that a step aims at, in tolerances.
const MOST_ITERATIONS: u32 = 3;
const LEFT_BY_NEWTON: f64 = 0.1;
const MOST_MISMATCH: f64 = 0.3;
const STEPS_ON_FACTORS: u32 = 20;
const STEPS_ON_A_JACOBIAN: u32 = 50;
const AIM: f64 = 1.0 / 6.0;
/// It takes more steps than the other methods, and keeps all of each one's error. With tolerances
/// so many times as tight, it ends about as accurately.
const STRICTNESS: f64 = 4.0;
/// The differences magnify rounding.
const LEAST_RTOL: f64 = 400.0 * f64::EPSILON;
/// Rounding looks like the error of a low order, and shortens the steps with few rejections. So
/// there is a test for noise after so many steps of such an order.
const LOW_ORDER: usize = 3;
const STEPS_BETWEEN_TESTS: usize = 8;
/// A test for noise sees the rounding of one evaluation. The differences add up that of the last
/// six, and a step must stay within `AIM`. So errors are reported as so many times d.
const NOISE_GAIN: f64 = 8.0;
/// A faster growth could make the formulas unstable, and could carry a step across a pulse that the
/// step before gave no sign of.
const MOST_GROWTH: f64 = 2.0;
/// A factor on the step within this range is not worth new factors of the matrix.
const KEPT: std::ops::Range<f64> = 0.87..1.25;

/// What one step leaves to the next.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Carried {
    /// Φ₁ to Φ₆, and ψ₁ to ψ₆.
    differences: [Vec<f64>; MOST_ORDER + 1],
    distances: [f64; MOST_ORDER + 1],
    /// It is empty after the first step.
    start_rate: Vec<f64>,
    /// Of the last step, and of the next.
    last_order: usize,
    order: usize,
    /// Since the order or the step was changed.
    steps_alike: usize,
    steps_at_low_order: usize,
    jacobian: Jacobian,
    /// Whether the system gave it, and a new one costs little.
    is_exact: bool,
    /// In steps.
    jacobian_age: Option<u32>,
    factors_age: u32,
    /// The γ of the factors.
    factorised_for: Option<f64>,
    /// By which Newton's corrections have been falling.
    rate: f64,
}

/// What a trial has found.
#[derive(Clone, Copy, Default)]
struct Trial {
    distances: [f64; MOST_ORDER + 1],
    betas: [f64; MOST_ORDER + 1],
    gamma: f64,
    rate: f64,
    next_order: usize,
    factor: f64,
}

pub(super) struct Bdf {
    carried: Carried,
    trial: Trial,
    matrix: Shifted<f64>,
    /// p′, d, and one over each component's tolerance.
    slope: Vec<f64>,
    offset: Vec<f64>,
    weights: Vec<f64>,
    /// Newton's last correction, and then the errors.
    correction: Vec<f64>,
    work: Vec<f64>,
}

impl Bdf {
    pub fn new(is_second_order: bool, n: usize) -> Self {
        Self {
            carried: Carried {
                differences: [(); _].map(|()| vec![0.0; n]),
                ..Carried::default()
            },
            trial: Trial::default(),
            matrix: Shifted::new(n, is_second_order),
            slope: vec![0.0; n],
            offset: vec![0.0; n],
            weights: vec![0.0; n],
            correction: vec![0.0; n],
            work: Vec::new(),
        }
    }

    /// Before the first step: as if it had come along the parabola that the rates at the start and
    /// half a step on give.
    fn invent_past(&mut self, system: &dyn System, states: &mut States, step: Step) {
        let Carried {
            differences: [first, second, ..],
            distances,
            start_rate,
            ..
        } = &mut self.carried;
        *distances = std::array::from_fn(|j| (j + 1) as f64 * step.h);
        for ((trial, y), rate) in states
            .trial
            .iter_mut()
            .zip(&states.current)
            .zip(&*start_rate)
        {
            *trial = y + 0.5 * step.h * rate;
        }
        system.derivative(step.time(SCALAR, 0.5), &states.trial, second);
        states.stats.evaluations += 1;
        for i in 0..first.len() {
            second[i] = 2.0 * step.h * (second[i] - start_rate[i]);
            first[i] = step.h * start_rate[i] - 0.5 * second[i];
        }
    }

    /// Puts p in the trial state.
    fn predict(&mut self, states: &mut States, h: f64) {
        let (carried, trial) = (&mut self.carried, &mut self.trial);
        states.trial.copy_from_slice(&states.current);
        self.slope.fill(0.0);
        self.offset.fill(0.0);
        let (mut beta, mut gamma) = (1.0, 0.0);
        for j in 0..=MOST_ORDER {
            trial.distances[j] = if j == 0 {
                h
            } else {
                h + carried.distances[j - 1]
            };
            beta *= trial.distances[j] / carried.distances[j];
            trial.betas[j] = beta;
            if j < carried.order {
                gamma += 1.0 / trial.distances[j];
                let sums = states.trial.iter_mut().zip(&mut self.slope);
                for ((value, slope), difference) in sums.zip(&carried.differences[j]) {
                    *value += beta * difference;
                    *slope += gamma * beta * difference;
                }
            }
        }
        trial.gamma = gamma;
    }

    fn prepare(
        &mut self,
        system: &dyn System,
        states: &mut States,
        step: Step,
        tolerance: &Tolerance,
    ) -> Result<(), ErrorKind> {
        let (carried, gamma) = (&mut self.carried, self.trial.gamma);
        let fits = |old: f64| (old / gamma - 1.0).abs() <= MOST_MISMATCH;
        let has_factors =
            carried.factorised_for.is_some_and(fits) && carried.factors_age < STEPS_ON_FACTORS;
        let is_stale = |age: u32| {
            !has_factors && (age >= STEPS_ON_A_JACOBIAN || (carried.is_exact && age > 0))
        };
        if carried.jacobian_age.is_none_or(is_stale) {
            let typical =
                |i: usize| tolerance.typical(i, states.current[i], step.h * self.slope[i]);
            let spent =
                carried
                    .jacobian
                    .fill(system, step.start, &states.current, typical, &mut self.work);
            states.stats.evaluations += spent;
            states.stats.jacobians += 1;
            (carried.is_exact, carried.jacobian_age) =
                (spent == 0 && system.has_cheap_jacobian(), Some(0));
        } else if has_factors {
            return Ok(());
        }
        (carried.factorised_for, carried.factors_age, carried.rate) = (None, 0, 1.0);
        states.stats.factorisations += 1;
        self.matrix.factorise(&carried.jacobian, gamma)?;
        carried.factorised_for = Some(gamma);
        Ok(())
    }

    /// One round of Newton's method. Returns the squares of its correction and of d, in tolerances.
    fn correct(
        &mut self,
        system: &dyn System,
        states: &mut States,
        t: f64,
        tolerance: &Tolerance,
    ) -> Result<[f64; 2], ErrorKind> {
        let (n, gamma) = (self.offset.len(), self.trial.gamma);
        let (correction, offset, weights) = (
            &mut self.correction[..n],
            &mut self.offset[..n],
            &mut self.weights[..n],
        );
        let (start, end, slope) = (
            &states.current[..n],
            &mut states.trial[..n],
            &self.slope[..n],
        );
        system.derivative(t, end, correction);
        states.stats.evaluations += 1;
        if !within(correction, f64::MAX) {
            return Err(ErrorKind::OutsideDomain);
        }
        // Factors for another γ are right for the stiff components, and out by the ratio for the
        // rest. This shares the error between them.
        let share = self
            .carried
            .factorised_for
            .map_or(1.0, |old| 2.0 * old / (old + gamma));
        for i in 0..n {
            correction[i] = share * (correction[i] - slope[i] - gamma * offset[i]);
        }
        self.matrix.solve(&self.carried.jacobian, correction);
        let (atol, rtol) = (&tolerance.atol[..n], tolerance.rtol.max(LEAST_RTOL));
        for i in 0..n {
            offset[i] += correction[i];
            end[i] += correction[i];
            weights[i] = STRICTNESS / (atol[i] + rtol * start[i].abs().max(end[i].abs()));
        }
        Ok([
            self.mean_square(&self.correction),
            self.mean_square(&self.offset),
        ])
    }

    /// In tolerances. Beside that of a component at zero, a finite error can overflow.
    fn mean_square(&self, values: &[f64]) -> f64 {
        let ((blocks, rest), (weights, last)) =
            (values.as_chunks::<4>(), self.weights.as_chunks::<4>());
        let mut sums = [0.0; 4];
        for (block, weights) in blocks.iter().zip(weights) {
            (0..4).for_each(|k| sums[k] += (block[k] * weights[k]).powi(2));
        }
        let rest = rest
            .iter()
            .zip(last)
            .map(|(value, weight)| (value * weight).powi(2));
        (rest.chain(sums).sum::<f64>() / values.len() as f64).min(f64::MAX)
    }

    /// Returns the square of d, in tolerances.
    fn newton(
        &mut self,
        system: &dyn System,
        states: &mut States,
        step: Step,
        tolerance: &Tolerance,
    ) -> Result<f64, ErrorKind> {
        self.predict(states, step.h);
        self.prepare(system, states, step, tolerance)?;

        let (mut rate, mut last_size) = (self.carried.rate, f64::INFINITY);
        for done in 1..=MOST_ITERATIONS {
            let [size, offset] = self.correct(system, states, step.end, tolerance)?;
            let size = size.sqrt();
            if done > 1 {
                rate = (0.3 * rate).max(size / last_size);
            }
            if size * rate.min(1.0) <= LEFT_BY_NEWTON && within(&self.correction, f64::MAX) {
                self.trial.rate = rate;
                return Ok(offset);
            } else if size > 2.0 * last_size {
                break;
            }
            last_size = size;
        }
        Err(ErrorKind::NoConvergence)
    }

    /// Chooses the order that allows the longest next step, after a trial with this squared error.
    fn choose_next(&mut self, error: f64) {
        let factor = |order: usize, error: f64| {
            rough_exp2(rough_log2(error / (AIM * AIM)) / (-2 - 2 * order as i32) as f64)
        };
        let (order, is_settled) = (
            self.carried.order,
            self.carried.steps_alike >= self.carried.order,
        );
        let mut best = (order, factor(order, error));
        // The new Φₖ, and the new Φₖ₊₂.
        for (other, place, sign) in [(order - 1, order - 1, 1.0), (order + 1, order, -1.0)] {
            if is_settled && (1..=MOST_ORDER).contains(&other) {
                let (beta, past) = (
                    sign * self.trial.betas[place],
                    &self.carried.differences[place],
                );
                self.work.clear();
                self.work.extend(
                    self.offset
                        .iter()
                        .zip(past)
                        .map(|(d, past)| d + beta * past),
                );
                let own = factor(
                    other,
                    self.mean_square(&self.work) / ((other + 1) * (other + 1)) as f64,
                );
                best = if own > 1.05 * best.1 {
                    (other, own)
                } else {
                    best
                };
            }
        }
        let must_wait = !is_settled && (1.0..MOST_GROWTH * MOST_GROWTH).contains(&best.1);
        self.trial.next_order = best.0;
        self.trial.factor = if must_wait || KEPT.contains(&best.1) {
            1.0
        } else {
            best.1.min(MOST_GROWTH)
        };
    }
}

impl AdaptiveMethod for Bdf {
    type State = Carried;

    const IS_IMPLICIT: bool = true;

    fn save(&self) -> Carried {
        self.carried.clone()
    }

    fn restore(&mut self, saved: &Carried) {
        self.carried.clone_from(saved);
        if let Some(gamma) = saved.factorised_for {
            self.matrix
                .factorise(&saved.jacobian, gamma)
                .expect("it was factorised before");
        }
    }

    /// That of the first step.
    fn error_power(&self) -> f64 {
        3.0
    }

    fn begin<S: System>(&mut self, system: &S, states: &mut States) -> &[f64] {
        let carried = &mut self.carried;
        (carried.order, carried.steps_alike, carried.jacobian_age) = (2, 0, None);
        carried.start_rate.resize(states.current.len(), 0.0);
        system.derivative(states.span.end, &states.current, &mut carried.start_rate);
        states.stats.evaluations += 1;
        &carried.start_rate
    }

    fn attempt<S: System>(
        &mut self,
        system: &S,
        states: &mut States,
        step: Step,
        tolerance: &Tolerance,
    ) -> Attempt {
        if !self.carried.start_rate.is_empty() {
            self.invent_past(system, states, step);
        }
        let mut outcome = self.newton(system, states, step, tolerance);
        if outcome.is_err() && self.carried.jacobian_age != Some(0) {
            self.carried.jacobian_age = None;
            outcome = self.newton(system, states, step, tolerance);
        }
        // After a sharp cut, h/ψ′ is the truth only for a smooth motion, and would hide a jump.
        let order = self.carried.order;
        let share = (step.h / self.trial.distances[order]).max(1.0 / (order + 1) as f64);
        match outcome {
            Ok(offset) => {
                let error = offset * share * share;
                if error <= 1.0 {
                    self.choose_next(error);
                }
                self.correction
                    .iter_mut()
                    .zip(&self.offset)
                    .for_each(|(error, d)| *error = STRICTNESS * NOISE_GAIN * d);
                Attempt::Measured(error)
            }
            Err(ErrorKind::OutsideDomain) => Attempt::Measured(f64::INFINITY),
            Err(ErrorKind::NoConvergence) => {
                // The last correction stands for the error.
                self.correction
                    .iter_mut()
                    .for_each(|part| *part /= LEFT_BY_NEWTON);
                let size = self.mean_square(&self.correction);
                self.correction
                    .iter_mut()
                    .for_each(|part| *part *= STRICTNESS);
                Attempt::NoConvergence(size)
            }
            Err(fault) => Attempt::Fault(fault),
        }
    }

    fn errors(&self) -> &[f64] {
        &self.correction
    }

    fn accept(&mut self) {
        let (carried, trial) = (&mut self.carried, &self.trial);
        std::mem::swap(&mut carried.differences[carried.order], &mut self.offset);
        for j in (0..carried.order).rev() {
            let (lower, higher) = carried.differences.split_at_mut(j + 1);
            for (own, higher) in lower[j].iter_mut().zip(&higher[0]) {
                *own = trial.betas[j] * *own + higher;
            }
        }
        let is_alike = trial.next_order == carried.order
            && (trial.factor == 1.0 || trial.factor == MOST_GROWTH);
        carried.steps_alike = usize::from(is_alike) * (carried.steps_alike + 1);
        (carried.last_order, carried.order) = (carried.order, trial.next_order);
        (carried.distances, carried.rate) = (trial.distances, trial.rate);
        carried.jacobian_age = carried.jacobian_age.map(|age| age + 1);
        carried.factors_age += 1;
        carried.steps_at_low_order += usize::from(carried.order <= LOW_ORDER);
        carried.start_rate.clear();
    }

    fn suspects_noise(&self) -> bool {
        self.carried.order <= LOW_ORDER
            && (self.carried.steps_at_low_order + 1).is_multiple_of(STEPS_BETWEEN_TESTS)
    }

    fn adjust_factor(&self, _factor: f64) -> f64 {
        self.trial.factor
    }

    /// The polynomial is y₁ + Σ Φⱼ·Π (t − t₁ + ψᵢ₋₁)/ψᵢ, over i ≤ j.
    fn refine<S: System>(&mut self, _system: &S, _states: &States, chord: &mut Interpolant) {
        let Carried {
            differences,
            distances,
            last_order,
            ..
        } = &self.carried;
        // Each product, in powers of the share of the step.
        let (h, mut products) = (distances[0], [[0.0; MOST_ORDER + 1]; MOST_ORDER + 1]);
        products[0][0] = 1.0;
        for j in 0..*last_order {
            let (before, last) = (if j == 0 { 0.0 } else { distances[j - 1] }, products[j]);
            let lower = |power: usize| if power == 0 { 0.0 } else { last[power - 1] };
            products[j + 1] = std::array::from_fn(|power| {
                ((before - h) * last[power] + h * lower(power)) / distances[j]
            });
        }
        chord.set_powers(h, *last_order, |component, power| {
            (power..=*last_order)
                .map(|j| products[j][power] * differences[j - 1][component])
                .sum()
        });
    }
}
