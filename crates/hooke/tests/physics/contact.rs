//! Cloth among solids and against itself, judged by its triangles.

use glam::DVec3;
use hooke::{Draft, Scene, Simulation};
use tempfile::NamedTempFile;

use crate::{assert_close, at, energy, grid_mesh, scene};

const SHEET: &str = "kind = 'cloth', particles = 12, origin = [-0.5, 0.3, -0.5], pins = 'none'";

fn points(simulation: &Simulation) -> Vec<DVec3> {
    let (points, _) = simulation.position().as_chunks();
    points.iter().map(|&own| own.into()).collect()
}

fn middle(simulation: &Simulation) -> DVec3 {
    points(simulation).iter().sum::<DVec3>() * 3.0 / simulation.position().len() as f64
}

fn top_speed(simulation: &Simulation) -> f64 {
    (simulation.velocity().iter()).fold(0.0, |most, v| v.abs().max(most))
}

fn triangles(simulation: &Simulation) -> Vec<[DVec3; 3]> {
    let shape = simulation.shape().unwrap();
    let corners = |own: &[u32; 3]| own.map(|k| shape.points[k as usize].into());
    shape.triangles.iter().map(corners).collect()
}

/// Many points of every triangle.
fn spread(simulation: &Simulation) -> impl Iterator<Item = DVec3> {
    let shares = (0..=8).flat_map(|i| (0..=8 - i).map(move |j| [i, j].map(|k| f64::from(k) / 8.0)));
    (triangles(simulation).into_iter()).flat_map(move |[a, b, c]| {
        shares
            .clone()
            .map(move |[s, t]| a + s * (b - a) + t * (c - a))
    })
}

/// How often a side passes through another triangle, by trying every two.
fn crossings(simulation: &Simulation) -> usize {
    let (all, mut count) = (triangles(simulation), 0);
    let volume = |a: DVec3, b: DVec3, c: DVec3, d: DVec3| (b - a).cross(c - a).dot(d - a);
    for &[a, b, c] in &all {
        let (low, high) = (a.min(b).min(c), a.max(b).max(c));
        for [p, q] in all.iter().flat_map(|&[p, q, r]| [[p, q], [q, r], [r, p]]) {
            if p.min(q).cmpgt(high).any() || p.max(q).cmplt(low).any() {
                continue;
            }
            let turns = [[a, b], [b, c], [c, a]].map(|[from, to]| volume(p, q, from, to));
            count += usize::from(
                volume(a, b, c, p) * volume(a, b, c, q) < -1e-30
                    && [1.0, -1.0]
                        .iter()
                        .any(|sign| turns.iter().all(|own| sign * own > 1e-16)),
            );
        }
    }
    count
}

/// Looks at ten moments, and returns the simulation at the last.
fn assert_never_crossed(scene: &Scene, duration: f64) -> Simulation {
    let mut simulation = Simulation::endless(scene);
    for tenth in 1..=10 {
        simulation
            .advance_to(duration * f64::from(tenth) / 10.0)
            .unwrap();
        assert_eq!(crossings(&simulation), 0, "at {}", simulation.time());
    }
    simulation
}

fn solid_mesh(file: &NamedTempFile, friction: f64) -> String {
    let path = file.path().display();
    format!("obstacle = [{{ shape = 'mesh', file = '{path}', friction = {friction} }}]")
}

#[test]
fn a_cloth_that_would_pass_through_itself_does_not_at_any_step() {
    let model = "kind = 'cloth', particles = 14, pins = [105], damping = 1,
        stiffness = { shear = 1, bend = 0 }, wind = [0.3, 0, 0.2]";
    assert!(
        crossings(&at(
            &scene(model, &[("model.self_collision", "false")]),
            1.0
        )) > 20
    );
    assert_never_crossed(&scene(model, &[]), 1.0);
    for method in ["xpbd", "pbd", "implicit-euler"] {
        let keys = [
            ("model.self_collision", "true"),
            ("model.stiffness.structural", "300"),
            ("solver.method", method),
            ("solver.dt", "1/60"),
        ];
        assert_never_crossed(&scene(model, &keys), 1.0);
    }
}

#[test]
fn a_wrung_cloth_becomes_a_rope_and_follows_its_script() {
    let model = format!(
        "kind = 'cloth', particles = [10, 16], size = [0.4, 1], origin = [-0.2, 0, 0], gravity = 0,
         pins = {:?}, stiffness = {{ structural = 100, shear = 10, bend = 0.2 }}, damping = 2,
         move = [{{ particles = 'edge', to = ['x*cos(8*t)', 'x*sin(8*t)', 'z + 0.1*t'] }}]",
        Vec::from_iter(150..160)
    );
    let wrung = assert_never_crossed(&scene(&model, &[]), 2.0);
    let (sin, cos) = 16_f64.sin_cos();
    assert_close(
        &wrung.position()[27..30],
        [0.2 * cos, 0.2 * sin, 0.2],
        1e-12,
    );
    assert_close(
        &wrung.velocity()[27..30],
        [-1.6 * sin, 1.6 * cos, 0.1],
        1e-8,
    );
    let waist = &points(&wrung)[80..90];
    assert!(waist.iter().all(|own| own.distance(waist[5]) < 0.12));
    assert!(wrung.warnings().is_empty());
}

/// Their normals are the same, so no cone tells them from a flat sheet.
#[test]
fn a_fast_sheet_lands_on_another_and_their_momentum_is_kept() {
    let sheets = grid_mesh(&[&|u, v| [u, 0.0, v], &|u, v| [u + 0.03, 0.5, v + 0.02]], 8);
    let model = format!(
        "kind = 'cloth', mesh = '{}', gravity = 0",
        sheets.path().display()
    );
    for speed in [0.5, 100.0] {
        let mut simulation = Simulation::endless(&scene(&model, &[]));
        let upper = 3 * 128 + 3 * 64;
        simulation.edit(|state| {
            state[upper + 1..]
                .iter_mut()
                .step_by(3)
                .for_each(|v| *v = -speed)
        });
        simulation.advance_to(1.0 / speed).unwrap();
        let share = |k: usize| if k.is_multiple_of(7) { 0.5 } else { 1.0 };
        let mass = |own: usize| 0.1 / 49.0 * share(own % 8) * share(own / 8 % 8);
        let momentum = (0..128).map(|own| mass(own) * simulation.velocity()[3 * own + 1]);
        assert_close(&[momentum.sum::<f64>() / speed], [-0.1], 1e-9);
        assert!(
            crossings(&simulation) == 0 && points(&simulation)[27].y < points(&simulation)[91].y
        );
    }
}

#[test]
fn a_heap_comes_to_rest() {
    let model = "kind = 'cloth', pins = 'none', particles = [6, 26], size = [0.25, 1.25],
        upright = true, origin = [0, 1.3, 0], damping = 3, stiffness = { shear = 10, bend = 1 },
        obstacle = [{ shape = 'floor', friction = 0.6 },
            { shape = 'sphere', center = [0.1, 0, 0.03], radius = 0.05 }]";
    let mut heap = assert_never_crossed(&scene(model, &[]), 6.0);
    let (before, energy_before) = (heap.position().to_vec(), energy(&heap));
    heap.advance_to(7.0).unwrap();
    assert_close(heap.position(), before, 1e-3);
    assert!(top_speed(&heap) < 0.02 && energy(&heap) < energy_before + 1e-6);
}

#[test]
fn no_corner_and_no_small_ball_comes_through_a_coarse_cloth() {
    let table = "{ shape = 'box', center = [0, 0, 0], size = [0.5, 0.4, 0.5], friction = 0.8 }";
    let springy = "damping = 2, stiffness = { structural = 100, shear = 5, bend = 0.1 }";
    for solver in [
        "{}",
        "{ method = 'implicit-euler', dt = '1/60' }",
        "{ method = 'verlet' }",
    ] {
        let model = format!("{SHEET}, {springy}, obstacle = [{table}]");
        let laid = at(&scene(&model, &[("solver", solver)]), 1.0);
        let outside = |at: DVec3| (at.abs() - DVec3::new(0.25, 0.2, 0.25)).max_element();
        assert!(spread(&laid).all(|own| outside(own) > 0.0), "{solver}");
        assert!(
            middle(&laid).y > 0.0 && laid.measures()[1] < 0.1,
            "{solver}"
        );
    }
    let ball = "{ shape = 'sphere', center = [0.01, 0.2, 0.02], radius = 0.003,
        offset = [0, 'min(40*t, 0.4)', 0] }";
    let struck = at(&scene(&format!("{SHEET}, obstacle = [{ball}]"), &[]), 0.01);
    assert!(points(&struck).iter().any(|own| own.y > 0.59));
}

#[test]
fn nothing_tunnels_through_a_thin_solid() {
    let plate = grid_mesh(&[&|u, v| [6.0 * u - 3.0, 0.0, 6.0 * v - 3.0]], 2);
    let slab = "obstacle = [{ shape = 'box', center = [0, 0, 0], size = [6, 0.001, 6] }]";
    let particle = "kind = 'springs', particle = [{ position = [0.1, 0.3, 0.2] }]";
    for solid in [&solid_mesh(&plate, 0.3), slab] {
        for model in [SHEET, particle] {
            let mut simulation = Simulation::endless(&scene(&format!("{model}, {solid}"), &[]));
            let count = simulation.position().len();
            simulation.edit(|state| {
                state[count + 1..]
                    .iter_mut()
                    .step_by(3)
                    .for_each(|v| *v = -300.0)
            });
            simulation.advance_to(0.05).unwrap();
            assert!(
                points(&simulation)
                    .iter()
                    .all(|own| (0.0..0.1).contains(&own.y)),
                "{model} {solid}"
            );
        }
    }
}

#[test]
fn cloth_slides_down_a_mesh_as_coulomb_says() {
    let (sin, cos) = 0.3_f64.sin_cos();
    let on_slope = move |along: f64, above: f64, z: f64| {
        [along * cos + above * sin, above * cos - along * sin, z]
    };
    let ramp = grid_mesh(&[&|u, v| on_slope(4.0 * u - 1.0, 0.0, 2.0 * v - 1.0)], 9);
    let patch = grid_mesh(&[&|u, v| on_slope(0.4 * u, 0.005, 0.4 * v)], 5);
    for friction in [0.0, 0.2, 0.32] {
        let model = format!(
            "kind = 'cloth', mesh = '{}', {}",
            patch.path().display(),
            solid_mesh(&ramp, friction)
        );
        let [start, end] = [0.0, 1.0].map(|t| middle(&at(&scene(&model, &[]), t)));
        assert_close(
            &[start.distance(end)],
            [(9.81 * (sin - friction * cos)).max(0.0) / 2.0],
            3e-3,
        );
    }
}

/// Over a thin rod, friction holds ends whose weights differ by up to the factor e^(μπ).
#[test]
fn a_strip_over_a_rod_holds_within_the_capstans_limit() {
    for (friction, holds) in [(0.1, false), (0.5, true)] {
        let model = format!(
            "kind = 'cloth', particles = [40, 3], size = [1, 0.05], origin = [-0.37, 0.06, 0],
             pins = 'none', damping = 3, stiffness = {{ shear = 10, bend = 0.001 }}, obstacle = [{{
             shape = 'capsule', from = [0, 0, -1], to = [0, 0, 1], radius = 0.05,
             friction = {friction} }}]"
        );
        assert_eq!(middle(&at(&scene(&model, &[]), 3.0)).y > -0.3, holds);
    }
}

#[test]
fn friction_feels_a_solids_motion() {
    let plate = grid_mesh(&[&|u, v| [6.0 * u - 3.0, 0.295, 6.0 * v - 3.0]], 2);
    let shapes = [
        "shape = 'floor', height = 0.295".to_owned(),
        "shape = 'box', center = [0, 0.195, 0], size = [4, 0.2, 4]".to_owned(),
        format!("shape = 'mesh', file = '{}'", plate.path().display()),
    ];
    for shape in shapes {
        let corner = |motion: &str| {
            let model = format!("{SHEET}, obstacle = [{{ {shape}, friction = 0.5, {motion} }}]");
            points(&at(&scene(&model, &[("model.particles", "4")]), 1.0))[0].to_array()
        };
        assert_close(&corner("offset = ['t^2', 0, 0]"), [0.5, 0.3, -0.5], 2e-3);
        // Past μg, it is left behind.
        assert_close(
            &corner("offset = [0, 0, '2.9*t^2']"),
            [-0.5, 0.3, 9.81 / 4.0 - 0.5],
            5e-3,
        );
        assert_close(
            &corner("spin = 'pi/4*(1 - cos(pi*t))/2'"),
            [-0.5_f64.sqrt(), 0.3, 0.0],
            2e-3,
        );
    }
}

#[test]
fn a_crossed_start_is_warned_of_and_does_not_explode() {
    let crossed = grid_mesh(
        &[&|u, v| [u, 0.0, v], &|u, v| {
            [0.47 + 0.1 * v, v - 0.52, u + 0.013]
        }],
        8,
    );
    let cases = [
        (format!("kind = 'cloth', mesh = '{}', obstacle = [{{ shape = 'floor', height = -0.6 }}]", crossed.path().display()), "starts crossed"),
        (format!("{SHEET}, obstacle = [{{ shape = 'sphere', center = [0, 0.3, 0], radius = 0.3 }}]"), "start inside"),
        (format!("{SHEET}, obstacle = [{{ shape = 'floor', height = 0.5 }}]"), "start inside"),
        ("kind = 'cloth', particles = 12, upright = true, obstacle = [{ shape = 'floor', height = -0.5 }]".to_owned(), "start inside"),
    ];
    for (model, words) in cases {
        let scene = scene(&model, &[]);
        assert!(
            scene.warnings().iter().any(|own| own.contains(words)),
            "{model}"
        );
        // As if it had only fallen.
        assert!(top_speed(&at(&scene, 0.5)) < 2.0 * 9.81 * 0.5, "{model}");
    }
    let lying = format!(
        "{SHEET}, obstacle = [{{ shape = 'box', center = [0, 0, 0], size = [2, 0.6, 2] }}]"
    );
    assert!(scene(&lying, &[]).warnings().is_empty());
    assert_close(&[middle(&at(&scene(&lying, &[]), 0.3)).y], [0.305], 1e-6);
}

#[test]
fn a_pin_that_is_driven_into_a_solid_is_warned_of() {
    let model = format!(
        "{SHEET}, move = [{{ particles = [0], to = ['x', 'y - t', 'z'] }}],
         obstacle = [{{ shape = 'box', center = [0, 0, 0], size = [2, 0.5, 2] }}]"
    );
    let warnings = at(&scene(&model, &[("model.particles", "5")]), 0.2).warnings();
    assert!(
        warnings.iter().any(|own| own.contains("leave no room")),
        "{warnings:?}"
    );
}

#[test]
fn a_script_that_loses_its_value_is_named_at_that_time() {
    let model =
        format!("{SHEET}, move = [{{ particles = [0], to = ['x', 'y + t*sqrt(0.1 - t)', 'z'] }}]");
    let mut simulation = Simulation::endless(&scene(&model, &[]));
    let failure = simulation.advance_to(1.0).unwrap_err().to_string();
    assert!(
        failure.contains("model.move.0.to") && simulation.time() > 0.099,
        "{failure}"
    );
}

#[test]
fn neither_threads_nor_a_restore_change_a_bit() {
    for (name, keys, end) in [
        ("drape", "particles=30", 0.7),
        ("tearing", "particles=14 mass=8", 0.8),
        (
            "tearing",
            "particles=112 link_damping=0.01 tear=1e-4",
            0.004,
        ),
    ] {
        let mut draft = Draft::open(name).unwrap();
        for (key, value) in keys.split(' ').filter_map(|own| own.split_once('=')) {
            draft.set(&format!("model.{key}"), value).unwrap();
        }
        let scene = draft.check().unwrap();
        let run = |threads: usize| {
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap();
            pool.install(|| {
                let mut simulation = at(&scene, 0.8 * end);
                if threads > 1 {
                    simulation = Simulation::restore(&simulation.save());
                }
                simulation.advance_to(end).unwrap();
                simulation.state().to_vec()
            })
        };
        assert!(run(1) == run(3), "{name}, {keys}");
    }
}
