//! A scene's file: noticing that it has changed, and writing it back.

use std::path::Path;
use std::time::SystemTime;

use hooke::{Draft, SceneError, internal};

type Stamp = Option<(SystemTime, u64)>;

pub struct Document {
    /// As it was opened, with the changes made on the command line.
    opened: Draft,
    stamp: Stamp,
    /// The file's text when the lab last took it in.
    known: String,
}

fn stamp(path: &Path) -> Stamp {
    let metadata = std::fs::metadata(path).ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

impl Document {
    pub fn of(draft: &Draft) -> Option<Self> {
        Some(Self {
            stamp: stamp(draft.path()?),
            opened: draft.clone(),
            known: draft.text().to_owned(),
        })
    }

    /// For a file whose text is in the editor, since it has a mistake.
    pub fn of_unread(placeholder: &Draft, text: &str) -> Option<Self> {
        Some(Self {
            known: text.to_owned(),
            ..Self::of(placeholder)?
        })
    }

    /// The scene as the file now has it, if that has changed since the last look.
    pub fn poll(&mut self) -> Option<Result<Draft, SceneError>> {
        // An editor may take a file away for a moment while it saves it.
        let now = Some(stamp(self.opened.path()?)?);
        (std::mem::replace(&mut self.stamp, now) != now)
            .then(|| self.opened.reopened())
            .map(|reopened| {
                let draft = reopened?;
                draft.check()?;
                (self.opened, self.known) = (draft.clone(), draft.text().to_owned());
                Ok(draft)
            })
    }

    /// Its path, unless the file holds text that the lab has not taken in, and that saving would
    /// destroy.
    pub fn safe_path(&self) -> Option<&Path> {
        let is_known = |path: &&Path| {
            internal::read_file(path)
                .is_ok_and(|bytes| internal::decode_text(&bytes).0 == self.known)
        };
        self.opened.path().filter(is_known)
    }
}

/// Replaces a file in one move, so that a full disk leaves the old one whole.
#[cfg(not(target_family = "wasm"))]
pub fn write_whole(path: &Path, bytes: &[u8]) -> Result<(), String> {
    use std::io::Write;
    let write = || {
        let Ok(old) = std::fs::canonicalize(path) else {
            return std::fs::write(path, bytes);
        };
        let permissions = std::fs::OpenOptions::new()
            .write(true)
            .open(&old)?
            .metadata()?
            .permissions();
        let mut new = tempfile::NamedTempFile::new_in(old.parent().unwrap_or(&old))?;
        new.write_all(bytes)?;
        new.as_file().set_permissions(permissions)?;
        new.persist(old).map(drop).map_err(|error| error.error)
    };
    write().map_err(|error| format!("cannot write {}: {error}", path.display()))
}

#[cfg(target_family = "wasm")]
pub fn write_whole(_path: &Path, _bytes: &[u8]) -> Result<(), String> {
    Err("a page cannot write to a file".to_owned())
}
