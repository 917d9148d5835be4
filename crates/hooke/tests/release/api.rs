//! Every name that the released reference and manual show, with its type. Add to this file, and
//! change nothing in it.

use std::error::Error;
use std::fmt::Debug;
use std::ops::Range;
use std::path::Path;

use hooke::{
    AnalysisError, BuiltIn, Draft, Earthquake, Energy, Ensemble, ErrorKind, Failure, Link,
    Lyapunov, Method, Moment, Outcome, Peak, Poincare, Run, Scene, SceneError, Simulation,
    Spectrum, Stats, Status,
};

type Tested = Result<(), Box<dyn Error>>;

const _: () = {
    const fn sendable<T: Send + 'static>() {}
    const fn shared<T: Clone + Debug + Send + Sync + 'static>() {}
    const fn value<T: Copy + Debug + PartialEq + Send + Sync + 'static>() {}
    const fn error<T: Clone + Error + Send + Sync + 'static>() {}
    const fn comparable<T: Eq>() {}
    const fn default<T: Default>() {}
    const fn copied<T: Copy>() {}
    sendable::<(Simulation, Run, Lyapunov, Poincare)>();
    shared::<(BuiltIn, Draft, Link, Scene, Ensemble, Outcome, Spectrum)>();
    value::<(
        Earthquake,
        Energy,
        Peak,
        Moment,
        Status,
        Stats,
        Method,
        ErrorKind,
    )>();
    error::<SceneError>();
    error::<Failure>();
    error::<AnalysisError>();
    comparable::<(Moment, Status)>();
    default::<(Energy, Spectrum)>();
    copied::<BuiltIn>();
};

#[test]
fn drafts_and_links() -> Tested {
    let all: &'static [BuiltIn] = BuiltIn::ALL;
    let pluck: BuiltIn = BuiltIn::named("PLUCK").unwrap();
    let [name, subject, text]: [&'static str; 3] = [pluck.name(), pluck.subject(), pluck.text()];
    assert!(all.iter().any(|scene| scene.name() == name) && subject == "Strings");
    let mut draft: Draft = pluck.draft();
    assert_eq!((draft.name(), draft.path()), ("pluck", None::<&Path>));
    assert_eq!(
        Draft::open(Path::new(name))?.to_toml()?,
        Draft::parse(text)?.to_toml()?
    );
    let changes: [Result<(), SceneError>; 4] = [
        draft.set("solver.method", "verlet"),
        draft.set_number("model.tension", 4.0),
        draft.unset("view"),
        draft.vary("model.length", "1", "2", "3"),
    ];
    assert!(changes.iter().all(Result::is_ok));
    let mut link = Link::new(vec![draft]);
    link.is_embedded = true;
    let fragment: String = link.fragment()?;
    let Link {
        drafts,
        is_embedded,
        ..
    } = Link::parse(&fragment)?;
    let scene: Scene = drafts[0].check()?;
    assert!(is_embedded && scene.is_ensemble());

    let error: SceneError = Scene::parse("[model]\nkind = 'string'\ntension = -1").unwrap_err();
    assert_eq!(
        (error.key(), error.line()),
        (Some("model.tension"), Some(3_usize))
    );
    assert!(error.to_string().starts_with(error.message()) && !error.is_unreadable());
    Ok(())
}

#[test]
fn scenes() -> Tested {
    let scene = Scene::open("bouncing-ball")?;
    let texts: [&str; 3] = [scene.title(), scene.description(), scene.kind()];
    assert!(texts.iter().all(|text| !text.is_empty()));
    assert!(
        scene
            .methods()
            .any(|method: Method| method == scene.method())
    );
    assert_eq!(
        (scene.dt(), scene.start_time(), scene.end_time()),
        (None::<f64>, 0.0, 10.0)
    );
    assert_eq!(
        (scene.stability_limit(), scene.input_file()),
        (None::<f64>, None::<&Path>)
    );
    assert_eq!(scene.event_name(0_usize), Some("bounce"));
    let (measures, remarks): (&[&str], [&[String]; 2]) =
        (scene.measure_names(), [scene.warnings(), scene.notes()]);
    assert!(measures.is_empty() && remarks.concat().is_empty() && !scene.has_earthquakes());
    let names = scene.names();
    drop(scene);
    assert_eq!(names.collect::<Vec<String>>(), ["x", "h", "u", "v"]);
    Ok(())
}

#[test]
fn simulations() -> Tested {
    let scene = Scene::open("one-block")?;
    let mut simulation: Simulation = Simulation::endless(&scene);
    assert!(simulation.take_earthquakes().is_empty());
    simulation.advance_to(2.0 * scene.end_time())?;
    let quake: Earthquake = simulation.take_earthquakes()[0];
    let (numbers, counts): ([f64; 3], [usize; 2]) = (
        [quake.start, quake.duration, quake.moment],
        [quake.first_block, quake.blocks],
    );
    assert_eq!(
        (numbers[2].ln(), counts, quake.extent),
        (quake.magnitude(), [0, 1], [0_usize; 2])
    );
    let parts: [&[f64]; 2] = [simulation.position(), simulation.velocity()];
    assert_eq!(parts.concat(), simulation.state());
    let energy: Energy = simulation.energy().unwrap();
    assert_eq!(energy.kinetic + energy.potential, energy.total());
    let (measures, stats): (Vec<f64>, Stats) = (simulation.measures(), simulation.stats());
    assert!(measures[0] > 0.0 && stats.steps > 0 && !simulation.is_stopped());
    assert_eq!(simulation.time(), 2.0 * simulation.scene().end_time());

    let mut simulation = Simulation::new(&Scene::open("simple-pendulum")?);
    simulation.edit(|state: &mut [f64]| state[1] = f64::NAN);
    let failure: Failure = simulation.advance_to(1.0).unwrap_err();
    assert!(
        matches!(
            failure.cause(),
            ErrorKind::OutsideDomain | ErrorKind::Diverged
        ) && failure.time() == 0.0
    );
    assert!(matches!(
        AnalysisError::from(failure),
        AnalysisError::Failed(_)
    ));
    Ok(())
}

#[test]
fn runs() -> Tested {
    let mut run: Run = Run::new(&Scene::open("bouncing-ball")?).without_rows();
    let first = std::iter::from_fn(|| run.advance()).find(|&moment| moment != Moment::Working);
    assert!(first == Some(Moment::Event(0_usize)) && first != Some(Moment::Row));
    assert_eq!(
        (run.finish(), run.status()),
        (Status::Finished, Some(Status::Finished))
    );
    let (failure, simulation): (Option<&Failure>, &Simulation) = (run.failure(), run.simulation());
    assert!(
        failure.is_none()
            && simulation.time() == 10.0
            && run.progress() == 1.0
            && run.seconds() >= 0.0
    );
    assert_eq!(run.take_earthquakes(), Vec::<Earthquake>::new());
    assert_eq!(
        [Status::Stopped, Status::Failed].map(Status::name),
        ["stopped", "failed"]
    );
    Ok(())
}

#[test]
fn ensembles() -> Tested {
    let mut draft = Draft::open("simple-pendulum")?;
    draft.vary("model.lengths", "1", "2", "4")?;
    let ensemble = Ensemble::new(&draft)?;
    assert_eq!(
        (ensemble.count(), ensemble.keys().collect::<Vec<&str>>()),
        (4_u64, vec!["model.lengths"])
    );
    assert_eq!(ensemble.values(3).collect::<Vec<f64>>(), [2.0]);
    assert!(ensemble.member(0)?.names().eq(ensemble.names()) && ensemble.scene().is_ensemble());
    let (shard, mut outcomes): (Range<u64>, _) = (ensemble.shard(1, 2), Vec::new());
    ensemble.sweep(shard, |outcome: &Outcome| {
        outcomes.push(outcome.clone());
        Ok::<(), std::io::Error>(())
    })?;
    let Outcome {
        member,
        status,
        time,
        state,
        energy,
        measures,
        failure,
        ..
    } = outcomes.remove(0);
    let (_, _, _): (f64, Option<Energy>, Option<String>) = (time, energy, failure);
    let lists: [Vec<f64>; 2] = [state, measures];
    assert_eq!(
        (member, status, lists.map(|list| list.len())),
        (2_u64, Status::Finished, [2, 0])
    );
    Ok(())
}

#[test]
fn analyses() -> Tested {
    let scene = Scene::open("simple-pendulum")?;
    let spectrum: Spectrum = Spectrum::of(&scene, "theta0")?;
    let (
        Peak {
            frequency,
            amplitude,
            ..
        },
        warnings,
    ): (Peak, &[String]) = (spectrum.peaks()[0], spectrum.warnings());
    assert!(frequency > 0.0_f64 && amplitude > 0.0_f64 && warnings.is_empty());
    assert!(spectrum.points().any(|[at, _]: [f64; 2]| at > frequency));
    assert!(matches!(Spectrum::from_samples(&[1.0], 1.0),
            Err(AnalysisError::Refused(why)) if !why.is_empty()));

    let simulation = Simulation::new(&scene);
    let mut lyapunov: Lyapunov = Lyapunov::new(&simulation)?;
    lyapunov
        .advance_to(50.0)
        .map_err(|failure: Failure| failure.to_string())?;
    let estimates: [Option<f64>; 2] = [lyapunov.exponent(), lyapunov.uncertainty()];
    assert!(
        estimates.iter().all(Option::is_some)
            && lyapunov.elapsed() == 50.0
            && !lyapunov.is_stopped()
    );
    assert!(
        lyapunov
            .points()
            .any(|[elapsed, _]: [f64; 2]| elapsed > 1.0)
    );

    let mut section: Poincare = Poincare::new(&simulation, "theta0", ["t", "omega0"])?;
    section
        .advance_to(5.0)
        .map_err(|failure: Failure| failure.to_string())?;
    let points: &[[f64; 2]] = section.points();
    assert_eq!(points.len(), 2);
    Ok(())
}
