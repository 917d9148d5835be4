//! The file that long work keeps its checkpoint in.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use hooke_ode::engine::partial_path;
use hooke_ode::{Checkpoint, CheckpointError};
use web_time::Instant;

/// An interval from this length on grows to so many times the last write. Gathering the state takes
/// about as long again, which leaves the cost at 1%.
const LONG_INTERVAL: Duration = Duration::from_secs(60);
const WRITES_IN_AN_INTERVAL: u32 = 200;

/// A path to which a [`Checkpoint`] is written every so often. An interval of a minute or more is
/// lengthened where writing would take over about 1% of the time.
///
/// ```
/// use std::time::Duration;
///
/// use hooke::{Checkpoint, CheckpointFile, Resumable, Run, Scene};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("saved");
/// let mut file = CheckpointFile::new(path, Duration::from_secs(60));
/// let mut run = Run::new(&Scene::open("double-pendulum")?).without_rows();
/// if let Some(checkpoint) = file.read()? {
///     run.resume_from(&checkpoint)?;
/// }
/// while run.status().is_none() {
///     run.advance();
///     if file.is_due() || run.status().is_some() {
///         let mut checkpoint = Checkpoint::default();
///         run.save_to(&mut checkpoint);
///         file.write(&checkpoint)?;
///     }
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct CheckpointFile {
    path: PathBuf,
    interval: Duration,
    least_wait: Duration,
    written: Instant,
}

impl CheckpointFile {
    /// It touches no file yet.
    pub fn new(path: impl Into<PathBuf>, interval: Duration) -> Self {
        Self {
            path: path.into(),
            interval,
            least_wait: Duration::ZERO,
            written: Instant::now(),
        }
    }

    /// Its path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The checkpoint, or none if the file is not there.
    ///
    /// # Errors
    ///
    /// As [`Checkpoint::read`].
    pub fn read(&self) -> Result<Option<Checkpoint>, CheckpointError> {
        match fs::metadata(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Ok(file) if !file.is_file() => Err(CheckpointError::NotACheckpoint),
            // As `mktemp` leaves it.
            Ok(file) if file.len() == 0 => Ok(None),
            _ => Checkpoint::read(&self.path).map(Some),
        }
    }

    /// As `read` for work that is to be resumed. For other work it gives none, and makes sure that
    /// the file is one that may be replaced.
    ///
    /// # Errors
    ///
    /// As for `read`.
    pub fn read_if(&self, resumes: bool) -> Result<Option<Checkpoint>, CheckpointError> {
        match self.read() {
            Ok(_) | Err(CheckpointError::Damaged) if !resumes => Ok(None),
            other => other,
        }
    }

    /// Finds out before the work whether the file can be written.
    ///
    /// # Errors
    ///
    /// If it cannot.
    pub fn try_out(&self) -> io::Result<()> {
        let partial = partial_path(&self.path);
        File::create(&partial).and_then(|_| fs::remove_file(partial))
    }

    /// Whether the interval has passed since it was made, or last written.
    pub fn is_due(&self) -> bool {
        self.written.elapsed() >= self.interval.max(self.least_wait)
    }

    /// As [`Checkpoint::write`].
    ///
    /// # Errors
    ///
    /// If writing fails.
    pub fn write(&mut self, checkpoint: &Checkpoint) -> io::Result<()> {
        let started = Instant::now();
        checkpoint.write(&self.path)?;
        if self.interval >= LONG_INTERVAL {
            self.least_wait = WRITES_IN_AN_INTERVAL * started.elapsed();
        }
        self.written = Instant::now();
        Ok(())
    }
}
