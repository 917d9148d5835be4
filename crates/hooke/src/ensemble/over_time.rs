//! The mean and the spread of an ensemble at each time.

use hooke_ode::{Checkpoint, CheckpointError, Resumable};
use serde::{Deserialize, Serialize};

use super::{Ensemble, Outcome};
use crate::Columns;

/// Running statistics of the members' samples, in memory that does not grow with their number.
///
/// ```
/// use hooke::{Draft, Ensemble, OverTime};
///
/// let mut draft = Draft::open("simple-pendulum")?;
/// draft.vary("model.lengths", "0.9", "1.1", "20")?;
/// let ensemble = Ensemble::new(&draft)?.keeping_samples()?;
/// let mut statistics = OverTime::new(&ensemble);
/// ensemble.sweep(0..ensemble.count(), |outcome| {
///     statistics.record(outcome);
///     Ok::<(), std::io::Error>(())
/// })?;
/// assert!(statistics.rows().all(|(_, members, _)| members == 20));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct OverTime {
    pub(crate) columns: Columns,
    rows: Vec<Row>,
}

#[derive(Serialize, Deserialize)]
struct Row {
    t: f64,
    members: u64,
    cells: Vec<Moments>,
}

/// Welford's sums, which keep their digits however far the mean is from zero.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Moments {
    count: f64,
    mean: f64,
    squares: f64,
}

impl Moments {
    fn add(&mut self, value: f64) {
        if !value.is_nan() {
            let excess = value - self.mean;
            self.count += 1.0;
            self.mean += excess / self.count;
            self.squares += excess * (value - self.mean);
        }
    }

    fn mean_and_deviation(&self) -> [f64; 2] {
        match self.count {
            0.0 => [f64::NAN; 2],
            count => [self.mean, (self.squares / (count - 1.0)).sqrt()],
        }
    }
}

impl OverTime {
    /// The ensemble must be [`keeping_samples`](Ensemble::keeping_samples).
    pub fn new(ensemble: &Ensemble) -> Self {
        Self {
            columns: ensemble.row_columns(),
            rows: Vec::new(),
        }
    }

    /// Adds a member, which counts until it stops or fails.
    pub fn record(&mut self, outcome: &Outcome) {
        for (index, sample) in outcome.rows().enumerate() {
            if index == self.rows.len() {
                self.rows.push(Row {
                    t: sample[0],
                    members: 0,
                    cells: vec![Moments::default(); sample.len() - 1],
                });
            }
            let row = &mut self.rows[index];
            row.members += 1;
            let cells = row.cells.iter_mut().zip(&sample[1..]);
            cells.for_each(|(cell, &value)| cell.add(value));
        }
    }

    /// Each time, the members that reached it, and the mean and the sample standard deviation of
    /// each of [`Ensemble::row_columns`].
    pub fn rows(&self) -> impl Iterator<Item = (f64, u64, impl Iterator<Item = [f64; 2]>)> {
        self.rows.iter().map(|row| {
            let cells = row.cells.iter().map(Moments::mean_and_deviation);
            (row.t, row.members, cells)
        })
    }
}

impl Resumable for OverTime {
    fn save_to(&self, checkpoint: &mut Checkpoint) {
        checkpoint.insert("statistics over time", &self.rows);
    }

    fn resume_from(&mut self, checkpoint: &Checkpoint) -> Result<(), CheckpointError> {
        self.rows = checkpoint.get("statistics over time")?;
        Ok(())
    }
}
