//! What the lab explains a motion with: free bodies, the drives' work, and derived equations.

use hooke::internal::Derivation;
use hooke::{BuiltIn, Scene, Simulation};

use crate::scene;

const G: f64 = 9.81;

fn at(scene: &Scene, t: f64) -> Simulation {
    let mut simulation = Simulation::new(scene);
    simulation.advance_to(t).unwrap();
    simulation
}

#[track_caller]
fn assert_forces(simulation: &Simulation, part: usize, expected: &[(&str, [f64; 2])]) {
    let forces = &simulation.free_bodies(&[part])[0];
    assert_eq!(forces.len(), expected.len(), "{forces:?}");
    for (name, [x, y]) in expected {
        let found = forces.iter().find(|own| own.name == *name);
        let miss = found.map(|own| (own.vector[0] - x).hypot(own.vector[1] - y));
        assert!(
            miss.is_some_and(|own| own < 1e-3 * x.hypot(*y)),
            "{name} is ({x}, {y}): {forces:?}"
        );
    }
}

#[test]
fn a_bob_feels_the_same_tension_however_its_pendulum_is_written() {
    let bodies = "parameters = { g = 9.81 }, bodies = [{ x = '1.5*sin(a)', y = '-1.5*cos(a)' }]";
    let in_angle = format!(
        "kind = 'lagrangian', start.a = 1, lagrangian = '2.25*a_dot^2 + 3*g*cos(a)', {bodies}"
    );
    let constrained = "kind = 'lagrangian', parameters.g = 9.81, start = { x = '1.5*sin(1)', y = '-1.5*cos(1)' }, \
        lagrangian = 'x_dot^2 + y_dot^2 - 2*g*y', constraints.rod = 'x^2 + y^2 - 2.25', bodies = [{ x = 'x', y = 'y' }]";
    let built_in = "kind = 'pendulum', angles = 1, lengths = 1.5, masses = 2";
    let angle = at(&scene(built_in, &[]), 0.4).state()[0];
    let tension = 2.0 * G * (3.0 * angle.cos() - 2.0 * 1.0_f64.cos());
    let expected = [
        ("weight", [0.0, -2.0 * G]),
        ("tension", [-tension * angle.sin(), tension * angle.cos()]),
    ];
    for model in [built_in, &in_angle, constrained] {
        assert_forces(&at(&scene(model, &[]), 0.4), 0, &expected);
    }
    let on_a_held_cart = "kind = 'lagrangian', parameters.g = 9.81, start = { x = 0, a = 1 }, constraints.hold = 'x', \
        lagrangian = '2*x_dot^2 + 3*x_dot*a_dot*cos(a) + 2.25*a_dot^2 + 3*g*cos(a)', \
        bodies = [{ x = 'x', link = 'none' }, { x = 'x + 1.5*sin(a)', y = '-1.5*cos(a)' }]";
    let (simulation, pull) = (at(&scene(on_a_held_cart, &[]), 0.4), tension * angle.sin());
    assert_forces(&simulation, 1, &expected);
    assert_forces(
        &simulation,
        0,
        &[("constraint", [-pull, 0.0]), ("other forces", [pull, 0.0])],
    );
}

#[test]
fn a_rod_that_holds_a_bob_up_is_in_compression() {
    let typed = "kind = 'lagrangian', parameters.g = 9.81, start.a = 2.5, \
        lagrangian = 'a_dot^2/2 + g*cos(a)', bodies = [{ x = 'sin(a)', y = '-cos(a)' }]";
    let (sin, cos) = 2.5_f64.sin_cos();
    let expected = [
        ("weight", [0.0, -G]),
        ("compression", [-G * cos * sin, G * cos * cos]),
    ];
    for model in ["kind = 'pendulum', angles = 2.5", typed] {
        assert_forces(&at(&scene(model, &[]), 0.0), 0, &expected);
    }
}

#[test]
fn a_sliding_ball_has_weight_a_normal_force_and_friction() {
    let simulation = at(&Scene::open("rolling-ball").unwrap(), 0.1);
    let expected = [
        ("weight", [0.0, -G]),
        ("normal", [0.0, G]),
        ("friction", [-0.1 * G, 0.0]),
    ];
    assert_forces(&simulation, 2, &expected);
}

#[test]
fn a_ladder_and_a_bead_on_a_sphere_feel_no_force_beside_their_contacts_and_weight() {
    for name in ["ladder", "bead-on-a-sphere"] {
        let simulation = at(&Scene::open(name).unwrap(), 0.3);
        let arrows = simulation.arrows(Default::default());
        let parts: Vec<usize> = arrows.iter().map(|own| own.part).collect();
        let forces = simulation.free_bodies(&parts).concat();
        let mut names: Vec<&str> = forces.iter().map(|own| own.name).collect();
        names.retain(|own| *own != "friction");
        names.sort();
        names.dedup();
        assert_eq!(names, ["normal", "weight"], "{name}");
    }
}

#[test]
fn the_forces_on_a_part_add_up_to_its_mass_times_its_acceleration() {
    for name in [
        "triple-pendulum",
        "driven-pendulum",
        "elastic-pendulum",
        "coupled-pendulums",
        "nine-beads",
    ] {
        let simulation = at(&Scene::open(name).unwrap(), 0.7);
        for arrow in simulation.arrows(Default::default()) {
            let forces = &simulation.free_bodies(&[arrow.part])[0];
            let largest = forces
                .iter()
                .flat_map(|own| own.vector)
                .fold(0.0, |a, b| b.abs().max(a));
            for axis in 0..2 {
                let sum: f64 = forces.iter().map(|own| own.vector[axis]).sum();
                assert!(
                    (sum - arrow.force[axis]).abs() <= 0.01 * largest,
                    "{name}: {forces:?} and {:?}",
                    arrow.force
                );
            }
        }
    }
}

#[test]
fn without_losses_the_energy_grows_by_the_drives_work() {
    let typed = "kind = 'lagrangian', start.x = 1, lagrangian = 'x_dot^2/2 - (2 + sin(3*t))*x^2', forces.x = 'cos(t)'";
    let undamped = |name| {
        let mut draft = hooke::Draft::open(name).unwrap();
        draft.set("model.damping", "0").unwrap();
        draft.check().unwrap()
    };
    for scene in [
        scene(typed, &[]),
        undamped("driven-pendulum"),
        undamped("standing-wave"),
    ] {
        let (mut simulation, mut work) = (Simulation::new(&scene), 0.0);
        let before = simulation.energy().unwrap().total();
        for step in 0..2000 {
            simulation
                .advance_to(1e-3 * (f64::from(step) + 0.5))
                .unwrap();
            work += 1e-3 * simulation.drive_power().unwrap();
        }
        simulation.advance_to(2.0).unwrap();
        let gain = simulation.energy().unwrap().total() - before;
        assert!(
            (work / gain - 1.0).abs() < 2e-3,
            "{}: {work} and {gain}",
            scene.title()
        );
    }
}

/// The motion comes from the graph's derivatives, and the equations from the symbolic ones.
#[test]
fn the_derived_equations_hold_along_each_built_in_motion() {
    let mut count = 0;
    for built_in in BuiltIn::ALL {
        let scene = built_in.draft().check().unwrap();
        let Some(derived) = Derivation::of(&scene).and_then(|own| own.derived) else {
            continue;
        };
        let (t, nudge) = (0.0123, 1e-6);
        let [before, now, after] = [t - nudge, t, t + nudge].map(|t| at(&scene, t));
        for equation in derived {
            assert!(equation.typeset().is_some());
            // While a body sticks, its `sign` has whatever value holds it.
            if equation.0[1].contains("sign(") {
                continue;
            }
            let [left, right] = equation.0.clone().map(|mut side| {
                let mut names: Vec<_> = scene.names().enumerate().collect();
                names.sort_by_key(|own| std::cmp::Reverse(own.1.len()));
                for (index, name) in names {
                    let rate = name
                        .strip_suffix("_dot")
                        .map_or(format!("{name}_dot"), |own| format!("{own}_ddot"));
                    if scene.quantity(&rate).is_err() {
                        let value = (after.state()[index] - before.state()[index]) / (2.0 * nudge);
                        side = side.replace(&rate, &format!("({value:e})"));
                    }
                }
                hooke::Readout::new(&now).value(&scene.quantity(&side).unwrap())
            });
            assert!(
                (left - right).abs() < 1e-4 * (1.0 + right.abs()),
                "{}: {:?} is {left} = {right}",
                built_in.name(),
                equation.0
            );
            count += 1;
        }
    }
    assert!(count >= 25, "{count}");
}
