//! Comma-separated values. A row is written cell by cell, since one can run to hundreds of
//! megabytes.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;

use crc32fast::Hasher;
use hooke_schema::format::harmless;

use super::{BUFFER, Cell, LARGEST_BUFFER};

pub fn write_names(out: &mut impl Write, names: impl Iterator<Item = String>) -> io::Result<()> {
    write_line(out, names, |out, name| write_text(out, &name))
}

pub fn write_cells<'a>(
    out: &mut impl Write,
    cells: impl Iterator<Item = Cell<'a>>,
) -> io::Result<()> {
    write_line(out, cells, |out, cell| match cell {
        Cell::Number(x) if x.is_nan() => Ok(()),
        Cell::Number(x) => out.write_all(ryu::Buffer::new().format(x).as_bytes()),
        Cell::Count(count) => write!(out, "{count}"),
        Cell::Word(word, _) => write_text(out, word),
    })
}

fn write_line<W: Write, T>(
    out: &mut W,
    cells: impl Iterator<Item = T>,
    write: impl Fn(&mut W, T) -> io::Result<()>,
) -> io::Result<()> {
    for (index, cell) in cells.enumerate() {
        if index > 0 {
            out.write_all(b",")?;
        }
        write(out, cell)?;
    }
    out.write_all(b"\n")
}

fn write_text(out: &mut impl Write, text: &str) -> io::Result<()> {
    let text = harmless(text);
    let looks_like_a_formula =
        text.trim_start().starts_with(['=', '+', '-', '@']) || text.starts_with('\t');
    let guard = if looks_like_a_formula { "'" } else { "" };
    match text.contains([',', ';', '\t', '"', '\n']) {
        true => write!(out, "\"{guard}{}\"", text.replace('"', "\"\"")),
        false => write!(out, "{guard}{text}"),
    }
}

/// A file that ends with a whole row, also after writing has failed.
pub struct Rows {
    file: File,
    buffer: Vec<u8>,
    /// Where rows end in the buffer.
    ends: Vec<usize>,
    /// The bytes in the file past its last whole row.
    torn: u64,
    /// Of all the bytes in the file.
    checksum: Hasher,
    length: u64,
}

impl Rows {
    /// The file has so many bytes already.
    pub fn new(file: File, checksum: Hasher, length: u64) -> Self {
        Self {
            file,
            buffer: Vec::new(),
            ends: Vec::new(),
            torn: 0,
            checksum,
            length,
        }
    }

    pub fn written(&self) -> (&File, Range<u64>, &Hasher) {
        (&self.file, 0..self.length, &self.checksum)
    }

    pub fn end_row(&mut self) -> io::Result<()> {
        self.ends.push(self.buffer.len());
        match self.buffer.len() >= BUFFER || self.torn > 0 {
            true => self.flush(),
            false => Ok(()),
        }
    }
}

impl Write for Rows {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.buffer.len() >= LARGEST_BUFFER {
            self.flush()?;
        }
        self.buffer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        let (mut written, mut outcome) = (0, Ok(()));
        while written < self.buffer.len() && outcome.is_ok() {
            match self.file.write(&self.buffer[written..]) {
                Ok(0) => outcome = Err(io::ErrorKind::WriteZero.into()),
                Ok(count) => written += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => outcome = Err(error),
            }
        }
        let last_end = self.ends.drain(..).rfind(|&end| end <= written);
        self.torn = last_end.map_or(self.torn + written as u64, |end| (written - end) as u64);
        self.checksum.update(&self.buffer[..written]);
        self.length += written as u64;
        self.buffer.clear();
        if outcome.is_err() {
            let torn = std::mem::take(&mut self.torn);
            // A pipe cannot take anything back.
            let length = self
                .file
                .metadata()
                .map(|file| file.len().saturating_sub(torn));
            let _ = length.and_then(|length| self.file.set_len(length));
        }
        outcome
    }
}
