//! Random ordinary scenes under default settings. Each agrees with a far finer run by another
//! method, and is the same in other units, from another time, beside an obstacle that it never
//! touches, and in a longer run.
//!
//! `HOOKE_CASES=500` tries so many of each kind.

mod scenes;

use hooke::{Draft, Moment, Run, Status};
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;
use scenes::{Case, Dice, Units};

const ROWS: f64 = 23.0;

/// The state at each row, in SI units.
fn rows(case: &Case, units: Units, keys: &[(&str, String)]) -> Vec<Vec<f64>> {
    let duration = case.duration * units.time;
    // The last row is not on the grid of the others.
    let text = format!(
        "model = {{ {} }}\nrun = {{ duration = {duration:e}, sample = {:e} }}",
        case.model,
        duration / (ROWS - 1.4)
    );
    let mut draft = Draft::parse(&text).unwrap();
    keys.iter()
        .for_each(|(key, value)| draft.set(key, value).unwrap());
    let scene = draft.check().unwrap_or_else(|error| panic!("{error}"));
    let (mut run, mut rows) = (Run::new(&scene), Vec::new());
    let travel = run.simulation().driver_position();
    while let Some(moment) = run.advance() {
        let state = run.simulation().state().iter().zip(case.dimensions());
        let in_si = state.map(|(value, [length, time])| {
            let origin = if [length, time] == [1, 0] {
                travel
            } else {
                0.0
            };
            (value - origin) / (units.length.powi(length) * units.time.powi(time))
        });
        rows.extend((moment == Moment::Row).then(|| in_si.collect()));
    }
    assert_eq!(
        run.status(),
        Some(Status::Finished),
        "{text}\n{keys:?}\n{:?}",
        run.failure()
    );
    let warnings = [scene.warnings(), &run.simulation().warnings()].concat();
    assert!(warnings.is_empty(), "{text}\n{keys:?}\n{warnings:?}");
    rows
}

/// The largest difference, as a share of the range of the components of its dimension.
fn difference(case: &Case, ours: &[Vec<f64>], theirs: &[Vec<f64>]) -> f64 {
    let dimensions: Vec<[i32; 2]> = case.dimensions().collect();
    let range = |i: usize| {
        let values = || theirs.iter().map(|row| row[i]);
        values().fold(f64::MIN, f64::max) - values().fold(f64::MAX, f64::min)
    };
    let error = |i: usize| {
        let alike = (0..dimensions.len()).filter(|&other| dimensions[other] == dimensions[i]);
        let errors = ours.iter().zip(theirs).map(|(a, b)| (a[i] - b[i]).abs());
        errors.fold(0.0, f64::max) / alike.map(range).fold(1e-9, f64::max)
    };
    (0..dimensions.len()).map(error).fold(0.0, f64::max)
}

fn hold_to_the_rules(make: fn(&mut Dice, Units) -> Case) {
    let count = std::env::var("HOOKE_CASES").map_or(3, |count| count.parse().unwrap());
    let (mut runner, mut faults) = (TestRunner::deterministic(), Vec::new());
    for _ in 0..count {
        let throws = proptest::collection::vec(0.0..1.0, 200)
            .new_tree(&mut runner)
            .unwrap()
            .current();
        let mut dice = Dice::new(&throws[150..]);
        let other = Units {
            length: dice.decades(-9.0, 6.0),
            time: dice.decades(-6.0, 0.0),
            mass: dice.decades(-6.0, 9.0),
        };
        let [case, scaled] = [Units::SI, other].map(|units| make(&mut Dice::new(&throws), units));
        let under = |keys: &[(&str, String)]| rows(&case, Units::SI, keys);
        let (usual, fine) = (under(&[]), under(&[("solver", case.fine.clone())]));
        let mut longer = under(&[("run.duration", (2.5 * case.duration).to_string())]);
        longer.truncate(usual.len() - 1);
        let start = case.period * dice.decades(0.0, 4.0).round();
        let floor = "[{ shape = 'floor', height = -1000 }]".to_owned();
        let mut others = vec![
            ("a finer run", fine),
            ("other units", rows(&scaled, other, &[])),
            ("a longer run", longer),
            ("another start", under(&[("run.start", start.to_string())])),
        ];
        others.extend(
            case.takes_obstacles
                .then(|| ("an obstacle", under(&[("model.obstacle", floor)]))),
        );
        for (what, theirs) in others {
            let difference = difference(&case, &usual, &theirs);
            if difference > case.tolerance || theirs.len() + 1 < usual.len() {
                let Case {
                    model, duration, ..
                } = &case;
                faults.push(format!(
                    "{what} differs by {difference:.1e} over {duration} s: {model}"
                ));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

macro_rules! for_each_kind {
    ($($kind:ident)*) => {$(
        #[test]
        fn $kind() {
            hold_to_the_rules(scenes::$kind);
        }
    )*};
}

for_each_kind!(string real_string membrane pendulum coupled_pendulums elastic_pendulum springs cloth sticking_blocks rate_state_blocks ode lagrangian);
