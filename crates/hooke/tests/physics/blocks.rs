use std::f64::consts::PI;

use hooke::{Draft, Earthquake, Method, Run, Scene, Simulation};

use crate::{assert_close, at, scene};

const TWO: &str = r#"kind = "blocks", count = 2, mass = [0.5, 2], driver_stiffness = [4, 2],
    coupling = 2, driver_speed = 0.02,
    friction = { static = [1, 5], dynamic = [0.2, 1.5] }"#;

pub fn catalogue(scene: &Scene) -> (Vec<Earthquake>, Vec<f64>) {
    let mut run = Run::new(scene).without_rows();
    run.take_earthquakes();
    run.finish();
    (run.take_earthquakes(), run.simulation().measures())
}

#[test]
fn one_block_follows_the_closed_form_even_after_a_billion_seconds() {
    let cases = [
        ("rk4", "0.01", 1e-8),
        ("dop853", "1", 1e-8),
        ("radau5", "1", 1e-8),
        ("yoshida4", "0.01", 1e-7),
        ("leapfrog", "1e-4", 3e-4),
    ];
    for speed in [0.01_f64, 1e-9] {
        let duration = 2.0 * (PI - (0.4 / speed).atan());
        let period = duration + 0.8 / speed;
        for (method, dt, tolerance) in cases {
            let (model, end) = (
                format!(r#"kind = "blocks", driver_speed = {speed:e}"#),
                (0.6 / speed + 3.0 * period).to_string(),
            );
            let (quakes, _) = catalogue(&scene(
                &model,
                &[
                    ("solver.method", method),
                    ("solver.dt", dt),
                    ("run.duration", &end),
                ],
            ));
            assert_eq!(quakes.len(), 3, "{method}");
            for (n, quake) in (0..).zip(quakes) {
                let expected = [
                    1.0 + f64::from(n) * speed * period,
                    duration,
                    speed * period,
                ];
                assert_close(
                    &[quake.start * speed, quake.duration, quake.moment],
                    expected,
                    tolerance,
                );
            }
        }
    }
}

#[test]
fn samples_are_right_inside_a_wait_and_inside_a_slip() {
    for method in ["rk4", "dop853", "leapfrog"] {
        let scene = scene(
            r#"kind = "blocks""#,
            &[("solver.method", method), ("solver.dt", "7e-4")],
        );
        let waiting = at(&scene, 73.0);
        assert_close(
            &[
                waiting.state()[0],
                waiting.state()[1],
                crate::energy(&waiting),
            ],
            [0.0, 0.0, 0.73 * 0.73 / 2.0],
            1e-15,
        );
        let (sin, cos) = 1.5_f64.sin_cos();
        assert_close(
            at(&scene, 101.5).state(),
            [
                0.4 * (1.0 - cos) + 0.01 * (1.5 - sin),
                0.4 * sin + 0.01 * (1.0 - cos),
            ],
            1e-7,
        );
    }
}

#[test]
fn every_method_keeps_its_order_through_starts_stops_and_a_backward_slip() {
    let exact = at(
        &scene(
            TWO,
            &[
                ("solver.method", "dop853"),
                ("solver.rtol", "1e-13"),
                ("solver.atol", "1e-15"),
            ],
        ),
        100.0,
    );
    for method in Method::ALL
        .iter()
        .filter(|method| !method.is_adaptive() && **method != Method::Leapfrog)
    {
        let error = |dt: f64| {
            let end = at(
                &scene(
                    TWO,
                    &[
                        ("solver.method", method.name()),
                        ("solver.dt", &dt.to_string()),
                    ],
                ),
                100.0,
            );
            (end.state()[0] - exact.state()[0]).abs() + (end.state()[1] - exact.state()[1]).abs()
        };
        // Where a switch falls within its step scatters the error, so the steps lie far apart.
        let order = (error(0.016) / error(0.001)).log2() / 4.0;
        assert!(
            order > f64::from(method.order()) - 0.3,
            "{method} has order {order}"
        );
    }
}

#[test]
fn a_coasting_block_stops_dead_and_back_slip_and_periodic_ends_matter() {
    for (method, tolerance) in [("dopri5", 1e-8), ("leapfrog", 1e-3)] {
        let with = |keys: &str| {
            scene(
                &format!(r#"kind = "blocks", {keys}"#),
                &[
                    ("solver.method", method),
                    ("solver.dt", "1e-4"),
                    ("run.duration", "45"),
                ],
            )
        };
        let coasted = at(
            &with("driver_stiffness = 0, driver_speed = 0, velocity = -3"),
            100.0,
        );
        assert!(
            (coasted.position()[0] + 7.5).abs() < tolerance && coasted.velocity() == [0.0],
            "{method}"
        );
        for (back_slip, end) in [(true, 0.6), (false, 3.0)] {
            assert_close(
                at(
                    &with(&format!(
                        "position = 3, driver_speed = 0, back_slip = {back_slip}"
                    )),
                    20.0,
                )
                .position(),
                [end],
                tolerance,
            );
        }
        for (ends, start) in [("periodic", 10.0), ("free", 40.0)] {
            let (quakes, _) = catalogue(&with(&format!(
                r#"count = 3, ends = "{ends}", position = [0, 0, -0.3]"#
            )));
            assert!(
                (quakes[0].start - start).abs() < 1e-9 && quakes[0].first_block == 2,
                "{method}: {quakes:?}"
            );
        }
        let (together, _) = catalogue(&with("count = 40, position = 0.6, driver_speed = -0.01"));
        assert!(
            together.len() == 1 && together[0].blocks == 40 && together[0].moment < -32.0,
            "{method}: {together:?}"
        );
    }
}

#[test]
fn sampling_never_changes_a_bit_of_a_chain() {
    for method in ["rk4", "tsit5", "leapfrog"] {
        let scene = scene(
            r#"kind = "blocks", count = 70, jitter = 0.3, driver_speed = 1e-3"#,
            &[("solver.method", method), ("solver.dt", "0.02")],
        );
        let mut sampled = Simulation::endless(&scene);
        (1..=9000).for_each(|k| sampled.advance_to(f64::from(k) / 3.0).unwrap());
        let quiet = at(&scene, 3000.0);
        assert!(
            sampled.state() == quiet.state()
                && sampled.measures() == quiet.measures()
                && quiet.measures()[0] > 20.0,
            "{method}"
        );
    }
}

#[test]
fn a_chains_statistics_do_not_move_with_the_step_or_the_scheme() {
    let statistics = |method: &str, halvings: i32| {
        let mut draft = Draft::open("carlson-langer").unwrap();
        draft.unset("solver.dt").unwrap();
        draft.set("model.catalog.after", "1e7").unwrap();
        let dt = draft.check().unwrap().dt().unwrap() / 2.0_f64.powi(halvings);
        draft
            .set("solver", &format!("{{ method = '{method}', dt = {dt} }}"))
            .unwrap();
        let (quakes, measures) = catalogue(&draft.check().unwrap());
        // All the driver's travel is paid out in slip.
        assert_close(
            &[quakes.iter().map(|quake| quake.moment).sum::<f64>() / (200.0 * 30.0)],
            [1.0],
            0.02,
        );
        (measures[1], measures[2])
    };
    let (usual, error) = statistics("rk4", 0);
    assert!((0.45..0.53).contains(&usual), "{usual}");
    assert_close(
        &[statistics("rk4", 1).0, statistics("leapfrog", 1).0],
        [usual; 2],
        3.0 * 2.0_f64.sqrt() * error,
    );
}

#[test]
fn rate_and_state_turns_unstable_at_the_critical_stiffness() {
    for evolution in ["aging", "slip"] {
        for (stiffness, grows) in [("6.95", true), ("7.05", false)] {
            let mut draft = Draft::open("rate-state-stable").unwrap();
            for (key, value) in [
                ("driver_stiffness", stiffness),
                ("velocity", "0.02002"),
                ("friction.evolution", evolution),
            ] {
                draft.set(&format!("model.{key}"), value).unwrap();
            }
            let mut simulation = Simulation::new(&draft.check().unwrap());
            let mut swing = |from: f64| {
                let deviation = |k| {
                    simulation
                        .advance_to(from + f64::from(k) / 50.0)
                        .map(|()| (simulation.velocity()[0] - 0.02).abs())
                        .unwrap()
                };
                (0..300).map(deviation).fold(0.0, f64::max)
            };
            assert_eq!(
                swing(20.0) < swing(90.0),
                grows,
                "{evolution} at {stiffness}"
            );
        }
    }
}

#[test]
fn unequal_rate_and_state_blocks_start_in_steady_sliding_and_leave_their_range_with_a_message() {
    let model = r#"kind = "blocks", count = 3, driver_stiffness = [9, 20, 12], driver_speed = 0.02,
        friction = { law = "rate-state", normal = 10, a = 0.01, b = 0.015, dc = 0.01 }"#;
    assert_close(at(&scene(model, &[]), 5.0).velocity(), [0.02; 3], 1e-9);
    let failure = Simulation::new(&scene(model, &[("model.position", "20")]))
        .advance_to(10.0)
        .unwrap_err();
    assert!(failure.to_string().contains("valid range"), "{failure}");
}
