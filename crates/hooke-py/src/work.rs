//! Long work: off Python's thread, with progress, Ctrl-C and checkpoints.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use hooke::{Checkpoint, CheckpointFile, Observer};
use pyo3::exceptions::{PyOSError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::errors::{CheckpointError, guarded};

const BETWEEN_LOOKS: Duration = Duration::from_millis(50);
/// That of a main thread on Linux, which the command line has.
const STACK_BYTES: usize = 8 << 20;

/// Pools that are not in use, each with its process and the count of threads that was asked for.
/// Rayon's global pool would not do: a forked process has it without its threads.
static IDLE_POOLS: Mutex<Vec<((u32, usize), ThreadPool)>> = Mutex::new(Vec::new());

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Default)]
struct Watch {
    share: AtomicU64,
    is_cancelled: AtomicBool,
}

impl Observer for Watch {
    fn report(&self, share: f64) {
        self.share.store(share.to_bits(), Relaxed);
    }

    fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Relaxed)
    }
}

/// Python's `_work.Work`.
#[derive(FromPyObject)]
pub struct Work {
    /// 0 for all cores.
    threads: usize,
    /// It is called with the share that is done.
    report: Py<PyAny>,
}

impl Work {
    /// An exception from a signal's handler cancels the job, and is raised once that has ended.
    pub fn run<T: Send>(
        &self,
        py: Python,
        job: impl FnOnce(&dyn Observer) -> PyResult<T> + Send,
    ) -> PyResult<T> {
        hooke::internal::allowed_levels().map_err(PyValueError::new_err)?;
        let (key, watch) = ((std::process::id(), self.threads), &Watch::default());
        let idle = lock(&IDLE_POOLS).extract_if(.., |own| own.0 == key).next();
        let pool = idle.map_or_else(|| self.new_pool(), |own| Ok(own.1))?;
        let look = |py: Python| {
            py.check_signals()?;
            let share = f64::from_bits(watch.share.load(Relaxed));
            self.report.call1(py, (share,)).map(drop)
        };
        let outcome = py.detach(|| {
            let ((sender, receiver), mut looked) = (channel(), Ok(()));
            pool.in_place_scope(|scope| {
                scope.spawn(move |_| _ = sender.send(guarded(|| job(watch))));
                loop {
                    match receiver.recv_timeout(BETWEEN_LOOKS) {
                        Ok(outcome) => return looked.and(outcome),
                        Err(RecvTimeoutError::Timeout) => {
                            looked = looked.and_then(|()| Python::attach(look));
                            watch.is_cancelled.store(looked.is_err(), Relaxed);
                        }
                        Err(lost) => return Err(PyRuntimeError::new_err(lost.to_string())),
                    }
                }
            })
        });
        lock(&IDLE_POOLS).push((key, pool));
        outcome
    }

    fn new_pool(&self) -> PyResult<ThreadPool> {
        let builder = ThreadPoolBuilder::new().num_threads(self.threads);
        builder.stack_size(STACK_BYTES).build().map_err(|error| {
            PyOSError::new_err(format!("cannot start threads: {error}; ask for fewer"))
        })
    }
}

/// The path, the seconds between checkpoints, and whether to resume.
#[derive(FromPyObject)]
pub struct Saving(PathBuf, f64, bool);

pub struct Checkpoints(CheckpointFile);

impl Saving {
    /// Calls `resume` with the checkpoint, if there is one to go on from.
    pub fn open(
        self,
        resume: impl FnOnce(&Checkpoint) -> Result<(), hooke::CheckpointError>,
    ) -> PyResult<Checkpoints> {
        let Self(path, seconds, resumes) = self;
        let interval = Duration::try_from_secs_f64(seconds.min(1e15))
            .map_err(|_| PyValueError::new_err("checkpoint_every must not be negative"))?;
        let own = Checkpoints(CheckpointFile::new(&path, interval));
        (own.0.read_if(resumes))
            .and_then(|found| found.as_ref().map_or(Ok(()), resume))
            .map_err(|error| CheckpointError::new_err(format!("{} {error}", path.display())))?;
        own.0.try_out().map_err(|error| own.failure(&error))?;
        Ok(own)
    }
}

impl Checkpoints {
    fn failure(&self, error: &std::io::Error) -> PyErr {
        PyOSError::new_err(format!("cannot write {}: {error}", self.0.path().display()))
    }

    /// Writes what `fill` adds, if it is time or the work has ended.
    pub fn save(&mut self, has_ended: bool, fill: impl FnOnce(&mut Checkpoint)) -> PyResult<()> {
        if !has_ended && !self.0.is_due() {
            return Ok(());
        }
        let mut checkpoint = Checkpoint::default();
        fill(&mut checkpoint);
        (self.0.write(&checkpoint)).map_err(|error| self.failure(&error))
    }
}
