//! The one loop. It moves a present time along the stepper's steps, and stops it at events.

use super::crossings::Scanner;
use super::{Conditions, Leg, Stepper, within};
use crate::ErrorKind;

/// Why `Driver::advance` returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    /// The present is the target, or the end if that is nearer.
    Reached,
    /// The steps allowed are used up.
    Paused,
    /// Events fire now. They take effect in `apply_events` or the next `advance`.
    Event,
    /// An event has stopped the run.
    Stopped,
}

pub struct Driver<K: ?Sized, E> {
    stepper: Box<K>,
    events: E,
    scanner: Scanner,
    now: f64,
    end: f64,
    direction: f64,
    has_unapplied_events: bool,
    is_stopped: bool,
    failure: Option<ErrorKind>,
}

impl<K: Stepper + ?Sized, E: Conditions> Driver<K, E> {
    /// The stepper must be fresh, and run in the direction of `end`.
    pub fn new(stepper: Box<K>, events: E, end: f64) -> Self {
        let now = stepper.span().end;
        Self {
            scanner: Scanner::new(events.count(), stepper.dimension()),
            stepper,
            events,
            now,
            end,
            direction: if end < now { -1.0 } else { 1.0 },
            has_unapplied_events: false,
            is_stopped: false,
            failure: None,
        }
    }

    pub fn time(&self) -> f64 {
        self.now
    }

    pub fn end(&self) -> f64 {
        self.end
    }

    pub fn is_stopped(&self) -> bool {
        self.is_stopped
    }

    pub fn stepper(&self) -> &K {
        &self.stepper
    }

    pub fn stepper_mut(&mut self) -> &mut K {
        &mut self.stepper
    }

    /// Writes the present state.
    pub fn read(&mut self, out: &mut [f64]) {
        self.stepper.read(self.now, out);
    }

    /// The events that fire now, after `Halt::Event`.
    pub fn fired(&self) -> &[usize] {
        &self.scanner.fired
    }

    /// Goes on from a changed state, at the present time.
    pub fn restart(&mut self, state: &[f64]) {
        self.stepper.reset(self.now, state);
        self.scanner.restart();
        (self.has_unapplied_events, self.is_stopped, self.failure) = (false, false, None);
    }

    /// Moves the present toward `target`, taking at most `max_steps` steps. A failure leaves it at the last
    /// good state, and is returned again by every later call.
    pub fn advance(&mut self, target: f64, max_steps: u64) -> Result<Halt, ErrorKind> {
        self.apply_events()?;
        if self.is_stopped {
            return Ok(Halt::Stopped);
        }
        let target = if self.is_before(self.end, target) { self.end } else { target };
        if !self.is_before(self.now, target) {
            return Ok(Halt::Reached);
        }
        self.walk(target, max_steps).inspect_err(|&failure| self.failure = Some(failure))
    }

    /// Lets the events that fire now change the state and stop the run.
    pub fn apply_events(&mut self) -> Result<(), ErrorKind> {
        if let Some(failure) = self.failure {
            return Err(failure);
        }
        if !std::mem::take(&mut self.has_unapplied_events) {
            return Ok(());
        }
        let Scanner { fired, state, .. } = &mut self.scanner;
        self.stepper.read(self.now, state);
        let mut has_changed = false;
        for event in fired.drain(..) {
            let trigger = self.events.trigger(event);
            self.is_stopped |= trigger.stops;
            if trigger.changes_state {
                has_changed = true;
                self.events.change(event, self.now, state);
                if !within(state, f64::MAX) {
                    return Err(*self.failure.insert(ErrorKind::EventNotANumber(event)));
                }
            }
        }
        if has_changed {
            self.stepper.reset(self.now, state);
            self.scanner.restart();
        }
        Ok(())
    }

    fn walk(&mut self, target: f64, mut max_steps: u64) -> Result<Halt, ErrorKind> {
        let has_events = self.events.count() > 0;
        loop {
            if has_events
                && let Some(t) = self.scanner.next_firing(&mut *self.stepper, &mut self.events, self.end)
                && !self.is_before(target, t)
            {
                (self.now, self.has_unapplied_events) = (t, true);
                return self.scanner.fault.map_or(Ok(Halt::Event), Err);
            }
            let reached = self.stepper.span().end;
            if !self.is_before(reached, target) {
                self.now = target;
                return Ok(Halt::Reached);
            }
            if max_steps == 0 {
                self.now = reached;
                return Ok(Halt::Paused);
            }
            // Events are looked for in every step; without them the stepper runs unwatched.
            let steps = if has_events { 1 } else { max_steps };
            let leg = Leg { until: target, end: self.end, max_steps: steps };
            self.stepper.advance(leg).inspect_err(|_| self.now = self.stepper.span().end)?;
            max_steps -= steps;
        }
    }

    fn is_before(&self, a: f64, b: f64) -> bool {
        a * self.direction < b * self.direction
    }
}
