//! The Taylor method where a series misleads, and the handover to a stiff method.

use std::f64::consts::PI;

use hooke::{Method, Run};

use super::*;

fn of_one_rate(start: f64, rate: &str, keys: &[(&str, &str)]) -> Scene {
    scene(
        &format!("kind = 'ode', start.y = {start:e}, rates.y = '{rate}'"),
        keys,
    )
}

#[test]
fn taylor_closes_keplers_orbit_to_rounding_and_is_right_between_its_steps() {
    let model = "kind = 'ode', start = { x = 0.4, y = 0, u = 0, v = 2 }, \
        rates = { x = 'u', y = 'v', u = '-x/(x^2 + y^2)^1.5', v = '-y/(x^2 + y^2)^1.5' }";
    let mut own = Simulation::endless(&scene(model, &[("solver.rtol", "1e-15")]));
    assert_eq!(own.scene().method(), Method::Taylor);
    for anomaly in (1..=200).map(|k| f64::from(k) * PI / 10.0) {
        own.advance_to(anomaly - 0.6 * anomaly.sin()).unwrap();
        assert_close(
            &own.state()[..2],
            [anomaly.cos() - 0.6, 0.8 * anomaly.sin()],
            1e-11,
        );
    }
    assert!(own.stats().steps < 500 && own.stats().delegated == 0);
}

#[test]
fn a_series_whose_terms_vanish_or_mislead_is_not_believed() {
    for (start, rate, exact) in [
        (0.0, "t^3*t^9*t^9", 2_f64.powi(22) / 22.0),
        (1.0, "t^6*y/32", (4.0_f64 / 7.0).exp()),
        (0.0, "sqrt(t)", 2_f64.powf(1.5) / 1.5),
        (0.0, "t^1.3", 2_f64.powf(2.3) / 2.3),
        (0.0, "sqrt((t - 0.7)^2)", (0.49 + 1.69) / 2.0),
        (0.0, "if(t > 0, exp(-1/t)/t^2, 0)", (-0.5_f64).exp()),
        (0.0, "1e-4/(1e-8 + (t - 1)^2)", 2.0 * 1e4_f64.atan()),
        (0.0, "1e3*exp(-(1e3*(t - 1))^2)", PI.sqrt()),
        (1.0, "sin(t)^2 + cos(t)^2 - 1", 1.0),
    ] {
        for solver in [
            "{ method = 'taylor' }",
            "{ method = 'taylor', atol = 1e-10 }",
        ] {
            let end = at(&of_one_rate(start, rate, &[("solver", solver)]), 2.0).state()[0];
            assert!(
                (end / exact - 1.0).abs() < 1e-7,
                "{rate} under {solver} gives {end}"
            );
        }
    }
}

#[test]
fn taylor_takes_the_same_steps_in_any_unit_of_time_and_runs_backward() {
    for rate in [1e-20, -1.0, 1e20_f64] {
        let keys = [
            ("run.duration", &*format!("{:e}", 30.0 / rate.abs())),
            ("run.backward", &*(rate < 0.0).to_string()),
            ("solver.rtol", "1e-14"),
        ];
        let mut run = Run::new(&of_one_rate(
            1.0,
            &format!("{rate:e}*y*cos({rate:e}*t)"),
            &keys,
        ));
        run.finish();
        assert_close(run.simulation().state(), [30_f64.sin().exp()], 1e-12);
        let stats = run.simulation().stats();
        assert!(
            stats.steps < 110 && stats.delegated == 0,
            "{rate}: {stats:?}"
        );
    }
}

#[test]
fn taylor_agrees_with_dop853_on_each_built_in_pendulum() {
    for model in [
        "kind = 'pendulum', angles = 2, damping = 0.2, drive = { torque = 3, frequency = 0.4 }",
        "kind = 'pendulum', angles = [2, -1], drive = { torque = 3, frequency = 0.4 }",
        "kind = 'pendulum', angles = [1, 2, 0, -1], masses = [1, 2, 3, 0.5]",
        "kind = 'coupled-pendulums', angles = [1, 0, -2], coupling = 2",
        "kind = 'elastic-pendulum', angle = 1, stretch = 0.1",
    ] {
        let [series, pair] = ["taylor", "dop853"].map(|method| {
            at(
                &scene(
                    model,
                    &[("solver.method", method), ("solver.rtol", "1e-13")],
                ),
                2.0,
            )
        });
        assert_close(series.state(), pair.state().to_vec(), 1e-9);
        assert_eq!(series.stats().delegated, 0);
    }
}

#[test]
fn a_stiff_model_goes_over_to_radau5_unless_a_method_is_named() {
    let stiff = |keys| of_one_rate(0.0, "-1e9*(y - sin(t)) + cos(t)", keys);
    let own = at(&stiff(&[]), 20.0);
    assert_close(own.state(), [20_f64.sin()], 1e-8);
    assert!(own.stats().steps < 5000 && own.notes()[0].contains("radau5 took over"));
    assert_eq!(
        at(&stiff(&[("solver.method", "taylor")]), 1e-5)
            .stats()
            .delegated,
        0
    );
    // Large enough for `dop853`.
    let rod = "kind = 'ode', index.i = 300, start = { 'u[i]' = 'sin(pi*(i + 1)/301)' }, \
        rates = { 'u[i]' = '301^2*(if(i > 0, u[i - 1], 0) - 2*u[i] + if(i < 299, u[i + 1], 0))' }";
    let own = at(&scene(rod, &[]), 0.5);
    let decay = (-2.0 * (301.0 * (PI / 602.0).sin()).powi(2)).exp();
    assert_close(
        &own.state()[100..101],
        [decay * (PI * 101.0 / 301.0).sin()],
        1e-9,
    );
    assert!(own.scene().method() == Method::Dop853 && own.stats().steps < 2000);
}

#[test]
fn radau5_hands_back_when_the_stiffness_ends_and_a_snapshot_keeps_its_turn() {
    let scene = of_one_rate(0.0, "-1e7*exp(-t)*(y - sin(t)) + cos(t)", &[]);
    let mut own = at(&scene, 1.0);
    let snapshot = own.save();
    own.advance_to(3000.0).unwrap();
    let (end, stats) = (own.state()[0], own.stats());
    assert_close(&[end], [3000_f64.sin()], 1e-6);
    assert!(stats.delegated > 0 && stats.steps < 30_000, "{stats:?}");
    let mut own = Simulation::restore(&snapshot);
    own.advance_to(3000.0).unwrap();
    assert_eq!((own.state()[0], own.stats()), (end, stats));
}

#[test]
fn a_rate_that_begins_as_rounding_stops_no_method() {
    for method in ["taylor", "dop853", "radau5", "bdf"] {
        let own = at(
            &of_one_rate(
                0.0,
                "1 - cos(t) + ln(1 + t^2)",
                &[("solver.method", method)],
            ),
            2.0,
        );
        assert_close(
            own.state(),
            [2.0 * (5_f64.ln() + 2_f64.atan() - 1.0) - 2_f64.sin()],
            1e-7,
        );
        // dop853 finds the rounding by trial, as it must in lanes, which takes it many steps.
        let stats = own.stats();
        assert!(
            method == "dop853" || stats.steps < 3000,
            "{method}: {stats:?}"
        );
    }
}
