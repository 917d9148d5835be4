//! How many steps to take between looks at the clock.

/// Steps cost from nanoseconds to seconds. A pacer learns how many fit a slice of time.
#[derive(Clone, Debug)]
pub struct Pacer {
    slice: f64,
    steps: u64,
}

impl Pacer {
    /// `slice` is in seconds.
    pub fn new(slice: f64) -> Self {
        Self { slice, steps: 1 }
    }

    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// Notes that so many steps took so many seconds.
    pub fn record(&mut self, steps: u64, seconds: f64) {
        if steps >= self.steps || seconds > self.slice {
            let growth = (self.slice / seconds).min(64.0);
            self.steps = ((steps as f64 * growth) as u64).clamp(1, 1 << 40);
        }
    }
}
