//! Series against repeated derivatives along the motion.

use super::*;

const ORDER: usize = 5;

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1500,
        max_global_rejects: 40_000,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Default::default()
    })]

    /// Of x′ = the formula and y′ = x.
    #[test]
    fn a_term_is_a_derivative_over_a_factorial(text in formula(), at in prop::array::uniform3(-1.5..1.5_f64)) {
        let (expression, [x, y, t]) = (Expression::parse(&text, &names).unwrap(), at);
        prop_assume!(tame_value(&expression, at).is_some());
        let (mut graph, mut held) = (Graph::default(), Held::new(1));
        let rates = [held.add(&mut graph, &alone(&expression), false)[0], graph.state(0)];
        let mut derivatives = vec![rates[0]];
        for k in 1..ORDER {
            let along = graph.gradients(&derivatives[k - 1..], Some((0, ONE)), |index| Some((0, rates[index])));
            derivatives.push(along[0].first().map_or(ZERO, |entry| entry.1));
        }
        let branches = held.released(&graph, &held.branches).evaluate(t, &[x, y], &[1.7]);
        let parameters = [&[1.7][..], &branches].concat();
        let derivatives = graph.formulas(&derivatives).evaluate(t, &[x, y], &parameters);
        let series = Series::new(&graph.formulas(&rates), [2, 2], ORDER).unwrap();
        let mut memory = vec![0.0; series.length()];
        series.steady_values(&parameters).for_each(|(place, value)| memory[place] = value);
        (memory[series.terms(0).start], memory[series.terms(1).start]) = (x, y);
        let m = Scalar(hooke_simd::Unfused);
        series.expand((m, &mut Sines::new(m, true)), [t, 0.5], &mut memory);
        let (mut scale, mut largest) = (1.0, 1.0_f64);
        for (k, derivative) in (1..).zip(derivatives) {
            scale *= 0.5 / k as f64;
            // Terms that cancel leave their rounding, which grows with the order.
            largest = (100.0 * largest).max((scale * derivative).abs());
            prop_assert!((memory[k] - scale * derivative).abs() < 1e-12 * largest, "term {k} is {}, not {}", memory[k], scale * derivative);
        }
    }
}
