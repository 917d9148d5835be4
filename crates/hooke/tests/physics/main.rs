//! The models against closed forms and conserved quantities.

mod analyses;
mod blocks;
mod contact;
mod cost;
mod defaults;
mod events;
mod explanations;
mod faults;
mod hamiltonians;
mod language;
mod manual;
mod material;
mod mechanisms;
mod networks;
mod pendulums;
mod random;
mod series;
mod sliding;
mod sound;
mod string;
mod studies;
mod switches;
mod typed;
mod waves;

use hooke::{Draft, Scene, Simulation};

/// A scene from the inside of its `model` table, and keys to set.
fn scene(model: &str, settings: &[(&str, &str)]) -> Scene {
    let mut draft = Draft::parse(&format!("model = {{ {model} }}")).unwrap();
    settings
        .iter()
        .for_each(|(key, value)| draft.set(key, value).unwrap());
    draft.check().unwrap()
}

type Patch<'a> = &'a dyn Fn(f64, f64) -> [f64; 3];

/// An OBJ file of quadrilaterals, with so many vertices along each side of each patch.
fn grid_mesh(patches: &[Patch], side: usize) -> tempfile::NamedTempFile {
    let (file, mut text) = (tempfile::NamedTempFile::new().unwrap(), String::new());
    for (patch, k) in (0..patches.len() * side * side).map(|k| (patches[k / side / side], k)) {
        let (row, column) = (k / side % side, k % side);
        let [x, y, z] = patch(
            column as f64 / (side - 1) as f64,
            row as f64 / (side - 1) as f64,
        );
        text += &format!("v {x} {y} {z}\n");
        if row > 0 && column > 0 {
            text += &format!("f {} {k} {} {}\n", k - side, k + 1, k + 1 - side);
        }
    }
    std::fs::write(file.path(), text).unwrap();
    file
}

fn at(scene: &Scene, t: f64) -> Simulation {
    let mut simulation = Simulation::endless(scene);
    simulation.advance_to(t).unwrap();
    simulation
}

fn energy(simulation: &Simulation) -> f64 {
    simulation.energy().unwrap().total()
}

#[track_caller]
fn assert_close(actual: &[f64], expected: impl IntoIterator<Item = f64>, tolerance: f64) {
    let expected: Vec<f64> = expected.into_iter().collect();
    assert_eq!(actual.len(), expected.len());
    for (index, (a, b)) in actual.iter().zip(&expected).enumerate() {
        assert!((a - b).abs() <= tolerance, "value {index} is {a}, not {b}");
    }
}
