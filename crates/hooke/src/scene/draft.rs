//! A scene before it is checked.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hooke_expr::Expression;
use hooke_schema::format::quoted;
use hooke_schema::key::Setting;
use hooke_schema::node::{Node, Value};
use hooke_schema::{Attachments, Fault, Memo, Remarks, Section, syntax, text};

use super::{Scene, SceneError};
use crate::memory;

const DEEPEST_KEY: usize = 16;
/// What the parser takes for each key or item.
const BYTES_FOR_A_VALUE: usize = 600;

/// A scene as it was written, in which keys can be changed before it is checked.
///
/// ```
/// let mut draft = hooke::Draft::open("pluck")?;
/// draft.set("solver.method", "verlet")?;
/// draft.set_number("model.tension", 4.0)?;
/// assert_eq!(draft.check()?.method(), hooke::Method::Verlet);
/// # Ok::<(), hooke::SceneError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Draft {
    source: Arc<Source>,
    root: Node,
    memo: Memo,
    /// What it reads in the place of files, if it can read none.
    pub(crate) attachments: Option<Attachments>,
    /// The texts of quantities that its scene works out beside those of `run.record`.
    pub(crate) watched: Arc<[String]>,
}

#[derive(Debug)]
struct Source {
    name: String,
    path: Option<PathBuf>,
    text: String,
    is_received: bool,
}

impl Draft {
    /// Reads a scene from the bytes of a file that someone else has sent. It can read no file of
    /// this machine.
    ///
    /// # Errors
    ///
    /// If the bytes are too many, are not UTF-8, or are not TOML.
    pub fn received(name: &str, bytes: &[u8]) -> Result<Self, SceneError> {
        text::check_size(bytes)
            .map_err(|error| SceneError::new(format!("{name} is not a scene: {error}")))?;
        Self::decode(name, None, bytes, true)
    }

    pub(super) fn decode(
        name: &str,
        path: Option<&Path>,
        bytes: &[u8],
        is_received: bool,
    ) -> Result<Self, SceneError> {
        let (text, damage) = text::decode(bytes);
        if let Some(place) = damage {
            let line = text[..place].matches('\n').count() + 1;
            let message = format!(
                "{name} is not text in UTF-8, at line {line}. If it is a scene, save it as UTF-8."
            );
            return Err(SceneError::new(message).at(name, &text, Some(place..place)));
        }
        Self::new(name, path, &text, is_received)
    }

    /// Reads a scene from TOML text.
    ///
    /// # Errors
    ///
    /// If the text is not TOML.
    pub fn parse(text: &str) -> Result<Self, SceneError> {
        Self::new("the scene", None, text, false)
    }

    /// The same scene's draft, with other text.
    ///
    /// # Errors
    ///
    /// If the text is not TOML.
    pub fn rewritten(&self, text: &str) -> Result<Self, SceneError> {
        Ok(Self {
            attachments: self.attachments.clone(),
            ..Self::new(self.name(), self.path(), text, self.source.is_received)?
        })
    }

    /// A scene that stands for a file until the file's own can be read. One without a path can
    /// read no file.
    pub(crate) fn placeholder(name: &str, path: Option<&Path>) -> Result<Self, SceneError> {
        let text = format!("title = {}\nmodel.kind = 'pendulum'\n", quoted(name));
        Self::new(name, path, &text, path.is_none())
    }

    /// Sets what was set in `other` after that was read, as far as it fits.
    pub(super) fn take_changes_of(&mut self, other: &Self) {
        self.root.take_changes_of(&other.root);
    }

    /// The text that it was read from, without the changes made since.
    pub fn text(&self) -> &str {
        &self.source.text
    }

    pub(super) fn root(&self) -> &Node {
        &self.root
    }

    pub(super) fn new(
        name: &str,
        path: Option<&Path>,
        text: &str,
        is_received: bool,
    ) -> Result<Self, SceneError> {
        let text = text::normalise(text);
        let values = text.bytes().filter(|byte| b",=[".contains(byte)).count();
        if let Some(lack) = memory::lack(values.saturating_mul(BYTES_FOR_A_VALUE)) {
            return Err(SceneError::new(format!(
                "reading {name} needs {lack}; where a list's values are all the same, give just one"
            )));
        }
        let root = syntax::parse(&text).map_err(|(cause, origin)| {
            SceneError::new(format!("{name} is not valid TOML: {cause}")).at(name, &text, origin)
        })?;
        if Section::root(&root, None).entries().is_empty() {
            return Err(SceneError::new(format!(
                "{name} is empty; `hooke show pluck` prints a scene to start from"
            )));
        }
        Ok(Self {
            source: Arc::new(Source {
                name: name.to_owned(),
                path: path.map(Path::to_owned),
                text,
                is_received,
            }),
            root,
            memo: Memo::default(),
            attachments: None,
            watched: Arc::default(),
        })
    }

    /// The file that it was read from, if any.
    pub fn path(&self) -> Option<&Path> {
        self.source.path.as_deref()
    }

    /// The name of its file, or of the built-in scene.
    pub fn name(&self) -> &str {
        &self.source.name
    }

    /// Sets a key such as `model.angles.1` to a TOML value. A word or an expression needs no
    /// quotes.
    ///
    /// # Errors
    ///
    /// If the key cannot lie in this scene, as past a list's end. The value is judged by
    /// [`check`](Self::check).
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), SceneError> {
        self.node_mut(key)
            .map(|node| *node = Node::parse_value(value))
    }

    /// As [`set`](Self::set), for a number.
    ///
    /// # Errors
    ///
    /// As for `set`.
    pub fn set_number(&mut self, key: &str, value: f64) -> Result<(), SceneError> {
        self.node_mut(key)
            .map(|node| *node = Node::new(Value::Number(value)))
    }

    /// Takes a key out, so that its default holds.
    ///
    /// # Errors
    ///
    /// As for [`set`](Self::set).
    pub fn unset(&mut self, key: &str) -> Result<(), SceneError> {
        self.node_mut(key).map(|node| *node = Node::ABSENT)
    }

    /// Adds a TOML value to the end of a list, which may be absent.
    pub(crate) fn append(&mut self, key: &str, value: &str) -> Result<(), SceneError> {
        let item = Node::parse_value(value);
        match &mut self.node_mut(key)?.value {
            Value::List(items) => items.push(item),
            absent @ Value::Absent => *absent = Value::List(vec![item]),
            _ => return Err(SceneError::of_key(key, "must be a list")),
        }
        Ok(())
    }

    /// As `unset`, but an item of a list leaves no gap, and the last of a table no empty one.
    pub(crate) fn remove(&mut self, key: &str) -> Result<(), SceneError> {
        if let Some((list, index)) = key.rsplit_once('.')
            && let Value::List(items) = &mut self.node_mut(list)?.value
            && let Some(index) = index.parse().ok().filter(|&index| index < items.len())
        {
            items.remove(index);
            return if items.is_empty() {
                self.unset(list)
            } else {
                Ok(())
            };
        }
        self.unset(key)?;
        if let Some((table, _)) = key.rsplit_once('.')
            && let Value::Table(entries) = &self.node_mut(table)?.value
            && entries.iter().all(|own| own.node.is_absent())
        {
            self.unset(table)?;
        }
        Ok(())
    }

    /// The number that a key has in its scene, given or by default.
    pub(crate) fn number(&self, scene: &Scene, key: &str) -> Option<f64> {
        let offered = scene.controls().iter().find(|control| control.path == key);
        if let Some(Setting::Number(value)) = offered.map(|control| &control.setting) {
            return Some(*value);
        }
        fn value_of(node: &Node) -> Option<f64> {
            match &node.value {
                Value::Number(value) => Some(*value),
                Value::Text(text) => Expression::evaluate_constant(text).ok(),
                Value::Patched(base, _) => value_of(base),
                _ => None,
            }
        }
        // One number may stand for a whole list.
        let list = key
            .rsplit_once('.')
            .filter(|parts| parts.1.parse::<usize>().is_ok());
        value_of(self.clone().node_mut(key).ok()?).or_else(|| self.number(scene, list?.0))
    }

    pub(super) fn node_mut(&mut self, key: &str) -> Result<&mut Node, SceneError> {
        let mut node = &mut self.root;
        for (depth, name) in key.split(['.']).map(str::trim_ascii).enumerate() {
            if name.is_empty() || depth == DEEPEST_KEY {
                return Err(SceneError::of_key(
                    key,
                    "is not a key; one looks like solver.dt or model.angles.0",
                ));
            }
            node = node
                .child_mut(name)
                .map_err(|complaint| SceneError::of_key(key, &complaint))?;
        }
        Ok(node)
    }

    /// Checks every key, and builds the scene.
    ///
    /// # Errors
    ///
    /// At the first mistake.
    pub fn check(&self) -> Result<Scene, SceneError> {
        self.read(Some(&RefCell::default()), None)
            .or_else(|error| self.check_with_varied_values(&[]).unwrap_or(Err(error)))
    }

    /// As `check`, with the model of another scene in place of its own.
    pub(crate) fn check_around(&self, lender: &Scene) -> Result<Scene, SceneError> {
        self.read(Some(&RefCell::default()), Some(lender))
    }

    /// As `check`, and much quicker, without what only people need: warnings, controls, title and
    /// view. `sibling` is a scene that differs from it only in its model, if one is at hand.
    pub(crate) fn check_quietly(&self, sibling: Option<&Scene>) -> Result<Scene, SceneError> {
        match sibling.map(|sibling| sibling.with_model_of(&self.section(None))) {
            Some(Ok(Some(scene))) => Ok(scene),
            _ => self.read(None, None),
        }
    }

    pub(super) fn section<'a>(&'a self, remarks: Option<&'a RefCell<Remarks>>) -> Section<'a> {
        Section::root(&self.root, remarks)
            .of_draft(self.path(), self.source.is_received, &self.memo)
            .with_attachments(self.attachments.as_ref())
    }

    pub(super) fn read(
        &self,
        remarks: Option<&RefCell<Remarks>>,
        lender: Option<&Scene>,
    ) -> Result<Scene, SceneError> {
        Scene::read(&self.section(remarks), remarks, lender, &self.watched)
            .map_err(|fault| self.explain(*fault))
    }

    pub(super) fn explain(&self, fault: Fault) -> SceneError {
        SceneError::of_fault(fault, self.name(), &self.source.text)
    }
}
