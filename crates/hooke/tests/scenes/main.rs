//! Reading and overriding scenes, and the rows of a run.

mod refusals;

use hooke::{BuiltIn, Draft, Ensemble, Moment, Run, Scene, SceneError, Status};

fn changed(name: &str, settings: &[&str]) -> Result<Scene, SceneError> {
    let mut draft = Draft::open(name)?;
    for setting in settings {
        let (key, value) = setting.split_once('=').unwrap();
        draft.set(key, value)?;
    }
    draft.check()
}

fn moments(scene: &Scene) -> Vec<(Moment, f64, Vec<f64>)> {
    let mut run = Run::new(scene);
    let next = || {
        run.advance().map(|moment| {
            (
                moment,
                run.simulation().time(),
                run.simulation().state().to_vec(),
            )
        })
    };
    std::iter::from_fn(next)
        .filter(|(moment, ..)| *moment != Moment::Working)
        .collect()
}

#[test]
fn every_built_in_scene_runs_without_a_warning() {
    for built_in in BuiltIn::ALL {
        let scene = changed(built_in.name(), &["run.duration=0.5"]).unwrap();
        assert_eq!(
            (scene.warnings(), scene.notes()),
            (&[][..], &[][..]),
            "{}",
            built_in.name()
        );
        assert!(
            !scene.description().is_empty() && Run::new(&scene).finish() == Status::Finished,
            "{}",
            built_in.name()
        );
    }
}

#[test]
fn one_item_of_a_list_can_be_set_where_one_number_stood_for_all() {
    let listed = changed(
        "coupled-pendulums",
        &["model.lengths=[2, 3]", "model.masses=[4, 1]"],
    )
    .unwrap();
    let patched = changed(
        "coupled-pendulums",
        &["model.lengths=2", "model.lengths.1=3", "model.masses.0=4"],
    )
    .unwrap();
    assert_eq!(moments(&listed), moments(&patched));
}

#[test]
fn rows_fall_on_the_sample_times_and_the_end_and_none_comes_twice() {
    let cases: [(&[&str], &[f64]); 6] = [
        (&["run.duration=0.3"], &[0.0, 0.1, 0.2, 0.3]),
        (&["run.duration=0.25"], &[0.0, 0.1, 0.2, 0.25]),
        (&["run.duration=0.05"], &[0.0, 0.05]),
        (
            &["run.duration=0.15", "run.start=1", "run.backward=true"],
            &[1.0, 0.9, 0.85],
        ),
        (
            &["event=[{ when = \"t - 0.15\", stop = true }]"],
            &[0.0, 0.1, 0.15],
        ),
        (
            &["event=[{ when = \"t - 0.2\", stop = true }]"],
            &[0.0, 0.1, 0.2],
        ),
    ];
    for (settings, times) in cases {
        let scene = changed(
            "pluck",
            &[&["run.sample=0.1", "solver.dt=0.0007"], settings].concat(),
        )
        .unwrap();
        let rows: Vec<f64> = moments(&scene)
            .iter()
            .filter(|row| row.0 == Moment::Row)
            .map(|row| row.1)
            .collect();
        assert_eq!(rows, times, "{settings:?}");
    }
}

#[test]
fn sampling_never_changes_a_bit_of_the_motion() {
    for name in ["pluck", "nine-beads", "double-pendulum"] {
        for method in hooke::Method::ALL {
            let method = format!("solver.method={method}");
            let end = |sample| {
                moments(
                    &changed(
                        name,
                        &[&method, "run.duration=0.5", "solver.dt=0.003", sample],
                    )
                    .unwrap(),
                )
                .pop()
            };
            assert_eq!(
                end("run.sample=1"),
                end("run.sample=0.0137"),
                "{name}, {method}"
            );
        }
    }
}

#[test]
fn an_event_reports_the_state_before_its_set_and_reads_every_right_side_first() {
    let swap = r#"event=[{ when = "t - gravity/9.81*lengths*masses1",
        set = { theta0 = "theta1", theta1 = "theta0" } }]"#;
    let all = moments(&changed("double-pendulum", &[swap, "run.duration=1"]).unwrap());
    let [
        ..,
        (Moment::Event(0), 1.0, before),
        (Moment::Row, 1.0, after),
    ] = &all[..]
    else {
        panic!("{:?}", all.last())
    };
    assert_eq!(after[..], [before[1], before[0], before[2], before[3]]);
}

#[test]
fn an_ensemble_has_its_members_in_order_and_its_shards_cover_them() {
    let text = r#"
        model = { kind = "string", start = "pluck" }
        run.duration = 0.1
        vary = [{ key = "model.beads", values = [3, 5] },
            { key = "model.tension", from = 1, to = 100, count = 3, scale = "log" }]
    "#;
    let ensemble = Ensemble::new(&Draft::parse(text).unwrap()).unwrap();
    assert_eq!(
        (ensemble.count(), ensemble.values(4).collect::<Vec<_>>()),
        (6, vec![5.0, 10.0])
    );
    let mut outcomes = Vec::new();
    for shard in 0..4 {
        let keep = |outcome: &hooke::Outcome| -> Result<(), ()> {
            outcomes.push(outcome.clone());
            Ok(())
        };
        ensemble.sweep(ensemble.shard(shard, 4), keep).unwrap();
    }
    assert_eq!(outcomes.len(), 6);
    for (member, outcome) in (0..).zip(&outcomes) {
        let alone = moments(&ensemble.member(member).unwrap()).pop().unwrap().2;
        assert_eq!(
            outcome
                .state
                .iter()
                .copied()
                .filter(|x| !x.is_nan())
                .collect::<Vec<_>>(),
            alone
        );
    }
    assert!(outcomes[0].state[3].is_nan() && !outcomes[0].state[5].is_nan());
}
