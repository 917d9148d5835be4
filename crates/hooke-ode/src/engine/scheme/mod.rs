//! Each method applied to one system, with its choice of steps.

mod adaptive;
mod bdf;
mod differences;
mod elimination;
mod embedded;
mod explicit;
mod field;
mod fixed;
mod implicit;
mod iterative;
mod linear;
mod monitor;
mod partitioned;
mod radau;
mod singular;
mod stiff;
mod taylor;

use adaptive::Adaptive;
use fixed::Fixed;
pub use linear::Shifted;
pub use monitor::{STEPS_BETWEEN_INSPECTIONS, may_never_finish};

use super::stepper::Stats;
use super::{Algorithm, Interpolant, Settings, Span, StepRequest, StepperState};
use crate::{ErrorKind, System};

/// A method with its choice of steps.
pub(super) trait Scheme<S>: Send {
    /// Forgets all that it has learnt, of the system too.
    fn reset(&mut self, system: &S, t: f64);

    fn advance(
        &mut self,
        system: &S,
        states: &mut States,
        request: StepRequest,
    ) -> Result<(), ErrorKind>;

    /// Adds higher terms to the last step's chord. What it evaluates is not counted.
    fn refine(&mut self, system: &S, states: &States, chord: &mut Interpolant);

    fn save(&self) -> StepperState;

    fn restore(&mut self, saved: &StepperState);
}

pub(super) fn new<S: System>(system: &S, settings: &Settings, n: usize) -> Box<dyn Scheme<S>> {
    let is_second_order = system.as_second_order().is_some();
    match Algorithm::of(settings.method) {
        Algorithm::RungeKutta(tableau) => {
            Box::new(Fixed::new(explicit::Explicit::new(tableau, n), settings))
        }
        Algorithm::Splitting(form) if !is_second_order => {
            Box::new(Fixed::new(partitioned::Partitioned::new(form, n), settings))
        }
        Algorithm::Splitting(form) => Box::new(Fixed::new(explicit::splitting(form, n), settings)),
        Algorithm::OneLeg(theta) => Box::new(Fixed::new(
            implicit::OneLeg::new(theta, system, n),
            settings,
        )),
        Algorithm::Embedded(pair) => with_fallback(
            Adaptive::new(embedded::Embedded::new(pair, n), settings, n),
            system,
            settings,
            n,
        ),
        Algorithm::Radau => Box::new(Adaptive::new(
            radau::Radau::new(is_second_order, n),
            settings,
            n,
        )),
        Algorithm::Bdf => Box::new(Adaptive::new(
            bdf::Bdf::new(is_second_order, n),
            settings,
            n,
        )),
        Algorithm::Taylor => with_fallback(taylor::Taylor::new(settings, n), system, settings, n),
        Algorithm::Projection => {
            unreachable!("a method that needs links is refused before it gets here")
        }
    }
}

fn with_fallback<S: System>(
    explicit: impl Scheme<S> + 'static,
    system: &S,
    settings: &Settings,
    n: usize,
) -> Box<dyn Scheme<S>> {
    match settings.turns_implicit() {
        true => Box::new(stiff::StiffFallback::new(explicit, system, settings, n)),
        false => Box::new(explicit),
    }
}

/// The states at the two ends of the last step, and the one being tried.
pub(super) struct States {
    pub span: Span,
    pub previous: Vec<f64>,
    pub current: Vec<f64>,
    pub trial: Vec<f64>,
    pub stats: Stats,
    pub bound: f64,
    /// The time of the first step.
    pub began: Option<f64>,
    /// Whether the last inspection found an explicit method stiff.
    pub is_stiff: bool,
    /// Each step adds its length to this.
    pub covered: f64,
}

impl States {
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
        system.return_to_constraints(t, &mut self.trial)?;
        std::mem::swap(&mut self.previous, &mut self.current);
        std::mem::swap(&mut self.current, &mut self.trial);
        self.span = Span {
            start: self.span.end,
            end: t,
        };
        self.stats.steps += 1;
        self.covered += self.span.length().abs();
        Ok(())
    }

    /// Lets another scheme go on from the present state.
    pub fn hand_over<S>(&mut self, system: &S, scheme: &mut (impl Scheme<S> + ?Sized)) {
        (self.span, self.is_stiff) = (Span::at(self.span.end), false);
        scheme.reset(system, self.span.end);
    }
}
