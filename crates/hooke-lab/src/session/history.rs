//! A member's recent readings, in bounded memory.

use std::collections::VecDeque;
use std::sync::OnceLock;

use hooke::internal::Stopwatch;
use hooke::{Quantity, Readout, Simulation};

pub const MOST_READINGS: usize = 7200;

#[derive(Clone, Copy)]
pub struct Reading {
    pub time: f64,
    /// The change of energy since the last edit, and the distance from a race's reference; NaN for
    /// none.
    pub drift: f64,
    pub error: f64,
    /// Whether an edit came just before it, so that no line should lead to it.
    pub follows_break: bool,
}

#[derive(Default)]
pub struct History {
    pub readings: VecDeque<Reading>,
    /// Each goes with the latest readings, and is shorter if it was taken up later.
    channels: Vec<(Quantity, VecDeque<f64>)>,
    /// The total energy after the last edit.
    baseline: Option<f64>,
    /// What the bars count the potential from. It is found when first asked for, after each edit.
    pub lowest_potential: OnceLock<f64>,
    /// It times the first position.
    pub stopwatch: Stopwatch,
}

impl History {
    /// Records these from now on, and keeps what it has of them.
    pub fn track(&mut self, quantities: &[Quantity]) {
        let mut old = std::mem::take(&mut self.channels);
        for quantity in quantities {
            if self.channel(&quantity.name).is_none() {
                let values = old
                    .iter_mut()
                    .find(|channel| channel.0.name == quantity.name);
                self.channels.push((
                    quantity.clone(),
                    values
                        .map(|channel| std::mem::take(&mut channel.1))
                        .unwrap_or_default(),
                ));
            }
        }
    }

    pub fn record(&mut self, simulation: &Simulation, error: f64) {
        let (readout, time, follows_break) = (
            Readout::new(simulation),
            simulation.time(),
            self.baseline.is_none(),
        );
        let energy = readout.energy().map_or(f64::NAN, |energy| energy.total());
        let drift = energy - *self.baseline.get_or_insert(energy);
        let mut reading = Reading {
            time,
            drift,
            error,
            follows_break,
        };
        // A drag edits at every frame while time stands still.
        if let Some(last) = self
            .readings
            .pop_back_if(|last| last.time == time && (last.follows_break || !follows_break))
        {
            reading.follows_break = last.follows_break;
            self.channels
                .iter_mut()
                .for_each(|channel| _ = channel.1.pop_back());
        } else if self.readings.len() == MOST_READINGS {
            self.readings.pop_front();
        }
        self.readings.push_back(reading);
        for (quantity, values) in &mut self.channels {
            values.drain(..(values.len() + 1).saturating_sub(MOST_READINGS));
            values.push_back(readout.value(quantity));
        }
        self.stopwatch.record(time, simulation.state()[0]);
    }

    pub fn break_line(&mut self) {
        (self.baseline, self.stopwatch) = (None, Stopwatch::default());
        self.lowest_potential.take();
    }

    fn channel(&self, name: &str) -> Option<&VecDeque<f64>> {
        self.channels
            .iter()
            .find(|channel| channel.0.name == name)
            .map(|channel| &channel.1)
    }

    /// A quantity at each reading, the latest first, as far back as it is known.
    pub fn values(&self, name: &str) -> impl Iterator<Item = f64> + use<'_> {
        self.channel(name)
            .into_iter()
            .flat_map(|values| values.iter().rev().copied())
    }

    pub fn latest_first(&self) -> impl Iterator<Item = &Reading> + Clone {
        self.readings.iter().rev()
    }

    /// As `values`, back to the last edit.
    pub fn values_since_edit(&self, name: &str) -> impl Iterator<Item = f64> + use<'_> {
        let first = self
            .latest_first()
            .position(|reading| reading.follows_break);
        self.values(name)
            .take(first.map_or(usize::MAX, |place| place + 1))
    }
}
