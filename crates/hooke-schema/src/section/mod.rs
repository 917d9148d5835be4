//! Reading the values of one table, as their keys declare them.

pub mod curve;
mod numbers;

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use hooke_expr::ExpressionError;
use hooke_expr::spelling::suggest;

use crate::Attachments;
use crate::key::{Control, Fallback, Form, Key, Setting, Variant};
use crate::memo::Memo;
use crate::node::{Entry, FORMER_WORD, Node, Origin, Value, out_of_range};
use crate::{Checked, Fault, text};

static ABSENT: Node = Node::ABSENT;

/// What reading collects beside the values, for people. An ensemble's members do without.
#[derive(Clone, Debug, Default)]
pub struct Remarks {
    pub warnings: Vec<String>,
    pub notes: Vec<String>,
    pub controls: Vec<Control>,
    /// For the keys that were set in part, what TOML says the same.
    pub spellings: Vec<(String, Node)>,
}

#[derive(Clone, Copy)]
pub struct Section<'a> {
    parent: Option<&'a Section<'a>>,
    name: &'a str,
    index: Option<usize>,
    entries: &'a [Entry],
    origin: &'a Origin,
    remarks: Option<&'a RefCell<Remarks>>,
    /// The scene's own file, beside which the files that it names are looked for.
    source: Option<&'a Path>,
    /// Whether it came from someone else, and so may not read this machine's files.
    is_received: bool,
    /// What it may read instead.
    attachments: Option<&'a Attachments>,
    pub memo: Option<&'a Memo>,
}

impl<'a> Section<'a> {
    pub fn root(node: &'a Node, remarks: Option<&'a RefCell<Remarks>>) -> Self {
        let entries = if let Value::Table(entries) = &node.value {
            &entries[..]
        } else {
            &[]
        };
        Self {
            parent: None,
            name: "",
            index: None,
            entries,
            origin: &node.origin,
            remarks,
            source: None,
            is_received: false,
            attachments: None,
            memo: None,
        }
    }

    pub fn with_attachments(self, attachments: Option<&'a Attachments>) -> Self {
        Self {
            attachments,
            ..self
        }
    }

    pub fn of_draft(self, source: Option<&'a Path>, is_received: bool, memo: &'a Memo) -> Self {
        Self {
            source,
            is_received,
            memo: Some(memo),
            ..self
        }
    }

    /// The whole scene.
    pub fn top(&self) -> &Self {
        self.parent.map_or(self, Section::top)
    }

    /// The same, for reading a key a second time without remarks.
    pub fn quietly(self) -> Self {
        Self {
            remarks: None,
            ..self
        }
    }

    pub fn path(&self, name: &str) -> String {
        let Some(parent) = self.parent else {
            return name.to_owned();
        };
        let index = self
            .index
            .map(|index| format!(".{index}"))
            .unwrap_or_default();
        format!("{}{index}.{name}", parent.path(self.name))
    }

    pub fn entries(&self) -> &'a [Entry] {
        self.entries
    }

    /// The entries that have not been taken out.
    pub fn present(&self) -> impl Iterator<Item = &'a Entry> + use<'a> {
        self.entries.iter().filter(|entry| !entry.node.is_absent())
    }

    /// If not, nobody will read what is offered.
    pub fn has_remarks(&self) -> bool {
        self.remarks.is_some()
    }

    pub fn node(&self, name: &str) -> &'a Node {
        self.entries
            .iter()
            .find(|entry| entry.name == name)
            .map_or(&ABSENT, |entry| &entry.node)
    }

    pub fn has(&self, key: &Key) -> bool {
        !self.node(key.name).is_absent()
    }

    pub fn fault<T>(&self, key: &Key, complaint: impl Into<String>) -> Checked<T> {
        self.fault_at(key.name, self.node(key.name), complaint.into())
    }

    pub fn fault_at<T>(&self, name: &str, node: &Node, complaint: String) -> Checked<T> {
        let origin = if node.is_absent() {
            self.origin
        } else {
            &node.origin
        };
        Err(Box::new(Fault {
            key: self.path(name),
            complaint,
            origin: origin.clone(),
            place: None,
        }))
    }

    /// A fault of an entry's name, and not of its value.
    pub fn fault_of_name<T>(&self, entry: &Entry, complaint: String) -> Checked<T> {
        let key = self.path(&entry.name.escape_debug().to_string());
        Err(Box::new(Fault {
            key,
            complaint,
            origin: entry.origin.clone(),
            place: None,
        }))
    }

    pub fn mistake<T>(
        &self,
        name: &str,
        node: &Node,
        ExpressionError { place, message }: ExpressionError,
    ) -> Checked<T> {
        let complaint = format!(
            "has a mistake at character {} of {}: {message}",
            place.start + 1,
            node.describe()
        );
        self.fault_at(name, node, complaint).map_err(|fault| {
            Box::new(Fault {
                place: Some(place),
                ..*fault
            })
        })
    }

    pub fn mismatch<T>(&self, key: &Key) -> Checked<T> {
        self.fault(
            key,
            format!(
                "must be {}, but is {}",
                key.expectation(),
                self.node(key.name).describe()
            ),
        )
    }

    pub fn warn(&self, warning: impl FnOnce() -> Option<String>) {
        if let Some(remarks) = self.remarks {
            remarks.borrow_mut().warnings.extend(warning());
        }
    }

    pub fn note(&self, note: impl FnOnce() -> Option<String>) {
        if let Some(remarks) = self.remarks {
            remarks.borrow_mut().notes.extend(note());
        }
    }

    /// Says that a key has no effect, if it is given.
    pub fn note_unused(&self, key: &Key, why: &str) {
        self.note(|| {
            self.has(key)
                .then(|| format!("{} has no effect: {why}.", self.path(key.name)))
        });
    }

    /// Checks the plain numbers among these keys and their tables, without making anything of them.
    pub fn check_numbers(&self, keys: &[&Key]) -> Checked<()> {
        keys.iter()
            .filter(|key| self.has(key))
            .try_for_each(|key| match key.form {
                Form::Number(_) if key.variables.is_empty() => self.optional_number(key).map(drop),
                Form::Table(inner) => self.table(key)?.check_numbers(inner),
                _ => Ok(()),
            })
    }

    #[inline(always)]
    fn offer(&self, key: &'static Key, index: Option<usize>, setting: Setting) {
        if self.has_remarks() && (key.slider.is_some() || matches!(setting, Setting::Choice(_))) {
            self.offer_control(|| Control {
                path: self.path(&item_name(key, index)),
                key,
                label: None,
                setting,
            });
        }
    }

    pub fn spell(&self, name: &str, value: impl FnOnce() -> Value) {
        if let Some(remarks) = self.remarks {
            remarks
                .borrow_mut()
                .spellings
                .push((self.path(name), Node::new(value())));
        }
    }

    pub fn offer_control(&self, control: impl FnOnce() -> Control) {
        if let Some(remarks) = self.remarks {
            remarks.borrow_mut().controls.push(control());
        }
    }

    /// Refuses every key but these, and `tag` if there is one.
    pub fn allow(&self, keys: &[&Key], tag: Option<&str>) -> Checked<()> {
        let is_known = |name: &str| {
            keys.iter().any(|key| key.name == name)
                || tag.is_some_and(|tag| name == tag || name == FORMER_WORD)
        };
        let Some(stray) = self
            .entries
            .iter()
            .find(|entry| !is_known(&entry.name) && !entry.node.is_absent())
        else {
            return Ok(());
        };
        let choices = suggest(
            &stray.name,
            tag.into_iter().chain(keys.iter().map(|key| key.name)),
        );
        self.fault_of_name(stray, format!("is not a key here. {choices}"))
    }

    fn child(&'a self, name: &'a str, index: Option<usize>, node: &'a Node) -> Section<'a> {
        Section {
            parent: Some(self),
            name,
            index,
            source: self.source,
            is_received: self.is_received,
            attachments: self.attachments,
            memo: self.memo,
            ..Self::root(node, self.remarks)
        }
    }

    /// A table, which is empty if it is absent.
    pub fn table(&'a self, key: &Key) -> Checked<Section<'a>> {
        let node = self.node(key.name);
        let table = self.child(key.name, None, node);
        if !matches!(node.value, Value::Table(_) | Value::Absent)
            || !table.node(FORMER_WORD).is_absent()
        {
            return self.mismatch(key);
        } else if let Form::Table(keys) = key.form {
            table.allow(keys, None)?;
        }
        Ok(table)
    }

    /// A table under a name of the user's.
    pub fn named_table(&'a self, entry: &'a Entry, keys: &[&Key]) -> Checked<Section<'a>> {
        if !matches!(entry.node.value, Value::Table(_)) {
            let complaint = format!("must be a table, but is {}", entry.node.describe());
            return self.fault_at(&entry.name, &entry.node, complaint);
        }
        let table = self.child(&entry.name, None, &entry.node);
        table.allow(keys, None).map(|()| table)
    }

    /// Refuses a list with more items.
    pub fn limit(&self, key: &Key, most: usize) -> Checked<()> {
        match self.list(key)?.len() {
            count if count > most => self.fault(
                key,
                format!("is a list of {count}, and may have at most {most}"),
            ),
            _ => Ok(()),
        }
    }

    pub fn tables(&'a self, key: &Key) -> Checked<Vec<Section<'a>>> {
        match key.form {
            Form::Tables(keys) => self.tables_of(key, keys),
            _ => self.mismatch(key),
        }
    }

    /// A list of tables that have these keys.
    pub fn tables_of(&'a self, key: &Key, keys: &[&Key]) -> Checked<Vec<Section<'a>>> {
        let read = |(index, node): (usize, &'a Node)| match &node.value {
            Value::Table(_) => {
                let table = self.child(key.name, Some(index), node);
                table.allow(keys, None).map(|()| table)
            }
            _ => self.mismatch(key),
        };
        self.list(key)?.iter().enumerate().map(read).collect()
    }

    /// A list, which is empty if it is absent.
    pub fn list(&self, key: &Key) -> Checked<&'a [Node]> {
        match &self.node(key.name).value {
            Value::Absent => Ok(&[]),
            Value::List(items) => Ok(items),
            Value::Patched(_, patches) => self.fault_at(
                &item_name(key, Some(patches[0].0)),
                &patches[0].1,
                out_of_range(0),
            ),
            _ => self.mismatch(key),
        }
    }

    /// The chosen variant's name, and the table of its keys.
    pub fn choice(&'a self, key: &'static Key) -> Checked<(&'static str, Section<'a>)> {
        let Form::Choice(tag, variants) = key.form else {
            return self.mismatch(key);
        };
        let node = self.node(key.name);
        let table = self.child(key.name, None, node);
        let names = || variants.iter().map(|variant| variant.name);
        let variant: &Variant = &variants[match &node.value {
            Value::Absent => 0,
            Value::Text(_) => self.word(key.name, names())?,
            Value::Table(_)
                if table.node(tag).is_absent() && !table.node(FORMER_WORD).is_absent() =>
            {
                table.word(FORMER_WORD, names())?
            }
            Value::Table(_)
                if table.node(tag).is_absent() && table.allow(variants[0].keys, None).is_ok() =>
            {
                0
            }
            Value::Table(_) => table.word(tag, names())?,
            _ => return self.mismatch(key),
        }];
        table.allow(variant.keys, Some(tag))?;
        if !table.node(FORMER_WORD).is_absent() {
            let named = Entry {
                name: tag.to_owned(),
                origin: None,
                node: Node::new(Value::Text(variant.name.to_owned())),
            };
            let others = table
                .present()
                .filter(|entry| ![tag, FORMER_WORD].contains(&&*entry.name))
                .cloned();
            self.spell(key.name, || {
                Value::Table([named].into_iter().chain(others).collect())
            });
        }
        self.offer(key, None, Setting::Choice(variant.name));
        Ok((variant.name, table))
    }

    /// Each table's variant, and its keys.
    pub fn choices(&'a self, key: &Key) -> Checked<Vec<(&'static str, Section<'a>)>> {
        let read = |(index, node): (usize, &'a Node)| match (&node.value, key.form) {
            (Value::Table(_), Form::Choices(tag, variants)) => {
                let table = self.child(key.name, Some(index), node);
                let variant =
                    &variants[table.word(tag, variants.iter().map(|variant| variant.name))?];
                table
                    .allow(variant.keys, Some(tag))
                    .map(|()| (variant.name, table))
            }
            _ => self.mismatch(key),
        };
        self.list(key)?.iter().enumerate().map(read).collect()
    }

    /// The path and the text of the file that a key names.
    pub fn file(&self, key: &Key) -> Checked<(PathBuf, String)> {
        if self.is_received || cfg!(target_family = "wasm") {
            let name = self.text(key)?.unwrap_or_default();
            return match self.attachments.map(|own| own.get(name)) {
                Some(Some(text)) => Ok((name.into(), text)),
                Some(None) => {
                    self.fault(key, format!("names {name:.200}; drop that file here too"))
                }
                None => self.fault(key, "names a file, which only a scene file can read"),
            };
        }
        let folder = self.source.and_then(Path::parent).unwrap_or(Path::new(""));
        let path = folder.join(self.text(key)?.unwrap_or_default());
        match text::read(&path) {
            // Its comments and names may be in any encoding.
            Ok(bytes) => Ok((path, text::decode(&bytes).0)),
            Err(why) => self.fault(
                key,
                format!("names {}, which cannot be read: {why}", path.display()),
            ),
        }
    }

    /// The place among `choices` of the word that stands under `name`, in any letter case.
    pub fn word(
        &self,
        name: &str,
        choices: impl Iterator<Item = &'static str> + Clone,
    ) -> Checked<usize> {
        let node = self.node(name);
        let typed = if let Value::Text(text) = &node.value {
            text.trim()
        } else {
            ""
        };
        match choices
            .clone()
            .position(|choice| choice.eq_ignore_ascii_case(typed))
        {
            Some(place) => Ok(place),
            None if node.is_absent() => {
                self.fault_at(name, node, format!("is missing. {}", suggest("", choices)))
            }
            None => self.fault_at(
                name,
                node,
                format!("cannot be {}. {}", node.describe(), suggest(typed, choices)),
            ),
        }
    }

    /// The place of a key's word among those that it declares. The first is the default, unless it
    /// is required.
    pub fn pick(&self, key: &Key) -> Checked<usize> {
        let Form::Word(words) = key.form else {
            return self.mismatch(key);
        };
        if self.has(key) || matches!(key.fallback, Fallback::Required) {
            self.word(key.name, words.iter().copied())
        } else {
            Ok(0)
        }
    }

    pub fn flag(&self, key: &Key) -> Checked<bool> {
        match self.node(key.name).value {
            Value::Absent => Ok(false),
            Value::Flag(flag) => Ok(flag),
            _ => self.mismatch(key),
        }
    }

    pub fn text(&self, key: &Key) -> Checked<Option<&'a str>> {
        match &self.node(key.name).value {
            Value::Absent if !matches!(key.fallback, Fallback::Required) => Ok(None),
            Value::Text(text) => Ok(Some(text)),
            _ => self.mismatch(key),
        }
    }
}

fn item_name(key: &Key, index: Option<usize>) -> String {
    index.map_or_else(
        || key.name.to_owned(),
        |index| format!("{}.{index}", key.name),
    )
}
