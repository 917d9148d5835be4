//! A restored simulation goes on to the same bits, under every method on every model, and so in
//! every kernel.

use hooke::{Draft, Simulation, Stats};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::work::{MODELS, under_every_method};

/// A crumpling cloth, whose list of near pairs changes often.
const CRUMPLING: &str = "kind = 'cloth', particles = [5, 12], size = [0.2, 0.5], upright = true, \
    pins = 'none', origin = [0, 0.51, 0], self_collision = true, wind = [0, 0, 2], \
    stiffness = { structural = 20, shear = 1, bend = 0.01 }, obstacle = [{ shape = 'floor' }]";

fn bits_at(simulation: &mut Simulation, t: f64) -> (u64, Vec<u64>, Stats) {
    simulation.advance_to(t).unwrap();
    let numbers = simulation
        .state()
        .iter()
        .copied()
        .chain(simulation.measures());
    (
        simulation.time().to_bits(),
        numbers.map(f64::to_bits).collect(),
        simulation.stats(),
    )
}

/// It looks within the step that was saved too, and again from a second restoring of the same
/// snapshot.
fn assert_goes_on(draft: &Draft, saved_at: f64) {
    let scene = draft.check().unwrap();
    let (mut original, end) = (Simulation::new(&scene), scene.end_time());
    original.advance_to(saved_at * end).unwrap();
    let snapshot = original.save();
    let times = [saved_at, saved_at + 1e-4, (saved_at + 1.0) / 2.0, 1.0].map(|share| share * end);
    let expected = times.map(|t| bits_at(&mut original, t));
    let mut restored = Simulation::restore(&Simulation::restore(&snapshot.clone()).save());
    assert!(
        times.map(|t| bits_at(&mut restored, t)) == expected,
        "{}",
        draft.to_toml().unwrap()
    );
}

#[test]
fn a_pull_and_a_sheet_in_bands_are_restored() {
    let large = "kind = 'cloth', particles = 112, wind = [0, 0, 2]";
    let large = Draft::parse(&format!("model = {{ {large} }}\nrun.duration = 0.01")).unwrap();
    for draft in under_every_method(CRUMPLING, 0.1)
        .into_iter()
        .chain([large])
    {
        let scene = draft.check().unwrap();
        let (mut original, end) = (Simulation::new(&scene), scene.end_time());
        original.pull(Some((7, [1.0, 1.0, 1.0])));
        original.advance_to(end / 2.0).unwrap();
        let mut restored = Simulation::restore(&original.save());
        assert!(
            bits_at(&mut restored, end) == bits_at(&mut original, end),
            "{}",
            scene.method()
        );
    }
}

#[test]
fn a_slice_of_steps_leaves_the_state_current() {
    let scene = Draft::open("double-pendulum").unwrap().check().unwrap();
    let [mut sliced, mut whole] = [(); 2].map(|()| Simulation::new(&scene));
    sliced.advance_steps(scene.end_time(), 20).unwrap();
    whole.advance_to(sliced.time()).unwrap();
    assert!(sliced.time() > 0.0 && sliced.state() == whole.state());
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4,
        max_shrink_iters: 0,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn a_restored_simulation_goes_on_to_the_same_bits(
        saved_at in 0.0..1.0,
        event_at in 0.0..1.0_f64,
    ) {
        for &(_, model, duration) in MODELS.iter().chain(&[("", CRUMPLING, 0.5)]) {
            for mut draft in under_every_method(model, duration) {
                assert_goes_on(&draft, saved_at);
                let last = draft.check().unwrap().names().last().unwrap();
                let when = format!("sin(9*(t/{duration} - {event_at}))");
                draft
                    .set(
                        "event",
                        &format!("[{{ when = '{when}', set.{last} = '0.99*{last}' }}]"),
                    )
                    .unwrap();
                assert_goes_on(&draft, saved_at);
            }
        }
    }
}
