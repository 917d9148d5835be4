//! Long work, such as a fit: on another thread, or where there is none, at once and for a limited
//! time.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use hooke::Observer;
use web_time::Instant;

const LONGEST_WITHOUT_THREADS: Duration = Duration::from_secs(15);

struct Limit {
    is_dropped: Arc<AtomicBool>,
    deadline: Option<Instant>,
}

impl Observer for Limit {
    fn is_cancelled(&self) -> bool {
        self.is_dropped.load(Ordering::Relaxed)
            || self.deadline.is_some_and(|own| Instant::now() > own)
    }
}

/// Dropping it cancels the work.
pub struct Job<T> {
    result: Receiver<T>,
    is_dropped: Arc<AtomicBool>,
}

impl<T: Send + 'static> Job<T> {
    pub fn start(
        has_threads: bool,
        work: impl FnOnce(&dyn Observer) -> T + Send + 'static,
    ) -> Self {
        let ((sender, result), is_dropped) = (channel(), Arc::<AtomicBool>::default());
        let limit = Limit {
            is_dropped: is_dropped.clone(),
            deadline: (!has_threads).then(|| Instant::now() + LONGEST_WITHOUT_THREADS),
        };
        // Nobody listens to a job that was dropped.
        let run = move || _ = sender.send(work(&limit));
        if has_threads {
            std::thread::spawn(run);
        } else {
            run();
        }
        Self { result, is_dropped }
    }

    /// Its result, if it is done within that time.
    pub fn wait(&self, timeout: Duration) -> Option<T> {
        self.result.recv_timeout(timeout).ok()
    }

    /// The result of the job in a slot, which is then empty, if it is done.
    pub fn take_result(slot: &mut Option<Self>) -> Option<T> {
        let result = slot.as_ref()?.result.try_recv().ok()?;
        *slot = None;
        Some(result)
    }
}

impl<T> Drop for Job<T> {
    fn drop(&mut self) {
        self.is_dropped.store(true, Ordering::Relaxed);
    }
}
