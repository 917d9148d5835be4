//! A scene as a tree of values, each of which remembers where it was written.

use std::ops::Range;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::format::exact;

/// The bytes of the scene's text that a value came from; none if it was set afterwards.
pub type Origin = Option<Range<usize>>;

/// The key under which a word is kept when keys are set inside it, as `left = "sine"` is by
/// `left.frequency`.
pub const FORMER_WORD: &str = "";

#[derive(Clone, Debug)]
pub struct Node {
    pub value: Value,
    pub origin: Origin,
}

#[derive(Clone, Debug)]
pub enum Value {
    Absent,
    Number(f64),
    Flag(bool),
    Text(String),
    List(Vec<Node>),
    Table(Vec<Entry>),
    /// A list given as one number, or not at all, of which some items were then set.
    Patched(Box<Node>, Vec<(usize, Node)>),
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub name: String,
    pub origin: Origin,
    pub node: Node,
}

impl Node {
    pub const ABSENT: Self = Self::new(Value::Absent);

    pub const fn new(value: Value) -> Self {
        Self {
            value,
            origin: None,
        }
    }

    pub fn parse_document(text: &str) -> Result<Self, toml::de::Error> {
        Ok(Self::new(Self::table(
            DeTable::parse(text)?.into_inner(),
            true,
        )))
    }

    /// A TOML value, or else the text as it stands, so that `rk4` and `1/60` need no quotes.
    pub fn parse_value(text: &str) -> Self {
        match DeValue::parse(text.trim()) {
            Ok(value) => Self::convert(value, false),
            Err(_) => Self::new(Value::Text(text.trim().to_owned())),
        }
    }

    fn table(table: DeTable, keeps_origin: bool) -> Value {
        let entries = table.into_iter().map(|(name, value)| Entry {
            origin: keeps_origin.then(|| name.span()),
            name: name.into_inner().into_owned(),
            node: Self::convert(value, keeps_origin),
        });
        Value::Table(entries.collect())
    }

    fn convert(value: Spanned<DeValue>, keeps_origin: bool) -> Self {
        let origin = keeps_origin.then(|| value.span());
        let value = match value.into_inner() {
            DeValue::String(text) => Value::Text(text.into_owned()),
            DeValue::Integer(n) if n.radix() == 10 => {
                Value::Number(n.as_str().parse().unwrap_or(f64::NAN))
            }
            DeValue::Integer(n) => Value::Number(
                u128::from_str_radix(n.as_str(), n.radix()).map_or(f64::NAN, |n| n as f64),
            ),
            DeValue::Float(x) => Value::Number(x.as_str().parse().unwrap_or(f64::NAN)),
            DeValue::Boolean(flag) => Value::Flag(flag),
            DeValue::Datetime(date) => Value::Text(date.to_string()),
            DeValue::Array(items) => Value::List(
                items
                    .into_iter()
                    .map(|x| Self::convert(x, keeps_origin))
                    .collect(),
            ),
            DeValue::Table(table) => Self::table(table, keeps_origin),
        };
        Self { value, origin }
    }

    pub fn is_absent(&self) -> bool {
        matches!(self.value, Value::Absent)
    }

    /// Whether all of it stands in the scene's text, and nothing was set afterwards.
    pub fn is_as_written(&self) -> bool {
        self.origin.is_some()
            && match &self.value {
                Value::List(items) => items.iter().all(Self::is_as_written),
                Value::Table(entries) => entries.iter().all(|entry| entry.node.is_as_written()),
                _ => true,
            }
    }

    /// Sets what was set in `other` after that was read, as far as it fits.
    pub fn take_changes_of(&mut self, other: &Self) {
        let children: Vec<(String, &Self)> = match &other.value {
            Value::Table(entries)
                if other.origin.is_some() || matches!(self.value, Value::Table(_)) =>
            {
                entries
                    .iter()
                    .map(|entry| (entry.name.clone(), &entry.node))
                    .collect()
            }
            Value::List(items) if other.origin.is_some() => (0..)
                .zip(items)
                .map(|(index, item)| (format!("{index}"), item))
                .collect(),
            Value::Patched(_, patches) => patches
                .iter()
                .map(|(index, item)| (index.to_string(), item))
                .collect(),
            _ if other.origin.is_none() => return self.clone_from(other),
            _ => return,
        };
        for (name, child) in children
            .into_iter()
            .filter(|(_, child)| !child.is_as_written())
        {
            self.child_mut(&name)
                .into_iter()
                .for_each(|own| own.take_changes_of(child));
        }
    }

    /// Whether both have the same values, wherever those were written.
    pub fn says_the_same_as(&self, other: &Self) -> bool {
        match (&self.value, &other.value) {
            (Value::Absent, Value::Absent) => true,
            (Value::Number(a), Value::Number(b)) => a.to_bits() == b.to_bits(),
            (Value::Flag(a), Value::Flag(b)) => a == b,
            (Value::Text(a), Value::Text(b)) => a == b,
            (Value::List(a), Value::List(b)) => {
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.says_the_same_as(b))
            }
            (Value::Table(a), Value::Table(b)) => {
                a.len() == b.len()
                    && a.iter()
                        .zip(b)
                        .all(|(a, b)| a.name == b.name && a.node.says_the_same_as(&b.node))
            }
            _ => false,
        }
    }

    /// The child called `name`, or at the index that `name` spells. It is made if it is not there.
    pub fn child_mut(&mut self, name: &str) -> Result<&mut Self, String> {
        let index = name.parse::<usize>().ok();
        match (&self.value, index) {
            (Value::Absent | Value::Number(_) | Value::Text(_), Some(_)) => {
                let base = std::mem::replace(self, Self::ABSENT);
                self.value = Value::Patched(Box::new(base), Vec::new());
            }
            (Value::Absent, None) => self.value = Value::Table(Vec::new()),
            (Value::Text(_), None) => {
                let node = std::mem::replace(self, Self::ABSENT);
                self.value = Value::Table(vec![Entry {
                    name: FORMER_WORD.to_owned(),
                    origin: None,
                    node,
                }]);
            }
            _ => {}
        }
        match (&mut self.value, index) {
            (Value::Table(entries), _) => {
                let place = entries
                    .iter()
                    .position(|entry| entry.name == name)
                    .unwrap_or_else(|| {
                        entries.push(Entry {
                            name: name.to_owned(),
                            origin: None,
                            node: Self::ABSENT,
                        });
                        entries.len() - 1
                    });
                Ok(&mut entries[place].node)
            }
            (Value::List(items), Some(index)) => {
                let length = items.len();
                items.get_mut(index).ok_or_else(|| out_of_range(length))
            }
            (Value::Patched(_, patches), Some(index)) => {
                let place = patches
                    .iter()
                    .position(|patch| patch.0 == index)
                    .unwrap_or_else(|| {
                        patches.push((index, Self::ABSENT));
                        patches.len() - 1
                    });
                Ok(&mut patches[place].1)
            }
            (Value::List(_) | Value::Patched(..), None) => Err(format!(
                "is inside a list, so an index from 0 must stand in place of `{name}`"
            )),
            _ => Err("is inside a plain value, which has no parts".to_owned()),
        }
    }

    /// What it is, for a message.
    pub fn describe(&self) -> String {
        match &self.value {
            Value::Absent => "missing".to_owned(),
            Value::Number(x) => exact(*x),
            Value::Flag(flag) => flag.to_string(),
            Value::Text(text) => format!(
                "\"{:.40}\"",
                text.escape_debug().take(40).collect::<String>()
            ),
            Value::List(_) | Value::Patched(..) => "a list".to_owned(),
            Value::Table(_) => "a table".to_owned(),
        }
    }
}

pub fn out_of_range(length: usize) -> String {
    format!("is past the end of a list of {length}; indices start at 0")
}
