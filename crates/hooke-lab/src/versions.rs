//! The texts that a scene has had, to go back to.

use std::collections::VecDeque;

const MOST_KEPT: usize = 200;
const MOST_BYTES: usize = 64 << 20;

#[derive(Default)]
pub struct Versions {
    /// None for a file that could not be read as a scene.
    present: Option<String>,
    earlier: VecDeque<String>,
    later: Vec<String>,
    /// As it was opened or last saved.
    saved: Option<String>,
    original: String,
}

impl Versions {
    pub fn new(text: String, is_saved: bool) -> Self {
        Self {
            saved: is_saved.then(|| text.clone()),
            original: text.clone(),
            present: Some(text),
            ..Self::default()
        }
    }

    pub fn text(&self) -> &str {
        self.present.as_deref().unwrap_or_default()
    }

    /// The text that the changes were made to.
    pub fn first(&self) -> &str {
        self.saved
            .as_ref()
            .or(self.earlier.front())
            .map_or(self.text(), String::as_str)
    }

    /// For one that was changed before it was opened.
    pub fn with_original(self, original: Option<&str>) -> Self {
        let Some(original) = original.map(str::to_owned) else {
            return self;
        };
        Self {
            saved: Some(original.clone()),
            original,
            ..self
        }
    }

    /// None while the text is that.
    pub fn original(&self) -> Option<&str> {
        Some(&*self.original).filter(|own| *own != self.text())
    }

    pub fn is_unread(&self) -> bool {
        self.present.is_none()
    }

    pub fn is_changed(&self) -> bool {
        self.present != self.saved
    }

    pub fn note_saved(&mut self) {
        self.saved.clone_from(&self.present);
    }

    pub fn can_undo(&self) -> bool {
        !self.earlier.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.later.is_empty()
    }

    /// Returns whether the text is new.
    pub fn record(&mut self, text: String) -> bool {
        if self.present.as_ref() == Some(&text) {
            return false;
        }
        self.earlier.extend(self.present.replace(text));
        self.later.clear();
        while self.earlier.len() > MOST_KEPT
            || (self.earlier.len() > 1
                && self.earlier.iter().map(String::len).sum::<usize>() > MOST_BYTES)
        {
            self.earlier.pop_front();
        }
        true
    }

    /// Returns the text that is then the present one.
    pub fn undo(&mut self) -> Option<&str> {
        let text = self.earlier.pop_back()?;
        self.later.extend(self.present.replace(text));
        self.present.as_deref()
    }

    pub fn redo(&mut self) -> Option<&str> {
        let text = self.later.pop()?;
        self.earlier.extend(self.present.replace(text));
        self.present.as_deref()
    }
}
