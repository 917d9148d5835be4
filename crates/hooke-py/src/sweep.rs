//! An ensemble's members, run here or gathered from elsewhere, with their rows in memory.

use std::ops::Range;
use std::sync::Mutex;

use hooke::export::{Cell, rows};
use hooke::{
    Carry, Checkpoint, CheckpointError, Columns, Crossing, Ensemble, Observer, Outcome, OverTime,
    Resumable, Section, Sweep, SweepWarnings,
};
use numpy::PyReadonlyArray1;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::arrays::{Array, Table};
use crate::errors::{exception, guarded};
use crate::scene::{Draft, Remarks};
use crate::work::{Checkpoints, Saving, Work, lock};

const CURE: &str = "vary fewer values, or write the rows to a file with the `hooke` command";

/// Python's `_sweep.Plan`.
#[derive(FromPyObject)]
struct Plan {
    /// A table's name and text.
    members: Option<(String, String)>,
    /// 0 for no carrying, 1 for one way, and 2 for there and back.
    ways: u8,
    /// Its condition, the sign of its crossings, its quantities and its first time.
    section: Option<(String, i8, String, Option<f64>)>,
    is_over_time: bool,
}

impl Plan {
    fn ensemble(&self, draft: &hooke::Draft) -> PyResult<Ensemble> {
        let ensemble = match (&self.section, &self.members) {
            (Some((when, sign, of, after)), _) => {
                let crossing = [Crossing::Falling, Crossing::Both, Crossing::Rising];
                let (crossing, after) = (crossing[(sign.signum() + 1) as usize], *after);
                Ensemble::section(
                    draft,
                    &Section {
                        when,
                        crossing,
                        of,
                        after,
                    },
                )
                .map_err(exception)
            }
            (_, Some((name, text))) => Ensemble::with_members(draft, name, text).map_err(exception),
            _ => Ensemble::new(draft).map_err(exception),
        }?;
        let ensemble = match self.ways {
            0 => ensemble,
            1 => ensemble.carrying(Carry::OneWay).map_err(exception)?,
            _ => ensemble.carrying(Carry::ThereAndBack).map_err(exception)?,
        };
        match self.is_over_time {
            true => ensemble.keeping_samples().map_err(exception),
            false => Ok(ensemble),
        }
    }
}

/// What has been gathered of some members.
struct Gathered {
    table: Table,
    over_time: Option<OverTime>,
    /// The sweep and its warnings, which borrow the ensemble.
    course: Checkpoint,
}

impl Gathered {
    fn save(&self, sweep: &Sweep, warnings: &SweepWarnings, checkpoint: &mut Checkpoint) {
        sweep.save_to(checkpoint);
        warnings.save_to(checkpoint);
        checkpoint.insert("rows for Python", &self.table.rows.0);
        self.over_time
            .iter()
            .for_each(|own| own.save_to(checkpoint));
    }
}

#[pyclass(frozen, module = "hooke._core")]
pub struct Members {
    ensemble: Ensemble,
    columns: Columns,
    is_section: bool,
    members: Range<u64>,
    gathered: Mutex<(Gathered, Option<Checkpoints>)>,
}

fn lost(error: CheckpointError) -> PyErr {
    PyRuntimeError::new_err(format!(
        "a part of the sweep {error}. Do all the workers have this release of Hooke?"
    ))
}

impl Members {
    fn course(
        &self,
        saved: &Checkpoint,
    ) -> Result<(Sweep<'_>, SweepWarnings<'_>), CheckpointError> {
        let mut sweep = Sweep::new(&self.ensemble, self.members.clone());
        let mut warnings = SweepWarnings::new(&self.ensemble);
        sweep
            .resume_from(saved)
            .and_then(|()| warnings.resume_from(saved))?;
        Ok((sweep, warnings))
    }

    fn record(&self, gathered: &mut Gathered, outcome: &Outcome) -> PyResult<()> {
        let Gathered {
            table, over_time, ..
        } = gathered;
        if let Some(statistics) = over_time {
            statistics.record(outcome);
            Ok(())
        } else if self.is_section {
            rows::point_rows(&self.ensemble, outcome).try_for_each(|row| table.push(row, CURE))
        } else {
            let row = rows::member_row(&self.ensemble, &self.columns, outcome);
            table.push(row.map(Cell::number), CURE)
        }
    }

    /// Lets `change` move the sweep on. It saves a checkpoint if one is due, or `is_last` says so.
    fn advance<'a>(
        &'a self,
        is_last: bool,
        change: impl FnOnce(
            &mut Sweep,
            &mut SweepWarnings<'a>,
            &mut Gathered,
            &mut Option<Checkpoints>,
        ) -> PyResult<()>,
    ) -> PyResult<()> {
        let (gathered, checkpoints) = &mut *lock(&self.gathered);
        let (mut sweep, mut warnings) = self.course(&gathered.course).map_err(lost)?;
        change(&mut sweep, &mut warnings, gathered, checkpoints)?;
        sweep.save_to(&mut gathered.course);
        warnings.save_to(&mut gathered.course);
        let fill = |checkpoint: &mut Checkpoint| gathered.save(&sweep, &warnings, checkpoint);
        checkpoints
            .as_mut()
            .map_or(Ok(()), |own| own.save(is_last, fill))
    }

    fn run_here(&self, observer: &dyn Observer) -> PyResult<()> {
        self.advance(true, |sweep, warnings, gathered, checkpoints| {
            sweep.run(observer, |sweep, outcome| {
                warnings.record(outcome);
                self.record(gathered, outcome)?;
                let fill = |checkpoint: &mut Checkpoint| gathered.save(sweep, warnings, checkpoint);
                let ready = checkpoints.as_mut().filter(|_| sweep.is_waiting());
                ready.map_or(Ok(()), |own| own.save(false, fill))
            })
        })
    }
}

#[pymethods]
impl Members {
    /// Of all the members, or of a part.
    #[new]
    fn new(
        py: Python,
        draft: &Draft,
        plan: Plan,
        part: Option<(u64, u64)>,
        saving: Option<Saving>,
    ) -> PyResult<Self> {
        let new = || {
            let ensemble = plan.ensemble(&draft.0)?;
            let members = part.map_or(0..ensemble.count(), |(start, end)| start..end);
            let (columns, rows) = (ensemble.columns(), ensemble.row_columns());
            let mut table = match (&plan.section, plan.is_over_time) {
                (_, true) => Table::new(
                    rows::over_time_names(&rows),
                    rows.units().flat_map(|own| [own; 2]).collect(),
                ),
                (Some(_), _) => Table::new(rows::point_names(&ensemble), rows.units().collect()),
                _ => Table::new(rows::member_names(&ensemble), columns.units().collect()),
            };
            if plan.section.is_none() && !plan.is_over_time {
                let count = (members.end - members.start) as usize;
                table
                    .rows
                    .reserve(count.saturating_mul(table.names.len()), CURE)?;
            }
            let mut course = Checkpoint::default();
            Sweep::new(&ensemble, members.clone()).save_to(&mut course);
            SweepWarnings::new(&ensemble).save_to(&mut course);
            let over_time = plan.is_over_time.then(|| OverTime::new(&ensemble));
            let gathered = Mutex::new((
                Gathered {
                    table,
                    over_time,
                    course,
                },
                None,
            ));
            let own = Self {
                ensemble,
                columns,
                is_section: plan.section.is_some(),
                members,
                gathered,
            };
            let mut held = lock(&own.gathered);
            let resume = |saved: &Checkpoint| {
                let ((sweep, warnings), gathered) = (own.course(saved)?, &mut held.0);
                sweep.save_to(&mut gathered.course);
                warnings.save_to(&mut gathered.course);
                gathered.table.rows.0 = saved.get("rows for Python")?;
                gathered
                    .over_time
                    .as_mut()
                    .map_or(Ok(()), |own| own.resume_from(saved))
            };
            held.1 = saving.map(|own| own.open(resume)).transpose()?;
            drop(held);
            Ok(own)
        };
        py.detach(|| guarded(new))
    }

    fn keys(&self) -> Vec<&str> {
        self.ensemble.keys().collect()
    }

    fn title(&self) -> &str {
        self.ensemble.scene().title()
    }

    fn measures(&self) -> Vec<&str> {
        self.ensemble.scene().measured_names().collect()
    }

    /// The members that are left, and the count of which a part should be a multiple.
    fn left(&self) -> PyResult<(u64, u64, u64)> {
        let (sweep, _) = self.course(&lock(&self.gathered).0.course).map_err(lost)?;
        Ok((
            sweep.next_member(),
            self.members.end,
            self.ensemble.least_part(),
        ))
    }

    fn run(&self, py: Python, work: Work) -> PyResult<()> {
        work.run(py, |observer| self.run_here(observer))
    }

    /// Takes its rows and its warnings, for `append`.
    fn take_part(&self) -> (Array, Vec<u8>) {
        let gathered = &mut lock(&self.gathered).0;
        (
            std::mem::take(&mut gathered.table.rows),
            gathered.course.to_bytes(),
        )
    }

    /// Adds the part that goes from its next member to `end`.
    fn append(&self, end: u64, rows: PyReadonlyArray1<f64>, course: &[u8]) -> PyResult<()> {
        let rows = rows.as_slice()?;
        guarded(|| {
            let mut later = SweepWarnings::new(&self.ensemble);
            (Checkpoint::from_bytes(course).and_then(|own| later.resume_from(&own)))
                .map_err(lost)?;
            self.advance(false, |sweep, warnings, gathered, _| {
                gathered
                    .table
                    .rows
                    .push(rows.len(), rows.iter().copied(), CURE)?;
                sweep.skip_to(end);
                warnings.join(later);
                Ok(())
            })
        })
    }

    /// Writes a checkpoint, if it has a file for them.
    fn save(&self) -> PyResult<()> {
        guarded(|| self.advance(true, |_, _, _, _| Ok(())))
    }

    fn finish(&self, py: Python, work: Work) -> PyResult<(Table, Remarks)> {
        work.run(py, |observer| {
            let Gathered {
                table,
                over_time,
                course,
            } = &mut lock(&self.gathered).0;
            for row in over_time.iter().flat_map(rows::over_time_rows) {
                table.push(row.map(Cell::number), CURE)?;
            }
            let add = |all: Remarks, own: hooke::Scene| all.and(own.notes(), own.warnings());
            let remarks = self.ensemble.extremes().fold(Remarks::default(), add);
            let warnings = self.course(course).map_err(lost)?.1.finish(observer);
            Ok((std::mem::take(table), remarks.and(&[], &warnings)))
        })
    }
}
