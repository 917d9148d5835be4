//! The settings of one integration.

use std::ops::Range;

use crate::engine::{Conditions, Driver, Settings, Setup, SystemStepper};
use crate::{Error, ErrorKind, Event, Integrator, Method, Solution, System};

/// A method with its settings and events, ready to [`solve`](Self::solve) or
/// [`start`](Self::start).
pub struct Solver<'a> {
    settings: Settings,
    events: Vec<Event<'a>>,
    output_times: Option<Vec<f64>>,
    dense: bool,
}

impl<'a> Solver<'a> {
    /// A solver with `rtol` 1e-9, which holds each component to its own size. A fixed-step method
    /// also needs [`dt`](Self::dt).
    pub fn new(method: Method) -> Self {
        Self {
            settings: Settings::new(method),
            events: Vec::new(),
            output_times: None,
            dense: true,
        }
    }

    /// The step of a fixed-step method: positive, also when time runs backward. The last step is
    /// shortened to land on the end. Adaptive methods ignore it.
    pub fn dt(mut self, dt: f64) -> Self {
        self.settings.dt = dt;
        self
    }

    /// The relative tolerance of an adaptive method. Each step's error in a component is held to
    /// about `atol + rtol·|y|`.
    pub fn rtol(mut self, rtol: f64) -> Self {
        self.settings.rtol = rtol;
        self
    }

    /// The absolute tolerance of an adaptive method, the same for all components. Without one, a
    /// component is held to `rtol` of its present size however small that is, as far as rounding
    /// allows. With `rtol` 0, the default is 1e-12.
    pub fn atol(self, atol: f64) -> Self {
        self.atol_each(&[atol])
    }

    /// An absolute tolerance for each component.
    pub fn atol_each(mut self, atol: &[f64]) -> Self {
        self.settings.atol = atol.iter().copied().map(Some).collect();
        self
    }

    /// The longest step that an adaptive method may take.
    pub fn max_step(mut self, max_step: f64) -> Self {
        self.settings.max_step = max_step;
        self
    }

    /// The step that an adaptive method tries first, in place of its own estimate.
    pub fn first_step(mut self, first_step: f64) -> Self {
        self.settings.first_step = Some(first_step);
        self
    }

    /// Lets [`Method::Bdf`] take over from an explicit adaptive method, for as long as the
    /// equations are stiff.
    pub fn switching_when_stiff(mut self) -> Self {
        (self.settings.may_turn_implicit, self.settings.turns_to_bdf) = (true, true);
        self
    }

    /// Adds an event.
    pub fn event(mut self, event: Event<'a>) -> Self {
        self.events.push(event);
        self
    }

    /// Makes the solution's rows fall on these times, given in the order they are reached, and not
    /// on the steps. The motion does not depend on them.
    pub fn output_at(mut self, times: impl IntoIterator<Item = f64>) -> Self {
        self.output_times = Some(times.into_iter().collect());
        self
    }

    /// Whether the solution keeps what [`Solution::at`] needs, as it does by default. That takes
    /// memory for every step.
    pub fn dense(mut self, dense: bool) -> Self {
        self.dense = dense;
        self
    }

    /// Solves from the state `start` over `span`. Time runs backward if the span ends before it
    /// starts. It may end at infinity, if an event stops it before the solution has 512 MiB.
    ///
    /// # Errors
    ///
    /// If the settings are invalid, or the solving fails. The error keeps the part that was solved.
    pub fn solve<S: System>(
        mut self,
        system: S,
        span: Range<f64>,
        start: &[f64],
    ) -> Result<Solution, Error> {
        let invalid = |why| Error::new(ErrorKind::Invalid(why), span.start, None);
        let (times, dense) = (self.output_times.take(), self.dense);
        let stops = |event| self.events.trigger(event).stops;
        if span.end.is_infinite() && !(0..self.events.len()).any(stops) {
            return Err(invalid(
                "an endless span needs an event that stops; or go step by step with `start`",
            ));
        }
        if let Some(times) = &times {
            let path = || [&span.start].into_iter().chain(times).chain([&span.end]);
            if !path().is_sorted() && !path().rev().is_sorted() {
                return Err(invalid(
                    "the output times must lie within the span, in the order they are reached",
                ));
            }
        }
        Solution::record(self.start(system, span, start)?, times.as_deref(), dense)
    }

    /// Prepares to go step by step. The span may end at infinity.
    ///
    /// # Errors
    ///
    /// If the settings do not suit the system or the state.
    pub fn start<S: System>(
        mut self,
        system: S,
        span: Range<f64>,
        start: &[f64],
    ) -> Result<Integrator<'a, S>, Error> {
        self.settings.backward = span.end < span.start;
        if let Some(why) = invalid_reason(&self.settings, &system, &span, start) {
            return Err(Error::new(ErrorKind::Invalid(why), span.start, None));
        }
        let own = &self.settings;
        let setup = Setup::default()
            .with("the method", (own.method.name(), own.may_turn_implicit))
            .with("the step", (own.dt, own.first_step, own.max_step))
            .with("the tolerance", (own.rtol, &own.atol))
            .with("the span", &span)
            .with("the start", start)
            .with("the count of events", self.events.len());
        let stepper = Box::new(SystemStepper::new(
            system,
            &self.settings,
            span.start,
            start,
        ));
        Ok(Integrator::new(
            Driver::new(stepper, self.events, span.end),
            start,
            setup,
        ))
    }
}

fn invalid_reason(
    settings: &Settings,
    system: &impl System,
    span: &Range<f64>,
    start: &[f64],
) -> Option<&'static str> {
    let Settings {
        method,
        dt,
        rtol,
        atol,
        max_step,
        ..
    } = settings;
    let positive = |x: f64| x > 0.0 && x.is_finite();
    let second_order = system.as_second_order().is_some();
    let latest = span.start.abs().max(if span.end.is_finite() {
        span.end.abs()
    } else {
        0.0
    });
    let (fixed, adaptive) = (!method.is_adaptive(), method.is_adaptive());
    let rules = [
        (
            method.needs_links(),
            "this method serves only networks of links; use one of Method::ALL",
        ),
        (
            method.needs_formulas(),
            "this method serves only the formulas of a scene in the hooke crate; use one of \
             Method::ALL",
        ),
        (
            !span.start.is_finite() || span.end.is_nan(),
            "the span must run from a finite time to a number",
        ),
        (start.is_empty(), "the starting state is empty"),
        (
            !start.iter().all(|x| x.is_finite()),
            "the starting state must be finite",
        ),
        (
            system.dimension().is_some_and(|n| n != start.len()),
            "the starting state's length is not the system's dimension",
        ),
        (
            second_order && start.len() % 2 == 1,
            "a second-order state holds positions, then as many velocities",
        ),
        (
            method.needs_second_order() && !second_order,
            "a geometric method needs a SecondOrder system: see `from_acceleration`, or use rk4",
        ),
        (
            fixed && !positive(*dt),
            "a fixed-step method needs a positive step: call `dt`",
        ),
        (
            fixed && latest + dt / 4.0 == latest,
            "the step is too small to advance the time",
        ),
        (
            adaptive && !(positive(*rtol) || *rtol == 0.0),
            "rtol must be finite and not negative",
        ),
        (
            adaptive && ![0, 1, start.len()].contains(&atol.len()),
            "atol needs one value, or one for each component",
        ),
        (
            adaptive
                && !atol
                    .iter()
                    .flatten()
                    .all(|&a| positive(a) || (a == 0.0 && *rtol > 0.0)),
            "atol must be finite and not negative, and positive if rtol is 0",
        ),
        (
            adaptive && (max_step.is_nan() || *max_step <= 0.0),
            "max_step must be positive",
        ),
        (
            !settings.first_step.is_none_or(positive),
            "first_step must be positive",
        ),
    ];
    rules
        .into_iter()
        .find_map(|(broken, why)| broken.then_some(why))
}
