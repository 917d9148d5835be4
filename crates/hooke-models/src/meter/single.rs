//! The meter of a single run.

use hooke_ode::engine::{Interpolant, Span};
use hooke_simd::{Level, Scalar, match_level};

use super::{Dense, Meter, Reading, Request, Signal};

#[derive(Clone)]
pub struct SingleMeter {
    level: Level,
    meter: Meter<f64>,
    dense: Dense<f64>,
}

impl SingleMeter {
    pub fn new(request: &Request, is_adaptive: bool) -> Self {
        let level = hooke_simd::level();
        Self {
            level,
            meter: match_level!(level, |simd| Meter::new(
                Scalar(simd),
                request.wanted,
                is_adaptive
            )),
            dense: Dense::new(&request.expression, |x| x),
        }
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
    pub fn cover_along(&mut self, Span { start, end }: Span, polynomial: &Interpolant) {
        let Self { meter, dense, .. } = self;
        let (origin, unit) = (polynomial.span(), polynomial.unit());
        (dense.start, dense.has_powers) = (origin.start, unit.is_some());
        dense.inverse_unit = 1.0 / unit.unwrap_or(origin.length());
        dense.terms.clear();
        for &component in &dense.components {
            dense.terms.extend(polynomial.terms(component));
        }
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
