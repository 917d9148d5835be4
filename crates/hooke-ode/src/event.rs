//! Events given as closures.

use serde::{Deserialize, Serialize};

use crate::engine::{Conditions, Crossing, Trigger, is_a_turn};

type Condition<'a> = Box<dyn FnMut(f64, &[f64]) -> f64 + 'a>;
type Change<'a> = Box<dyn FnMut(f64, &mut [f64]) + 'a>;

/// Something that happens where a function of the time and state crosses zero.
///
/// Crossings are located on the dense output to rounding, several within one step too. Reaching
/// zero exactly counts as crossing it, and so does leaving it after a rest there. A zero at the
/// very start does not, nor does a pole, or the jump by 2π of an angle. An event that neither stops
/// nor sets leaves the motion as it would have been.
pub struct Event<'a> {
    condition: Condition<'a>,
    change: Option<Change<'a>>,
    crossing: Crossing,
    stops: bool,
    fires_at_wraps: bool,
}

impl<'a> Event<'a> {
    /// An event that fires where `condition(t, y)` crosses zero in either direction.
    pub fn new(condition: impl FnMut(f64, &[f64]) -> f64 + 'a) -> Self {
        Self {
            condition: Box::new(condition),
            change: None,
            crossing: Crossing::Both,
            stops: false,
            fires_at_wraps: false,
        }
    }

    /// Fires only where the condition goes from negative to positive as the solving proceeds.
    pub fn rising(self) -> Self {
        Self {
            crossing: Crossing::Rising,
            ..self
        }
    }

    /// Fires only where the condition goes from positive to negative as the solving proceeds.
    pub fn falling(self) -> Self {
        Self {
            crossing: Crossing::Falling,
            ..self
        }
    }

    /// Ends the solving when it fires.
    pub fn stop(self) -> Self {
        Self {
            stops: true,
            ..self
        }
    }

    /// Takes the jump by 2π of an angle for a crossing too.
    pub fn at_wraps_too(self) -> Self {
        Self {
            fires_at_wraps: true,
            ..self
        }
    }

    /// Changes the state when it fires. The method starts afresh from there. If the change carries
    /// another event's condition across zero, that event fires at the same time.
    pub fn set(self, change: impl FnMut(f64, &mut [f64]) + 'a) -> Self {
        Self {
            change: Some(Box::new(change)),
            ..self
        }
    }
}

impl Conditions for Vec<Event<'_>> {
    fn count(&self) -> usize {
        self.len()
    }

    fn trigger(&self, event: usize) -> Trigger {
        let Event {
            crossing,
            stops,
            change,
            ..
        } = &self[event];
        Trigger {
            crossing: *crossing,
            stops: *stops,
            changes_state: change.is_some(),
        }
    }

    fn value(&mut self, event: usize, t: f64, y: &[f64]) -> f64 {
        (self[event].condition)(t, y)
    }

    fn change(&mut self, event: usize, t: f64, y: &mut [f64]) {
        if let Some(change) = &mut self[event].change {
            change(t, y);
        }
    }

    fn wraps(&mut self, event: usize, sides: [(f64, &[f64]); 2]) -> bool {
        !self[event].fires_at_wraps && is_a_turn(sides.map(|(t, y)| self.value(event, t, y)))
    }
}

/// A moment at which an [`Event`] fired.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Firing {
    /// The event's place, from 0, in the order they were given to the solver.
    pub event: usize,
    /// When it fired.
    pub time: f64,
    /// The state then, before any change.
    pub state: Vec<f64>,
}
