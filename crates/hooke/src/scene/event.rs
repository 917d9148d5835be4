//! The `[[event]]` tables.

use std::cell::RefCell;
use std::sync::Arc;

use hooke_expr::{Bounds, Expression, Interval};
use hooke_models::Model;
use hooke_ode::engine::{Conditions, Crossing, Enclosure, SAMPLES, Trigger};
use hooke_schema::key::{Form, Key};
use hooke_schema::{Checked, Section};

use super::Scene;
use crate::quantity::{Resolver, Variable};

const MOST_EVENTS: usize = 1000;
pub const DIRECTIONS: [(&str, Crossing); 3] = [
    ("both", Crossing::Both),
    ("rising", Crossing::Rising),
    ("falling", Crossing::Falling),
];

static NAME: Key = Key::new(
    "name",
    Form::Other("text"),
    "What `--events` and measures call it.",
)
.or_else("event0, event1…");
static WHEN: Key = Key::new(
    "when",
    Form::Other("an expression"),
    "It fires where this crosses zero or, if it is a comparison, becomes true.",
);
pub static DIRECTION: Key = Key::new(
    "direction",
    Form::Word(&["both", "rising", "falling"]),
    "Which crossings count, as the run proceeds.",
)
.or_else("both; for a comparison, rising");
static STOP: Key = Key::new("stop", Form::Flag, "Ends the run.").or_else("false");
static SET: Key = Key::new(
    "set",
    Form::Other("a table of expressions"),
    "Changes the state, as `{ v0 = \"-0.9*v0\" }`, or a typed model's parameter. Every right \
     side is read before any is assigned.",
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
    /// The parameters of its expressions.
    pub derived: Vec<Variable>,
}

impl Event {
    /// How far each sine or cosine of the time in it has advanced.
    pub fn phase_advances(&self, t: f64, y: &[f64]) -> impl Iterator<Item = f64> {
        let all = self
            .assignments
            .iter()
            .map(|set| &set.1)
            .chain([&self.when]);
        let derived = vec![0.0; self.derived.len()];
        all.flat_map(move |expression| expression.phase_advances(t, y, &derived))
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
            derived: Vec::new(),
        }
    }
}

/// What makes a motion jump, if anything does.
pub fn discontinuity(model: &dyn Model, events: &[Event]) -> Option<&'static str> {
    let sets = events.iter().any(|event| event.trigger.changes_state);
    (model.facts().discontinuity).or(sets.then_some("an event sets its state"))
}

pub fn read(root: &Section, resolver: &Resolver) -> Checked<Vec<Event>> {
    root.limit(&EVENT, MOST_EVENTS)?;
    let tables = root.tables(&EVENT)?;
    let numbered = tables.iter().enumerate();
    numbered
        .map(|(index, table)| read_one(table, index, resolver))
        .collect()
}

fn read_one(table: &Section, index: usize, resolver: &Resolver) -> Checked<Event> {
    let (set, derived) = (table.table(&SET)?, RefCell::<Vec<Variable>>::default());
    let meaning = |name: &str| resolver.meaning_within_a_step(name, "an event", &derived);
    let assignments = set
        .entries()
        .iter()
        .map(|entry| match resolver.target(&entry.name) {
            Ok(index) => Ok((
                index,
                set.expression_in(&entry.node, &entry.name, &meaning)?,
            )),
            Err(reason) => {
                set.fault_at(&entry.name, &entry.node, format!("cannot be set: {reason}"))
            }
        });
    let assignments: Vec<_> = assignments.collect::<Checked<_>>()?;
    let (when, crossing) = (
        table.expression(WHEN.name, &meaning)?,
        DIRECTIONS[table.pick(&DIRECTION)?].1,
    );
    let (when, crossing) = match when.margin() {
        Some((margin, false)) if !table.has(&DIRECTION) => (margin, Crossing::Rising),
        Some((margin, _)) => (margin, crossing),
        None => (when, crossing),
    };
    Ok(Event {
        name: table
            .text(&NAME)?
            .map_or_else(|| format!("event{index}"), str::to_owned),
        when,
        trigger: Trigger {
            crossing,
            stops: table.flag(&STOP)?,
            changes_state: !assignments.is_empty(),
        },
        assignments,
        derived: derived.take(),
    })
}

/// A scene's events, with the working space to evaluate them.
pub struct Events {
    events: Arc<[Event]>,
    model: Arc<dyn Model>,
    can_be_rough: Vec<bool>,
    bound: f64,
    /// The values of an expression's operations, at each sample of a piece.
    work: [Vec<f64>; 4],
    bounds: Vec<Bounds>,
    assigned: Vec<f64>,
}

impl Events {
    pub fn new(events: Arc<[Event]>, scene: &Scene) -> Self {
        Self {
            can_be_rough: events
                .iter()
                .map(|event| event.when.can_be_rough())
                .collect(),
            events,
            model: scene.model.clone(),
            bound: scene.settings.bound,
            work: Default::default(),
            bounds: Vec::new(),
            assigned: Vec::new(),
        }
    }

    /// The values of an event's derived variables.
    #[inline]
    fn derived(&self, event: usize, t: f64, y: &[f64]) -> Vec<f64> {
        let variables = self.events[event].derived.iter();
        variables
            .map(|variable| variable.at(&*self.model, t, y))
            .collect()
    }

    fn evaluate_at(&mut self, event: usize, samples: &[(f64, &[f64])]) {
        for (slot, &(t, y)) in samples.iter().enumerate() {
            let derived = self.derived(event, t, y);
            self.events[event]
                .when
                .evaluate_with(t, y, &derived, &mut self.work[slot]);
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
        let derived = self.derived(event, t, y);
        self.events[event]
            .when
            .evaluate_with(t, y, &derived, &mut self.work[0])
    }

    fn change(&mut self, event: usize, t: f64, y: &mut [f64]) {
        let (assignments, derived) = (&self.events[event].assignments, self.derived(event, t, y));
        self.assigned.clear();
        self.assigned.extend(
            assignments
                .iter()
                .map(|(_, value)| value.evaluate_with(t, y, &derived, &mut self.work[0])),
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
        let sampled =
            |place| Interval::of_samples(self.work.each_ref().map(|all| all[place]), SAMPLES);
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
