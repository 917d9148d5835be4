//! The names of a state's components, and the columns of a table of results.

use std::borrow::Cow;

use hooke_expr::spelling::did_you_mean;

use crate::Simulation;
use crate::models::{Energy, Model};

const AXES: [char; 3] = ['x', 'y', 'z'];
const MOST_LISTED: usize = 30;

/// A run of components with one stem: `theta` alone, or `y0, y1…`, or `vx0, vy0, vz0, vx1…`.
#[derive(Clone, Debug)]
pub struct Family {
    stem: Cow<'static, str>,
    unit: &'static str,
    count: Option<usize>,
    is_spatial: bool,
}

impl Family {
    pub fn single(stem: impl Into<Cow<'static, str>>, unit: &'static str) -> Self {
        Self { stem: stem.into(), unit, count: None, is_spatial: false }
    }

    pub fn numbered(stem: &'static str, unit: &'static str, count: usize) -> Self {
        Self { count: Some(count), ..Self::single(stem, unit) }
    }

    pub fn spatial(stem: &'static str, unit: &'static str, points: usize) -> Self {
        Self { is_spatial: true, ..Self::numbered(stem, unit, 3 * points) }
    }

    fn len(&self) -> usize {
        self.count.unwrap_or(1)
    }

    fn name(&self, index: usize) -> String {
        match (self.count, self.is_spatial) {
            (None, _) => self.stem.to_string(),
            (_, false) => format!("{}{index}", self.stem),
            (_, true) => format!("{}{}{}", self.stem, AXES[index % 3], index / 3),
        }
    }

    fn index_of(&self, name: &str) -> Option<usize> {
        let rest = name.strip_prefix(&*self.stem)?;
        let index = match (self.count, self.is_spatial) {
            (None, _) => 0,
            (_, false) => rest.parse().ok()?,
            (_, true) => {
                AXES.iter().position(|&axis| rest.starts_with(axis))?
                    + 3 * rest[1..].parse::<u32>().ok()? as usize
            }
        };
        (index < self.len() && self.name(index) == name).then_some(index)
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

    pub fn unit(&self, index: usize) -> &'static str {
        self.locate(index).0.unit
    }

    pub fn index_of(&self, name: &str) -> Option<usize> {
        self.families().find_map(|(first, family)| Some(first + family.index_of(name)?))
    }

    /// Says that `typed` is none of these names, nor one of `others`.
    pub fn refuse(&self, typed: &str, others: &[&str]) -> String {
        let firsts: Vec<String> = self.0.iter().map(|family| family.name(0)).collect();
        let ranges = self.0.iter().map(|family| match family.len() {
            1 => family.name(0),
            count => format!("{} to {}", family.name(0), family.name(count - 1)),
        });
        let mut all: Vec<String> = ranges.chain(others.iter().map(|&name| name.to_owned())).collect();
        if all.len() > MOST_LISTED {
            all.splice(MOST_LISTED.., ["and more".to_owned()]);
        }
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
    Measure(usize),
}

impl Column {
    pub const ENERGIES: &[Self] = &[Self::Kinetic, Self::Potential, Self::Energy];

    pub(crate) fn energy_name(self) -> &'static str {
        match self {
            Self::Kinetic => "kinetic",
            Self::Potential => "potential",
            _ => "energy",
        }
    }

    /// The names of the columns that a model has beside its state.
    pub(crate) fn other_names(model: &dyn Model) -> Vec<&'static str> {
        let energies = model.energy_columns().iter().map(|column| column.energy_name());
        energies.chain(model.measure_names().iter().copied()).collect()
    }

    pub(crate) fn named(name: &str, names: &Names, model: &dyn Model) -> Option<Self> {
        let energy = model.energy_columns().iter().copied().find(|column| column.energy_name() == name);
        let measure = || model.measure_names().iter().position(|&known| known == name).map(Self::Measure);
        energy.or_else(measure).or_else(|| names.index_of(name).map(Self::State))
    }

    /// NaN for a value that there is none of.
    pub fn value(self, state: &[f64], energy: Option<Energy>, measures: &[f64]) -> f64 {
        let energy = energy.unwrap_or(Energy { kinetic: f64::NAN, potential: f64::NAN });
        match self {
            Self::State(index) => state[index],
            Self::Kinetic => energy.kinetic,
            Self::Potential => energy.potential,
            Self::Energy => energy.total(),
            Self::Measure(index) => measures.get(index).copied().unwrap_or(f64::NAN),
        }
    }
}

/// The columns after `t`: those of `run.record`, or else the state and the energies.
#[derive(Clone, Debug)]
pub struct Columns {
    names: Names,
    measures: &'static [&'static str],
    are_chosen: bool,
    /// After the whole state, unless they are chosen.
    listed: Vec<Column>,
}

impl Columns {
    pub(crate) fn new(model: &dyn Model, chosen: Option<Vec<Column>>) -> Self {
        let are_chosen = chosen.is_some();
        Self {
            names: model.names(),
            measures: model.measure_names(),
            are_chosen,
            listed: chosen.unwrap_or_else(|| model.energy_columns().to_vec()),
        }
    }

    /// Those for the end of a run: the total energy and the measures, unless others were chosen.
    pub(crate) fn at_the_end(mut self) -> Self {
        if !self.are_chosen {
            self.listed.retain(|&column| column == Column::Energy);
            self.listed.extend((0..self.measures.len()).map(Column::Measure));
        }
        self
    }

    pub fn are_chosen(&self) -> bool {
        self.are_chosen
    }

    pub fn iter(&self) -> impl Iterator<Item = Column> {
        (0..if self.are_chosen { 0 } else { self.names.len() })
            .map(Column::State)
            .chain(self.listed.iter().copied())
    }

    /// The values at a simulation's present.
    pub fn values(&self, simulation: &Simulation) -> impl Iterator<Item = f64> {
        let has = |is_it: fn(&Column) -> bool| self.listed.iter().any(is_it);
        let energy = has(|column| !matches!(column, Column::State(_))).then(|| simulation.energy()).flatten();
        let measures = if has(|column| matches!(column, Column::Measure(_))) {
            simulation.measures()
        } else {
            Vec::new()
        };
        self.iter().map(move |column| column.value(simulation.state(), energy, &measures))
    }

    pub fn name(&self, column: Column) -> String {
        match column {
            Column::State(index) => self.names.name(index),
            Column::Measure(index) => self.measures[index].to_owned(),
            _ => column.energy_name().to_owned(),
        }
    }

    pub fn unit(&self, column: Column) -> &'static str {
        match column {
            Column::State(index) => self.names.unit(index),
            Column::Measure(_) => "",
            _ => "J",
        }
    }
}
