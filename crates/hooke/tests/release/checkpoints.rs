//! Work that goes through checkpoints has the bits of work that does not, and the checkpoints of a
//! release still open.

use hooke::{
    BuiltIn, Carry, Checkpoint, Draft, Ensemble, Moment, Resumable, Run, Scene, Status, Sweep,
};

use crate::work::{MODELS, under_every_method};

const STORED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/checkpoint-1/runs");

/// Every kind of measure, of which the last two need runs of their own.
const MEASURED: &str = "
    model = { kind = 'pendulum', angles = [1], damping = 0.1 }
    run.duration = 6
    event = [{ name = 'low', when = 'theta0' }]
    measure = [
        { name = 'a', of = 'theta0', kind = 'rms', after = 1 },
        { name = 'b', of = 'theta0', kind = 'period' },
        { name = 'c', of = 'omega0', kind = 'mean', at = 'low' },
        { name = 'd', kind = 'lyapunov' },
        { name = 'e', kind = 'floquet' },
    ]";

fn through_bytes(work: &impl Resumable) -> Checkpoint {
    let mut checkpoint = Checkpoint::default();
    work.save_to(&mut checkpoint);
    Checkpoint::from_bytes(&checkpoint.to_bytes()).unwrap()
}

fn numbers(run: &Run) -> Vec<f64> {
    let own = run.simulation();
    [&[own.time()], own.state(), &own.measures(), &own.measured()].concat()
}

/// What a run shows at each moment, if it is replaced by a resumed one after every so many.
fn moments(new: &dyn Fn() -> Run, between: usize) -> Vec<String> {
    let (mut run, mut seen) = (new(), Vec::new());
    while let Some(moment) = run.advance() {
        if moment != Moment::Working {
            seen.push(format!("{moment:?} {:?}", numbers(&run)));
        }
        if seen.len() % between == 1 || run.status().is_some() {
            let saved = through_bytes(&run);
            run = new();
            run.resume_from(&saved).unwrap();
        }
    }
    let own = run.simulation();
    seen.push(format!(
        "{:?}",
        (numbers(&run), own.stats(), own.warnings(), run.failure())
    ));
    seen
}

fn shortened(mut draft: Draft) -> Option<Scene> {
    let scene = draft.check().unwrap();
    let duration = (scene.end_time() - scene.start_time()).abs();
    let most = scene.dt().map_or(20.0, |dt| 200.0 * dt);
    draft
        .set_number("run.duration", duration.min(most))
        .unwrap();
    draft
        .set_number("run.sample", duration.min(most) / 20.0)
        .unwrap();
    draft.check().ok().filter(|own| own.names().count() < 2000)
}

#[test]
fn every_small_built_in_scene_is_resumed_to_the_bit() {
    let drafts = BuiltIn::ALL.iter().map(|own| own.draft());
    for scene in drafts.filter_map(shortened) {
        let new = || Run::new(&scene);
        assert!(
            moments(&new, 5) == moments(&new, usize::MAX),
            "{}",
            scene.title()
        );
    }
}

#[test]
fn measures_and_moments_of_detail_are_resumed_to_the_bit() {
    let string = "model = { kind = 'string', beads = 20, start = 'pluck' }
        solver.dt = 1e-4
        run.duration = 2
        measure = [{ name = 'a', of = 'y3', kind = 'max' }]";
    for text in [MEASURED, string] {
        let scene = Scene::parse(text).unwrap();
        let new = || Run::new(&scene).in_detail();
        let whole = moments(&new, usize::MAX);
        assert!(
            moments(&new, 97) == whole && !whole.last().unwrap().contains("NaN"),
            "{text}"
        );
    }
}

#[test]
fn an_exponent_is_resumed_where_it_was() {
    let mut draft = Draft::parse(MEASURED).unwrap();
    draft.set("run.duration", "3000").unwrap();
    draft.set("model.damping", "0").unwrap();
    let scene = draft.check().unwrap();
    let (mut whole, mut run) = (
        Run::new(&scene).without_rows(),
        Run::new(&scene).without_rows(),
    );
    whole.finish();
    while let Some(moment) = run.advance() {
        if moment == Moment::Working {
            let (saved, progress) = (through_bytes(&run), run.progress());
            run = Run::new(&scene).without_rows();
            run.resume_from(&saved).unwrap();
            assert_eq!(run.progress(), progress);
        }
    }
    assert_eq!(
        format!("{:?}", numbers(&run)),
        format!("{:?}", numbers(&whole))
    );
}

#[test]
fn a_failure_is_resumed_as_one() {
    let text = "model = { kind = 'ode', start.x = 1, rates.x = 'x^2' }\nrun.duration = 2";
    let scene = Scene::parse(text).unwrap();
    let (mut run, mut again) = (Run::new(&scene), Run::new(&scene));
    assert_eq!(run.finish(), Status::Failed);
    again.resume_from(&through_bytes(&run)).unwrap();
    assert_eq!(again.advance(), None);
    assert_eq!(
        again.failure().unwrap().to_string(),
        run.failure().unwrap().to_string()
    );
}

#[test]
fn only_a_change_that_bears_on_results_makes_another_scene() {
    let saved = through_bytes(&Run::new(&Scene::open("double-pendulum").unwrap()));
    let under = |key: &str, value: &str| {
        let mut draft = Draft::open("double-pendulum").unwrap();
        draft.set(key, value).unwrap();
        let resumed = Run::new(&draft.check().unwrap()).resume_from(&saved);
        resumed.map_err(|error| error.to_string())
    };
    assert_eq!(
        (under("title", "Mine"), under("view.speed", "2")),
        (Ok(()), Ok(()))
    );
    assert!(
        under("model.gravity", "9.8")
            .unwrap_err()
            .contains("model.gravity differs")
    );
    assert!(
        under("model.angles.1", "0.1")
            .unwrap_err()
            .contains("model.angles differs")
    );
    assert!(
        under("solver.rtol", "1e-5")
            .unwrap_err()
            .contains("solver.rtol differs")
    );
}

#[test]
fn a_sweep_goes_on_after_any_member_with_the_state_that_it_carries() {
    let mut draft = Draft::parse("model = { kind = 'pendulum', angles = [1] }").unwrap();
    draft.vary("model.damping", "0", "0.1", "2").unwrap();
    draft.vary("model.gravity", "5", "10", "4").unwrap();
    let plain = Ensemble::new(&draft).unwrap();
    for ensemble in [plain.clone(), plain.carrying(Carry::ThereAndBack).unwrap()] {
        let (members, mut whole, mut saved) = (1..ensemble.count(), Vec::new(), Vec::new());
        let keep = |sweep: &Sweep, outcome: &hooke::Outcome| {
            whole.push(outcome.state.clone());
            saved.push(through_bytes(sweep));
            Ok::<(), ()>(())
        };
        Sweep::new(&ensemble, members.clone())
            .run(&(), keep)
            .unwrap();
        for (done, checkpoint) in (1..).zip(&saved) {
            let (mut sweep, mut rest) = (Sweep::new(&ensemble, members.clone()), Vec::new());
            sweep.resume_from(checkpoint).unwrap();
            let keep = |_: &Sweep, outcome: &hooke::Outcome| {
                rest.push(outcome.state.clone());
                Ok::<(), ()>(())
            };
            sweep.run(&(), keep).unwrap();
            assert!(sweep.is_done() && rest == whole[done..]);
        }
        assert!(Sweep::new(&ensemble, 0..3).resume_from(&saved[0]).is_err());
    }
}

/// Each scene's text, its run at two thirds, and what that came to.
type Stored = Vec<(String, Vec<u8>, Vec<f64>)>;

fn store() {
    let is_kept = |name: &str, draft: &Draft| {
        let method = draft.check().unwrap().method().name();
        name == "ode"
            || name == "pendulum"
            || ["verlet", "dop853", "xpbd", "implicit-euler"].contains(&method)
    };
    let models = MODELS.iter().flat_map(|&(name, model, duration)| {
        let all = under_every_method(model, duration).into_iter();
        all.filter(move |draft| is_kept(name, draft))
    });
    let typed = ["belt", "cradle", "four-bar", "henon-heiles"].map(|own| Draft::open(own).unwrap());
    let save = |draft: Draft| {
        let mut run = Run::new(&draft.check().unwrap());
        while run.progress() < 0.66 && run.advance().is_some() {}
        let bytes = through_bytes(&run).to_bytes();
        run.finish();
        (draft.to_toml().unwrap(), bytes, numbers(&run))
    };
    let drafts = models.chain(typed).chain(Draft::parse(MEASURED));
    let mut all = Checkpoint::default();
    all.insert("runs", drafts.map(save).collect::<Stored>());
    all.write(STORED).unwrap();
}

/// The file is written only if it is missing. Once it has been released, it is never changed.
#[test]
fn the_checkpoints_of_format_1_go_on_to_where_they_did() {
    if !std::fs::exists(STORED).unwrap() {
        store();
    }
    let stored: Stored = Checkpoint::read(STORED).unwrap().get("runs").unwrap();
    assert!(stored.len() > 80);
    for (text, bytes, expected) in stored {
        let mut run = Run::new(&Scene::parse(&text).unwrap());
        run.resume_from(&Checkpoint::from_bytes(&bytes).unwrap())
            .unwrap();
        assert!(run.progress() > 0.6, "{text}");
        run.finish();
        // Other vector instructions round otherwise.
        let is_near = |(a, b): (&f64, &f64)| {
            (a - b).abs() <= 1e-5 * (1.0 + b.abs()) || (a.is_nan() && b.is_nan())
        };
        let found = numbers(&run);
        assert!(
            found.len() == expected.len() && found.iter().zip(&expected).all(is_near),
            "{text}"
        );
    }
}
