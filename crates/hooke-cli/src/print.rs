//! Text for people and JSON for programs. Nothing here panics on a closed stream.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};

use hooke::internal::{figure, harmless};
use serde::Serialize;

use crate::problem::{Outcome, Problem};

/// An error, a warning or a note, on standard error.
pub fn remark(kind: &str, message: impl Display) {
    // There is nowhere left to report a failure to.
    let _ = writeln!(io::stderr(), "{kind}: {}", harmless(&message.to_string()));
}

pub fn remarks(notes: &[String], warnings: &[String]) {
    notes.iter().for_each(|note| remark("note", note));
    warnings
        .iter()
        .for_each(|warning| remark("warning", warning));
}

fn to_standard_output(
    write: impl FnOnce(&mut BufWriter<io::StdoutLock>) -> io::Result<()>,
) -> Outcome {
    let mut out = BufWriter::new(io::stdout().lock());
    write(&mut out)
        .and_then(|()| out.flush())
        .map_err(|error| Problem::writing("to standard output", &error))
}

pub fn lines(lines: impl IntoIterator<Item = impl AsRef<str>>) -> Outcome {
    to_standard_output(|out| {
        lines
            .into_iter()
            .try_for_each(|line| writeln!(out, "{}", harmless(line.as_ref()).replace('\n', " ")))
    })
}

pub fn bytes(bytes: &[u8]) -> Outcome {
    to_standard_output(|out| out.write_all(bytes))
}

pub fn json(value: &impl Serialize) -> Outcome {
    to_standard_output(|out| {
        serde_json::to_writer(&mut *out, value)?;
        writeln!(out)
    })
}

/// Aligned columns. Those whose `alignment` is `>` are aligned to the right.
pub fn table<const N: usize>(
    alignment: &str,
    header: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> Outcome {
    let rows: Vec<[String; N]> = [header.map(str::to_owned)]
        .into_iter()
        .chain(rows)
        .collect();
    let width = |column: usize| {
        rows.iter()
            .map(|row| row[column].chars().count())
            .max()
            .unwrap_or(0)
    };
    lines(rows.iter().map(|row| {
        let cells =
            row.iter().zip(alignment.chars()).enumerate().map(
                |(column, (cell, side))| match side {
                    '>' => format!("{cell:>0$}", width(column)),
                    _ => format!("{cell:0$}", width(column)),
                },
            );
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    }))
}

pub fn duration(seconds: f64) -> String {
    match seconds {
        ..1e-3 => format!("{} µs", figure(seconds * 1e6, 3)),
        ..1.0 => format!("{} ms", figure(seconds * 1e3, 3)),
        _ => format!("{} s", figure(seconds, 3)),
    }
}
