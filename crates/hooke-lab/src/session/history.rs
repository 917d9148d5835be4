//! The recent energy of an experiment, in bounded memory.

use std::collections::VecDeque;

use hooke::{Energy, Simulation};

const MOST_READINGS: usize = 1500;

#[derive(Clone, Copy)]
pub struct Reading {
    pub time: f64,
    pub energy: Energy,
    pub load: Option<f64>,
    /// The first position and the last, less the model's travel.
    pub ends: [f64; 2],
    /// Whether an edit came just before it, so that no line should lead to it.
    pub follows_break: bool,
}

#[derive(Default)]
pub struct History {
    pub readings: VecDeque<Reading>,
    /// The total energy after the last edit.
    baseline: Option<f64>,
}

impl History {
    pub fn record(&mut self, simulation: &Simulation) {
        let Some(energy) = simulation.energy() else { return };
        let position = simulation.position();
        let (time, follows_break) = (simulation.time(), self.baseline.is_none());
        self.baseline.get_or_insert(energy.total());
        // A drag edits at every frame while time stands still.
        if self.readings.back().is_some_and(|last| last.time == time && last.follows_break == follows_break) {
            self.readings.pop_back();
        } else if self.readings.len() == MOST_READINGS {
            self.readings.pop_front();
        }
        self.readings.push_back(Reading {
            time,
            energy,
            load: simulation.load(),
            ends: [position[0], position[position.len() - 1]].map(|x| x - simulation.travel()),
            follows_break,
        });
    }

    pub fn break_line(&mut self) {
        self.baseline = None;
    }

    /// The change of total energy since the last edit.
    pub fn drift(&self) -> Option<f64> {
        Some(self.readings.back()?.energy.total() - self.baseline?)
    }
}
