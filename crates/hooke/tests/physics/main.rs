//! The models against closed forms and conserved quantities.

mod analyses;
mod blocks;
mod cost;
mod defaults;
mod events;
mod hamiltonians;
mod language;
mod manual;
mod mechanisms;
mod networks;
mod pendulums;
mod random;
mod series;
mod sliding;
mod string;
mod studies;
mod switches;
mod typed;

use hooke::{Draft, Scene, Simulation};

/// A scene from the inside of its `model` table, and keys to set.
fn scene(model: &str, settings: &[(&str, &str)]) -> Scene {
    let mut draft = Draft::parse(&format!("model = {{ {model} }}")).unwrap();
    settings
        .iter()
        .for_each(|(key, value)| draft.set(key, value).unwrap());
    draft.check().unwrap()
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
