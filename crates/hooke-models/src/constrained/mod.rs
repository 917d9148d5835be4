//! Motion under constraints and contacts, for typed Lagrangians and for rigid links.
//!
//! Each constraint, gap and slip is a *row* c, with a gradient G along the velocities. Those that
//! are active give the accelerations and the multipliers together:
//!
//! ```text
//! M·a − Gᵀλ = F
//! G·a       = −bias,   where c″ = G·a + bias
//! ```
//!
//! The same matrix gives impulses, and the least move that brings a state back onto the rows.

mod contact;
mod impact;
mod lu;
mod projection;
mod solver;

use std::ops::Range;

use serde::{Deserialize, Serialize};

pub use self::contact::choose;
pub use self::impact::JAMMED;
use self::lu::Pattern;
pub use self::projection::Evaluate;
pub use self::solver::{Level, Solver, unless_rounding};

/// Of the numbers in a state. Constraints make the Jacobian dense.
pub const MOST_FOR_IMPLICIT: usize = 2000;

/// Of the steps of one factorisation.
const MOST_WORK: usize = 20_000_000;

/// A row as a model gives it.
pub struct RowShape {
    /// If not, it is linear in the velocities, and has no value of its own beside its rate.
    pub is_of_position: bool,
    /// The coordinates that its gradient has.
    pub columns: Vec<usize>,
}

/// The rows of a contact.
#[derive(Clone, Copy)]
pub struct Contact {
    pub gap: usize,
    pub slip: Option<usize>,
}

struct Row {
    is_of_position: bool,
    entries: Range<usize>,
}

/// What stays the same throughout a run.
pub struct Structure {
    pub coordinates: usize,
    /// The first rows, which always hold.
    pub constraints: usize,
    pub contacts: Vec<Contact>,
    /// On and above the diagonal.
    masses: Vec<[usize; 2]>,
    rows: Vec<Row>,
    /// Of each entry of the gradients.
    columns: Vec<usize>,
    pattern: Pattern,
    /// Where each mass and each entry stands in the matrix, and where its mirror image does.
    mass_slots: Vec<[usize; 2]>,
    entry_slots: Vec<[usize; 2]>,
    /// For each contact, where its slip's entries stand in its gap's column.
    friction_slots: Vec<Vec<usize>>,
}

/// The numbers of one state, in the order in which a model writes them.
pub struct Terms<S> {
    pub forces: S,
    pub masses: S,
    pub gradients: S,
    pub values: S,
    pub rates: S,
    pub biases: S,
    pub restitutions: S,
    pub frictions: S,
}

impl Structure {
    /// None if its rows are joined so densely that a solution would take too long.
    pub fn new(
        coordinates: usize,
        masses: Vec<[usize; 2]>,
        shapes: &[&RowShape],
        contacts: Vec<Contact>,
    ) -> Option<Self> {
        let entries_of = |row: usize, unknown: usize| {
            shapes[row]
                .columns
                .iter()
                .map(move |&column| [coordinates + unknown, column])
        };
        let entries = || (0..shapes.len()).flat_map(|row| entries_of(row, row));
        let friction = |contact: &Contact| {
            contact
                .slip
                .into_iter()
                .flat_map(|slip| entries_of(slip, contact.gap))
                .collect::<Vec<_>>()
        };
        let all = masses
            .iter()
            .copied()
            .chain(entries())
            .chain(contacts.iter().flat_map(friction));
        // Of rows that are redundant together, the last is left out. That should be a slip before a
        // gap, and a gap before a constraint, if it does not cost too much.
        let (level, mut ranks) = (
            vec![0; coordinates + shapes.len()],
            vec![0; coordinates + shapes.len()],
        );
        for contact in &contacts {
            ranks[coordinates + contact.gap] = 1;
            contact
                .slip
                .iter()
                .for_each(|slip| ranks[coordinates + slip] = 2);
        }
        let pattern = Pattern::new((&ranks, coordinates), MOST_WORK / 4, all.clone())
            .or_else(|| Pattern::new((&level, coordinates), MOST_WORK, all))?;
        let slots = |[i, j]: [usize; 2]| [pattern.slot(i, j), pattern.slot(j, i)];
        let mut end = 0;
        let row = |shape: &&RowShape| {
            end += shape.columns.len();
            Row {
                is_of_position: shape.is_of_position,
                entries: end - shape.columns.len()..end,
            }
        };
        Some(Self {
            coordinates,
            constraints: contacts.first().map_or(shapes.len(), |first| first.gap),
            rows: shapes.iter().map(row).collect(),
            columns: entries().map(|entry| entry[1]).collect(),
            mass_slots: masses.iter().copied().map(slots).collect(),
            entry_slots: entries().map(slots).collect(),
            friction_slots: contacts
                .iter()
                .map(|contact| {
                    friction(contact)
                        .into_iter()
                        .map(|entry| slots(entry)[1])
                        .collect()
                })
                .collect(),
            masses,
            contacts,
            pattern,
        })
    }

    pub fn rows(&self) -> usize {
        self.rows.len()
    }

    fn lengths(&self) -> [usize; 8] {
        let (rows, contacts) = (self.rows.len(), self.contacts.len());
        [
            self.coordinates,
            self.masses.len(),
            self.columns.len(),
            rows,
            rows,
            rows,
            contacts,
            contacts,
        ]
    }

    pub fn count_of_terms(&self) -> usize {
        self.lengths().iter().sum()
    }

    #[inline]
    pub fn terms<'a>(&self, mut all: &'a [f64]) -> Terms<&'a [f64]> {
        self.lengths()
            .map(|length| all.split_off(..length).unwrap_or_default())
            .into()
    }

    #[inline]
    pub fn terms_mut<'a>(&self, mut all: &'a mut [f64]) -> Terms<&'a mut [f64]> {
        self.lengths()
            .map(|length| all.split_off_mut(..length).unwrap_or_default())
            .into()
    }

    /// A row's gradient: each coordinate, with its slope.
    #[inline]
    pub fn gradient<'a>(
        &'a self,
        row: usize,
        gradients: &'a [f64],
    ) -> impl Iterator<Item = (usize, f64)> + Clone + 'a {
        let entries = self.rows[row].entries.clone();
        self.columns[entries.clone()]
            .iter()
            .copied()
            .zip(gradients[entries].iter().copied())
    }

    /// How large a row is where its coordinates have these sizes.
    #[inline]
    fn scale(&self, row: usize, gradients: &[f64], sizes: &[f64]) -> f64 {
        self.gradient(row, gradients)
            .map(|(column, slope)| (slope * sizes[column]).abs())
            .sum()
    }
}

impl<S> From<[S; 8]> for Terms<S> {
    fn from(
        [
            forces,
            masses,
            gradients,
            values,
            rates,
            biases,
            restitutions,
            frictions,
        ]: [S; 8],
    ) -> Self {
        Self {
            forces,
            masses,
            gradients,
            values,
            rates,
            biases,
            restitutions,
            frictions,
        }
    }
}

/// Which rows hold. It changes only between steps.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ActiveSet {
    contacts: Vec<ContactState>,
    /// The rows that the others hold already. They bear no force.
    pub is_redundant: Vec<bool>,
    /// The largest acceleration that a coordinate has had at a switch, with the contacts open.
    hardest: f64,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
struct ContactState {
    is_closed: bool,
    /// The sign of its slip, or 0 while it sticks.
    sliding: f64,
    /// Whether its gap, and its slip, are at rest at zero, so that either may be held there.
    may_close: bool,
    may_stick: bool,
    /// The impulse that it gives back, in the second half of an impact.
    rebound: f64,
    /// The scales of its gap, of that gap's rate, and of its slip.
    length: f64,
    speed: f64,
    slip_speed: f64,
    /// An acceleration of its gap under this is rounding, and so is the force that would give it.
    least_pull: f64,
    least_force: f64,
}

impl ContactState {
    fn is_loaded(&self) -> bool {
        self.is_closed || self.rebound > 0.0
    }
}

impl ActiveSet {
    /// With every contact open.
    pub fn new(structure: &Structure) -> Self {
        Self {
            contacts: vec![ContactState::default(); structure.contacts.len()],
            is_redundant: vec![false; structure.rows()],
            hardest: 0.0,
        }
    }

    pub fn has_friction(&self, structure: &Structure) -> bool {
        self.contacts
            .iter()
            .zip(&structure.contacts)
            .any(|(state, contact)| state.is_closed && contact.slip.is_some())
    }
}
