//! The meter of a single run.

use hooke_ode::engine::{Interpolant, Span, StepperState};
use hooke_simd::{Level, Scalar, match_level};

use super::{Dense, Meter, Reading, Request, Signal};

#[derive(Clone)]
pub struct SingleMeter {
    level: Level,
    meter: Meter<f64>,
    dense: Dense<f64>,
    /// The last times that were noted, and the components at each in turn.
    times: Vec<f64>,
    noted: Vec<f64>,
}

impl SingleMeter {
    /// It keeps so many of the states that are noted.
    pub const NOTES: usize = 9;

    pub fn new(request: &Request, has_long_steps: bool) -> Self {
        let level = hooke_simd::level();
        Self {
            level,
            meter: match_level!(level, |simd| Meter::new(
                Scalar(simd),
                request.wanted,
                has_long_steps
            )),
            dense: Dense::new(&request.expression, |x| x),
            times: Vec::new(),
            noted: Vec::new(),
        }
    }

    pub fn save(&self) -> StepperState {
        StepperState::new((&self.meter, &self.times, &self.noted))
    }

    /// It must be of the same request.
    pub fn restore(&mut self, saved: &StepperState) {
        (self.meter, self.times, self.noted) = saved.get();
    }

    pub fn cover(&mut self, Span { start, end }: Span, signal: &mut dyn Signal<f64>) {
        let meter = &mut self.meter;
        match_level!(self.level, |simd| meter.cover(
            Scalar(simd),
            1,
            [start, end],
            signal
        ));
    }

    /// As lanes do. The request's expression must read only the time and the polynomial's state.
    pub fn cover_along(&mut self, span: Span, polynomial: &Interpolant) {
        let dense = &mut self.dense;
        let (origin, unit) = (polynomial.span(), polynomial.unit());
        (dense.start, dense.has_powers) = (origin.start, unit.is_some());
        dense.inverse_unit = 1.0 / unit.unwrap_or(origin.length());
        dense.terms.clear();
        for &component in &dense.components {
            dense.terms.extend(polynomial.terms(component));
        }
        self.cover_dense(span);
    }

    /// Notes a state of a smooth motion. It takes the place of one that is less than `near` before
    /// it.
    pub fn note(&mut self, t: f64, state: &[f64], near: f64) {
        let components = &self.dense.components;
        let is_near = self
            .times
            .last()
            .is_some_and(|last| (t - last).abs() < near);
        if is_near || self.times.len() == Self::NOTES {
            let place = if is_near { self.times.len() - 1 } else { 0 };
            self.times.remove(place);
            self.noted
                .drain(place * components.len()..(place + 1) * components.len());
        }
        self.times.push(t);
        self.noted
            .extend(components.iter().map(|&component| state[component]));
    }

    pub fn forget_notes(&mut self) {
        self.times.clear();
        self.noted.clear();
    }

    /// As `cover_along`, with the polynomial through the states that were noted.
    pub fn cover_notes(&mut self, span: Span) {
        let (dense, count) = (&mut self.dense, self.times.len());
        (dense.start, dense.has_powers) = (self.times[count / 2], true);
        dense.inverse_unit = 1.0 / span.length();
        dense.terms.clear();
        let mut places = [0.0; Self::NOTES];
        (places.iter_mut().zip(&self.times))
            .for_each(|(place, t)| *place = (t - dense.start) * dense.inverse_unit);
        for i in 0..dense.components.len() {
            dense
                .terms
                .extend(self.noted[i..].iter().step_by(dense.components.len()));
            // Björck and Pereyra's method: divided differences, and from those the powers.
            let terms = &mut dense.terms[i * count..];
            for order in 1..count {
                for k in (order..count).rev() {
                    terms[k] = (terms[k] - terms[k - 1]) / (places[k] - places[k - order]);
                }
            }
            for order in (0..count - 1).rev() {
                for k in order..count - 1 {
                    terms[k] -= places[order] * terms[k + 1];
                }
            }
        }
        self.cover_dense(span);
    }

    fn cover_dense(&mut self, Span { start, end }: Span) {
        let Self { meter, dense, .. } = self;
        match_level!(self.level, |simd| meter.cover(
            Scalar(simd),
            1,
            [start, end],
            &mut dense.signal(Scalar(simd))
        ));
    }

    pub fn reading(&self) -> Reading {
        match_level!(self.level, |simd| self.meter.reading(Scalar(simd), 0))
    }
}
