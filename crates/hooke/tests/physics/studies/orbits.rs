use std::f64::consts::{PI, TAU};

use hooke::{AnalysisError, Orbit, Scene, Stability};

use super::{LORENZ, draft};
use crate::{assert_close, at};

fn try_orbit(model: &str, rest: &str, period: Option<f64>) -> Result<Orbit, AnalysisError> {
    Orbit::new(&draft(model, rest).check()?, period, &())
}

fn moduli(orbit: &Orbit) -> Vec<f64> {
    orbit
        .multipliers()
        .iter()
        .map(|[re, im]| re.hypot(*im))
        .collect()
}

#[test]
fn a_circle_is_found_stable_or_not_from_any_guess() {
    // r′ = k·r·(1 − r²), so an offset changes by exp(−2k) in a second.
    for (k, x, period) in [
        (0.3, 0.01, None),
        (0.3, 4.0, Some(11.5)),
        (-0.1, 0.97, None),
        (-0.1, 1.02, Some(7.0)),
        (-0.6, 1.01, Some(6.0)),
        (-0.6, 1.2, None),
    ] {
        let model = format!(
            "kind = 'ode', start = {{ x = {x}, y = 0 }}, define.g = '{k}*(1 - x^2 - y^2)', \
             rates = {{ x = 'g*x - y', y = 'g*y + x' }}"
        );
        let (orbit, factor) = (
            try_orbit(&model, "", period).unwrap(),
            f64::exp(-2.0 * k * TAU),
        );
        assert_close(
            &[orbit.period(), orbit.state()[0].hypot(orbit.state()[1])],
            [TAU, 1.0],
            1e-9,
        );
        assert_close(
            &moduli(&orbit),
            [factor.max(1.0), factor.min(1.0)],
            1e-8 * factor.max(1.0),
        );
        assert_eq!(orbit.stability() == Stability::Stable, k > 0.0);
        assert!(orbit.state()[0] > 0.8, "{:?}", orbit.state());
    }
}

#[test]
fn an_unstable_orbit_is_found_within_chaos() {
    let model = LORENZ.replace("x = 1, y = 1, z = 20", "x = -13.7, y = -19.5, z = 27");
    let orbit = try_orbit(&model, "", None).unwrap();
    assert_close(&[orbit.period()], [1.558_652_210_7], 1e-9);
    assert_close(&moduli(&orbit)[..2], [4.712_947, 1.0], 1e-5);
}

#[test]
fn a_saddles_orbit_is_found_although_a_run_leaves_it_at_once() {
    // The circle y = 0 is an orbit, from which an offset grows by exp(2π·1.5).
    let model = "kind = 'hamiltonian', start = { x = 1, y = [0.01, 0.003] }, \
                 hamiltonian = '(p_x^2 + x^2 + p_y^2)/2 + 2.25*cos(y)'";
    let orbit = try_orbit(model, "", Some(6.0)).unwrap();
    assert_close(
        &[orbit.period(), orbit.state()[1], moduli(&orbit)[0].ln()],
        [TAU, 0.0, 3.0 * PI],
        1e-7,
    );
}

#[test]
fn a_drive_gives_its_period_and_the_scene_starts_on_its_response() {
    let model = "kind = 'lagrangian', start.x = 0, lagrangian = '(x_dot^2 - x^2)/2', \
                 forces.x = 'cos(2*t) - 0.5*x_dot'";
    for (given, period) in [(None, PI), (Some(3.143), PI), (Some(TAU), TAU)] {
        let orbit = try_orbit(model, "", given).unwrap();
        assert_close(
            &[&[orbit.period()], orbit.state()].concat(),
            [period, -0.3, 0.2],
            1e-9,
        );
        assert_close(&moduli(&orbit), [(-period / 4.0).exp(); 2], 1e-9);
        assert_eq!(orbit.multipliers()[0][1], -orbit.multipliers()[1][1]);
    }
    assert!(
        try_orbit(model, "", Some(3.0))
            .err()
            .unwrap()
            .to_string()
            .contains("3.14159")
    );
    let pendulum = draft(
        "kind = 'pendulum', damping = 0.3, drive = { torque = 2, frequency = 0.4 }",
        "",
    );
    let orbit = Orbit::new(&pendulum.check().unwrap(), None, &()).unwrap();
    let started = orbit.draft(&pendulum).unwrap().check().unwrap();
    assert_close(
        at(&started, 2.5).state(),
        orbit.state().iter().copied(),
        1e-7,
    );
}

#[test]
fn the_period_of_any_drive_is_found() {
    for (drive, period) in [
        ("if(mod(t, 3) < 1e-6, 1e6, 0)", 3.0),
        ("sign(sin(1.3*t))", TAU / 1.3),
        ("cos(t/100)", 100.0 * TAU),
        ("cos(2*t) + sin(3*t)", TAU),
        ("sin(t)^2", PI),
        ("abs(t - 2*round(t/2))", 2.0),
    ] {
        let model = format!("kind = 'ode', start.x = 0, rates.x = '{drive} - x'");
        assert_close(
            &[try_orbit(&model, "", None).unwrap().period()],
            [period],
            1e-9,
        );
        assert!(
            try_orbit(&model, "", Some(1.3 * period)).is_err(),
            "{drive}"
        );
    }
}

#[test]
fn a_conservative_orbit_keeps_the_starts_energy_through_whole_turns_and_constraints() {
    // 4·K(1/2) and 2·√(1/2)·K(1/2), with K(1/2) = 1.8540746773.
    let swing = 4.0 * 1.854_074_677_301_372;
    let circle = "kind = 'lagrangian', start = { x = 1, y = 0 }, constraints.rod = 'x^2 + y^2 - 1', \
                  lagrangian = '(x_dot^2 + y_dot^2)/2 - y'";
    for (model, period) in [
        ("kind = 'pendulum', gravity = 1, angles = ['90 deg']", swing),
        (
            "kind = 'pendulum', gravity = 1, angles = [0], velocities = 'sqrt(8)'",
            swing / 8_f64.sqrt(),
        ),
        (circle, swing),
    ] {
        let orbit = try_orbit(model, "", None).unwrap();
        assert_close(&[orbit.period()], [period], 1e-8);
        assert_close(&moduli(&orbit), [1.0; 2], 3e-4);
        assert_eq!(orbit.stability(), Stability::Neutral);
    }
    // The second mode of nine beads a tenth of a metre apart, under the string's fixed step.
    let beads = try_orbit(
        "kind = 'string', beads = 9, density = 1, start = { shape = 'mode', number = 2 }",
        "",
        None,
    );
    assert_close(
        &[beads.unwrap().period()],
        [PI / (10.0 * (PI / 10.0).sin())],
        1e-9,
    );
    let arenstorf = Orbit::new(&Scene::open("arenstorf").unwrap(), None, &()).unwrap();
    assert_close(&[arenstorf.period()], [17.065_216_56], 1e-6);
}

#[test]
fn an_orbit_passes_through_an_event_that_sets_the_state() {
    // Each bounce halves the speed and adds 1, so it settles at 2.
    let ball = "kind = 'ode', start = { y = 0.5, v = 0 }, rates = { y = 'v', v = '-2' }";
    let orbit = try_orbit(
        ball,
        "event = [{ when = 'y < 0', set.v = '1 - v/2' }]",
        None,
    )
    .unwrap();
    assert_close(
        &[&[orbit.period()], &moduli(&orbit)[..]].concat(),
        [2.0, 1.0, 0.5],
        1e-6,
    );
}

#[test]
fn a_motion_with_no_orbit_says_what_was_found() {
    for (rates, words) in [
        ("x = 'v', v = '-x - 0.1*v'", "equilibrium"),
        ("x = '-x', v = '-2*v'", "never comes back"),
        ("x = 'v', v = 'cos(t) - x'", "fails to close"),
        ("x = 'v', v = 't - x'", "no period"),
    ] {
        let model = format!("kind = 'ode', start = {{ x = 1, v = 1 }}, rates = {{ {rates} }}");
        let error = try_orbit(&model, "", None).err().unwrap();
        assert!(error.to_string().contains(words), "{error}");
    }
}
