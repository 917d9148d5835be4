//! The `[[vary]]` tables, which make a scene an ensemble.

use std::cell::RefCell;

use hooke_schema::key::{Allowed, Form, Key};
use hooke_schema::node::{Entry, Node, Value};
use hooke_schema::{Checked, Remarks, Section};

use super::{Draft, Scene, SceneError};

const MOST_KEYS: usize = 100;
const MOST_MEMBERS: u64 = 1_000_000_000;

static KEY: Key = Key::new(
    "key",
    Form::Other("a key in quotes"),
    "The numeric key to vary, as `\"model.angles.0\"`.",
);
static FROM: Key = Key::number("from", Allowed::Finite, "", "The first value.");
static TO: Key = Key::number("to", Allowed::Finite, "", "The last value.");
static COUNT: Key = Key::number(
    "count",
    Allowed::Whole(1, MOST_MEMBERS),
    "",
    "How many values, both ends included.",
);
static SCALE: Key = Key::new(
    "scale",
    Form::Word(&["linear", "log"]),
    "Whether the values have even differences or even ratios.",
)
.or_else("linear");
static VALUES: Key = Key::new(
    "values",
    Form::Other("a list of numbers"),
    "The values themselves, in place of `from`, `to` and `count`.",
)
.or_else("none");
pub static VARY: Key = Key::new(
    "vary",
    Form::Tables(&[&KEY, &FROM, &TO, &COUNT, &SCALE, &VALUES]),
    "An ensemble over a numeric key. Several tables multiply, and the last varies fastest.",
);

/// One varied key.
#[derive(Clone, Debug)]
pub struct Axis {
    pub key: String,
    pub count: u64,
    pub is_log: bool,
    /// The first and last value, or else all of them.
    values: Vec<f64>,
}

impl Axis {
    /// Where the values are listed, that of the largest.
    pub fn place_of_largest(&self) -> u64 {
        let places = (0..).zip(&self.values);
        let largest = places.max_by(|a, b| a.1.total_cmp(b.1));
        largest.map_or(0, |(place, _)| (self.count - 1).min(place))
    }

    pub fn value(&self, index: u64) -> f64 {
        let last = self.count - 1;
        if self.values.len() as u64 == self.count || index == 0 {
            return self.values[index as usize];
        }
        let (from, to) = (self.values[0], self.values[1]);
        let (passed, steps) = (index as f64, last as f64);
        match (index == last, self.is_log) {
            (true, _) => to,
            (false, true) => {
                from.signum()
                    * 10.0_f64.powf(from.abs().log10() + (to / from).log10() * passed / steps)
            }
            (false, false) => from + (to - from) * passed / steps,
        }
    }

    fn read(table: &Section) -> Checked<Self> {
        let key = table.text(&KEY)?.unwrap_or_default().trim().to_owned();
        let is_log = table.pick(&SCALE)? == 1;
        if !["model.", "solver.", "run.", "event."]
            .iter()
            .any(|section| key.starts_with(section))
        {
            return table.fault(
                &KEY,
                format!("is `{key:.60}`, but must start with model., solver., run. or event."),
            );
        }
        if !table.has(&VALUES) {
            let (from, to, count) = (
                table.number(&FROM)?,
                table.number(&TO)?,
                table.number(&COUNT)? as u64,
            );
            if is_log && !((to / from).is_normal() && to / from > 0.0) {
                return table.fault(
                    &SCALE,
                    "is log, so `from` and `to` must have the same sign and not be 0",
                );
            }
            return Ok(Self {
                key,
                count,
                is_log,
                values: vec![from, to],
            });
        }
        let items = table.list(&VALUES)?;
        if let Some(other) = [&FROM, &TO, &COUNT]
            .into_iter()
            .find(|other| table.has(other))
        {
            return table.fault(other, "cannot stand beside `values`; give one or the other");
        } else if items.is_empty() {
            return table.fault(&VALUES, "is empty; give at least one value");
        }
        let values = items
            .iter()
            .enumerate()
            .map(|(index, item)| table.number_in(item, &VALUES, Some(index)));
        Ok(Self {
            key,
            count: items.len() as u64,
            is_log,
            values: values.collect::<Checked<_>>()?,
        })
    }
}

/// Whether one key is the other, or lies within it.
fn overlap(a: &str, b: &str) -> bool {
    a.split('.').zip(b.split('.')).all(|(a, b)| a == b)
}

pub(super) fn read(root: &Section) -> Checked<Vec<Axis>> {
    let mut axes: Vec<Axis> = Vec::new();
    let mut members = 1.0;
    root.limit(&VARY, MOST_KEYS)?;
    for table in root.tables(&VARY)? {
        let axis = Axis::read(&table)?;
        members *= axis.count as f64;
        if axes.iter().any(|earlier| overlap(&earlier.key, &axis.key)) {
            return table.fault(
                &KEY,
                format!("varies {}, or a part of it, a second time", axis.key),
            );
        } else if members > MOST_MEMBERS as f64 {
            let key = if table.has(&VALUES) { &VALUES } else { &COUNT };
            return table.fault(
                key,
                format!("makes {members:e} members, and an ensemble may have {MOST_MEMBERS:e}"),
            );
        }
        axes.push(axis);
    }
    Ok(axes)
}

impl Draft {
    /// A varied key need not be given, even if it is required. None if all are given.
    pub(super) fn check_with_first_values(&self) -> Option<Result<Scene, SceneError>> {
        let (mut first, mut remarks) = (self.clone(), Remarks::default());
        for axis in read(&self.section(None)).ok()? {
            let node = first.node_mut(&axis.key).ok()?;
            if node.is_absent() {
                *node = Node::new(Value::Number(axis.value(0)));
                remarks
                    .notes
                    .push(format!("{} has the first value of its [[vary]].", axis.key));
            }
        }
        (!remarks.notes.is_empty()).then(|| first.read(Some(&RefCell::new(remarks)), None))
    }

    /// Adds a `[[vary]]` table, in place of any over the same key. The values are read as by
    /// [`set`](Self::set).
    ///
    /// # Errors
    ///
    /// If the scene's `vary` is not a list.
    pub fn vary(&mut self, key: &str, from: &str, to: &str, count: &str) -> Result<(), SceneError> {
        let entry = |key: &Key, node| Entry {
            name: key.name.to_owned(),
            origin: None,
            node,
        };
        let table = Node::new(Value::Table(vec![
            entry(&KEY, Node::new(Value::Text(key.trim().to_owned()))),
            entry(&FROM, Node::parse_value(from)),
            entry(&TO, Node::parse_value(to)),
            entry(&COUNT, Node::parse_value(count)),
        ]));
        let is_same = |other: &&mut Node| match &Section::root(other, None).node(KEY.name).value {
            Value::Text(text) => text.trim() == key.trim(),
            _ => false,
        };
        match &mut self.node_mut(VARY.name)?.value {
            Value::List(tables) => match tables.iter_mut().find(is_same) {
                Some(earlier) => *earlier = table,
                None => tables.push(table),
            },
            absent @ Value::Absent => *absent = Value::List(vec![table]),
            _ => {
                return Err(SceneError::of_key(
                    VARY.name,
                    &format!("must be {}", VARY.expectation()),
                ));
            }
        }
        Ok(())
    }
}
