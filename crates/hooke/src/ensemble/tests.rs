//! Lanes against the same members run singly.

use hooke_ode::Method;
use hooke_simd::{Level, every_level};

use crate::{Draft, Ensemble, Outcome, Status};

const MODELS: [(&str, &str); 8] = [
    (
        r#"{ kind = "pendulum", drive = { torque = 3, frequency = 0.4 } }"#,
        "model.drive.frequency",
    ),
    (
        r#"{ kind = "pendulum", angles = [2, -1], damping = 0.1 }"#,
        "model.lengths.1",
    ),
    (
        r#"{ kind = "pendulum", angles = [1, 2, 0], drive = { torque = 3, frequency = 0.4 } }"#,
        "model.masses.0",
    ),
    (
        r#"{ kind = "coupled-pendulums", angles = [1, 0, -2], coupling = 2 }"#,
        "model.damping",
    ),
    (
        r#"{ kind = "elastic-pendulum", angle = 1, stretch = 0.1 }"#,
        "model.mass",
    ),
    (
        "{ kind = 'lagrangian', parameters.m = 1, start = { x = 0, a = 2 }, \
         lagrangian = '(1 + m)*x_dot^2 + m*x_dot*a_dot*cos(a) + a_dot^2 + t*cos(a)' }",
        "model.parameters.m",
    ),
    (
        "{ kind = 'lagrangian', start.x = 1, lagrangian = 'x_dot^2 - hypot(x, 0.8)^2.5' }",
        "model.start.x.1",
    ),
    (
        "{ kind = 'ode', parameters.k = 1, start = { x = 1, y = 2 }, rates = { x = 'exp(-y)/k', \
         y = 'sin(k*t) - x^3' } }",
        "model.parameters.k",
    ),
];

fn ensemble(model: &str, method: Method, rest: &str, vary: &[[&str; 4]]) -> Ensemble {
    let mut draft = Draft::parse(&format!(
        "model = {model}\nsolver.method = \"{method}\"\n{rest}"
    ))
    .unwrap();
    vary.iter()
        .for_each(|[key, from, to, count]| draft.vary(key, from, to, count).unwrap());
    let ensemble = Ensemble::new(&draft).unwrap();
    assert!(super::lanes::can_serve(ensemble.scene()));
    ensemble
}

fn outcomes(ensemble: &Ensemble, level: Option<Level>) -> Vec<Outcome> {
    let mut outcomes = Vec::new();
    let keep = |_: &super::Sweep, outcome: &Outcome| -> Result<(), ()> {
        outcomes.push(outcome.clone());
        Ok(())
    };
    super::Sweep::new(ensemble, 0..ensemble.count())
        .run_on(level, &(), keep)
        .unwrap();
    assert_eq!(outcomes.len() as u64, ensemble.count());
    outcomes
}

/// A member that fails is run again singly. So may the last few under an adaptive method be, where
/// that is quicker. All the others must have run in lanes.
#[track_caller]
fn assert_agree(ensemble: &Ensemble, level: Level, tolerance: f64) -> Vec<Outcome> {
    let (alone, in_lanes) = (outcomes(ensemble, None), outcomes(ensemble, Some(level)));
    let is_failed = |outcome: &&Outcome| outcome.status == Status::Failed;
    let (failed, others): (Vec<_>, Vec<_>) = in_lanes.iter().partition(is_failed);
    assert!(
        !alone
            .iter()
            .chain(failed)
            .any(|outcome| outcome.ran_in_lane)
    );
    let least = if ensemble.scene().method().is_adaptive() {
        others.len() / 2 + 1
    } else {
        others.len()
    };
    let count = others.iter().filter(|outcome| outcome.ran_in_lane).count();
    assert!(
        count >= least,
        "{:?} on {level:?} had {count} members in lanes",
        ensemble.scene()
    );
    for (a, b) in alone.iter().zip(&in_lanes) {
        assert_eq!(a.state.len(), b.state.len());
        let pairs = a.state.iter().zip(&b.state).chain([(&a.time, &b.time)]);
        // A member that cannot start has no state.
        let has_no_state = [a, b]
            .iter()
            .all(|own| is_failed(own) && own.state.iter().all(|y| y.is_nan()));
        let is_close = pairs
            .into_iter()
            .all(|(a, b)| (a - b).abs() <= tolerance || has_no_state && a.is_nan());
        assert!(
            a.status == b.status && a.failure == b.failure && is_close,
            "{:?} on {level:?}: {a:?}, {b:?}",
            ensemble.scene()
        );
    }
    in_lanes
}

#[test]
fn a_member_in_a_lane_has_the_bits_of_its_own_run() {
    for (model, key) in MODELS {
        for &method in Method::ALL
            .iter()
            .filter(|method| !method.is_adaptive() && !method.is_implicit())
        {
            if model.contains("'ode'") && method.needs_second_order() {
                continue;
            }
            let vary = [
                [key, "0.5", "2", "9"],
                ["solver.dt", "0.004", "0.01", "3"],
                ["run.duration", "0.1", "0.7", "3"],
            ];
            let ensemble = ensemble(model, method, "run.start = 0.3\nsolver.dt = 1", &vary);
            assert_agree(&ensemble, hooke_simd::level(), 0.0);
        }
    }
}

const ADAPTIVE: [Method; 7] = [
    Method::Taylor,
    Method::Bs3,
    Method::Rkf45,
    Method::CashKarp,
    Method::Dopri5,
    Method::Tsit5,
    Method::Dop853,
];

#[test]
fn a_member_in_a_lane_takes_the_adaptive_steps_of_its_own_run() {
    for (model, key) in MODELS {
        for (method, rest) in ADAPTIVE.into_iter().zip(
            [
                "run.start = 0.3",
                "run.backward = true",
                "solver.max_step = 0.1",
            ]
            .repeat(2),
        ) {
            let vary = [
                [key, "0.5", "2", "9"],
                ["solver.rtol", "1e-3", "1e-7", "3"],
                ["run.duration", "0.1", "1.5", "3"],
            ];
            assert_agree(
                &ensemble(model, method, rest, &vary),
                hooke_simd::level(),
                0.0,
            );
        }
    }
}

#[test]
fn an_adaptive_member_that_fails_or_lags_spoils_no_other() {
    for (rate, values, failures) in [
        // It blows up, leaves its domain, starts outside it, and overflows.
        ("x^2/k", [0.5, 0.1], 2),
        ("-1/k/sqrt(x)", [0.5, 0.1], 2),
        ("ln(k)", [-1.0, 0.0], 2),
        ("x/k", [1e-3, 5e-4], 2),
        // It takes a hundred times the others' steps, and is too stiff to finish.
        ("(cos(t) - x)/k", [1e-4, 1e-11], 1),
    ] {
        let model =
            format!("{{ kind = 'ode', parameters.k = 9, start.x = 1, rates.x = '{rate}' }}");
        let values = values
            .map(|value: f64| format!("{value:e}, {}", "5, 6, 7, ".repeat(7)))
            .concat();
        let rest = format!(
            "run.duration = 1\nvary = [{{ key = 'model.parameters.k', values = [{values}] }}]"
        );
        for method in ADAPTIVE {
            let outcomes = assert_agree(
                &ensemble(&model, method, &rest, &[]),
                hooke_simd::level(),
                0.0,
            );
            let failed = outcomes
                .iter()
                .filter(|outcome| outcome.status == Status::Failed);
            assert_eq!(failed.count(), failures, "{rate} under {method}");
        }
    }
}

#[test]
fn a_member_wound_up_many_turns_keeps_its_bits_and_so_do_its_neighbours() {
    let built_in = MODELS[..4].iter().map(|own| (own.0, "model.angles.0"));
    for (model, key) in built_in.chain([(MODELS[5].0, "model.start.a")]) {
        let rest = &format!(
            "solver.dt = 0.01\nrun.duration = 0.3\n\
             vary = [{{ key = '{key}', values = [1, 3e5, 2, -1e7, 3] }}]"
        );
        for method in [
            Method::Rk4,
            Method::Heun,
            Method::Verlet,
            Method::Dop853,
            Method::Taylor,
        ] {
            assert_agree(
                &ensemble(model, method, rest, &[]),
                hooke_simd::level(),
                0.0,
            );
        }
    }
}

#[test]
fn every_instruction_set_agrees() {
    for (model, key) in MODELS {
        for method in [
            Method::Rk4,
            Method::Dop853,
            if model.contains("'ode'") {
                Method::Heun
            } else {
                Method::Yoshida4
            },
        ] {
            let rest =
                "solver.dt = 0.004\nsolver.rtol = 1e-13\nrun = { duration = 0.5, backward = true }";
            let ensemble = ensemble(model, method, rest, &[[key, "0.5", "2", "35"]]);
            every_level().for_each(|level| drop(assert_agree(&ensemble, level, 1e-11)));
        }
    }
}

#[test]
fn members_stop_one_by_one_even_on_a_graze() {
    let rest = r#"
        solver.dt = 0.05
        run.duration = 3
        event = [{ when = "theta0 - 1.2 + (gravity - 9.81)/1000", direction = "rising",
            stop = true }, { when = "omega0" }]
    "#;
    // The swing that just reaches 1.2 starts at 3.537 rad/s.
    let vary = [
        ["model.velocities", "3.53", "3.55", "101"],
        ["model.gravity", "9.81", "9.82", "2"],
    ];
    let ensemble = ensemble(
        r#"{ kind = "pendulum", angles = [0] }"#,
        Method::Rk4,
        rest,
        &vary,
    );
    for level in every_level() {
        let outcomes = assert_agree(&ensemble, level, 1e-9);
        assert_eq!(
            (outcomes[0].status, outcomes[201].status),
            (Status::Finished, Status::Stopped)
        );
    }
}

#[test]
fn a_member_that_fails_spoils_no_other() {
    for (model, key, method) in [
        (MODELS[3].0, "model.coupling", Method::Rk4),
        (MODELS[1].0, "model.velocities.0", Method::Verlet),
    ] {
        let ensemble = ensemble(
            model,
            method,
            "solver.dt = 0.01",
            &[[key, "1e5", "1", "2"], ["model.gravity", "9", "10", "20"]],
        );
        let outcomes = assert_agree(&ensemble, hooke_simd::level(), 0.0);
        assert!(
            outcomes
                .iter()
                .all(|outcome| (outcome.status == Status::Failed) == (outcome.member < 20))
        );
    }
}

#[test]
fn members_that_differ_only_in_their_start_share_a_scene_and_keep_their_bits() {
    let vary = [
        ["model.velocities.0", "-3", "3", "9"],
        ["model.angles.1", "0", "2", "9"],
    ];
    for (model, _) in &MODELS[1..4] {
        // A default step depends on the start.
        for step in ["", "solver.dt = 0.01"] {
            let ensemble = ensemble(
                model,
                Method::Rk4,
                &format!("run.duration = 0.3\n{step}"),
                &vary,
            );
            assert_agree(&ensemble, hooke_simd::level(), 0.0);
        }
    }
    let values = format!("[{}1e31, 1e29, 0]", "1, ".repeat(70));
    let rest =
        format!("solver.dt = 0.1\nvary = [{{ key = 'model.velocities.1', values = {values} }}]");
    let ensemble = ensemble(MODELS[1].0, Method::Rk4, &rest, &[]);
    let [alone, in_lanes] = [None, Some(hooke_simd::level())].map(|level| {
        outcomes(&ensemble, level)
            .into_iter()
            .map(|outcome| outcome.failure)
            .collect::<Vec<_>>()
    });
    assert!(
        alone == in_lanes && alone[70].as_ref().unwrap().contains("1e31") && alone[71].is_some()
    );
}

#[test]
fn lanes_keep_the_bits_where_the_tolerance_meets_noise_a_jump_or_a_start_from_zero() {
    let models = [
        "{ kind = 'ode', parameters.k = 1, start = { x = 0.5, v = 0 }, rates = { x = 'v', v = 'k \
         - 37*x - 4*v' } }",
        "{ kind = 'ode', parameters.k = 1, start = { x = 9, v = 0 }, rates = { x = 'v', v = \
         '-k*x - atan2(v, -1)/30' } }",
        "{ kind = 'ode', parameters.k = 1, start = { x = 0, y = 0 }, rates = { x = 'k*t^9', y = \
         'x - y' } }",
    ];
    // Which members leave their lanes depends on how threads share them. With AVX2 these are one pack.
    let one_thread = rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build()
        .unwrap();
    for model in models {
        let vary = [["model.parameters.k", "1", "2", "16"]];
        let ensemble = ensemble(model, Method::Dop853, "run.duration = 25", &vary);
        let (singly, in_lanes) = (
            outcomes(&ensemble, None),
            one_thread.install(|| outcomes(&ensemble, Some(hooke_simd::level()))),
        );
        let count = in_lanes.iter().filter(|own| own.ran_in_lane).count();
        assert!(count >= 12, "{count} of {model}");
        assert!(
            singly
                .iter()
                .zip(&in_lanes)
                .all(|(a, b)| a.state == b.state),
            "{model}"
        );
    }
}

#[test]
fn a_member_that_turns_stiff_leaves_its_lane() {
    let small = "start.y = 0, rates.y = '10^k*(sin(t) - y)'";
    let large = "index.i = 120, start = { 'y[i]' = 1 }, rates = { 'y[i]' = '10^k*(sin(t + i) - \
        y[i])' }";
    for (model, method) in [(small, Method::Taylor), (large, Method::Dop853)] {
        let text = format!(
            "model = {{ kind = 'ode', parameters.k = 0, {model} }}\nrun.duration \
            = 1"
        );
        let mut draft = Draft::parse(&text).unwrap();
        draft.vary("model.parameters.k", "-8", "6", "20").unwrap();
        let ensemble = Ensemble::new(&draft).unwrap();
        assert_eq!(ensemble.scene().method(), method);
        assert!(!assert_agree(&ensemble, hooke_simd::level(), 0.0)[19].ran_in_lane);
    }
}

#[test]
fn typed_members_that_differ_only_in_their_start_keep_their_bits() {
    // Its mass matrix is singular at a = 0: the 65th value, and so the first that is not checked.
    let sphere = "{ kind = 'lagrangian', start = { a = [1, 0.5], b = [0, 2] }, \
        lagrangian = 'a_dot^2 + sin(a)^2*b_dot^2 + cos(a)' }";
    let family = "{ kind = 'ode', index.i = 3, start = { 'x[i]' = 'i', x1 = 5 }, \
        rates.'x[i]' = 'i - x[i]' }";
    for (model, keys, failures) in [
        (sphere, ["model.start.a", "model.start.b.1"], 3),
        (sphere, ["model.start.b.0", "model.start.a.1"], 0),
        (sphere, ["model.start.a.1", "model.start.b"], 0),
        (family, ["model.start.x1", "run.start"], 0),
    ] {
        let vary = [[keys[0], "-1", "1", "129"], [keys[1], "-0.5", "0", "3"]];
        let rest = "solver.dt = 0.01\nrun.duration = 0.2";
        let ensemble = ensemble(model, Method::Rk4, rest, &vary);
        assert!(ensemble.scene().start_component(keys[0]).is_some());
        let outcomes = assert_agree(&ensemble, hooke_simd::level(), 0.0);
        let failed = outcomes.iter().filter(|own| own.status == Status::Failed);
        assert_eq!(failed.count(), failures);
    }
}

#[test]
fn measures_in_lanes_have_the_bits_of_single_runs() {
    use Method::{Dop853, Dopri5, Euler, Rk4, Taylor, Verlet};
    for (model, key) in MODELS {
        let scene = Draft::parse(&format!("model = {model}"))
            .unwrap()
            .check()
            .unwrap();
        let name = scene.names().next().unwrap();
        let measures = format!(
            "measure = [{{ name = 'p', kind = 'period', of = '{name} + sin(15*t)' }}, \
             {{ name = 'q', kind = 'rms', of = '{name}', after = 0.7 }}, \
             {{ name = 'r', kind = 'amplitude', of = 'abs({name} - 1)' }}, \
             {{ name = 'h', kind = 'harmonic', of = '{name}', frequency = 1.2 }}, \
             {{ name = 'f', kind = 'floquet' }}, {{ name = 's', kind = 'lyapunov' }}]\nrun.duration = 1.2"
        );
        for method in [Taylor, Dop853, Dopri5, Rk4, Euler, Verlet] {
            if !scene.methods().any(|own| own == method) {
                continue;
            }
            let step = if method.is_adaptive() {
                ""
            } else {
                "solver.dt = 0.013"
            };
            let rest = format!("{measures}\n{step}");
            let ensemble = ensemble(model, method, &rest, &[[key, "0.5", "1.5", "9"]]);
            let bits = |level| -> Vec<Vec<u64>> {
                let of = |own: &Outcome| own.measured.iter().map(|x| x.to_bits()).collect();
                outcomes(&ensemble, level).iter().map(of).collect()
            };
            let level = hooke_simd::level();
            assert_agree(&ensemble, level, 0.0);
            assert_eq!(bits(Some(level)), bits(None), "{model} under {method}");
        }
    }
}

#[test]
fn measures_in_lanes_end_at_a_stop() {
    let rest = "solver.dt = 0.01\nevent = [{ when = 'theta0 - 1', stop = true }]\n\
                measure = [{ name = 'most', kind = 'max', of = 'theta0' }, \
                { name = 'mean', kind = 'mean', of = 'omega0' }]";
    let model = "{ kind = 'pendulum', angles = [0] }";
    let ensemble = ensemble(
        model,
        Method::Rk4,
        rest,
        &[["model.velocities.0", "3.1", "9", "50"]],
    );
    for level in every_level() {
        for outcome in assert_agree(&ensemble, level, 1e-12) {
            let [most, mean] = outcome.measured[..] else {
                panic!()
            };
            assert!(
                (most - 1.0).abs() + (mean * outcome.time - 1.0).abs() < 1e-6,
                "{outcome:?}"
            );
        }
    }
}
