//! Going step by step.

use crate::engine::{Driver, Halt, Setup, Stepper, SystemStepper};
use crate::{
    Checkpoint, CheckpointError, Error, ErrorKind, Event, Firing, Resumable, Stats, System,
};

/// An integration in progress, from [`Solver::start`](crate::Solver::start).
///
/// ```
/// use hooke_ode::{Method, Solver, from_fn};
///
/// let decay = from_fn(|_t, y, out| out[0] = -y[0]);
/// let mut integrator = Solver::new(Method::Tsit5).start(decay, 0.0..5.0, &[1.0])?;
/// integrator.advance_to(0.25)?;
/// while integrator.step()? {
///     assert!((integrator.state()[0] - (-integrator.time()).exp()).abs() < 1e-9);
/// }
/// assert_eq!(integrator.time(), 5.0);
/// # Ok::<(), hooke_ode::Error>(())
/// ```
pub struct Integrator<'a, S> {
    driver: Driver<SystemStepper<S>, Vec<Event<'a>>>,
    state: Vec<f64>,
    fired: Vec<Firing>,
    setup: Setup,
}

impl<'a, S: System> Integrator<'a, S> {
    pub(crate) fn new(
        driver: Driver<SystemStepper<S>, Vec<Event<'a>>>,
        start: &[f64],
        setup: Setup,
    ) -> Self {
        Self {
            driver,
            state: start.to_vec(),
            fired: Vec::new(),
            setup,
        }
    }

    /// Moves to the end of the next step, or to an event inside it. Returns false, without moving,
    /// once the integration is over.
    ///
    /// # Errors
    ///
    /// If the step fails. The time and state stay at the last good ones.
    pub fn step(&mut self) -> Result<bool, Error> {
        self.step_until(self.driver.end(), |_| ())
    }

    /// Moves to the time `t`, or to the end or a stopping event if that comes first. A time between
    /// steps is interpolated, and does not change the steps. A time that has passed moves nothing.
    ///
    /// # Errors
    ///
    /// If a step fails. The time and state stay at the last good ones.
    pub fn advance_to(&mut self, t: f64) -> Result<(), Error> {
        while self.advance(t, u64::MAX, |_| ())? == Halt::Event {}
        Ok(())
    }

    /// The present time.
    pub fn time(&self) -> f64 {
        self.driver.time()
    }

    /// The present state.
    pub fn state(&self) -> &[f64] {
        &self.state
    }

    /// Changes the system or the state, as a controller or a user does. The method starts afresh.
    pub fn edit(&mut self, change: impl FnOnce(&mut S, &mut [f64])) {
        change(&mut self.driver.stepper_mut().system, &mut self.state);
        self.driver.restart(&self.state);
    }

    /// The system being solved.
    pub fn system(&self) -> &S {
        &self.driver.stepper().system
    }

    /// Takes the events that have fired since the last call.
    pub fn take_events(&mut self) -> Vec<Firing> {
        std::mem::take(&mut self.fired)
    }

    /// Whether an event has stopped the integration.
    pub fn is_stopped(&self) -> bool {
        self.driver.is_stopped()
    }

    /// The work done so far.
    pub fn stats(&self) -> Stats {
        self.driver.stepper().stats()
    }

    /// It holds the last step.
    #[doc(hidden)]
    pub fn stepper(&mut self) -> &mut SystemStepper<S> {
        self.driver.stepper_mut()
    }

    /// As `step`, going no farther than `target`. `visit` sees the stepper that holds the stretch
    /// just passed, before an event's change restarts it.
    pub(crate) fn step_until(
        &mut self,
        target: f64,
        visit: impl FnOnce(&mut SystemStepper<S>),
    ) -> Result<bool, Error> {
        let from = self.time();
        if self.is_stopped() || from == target {
            return Ok(false);
        }
        let at_step_end = from == self.driver.stepper().span().end;
        self.advance(target, u64::from(at_step_end), visit)?;
        Ok(true)
    }

    pub(crate) fn end(&self) -> f64 {
        self.driver.end()
    }

    fn advance(
        &mut self,
        target: f64,
        max_steps: u64,
        visit: impl FnOnce(&mut SystemStepper<S>),
    ) -> Result<Halt, Error> {
        let mut outcome = self.driver.advance(target, max_steps);
        self.driver.read(&mut self.state);
        if outcome.is_ok() {
            visit(self.driver.stepper_mut());
        }
        while outcome == Ok(Halt::Event) && !self.driver.fired().is_empty() {
            let (time, state) = (self.driver.time(), &self.state);
            let firings = self.driver.fired().iter().map(|&event| Firing {
                event,
                time,
                state: state.clone(),
            });
            self.fired.extend(firings);
            outcome = self.driver.apply_events().map(|()| Halt::Event);
            self.driver.read(&mut self.state);
        }
        match (outcome, self.system().take_error()) {
            (Ok(halt), None) => Ok(halt),
            (outcome, source) => Err(Error::new(
                outcome.err().unwrap_or(ErrorKind::Derivative),
                self.time(),
                source,
            )),
        }
    }
}

/// The solver's settings, the span and the start must be the same. So must the equations and the
/// events' closures, which cannot be checked.
impl<S: System> Resumable for Integrator<'_, S> {
    fn save_to(&self, checkpoint: &mut Checkpoint) {
        let present = (self.time(), &self.state, &self.fired, self.driver.save());
        self.setup.save(checkpoint, "integrator", present);
    }

    fn resume_from(&mut self, checkpoint: &Checkpoint) -> Result<(), CheckpointError> {
        let (_time, driver): (f64, _);
        (_time, self.state, self.fired, driver) = self.setup.load(checkpoint, "integrator")?;
        self.driver.restore(&driver);
        Ok(())
    }
}
