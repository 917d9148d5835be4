//! Scenes with mistakes, and what is said of them.

use hooke::{BuiltIn, Draft, Ensemble, Run, Scene};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::changed;

#[test]
fn an_error_points_at_its_line_and_suggests_the_key() {
    let error = Scene::parse("[model]\nkind = \"string\"\ntenson = 2\n").unwrap_err();
    assert_eq!((error.key(), error.line()), (Some("model.tenson"), Some(3)));
    let text = error.to_string();
    assert!(
        text.contains("Did you mean `tension`?") && text.ends_with("3 | tenson = 2\n  | ^^^^^^"),
        "{text}"
    );
}

#[test]
fn each_mistake_is_refused_by_its_key_with_the_cure() {
    let cases = [
        ("pluck", "model.beads=2.5", "model.beads", "whole number"),
        ("pluck", "model.beads=1e12", "model.beads", "100000000"),
        ("pluck", "model.tension=nan", "model.tension", "above 0"),
        ("pluck", "model.tension=1/0", "model.tension", "1e30"),
        (
            "pluck",
            "model.tension=1,5",
            "model.tension",
            "decimal point",
        ),
        (
            "pluck",
            "model.density=1e-300",
            "model.tension",
            "model.density",
        ),
        (
            "pluck",
            "model.velocity=[1, 2]",
            "model.velocity",
            "calls for 60",
        ),
        (
            "pluck",
            "model.velocity.60=1",
            "model.velocity.60",
            "indices start at 0",
        ),
        (
            "pluck",
            "model.position=0.1",
            "model.position",
            "model.start",
        ),
        ("pluck", "model.left=fre", "model.left", "`free`"),
        (
            "pluck",
            "model.left.amplitude=1",
            "model.left.drive",
            "sine",
        ),
        (
            "pluck",
            "model.start.number=2",
            "model.start.number",
            "at, height",
        ),
        ("pluck", "model.kind=strng", "model.kind", "`string`"),
        ("pluck", "solver.method=dopir5", "solver.method", "`dopri5`"),
        ("pluck", "solver.dt=1e-300", "solver.dt", "make it larger"),
        ("pluck", "solver=rk4", "solver", "a table"),
        (
            "pluck",
            "run.start=1e20",
            "run.duration",
            "advance the clock",
        ),
        ("pluck", "run.sample=1e-12", "run.sample", "rows"),
        ("pluck", "run.record=[\"y60\"]", "run.record", "y0 to y59"),
        ("pluck", "format=2", "format", "upgrade"),
        ("pluck", "view.color=mauve", "view.color", "#rrggbb"),
        (
            "pluck",
            "event=[{ when = \"y3 - tensoin\" }]",
            "event.0.when",
            "`tension`",
        ),
        (
            "pluck",
            "event=[{ when = \"t\", set = { q = 1 } }]",
            "event.0.set.q",
            "v0 to v59",
        ),
        (
            "double-pendulum",
            "model.lengths.1=0",
            "model.lengths.1",
            "above 0",
        ),
        (
            "double-pendulum",
            "model.masses=[1, 2, 3]",
            "model.masses",
            "model.angles",
        ),
        (
            "double-pendulum",
            "model.angles=[]",
            "model.angles",
            "from 1",
        ),
        (
            "double-pendulum",
            "model.angles.2=1",
            "model.angles.2",
            "list of 2",
        ),
        (
            "elastic-pendulum",
            "model.stretch=-1",
            "model.stretch",
            "above -1",
        ),
        ("cloth", "model.pins=[4096]", "model.pins.0", "0 to 4095"),
        (
            "cloth",
            "model.particles=[3000, 3000]",
            "model.particles",
            "4000000",
        ),
        ("cloth", "model.wind=3", "model.wind", "[x, y, z]"),
        ("cloth", "solver.method=rk4", "solver.method", "pbd, xpbd"),
        ("pluck", "solver.atol.y900=1", "solver.atol.y900", "y0 to"),
        ("pluck", "solver.method=xpbd", "solver.method", "rk4"),
        (
            "rope",
            "model.link.3.between=[4, 4]",
            "model.link.3.between",
            "itself",
        ),
        (
            "rope",
            "model.link.3.between=[4, 31]",
            "model.link.3.between.1",
            "0 to 30",
        ),
        (
            "drape",
            "model.obstacle.0.shape=ball",
            "model.obstacle.0.shape",
            "sphere",
        ),
        (
            "flip-map",
            "vary.1.key=model.angles",
            "vary.1.key",
            "second time",
        ),
        (
            "one-block",
            "model.friction.dynamic=2",
            "model.friction.dynamic",
            "static",
        ),
        ("one-block", "run.backward=true", "run.backward", "friction"),
        (
            "carlson-langer",
            "model.catalog.fit=[2, 1]",
            "model.catalog.fit",
            "low below high",
        ),
        (
            "rate-state-stable",
            "model.velocity=0",
            "model.velocity",
            "above 0",
        ),
        (
            "rate-state-stable",
            "solver.method=leapfrog",
            "solver.method",
            "radau5",
        ),
        (
            "lorenz",
            "model.rates.x=sigma*(y - w)",
            "model.rates.x",
            "character 12",
        ),
        (
            "lorenz",
            "model.rates.x=sigma(y - x)",
            "model.rates.x",
            "`*`",
        ),
        ("lorenz", "model.rates.w=1", "model.rates.w", "model.start"),
        ("lorenz", "model.start.w=1", "model.rates.w", "missing"),
        ("lorenz", "model.start.t=1", "model.start.t", "time"),
        ("lorenz", "model.start.2x=1", "model.start.2x", "letter"),
        ("lorenz", "model.parameters.x=1", "model.start.x", "clashes"),
        (
            "lorenz",
            "model.parameters.sigm=1",
            "model.parameters.sigm",
            "`sigma`",
        ),
        (
            "lorenz",
            "model.parameters.rho=beta",
            "model.parameters.rho",
            "earlier",
        ),
        ("lorenz", "model.path=['x']", "model.path", "2 or 3"),
        ("lorenz", "solver.method=rk4", "solver.dt", "missing"),
        ("lorenz", "solver.method=verlet", "solver.method", "rk4"),
        ("lorenz", "run.record=energy", "run.record", "x, y, z"),
        (
            "kapitza",
            "model.start.theta_dot=0",
            "model.start.theta",
            "clashes",
        ),
        (
            "kapitza",
            "model.forces.theta_dot=0",
            "model.forces.theta_dot",
            "theta",
        ),
        (
            "kapitza",
            "model.lagrangian=theta_dt^2",
            "model.lagrangian",
            "`theta_dot`",
        ),
        (
            "kapitza",
            "model.lagrangian=ln(-theta)*theta_dot^2",
            "model.lagrangian",
            "no value",
        ),
        (
            "cart-pendulum",
            "model.lagrangian=(x_dot + 0.1*theta_dot)^2",
            "model.lagrangian",
            "singular",
        ),
        (
            "spherical-pendulum",
            "model.start.theta.0=0",
            "model.lagrangian",
            "`phi`",
        ),
        (
            "pluck",
            "view.plots=[{ kind = 'spectra' }]",
            "view.plots.0.kind",
            "`spectrum`",
        ),
        (
            "pluck",
            "view.plots=[{ kind = 'time', y = ['y60'] }]",
            "view.plots.0.y",
            "y0 to y59",
        ),
        (
            "pluck",
            "view.plots=[{ kind = 'time', x = 'y0' }]",
            "view.plots.0.x",
            "leave it out",
        ),
        (
            "pluck",
            "view.plots=[{ kind = 'poincare', when = 'energy' }]",
            "view.plots.0.when",
            "only the state",
        ),
        (
            "lorenz",
            "view.plots=[{ kind = 'energy' }]",
            "view.plots.0.kind",
            "no energy",
        ),
        (
            "pluck",
            "view.race=[{ method = 'rk4' }]",
            "view.race",
            "from 2 to 6",
        ),
        (
            "pluck",
            "view.race=[{}, { method = 'pbd' }]",
            "view.race.1.method",
            "rk4",
        ),
        (
            "lorenz",
            "view.race=[{}, { method = 'rk4' }]",
            "view.race.1.dt",
            "missing",
        ),
        (
            "springy-cloth",
            "model.particles=65 solver.method=radau5",
            "solver.method",
            "24576",
        ),
        (
            "one-block",
            "model.count=2001 solver.method=radau5",
            "solver.method",
            "rk4",
        ),
        (
            "pluck",
            "model.beads=1e8 solver.method=dop853",
            "solver.method",
            "40000000",
        ),
        ("flip-map", "vary.1.count=1e7", "vary.1.count", "1e9"),
        ("flip-map", "vary.0.scale=log", "vary.0.scale", "same sign"),
    ];
    for (name, setting, key, cure) in cases {
        let error = changed(
            name,
            &setting
                .replace(" solver.", "\nsolver.")
                .lines()
                .collect::<Vec<_>>(),
        )
        .unwrap_err();
        assert!(
            error.key() == Some(key) && error.to_string().contains(cure),
            "{setting}: {error}"
        );
    }
}

#[test]
fn toml_that_a_word_processor_or_a_habit_has_spoilt_gets_its_cause() {
    for (line, cause) in [
        ("kind = “string”", "curly"),
        ("tension = 1,5", "comma"),
        ("kind = string", "quotes"),
        ("tension = .5", "0.5"),
        ("```toml", "Markdown"),
    ] {
        let error = Scene::parse(&format!("[model]\n{line}")).unwrap_err();
        assert!(
            error.line() == Some(2) && error.message().contains(cause),
            "{error}"
        );
    }
}

#[test]
fn a_bare_angle_past_a_turn_gets_a_hint() {
    assert!(
        changed("double-pendulum", &["model.angles.0=120"])
            .unwrap()
            .warnings()[0]
            .contains("\"120 deg\"")
    );
    assert!(
        changed("double-pendulum", &["model.angles.0=720 deg"])
            .unwrap()
            .warnings()
            .is_empty()
    );
}

#[test]
fn an_ensemble_with_no_possible_member_is_refused_before_it_runs() {
    let mut draft = Draft::open("double-pendulum").unwrap();
    draft.vary("model.lengths.1", "-1", "0", "1000").unwrap();
    assert_eq!(
        Ensemble::new(&draft).unwrap_err().key(),
        Some("model.lengths.1")
    );
}

const KEYS: &str = "(model|solver|run|view|event|vary)(\\.(0|1|beads|left|drive|width|start|at|\
    angles|lengths|masses|gravity|damping|stiffness|coupling|velocity|dt|rtol|atol|method|\
    max_step|duration|sample|backward|record|when|count|particles|friction|static|dynamic|\
    driver_speed|driver_stiffness|position|size|mass|thickness|tear|wind|pins|origin|iterations|\
    parameters|rates|lagrangian|forces|bodies|path|x|g|theta|plots|race|kind|y)){0,2}";
const VALUES: &str = "-?[0-9]|1e-?(9|29|300)|inf|nan|true|pulse|absorbing|radau5|euler|pbd|\
    leapfrog|implicit-euler|verlet|\\[\\]|\\[1, 2\\]|\\{\\}|y0|.{0,6}";

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn any_override_is_refused_with_a_key_or_starts_a_finite_run(
        scene in 0..BuiltIn::ALL.len(),
        settings in prop::collection::vec((KEYS, VALUES), 1..3),
    ) {
        let settings: Vec<String> = settings
            .iter()
            .map(|(key, value)| format!("{key}={value}"))
            .collect();
        match changed(
            BuiltIn::ALL[scene].name(),
            &settings.iter().map(String::as_str).collect::<Vec<_>>(),
        ) {
            Err(error) => prop_assert!(
                error
                    .key()
                    .is_some_and(|key| error.to_string().starts_with(key))
            ),
            Ok(scene) => {
                let mut run = Run::new(&scene);
                (0..3).for_each(|_| _ = run.advance());
                prop_assert!(run.simulation().state().iter().all(|x| x.is_finite()));
            }
        }
    }

    #[test]
    fn damaged_text_is_read_or_refused_with_a_message(
        scene in 0..BuiltIn::ALL.len(),
        place in 0..900_usize,
        cut in 0..9_usize,
        noise in "\\PC{0,4}|[\\[\\]{}\"=,.\n]{1,3}",
    ) {
        let mut text: Vec<char> = BuiltIn::ALL[scene].text().chars().collect();
        let place = place % text.len();
        text.splice(place..text.len().min(place + cut), noise.chars());
        if let Err(error) = Scene::parse(&text.into_iter().collect::<String>()) {
            prop_assert!(error.to_string().len() > 20);
        }
    }
}

#[test]
fn a_key_without_effect_is_honoured_or_noted() {
    let scene = |text: &str| Scene::parse(&format!("model.kind = {text}")).unwrap();
    let pin = "model.particle = [{ position = [0, 0, 0], pinned = true, velocity = [1, 0, 0] }]";
    for (kind, line, key) in [
        ("springs", pin, "model.particle.0.velocity"),
        ("cloth", "solver.rtol = 1e-6", "solver.rtol"),
        (
            "cloth",
            "model.thickness = 0.1\nmodel.self_collision = false",
            "model.thickness",
        ),
        (
            "string",
            "solver = { dt = 1e-3, max_step = 1e-4 }",
            "solver.max_step",
        ),
        ("pendulum", "solver.iterations = 3", "solver.iterations"),
        ("blocks", "model.seed = 3", "model.seed"),
    ] {
        let notes = scene(&format!("'{kind}'\n{line}")).notes().concat();
        assert!(
            notes.starts_with(&format!("{key} has no effect")),
            "{notes}"
        );
    }
    assert_eq!(scene("'string'\nsolver.rtol = 1e-6").rtol(), Some(1e-6));
    assert_eq!(scene("'string'\nsolver.max_step = 1e-6").dt(), Some(1e-6));
    for built_in in BuiltIn::ALL {
        let notes = built_in.draft().check().unwrap().notes().concat();
        assert!(!notes.contains("no effect"), "{}: {notes}", built_in.name());
    }
}

#[test]
fn a_varied_key_need_not_be_given() {
    let text = "model = { kind = 'ode', start = { x = 1 }, rates = { x = '-k*x' } }
        solver.method = 'rk4'
        vary = [{ key = 'solver.dt', values = [0.1, 0.01] }, { key = 'model.parameters.k', values = [2] }]";
    let draft = Draft::parse(text).unwrap();
    assert_eq!(
        Ensemble::new(&draft).unwrap().member(1).unwrap().dt(),
        Some(0.01)
    );
    assert_eq!(draft.to_toml().unwrap().trim(), text);
}
