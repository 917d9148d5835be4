//! Measured values of a scene's quantities over time, from a file.

use std::f64::consts::{PI, TAU};
use std::ops::Range;

use hooke_schema::data::{self, Column};
use hooke_schema::format::exact;

use crate::{AnalysisError, Scene};

/// Which columns of a file hold what. A column is named by its header, or by its number from 0.
#[derive(Clone, Debug)]
pub struct DataColumns<'a> {
    /// The time.
    pub time: &'a str,
    /// Each quantity of the scene, with the column that measures it.
    pub matches: &'a [(&'a str, &'a str)],
    /// One that changes from each trial to the next, if the file has several.
    pub trial: Option<&'a str>,
}

/// The rows of a file of measurements.
#[derive(Clone, Debug)]
pub struct Measurements {
    pub(crate) quantities: Vec<String>,
    pub(crate) times: Vec<f64>,
    /// For each quantity. NaN stands for an empty cell.
    pub(crate) values: Vec<Vec<f64>>,
    /// The rows of each.
    pub(crate) trials: Vec<Range<usize>>,
}

impl Measurements {
    /// From a table as a logger or a spreadsheet has saved it. Empty cells are skipped. `name` is
    /// what errors call the text.
    ///
    /// # Errors
    ///
    /// If a column is missing, a cell is no number, or the time runs backward within a trial.
    pub fn parse(name: &str, text: &str, columns: &DataColumns) -> Result<Self, AnalysisError> {
        let read = Self::read(text, columns);
        read.map_err(|why| AnalysisError::Refused(format!("cannot use {name}: {why}")))
    }

    fn read(text: &str, columns: &DataColumns) -> Result<Self, String> {
        let (matched, count) = (
            columns.matches.iter().map(|own| own.1),
            columns.matches.len(),
        );
        let wanted = matched.chain([columns.time]).chain(columns.trial);
        let wanted: Vec<Column> = wanted.map(Column::of_text).collect();
        let data::Columns { lines, values } = data::read_with_gaps(text, &wanted)?;
        let mut own = Self {
            quantities: columns
                .matches
                .iter()
                .map(|own| own.0.trim().to_owned())
                .collect(),
            times: Vec::new(),
            values: vec![Vec::new(); count],
            trials: Vec::new(),
        };
        let (mut trial, mut is_new) = (f64::NAN, true);
        for (row, line) in lines.into_iter().enumerate() {
            // A trial may be marked in its first row alone.
            if let Some(mark) = values
                .get(count + 1)
                .map(|own| own[row])
                .filter(|x| !x.is_nan())
            {
                is_new |= std::mem::replace(&mut trial, mark) != mark;
            }
            let (t, place) = (values[count][row], own.times.len());
            if t.is_nan() || values[..count].iter().all(|column| column[row].is_nan()) {
                continue;
            }
            match own
                .trials
                .last_mut()
                .filter(|_| !std::mem::take(&mut is_new))
            {
                Some(_) if t < own.times[place - 1] => {
                    return Err(format!(
                        "at line {line} the time runs backward, from {} to {}. Sort the rows or, \
                         if they are of several trials, name the trial column, which tells them \
                         apart",
                        exact(own.times[place - 1]),
                        exact(t)
                    ));
                }
                Some(rows) => rows.end += 1,
                None => {
                    own.trials.push(place..place + 1);
                    is_new = false;
                }
            }
            own.times.push(t);
            (own.values.iter_mut().zip(&values)).for_each(|(kept, column)| kept.push(column[row]));
        }
        match own
            .trials
            .iter()
            .any(|rows| own.times[rows.end - 1] > own.times[rows.start])
        {
            true => Ok(own),
            false => Err(format!(
                "its time, in the column `{:.40}`, never changes; name the column of the time",
                columns.time
            )),
        }
    }

    /// A tracker gives angles within one turn, and a model counts the turns.
    pub(crate) fn unwrap_angles(&mut self, scene: &Scene) {
        for (name, values) in self.quantities.iter().zip(&mut self.values) {
            let is_angle = scene.quantity(name).is_ok_and(|own| own.unit == "rad");
            if !is_angle || values.iter().any(|x| x.abs() > TAU) {
                continue;
            }
            for rows in &self.trials {
                let (mut last, mut turns) = (f64::NAN, 0.0);
                for value in values[rows.clone()].iter_mut().filter(|x| !x.is_nan()) {
                    let jump = *value - std::mem::replace(&mut last, *value);
                    turns -= if jump.abs() > 1.5 * PI {
                        jump.signum()
                    } else {
                        0.0
                    };
                    *value += turns * TAU;
                }
            }
        }
    }

    /// One quantity's points, without the empty cells.
    #[cfg(feature = "plot")]
    pub(crate) fn points(&self, quantity: usize) -> impl Iterator<Item = [f64; 2]> {
        let pairs = self.times.iter().zip(&self.values[quantity]);
        pairs
            .filter(|pair| !pair.1.is_nan())
            .map(|(&t, &value)| [t, value])
    }
}
