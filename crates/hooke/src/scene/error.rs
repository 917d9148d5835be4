//! Mistakes in a scene, shown where they stand.

use std::fmt;
use std::ops::Range;

use hooke_schema::Fault;
use hooke_schema::node::Origin;

/// Why a scene was refused. Its text names the key, shows the line and says what is allowed.
#[derive(Clone, Debug)]
pub struct SceneError(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    key: Option<String>,
    message: String,
    excerpt: Option<Excerpt>,
    origin: Origin,
    place: Option<Range<usize>>,
    is_unreadable: bool,
}

#[derive(Clone, Debug)]
struct Excerpt {
    file: String,
    line: usize,
    column: usize,
    text: String,
    marked: Range<usize>,
}

impl SceneError {
    pub(crate) fn new(message: String) -> Self {
        Self(Box::new(Details {
            key: None,
            message,
            excerpt: None,
            origin: None,
            place: None,
            is_unreadable: false,
        }))
    }

    pub(crate) fn unreadable(message: String) -> Self {
        let mut error = Self::new(message);
        error.0.is_unreadable = true;
        error
    }

    pub(crate) fn of_key(key: &str, complaint: &str) -> Self {
        let mut error = Self::new(format!("{key:.200} {complaint}"));
        error.0.key = Some(key.to_owned());
        error
    }

    pub(crate) fn at(mut self, file: &str, text: &str, origin: Origin) -> Self {
        self.0.excerpt = origin.clone().map(|bytes| Excerpt::new(file, text, bytes));
        self.0.origin = origin;
        self
    }

    pub(crate) fn of_fault(
        Fault {
            key,
            complaint,
            origin,
            place,
        }: Fault,
        file: &str,
        text: &str,
    ) -> Self {
        let narrowed = origin
            .as_ref()
            .zip(place.as_ref())
            .and_then(|(string, place)| within(text, string, place));
        let mut error = Self::of_key(&key, &complaint).at(file, text, narrowed.or(origin));
        error.0.place = place;
        error
    }

    /// The characters at fault within the key's expression.
    pub fn place(&self) -> Option<Range<usize>> {
        self.0.place.clone()
    }

    /// The bytes at fault in the scene's text.
    pub fn origin(&self) -> Origin {
        self.0.origin.clone()
    }

    pub(crate) fn with_note(mut self, note: &str) -> Self {
        self.0.message.push_str(note);
        self
    }

    /// The key at fault, in full, as `model.tension`.
    pub fn key(&self) -> Option<&str> {
        self.0.key.as_deref()
    }

    /// The line at fault, from 1.
    pub fn line(&self) -> Option<usize> {
        self.0.excerpt.as_ref().map(|excerpt| excerpt.line)
    }

    /// What is wrong, without the excerpt of the file.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Whether the file could not be read at all, so that nothing is known of the scene.
    pub fn is_unreadable(&self) -> bool {
        self.0.is_unreadable
    }
}

/// The bytes of some characters of a TOML string, unless an escape comes before them.
fn within(text: &str, string: &Range<usize>, characters: &Range<usize>) -> Origin {
    let written = text.get(string.clone())?;
    let is_long = written.starts_with("\"\"\"") || written.starts_with("'''");
    let opening = if is_long {
        3 + usize::from(written[3..].starts_with('\n'))
    } else {
        1
    };
    let content = written.get(opening..)?;
    let byte = |index: usize| {
        content
            .char_indices()
            .nth(index)
            .map_or(content.len(), |found| found.0)
    };
    let (first, bytes) = (
        string.start + opening,
        byte(characters.start)..byte(characters.end),
    );
    (!content[..bytes.start].contains('\\')).then_some(first + bytes.start..first + bytes.end)
}

impl Excerpt {
    fn new(file: &str, text: &str, bytes: Range<usize>) -> Self {
        const BEFORE: usize = 60;
        const WIDTH: usize = 100;
        let start = text.floor_char_boundary(bytes.start);
        let line_start = text[..start].rfind('\n').map_or(0, |newline| newline + 1);
        let column = text[line_start..start].chars().count();
        let skipped = column.saturating_sub(BEFORE);
        let line = text[line_start..]
            .lines()
            .next()
            .unwrap_or_default()
            .chars()
            .skip(skipped)
            .take(WIDTH);
        let shown: String = line.map(|c| if c.is_control() { ' ' } else { c }).collect();
        let first = column - skipped;
        let length = text[start..text.floor_char_boundary(bytes.end).max(start)]
            .chars()
            .count();
        Self {
            file: file.to_owned(),
            line: text[..start].matches('\n').count() + 1,
            column: column + 1,
            marked: first..(first + length).min(shown.chars().count()).max(first + 1),
            text: shown,
        }
    }
}

impl fmt::Display for SceneError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())?;
        let Some(Excerpt {
            file,
            line,
            column,
            text,
            marked,
        }) = &self.0.excerpt
        else {
            return Ok(());
        };
        let margin = " ".repeat(line.to_string().len());
        let (indent, carets) = (" ".repeat(marked.start), "^".repeat(marked.len()));
        write!(
            f,
            "\n{margin}--> {file}:{line}:{column}\n{line} | {text}\n{margin} | {indent}{carets}"
        )
    }
}

impl std::error::Error for SceneError {}
