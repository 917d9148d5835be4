use std::f64::consts::PI;

use hooke::{Method, Simulation};

use crate::{assert_close, at, energy, scene};

const MODE: &str = r#"kind = "string", beads = 50, tension = 5,
    start = { shape = "mode", number = 3, height = 1 }"#;

fn mode_at(t: f64) -> impl Iterator<Item = f64> {
    let omega = 2.0 * (5.0_f64 / 0.05).sqrt() * 51.0 * (3.0 * PI / 102.0).sin();
    (1..=50).map(move |i| (3.0 * PI * f64::from(i) / 51.0).sin() * (omega * t).cos())
}

#[test]
fn every_method_follows_a_mode_with_its_default_step() {
    for method in Method::ALL {
        let simulation = at(&scene(MODE, &[("solver.method", method.name())]), 0.1);
        assert_close(
            simulation.position(),
            mode_at(0.1),
            if method.order() == 1 { 2e-2 } else { 1e-5 },
        );
    }
}

#[test]
fn the_verlets_are_second_order_under_damping() {
    let exact = (-1.0_f64).exp()
        * ((2.0 * 0.75_f64.sqrt()).cos() + (2.0 * 0.75_f64.sqrt()).sin() / 3.0_f64.sqrt());
    for method in ["verlet", "leapfrog", "position-verlet"] {
        let model =
            r#"kind = "string", beads = 1, length = 2, density = 2, damping = 1, position = 1"#;
        let error = |dt| {
            at(
                &scene(model, &[("solver.method", method), ("solver.dt", dt)]),
                2.0,
            )
            .position()[0]
                - exact
        };
        assert!(
            (error("0.01") / error("0.005") - 4.0).abs() < 0.01,
            "{method}"
        );
    }
}

#[test]
fn it_sags_into_a_parabola_from_fixed_and_free_ends() {
    for (right, span) in [("fixed", 1.0), ("free", 2.0 - 1.0 / 41.0)] {
        let model = format!(
            r#"kind = "string", beads = 40, gravity = 9.81, damping = 12, right = "{right}""#
        );
        let parabola = (1..=40)
            .map(|i| f64::from(i) / 41.0)
            .map(|x| -0.05 * 9.81 * x * (span - x) / 2.0);
        for settings in [
            &[][..],
            &[("solver.method", "implicit-euler"), ("solver.dt", "1")],
        ] {
            assert_close(
                at(&scene(&model, settings), 30.0).position(),
                parabola.clone(),
                1e-12,
            );
        }
    }
}

#[test]
fn a_pulse_returns_inverted_from_a_fixed_end_upright_from_a_free_one_and_not_from_an_absorbing_one()
{
    for (right, echo) in [("fixed", -0.1), ("free", 0.1), ("absorbing", 0.0)] {
        let model = r#"kind = "string", beads = 999, density = 1,
            left = { drive = "pulse", amplitude = 0.1, width = 0.4 }"#;
        let simulation = at(&scene(model, &[("model.right", right)]), 1.7);
        let shape = (1..1000)
            .map(|i| (f64::from(i) / 1000.0 - 0.3).clamp(0.0, 0.4))
            .map(|x| echo * (PI * x / 0.4).sin().powi(2));
        assert_close(
            simulation.position(),
            shape,
            if echo == 0.0 { 1e-5 } else { 1e-3 },
        );
    }
}

#[test]
fn a_sine_drive_sends_a_travelling_wave_into_an_absorbing_end() {
    let model = r#"kind = "string", beads = 499, density = 1, right = "absorbing""#;
    let simulation = at(
        &scene(
            model,
            &[("model.left", "sine"), ("model.left.frequency", "2")],
        ),
        5.0,
    );
    assert_close(
        simulation.position(),
        (1..500).map(|i| 0.05 * (4.0 * PI * (5.0 - f64::from(i) / 500.0)).sin()),
        2e-5,
    );
}

#[test]
fn a_pluck_starts_with_the_energy_of_its_stretch_and_keeps_it() {
    let model = r#"kind = "string", beads = 9, tension = 3,
        start = { shape = "pluck", at = 0.2, height = 0.1 }"#;
    assert_close(
        &[energy(&at(&scene(model, &[]), 0.0))],
        [3.0 * 0.01 / 2.0 * (1.0 / 0.2 + 1.0 / 0.8)],
        1e-15,
    );
    for ends in ["fixed", "free"] {
        let scene = scene(
            model,
            &[
                ("model.gravity", "9.81"),
                ("model.left", ends),
                ("solver.method", "dop853"),
            ],
        );
        assert_close(
            &[energy(&at(&scene, 3.0))],
            [energy(&at(&scene, 0.0))],
            1e-8,
        );
    }
}

#[test]
fn the_stability_limit_divides_the_steps_that_hold_from_those_that_blow_up() {
    let model = r#"kind = "string", beads = 12, start = { shape = "pluck", at = 0.3 }"#;
    for ends in [["fixed", "fixed"], ["free", "fixed"], ["free", "free"]] {
        for method in ["rk4", "verlet", "symplectic-euler", "yoshida4"] {
            let with_step = |dt: f64| {
                let dt = dt.to_string();
                scene(
                    model,
                    &[
                        ("model.left", ends[0]),
                        ("model.right", ends[1]),
                        ("solver.method", method),
                        ("solver.dt", &dt),
                    ],
                )
            };
            let limit = with_step(1.0).stability_limit().unwrap();
            let (under, over) = (with_step(0.998 * limit), with_step(1.002 * limit));
            assert!(under.warnings().is_empty() && over.warnings()[0].contains("stability limit"));
            assert!(
                Simulation::endless(&under).advance_to(500.0).is_ok(),
                "{method}, {ends:?}"
            );
            let failure = Simulation::endless(&over).advance_to(500.0).unwrap_err();
            assert!(failure.to_string().contains("solver.dt"), "{failure}");
        }
    }
}

#[test]
fn no_step_within_the_limit_blows_up_at_an_absorbing_end() {
    for beads in ["1", "2", "3", "12"] {
        for method in [
            "rk4",
            "verlet",
            "symplectic-euler",
            "position-verlet",
            "yoshida4",
        ] {
            let with_step = |dt: &str| {
                let model = r#"kind = "string", left = "absorbing", right = "absorbing",
                    start = { shape = "pluck", at = 0.3 }"#;
                scene(
                    model,
                    &[
                        ("model.beads", beads),
                        ("solver.method", method),
                        ("solver.dt", dt),
                    ],
                )
            };
            let scene = with_step(&(0.99 * with_step("1").stability_limit().unwrap()).to_string());
            assert!(
                energy(&at(&scene, 300.0)) <= energy(&at(&scene, 0.0)) + 1e-20,
                "{method}, {beads} beads"
            );
        }
    }
}

#[test]
fn the_nine_beads_hold_under_rk4_and_grow_under_euler_as_the_warning_says() {
    let mut draft = hooke::Draft::open("nine-beads").unwrap();
    assert!(energy(&at(&draft.check().unwrap(), 10.0)) < energy(&at(&draft.check().unwrap(), 0.0)));
    draft.set("solver.method", "euler").unwrap();
    let euler = draft.check().unwrap();
    let doubling = 2.0 * 2.0_f64.ln() / (energy(&at(&euler, 3.0)) / energy(&at(&euler, 2.0))).ln();
    assert!(
        euler.warnings()[0].contains(&format!("doubles every {doubling:.3} s")),
        "{:?}",
        euler.warnings()
    );
}
