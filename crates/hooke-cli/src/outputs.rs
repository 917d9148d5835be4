//! Opening the files that a command writes, without losing any that it should not touch.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use hooke::export::{Cell, Format, Table, write_obj};
use hooke::picture::Shape;
use hooke::plot::{Figure, ImageFormat};
use hooke::{Draft, Scene};
use same_file::Handle;

use crate::problem::{Outcome, Problem};

type Inputs<'a> = (&'a Draft, &'a Scene);

pub struct Output {
    path: PathBuf,
    file: File,
    /// Such a file is the shell's to empty or to append to.
    is_standard_output: bool,
    /// Whether the command writes other files, which a closed pipe here must not cut short.
    has_company: bool,
}

pub struct Opened<const N: usize> {
    pub outputs: [Option<Output>; N],
    /// If so, a summary printed there would spoil it.
    pub has_standard_output: bool,
}

pub fn table_format(flag: &str, path: Option<&Path>) -> Outcome<Format> {
    let Some(path) = path else {
        return Ok(Format::Csv);
    };
    Format::of(path).ok_or_else(|| {
        Problem::Refused(format!(
            "{flag} {} must end in .csv or .npz",
            path.display()
        ))
    })
}

pub fn image_format(path: Option<&Path>) -> Outcome<ImageFormat> {
    let Some(path) = path else {
        return Ok(ImageFormat::Png);
    };
    ImageFormat::of(path).ok_or_else(|| {
        Problem::Refused(format!(
            "--plot {} must end in .png or .svg",
            path.display()
        ))
    })
}

/// Opens all the outputs before it empties any, so that a refusal leaves every old file as it was.
pub fn open<const N: usize>(
    inputs: Inputs,
    paths: [Option<&Path>; N],
    is_json: bool,
) -> Outcome<Opened<N>> {
    let new = not_yet_there(paths);
    let opened = open_untouched(inputs, paths, is_json)
        .inspect_err(|_| new.iter().for_each(|path| drop(fs::remove_file(path))))?;
    let is_replaced = |output: &&Output| output.path.is_file() && !output.is_standard_output;
    for Output { path, file, .. } in opened.outputs.iter().flatten().filter(is_replaced) {
        file.set_len(0)
            .map_err(|error| Problem::writing(path.display(), &error))?;
    }
    Ok(opened)
}

/// For work that has nothing to write until it has succeeded: finds out now whether `open` would
/// fail then.
pub fn try_out<const N: usize>(
    inputs: Inputs,
    paths: [Option<&Path>; N],
    is_json: bool,
) -> Outcome {
    let new = not_yet_there(paths);
    // Opening a pipe and closing it again would end its reader.
    let files =
        paths.map(|path| path.filter(|path| path.is_file() || path.is_dir() || !path.exists()));
    let outcome = open_untouched(inputs, files, is_json).map(drop);
    new.iter().for_each(|path| drop(fs::remove_file(path)));
    outcome
}

fn not_yet_there<const N: usize>(paths: [Option<&Path>; N]) -> Vec<&Path> {
    paths
        .into_iter()
        .flatten()
        .filter(|path| path.symlink_metadata().is_err())
        .collect()
}

fn open_untouched<const N: usize>(
    inputs: Inputs,
    paths: [Option<&Path>; N],
    is_json: bool,
) -> Outcome<Opened<N>> {
    let mut opened = Opened {
        outputs: [const { None }; N],
        has_standard_output: false,
    };
    let inputs = [
        (inputs.0.path(), "the scene"),
        (inputs.1.input_file(), "the scene's mesh"),
    ];
    let mut taken: Vec<(&Path, &str)> = inputs
        .into_iter()
        .filter_map(|(path, what)| Some((path?, what)))
        .collect();
    for (path, output) in paths.into_iter().zip(&mut opened.outputs) {
        let Some(path) = path else { continue };
        let is_same = |other: &Path| {
            path.is_file()
                && other.is_file()
                && same_file::is_same_file(path, other).unwrap_or(false)
        };
        if let Some((_, what)) = taken.iter().find(|(other, _)| is_same(other)) {
            return Err(Problem::Refused(format!(
                "{} would overwrite {what}; choose another name",
                path.display()
            )));
        }
        let file = OpenOptions::new()
            .write(true)
            .create(true)
            .truncate(false)
            .open(path);
        let file = file.map_err(|error| Problem::writing(path.display(), &error))?;
        let standard_output = as_standard_output(&file).filter(|_| path != "/dev/null");
        let is_standard_output = standard_output.is_some();
        if is_standard_output && is_json {
            return Err(Problem::Refused(format!(
                "--json and {} would both write to standard output",
                path.display()
            )));
        }
        opened.has_standard_output |= is_standard_output;
        taken.push((path, "another output"));
        let (file, has_company) = (
            standard_output.unwrap_or(file),
            paths.iter().flatten().count() > 1,
        );
        *output = Some(Output {
            path: path.to_owned(),
            file,
            is_standard_output,
            has_company,
        });
    }
    Ok(opened)
}

/// The standard output itself, with its place in the file, if `file` is another way to it.
fn as_standard_output(file: &File) -> Option<File> {
    let ours = file.try_clone().and_then(Handle::from_file).ok()?;
    Handle::stdout()
        .ok()
        .filter(|standard| *standard == ours)?
        .as_file()
        .try_clone()
        .ok()
}

impl Output {
    #[cfg(feature = "lab")]
    pub fn into_parts(self) -> (PathBuf, File) {
        (self.path, self.file)
    }

    pub fn into_table<I: Iterator<Item = String>>(
        self,
        format: Format,
        names: impl Fn() -> I,
    ) -> Outcome<TableFile> {
        match Table::new(self.file, format, names) {
            Ok(table) => Ok(TableFile {
                path: self.path,
                table,
                rows: 0,
                has_company: self.has_company,
                is_read: true,
            }),
            Err(error) => Err(Problem::writing(self.path.display(), &error)),
        }
    }

    /// Returns a line for the summary.
    pub fn write_shape(self, shape: &Shape) -> Outcome<String> {
        described(
            &self.path,
            self.has_company,
            write_obj(&self.file, shape),
            "the last shape",
        )
    }

    /// Returns a line for the summary.
    pub fn write_figure(mut self, figure: &Figure, format: ImageFormat) -> Outcome<String> {
        let written = figure
            .encode(format)
            .and_then(|bytes| self.file.write_all(&bytes));
        described(&self.path, self.has_company, written, "a figure")
    }
}

pub struct TableFile {
    path: PathBuf,
    table: Table,
    rows: u64,
    has_company: bool,
    is_read: bool,
}

impl TableFile {
    pub fn write_row<'a>(&mut self, cells: impl Iterator<Item = Cell<'a>>) -> Outcome {
        if self.is_read {
            self.rows += 1;
            self.is_read =
                is_still_read(&self.path, self.has_company, self.table.write_row(cells))?;
        }
        Ok(())
    }

    /// Returns a line for the summary.
    pub fn finish(self) -> Outcome<String> {
        described(
            &self.path,
            self.has_company,
            self.table.finish(),
            &format!("{} row{}", self.rows, if self.rows == 1 { "" } else { "s" }),
        )
    }
}

fn is_still_read(path: &Path, has_company: bool, written: io::Result<()>) -> Outcome<bool> {
    match written.map_err(|error| Problem::writing(path.display(), &error)) {
        Err(Problem::ClosedPipe) if has_company => Ok(false),
        other => other.map(|()| true),
    }
}

fn described(
    path: &Path,
    has_company: bool,
    written: io::Result<()>,
    what: &str,
) -> Outcome<String> {
    Ok(match is_still_read(path, has_company, written)? {
        true => format!("wrote {what} to {}", path.display()),
        false => format!("the reader of {} left before its end", path.display()),
    })
}
