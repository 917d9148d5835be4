//! An explicit Runge-Kutta pair on one system.

use super::States;
use super::adaptive::AdaptiveMethod;
use super::explicit::take_trial;
use crate::System;
use crate::engine::Interpolant;
use crate::engine::controller::Attempt;
use crate::formula::{EmbeddedPair, Pair, SCALAR, Step, Summation, Tolerance, Trial};

/// The controller's steps swing about the limit of stability, so their mean counts as there from
/// this share of it.
const AT_THE_LIMIT: f64 = 0.75;

pub(super) struct Embedded {
    coefficients: &'static Pair,
    pair: EmbeddedPair,
    slopes: Vec<f64>,
    /// Whether the slopes are those of an accepted step, whose end slope opens the next.
    was_accepted: bool,
    work: Vec<f64>,
}

impl Embedded {
    pub fn new(coefficients: &'static Pair, n: usize) -> Self {
        let pair = EmbeddedPair::new(coefficients);
        let slopes = vec![0.0; (pair.end_slope() + 1 + coefficients.dense_stages.len()) * n];
        Self {
            coefficients,
            pair,
            slopes,
            was_accepted: false,
            work: vec![0.0; 2 * n],
        }
    }
}

impl AdaptiveMethod for Embedded {
    type State = (Vec<f64>, bool);

    fn error_power(&self) -> f64 {
        self.coefficients.error_power()
    }

    fn begin<S: System>(&mut self, system: &S, states: &mut States) -> &[f64] {
        let n = states.dimension(system);
        self.was_accepted = false;
        system.derivative(states.span.end, &states.current, &mut self.slopes[..n]);
        states.stats.evaluations += 1;
        &self.slopes[..n]
    }

    #[inline(always)]
    fn attempt<S: System>(
        &mut self,
        system: &S,
        states: &mut States,
        step: Step,
        tolerance: &Tolerance,
    ) -> Attempt {
        let (n, pair, slopes, work) = (
            states.dimension(system),
            &self.pair,
            &mut self.slopes,
            &mut self.work,
        );
        if std::mem::take(&mut self.was_accepted) {
            slopes.copy_within(pair.end_slope() * n..(pair.end_slope() + 1) * n, 0);
        }
        let (y, end, evaluations) = (
            &states.current[..n],
            &mut states.trial[..n],
            &mut states.stats.evaluations,
        );
        take_trial(
            system,
            Summation::ScaledSum,
            Trial {
                formula: &pair.formula,
                step,
                y,
                slopes,
                end,
            },
        );
        *evaluations += pair.formula.stages() as u64 - 1;
        let error = pair.judge(
            (SCALAR, tolerance),
            &step,
            [y, end],
            slopes,
            work,
            #[inline(always)]
            |t, y, out| {
                system.derivative(t, y, out);
                *evaluations += 1;
            },
        );
        Attempt::Measured(error)
    }

    fn errors(&self) -> &[f64] {
        &self.work[..self.work.len() / 2]
    }

    #[inline(always)]
    fn accept(&mut self) {
        self.was_accepted = true;
    }

    fn is_at_stability_limit<S: System>(
        &mut self,
        system: &S,
        states: &mut States,
        step: f64,
    ) -> bool {
        let n = states.dimension(system);
        let (t, rate) = (
            states.span.end,
            &self.slopes[self.pair.end_slope() * n..][..n],
        );
        states.stats.evaluations += 2;
        let fastest = self.pair.fastest_rate(
            SCALAR,
            [&states.current, rate],
            &self.slopes,
            &mut self.work,
            |y, out| system.derivative(t, y, out),
        );
        step * fastest > AT_THE_LIMIT * self.coefficients.stability_reach
    }

    fn refine<S: System>(&mut self, system: &S, states: &States, chord: &mut Interpolant) {
        let (n, span) = (states.dimension(system), states.span);
        let (start, end) = (
            &self.slopes[..n],
            &self.slopes[self.pair.end_slope() * n..][..n],
        );
        chord.match_slopes(|i| [start[i], end[i]]);
        self.pair.dense_terms(
            (
                SCALAR,
                &Step {
                    start: span.start,
                    end: span.end,
                    h: span.length(),
                },
            ),
            &states.previous,
            &mut self.slopes,
            &mut self.work,
            |t, y, out| system.derivative(t, y, out),
            |term| chord.push_term(term.iter().copied()),
        );
    }

    fn save(&self) -> Self::State {
        (self.slopes.clone(), self.was_accepted)
    }

    fn restore(&mut self, (slopes, was_accepted): &Self::State) {
        self.slopes.copy_from_slice(slopes);
        self.was_accepted = *was_accepted;
    }
}
