//! When readings are taken: at a fixed rate, and more often while the motion is too fast for that.
//!
//! Between two readings the motion is checked once, against the straight line that would be drawn.
//! The check lies at an irrational share of the way, so no frequency can hide from it.

/// In a second of the lab's clock, whatever the frame rate.
const USUAL_READINGS: f64 = 240.0;
/// Time is counted in ticks, of which so many lie between the usual readings.
const USUAL_STRIDE: u64 = 64;
const CHECK_AT: f64 = 0.381_966_011_250_105;
/// The stride doubles after so many checks that it would have passed then too.
const CALM_CHECKS: u32 = 64;

/// A value that the readings must follow, and how far a line may miss it.
#[derive(Clone, Copy)]
pub struct Watched {
    pub value: f64,
    pub tolerance: f64,
}

#[derive(Clone)]
pub struct Cadence {
    /// Of the next reading.
    tick: u64,
    stride: u64,
    calm: u32,
    /// At the last reading, and at the check since.
    last: Vec<Watched>,
    checked: Option<Vec<Watched>>,
}

impl Cadence {
    /// One that watches starts at its finest, since nothing is known of the motion.
    pub fn new(watches: bool) -> Self {
        Self {
            tick: 0,
            stride: if watches { 1 } else { USUAL_STRIDE },
            calm: 0,
            last: Vec::new(),
            checked: None,
        }
    }

    /// Counts time from 0 again, at the same rate.
    pub fn restart(&mut self) {
        self.tick = 0;
        self.forget();
    }

    /// After a jump in time.
    pub fn forget(&mut self) {
        (self.last, self.checked) = (Vec::new(), None);
    }

    pub fn is_check_next(&self) -> bool {
        !self.last.is_empty() && self.checked.is_none()
    }

    /// The seconds from its start to the next check or reading.
    pub fn next(&self) -> f64 {
        let early = f64::from(self.is_check_next()) * (1.0 - CHECK_AT) * self.stride as f64;
        seconds(self.tick as f64 - early)
    }

    pub fn check(&mut self, watched: Vec<Watched>) {
        self.checked = Some(watched);
    }

    /// Notes a reading. Nothing is gained by taking them less than `finest` seconds apart.
    pub fn read(&mut self, watched: Vec<Watched>, finest: f64) {
        let checked = self.checked.take().unwrap_or_default();
        let misses = self
            .last
            .iter()
            .zip(&checked)
            .zip(&watched)
            .map(|((last, checked), now)| {
                let line = last.value + CHECK_AT * (now.value - last.value);
                (checked.value - line).abs() / now.tolerance
            });
        // Twice the stride would miss by four times as much.
        match misses.fold(0.0, f64::max) {
            1.0.. if self.stride > 1 && seconds(self.stride as f64) > 2.0 * finest => {
                (self.stride, self.calm) = (self.stride / 2, 0);
            }
            0.16.. => self.calm = 0,
            0.01.. => self.calm += 1,
            _ => self.calm = self.calm.saturating_add(CALM_CHECKS / 4),
        }
        let can_double = self.stride < USUAL_STRIDE && self.tick.is_multiple_of(2 * self.stride);
        if self.calm >= CALM_CHECKS && can_double {
            (self.stride, self.calm) = (2 * self.stride, 0);
        }
        self.calm = self.calm.min(CALM_CHECKS);
        (self.last, self.tick) = (watched, self.tick + self.stride);
    }
}

fn seconds(ticks: f64) -> f64 {
    ticks / USUAL_STRIDE as f64 / USUAL_READINGS
}
