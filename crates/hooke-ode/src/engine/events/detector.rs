//! The scan of a step for firings.
//!
//! A step can be much longer than the time between crossings, so the conditions are scanned in
//! pieces whose length adapts to them.

use serde::{Deserialize, Serialize};

use super::backlog::Backlog;
use super::condition::{BAND_ROUNDINGS, Condition, Due};
use super::view::{States, View};
use super::{Conditions, Enclosure, SAMPLES};
use crate::ErrorKind;
use crate::engine::zero::bracket;
use crate::engine::{Span, Stepper, ZeroSearch};

/// The first piece, as a share of the step. Pieces double while they pass, so this costs six of
/// them once.
const FIRST_PIECE: f64 = 1.0 / 64.0;
/// Rounding grows with the state. A condition that leaves its band by less than this factor has the
/// band found anew.
const NEAR_THE_BAND: f64 = 1e3;
/// Where a run can go no farther, a condition has reached zero if it would within so many more of
/// its last, tiny steps, and within this share of the time.
const STEPS_TO_THE_EDGE: f64 = 1e5;
const TIME_TO_THE_EDGE: f64 = 1e-8;

/// How far the search has come.
#[derive(Clone, Serialize, Deserialize)]
pub struct Scan {
    conditions: Vec<Condition>,
    /// When the run began.
    began: f64,
    /// The time up to which there are no crossings left to find; none before the first look.
    scanned: Option<f64>,
    /// The time of the sample before that.
    earlier: f64,
    piece: Option<f64>,
    /// The firings before `scanned`, and the events that fire at it.
    backlog: Backlog,
    fired: Vec<usize>,
    /// The last event that changed the state.
    last_change: Option<usize>,
    /// The events with a change that did not fire, since their zero was at the very start.
    pub passed_over: Vec<usize>,
    /// What keeps the scan from getting past `scanned`.
    fault: Option<ErrorKind>,
}

impl Scan {
    /// The events of the next firing.
    pub fn fired(&self) -> &[usize] {
        self.backlog.first().map_or(&self.fired, |first| first.1)
    }

    /// The fault, once the firings before it have been passed.
    pub fn fault(&self) -> Option<ErrorKind> {
        self.fault.filter(|_| self.backlog.first().is_none())
    }

    /// Passes the next firing, which has changed nothing.
    pub fn pass_firing(&mut self) {
        if !self.backlog.pass() {
            self.fired.clear();
        }
    }
}

pub struct EventDetector {
    pub scan: Scan,
    end: f64,
    states: States,
    search: ZeroSearch<usize>,
}

impl EventDetector {
    /// For a run over this span.
    pub fn new(events: usize, run: Span) -> Self {
        Self {
            scan: Scan {
                conditions: vec![Condition::default(); events],
                began: run.start,
                scanned: None,
                earlier: run.start,
                piece: None,
                backlog: Backlog::default(),
                fired: Vec::with_capacity(events),
                last_change: None,
                passed_over: Vec::new(),
                fault: None,
            },
            end: run.end,
            states: States::default(),
            search: ZeroSearch::default(),
        }
    }

    /// Notes that the state has been edited. That is no crossing.
    pub fn restart(&mut self) {
        (self.scan.scanned, self.scan.fault) = (None, None);
        self.scan.backlog.clear();
        self.scan.fired.clear();
    }

    pub fn on<'a, K: ?Sized, E>(
        &'a mut self,
        stepper: &'a mut K,
        events: &'a mut E,
    ) -> Scanner<'a, K, E> {
        Scanner {
            scan: &mut self.scan,
            end: self.end,
            search: &mut self.search,
            view: View {
                stepper,
                events,
                states: &mut self.states,
            },
        }
    }
}

/// A detector at work on a stepper's last step.
pub struct Scanner<'a, K: ?Sized, E> {
    scan: &'a mut Scan,
    end: f64,
    search: &'a mut ZeroSearch<usize>,
    view: View<'a, K, E>,
}

impl<K: Stepper + ?Sized, E: Conditions> Scanner<'_, K, E> {
    /// Scans on through the step, and returns the time of the next firing or fault in it.
    pub fn next_firing(&mut self) -> Option<f64> {
        if self.scan.fault.is_none() {
            self.scan.fault = self.scan_step().err();
        }
        if let Some((time, _)) = self.scan.backlog.first() {
            return Some(time);
        }
        (self.scan.fault.is_some() || !self.scan.fired.is_empty())
            .then(|| self.scan.scanned.unwrap_or(self.view.stepper.span().end))
    }

    /// Goes on after the events that fired have changed the state, and the stepper has been reset.
    /// Those whose conditions the change has carried across zero fire in their turn.
    pub fn follow_change(&mut self) -> Result<(), ErrorKind> {
        let (t, causes) = (
            self.view.stepper.span().end,
            std::mem::take(&mut self.scan.fired),
        );
        self.sample(t, 3)?;
        self.widen_bands(t);
        for (event, condition) in self.scan.conditions.iter_mut().enumerate() {
            let crossing = self.view.events.trigger(event).crossing;
            let has_stayed = (t - condition.arrived).abs() > NEAR_THE_BAND * f64::EPSILON * t.abs();
            let counts = |&toward: &f64| {
                !causes.contains(&event)
                    && (condition.side != 0.0 || has_stayed || condition.heading == -toward)
            };
            let toward = condition.passes_toward(condition.values[3], crossing);
            condition.due = toward.filter(counts).map(|toward| Due {
                time: t,
                toward,
                band: 0.0,
            });
        }
        self.fire_all_due(t, 3)?;
        // The jump says nothing of where a condition is heading.
        self.scan
            .conditions
            .iter_mut()
            .for_each(|c| c.earlier = c.values[0]);
        Ok(())
    }

    /// Where the motion cannot go on, as at the edge of a root's domain, fires the events whose
    /// conditions have all but reached zero. Returns whether any of them stops or changes it.
    pub fn fire_at_edge(&mut self) -> bool {
        let Some(t) = self.scan.scanned else {
            return false;
        };
        let step = (t - self.scan.earlier).abs();
        let reach = TIME_TO_THE_EDGE * t.abs().max((t - self.scan.began).abs());
        let mut is_resolved = false;
        for (event, condition) in self.scan.conditions.iter_mut().enumerate() {
            let (trigger, value) = (self.view.events.trigger(event), condition.values[0]);
            let (toward, fall) = (-condition.side, condition.earlier.abs() - value.abs());
            let is_near = trigger.crossing.counts(toward)
                && (value.abs() * step < fall * reach.min(STEPS_TO_THE_EDGE * step)
                    || value.abs() <= self.view.band(event, t));
            let band = BAND_ROUNDINGS * value.abs();
            condition.due = is_near.then_some(Due {
                time: t,
                toward,
                band,
            });
            is_resolved |= is_near && trigger.acts();
        }
        if is_resolved {
            self.scan.fault = self.fire_all_due(t, 0).err();
        }
        is_resolved
    }

    fn begin(&mut self, t: f64) -> Result<(), ErrorKind> {
        self.sample(t, 0)?;
        for condition in &mut self.scan.conditions {
            condition.arrive(t);
            condition.band = 0.0;
        }
        self.widen_bands(t);
        self.pass(t, 0)
    }

    /// Of the conditions that are at zero.
    fn widen_bands(&mut self, t: f64) {
        let conditions = &mut self.scan.conditions;
        if conditions.iter().any(|condition| condition.side == 0.0) {
            self.view.find_bands(t, 0..conditions.len(), |event, band| {
                if conditions[event].side == 0.0 {
                    conditions[event].band = band.max(conditions[event].band);
                }
            });
        }
    }

    fn scan_step(&mut self) -> Result<(), ErrorKind> {
        let span = self.view.stepper.span();
        if self.scan.scanned.is_none() {
            self.begin(span.end)?;
        }
        let step = span.length().abs();
        let rounding = 8.0 * f64::EPSILON * span.end.abs().max(step);
        let mut shortest = rounding;
        while let Some(from) = self
            .scan
            .scanned
            .filter(|&t| t != span.end && self.scan.fired().is_empty())
        {
            let piece = self.scan.piece.unwrap_or(FIRST_PIECE * step).max(shortest);
            let remaining = span.end - from;
            let to = if remaining.abs() <= piece {
                span.end
            } else {
                from + piece.copysign(remaining)
            };
            let mut times = SAMPLES.map(|fraction| from + fraction * (to - from));
            times[3] = to;
            let sampled = (1..4).try_for_each(|slot| self.sample(times[slot], slot));
            let length = piece.min(remaining.abs());
            // Where a condition stops being a number is closed in on too, since a crossing may come
            // first.
            if sampled.is_ok() && self.is_resolved(times) {
                shortest = rounding.max(shortest * 0.9);
            } else if length > shortest {
                self.scan.piece = Some(length / 3.0);
                continue;
            } else if sampled.is_err() && self.fire_at_edge() {
                return self.scan.fault.map_or(Ok(()), Err);
            } else {
                // A jump, or noise. Noise would never resolve, so the pieces are made to grow.
                sampled?;
                shortest *= 4.0;
            }
            self.scan.piece = Some(piece.max(2.0 * length));
            self.cross_piece(times)?;
        }
        Ok(())
    }

    fn is_resolved(&mut self, times: [f64; 4]) -> bool {
        let (view, mut has_start) = (&mut self.view, false);
        let mut conditions = self.scan.conditions.iter().enumerate();
        conditions.all(|(event, condition)| {
            if !view.events.can_be_rough(event) {
                return condition.is_resolved();
            } else if !std::mem::replace(&mut has_start, true) {
                view.read(times[0], 0);
            }
            match view.enclose(event, times) {
                Enclosure::Clear => true,
                Enclosure::Smooth => condition.is_resolved(),
                Enclosure::Rough => false,
            }
        })
    }

    fn sample(&mut self, t: f64, slot: usize) -> Result<(), ErrorKind> {
        self.view.read(t, slot);
        for (event, condition) in self.scan.conditions.iter_mut().enumerate() {
            condition.values[slot] = self.view.value_in(slot, event, t);
            if condition.values[slot].is_nan() {
                return Err(ErrorKind::EventNotANumber(event));
            }
        }
        Ok(())
    }

    fn pass(&mut self, t: f64, slot: usize) -> Result<(), ErrorKind> {
        self.scan.earlier = self.scan.scanned.replace(t).unwrap_or(t);
        let mut conditions = self.scan.conditions.iter_mut();
        match conditions.position(|condition| !condition.pass(t, condition.values[slot])) {
            Some(event) => Err(ErrorKind::EventsPileUp(event)),
            None => Ok(()),
        }
    }

    /// Moves from sample to sample, stopping at the first firing that stops or changes the motion.
    fn cross_piece(&mut self, times: [f64; 4]) -> Result<(), ErrorKind> {
        for slot in 1..4 {
            let span = Span {
                start: times[slot - 1],
                end: times[slot],
            };
            self.search.begin(span);
            for event in 0..self.scan.conditions.len() {
                let due = self.find_due(event, span, slot);
                self.scan.conditions[event].due = due;
                due.into_iter()
                    .for_each(|due| self.search.add(event, due.time));
            }
            let Some(t) = self.fill_backlog() else {
                self.pass(span.end, slot)?;
                continue;
            };
            for condition in &mut self.scan.conditions {
                let ahead = condition.values[slot];
                if condition.side == 0.0 && ahead.abs() > condition.band {
                    condition.heading = ahead.signum();
                }
            }
            self.sample(t, slot)?;
            for (event, condition) in self.scan.conditions.iter_mut().enumerate() {
                let crossing = self.view.events.trigger(event).crossing;
                let has_passed = condition
                    .passes_toward(condition.values[slot], crossing)
                    .is_some();
                condition.due = condition.due.filter(|due| due.time == t || has_passed);
            }
            return self.fire_all_due(t, slot);
        }
        Ok(())
    }

    /// Moves the zeros found into the backlog, up to the time of the first that acts on the motion.
    /// Returns that time.
    fn fill_backlog(&mut self) -> Option<f64> {
        let zeros = self.search.zeros();
        let acting = zeros
            .iter()
            .find(|zero| self.view.events.trigger(zero.1).acts());
        let until = acting.map(|zero| zero.0);
        for &(time, event) in zeros.iter().take_while(|zero| Some(zero.0) != until) {
            let condition = &mut self.scan.conditions[event];
            condition.arrive(time);
            condition.band = condition.due.take().map_or(0.0, |due| due.band);
            self.scan.backlog.push(time, event);
        }
        until
    }

    /// A condition's firing between the last sample and the one in this slot.
    fn find_due(&mut self, event: usize, span: Span, slot: usize) -> Option<Due> {
        let (condition, view) = (&mut self.scan.conditions[event], &mut self.view);
        let [first, last] = [condition.values[0], condition.values[slot]];
        if condition.band < last.abs() && last.abs() < NEAR_THE_BAND * condition.band {
            condition.band = view.band(event, span.end).max(condition.band);
        }
        let trigger = view.events.trigger(event);
        let toward = condition.passes_toward(last, trigger.crossing)?;
        // One that is at zero is followed to where it leaves its band.
        let is_leaving = condition.side == 0.0;
        let limit = if is_leaving {
            condition.band.next_up()
        } else {
            0.0
        };
        let guard = |value: f64| limit - toward * value;
        let [near, far] = bracket(
            span,
            |t| guard(view.value(event, t)),
            [first, last].map(guard),
        )?;
        if is_leaving && condition.heading != -toward && !view.has_rested(event, condition, far.0) {
            let is_first = condition.arrived == self.scan.began;
            if is_first && trigger.changes_state && !self.scan.passed_over.contains(&event) {
                self.scan.passed_over.push(event);
            }
            return None;
        }
        let usual = first.abs().max(last.abs());
        let fall = view.crossing_fall(event, [near.0, far.0], near.1 - far.1, usual)?;
        Some(Due {
            time: far.0,
            toward,
            band: condition.band + BAND_ROUNDINGS * fall,
        })
    }

    /// Fires the events that are due, and moves on to the values in this slot.
    fn fire_all_due(&mut self, t: f64, slot: usize) -> Result<(), ErrorKind> {
        let (step, last_change) = (
            self.view.stepper.span().length().abs(),
            self.scan.last_change,
        );
        for (event, condition) in self.scan.conditions.iter_mut().enumerate() {
            let Some(due) = condition.due.take() else {
                continue;
            };
            self.scan.fired.push(event);
            condition.arrive(t);
            condition.band = due.band;
            if self.view.events.trigger(event).changes_state {
                self.scan.last_change = Some(event);
                let is_in_turn = last_change != Some(event);
                if !condition
                    .history
                    .record([t, self.end], -due.toward, step, is_in_turn)
                {
                    return Err(ErrorKind::EventsPileUp(event));
                }
            }
        }
        self.pass(t, slot)
    }
}
