//! `--checkpoint` and `--resume`.

use std::fs;
use std::process::Stdio;
use std::time::Duration;

use crate::Folder;

const RESUME: &str = "--checkpoint saved --checkpoint-every 0 --resume";
const RUN: &str = "run bouncing-ball -o out.npz --events events.csv --plot out.svg";
const SWEEP: &str = "sweep simple-pendulum --vary model.gravity=5:10:4 -o out.csv --plot out.svg";

fn contents(folder: &Folder, names: &[&str]) -> Vec<Option<Vec<u8>>> {
    let read = |name: &&str| fs::read(folder.path(name)).ok();
    names.iter().map(read).collect()
}

/// Kills the command three times, each as soon as it has saved something new.
fn assert_survives(arguments: &str, outputs: &[&str]) {
    let (whole, folder) = (Folder::new(), Folder::new());
    whole.run(arguments, 0);
    for _ in 0..3 {
        let before = contents(&folder, &["saved"]);
        let mut command = folder.command(&format!("{arguments} {RESUME}"));
        let mut child = command
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        while contents(&folder, &["saved"]) == before && child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_millis(2));
        }
        std::thread::sleep(Duration::from_millis(20));
        child.kill().unwrap();
        child.wait().unwrap();
    }
    for _ in 0..2 {
        folder.run(&format!("{arguments} --checkpoint saved --resume"), 0);
        assert!(
            contents(&folder, outputs) == contents(&whole, outputs),
            "{arguments}"
        );
    }
}

#[test]
fn a_killed_run_resumes_to_the_same_bytes() {
    assert_survives(RUN, &["out.npz", "events.csv", "out.svg"]);
    assert_survives(
        "run ten-blocks --set model.jitter=0.1 -o out.csv --catalog quakes.csv",
        &["out.csv", "quakes.csv"],
    );
}

#[test]
fn a_killed_sweep_or_section_resumes_to_the_same_bytes() {
    let members = "driven-pendulum --vary model.damping=0.1:1:60 --set run.duration=200";
    assert_survives(
        &format!("sweep {members} -o out.npz --over-time mean.csv --plot out.svg"),
        &["out.npz", "mean.csv", "out.svg"],
    );
    assert_survives(
        &format!("section {members} --carry --when omega0 --of theta0 -o out.csv --plot out.svg"),
        &["out.csv", "out.svg"],
    );
}

#[test]
fn what_cannot_be_resumed_is_refused_and_left_as_it_was() {
    let (folder, files) = (Folder::new(), ["saved", "out.csv", "out.svg", "notes"]);
    folder.write("notes", "a week of notes");
    folder.run(&format!("{SWEEP} {RESUME}"), 0);
    let refused = |arguments: &str, cause: &str| {
        let before = contents(&folder, &files);
        let [_, error] = folder.run(arguments, 2);
        assert!(error.contains(cause), "{error}");
        assert!(contents(&folder, &files) == before, "{arguments}");
    };
    refused(
        &format!("{SWEEP} {RESUME} --set model.damping=1"),
        "model.damping differs",
    );
    refused(
        &format!("{SWEEP} {RESUME} --shard 0/2"),
        "the shard differs",
    );
    refused(
        &format!("{SWEEP} {RESUME} --y energy"),
        "what the figure shows differs",
    );
    refused(
        &format!("{} {RESUME}", SWEEP.replace("-o out.csv", "")),
        "wrote -o and --plot",
    );
    refused(
        &format!("run pluck -o out.csv {RESUME}"),
        "is of other work",
    );
    refused(
        &format!("{SWEEP} --checkpoint notes"),
        "notes is not a checkpoint",
    );
    refused(
        &format!("{SWEEP} --checkpoint out.csv"),
        "is also the checkpoint",
    );
    refused("run pluck -o - --checkpoint other", "name a plain file");
    refused("run pluck --resume", "--checkpoint");

    let (rows, saved) = (
        folder.read("out.csv"),
        fs::read(folder.path("saved")).unwrap(),
    );
    folder.write("out.csv", rows.replace("5.0", "6.0"));
    refused(&format!("{SWEEP} {RESUME}"), "out.csv lacks the rows");
    folder.write("out.csv", rows);
    for (place, cause) in [
        (17, "has format 3"),
        (22, "is damaged"),
        (saved.len() - 1, "is damaged"),
    ] {
        let mut changed = saved.clone();
        changed[place] ^= 2;
        folder.write("saved", changed);
        refused(&format!("{SWEEP} {RESUME}"), cause);
    }
    folder.write("saved", &saved[..saved.len() / 2]);
    refused(&format!("{SWEEP} {RESUME}"), "is damaged");
}

#[test]
fn a_string_goes_on_under_other_vector_instructions() {
    let (whole, folder) = (Folder::new(), Folder::new());
    let run = "run pluck --set model.beads=16 --set solver.method=verlet --set run.duration=1";
    let expected = crate::state(&whole.json(run, 0));
    let mut command = folder.command(&format!("{run} -o out.csv {RESUME}"));
    let mut child = command
        .env("HOOKE_SIMD", "baseline")
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    while fs::metadata(folder.path("out.csv")).map_or(0, |own| own.len()) < 5000 {
        std::thread::sleep(Duration::from_millis(1));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    let found =
        crate::state(&folder.json(&format!("{run} -o out.csv --checkpoint saved --resume"), 0));
    assert!(
        found
            .iter()
            .zip(expected)
            .all(|(a, b)| (a - b).abs() < 1e-10)
    );
}

/// Each folder has a scene, and what these commands left of it. They are never changed.
#[test]
fn the_checkpoints_of_format_1_give_their_figures() {
    for (command, options) in [("run", "-o out.npz"), ("sweep", "-o out.csv")] {
        let stored = format!(
            "{}/tests/checkpoint-1/{command}",
            env!("CARGO_MANIFEST_DIR")
        );
        let folder = Folder::new();
        for file in fs::read_dir(stored).unwrap().flatten() {
            fs::copy(file.path(), folder.0.path().join(file.file_name())).unwrap();
        }
        let arguments = format!("{command} scene.toml {options} --plot out.svg {RESUME}");
        let [summary, _] = folder.run(&arguments, 0);
        assert!(summary.contains("finished") && folder.read("out.svg").contains("theta0"));
    }
}
