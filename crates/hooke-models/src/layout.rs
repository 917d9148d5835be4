//! The components of a state: their names, units and order.

use std::borrow::Cow;

use hooke_expr::spelling::did_you_mean;
use serde::{Deserialize, Serialize};

const AXES: [char; 3] = ['x', 'y', 'z'];
const MOST_LISTED: usize = 30;

/// A run of components with one stem: `theta` alone, or `y0, y1…`, or `vx0, vy0, vz0, vx1…`.
#[derive(Clone, Debug)]
pub struct Family {
    stem: Cow<'static, str>,
    unit: &'static str,
    count: Option<usize>,
    is_spatial: bool,
    /// Of a family with two subscripts, the count along the second.
    columns: Option<usize>,
    suffix: &'static str,
    start_key: Option<&'static str>,
}

impl Family {
    pub fn single(stem: impl Into<Cow<'static, str>>, unit: &'static str) -> Self {
        Self {
            stem: stem.into(),
            unit,
            count: None,
            is_spatial: false,
            columns: None,
            suffix: "",
            start_key: None,
        }
    }

    pub fn numbered(stem: &'static str, unit: &'static str, count: usize) -> Self {
        Self {
            count: Some(count),
            ..Self::single(stem, unit)
        }
    }

    /// With the count along each of no, one or two subscripts, as `u3_4`, and then the suffix.
    pub fn subscripted(stem: &str, shape: &[usize], suffix: &'static str) -> Self {
        Self {
            count: shape.iter().copied().reduce(|rows, columns| rows * columns),
            columns: shape.get(1).copied(),
            suffix,
            ..Self::single(stem.to_owned(), "")
        }
    }

    pub fn spatial(stem: &'static str, unit: &'static str, points: usize) -> Self {
        Self {
            is_spatial: true,
            ..Self::numbered(stem, unit, 3 * points)
        }
    }

    /// Says that the items of this key are the family's starting values, take any number, and do
    /// nothing else. A sweep over them then reads the model only once.
    pub fn started_by(self, key: &'static str) -> Self {
        Self {
            start_key: Some(key),
            ..self
        }
    }

    fn len(&self) -> usize {
        self.count.unwrap_or(1)
    }

    fn name(&self, index: usize) -> String {
        match (self.count, self.is_spatial) {
            (None, _) => format!("{}{}", self.stem, self.suffix),
            _ if let Some(columns) = self.columns => {
                format!(
                    "{}{}_{}{}",
                    self.stem,
                    index / columns,
                    index % columns,
                    self.suffix
                )
            }
            (_, false) => format!("{}{index}{}", self.stem, self.suffix),
            (_, true) => format!("{}{}{}", self.stem, AXES[index % 3], index / 3),
        }
    }

    fn index_of(&self, name: &str) -> Option<usize> {
        let rest = name.strip_prefix(&*self.stem)?.strip_suffix(self.suffix)?;
        let index = match (self.count, self.is_spatial) {
            (None, _) => 0,
            _ if let Some(columns) = self.columns => {
                let (row, column) = rest.split_once('_')?;
                row.parse::<usize>()
                    .ok()?
                    .checked_mul(columns)?
                    .checked_add(column.parse().ok()?)?
            }
            (_, false) => rest.parse().ok()?,
            (_, true) => {
                AXES.iter().position(|&axis| rest.starts_with(axis))?
                    + 3 * rest[1..].parse::<u32>().ok()? as usize
            }
        };
        (index < self.len() && self.name(index) == name).then_some(index)
    }
}

/// Positions that stand in rows and columns, and are numbered by rows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grid {
    /// The columns, then the rows.
    pub counts: [usize; 2],
    /// The place of the first, and the spacing, in metres.
    pub first: [f64; 2],
    pub spacing: [f64; 2],
}

impl Grid {
    pub fn count(&self) -> usize {
        self.counts[0] * self.counts[1]
    }

    /// Its column and its row.
    #[inline]
    pub fn cell(&self, index: usize) -> [usize; 2] {
        [index % self.counts[0], index / self.counts[0]]
    }

    pub fn coordinate(&self, axis: usize, index: usize) -> f64 {
        self.first[axis] + self.spacing[axis] * index as f64
    }

    pub fn place(&self, index: usize) -> [f64; 2] {
        let cell = self.cell(index);
        [0, 1].map(|axis| self.coordinate(axis, cell[axis]))
    }

    /// At most so many positions along each side, in order, each with a radius that reaches the
    /// next.
    pub fn spread(&self, most: usize) -> impl Iterator<Item = (usize, f64)> {
        let strides = self.counts.map(|count| count.div_ceil(most));
        let [along, across] = [0, 1].map(|axis| strides[axis] as f64 * self.spacing[axis]);
        let picked =
            move |axis: usize| (strides[axis] / 2..self.counts[axis]).step_by(strides[axis]);
        let row = move |row: usize| picked(0).map(move |column| row * self.counts[0] + column);
        picked(1)
            .flat_map(row)
            .map(move |index| (index, 0.7 * along.min(across)))
    }
}

/// The positions, then as many velocities, then anything else. Names are made when asked for: a
/// long string has millions.
#[derive(Clone, Debug)]
pub struct Layout {
    families: Vec<Family>,
    dimension: usize,
    /// The number of positions.
    pub coordinates: usize,
    /// The position that tells most about the motion.
    pub main_position: usize,
    /// Where the positions stand, if that is in a plane.
    pub grid: Option<Grid>,
}

impl Layout {
    /// Its first half is positions, of which the last is the main one.
    pub fn new(families: Vec<Family>) -> Self {
        let dimension = families.iter().map(Family::len).sum::<usize>();
        Self {
            families,
            dimension,
            coordinates: dimension / 2,
            main_position: (dimension / 2).saturating_sub(1),
            grid: None,
        }
    }

    pub fn with_positions(self, coordinates: usize, main_position: usize) -> Self {
        Self {
            coordinates,
            main_position,
            ..self
        }
    }

    pub fn on_grid(self, grid: Option<Grid>) -> Self {
        Self { grid, ..self }
    }

    #[inline]
    pub fn dimension(&self) -> usize {
        self.dimension
    }

    /// The component of the starting state that a key such as `angles.0` sets, if it is of a family
    /// `started_by` it.
    pub fn start_component(&self, key: &str) -> Option<usize> {
        let (list, index) = key.split_once('.')?;
        let (first, family) = self
            .families()
            .find(|(_, family)| family.start_key == Some(list))?;
        Some(
            first
                + index
                    .parse()
                    .ok()
                    .filter(|&index: &usize| index < family.len())?,
        )
    }

    /// Each family, after the index of its first component.
    fn families(&self) -> impl Iterator<Item = (usize, &Family)> {
        self.families.iter().scan(0, |next, family| {
            Some((std::mem::replace(next, *next + family.len()), family))
        })
    }

    fn locate(&self, index: usize) -> (&Family, usize) {
        let found = self
            .families()
            .find(|(first, family)| index < first + family.len());
        found
            .map(|(first, family)| (family, index - first))
            .expect("the index is within the state")
    }

    pub fn name(&self, index: usize) -> String {
        let (family, within) = self.locate(index);
        family.name(within)
    }

    pub fn unit(&self, index: usize) -> &'static str {
        self.locate(index).0.unit
    }

    pub fn index_of(&self, name: &str) -> Option<usize> {
        self.families()
            .find_map(|(first, family)| Some(first + family.index_of(name)?))
    }

    /// Says that `typed` is none of these names, nor one of `others`.
    pub fn unknown_name(&self, typed: &str, others: &[&str]) -> String {
        let firsts: Vec<String> = self.families.iter().map(|family| family.name(0)).collect();
        let ranges = self.families.iter().map(|family| match family.len() {
            1 => family.name(0),
            count => format!("{} to {}", family.name(0), family.name(count - 1)),
        });
        let mut all: Vec<String> = ranges
            .chain(others.iter().map(|&name| name.to_owned()))
            .collect();
        if all.len() > MOST_LISTED {
            all.splice(MOST_LISTED.., ["and more".to_owned()]);
        }
        let hint = did_you_mean(
            typed,
            firsts
                .iter()
                .map(String::as_str)
                .chain(others.iter().copied()),
        );
        format!(
            "`{typed:.40}` is not a name here. {hint}There are {}.",
            all.join(", ")
        )
    }
}
