//! `hooke render`. The tests that need a graphics adapter or ffmpeg run with `--ignored`.

use std::fs::File;
use std::io::BufReader;
use std::process::Command;

use crate::Folder;

const SMALL: &str = "--size 322x201 --set run.duration=0.5";

fn png(folder: &Folder, name: &str) -> Vec<u8> {
    let mut reader = png::Decoder::new(BufReader::new(File::open(folder.path(name)).unwrap()))
        .read_info()
        .unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut pixels).unwrap();
    pixels
}

#[test]
#[ignore = "needs a graphics adapter"]
fn plots_with_their_data_stand_beside_the_picture() {
    let folder = Folder::new();
    folder.write("d.csv", "0.1,0.3\n0.4,-0.3\n");
    let plots = "{ kind = 'time', data.file = 'd.csv' }";
    folder.write(
        "s.toml",
        format!("model.kind = 'pendulum'\nview.plots = [{plots}]"),
    );
    // The data's colour is orange, which nothing else has.
    let has_data = |options: &str| {
        folder.run(
            &format!("render s.toml --set run.duration=0.5 -o p.png {options}"),
            0,
        );
        png(&folder, "p.png")
            .windows(3)
            .any(|pixel| pixel == [0xe6, 0x9f, 0x00])
    };
    assert!(has_data("--plots") && !has_data(""));
}

#[test]
fn what_cannot_be_rendered_is_refused_with_the_cure() {
    let folder = Folder::new();
    folder.write("old.mp4", "old");
    for (options, cure) in [
        ("-o a.jpg", ".png, .gif or .mp4"),
        ("-o a.png --size 9", "1280x720"),
        ("-o a.gif --fps 60", ".mp4"),
        ("-o a.gif --set run.duration=1e6", "run.duration"),
    ] {
        assert!(
            folder.run(&format!("render pluck {options}"), 2)[1].contains(cure),
            "{options}"
        );
    }
    let output = folder
        .command("render pluck -o old.mp4")
        .env("PATH", "")
        .output()
        .unwrap();
    assert!(output.status.code() == Some(1) && folder.read("old.mp4") == "old");
    assert!(String::from_utf8(output.stderr).unwrap().contains("ffmpeg"));
    let output = folder
        .command("render pluck -o a.png")
        .env("WGPU_BACKEND", "webgpu")
        .output()
        .unwrap();
    assert!(
        String::from_utf8(output.stderr)
            .unwrap()
            .contains("mesa-vulkan-drivers")
            && !folder.path("a.png").exists()
    );
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_clips_frames_are_at_exact_times_and_the_same_each_time() {
    let folder = Folder::new();
    for name in ["a.gif", "b.gif"] {
        let result = folder.json(
            &format!("render double-pendulum {SMALL} --fps 30 -o {name}"),
            0,
        );
        assert!(
            result["frames"] == 15
                && (result["time"].as_f64().unwrap() - 14.0 / 30.0).abs() < 1e-12,
            "{result}"
        );
    }
    let bytes = std::fs::read(folder.path("a.gif")).unwrap();
    let frames: Vec<_> = gif::DecodeOptions::new()
        .read_info(&bytes[..])
        .unwrap()
        .into_iter()
        .map(Result::unwrap)
        .collect();
    assert!(frames.len() == 15 && frames.iter().map(|frame| frame.delay).sum::<u16>() == 50);
    assert!(bytes == std::fs::read(folder.path("b.gif")).unwrap());
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_picture_has_its_trails_its_ensemble_and_its_theme() {
    let folder = Folder::new();
    let picture = |options: &str| {
        folder.run(
            &format!("render double-pendulum {SMALL} -o a.png {options}"),
            0,
        );
        png(&folder, "a.png")
    };
    let coloured = |pixels: &[u8]| {
        pixels
            .chunks(3)
            .filter(|pixel| pixel[0].abs_diff(pixel[2]) > 50)
            .count()
    };
    let (plain, bare, many) = (
        picture(""),
        picture("--set view.trail=0"),
        picture("--vary model.angles.0=1:2:5"),
    );
    assert!(
        plain.len() == 3 * 322 * 201
            && coloured(&bare) > 20
            && coloured(&plain) > coloured(&bare)
            && coloured(&many) > 2 * coloured(&plain)
    );
    assert!(plain[0] > 240 && picture("--theme dark")[0] < 30);
}

#[test]
#[ignore = "needs a graphics adapter and ffmpeg"]
fn an_mp4_has_every_frame_even_of_a_run_that_fails() {
    let folder = Folder::new();
    for (scene, status) in [
        (format!("cloth-race {SMALL}"), 0),
        (
            "nine-beads --size 64x64 --set solver.method=euler".to_owned(),
            3,
        ),
    ] {
        let result = folder.json(&format!("render {scene} --fps 10 -o a.mp4"), status);
        let count = [
            "-v",
            "error",
            "-count_frames",
            "-show_entries",
            "stream=nb_read_frames",
            "-of",
            "csv=p=0",
        ];
        let counted = Command::new("ffprobe")
            .args(count)
            .arg(folder.path("a.mp4"))
            .output()
            .unwrap()
            .stdout;
        assert_eq!(
            String::from_utf8(counted).unwrap().trim(),
            result["frames"].to_string()
        );
    }
}
