mod back_ends;
mod series;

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
        ("1 + 1 < 3", 1.0),
        ("3 > 2 > 1 and not 1 < 0 < 1", 1.0),
        ("not 1 > 2 and (1 or 1 and 0)", 1.0),
        ("if(1 != 1, sqrt(-1), 7)", 7.0),
        (
            "mod(-1, 3) + mod(1, -4) + floor(-0.5) + ceil(0.2) + round(2.5)",
            1.0,
        ),
        ("hypot(3, 4, 12) + clamp(5, 0, 2) + max(1, 3, 2)", 18.0),
        (
            "heaviside(0) + heaviside(-1) + heaviside(2) + heaviside(0, 4)",
            5.5,
        ),
        (
            "arctan2(0, 1) + sgn(-2) + log(1) + sec(0) + pow(2, 3) + cbrt(-8)",
            6.0,
        ),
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
        ("atan2(1,2,3)", 0, "2 arguments"),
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

fn alone(expression: &Expression) -> Formulas {
    Formulas::extract(&expression.0, &[expression.0.len() - 1])
}

fn formula() -> impl Strategy<Value = String> {
    "x|y|x|y|t|k|[1-3]|0\\.5".prop_recursive(4, 24, 2, |inner| {
        let unary = "-|sin|cos|tan|asin|acos|atan|sinh|cosh|tanh|exp|ln|sqrt|abs|sign|\
            floor|cbrt|log10|log2|expm1|log1p|erf|asinh|acosh|atanh|cot|heaviside";
        prop_oneof![
            2 => (unary, inner.clone()).prop_map(|(function, a)| format!("{function}({a})")),
            4 => (inner.clone(), "[-+*/^*]", inner.clone())
                .prop_map(|(a, sign, b)| format!("({a}){sign}({b})")),
            1 => (inner.clone(), "-?[1-5](\\.5)?").prop_map(|(a, power)| format!("({a})^{power}")),
            1 => ("[<>]=?", prop::array::uniform4(inner.clone()))
                .prop_map(|(sign, [a, b, c, d])| format!("if(({a}) {sign} ({b}), {c}, {d})")),
            1 => ("atan2|min|max|mod|hypot", inner.clone(), inner)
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
        Operation::Unary(Unary::Asin | Unary::Acos | Unary::Atanh | Unary::Acosh, a) => {
            (values[a].abs() - 1.0).abs() < 0.01
        }
        Operation::Unary(Unary::Floor, a) => (values[a] - values[a].round()).abs() < 0.01,
        Operation::Binary(Binary::Mod, a, b) => {
            (values[a] / values[b] - (values[a] / values[b]).round()).abs() < 0.01
        }
        Operation::Binary(Binary::Power, a, b) => {
            values[a] < 0.0 && !matches!(expression.0[b], Operation::Constant(_))
        }
        Operation::Binary(Binary::Min | Binary::Max | Binary::Less | Binary::AtMost, a, b) => {
            (values[a] - values[b]).abs() < 0.01
        }
        _ => false,
    };
    let is_choice = |operation: &Operation| {
        use Binary::{AtMost, Equal, Less, When};
        matches!(
            operation,
            Operation::Binary(Less | AtMost | Equal | When, ..)
        ) || (*operation == Operation::Constant(0.0)
            && expression
                .0
                .iter()
                .any(|other| matches!(other, Operation::Binary(When, ..))))
    };
    let is_tame = values.iter().zip(&expression.0).all(|(value, operation)| {
        (0.01..100.0).contains(&value.abs()) || (*value == 0.0 && is_choice(operation))
    });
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
        max_global_rejects: 40_000,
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
        let mut held = Held::new(1);
        let value = held.add(&mut graph, &alone(&expression), rearranges)[0];
        let mut outputs = [value, ZERO, ZERO, ZERO];
        for &(direction, term) in
            &graph.gradients(&[value], Some((2, ONE)), |index| Some((index, ONE)))[0]
        {
            outputs[1 + direction] = term;
        }
        let tape = Tape::new(&held.released(&graph, &outputs), 2, rearranges).unwrap();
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
        text in "\\PC{0,12}|(x|k|sin|max|if|sum|not |deg|°|−|1e|[0-9]|[-+*/^(),. \
            _'<=\\[\\]]){0,14}",
    ) {
        match Expression::parse(&text, &names) {
            Err(error) => {
                prop_assert!(error.place.start <= text.chars().count() && !error.message.is_empty())
            }
            Ok(expression) => {
                let mut graph = Graph::default();
                let value = Held::new(1).add(&mut graph, &alone(&expression), true);
                prop_assert!(Tape::new(&graph.formulas(&value), 2, true).is_some());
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
    .map(|text| graph.add_formulas(&alone(&Expression::parse(text, &names).unwrap()))[0]);
    // The difference, its sine and cosine, one multiply-add, and the square.
    assert_eq!(
        Tape::new(&graph.formulas(&outputs), 2, true).unwrap().len(),
        4
    );
}

#[test]
fn a_finite_value_has_a_finite_slope() {
    for (text, x, expected) in [
        ("1/(1 + exp(-x/0.001))", -2.0, [0.0, 0.0]),
        ("exp(x)/(1 + exp(x))", 1e4, [1.0, 0.0]),
        ("ln(1 + exp(x))", 5000.0, [5000.0, 1.0]),
        ("1/cosh(x)^2", -900.0, [0.0, 0.0]),
        ("ln(cosh(3*x))", -1e3, [3e3 - 2.0_f64.ln(), -3.0]),
    ] {
        let mut graph = Graph::default();
        let value = Held::new(1).add(
            &mut graph,
            &alone(&Expression::parse(text, &names).unwrap()),
            true,
        )[0];
        let slope = graph.gradients(&[value], None, |index| Some((index, ONE)))[0][0].1;
        let found = graph.formulas(&[value, slope]).evaluate(0.0, &[x], &[]);
        assert!(
            (0..2).all(|k| (found[k] - expected[k]).abs() < 1e-11),
            "{text}: {found:?}"
        );
    }
}

#[test]
fn a_table_passes_through_its_points_and_a_cubic_one_is_exact_on_a_cubic() {
    let cubic = |x: f64| 1.0 - 2.0 * x + 0.5 * x * x * x;
    let knots = [-1.0, 0.0, 0.3, 2.0, 2.5];
    let at = |knots: &[f64], curve: &dyn Fn(f64) -> f64, interpolation, x: f64| {
        let values: Vec<f64> = knots.iter().map(|&x| curve(x)).collect();
        let table = std::sync::Arc::new(Table::new(knots, &values, interpolation));
        let scope = |name: &str| {
            if name == "f" {
                Ok(Meaning::Table(table.clone()))
            } else {
                names(name)
            }
        };
        Expression::parse("f(x)", &scope)
            .unwrap()
            .evaluate(0.0, &[x], &mut Vec::new())
    };
    for x in [-0.7, 0.1, 1.0, 2.4] {
        assert!((at(&knots, &cubic, Interpolation::Cubic, x) - cubic(x)).abs() < 1e-13);
    }
    assert!((at(&knots[..3], &|x| x * x, Interpolation::Cubic, -0.5) - 0.25).abs() < 1e-15);
    assert_eq!(at(&knots, &cubic, Interpolation::Linear, -0.5), 1.75);
    assert_eq!(at(&knots, &cubic, Interpolation::Previous, 2.4), cubic(2.0));
    assert_eq!(
        [-9.0, 9.0].map(|x| at(&knots, &cubic, Interpolation::Cubic, x)),
        [2.5, cubic(2.5)]
    );
}
