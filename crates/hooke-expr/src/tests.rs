use std::f64::consts::PI;

use hooke_simd::{Level, Scalar, Sines, dispatch, every_level};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::function::Binary;
use crate::graph::{Graph, ONE, ZERO};
use crate::operation::{Operation, evaluate_all};
use crate::*;

#[test]
fn operators_bind_as_in_mathematics() {
    let cases = [
        ("-2^2", -4.0),
        ("2^3^2", 512.0),
        ("2**-1", 0.5),
        ("8/4/2", 1.0),
        ("1 - 2 - 3", -4.0),
        ("1 + 2*-3", -5.0),
        (" 1e-3 ", 0.001),
        ("1_000.", 1000.0),
        ("atan2(1, -1) + max(1e-1, .5)", 0.75 * PI + 0.5),
        ("180 deg", PI),
        ("−90°", -PI / 2.0),
        ("1/2 deg", PI / 360.0),
        ("sign(0) + sign(-3) + cos(180°)", -2.0),
    ];
    for (text, value) in cases {
        assert_eq!(
            Expression::evaluate_constant(text).unwrap(),
            value,
            "{text}"
        );
    }
}

#[test]
fn variables_are_read_from_the_state() {
    let meaning = |name: &str| {
        Ok(if name == "t" {
            Meaning::Time
        } else {
            Meaning::State(1)
        })
    };
    let expression = Expression::parse("(1 + 2)*x^2 - t/(2*2) + 2^x", &meaning).unwrap();
    assert_eq!(expression.evaluate(2.0, &[9.0, 3.0], &mut Vec::new()), 34.5);
}

#[test]
fn mistakes_say_where_and_what() {
    let deep = "(".repeat(50_000);
    let cases = [
        ("1,5", 1, "decimal point"),
        ("max(1,2,3)", 7, "2 arguments"),
        ("2*x²", 2, "x^2"),
        ("sin(1", 5, "`)`"),
        ("sinn(1)", 0, "`sin`"),
        ("2 pi", 2, "`*`"),
        ("atan2(1)", 0, "2 arguments"),
        ("", 0, "ends"),
        ("1 + x", 4, "`x`"),
        (&deep, 256, "256"),
    ];
    for (text, position, words) in cases {
        let error = Expression::evaluate_constant(text).unwrap_err();
        assert!(
            error.place.start == position && error.message.contains(words),
            "{text:.20}: {error:?}"
        );
    }
}

fn names(name: &str) -> Result<Meaning, String> {
    match name {
        "x" => Ok(Meaning::State(0)),
        "y" => Ok(Meaning::State(1)),
        "k" => Ok(Meaning::Parameter(0)),
        "t" => Ok(Meaning::Time),
        _ => Err("unknown".to_owned()),
    }
}

fn formula() -> impl Strategy<Value = String> {
    "x|y|x|y|t|k|[1-3]|0\\.5".prop_recursive(4, 24, 2, |inner| {
        let unary = "-|sin|cos|tan|asin|acos|atan|sinh|cosh|tanh|exp|ln|sqrt|abs|sign";
        prop_oneof![
            2 => (unary, inner.clone()).prop_map(|(function, a)| format!("{function}({a})")),
            4 => (inner.clone(), "[-+*/^*]", inner.clone())
                .prop_map(|(a, sign, b)| format!("({a}){sign}({b})")),
            1 => (inner.clone(), "-?[1-5](\\.5)?").prop_map(|(a, power)| format!("({a})^{power}")),
            1 => ("atan2|min|max", inner.clone(), inner)
                .prop_map(|(function, a, b)| format!("{function}({a}, {b})")),
        ]
    })
}

/// At x, y and t, operation for operation as it was typed. None near an edge of its domain, a kink
/// or a pole.
fn tame_value(expression: &Expression, [x, y, t]: [f64; 3]) -> Option<f64> {
    let mut values = Vec::new();
    evaluate_all(&expression.0, t, &[x, y], &[1.7], &mut values);
    let is_near_edge = |operation: &Operation| match *operation {
        Operation::Unary(Unary::Asin | Unary::Acos, a) => values[a].abs() > 0.99,
        Operation::Binary(Binary::Power, a, b) => {
            values[a] < 0.0 && !matches!(expression.0[b], Operation::Constant(_))
        }
        Operation::Binary(Binary::Min | Binary::Max, a, b) => (values[a] - values[b]).abs() < 0.01,
        _ => false,
    };
    let is_tame = values
        .iter()
        .all(|value| (0.01..100.0).contains(&value.abs()));
    (is_tame && !expression.0.iter().any(is_near_edge)).then(|| values[values.len() - 1])
}

fn run(tape: &Tape, level: Level, [x, y, t]: [f64; 3]) -> [f64; 4] {
    let (mut registers, mut out) = (vec![0.0; tape.registers()], [0.0; 4]);
    tape.load(&tape.steady_values(&[1.7]), &mut registers);
    dispatch!(level, |simd| tape.run(
        (Scalar(simd), &mut Sines::new(Scalar(simd), true)),
        t,
        [&[x], &[y]],
        &mut registers,
        &mut out
    ));
    out
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4000,
        max_global_rejects: 20_000,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn compiled_values_and_derivatives_agree_with_the_text_and_its_differences(
        text in formula(),
        at in prop::array::uniform3(-1.5..1.5_f64),
        rearranges: bool,
    ) {
        let expression = Expression::parse(&text, &names).unwrap();
        let moved = |k: usize, by: f64| {
            tame_value(
                &expression,
                std::array::from_fn(|i| at[i] + if i == k { by } else { 0.0 }),
            )
        };
        let slope = |k: usize| Some((moved(k, 1e-7)? - moved(k, -1e-7)?) / 2e-7);
        let expected = [moved(0, 0.0), slope(0), slope(1), slope(2)];
        prop_assume!(expected.iter().all(Option::is_some));
        let mut graph = Graph::default();
        let value = if rearranges {
            graph.add_rearranged(&expression)
        } else {
            graph.add_expression(&expression)
        };
        let mut outputs = [value, ZERO, ZERO, ZERO];
        for &(direction, term) in
            &graph.gradients(&[value], Some((2, ONE)), |index| Some((index, ONE)))[0]
        {
            outputs[1 + direction] = term;
        }
        let tape = Tape::new(&graph.formulas(&outputs), 2, rearranges).unwrap();
        for level in every_level() {
            for (k, (actual, expected)) in run(&tape, level, at)
                .into_iter()
                .zip(expected.map(Option::unwrap))
                .enumerate()
            {
                let tolerance = if k == 0 { 1e-10 } else { 1e-5 } * (1.0 + expected.abs());
                prop_assert!(
                    (actual - expected).abs() < tolerance,
                    "output {k} is {actual}, not {expected}"
                );
            }
        }
    }

    #[test]
    fn any_text_is_read_or_refused_at_a_place_within_it(
        text in "\\PC{0,12}|(x|k|sin|max|deg|°|−|1e|[0-9]|[-+*/^(),. _']){0,14}",
    ) {
        match Expression::parse(&text, &names) {
            Err(error) => {
                prop_assert!(error.place.start <= text.chars().count() && !error.message.is_empty())
            }
            Ok(expression) => {
                let mut graph = Graph::default();
                let value = graph.add_rearranged(&expression);
                prop_assert!(Tape::new(&graph.formulas(&[value]), 2, true).is_some());
            }
        }
    }
}

#[test]
fn common_parts_are_shared_and_steady_ones_leave_the_loop() {
    let mut graph = Graph::default();
    let outputs = [
        "sin(x - y)*exp(k^2/3) + cos(x - y)",
        "(cos(x - y) + exp(k^2/3)*sin(x - y))^2",
    ]
    .map(|text| graph.add_expression(&Expression::parse(text, &names).unwrap()));
    // The difference, its sine and cosine, one multiply-add, and the square.
    assert_eq!(
        Tape::new(&graph.formulas(&outputs), 2, true).unwrap().len(),
        4
    );
}
