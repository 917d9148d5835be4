//! Typed equations against closed forms, conserved quantities and the built-in models.

use std::f64::consts::PI;

use hooke::{Draft, Ensemble, Method, Run, Scene, Status};

use crate::{assert_close, at, energy, scene};

fn lagrangian(start: &str, lagrangian: &str, rest: &str) -> String {
    format!("kind = 'lagrangian', start = {{ {start} }}, lagrangian = '{lagrangian}'{rest}")
}

#[test]
fn ten_typed_links_move_as_the_built_in_chain() {
    let angles: Vec<f64> = (0..10).map(|i| 0.3 * f64::from(i).sin() + 1.0).collect();
    let sum = |i: usize, term: &dyn Fn(usize) -> String| {
        (0..=i).map(term).collect::<Vec<_>>().join(" + ")
    };
    let bob = |i| {
        let [u, v] =
            ["cos", "sin"].map(|function| sum(i, &|k| format!("a{k}_dot*{function}(a{k})")));
        format!(
            "(({u})^2 + ({v})^2)/2 + 9.81*({})",
            sum(i, &|k| format!("cos(a{k})"))
        )
    };
    let start = sum(9, &|k| format!("a{k} = {}", angles[k])).replace(" +", ",");
    let chain = format!("kind = 'pendulum', angles = {angles:?}");
    for method in ["dop853", "radau5"] {
        let [typed, built_in] = [&lagrangian(&start, &sum(9, &bob), ""), &chain].map(|model| {
            at(
                &scene(
                    model,
                    &[("solver.method", method), ("solver.rtol", "1e-11")],
                ),
                0.7,
            )
        });
        assert_close(typed.state(), built_in.state().to_vec(), 1e-8);
        assert_close(&[energy(&typed)], [energy(&built_in)], 1e-8);
    }
}

#[test]
fn every_method_keeps_its_order_with_time_in_the_lagrangian_and_a_force() {
    // Caldirola and Kanai's oscillator, with half of the damping as a force:
    // x″ + 0.4x′ + 4.04x = 0.
    let model = lagrangian(
        "x = [1, -0.2]",
        "exp(0.2*t)*(x_dot^2 - 4.04*x^2)/2",
        ", forces.x = '-0.2*exp(0.2*t)*x_dot'",
    );
    for method in Method::ALL {
        let error = |dt| {
            let end = at(
                &scene(
                    &model,
                    &[("solver.method", method.name()), ("solver.dt", dt)],
                ),
                2.0,
            );
            (end.position()[0] - (-0.4_f64).exp() * 4.0_f64.cos()).abs()
        };
        let order = (error("0.01") / error("0.005")).log2();
        let holds = if method.is_adaptive() {
            error("1") < 1e-7
        } else {
            (order - f64::from(method.order())).abs() < 0.1
        };
        assert!(holds, "{method}: {order}");
    }
}

#[test]
fn a_relativistic_charge_follows_its_hyperbola() {
    let end = at(
        &scene(&lagrangian("x = 0", "-sqrt(1 - x_dot^2) + x", ""), &[]),
        3.0,
    );
    assert_close(
        end.state(),
        [10.0_f64.sqrt() - 1.0, 3.0 / 10.0_f64.sqrt()],
        1e-8,
    );
    assert_close(&[energy(&end)], [1.0], 1e-7);
}

#[test]
fn a_mass_matrix_with_zeros_on_its_diagonal_is_solved() {
    // Bateman's pair: x″ = −x and y″ = −y, with z″ = −4z beside them.
    let model = lagrangian(
        "x = 1, y = [0, 1], z = 1",
        "x_dot*y_dot - x*y + z_dot^2/2 - 2*z^2",
        "",
    );
    assert_close(
        at(&scene(&model, &[]), 1.0).position(),
        [1.0_f64.cos(), 1.0_f64.sin(), 2.0_f64.cos()],
        1e-8,
    );
}

#[test]
fn a_contact_law_with_a_half_power_holds_through_zero() {
    let model = lagrangian("x = [1, -1]", "x_dot^2/2 - 100*max(-x, 0)^2.5", "");
    for method in ["dop853", "radau5"] {
        assert_close(
            at(&scene(&model, &[("solver.method", method)]), 3.0).velocity(),
            [1.0],
            1e-6,
        );
    }
}

#[test]
fn an_exact_jacobian_spares_the_evaluations_of_differences() {
    let n = 200;
    let list = |item: &dyn Fn(usize) -> String| (1..=n).map(item).collect::<Vec<_>>().join(", ");
    let angle = PI / (n + 1) as f64;
    let u = |i: usize| {
        if i == 0 || i > n {
            "0".to_owned()
        } else {
            format!("u{i}")
        }
    };
    let start = list(&|i| format!("u{i} = {}", (i as f64 * angle).sin()));
    let rates = list(&|i| format!("u{i} = '4000*({} - 2*u{i} + {})'", u(i - 1), u(i + 1)));
    let model = format!("kind = 'ode', start = {{ {start} }}, rates = {{ {rates} }}");
    let end = at(
        &scene(
            &model,
            &[("solver.method", "radau5"), ("solver.rtol", "1e-6")],
        ),
        1.0,
    );
    let decay = (-8000.0 * (1.0 - angle.cos())).exp();
    assert_close(
        end.state(),
        (1..=n).map(|i| decay * (i as f64 * angle).sin()),
        1e-6,
    );
    assert!(
        end.stats().evaluations < n as u64 && end.velocity().is_empty() && end.energy().is_none()
    );
}

#[test]
fn the_earth_goes_round_the_sun_in_si_units() {
    let parameters = ", parameters = { G = 6.674e-11, M = 1.989e30, m = 5.972e24, a = 1.496e11, \
        w = 'sqrt(G*M/a^3)' }";
    let model = lagrangian(
        "r = 'a', phi = [0, 'w']",
        "m*(r_dot^2 + r^2*phi_dot^2)/2 + G*M*m/r",
        parameters,
    );
    let year = 2.0 * PI * (1.496e11_f64.powi(3) / (6.674e-11 * 1.989e30)).sqrt();
    let end = at(&scene(&model, &[("solver.atol", "1e-6")]), year);
    assert_close(
        &[end.position()[0] / 1.496e11, end.position()[1]],
        [1.0, 2.0 * PI],
        1e-7,
    );
}

#[test]
fn the_built_in_scenes_do_what_they_say() {
    let open = |name: &str, settings: &[(&str, &str)]| {
        let mut draft = Draft::open(name).unwrap();
        settings
            .iter()
            .for_each(|(key, value)| draft.set(key, value).unwrap());
        draft.check().unwrap()
    };
    let orbit = open("arenstorf", &[]);
    assert_close(
        at(&orbit, orbit.end_time()).state(),
        at(&orbit, 0.0).state().to_vec(),
        1e-7,
    );
    let center = |t| {
        at(&open("cart-pendulum", &[]), t)
            .position()
            .iter()
            .zip([false, true])
            .map(|(q, is_angle)| if is_angle { q.sin() } else { 3.0 * q })
            .sum()
    };
    assert_close(&[center(7.0)], [center(0.0)], 1e-7);
    let lean = |w| {
        (1..40)
            .map(|k| {
                (at(
                    &open("kapitza", &[("model.parameters.w", w)]),
                    f64::from(k) / 10.0,
                )
                .position()[0]
                    - PI)
                    .abs()
            })
            .fold(0.0, f64::max)
    };
    assert!(lean("130") < 0.5 && lean("79") > 2.0);
    let circle = at(
        &open("spherical-pendulum", &[("model.start.phi.1", "3.95")]),
        5.0,
    );
    assert_close(&circle.position()[..1], [51.0_f64.to_radians()], 2e-3);
    assert!(at(&open("bouncing-ball", &[]), 300.0).state()[1] >= 0.0);
    let atwood = open("swinging-atwood", &[]);
    assert_close(
        &[energy(&at(&atwood, 100.0))],
        [energy(&at(&atwood, 0.0))],
        1e-5,
    );
}

#[test]
fn a_sweep_varies_parameters_in_rates_and_events_and_survives_a_member_without_a_value() {
    let text = "
        model = { kind = 'ode', parameters = { k = 1, top = 4 }, start.y = 1,
            rates.y = 'k*sqrt(y)' }
        solver = { method = 'rk4', dt = 0.001 }
        event = [{ when = 'y - top', stop = true }]
        vary = [{ key = 'model.start.y', values = [1, -1] },
            { key = 'model.parameters.k', values = [1, 2] },
            { key = 'model.parameters.top', values = [4, 9] }]";
    let (ensemble, mut outcomes) = (
        Ensemble::new(&Draft::parse(text).unwrap()).unwrap(),
        Vec::new(),
    );
    ensemble
        .sweep(0..8, |outcome| {
            Ok::<_, ()>(outcome.clone()).map(|outcome| outcomes.push(outcome))
        })
        .unwrap();
    assert_close(
        &outcomes[..4]
            .iter()
            .map(|outcome| outcome.time)
            .collect::<Vec<_>>(),
        [2.0, 4.0, 1.0, 2.0],
        1e-9,
    );
    assert!(
        outcomes[4..].iter().all(|outcome| outcome
            .failure
            .as_ref()
            .unwrap()
            .contains("model.rates.y"))
    );
}

#[test]
fn a_failure_names_its_cause() {
    let cases = [
        (
            "kind = 'ode', start = { x = 0, y = 0 }, rates = { x = '1', y = 'sqrt(1 - x)' }",
            "model.rates.y",
        ),
        (
            "kind = 'ode', start.y = 1, rates.y = 'y^2'",
            "`y` has reached",
        ),
        (
            "kind = 'lagrangian', start.x = 1, lagrangian = 'x_dot^2/2 - sqrt(x)'",
            "acceleration of `x`",
        ),
    ];
    for (model, cause) in cases {
        for method in ["dop853", "rk4"] {
            let mut run = Run::new(&scene(
                model,
                &[("solver.method", method), ("solver.dt", "0.003")],
            ));
            assert_eq!(run.finish(), Status::Failed);
            assert!(
                run.failure().unwrap().to_string().contains(cause),
                "{method}: {}",
                run.failure().unwrap()
            );
        }
    }
}

#[test]
fn the_mark_stands_under_the_mistake_inside_the_expression() {
    let error =
        Scene::parse("[model]\nkind = 'ode'\nstart.x = 1\nrates.x = \"1 - kappa*x\"").unwrap_err();
    assert!(
        error
            .to_string()
            .ends_with("4 | rates.x = \"1 - kappa*x\"\n  |                ^^^^^"),
        "{error}"
    );
}

#[test]
fn a_system_too_large_to_derive_is_refused() {
    let names = || (0..256).map(|k| format!("q{k}"));
    let speed = names()
        .map(|name| format!("{name}_dot*cos({name})"))
        .collect::<Vec<_>>()
        .join("+");
    let start = names()
        .map(|name| name + " = 1")
        .collect::<Vec<_>>()
        .join(",");
    let error = Scene::parse(&format!(
        "model = {{ {} }}",
        lagrangian(&start, &format!("exp({speed})"), "")
    ))
    .unwrap_err();
    assert!(
        error.key() == Some("model.lagrangian") && error.message().contains("2000000"),
        "{error}"
    );
}

#[test]
fn a_hertz_contact_pushes_only_while_it_touches_however_its_root_is_written() {
    // It meets the wall at t = 1 with speed 1, goes in by d = (1/2)^(2/5), and stays for
    // 2.94327518·d.
    let away = 4.0 - 1.0 - 2.943_275_18 * 0.5_f64.powf(0.4);
    for potential in [
        "max(0, -x)^2.5",
        "sqrt(max(0, -x))^5",
        "sqrt(-min(x, 0))*min(x, 0)^2",
    ] {
        let model = lagrangian("x = [1, -1]", &format!("x_dot^2/2 - {potential}"), "");
        for method in ["dop853", "radau5"] {
            let end = at(
                &scene(
                    &model,
                    &[("solver.method", method), ("solver.max_step", "0.1")],
                ),
                4.0,
            );
            assert_close(end.state(), [away, 1.0], 1e-6);
        }
    }
}
