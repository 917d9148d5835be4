//! Large and awkward problems, whose work must stay in proportion and whose answers must stay
//! right.

use hooke::{Draft, Ensemble, Moment, Run, Scene, Simulation};

use crate::{assert_close, at, scene};

const BUSY: &str = "kind = 'blocks', jitter = 0.5, driver_speed = 0.5";

#[test]
fn crowded_steps_move_the_blocks_as_steps_of_one_switch_do() {
    for (friction, ends) in [("coulomb", "free"), ("weakening", "periodic")] {
        let keys = [
            ("model.count", "400"),
            ("model.friction", friction),
            ("model.ends", ends),
        ];
        let under = |solver| {
            let mut run =
                Simulation::new(&scene(BUSY, &[&keys[..], &[("solver", solver)]].concat()));
            run.take_earthquakes();
            run.advance_to(7.013).unwrap();
            let moments = run
                .take_earthquakes()
                .iter()
                .filter(|q| q.start + q.duration < 6.5)
                .map(|q| q.moment)
                .collect::<Vec<_>>();
            (run.state().to_vec(), moments)
        };
        // Such short steps are never crowded.
        let (state, moments) = under("{ dt = 2e-4 }");
        for (solver, tolerance) in [
            ("{ dt = 0.04 }", 2e-5),
            ("{ method = 'dop853', rtol = 1e-11 }", 1e-8),
        ] {
            let crowded = under(solver);
            assert_close(&crowded.0, state.iter().copied(), tolerance);
            assert_close(&crowded.1, moments.iter().copied(), 10.0 * tolerance);
        }
    }
}

#[test]
fn busy_blocks_take_no_more_steps_for_being_more() {
    for jitter in ["0.5", "1e-4"] {
        let keys = [
            ("model.count", "4000"),
            ("model.jitter", jitter),
            ("solver.dt", "0.02"),
        ];
        let mut simulation = at(&scene(BUSY, &keys), 2.5);
        let snapshot = simulation.save();
        let ends = [0, 1].map(|_| {
            simulation = Simulation::restore(&snapshot);
            simulation.advance_to(6.0).unwrap();
            simulation.state().to_vec()
        });
        assert!(
            ends[0] == ends[1] && simulation.stats().steps < 600,
            "{:?}",
            simulation.stats()
        );
    }
}

#[test]
fn a_speed_that_dips_through_zero_within_a_step_sticks() {
    // Sliding on, its speed would be 0.1 + 0.100001·cos t, which is negative for only 0.009 s.
    let model = "kind = 'blocks', driver_speed = 0.1, position = -0.6, velocity = 0.200001";
    for solver in ["{ dt = 0.03 }", "{ method = 'dop853' }"] {
        let simulation = at(&scene(model, &[("solver", solver)]), 4.0);
        assert_eq!(simulation.velocity(), [0.0], "{solver}");
    }
}

#[test]
fn a_thousand_thresholds_all_fire_in_order() {
    let events =
        (0..1000).map(|i| format!("{{ when = 'x - {}' }}", (i * 7919 % 1000) as f64 / 1000.0));
    let events = events.chain(["{ when = 't - 0.7505', set = { x = 'x - 0.1' } }".to_owned()]);
    let list = format!("[{}]", events.skip(1).collect::<Vec<_>>().join(", "));
    let model = "kind = 'ode', start = { x = 0 }, rates = { x = '1' }";
    let (mut run, mut times) = (
        Run::new(&scene(model, &[("event", &list), ("run.duration", "2")])),
        Vec::new(),
    );
    while let Some(moment) = run.advance() {
        times.extend(matches!(moment, Moment::Event(_)).then(|| run.simulation().time()));
    }
    // The `set` carries a hundred of them back across zero.
    let expected = (1..=750)
        .map(f64::from)
        .chain([750.5; 101])
        .chain((751..1100).map(f64::from));
    assert_close(&times, expected.map(|t| t / 1000.0), 1e-12);
}

#[test]
fn an_implicit_method_is_right_on_a_network_joined_at_random() {
    let count = 400;
    let place = |i: usize| format!("{{ position = [{}, {}, {}] }}", i % 7, i / 7 % 7, i / 49);
    let link = |k: usize| {
        let (a, b) = (
            k % count,
            (k % count + 1 + k * k * 7919 % (count - 1)) % count,
        );
        format!("{{ between = [{a}, {b}], stiffness = 30, length = 3 }}")
    };
    let model = format!(
        "kind = 'springs', particle = [{}], link = [{}]",
        (0..count).map(place).collect::<Vec<_>>().join(", "),
        (0..3 * count).map(link).collect::<Vec<_>>().join(", ")
    );
    let right = at(&scene(&model, &[]), 0.05);
    let error = |solver| {
        let ours = at(&scene(&model, &[("solver", solver)]), 0.05);
        let pairs = ours.position().iter().zip(right.position());
        pairs.map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
    };
    assert!(error("{ method = 'radau5', rtol = 1e-6 }") < 1e-5);
    let ratio = error("{ method = 'implicit-midpoint', dt = 2e-3 }")
        / error("{ method = 'implicit-midpoint', dt = 1e-3 }");
    assert!((ratio - 4.0).abs() < 0.2, "{ratio}");
}

#[test]
fn a_sweep_of_large_members_checks_their_values_and_finds_the_largest() {
    let over = |key, from, to| {
        let mut draft = Draft::parse("model = { kind = 'cloth', particles = [50, 50] }").unwrap();
        draft.vary(key, from, to, "9").unwrap();
        Ensemble::new(&draft)
    };
    for key in ["model.mass", "model.stiffness.shear", "solver.dt"] {
        assert_eq!(over(key, "-2", "-1").unwrap_err().key(), Some(key));
    }
    assert_eq!(
        over("model.particles.1", "60", "52")
            .unwrap()
            .names()
            .count(),
        6 * 50 * 60
    );
}

#[test]
fn a_state_without_energy_beyond_rounding_is_not_warned_of() {
    let model = "kind = 'string', beads = 2, left = 'free', right = 'absorbing', start = { shape \
        = 'mode' }";
    let mut run = Run::new(&Scene::parse(&format!("model = {{ {model} }}")).unwrap());
    run.finish();
    assert_eq!(run.simulation().warnings(), [""; 0]);
}
