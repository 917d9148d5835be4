//! `--checkpoint` and `--resume`.

use std::path::{self, Path, PathBuf};
use std::time::Duration;

use clap::Args;
use hooke::export::Mark;
use hooke::{Checkpoint, CheckpointError, CheckpointFile, Resumable};

use crate::outputs::TableFile;
use crate::print;
use crate::problem::{Outcome, Problem};
use crate::scene_options::parse_number;

#[derive(Args)]
pub struct CheckpointOptions {
    /// Save the work in progress here: every so often, on an interrupt and at the end
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// The wall time between two checkpoints
    #[arg(
        long,
        value_name = "SECONDS",
        default_value = "60",
        requires = "checkpoint"
    )]
    #[arg(value_parser = parse_interval, allow_negative_numbers = true)]
    checkpoint_every: Duration,
    /// Go on from the checkpoint if it is there, and start afresh if it is not
    #[arg(long, requires = "checkpoint")]
    resume: bool,
}

fn parse_interval(text: &str) -> Result<Duration, String> {
    match parse_number(text)? {
        seconds if seconds >= 0.0 => Ok(Duration::from_secs_f64(seconds.min(1e15))),
        _ => Err("it must not be negative".to_owned()),
    }
}

/// What a command fills as it goes.
pub trait Contents {
    /// The tables that are being written, and all else that is gathered.
    fn contents(&mut self) -> (Vec<&mut TableFile>, Vec<&mut dyn Resumable>);
}

pub struct Checkpoints {
    file: CheckpointFile,
    /// The one to go on from.
    found: Option<Checkpoint>,
    /// The options that name outputs.
    outputs: String,
}

impl CheckpointOptions {
    /// It comes before the outputs are opened. Each has its option.
    pub fn open<const N: usize>(
        &self,
        options: [&str; N],
        paths: [Option<&Path>; N],
    ) -> Outcome<Option<Checkpoints>> {
        let Some(path) = &self.checkpoint else {
            return Ok(None);
        };
        let outputs = || (options.iter().zip(paths)).filter_map(|(&own, path)| Some((own, path?)));
        for (option, output) in outputs() {
            let refuse = |why| {
                Err(Problem::Refused(format!(
                    "{option} {} {why}",
                    output.display()
                )))
            };
            let is_stream =
                output == "-" || output.starts_with("/dev/fd") || output == "/dev/stdout";
            if is_stream || (output.exists() && !output.is_file()) {
                return refuse("cannot be taken back to a checkpoint; name a plain file");
            } else if path::absolute(output).ok() == path::absolute(path).ok() {
                return refuse("is also the checkpoint; choose another name");
            }
        }
        let mut own = Checkpoints {
            file: CheckpointFile::new(path, self.checkpoint_every),
            found: None,
            outputs: outputs().map(|own| own.0).collect::<Vec<_>>().join(" and "),
        };
        own.found = (own.file.read_if(self.resume)).map_err(|error| own.refusal(error))?;
        (own.file.try_out()).map_err(|error| Problem::writing(path.display(), &error))?;
        Ok(Some(own))
    }
}

impl Checkpoints {
    fn refusal(&self, error: CheckpointError) -> Problem {
        let message = format!("{} {error}", self.file.path().display());
        match error {
            CheckpointError::Unreadable(_) => Problem::Device(message),
            _ => Problem::Refused(message),
        }
    }

    /// Returns whether there was a checkpoint. No file is changed unless all is in order.
    pub fn resume(
        &mut self,
        work: &mut [&mut dyn Resumable],
        records: &mut impl Contents,
    ) -> Outcome<bool> {
        let Some(checkpoint) = self.found.take() else {
            return Ok(false);
        };
        let (tables, mut gathered) = records.contents();
        let marks =
            (self.read(&checkpoint, work, &mut gathered)).map_err(|own| self.refusal(own))?;
        for (table, (mark, _)) in tables.iter().zip(&marks) {
            if !mark.holds_for(table.path()) {
                let [table, saved] = [table.path(), self.file.path()].map(Path::display);
                return Err(Problem::Refused(format!(
                    "{table} lacks the rows that it had when {saved} was saved; put them back, or \
                     leave out --resume to start afresh"
                )));
            }
        }
        for (table, (mark, rows)) in tables.into_iter().zip(&marks) {
            table.resume(mark, *rows)?;
        }
        Ok(true)
    }

    fn read(
        &self,
        checkpoint: &Checkpoint,
        work: &mut [&mut dyn Resumable],
        gathered: &mut [&mut dyn Resumable],
    ) -> Result<Vec<(Mark, u64)>, CheckpointError> {
        work.iter_mut()
            .try_for_each(|own| own.resume_from(checkpoint))?;
        let (outputs, marks): (String, _) = checkpoint.get("list of outputs")?;
        if outputs != self.outputs {
            let outputs = if outputs.is_empty() {
                "no file"
            } else {
                &outputs
            };
            return Err(CheckpointError::Foreign(format!("that wrote {outputs}")));
        }
        gathered
            .iter_mut()
            .try_for_each(|own| own.resume_from(checkpoint))?;
        Ok(marks)
    }

    pub fn is_due(&self) -> bool {
        self.file.is_due()
    }

    pub fn save(&mut self, work: &[&dyn Resumable], records: &mut impl Contents) -> Outcome {
        let ((tables, gathered), mut checkpoint) = (records.contents(), Checkpoint::default());
        let marks: Vec<_> = tables
            .into_iter()
            .map(TableFile::mark)
            .collect::<Outcome<_>>()?;
        checkpoint.insert("list of outputs", (&self.outputs, marks));
        work.iter().for_each(|own| own.save_to(&mut checkpoint));
        gathered.iter().for_each(|own| own.save_to(&mut checkpoint));
        let written = self.file.write(&checkpoint);
        written.map_err(|error| Problem::writing(self.file.path().display(), &error))
    }

    /// After an interrupt.
    pub fn advise(&self) {
        let path = self.file.path().display();
        print::remark(
            "note",
            format!("the same command with --resume goes on from {path}"),
        );
    }
}
