//! Real strings, membranes, sound and sheets of blocks.

use std::time::Instant;

use hooke::{Scene, Sound};

use crate::peer;
use crate::rows::{Benchmark, Times, agreed, distance, on_threads, ours};

const PLAIN: &str = "a plain string";
const UNEVEN: &str = "density = '1 + x/1000'";
const STIFF: &str = "density = 1, bending = 0.1";
const NONLINEAR: &str = "density = 1, alpha = 0.1, beta = 1";
const REAL: &str = "density = '1 + x/1000', bending = 0.1, alpha = 0.1, beta = 1";

pub const ALL: &[Benchmark] = &[
    ("uneven string of 1,000 beads, RK4", PLAIN, || {
        string(UNEVEN, "rk4")
    }),
    ("stiff string, RK4", PLAIN, || string(STIFF, "rk4")),
    ("nonlinear string, RK4", PLAIN, || string(NONLINEAR, "rk4")),
    ("all three at once, RK4", PLAIN, || string(REAL, "rk4")),
    ("all three at once, Verlet", PLAIN, || {
        string(REAL, "verlet")
    }),
    (
        "membrane of 512 × 512, Verlet, 2,000 steps",
        "a plain C++ loop",
        membrane,
    ),
    (
        "the same membrane on two threads",
        "that loop, on one",
        || on_threads(2, membrane),
    ),
    (
        "a second of the `guitar` scene's sound",
        "real time",
        || {
            let (scene, started) = (Scene::open("guitar")?, Instant::now());
            Sound::of(&scene, "y0", 1.0, &())?;
            Ok([1.0, started.elapsed().as_secs_f64()])
        },
    ),
];

/// These are other equations, so there is no answer to compare.
fn string(keys: &str, method: &str) -> Times {
    let [plain, own] = ["density = 1", keys].map(|keys| {
        let model = format!("kind = 'string', beads = 1000, length = 1001, start = 'mode', {keys}");
        ours(&format!("model = {{ {model} }}\nsolver = {{ method = '{method}', dt = 0.1 }}\nrun.duration = 5000"), 2)
    });
    Ok([plain?.0, own?.0])
}

fn membrane() -> Times {
    let (report, theirs) = peer::run("membrane", "512 2000")?;
    let scene =
        "model = { kind = 'membrane', beads = 512, size = 513, start = 'sin(x/10)*cos(y/7)' }
        solver = { method = 'verlet', dt = 0.1 }
        run.duration = 200";
    let (seconds, state) = ours(scene, 3)?;
    let times = [
        report["seconds"].as_f64().ok_or("the peer gave no time")?,
        seconds,
    ];
    agreed(times, distance(&theirs, &state), 1e-9)
}
