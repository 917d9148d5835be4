//! Reading the values of one table, as their keys declare them.

use std::cell::RefCell;
use std::f64::consts::TAU;
use std::path::{Path, PathBuf};

use super::error::{Checked, Fault};
use super::key::{Allowed, Control, Fallback, Form, Key, LARGEST, Setting, Variant};
use super::memo::Memo;
use super::node::{Entry, FORMER_WORD, Node, Origin, Value, out_of_range};
use crate::expression::{Expression, ExpressionError, Meaning};
use crate::words::{exact, suggest};

/// A list of at most this many parts gets a control for each.
const MOST_SEPARATE_CONTROLS: usize = 4;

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
    pub memo: Option<&'a Memo>,
}

impl<'a> Section<'a> {
    pub fn root(node: &'a Node, remarks: Option<&'a RefCell<Remarks>>) -> Self {
        let entries = if let Value::Table(entries) = &node.value { &entries[..] } else { &[] };
        Self {
            parent: None,
            name: "",
            index: None,
            entries,
            origin: &node.origin,
            remarks,
            source: None,
            is_received: false,
            memo: None,
        }
    }

    pub fn of_draft(self, source: Option<&'a Path>, is_received: bool, memo: &'a Memo) -> Self {
        Self { source, is_received, memo: Some(memo), ..self }
    }

    /// The whole scene.
    pub fn top(&self) -> &Self {
        self.parent.map_or(self, Section::top)
    }

    /// The same, for reading a key a second time without remarks.
    pub fn quietly(self) -> Self {
        Self { remarks: None, ..self }
    }

    pub fn path(&self, name: &str) -> String {
        let Some(parent) = self.parent else { return name.to_owned() };
        let index = self.index.map(|index| format!(".{index}")).unwrap_or_default();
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
        self.entries.iter().find(|entry| entry.name == name).map_or(&ABSENT, |entry| &entry.node)
    }

    pub fn has(&self, key: &Key) -> bool {
        !self.node(key.name).is_absent()
    }

    pub fn fault<T>(&self, key: &Key, complaint: impl Into<String>) -> Checked<T> {
        self.fault_at(key.name, self.node(key.name), complaint.into())
    }

    pub fn fault_at<T>(&self, name: &str, node: &Node, complaint: String) -> Checked<T> {
        let origin = if node.is_absent() { self.origin } else { &node.origin };
        Err(Box::new(Fault { key: self.path(name), complaint, origin: origin.clone(), place: None }))
    }

    /// A fault of an entry's name, and not of its value.
    pub fn fault_of_name<T>(&self, entry: &Entry, complaint: String) -> Checked<T> {
        let key = self.path(&entry.name.escape_debug().to_string());
        Err(Box::new(Fault { key, complaint, origin: entry.origin.clone(), place: None }))
    }

    pub fn mistake<T>(
        &self,
        name: &str,
        node: &Node,
        ExpressionError { place, message }: ExpressionError,
    ) -> Checked<T> {
        let complaint =
            format!("has a mistake at character {} of {}: {message}", place.start + 1, node.describe());
        self.fault_at(name, node, complaint).map_err(|fault| Box::new(Fault { place: Some(place), ..*fault }))
    }

    pub fn mismatch<T>(&self, key: &Key) -> Checked<T> {
        self.fault(key, format!("must be {}, but is {}", key.expectation(), self.node(key.name).describe()))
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

    fn offer(&self, key: &'static Key, index: Option<usize>, setting: Setting) {
        if key.slider.is_some() || matches!(setting, Setting::Choice(_)) {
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
            remarks.borrow_mut().spellings.push((self.path(name), Node::new(value())));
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
        let Some(stray) = self.entries.iter().find(|entry| !is_known(&entry.name) && !entry.node.is_absent())
        else {
            return Ok(());
        };
        let choices = suggest(&stray.name, tag.into_iter().chain(keys.iter().map(|key| key.name)));
        self.fault_of_name(stray, format!("is not a key here. {choices}"))
    }

    fn child(&'a self, key: &Key, index: Option<usize>, node: &'a Node) -> Section<'a> {
        Section {
            parent: Some(self),
            name: key.name,
            index,
            source: self.source,
            is_received: self.is_received,
            memo: self.memo,
            ..Self::root(node, self.remarks)
        }
    }

    /// A table, which is empty if it is absent.
    pub fn table(&'a self, key: &Key) -> Checked<Section<'a>> {
        let node = self.node(key.name);
        let table = self.child(key, None, node);
        if !matches!(node.value, Value::Table(_) | Value::Absent) || !table.node(FORMER_WORD).is_absent() {
            return self.mismatch(key);
        } else if let Form::Table(keys) = key.form {
            table.allow(keys, None)?;
        }
        Ok(table)
    }

    pub fn tables(&'a self, key: &Key) -> Checked<Vec<Section<'a>>> {
        let read = |(index, node): (usize, &'a Node)| match (&node.value, key.form) {
            (Value::Table(_), Form::Tables(keys)) => {
                let table = self.child(key, Some(index), node);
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
            Value::Patched(_, patches) => {
                self.fault_at(&item_name(key, Some(patches[0].0)), &patches[0].1, out_of_range(0))
            }
            _ => self.mismatch(key),
        }
    }

    /// The chosen variant's name, and the table of its keys.
    pub fn choice(&'a self, key: &'static Key) -> Checked<(&'static str, Section<'a>)> {
        let Form::Choice(tag, variants) = key.form else { return self.mismatch(key) };
        let node = self.node(key.name);
        let table = self.child(key, None, node);
        let names = || variants.iter().map(|variant| variant.name);
        let variant: &Variant = &variants[match &node.value {
            Value::Absent => 0,
            Value::Text(_) => self.word(key.name, names())?,
            Value::Table(_) if table.node(tag).is_absent() && !table.node(FORMER_WORD).is_absent() => {
                table.word(FORMER_WORD, names())?
            }
            Value::Table(_) if table.node(tag).is_absent() && table.allow(variants[0].keys, None).is_ok() => {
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
            let others = table.present().filter(|entry| ![tag, FORMER_WORD].contains(&&*entry.name)).cloned();
            self.spell(key.name, || Value::Table([named].into_iter().chain(others).collect()));
        }
        self.offer(key, None, Setting::Choice(variant.name));
        Ok((variant.name, table))
    }

    /// Each table's variant, and its keys.
    pub fn choices(&'a self, key: &Key) -> Checked<Vec<(&'static str, Section<'a>)>> {
        let read = |(index, node): (usize, &'a Node)| match (&node.value, key.form) {
            (Value::Table(_), Form::Choices(tag, variants)) => {
                let table = self.child(key, Some(index), node);
                let variant = &variants[table.word(tag, variants.iter().map(|variant| variant.name))?];
                table.allow(variant.keys, Some(tag)).map(|()| (variant.name, table))
            }
            _ => self.mismatch(key),
        };
        self.list(key)?.iter().enumerate().map(read).collect()
    }

    /// The path and the text of the file that a key names.
    pub fn file(&self, key: &Key) -> Checked<(PathBuf, String)> {
        if self.is_received || cfg!(target_family = "wasm") {
            return self.fault(key, "names a file, which only a scene file on the desktop can read");
        }
        let folder = self.source.and_then(Path::parent).unwrap_or(Path::new(""));
        let path = folder.join(self.text(key)?.unwrap_or_default());
        match super::text::read(&path) {
            Ok(text) => Ok((path, text)),
            Err(why) => self.fault(key, format!("names {}, which cannot be read: {why}", path.display())),
        }
    }

    /// The place among `choices` of the word that stands under `name`, in any letter case.
    pub fn word(&self, name: &str, choices: impl Iterator<Item = &'static str> + Clone) -> Checked<usize> {
        let node = self.node(name);
        let typed = if let Value::Text(text) = &node.value { text.trim() } else { "" };
        match choices.clone().position(|choice| choice.eq_ignore_ascii_case(typed)) {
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

    pub fn optional_number(&self, key: &Key) -> Checked<Option<f64>> {
        match (self.node(key.name), key.fallback) {
            (node, _) if !node.is_absent() => self.number_in(node, key, None).map(Some),
            (_, Fallback::Number(default)) => Ok(Some(default)),
            (_, Fallback::Described(_)) => Ok(None),
            (_, Fallback::Required) => self.mismatch(key),
        }
    }

    pub fn number(&self, key: &'static Key) -> Checked<f64> {
        let Some(value) = self.optional_number(key)? else { return self.mismatch(key) };
        self.offer(key, None, Setting::Number(value));
        Ok(value)
    }

    pub fn count(&self, key: &'static Key) -> Checked<usize> {
        self.number(key).map(|count| count as usize)
    }

    pub fn number_in(&self, node: &Node, key: &Key, index: Option<usize>) -> Checked<f64> {
        let refuse = |complaint| self.fault_at(&item_name(key, index), node, complaint);
        let value = match &node.value {
            Value::Number(value) => *value,
            Value::Text(text) if text.trim().eq_ignore_ascii_case("inf") => f64::INFINITY,
            Value::Text(text) => match Expression::evaluate_constant(text) {
                Ok(value) => value,
                Err(error) => return self.mistake(&item_name(key, index), node, error),
            },
            _ => return refuse(format!("must be {}, but is {}", key.allowed().describe(), node.describe())),
        };
        // An expression or an even spread of whole numbers can miss them by rounding.
        let is_nearly_whole = || (value - value.round()).abs() <= 1e-14 * value.abs();
        let value = if matches!(key.allowed(), Allowed::Whole(..)) && is_nearly_whole() {
            value.round()
        } else {
            value
        };
        if !key.allowed().admits(value) {
            let is_huge = value.abs() > LARGEST
                && !matches!(key.allowed(), Allowed::Whole(..) | Allowed::Between(..) | Allowed::Finite);
            let limit = if is_huge { format!(", no larger than {LARGEST:e}") } else { String::new() };
            return refuse(format!("must be {}{limit}, but is {}", key.allowed().describe(), exact(value)));
        }
        let is_first_warning = || self.remarks.is_some_and(|remarks| remarks.borrow().warnings.is_empty());
        if key.unit == "rad"
            && value.abs() > TAU
            && matches!(node.value, Value::Number(_))
            && is_first_warning()
        {
            let (path, value) = (self.path(&item_name(key, index)), exact(value));
            self.warn(|| {
                Some(format!(
                    "{path} is {value} radians, more than a turn. For degrees, write \"{value} deg\"."
                ))
            });
        }
        Ok(value)
    }

    pub fn is_list(&self, key: &Key) -> bool {
        matches!(self.node(key.name).value, Value::List(_))
    }

    /// How many parts a list speaks of: one, unless it is written out.
    pub fn parts(&self, key: &Key) -> usize {
        if let Value::List(items) = &self.node(key.name).value { items.len() } else { 1 }
    }

    /// Reads a value for each part into `out`. `parts` is the key that their number comes from, if any.
    pub fn per_part(&self, key: &'static Key, parts: Option<&Key>, out: &mut [f64]) -> Checked<()> {
        let node = self.node(key.name);
        let (base, patches) = match &node.value {
            Value::Patched(base, patches) => (&**base, &patches[..]),
            _ => (node, &[][..]),
        };
        match (&base.value, key.fallback) {
            (Value::List(items), _) if items.len() != out.len() => {
                let (given, wanted) = (items.len(), out.len());
                let Some(source) = parts.map(|parts| self.path(parts.name)) else {
                    return self.fault(key, format!("is a list of {given}, but must have {wanted} numbers"));
                };
                let cure = format!("Give {wanted}, or one number for all");
                return self
                    .fault(key, format!("is a list of {given}, but {source} calls for {wanted}. {cure}"));
            }
            (Value::List(items), _) => {
                for (index, (item, out)) in items.iter().zip(&mut *out).enumerate() {
                    *out = self.number_in(item, key, Some(index))?;
                }
            }
            (Value::Absent, Fallback::Number(default)) => out.fill(default),
            (Value::Absent, Fallback::Described(_)) if !patches.is_empty() => out.fill(0.0),
            (Value::Absent, _) => return self.mismatch(key),
            _ if matches!(key.form, Form::Vector) => return self.mismatch(key),
            _ => out.fill(self.number_in(base, key, None)?),
        }
        for (index, patch) in patches {
            if *index >= out.len() {
                return self.fault_at(&item_name(key, Some(*index)), patch, out_of_range(out.len()));
            }
            out[*index] = self.number_in(patch, key, Some(*index))?;
        }
        if !patches.is_empty() {
            self.spell(key.name, || {
                Value::List(out.iter().map(|&value| Node::new(Value::Number(value))).collect())
            });
        }
        if out.len() <= MOST_SEPARATE_CONTROLS {
            out.iter()
                .enumerate()
                .for_each(|(index, &value)| self.offer(key, Some(index), Setting::Number(value)));
        } else if !matches!(node.value, Value::List(_) | Value::Patched(..)) {
            self.offer(key, None, Setting::Number(out[0]));
        }
        Ok(())
    }

    pub fn expression(
        &self,
        name: &str,
        meaning: &dyn Fn(&str) -> Result<Meaning, String>,
    ) -> Checked<Expression> {
        self.expression_in(self.node(name), name, meaning)
    }

    pub fn expression_in(
        &self,
        node: &Node,
        name: &str,
        meaning: &dyn Fn(&str) -> Result<Meaning, String>,
    ) -> Checked<Expression> {
        match &node.value {
            Value::Number(value) if value.is_finite() => Ok(Expression::constant(*value)),
            Value::Text(text) => {
                Expression::parse(text, meaning).or_else(|error| self.mistake(name, node, error))
            }
            _ => self.fault_at(
                name,
                node,
                format!("must be an expression in quotes, but is {}", node.describe()),
            ),
        }
    }
}

fn item_name(key: &Key, index: Option<usize>) -> String {
    index.map_or_else(|| key.name.to_owned(), |index| format!("{}.{index}", key.name))
}
