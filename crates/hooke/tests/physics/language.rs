//! Definitions, families, measured data and quantities.

use std::f64::consts::PI;

use hooke::{Draft, Ensemble, Link, Readout, Run, Scene, Simulation};

use crate::{assert_close, at, scene};

fn refusal(text: &str) -> String {
    Scene::parse(text).unwrap_err().to_string()
}

fn last_row(scene: &Scene) -> Vec<f64> {
    let mut run = Run::new(scene);
    run.finish();
    run.simulation().row(&scene.columns()).collect()
}

#[test]
fn a_users_name_hides_a_built_in_word() {
    let model = "kind = 'ode', parameters = { not = 1, sum = 2, and = 3, max = 4 }, start = { \
        floor = 0, if = 0 }, \
        rates = { floor = 'not + sum*and - max', if = 'floor > 3 and not - 1 == 0' }";
    assert_close(at(&scene(model, &[]), 2.0).state(), [6.0, 1.0], 1e-12);
    let calling = format!("model = {{ {} }}", model.replace("- max", "- max(1, 2)"));
    assert!(refusal(&calling).contains("hides the function"));
}

#[test]
fn a_family_is_the_chain_that_is_written_out() {
    let family = "kind = 'lagrangian', parameters = { m = [1, 2, 3], n = 3 }, index = { i = 'n' }, \
        start = { 'x[i]' = ['i/10', 0], x2 = [1, -1] }, define = { 'd[i]' = 'x[i] - if(i > 0, \
        x[i-1], 0)' }, \
        lagrangian = 'sum(i, m[i]*x_dot[i]^2/2 - d[i]^4)', forces = { 'x[n-1]' = '-x_dot[2]' }";
    let plain = "kind = 'lagrangian', start = { x0 = 0, x1 = 0.1, x2 = [1, -1] }, forces = { x2 \
        = '-x2_dot' }, \
        lagrangian = '(x0_dot^2 + 2*x1_dot^2 + 3*x2_dot^2)/2 - x0^4 - (x1 - x0)^4 - (x2 - x1)^4'";
    let [family, plain] = [family, plain].map(|model| at(&scene(model, &[]), 5.0));
    assert!(family.scene().names().eq(plain.scene().names()));
    assert_close(family.state(), plain.state().iter().copied(), 1e-8);
}

#[test]
fn a_field_decays_at_the_rate_of_its_mode() {
    let model = "kind = 'ode', parameters = { n = 40 }, index = { i = 'n', j = 'n' }, \
        start = { 'u[i,j]' = 'sin(pi*i/(n - 1))*sin(2*pi*j/n)' }, rates = { 'u[0,j]' = 0, \
        'u[n-1,j]' = 0, \
        'u[i,j]' = 'u[i-1,j] + u[i+1,j] + u[i,mod(j - 1, n)] + u[i,mod(j + 1, n)] - 4*u[i,j]' }";
    let rate = 2.0 * (PI / 39.0).cos() + 2.0 * (PI / 20.0).cos() - 4.0;
    for method in ["dop853", "radau5"] {
        let keys = [
            ("solver.method", method),
            ("solver.atol", "1e-10"),
            ("run.record", "u[13,10], u13_10"),
        ];
        assert_close(
            &last_row(&scene(model, &keys)),
            [(PI / 3.0).sin() * (10.0 * rate).exp(); 2],
            1e-7,
        );
    }
}

#[test]
fn the_first_modes_energy_comes_back_to_the_chain_of_the_gallery() {
    let scene = Scene::open("fput").unwrap();
    let (mut simulation, mode) = (Simulation::new(&scene), scene.quantity("mode0").unwrap());
    let mut energy = |t: f64| {
        simulation.advance_to(t).unwrap();
        Readout::new(&simulation).value(&mode)
    };
    // From SciPy's DOP853 at a tolerance of 1e-11.
    assert_close(
        &[0.0, 5000.0, 10_100.0].map(&mut energy),
        [0.07471328, 0.00738275, 0.07324811],
        1e-7,
    );
}

#[test]
fn a_sweep_over_a_count_compiles_each_size() {
    let text = "model = { kind = 'ode', parameters.n = 2, index.i = 'n', start.x = 0, rates.x = 'sum(i, i)' }
        run = { duration = 1, record = 'x/n' }
        vary = [{ key = 'model.parameters.n', from = 1, to = 30, count = 30 }]";
    let (ensemble, mut rows) = (
        Ensemble::new(&Draft::parse(text).unwrap()).unwrap(),
        Vec::new(),
    );
    let add = |outcome: &hooke::Outcome| {
        rows.extend(outcome.row(&ensemble.columns()));
        Ok::<_, ()>(())
    };
    ensemble.sweep(0..30, add).unwrap();
    assert_close(&rows, (0..30).map(|k| f64::from(k) / 2.0), 1e-12);
}

#[test]
fn one_kind_of_quantity_serves_records_and_events_of_any_model() {
    let keys = [
        (
            "event",
            "[{ when = 'kinetic > masses*gravity*lengths/4 and theta[0] > 0', stop = true }]",
        ),
        (
            "run.record",
            "[cos(theta0), max(kinetic, 0, 1)/gravity, 2*t - t - t]",
        ),
    ];
    let pendulum = scene(
        "kind = 'pendulum', angles = '90 deg', masses = 3, lengths = 2",
        &keys,
    );
    assert_close(&last_row(&pendulum), [0.25, 1.5, 0.0], 1e-8);
    assert_eq!(
        pendulum.columns().names().nth(1).unwrap(),
        "max(kinetic, 0, 1)/gravity"
    );
    let weight = pendulum.quantity("masses*gravity").unwrap();
    assert_eq!(
        Readout::new(&Simulation::new(&pendulum)).value(&weight),
        3.0 * 9.81
    );
    let keys = [
        ("event", "[{ when = 'load == 0.5', stop = true }]"),
        ("run.record", "driver"),
    ];
    assert_close(
        &last_row(&scene("kind = 'blocks', driver_speed = 0.1", &keys)),
        [0.5],
        1e-12,
    );
}

#[test]
fn an_event_sets_a_parameter_and_those_that_follow_from_it() {
    let model = "kind = 'lagrangian', parameters = { w = 1, k = 'w^2' }, start.x = 1, lagrangian \
        = 'x_dot^2/2 - k*x^2/2'";
    let keys = [
        ("event", "[{ when = 'x < 0', set.w = '2*w' }]"),
        ("run.record", "x, k, energy"),
        ("run.duration", "3*pi/4"),
    ];
    assert_close(&last_row(&scene(model, &keys)), [-0.5, 4.0, 0.5], 1e-8);
}

#[test]
fn measured_data_drive_a_model_and_travel_in_its_link() {
    let folder = tempfile::tempdir().unwrap();
    let (data, path) = (
        folder.path().join("push.csv"),
        folder.path().join("scene.toml"),
    );
    std::fs::write(&data, "Run 4\nTime;F\n0;0\n0,5;2,5\n2;-1\n3;0\n").unwrap();
    let text = "[model]\nkind = 'ode'\nstart.v = 0\nrates.v = 'f(t)'\ndata.f = { file = \
        'push.csv', x = 'time', y = 'f' }";
    std::fs::write(&path, text).unwrap();
    for (interpolation, impulse) in [("linear", 1.25), ("previous", 2.75)] {
        let mut draft = Draft::open(&path).unwrap();
        draft
            .set("model.data.f.interpolation", interpolation)
            .unwrap();
        let linked = Link::parse(&Link::new(vec![draft.clone()]).fragment().unwrap()).unwrap();
        for draft in [&draft, &linked.drafts[0]] {
            assert_close(&last_row(&draft.check().unwrap()), [impulse], 1e-12);
        }
    }
    std::fs::write(&data, "time,f\n0,0\n2,1\n1,5\n").unwrap();
    let error = Scene::open(&path).unwrap_err().to_string();
    assert!(
        error.contains("push.csv, where line 4 goes backward"),
        "{error}"
    );
}

#[test]
fn what_is_unambiguous_is_accepted() {
    for rates in [
        "\"x'\" = '-sgn(x)*abs(x(t))'",
        "'dx/dt' = '-x*cot(pi/4)'",
        "x_dot = '-exp(log(x))'",
    ] {
        let model = format!("kind = 'ode', start.x = 1, rates = {{ {rates} }}");
        assert_close(
            at(&scene(&model, &[]), 1.0).state(),
            [(-1.0_f64).exp()],
            1e-8,
        );
    }
    let primed = "kind = 'lagrangian', start.x = 1, lagrangian = \"x'^2 - x(t)^2\"";
    assert_close(
        at(&scene(primed, &[]), 1.0).position(),
        [1.0_f64.cos()],
        1e-8,
    );
}

#[test]
fn a_mistake_shows_what_to_write() {
    let chain = "[model]\nkind = 'lagrangian'\nindex.i = 4\nstart.'x[i]' = 1\n";
    for (rest, words) in [
        (
            "lagrangian = 'sum(i, x_dot[i]^2 - x[i+1]^2)'",
            "at i = 3, x[4] is out of range",
        ),
        (
            "lagrangian = 'x_dot[i]^2'",
            "put it in the key's brackets, or in sum(i, …)",
        ),
        ("lagrangian = 'sum(i, x_dot^2)'", "needs a subscript"),
        ("lagrangian = 'sum(i, x_dot(i)^2)'", "in square brackets"),
        ("lagrangian = 'sum(i, x[floor(t)])'", "must be a constant"),
        (
            "lagrangian = 'sum(i, x_dot[i]^2) if x0 else 0'",
            "if(condition, a, b)",
        ),
        (
            "lagrangian = 'T'\ndefine = { T = 'V', V = 1 }",
            "put it earlier in model.define",
        ),
        (
            "lagrangian = 'sum(i, x_dot[i]^2) - k'\nstart.k = 2",
            "move it from model.start to model.parameters",
        ),
        (
            "lagrangian = 'sum(a, sum(b, 1))'\nindex.a = 1e5\nindex.b = 1e5",
            "lower the counts",
        ),
        (
            "lagrangian = '1'\nindex.a = 1e3\nindex.b = 1e3\nstart.'u[a,b]' = 0",
            "has 1000000 members",
        ),
        ("parameters = { m = 1, θ = 2 }", "as in \"θ\" = "),
        ("forces = { x0' = 2 }", "as in \"x0'\" = "),
        ("forces = { x[i] = 2 }", "as in \"x[i]\" = "),
    ] {
        let error = refusal(&format!("{chain}{rest}"));
        assert!(error.contains(words), "{error}");
    }
}
