//! Scenes that are hard for default settings, with their right values, and the warnings of settings
//! that spoil them.

use std::f64::consts::{PI, TAU};

use hooke::compare::{Entry, Reference};
use hooke::{Draft, Ensemble, Lyapunov, Run, Scene, Simulation, Spectrum, Status, SweepWarnings};

use crate::{assert_close, at, energy, scene};

const PREDATORS: &str = "kind = 'ode', start = { x = 400, y = 50 }, rates = { x = 'x*(0.1 - \
    0.02*y)', y = 'y*(0.02*x - 0.4)' }";
const ELECTRON: &str =
    "kind = 'ode', start = { p = 1e-24, q = 0 }, rates = { p = '-1e11*q', q = '1e11*p' }";
const ORBIT: &str = "kind = 'lagrangian', lagrangian = '(x_dot^2 + y_dot^2)/2 + 1/sqrt(x^2 + y^2)'";

fn finished(model: &str, duration: f64, settings: &[(&str, &str)]) -> Run {
    let duration = duration.to_string();
    let mut run = Run::new(&scene(
        model,
        &[&[("run.duration", &*duration)], settings].concat(),
    ))
    .without_rows();
    assert_eq!(run.finish(), Status::Finished, "{:?}", run.failure());
    run
}

fn warnings(model: &str, duration: f64, settings: &[(&str, &str)]) -> String {
    finished(model, duration, settings)
        .simulation()
        .warnings()
        .concat()
}

fn hanging(links: &str, rest: &str) -> String {
    format!(
        "kind = 'springs', link = [{links}], particle = [{{ position = [0, 0, 0], pinned = true \
         }}, \
         {{ position = [0, -0.5, 0], mass = 0.1 }}, {{ position = [0, -1, 0] }}], {rest}"
    )
}

const TWO_LINKS: &str =
    "{ between = [0, 1], stiffness = 1000 }, { between = [1, 2], stiffness = 1000 }";

#[test]
fn small_values_are_held_to_their_own_size() {
    let electron = finished(ELECTRON, 10.25 * TAU / 1e11, &[]);
    assert_close(electron.simulation().state(), [0.0, 1e-24], 1e-31);
    // From SciPy, at a tight tolerance.
    assert_close(
        &finished(PREDATORS, 400.0, &[]).simulation().state()[..1],
        [0.742_574_641_9],
        1e-5,
    );
    for method in ["dop853", "radau5"] {
        let pluck = |height: f64| {
            let model = format!(
                "kind = 'string', beads = 10, start = {{ shape = 'pluck', height = {height} }}"
            );
            finished(&model, 0.2, &[("solver.method", method)])
                .simulation()
                .position()[3]
                / height
        };
        assert_close(&[pluck(1e-12)], [pluck(1.0)], 1e-7);
    }
}

#[test]
fn an_atol_that_spoils_a_value_is_named_and_a_harmless_one_is_not() {
    let coarse = [("solver.atol", "1e-12")];
    assert!(warnings(PREDATORS, 400.0, &coarse).contains("solver.atol"));
    assert!(warnings(ELECTRON, 1e-9, &coarse).contains("solver.atol"));
    assert!(warnings(PREDATORS, 400.0, &[("solver.atol.y", "1e-12")]).contains("for `y`"));
    assert_eq!(
        warnings(
            PREDATORS,
            400.0,
            &[("solver.atol", "{ x = 1e-12, y = 1e-40 }")]
        ),
        ""
    );
    assert_eq!(
        warnings("kind = 'ode', start.x = 1, rates.x = '-x'", 100.0, &coarse),
        ""
    );
    assert_eq!(
        warnings(
            "kind = 'pendulum', angles = [3, 2]",
            200.0,
            &[("solver.atol", "1e-7")]
        ),
        ""
    );
}

#[test]
fn the_default_step_follows_what_the_start_excites() {
    let struck = scene(
        "kind = 'string'",
        &[("model.velocity.20", "1"), ("run.duration", "20")],
    );
    assert_close(
        &[energy(&at(&struck, 20.0)) / energy(&at(&struck, 0.0))],
        [1.0],
        1e-4,
    );
    let smooth = scene("kind = 'string', start = 'mode'", &[]);
    assert!(smooth.dt().unwrap() > 5.0 * struck.dt().unwrap());
}

#[test]
fn false_energy_is_measured_against_what_is_exchanged_throughout_the_run() {
    let orbit = format!("{ORBIT}, start = {{ x = [1, 0], y = [0, 1.2] }}");
    assert!(
        warnings(
            &orbit,
            300.0,
            &[("solver.method", "rk4"), ("solver.dt", "0.4")]
        )
        .contains("energy fell")
    );
    assert!(
        warnings(
            &orbit,
            30.0,
            &[("solver.method", "implicit-euler"), ("solver.dt", "0.01")]
        )
        .contains("energy fell")
    );
    // Verlet's error is gone again after each half of a swing: cos(π/3) = 1 − 1²/2.
    let spring = "kind = 'lagrangian', start.x = 1, lagrangian = 'x_dot^2/2 - x^2/2'";
    assert!(
        warnings(
            spring,
            60.0,
            &[("solver.method", "verlet"), ("solver.dt", "1")]
        )
        .contains("energy")
    );
    let drift = "kind = 'lagrangian', start = { x = 0, y = 0 }, lagrangian = '(x_dot^2 + \
        y_dot^2)/2 + (x*y_dot - y*x_dot)/2 + y'";
    for (model, duration) in [
        (drift, 8.0 * PI),
        (spring, TAU),
        (&format!("{ORBIT}, start = {{ x = 1, y = [0, 1] }}"), 1e3),
    ] {
        assert_eq!(warnings(model, duration, &[]), "");
    }
}

#[test]
fn every_study_warns_of_false_energy() {
    let text = "model = { kind = 'pendulum', angles = [3] }\nsolver = { method = 'verlet', dt = \
        0.6 }\nrun.duration = 200";
    let mut draft = Draft::parse(text).unwrap();
    let scene = draft.check().unwrap();
    let mut lyapunov = Lyapunov::new(&Simulation::new(&scene)).unwrap();
    lyapunov.advance_to(200.0).unwrap();
    let mut all = vec![
        lyapunov.warnings(),
        Spectrum::of(&scene, "omega0").unwrap().warnings().to_vec(),
    ];
    for count in ["3", "200"] {
        draft.vary("model.angles.0", "2", "3", count).unwrap();
        let ensemble = Ensemble::new(&draft).unwrap();
        let mut warnings = SweepWarnings::new(&ensemble);
        let record = |outcome: &_| -> Result<(), ()> {
            warnings.record(outcome);
            Ok(())
        };
        ensemble.sweep(0..ensemble.count(), record).unwrap();
        all.push(warnings.finish(&()));
    }
    assert!(
        all.iter()
            .all(|warnings| warnings.concat().contains("energy")),
        "{all:?}"
    );
    assert!(Entry::measure(&scene, None, &()).unwrap().has_false_energy);
}

#[test]
fn a_floor_changes_nothing_until_it_is_touched() {
    let floor = |height: f64| {
        hanging(
            TWO_LINKS,
            &format!("obstacle = [{{ shape = 'floor', height = {height} }}]"),
        )
    };
    let free = finished(&hanging(TWO_LINKS, "damping = 0"), 2.0, &[]);
    assert_eq!(
        finished(&floor(-5.0), 2.0, &[]).simulation().state(),
        free.simulation().state()
    );
    assert!(
        Reference::new(&scene(&floor(-5.0), &[]), &())
            .unwrap()
            .unwrap()
            .name
            .starts_with("dop853")
    );
    // A particle thrown at 3 m/s lands after 1 s at 10 m/s, so friction takes 1 m/s, and then 1
    // m/s².
    let thrown = "kind = 'springs', gravity = 10, thickness = 0, particle = [{ position = [0, 5, \
        0], velocity = [3, 0, 0] }], \
        obstacle = [{ shape = 'floor', friction = 0.1 }]";
    assert_close(
        finished(thrown, 4.0, &[]).simulation().state(),
        [5.0, 0.0, 0.0, 0.0, 0.0, 0.0],
        5e-3,
    );
}

#[test]
fn the_end_of_a_run_invents_no_speed() {
    for rest in ["", ", self_collision = true, link_damping = 0.1"] {
        let model = format!("kind = 'cloth', particles = 6, damping = 5{rest}");
        for duration in [8.0003, 8.000_001] {
            assert_close(
                finished(&model, duration, &[]).simulation().velocity(),
                [0.0; 108],
                1e-3,
            );
        }
    }
}

#[test]
fn link_damping_moves_no_place_of_rest_and_feeds_a_backward_run() {
    for method in ["dop853", "xpbd", "implicit-euler"] {
        let [damped, free] = [100, 0].map(|damping| {
            let model = hanging(
                TWO_LINKS,
                &format!("damping = 10, link_damping = {damping}"),
            );
            finished(&model, 4.0, &[("solver.method", method)])
                .simulation()
                .position()[4]
        });
        assert_close(&[damped], [free], 1e-8);
        assert_close(&[damped], [-0.5 - 1.1 * 9.81 / 1000.0], 1e-4);
    }
    let model = hanging(
        "{ between = [0, 1], stiffness = 4, length = 0.4 }",
        "gravity = 0, damping = 0.3, link_damping = 0.05",
    );
    let backward = |solver: &str| {
        energy(finished(&model, 1.5, &[("run.backward", "true"), ("solver", solver)]).simulation())
    };
    for method in ["xpbd", "implicit-euler"] {
        assert_close(
            &[backward(&format!("{{ method = '{method}', dt = 1e-4 }}")) / backward("{}")],
            [1.0],
            0.01,
        );
    }
}

#[test]
fn a_concave_face_keeps_its_area_and_a_loose_vertex_stays_without_mass() {
    let path = std::env::temp_dir().join(format!("hooke-dart-{}.obj", std::process::id()));
    std::fs::write(
        &path,
        "v 0 0 0\nv 2 0 1\nv 0 0 2\nv 1 0 1\nv 5 1 5\nf 1 2 3 4\n",
    )
    .unwrap();
    let dart = scene(&format!("kind = 'cloth', mesh = '{}'", path.display()), &[]);
    std::fs::remove_file(path).unwrap();
    let fallen = at(&dart, 1.0);
    let shape = fallen.shape().unwrap();
    let area = |triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(|corner| shape.points[corner as usize]);
        ((b[0] - a[0]) * (c[2] - a[2]) - (c[0] - a[0]) * (b[2] - a[2])).abs() / 2.0
    };
    assert_close(&[shape.triangles.iter().map(area).sum()], [1.0], 1e-9);
    assert_eq!(shape.points[4], [5.0, 1.0, 5.0]);
    assert_close(
        &[fallen.energy().unwrap().kinetic],
        [0.2 * 9.81_f64.powi(2) / 2.0],
        1e-6,
    );
}

#[test]
fn an_elastic_pendulum_passes_through_its_pivot_and_beside_it() {
    for angle in [0.0, 1e-12, 1e-7] {
        let run = finished(
            &format!("kind = 'elastic-pendulum', stretch = 1.6, angle = {angle}"),
            1.0,
            &[],
        );
        let state = run.simulation().state();
        assert_close(&[-(1.0 + state[0]) * state[1].cos()], [1.205_354_6], 1e-6);
        assert!(state[0] > -1.0);
    }
}

#[test]
fn a_power_of_a_distance_has_a_force_at_the_origin() {
    for potential in [
        "sqrt(x^2 + y^2)^3",
        "(x*x + y*y)*sqrt(x*x + y*y)",
        "(x^2 + y^2)^1.5",
    ] {
        let model = format!(
            "kind = 'lagrangian', start = {{ x = [0, 0.6], y = [0, 0.8] }}, lagrangian = \
             '(x_dot^2 + y_dot^2)/2 - {potential}'"
        );
        let line = "kind = 'lagrangian', start.r = [0, 1], lagrangian = 'r_dot^2/2 - abs(r)^3'";
        let r = finished(line, 5.0, &[]).simulation().position()[0];
        assert_close(
            finished(&model, 5.0, &[]).simulation().position(),
            [0.6 * r, 0.8 * r],
            1e-6,
        );
    }
}

fn earthquakes(scene: &Scene) -> Vec<hooke::Earthquake> {
    let mut simulation = Simulation::new(scene);
    simulation.take_earthquakes();
    simulation.advance_to(scene.end_time()).unwrap();
    simulation.take_earthquakes()
}

#[test]
fn slips_that_do_not_touch_are_separate_earthquakes() {
    let model = "kind = 'blocks', count = 5, friction = { law = 'coulomb', static = [1, 100, \
        100, 100, 1.001] }";
    for method in ["rk4", "leapfrog"] {
        let quakes = earthquakes(&scene(
            model,
            &[("run.duration", "120"), ("solver.method", method)],
        ));
        assert_eq!(
            quakes
                .iter()
                .map(|quake| (quake.first_block, quake.blocks))
                .collect::<Vec<_>>(),
            [(0, 1), (4, 1)]
        );
        assert_close(&[quakes[0].start, quakes[1].start], [100.0, 100.1], 0.01);
    }
}

#[test]
fn rate_and_state_blocks_slide_steadily_from_any_time_however_stiffly_coupled() {
    for ends in ["free", "periodic"] {
        let model = format!(
            "kind = 'blocks', count = 4, ends = '{ends}', coupling = 1e5, driver_stiffness = \
             [10, 30, 7, 20], driver_speed = 0.02, \
             friction = {{ law = 'rate-state', normal = 10, a = 0.01, b = 0.015, dc = 0.01 }}"
        );
        assert_close(
            finished(&model, 10.0, &[("run.start", "100")])
                .simulation()
                .velocity(),
            [0.02; 4],
            1e-8,
        );
    }
}

#[test]
fn a_fault_at_a_plates_speed_survives_its_earthquakes() {
    let model = "kind = 'blocks', mass = 1e7, driver_stiffness = 1e6, driver_speed = 1e-9, \
        position = -74.488, \
        friction = { law = 'rate-state', normal = 1.2e8, a = 0.011, b = 0.014, dc = 0.1 }";
    let quakes = earthquakes(&scene(model, &[("run.duration", "1e11")]));
    let starts: Vec<f64> = quakes.iter().map(|quake| quake.start / 1e10).collect();
    // From SciPy, at a tight tolerance.
    assert_close(&starts, [0.848_011, 2.813_475, 5.218_860, 7.663_593], 1e-3);
}

#[test]
fn a_sweep_over_two_sizes_keeps_every_column() {
    let mut draft = Draft::parse("model = { kind = 'cloth', particles = [2, 2] }").unwrap();
    draft.vary("model.particles.0", "2", "4", "2").unwrap();
    draft.vary("model.particles.1", "2", "5", "4").unwrap();
    assert_eq!(Ensemble::new(&draft).unwrap().names().count(), 6 * 20);
}

#[test]
fn a_spectrum_lists_neither_aliases_nor_a_drift() {
    let peaks = |model: &str, quantity: &str, settings: &[(&str, &str)]| {
        let spectrum = Spectrum::of(&scene(model, settings), quantity).unwrap();
        assert!(spectrum.warnings().is_empty());
        spectrum
            .peaks()
            .iter()
            .flat_map(|peak| [peak.frequency, peak.amplitude])
            .collect::<Vec<_>>()
    };
    let clock = "kind = 'ode', start.a = 0, rates.a = '2*pi'";
    assert_close(
        &peaks(clock, "sin(100*a)", &[("run.duration", "200")]),
        [100.0, 1.0],
        2e-3,
    );
    assert_close(
        &peaks(clock, "sin(100*a)", &[("run.sample", "0.01")]),
        [100.0, 1.0],
        2e-3,
    );
    for drift in ["50*a", "a^2", "100*exp(-t/3)"] {
        assert_close(
            &peaks(clock, &format!("{drift} + sin(7*a)"), &[]),
            [7.0, 1.0],
            5e-3,
        );
        assert_close(&peaks(clock, drift, &[]), [], 0.0);
    }
}

#[test]
fn a_lyapunov_exponent_covers_the_truth_in_any_units_and_from_any_origin() {
    let damped = |unit: f64, origin: f64| {
        format!(
            "kind = 'ode', start = {{ x = {origin}, v = 0 }}, \
             rates = {{ x = 'v', v = '-0.2*v - {unit}*sin((x - {origin})/{unit}) + \
             0.1*{unit}*sin(t)' }}"
        )
    };
    for (model, duration, truth) in [
        (format!("{ORBIT}, start = {{ x = 4, y = [0, 0.5] }}"), 10.0, 0.0),
        (format!("{ORBIT}, start = {{ x = 4, y = [0, 0.3] }}"), 2000.0, 0.0),
        (damped(1.0, 0.0), 500.0, -0.1),
        (damped(1e-9, 0.0), 500.0, -0.1),
        (damped(1.0, 1e4), 500.0, -0.1),
        ("kind = 'ode', start = { x = 1, y = 1e9, z = 1 }, rates = { x = 'x/2', y = '0.4*y', z = \
            '-z' }".to_owned(), 1000.0, 0.5),
    ] {
        let mut lyapunov = Lyapunov::new(&Simulation::new(&scene(&model, &[("run.duration", &duration.to_string())]))).unwrap();
        lyapunov.advance_to(duration).unwrap();
        let (exponent, error) = (lyapunov.exponent().unwrap(), lyapunov.uncertainty().unwrap());
        assert!((exponent - truth).abs() < 2.0 * error && error * duration < 8.0, "{exponent} ± {error}: {model}");
    }
}

#[test]
fn a_run_in_detail_shows_each_peak_that_its_rows_miss() {
    let fast = "kind = 'ode', start = { x = 1, v = 0 }, rates = { x = 'v', v = '-(200*pi)^2*x' }";
    for (model, duration, component, peaks, height) in [
        (fast, "10", 0, 1000, 1.0),
        ("kind = 'blocks', driver_speed = 1e-6", "1e7", 1, 12, 0.4),
    ] {
        let mut run = Run::new(&scene(model, &[("run.duration", duration)])).in_detail();
        let (mut count, mut was_high) = (0, true);
        while run.advance().is_some() {
            let is_high = run.simulation().state()[component] > 0.98 * height;
            count += u32::from(is_high && !was_high);
            was_high = is_high;
        }
        assert_eq!(count, peaks);
    }
}
