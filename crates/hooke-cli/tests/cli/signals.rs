//! Commands that a signal ends.

use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::Value;

use crate::Folder;

const ENDLESS: &str = "run pluck --set run.duration=1e7 --set run.sample=0.1";

/// The limit ends it if its test has failed. It heeds signals even if the tests run under `nohup`.
fn bounded(folder: &Folder, arguments: &str) -> Command {
    folder.shell(&format!(
        "ulimit -t 100; exec env --default-signal $0 {arguments}"
    ))
}

fn wait_until(child: &mut Child, is_ready: impl Fn() -> bool) {
    while !is_ready() {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// Returns once it listens for signals.
fn start(mut command: Command) -> Child {
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let threads = format!("/proc/{}/task", child.id());
    let is_listener = |thread: std::fs::DirEntry| {
        std::fs::read_to_string(thread.path().join("comm")).is_ok_and(|name| name == "signals\n")
    };
    wait_until(&mut child, || {
        std::fs::read_dir(&threads)
            .unwrap()
            .flatten()
            .any(is_listener)
    });
    child
}

/// Returns once the file has some rows.
fn start_writing(folder: &Folder, command: Command, file: &str) -> Child {
    let mut child = start(command);
    wait_until(&mut child, || {
        folder
            .path(file)
            .metadata()
            .is_ok_and(|file| file.len() > 50_000)
    });
    child
}

fn send(child: &Child, signal: &str) {
    let line = format!("kill -{signal} {}", child.id());
    Command::new("sh").args(["-c", &line]).status().unwrap();
}

/// Returns its standard output.
fn end(child: Child, signals: &[&str]) -> Vec<u8> {
    signals.iter().for_each(|signal| send(&child, signal));
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(130));
    output.stdout
}

#[test]
fn an_interrupted_command_leaves_no_old_file_empty() {
    for (arguments, file) in [
        ("compare lorenz --set run.duration=1e8 --plot", "old.svg"),
        ("run rope --set run.duration=1e6 -o", "old.obj"),
        ("sweep pluck --vary run.duration=1e7:2e7:2 -o", "old.csv"),
    ] {
        let folder = Folder::new();
        folder.write(file, "old");
        end(
            start(bounded(&folder, &format!("{arguments} {file}"))),
            &["INT"],
        );
        let text = folder.read(file);
        assert!(text == "old" || text.contains("\nv "), "{arguments}");
    }
}

#[test]
fn an_interrupted_section_keeps_the_points_so_far() {
    let (folder, section) = (
        Folder::new(),
        "section lorenz --set run.duration=1e9 --when x --of z",
    );
    let child = start(bounded(&folder, &format!("{section} -o part.csv")));
    std::thread::sleep(Duration::from_millis(500));
    end(child, &["INT"]);
    let rows = folder.csv("part.csv").1;
    assert!(!rows.is_empty() && rows.is_sorted_by_key(|row| row[0]));
}

#[test]
fn any_signal_leaves_whole_rows_even_if_it_comes_twice() {
    let sweep = "sweep simple-pendulum --vary model.gravity=1:9:1e8";
    for (arguments, signals) in [
        (ENDLESS, &["TERM", "TERM"][..]),
        (ENDLESS, &["HUP"]),
        (sweep, &["INT"]),
    ] {
        let folder = Folder::new();
        let command = bounded(&folder, &format!("{arguments} -o part.npz"));
        end(start_writing(&folder, command, "part.npz"), signals);
        let (header, rows) = folder.npz("part.npz");
        assert!(rows.len() > 10 && rows.iter().all(|row| row.len() == header.len()));
        assert!(rows.is_sorted_by_key(|row| row[0]));
    }
}

#[test]
fn under_nohup_it_outlives_a_hangup_and_no_other_run_takes_its_file() {
    let folder = Folder::new();
    let command = folder.shell(&format!(
        "ulimit -t 100; trap '' HUP; exec $0 {ENDLESS} -o part.csv --json"
    ));
    let mut child = start_writing(&folder, command, "part.csv");
    send(&child, "HUP");
    let size = || folder.path("part.csv").metadata().unwrap().len();
    let at_the_hangup = size();
    wait_until(&mut child, || size() > at_the_hangup + 2_000_000);
    assert!(folder.run("run lorenz -o part.csv", 2)[1].contains("being written"));
    let result: Value = serde_json::from_slice(&end(child, &["TERM"])).unwrap();
    let last = folder.csv("part.csv").1.pop().unwrap();
    assert_eq!(result["status"], "interrupted");
    assert!((0.0..=0.1).contains(&(result["time"].as_f64().unwrap() - last[0])));
}

#[test]
fn a_step_of_hours_is_not_waited_for() {
    let folder = Folder::new();
    let run =
        "run cloth --set model.particles=300 --set solver.method=pbd --set solver.iterations=1e5";
    let command = bounded(
        &folder,
        &format!("{run} --set run.record=y7 -o part.npz --json"),
    );
    let mut child = start(command);
    wait_until(&mut child, || {
        folder
            .path("part.npz")
            .metadata()
            .is_ok_and(|file| file.len() > 0)
    });
    let result: Value = serde_json::from_slice(&end(child, &["INT"])).unwrap();
    assert!(result["status"] == "interrupted" && result["time"] == 0.0);
    assert_eq!(folder.npz("part.npz").1, [[0.0, 0.0]]);
}
