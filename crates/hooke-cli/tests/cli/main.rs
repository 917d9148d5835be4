//! The `hooke` binary, used as people and scripts use it.

mod checkpoints;
mod figures;
mod files;
#[cfg(target_os = "linux")]
mod limits;
mod manual;
#[cfg(feature = "lab")]
mod render;
mod results;
#[cfg(target_os = "linux")]
mod signals;
mod studies;

use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

/// An empty folder to work in.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// The arguments are separated by spaces.
    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_hooke"));
        command
            .args(arguments.split_whitespace())
            .current_dir(self.0.path());
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
        command
    }

    /// A line for `sh`, in which `$0` is the program.
    #[cfg(target_os = "linux")]
    fn shell(&self, line: &str) -> Command {
        let mut command = Command::new("sh");
        command
            .args(["-c", line, env!("CARGO_BIN_EXE_hooke")])
            .current_dir(self.0.path());
        command
    }

    /// Returns the standard output and the standard error.
    #[track_caller]
    fn run(&self, arguments: &str, status: i32) -> [String; 2] {
        let Output {
            status: actual,
            stdout,
            stderr,
        } = self.command(arguments).output().unwrap();
        let streams = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(
            actual.code(),
            Some(status),
            "hooke {arguments}: {}",
            streams[1]
        );
        streams
    }

    #[track_caller]
    fn json(&self, arguments: &str, status: i32) -> Value {
        serde_json::from_str(&self.run(&format!("{arguments} --json"), status)[0]).unwrap()
    }

    fn csv(&self, name: &str) -> (Vec<String>, Vec<Vec<f64>>) {
        let text = self.read(name);
        let mut lines = text.lines();
        let header = lines
            .next()
            .unwrap()
            .split(',')
            .map(str::to_owned)
            .collect();
        (
            header,
            lines
                .map(|line| line.split(',').map(|cell| cell.parse().unwrap()).collect())
                .collect(),
        )
    }

    fn npz(&self, name: &str) -> (Vec<String>, Vec<Vec<f64>>) {
        let mut archive =
            zip::ZipArchive::new(std::fs::File::open(self.path(name)).unwrap()).unwrap();
        let mut member = |name| {
            // Reading to the end checks the checksum.
            let mut bytes = Vec::new();
            std::io::copy(&mut archive.by_name(name).unwrap(), &mut bytes).unwrap();
            npyz::NpyFile::new(std::io::Cursor::new(bytes)).unwrap()
        };
        let header: Vec<String> = member("columns.npy").into_vec().unwrap();
        let rows = member("samples.npy")
            .into_vec::<f64>()
            .unwrap()
            .chunks(header.len())
            .map(<[f64]>::to_vec)
            .collect();
        (header, rows)
    }
}

fn state(result: &Value) -> Vec<f64> {
    ["position", "velocity"]
        .iter()
        .flat_map(|part| result[part].as_array().unwrap())
        .map(|x| x.as_f64().unwrap())
        .collect()
}
