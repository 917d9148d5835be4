//! Firings that leave the motion as it is, and have been found ahead of the present.
//!
//! The scan need not stop for them, so each costs the same however many other events there are.

use serde::{Deserialize, Serialize};

/// In the order that they are reached.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Backlog {
    times: Vec<f64>,
    events: Vec<usize>,
    /// How many have been passed.
    passed: usize,
}

impl Backlog {
    pub fn push(&mut self, time: f64, event: usize) {
        self.times.push(time);
        self.events.push(event);
    }

    /// The first time, with the events that fire then.
    #[inline]
    pub fn first(&self) -> Option<(f64, &[usize])> {
        let times = &self.times[self.passed..];
        let time = *times.first()?;
        let count = times.iter().take_while(|&&other| other == time).count();
        Some((time, &self.events[self.passed..][..count]))
    }

    /// Passes the first time. Returns false if there is none.
    pub fn pass(&mut self) -> bool {
        let count = self.first().map_or(0, |(_, events)| events.len());
        self.passed += count;
        if self.passed == self.times.len() {
            self.clear();
        }
        count > 0
    }

    pub fn clear(&mut self) {
        self.times.clear();
        self.events.clear();
        self.passed = 0;
    }
}
