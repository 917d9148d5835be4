//! Events whose times are known.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI, SQRT_2, TAU};

use hooke::{Draft, Ensemble, ErrorKind, Moment, Run, Status};

use crate::{assert_close, scene};

const CLOCK: &str = "kind = 'ode', start.x = 0, rates.x = '1'";
const CIRCLE: &str = "kind = 'ode', start = { x = 1, y = 0 }, rates = { x = '-y', y = 'x' }";

/// The times of its firings, and the ended run.
fn firings(model: &str, duration: f64, events: &str, solver: &str) -> (Vec<f64>, Run) {
    let (duration, events, solver) = (
        duration.to_string(),
        format!("[{events}]"),
        format!("{{ {solver} }}"),
    );
    let scene = scene(
        model,
        &[
            ("run.duration", &duration),
            ("event", &events),
            ("solver", &solver),
        ],
    );
    let (mut run, mut times) = (Run::new(&scene).without_rows(), Vec::new());
    while let Some(moment) = run.advance() {
        times.extend(matches!(moment, Moment::Event(_)).then(|| run.simulation().time()));
    }
    (times, run)
}

#[track_caller]
fn assert_fires(model: &str, duration: f64, when: &str, expected: &[f64]) {
    let times = firings(model, duration, &format!("{{ when = '{when}' }}"), "").0;
    assert_eq!(times.len(), expected.len(), "{when} fires at {times:?}");
    assert_close(&times, expected.iter().copied(), 1e-7);
}

#[test]
fn a_narrow_event_inside_a_long_step_fires() {
    let half = 0.01 * 2.0_f64.ln().sqrt();
    for (when, expected) in [
        (
            "min(abs(x - 300), abs(x - 700)) - 1",
            &[299.0, 301.0, 699.0, 701.0][..],
        ),
        ("sqrt((x - 640)^2 + 0.09) - 0.5", &[639.6, 640.4]),
        (
            "exp(-((x - 700)/0.01)^2) - 0.5",
            &[700.0 - half, 700.0 + half],
        ),
        ("1/(1 + (1000*(x - 420))^2) - 0.5", &[419.999, 420.001]),
        (
            "tanh(200*(x - 500)) - tanh(200*(x - 500.1)) - 1",
            &[500.0, 500.1],
        ),
        ("sign(x - 500) - sign(x - 500.001) - 1", &[500.0, 500.001]),
    ] {
        assert_fires(CLOCK, 1000.0, when, expected);
    }
}

#[test]
fn a_sweep_in_lanes_finds_a_narrow_event_too() {
    let mut draft = Draft::parse(
        "model = { kind = 'ode', start.x = 0, rates.x = '1' }
        solver = { method = 'rk4', dt = 0.5 }
        event = [{ when = 'exp(-(100*(x - 5))^2) - 0.5', stop = true }]",
    )
    .unwrap();
    draft.vary("model.start.x", "0", "1", "40").unwrap();
    let ensemble = Ensemble::new(&draft).unwrap();
    let stop = |outcome: &hooke::Outcome| {
        assert!(outcome.ran_in_lane && outcome.status == Status::Stopped);
        assert_close(&outcome.state, [5.0 - 0.01 * 2.0_f64.ln().sqrt()], 1e-9);
        Ok::<(), ()>(())
    };
    ensemble.sweep(0..40, stop).unwrap();
}

#[test]
fn a_step_is_a_crossing_and_a_wrap_or_a_pole_is_none() {
    for (when, expected) in [
        ("atan2(y, x) - 1", &[1.0][..]),
        ("atan2(y, x)*180/pi", &[TAU]),
        ("tan(t) - 1", &[FRAC_PI_4, 5.0 * FRAC_PI_4]),
        ("atan(y/x) - 1", &[1.0, 1.0 + PI]),
        ("1/(t - 1)", &[]),
        ("sin(atan2(y, x))", &[PI, TAU]),
        ("abs(x)/x", &[FRAC_PI_2, 3.0 * FRAC_PI_2]),
        ("sign(t - 5) - 0.01*t", &[5.0]),
    ] {
        assert_fires(CIRCLE, 7.0, when, expected);
    }
}

#[test]
fn leaving_zero_is_a_crossing_only_after_a_rest_there() {
    for (when, expected) in [
        ("max(0, t - 3)", &[3.0][..]),
        ("sign(t - 3) + 1", &[3.0]),
        ("x - 1", &[]),
        ("cos(t) - 1", &[]),
    ] {
        assert_fires(CIRCLE, 5.0, when, expected);
    }
    let ball = "kind = 'ode', start = { y = 0, v = -1 }, rates = { y = 'v', v = '-1' }";
    let (times, run) = firings(
        ball,
        1.0,
        "{ when = 'y', direction = 'falling', set.v = '-v' }",
        "",
    );
    assert!(times.is_empty() && run.simulation().notes()[0].contains("event.0"));
}

#[test]
fn a_blow_passes_along_balls_that_touch_to_within_rounding() {
    let each = |count: usize, item: &dyn Fn(usize) -> String| {
        (0..count).map(item).collect::<Vec<_>>().join(", ")
    };
    for (speed, direction, solver) in [
        (0.0, "falling", ""),
        (3.7, "both", ""),
        (1.1, "falling", "method = 'rk4', dt = 1e-3"),
    ] {
        let place = |i: usize| 7.3 + 0.1 * i as f64 - if i == 0 { 0.1 } else { 0.0 };
        let start = each(5, &|i| {
            format!("x{i} = {}, v{i} = {}", place(i), speed + f64::from(i == 0))
        });
        let rates = each(5, &|i| format!("x{i} = 'v{i}', v{i} = '0'"));
        let events = each(4, &|i| {
            let j = i + 1;
            format!(
                "{{ when = 'x{j} - x{i} - 0.1', direction = '{direction}', set = {{ v{i} = \
                 'v{j}', v{j} = 'v{i}' }} }}"
            )
        });
        let model = format!("kind = 'ode', start = {{ {start} }}, rates = {{ {rates} }}");
        let (times, run) = firings(&model, 0.3, &events, solver);
        assert_close(&times, [0.1; 4], 1e-9);
        let speeds: Vec<f64> = run
            .simulation()
            .state()
            .iter()
            .copied()
            .skip(1)
            .step_by(2)
            .collect();
        assert_close(&speeds, [speed, speed, speed, speed, speed + 1.0], 0.0);
    }
}

/// Galperin's count of collisions, here all at one moment.
#[test]
fn a_light_ball_against_a_wall_gives_the_digits_of_pi() {
    let model = "kind = 'ode', start = { a = 0, b = 2, u = 0, v = -1 }, rates = { a = 'u', b = \
        'v', u = '0', v = '0' }";
    let events = "{ when = 'a', direction = 'falling', set.u = '-u' }, { when = 'b - a', \
        direction = 'falling', \
        set = { u = '(20000*v - 9999*u)/10001', v = '(2*u + 9999*v)/10001' } }";
    assert_eq!(firings(model, 10.0, events, "").0.len(), 314);
}

#[test]
fn a_set_that_carries_another_condition_across_zero_fires_it_at_once() {
    let model = "kind = 'ode', start = { a = 0.5, b = 0 }, rates = { a = '1', b = '0.8' }";
    let events =
        "{ when = 'a - 1', set = { a = '0', b = 'b + 0.7' } }, { when = 'b - 1', set.b = '0' }";
    let (times, run) = firings(model, 0.9, events, "");
    assert_eq!(times[0], times[1]);
    assert_close(run.simulation().state(), [0.4, 0.32], 1e-12);
}

#[test]
fn an_event_at_the_edge_of_a_domain_fires() {
    for (start, rate, when, expected) in [
        (1.0, "-sqrt(x)", "x", 2.0),
        (1.0, "-x^0.3", "x", 1.0 / 0.7),
        (0.0, "sqrt(2 - x^2)", "2 - x^2", FRAC_PI_2),
        (SQRT_2, "-1", "sqrt(x)", SQRT_2),
    ] {
        let model = format!("kind = 'ode', start.x = {start}, rates.x = '{rate}'");
        for (solver, tolerance) in [
            ("", 1e-5),
            ("method = 'radau5'", 1e-5),
            ("method = 'rk4', dt = 0.01", 2e-3),
        ] {
            let (times, run) = firings(
                &model,
                5.0,
                &format!("{{ when = '{when}', stop = true }}"),
                solver,
            );
            assert_eq!(run.status(), Some(Status::Stopped), "{rate} {solver}");
            assert_close(&times, [expected], tolerance);
        }
    }
    let tank = "kind = 'ode', start.x = 1, rates.x = '-sqrt(x)'";
    assert_close(
        &firings(tank, 7.0, "{ when = 'x', set.x = '1' }", "").0,
        [2.0, 4.0, 6.0],
        1e-6,
    );
    assert_eq!(
        firings(tank, 7.0, "{ when = 't - 4', stop = true }", "")
            .1
            .status(),
        Some(Status::Failed)
    );
}

#[test]
fn a_block_that_only_moves_forward_fires_as_it_starts_and_as_it_stops() {
    for solver in [
        "",
        "method = 'dop853'",
        "method = 'verlet'",
        "method = 'leapfrog', dt = 0.01",
    ] {
        let times = firings("kind = 'blocks'", 190.0, "{ when = 'v0' }", solver).0;
        let slip = TAU - 2.0 * 40.0_f64.atan();
        assert_close(
            &times,
            [100.0, 100.0 + slip, 180.0 + slip, 180.0 + 2.0 * slip],
            0.01,
        );
    }
}

#[test]
fn an_event_cannot_set_a_value_beyond_the_models_bound() {
    let run = firings(
        "kind = 'pendulum'",
        3.0,
        "{ when = 'theta0', set.omega0 = '1e40' }",
        "",
    )
    .1;
    assert_eq!(
        run.failure().unwrap().cause(),
        ErrorKind::EventOutOfBounds(0)
    );
    assert!(run.simulation().state()[1].abs() < 4.0);
}
