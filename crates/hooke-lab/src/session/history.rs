//! A member's recent readings, in bounded memory.

use std::collections::VecDeque;
use std::sync::OnceLock;

use hooke::internal::Stopwatch;
use hooke::{Quantity, Readout, Simulation};

/// That a plot shows, and that are kept for the timeline.
pub const MOST_READINGS: usize = 7200;
pub(super) const MOST_KEPT: usize = 10 * MOST_READINGS;

#[derive(Clone, Copy)]
pub struct Reading {
    pub time: f64,
    /// The change of energy since the last edit, and the distance from a race's reference; NaN for
    /// none.
    pub drift: f64,
    pub error: f64,
    /// That of the drives since the last edit; NaN if it cannot be told from the losses.
    pub work: f64,
    /// Whether an edit came just before it, so that no line should lead to it.
    pub follows_break: bool,
}

/// What one reading hands on to the next.
#[derive(Clone, Default)]
pub struct Tally {
    /// The readings that have ever been taken.
    count: usize,
    /// The total energy after the last edit.
    baseline: Option<f64>,
    /// The last reading's time, the drives' power then, and their work so far.
    drives: Option<[f64; 3]>,
    /// It times the first position.
    pub stopwatch: Stopwatch,
}

#[derive(Clone, Default)]
pub struct History {
    pub readings: VecDeque<Reading>,
    /// Each goes with the latest readings, and is shorter if it was taken up later.
    channels: Vec<(Quantity, VecDeque<f64>)>,
    pub tally: Tally,
    /// What the bars count the potential from. It is found when first asked for, after each edit.
    pub lowest_potential: OnceLock<f64>,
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
            self.tally.baseline.is_none(),
        );
        let energy = readout.energy().map_or(f64::NAN, |energy| energy.total());
        let drift = energy - *self.tally.baseline.get_or_insert(energy);
        let power = energy.is_finite().then(|| simulation.drive_power());
        let power = power.flatten().unwrap_or(f64::NAN);
        let [then, before, so_far] = self.tally.drives.unwrap_or([time, power, 0.0]);
        let work = so_far + (time - then) * before.midpoint(power);
        self.tally.drives = Some([time, power, work]);
        let mut reading = Reading {
            time,
            drift,
            error,
            work,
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
        } else {
            self.tally.count += 1;
        }
        if self.readings.len() == MOST_KEPT {
            self.readings.pop_front();
        }
        self.readings.push_back(reading);
        for (quantity, values) in &mut self.channels {
            values.drain(..(values.len() + 1).saturating_sub(MOST_KEPT));
            values.push_back(readout.value(quantity));
        }
        self.tally.stopwatch.record(time, simulation.state()[0]);
    }

    pub fn break_line(&mut self) {
        self.tally = Tally {
            count: self.tally.count,
            ..Tally::default()
        };
        self.lowest_potential.take();
    }

    pub fn clear(&mut self) {
        self.readings.clear();
        self.channels.iter_mut().for_each(|own| own.1.clear());
    }

    /// As it was when it had this tally.
    pub fn as_at(&self, tally: &Tally) -> Self {
        let later = self.tally.count.saturating_sub(tally.count);
        fn earlier<T: Copy>(all: &VecDeque<T>, later: usize) -> VecDeque<T> {
            let count = all.len().saturating_sub(later);
            all.range(..count).copied().collect()
        }
        let channel = |own: &(Quantity, _)| (own.0.clone(), earlier(&own.1, later));
        Self {
            readings: earlier(&self.readings, later),
            channels: self.channels.iter().map(channel).collect(),
            tally: tally.clone(),
            lowest_potential: match later < self.count_since_edit() {
                true => self.lowest_potential.clone(),
                false => OnceLock::new(),
            },
        }
    }

    /// Of the readings, as far back as a plot shows.
    pub fn count_since_edit(&self) -> usize {
        let mut recent = self.latest_first().take(MOST_READINGS);
        let first = recent.position(|reading| reading.follows_break);
        first.map_or(MOST_READINGS, |place| place + 1)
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
}
