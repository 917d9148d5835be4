//! The work that is timed.

use std::f64::consts::PI;
use std::time::Instant;

use hooke::{Draft, Ensemble, Run, Scene};

use crate::lab::pause_or_reset;
use crate::{Outcome, peer};

/// The peer's seconds, then Hooke's.
pub type Times = Outcome<[f64; 2]>;
pub type Benchmark = (&'static str, &'static str, fn() -> Times);

pub const ALL: &[Benchmark] = &[
    (
        "string of 9 beads, RK4, 3 million steps",
        "odeint",
        nine_beads,
    ),
    (
        "string of 1,000 beads, RK4, 100,000 steps",
        "odeint",
        || string(1000, "rk4", 100_000),
    ),
    (
        "string of 1,000 beads, Verlet, 400,000 steps",
        "odeint",
        || string(1000, "verlet", 400_000),
    ),
    (
        "string of a million beads, RK4, 200 steps",
        "odeint",
        || string(1_000_000, "rk4", 200),
    ),
    (
        "one double pendulum to 1e-8 at 10 s",
        "the better of odeint and GSL",
        || {
            let theirs = |method| {
                to_accuracy(1, &|tolerance| {
                    peer::ode(&format!("w3 {method} {tolerance:e} 10"))
                })
            };
            Ok([theirs("fehlberg78")?.min(theirs("rk8pd")?), one_pendulum()?])
        },
    ),
    ("one double pendulum to 1e-8 at 10 s", "SciPy", || {
        one_pendulum_beside("scipy")
    }),
    ("one double pendulum to 1e-8 at 10 s", "heyoka", || {
        one_pendulum_beside("heyoka")
    }),
    (
        "4,096 double pendulums, nine in ten to 1e-6 at 5 s",
        "heyoka, in batches",
        accurate_pendulums,
    ),
    (
        "16,384 double pendulums, RK4, 500 steps",
        "odeint",
        many_pendulums,
    ),
    (
        "65,536 double pendulums on two threads",
        "Hooke on one",
        || {
            Ok([
                swept(256, FIXED_STEP, &BUILT_IN)?.0,
                on_threads(2, || swept(256, FIXED_STEP, &BUILT_IN))?.0,
            ])
        },
    ),
    ("cloth of 64 × 64, 22 substeps, 120 frames", "Jolt", || {
        cloth(64, 22, 120)
    }),
    (
        "cloth of 256 × 256, 90 substeps, 12 frames",
        "Jolt",
        || cloth(256, 90, 12),
    ),
    ("the `cloth` scene, 2 s", "real time", || {
        beside_the_clock("cloth")
    }),
    ("the `drape` scene, 2 s", "real time", || {
        beside_the_clock("drape")
    }),
    ("the `flag` scene, 2 s", "real time", || {
        beside_the_clock("flag")
    }),
    (
        "1,000 busy blocks, leapfrog, 200,000 steps",
        "a plain C++ loop",
        busy_blocks,
    ),
    (
        "20,000 one-block earthquakes among 20,000 blocks",
        "Hooke among 200",
        || Ok([small_earthquakes(200)?, small_earthquakes(20_000)?]),
    ),
    (
        "16,384 double pendulums typed as a Lagrangian, RK4, 500 steps",
        "the built-in model",
        || {
            mostly_agreed(
                swept(128, FIXED_STEP, &BUILT_IN)?,
                swept(128, FIXED_STEP, &TYPED)?,
            )
        },
    ),
    (
        "4,096 of them, each kind under its default method at rtol 1e-12",
        "the built-in model",
        || {
            mostly_agreed(
                swept(64, "rtol = 1e-12", &BUILT_IN)?,
                swept(64, "rtol = 1e-12", &TYPED)?,
            )
        },
    ),
    (
        "typed Lorenz equations for 10 s, DOP853 at rtol 1e-10",
        "SciPy",
        lorenz,
    ),
    (
        "a typed pendulum of ten links, from its text to a step of radau5",
        "one second",
        ten_links,
    ),
    (
        "the lab's slowest answer to pause or reset, a million beads, RK4",
        "100 ms",
        || pause_or_reset(MILLION_BEADS),
    ),
    (
        "the lab's slowest answer, the same under implicit Euler",
        "100 ms",
        || {
            pause_or_reset(&format!(
                "{MILLION_BEADS}\nsolver.method = 'implicit-euler'"
            ))
        },
    ),
    (
        "the lab's slowest answer, cloth of 256 × 256, XPBD",
        "100 ms",
        || pause_or_reset("model = { kind = 'cloth', particles = 256 }"),
    ),
    (
        "the lab's slowest answer, springy cloth of 256 × 256, implicit Euler",
        "100 ms",
        || {
            pause_or_reset(
                "model = { kind = 'cloth', particles = 256, stiffness.structural = 1e3 }\n\
                 solver = { method = 'implicit-euler', dt = 0.01 }",
            )
        },
    ),
];

const MILLION_BEADS: &str = "model = { kind = 'string', beads = 1e6, start = 'pluck' }";

const FIXED_STEP: &str = "method = 'rk4', dt = 0.01";

/// A double pendulum, and the keys of its starting angles.
type Pendulum = (&'static str, [&'static str; 2]);

const BUILT_IN: Pendulum = (
    "model = { kind = 'pendulum', angles = [0, 0] }",
    ["model.angles.0", "model.angles.1"],
);
const TYPED: Pendulum = (
    "model = { kind = 'lagrangian', parameters = { m1 = 1, m2 = 1, l1 = 1, l2 = 1, g = 9.81 },
        start = { a = [0, 0], b = [0, 0] }, lagrangian = '''
        (m1 + m2)*l1^2*a_dot^2/2 + m2*l2^2*b_dot^2/2 + m2*l1*l2*a_dot*b_dot*cos(a - b)
        + (m1 + m2)*g*l1*cos(a) + m2*g*l2*cos(b)''' }",
    ["model.start.a.0", "model.start.b.0"],
);

pub fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> Outcome<T> + Send) -> Outcome<T> {
    rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .build()?
        .install(work)
}

/// The least seconds of so many runs, and the final state.
pub fn ours(scene: &str, repeats: usize) -> Outcome<(f64, Vec<f64>)> {
    Ok(timed(&Scene::parse(scene)?, repeats))
}

pub fn timed(scene: &Scene, repeats: usize) -> (f64, Vec<f64>) {
    let (mut seconds, mut state) = (f64::INFINITY, Vec::new());
    for _ in 0..repeats {
        let mut run = Run::new(scene).without_rows();
        run.finish();
        (seconds, state) = (
            seconds.min(run.seconds()),
            run.simulation().state().to_vec(),
        );
    }
    (seconds, state)
}

pub fn distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(
        if a.len() == b.len() {
            0.0
        } else {
            f64::INFINITY
        },
        f64::max,
    )
}

pub fn agreed(times: [f64; 2], difference: f64, tolerance: f64) -> Times {
    if difference <= tolerance {
        Ok(times)
    } else {
        Err(format!("the answers differ by {difference:e}").into())
    }
}

fn beside_odeint(arguments: &str, scene: &str) -> Times {
    let (theirs, ours) = (peer::ode(arguments)?, ours(scene, 3)?);
    agreed([theirs.0, ours.0], distance(&theirs.1, &ours.1), 1e-7)
}

fn nine_beads() -> Times {
    let model =
        "{ kind = 'string', beads = 9, length = '20/11', position = [2, 0, 0, 0, 0, 0, 0, 0, 0] }";
    beside_odeint(
        "w1 odeint 3000000",
        &format!("model = {model}\nsolver.dt = '1/60/50000'\nrun.duration = 1"),
    )
}

fn string(beads: usize, method: &str, steps: usize) -> Times {
    let scene = format!(
        "model = {{ kind = 'string', beads = {beads}, length = '({beads} + 1)*2/11',
            start = {{ shape = 'mode', number = {}, height = 1 }} }}
        solver = {{ method = '{method}', dt = 0.01 }}
        run.duration = '{steps}/100'",
        beads / 1000
    );
    beside_odeint(&format!("w2 odeint-{method} {beads} {steps}"), &scene)
}

/// The least time over the tolerances from which on the error stays under 1e-8, so many quarter
/// decades apart.
fn to_accuracy(stride: usize, attempt: &dyn Fn(f64) -> Outcome<(f64, Vec<f64>)>) -> Outcome<f64> {
    // From heyoka, in quadruple precision.
    const EXACT: [f64; 4] = [
        -0.802_611_996_328_307,
        -2.481_501_803_917_607,
        -1.952_245_676_178_702_4,
        -2.328_750_805_712_588,
    ];
    let mut best = f64::INFINITY;
    for quarter_decades in (36..=if stride == 1 { 58 } else { 52 })
        .rev()
        .step_by(stride)
    {
        let (seconds, state) = attempt(10.0_f64.powf(-f64::from(quarter_decades) / 4.0))?;
        if distance(&state, &EXACT) > 1e-8 {
            break;
        }
        best = best.min(seconds);
    }
    Ok(best)
}

fn one_pendulum() -> Outcome<f64> {
    let model = "model = { kind = 'pendulum', angles = ['120 deg', '-10 deg'] }";
    to_accuracy(1, &|tolerance| {
        ours(
            &format!("{model}\nsolver = {{ rtol = {tolerance:e}, atol = {tolerance:e} }}"),
            30,
        )
    })
}

fn one_pendulum_beside(peer: &str) -> Times {
    Ok([
        to_accuracy(2, &|tolerance| {
            peer::python("pendulums.py", &format!("{peer} {tolerance:e}"))
        })?,
        one_pendulum()?,
    ])
}

/// Each side takes its first setting, from a loose one on, at which nine members in ten are close
/// to a tight run.
fn accurate_pendulums() -> Times {
    let heyoka = |tolerance: f64| peer::python("pendulums.py", &format!("batch {tolerance:e} 64"));
    let exact = heyoka(1e-15)?.1;
    let first_accurate = |attempt: &dyn Fn(i32) -> Outcome<(f64, Vec<f64>)>| -> Outcome<f64> {
        for rung in 0..12 {
            let (seconds, angles) = attempt(rung)?;
            if most_within(&angles, &exact) < 1e-6 {
                return Ok(seconds);
            }
        }
        Err("no setting is accurate enough".into())
    };
    Ok([
        first_accurate(&|rung| heyoka(1e-5 * 0.3_f64.powi(rung)))?,
        first_accurate(&|rung| {
            let tolerance = 1e-5 * 0.3_f64.powi(rung);
            swept(
                64,
                &format!("method = 'dop853', rtol = {tolerance:e}, atol = {tolerance:e}"),
                &BUILT_IN,
            )
        })?,
    ])
}

fn swept(side: u32, solver: &str, (model, keys): &Pendulum) -> Outcome<(f64, Vec<f64>)> {
    let mut draft = Draft::parse(&format!(
        "{model}\nsolver = {{ {solver} }}\nrun.duration = 5"
    ))?;
    let edge = PI * (1.0 - 1.0 / f64::from(side));
    for key in keys {
        draft.vary(
            key,
            &(-edge).to_string(),
            &edge.to_string(),
            &side.to_string(),
        )?;
    }
    timed_sweep(&Ensemble::new(&draft)?)
}

/// The least seconds, making each member's scene included, and each member's first variable at the
/// end.
pub fn timed_sweep(ensemble: &Ensemble) -> Outcome<(f64, Vec<f64>)> {
    let (mut seconds, mut firsts) = (f64::INFINITY, Vec::new());
    for _ in 0..3 {
        firsts.clear();
        let started = Instant::now();
        ensemble.sweep(0..ensemble.count(), |outcome| -> Outcome<()> {
            firsts.push(outcome.state[0]);
            Ok(())
        })?;
        seconds = seconds.min(started.elapsed().as_secs_f64());
    }
    Ok((seconds, firsts))
}

fn many_pendulums() -> Times {
    let (theirs, ours) = (
        peer::ode("w4 odeint 128 500")?,
        swept(128, FIXED_STEP, &BUILT_IN)?,
    );
    mostly_agreed(theirs, ours)
}

fn lorenz() -> Times {
    let mut draft = Draft::open("lorenz")?;
    draft.set("run.duration", "10")?;
    let (theirs, ours) = (peer::python("lorenz.py", "10")?, timed(&draft.check()?, 20));
    agreed([theirs.0, ours.0], distance(&theirs.1, &ours.1), 1e-5)
}

pub fn joined(count: usize, sign: &str, term: &dyn Fn(usize) -> String) -> String {
    (0..count).map(term).collect::<Vec<_>>().join(sign)
}

/// In Cartesian form, as on paper. The step includes deriving the Jacobian.
fn ten_links() -> Times {
    let bob = |i: usize| {
        let [u, v] = ["cos", "sin"]
            .map(|function| joined(i + 1, "+", &|k| format!("l*a{k}_dot*{function}(a{k})")));
        format!(
            "(({u})^2 + ({v})^2)/2 + g*({})",
            joined(i + 1, "+", &|k| format!("l*cos(a{k})"))
        )
    };
    let (start, lagrangian) = (
        joined(10, ",", &|k| format!("a{k} = 1")),
        joined(10, "+", &bob),
    );
    let model = format!(
        "kind = 'lagrangian', parameters = {{ l = 1, g = 9.81 }}, start = {{ {start} }}, \
         lagrangian = '{lagrangian}'"
    );
    let started = Instant::now();
    Run::new(&Scene::parse(&format!(
        "model = {{ {model} }}\nsolver.method = 'radau5'\nrun.duration = 1e-6"
    ))?)
    .finish();
    Ok([1.0, started.elapsed().as_secs_f64()])
}

/// The difference that nine in ten stay under. The most chaotic tenth magnify any error.
pub fn most_within(a: &[f64], b: &[f64]) -> f64 {
    let mut differences: Vec<f64> = a.iter().zip(b).map(|(a, b)| (a - b).abs()).collect();
    differences.sort_by(f64::total_cmp);
    differences[differences.len() * 9 / 10]
}

fn mostly_agreed(theirs: (f64, Vec<f64>), ours: (f64, Vec<f64>)) -> Times {
    agreed([theirs.0, ours.0], most_within(&theirs.1, &ours.1), 1e-8)
}

/// It counts only if Hooke's cloth hangs as low as Jolt's, and stretches at most half as much
/// again.
fn cloth(side: usize, substeps: u32, frames: u32) -> Times {
    let (jolt, _) = peer::run("jolt_cloth", &format!("{side} {substeps} {frames}"))?;
    let [frame, stretch, height] = ["ms_per_frame", "mean_stretch", "mean_height"]
        .map(|key| jolt[key].as_f64().unwrap_or(f64::NAN));
    let model = format!(
        "model = {{ kind = 'cloth', particles = {side}, tethers = false, self_collision = false }}"
    );
    let mut run = Run::new(&Scene::parse(&format!(
        "{model}\nsolver.dt = '1/60/{substeps}'\nrun.duration = '{frames}/60'"
    ))?)
    .without_rows();
    run.finish();
    let our_height = run
        .simulation()
        .position()
        .iter()
        .skip(1)
        .step_by(3)
        .sum::<f64>()
        / (side * side) as f64;
    let times = agreed(
        [frame * f64::from(frames) / 1e3, run.seconds()],
        (our_height / height - 1.0).abs(),
        0.25,
    )?;
    agreed(times, run.simulation().measures()[0] / stretch, 1.5)
}

/// It stops for a row at every frame, as the lab does.
fn beside_the_clock(name: &str) -> Times {
    let mut draft = Draft::open(name)?;
    draft.set("run", "{ duration = 2, sample = '1/60' }")?;
    let mut run = Run::new(&draft.check()?);
    run.finish();
    Ok([2.0, run.seconds()])
}

fn busy_blocks() -> Times {
    let position: Vec<f64> = (0..1000_u64)
        .map(|i| 0.1 * (i * i * 2_654_435_761 % (1 << 32)) as f64 / 2.0_f64.powi(32) - 0.7)
        .collect();
    let model = format!(
        "{{ kind = 'blocks', count = 1000, coupling = 4, driver_speed = 0.02, \
         position = {position:?} }}"
    );
    let scene = format!(
        "model = {model}\nsolver = {{ method = 'leapfrog', dt = 1e-3 }}\nrun.duration = 200"
    );
    let (theirs, ours) = (peer::ode("w5 plain 1000 200000")?, ours(&scene, 3)?);
    // The motion is chaotic, so only the mean position is compared.
    let mean = |state: &[f64]| state[..1000].iter().sum::<f64>() / 1000.0;
    agreed(
        [theirs.0, ours.0],
        (mean(&theirs.1) - mean(&ours.1)).abs(),
        0.3,
    )
}

/// Without coupling, each block slips alone, once in every 0.8 m of the driver's travel.
fn small_earthquakes(count: u32) -> Outcome<f64> {
    let model = format!(
        "{{ kind = 'blocks', count = {count}, coupling = 0, driver_speed = 1e-9, position = -0.6, \
         jitter = 0.4 }}"
    );
    Ok(ours(
        &format!("model = {model}\nsolver.dt = 0.03\nrun.duration = '0.8e9*20000/{count}'"),
        3,
    )?
    .0)
}
