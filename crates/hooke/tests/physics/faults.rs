//! Sheets of blocks, drivers whose speed changes, and friction that varies.

use std::f64::consts::{LN_10, PI};

use hooke::{DataColumns, Draft, Fit, Measurements, Modes, Readout, Run, Scene, Status};

use crate::blocks::catalogue;
use crate::{assert_close, at, energy, scene};

const ROCK: &str = "kind = 'blocks', driver_stiffness = 1e7, \
    friction = { law = 'rate-state', normal = 1000, a = 0.01, b = 0.005, dc = 1e-5 }";

fn friction(scene: &Scene, t: f64) -> f64 {
    Readout::new(&at(scene, t)).value(&scene.quantity("load/normal").unwrap())
}

#[test]
fn a_sheet_whose_rows_or_columns_are_alike_moves_as_a_chain_under_every_law() {
    let rate_state =
        "{ law = 'rate-state', normal = 10, a = 0.01, b = '0.012 + 0.001*S', dc = 0.01 }";
    for (law, start, method, tolerance) in [
        ("'coulomb'", "position = '0.04*sin(S*S) - 0.6'", "rk4", 1e-6),
        (
            "'weakening'",
            "position = '0.04*sin(S*S) - 0.6'",
            "dop853",
            1e-6,
        ),
        (
            "'coulomb'",
            "position = '0.04*sin(S*S) - 0.6'",
            "leapfrog",
            1e-9,
        ),
        (rate_state, "velocity = 0.06", "radau5", 1e-6),
    ] {
        let run = |count: &str, along: &str| {
            let keys = format!(
                "kind = 'blocks', count = {count}, driver_speed = 0.05, {start}, friction = {law}"
            );
            let settings = [("solver.method", method), ("solver.dt", "0.02")];
            at(&scene(&keys.replace('S', along), &settings), 12.0)
        };
        let (chain, wide, tall) = (run("20", "x"), run("[20, 7]", "x"), run("[3, 20]", "y"));
        assert!(chain.position()[5] - at(chain.scene(), 0.0).position()[5] > 0.1);
        assert_close(
            wide.position(),
            (0..140).map(|block| chain.position()[block % 20]),
            tolerance,
        );
        assert_close(
            tall.position(),
            (0..60).map(|block| chain.position()[block / 3]),
            tolerance,
        );
        assert_close(&[energy(&tall) / energy(&chain)], [3.0], 1e-5);
    }
}

#[test]
fn a_crowded_rupture_of_a_sheet_keeps_the_order_of_its_method() {
    let keys =
        "kind = 'blocks', count = [14, 14], driver_speed = 1e-3, position = -0.95, jitter = 0.01";
    let end = |settings: &[(&str, &str)]| at(&scene(keys, settings), 25.0);
    let exact = end(&[("solver.method", "dop853"), ("solver.rtol", "1e-11")]);
    assert!(exact.position().iter().all(|&x| x > -0.9));
    let errors = ["0.08", "0.04", "0.02"].map(|dt| {
        let own = end(&[("solver.dt", dt)]);
        let gaps = own.position().iter().zip(exact.position());
        gaps.fold(0.0, |most, (a, b)| (a - b).abs().max(most))
    });
    assert!(
        errors[0] > 100.0 * errors[2] && errors[2] < 1e-5,
        "{errors:?}"
    );
}

#[test]
fn a_sheets_catalogue_has_each_place_and_area_and_its_moments_add_up_to_the_slip() {
    for method in ["rk4", "leapfrog"] {
        let keys =
            "kind = 'blocks', count = [9, 6], spacing = 100, driver_speed = 1e-6, jitter = 0.1";
        let own = scene(keys, &[("solver.method", method), ("run.duration", "3e6")]);
        let (quakes, _) = catalogue(&own);
        let slip = |t: f64| at(&own, t).position().iter().sum::<f64>();
        assert_close(
            &[quakes.iter().map(|quake| quake.moment).sum()],
            [slip(3e6) - slip(0.0)],
            1e-9,
        );
        assert!(
            quakes.iter().any(|quake| quake.blocks > 9)
                && quakes.iter().all(|quake| quake.blocks <= 54)
        );
        for quake in quakes {
            let place =
                [quake.first_block % 9, quake.first_block / 9].map(|own| 100.0 * own as f64);
            assert_eq!(
                (quake.place, quake.area),
                (place, 1e4 * quake.blocks as f64)
            );
        }
    }
}

#[test]
fn a_block_slips_where_a_driver_that_pauses_and_turns_round_has_gone_far_enough() {
    for (method, tolerance) in [("rk4", 1e-4), ("dop853", 1e-4), ("leapfrog", 1e-2)] {
        let keys = "kind = 'blocks', driver_speed = 'if(t < 5e5, 1e-6, if(t < 1e9, 0, if(t < 1e9 + 6e5, 1e-6, -1e-6)))'";
        let (quakes, _) = catalogue(&scene(
            keys,
            &[("solver.method", method), ("run.duration", "1e9 + 2e6")],
        ));
        // It slips by 0.8 with the driver at 1, and back once that has returned to -0.2.
        assert_close(
            &Vec::from_iter(quakes.iter().map(|quake| quake.moment)),
            [0.8, -0.8],
            tolerance,
        );
        assert_close(
            &[quakes[0].start - 1e9, quakes[1].start - 1e9],
            [5e5, 1.9e6],
            1e6 * tolerance,
        );
    }
    let shaken = scene(
        "kind = 'blocks', driver_speed = '0.002*cos(t/1000)'",
        &[("run.duration", "1000")],
    );
    assert_close(&[catalogue(&shaken).0[0].start], [1000.0 * PI / 6.0], 1e-6);
}

#[test]
fn a_driver_without_a_value_ends_the_run_with_its_name() {
    for keys in ["kind = 'blocks'", ROCK] {
        let mut run = Run::new(&scene(keys, &[("model.driver_speed", "1e-6*sqrt(7 - t)")]));
        assert_eq!(run.finish(), Status::Failed);
        let message = run.failure().unwrap().to_string();
        assert!(
            message.contains("model.driver_speed has no value after t = 7 s"),
            "{message}"
        );
    }
}

#[test]
fn a_velocity_step_gives_a_then_a_minus_b_and_a_hold_heals_by_b() {
    let stepped = scene(
        ROCK,
        &[
            ("model.driver_speed", "if(t < 100, 1e-6, 1e-5)"),
            ("model.driver_stiffness", "1e12"),
        ],
    );
    let expected = [0.0, 0.01, 0.005].map(|effect| 0.6 + effect * LN_10);
    assert_close(
        &[50.0, 100.0002, 200.0].map(|t| friction(&stepped, t)),
        expected,
        1e-5,
    );
    // After a long hold, the peak rises by b for each factor e of its length.
    let peak = |hold: f64| {
        let speed = format!("if(t > 10 and t < 10 + {hold}, 0, 1e-6)");
        let own = scene(
            ROCK,
            &[
                ("model.driver_speed", &speed),
                ("model.driver_stiffness", "1e11"),
            ],
        );
        let (mut simulation, load) = (at(&own, 10.0 + hold), own.quantity("load/normal").unwrap());
        let mut after = |k: u32| {
            simulation
                .advance_to(10.0 + hold + 1e-4 * f64::from(k))
                .unwrap();
            Readout::new(&simulation).value(&load)
        };
        (0..200).map(&mut after).fold(0.0, f64::max)
    };
    assert_close(&[peak(1e6) - peak(1e5)], [0.005 * LN_10], 2e-5);
}

#[test]
fn a_record_of_steps_gives_a_b_and_dc_from_a_poor_guess() {
    let text = format!("model = {{ {ROCK}, driver_speed = 'if(t < 10 or t > 20, 1e-6, 1e-5)' }}");
    let (mut draft, truth) = (Draft::parse(&text).unwrap(), Scene::parse(&text).unwrap());
    let rows = (0..60).map(|t| format!("{t},{}\n", friction(&truth, f64::from(t))));
    let columns = DataColumns {
        time: "t",
        matches: &[("load/normal", "mu")],
        trial: None,
    };
    let data = Measurements::parse(
        "record",
        &format!("t,mu\n{}", String::from_iter(rows)),
        &columns,
    )
    .unwrap();
    let keys = ["model.friction.a", "model.friction.b", "model.friction.dc"];
    (keys.iter().zip([0.02, 0.015, 5e-5]))
        .for_each(|(key, guess)| draft.set_number(key, guess).unwrap());
    let fit = Fit::new(&draft, &data, &keys, None, &()).unwrap();
    let found = fit
        .estimates()
        .iter()
        .zip([0.01, 0.005, 1e-5])
        .map(|(own, truth)| own.value / truth);
    assert_close(&Vec::from_iter(found), [1.0; 3], 1e-3);
}

#[test]
fn uneven_friction_starts_in_steady_sliding_and_only_a_wide_weakening_patch_is_unstable() {
    for (count, radius, is_stable) in [
        ("40", 1, true),
        ("40", 8, false),
        ("[9, 9]", 1, true),
        ("[9, 9]", 9, false),
    ] {
        let middle = if count == "40" {
            "abs(x - 20)"
        } else {
            "hypot(x - 4, y - 4)"
        };
        let own = scene(
            &format!(
                "kind = 'blocks', count = {count}, driver_stiffness = 2, coupling = 20, driver_speed = 0.002, friction = {{ \
                 law = 'rate-state', normal = '10 + x/10', a = 0.01, b = 'if({middle} < {radius}, 0.02, 0.005)', dc = 0.005 }}"
            ),
            &[],
        );
        let later = at(&own, 1.0);
        assert_close(later.velocity(), vec![0.002; later.velocity().len()], 1e-10);
        assert_eq!(
            Modes::new(&own, Some(200), &()).unwrap().is_stable(),
            is_stable,
            "{count}, {radius}"
        );
    }
}
