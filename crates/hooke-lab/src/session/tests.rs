use super::*;

const AMPLE: Duration = Duration::from_secs(600);

fn session(names: &[&str]) -> Session {
    Session::new(
        names
            .iter()
            .map(|name| Draft::open(name).unwrap())
            .collect(),
    )
    .unwrap()
}

impl Session {
    fn change(&mut self, index: usize, key: &str, value: Option<&str>) -> Result<(), SceneError> {
        self.end_drag();
        self.apply(index, &[(key.to_owned(), value.map(str::to_owned))])
            .map(drop)
    }
}

fn state(session: &Session, index: usize) -> Vec<f64> {
    session.experiments[index].leader().state().to_vec()
}

#[test]
fn every_frame_rate_gives_the_same_state_and_trail_at_the_same_time() {
    let after_two_seconds = |frame: &dyn Fn(u32) -> f64| {
        let mut session = session(&["pluck", "double-pendulum"]);
        for index in 0.. {
            session.play(frame(index), AMPLE);
            if session.clock > 1.8 {
                break;
            }
        }
        session.run_to(2.0, AMPLE);
        assert!(
            session
                .experiments
                .iter()
                .all(|experiment| experiment.time() == 2.0)
        );
        (
            state(&session, 0),
            state(&session, 1),
            session.experiments[1].members[0].trail.clone(),
        )
    };
    let at_60 = after_two_seconds(&|_| 1.0 / 60.0);
    assert!(at_60.2.points.len() > 50);
    assert!(at_60 == after_two_seconds(&|_| 1.0 / 30.0));
    assert!(at_60 == after_two_seconds(&|_| 1.0 / 144.0));
    assert!(at_60 == after_two_seconds(&|index| 0.05 * f64::from(index).sin().abs()));
    let mut alone = hooke::Simulation::new(session(&["pluck"]).experiments[0].scene());
    alone.advance_to(2.0).unwrap();
    assert_eq!(at_60.0, alone.state());
}

#[test]
fn a_machine_that_cannot_keep_up_slows_every_scene_alike() {
    let mut session = session(&["nine-beads", "simple-pendulum"]);
    session.change(0, "solver.dt", Some("1e-12")).unwrap();
    for _ in 0..20 {
        let work = session.play(1.0 / 60.0, Duration::from_millis(2));
        assert!(work.steps > 0 && work.advance < 0.1 * work.wanted);
    }
    assert!(session.experiments[0].time() > 0.0 && session.experiments[1].time() < 2.0 / 60.0);
}

#[test]
fn a_change_in_mid_swing_keeps_the_state_and_a_change_of_the_start_restarts() {
    let mut session = session(&["double-pendulum"]);
    session.play(0.2, AMPLE);
    let swinging = state(&session, 0);
    for (key, value) in [
        ("model.lengths.1", "2"),
        ("model.masses.0", "3"),
        ("solver.method", "verlet"),
    ] {
        session.change(0, key, Some(value)).unwrap();
        assert_eq!(
            (session.experiments[0].time(), &state(&session, 0)),
            (0.2, &swinging)
        );
    }
    assert!(session.change(0, "model.lengths.0", Some("0")).is_err());
    session.change(0, "model.angles.0", Some("0.5")).unwrap();
    assert_eq!(
        (session.experiments[0].time(), state(&session, 0)[0]),
        (0.0, 0.5)
    );
}

#[test]
fn every_method_can_be_picked_while_it_runs() {
    for name in ["pluck", "double-pendulum", "cart-pendulum"] {
        let mut session = session(&[name]);
        for (index, method) in hooke::Method::ALL.iter().enumerate() {
            session
                .change(0, "solver.method", Some(method.name()))
                .unwrap();
            session.play(0.02, AMPLE);
            assert_eq!(session.experiments[0].leader().scene().method(), *method);
            assert!(
                (session.experiments[0].time() - 0.02 * (index + 1) as f64).abs() < 1e-12,
                "{method}"
            );
        }
    }
}

#[test]
fn a_step_is_one_step_of_the_method() {
    let mut session = session(&["nine-beads"]);
    session.play(0.01, AMPLE);
    for steps in 1..=20 {
        session.step(0, AMPLE);
        assert!((session.experiments[0].time() * 60.0 - f64::from(steps)).abs() < 1e-9);
    }
}

#[test]
fn a_blow_up_is_explained_and_a_better_method_starts_again() {
    let mut session = session(&["nine-beads"]);
    session.change(0, "solver.method", Some("euler")).unwrap();
    (0..40).for_each(|_| _ = session.play(0.25, AMPLE));
    assert!(
        session.experiments[0].members[0]
            .failure
            .as_ref()
            .unwrap()
            .to_string()
            .contains("rk4")
    );
    session.change(0, "solver.method", Some("rk4")).unwrap();
    assert_eq!(state(&session, 0)[0], 2.0);
    session.change(0, "model.beads", Some("20")).unwrap();
    assert_eq!(state(&session, 0).len(), 40);
}

#[test]
fn delay_and_speed_set_each_scenes_time() {
    let mut session = session(&["simple-pendulum", "simple-pendulum"]);
    session.change(1, "view.delay", Some("0.1")).unwrap();
    session.change(1, "view.speed", Some("3")).unwrap();
    session.reset();
    session.play(0.05, AMPLE);
    assert_eq!(session.experiments[1].time(), 0.0);
    session.play(0.15, AMPLE);
    assert!(
        (session.experiments[0].time() - 0.2).abs() < 1e-12
            && (session.experiments[1].time() - 0.3).abs() < 1e-12
    );
}

#[test]
fn trails_and_plots_take_bounded_memory() {
    let mut session = session(&["simple-pendulum"]);
    session.change(0, "view.trail", Some("100")).unwrap();
    session.run_to(310.0, AMPLE);
    let (experiment, trail) = (
        &session.experiments[0],
        &session.experiments[0].members[0].trail.points,
    );
    assert!(
        trail.len() <= 20_000
            && (trail[0].0 - 210.0).abs() < 1.0
            && experiment.members[0].history.values("theta0").count() == history::MOST_KEPT
            && experiment.members[0].history.readings.len() == history::MOST_KEPT
    );
}

#[test]
fn a_dragged_part_follows_the_hand_and_is_let_go_at_rest() {
    let mut session = session(&["pluck", "butterfly"]);
    session.run_to(1.1, AMPLE);
    session.drag(0, Some((29, [0.0, -0.2, 0.0])));
    let string = state(&session, 0);
    assert!(string[29] == -0.2 && (string[14] + 0.1).abs() < 1e-12 && string[60..] == [0.0; 60]);
    session.drag(1, Some((1, [1.2, -0.5, 0.0])));
    let members = &session.experiments[1].members;
    let [x, y, _] = members[0].simulation.tracers()[0];
    assert!((x - 1.2).hypot(y + 0.5) < 1e-3);
    let spread = members[999].simulation.state()[1] - members[0].simulation.state()[1];
    assert!((spread.to_degrees() - 999e-5).abs() < 1e-9);
}

#[test]
fn cloth_is_grabbed_pinned_and_pushed_while_it_runs_and_reset_gives_the_fresh_scene_back() {
    let mut session = session(&["drape"]);
    session.change(0, "model.particles", Some("12")).unwrap();
    session.run_to(1.0, AMPLE);
    let untouched = state(&session, 0);
    session.drag(0, Some((0, [-0.6, 0.9, -0.6])));
    session.run_to(2.0, AMPLE);
    let lifted = state(&session, 0)[..3].to_vec();
    assert!((lifted[1] - 0.9).abs() < 0.05, "{lifted:?}");
    session.click(0, (0, 0), true);
    session.drag(0, Some((144, [3.0, 0.42, 0.0])));
    session.run_to(5.0, AMPLE);
    assert!(state(&session, 0)[..3] == lifted && state(&session, 0)[3 * 78 + 1] < 0.3);
    session.click(0, (0, 0), true);
    session.run_to(7.0, AMPLE);
    assert!(state(&session, 0)[1] < 0.0);
    session.reset();
    session.run_to(1.0, AMPLE);
    assert_eq!(state(&session, 0), untouched);
}

#[test]
fn waiting_is_skipped_to_the_next_earthquake() {
    let mut session = session(&["one-block", "carlson-langer"]);
    session.experiments[0].skip_waiting();
    assert!((session.experiments[0].time() - 4.0).abs() < 1e-12);
    session.run_to(0.5, AMPLE);
    assert!((session.experiments[0].time() - 5.5).abs() < 1e-12 && state(&session, 0)[1] > 0.1);
    assert!(
        session.experiments[1]
            .leader()
            .statistics()
            .unwrap()
            .latest()
            .len()
            > 10
    );
}

#[test]
fn typed_bodies_and_paths_are_framed_and_can_be_dragged() {
    let mut session = session(&["cart-pendulum", "van-der-pol"]);
    session
        .change(1, "model.path", Some("['x', '100*y']"))
        .unwrap();
    for step in 1..=100 {
        session.run_to(f64::from(step) / 10.0, AMPLE);
        for experiment in &session.experiments {
            assert!(
                !experiment
                    .frame
                    .unwrap()
                    .has_lost(experiment.leader().tracers()[0])
            );
        }
    }
    let frame = session.experiments[1].frame.unwrap();
    session.drag(0, Some((1, [0.9, -0.5, 0.0])));
    session.drag(1, Some((0, frame.stretched([1.5, 20.0, 0.0]))));
    let (cart, path) = (state(&session, 0), state(&session, 1));
    assert!(
        (cart[0] + cart[1].sin() - 0.9).abs() < 1e-6
            && (cart[1].cos() - 0.5).abs() < 1e-6
            && cart[2..] == [0.0; 2]
    );
    assert!(
        frame.stretch[0] > 30.0 && (path[0] - 1.5).abs() < 1e-6 && (path[1] - 0.2).abs() < 1e-6,
        "{path:?}"
    );
}

#[test]
fn slow_steps_are_taken_elsewhere_with_the_same_bits_and_a_reset_does_not_wait_for_them() {
    let mut session = session(&["pluck"]);
    session.change(0, "model.beads", Some("2000")).unwrap();
    session
        .change(
            0,
            "solver",
            Some("{ method = 'implicit-euler', dt = 0.001 }"),
        )
        .unwrap();
    session.reset();
    session.run_to(0.05, AMPLE);
    let mut alone = hooke::Simulation::new(session.experiments[0].scene());
    alone.advance_to(0.05).unwrap();
    assert!(session.experiments[0].members[0].is_expensive && state(&session, 0) == alone.state());
    session.change(0, "solver.dt", Some("1e-9")).unwrap();
    while !session.experiments[0].members[0].is_in_background() {
        session.play(0.1, Duration::ZERO);
    }
    session.reset();
    assert!(!session.collect() && session.experiments[0].time() == 0.0);
}

#[test]
fn a_races_errors_show_each_methods_order() {
    let errors = |name, dt| {
        let mut session = session(&[name]);
        session.change(0, "solver.dt", Some(dt)).unwrap();
        session.run_to(1.2, AMPLE);
        let worst = |member: &Member| {
            member
                .history
                .readings
                .iter()
                .map(|reading| reading.error)
                .fold(0.0, f64::max)
        };
        session.experiments[0]
            .shown()
            .iter()
            .map(worst)
            .collect::<Vec<_>>()
    };
    for (name, orders) in [
        ("pendulum-race", &[1.0, 1.0, 4.0][..]),
        ("midpoint-race", &[2.0, 1.0]),
    ] {
        for ((coarse, fine), order) in errors(name, "0.01")
            .iter()
            .zip(errors(name, "0.005"))
            .zip(orders)
        {
            assert!(
                ((coarse / fine).log2() - order).abs() < 0.1,
                "{name}: {coarse}, {fine}"
            );
        }
    }
}
