//! A scene run to its end, with its rows in memory.

use hooke::export::{Cell, rows};
use hooke::{Checkpoint, CheckpointError, Moment, Observer, Resumable, Run, Scene, Status};
use pyo3::prelude::*;

use crate::arrays::Table;
use crate::scene::{Draft, Remarks};
use crate::simulation::Present;
use crate::work::{Saving, Work};

const FEWER_SAMPLES: &str = "lengthen run.sample, or name fewer columns in run.record";
const SHORTER_RUN: &str = "shorten run.duration, or write them to a file with `hooke run`";

#[derive(IntoPyObject)]
struct Tables {
    samples: Table,
    events: Table,
    earthquakes: Table,
}

#[derive(IntoPyObject)]
pub struct Ran {
    tables: Tables,
    event_names: Vec<String>,
    status: &'static str,
    last: Present,
    seconds: f64,
    remarks: Remarks,
}

impl Resumable for Tables {
    fn save_to(&self, checkpoint: &mut Checkpoint) {
        let all = [&self.samples, &self.events, &self.earthquakes];
        checkpoint.insert("rows for Python", all.map(|own| &own.rows.0));
    }

    fn resume_from(&mut self, checkpoint: &Checkpoint) -> Result<(), CheckpointError> {
        [
            self.samples.rows.0,
            self.events.rows.0,
            self.earthquakes.rows.0,
        ] = checkpoint.get("rows for Python")?;
        Ok(())
    }
}

fn simulate(scene: &Scene, saving: Option<Saving>, observer: &dyn Observer) -> PyResult<Ran> {
    let (mut run, columns) = (Run::new(scene), scene.columns());
    let mut tables = Tables {
        samples: Table::new(rows::sample_names(&columns), columns.units().collect()),
        events: match scene.event_name(0) {
            Some(_) => Table::new(rows::event_names(scene), Vec::new()),
            None => Table::default(),
        },
        earthquakes: Table::new(rows::earthquake_names(scene), Vec::new()),
    };
    // An event may stop the run long before its last row.
    if !scene.has_stopping_event() {
        let count = hooke::internal::row_count(scene).saturating_mul(tables.samples.names.len());
        tables.samples.rows.reserve(count, FEWER_SAMPLES)?;
    }
    // They are kept from the first call on.
    run.take_earthquakes();
    let resume = |saved: &Checkpoint| {
        run.resume_from(saved)
            .and_then(|()| tables.resume_from(saved))
    };
    let mut checkpoints = saving.map(|own| own.open(resume)).transpose()?;
    let mut has_ended = false;
    while !has_ended {
        let moment = run.advance();
        match moment {
            Some(Moment::Row) => {
                (tables.samples)
                    .push(rows::sample_row(run.simulation(), &columns), FEWER_SAMPLES)?;
            }
            Some(Moment::Event(index)) => {
                let row = rows::event_row(run.simulation(), index);
                tables.events.push(row.map(Cell::number), SHORTER_RUN)?;
            }
            _ => {}
        }
        for row in run
            .take_earthquakes()
            .into_iter()
            .map(|quake| rows::earthquake_row(scene, quake))
        {
            tables
                .earthquakes
                .push(row.map(Cell::number), SHORTER_RUN)?;
        }
        observer.report(run.progress());
        has_ended = moment.is_none() || observer.is_cancelled();
        if let Some(own) = &mut checkpoints {
            own.save(has_ended, |checkpoint| {
                run.refresh();
                run.save_to(checkpoint);
                tables.save_to(checkpoint);
            })?;
        }
    }
    let (simulation, remarks) = (run.simulation(), Remarks::of(scene));
    Ok(Ran {
        tables,
        event_names: (0..)
            .map_while(|k| scene.event_name(k))
            .map(str::to_owned)
            .collect(),
        status: run.status().map_or("interrupted", Status::name),
        last: Present::of(simulation),
        seconds: run.seconds(),
        remarks: match run.failure() {
            Some(failure) => remarks.and(&[], &[failure.to_string()]),
            None => remarks.and(&simulation.notes(), &simulation.warnings()),
        },
    })
}

#[pyfunction]
pub fn run(py: Python, draft: &Draft, saving: Option<Saving>, work: Work) -> PyResult<Ran> {
    work.run(py, |observer| simulate(&draft.check()?, saving, observer))
}
