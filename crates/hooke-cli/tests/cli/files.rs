//! Files as people save them, and faults while writing.

use crate::{Folder, state};

const SCENE: &str =
    "title = \"Corde pincée\"\n[model]\nkind = \"String\"\nbeads = 5\nstart = \"pluck\"\n";

#[test]
fn a_scene_saved_another_way_gives_the_same_result() {
    let folder = Folder::new();
    let marked = format!("\u{feff}{SCENE}");
    let forms: [Vec<u8>; 6] = [
        SCENE.into(),
        marked.clone().into(),
        SCENE.replace('\n', "\r\n").into(),
        SCENE.replace('\n', "\r").into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    let results = forms.map(|bytes| {
        folder.write("s.toml", bytes);
        assert!(folder.run("run s.toml", 0)[0].starts_with("Corde pincée"));
        state(&folder.json("run s.toml", 0))
    });
    assert!(results.iter().all(|result| *result == results[0]));
}

#[test]
fn a_scene_in_another_encoding_is_refused_with_its_line() {
    let folder = Folder::new();
    let latin_1 = format!("\n\n{SCENE}").chars().map(|c| c as u8).collect();
    let unmarked_utf_16 = SCENE.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let shift_jis = [&b"model.kind = 'string'\r\n# "[..], b"\x8c\xb7"].concat();
    for (bytes, line) in [(latin_1, 3), (unmarked_utf_16, 1), (shift_jis, 2)] {
        folder.write("s.toml", bytes);
        let [_, error] = folder.run("run s.toml", 2);
        assert!(
            error.contains(&format!("s.toml:{line}:")) && error.contains("save it as UTF-8"),
            "{error}"
        );
    }
}

#[test]
fn a_mesh_opens_whatever_the_encoding_of_its_comments() {
    let folder = Folder::new();
    folder.write(
        "m.obj",
        b"# cr\xe9\xe9\nv 0 0 0\nv 1 0 0\nv 0 0 1\nf 1 2 3\n",
    );
    folder.write(
        "s.toml",
        "model = { kind = 'cloth', mesh = 'm.obj' }\nrun.duration = 0.01",
    );
    assert_eq!(state(&folder.json("run s.toml", 0)).len(), 18);
}

#[test]
fn a_file_that_is_no_scene_is_refused_by_name() {
    let folder = Folder::new();
    for content in [
        &b""[..],
        b"\x89PNG\r\n\x1a\n\0\0",
        b"[model\nkind=",
        &[&b"a = "[..], &[b'['; 100_000]].concat(),
    ] {
        folder.write("odd.toml", content);
        assert!(folder.run("run odd.toml", 2)[1].contains("odd.toml"));
    }
    assert!(folder.run("run absent.toml", 1)[1].contains("absent.toml"));
}

#[test]
fn a_refused_run_leaves_every_file_alone() {
    let folder = Folder::new();
    folder.write("old.csv", "old results");
    folder.write("scene", SCENE);
    folder.run("run pluck --set model.beads=0 -o old.csv", 2);
    folder.run("run pluck -o old.csv --events ./old.csv", 2);
    folder.run("run pluck -o old.csv --plot figure.jpg", 2);
    folder.run(
        "run pluck -o old.csv --events new.csv --plot absent/figure.png",
        1,
    );
    assert!(folder.run("run scene -o ./scene", 2)[1].contains("overwrite the scene"));
    assert!(
        folder.read("old.csv") == "old results"
            && folder.read("scene") == SCENE
            && !folder.path("new.csv").exists()
    );
}

/// Two quads, as an exporter writes them: a seam, every form of index, and faces without area.
const MESH: &str = "mtllib absent.mtl\r\no sheet\r\n\
    v 0 0 0\r\nv 1 0 0\r\nv 1 0 1\r\nv 0 0 1 1.0\r\nvt 0 0\r\nvn 0 1 0\r\n\
    f 1/1/1 2/1/1 3//1 4/1\r\nv 0 0 1\r\nv 1 0 1\r\nv 1 0 2 # hem\r\nv 0 0 2\r\n\
    f -4 -3 \\\r\n -2 -1\r\nf 1 1 2\r\nf 1 4 8\r\n";

#[test]
fn a_mesh_beside_its_scene_hangs_together_and_is_written_back() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("in")).unwrap();
    folder.write(
        "in/s.toml",
        "model = { kind = 'cloth', mesh = 'm.obj', pins = [0, 1], damping = 4 }",
    );
    folder.write("in/m.obj", MESH);
    let end = state(&folder.json("run in/s.toml -o last.obj", 0));
    assert!(
        end[6..9] == end[15..18] && end[9..12] == end[12..15] && (end[22] + 2.0).abs() < 1e-3,
        "{end:?}"
    );
    let last = folder.read("last.obj");
    assert_eq!(
        [last.matches("v ").count(), last.matches("f ").count()],
        [8, 4]
    );
    assert!(
        folder.run("run in/s.toml -o in/m.obj", 2)[1].contains("mesh")
            && folder.read("in/m.obj") == MESH
    );
    for (broken, line) in [
        ("v 0 0 0\nv 1 0,5 0", 2),
        ("v 0 0 0\n\nf 1 2 3\nv 1 1 1", 3),
        ("f -1 0 1", 1),
        ("v nan 0 0", 1),
    ] {
        folder.write("in/m.obj", broken);
        let [_, error] = folder.run("run in/s.toml", 2);
        assert!(
            error.contains("model.mesh") && error.contains(&format!("m.obj, line {line}")),
            "{error}"
        );
    }
}

#[cfg(target_os = "linux")]
mod linux {
    use std::io::Read;
    use std::process::Stdio;

    use crate::Folder;

    #[test]
    fn a_full_disk_is_reported() {
        let folder = Folder::new();
        for (flag, name) in [
            ("-o", "full.csv"),
            ("-o", "full.npz"),
            ("--plot", "full.svg"),
        ] {
            std::os::unix::fs::symlink("/dev/full", folder.path(name)).unwrap();
            assert!(folder.run(&format!("run simple-pendulum {flag} {name}"), 1)[1].contains(name));
        }
    }

    #[test]
    fn standard_output_that_appends_to_a_file_keeps_its_content() {
        let folder = Folder::new();
        folder.write("log", "earlier\n");
        let log = std::fs::OpenOptions::new()
            .append(true)
            .open(folder.path("log"))
            .unwrap();
        assert!(
            folder
                .command("run one-block -o /dev/stdout")
                .stdout(log)
                .status()
                .unwrap()
                .success()
        );
        assert!(folder.read("log").starts_with("earlier\nt,x0,v0,"));
    }

    #[test]
    fn a_closed_pipe_ends_quietly() {
        let folder = Folder::new();
        let mut child = folder
            .command("run pluck -o /dev/stdout")
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut start = [0; 5];
        child.stdout.take().unwrap().read_exact(&mut start).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(&start == b"t,y0," && output.status.success() && output.stderr.is_empty());
    }

    #[test]
    fn a_closed_pipe_does_not_cut_the_other_files_short() {
        let (folder, run) = (
            Folder::new(),
            "run bouncing-ball --set run.sample=1e-3 --events",
        );
        folder.run(&format!("{run} whole.csv"), 0);
        let mut child = folder
            .command(&format!("{run} beside.csv -o /dev/stdout"))
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        child
            .stdout
            .take()
            .unwrap()
            .read_exact(&mut [0; 5])
            .unwrap();
        assert!(child.wait().unwrap().success());
        assert_eq!(folder.read("beside.csv"), folder.read("whole.csv"));
    }
}

#[test]
fn a_run_that_cannot_start_leaves_the_earlier_result() {
    let folder = Folder::new();
    folder.write(
        "s.toml",
        "model = { kind = 'ode', start.x = 1, rates.x = 'ln(x - 2)' }",
    );
    folder.write("out.csv", "t,x\n0,1\n");
    folder.run("run s.toml -o out.csv", 3);
    assert_eq!(folder.read("out.csv"), "t,x\n0,1\n");
}

#[test]
fn an_error_passes_no_escape_code_to_the_terminal() {
    let folder = Folder::new();
    folder.write(
        "s.toml",
        "model.kind = 'pendulum'\nrun.record = [\"\\u001b]0;title\"]",
    );
    let [_, error] = folder.run("run s.toml", 2);
    assert!(error.contains("]0;title") && !error.contains('\u{1b}'));
}

#[test]
fn json_and_a_figure_have_every_column() {
    let folder = Folder::new();
    let result = folder.json("run rate-state-stable", 0);
    assert_eq!(result["state"].as_array().unwrap().len(), 3);
    let names = |count: usize| {
        (0..count)
            .map(|bead| format!("y{bead}"))
            .collect::<Vec<_>>()
            .join(",")
    };
    let plot = |count| {
        format!(
            "run pluck --set model.beads=200 --set run.duration=0.1 --set run.record={} --plot \
             p.svg",
            names(count)
        )
    };
    folder.run(&plot(12), 0);
    assert!(folder.read("p.svg").contains("y11"));
    assert!(folder.run(&plot(101), 2)[1].contains("100 columns"));
}

#[test]
fn help_and_errors_offer_what_a_command_takes() {
    let folder = Folder::new();
    for (commands, has_vary) in [
        ("run compare spectrum lyapunov", false),
        ("sweep view render", true),
    ] {
        for command in commands.split(' ') {
            assert_eq!(
                folder.run(&format!("{command} --help"), 0)[0].contains("--vary"),
                has_vary
            );
        }
    }
    assert!(folder.run("run cloth -o last.stl", 2)[1].contains(".obj"));
}

#[test]
fn a_figure_of_the_largest_numbers_is_drawn() {
    let folder = Folder::new();
    folder.write(
        "huge.toml",
        "model = { kind = 'ode', start = { x = 1.7e308 }, rates = { x = '0' } }",
    );
    folder.run("run huge.toml --plot run.svg", 0);
    folder.run(
        "sweep huge.toml --vary model.start.x=-8e307:8e307:3 --plot sweep.svg",
        0,
    );
    assert!(
        folder.read("run.svg").contains("1.7e308") && folder.read("sweep.svg").contains("e307")
    );
}
