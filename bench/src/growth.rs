//! Time and peak memory at one size and at ten times that, for each kind of model.
//!
//! Each run has a process of its own, so that its peak is its own. The time includes reading the
//! scene.

use std::process::Command;
use std::time::Instant;

use hooke::internal::figure;
use hooke::{Draft, Ensemble, Simulation};

use crate::rows::{joined, on_threads};
use crate::{Outcome, ROUNDS};

/// What is counted, the smaller count, and the scene for a count.
type Series = (&'static str, usize, fn(usize) -> String);

const STEPS: &str = "solver = { method = 'rk4', dt = 1e-9 }\nrun.duration = 2e-7";

const ALL: &[Series] = &[
    ("`string`: beads", 1_000_000, |n| {
        format!("model = {{ kind = 'string', beads = {n}, start = 'pluck' }}\n{STEPS}")
    }),
    ("`string`, implicit Euler: beads", 100_000, |n| {
        let solver = "solver = { method = 'implicit-euler', dt = 1e-3 }\nrun.duration = 0.02";
        format!("model = {{ kind = 'string', beads = {n}, start = 'pluck' }}\n{solver}")
    }),
    ("`pendulum`: links", 10_000, |n| pendulums("pendulum", n)),
    ("`coupled-pendulums`: pendulums", 10_000, |n| {
        pendulums("coupled-pendulums", n)
    }),
    ("`elastic-pendulum`: steps", 1_000_000, |n| {
        let solver = "solver = { method = 'rk4', dt = 1e-3 }";
        format!(
            "model = {{ kind = 'elastic-pendulum', angle = 1 }}\n{solver}\n\
             run.duration = '{n}/1000'"
        )
    }),
    ("`cloth`, XPBD: particles", 100_000, |n| {
        let model = format!(
            "kind = 'cloth', particles = {}, wind = [1, 0, 0]",
            n.isqrt()
        );
        format!("model = {{ {model} }}\nsolver.dt = 1e-4\nrun.duration = 0.02")
    }),
    ("`springs`: particles", 10_000, |n| {
        let particles = joined(n, ",", &|i| format!("{{ position = [{i}, 0, 0] }}"));
        let links = joined(n - 1, ",", &|i| {
            format!("{{ between = [{i}, {}], stiffness = 10 }}", i + 1)
        });
        format!(
            "model = {{ kind = 'springs', particle = [{particles}], link = [{links}] }}\n{STEPS}"
        )
    }),
    ("`blocks`, all sliding: blocks", 100_000, |n| {
        format!("model = {{ kind = 'blocks', count = {n}, position = -2 }}\n{STEPS}")
    }),
    ("`ode`: variables", 400, |n| {
        let start = joined(n, ",", &|i| format!("x{i} = {i}"));
        let rates = joined(n, ",", &|i| {
            format!("x{i} = 'sin(x{}) - x{i}'", (i + 1) % n)
        });
        format!("model = {{ kind = 'ode', start = {{ {start} }}, rates = {{ {rates} }} }}\n{STEPS}")
    }),
    ("`lagrangian`, joined to neighbours: coordinates", 25, |n| {
        let start = joined(n, ",", &|i| format!("x{i} = {i}"));
        let sum = joined(n, "+", &|i| {
            format!("x{i}_dot^2/2 + cos(x{} - x{i})", (i + 1) % n)
        });
        format!(
            "model = {{ kind = 'lagrangian', start = {{ {start} }}, lagrangian = '{sum}' }}\n\
             {STEPS}"
        )
    }),
    ("a sweep of pendulums: members", 100_000, |n| {
        let vary = format!("vary = [{{ key = 'model.angles.0', from = 0, to = 3, count = {n} }}]");
        format!("model.kind = 'pendulum'\n{vary}\n{STEPS}")
    }),
];

fn pendulums(kind: &str, count: usize) -> String {
    format!(
        "model = {{ kind = '{kind}', angles = [{}] }}\n{STEPS}",
        "0.5,".repeat(count)
    )
}

pub fn print_table() -> Outcome<()> {
    println!("| model | size | time | at ten times the size | memory | at ten times the size |");
    println!("| --- | --- | --- | --- | --- | --- |");
    for (row, &(work, size, _)) in ALL.iter().enumerate() {
        let [small, large] = [measure(row, size)?, measure(row, 10 * size)?];
        let [time, memory] = [(0, "ms"), (1, "MB")].map(|(index, unit)| {
            let (small, large) = (small[index], large[index]);
            format!(
                "{} {unit} | {}×",
                figure(small, 2),
                figure(large / small, 2)
            )
        });
        println!("| {work} | {size} | {time} | {memory} |");
    }
    Ok(())
}

/// The least milliseconds and megabytes.
fn measure(row: usize, size: usize) -> Outcome<[f64; 2]> {
    (0..ROUNDS).try_fold([f64::INFINITY; 2], |best, _| {
        let arguments = ["growth".to_owned(), row.to_string(), size.to_string()];
        let output = Command::new(std::env::current_exe()?)
            .args(arguments)
            .output()?;
        let [time, memory]: [f64; 2] = serde_json::from_slice(&output.stdout)
            .map_err(|_| String::from_utf8_lossy(&output.stderr).into_owned())?;
        Ok([best[0].min(time), best[1].min(memory)])
    })
}

pub fn run_one(row: usize, size: usize) -> Outcome<()> {
    let (text, started) = (ALL[row].2(size), Instant::now());
    on_threads(1, || {
        let draft = Draft::parse(&text)?;
        if text.contains("vary") {
            let ensemble = Ensemble::new(&draft)?;
            return Ok(ensemble.sweep(0..ensemble.count(), |outcome| {
                outcome.failure.clone().map_or(Ok(()), Err)
            })?);
        }
        let scene = draft.check()?;
        Ok(Simulation::new(&scene).advance_to(scene.end_time())?)
    })?;
    let (time, status) = (
        started.elapsed(),
        std::fs::read_to_string("/proc/self/status")?,
    );
    let peak = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    let kibibytes: f64 = peak
        .ok_or("the system gives no peak memory")?
        .trim()
        .parse()?;
    println!("{:?}", [1e3 * time.as_secs_f64(), kibibytes * 1024e-6]);
    Ok(())
}
