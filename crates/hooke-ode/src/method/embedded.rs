//! Explicit Runge-Kutta pairs, which estimate their own error.

use super::Pair;
use super::stages::{Row, Stages};
use crate::System;
use crate::engine::adaptive::Estimator;
use crate::engine::fixed::Step;
use crate::engine::plain::Track;
use crate::engine::{Attempt, Interpolant, Tolerance, within};

pub(super) struct Embedded {
    pair: &'static Pair,
    later_stages: Vec<(f64, Row)>,
    weights: Row,
    error: Row,
    coarse_error: Option<Row>,
    dense_stages: Vec<(f64, Row)>,
    dense_terms: Vec<Row>,
    stages: Stages,
    /// The stage that holds the derivative at the step's end.
    end_slope: usize,
    /// Whether the stages are those of an accepted step, whose end slope opens the next.
    was_accepted: bool,
    work: Vec<f64>,
}

impl Embedded {
    pub fn new(pair: &'static Pair, n: usize) -> Self {
        let end_slope = pair.tableau.weights.len();
        Self {
            pair,
            later_stages: pair.tableau.later_stages(),
            weights: Row::new(pair.tableau.weights),
            error: Row::new(pair.error),
            coarse_error: pair.coarse_error.map(Row::new),
            dense_stages: pair.dense_stages.iter().map(|&(node, row)| (node, Row::new(row))).collect(),
            dense_terms: pair.dense_terms.iter().map(|row| Row::new(row)).collect(),
            stages: Stages::new(end_slope + 1 + pair.dense_stages.len(), n),
            end_slope,
            was_accepted: false,
            work: vec![0.0; 2 * n],
        }
    }

    #[inline(always)]
    fn squared_error(&mut self, track: &Track, h: f64, tolerance: &Tolerance, n: usize) -> f64 {
        let (errors, coarse_errors) = self.work[..2 * n].split_at_mut(n);
        self.stages.sum(&self.error, h, errors, n);
        if let Some(row) = &self.coarse_error {
            self.stages.sum(row, h, coarse_errors, n);
        }
        let (mut fine, mut coarse) = (0.0, 0.0);
        for i in 0..n {
            let inverse = 1.0 / tolerance.scale(i, track.current[i].abs().max(track.trial[i].abs()));
            fine += (errors[i] * inverse).powi(2);
            coarse += (coarse_errors[i] * inverse).powi(2);
        }
        // The fifth-order estimate squared, over the third-order one, falls like an eighth power.
        let mean = fine / n as f64;
        if coarse > 0.0 { mean * (fine / (fine + Pair::COARSE_SHARE * coarse)) } else { mean }
    }
}

impl Estimator for Embedded {
    fn error_power(&self) -> f64 {
        self.pair.error_power()
    }

    fn begin<S: System>(&mut self, system: &S, track: &mut Track) -> &[f64] {
        let n = track.dimension(system);
        self.was_accepted = false;
        system.derivative(track.span.end, &track.current, self.stages.get_mut(0, n));
        track.stats.evaluations += 1;
        self.stages.get(0, n)
    }

    #[inline(always)]
    fn attempt<S: System>(
        &mut self,
        system: &S,
        track: &mut Track,
        step: Step,
        tolerance: &Tolerance,
    ) -> Attempt {
        let n = track.dimension(system);
        if std::mem::take(&mut self.was_accepted) {
            self.stages.copy(self.end_slope, 0, n);
        }
        let (y, trial) = (&track.current[..n], &mut track.trial[..n]);
        if !self.stages.take_by_kernel(system, &self.pair.tableau, step, y, trial) {
            for (index, (node, row)) in self.later_stages.iter().enumerate() {
                self.stages.advance_far(row, step.h, y, trial, n);
                system.derivative(step.time(*node), trial, self.stages.get_mut(index + 1, n));
            }
            self.stages.advance_far(&self.weights, step.h, y, trial, n);
        }
        track.stats.evaluations += self.later_stages.len() as u64;
        if !within(trial, f64::MAX) {
            return Attempt::NotFinite;
        }
        // Where the estimate can do without the end slope, a rejected step is spared it.
        let early =
            (!self.pair.error_needs_end_slope()).then(|| self.squared_error(track, step.h, tolerance, n));
        if let Some(error) = early.filter(|error| *error > 1.0) {
            return Attempt::Measured(error);
        }
        let end_slope = self.stages.get_mut(self.end_slope, n);
        system.derivative(step.end, &track.trial[..n], end_slope);
        track.stats.evaluations += 1;
        if !within(end_slope, f64::MAX) {
            return Attempt::NotFinite;
        }
        let error = early.unwrap_or_else(|| self.squared_error(track, step.h, tolerance, n));
        self.was_accepted = error <= 1.0;
        Attempt::Measured(error)
    }

    /// At the limit, the error estimate lies along the fastest mode. Two rounds of the power method from
    /// there measure that mode's rate; two, because one swaps an oscillator's positions and velocities.
    fn is_at_stability_limit<S: System>(&mut self, system: &S, track: &mut Track, step: f64) -> bool {
        let n = track.dimension(system);
        let length = |values: &[f64]| values.iter().map(|x| x * x).sum::<f64>().sqrt();
        let direction = &mut self.work[..n];
        self.stages.sum(&self.error, 1.0, direction, n);
        let nudge = 1e-8 * length(&track.current);
        let mut rate_squared = 1.0;
        for _ in 0..2 {
            let scale = nudge / length(direction);
            if !scale.is_normal() {
                return false;
            }
            for ((trial, y), direction) in track.trial.iter_mut().zip(&track.current).zip(&*direction) {
                *trial = y + scale * direction;
            }
            system.derivative(track.span.end, &track.trial, direction);
            track.stats.evaluations += 1;
            direction
                .iter_mut()
                .zip(self.stages.get(self.end_slope, n))
                .for_each(|(moved, base)| *moved -= base);
            rate_squared *= length(direction) / nudge;
        }
        step * rate_squared.sqrt() > 0.75 * self.pair.stability_reach
    }

    fn refine<S: System>(&mut self, system: &S, track: &Track, chord: &mut Interpolant) {
        let (n, h) = (track.dimension(system), track.span.length());
        let (start, end) = (self.stages.get(0, n), self.stages.get(self.end_slope, n));
        chord.match_slopes(|i| [start[i], end[i]]);
        for (index, (node, row)) in self.dense_stages.iter().enumerate() {
            self.stages.advance_far(row, h, &track.previous, &mut self.work, n);
            let stage = self.stages.get_mut(self.end_slope + 1 + index, n);
            system.derivative(track.span.start + node * h, &self.work[..n], stage);
        }
        for row in &self.dense_terms {
            self.stages.sum(row, h, &mut self.work, n);
            chord.push_term(self.work[..n].iter().copied());
        }
    }
}
