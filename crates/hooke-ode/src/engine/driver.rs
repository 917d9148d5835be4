//! The one loop. It moves a present time along the stepper's steps, and stops it at events.

use super::events::{EventDetector, Scan};
use super::{Conditions, StepRequest, Stepper, StepperState, within};
use crate::ErrorKind;

/// Why an advance by a limited number of steps returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Halt {
    /// The present is the target, or the end if that is nearer.
    Reached,
    /// The steps allowed are used up.
    Paused,
    /// Events fire now. They take effect when it is next advanced.
    Event,
    /// An event has stopped the run.
    Stopped,
}

pub struct Driver<K: ?Sized, E> {
    stepper: Box<K>,
    events: E,
    detector: EventDetector,
    present: Present,
    end: f64,
    direction: f64,
}

#[derive(Clone, Copy)]
struct Present {
    time: f64,
    has_unapplied_events: bool,
    is_stopped: bool,
    failure: Option<ErrorKind>,
}

impl Present {
    fn at(time: f64) -> Self {
        Self {
            time,
            has_unapplied_events: false,
            is_stopped: false,
            failure: None,
        }
    }
}

/// All that a run's future depends on, beside its system, settings, events and end.
#[derive(Clone)]
pub struct DriverState {
    stepper: StepperState,
    scan: Scan,
    present: Present,
}

impl<K: Stepper + ?Sized, E: Conditions> Driver<K, E> {
    /// The stepper must be fresh, and run in the direction of `end`.
    pub fn new(stepper: Box<K>, events: E, end: f64) -> Self {
        let now = stepper.span().end;
        Self {
            detector: EventDetector::new(events.count(), stepper.dimension()),
            stepper,
            events,
            present: Present::at(now),
            end,
            direction: if end < now { -1.0 } else { 1.0 },
        }
    }

    pub fn time(&self) -> f64 {
        self.present.time
    }

    pub fn end(&self) -> f64 {
        self.end
    }

    pub fn is_stopped(&self) -> bool {
        self.present.is_stopped
    }

    pub fn stepper(&self) -> &K {
        &self.stepper
    }

    pub fn stepper_mut(&mut self) -> &mut K {
        &mut self.stepper
    }

    /// Writes the present state.
    pub fn read(&mut self, out: &mut [f64]) {
        self.stepper.read(self.present.time, out);
    }

    /// The events that fire now, after `Halt::Event`.
    pub fn fired(&self) -> &[usize] {
        &self.detector.scan.fired
    }

    pub fn save(&self) -> DriverState {
        DriverState {
            stepper: self.stepper.save(),
            scan: self.detector.scan.clone(),
            present: self.present,
        }
    }

    pub fn restore(&mut self, saved: &DriverState) {
        self.stepper.restore(&saved.stepper);
        self.detector.scan.clone_from(&saved.scan);
        self.present = saved.present;
    }

    /// Goes on from a changed state, at the present time.
    pub fn restart(&mut self, state: &[f64]) {
        self.stepper.reset(self.present.time, state);
        self.detector.restart();
        self.present = Present::at(self.present.time);
    }

    /// Moves the present toward `target`, taking at most `max_steps` steps. A failure leaves it at
    /// the last good state, and is returned again by every later call.
    pub fn advance(&mut self, target: f64, max_steps: u64) -> Result<Halt, ErrorKind> {
        self.apply_events()?;
        if self.present.is_stopped {
            return Ok(Halt::Stopped);
        }
        let target = if self.is_before(self.end, target) {
            self.end
        } else {
            target
        };
        if !self.is_before(self.present.time, target) {
            return Ok(Halt::Reached);
        }
        self.step_toward(target, max_steps)
            .inspect_err(|&failure| self.present.failure = Some(failure))
    }

    /// Lets the events that fire now change the state and stop the run.
    pub fn apply_events(&mut self) -> Result<(), ErrorKind> {
        if let Some(failure) = self.present.failure {
            return Err(failure);
        }
        if !std::mem::take(&mut self.present.has_unapplied_events) {
            return Ok(());
        }
        let EventDetector {
            scan: Scan { fired, .. },
            state,
            ..
        } = &mut self.detector;
        self.stepper.read(self.present.time, state);
        let mut has_changed = false;
        for event in fired.drain(..) {
            let trigger = self.events.trigger(event);
            self.present.is_stopped |= trigger.stops;
            if trigger.changes_state {
                has_changed = true;
                self.events.change(event, self.present.time, state);
                if !within(state, f64::MAX) {
                    return Err(*self
                        .present
                        .failure
                        .insert(ErrorKind::EventNotANumber(event)));
                }
            }
        }
        if has_changed {
            self.stepper.reset(self.present.time, state);
            self.detector.restart();
        }
        Ok(())
    }

    fn step_toward(&mut self, target: f64, mut max_steps: u64) -> Result<Halt, ErrorKind> {
        let has_events = self.events.count() > 0;
        loop {
            if has_events
                && let Some(t) =
                    self.detector
                        .next_firing(&mut *self.stepper, &mut self.events, self.end)
                && !self.is_before(target, t)
            {
                (self.present.time, self.present.has_unapplied_events) = (t, true);
                return self.detector.scan.fault.map_or(Ok(Halt::Event), Err);
            }
            let reached = self.stepper.span().end;
            if !self.is_before(reached, target) {
                self.present.time = target;
                return Ok(Halt::Reached);
            }
            if max_steps == 0 {
                self.present.time = reached;
                return Ok(Halt::Paused);
            }
            // Events are looked for in every step; without them the stepper takes many at a time.
            let steps = if has_events { 1 } else { max_steps };
            let request = StepRequest {
                until: target,
                end: self.end,
                max_steps: steps,
            };
            self.stepper
                .advance(request)
                .inspect_err(|_| self.present.time = self.stepper.span().end)?;
            max_steps -= steps;
        }
    }

    fn is_before(&self, a: f64, b: f64) -> bool {
        a * self.direction < b * self.direction
    }
}
