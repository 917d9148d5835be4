//! The one loop. It moves a present time along the stepper's steps, and stops it at events.

use serde::{Deserialize, Serialize};

use super::events::{EventDetector, Scan, Scanner};
use super::{Conditions, Span, StepRequest, Stepper, StepperState, within};
use crate::ErrorKind;

/// After a fixed step has failed, so many shorter ones may look for an event before the place. It
/// takes about three for each of the clock's 53 bits.
const MOST_CLOSING_STEPS: u32 = 200;
/// A step below this share of the time is an adaptive method's, which has closed in already.
const CLOSED_IN: f64 = 1e-9;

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
    /// Working space.
    state: Vec<f64>,
    end: f64,
    direction: f64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Present {
    time: f64,
    has_unapplied_events: bool,
    is_stopped: bool,
    closing_in: Option<ClosingIn>,
    failure: Option<ErrorKind>,
}

/// The approach to a place where a step has failed.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct ClosingIn {
    cause: ErrorKind,
    length: f64,
    steps: u32,
}

impl Present {
    fn at(time: f64) -> Self {
        Self {
            time,
            has_unapplied_events: false,
            is_stopped: false,
            closing_in: None,
            failure: None,
        }
    }
}

/// All that a run's future depends on, beside its system, settings, events and end.
#[derive(Clone, Serialize, Deserialize)]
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
            detector: EventDetector::new(events.count(), Span { start: now, end }),
            state: Vec::new(),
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
        let fired = self.detector.scan.fired();
        &fired[..usize::from(self.present.has_unapplied_events) * fired.len()]
    }

    /// The events with a change that did not fire, since their zero was at the very start.
    pub fn passed_over(&self) -> &[usize] {
        &self.detector.scan.passed_over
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
        } else if self.present.has_unapplied_events {
            return Ok(Halt::Event);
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

    /// Lets the events that fire now change the state and stop the run. That may fire others.
    pub fn apply_events(&mut self) -> Result<(), ErrorKind> {
        if std::mem::take(&mut self.present.has_unapplied_events) && self.present.failure.is_none()
        {
            self.present.failure = self.apply_changes().err();
        }
        self.present.failure.map_or(Ok(()), Err)
    }

    fn apply_changes(&mut self) -> Result<(), ErrorKind> {
        let (t, mut has_changed) = (self.present.time, false);
        for &event in self.detector.scan.fired() {
            let trigger = self.events.trigger(event);
            self.present.is_stopped |= trigger.stops;
            if !trigger.changes_state {
                continue;
            } else if !std::mem::replace(&mut has_changed, true) {
                self.state.resize(self.stepper.dimension(), 0.0);
                self.stepper.read(t, &mut self.state);
            }
            self.events.change(event, t, &mut self.state);
            if !within(&self.state, f64::MAX) {
                return Err(ErrorKind::EventNotANumber(event));
            } else if !within(&self.state, self.events.bound()) {
                return Err(ErrorKind::EventOutOfBounds(event));
            }
        }
        if has_changed {
            self.stepper.reset(t, &self.state);
            self.present.closing_in = None;
        }
        if has_changed && !self.present.is_stopped {
            self.scanner().follow_change()?;
            self.present.has_unapplied_events = !self.detector.scan.fired().is_empty();
        } else {
            self.detector.scan.pass_firing();
        }
        Ok(())
    }

    fn scanner(&mut self) -> Scanner<'_, K, E> {
        self.detector.on(&mut *self.stepper, &mut self.events)
    }

    fn step_toward(&mut self, target: f64, mut max_steps: u64) -> Result<Halt, ErrorKind> {
        let has_events = self.events.count() > 0;
        loop {
            if has_events
                && let Some(t) = self.scanner().next_firing()
                && !self.is_before(target, t)
            {
                (self.present.time, self.present.has_unapplied_events) = (t, true);
                return self.detector.scan.fault().map_or(Ok(Halt::Event), Err);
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
            self.step(target, steps)
                .inspect_err(|_| self.present.time = self.stepper.span().end)?;
            max_steps -= steps;
        }
    }

    /// A failure stands only if no event stops or changes the run at the place or just before it,
    /// as one may when a tank runs empty under `sqrt(h)`.
    fn step(&mut self, until: f64, max_steps: u64) -> Result<(), ErrorKind> {
        let last = self.stepper.span();
        let mut request = StepRequest {
            until,
            end: self.end,
            max_steps,
        };
        if let Some(closing_in) = &mut self.present.closing_in {
            closing_in.steps += 1;
            let end = last.end + self.direction * closing_in.length;
            if closing_in.steps > MOST_CLOSING_STEPS || end == last.end {
                let cause = closing_in.cause;
                return self.scanner().fire_at_edge().then_some(()).ok_or(cause);
            } else if (request.end - end) * self.direction > 0.0 {
                request.end = end;
                request.until = if self.is_before(end, until) {
                    end
                } else {
                    until
                };
            }
        }
        let Err(cause) = self.stepper.advance(request) else {
            return Ok(());
        };
        let acts = |event| self.events.trigger(event).acts();
        if matches!(cause, ErrorKind::Stiff | ErrorKind::TooLong)
            || !(0..self.events.count()).any(acts)
        {
            return Err(cause);
        }
        // The step itself may have been taken.
        if self.scanner().next_firing().is_some() || self.scanner().fire_at_edge() {
            return Ok(());
        }
        let now = self.stepper.span().end;
        let mut closing_in = match (self.present.closing_in, last.length().abs()) {
            (Some(closing_in), _) => closing_in,
            (None, 0.0) => ClosingIn {
                cause,
                length: (self.end - now).abs().min(1e9),
                steps: 0,
            },
            (None, length) if length > CLOSED_IN * now.abs() => ClosingIn {
                cause,
                length,
                steps: 0,
            },
            (None, _) => return Err(cause),
        };
        closing_in.length /= 2.0;
        self.present.closing_in = Some(closing_in);
        // What the method keeps of the failed step may not be numbers.
        self.state.resize(self.stepper.dimension(), 0.0);
        self.stepper.read(now, &mut self.state);
        self.stepper.reset(now, &self.state);
        Ok(())
    }

    fn is_before(&self, a: f64, b: f64) -> bool {
        a * self.direction < b * self.direction
    }
}
