//! Opening the files that a command writes, without losing any that it should not touch.

mod table;

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use hooke::export::{Animation, Format, write_obj};
use hooke::picture::Shape;
use hooke::plot::Figure;
use hooke::{Draft, Scene};
use same_file::Handle;
pub use table::TableFile;

use crate::figure_options::Image;
use crate::print;
use crate::problem::{Outcome, Problem};

/// What a command has read, and must not write over.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    draft: &'a Draft,
    scene: &'a Scene,
    data: Option<&'a Path>,
}

impl<'a> Inputs<'a> {
    pub fn new(draft: &'a Draft, scene: &'a Scene) -> Self {
        Self {
            draft,
            scene,
            data: None,
        }
    }

    pub fn with_data(self, data: Option<&'a Path>) -> Self {
        Self { data, ..self }
    }
}

/// A file that is open and locked, and stays as it was until it is begun.
pub struct Output {
    path: PathBuf,
    file: File,
    /// The shell has opened it, and has emptied it or not.
    is_inherited: bool,
    /// Whether it was made just now, and has not been begun.
    is_placeholder: bool,
    /// Whether the command writes other files, which a closed pipe here must not cut short.
    has_company: bool,
}

pub struct Opened<const N: usize> {
    pub outputs: [Option<Output>; N],
    /// If so, a summary printed there would spoil it.
    pub has_standard_output: bool,
}

/// Of `-o`, where that is a scene.
pub fn check_scene_path(path: Option<&Path>) -> Outcome {
    let is_other = |path: &&Path| {
        path.extension()
            .is_some_and(|own| !own.eq_ignore_ascii_case("toml"))
    };
    path.filter(is_other).map_or(Ok(()), |path| {
        Err(Problem::Refused(format!(
            "-o {} is a scene, and must end in .toml",
            path.display()
        )))
    })
}

/// `others` names the other formats of `-o`.
pub fn table_format(path: Option<&Path>, others: &str) -> Outcome<Format> {
    let Some(path) = path else {
        return Ok(Format::Csv);
    };
    Format::of(path).ok_or_else(|| {
        Problem::Refused(format!(
            "-o {} must end in .csv or .npz{others}",
            path.display()
        ))
    })
}

/// For work that has nothing to write until it has succeeded: finds out now whether `open` would
/// fail then.
pub fn try_out<const N: usize>(
    inputs: Inputs,
    paths: [Option<&Path>; N],
    is_json: bool,
) -> Outcome {
    // Opening a pipe and closing it again would end its reader.
    let files =
        paths.map(|path| path.filter(|path| path.is_file() || path.is_dir() || !path.exists()));
    open(inputs, files, is_json).map(drop)
}

pub fn open<const N: usize>(
    inputs: Inputs,
    paths: [Option<&Path>; N],
    is_json: bool,
) -> Outcome<Opened<N>> {
    let mut opened = Opened {
        outputs: [const { None }; N],
        has_standard_output: false,
    };
    let what = inputs
        .scene
        .input_file()
        .map_or("the scene's data", |_| "the scene's mesh");
    let read = inputs.scene.input_files().map(|path| (Some(path), what));
    let inputs = read.chain([
        (inputs.draft.path(), "the scene"),
        (inputs.data, "the data"),
    ]);
    let mut taken: Vec<(Handle, &str)> = inputs
        .filter_map(|(path, what)| {
            Some((
                Handle::from_path(path.filter(|path| path.is_file())?).ok()?,
                what,
            ))
        })
        .collect();
    for (path, slot) in paths.into_iter().zip(&mut opened.outputs) {
        let Some(path) = path else { continue };
        let path = if path == "-" {
            Path::new("/dev/stdout")
        } else {
            path
        };
        let refuse = |why: &str| Err(Problem::Refused(format!("{} {why}", path.display())));
        let output = Output::open(path, paths.iter().flatten().count() > 1);
        let output = slot.insert(output.map_err(|error| Problem::writing(path.display(), &error))?);
        let Some(handle) = handle_of(&output.file).filter(|_| path != "/dev/null") else {
            continue;
        };
        if let Some((_, what)) = taken.iter().find(|(other, _)| *other == handle) {
            return refuse(&format!("would overwrite {what}; choose another name"));
        } else if Handle::stdout().is_ok_and(|standard| standard == handle) {
            opened.has_standard_output = true;
            if is_json && !(path == "/dev/stderr" && output.file.is_terminal()) {
                return refuse("and --json would both write to standard output");
            }
        }
        // Some file systems have no locks.
        if output.is_replaced() && matches!(output.file.try_lock(), Err(TryLockError::WouldBlock)) {
            output.is_placeholder = false;
            return refuse("is being written by another program; choose another name, or wait");
        }
        taken.push((handle, "another output"));
    }
    Ok(opened)
}

fn handle_of(file: &File) -> Option<Handle> {
    file.try_clone().and_then(Handle::from_file).ok()
}

impl Output {
    fn open(path: &Path, has_company: bool) -> io::Result<Self> {
        let is_placeholder = path.symlink_metadata().is_err();
        let is_descriptor = path.starts_with("/dev/fd") || path.starts_with("/proc");
        let mut options = OpenOptions::new();
        let file = options
            .write(true)
            .append(is_descriptor)
            .create(true)
            .open(path)?;
        // A standard stream has its own place in the file.
        let mut streams = [Handle::stdout(), Handle::stderr()].into_iter().flatten();
        let stream = handle_of(&file).and_then(|ours| streams.find(|stream| *stream == ours));
        Ok(Self {
            path: path.to_owned(),
            is_inherited: is_descriptor || stream.is_some(),
            file: stream.map_or(Ok(file), |stream| stream.as_file().try_clone())?,
            is_placeholder,
            has_company,
        })
    }

    fn is_replaced(&self) -> bool {
        !self.is_inherited && self.path.is_file()
    }

    /// Whether beginning it would lose an earlier file.
    pub fn has_earlier_content(&self) -> bool {
        self.is_replaced() && self.file.metadata().is_ok_and(|file| file.len() > 0)
    }

    /// Empties it, for writing.
    pub fn begin(&mut self) -> io::Result<File> {
        self.is_placeholder = false;
        if self.is_replaced() {
            self.file.set_len(0)?;
        }
        self.file.try_clone()
    }

    /// Returns a line for the summary.
    pub fn write_shape(mut self, shape: &Shape) -> Outcome<String> {
        let written = self.begin().and_then(|file| write_obj(&file, shape));
        Ok(self.describe(self.is_still_read(written)?, "the last shape"))
    }

    /// Returns a line for the summary.
    pub fn write_animation(mut self, animation: &Animation) -> Outcome<String> {
        let written = self.begin().and_then(|file| animation.write_glb(&file));
        let what = format!("{} key frames", animation.frames());
        Ok(self.describe(self.is_still_read(written)?, &what))
    }

    /// Returns a line for the summary.
    pub fn write_figure(self, mut figure: Figure, image: &Image) -> Outcome<String> {
        print::remarks(&[], &figure.restyle(&image.style));
        let encoded = figure.encode(image.format);
        let (bytes, warnings) =
            encoded.map_err(|error| Problem::writing(self.path.display(), &error))?;
        print::remarks(&[], &warnings);
        self.write_bytes(&bytes, "a figure")
    }

    /// As `write_bytes`.
    pub fn write_scene(self, draft: &Draft, what: &str) -> Outcome<String> {
        let (mut text, folder) = (draft.to_toml()?, draft.path().and_then(Path::parent));
        // The scene's own files are named from its folder.
        if folder.unwrap_or(Path::new("")) != self.path.parent().unwrap_or(&self.path) {
            text = hooke::internal::for_another_folder(draft, &draft.check()?, &text)?;
        }
        self.write_bytes(text.as_bytes(), what)
    }

    /// Returns a line for the summary, which says `what` they are.
    pub fn write_bytes(mut self, bytes: &[u8], what: &str) -> Outcome<String> {
        let written = self.begin().and_then(|mut file| file.write_all(bytes));
        Ok(self.describe(self.is_still_read(written)?, what))
    }

    fn is_still_read(&self, written: io::Result<()>) -> Outcome<bool> {
        match written.map_err(|error| Problem::writing(self.path.display(), &error)) {
            Err(Problem::ClosedPipe) if self.has_company => Ok(false),
            other => other.map(|()| true),
        }
    }

    fn describe(&self, was_read: bool, what: &str) -> String {
        match was_read {
            true => format!("wrote {what} to {}", self.path.display()),
            false => format!("the reader of {} left before its end", self.path.display()),
        }
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        if self.is_placeholder {
            let _ = fs::remove_file(&self.path);
        }
    }
}
