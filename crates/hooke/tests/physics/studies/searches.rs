use std::f64::consts::PI;

use hooke::{AnalysisError, Goal, KeyRange, Search};

use super::draft;
use crate::assert_close;

/// At the end, x is a and y is b. A run fails where `alive` has no value.
fn search(ranges: &[[&str; 2]], goal: Goal, alive: &str) -> Search {
    let model = format!(
        "kind = 'ode', parameters = {{ a = 1, b = 1 }}, start = {{ x = 'a', y = 'b' }}, \
         rates = {{ x = '0', y = '1e-300*({alive})' }}"
    );
    let range = |(key, index): (_, usize)| KeyRange {
        key,
        from: ranges[index][0],
        to: ranges[index][1],
    };
    let ranges: Vec<_> = ["model.parameters.a", "model.parameters.b"]
        .into_iter()
        .zip(0..ranges.len())
        .map(range)
        .collect();
    Search::new(&draft(&model, ""), &ranges, goal, None, &()).unwrap()
}

fn keys(search: &Search) -> Vec<f64> {
    search
        .solutions()
        .unwrap()
        .iter()
        .flat_map(|own| own.keys.clone())
        .collect()
}

#[test]
fn every_root_is_found_and_no_jump_or_pole() {
    let sines = (0..=60).map(|k| f64::from(k) / 20.0).collect();
    for (condition, expected, jumps) in [
        ("sin(20*pi*x) == 0", sines, false),
        (
            "(x - 1.0003)*(x - 1.0004) == 0",
            vec![1.0003, 1.0004],
            false,
        ),
        ("cos(x - 1.3) = 1", vec![1.3], false),
        ("tan(2*x) == 1", vec![PI / 8.0, 5.0 * PI / 8.0], true),
        ("x - 0.7*floor(x/1.1) == a/2 + 0.2", vec![0.4, 1.8], true),
        ("(x == 9) + x == 1.5", vec![1.5], false),
        ("floor(x/0.7) == 2", vec![1.4, 2.1], false),
        ("x > 0.5 and x^2 <= 2", vec![0.5, 2_f64.sqrt()], false),
    ] {
        let found = search(&[["3", "0"]], Goal::Where(condition), "1");
        assert_close(&keys(&found), expected, 1e-7);
        assert_eq!(
            found.notes().concat().contains("jump"),
            jumps,
            "{condition}"
        );
    }
}

#[test]
fn a_root_is_found_beside_failed_runs_and_in_a_range_of_many_decades() {
    let beside = search(&[["0", "3"]], Goal::Where("x == 1.2339"), "sqrt(1.234 - a)");
    assert_close(&keys(&beside), [1.2339], 1e-12);
    assert!(beside.warnings().concat().contains("members failed"));
    let wide = search(
        &[["1e-9", "1e3"]],
        Goal::Where("(x - 2e-8)*(x - 5e-7) == 0"),
        "1",
    );
    assert_close(&keys(&wide), [2e-8, 5e-7], 1e-18);
}

#[test]
fn a_search_with_no_answer_gives_what_came_nearest() {
    for (goal, words) in [
        (Goal::Where("(x - 1)^2 == -0.5"), "differ by 0.5"),
        (Goal::Where("sign(x - 1.01) == 0.5"), "no solution"),
        (Goal::Maximize("1/abs(x - 1.01)"), "did not converge"),
        (Goal::Minimize("y"), "in every run"),
        (Goal::Minimize("sqrt(-1 - x)"), "no run"),
    ] {
        let error = search(&[["0", "3"]], goal, "1").solutions().unwrap_err();
        assert!(
            matches!(&error, AnalysisError::NotFound(why) if why.contains(words)),
            "{error}"
        );
    }
}

#[test]
fn the_best_of_many_valleys_is_found_at_a_kink_a_tie_an_end_or_the_edge_of_failure() {
    let both = [["-2", "2"], ["-1", "3"]];
    for (ranges, goal, alive, expected) in [
        (
            &both[..1],
            Goal::Minimize("abs(x - 0.7) - cos(30*(x - 0.7))"),
            "1",
            vec![0.7],
        ),
        (
            &both[..1],
            Goal::Maximize("x^2 - x^4/2"),
            "1",
            vec![-1.0, 1.0],
        ),
        (&both[..1], Goal::Maximize("x"), "1", vec![2.0]),
        (
            &both[..1],
            Goal::Maximize("x"),
            "sqrt(1.234 - a)",
            vec![1.234],
        ),
        (
            &both[..],
            Goal::Minimize("100*(y - x^2)^2 + (1 - x)^2"),
            "1",
            vec![1.0, 1.0],
        ),
        (
            &both[..],
            Goal::Minimize("max(abs(x - 0.3), 2*abs(x + y - 1))"),
            "1",
            vec![0.3, 0.7],
        ),
        (
            &both[..],
            Goal::Minimize("(x - 1)^2 + y"),
            "1",
            vec![1.0, -1.0],
        ),
    ] {
        assert_close(&keys(&search(ranges, goal, alive)), expected, 1e-6);
    }
}
