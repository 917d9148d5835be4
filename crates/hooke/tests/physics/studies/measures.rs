use std::f64::consts::{FRAC_1_SQRT_2, PI, TAU};

use hooke::{Method, Run, Scene, Simulation};

use super::draft;
use crate::assert_close;

/// x = cos t.
const COSINE: &str = "kind = 'lagrangian', start.x = 1, lagrangian = 'x_dot^2 - x^2'";

/// Each measure is a kind and a quantity, and counts from `after`.
fn with_measures(model: &str, rest: &str, after: f64, measures: &[(&str, &str)]) -> Scene {
    let table = |(index, (kind, of))| {
        format!("{{ name = 'm{index}', kind = '{kind}', of = '{of}', after = {after} }}")
    };
    let tables: Vec<String> = measures.iter().copied().enumerate().map(table).collect();
    let rest = format!("measure = [{}]\n{rest}", tables.join(", "));
    draft(model, &rest).check().unwrap()
}

fn measured(model: &str, rest: &str, after: f64, measures: &[(&str, &str)]) -> Vec<f64> {
    let mut run = Run::new(&with_measures(model, rest, after, measures));
    run.finish();
    run.simulation().measured()
}

#[test]
fn every_kind_is_right_under_every_accurate_method_and_backward() {
    let kinds = ["max", "min", "mean", "rms", "amplitude", "period"].map(|kind| (kind, "2*x + 1"));
    let methods = Method::ALL.iter().filter(|method| method.order() >= 4);
    for (method, backward) in methods.flat_map(|method| [(method, false), (method, true)]) {
        let step = if method.is_adaptive() {
            "rtol = 1e-11"
        } else {
            "dt = 0.005"
        };
        let rest = format!(
            "solver = {{ method = '{method}', {step} }}\n\
             run = {{ duration = '1 + 6*pi', sample = 100, backward = {backward} }}"
        );
        let found = measured(COSINE, &rest, if backward { -1.0 } else { 1.0 }, &kinds);
        assert_close(&found, [3.0, -1.0, 1.0, 3_f64.sqrt(), 2.0, TAU], 2e-8);
    }
}

#[test]
fn kinks_jumps_and_pulses_within_a_step_are_measured() {
    let width = 0.999_f64.acos();
    for (kind, of, expected) in [
        ("min", "abs(x)", 0.0),
        ("mean", "abs(x)", 2.0 / PI),
        ("mean", "x > 0.999", width / PI),
        ("max", "exp(-1e8*(x - 0.3)^2)", 1.0),
        (
            "mean",
            "max(0, x - 0.999)",
            (width.sin() - 0.999 * width) / PI,
        ),
        ("rms", "sin(300*t)", FRAC_1_SQRT_2),
        ("max", "kinetic", 1.0),
        ("amplitude", "energy - 1", 0.0),
    ] {
        let found = measured(COSINE, "run.duration = '0.5 + 2*pi'", 0.5, &[(kind, of)]);
        assert!(
            (found[0] - expected).abs() < 1e-7,
            "{kind} of {of}: {found:?}"
        );
    }
}

#[test]
fn the_period_is_that_of_the_main_swing() {
    for (of, period, tolerance) in [
        ("x + 0.2*sin(17.3*t)", TAU, 2e-3),
        ("x + 0.01*sin(40*t)", TAU, 1e-5),
        ("x + 0.6*cos(2*t + 1)", TAU, 1e-7),
        ("exp(-0.2*t)*x", TAU, 1e-6),
        ("exp(0.2*t)*x", TAU, 1e-6),
        ("x + 0.5*t", TAU, 1e-7),
        ("sign(x)", TAU, 1e-7),
        ("mod(t, 3)", 3.0, 1e-7),
        ("x^2", PI, 1e-7),
        ("1e-20*x", TAU, 1e-7),
        ("x + 1e5", TAU, 1e-6),
    ] {
        let found = measured(COSINE, "run.duration = 100", 0.0, &[("period", of)]);
        assert!(
            (found[0] / period - 1.0).abs() < tolerance,
            "{of}: {found:?}"
        );
    }
}

#[test]
fn a_measure_without_a_value_is_explained() {
    for (kind, of, words) in [
        ("period", "t^2", "does not swing"),
        ("period", "energy", "does not swing"),
        ("max", "sqrt(x)", "not always a number"),
    ] {
        let mut run = Run::new(&with_measures(
            COSINE,
            "run.duration = 30",
            0.0,
            &[(kind, of)],
        ));
        run.finish();
        assert!(run.simulation().measured()[0].is_nan(), "{of}");
        assert!(run.simulation().warnings()[0].contains(words), "{of}");
    }
}

#[test]
fn measures_go_through_events_and_end_at_a_stop() {
    let ball = "kind = 'ode', start = { y = 5, v = 0 }, rates = { y = 'v', v = '-10' }";
    let rest = "event = [{ when = 'y', direction = 'falling', set.v = '-v' }, \
                { when = 't - 8', stop = true }]";
    let measures = [
        ("min", "y"),
        ("max", "v"),
        ("mean", "y"),
        ("period", "y"),
        ("max", "t"),
    ];
    assert_close(
        &measured(ball, rest, 0.0, &measures),
        [0.0, 10.0, 10.0 / 3.0, 2.0, 8.0],
        1e-9,
    );
}

#[test]
fn a_string_and_a_cloth_are_measured_too() {
    let string = "kind = 'string', beads = 9, start = { shape = 'mode', number = 1, height = 0.1 }";
    let scene = with_measures(
        string,
        "run.duration = 30",
        0.0,
        &[("amplitude", "y4"), ("period", "y4")],
    );
    let (mut run, modes) = (
        Run::new(&scene),
        hooke::Modes::new(&scene, None, &()).unwrap(),
    );
    run.finish();
    assert_close(
        &run.simulation().measured(),
        [0.1, 1.0 / modes.modes()[0].frequency],
        1e-6,
    );
    let cloth = "kind = 'cloth', particles = 3, pins = [], damping = 0";
    let found = measured(
        cloth,
        "run.duration = 1",
        0.0,
        &[("min", "vy4"), ("mean", "vy4")],
    );
    assert_close(&found, [-9.81, -9.81 / 2.0], 1e-6);
}

#[test]
fn a_string_that_is_measured_in_strides_has_the_values_of_every_step() {
    let string =
        "kind = 'string', beads = 20, start = 'pluck', left = 'pulse', right = 'absorbing'";
    let measures = [
        ("max", "v0"),
        ("min", "y7*y8"),
        ("rms", "v19"),
        ("mean", "y3"),
    ];
    let strided = with_measures(string, "run.duration = 3.01", 0.03, &measures);
    // An event makes it take a step at a time.
    let stepped = measured(
        string,
        "run.duration = 3.01\nevent = [{ when = '1' }]",
        0.03,
        &measures,
    );
    let [mut whole, mut cut] = [(); 2].map(|()| Simulation::new(&strided));
    (1..=400).for_each(|k| cut.advance_to(f64::from(k) / 127.0).unwrap());
    whole.advance_to(4.0).unwrap();
    assert_eq!(cut.measured(), whole.measured());
    assert_close(&whole.measured(), stepped, 1e-7);
}

#[test]
fn looking_and_saving_change_no_bit_of_a_measure_or_of_the_motion() {
    let measures = [("rms", "theta1"), ("max", "omega0"), ("period", "kinetic")];
    let model = "kind = 'pendulum', angles = [1, 2]";
    let scene = with_measures(model, "", 1.0, &measures);
    let [mut whole, mut cut] = [(); 2].map(|()| Simulation::new(&scene));
    let mut plain = Simulation::new(&draft(model, "").check().unwrap());
    for k in 1..=270 {
        cut.advance_to(f64::from(k) / 27.0).unwrap();
        cut = Simulation::restore(&cut.save());
    }
    whole.advance_to(10.0).unwrap();
    plain.advance_to(10.0).unwrap();
    assert_eq!(
        (cut.measured(), cut.state()),
        (whole.measured(), plain.state())
    );
}

#[test]
fn a_wrong_measure_is_named() {
    for (table, words) in [
        (
            "name = 'x', kind = 'max', of = 'x'",
            "in the results already",
        ),
        ("name = '2a', kind = 'max', of = 'x'", "not a name"),
        ("name = 'a', kind = 'max'", "measure.0.of is missing"),
        ("name = 'a', kind = 'max', of = 'y'", "There are x, x_dot"),
        (
            "name = 'a', kind = 'max', of = 'step'",
            "only between steps",
        ),
        (
            "name = 'a', kind = 'max', of = 'x', after = 10",
            "run's end",
        ),
        ("name = 'a', kind = 'lyapunov', of = 'x'", "means nothing"),
    ] {
        let error = draft(COSINE, &format!("measure = [{{ {table} }}]"))
            .check()
            .unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
}
