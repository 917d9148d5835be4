//! The cost of measures beside a plain sweep, and of large studies beside a second.

use std::time::Instant;

use hooke::{Crossing, Draft, Ensemble, Modes, Scene, Section};

use crate::Outcome;
use crate::rows::{Benchmark, Times};

const PLAIN: &str = "the sweep without them";
const DUFFING: &str = "model = { kind = 'ode', parameters.w = 1, start = { x = 0, v = 0 }, \
                       rates = { x = 'v', v = 'cos(w*t) - x - 0.1*x^3 - 0.2*v' } }\n\
                       run.duration = 200\n\
                       vary = [{ key = 'model.parameters.w', from = 0.5, to = 2, count = 4096 }]";
const PENDULUMS: &str = "model = { kind = 'pendulum', angles = [1, 0] }\n\
                         vary = [{ key = 'model.angles.0', from = 0.1, to = 3, count = 4096 }]";
const STRINGS: &str = "model = { kind = 'string', beads = 60, start = 'pluck' }\n\
                       vary = [{ key = 'model.tension', from = 1, to = 2, count = 32 }]";

pub const ALL: &[Benchmark] = &[
    (
        "three measures of 4,096 typed Duffing oscillators, `taylor`",
        PLAIN,
        || measured(DUFFING, "x"),
    ),
    (
        "three measures of 4,096 double pendulums, DOP853",
        PLAIN,
        || measured(PENDULUMS, "theta1"),
    ),
    (
        "three measures of 4,096 double pendulums, RK4",
        PLAIN,
        || {
            measured(
                &format!("{PENDULUMS}\nsolver = {{ method = 'rk4', dt = 0.002 }}"),
                "theta1",
            )
        },
    ),
    (
        "three measures of 32 strings of 60 beads, RK4",
        PLAIN,
        || measured(STRINGS, "y20"),
    ),
    (
        "the Lyapunov measure of 4,096 double pendulums",
        PLAIN,
        || {
            let with = format!("{PENDULUMS}\nmeasure = [{{ name = 'a', kind = 'lyapunov' }}]");
            Ok([sweep(PENDULUMS)?, sweep(&with)?])
        },
    ),
    (
        "a section of a million points of a Duffing oscillator",
        "one second",
        section,
    ),
    (
        "the ten lowest modes of a string of 100,000 beads",
        "one second",
        || {
            let scene =
                Scene::parse("model = { kind = 'string', beads = 100000, start = 'pluck' }")?;
            let started = Instant::now();
            Modes::new(&scene, None, &())?;
            Ok([1.0, started.elapsed().as_secs_f64()])
        },
    ),
];

fn seconds(ensemble: &Ensemble) -> Outcome<f64> {
    let check = |outcome: &hooke::Outcome| outcome.failure.clone().map_or(Ok(()), Err);
    Ok(ensemble.sweep_observed(0..ensemble.count(), &(), check)?)
}

fn sweep(scene: &str) -> Outcome<f64> {
    seconds(&Ensemble::new(&Draft::parse(scene)?)?)
}

/// They count throughout the run.
fn measured(scene: &str, quantity: &str) -> Times {
    let table = |kind| format!("{{ name = '{kind}', kind = '{kind}', of = '{quantity}' }}");
    let tables = ["amplitude", "rms", "period"].map(table).join(", ");
    Ok([
        sweep(scene)?,
        sweep(&format!("{scene}\nmeasure = [{tables}]"))?,
    ])
}

fn section() -> Times {
    let section = Section {
        when: "sin(w*t)",
        crossing: Crossing::Rising,
        of: "x",
        after: None,
    };
    // The mean of w is 1.25, so each member has 244 points.
    let draft = Draft::parse(&DUFFING.replace("= 200", "= 1228"))?;
    Ok([1.0, seconds(&Ensemble::section(&draft, &section)?)?])
}
