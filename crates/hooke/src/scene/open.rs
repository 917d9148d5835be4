//! Finding the scene that a word names: a file, a built-in scene or a link.

use std::io::{self, ErrorKind, Read};
use std::path::Path;

use hooke_expr::spelling::did_you_mean;
use hooke_schema::text;

use super::{BuiltIn, Draft, Link, SceneError};

impl Draft {
    /// Reads a scene file or, if there is no such file, the built-in scene of that name, or the one
    /// scene of a [`Link`]. A file may hold a link.
    ///
    /// # Errors
    ///
    /// If there is neither, or the file cannot be read or is not TOML in UTF-8.
    pub fn open(file_or_name: impl AsRef<Path>) -> Result<Self, SceneError> {
        Self::only(Self::open_all(file_or_name)?)
    }

    /// The one among these.
    ///
    /// # Errors
    ///
    /// If they are several.
    pub fn only(drafts: Vec<Self>) -> Result<Self, SceneError> {
        let several = "this link holds several scenes, which only the lab can open";
        let only = <[Self; 1]>::try_from(drafts).map(|[only]| only);
        only.map_err(|_| SceneError::new(several.to_owned()))
    }

    /// Reads a scene, or a link's scenes, from a stream.
    ///
    /// # Errors
    ///
    /// As for [`open`](Self::open).
    pub fn read_all(name: &str, source: impl Read) -> Result<Vec<Self>, SceneError> {
        Self::decode_all(name, None, text::read_from(source))
    }

    /// As [`open`](Self::open), with all the scenes of a link.
    ///
    /// # Errors
    ///
    /// As for `open`.
    pub fn open_all(file_or_name: impl AsRef<Path>) -> Result<Vec<Self>, SceneError> {
        let path = file_or_name.as_ref();
        let name = path.display().to_string();
        if let Some(scene) = BuiltIn::named(&name).filter(|_| !path.is_file()) {
            Ok(vec![scene.draft()])
        } else if name.contains("#v=") && !path.is_file() {
            Ok(Link::parse(&name)?.drafts)
        } else {
            Self::decode_all(&name, Some(path), text::read(path))
        }
    }

    fn decode_all(
        name: &str,
        path: Option<&Path>,
        bytes: io::Result<Vec<u8>>,
    ) -> Result<Vec<Self>, SceneError> {
        let bytes = bytes.map_err(|error| match error.kind() {
            ErrorKind::NotFound if !name.contains(['.', '/', '\\']) => SceneError::new(format!(
                "no file or built-in scene is called `{name}`. {}`hooke scenes` lists the \
                 built-in ones.",
                did_you_mean(name, BuiltIn::ALL.iter().map(|scene| scene.name()))
            )),
            ErrorKind::FileTooLarge => SceneError::new(format!(
                "{name} is not a scene: {error}. `hooke show pluck` prints one."
            )),
            _ => SceneError::unreadable(format!("cannot read {name}: {error}")),
        })?;
        Self::decode(name, path, &bytes, false)
            .map(|draft| vec![draft])
            .or_else(|error| {
                let text = text::decode(&bytes).0;
                let is_link = text
                    .split_whitespace()
                    .next()
                    .is_some_and(|word| word.contains("#v="));
                Ok(is_link.then(|| Link::parse(&text)).ok_or(error)??.drafts)
            })
    }

    /// Its file as it is now, with the keys that were set in this one set again.
    ///
    /// # Errors
    ///
    /// As for [`open`](Self::open).
    pub fn reopened(&self) -> Result<Self, SceneError> {
        let mut fresh = self.path().map_or_else(|| Ok(self.clone()), Self::open)?;
        fresh.take_changes_of(self);
        Ok(fresh)
    }
}
