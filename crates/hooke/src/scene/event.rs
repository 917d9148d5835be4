//! The `[[event]]` tables.

use std::sync::Arc;

use hooke_expr::{Bounds, Expression, Interval};
use hooke_models::{Kind, Model};
use hooke_ode::engine::{Conditions, Crossing, Enclosure, SAMPLES, Trigger};
use hooke_schema::key::{Form, Key};
use hooke_schema::{Checked, Section};

use crate::quantity::Resolver;

const MOST_EVENTS: usize = 1000;
pub const DIRECTIONS: [(&str, Crossing); 3] = [
    ("both", Crossing::Both),
    ("rising", Crossing::Rising),
    ("falling", Crossing::Falling),
];

static NAME: Key =
    Key::new("name", Form::Other("text"), "What `--events` calls it.").or_else("event0, event1…");
static WHEN: Key = Key::new(
    "when",
    Form::Other("an expression"),
    "It fires where this crosses zero.",
);
pub static DIRECTION: Key = Key::new(
    "direction",
    Form::Word(&["both", "rising", "falling"]),
    "Which crossings count, as the run proceeds.",
)
.or_else("both");
static STOP: Key = Key::new("stop", Form::Flag, "Ends the run.").or_else("false");
static SET: Key = Key::new(
    "set",
    Form::Other("a table of expressions"),
    "Changes the state, as `{ v0 = \"-0.9*v0\" }`. Every right side is read before any is \
     assigned.",
)
.or_else("none");
pub static EVENT: Key = Key::new(
    "event",
    Form::Tables(&[&NAME, &WHEN, &DIRECTION, &STOP, &SET]),
    "Something that happens during the run.",
);

#[derive(Clone, Debug)]
pub struct Event {
    pub name: String,
    pub when: Expression,
    pub trigger: Trigger,
    assignments: Vec<(usize, Expression)>,
}

impl Event {
    /// How far each sine or cosine of the time in it has advanced.
    pub fn phase_advances(&self, t: f64, y: &[f64]) -> impl Iterator<Item = f64> {
        let all = self
            .assignments
            .iter()
            .map(|set| &set.1)
            .chain([&self.when]);
        all.flat_map(move |expression| expression.phase_advances(t, y))
    }

    /// One that is only noted, and leaves the motion alone.
    pub fn passive(name: &str, when: Expression, crossing: Crossing) -> Self {
        let trigger = Trigger {
            crossing,
            stops: false,
            changes_state: false,
        };
        Self {
            name: name.to_owned(),
            when,
            trigger,
            assignments: Vec::new(),
        }
    }
}

/// Returns the events, and whether any of them uses a parameter of the model.
pub fn read(
    root: &Section,
    parameters: &Section,
    kind: &Kind,
    model: &dyn Model,
) -> Checked<(Vec<Event>, bool)> {
    root.limit(&EVENT, MOST_EVENTS)?;
    let tables = root.tables(&EVENT)?;
    if tables.is_empty() {
        return Ok((Vec::new(), false));
    }
    let (resolver, targets) = (
        Resolver::for_events(model, parameters, kind),
        Resolver::for_state(model),
    );
    let meaning = |name: &str| resolver.meaning(name);
    let read_one = |(index, table): (usize, &Section)| {
        let set = table.table(&SET)?;
        let assignments = set
            .entries()
            .iter()
            .map(|entry| match targets.component(&entry.name) {
                Ok(index) => Ok((
                    index,
                    set.expression_in(&entry.node, &entry.name, &meaning)?,
                )),
                Err(reason) => {
                    set.fault_at(&entry.name, &entry.node, format!("cannot be set: {reason}"))
                }
            });
        let assignments: Vec<_> = assignments.collect::<Checked<_>>()?;
        let (crossing, changes_state) = (
            DIRECTIONS[table.pick(&DIRECTION)?].1,
            !assignments.is_empty(),
        );
        Ok(Event {
            name: table
                .text(&NAME)?
                .map_or_else(|| format!("event{index}"), str::to_owned),
            when: table.expression(WHEN.name, &meaning)?,
            trigger: Trigger {
                crossing,
                stops: table.flag(&STOP)?,
                changes_state,
            },
            assignments,
        })
    };
    let events = tables
        .iter()
        .enumerate()
        .map(read_one)
        .collect::<Checked<_>>()?;
    Ok((events, resolver.has_used_parameters()))
}

/// A scene's events, with the working space to evaluate them.
pub struct Events {
    events: Arc<[Event]>,
    can_be_rough: Vec<bool>,
    bound: f64,
    /// The values of an expression's operations, at each sample of a piece.
    work: [Vec<f64>; 4],
    bounds: Vec<Bounds>,
    assigned: Vec<f64>,
}

impl Events {
    /// They may set no value beyond `bound`.
    pub fn new(events: Arc<[Event]>, bound: f64) -> Self {
        Self {
            can_be_rough: events
                .iter()
                .map(|event| event.when.can_be_rough())
                .collect(),
            events,
            bound,
            work: Default::default(),
            bounds: Vec::new(),
            assigned: Vec::new(),
        }
    }

    fn evaluate_at(&mut self, event: usize, samples: &[(f64, &[f64])]) {
        for (&(t, y), values) in samples.iter().zip(&mut self.work) {
            self.events[event].when.evaluate(t, y, values);
        }
    }
}

impl Conditions for Events {
    fn count(&self) -> usize {
        self.events.len()
    }

    fn trigger(&self, event: usize) -> Trigger {
        self.events[event].trigger
    }

    fn value(&mut self, event: usize, t: f64, y: &[f64]) -> f64 {
        self.events[event].when.evaluate(t, y, &mut self.work[0])
    }

    fn change(&mut self, event: usize, t: f64, y: &mut [f64]) {
        let assignments = &self.events[event].assignments;
        self.assigned.clear();
        self.assigned.extend(
            assignments
                .iter()
                .map(|(_, value)| value.evaluate(t, y, &mut self.work[0])),
        );
        for (&(index, _), &value) in assignments.iter().zip(&self.assigned) {
            y[index] = value;
        }
    }

    fn bound(&self) -> f64 {
        self.bound
    }

    fn can_be_rough(&self, event: usize) -> bool {
        self.can_be_rough[event]
    }

    fn enclose(&mut self, event: usize, samples: [(f64, &[f64]); 4]) -> Enclosure {
        self.evaluate_at(event, &samples);
        let sampled = |place: usize| {
            let values = self.work.each_ref().map(|values| values[place]);
            let off_chord = |k: usize| values[k] - values[0] - SAMPLES[k] * (values[3] - values[0]);
            // A parabola passes its samples by under a quarter of this.
            Interval::around(values).widened(off_chord(1).abs().max(off_chord(2).abs()))
        };
        match self.events[event].when.enclose(sampled, &mut self.bounds) {
            Bounds {
                is_smooth: true, ..
            } => Enclosure::Smooth,
            Bounds { range, .. } if range.has_zero() => Enclosure::Rough,
            _ => Enclosure::Clear,
        }
    }

    fn wraps(&mut self, event: usize, sides: [(f64, &[f64]); 2]) -> bool {
        self.evaluate_at(event, &sides);
        self.events[event]
            .when
            .wraps([&self.work[0], &self.work[1]])
    }
}
