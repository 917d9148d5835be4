//! Telling that an event's firings pile up.

use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct History {
    last_time: Option<f64>,
    last_interval: f64,
    longest_interval: f64,
    /// Rebounds that follow faster than this may be lost between steps, or in rounding.
    shortest_trusted: f64,
    /// The side that it last fired from, and whether it went back there the time before.
    came_from: f64,
    rebounded: bool,
    /// The firings in a row that let no time pass.
    at_once: u32,
    count: u64,
    counted_from: f64,
}

impl History {
    /// The pace is judged over so many firings, so that a brief burst does not end a run.
    const WINDOW: u64 = 20_000;
    /// At a microsecond each, more firings would take over a quarter of an hour.
    const MOST_REMAINING: f64 = 1e9;
    /// Of the time: an interval this short has under four digits left.
    const SHORTEST_INTERVAL: f64 = 1e-12;
    /// Events that set each other off may do so this often at one moment, as when a light ball is
    /// caught between heavy ones of up to 10⁷ times its mass.
    const MOST_AT_ONCE: u32 = 10_000;

    /// Notes that the condition has left zero for this side. Returns false if a series of dwindling
    /// rebounds has just sunk through zero, which happens when they get lower than rounding, or
    /// shorter than a first-order step.
    pub fn leave(&mut self, side: f64) -> bool {
        let came_from = std::mem::take(&mut self.came_from);
        if came_from == 0.0 {
            return true;
        }
        let used_to_rebound = std::mem::replace(&mut self.rebounded, side == came_from);
        self.rebounded || !used_to_rebound || self.last_interval >= self.shortest_trusted
    }

    /// Records a firing that changes the state, and whether another event has changed it since the
    /// last. Returns false if time will not get past such firings.
    pub fn record(&mut self, [t, end]: [f64; 2], side: f64, step: f64, is_in_turn: bool) -> bool {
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
        if self.last_interval > Self::SHORTEST_INTERVAL * t.abs().max(self.longest_interval) {
            self.at_once = 0;
            return true;
        }
        self.at_once += 1;
        is_in_turn && self.at_once < Self::MOST_AT_ONCE
    }
}
