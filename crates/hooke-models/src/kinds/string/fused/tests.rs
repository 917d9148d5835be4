//! Every kernel, on every instruction set that the machine has, against the plain path.

use hooke_ode::ErrorKind;
use hooke_ode::engine::{StepRequest, Stepper, SystemStepper, within};
use hooke_simd::every_level;

use super::*;
use crate::kinds::state_at;
use crate::kinds::string::end::End;

const SINE: End = End::Sine {
    amplitude: 0.3,
    frequency: 0.17,
};
const PULSE: End = End::Pulse {
    amplitude: -0.4,
    width: 1.3,
};

fn chain(beads: usize, ends: [End; 2], is_ideal: bool) -> Chain {
    let (gravity, damping) = if is_ideal { (0.0, 0.0) } else { (0.7, 0.3) };
    Chain {
        beads,
        stiffness: 4.0,
        gravity,
        damping,
        ends,
        ..Chain::default()
    }
}

/// With the features whose bits are set: an uneven density, bending, and nonlinear links.
fn real(chain: Chain, features: usize) -> Chain {
    let has = |bit: usize| f64::from(features >> bit & 1 == 1);
    let shares = (0..chain.beads).map(|bead| 1.5 + (bead as f64).sin());
    Chain {
        shares: (features & 1 == 1).then(|| shares.collect()),
        bending: 0.4 * has(1),
        alpha: 0.1 * has(2),
        beta: 0.05 * has(2),
        ..chain
    }
}

fn rough(beads: usize) -> Vec<f64> {
    (0..2 * beads).map(|i| ((i * i + 1) as f64).sin()).collect()
}

fn settings(method: Method, dt: f64) -> Settings {
    Settings {
        dt,
        bound: 1e30,
        ..Settings::new(method)
    }
}

fn fused_methods() -> impl Iterator<Item = Method> {
    Method::ALL
        .iter()
        .copied()
        .filter(|&method| Formula::of(method).is_some())
}

#[test]
fn every_kernel_agrees_with_the_plain_path() {
    use End::*;
    let all_ends = [
        [Fixed, Fixed],
        [SINE, Free],
        [Absorbing, PULSE],
        [Free, Absorbing],
        [PULSE, SINE],
        [Absorbing; 2],
    ];
    let sizes = [
        1, 2, 3, 4, 7, 9, 11, 16, 17, 21, 25, 40, 41, 43, 64, 65, 257, 2304, 2305, 4100,
    ];
    assert_eq!(fused_methods().count(), 9);
    for (size, beads) in sizes.into_iter().enumerate() {
        for (variety, ends) in all_ends.into_iter().enumerate() {
            let features = 1 + (size + 3 * variety) % 7;
            let of_real = fused_methods().filter(|&method| formula(method, false).is_some());
            let plain = fused_methods().map(|method| (method, 0));
            for (method, features) in plain.chain(of_real.map(|method| (method, features))) {
                let chain = real(chain(beads, ends, (size + variety) % 3 == 0), features);
                let backward = (size + variety) % 4 == 1 && !ends.contains(&Absorbing);
                let settings = Settings {
                    backward,
                    ..settings(method, 0.02)
                };
                // Between steps, past the longest pass of a tile, and after a shortened last step.
                let times = [0.111, 2.9, 3.005].map(|elapsed| 0.2 + settings.direction() * elapsed);
                let mut plain = SystemStepper::new(chain.clone(), &settings, 0.2, &rough(beads));
                let expected = times.map(|t| state_at(&mut plain, t, times[2]));
                for level in every_level() {
                    let mut fused = stepper(level, &chain, &settings, 0.2, &rough(beads)).unwrap();
                    for (t, expected) in times.into_iter().zip(&expected) {
                        let state = state_at(&mut fused, t, times[2]);
                        let is_close = state
                            .iter()
                            .zip(expected)
                            .all(|(a, b)| (a - b).abs() < 1e-12);
                        assert!(
                            is_close,
                            "{method} on {level:?} at {t}: {beads}, {ends:?}, {features}"
                        );
                    }
                    assert_eq!(fused.stats(), plain.stats(), "{method}");
                }
            }
        }
    }
}

#[test]
fn neither_passes_nor_threads_change_a_bit() {
    for (beads, end, features) in [
        (9, 130.0, 0),
        (300, 130.0, 0),
        (17_001, 15.0, 0),
        (300, 130.0, 7),
        (17_001, 7.0, 7),
    ] {
        for (method, level) in
            every_level().flat_map(|level| [(Method::Rk4, level), (Method::Leapfrog, level)])
        {
            let run = |threads: usize, interval: f64| {
                let pool = rayon::ThreadPoolBuilder::new()
                    .num_threads(threads)
                    .build()
                    .unwrap();
                let chain = real(chain(beads, [SINE, End::Absorbing], false), features);
                let mut fused =
                    stepper(level, &chain, &settings(method, 0.1), 0.0, &rough(beads)).unwrap();
                let times = (1..)
                    .map(|k| f64::from(k) * interval)
                    .take_while(|&t| t < end)
                    .chain([end]);
                pool.install(|| times.map(|t| state_at(&mut fused, t, end)).last())
            };
            assert!(
                run(1, end) == run(3, 0.77),
                "{method} on {level:?}, {beads} beads"
            );
        }
    }
}

#[test]
fn a_blow_up_stops_at_the_same_step_as_on_the_plain_path() {
    for beads in [9, 300, 5000] {
        let (chain, settings) = (
            chain(beads, [End::Fixed; 2], true),
            settings(Method::Euler, 0.1),
        );
        let request = StepRequest {
            until: 1e4,
            end: 1e4,
            max_steps: u64::MAX,
        };
        let mut plain = SystemStepper::new(chain.clone(), &settings, 0.0, &rough(beads));
        let mut fused =
            stepper(hooke_simd::level(), &chain, &settings, 0.0, &rough(beads)).unwrap();
        assert_eq!(
            [plain.advance(request), fused.advance(request)],
            [Err(ErrorKind::Diverged); 2]
        );
        assert_eq!(fused.span(), plain.span());
        let mut last = rough(beads);
        fused.read(fused.span().end, &mut last);
        assert!(within(&last, 1e30) && !within(&last, 1e29));
    }
}

#[test]
fn a_string_that_has_died_away_holds_no_subnormal_numbers() {
    let chain = Chain {
        gravity: 0.0,
        damping: 1.0,
        ..chain(9, [End::Fixed; 2], true)
    };
    let mut fused = stepper(
        hooke_simd::level(),
        &chain,
        &settings(Method::Rk4, 0.1),
        0.0,
        &rough(9),
    )
    .unwrap();
    assert_eq!(state_at(&mut fused, 1450.0, 1450.0), [0.0; 18]);
}
