//! Results in files: tables, streamed, shapes and animations.

mod animation;
mod csv;
mod npz;
mod obj;
#[doc(hidden)]
#[allow(missing_docs)]
pub mod rows;

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;

pub use animation::Animation;
use crc32fast::Hasher;
pub use obj::write_obj;
use serde::{Deserialize, Serialize};

/// Rows are written out once they have so many bytes, and a part of one at the second number.
const BUFFER: usize = 1 << 18;
const LARGEST_BUFFER: usize = 1 << 22;

/// How a table is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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

impl Cell<'_> {
    /// Its value where only numbers can stand.
    pub fn number(self) -> f64 {
        match self {
            Self::Number(x) | Self::Word(_, x) => x,
            Self::Count(count) => count as f64,
        }
    }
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

/// The part of a table's file that was written by some moment, to keep in a checkpoint.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mark {
    format: Format,
    bytes: Range<u64>,
    checksum: u32,
}

impl Mark {
    /// Whether the file at this path still has that part, in the format that the path names.
    pub fn holds_for(&self, path: &Path) -> bool {
        let checksum = |mut file: File| {
            file.seek(SeekFrom::Start(self.bytes.start))?;
            let (mut hasher, mut buffer) = (Hasher::new(), vec![0; BUFFER]);
            for start in self.bytes.clone().step_by(BUFFER) {
                let part = &mut buffer[..(self.bytes.end - start).min(BUFFER as u64) as usize];
                file.read_exact(part)?;
                hasher.update(part);
            }
            Ok(hasher.finalize())
        };
        Format::of(path) == Some(self.format)
            && File::open(path)
                .and_then(checksum)
                .is_ok_and(|own| own == self.checksum)
    }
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
                let mut rows = csv::Rows::new(file, Hasher::new(), 0);
                csv::write_names(&mut rows, names())?;
                rows.end_row()?;
                Writer::Csv(rows)
            }
            Format::Npz => Writer::Npz(npz::Npz::new(file, names, Hasher::new(), 0)?),
        }))
    }

    /// Goes on with a table from its mark, and drops any later rows. The file must be at its start,
    /// and the mark must [hold](Mark::holds_for) for it.
    ///
    /// # Errors
    ///
    /// If writing fails.
    pub fn resume<I: Iterator<Item = String>>(
        mut file: File,
        mark: &Mark,
        names: impl Fn() -> I,
    ) -> io::Result<Self> {
        let Mark {
            format,
            bytes,
            checksum,
        } = mark;
        let length = bytes.end - bytes.start;
        let checksum = Hasher::new_with_initial_len(*checksum, length);
        file.set_len(bytes.end)?;
        Ok(Self(match format {
            Format::Csv => {
                file.seek(SeekFrom::End(0))?;
                Writer::Csv(csv::Rows::new(file, checksum, length))
            }
            Format::Npz => Writer::Npz(npz::Npz::new(file, names, checksum, length)?),
        }))
    }

    /// Flushes it, waits for the disk, and returns how far it has come.
    ///
    /// # Errors
    ///
    /// If writing fails.
    pub fn mark(&mut self) -> io::Result<Mark> {
        self.flush()?;
        let (format, (file, bytes, checksum)) = match &self.0 {
            Writer::Csv(rows) => (Format::Csv, rows.written()),
            Writer::Npz(npz) => (Format::Npz, npz.written()),
        };
        file.sync_data()?;
        Ok(Mark {
            format,
            bytes,
            checksum: checksum.clone().finalize(),
        })
    }

    /// It has a cell for each name.
    ///
    /// # Errors
    ///
    /// If writing fails.
    pub fn write_row<'a>(&mut self, cells: impl Iterator<Item = Cell<'a>>) -> io::Result<()> {
        match &mut self.0 {
            Writer::Csv(rows) => csv::write_cells(rows, cells).and_then(|()| rows.end_row()),
            Writer::Npz(npz) => npz.write_row(cells.map(Cell::number)),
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
