//! The steps and evaluations that each method spends on each model. A change of speed that is no
//! change of the machine shows here first. `UPDATE_WORK=1` rewrites the table.

use std::fmt::Write;
use std::path::Path;

use hooke::{Draft, Run, Status};

/// The last bits depend on the processor, and can tip a step's test or an iteration's.
const BAND: f64 = 0.03;

/// A name, the inside of a `model` table, and a duration. Each takes 200 fixed steps.
pub const MODELS: &[(&str, &str, f64)] = &[
    (
        "short-string",
        "kind = 'string', beads = 5, left = 'sine', start = 'pluck'",
        0.5,
    ),
    (
        "long-string",
        "kind = 'string', beads = 60, damping = 1, right = 'absorbing', start = 'pluck'",
        0.1,
    ),
    (
        "real-string",
        "kind = 'string', beads = 12, density = '1 + x', bending = 1e-3, alpha = 0.2, beta = 1, \
         right = 'free', start = 'pluck'",
        0.5,
    ),
    (
        "membrane",
        "kind = 'membrane', beads = [6, 5], shape = 'circle', damping = 0.2, start = 'x*y'",
        0.5,
    ),
    (
        "pendulum",
        "kind = 'pendulum', angles = [2], drive = { torque = 2, frequency = 0.4 }",
        2.0,
    ),
    (
        "double-pendulum",
        "kind = 'pendulum', angles = [2, -1], damping = 0.1",
        1.0,
    ),
    ("chain", "kind = 'pendulum', angles = [1, 2, 0]", 1.0),
    (
        "elastic-pendulum",
        "kind = 'elastic-pendulum', angle = 1, stretch = 0.1",
        2.0,
    ),
    (
        "coupled-pendulums",
        "kind = 'coupled-pendulums', angles = [1, 0, -2], coupling = 2",
        2.0,
    ),
    (
        "cloth",
        "kind = 'cloth', particles = [5, 4], wind = [1, 0, 3], gusts = 0.5",
        0.2,
    ),
    (
        "soft-cloth",
        "kind = 'cloth', particles = [3, 3], stiffness = { structural = 50, shear = 10 }",
        0.4,
    ),
    (
        "torn-cloth",
        "kind = 'cloth', particles = [4, 4], stiffness = { structural = 3, shear = 1 }, \
         tear = 0.3, self_collision = true, obstacle = [{ shape = 'floor', height = -0.4 }]",
        0.5,
    ),
    (
        "springs",
        "kind = 'springs', link_damping = 0.1, particle = [{ position = [0, 0, 0], \
         pinned = true }, { position = [1, 0, 0] }, { position = [1, 0, 1] }], \
         link = [{ between = [0, 1], stiffness = 50 }, { between = [1, 2], stiffness = 30 }]",
        2.0,
    ),
    (
        "blocks",
        "kind = 'blocks', count = 3, driver_speed = 0.3, jitter = 0.2",
        10.0,
    ),
    (
        "weakening-blocks",
        "kind = 'blocks', count = 40, driver_speed = 0.3, jitter = 0.2, friction = 'weakening'",
        6.0,
    ),
    (
        "sheet",
        "kind = 'blocks', count = [4, 3], driver_speed = '0.2 + 0.3*cos(t)', jitter = 0.1",
        8.0,
    ),
    (
        "velocity-step",
        "kind = 'blocks', count = [2, 2], driver_stiffness = 6, driver_speed = 'if(t < 1, 0.02, 0.03)', \
         friction = { law = 'rate-state', normal = 10, a = 0.01, b = '0.005 + x/100', dc = 0.01 }",
        4.0,
    ),
    (
        "rate-state-blocks",
        "kind = 'blocks', count = 2, driver_stiffness = 6, driver_speed = 0.02, velocity = 0.03, \
         friction = { law = 'rate-state', normal = 10, a = 0.01, b = 0.015, dc = 0.01 }, \
         catalog.speed_threshold = 0.025",
        4.0,
    ),
    (
        "ode",
        "kind = 'ode', start = { x = 2, y = 0 }, rates = { x = 'y', y = '3*(1 - x^2)*y - x' }",
        4.0,
    ),
    (
        "lagrangian",
        "kind = 'lagrangian', start = { x = 0, a = 2 }, \
         lagrangian = '2*x_dot^2 + x_dot*a_dot*cos(a) + a_dot^2 + 5*cos(a)'",
        2.0,
    ),
];

/// The model under each method that can serve it.
pub fn under_every_method(model: &str, duration: f64) -> Vec<Draft> {
    let text = format!("model = {{ {model} }}\nrun.duration = {duration}\nsolver.rtol = 1e-7");
    let mut draft = Draft::parse(&text).unwrap();
    let methods: Vec<_> = draft.check().unwrap().methods().collect();
    draft.set_number("solver.dt", duration / 200.0).unwrap();
    let under = |name: &str| {
        draft.set("solver.method", name).unwrap();
        draft.clone()
    };
    methods
        .iter()
        .map(|method| method.name())
        .map(under)
        .collect()
}

#[test]
fn each_method_does_the_work_on_each_model_that_it_did() {
    let mut table = "model method steps evaluations\n".to_owned();
    for &(name, model, duration) in MODELS {
        for draft in under_every_method(model, duration) {
            let scene = draft.check().unwrap();
            let mut run = Run::new(&scene).without_rows();
            assert_eq!(
                run.finish(),
                Status::Finished,
                "{name} under {}",
                scene.method()
            );
            let stats = run.simulation().stats();
            writeln!(
                table,
                "{name} {} {} {}",
                scene.method(),
                stats.steps,
                stats.evaluations
            )
            .unwrap();
        }
    }
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/release/work.txt");
    if std::env::var_os("UPDATE_WORK").is_some() {
        std::fs::write(&path, &table).unwrap();
    }
    let recorded = std::fs::read_to_string(path).unwrap();
    assert_eq!(table.lines().count(), recorded.lines().count());
    for (now, before) in table.lines().zip(recorded.lines()) {
        let agree = |(a, b): (&str, &str)| match (a.parse::<f64>(), b.parse::<f64>()) {
            (Ok(a), Ok(b)) => (a - b).abs() <= BAND * b + 1.0,
            _ => a == b,
        };
        assert!(
            now.split(' ').zip(before.split(' ')).all(agree),
            "`{now}` was `{before}`"
        );
    }
}
