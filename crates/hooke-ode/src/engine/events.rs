//! Finding where event conditions cross zero.
//!
//! A step can be much longer than the time between crossings, so the conditions are scanned in
//! pieces whose length adapts to them. A piece is trusted when two inner samples show every
//! condition to be either far from zero or monotonic, for the amount that it bends.

use super::{Span, Stepper, ZeroSearch, clears_zero};
use crate::ErrorKind;
use crate::formula::SCALAR;

/// Where a piece is sampled. The uneven spacing keeps a periodic condition from hiding between
/// samples.
const SAMPLES: [f64; 3] = [0.313, 0.719, 1.0];
/// A parabola that stands b off its chord is monotonic if it changes by 4b, and the inner samples
/// show at least 0.8b. So 5 would do for a parabola, and the rest is for the higher terms.
const CHANGE_OVER_BEND: f64 = 8.0;
/// Likewise it misses zero if its ends clear that by b, for which 1.25 would do.
const CLEARANCE_OVER_BEND: f64 = 4.0;
/// The first piece, as a share of the step. Pieces double while they pass, so this costs six of
/// them once.
const FIRST_PIECE: f64 = 1.0 / 64.0;
/// A smooth condition falls by about ε of its size within the rounding of a crossing's time, and a
/// jump by about all of it. This share of its largest value lies between the two.
const LEAST_JUMP: f64 = 1e-6;
/// A condition is read again a few roundings from its zero, after a restart. It counts as zero
/// within so many.
const DEAD_BAND_ROUNDINGS: f64 = 8.0;
/// The product of two values so large is still finite.
const LARGEST_VALUE: f64 = 1e150;

/// Which passes through zero count, as the run proceeds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Crossing {
    /// From negative to positive.
    Rising,
    /// From positive to negative.
    Falling,
    /// Either.
    Both,
}

#[derive(Clone, Copy, Debug)]
pub struct Trigger {
    pub crossing: Crossing,
    pub stops: bool,
    pub changes_state: bool,
}

/// A list of events.
pub trait Conditions {
    fn count(&self) -> usize;
    fn trigger(&self, event: usize) -> Trigger;
    fn value(&mut self, event: usize, t: f64, y: &[f64]) -> f64;
    fn change(&mut self, event: usize, t: f64, y: &mut [f64]);
}

/// What is known of one condition.
#[derive(Clone, Default)]
struct Condition {
    /// Its value where the scan stands, and at the samples of the piece ahead.
    value: f64,
    ahead: [f64; 3],
    /// The sign that it must leave to fire, or 0 while it is still at zero.
    side: f64,
    /// Values within this of zero are the rounding of the last crossing.
    dead_band: f64,
    largest: f64,
    history: History,
}

/// Enough of an event's firings to tell that they pile up.
#[derive(Clone, Default)]
struct History {
    last_time: Option<f64>,
    last_interval: f64,
    longest_interval: f64,
    /// Rebounds that follow faster than this may be lost between steps, or in rounding.
    shortest_trusted: f64,
    /// The side that it last fired from, and whether it went back there the time before.
    came_from: f64,
    rebounded: bool,
    count: u64,
    counted_from: f64,
}

impl Condition {
    fn is_resolved(&self) -> bool {
        let (start, end) = (self.value, self.ahead[2]);
        let off_chord = |k: usize| (self.ahead[k] - start - SAMPLES[k] * (end - start)).abs();
        let bend = off_chord(0).max(off_chord(1));
        CHANGE_OVER_BEND * bend <= (end - start).abs()
            || clears_zero(SCALAR, [start, end], CLEARANCE_OVER_BEND * bend) != 0
            || bend <= self.dead_band / DEAD_BAND_ROUNDINGS
    }

    fn fires_at(&self, value: f64, crossing: Crossing) -> bool {
        let is_armed = match crossing {
            Crossing::Rising => self.side < 0.0,
            Crossing::Falling => self.side > 0.0,
            Crossing::Both => self.side != 0.0,
        };
        is_armed && value * self.side <= 0.0
    }

    /// Moves on to a new value. Returns false if a series of dwindling rebounds has just sunk
    /// through zero, which happens when they get lower than rounding, or shorter than a first-order
    /// step.
    fn pass(&mut self, value: f64) -> bool {
        self.value = value;
        self.largest = self.largest.max(value.abs());
        if value.abs() <= self.dead_band {
            self.side = 0.0;
            return true;
        }
        (self.side, self.dead_band) = (value.signum(), 0.0);
        let history = &mut self.history;
        let came_from = std::mem::take(&mut history.came_from);
        if came_from == 0.0 {
            return true;
        }
        let used_to_rebound = std::mem::replace(&mut history.rebounded, self.side == came_from);
        history.rebounded || !used_to_rebound || history.last_interval >= history.shortest_trusted
    }
}

impl History {
    /// The pace is judged over so many firings, so that a brief burst does not end a run.
    const WINDOW: u64 = 20_000;
    /// At a microsecond each, more firings would take over a quarter of an hour.
    const MOST_REMAINING: f64 = 1e9;
    /// Of the time: an interval this short has under four digits left.
    const SHORTEST_INTERVAL: f64 = 1e-12;

    /// Records a firing that changes the state. Returns false if time will not get past such
    /// firings.
    fn record(&mut self, t: f64, side: f64, step: f64, end: f64) -> bool {
        self.came_from = side;
        let Some(last) = self.last_time.replace(t) else {
            self.counted_from = t;
            return true;
        };
        self.last_interval = (t - last).abs();
        self.longest_interval = self.longest_interval.max(self.last_interval);
        // A flight of a few steps is too coarse to trust, but only a series that has dwindled
        // tenfold counts.
        self.shortest_trusted =
            (8.0 * step).clamp(1e-3 * self.longest_interval, 0.1 * self.longest_interval);
        self.count += 1;
        if self.count.is_multiple_of(Self::WINDOW) {
            let mean_interval =
                (t - std::mem::replace(&mut self.counted_from, t)).abs() / Self::WINDOW as f64;
            if end.is_finite() && (end - t).abs() > Self::MOST_REMAINING * mean_interval {
                return false;
            }
        }
        self.last_interval > Self::SHORTEST_INTERVAL * t.abs().max(self.longest_interval)
    }
}

/// How far the search has come.
#[derive(Clone)]
pub(super) struct Scan {
    conditions: Vec<Condition>,
    /// The time up to which there are no crossings left to find; none before the first look.
    scanned: Option<f64>,
    piece: Option<f64>,
    /// The events that fire at `scanned`.
    pub fired: Vec<usize>,
    /// What keeps the scan from getting past `scanned`.
    pub fault: Option<ErrorKind>,
}

pub(super) struct EventDetector {
    pub scan: Scan,
    /// Working space.
    pub state: Vec<f64>,
    search: ZeroSearch<usize>,
}

impl EventDetector {
    pub fn new(events: usize, dimension: usize) -> Self {
        let (conditions, fired) = (
            vec![Condition::default(); events],
            Vec::with_capacity(events),
        );
        Self {
            scan: Scan {
                conditions,
                scanned: None,
                piece: None,
                fired,
                fault: None,
            },
            state: vec![0.0; if events > 0 { dimension } else { 0 }],
            search: ZeroSearch::default(),
        }
    }

    /// Notes that the state has jumped. A jump is no crossing.
    pub fn restart(&mut self) {
        (self.scan.scanned, self.scan.fault) = (None, None);
        self.scan.fired.clear();
    }

    /// Scans on through the stepper's last step, and returns the time of the next firing or fault
    /// in it.
    pub fn next_firing<K: Stepper + ?Sized>(
        &mut self,
        stepper: &mut K,
        events: &mut impl Conditions,
        run_end: f64,
    ) -> Option<f64> {
        if self.scan.fault.is_none() {
            self.scan.fault = self.scan_step(stepper, events, run_end).err();
        }
        (self.scan.fault.is_some() || !self.scan.fired.is_empty())
            .then(|| self.scan.scanned.unwrap_or(stepper.span().end))
    }

    fn scan_step<K: Stepper + ?Sized>(
        &mut self,
        stepper: &mut K,
        events: &mut impl Conditions,
        run_end: f64,
    ) -> Result<(), ErrorKind> {
        let span = stepper.span();
        if self.scan.scanned.is_none() {
            self.sample(stepper, events, span.end, 0)?;
            self.pass(span.end, 0)?;
        }
        let step = span.length().abs();
        let rounding = 8.0 * f64::EPSILON * span.end.abs().max(step);
        let mut shortest = rounding;
        while let Some(from) = self
            .scan
            .scanned
            .filter(|&t| t != span.end && self.scan.fired.is_empty())
        {
            let piece = self.scan.piece.unwrap_or(FIRST_PIECE * step).max(shortest);
            let remaining = span.end - from;
            let to = if remaining.abs() <= piece {
                span.end
            } else {
                from + piece.copysign(remaining)
            };
            let times = SAMPLES.map(|fraction| {
                if fraction == 1.0 {
                    to
                } else {
                    from + fraction * (to - from)
                }
            });
            let sampled = (0..3).try_for_each(|k| self.sample(stepper, events, times[k], k));
            let length = piece.min(remaining.abs());
            // Where a condition stops being a number is closed in on too, since a crossing may come
            // first.
            if sampled.is_ok() && self.scan.conditions.iter().all(Condition::is_resolved) {
                shortest = rounding.max(shortest * 0.9);
            } else if length > shortest {
                self.scan.piece = Some(length / 3.0);
                continue;
            } else {
                // A jump, or noise. Noise would never resolve, so the pieces are made to grow.
                sampled?;
                shortest *= 4.0;
            }
            self.scan.piece = Some(piece.max(2.0 * length));
            self.cross_piece(stepper, events, times, run_end)?;
        }
        Ok(())
    }

    fn sample<K: Stepper + ?Sized>(
        &mut self,
        stepper: &mut K,
        events: &mut impl Conditions,
        t: f64,
        slot: usize,
    ) -> Result<(), ErrorKind> {
        stepper.read(t, &mut self.state);
        for (event, condition) in self.scan.conditions.iter_mut().enumerate() {
            condition.ahead[slot] = events
                .value(event, t, &self.state)
                .clamp(-LARGEST_VALUE, LARGEST_VALUE);
            if condition.ahead[slot].is_nan() {
                return Err(ErrorKind::EventNotANumber(event));
            }
        }
        Ok(())
    }

    fn pass(&mut self, t: f64, slot: usize) -> Result<(), ErrorKind> {
        self.scan.scanned = Some(t);
        match self
            .scan
            .conditions
            .iter_mut()
            .position(|condition| !condition.pass(condition.ahead[slot]))
        {
            Some(event) => Err(ErrorKind::EventsPileUp(event)),
            None => Ok(()),
        }
    }

    /// Moves from sample to sample, stopping at the first firing.
    fn cross_piece<K: Stepper + ?Sized>(
        &mut self,
        stepper: &mut K,
        events: &mut impl Conditions,
        times: [f64; 3],
        run_end: f64,
    ) -> Result<(), ErrorKind> {
        let step = stepper.span().length().abs();
        for (slot, to) in times.into_iter().enumerate() {
            let Some(t) = self.earliest_crossing(stepper, events, to, slot) else {
                self.pass(to, slot)?;
                continue;
            };
            self.sample(stepper, events, t, slot)?;
            for (event, condition) in self.scan.conditions.iter_mut().enumerate() {
                let trigger = events.trigger(event);
                if condition.fires_at(condition.ahead[slot], trigger.crossing) {
                    self.scan.fired.push(event);
                    if trigger.changes_state
                        && !condition.history.record(t, condition.side, step, run_end)
                    {
                        return Err(ErrorKind::EventsPileUp(event));
                    }
                } else if condition.side != 0.0 {
                    condition.dead_band = 0.0;
                }
            }
            return self.pass(t, slot);
        }
        Ok(())
    }

    fn earliest_crossing<K: Stepper + ?Sized>(
        &mut self,
        stepper: &mut K,
        events: &mut impl Conditions,
        to: f64,
        slot: usize,
    ) -> Option<f64> {
        self.search.begin(Span {
            start: self.scan.scanned?,
            end: to,
        });
        for (event, condition) in self.scan.conditions.iter_mut().enumerate() {
            if !condition.fires_at(condition.ahead[slot], events.trigger(event).crossing) {
                continue;
            }
            let side = condition.side;
            let distance = |t| {
                stepper.read(t, &mut self.state);
                side * events.value(event, t, &self.state)
            };
            let fall = self.search.locate(
                event,
                distance,
                [side * condition.value, side * condition.ahead[slot]],
            );
            condition.dead_band = DEAD_BAND_ROUNDINGS
                * fall
                    .filter(|&fall| fall <= LEAST_JUMP * condition.largest)
                    .unwrap_or(0.0);
        }
        self.search.zeros().first().map(|&(time, _)| time)
    }
}
