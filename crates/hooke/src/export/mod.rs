//! Results in files: tables, streamed, and shapes.

mod csv;
mod npz;
mod obj;

use std::fs::File;
use std::io;
use std::path::Path;

pub use obj::write_obj;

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
    Csv(csv::Csv<File>),
    Npz(npz::Npz),
}

/// A small table as CSV, in memory.
pub fn csv<'a, R: Iterator<Item = Cell<'a>>>(
    names: Vec<String>,
    rows: impl Iterator<Item = R>,
) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut table = csv::Csv::new(&mut bytes, names.into_iter())?;
    rows.into_iter().try_for_each(|row| table.write_row(row))?;
    table.finish()?;
    Ok(bytes)
}

/// A table that is written row by row, in constant memory.
pub struct Table(Writer);

impl Table {
    /// `names` is a function, since they may be needed twice and can be millions.
    pub fn new<I: Iterator<Item = String>>(
        file: File,
        format: Format,
        names: impl Fn() -> I,
    ) -> io::Result<Self> {
        Ok(Self(match format {
            Format::Csv => Writer::Csv(csv::Csv::new(file, names())?),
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
            Writer::Csv(csv) => csv.write_row(cells),
            Writer::Npz(npz) => npz.write_row(cells.map(|cell| match cell {
                Cell::Number(x) | Cell::Word(_, x) => x,
                Cell::Count(count) => count as f64,
            })),
        }
    }

    /// Leaves a whole, readable file of the rows so far.
    pub fn finish(self) -> io::Result<()> {
        match self.0 {
            Writer::Csv(csv) => csv.finish(),
            Writer::Npz(npz) => npz.finish(),
        }
    }
}
