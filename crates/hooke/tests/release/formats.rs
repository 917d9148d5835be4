//! What was saved in format 1 must open, and mean the same, in every later version. Never edit its
//! fixtures.

use std::path::{Path, PathBuf};

use hooke::{Draft, Ensemble, Link, Moment, Run, Simulation};

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/format-1")
}

/// A sum over the state, in which every component has its own weight.
fn fingerprint(simulation: &Simulation) -> f64 {
    simulation
        .state()
        .iter()
        .zip(1..)
        .map(|(x, index)| x * f64::from(index).sin())
        .sum()
}

#[track_caller]
fn assert_same(actual: f64, expected: f64, source: &str) {
    let is_close = (actual - expected).abs() <= 1e-5 * expected.abs().max(1e-3);
    assert!(
        is_close,
        "{source:.40} gives {actual:.9e}, and gave {expected:e}"
    );
}

/// The release's shortened last step of `xpbd` invented speed. These are its fingerprints after a
/// whole number of steps. Those of the flag, the heap and the mesh, and later of tearing, have the
/// corrections of the changelog: to tethers, self-contact, masses and tears.
const AT_A_WHOLE_STEP: &[(&str, f64, f64)] = &[
    ("drape.toml", 0.19971, 2.831062242),
    ("flag.toml", 0.20026, -4.070176948e-1),
    ("heap.toml", 0.20001, -7.248382832),
    ("tearing.toml", 0.20003, 1.120188223),
    ("mesh.toml", 0.20003, 1.905203411),
];

/// The release's default steps, whose errors show in the fingerprints.
const STEPS: &[(&str, f64)] = &[
    ("standing-wave.toml", 0.0015),
    ("flag.toml", 0.00062),
    ("heap.toml", 0.00059),
    ("mesh.toml", 0.00083),
    ("tearing.toml", 0.00083),
];

fn open(file: &str) -> Draft {
    let mut draft = Draft::open(folder().join(file)).unwrap();
    for &(_, dt) in STEPS.iter().filter(|entry| entry.0 == file) {
        draft.set_number("solver.dt", dt).unwrap();
    }
    draft
}

#[test]
fn the_scenes_and_links_of_format_1_open_and_start_as_they_did() {
    let list = std::fs::read_to_string(folder().join("fingerprints.txt")).unwrap();
    let entries: Vec<_> = list
        .lines()
        .map(|line| line.split_once(' ').unwrap())
        .collect();
    for &(expected, source) in &entries {
        let draft = if source.starts_with('#') {
            Link::parse(source).unwrap().drafts.remove(0)
        } else {
            open(source)
        };
        let whole = AT_A_WHOLE_STEP.iter().find(|entry| entry.0 == source);
        let (time, expected) =
            whole.map_or((0.2, expected.parse().unwrap()), |entry| (entry.1, entry.2));
        let ensemble = Ensemble::new(&draft).unwrap();
        let scene = ensemble.member(ensemble.count() - 1).unwrap();
        let (mut simulation, start) = (Simulation::new(&scene), scene.start_time());
        simulation
            .advance_to(start + time.copysign(scene.end_time() - start))
            .unwrap();
        assert_same(fingerprint(&simulation), expected, source);
    }
    for file in std::fs::read_dir(folder()).unwrap() {
        let name = file.unwrap().file_name().into_string().unwrap();
        let is_listed = entries.iter().any(|&(_, source)| source == name);
        assert!(
            is_listed || !name.ends_with(".toml"),
            "{name} has no fingerprint"
        );
    }
}

/// What a run must have come to, for its fingerprint to hold the keys that govern it.
enum Reached {
    Earthquakes(usize),
    Events(usize),
    /// The motion differs without this key.
    EffectOf(&'static str),
    BrokenLinks(f64),
}

/// A duration, and the fingerprint that the release gave then. Each is short enough that changing a
/// parameter by 1e-14 moves the fingerprint by under 1e-8, so the processor's rounding does not
/// matter.
const LATER: &[(&str, f64, Reached, f64)] = &[
    (
        "ten-blocks.toml",
        30.0,
        Reached::Earthquakes(5),
        1.094226886e1,
    ),
    (
        "carlson-langer.toml",
        1.01e6,
        Reached::Earthquakes(3),
        1.493660427e-1,
    ),
    (
        "rate-state-unstable.toml",
        100.0,
        Reached::Earthquakes(11),
        9.424521274e-1,
    ),
    (
        "bouncing-ball.toml",
        10.0,
        Reached::Events(21),
        -1.146216591,
    ),
    ("other-keys.toml", 0.5, Reached::Events(2), -1.497835051e2),
    (
        "jelly.toml",
        1.0,
        Reached::EffectOf("model.obstacle"),
        -6.081601882e-1,
    ),
    (
        "drape.toml",
        0.29988,
        Reached::EffectOf("model.obstacle"),
        1.925923328,
    ),
    (
        "mesh.toml",
        1.00015,
        Reached::EffectOf("model.obstacle"),
        2.869604804,
    ),
    (
        "heap.toml",
        0.3658,
        Reached::EffectOf("model.self_collision"),
        2.972534182,
    ),
    (
        "tearing.toml",
        0.49966,
        Reached::BrokenLinks(43.0),
        -9.486823146,
    ),
];

/// The ended run, and how many events and earthquakes it had.
fn finished(draft: &Draft) -> (Run, usize, usize) {
    let (mut run, mut events) = (Run::new(&draft.check().unwrap()).without_rows(), 0);
    run.take_earthquakes();
    while let Some(moment) = run.advance() {
        events += usize::from(matches!(moment, Moment::Event(_)));
    }
    assert!(run.failure().is_none(), "{}", draft.name());
    let earthquakes = run.take_earthquakes().len();
    (run, events, earthquakes)
}

#[test]
fn they_go_through_friction_events_contact_and_tearing_as_they_did() {
    for &(file, duration, ref reached, expected) in LATER {
        let mut draft = open(file);
        draft.set_number("run.duration", duration).unwrap();
        let (run, events, earthquakes) = finished(&draft);
        let actual = fingerprint(run.simulation());
        assert_same(actual, expected, file);
        match *reached {
            Reached::Earthquakes(count) => assert_eq!(earthquakes, count, "{file}"),
            Reached::Events(count) => assert_eq!(events, count, "{file}"),
            Reached::BrokenLinks(count) => {
                assert_eq!(run.simulation().measures()[2], count, "{file}")
            }
            Reached::EffectOf(key) => {
                match key {
                    "model.self_collision" => draft.set(key, "false").unwrap(),
                    _ => draft.unset(key).unwrap(),
                };
                let without = fingerprint(finished(&draft).0.simulation());
                assert!(
                    (without / actual - 1.0).abs() > 1e-3,
                    "{key} has had no effect in {file}"
                );
            }
        }
    }
}
