//! A table's file, which takes the place of an earlier one only when it has a row.

use std::path::Path;
use std::time::{Duration, Instant};

use hooke::export::{Cell, Format, Mark, Table};

use super::Output;
use crate::problem::{Outcome, Problem};

/// A process that is killed outright loses the rows of about so long.
const BETWEEN_FLUSHES: Duration = Duration::from_secs(1);

type Names = Box<dyn Fn() -> Box<dyn Iterator<Item = String>> + Send>;

pub struct TableFile {
    output: Output,
    format: Format,
    names: Names,
    table: Option<Table>,
    rows: u64,
    flushed: Instant,
    /// False once writing has failed, or the reader has left.
    is_open: bool,
}

impl Output {
    pub fn into_table<I: Iterator<Item = String> + 'static>(
        self,
        format: Format,
        names: impl Fn() -> I + Send + 'static,
    ) -> TableFile {
        TableFile {
            output: self,
            format,
            names: Box::new(move || Box::new(names())),
            table: None,
            rows: 0,
            flushed: Instant::now(),
            is_open: true,
        }
    }
}

impl TableFile {
    fn write(&mut self, work: impl FnOnce(&mut Table) -> std::io::Result<()>) -> Outcome {
        if std::mem::take(&mut self.is_open) {
            let written = match &mut self.table {
                Some(table) => work(table),
                None => (self.output.begin())
                    .and_then(|file| Table::new(file, self.format, &self.names))
                    .and_then(|table| work(self.table.insert(table))),
            };
            self.is_open = self.output.is_still_read(written)?;
        }
        Ok(())
    }

    pub fn write_row<'a>(&mut self, cells: impl Iterator<Item = Cell<'a>>) -> Outcome {
        self.rows += 1;
        self.write(|table| table.write_row(cells))?;
        self.flush_if_due()
    }

    pub fn flush_if_due(&mut self) -> Outcome {
        if self.table.is_none() || self.flushed.elapsed() < BETWEEN_FLUSHES {
            return Ok(());
        }
        self.flushed = Instant::now();
        self.write(Table::flush)
    }

    pub fn path(&self) -> &Path {
        &self.output.path
    }

    /// How far it has come, and its count of rows.
    pub fn mark(&mut self) -> Outcome<(Mark, u64)> {
        let mut mark = None;
        self.write(|table| table.mark().map(|own| mark = Some(own)))?;
        Ok((mark.ok_or(Problem::ClosedPipe)?, self.rows))
    }

    /// The mark must hold for its file.
    pub fn resume(&mut self, mark: &Mark, rows: u64) -> Outcome {
        let table = (self.output.file.try_clone())
            .and_then(|file| Table::resume(file, mark, &self.names))
            .map_err(|error| Problem::writing(self.path().display(), &error))?;
        (self.table, self.rows) = (Some(table), rows);
        Ok(())
    }

    /// Returns a line for the summary.
    pub fn finish(mut self) -> Outcome<String> {
        self.write(Table::flush)?;
        let plural = if self.rows == 1 { "" } else { "s" };
        Ok(self
            .output
            .describe(self.is_open, &format!("{} row{plural}", self.rows)))
    }
}
