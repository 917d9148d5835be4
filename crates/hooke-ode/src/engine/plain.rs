//! The stepper that serves any system under any method.

use super::stepper::Stats;
use super::{Interpolant, Leg, Settings, Span, Stepper};
use crate::{ErrorKind, System};

/// The states at the two ends of the last step, and the one being tried.
pub(crate) struct Track {
    pub span: Span,
    pub previous: Vec<f64>,
    pub current: Vec<f64>,
    pub trial: Vec<f64>,
    pub stats: Stats,
    pub bound: f64,
}

impl Track {
    /// The state's length, as a constant if the system has one.
    #[inline(always)]
    pub fn dimension(&self, system: &impl System) -> usize {
        system.dimension().unwrap_or(self.current.len())
    }

    /// Makes the trial state the current one, at time `t`, unless it has diverged.
    #[inline(always)]
    pub fn accept(&mut self, system: &impl System, t: f64) -> Result<(), ErrorKind> {
        if !super::within(&self.trial[..self.dimension(system)], self.bound) {
            return Err(ErrorKind::Diverged);
        }
        std::mem::swap(&mut self.previous, &mut self.current);
        std::mem::swap(&mut self.current, &mut self.trial);
        self.span = Span { start: self.span.end, end: t };
        self.stats.steps += 1;
        Ok(())
    }
}

/// A method with its choice of steps.
pub(crate) trait Scheme<S>: Send {
    fn reset(&mut self, t: f64);

    fn advance(&mut self, system: &S, track: &mut Track, leg: Leg) -> Result<(), ErrorKind>;

    /// Adds higher terms to the last step's chord. What it evaluates is not counted.
    fn refine(&mut self, system: &S, track: &Track, chord: &mut Interpolant);
}

pub struct Plain<S> {
    pub system: S,
    scheme: Box<dyn Scheme<S>>,
    track: Track,
    interpolant: Interpolant,
    interpolant_is_current: bool,
}

impl<S: System> Plain<S> {
    /// The settings must suit the system: see `Method::needs_second_order`.
    pub fn new(system: S, settings: &Settings, t: f64, y: &[f64]) -> Self {
        let n = y.len();
        let mut scheme = settings.method.scheme(&system, settings, n);
        scheme.reset(t);
        let track = Track {
            span: Span::at(t),
            previous: vec![0.0; n],
            current: y.to_vec(),
            trial: vec![0.0; n],
            stats: Stats::default(),
            bound: settings.bound,
        };
        Self { system, scheme, track, interpolant: Interpolant::new(n), interpolant_is_current: false }
    }

    /// The polynomial of the last step.
    pub fn interpolant(&mut self) -> &Interpolant {
        if !self.interpolant_is_current {
            self.interpolant.set_chord(self.track.span, &self.track.previous, &self.track.current);
            self.scheme.refine(&self.system, &self.track, &mut self.interpolant);
            self.interpolant.straighten_beyond(f64::MAX);
            self.interpolant_is_current = true;
        }
        &self.interpolant
    }
}

impl<S: System> Stepper for Plain<S> {
    fn dimension(&self) -> usize {
        self.track.current.len()
    }

    fn reset(&mut self, t: f64, y: &[f64]) {
        self.track.current.copy_from_slice(y);
        self.track.span = Span::at(t);
        self.scheme.reset(t);
    }

    fn advance(&mut self, leg: Leg) -> Result<(), ErrorKind> {
        self.interpolant_is_current = false;
        self.scheme.advance(&self.system, &mut self.track, leg)
    }

    fn span(&self) -> Span {
        self.track.span
    }

    fn read(&mut self, t: f64, out: &mut [f64]) {
        if t == self.track.span.end {
            out.copy_from_slice(&self.track.current);
        } else {
            self.interpolant().evaluate(t, out);
        }
    }

    fn stats(&self) -> Stats {
        self.track.stats
    }
}
