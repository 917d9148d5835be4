//! The progress bar, and whether a signal has asked the work to stop.

use std::time::{Duration, Instant};

use hooke::Observer;
use indicatif::{ProgressBar, ProgressStyle};

use crate::problem::Problem;
use crate::signals;

const TICKS: f64 = 1e9;
/// Work that ends sooner shows no bar.
const DELAY: Duration = Duration::from_millis(400);

pub struct Progress {
    bar: ProgressBar,
    started: Instant,
}

impl Progress {
    /// Until it is dropped, a signal ends the command even within a step, with nothing written.
    pub fn start() -> Self {
        signals::set_rescue(Some(Box::new(|| Problem::Interrupted)));
        let style = ProgressStyle::with_template("{wide_bar} {percent}%, {eta} left");
        let bar = ProgressBar::new(TICKS as u64)
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        Self {
            bar,
            started: Instant::now(),
        }
    }

    /// Gives the problem if a signal has come.
    #[cfg(feature = "lab")]
    pub fn check(&self, problem: Problem) -> Result<(), Problem> {
        if self.is_cancelled() {
            Err(problem)
        } else {
            Ok(())
        }
    }
}

impl Observer for Progress {
    fn report(&self, share: f64) {
        if !self.bar.is_hidden() && self.started.elapsed() > DELAY {
            self.bar.set_position((share * TICKS) as u64);
        }
    }

    fn is_cancelled(&self) -> bool {
        signals::is_signalled()
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        signals::set_rescue(None);
        self.bar.finish_and_clear();
    }
}
