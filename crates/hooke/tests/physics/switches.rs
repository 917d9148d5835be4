//! Nothing in typed equations is stepped over.

use std::f64::consts::PI;

use hooke::{Draft, Ensemble, Method, Outcome, Simulation};

use crate::{assert_close, at, scene};

fn integral(rate: &str, solver: &str, end: f64) -> f64 {
    let model = format!(
        "kind = 'ode', start.u = 0, rates.u = '{rate}', data.f = {{ x = [70, 70.01, 70.02], y = \
         [0, 1, 0] }}"
    );
    at(
        &scene(&model, &[("solver", solver), ("run.duration", "100")]),
        end,
    )
    .state()[0]
}

#[test]
fn a_push_is_exact_under_every_method() {
    for method in Method::ALL
        .iter()
        .filter(|method| !method.needs_second_order())
    {
        let step = if method.is_adaptive() { "" } else { ", dt = 7" };
        for (rate, exact) in [
            ("sign(t - 50) - sign(t - 50.001)", 0.002),
            ("60 < t < 60.5", 0.5),
            ("sin(2*pi*t/10) > cos(pi/4)", 25.0),
            ("if(mod(t, 3) < 0.01, 2, 0)", 0.68),
            (
                "floor(t/40) + round(t/190) - ceil(t/99)",
                80.0 + 5.0 - 101.0,
            ),
            ("heaviside(1e-4 - (t - 33)^2)", 0.02),
        ] {
            let found = integral(rate, &format!("{{ method = '{method}'{step} }}"), 100.0);
            assert!(
                (found - exact).abs() < 1e-10,
                "{rate} under {method}: {found}"
            );
        }
    }
}

#[test]
fn a_narrow_pulse_is_found_wherever_it_lies() {
    let root = PI.sqrt();
    for (rate, exact) in [
        ("exp(-((t - 77.7)/1e-3)^2)", 1e-3 * root),
        ("1/cosh((t - 31.3)/1e-2)^2", 0.02),
        ("tanh((t - 50)/1e-3) - tanh((t - 50.1)/1e-3)", 0.2),
        ("1/(1 + ((t - 50)/1e-4)^2)^2", 5e-5 * PI),
        ("2^(-((t - 9)/1e-2)^2)", 1e-2 * root / 2.0_f64.ln().sqrt()),
        ("exp(-(sin(pi*t/40)/1e-4)^2)*(t > 1)", 2.0 * 40e-4 / root),
        ("max(0, 1 - abs(t - 64)/0.01)", 0.01),
        ("f(t)", 0.01),
        ("1/(exp((t - 8)/1e-2) + exp((8 - t)/1e-2))", 0.005 * PI),
    ] {
        for (solver, tolerance) in [
            ("{}", 1e-7),
            ("{ method = 'radau5' }", 1e-7),
            ("{ method = 'tsit5' }", 1e-7),
            ("{ dt = 0.7 }", 0.06),
        ] {
            let found = integral(rate, solver, 100.0);
            assert!(
                (found / exact - 1.0).abs() < tolerance,
                "{rate} under {solver}: {found}"
            );
        }
    }
}

#[test]
fn a_short_branch_is_not_carried_far_past_its_end() {
    // A fixed step takes it by Simpson's rule, which gives a half circle 15% too little.
    for (rate, exact) in [
        ("max(0, 1 - (1e4*(t - 64))^2)^0.5", 5e-5 * PI),
        ("if(5 < t < 5.01, sin(100*pi*(t - 5)), 0)", 0.02 / PI),
    ] {
        for (solver, tolerance) in [
            ("{}", 1e-6),
            ("{ method = 'radau5' }", 1e-6),
            ("{ dt = 0.7 }", 0.16),
        ] {
            let found = integral(&format!("1e-4 + {rate}"), solver, 100.0) - 0.01;
            assert!(
                (found / exact - 1.0).abs() < tolerance,
                "{rate} under {solver}: {found}"
            );
        }
    }
}

#[test]
fn a_narrow_barrier_turns_a_body_back() {
    for barrier in [
        "exp(-(x/0.005)^2)",
        "1/(1 + exp(-x/1e-3))",
        "1/cosh(x/1e-3)^2",
        "ln(1 + exp(x/1e-3))",
        "1/(1 + (x/1e-3)^4)",
        "1e6*max(0, 1e-3 - abs(x))^1.5",
    ] {
        let model = format!(
            "kind = 'lagrangian', start.x = [-50, 3], lagrangian = 'x_dot^2/2 - 10*({barrier})'"
        );
        for method in ["dop853", "radau5"] {
            let simulation = at(
                &scene(&model, &[("solver.method", method), ("run.duration", "40")]),
                40.0,
            );
            assert!(
                (simulation.velocity()[0] + 3.0).abs() < 1e-5,
                "{barrier} under {method}: {:?}",
                simulation.state()
            );
            assert_eq!(simulation.warnings(), [""; 0]);
        }
    }
}

#[test]
fn a_method_keeps_its_order_across_a_switch() {
    // A spring that is four times as stiff on one side has the period π + π/2.
    let model =
        "kind = 'lagrangian', start.x = 1, lagrangian = 'x_dot^2/2 - if(x > 0, 1, 4)*x^2/2'";
    for (method, order) in [
        ("verlet", 2.0),
        ("implicit-midpoint", 2.0),
        ("rk4", 4.0),
        ("yoshida4", 4.0),
    ] {
        let error = |dt| {
            let keys = [
                ("solver.method", method),
                ("solver.dt", dt),
                ("run.duration", "20"),
            ];
            at(&scene(model, &keys), 6.0 * PI).velocity()[0].abs()
        };
        let measured = (error("0.04") / error("0.005")).log2() / 3.0;
        assert!((measured - order).abs() < 0.25, "{method}: {measured}");
    }
}

#[test]
fn switches_are_located_backward_and_neither_samples_nor_a_snapshot_change_a_bit() {
    let model = "kind = 'ode', start = { x = 1, v = 0 }, rates = { x = 'v', v = '-sign(x) + \
        exp(-(20*(t - 3))^2)' }";
    // With no switch, calm steps are taken many at once.
    let smooth = model.replace("sign(x)", "x");
    for (model, solver) in [
        (model, "{}"),
        (model, "{ dt = 0.3 }"),
        (&smooth, "{ max_step = 0.04 }"),
        (&smooth, "{ dt = 0.02 }"),
    ] {
        let scene = scene(model, &[("solver", solver)]);
        let (whole, mut sampled) = (at(&scene, 10.0), Simulation::endless(&scene));
        for k in 1..=370 {
            sampled.advance_to(f64::from(k) / 37.0).unwrap();
            sampled = Simulation::restore(&sampled.save());
        }
        assert_eq!(sampled.state(), whole.state(), "{solver}");
    }
    let backward = at(
        &scene(model, &[("run.backward", "true")]),
        -4.0 * 2.0_f64.sqrt(),
    );
    assert_close(backward.state(), [1.0, 0.0], 1e-12);
}

#[test]
fn a_sweeps_member_meets_what_its_own_run_does() {
    for (solver, force, has_lanes) in [
        ("{}", "exp(-((t - a)/0.01)^2)", false),
        ("{ dt = 0.1 }", "exp(-((t - a)/0.01)^2)", false),
        ("{}", "a/(3 + x^2)", true),
    ] {
        let text = format!(
            "model = {{ kind = 'ode', parameters.a = 5, start = {{ x = 0, v = 0 }}, rates = {{ x = 'v', v = '{force} - x' }} }}
            solver = {solver}
            vary = [{{ key = 'model.parameters.a', from = 1, to = 9, count = 100 }}]"
        );
        let ensemble = Ensemble::new(&Draft::parse(&text).unwrap()).unwrap();
        let check = |outcome: &Outcome| {
            let mut own = Simulation::new(&ensemble.member(outcome.member).unwrap());
            own.advance_to(10.0).unwrap();
            assert_eq!(outcome.state, own.state(), "{force} under {solver}");
            assert!(
                has_lanes || own.state()[0].hypot(own.state()[1]) > 0.01,
                "{force} under {solver}"
            );
            assert!(outcome.ran_in_lane || !has_lanes);
            Ok::<_, ()>(())
        };
        ensemble.sweep(0..100, check).unwrap();
    }
}
