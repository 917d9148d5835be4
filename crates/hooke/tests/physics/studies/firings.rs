//! Measures at events, harmonics, Floquet's multiplier, and members that carry their state.

use std::f64::consts::{PI, TAU};

use hooke::{Carry, Ensemble, Run, SweepWarnings};

use super::{draft, outcomes};
use crate::assert_close;

fn measured(model: &str, rest: &str) -> Vec<f64> {
    let mut run = Run::new(&draft(model, rest).check().unwrap());
    run.finish();
    run.simulation().measured()
}

/// Each is a kind, with the rest of its table.
fn tables(measures: &[(&str, &str)]) -> String {
    let table = |(index, (kind, rest))| format!("{{ name = 'm{index}', kind = '{kind}' {rest} }}");
    let all: Vec<String> = measures.iter().copied().enumerate().map(table).collect();
    format!("measure = [{}]", all.join(", "))
}

const BALL: &str = "kind = 'ode', start = { y = 1, v = 0 }, rates = { y = 'v', v = '-2' }";
const BOUNCE: &str = "event = [{ name = 'hit', when = 'y', set.v = '-v/2' }]";

#[test]
fn firings_are_measured_before_they_change_the_state() {
    // It lands at 1, 2, 2.5 and 2.75 s, at 2, 1, 1/2 and 1/4 m/s.
    let (at, of) = (", at = 'hit'", ", at = 'hit', of = '-v'");
    let kinds = ["first", "last", "rate", "max", "min", "mean"].map(|kind| (kind, of));
    let others = [
        ("count", at),
        ("interval", at),
        ("count", ", at = 'hit', after = 2.2"),
    ];
    let rest = format!(
        "run.duration = 2.8\n{BOUNCE}\n{}",
        tables(&[&kinds[..], &others].concat())
    );
    let expected = [2.0, 0.25, -1.0, 2.0, 0.25, 3.75 / 4.0, 4.0, 1.75 / 3.0, 2.0];
    assert_close(&measured(BALL, &rest), expected, 1e-9);
    let once = measured(BALL, &rest.replace("2.8", "1.5").replace("2.2", "1.2"));
    assert!(once[2].is_nan() && once[7].is_nan() && once[8] == 0.0 && once[6] == 1.0);
}

#[test]
fn the_rate_of_an_angle_counts_its_whole_turns() {
    let circle = "kind = 'ode', start = { x = 1, y = 0 }, rates = { x = '-y', y = 'x' }";
    let rate = tables(&[("rate", ", at = 'tick', of = '2*atan2(y, x)'")]);
    let rest =
        format!("run.duration = 50\nevent = [{{ name = 'tick', when = 'sin(3*t)' }}]\n{rate}");
    assert_close(&measured(circle, &rest), [2.0], 1e-8);
}

#[test]
fn a_harmonic_has_its_amplitude_and_phase_beside_an_offset_and_an_overtone() {
    let model = "kind = 'ode', parameters.w = 1.7, start.x = 0, rates.x = '0'";
    for (phase, run) in [(0.4, "start = 3"), (-2.9, "backward = true"), (PI, "")] {
        let of = format!(", of = '5 + 2*cos(w*t + {phase}) + sin(3*w*t)', frequency = 'w/(2*pi)'");
        let rest = format!(
            "{}\n[run]\nduration = '30/w'\n{run}",
            tables(&[("harmonic", &of)])
        );
        assert_close(&measured(model, &rest), [2.0, phase], 1e-8);
    }
}

#[test]
fn a_harmonic_far_faster_than_the_steps_is_not_taken_for_noise() {
    let ramp = "kind = 'ode', start.x = 0, rates.x = '1'";
    let rest = format!(
        "run.duration = 1\n{}",
        tables(&[("harmonic", ", of = 'x', frequency = 3e4")])
    );
    assert_close(&measured(ramp, &rest)[..1], [1.0 / (3e4 * PI)], 1e-10);
}

#[test]
fn bodies_that_start_in_contact_have_no_multiplier() {
    let mut cradle = hooke::Draft::open("cradle").unwrap();
    cradle
        .set("measure", "[{ name = 'growth', kind = 'floquet' }]")
        .unwrap();
    cradle.set("run.duration", "1").unwrap();
    let mut run = Run::new(&cradle.check().unwrap());
    run.finish();
    assert!(run.simulation().measured()[0].is_nan());
}

#[test]
fn a_wrong_measure_names_its_key_and_what_there_is() {
    for (kind, rest, key, words) in [
        ("count", ", at = 'hti'", "at", "`hit`"),
        ("count", ", at = 'hit', of = 'y'", "of", "means nothing"),
        ("rate", ", of = 'y'", "at", "is missing"),
        (
            "harmonic",
            ", of = 'y', frequency = 'y'",
            "frequency",
            "not the state",
        ),
        (
            "harmonic",
            ", of = 'y', frequency = 0.05",
            "frequency",
            "0.5 cycles",
        ),
        ("floquet", ", after = 1", "after", "means nothing"),
    ] {
        let error = draft(BALL, &format!("{BOUNCE}\n{}", tables(&[(kind, rest)])))
            .check()
            .unwrap_err();
        assert_eq!(error.key(), Some(&*format!("measure.0.{key}")));
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[test]
fn meissners_multiplier_is_that_of_two_matrices() {
    for (a, b) in [(1.3_f64, 0.6_f64), (0.3, 0.2), (2.6, 1.2)] {
        let model = format!(
            "kind = 'hamiltonian', start.x = 0, \
             hamiltonian = '(p_x^2 + if(t < pi/2, {a}, {b})^2*x^2)/2'"
        );
        let ((sa, ca), (sb, cb)) = ((a * PI / 2.0).sin_cos(), (b * PI / 2.0).sin_cos());
        let half_trace = (ca * cb - (a / b + b / a) / 2.0 * sa * sb).abs().max(1.0);
        let found = measured(
            &model,
            &format!("run.duration = 'pi'\n{}", tables(&[("floquet", "")])),
        );
        assert_close(
            &found,
            [half_trace + (half_trace.powi(2) - 1.0).sqrt()],
            1e-7,
        );
    }
}

#[test]
fn members_hand_on_their_state_in_any_shard_and_past_a_failure() {
    let model = "kind = 'ode', parameters = { k = 1, c = 1 }, start.x = 0, rates.x = 'k*sqrt(c)'";
    let vary = "run.duration = 1\nvary = [{ key = 'model.parameters.k', values = [1, 10] }, \
                { key = 'model.parameters.c', values = [1, -1, 4] }]";
    let ensemble = Ensemble::new(&draft(model, vary))
        .unwrap()
        .carrying(Carry::ThereAndBack)
        .unwrap();
    let ends: Vec<f64> = outcomes(&ensemble).iter().map(|own| own.state[0]).collect();
    assert_close(
        &ends,
        [1.0, 1.0, 3.0, 3.0, 4.0, 10.0, 10.0, 30.0, 30.0, 40.0],
        1e-12,
    );
    let mut joined = Vec::new();
    for shard in 0..3 {
        let keep = |own: &hooke::Outcome| -> Result<(), ()> {
            joined.push(own.state[0]);
            Ok(())
        };
        ensemble.sweep(ensemble.shard(shard, 3), keep).unwrap();
    }
    assert_eq!(joined, ends);
}

#[test]
fn a_long_chain_is_carried_across_blocks_and_a_drive_that_jumps_is_warned_of() {
    let model = "kind = 'ode', parameters.w = 1, start.x = 0, rates.x = 'w*cos(w*t)^2'";
    let vary = "vary = [{ key = 'model.parameters.w', from = 1, to = 2, count = 300 }]";
    let [whole, cut] = ["'2*pi/w'", "2"].map(|duration| {
        let draft = draft(model, &format!("run.duration = {duration}\n{vary}"));
        Ensemble::new(&draft)
            .unwrap()
            .carrying(Carry::OneWay)
            .unwrap()
    });
    assert_close(&outcomes(&whole)[299].state, [150.0 * TAU], 1e-4);
    assert!(whole.clone().keeping_samples().is_err());
    let warnings = [&whole, &cut].map(|own| SweepWarnings::new(own).finish(&()).concat());
    assert!(
        warnings[0].is_empty() && warnings[1].contains("whole cycles"),
        "{warnings:?}"
    );
}
