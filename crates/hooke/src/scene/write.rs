//! A draft back to text, with its changes, and with the comments and layout that it was written in.

use hooke_schema::node::{Entry, Node, Value};
use toml_edit::{Array, DocumentMut, InlineTable, Item, TableLike};

use super::{Draft, Scene, SceneError};

impl Draft {
    /// The scene as TOML, with every change made since it was read. Its comments are kept.
    ///
    /// ```
    /// let mut draft = hooke::Draft::parse("[model]\nkind = 'string'\ntension = 1 # newtons\n")?;
    /// draft.set("model.tension", "4")?;
    /// assert_eq!(draft.to_toml()?, "[model]\nkind = 'string'\ntension = 4 # newtons\n");
    /// # Ok::<(), hooke::SceneError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the scene is wrong.
    pub fn to_toml(&self) -> Result<String, SceneError> {
        self.to_toml_as(&self.check()?)
    }

    /// `checked` is its scene.
    pub(crate) fn to_toml_as(&self, checked: &Scene) -> Result<String, SceneError> {
        let mut spelt = self.clone();
        for (path, node) in checked.spellings() {
            *spelt.node_mut(path)? = node.clone();
        }
        spelt.write()
    }

    pub(crate) fn write(&self) -> Result<String, SceneError> {
        let unreadable = |error: &dyn std::fmt::Display| {
            SceneError::new(format!("cannot rewrite {}: {error}", self.name()))
        };
        let mut document: DocumentMut = self.text().parse().map_err(|error| unreadable(&error))?;
        let written = Node::parse_document(self.text()).map_err(|error| unreadable(&error))?;
        if let (Value::Table(old), Value::Table(new)) = (&written.value, &self.root().value) {
            update_table(document.as_table_mut(), old, new, true);
        }
        Ok(document.to_string())
    }

    /// The keys that it has otherwise than `old`, each with its value, or none if it lacks it.
    pub(crate) fn changes_from(&self, old: &Self) -> Vec<(String, Option<String>)> {
        let mut changes = Vec::new();
        list_changes("", old.root(), self.root(), &mut changes);
        changes
    }
}

impl Scene {
    /// Its text, with its measured data in place of their files.
    pub(crate) fn with_data_inside(&self, text: &str) -> Result<String, SceneError> {
        if self.data_files().next().is_none() {
            return Ok(text.to_owned());
        }
        let mut draft = Draft::parse(text)?;
        for file in self.data_files() {
            draft.unset(&format!("{}.file", file.key))?;
            for (name, values) in [("x", &file.x), ("y", &file.y)] {
                let items = values.iter().map(|&value| Node::new(Value::Number(value)));
                *draft.node_mut(&format!("{}.{name}", file.key))? =
                    Node::new(Value::List(items.collect()));
            }
        }
        draft.write()
    }
}

fn list_changes(key: &str, old: &Node, new: &Node, changes: &mut Vec<(String, Option<String>)>) {
    fn entries(node: &Node) -> &[Entry] {
        match &node.value {
            Value::Table(entries) => entries,
            _ => &[],
        }
    }
    static ABSENT: Node = Node::ABSENT;
    let within = |name: &str| [key, name].join(if key.is_empty() { "" } else { "." });
    match (&old.value, &new.value) {
        _ if old.says_the_same_as(new) => {}
        (Value::List(old), Value::List(new)) if old.len() == new.len() => {
            for (index, (old, new)) in old.iter().zip(new).enumerate() {
                list_changes(&within(&index.to_string()), old, new, changes);
            }
        }
        (Value::Table(_) | Value::Absent, Value::Table(now)) => {
            let lost = entries(old)
                .iter()
                .filter(|entry| find(now, &entry.name).is_none());
            let lost = lost.filter(|entry| !entry.node.is_absent());
            changes.extend(lost.map(|entry| (within(&entry.name), None)));
            for Entry { name, node, .. } in now.iter().filter(|entry| !entry.node.is_absent()) {
                let former = find(entries(old), name).unwrap_or(&ABSENT);
                list_changes(&within(name), former, node, changes);
            }
        }
        _ => {
            let lost = entries(old).iter().filter(|entry| !entry.name.is_empty());
            changes.extend(lost.map(|entry| (within(&entry.name), None)));
            let value = (!new.is_absent()).then(|| inline(new).to_string());
            changes.push((key.to_owned(), value));
        }
    }
}

fn find<'a>(entries: &'a [Entry], name: &str) -> Option<&'a Node> {
    entries
        .iter()
        .find(|entry| entry.name == name)
        .map(|entry| &entry.node)
        .filter(|node| !node.is_absent())
}

fn update_table(table: &mut dyn TableLike, old: &[Entry], new: &[Entry], is_root: bool) {
    old.iter()
        .filter(|entry| find(new, &entry.name).is_none())
        .for_each(|entry| drop(table.remove(&entry.name)));
    for Entry { name, node, .. } in new.iter().filter(|entry| !entry.node.is_absent()) {
        match table.get_mut(name).zip(find(old, name)) {
            Some((item, old)) => update(item, old, node),
            None if is_root => drop(table.insert(name, as_sections(node))),
            None => drop(table.insert(name, Item::Value(inline(node)))),
        }
    }
}

fn update(item: &mut Item, old: &Node, new: &Node) {
    match (&old.value, &new.value) {
        _ if old.says_the_same_as(new) => {}
        // The order of a table's names is that of a typed model's state, so one that was set whole
        // is replaced.
        (Value::Table(old), Value::Table(entries)) if new.origin.is_some() => {
            if let Some(table) = item.as_table_like_mut() {
                update_table(table, old, entries, false);
            }
            item.as_inline_table_mut()
                .filter(|_| {
                    old.len() != entries.len() || entries.iter().any(|own| own.node.is_absent())
                })
                .into_iter()
                .for_each(tidy);
        }
        (Value::List(old), Value::List(new))
            if old.len() <= new.len() && item.is_array_of_tables() =>
        {
            for (index, node) in new.iter().enumerate() {
                match (item.get_mut(index), as_sections(node)) {
                    (Some(item), _) => update(item, &old[index], node),
                    (None, Item::Table(table)) => item
                        .as_array_of_tables_mut()
                        .into_iter()
                        .for_each(|all| all.push(table.clone())),
                    _ => {}
                }
            }
        }
        (Value::List(old), Value::List(new)) if old.len() == new.len() => {
            for (index, (old, new)) in old.iter().zip(new).enumerate() {
                item.get_mut(index)
                    .into_iter()
                    .for_each(|item| update(item, old, new));
            }
        }
        _ => match item {
            Item::Value(value) => {
                let decor = value.decor().clone();
                *value = inline(new);
                *value.decor_mut() = decor;
            }
            Item::Table(table) => {
                let (decor, position) = (table.decor().clone(), table.position());
                *item = as_sections(new);
                if let Item::Table(table) = item {
                    *table.decor_mut() = decor;
                    table.set_position(position);
                }
            }
            _ => *item = as_sections(new),
        },
    }
}

/// Evens out the spaces, unless there are comments among them.
fn tidy(table: &mut InlineTable) {
    if !table
        .to_string()
        .trim_start()
        .lines()
        .rev()
        .skip(1)
        .any(|line| line.contains('#'))
    {
        table.fmt();
    }
}

/// A table as `[name]`, and a list of them as `[[name]]`.
fn as_sections(node: &Node) -> Item {
    let item = Item::Value(inline(node));
    let item = item.into_table().map_or_else(|item| item, Item::Table);
    item.into_array_of_tables()
        .map_or_else(|item| item, Item::ArrayOfTables)
}

pub(super) fn inline(node: &Node) -> toml_edit::Value {
    match &node.value {
        Value::Number(x)
            if x.fract() == 0.0 && x.abs() < 1e9 && (*x != 0.0 || x.is_sign_positive()) =>
        {
            (*x as i64).into()
        }
        Value::Number(x) => format!("{x:?}").parse().unwrap_or_else(|_| (*x).into()),
        Value::Flag(flag) => (*flag).into(),
        Value::Text(text) => text.into(),
        Value::List(items) => Array::from_iter(items.iter().map(inline)).into(),
        Value::Table(entries) => {
            let present = entries.iter().filter(|entry| !entry.node.is_absent());
            InlineTable::from_iter(present.map(|entry| (entry.name.as_str(), inline(&entry.node))))
                .into()
        }
        // Reading has spelt out every list that was set in part, so these stand only in what
        // nothing reads.
        Value::Patched(base, _) => inline(base),
        Value::Absent => Array::new().into(),
    }
}
