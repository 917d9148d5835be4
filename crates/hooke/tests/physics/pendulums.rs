use std::f64::consts::{PI, TAU};

use hooke::{Method, Moment, Run, Scene};

use crate::{assert_close, at, energy, scene};

const TIGHT: &[(&str, &str)] = &[("solver.rtol", "1e-12")];

#[test]
fn the_period_is_the_elliptic_integral() {
    for degrees in [5.0_f64, 90.0, 170.0] {
        let model = format!(r#"kind = "pendulum", angles = ["{degrees} deg"], lengths = 2"#);
        let mut run = Run::new(&scene(
            &model,
            &[TIGHT[0], ("event", r#"[{ when = "theta0" }]"#)],
        ));
        let crossings: Vec<f64> = std::iter::from_fn(|| {
            run.advance()
                .map(|moment| (moment, run.simulation().time()))
        })
        .filter_map(|(moment, t)| (moment == Moment::Event(0)).then_some(t))
        .collect();
        let (mean, _) = (0..9).fold(
            (1.0, (degrees.to_radians() / 2.0).cos()),
            |(a, b): (f64, f64), _| ((a + b) / 2.0, (a * b).sqrt()),
        );
        assert_close(
            &[crossings[2] - crossings[0]],
            [TAU * (2.0_f64 / 9.81).sqrt() / mean],
            1e-8,
        );
    }
}

#[test]
fn every_kind_keeps_its_energy_and_every_method_converges_on_its_motion() {
    for model in [
        r#"kind = "pendulum", angles = [1.2, -0.7], lengths = [0.7, 1.3], masses = [2.5, 0.4],
            velocities = [0.5, -1]"#,
        r#"kind = "pendulum", angles = [1.5, 1.2, 0.9, 1, 0.2],
            lengths = [0.3, 0.5, 0.4, 0.3, 0.6], masses = [1, 2, 0.5, 1, 3]"#,
        r#"kind = "coupled-pendulums", angles = [0.9, 0, -2], lengths = [1, 1.1, 0.8],
            masses = [1, 0.5, 2], coupling = 0.6"#,
        r#"kind = "elastic-pendulum", stiffness = 75, mass = 1.5, length = 0.8, stretch = 0.2,
            angle = 1"#,
    ] {
        let tight = scene(model, TIGHT);
        assert_close(
            &[energy(&at(&tight, 5.0))],
            [energy(&at(&tight, 0.0))],
            1e-8,
        );
        let exact = at(&tight, 0.4);
        let error = |scene: &Scene| {
            at(scene, 0.4)
                .state()
                .iter()
                .zip(exact.state())
                .map(|(a, b)| (a - b).abs())
                .fold(0.0, f64::max)
        };
        for method in Method::ALL {
            let usual = scene(model, &[("solver.method", method.name())]);
            let Some(dt) = usual.dt() else {
                assert!(error(&usual) < 1e-7, "{method} on {model}");
                continue;
            };
            let halved = scene(
                model,
                &[
                    ("solver.method", method.name()),
                    ("solver.dt", &(dt / 2.0).to_string()),
                ],
            );
            let order = (error(&usual) / error(&halved)).log2();
            assert!(
                order > f64::from(method.order()) - 0.3,
                "{method} has order {order} on {model}"
            );
        }
    }
}

#[test]
fn a_double_pendulum_has_its_two_normal_modes() {
    for sign in [1.0, -1.0] {
        let shape = [1e-6, sign * 2.0_f64.sqrt() * 1e-6];
        let swing = (3.0 * (9.81 * (2.0 - sign * 2.0_f64.sqrt())).sqrt()).cos();
        let simulation = at(
            &scene(
                &format!(r#"kind = "pendulum", angles = {shape:?}"#),
                &[("solver.atol", "1e-18")],
            ),
            3.0,
        );
        assert_close(
            simulation.position(),
            shape.map(|angle| swing * angle),
            1e-13,
        );
    }
}

#[test]
fn a_long_chain_swings_at_a_hanging_ropes_frequency() {
    // The rope's first mode is J₀(2.4048·√s), with s the share of the length below a point. This is
    // its slope.
    let slope = |s: f64| {
        (0..20)
            .scan(1.0, |term, k| {
                Some(std::mem::replace(
                    term,
                    *term * -1.445_796_5 * s / f64::from((k + 1) * (k + 2)),
                ))
            })
            .sum::<f64>()
    };
    let angles: Vec<f64> = (0..200)
        .map(|i| 1e-4 * slope(1.0 - (f64::from(i) + 0.5) / 200.0))
        .collect();
    let half_period = PI / (2.404_825_6 / 2.0 * (9.81_f64 / 1.0025).sqrt());
    let simulation = at(
        &scene(
            &format!(r#"kind = "pendulum", lengths = 0.005, angles = {angles:?}"#),
            &[],
        ),
        half_period,
    );
    assert_close(
        simulation.position(),
        angles.iter().map(|angle| -angle),
        1e-6,
    );
}

#[test]
fn a_drive_gives_a_weightless_chain_the_angular_momentum_of_its_impulse() {
    let model = r#"kind = "pendulum", angles = [0, 1, 2], gravity = 0,
        drive = { torque = 2, frequency = 0.25 }"#;
    let simulation = at(&scene(model, TIGHT), 2.0);
    let ([mut x, mut y, mut vx, mut vy], mut momentum) = ([0.0; 4], 0.0);
    for (angle, rate) in simulation.position().iter().zip(simulation.velocity()) {
        (x, y, vx, vy) = (
            x + angle.sin(),
            y - angle.cos(),
            vx + rate * angle.cos(),
            vy + rate * angle.sin(),
        );
        momentum += x * vy - y * vx;
    }
    assert_close(&[momentum], [8.0 / PI], 1e-9);
}

#[test]
fn damping_slows_a_weightless_rod_exponentially_however_often_it_has_turned() {
    for angle in ["0", "1e7"] {
        let model = r#"kind = "pendulum", gravity = 0, damping = 0.5, velocities = 3"#;
        assert_close(
            at(
                &scene(model, &[("model.angles", angle), ("solver.dt", "0.01")]),
                2.0,
            )
            .velocity(),
            [3.0 / 1.0_f64.exp()],
            1e-9,
        );
    }
}

#[test]
fn a_huge_angle_swings_as_its_remainder_does() {
    let swing = |angle: f64| {
        let model = format!(r#"kind = "pendulum", angles = [{angle}, {angle}]"#);
        at(&scene(&model, &[("solver.dt", "0.01")]), 1.0)
            .velocity()
            .to_vec()
    };
    assert_close(&swing(1.0 + 1e6 * TAU), swing(1.0), 1e-6);
}

#[test]
fn coupled_pendulums_beat_between_their_two_modes() {
    let simulation = at(
        &scene(
            r#"kind = "coupled-pendulums", angles = [2e-6, 0], coupling = 0.5"#,
            &[("solver.atol", "1e-18")],
        ),
        7.0,
    );
    let [slow, fast] = [9.81_f64, 10.81].map(|squared| 1e-6 * (7.0 * squared.sqrt()).cos());
    assert_close(simulation.position(), [slow + fast, slow - fast], 1e-13);
}

#[test]
fn an_elastic_pendulum_hung_straight_bounces_about_its_sag() {
    let simulation = at(&scene(r#"kind = "elastic-pendulum", mass = 2"#, TIGHT), 1.0);
    assert_close(
        simulation.position(),
        [2.0 * 9.81 / 40.0 * (1.0 - 20.0_f64.sqrt().cos()), 0.0],
        1e-10,
    );
}

#[test]
fn the_built_in_scenes_do_what_they_say() {
    let open = |name| Scene::open(name).unwrap();
    assert_close(
        at(&open("pendulum-wave"), 60.0).position(),
        [20.0_f64.to_radians(); 15],
        1e-6,
    );
    let widest = (0..200)
        .map(|k| at(&open("elastic-pendulum"), f64::from(k) / 10.0).position()[1].abs())
        .fold(0.0, f64::max);
    assert!(widest > 0.25, "the swing reached only {widest}");
    let kink = at(&open("soliton"), 4.0)
        .position()
        .iter()
        .position(|&angle| angle > PI)
        .unwrap();
    assert!((37..=39).contains(&kink), "the kink is at {kink}");
}
