//! The three-stage Radau IIA method (Hairer and Wanner, Solving ODEs II, section IV.8).
//!
//! The stages' offsets z from the step's start solve A⁻¹z/h = f(y + z). In the eigenvectors of A⁻¹,
//! a simplified Newton iteration for them splits into one real and one complex system of the
//! state's size.

use faer::c64;
use serde::{Deserialize, Serialize};

use super::States;
use super::adaptive::AdaptiveMethod;
use super::linear::Shifted;
use crate::engine::controller::Attempt;
use crate::engine::{Interpolant, within};
use crate::formula::{SCALAR, Step, Tolerance};
use crate::{ErrorKind, Jacobian, System};

/// (4 ∓ √6)/10 and 1.
const NODES: [f64; 3] = [0.155_051_025_721_682_22, 0.644_948_974_278_317_8, 1.0];
const REAL_EIGENVALUE: f64 = 3.637_834_252_744_496;
const COMPLEX_EIGENVALUE: c64 = c64::new(2.681_082_873_627_752_3, -3.050_430_199_247_411);
const FROM_EIGENBASIS: [[f64; 3]; 3] = [
    [
        0.094_438_762_488_975_24,
        -0.141_255_295_020_954_2,
        0.030_029_194_105_147_42,
    ],
    [
        0.250_213_122_965_333_3,
        0.204_129_352_293_799_94,
        -0.382_942_112_757_261_9,
    ],
    [1.0, 1.0, 0.0],
];
const TO_EIGENBASIS: [[f64; 3]; 3] = [
    [
        4.178_718_591_551_904,
        0.327_682_820_761_062_37,
        0.523_376_445_499_449_5,
    ],
    [
        -4.178_718_591_551_904,
        -0.327_682_820_761_062_37,
        0.476_623_554_500_550_44,
    ],
    [
        0.502_872_634_945_786_8,
        -2.571_926_949_855_605,
        0.596_039_204_828_224_9,
    ],
];
/// (−13 ∓ 7√6)/3 and −1/3.
const ERROR_WEIGHTS: [f64; 3] = [-10.048_809_399_827_414, 1.382_142_733_160_748, -1.0 / 3.0];
/// This limit, the goal of the iteration and the rule for a new Jacobian are those of the book's
/// RADAU5.
const MOST_ITERATIONS: i32 = 7;
/// Corrections that have stopped falling under a fresh Jacobian are rounding, which does no harm
/// below this share of the tolerance.
const HARMLESS_STALL: f64 = 1e-3;
/// The cubic through the start and the stages errs as θ(θ − c₁)(θ − c₂)(θ − 1), which is largest
/// at this share of the step.
const WORST_PLACE: f64 = 0.86;
/// Within a step of so few roundings of the time, the clock can hardly name a place.
const FEWEST_ROUNDINGS_INSIDE: f64 = 1e3;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Age {
    Due,
    /// Taken at the start of the step being tried.
    Fresh,
    Old,
}

/// What one step leaves to the next.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Carried {
    jacobian: Jacobian,
    age: Age,
    /// The step for which the two matrices hold.
    factorised_for: Option<f64>,
    /// Each component's three offsets in the last step that was accepted.
    accepted_z: Vec<[f64; 3]>,
    /// Whether the last trial was accepted; none before the first.
    last_passed: Option<bool>,
    start_rate: Vec<f64>,
}

pub(super) struct Radau {
    carried: Carried,
    real: Shifted<f64>,
    complex: Shifted<c64>,
    /// Each component's three offsets in the step being tried.
    z: Vec<[f64; 3]>,
    rates: [Vec<f64>; 3],
    /// The rate at its end, and whether its iteration was slow.
    end_rate: Vec<f64>,
    was_slow: bool,
    real_part: Vec<f64>,
    complex_part: Vec<c64>,
    work: Vec<f64>,
}

fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// The terms after the chord of the `Interpolant` that passes through the stages.
fn bends(z: [f64; 3]) -> [f64; 2] {
    let [early, late] = [0, 1].map(|i| (z[i] / NODES[i] - z[2]) / (1.0 - NODES[i]));
    let slope = (late - early) / (NODES[1] - NODES[0]);
    [early - NODES[0] * slope, slope]
}

impl Radau {
    pub fn new(is_second_order: bool, n: usize) -> Self {
        Self {
            carried: Carried {
                jacobian: Jacobian::default(),
                age: Age::Due,
                factorised_for: None,
                accepted_z: vec![[0.0; 3]; n],
                last_passed: None,
                start_rate: vec![0.0; n],
            },
            real: Shifted::new(n, is_second_order),
            complex: Shifted::new(n, is_second_order),
            z: vec![[0.0; 3]; n],
            rates: [0; 3].map(|_| vec![0.0; n]),
            end_rate: vec![0.0; n],
            was_slow: false,
            real_part: vec![0.0; n],
            complex_part: vec![c64::ZERO; n],
            work: Vec::new(),
        }
    }

    fn prepare(
        &mut self,
        system: &dyn System,
        states: &mut States,
        h: f64,
        tolerance: &Tolerance,
    ) -> Result<(), ErrorKind> {
        if self.carried.age == Age::Due {
            let typical =
                |i: usize| tolerance.typical(i, states.current[i], h * self.carried.start_rate[i]);
            states.stats.evaluations += self.carried.jacobian.fill(
                system,
                states.span.end,
                &states.current,
                typical,
                &mut self.work,
            );
            (self.carried.age, self.carried.factorised_for) = (Age::Fresh, None);
            states.stats.jacobians += 1;
        }
        if !self
            .carried
            .factorised_for
            .is_some_and(|factorised| (h / factorised - 1.0).abs() < 1e-6)
        {
            states.stats.factorisations += 2;
            self.factorise(h)?;
        }
        Ok(())
    }

    fn factorise(&mut self, h: f64) -> Result<(), ErrorKind> {
        self.carried.factorised_for = None;
        self.real
            .factorise(&self.carried.jacobian, REAL_EIGENVALUE / h)?;
        self.complex
            .factorise(&self.carried.jacobian, COMPLEX_EIGENVALUE / h)?;
        self.carried.factorised_for = Some(h);
        Ok(())
    }

    /// Starts the offsets on the last step's polynomial, carried on past its end.
    fn predict(&mut self, h: f64, last_h: f64) {
        let reach = if last_h == 0.0 { 0.0 } else { h / last_h };
        for (z, &last) in self.z.iter_mut().zip(&self.carried.accepted_z) {
            let [first, second] = bends(last);
            *z = NODES.map(|node| {
                let past = node * reach;
                past * (last[2] - (1.0 + past) * (first + (1.0 + past) * second))
            });
        }
    }

    /// One round of Newton's method. Returns the size of its correction, in units of the tolerance.
    fn correct(
        &mut self,
        system: &dyn System,
        states: &mut States,
        step: Step,
        tolerance: &Tolerance,
    ) -> Result<f64, ErrorKind> {
        for (stage, rates) in self.rates.iter_mut().enumerate() {
            for ((trial, y), z) in states.trial.iter_mut().zip(&states.current).zip(&self.z) {
                *trial = y + z[stage];
            }
            system.derivative(step.time(SCALAR, NODES[stage]), &states.trial, rates);
            states.stats.evaluations += 1;
            if !within(rates, f64::MAX) {
                return Err(ErrorKind::OutsideDomain);
            }
        }
        for (i, &z) in self.z.iter().enumerate() {
            let f = TO_EIGENBASIS.map(|row| dot(row, [0, 1, 2].map(|stage| self.rates[stage][i])));
            let w = TO_EIGENBASIS.map(|row| dot(row, z) / step.h);
            self.real_part[i] = f[0] - REAL_EIGENVALUE * w[0];
            self.complex_part[i] = c64::new(f[1], f[2]) - COMPLEX_EIGENVALUE * c64::new(w[1], w[2]);
        }
        self.real.solve(&self.carried.jacobian, &mut self.real_part);
        self.complex
            .solve(&self.carried.jacobian, &mut self.complex_part);
        let mut total = 0.0;
        for (i, z) in self.z.iter_mut().enumerate() {
            let correction = [
                self.real_part[i],
                self.complex_part[i].re,
                self.complex_part[i].im,
            ];
            *z = [0, 1, 2].map(|stage| z[stage] + dot(FROM_EIGENBASIS[stage], correction));
            let scale = tolerance.scale(
                i,
                states.current[i]
                    .abs()
                    .max((states.current[i] + z[2]).abs()),
            );
            let relative = correction.map(|part| part / scale);
            total += dot(relative, relative);
        }
        Ok((total / (3 * self.z.len()) as f64).sqrt())
    }

    /// Solves for the offsets. Returns whether that was slow enough to call for a new Jacobian.
    fn newton(
        &mut self,
        system: &dyn System,
        states: &mut States,
        step: Step,
        tolerance: &Tolerance,
    ) -> Result<bool, ErrorKind> {
        self.prepare(system, states, step.h, tolerance)?;
        self.predict(step.h, states.span.length());
        let rounding = 10.0 * f64::EPSILON / tolerance.rtol;
        let goal = tolerance.rtol.sqrt().min(0.03).max(rounding);
        let mut last_size = self.correct(system, states, step, tolerance)?;
        if last_size == 0.0 {
            return Ok(false);
        }
        for done in 2..=MOST_ITERATIONS {
            let size = self.correct(system, states, step, tolerance)?;
            let rate = size / last_size;
            let left_after = |more: i32| size * rate.powi(more + 1) / (1.0 - rate);
            if size <= rounding || (rate < 1.0 && left_after(0) < goal) {
                return Ok(done > 2 && rate > 1e-3);
            }
            if rate > 0.5 && size < HARMLESS_STALL && self.carried.age == Age::Fresh {
                return Ok(false);
            }
            if !(rate < 1.0 && left_after(MOST_ITERATIONS - done) < goal) {
                break;
            }
            last_size = size;
        }
        Err(ErrorKind::NoConvergence)
    }

    /// Filters the raw estimate, whose rate is in `real_part`, through the real matrix: unfiltered,
    /// it would grow with the stiffness.
    fn squared_error(&mut self, y: &[f64], h: f64, tolerance: &Tolerance) -> f64 {
        self.real_part
            .iter_mut()
            .zip(&self.z)
            .for_each(|(rate, &z)| *rate += dot(ERROR_WEIGHTS, z) / h);
        self.real.solve(&self.carried.jacobian, &mut self.real_part);
        self.squared_norm(y, tolerance)
    }

    /// The error of the dense output. A stiff component ends a step of any length on its slow
    /// motion, so the step's own error does not show how far the cubic strays on the way.
    ///
    /// The cubic's defect, u′ − f(u), is filtered as that error is. Where h·J is large, this gives
    /// its distance from the slow motion.
    fn squared_error_inside(
        &mut self,
        system: &dyn System,
        states: &mut States,
        step: Step,
        tolerance: &Tolerance,
    ) -> f64 {
        let t = step.time(SCALAR, WORST_PLACE);
        // The place that the clock can name.
        let at = (t - step.start) / step.h;
        for (i, &z) in self.z.iter().enumerate() {
            let [first, second] = bends(z);
            let bend = first + at * second;
            states.trial[i] = states.current[i] + at * (z[2] + (1.0 - at) * bend);
            self.rates[0][i] = (z[2] + (1.0 - 2.0 * at) * bend + at * (1.0 - at) * second) / step.h;
        }
        system.derivative(t, &states.trial, &mut self.real_part);
        states.stats.evaluations += 1;
        for (rate, slope) in self.real_part.iter_mut().zip(&self.rates[0]) {
            *rate -= slope;
        }
        self.real.solve(&self.carried.jacobian, &mut self.real_part);
        self.squared_norm(&states.current, tolerance)
    }

    /// Makes the trial state that at the step's end.
    fn reach_end(&self, states: &mut States) {
        for ((trial, y), z) in states.trial.iter_mut().zip(&states.current).zip(&self.z) {
            *trial = y + z[2];
        }
    }

    /// Of `real_part`, in units of the tolerance.
    fn squared_norm(&self, y: &[f64], tolerance: &Tolerance) -> f64 {
        let scale = |i: usize| tolerance.scale(i, y[i].abs().max((y[i] + self.z[i][2]).abs()));
        let squares = self
            .real_part
            .iter()
            .enumerate()
            .map(|(i, error)| (error / scale(i)).powi(2));
        match within(&self.real_part, f64::MAX) {
            // Beside the tolerance of a component at zero, a finite error can overflow.
            true => (squares.sum::<f64>() / y.len() as f64).min(f64::MAX),
            false => f64::INFINITY,
        }
    }
}

impl AdaptiveMethod for Radau {
    type State = Carried;

    const IS_IMPLICIT: bool = true;

    fn save(&self) -> Carried {
        self.carried.clone()
    }

    fn restore(&mut self, saved: &Carried) {
        self.carried.clone_from(saved);
        if let Some(h) = saved.factorised_for {
            self.factorise(h).expect("it was factorised before");
        }
    }

    fn error_power(&self) -> f64 {
        4.0
    }

    fn begin<S: System>(&mut self, system: &S, states: &mut States) -> &[f64] {
        (self.carried.age, self.carried.last_passed) = (Age::Due, None);
        system.derivative(
            states.span.end,
            &states.current,
            &mut self.carried.start_rate,
        );
        states.stats.evaluations += 1;
        &self.carried.start_rate
    }

    fn attempt<S: System>(
        &mut self,
        system: &S,
        states: &mut States,
        step: Step,
        tolerance: &Tolerance,
    ) -> Attempt {
        let last_passed = self.carried.last_passed.replace(false) == Some(true);
        let mut outcome = self.newton(system, states, step, tolerance);
        if outcome.is_err() && self.carried.age == Age::Old {
            self.carried.age = Age::Due;
            outcome = self.newton(system, states, step, tolerance);
        }
        self.was_slow = match outcome {
            Ok(was_slow) => was_slow,
            Err(ErrorKind::OutsideDomain) => return Attempt::Measured(f64::INFINITY),
            Err(ErrorKind::NoConvergence) => {
                // The last correction stands for the error.
                for (real, complex) in self.real_part.iter_mut().zip(&self.complex_part) {
                    *real = (*real + complex.re) / HARMLESS_STALL;
                }
                self.reach_end(states);
                return Attempt::NoConvergence(self.squared_norm(&states.current, tolerance));
            }
            Err(fault) => return Attempt::Fault(fault),
        };
        self.real_part.copy_from_slice(&self.carried.start_rate);
        let mut error = self.squared_error(&states.current, step.h, tolerance);
        let has_inside = step.h.abs() > FEWEST_ROUNDINGS_INSIDE * f64::EPSILON * step.start.abs();
        if error > 1.0 && !last_passed && !has_inside {
            // Off the slow manifold, one filtering leaves a stiff component that no smaller step
            // removes. A layer that the clock can resolve is followed, for the dense output.
            for ((trial, y), error) in states
                .trial
                .iter_mut()
                .zip(&states.current)
                .zip(&self.real_part)
            {
                *trial = y + error;
            }
            system.derivative(step.start, &states.trial, &mut self.real_part);
            states.stats.evaluations += 1;
            error = self.squared_error(&states.current, step.h, tolerance);
        }
        if error <= 1.0 && has_inside {
            error = error.max(self.squared_error_inside(system, states, step, tolerance));
        }
        self.reach_end(states);
        if error <= 1.0 {
            system.derivative(step.end, &states.trial, &mut self.end_rate);
            states.stats.evaluations += 1;
            if !within(&self.end_rate, f64::MAX) {
                return Attempt::Measured(f64::INFINITY);
            }
        }
        Attempt::Measured(error)
    }

    fn errors(&self) -> &[f64] {
        &self.real_part
    }

    fn accept(&mut self) {
        std::mem::swap(&mut self.carried.start_rate, &mut self.end_rate);
        std::mem::swap(&mut self.carried.accepted_z, &mut self.z);
        let age = if self.was_slow { Age::Due } else { Age::Old };
        (self.carried.age, self.carried.last_passed) = (age, Some(true));
    }

    /// A small change of step is not worth new factorisations. Hairer's RADAU5 keeps its step from
    /// 1 to 1.2; a cut of 5% lies within the controller's safety factor.
    fn adjust_factor(&self, factor: f64) -> f64 {
        if !self.was_slow && (0.95..1.2).contains(&factor) {
            1.0
        } else {
            factor
        }
    }

    fn refine<S: System>(&mut self, _system: &S, _states: &States, chord: &mut Interpolant) {
        for term in 0..2 {
            chord.push_term(self.carried.accepted_z.iter().map(|&z| bends(z)[term]));
        }
    }
}
