//! Typed equations beside heyoka and CVODE, at equal accuracy.
//!
//! Each side climbs a ladder of tolerances, half a decade apart, and keeps its better time of the
//! first two in a row that are accurate enough.

use std::time::Instant;

use hooke::{Draft, Ensemble, Scene, Simulation};
use serde_json::json;

use crate::problems::{self, Problem};
use crate::rows::{Benchmark, Times, distance, joined, most_within, timed, timed_sweep};
use crate::{Outcome, peer};

pub const ALL: &[Benchmark] = &[
    ("typed Lorenz equations to 1e-9", "heyoka", || {
        single(&problems::lorenz(), 1e-9)
    }),
    ("typed Hénon-Heiles equations to 1e-9", "heyoka", || {
        single(&problems::henon_heiles(), 1e-9)
    }),
    ("typed Kepler problem, 32 orbits, to 1e-9", "heyoka", || {
        single(&problems::kepler(), 1e-9)
    }),
    ("typed triple pendulum to 1e-8", "heyoka", || {
        single(&problems::pendulum(3, 3.0), 1e-8)
    }),
    (
        "4,096 typed Lorenz runs, nine in ten to 1e-8",
        "heyoka, in batches",
        || ensemble(&problems::lorenz(), [1.0, 10.0], 1e-8),
    ),
    (
        "4,096 typed double pendulums, nine in ten to 1e-6",
        "heyoka, in batches",
        || ensemble(&problems::pendulum(2, 5.0), [0.1, 3.0], 1e-6),
    ),
    ("typed HIRES to 6 digits", "CVODE", || {
        stiff(&problems::hires())
    }),
    ("typed Robertson to 6 digits", "CVODE", || {
        stiff(&problems::robertson())
    }),
    ("typed Van der Pol to 6 digits", "CVODE", || {
        stiff(&problems::van_der_pol())
    }),
    ("typed Pollution to 6 digits", "CVODE", || {
        stiff(&problems::pollution())
    }),
    (
        "typed Brusselator of 1,000 equations to 6 digits",
        "CVODE, banded",
        || stiff(&problems::brusselator()),
    ),
    (
        "typed triple pendulum, from its text to its first step",
        "heyoka's compiling",
        first_step,
    ),
];

impl Problem {
    fn is_lagrangian(&self) -> bool {
        self.formulas.len() < self.names.len()
    }

    fn scene(&self, method: &str, rtol: f64) -> String {
        let Self {
            names,
            start,
            formulas,
            duration,
            floor,
        } = self;
        let model = if self.is_lagrangian() {
            let count = names.len() / 2;
            let start = joined(count, ", ", &|i| {
                format!("{} = [{:e}, {:e}]", names[i], start[i], start[count + i])
            });
            format!(
                "kind = 'lagrangian', start = {{ {start} }}, lagrangian = '{}'",
                formulas[0]
            )
        } else {
            let start = joined(names.len(), ", ", &|i| {
                format!("{} = {:e}", names[i], start[i])
            });
            let rates = joined(names.len(), ", ", &|i| {
                format!("{} = '{}'", names[i], formulas[i])
            });
            format!("kind = 'ode', start = {{ {start} }}, rates = {{ {rates} }}")
        };
        let solver = format!(
            "method = '{method}', rtol = {rtol:e}, atol = {:e}",
            rtol * floor
        );
        format!("model = {{ {model} }}\nsolver = {{ {solver} }}\nrun.duration = {duration:e}")
    }

    /// The peer's seconds, and its reference.
    fn beside(&self, kind: &str, accuracy: f64, range: [f64; 2]) -> Outcome<(f64, Vec<f64>)> {
        let Self {
            names,
            start,
            formulas,
            duration,
            floor,
        } = self;
        let problem = json!({
            "names": names, "start": start, "formulas": formulas, "duration": duration,
            "floor": floor, "accuracy": accuracy, "range": range,
        });
        peer::python_with_input("typed.py", kind, &problem.to_string())
    }

    /// Repeated for a tenth of a second, by when it runs in machine code.
    fn run(&self, text: &str) -> Outcome<(f64, Vec<f64>)> {
        let (scene, started) = (Scene::parse(text)?, Instant::now());
        let (mut seconds, state) = timed(&scene, 1);
        while started.elapsed().as_secs_f64() < 0.1 {
            seconds = seconds.min(timed(&scene, 1).0);
        }
        Ok((seconds, state))
    }

    fn at_accuracy(
        &self,
        method: &str,
        attempt: impl Fn(&str) -> Outcome<(f64, Vec<f64>)>,
        is_accurate: impl Fn(&[f64]) -> bool,
    ) -> Outcome<f64> {
        let mut passed = None;
        for halves in 8..32 {
            let (seconds, state) =
                attempt(&self.scene(method, 10_f64.powf(-f64::from(halves) / 2.0)))?;
            match (passed, is_accurate(&state)) {
                (Some(before), true) => return Ok(seconds.min(before)),
                (_, is_accurate) => passed = is_accurate.then_some(seconds),
            }
        }
        Err("no tolerance is accurate enough".into())
    }
}

fn single(problem: &Problem, accuracy: f64) -> Times {
    let (theirs, exact) = problem.beside("single", accuracy, [0.0; 2])?;
    let is_accurate = |state: &[f64]| distance(state, &exact) <= accuracy;
    Ok([
        theirs,
        problem.at_accuracy("taylor", |text| problem.run(text), is_accurate)?,
    ])
}

fn ensemble(problem: &Problem, range: [f64; 2], accuracy: f64) -> Times {
    let (theirs, exact) = problem.beside("ensemble", accuracy, range)?;
    let key = format!(
        "model.start.{}{}",
        problem.names[0],
        if problem.is_lagrangian() { ".0" } else { "" }
    );
    let sweep = |text: &str| {
        let (mut draft, [from, to]) = (Draft::parse(text)?, range.map(|end| end.to_string()));
        draft.vary(&key, &from, &to, &exact.len().to_string())?;
        timed_sweep(&Ensemble::new(&draft)?)
    };
    let is_accurate = |firsts: &[f64]| most_within(firsts, &exact) <= accuracy;
    Ok([theirs, problem.at_accuracy("taylor", sweep, is_accurate)?])
}

/// Under the better of the two stiff methods.
fn stiff(problem: &Problem) -> Times {
    const ACCURACY: f64 = 1e-6;
    let (theirs, exact) = problem.beside("stiff", ACCURACY, [0.0; 2])?;
    let is_close =
        |(y, exact): (&f64, &f64)| (y - exact).abs() <= ACCURACY * (exact.abs() + problem.floor);
    let under = |method| {
        problem.at_accuracy(
            method,
            |text| problem.run(text),
            |state| state.iter().zip(&exact).all(is_close),
        )
    };
    Ok([theirs, under("radau5")?.min(under("bdf")?)])
}

fn first_step() -> Times {
    let problem = problems::pendulum(3, 3.0);
    let (theirs, text) = (
        problem.beside("compiling", 0.0, [0.0; 2])?.0,
        problem.scene("taylor", 1e-9),
    );
    let started = Instant::now();
    Simulation::new(&Scene::parse(&text)?).advance_steps(problem.duration, 1)?;
    Ok([theirs, started.elapsed().as_secs_f64()])
}
