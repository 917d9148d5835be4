//! The kernel, on every instruction set that the machine has, against the plain path.

use hooke_ode::engine::Stepper;
use hooke_simd::every_level;

use super::*;
use crate::kinds::{read_for_test, state_at};
use crate::lattice::formula::Formula;

fn rough(keys: &str) -> Membrane {
    let start = "start = 'sin(1000*x*x + 700*y)', velocity = 'cos(900*x*y)'";
    let mut membrane = read_for_test(&format!("{keys}, {start}"), keys::read);
    membrane.skin.stiffness = 4.0 / (1.0 + membrane.skin.ratio);
    membrane
}

fn settings(method: Method) -> Settings {
    Settings {
        dt: 0.02,
        ..Settings::new(method)
    }
}

#[test]
fn the_kernel_agrees_with_the_plain_path() {
    let fused = Method::ALL
        .iter()
        .copied()
        .filter(|&own| Formula::of(own).is_some());
    let few = [Method::Rk4, Method::Verlet];
    for (keys, methods) in [
        ("beads = 1", few.to_vec()),
        ("beads = [8, 3], damping = 0.3", fused.clone().collect()),
        ("beads = [1, 9], size = [1, 2]", few.to_vec()),
        ("beads = 2, shape = 'circle'", few.to_vec()),
        (
            "beads = [21, 30], shape = 'circle', damping = 0.3",
            fused.collect(),
        ),
        ("beads = [531, 7], shape = 'circle'", few.to_vec()),
        ("beads = [1100, 2]", few.to_vec()),
        ("beads = [9, 270], shape = 'circle'", few.to_vec()),
    ] {
        let membrane = rough(keys);
        for settings in methods.into_iter().map(settings) {
            // Between steps, past the longest pass, and after a shortened last step.
            let (times, start) = ([0.111, 1.5, 1.605], membrane.start());
            let mut plain = SystemStepper::new(membrane.skin.clone(), &settings, 0.0, &start);
            let expected = times.map(|t| state_at(&mut plain, t, times[2]));
            for level in every_level() {
                let mut fused =
                    kernel::stepper(level, &membrane.skin, &settings, 0.0, &start).unwrap();
                for (t, expected) in times.into_iter().zip(&expected) {
                    let state = state_at(&mut fused, t, times[2]);
                    let is_close = state
                        .iter()
                        .zip(expected)
                        .all(|(a, b)| (a - b).abs() < 1e-12);
                    assert!(is_close, "{} on {level:?} at {t}: {keys}", settings.method);
                }
                assert_eq!(fused.stats(), plain.stats());
            }
        }
    }
}

#[test]
fn neither_passes_nor_threads_change_a_bit() {
    for keys in [
        "beads = [20, 400], shape = 'circle', damping = 0.1",
        "beads = [600, 5]",
    ] {
        for settings in [Method::Rk4, Method::Leapfrog].map(settings) {
            let run = |threads: usize, interval: f64| {
                let (membrane, end) = (rough(keys), 1.5);
                let pool = rayon::ThreadPoolBuilder::new()
                    .num_threads(threads)
                    .build()
                    .unwrap();
                let level = hooke_simd::level();
                let mut fused =
                    kernel::stepper(level, &membrane.skin, &settings, 0.0, &membrane.start())
                        .unwrap();
                let times = (1..)
                    .map(|k| f64::from(k) * interval)
                    .take_while(|&t| t < end);
                pool.install(|| {
                    times
                        .chain([end])
                        .map(|t| state_at(&mut fused, t, end))
                        .last()
                })
            };
            assert!(
                run(1, 1.5) == run(3, 0.77) && run(1, 1.5) == run(2, 0.13),
                "{}: {keys}",
                settings.method
            );
        }
    }
}
