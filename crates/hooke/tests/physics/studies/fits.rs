use std::f64::consts::{PI, TAU};

use hooke::{AnalysisError, DataColumns, Fit, Measurements, Simulation};

use super::{LORENZ, draft};
use crate::assert_close;

const SPRING: &str = "kind = 'lagrangian', parameters = { m = 1, k = 4, c = 0.1 }, start.x = [1, 0], \
                      lagrangian = 'm*x_dot^2/2 - k*x^2/2', forces.x = '-c*x_dot'";

/// Normal noise of deviation 1, from a seed.
fn noise(mut seed: u64) -> impl FnMut() -> f64 {
    move || {
        let mut uniform = || {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            ((seed >> 11) as f64 + 0.5) / 2_f64.powi(53)
        };
        (-2.0 * uniform().ln()).sqrt() * (TAU * uniform()).cos()
    }
}

/// Rows of a trial's number, the time and a function of it, with noise.
fn rows(
    trial: u64,
    [count, interval, deviation]: [f64; 3],
    mut of: impl FnMut(f64) -> f64,
) -> String {
    let mut noise = noise(trial + 7);
    let row = |t: f64| format!("{trial},{t},{}\n", of(t) + deviation * noise());
    (0..count as u32)
        .map(|k| f64::from(k) * interval)
        .map(row)
        .collect()
}

/// The motion of `SPRING` from this place and velocity.
fn swing([x, v]: [f64; 2]) -> impl Fn(f64) -> f64 {
    let omega = (4.0_f64 - 0.0025).sqrt();
    move |t| {
        (-0.05 * t).exp() * (x * (omega * t).cos() + (v + 0.05 * x) / omega * (omega * t).sin())
    }
}

/// Each key, after `model.`, comes with its guess.
fn try_fit(
    model: &str,
    quantity: &str,
    text: &str,
    guesses: &[(&str, f64)],
) -> Result<Fit, AnalysisError> {
    let columns = DataColumns {
        time: "1",
        matches: &[(quantity, "2")],
        trial: Some("0"),
    };
    let (mut draft, data) = (
        draft(model, ""),
        Measurements::parse("data", text, &columns)?,
    );
    let keys: Vec<String> = guesses
        .iter()
        .map(|own| format!("model.{}", own.0))
        .collect();
    for (key, (_, guess)) in keys.iter().zip(guesses).filter(|own| !own.1.1.is_nan()) {
        draft.set_number(key, *guess).unwrap();
    }
    Fit::new(
        &draft,
        &data,
        &keys.iter().map(String::as_str).collect::<Vec<_>>(),
        None,
        &(),
    )
}

/// The fit must be within four of its errors of the truth, and those below a share of it.
#[track_caller]
fn assert_finds(fit: &Fit, truth: &[f64], share: f64) {
    for (own, truth) in fit.estimates().iter().zip(truth) {
        let is_near = (own.value - truth).abs() < 4.0 * own.error;
        assert!(
            is_near && own.error < share * truth.abs(),
            "{own:?} for {truth}"
        );
    }
    assert_eq!(fit.warnings(), [""; 0]);
}

#[test]
fn a_straight_line_has_the_errors_and_the_correlation_of_linear_regression() {
    let line = "kind = 'ode', parameters.v = 1, start.x = 1, rates.x = 'v'";
    let text = "0,0,1.1\n0,1,2.9\n0,1.5,\n0,2,5.2\n0,2.5,NaN\n0,3,6.8\n";
    let fit = try_fit(
        line,
        "x",
        text,
        &[("start.x", 0.0), ("parameters.v", -50.0)],
    )
    .unwrap();
    let ([start, speed], variance) = ([0, 1].map(|k| &fit.estimates()[k]), 0.082_f64 / 2.0);
    assert_close(
        &[
            start.value,
            speed.value,
            start.error,
            speed.error,
            start.correlations[1],
            fit.rms(),
        ],
        [
            1.09,
            1.94,
            (0.7 * variance).sqrt(),
            (0.2 * variance).sqrt(),
            -0.3 / 0.14_f64.sqrt(),
            0.0205_f64.sqrt(),
        ],
        1e-6,
    );
}

#[test]
fn a_long_noisy_swing_is_fitted_from_any_guess() {
    for (deviation, guess) in [(0.01, 0.04), (0.01, 400.0), (0.1, 1.0), (0.1, 30.0)] {
        let text = rows(0, [600.0, 0.1, deviation], swing([1.0, 0.5]));
        let guesses = [
            ("parameters.k", guess),
            ("parameters.c", 0.0),
            ("start.x.0", 0.3),
            ("start.x.1", 0.0),
        ];
        let fit = try_fit(SPRING, "x", &text, &guesses).unwrap();
        assert_finds(&fit, &[4.0, 0.1, 1.0, 0.5], deviation);
        assert!((fit.rms() / deviation - 1.0).abs() < 0.1 && fit.pieces() == 1);
    }
}

#[test]
fn a_chaotic_record_of_one_variable_is_fitted_in_pieces() {
    let mut truth = Simulation::endless(&draft(LORENZ, "").check().unwrap());
    let text = rows(0, [1200.0, 0.025, 0.1], |t| {
        truth.advance_to(t).unwrap();
        truth.state()[0]
    });
    let guesses = [
        ("parameters.s", 6.0),
        ("parameters.r", 40.0),
        ("parameters.b", 1.5),
    ];
    let fit = try_fit(LORENZ, "x", &text, &guesses).unwrap();
    assert_finds(&fit, &[10.0, 28.0, 8.0 / 3.0], 0.005);
    assert!(fit.rms() < 0.11 && fit.pieces() > 3 && fit.notes()[0].contains("chaotic"));
}

#[test]
fn each_trial_has_its_own_start() {
    let starts = [[1.0, 0.0], [-0.3, 2.0], [0.0, -0.1]].into_iter().zip(0..);
    let text: String = starts
        .map(|(start, trial)| rows(trial, [200.0, 0.1, 0.01], swing(start)))
        .collect();
    let fit = try_fit(
        SPRING,
        "x",
        &text,
        &[("parameters.k", 9.0), ("parameters.c", 1.0)],
    )
    .unwrap();
    assert_finds(&fit, &[4.0, 0.1], 0.005);
    assert!(fit.rms() < 0.011 && fit.pieces() == 3);
}

#[test]
fn a_long_gap_starts_a_piece_only_if_the_motion_starts_afresh() {
    for (later, pieces) in [([1.0, 0.0], 1), ([0.0, 3.0], 2)] {
        let whole = rows(0, [300.0, 0.1, 0.01], |t| {
            swing(if t < 15.0 { [1.0, 0.0] } else { later })(t)
        });
        let lines: Vec<&str> = whole.lines().collect();
        let text = [&lines[..100], &lines[200..]].concat().join("\n");
        let fit = try_fit(
            SPRING,
            "x",
            &text,
            &[("parameters.k", 9.0), ("parameters.c", 1.0)],
        )
        .unwrap();
        assert_finds(&fit, &[4.0, 0.1], 0.01);
        assert_eq!(fit.pieces(), pieces);
    }
}

#[test]
fn keys_that_the_data_cannot_tell_apart_are_named_and_spoil_no_other() {
    let text = rows(0, [200.0, 0.1, 0.01], swing([1.0, 0.0]));
    let guesses = [
        ("parameters.m", 2.0),
        ("parameters.k", 3.0),
        ("parameters.c", 0.3),
        ("start.x.0", 2.0),
    ];
    let fit = try_fit(SPRING, "x", &text, &guesses).unwrap();
    let [m, k, c, start] = fit.estimates() else {
        panic!()
    };
    assert_close(
        &[k.value / m.value, c.value / m.value, start.value],
        [4.0, 0.1, 1.0],
        0.01,
    );
    assert!([m, k, c].iter().all(|own| own.error.is_infinite()) && start.error < 0.01);
    assert!(
        fit.warnings()[0]
            .contains("model.parameters.m, model.parameters.k and model.parameters.c apart")
    );
}

#[test]
fn a_key_keeps_to_its_range_and_one_without_effect_is_named() {
    // It grows, which no damping allows.
    let text = rows(0, [100.0, 0.1, 0.0], |t| {
        0.01 * (0.002 * t).exp() * (2.0 * t).cos()
    });
    let guesses = [("damping", 0.5), ("lengths.0", 1.0), ("masses.0", f64::NAN)];
    let fit = try_fit(
        "kind = 'pendulum', angles = [0.01]",
        "theta0",
        &text,
        &guesses,
    )
    .unwrap();
    let values: Vec<f64> = fit.estimates().iter().map(|own| own.value).collect();
    assert_close(&values, [0.0, 9.81 / 4.0, 1.0], 1e-3);
    assert_eq!(fit.notes(), ["model.damping is at the end of its range."]);
    assert!(fit.warnings()[0].contains("nothing of model.masses.0"));
}

#[test]
fn an_angle_that_the_tracker_has_wrapped_is_followed_over_the_top() {
    let text = rows(0, [100.0, 0.05, 0.001], |t| {
        (7.0 * t + PI).rem_euclid(TAU) - PI
    });
    let wheel = "kind = 'pendulum', gravity = 0, angles = [0]";
    assert_finds(
        &try_fit(wheel, "theta0", &text, &[("velocities.0", 1.0)]).unwrap(),
        &[7.0],
        1e-4,
    );
}

#[test]
fn what_cannot_be_fitted_is_named() {
    let (good, k) = (rows(0, [20.0, 0.1, 0.0], swing([1.0, 0.0])), "parameters.k");
    for (model, quantity, text, key, words) in [
        (
            SPRING,
            "x",
            good.repeat(2),
            k,
            "at line 21 the time runs backward",
        ),
        (
            SPRING,
            "x",
            "0,0\n0,1\n".to_owned(),
            k,
            "its columns are 0 to 1",
        ),
        (
            SPRING,
            "x",
            good.replace("0,0.5,", "0,0.5,x"),
            k,
            "line 6 has `x",
        ),
        (SPRING, "y", good.clone(), k, "There are x, x_dot"),
        (
            SPRING,
            "x",
            good.clone(),
            "parameters.kk",
            "model.parameters.k",
        ),
        (
            "kind = 'string', beads = 5",
            "y0",
            good.clone(),
            "beads",
            "cannot vary smoothly",
        ),
    ] {
        let error = try_fit(model, quantity, &text, &[(key, f64::NAN)])
            .err()
            .unwrap();
        assert!(error.to_string().contains(words), "{error}");
    }
}
