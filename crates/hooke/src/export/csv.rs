//! Comma-separated values. A row is written cell by cell, since one can run to hundreds of
//! megabytes.

use std::io::{self, BufWriter, Write};

use super::Cell;

pub struct Csv<W: Write>(BufWriter<W>);

impl<W: Write> Csv<W> {
    pub fn new(file: W, names: impl Iterator<Item = String>) -> io::Result<Self> {
        let mut csv = Self(BufWriter::with_capacity(1 << 16, file));
        csv.write_line(names, |csv, name| csv.write_text(&name))?;
        Ok(csv)
    }

    pub fn write_row<'a>(&mut self, cells: impl Iterator<Item = Cell<'a>>) -> io::Result<()> {
        self.write_line(cells, |csv, cell| match cell {
            Cell::Number(x) if x.is_nan() => Ok(()),
            Cell::Number(x) => csv.0.write_all(ryu::Buffer::new().format(x).as_bytes()),
            Cell::Count(count) => write!(csv.0, "{count}"),
            Cell::Word(word, _) => csv.write_text(word),
        })
    }

    fn write_line<T>(
        &mut self,
        cells: impl Iterator<Item = T>,
        write: impl Fn(&mut Self, T) -> io::Result<()>,
    ) -> io::Result<()> {
        for (index, cell) in cells.enumerate() {
            if index > 0 {
                self.0.write_all(b",")?;
            }
            write(self, cell)?;
        }
        self.0.write_all(b"\n")
    }

    fn write_text(&mut self, text: &str) -> io::Result<()> {
        let looks_like_a_formula =
            text.trim_start().starts_with(['=', '+', '-', '@']) || text.starts_with(['\t', '\r']);
        let guard = if looks_like_a_formula { "'" } else { "" };
        match text.contains([',', ';', '\t', '"', '\n', '\r']) {
            true => write!(self.0, "\"{guard}{}\"", text.replace('"', "\"\"")),
            false => write!(self.0, "{guard}{text}"),
        }
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.0.flush()
    }
}
