//! Finding the scene that a word names: a file, a built-in scene or a link.

use std::io::ErrorKind;
use std::path::Path;

use hooke_expr::spelling::did_you_mean;
use hooke_schema::text;

use super::{BuiltIn, Draft, Link, SceneError};

impl Draft {
    /// Reads a scene file or, if there is no such file, the built-in scene of that name, or the one
    /// scene of a [`Link`].
    ///
    /// # Errors
    ///
    /// If there is neither, or the file cannot be read or is not TOML in UTF-8.
    pub fn open(file_or_name: impl AsRef<Path>) -> Result<Self, SceneError> {
        let path = file_or_name.as_ref();
        let name = path.display().to_string();
        if let Some(scene) = BuiltIn::named(&name).filter(|_| !path.is_file()) {
            return Ok(scene.draft());
        } else if name.contains("#v=") && !path.is_file() {
            let several = |_| {
                SceneError::new(
                    "this link holds several scenes, which only the lab can open".to_owned(),
                )
            };
            return Link::parse(&name)?
                .drafts
                .try_into()
                .map(|[only]: [Self; 1]| only)
                .map_err(several);
        }
        let bytes = text::read(path).map_err(|error| match error.kind() {
            ErrorKind::NotFound if !name.contains(['.', '/', '\\']) => SceneError::new(format!(
                "no file or built-in scene is called `{name}`. {}`hooke scenes` lists the \
                 built-in ones.",
                did_you_mean(&name, BuiltIn::ALL.iter().map(|scene| scene.name()))
            )),
            ErrorKind::FileTooLarge => SceneError::new(format!(
                "{name} is not a scene: {error}. `hooke show pluck` prints one."
            )),
            _ => SceneError::unreadable(format!("cannot read {name}: {error}")),
        })?;
        Self::decode(&name, Some(path), &bytes, false)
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
