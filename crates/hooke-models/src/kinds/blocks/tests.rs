//! The leapfrog kernel against the plain scheme.

use hooke_ode::engine::StepRequest;

use super::*;
use crate::kinds::read_for_test;

/// The scheme as it is usually written, over every block at every step.
fn plain_leapfrog(blocks: &Blocks, friction: &Sticking, h: f64, steps: usize) -> Vec<f64> {
    let (springs, (x, w)) = (
        &*blocks.springs,
        blocks.start.split_at(blocks.springs.count()),
    );
    let (mut x, mut w) = (x.to_vec(), w.to_vec());
    for step in 0..steps {
        for (block, w) in w.iter_mut().enumerate() {
            let pull = springs.pull(block, springs.driver(step as f64 * h), |i| x[i]);
            let drag = friction.sliding[block].copysign(if *w == 0.0 { pull } else { *w });
            let new =
                *w + if step == 0 { h / 2.0 } else { h } * (pull - drag) / springs.masses[block];
            *w = if friction.margin(block, pull) < 0.0 || new * *w > 0.0 {
                new
            } else {
                0.0
            };
        }
        x.iter_mut().zip(&w).for_each(|(x, w)| *x += h * w);
    }
    x
}

#[test]
fn the_leapfrog_kernel_is_the_plain_scheme_on_every_instruction_set() {
    // The first block never stops, so no wait is jumped, and the rest stick, sleep and wake.
    for (counts, ends, mass) in [
        (&[3][..], "free", 1.0),
        (&[16], "periodic", 2.0),
        (&[150], "free", 1.0),
        (&[77], "periodic", 0.5),
        (&[37, 6], "free", 1.0),
        (&[32, 5], "periodic", 2.0),
        (&[2, 9], "periodic", 1.0),
    ] {
        let count: usize = counts.iter().product();
        let list = |place: usize, odd: f64, usual: f64| {
            (0..count)
                .map(|block| if block == place { odd } else { usual })
                .collect::<Vec<_>>()
        };
        let (masses, velocities, holding, sliding) = (
            list(2, mass, 1.0),
            list(0, 1.0, 0.0),
            list(0, 0.0, 1.0),
            list(0, 0.0, 0.6),
        );
        let friction =
            format!("{{ law = 'coulomb', static = {holding:?}, dynamic = {sliding:?} }}");
        let row = format!(
            "count = [{}, {}], ends = '{ends}', mass = {masses:?}, velocity = {velocities:?}",
            counts[0],
            count / counts[0]
        );
        let blocks = &read_for_test(
            &format!("{row}, jitter = 0.15, driver_speed = 0.05, friction = {friction}"),
            keys::read,
        );
        let settings = Settings {
            dt: 0.01,
            ..Settings::new(Method::Leapfrog)
        };
        let Friction::Sticking(friction) = &blocks.friction else {
            unreachable!()
        };
        let expected = plain_leapfrog(blocks, friction, 0.01, 3000);
        assert!(expected[count - 1] > 0.5);
        for level in hooke_simd::every_level() {
            let (mut stepper, mut state) = (
                blocks.stick_slip(level, friction, &settings, 0.0, &blocks.start),
                blocks.start.clone(),
            );
            stepper
                .advance(StepRequest {
                    until: 30.0,
                    end: 30.0,
                    max_steps: u64::MAX,
                })
                .unwrap();
            stepper.read(30.0, &mut state);
            assert!(
                state
                    .iter()
                    .zip(&expected)
                    .all(|(a, b)| (a - b).abs() < 1e-9),
                "{count} blocks on {level:?}"
            );
        }
    }
}
