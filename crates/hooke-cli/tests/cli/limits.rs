//! Commands within a shell's limits and redirections.

use crate::Folder;

/// Returns the standard output and the standard error.
#[track_caller]
fn shell(folder: &Folder, line: &str, status: i32) -> [String; 2] {
    let output = folder.shell(line).output().unwrap();
    let streams = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(status), "{line}: {}", streams[1]);
    streams
}

#[test]
fn a_full_disk_keeps_the_rows_that_had_room() {
    let (folder, run) = (
        Folder::new(),
        "run lorenz --set run.duration=30 --set run.sample=0.001",
    );
    folder.run(&format!("{run} -o whole.csv"), 0);
    let whole = folder.csv("whole.csv").1;
    // The limit counts blocks of 512 bytes.
    for blocks in [3, 200, 513, 1500] {
        for name in ["part.csv", "part.npz"] {
            let [_, error] = shell(
                &folder,
                &format!("ulimit -f {blocks}; $0 {run} -o {name}"),
                1,
            );
            let (_, rows) = if name == "part.csv" {
                folder.csv(name)
            } else {
                folder.npz(name)
            };
            let size = folder.path(name).metadata().unwrap().len();
            assert!(
                error.contains(name) && size + 100 > 512 * blocks,
                "{error} {size}"
            );
            assert!(!rows.is_empty() && rows == whole[..rows.len()]);
        }
    }
}

#[test]
fn a_full_disk_leaves_no_part_of_a_very_long_row() {
    let (folder, run) = (
        Folder::new(),
        "run pluck --set model.beads=4e5 --set run.duration=1e-8",
    );
    shell(
        &folder,
        &format!("ulimit -f 76000; $0 {run} -o part.npz"),
        1,
    );
    let (header, rows) = folder.npz("part.npz");
    assert!(rows.len() == 1 && rows[0].len() == header.len());
    shell(
        &folder,
        &format!("ulimit -f 30000; $0 {run} -o part.csv"),
        1,
    );
    assert!(folder.read("part.csv").ends_with('\n'));
}

#[test]
fn a_log_is_added_to_and_a_stream_takes_one_table() {
    let folder = Folder::new();
    for redirected in [
        "/dev/stderr 2>>log",
        "/dev/fd/3 3>>log",
        "/dev/stdout >>log",
    ] {
        folder.write("log", "earlier\n");
        shell(&folder, &format!("$0 run lorenz -o {redirected}"), 0);
        assert!(
            folder.read("log").starts_with("earlier\nt,x,y,z\n"),
            "{redirected}"
        );
    }
    let [rows, error] = folder.run("run lorenz -o /dev/stdout --events /dev/stdout", 2);
    assert!(rows.is_empty() && error.contains("another output"));
    folder.run("run lorenz -o /dev/null --events /dev/null", 0);
}

#[test]
fn what_would_not_fit_in_memory_is_refused_before_it_is_built() {
    let folder = Folder::new();
    folder.write("old.csv", "old");
    folder.write(
        "long.toml",
        format!(
            "model.kind = 'pendulum'\nmodel.angles = [{}]",
            "1,".repeat(5_000_000)
        ),
    );
    for (arguments, words) in [
        (
            "run pluck --set model.beads=1e8",
            "model.beads needs, under rk4, up to 6.8 GB",
        ),
        ("run cloth --set model.particles=2000", "GB of memory"),
        ("run carlson-langer --set model.count=1e7", "GB of memory"),
        ("sweep pluck --vary model.beads=1:1e8:2", "GB of memory"),
        ("run long.toml", "GB of memory"),
        (
            "run springy-cloth --set model.particles=2000 --set solver.method=radau5",
            "can take 24576",
        ),
    ] {
        let [_, error] = shell(
            &folder,
            &format!("ulimit -d 500000; $0 {arguments} -o old.csv"),
            2,
        );
        assert!(error.contains(words), "{arguments}: {error}");
    }
    assert_eq!(folder.read("old.csv"), "old");
}

#[test]
fn a_scene_or_a_link_may_come_from_a_file_or_a_pipe() {
    let (folder, mut draft) = (Folder::new(), hooke::Draft::open("lorenz").unwrap());
    draft.set("title", "Sent").unwrap();
    let fragment = hooke::Link::new(vec![draft]).fragment().unwrap();
    folder.write("link.txt", format!("https://example.org/{fragment}\r\n"));
    for line in [
        "$0 run link.txt",
        "$0 run - <link.txt",
        "$0 show - <link.txt | $0 run -",
    ] {
        assert!(
            shell(&folder, line, 0)[0].starts_with("Sent: finished"),
            "{line}"
        );
    }
}

#[test]
#[cfg(feature = "lab")]
fn an_ffmpeg_without_h264_is_refused() {
    let folder = Folder::new();
    folder.write("ffmpeg", "#!/bin/sh\necho ' V.S... mpeg4  MPEG-4 part 2'\n");
    let [_, error] = shell(
        &folder,
        "chmod +x ffmpeg; PATH=$PWD $0 render pluck -o clip.mp4",
        1,
    );
    assert!(error.contains("libx264") && !folder.path("clip.mp4").exists());
}
