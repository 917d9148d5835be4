//! Steps taken on another thread, so that an expensive one does not hold up the window.

use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use hooke::internal;
use hooke::{Failure, Halt, Simulation};
use web_time::Instant;

/// It comes back after this long, or after one step, so that there is something new to draw.
const LONGEST: Duration = Duration::from_millis(40);

/// A background task that was given up still has to end its step. The next waits for it, so that
/// resets cannot pile them up.
static TURN: Mutex<()> = Mutex::new(());

pub struct BackgroundTask {
    report: Receiver<Report>,
    _is_wanted: Arc<()>,
}

pub struct Report {
    pub simulation: Simulation,
    pub reached: Option<f64>,
    pub failure: Option<Failure>,
    pub seconds: f64,
}

impl BackgroundTask {
    /// Toward an infinite target it takes one step.
    pub fn start(mut simulation: Simulation, target: f64) -> Self {
        let ((sender, report), is_wanted) = (channel(), Arc::new(()));
        let wanted = Arc::downgrade(&is_wanted);
        std::thread::spawn(move || {
            let (_turn, started, mut outcome) = (TURN.lock(), Instant::now(), Ok(Halt::Paused));
            while matches!(outcome, Ok(Halt::Paused | Halt::Event)) && wanted.strong_count() > 0 {
                outcome = internal::advance_unread(&mut simulation, target, 1);
                if target.is_infinite() || started.elapsed() > LONGEST {
                    break;
                }
            }
            let seconds = started.elapsed().as_secs_f64();
            internal::refresh(&mut simulation);
            let reached = matches!(outcome, Ok(Halt::Reached)).then_some(target);
            // Nobody listens to a background task that was given up.
            let _ = sender.send(Report {
                simulation,
                reached,
                failure: outcome.err(),
                seconds,
            });
        });
        Self {
            report,
            _is_wanted: is_wanted,
        }
    }

    pub fn wait(&self, timeout: Duration) -> Option<Report> {
        self.report.recv_timeout(timeout).ok()
    }
}
