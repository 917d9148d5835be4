//! Hamiltonians, and bodies that turn.

use std::f64::consts::FRAC_PI_2;

use hooke::picture::Picture;
use hooke::{Method, Modes, Scene, Simulation};

use crate::{assert_close, at, energy, scene};

fn hamiltonian(start: &str, energy: &str, rest: &str) -> String {
    format!("kind = 'hamiltonian', start = {{ {start} }}, hamiltonian = '{energy}' {rest}")
}

const GEOMETRIC: [(&str, i32); 5] = [
    ("symplectic-euler", 1),
    ("verlet", 2),
    ("leapfrog", 2),
    ("position-verlet", 2),
    ("yoshida4", 4),
];

#[test]
fn it_moves_as_its_lagrangian_does() {
    let own = hamiltonian(
        "r = [1, 0.3], a = [0, 0.8]",
        "(p_r^2 + p_a^2/r^2)/2 - 1/r + 0.1*r*cos(t)",
        ", forces.r = '-0.2*p_r'",
    );
    let other = "kind = 'lagrangian', start = { r = [1, 0.3], a = [0, 0.8] }, forces.r = \
                 '-0.2*r_dot', lagrangian = '(r_dot^2 + r^2*a_dot^2)/2 + 1/r - 0.1*r*cos(t)'";
    let [own, other] = [&*own, other].map(|model| at(&scene(model, &[]), 7.0));
    assert!(own.scene().names().eq(["r", "a", "p_r", "p_a"]));
    assert_close(&own.state()[..3], other.state()[..3].iter().copied(), 1e-7);
    assert_close(&[own.state()[3], energy(&own)], [0.8, energy(&other)], 1e-7);
}

#[test]
fn the_geometric_methods_keep_their_order_and_the_area_where_it_does_not_separate() {
    let model = |x: f64, p: f64| {
        hamiltonian(
            &format!("x = [{x}, {p}]"),
            "(1 + x^2)*(1 + p_x^2)/2 + 0.3*x*p_x*sin(t)",
            "",
        )
    };
    let exact = at(&scene(&model(0.5, 0.2), &[("solver.rtol", "1e-13")]), 2.0);
    for (method, order) in GEOMETRIC {
        let end = |dt: &str, x: f64, p: f64| {
            let scene = scene(
                &model(x, p),
                &[("solver.method", method), ("solver.dt", dt)],
            );
            <[f64; 2]>::try_from(at(&scene, 2.0).state()).unwrap()
        };
        let [coarse, fine] = ["0.02", "0.01"].map(|dt| {
            let [x, p] = end(dt, 0.5, 0.2);
            (x - exact.state()[0]).hypot(p - exact.state()[1])
        });
        assert!(
            ((coarse / fine).log2() - f64::from(order)).abs() < 0.1,
            "{method}"
        );
        let [a, b] = [[1e-5, 0.0], [0.0, 1e-5]].map(|[x, p]| {
            let [above, below] = [1.0, -1.0].map(|sign| end("0.1", 0.5 + sign * x, 0.2 + sign * p));
            [0, 1].map(|k| (above[k] - below[k]) / 2e-5)
        });
        assert_close(&[a[0] * b[1] - a[1] * b[0]], [1.0], 1e-8);
    }
}

#[test]
fn a_step_in_it_refracts_or_reflects() {
    for (kinetic, height, momentum) in [
        ("p_x^2/2", 1.5, 1.0),
        ("p_x^2/2", 3.0, -2.0),
        ("p_x^2/2", -2.5, 3.0),
        ("sqrt(1 + p_x^2)", 5_f64.sqrt() - 2_f64.sqrt(), 1.0),
        ("sqrt(1 + p_x^2)", 2.0, -2.0),
        ("p_x^4/4", 3.75, 1.0),
    ] {
        let model = hamiltonian(
            "x = [-1, 2]",
            &format!("{kinetic} + if(x > 0, {height}, 0)"),
            "",
        );
        assert_close(&at(&scene(&model, &[]), 3.0).state()[1..], [momentum], 1e-9);
    }
    // A wall that comes to meet it adds twice its own speed.
    let wall = hamiltonian("x = [-1, 2]", "p_x^2/2 + if(x > -t/2, 100, 0)", "");
    assert_close(&at(&scene(&wall, &[]), 3.0).state()[1..], [-3.0], 1e-9);
}

#[test]
fn its_families_have_momenta_and_modes() {
    let chain = hamiltonian(
        "'x[i]' = ['i/10', 0]",
        "sum(i, p_x[i]^2 + x[i]^2)/2 + (x[1] - x[0])^2*3/2",
        ", index.i = 2",
    );
    let chain = scene(&chain, &[]);
    assert!(chain.names().eq(["x0", "x1", "p_x0", "p_x1"]));
    assert!(chain.methods().any(|own| own == Method::Yoshida4));
    let modes = Modes::new(&chain, None, &()).unwrap();
    let found: Vec<f64> = modes
        .modes()
        .iter()
        .map(|own| own.frequency * 4.0 * FRAC_PI_2)
        .collect();
    assert_close(&found, [1.0, 7_f64.sqrt()], 1e-9);
    assert_close(&modes.modes()[1].shape, [1.0, -1.0], 1e-9);
}

#[test]
fn a_free_ring_has_one_mode_of_no_frequency() {
    for count in [2, 3, 5, 12] {
        let energy = format!("sum(i, p_x[i]^2 + (x[mod(i + 1, {count})] - x[i])^2)/2");
        let ring = hamiltonian(
            "'x[i]' = ['i == 0', 0.3]",
            &energy,
            &format!(", index.i = {count}"),
        );
        let modes = Modes::new(&scene(&ring, &[]), None, &()).unwrap();
        let found: Vec<f64> = modes.modes().iter().map(|own| own.frequency).collect();
        let frequency = |k: u32| {
            (2.0 * FRAC_PI_2 * f64::from(k.div_ceil(2)) / f64::from(count)).sin()
                / (2.0 * FRAC_PI_2)
        };
        assert_close(&found, (0..count).map(frequency), 1e-10);
        assert!(modes.is_stable());
    }
}

/// The corners of the one solid in a picture.
fn corners(simulation: &Simulation) -> Vec<[f64; 3]> {
    let mut picture = Picture::default();
    simulation.draw(&mut picture);
    picture.surfaces.remove(0).points
}

#[test]
fn eulers_angles_and_their_quaternion_turn_a_box_alike() {
    let boxed = |rotation: &str, up: &str| {
        let body = format!("{{ x = 1, sides = [2, 4, 6], rotation = [{rotation}] }}");
        let model =
            format!("kind = 'ode', start.s = 0, rates.s = '0', up = '{up}', bodies = [{body}]");
        corners(&Simulation::new(&scene(&model, &[])))
    };
    // A quarter turn about z, and one about the new x, take the box's x, y, z to y, z, x.
    let turned = boxed("'pi/2', 'pi/2', 0", "y");
    assert_close(&turned[0], [1.0 - 3.0, -1.0, -2.0], 1e-12);
    assert_close(
        boxed("2, 2, 2, 2", "y").as_flattened(),
        turned.concat(),
        1e-12,
    );
    assert_close(&boxed("2, 2, 2, 2", "z")[0], [-2.0, -2.0, 1.0], 1e-12);
}

#[test]
fn the_tumbling_book_keeps_its_angular_momentum_in_space() {
    let book = Scene::open("tumbling-book").unwrap();
    let momentum = |t: f64| {
        let simulation = at(&book, t);
        let (points, spins) = (corners(&simulation), &simulation.state()[..3]);
        // The edges from the first corner, along the book's own x, y and z.
        let edges = [4, 1, 2].map(|other| [0, 1, 2].map(|k| points[other][k] - points[0][k]));
        let sides = edges.map(|edge| edge.into_iter().fold(0.0, f64::hypot));
        let inertia =
            |axis: usize| sides.iter().map(|side| side * side).sum::<f64>() - sides[axis].powi(2);
        [0, 1, 2].map(|k| {
            (0..3)
                .map(|axis| inertia(axis) * spins[axis] * edges[axis][k] / sides[axis])
                .sum::<f64>()
        })
    };
    assert!((0..100).any(|k| at(&book, 0.1 * f64::from(k)).state()[0] < -5.9));
    for t in [2.0, 3.3, 9.0] {
        assert_close(&momentum(t), momentum(0.0), 1e-7);
    }
}
