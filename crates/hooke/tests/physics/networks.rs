use hooke::{Method, Scene, Simulation};

use crate::{assert_close, at, energy, scene};

const SPRINGY: &str =
    r#"kind = "cloth", particles = 10, stiffness = { structural = 500, shear = 50, bend = 5 }"#;
const TRIANGLE: &str = r#"kind = "springs", particle = [{ position = [0, 0, 0], pinned = true },
    { position = [1, 0, 0], mass = 0.5, velocity = [0, 0, 1] },
        { position = [0.5, -0.8, 0.2], mass = 2 }],
    link = [{ between = [0, 1], stiffness = 80 },
        { between = [1, 2], stiffness = 50, length = 1.2 },
        { between = [0, 2], stiffness = 120 }]"#;

fn under(model: &str, method: &str, dt: f64) -> Scene {
    scene(
        model,
        &[("solver.method", method), ("solver.dt", &dt.to_string())],
    )
}

fn points(simulation: &Simulation) -> &[[f64; 3]] {
    simulation.position().as_chunks().0
}

fn distance(a: [f64; 3], b: [f64; 3]) -> f64 {
    (a[0] - b[0]).hypot(a[1] - b[1]).hypot(a[2] - b[2])
}

#[test]
fn a_chain_settles_where_hookes_law_says() {
    let model = r#"kind = "springs", damping = 5,
        link = [{ between = [0, 1], stiffness = 40 }, { between = [1, 2], stiffness = 40 }],
        particle = [{ position = [0, 0, 0], pinned = true },
            { position = [0, -1, 0], mass = 0.1 }, { position = [0, -2, 0], mass = 0.1 }]"#;
    for (method, dt, tolerance) in [
        ("verlet", 1e-3, 1e-9),
        ("implicit-euler", 0.1, 1e-9),
        ("radau5", 1.0, 1e-9),
        ("xpbd", 1e-3, 1e-4),
    ] {
        let heights: Vec<f64> = points(&at(&under(model, method, dt), 20.0))
            .iter()
            .map(|point| point[1])
            .collect();
        assert_close(
            &heights,
            [0.0, -1.0 - 2.0 * 0.981 / 40.0, -2.0 - 3.0 * 0.981 / 40.0],
            tolerance,
        );
    }
}

#[test]
fn springs_keep_their_energy_and_every_method_converges_on_their_damped_motion() {
    let free = scene(
        TRIANGLE,
        &[("solver.method", "dop853"), ("solver.rtol", "1e-12")],
    );
    assert_close(&[energy(&at(&free, 3.0))], [energy(&at(&free, 0.0))], 1e-9);
    let damped = format!("{TRIANGLE}, damping = 0.3, link_damping = 0.5");
    let exact = at(
        &scene(
            &damped,
            &[("solver.method", "dop853"), ("solver.rtol", "1e-13")],
        ),
        0.5,
    );
    for method in Method::WITH_LINK_METHODS
        .iter()
        .filter(|method| !method.is_adaptive() && **method != Method::Pbd)
    {
        let error = |dt| {
            at(&under(&damped, method.name(), dt), 0.5)
                .state()
                .iter()
                .zip(exact.state())
                .map(|(a, b)| (a - b).abs())
                .fold(0.0, f64::max)
        };
        assert_close(
            &[(error(0.002) / error(0.001)).log2()],
            [f64::from(method.order())],
            0.2,
        );
    }
}

#[test]
fn a_rigid_link_swings_as_a_pendulum_does() {
    let rod = r#"kind = "springs",
        particle = [{ position = [0, 0, 0], pinned = true }, { position = [1, 0, 0] }],
        link = [{ between = [0, 1], stiffness = inf }]"#;
    let angle = at(&scene(r#"kind = "pendulum", angles = "90 deg""#, &[]), 1.5).position()[0];
    for method in ["pbd", "xpbd"] {
        assert_close(
            &points(&at(&under(rod, method, 1e-5), 1.5))[1],
            [angle.sin(), -angle.cos(), 0.0],
            1e-3,
        );
    }
}

#[test]
fn the_default_cloth_barely_stretches_whatever_its_mass() {
    for mass in ["0.002", "0.2", "200"] {
        let mut simulation = Simulation::new(&scene(
            r#"kind = "cloth", particles = 64, self_collision = false"#,
            &[("model.mass", mass)],
        ));
        for tenth in 1..=12 {
            simulation.advance_to(f64::from(tenth) / 10.0).unwrap();
            let measures = simulation.measures();
            assert!(
                measures[0] < 0.01 && measures[1] < 0.1,
                "{measures:?} at {tenth}, with {mass} kg"
            );
        }
        assert_eq!(
            [points(&simulation)[0], points(&simulation)[63]],
            [[0.0; 3], [1.0, 0.0, 0.0]]
        );
    }
}

#[test]
fn more_passes_mean_less_stretch() {
    let model = r#"kind = "cloth", particles = 16, tethers = false, damping = 3"#;
    let stretch = |passes| {
        at(
            &scene(
                model,
                &[
                    ("solver.method", "pbd"),
                    ("solver.dt", "1/60"),
                    ("solver.iterations", passes),
                ],
            ),
            4.0,
        )
        .measures()[0]
    };
    assert!(stretch("50") < 0.5 * stretch("20"));
}

#[test]
fn at_one_step_a_frame_euler_blows_up_and_implicit_euler_finds_the_true_rest() {
    assert!(
        Simulation::new(&under(SPRINGY, "euler", 1.0 / 60.0))
            .advance_to(10.0)
            .is_err()
    );
    let damped = format!("{SPRINGY}, damping = 6");
    assert_close(
        at(&under(&damped, "implicit-euler", 1.0 / 60.0), 10.0).position(),
        at(&under(&damped, "verlet", 1e-3), 10.0)
            .position()
            .to_vec(),
        1e-3,
    );
}

#[test]
fn a_cloths_stability_limit_is_near_the_truth() {
    let limit = under(SPRINGY, "verlet", 1.0).stability_limit().unwrap();
    let has_exploded = |dt| {
        let mut simulation = Simulation::new(&under(SPRINGY, "verlet", dt));
        simulation.advance_to(0.3).is_err() || energy(&simulation) > 1.0
    };
    assert!(!has_exploded(0.9 * limit) && has_exploded(1.2 * limit));
}

#[test]
fn friction_stops_a_sliding_particle_where_coulomb_says() {
    let model = r#"kind = "springs",
        particle = [{ position = [0, 0.005, 0], velocity = [1.2, 0, 1.6] }],
        obstacle = [{ shape = "floor", friction = 0.5 }]"#;
    for method in [
        "xpbd",
        "pbd",
        "symplectic-euler",
        "verlet",
        "rk4",
        "implicit-euler",
    ] {
        assert_close(
            at(&under(model, method, 1e-4), 1.0).state(),
            [0.6 * 4.0 / 9.81, 0.005, 0.8 * 4.0 / 9.81, 0.0, 0.0, 0.0],
            1e-3,
        );
    }
}

#[test]
fn a_particle_stays_on_a_sphere_only_within_the_angle_of_friction() {
    for (angle, stays) in [
        (0.95 * 0.5_f64.atan(), true),
        (1.05 * 0.5_f64.atan(), false),
    ] {
        let start = [1.005 * angle.sin(), 1.005 * angle.cos(), 0.0];
        let model = format!(
            r#"kind = "springs", particle = [{{ position = {start:?} }}],
                obstacle = [{{ shape = "sphere", center = [0, 0, 0], radius = 1,
                friction = 0.5 }}]"#
        );
        assert_eq!(
            distance(points(&at(&scene(&model, &[]), 3.0))[0], start) < 1e-4,
            stays
        );
    }
}

#[test]
fn a_particle_that_starts_inside_an_obstacle_is_not_shot_out() {
    let model = r#"kind = "springs", particle = [{ position = [0, -1, 0] }],
        obstacle = [{ shape = "floor" }]"#;
    assert_close(
        at(&scene(model, &[]), 0.1).state(),
        [0.0, 0.005, 0.0, 0.0, 0.0, 0.0],
        1e-12,
    );
}

#[test]
fn an_updraught_at_a_plates_terminal_speed_carries_a_level_sheet() {
    // ½ρ·C·v² = weight/area, with ρ = C = 1.2.
    let speed = (0.2 * 9.81 / 0.72_f64).sqrt();
    for method in ["xpbd", "rk4"] {
        let fall = |wind: f64| {
            let model = format!(r#"{SPRINGY}, pins = "none", wind = [0, {wind}, 0]"#);
            at(&under(&model, method, 1e-5), 1e-5)
                .velocity()
                .iter()
                .skip(1)
                .step_by(3)
                .sum::<f64>()
                / 100.0
                / 1e-5
        };
        assert_close(
            &[fall(speed), fall(2.0 * speed), fall(-speed)],
            [0.0, 3.0 * 9.81, -2.0 * 9.81],
            1e-2,
        );
    }
}

#[test]
fn a_link_tears_when_its_strain_passes_the_limit_and_then_pulls_no_more() {
    // Let go unstretched, the weight reaches twice its sag: a strain of 0.1962.
    let model = r#"kind = "springs",
        particle = [{ position = [0, 0, 0], pinned = true }, { position = [0, -1, 0] }],
        link = [{ between = [0, 1], stiffness = 100 }]"#;
    for method in ["rk4", "xpbd", "implicit-euler"] {
        let with_limit = |tear| {
            at(
                &scene(
                    model,
                    &[
                        ("model.tear", tear),
                        ("solver.method", method),
                        ("solver.dt", "1e-4"),
                    ],
                ),
                2.0,
            )
        };
        let (held, torn) = (with_limit("0.2"), with_limit("0.19"));
        assert!(
            held.measures()[2] == 0.0 && torn.measures()[2] == 1.0 && torn.position()[4] < -10.0,
            "{method}"
        );
    }
}

#[test]
fn particles_in_one_spot_and_a_gale_give_no_nan() {
    let heap = r#"kind = "springs", gravity = 0, damping = 5,
        particle = [{ position = [1, 1, 1] }, { position = [1, 1, 1] }],
        link = [{ between = [0, 1], stiffness = 50, length = 0.5 }]"#;
    for method in ["rk4", "xpbd", "implicit-euler", "dop853"] {
        let simulation = at(&scene(heap, &[("solver.method", method)]), 10.0);
        assert_close(
            &[distance(points(&simulation)[0], points(&simulation)[1])],
            [0.5],
            1e-6,
        );
    }
    let gale = at(
        &scene(
            r#"kind = "cloth", particles = 12, wind = [300, 0, 1000], gusts = 1"#,
            &[],
        ),
        1.0,
    );
    assert!(gale.position().iter().all(|x| x.abs() < 3.0));
}

#[test]
fn sampling_never_changes_a_bit_of_a_network() {
    for name in ["flag", "heap", "tearing", "jelly"] {
        let mut draft = hooke::Draft::open(name).unwrap();
        if name != "jelly" {
            draft.set("model.particles", "[9, 24]").unwrap();
        }
        let scene = draft.check().unwrap();
        let mut sampled = Simulation::new(&scene);
        (1..=70).for_each(|k| sampled.advance_to(f64::from(k) / 70.0).unwrap());
        assert!(sampled.state() == at(&scene, 1.0).state(), "{name}");
    }
}
