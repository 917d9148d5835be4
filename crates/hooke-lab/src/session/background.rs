//! Steps taken on another thread, so that an expensive one does not hold up the window.

use std::sync::Mutex;
use std::time::Duration;

use hooke::internal;
use hooke::{Failure, Halt, Simulation};
use web_time::Instant;

use super::Job;

/// It comes back after this long, or after one step, so that there is something new to draw.
const LONGEST: Duration = Duration::from_millis(40);

/// A job that was given up still has to end its step. The next waits for it, so that resets cannot
/// pile them up.
static TURN: Mutex<()> = Mutex::new(());

pub struct Report {
    pub simulation: Simulation,
    pub reached: Option<f64>,
    pub failure: Option<Failure>,
    pub seconds: f64,
}

/// Toward an infinite target it takes one step.
pub fn advance(mut simulation: Simulation, target: f64) -> Job<Report> {
    Job::start(true, move |observer| {
        let (_turn, started, mut outcome) = (TURN.lock(), Instant::now(), Ok(Halt::Paused));
        while matches!(outcome, Ok(Halt::Paused | Halt::Event)) && !observer.is_cancelled() {
            outcome = internal::advance_unread(&mut simulation, target, 1);
            if target.is_infinite() || started.elapsed() > LONGEST {
                break;
            }
        }
        let seconds = started.elapsed().as_secs_f64();
        internal::refresh(&mut simulation);
        Report {
            simulation,
            reached: matches!(outcome, Ok(Halt::Reached)).then_some(target),
            failure: outcome.err(),
            seconds,
        }
    })
}
