//! The gallery's mechanisms: their claims, snapshots, drags and arrows.

use hooke::Simulation;

use super::{FALLING, ROD, built_in, read};
use crate::{assert_close, at, scene};

#[test]
fn the_gallerys_mechanisms_do_what_they_say() {
    let leaves = |name, contact: &str, settings: &[(&str, &str)]| {
        let event = format!("[{{ when = '{contact} < 1e-9', stop = true }}]");
        at(
            &built_in(name, &[settings, &[("event", &event)]].concat()),
            5.0,
        )
        .position()[1]
    };
    assert_close(
        &[leaves("bead-on-a-sphere", "normal", &[])],
        [2.0 / 3.0 * 3.0_f64.to_radians().cos()],
        1e-7,
    );
    assert_close(
        &[leaves("ladder", "wall", &[("model.parameters.mu", "0")])],
        [2.0 / 3.0 * 20.0_f64.to_radians().cos()],
        1e-7,
    );
    let standing = at(
        &built_in("ladder", &[("model.parameters.mu", "0.19")]),
        100.0,
    );
    assert_close(
        &read(&standing, ["theta_dot", "wall"]),
        [0.0, 49.05 * 20.0_f64.to_radians().tan()],
        1e-9,
    );
    assert_close(
        &at(&built_in("rolling-ball", &[]), 1.0).velocity()[..1],
        [1.5],
        1e-12,
    );
    for (lifted, moving) in [("1", [0, 0, 0, 0, 1]), ("2", [0, 0, 0, 1, 1])] {
        let cradle = built_in("cradle", &[("model.parameters.lifted", lifted)]);
        let period = 4.0 * (0.5 / 9.81_f64).sqrt() * 1.620_025_899_124_204;
        let own = at(&cradle, 10.5 * period);
        assert_close(
            own.position(),
            moving.map(|k| f64::from(k) * 40.0_f64.to_radians()),
            1e-5,
        );
        assert!(own.stats().steps < 1000 && own.warnings().is_empty());
    }
    let together = at(
        &built_in("cradle", &[("model.parameters.restitution", "0.8")]),
        30.0,
    );
    assert_close(together.position(), [together.position()[0]; 5], 1e-6);
}

#[test]
fn neither_samples_nor_a_snapshot_change_a_bit_of_a_mechanism() {
    for name in ["belt", "ladder", "four-bar", "cradle"] {
        let scene = built_in(name, &[]);
        let mut sampled = Simulation::endless(&scene);
        for k in 1..=111 {
            sampled.advance_to(f64::from(k) / 37.0).unwrap();
            sampled = Simulation::restore(&sampled.save());
        }
        assert_eq!(sampled.state(), at(&scene, 3.0).state(), "{name}");
    }
}

#[test]
fn a_drag_keeps_to_the_constraints_and_their_forces_have_arrows() {
    let mut own = Simulation::new(&scene(
        &format!("{FALLING}, {ROD}, bodies = [{{ x = 'x', y = 'y' }}]"),
        &[],
    ));
    own.pose(0, [0.9, -1.2, 0.0]);
    assert_close(own.state(), [0.6, -0.8, 0.0, 0.0], 1e-4);
    own.advance_to(1e-9).unwrap();
    assert_close(
        &own.reactions()[0].1,
        [-0.48 * 9.81, 0.64 * 9.81, 0.0],
        1e-2,
    );
    let ladder = at(&built_in("ladder", &[("model.parameters.mu", "0.19")]), 1.0).reactions();
    assert_eq!(
        ladder.iter().map(|own| own.0).collect::<Vec<_>>(),
        [5, 3, 3]
    );
}
