//! The `[[vary]]` tables, which make a scene an ensemble.

use std::cell::RefCell;

use hooke_schema::key::{Allowed, Form, Key};
use hooke_schema::node::{Entry, Node, Value};
use hooke_schema::{Checked, Remarks, Section};

use super::axis::{self, Axis, MOST_MEMBERS, Spread};
use super::timing::{RUN, SEED};
use super::{Draft, Scene, SceneError};

const MOST_KEYS: usize = 100;
/// So many members are tried for the values of required keys that are only varied.
const MEMBERS_TRIED: u64 = 200;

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
    "How many values, both ends included. Random tables share theirs.",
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
static RANDOM: Key = Key::new(
    "random",
    Form::Word(&["uniform", "normal"]),
    "Draws the values: between `from` and `to`, or around `mean`.",
)
.or_else("none");
static MEAN: Key = Key::number("mean", Allowed::Finite, "", "Of normal values.");
static DEVIATION: Key = Key::number(
    "deviation",
    Allowed::NotNegative,
    "",
    "Their standard deviation.",
);
pub static VARY: Key = Key::new(
    "vary",
    Form::Tables(&[
        &KEY, &FROM, &TO, &COUNT, &SCALE, &VALUES, &RANDOM, &MEAN, &DEVIATION,
    ]),
    "An ensemble over a numeric key. Several tables multiply, and the last varies fastest. All \
     random ones are drawn together.",
);

fn refuse_any(table: &Section, keys: &[&Key], complaint: &str) -> Checked<()> {
    let stray = keys.iter().find(|key| table.has(key));
    stray.map_or(Ok(()), |key| table.fault(key, complaint))
}

fn read_ends(table: &Section, is_log: bool) -> Checked<[f64; 2]> {
    let (from, to) = (table.number(&FROM)?, table.number(&TO)?);
    if is_log && !((to / from).is_normal() && to / from > 0.0) {
        return table.fault(
            &SCALE,
            "is log, so `from` and `to` must have the same sign and not be 0",
        );
    }
    Ok([from, to])
}

fn read_values(table: &Section) -> Checked<Vec<f64>> {
    let (items, others) = (table.list(&VALUES)?, [&FROM, &TO, &COUNT, &RANDOM]);
    refuse_any(
        table,
        &others,
        "cannot stand beside `values`; give one or the other",
    )?;
    if items.is_empty() {
        return table.fault(&VALUES, "is empty; give at least one value");
    }
    let items = items.iter().enumerate();
    items
        .map(|(index, item)| table.number_in(item, &VALUES, Some(index)))
        .collect()
}

/// A random table has this seed and stream, and the count that the random tables share.
fn read_axis(table: &Section, source: [u64; 2], shared: Option<u64>) -> Checked<Axis> {
    let key = table.text(&KEY)?.unwrap_or_default().trim().to_owned();
    let is_log = table.pick(&SCALE)? == 1;
    if let Err(complaint) = axis::check_key(&key) {
        return table.fault(&KEY, complaint);
    }
    let is_normal = table.has(&RANDOM) && table.pick(&RANDOM)? == 1;
    if !is_normal {
        refuse_any(table, &[&MEAN, &DEVIATION], "needs random = \"normal\"")?;
    }
    if table.has(&VALUES) {
        let values = read_values(table)?;
        let count = values.len() as u64;
        return Ok(Axis::new(key, count, is_log, Spread::Listed(values.into())));
    }
    let spread = match (table.has(&RANDOM), is_normal) {
        (false, _) => Spread::Even(read_ends(table, is_log)?),
        (true, false) => Spread::Uniform(read_ends(table, is_log)?, source),
        (true, true) => {
            let complaint = "means nothing to random = \"normal\", which takes `mean` and \
                             `deviation`";
            refuse_any(table, &[&FROM, &TO, &SCALE], complaint)?;
            Spread::Normal([table.number(&MEAN)?, table.number(&DEVIATION)?], source)
        }
    };
    let count = match shared.filter(|_| table.has(&RANDOM)) {
        Some(count) if !table.has(&COUNT) || table.number(&COUNT)? as u64 == count => count,
        Some(count) => {
            let complaint = format!(
                "differs from the {count} of another random table. They are drawn together, so \
                 give one count"
            );
            return table.fault(&COUNT, complaint);
        }
        None => table.number(&COUNT)? as u64,
    };
    Ok(Axis::new(key, count, is_log, spread))
}

pub(super) fn read(root: &Section) -> Checked<Vec<Axis>> {
    root.limit(&VARY, MOST_KEYS)?;
    let (tables, seed) = (root.tables(&VARY)?, root.table(&RUN)?.number(&SEED)? as u64);
    let counted = tables
        .iter()
        .find(|own| own.has(&RANDOM) && own.has(&COUNT));
    let shared = counted.map(|table| table.count(&COUNT)).transpose()?;
    let (mut axes, mut streams) = (Vec::new(), 0);
    for table in &tables {
        let mut axis = read_axis(table, [seed, streams], shared.map(|count| count as u64))?;
        let ends = [&FROM, &TO, &MEAN, &DEVIATION].map(|key| table.node(key.name));
        axis.is_in_degrees = (ends.into_iter().chain(table.list(&VALUES)?))
            .any(|node| matches!(&node.value, Value::Text(text) if axis::is_in_degrees(text)));
        streams += u64::from(table.has(&RANDOM));
        if let Err(complaint) = axis::check_is_new(&axes, &axis.key) {
            return table.fault(&KEY, complaint);
        }
        axes.push(axis);
        if let Err(complaint) = axis::arrange(&mut axes) {
            return table.fault(if table.has(&VALUES) { &VALUES } else { &COUNT }, complaint);
        }
    }
    Ok(axes)
}

impl Draft {
    /// A varied key need not be given, even if it is required: it takes the first value that is
    /// possible. `listed` are keys that vary beside its own. None if all are given.
    pub(crate) fn check_with_varied_values(
        &self,
        listed: &[Axis],
    ) -> Option<Result<Scene, SceneError>> {
        let mut axes = [listed, &read(&self.section(None)).ok()?].concat();
        axes.retain(|axis| {
            self.clone()
                .node_mut(&axis.key)
                .is_ok_and(|node| node.is_absent())
        });
        let count = axis::arrange(&mut axes).ok().filter(|_| !axes.is_empty())?;
        let check = |member: u64| {
            let (mut draft, mut remarks) = (self.clone(), Remarks::default());
            for axis in &axes {
                draft.set_number(&axis.key, axis.value_of(member))?;
                let note = format!("{} has the first value of its [[vary]].", axis.key);
                remarks.notes.extend(listed.is_empty().then_some(note));
            }
            draft.read(Some(&RefCell::new(remarks)), None)
        };
        let others = || axis::spread_over(count, MEMBERS_TRIED).find_map(|own| check(own).ok());
        Some(check(0).or_else(|error| others().ok_or(error)))
    }

    /// Adds a `[[vary]]` table, in place of any over the same key. The values are read as by
    /// [`set`](Self::set).
    ///
    /// # Errors
    ///
    /// If the scene's `vary` is not a list.
    pub fn vary(&mut self, key: &str, from: &str, to: &str, count: &str) -> Result<(), SceneError> {
        let entries = [(&FROM, from), (&TO, to), (&COUNT, count)];
        self.add_vary(
            key,
            entries
                .map(|(name, text)| (name, Node::parse_value(text)))
                .into(),
        )
    }

    /// As [`vary`](Self::vary), over these values.
    ///
    /// # Errors
    ///
    /// As for `vary`.
    pub fn vary_over(&mut self, key: &str, values: &[f64]) -> Result<(), SceneError> {
        let items = values.iter().map(|&value| Node::new(Value::Number(value)));
        self.add_vary(
            key,
            vec![(&VALUES, Node::new(Value::List(items.collect())))],
        )
    }

    fn add_vary(&mut self, key: &str, entries: Vec<(&Key, Node)>) -> Result<(), SceneError> {
        let entry = |(key, node): (&Key, Node)| Entry {
            name: key.name.to_owned(),
            origin: None,
            node,
        };
        let first = (&KEY, Node::new(Value::Text(key.trim().to_owned())));
        let table = Node::new(Value::Table(
            [first].into_iter().chain(entries).map(entry).collect(),
        ));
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
