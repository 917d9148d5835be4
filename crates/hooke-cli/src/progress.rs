//! The progress bar, and Ctrl-C.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use hooke::Observer;
use indicatif::{ProgressBar, ProgressStyle};

use crate::problem::{Outcome, Problem};

const TICKS: f64 = 1e9;
/// Work that ends sooner shows no bar.
const DELAY: Duration = Duration::from_millis(400);

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub struct Progress {
    bar: ProgressBar,
    started: Instant,
}

impl Progress {
    /// From here on, Ctrl-C asks the work to stop, so that its files are left whole. A second one
    /// ends it at once.
    pub fn start() -> Self {
        // Without a handler the work still runs, and a signal simply ends it.
        let _ = ctrlc::set_handler(|| {
            if IS_INTERRUPTED.swap(true, Ordering::Relaxed) {
                std::process::exit(130);
            }
        });
        let style = ProgressStyle::with_template("{wide_bar} {percent}%, {eta} left");
        let bar = ProgressBar::new(TICKS as u64)
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        Self {
            bar,
            started: Instant::now(),
        }
    }

    /// Gives the problem if Ctrl-C was pressed.
    pub fn check(&self, problem: Problem) -> Outcome {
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
        IS_INTERRUPTED.load(Ordering::Relaxed)
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
