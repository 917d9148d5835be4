//! The instruments against known values.

use std::f64::consts::{PI, TAU};

use hooke::internal::{self, Stopwatch, Theory};
use hooke::picture::Frame;
use hooke::{AnalysisError, Lyapunov, Poincare, Scene, Simulation, Spectrum};

use crate::{assert_close, at, scene};

fn exponent(scene: &Scene, duration: f64) -> f64 {
    let mut lyapunov = Lyapunov::new(&Simulation::new(scene)).unwrap();
    lyapunov.advance_to(duration).unwrap();
    lyapunov.exponent().unwrap()
}

#[test]
fn a_spectrum_finds_each_tone_between_its_lines_and_no_side_lobe() {
    let tones = [(3.137, 2.0), (11.05, 0.3), (4.02, 0.05), (27.777, 0.001)];
    let signal = |k: u32| {
        tones
            .iter()
            .map(|(f, a)| a * (TAU * f * f64::from(k) / 100.0 + f).sin())
            .sum::<f64>()
            + 40.0
    };
    let spectrum =
        Spectrum::from_samples(&(0..1237).map(signal).collect::<Vec<_>>(), 0.01).unwrap();
    assert_eq!(
        spectrum.peaks().len(),
        tones.len(),
        "{:?}",
        spectrum.peaks()
    );
    for (peak, (frequency, amplitude)) in spectrum.peaks().iter().zip(tones) {
        assert_close(
            &[peak.frequency, peak.amplitude / amplitude],
            [frequency, 1.0],
            0.01,
        );
    }
    assert!(
        Spectrum::from_samples(&[0.1; 100], 1.0)
            .unwrap()
            .peaks()
            .is_empty()
    );
    assert!(
        Spectrum::from_samples(&[f64::NAN; 100], 1.0).is_err()
            && Spectrum::from_samples(&[1.0], 1.0).is_err()
    );
}

#[test]
fn a_strings_spectrum_has_its_harmonics_with_every_kind_of_end() {
    for ends in ["", ", right = 'free'", ", left = 'free', right = 'free'"] {
        let scene = scene(
            &format!("kind = 'string', beads = 12{ends}"),
            &[("model.position.1", "0.1"), ("run.duration", "30")],
        );
        let Some(Theory::Harmonics(harmonics)) = internal::theory(&scene) else {
            panic!()
        };
        let peaks = Spectrum::of(&scene, "y0").unwrap().peaks().to_vec();
        for [frequency, ideal] in &harmonics[..2] {
            assert!(
                peaks
                    .iter()
                    .any(|peak| (peak.frequency - frequency).abs() < 1e-3),
                "{ends}: {frequency} in {peaks:?}"
            );
            assert!((ideal / frequency - 1.0).abs() < 0.08);
        }
    }
}

#[test]
fn lyapunov_exponents_have_their_known_values() {
    assert_close(
        &[exponent(&Scene::open("lorenz").unwrap(), 3000.0)],
        [0.9056],
        0.015,
    );
    for method in ["dop853", "verlet", "radau5"] {
        let damped = scene(
            "kind = 'pendulum', angles = [0.1], damping = 0.4",
            &[("solver.method", method)],
        );
        assert_close(&[exponent(&damped, 300.0)], [-0.2], 0.005);
    }
    assert_close(
        &[exponent(&Scene::open("large-swing").unwrap(), 2000.0)],
        [0.0],
        0.005,
    );
    let saddle = scene(
        "kind = 'ode', start = { x = 0, y = 0 }, rates = { x = '-300*x', y = '70*y' }",
        &[],
    );
    assert_close(&[exponent(&saddle, 10.0)], [70.0], 0.01);
    let hanging = "kind = 'springs', damping = 1, particle = [{ position = [0, 0, 0], \
        pinned = true }, { position = [0, -1, 0] }], link = [{ between = [0, 1], \
        stiffness = 50 }]";
    assert_close(&[exponent(&scene(hanging, &[]), 200.0)], [-0.5], 0.02);
}

#[test]
fn an_exponent_holds_when_the_state_outgrows_its_start() {
    for method in ["dop853", "rk4"] {
        let growth = scene(
            "kind = 'ode', start.x = 1, rates.x = '2*x'",
            &[("solver.method", method), ("solver.dt", "0.01")],
        );
        assert_close(&[exponent(&growth, 100.0)], [2.0], 1e-5);
    }
    let mut nudged = hooke::Draft::open("lorenz").unwrap();
    nudged
        .set("model.start", "{ x = 1e-9, y = 0, z = 0 }")
        .unwrap();
    assert_close(
        &[exponent(&nudged.check().unwrap(), 1000.0)],
        [0.9056],
        0.03,
    );
}

#[test]
fn a_typed_oscillator_has_one_peak_however_fast_it_is_and_however_coarse_its_samples() {
    let of = |frequency: f64, sample: &[(&str, &str)]| {
        let model = format!(
            "kind = 'ode', start = {{ x = 1, v = 0 }}, rates = {{ x = 'v', \
             v = '-(2*pi*{frequency})^2*x' }}"
        );
        Spectrum::of(
            &scene(&model, &[&[("solver.rtol", "1e-7")], sample].concat()),
            "x",
        )
        .unwrap()
    };
    for frequency in [1.0, 1.05, 50.0, 2000.0] {
        let spectrum = of(frequency, &[]);
        assert_close(
            &spectrum
                .peaks()
                .iter()
                .map(|peak| peak.frequency)
                .collect::<Vec<_>>(),
            [frequency],
            1e-3,
        );
        assert!(spectrum.warnings().is_empty());
    }
    for sample in ["0.013", "0.008"] {
        let spectrum = of(50.0, &[("run.sample", sample)]);
        assert!(spectrum.warnings().is_empty() && spectrum.peaks().len() == 1);
        assert_close(&[spectrum.peaks()[0].frequency], [50.0], 1e-3);
    }
}

#[test]
fn a_motion_with_jumps_has_no_exponent() {
    for (name, why) in [
        ("one-block", "stick"),
        ("drape", "collide"),
        ("bouncing-ball", "event"),
    ] {
        let refusal = Lyapunov::new(&Simulation::new(&Scene::open(name).unwrap())).err();
        assert!(matches!(refusal, Some(AnalysisError::Refused(text)) if text.contains(why)));
    }
}

#[test]
fn the_section_of_two_oscillators_turns_by_the_ratio_of_their_frequencies() {
    let model = "kind = 'lagrangian', start = { x = [0, 1], y = 1 }, \
        lagrangian = '(x_dot^2 + y_dot^2 - x^2 - 2*y^2)/2'";
    let mut section = Poincare::new(
        &Simulation::new(&scene(model, &[])),
        "x",
        ["y", "y_dot/sqrt(2)"],
    )
    .unwrap();
    section.advance_to(20.5 * TAU).unwrap();
    let turn = |k: u32| f64::from(k) * TAU * 2.0_f64.sqrt();
    assert_close(
        section.points().as_flattened(),
        (1..=20).flat_map(|k| [turn(k).cos(), -turn(k).sin()]),
        1e-6,
    );
}

#[test]
fn a_pendulums_measured_period_is_the_exact_one_when_it_swings_and_when_it_whirls() {
    for start in [[0.01, 0.0], [170.0_f64.to_radians(), 0.0], [1.0, -7.0]] {
        let scene = scene(
            &format!(
                "kind = 'pendulum', angles = [{}], velocities = {}",
                start[0], start[1]
            ),
            &[],
        );
        let (Some(Theory::Pendulum(swing)), mut stopwatch) =
            (internal::theory(&scene), Stopwatch::default())
        else {
            panic!()
        };
        let mut simulation = Simulation::new(&scene);
        for t in (0..2400).map(|k| f64::from(k) / 240.0) {
            simulation.advance_to(t).unwrap();
            stopwatch.record(t, simulation.state()[0]);
        }
        assert_close(
            &[stopwatch.period.unwrap()],
            [swing.exact_period(start)],
            1e-6,
        );
        // 4K(sin 85°).
        assert_close(
            &[swing.exact_period([170.0_f64.to_radians(), 0.0]) * swing.omega],
            [4.0 * 3.831_742],
            1e-5,
        );
    }
}

#[test]
fn the_ghost_is_the_motion_of_a_small_swing_under_any_damping() {
    for damping in [0.0, 1.0, 2.0 * 9.81_f64.sqrt(), 20.0] {
        let scene = scene(
            &format!("kind = 'pendulum', angles = [1e-4], velocities = 3e-4, damping = {damping}"),
            &[],
        );
        let Some(Theory::Pendulum(swing)) = internal::theory(&scene) else {
            panic!()
        };
        assert_close(
            at(&scene, 1.3).position(),
            [swing.small_angle_motion([1e-4, 3e-4], 1.3)],
            1e-11,
        );
    }
}

#[test]
fn one_block_runs_round_its_closed_form_cycle() {
    let scene = scene(
        "kind = 'blocks', mass = 2, driver_stiffness = 3, driver_speed = 0.2",
        &[],
    );
    let (Some(Theory::Block(cycle)), mut simulation) =
        (internal::theory(&scene), Simulation::endless(&scene))
    else {
        panic!()
    };
    simulation.take_earthquakes();
    simulation.advance_to(30.0).unwrap();
    let [.., a, b] = simulation.take_earthquakes()[..] else {
        panic!()
    };
    assert_close(
        &[b.start - a.start, b.duration, b.moment],
        [cycle.period(), cycle.slip_duration(), cycle.slip()],
        1e-6,
    );
    let midway = at(&scene, b.start + 0.3 * b.duration);
    assert_close(
        &[midway.driver_force().unwrap(), midway.velocity()[0]],
        cycle.points()[30],
        1e-6,
    );
}

#[test]
fn arrows_are_the_velocity_and_the_net_force() {
    let bob = Simulation::new(&scene(
        "kind = 'pendulum', angles = ['90 deg'], velocities = 2, lengths = 0.5, masses = 3",
        &[],
    ));
    let arrow = bob.arrows(Frame::default())[0];
    assert_close(&arrow.velocity, [0.0, 1.0, 0.0], 1e-3);
    assert_close(&arrow.force, [-3.0 * 2.0, -3.0 * 9.81, 0.0], 0.1);
    let falling = Simulation::new(&scene(
        "kind = 'cloth', particles = 4, mass = 16, pins = 'none'",
        &[],
    ));
    assert_close(
        &falling.arrows(Frame::default())[5].force,
        [0.0, -9.81, 0.0],
        1e-6,
    );
    let typed = Simulation::new(&scene(
        "kind = 'ode', start = { x = 1, y = 0 }, rates = { x = '-pi*y', y = 'pi*x' }",
        &[],
    ));
    let arrow = typed.arrows(Frame::default())[0];
    assert_close(
        &[arrow.velocity, arrow.force].concat(),
        [0.0, PI, 0.0, -PI * PI, 0.0, 0.0],
        0.01,
    );
}

#[test]
fn a_typed_run_that_stops_long_before_its_end_still_has_a_spectrum() {
    let model = "kind = 'ode', start = { x = 1, v = 0 }, rates = { x = 'v', v = '-(2*pi)^2*x' }";
    let scene = scene(
        model,
        &[
            ("run.duration", "1e6"),
            ("event", "[{ when = 't - 20', stop = true }]"),
        ],
    );
    assert_close(
        &[Spectrum::of(&scene, "x").unwrap().peaks()[0].frequency],
        [1.0],
        1e-3,
    );
}
