//! The stepper that serves any system under any method.

use super::scheme::{self, Scheme, States};
use super::stepper::Stats;
use super::{Interpolant, Settings, Span, StepRequest, Stepper, StepperState};
use crate::{ErrorKind, System};

pub struct SystemStepper<S> {
    pub system: S,
    scheme: Box<dyn Scheme<S>>,
    states: States,
    interpolant: Interpolant,
    interpolant_is_current: bool,
}

impl<S: System> SystemStepper<S> {
    /// The settings must suit the system: see `Method::needs_second_order`.
    pub fn new(system: S, settings: &Settings, t: f64, y: &[f64]) -> Self {
        let n = y.len();
        let mut scheme = scheme::new(&system, settings, n);
        scheme.reset(&system, t);
        let states = States {
            span: Span::at(t),
            previous: vec![0.0; n],
            current: y.to_vec(),
            trial: vec![0.0; n],
            stats: Stats::default(),
            bound: settings.bound,
            began: None,
            is_stiff: false,
            covered: 0.0,
        };
        Self {
            system,
            scheme,
            states,
            interpolant: Interpolant::new(n),
            interpolant_is_current: false,
        }
    }

    /// The polynomial of the last step.
    pub fn interpolant(&mut self) -> &Interpolant {
        if !self.interpolant_is_current {
            self.interpolant.set_chord(
                self.states.span,
                &self.states.previous,
                &self.states.current,
            );
            self.scheme
                .refine(&self.system, &self.states, &mut self.interpolant);
            self.interpolant.straighten_beyond(f64::MAX);
            self.interpolant_is_current = true;
        }
        &self.interpolant
    }
}

impl<S: System> Stepper for SystemStepper<S> {
    fn dimension(&self) -> usize {
        self.states.current.len()
    }

    fn reset(&mut self, t: f64, y: &[f64]) {
        self.states.current.copy_from_slice(y);
        self.states.span = Span::at(t);
        self.scheme.reset(&self.system, t);
    }

    fn advance(&mut self, request: StepRequest) -> Result<(), ErrorKind> {
        self.interpolant_is_current = false;
        self.states.began.get_or_insert(self.states.span.end);
        self.scheme.advance(&self.system, &mut self.states, request)
    }

    fn span(&self) -> Span {
        self.states.span
    }

    fn read(&mut self, t: f64, out: &mut [f64]) {
        if t == self.states.span.end {
            out.copy_from_slice(&self.states.current);
        } else {
            self.interpolant().evaluate(t, out);
        }
    }

    fn stats(&self) -> Stats {
        self.states.stats
    }

    fn save(&self) -> StepperState {
        let own = &self.states;
        let course = (own.span, own.stats, own.began, own.is_stiff);
        StepperState::new((course, &own.previous, &own.current, self.scheme.save()))
    }

    fn restore(&mut self, saved: &StepperState) {
        let (own, (course, previous, current, scheme)) = (&mut self.states, saved.get());
        (own.span, own.stats, own.began, own.is_stiff) = course;
        (own.previous, own.current) = (previous, current);
        self.scheme.restore(&scheme);
        self.interpolant_is_current = false;
    }
}
