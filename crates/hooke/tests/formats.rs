//! What was saved in format 1 must open, and mean the same, in every later version. Never edit its fixtures.

use std::path::Path;

use hooke::{Draft, Ensemble, Link, Simulation};

/// A sum over the state after a fifth of a second, in which every component has its own weight.
fn fingerprint(draft: &Draft) -> f64 {
    let ensemble = Ensemble::new(draft).unwrap();
    let scene = ensemble.member(ensemble.count() - 1).unwrap();
    let mut simulation = Simulation::new(&scene);
    simulation
        .advance_to(scene.start_time() + 0.2_f64.copysign(scene.end_time() - scene.start_time()))
        .unwrap();
    simulation.state().iter().zip(1..).map(|(x, index)| x * f64::from(index).sin()).sum()
}

#[test]
fn the_scenes_and_links_of_format_1_open_and_move_as_they_did() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/format-1");
    let list = std::fs::read_to_string(folder.join("fingerprints.txt")).unwrap();
    for (expected, source) in list.lines().map(|line| line.split_once(' ').unwrap()) {
        let draft = if source.starts_with('#') {
            Link::parse(source).unwrap().drafts.remove(0)
        } else {
            Draft::open(folder.join(source)).unwrap()
        };
        let (actual, expected) = (fingerprint(&draft), expected.parse::<f64>().unwrap());
        assert!(
            (actual - expected).abs() <= 1e-5 * expected.abs().max(1e-3),
            "{source:.40} gives {actual}, and gave {expected}"
        );
    }
    assert!(list.lines().count() >= std::fs::read_dir(folder).unwrap().count());
}
