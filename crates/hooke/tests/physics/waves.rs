//! Uneven, stiff and nonlinear strings, and membranes.

use std::f64::consts::{PI, TAU};

use hooke::{Modes, Run, Scene, Status};

use crate::{assert_close, at, energy, scene};

fn frequencies(model: &str, count: usize) -> Vec<f64> {
    let modes = Modes::new(&scene(model, &[]), Some(count), &()).unwrap();
    modes.modes().iter().map(|mode| mode.frequency).collect()
}

#[test]
fn a_stiff_strings_partials_are_stretched_and_a_bar_has_a_free_beams_tones() {
    let stretched = (1..=4)
        .map(f64::from)
        .map(|n| n / 2.0 * (1.0 + PI * PI * 1e-3 * n * n).sqrt());
    let wire = "kind = 'string', beads = 400, density = 1, bending = 1e-3";
    assert_close(&frequencies(wire, 4), stretched, 2e-4);
    // Its beads stand for a length of 1, and its first two modes do not bend.
    let bar = "kind = 'string', beads = 80, length = '81/80', density = 1, tension = 1e-6, bending = 1, left = 'free', right = 'free'";
    let tones = frequencies(bar, 4);
    let ratios = [
        tones[2] / 4.730_041_f64.powi(2),
        tones[3] / 7.853_205_f64.powi(2),
    ];
    assert_close(&ratios.map(|ratio| TAU * ratio), [1.0; 2], 2e-3);
}

#[test]
fn a_pulse_parts_at_a_join_as_the_impedances_say_and_leaves_by_an_absorbing_end() {
    let joined = scene(
        "kind = 'string', beads = 600, density = 'if(x < 0.5, 1, 4)', right = 'absorbing', \
         left = { drive = 'pulse', amplitude = 1, width = 0.2 }",
        &[],
    );
    let extreme = |heights: &[f64], sign: f64| {
        sign * heights.iter().fold(0.0, |most, y| (sign * y).max(most))
    };
    let parted = at(&joined, 0.85);
    let (left, right) = parted.position().split_at(300);
    assert_close(
        &[extreme(left, -1.0), extreme(right, 1.0)],
        [-1.0 / 3.0, 2.0 / 3.0],
        0.005,
    );
    // Eight ninths of the energy go through, and have left by then.
    assert_close(
        &[energy(&at(&joined, 1.8)) / energy(&parted)],
        [1.0 / 9.0],
        1e-3,
    );
}

#[test]
fn a_loaded_bead_has_the_tone_of_a_mass_on_a_string() {
    // With a mass M in the middle, cot(k/2) = M·k/2. Here M is 2/k.
    let k = PI / 2.0;
    let model = format!(
        "kind = 'string', beads = 199, density = '1 + {}*(abs(x - 0.5) < 1e-3)'",
        200.0 * 2.0 / k
    );
    assert_close(&frequencies(&model, 2), [k / TAU, 1.0], 1e-4);
}

#[test]
fn the_band_gap_scene_has_no_modes_between_the_edges_that_it_names() {
    let mut draft = hooke::Draft::open("band-gap").unwrap();
    draft.set("model.left", "fixed").unwrap();
    draft.set("model.right", "fixed").unwrap();
    let modes = Modes::new(&draft.check().unwrap(), Some(11), &()).unwrap();
    let [below, above] = [9, 10].map(|index| modes.modes()[index].frequency);
    assert!(
        (1.1..1.15).contains(&below) && (1.65..1.7).contains(&above),
        "{below} to {above}"
    );
}

#[test]
fn a_nonlinear_string_moves_as_the_typed_chain_does() {
    let string = scene(
        "kind = 'string', beads = 8, length = 9, density = '1 + x/9', alpha = 0.25, beta = 0.5, position = 'sin(pi*x/9)'",
        &[],
    );
    let height = |bead: usize| {
        if (1..=8).contains(&bead) {
            format!("q{bead}")
        } else {
            "0".to_owned()
        }
    };
    let link = |bead: usize| {
        let s = format!("({} - {})", height(bead + 1), height(bead));
        format!("- {s}^2/2 - 0.25*{s}^3/3 - 0.5*{s}^4/4")
    };
    let motion = (1..=8).map(|bead| format!("+ (1 + {bead}/9)*q{bead}_dot^2/2"));
    let start =
        Vec::from_iter((1..=8).map(|bead| format!("q{bead} = 'sin(pi*{bead}/9)'"))).join(", ");
    let lagrangian: String = motion.chain((0..=8).map(link)).collect();
    let typed = scene(
        &format!("kind = 'lagrangian', start = {{ {start} }}, lagrangian = '0 {lagrangian}'"),
        &[("solver.rtol", "1e-12")],
    );
    let (own, other) = (at(&string, 40.0), at(&typed, 40.0));
    assert_close(own.state(), other.state().to_vec(), 1e-6);
    assert_close(&[energy(&own)], [energy(&other)], 1e-8);
}

#[test]
fn every_feature_keeps_the_energy_and_the_stability_limit_is_the_true_one() {
    for keys in [
        "kind = 'string', beads = 30, start = 'pluck', gravity = 1, density = 'if(abs(x - 0.5) < 0.02, 0.01, 1)'",
        "kind = 'string', beads = 30, start = 'pluck', bending = 0.01, left = 'free', density = '1 + x'",
        "kind = 'membrane', beads = [9, 14], size = [1, 2], start = 'x*y*sin(40*x*y)'",
    ] {
        let usual = scene(keys, &[]);
        let change = energy(&at(&usual, 1.0)) / energy(&at(&usual, 0.0)) - 1.0;
        assert!(change.abs() < 1e-6, "{change}: {keys}");
        let limit = scene(keys, &[("solver.method", "verlet")])
            .stability_limit()
            .unwrap();
        for (share, status) in [(0.99, Status::Finished), (1.01, Status::Failed)] {
            let (dt, duration) = ((share * limit).to_string(), (2000.0 * limit).to_string());
            let own = scene(
                keys,
                &[
                    ("solver.method", "verlet"),
                    ("solver.dt", &dt),
                    ("run.duration", &duration),
                ],
            );
            assert_eq!(
                (own.warnings().len(), Run::new(&own).finish()),
                (usize::from(share > 1.0), status),
                "{keys}"
            );
        }
    }
}

#[test]
fn a_string_whose_links_give_way_says_so() {
    let mut run = Run::new(&scene(
        "kind = 'string', beads = 20, beta = -30, start = 'pluck'",
        &[],
    ));
    assert_eq!(run.finish(), Status::Failed);
    assert!(run.failure().unwrap().to_string().contains("model.beta"));
}

#[test]
fn a_rectangles_mode_swings_at_the_frequency_of_its_beads() {
    let keys = "kind = 'membrane', beads = [11, 7], size = [2, 1], tension = 3, density = 0.5, mode = [2, 3], damping = 0.4";
    let [along, across] = [(2.0, 12.0, 2.0), (3.0, 8.0, 1.0)]
        .map(|(waves, cells, side)| 2.0 * cells / side * (PI * waves / cells / 2.0).sin());
    let omega = (6.0 * (along * along + across * across) - 0.04).sqrt();
    let factor = (-0.2_f64).exp() * (omega.cos() + 0.2 / omega * omega.sin());
    for (method, tolerance) in [
        ("rk4", 1e-7),
        ("verlet", 1e-4),
        ("dop853", 1e-8),
        ("radau5", 1e-7),
    ] {
        let own = scene(keys, &[("solver.method", method)]);
        let expected = Vec::from_iter(at(&own, 0.0).position().iter().map(|z| factor * z));
        assert_close(at(&own, 1.0).position(), expected, tolerance);
    }
}

#[test]
fn a_drums_tones_come_to_bessels_zeros_at_second_order() {
    let errors = [19, 39].map(|beads| {
        let tones = frequencies(
            &format!("kind = 'membrane', shape = 'circle', size = 2, beads = {beads}"),
            6,
        );
        [(0, 2.404_826), (1, 3.831_706), (5, 5.520_078)]
            .map(|(mode, zero)| 1.0 - TAU * tones[mode] / zero)
    });
    for (coarse, fine) in errors[0].into_iter().zip(errors[1]) {
        assert!(
            fine.abs() < 3e-3 && (3.0..5.5).contains(&(coarse / fine)),
            "{errors:?}"
        );
    }
    let drum = scene(
        "kind = 'membrane', shape = 'circle', size = 2, beads = 39, mode = [1, 2]",
        &[],
    );
    let turned = Vec::from_iter(at(&drum, 0.0).position().iter().map(|z| -z));
    assert_close(at(&drum, PI / 7.015_587).position(), turned, 0.002);
}

#[test]
fn a_wrong_key_of_a_string_or_a_membrane_is_named() {
    for (keys, words) in [
        (
            "kind = 'string', density = '0.5 - x'",
            "model.density must be a number above 0, but is -0.0049",
        ),
        ("kind = 'string', density = 'y'", "only `x`, `pi` and `deg`"),
        (
            "kind = 'string', beads = 3, density = [1, 2]",
            "model.beads calls for 3",
        ),
        ("kind = 'membrane', beads = 20000", "20000 × 20000 beads"),
        (
            "kind = 'membrane', beads = [2, 3, 4]",
            "must have 2 numbers",
        ),
        (
            "kind = 'membrane', shape = 'circle', size = [1, 2]",
            "its diameter",
        ),
        ("kind = 'membrane', mode = [0, 1]", "counts from [1, 1]"),
        (
            "kind = 'membrane', start = 'sqrt(0.5 - x)'",
            "at x = 0.507692, y = 0.0153846",
        ),
    ] {
        let message = Scene::parse(&format!("model = {{ {keys} }}"))
            .unwrap_err()
            .to_string();
        assert!(message.contains(words), "{message}");
    }
}
