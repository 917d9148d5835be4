//! Results in files: tables, streamed, and shapes.

mod csv;
mod npz;
mod obj;

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

pub use obj::write_obj;

/// Rows are written out once they have so many bytes, and a part of one at the second number.
const BUFFER: usize = 1 << 18;
const LARGEST_BUFFER: usize = 1 << 22;

/// How a table is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Comma-separated values, with a header.
    Csv,
    /// NumPy's archive, with the arrays `columns` and `samples`.
    Npz,
}

impl Format {
    /// By its extension. A name without one, such as `/dev/stdout`, is CSV.
    pub fn of(path: &Path) -> Option<Self> {
        match path
            .extension()
            .map(|extension| extension.to_ascii_lowercase())
        {
            None => Some(Self::Csv),
            Some(extension) if extension == "csv" => Some(Self::Csv),
            Some(extension) => (extension == "npz").then_some(Self::Npz),
        }
    }
}

/// A value in a table.
#[derive(Clone, Copy, Debug)]
pub enum Cell<'a> {
    /// NaN stands for no value.
    Number(f64),
    /// It is written without a decimal point.
    Count(usize),
    /// A word, with the number that stands for it where only numbers can.
    Word(&'a str, f64),
}

enum Writer {
    Csv(csv::Rows),
    Npz(npz::Npz),
}

/// A small table as CSV, in memory.
pub fn csv<'a, R: Iterator<Item = Cell<'a>>>(
    names: Vec<String>,
    rows: impl Iterator<Item = R>,
) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    csv::write_names(&mut bytes, names.into_iter())?;
    rows.into_iter()
        .try_for_each(|row| csv::write_cells(&mut bytes, row))?;
    Ok(bytes)
}

/// A table that is written row by row, in constant memory. If writing fails, as on a full disk, the
/// file is left whole, with the rows that had room.
pub struct Table(Writer);

impl Table {
    /// `names` is a function, since they may be needed twice and can be millions.
    pub fn new<I: Iterator<Item = String>>(
        file: File,
        format: Format,
        names: impl Fn() -> I,
    ) -> io::Result<Self> {
        Ok(Self(match format {
            Format::Csv => {
                let mut rows = csv::Rows::new(file);
                csv::write_names(&mut rows, names())?;
                rows.end_row()?;
                Writer::Csv(rows)
            }
            Format::Npz => Writer::Npz(npz::Npz::new(file, names)?),
        }))
    }

    /// It has a cell for each name.
    ///
    /// # Errors
    ///
    /// If writing fails.
    pub fn write_row<'a>(&mut self, cells: impl Iterator<Item = Cell<'a>>) -> io::Result<()> {
        match &mut self.0 {
            Writer::Csv(rows) => csv::write_cells(rows, cells).and_then(|()| rows.end_row()),
            Writer::Npz(npz) => npz.write_row(cells.map(|cell| match cell {
                Cell::Number(x) | Cell::Word(_, x) => x,
                Cell::Count(count) => count as f64,
            })),
        }
    }

    /// Leaves a whole, readable file of the rows so far. More may follow.
    ///
    /// # Errors
    ///
    /// If writing fails.
    pub fn flush(&mut self) -> io::Result<()> {
        match &mut self.0 {
            Writer::Csv(rows) => rows.flush(),
            Writer::Npz(npz) => npz.flush(),
        }
    }
}
