//! The names of a state's components, and the columns of a table of results.

use crate::models::Energy;
use crate::words::did_you_mean;

/// A run of components with one stem: `y0, y1…`, or `theta` alone.
#[derive(Clone, Copy, Debug)]
pub struct Family {
    pub stem: &'static str,
    pub unit: &'static str,
    pub count: Option<usize>,
}

impl Family {
    pub fn numbered(stem: &'static str, unit: &'static str, count: usize) -> Self {
        Self { stem, unit, count: Some(count) }
    }

    pub fn single(stem: &'static str, unit: &'static str) -> Self {
        Self { stem, unit, count: None }
    }

    fn len(&self) -> usize {
        self.count.unwrap_or(1)
    }

    fn name(&self, index: usize) -> String {
        if self.count.is_some() { format!("{}{index}", self.stem) } else { self.stem.to_owned() }
    }
}

/// Names are made when asked for: a long string has millions.
#[derive(Clone, Debug)]
pub struct Names(pub Vec<Family>);

impl Names {
    pub fn len(&self) -> usize {
        self.0.iter().map(Family::len).sum()
    }

    /// Each family, after the index of its first component.
    fn families(&self) -> impl Iterator<Item = (usize, &Family)> {
        self.0.iter().scan(0, |next, family| Some((std::mem::replace(next, *next + family.len()), family)))
    }

    fn locate(&self, index: usize) -> (&Family, usize) {
        let found = self.families().find(|(first, family)| index < first + family.len());
        found.map(|(first, family)| (family, index - first)).expect("the index is within the state")
    }

    pub fn name(&self, index: usize) -> String {
        let (family, within) = self.locate(index);
        family.name(within)
    }

    pub fn index_of(&self, name: &str) -> Option<usize> {
        self.families().find_map(|(first, family)| match (name.strip_prefix(family.stem)?, family.count) {
            ("", None) => Some(first),
            (digits, Some(count)) if digits == "0" || !digits.starts_with(['0', '+']) => {
                digits.parse().ok().filter(|&within: &usize| within < count).map(|within| first + within)
            }
            _ => None,
        })
    }

    /// Says that `typed` is none of these names, nor one of `others`.
    pub fn refuse(&self, typed: &str, others: &[&str]) -> String {
        let firsts: Vec<String> = self.0.iter().map(|family| family.name(0)).collect();
        let ranges = self.0.iter().map(|family| match family.len() {
            1 => family.name(0),
            count => format!("{} to {}", family.name(0), family.name(count - 1)),
        });
        let all: Vec<String> = ranges.chain(others.iter().map(|&name| name.to_owned())).collect();
        let hint = did_you_mean(typed, firsts.iter().map(String::as_str).chain(others.iter().copied()));
        format!("`{typed:.40}` is not a name here. {hint}There are {}.", all.join(", "))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Column {
    State(usize),
    Kinetic,
    Potential,
    Energy,
}

impl Column {
    pub const ENERGIES: [(&str, Self); 3] =
        [("kinetic", Self::Kinetic), ("potential", Self::Potential), ("energy", Self::Energy)];

    pub(crate) fn named(name: &str, names: &Names) -> Option<Self> {
        let energy = Self::ENERGIES.iter().find(|(known, _)| *known == name).map(|&(_, column)| column);
        energy.or_else(|| names.index_of(name).map(Self::State))
    }

    /// NaN for an energy that there is none of.
    pub fn value(self, state: &[f64], energy: Option<Energy>) -> f64 {
        let energy = energy.unwrap_or(Energy { kinetic: f64::NAN, potential: f64::NAN });
        match self {
            Self::State(index) => state[index],
            Self::Kinetic => energy.kinetic,
            Self::Potential => energy.potential,
            Self::Energy => energy.total(),
        }
    }
}

/// The columns after `t`: those of `run.record`, or else the state and the energies.
#[derive(Clone, Debug)]
pub struct Columns {
    names: Names,
    chosen: Option<Vec<Column>>,
    energies: &'static [Column],
}

impl Columns {
    pub(crate) fn new(names: Names, chosen: Option<Vec<Column>>) -> Self {
        Self { names, chosen, energies: &[Column::Kinetic, Column::Potential, Column::Energy] }
    }

    /// The same, with the total energy alone unless its parts were chosen.
    pub(crate) fn with_total_energy(self) -> Self {
        Self { energies: &[Column::Energy], ..self }
    }

    pub fn are_chosen(&self) -> bool {
        self.chosen.is_some()
    }

    pub fn iter(&self) -> impl Iterator<Item = Column> {
        let (state, listed) =
            self.chosen.as_deref().map_or((self.names.len(), self.energies), |chosen| (0, chosen));
        (0..state).map(Column::State).chain(listed.iter().copied())
    }

    pub fn count(&self) -> usize {
        self.chosen.as_ref().map_or(self.names.len() + self.energies.len(), Vec::len)
    }

    pub fn name(&self, column: Column) -> String {
        match column {
            Column::State(index) => self.names.name(index),
            _ => Column::ENERGIES.iter().filter(|named| named.1 == column).map(|named| named.0).collect(),
        }
    }

    pub fn unit(&self, column: Column) -> &'static str {
        if let Column::State(index) = column { self.names.locate(index).0.unit } else { "J" }
    }
}
