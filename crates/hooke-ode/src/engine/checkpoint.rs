//! Work in progress, as a file from which another process can go on.
//!
//! The file has `SIGNATURE`, the format and the CRC-32 of the rest as little-endian 32-bit numbers,
//! and then a map from names to parts, in the encoding of the `postcard` crate.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::stepper::StepperState;

const SIGNATURE: &[u8] = b"Hooke checkpoint\n";
const FORMAT: u32 = 1;

/// Why work cannot go on from a checkpoint. Its text follows the file's name in a sentence.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CheckpointError {
    /// The file could not be read.
    #[error("cannot be read: {0}")]
    Unreadable(#[from] io::Error),
    /// The file does not begin as a checkpoint does.
    #[error("is not a checkpoint; name another file")]
    NotACheckpoint,
    /// The file has been cut short or changed.
    #[error("is damaged; put back a copy of it, or delete it to start afresh")]
    Damaged,
    /// It has this format, which a later release wrote.
    #[error("has format {0}, and this Hooke reads format {FORMAT}; upgrade Hooke")]
    Newer(u32),
    /// It is of other work. The text says what differs.
    #[error("is of other work, since {0}; repeat the work as it was, or name another file")]
    Foreign(String),
}

/// Work that can be saved in a [`Checkpoint`], and can go on from there to the same bits.
pub trait Resumable {
    /// Adds its present to the checkpoint, in the place of any earlier one of its type.
    fn save_to(&self, checkpoint: &mut Checkpoint);

    /// Goes to the moment that was saved. It must have been set up as the saved one was.
    ///
    /// # Errors
    ///
    /// If the checkpoint is of other work. It is then left as it was.
    fn resume_from(&mut self, checkpoint: &Checkpoint) -> Result<(), CheckpointError>;
}

/// The saved state of some work, in named parts.
///
/// ```
/// use hooke_ode::{Checkpoint, Method, Resumable, Solver, from_array_fn};
///
/// let start = || {
///     let oscillator = from_array_fn(|_t, &[x, v]| [v, -x]);
///     Solver::new(Method::Dop853).start(oscillator, 0.0..10.0, &[1.0, 0.0])
/// };
/// let (mut first, mut checkpoint) = (start()?, Checkpoint::default());
/// first.advance_to(4.0)?;
/// first.save_to(&mut checkpoint);
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("saved");
/// checkpoint.write(&path)?;
///
/// let mut second = start()?;
/// second.resume_from(&Checkpoint::read(&path)?)?;
/// first.advance_to(10.0)?;
/// second.advance_to(10.0)?;
/// assert_eq!(second.state(), first.state());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Default)]
pub struct Checkpoint {
    parts: BTreeMap<String, StepperState>,
}

impl Checkpoint {
    /// Adds a value of your own, such as the rows that you have kept.
    pub fn insert(&mut self, name: &str, value: impl Serialize) {
        self.parts.insert(name.to_owned(), StepperState::new(value));
    }

    /// The value that was inserted under this name, which must have had the same type.
    ///
    /// # Errors
    ///
    /// If there is none, or it cannot be read as that type.
    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Result<T, CheckpointError> {
        let lacking = || CheckpointError::Foreign(format!("it holds no {name}"));
        let part = self.parts.get(name).ok_or_else(lacking)?;
        part.try_get().ok_or(CheckpointError::Damaged)
    }

    /// Reads a checkpoint's file.
    ///
    /// # Errors
    ///
    /// If it cannot be read, or is not a whole checkpoint of a format that this release knows.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, CheckpointError> {
        let (mut file, mut bytes) = (File::open(path)?, Vec::new());
        // Another kind of file may be huge, or endless.
        (Read::by_ref(&mut file).take(SIGNATURE.len() as u64)).read_to_end(&mut bytes)?;
        if bytes == SIGNATURE {
            file.read_to_end(&mut bytes)?;
        }
        Self::from_bytes(&bytes)
    }

    /// Writes it to the path with `.partial` added, waits for the disk, and renames that. So the
    /// path holds the earlier checkpoint or this one, whenever the process is killed.
    ///
    /// # Errors
    ///
    /// If writing fails. Any earlier checkpoint is then left as it was.
    pub fn write(&self, path: impl AsRef<Path>) -> io::Result<()> {
        // A link stays a link.
        let path = fs::canonicalize(&path).unwrap_or_else(|_| path.as_ref().to_owned());
        let partial = partial_path(&path);
        let write = |mut file: File| {
            file.write_all(&self.to_bytes())
                .and_then(|()| file.sync_all())
        };
        (File::create(&partial).and_then(write))
            .and_then(|()| fs::rename(&partial, path))
            .inspect_err(|_| drop(fs::remove_file(&partial)))
    }

    /// What its file holds.
    pub fn to_bytes(&self) -> Vec<u8> {
        let body = StepperState::new(&self.parts).0;
        let numbers = [FORMAT, crc32fast::hash(&body)].map(u32::to_le_bytes);
        [SIGNATURE, numbers.as_flattened(), &body].concat()
    }

    /// As [`read`](Self::read), from a file's bytes.
    ///
    /// # Errors
    ///
    /// As for `read`.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, CheckpointError> {
        let rest = (bytes.strip_prefix(SIGNATURE)).ok_or(CheckpointError::NotACheckpoint)?;
        let (format, rest) = rest.split_first_chunk().ok_or(CheckpointError::Damaged)?;
        let (checksum, body) = rest.split_first_chunk().ok_or(CheckpointError::Damaged)?;
        match u32::from_le_bytes(*format) {
            newer if newer > FORMAT => Err(CheckpointError::Newer(newer)),
            FORMAT if u32::from_le_bytes(*checksum) == crc32fast::hash(body) => {
                let parts = postcard::from_bytes(body).map_err(|_| CheckpointError::Damaged)?;
                Ok(Self { parts })
            }
            _ => Err(CheckpointError::Damaged),
        }
    }
}

/// Where a checkpoint is written before it takes its place.
pub fn partial_path(path: &Path) -> PathBuf {
    path.with_added_extension("partial")
}

/// What some work was set up with, as a checksum of each thing under its name.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Setup(BTreeMap<String, u32>);

impl Setup {
    pub fn with(mut self, name: &str, value: impl Serialize) -> Self {
        let checksum = crc32fast::hash(&StepperState::new(value).0);
        self.0.insert(name.to_owned(), checksum);
        self
    }

    /// Inserts the state of the work, as a part that only the same setup can load.
    pub fn save(&self, checkpoint: &mut Checkpoint, part: &str, state: impl Serialize) {
        checkpoint.insert(part, (self, StepperState::new(state)));
    }

    pub fn load<T: DeserializeOwned>(
        &self,
        checkpoint: &Checkpoint,
        part: &str,
    ) -> Result<T, CheckpointError> {
        let (Self(saved), state): (Self, StepperState) = checkpoint.get(part)?;
        let mut names = self.0.keys().chain(saved.keys());
        match names.find(|&name| self.0.get(name) != saved.get(name)) {
            Some(name) => Err(CheckpointError::Foreign(format!("{name:.80} differs"))),
            None => state.try_get().ok_or(CheckpointError::Damaged),
        }
    }
}
