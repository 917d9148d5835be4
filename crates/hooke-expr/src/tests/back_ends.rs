//! The interpreter, Cranelift's code and the vector code must give the same bits.

use hooke_simd::{Arithmetic, Lanes, Simd, Vector, match_level};

use super::*;

/// Enough outputs to run out of registers.
const OUTPUTS: usize = 40;

/// NaNs differ in bits that nothing reads.
fn bits(values: impl IntoIterator<Item = f64>) -> Vec<Option<u64>> {
    values
        .into_iter()
        .map(|x| (!x.is_nan()).then_some(x.to_bits()))
        .collect()
}

/// With whether every angle was within reach of the quick reduction.
fn interpreted(tape: &Tape, level: Level, [x, y, t]: [f64; 3]) -> (Vec<Option<u64>>, bool) {
    let (mut registers, mut out) = (vec![0.0; tape.registers()], [0.0; OUTPUTS]);
    tape.load(&tape.steady_values(&[1.7]), &mut registers);
    let is_within_reach = dispatch!(level, |simd| {
        let m = Scalar(simd);
        let mut sines = Sines::new(m, true);
        tape.run((m, &mut sines), t, [&[x], &[y]], &mut registers, &mut out);
        sines.are_within_reach()
    });
    (bits(out), is_within_reach)
}

/// None if an angle is too large for it.
fn in_vector_code<S: Simd>(
    simd: S,
    tape: &Tape,
    code: &mut TapeCode,
    points: &[[f64; 3]],
) -> Option<Vec<Vec<Option<u64>>>> {
    let m = Vector::<S, 2>(simd);
    let [x, y, t] =
        [0, 1, 2].map(|k| Lanes::load(simd, &Vec::from_iter(points.iter().map(|point| point[k]))));
    let (mut registers, mut out) = (
        vec![m.splat(0.0); tape.registers()],
        [m.splat(0.0); OUTPUTS],
    );
    let steady = tape
        .steady_values(&[1.7])
        .into_iter()
        .map(|value| m.splat(value));
    tape.load(&Vec::from_iter(steady), &mut registers);
    let is_done = code.run(m, &t, [&[x], &[y]], &mut registers, &mut out);
    let lanes = (0..Lanes::<S, 2>::COUNT).map(|lane| bits(out.map(|pack| pack.get(lane))));
    is_done.then(|| lanes.collect())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn every_back_end_gives_the_same_bits(
        texts in prop::collection::vec(formula(), OUTPUTS / 4),
        points in prop::collection::vec(prop::array::uniform3(prop_oneof![
            8 => -1.5..1.5_f64,
            1 => prop::sample::select(&[0.0, -0.0, 1.0, 1e7, f64::INFINITY, f64::NAN][..]),
        ]), 16),
        fuses: bool,
    ) {
        let (mut graph, mut held, mut outputs) = (Graph::default(), Held::new(1), Vec::new());
        for text in &texts {
            let value = held.add(&mut graph, &alone(&Expression::parse(text, &names).unwrap()), fuses)[0];
            let gradient = graph.gradients(&[value], Some((2, ONE)), |index| Some((index, ONE)));
            outputs.extend(gradient[0].iter().map(|entry| entry.1).chain([value; 4]).take(4));
        }
        let tape = Tape::new(&held.released(&graph, &outputs), 2, fuses).unwrap();
        for level in every_level() {
            let expected = Vec::from_iter(points.iter().map(|&at| interpreted(&tape, level, at).0));
            let recorder = Recorder::new(level);
            tape.record((&recorder, &mut &recorder), [1, 1, OUTPUTS]);
            let code = MachineCode::compile(recorder.finish(), level).unwrap();
            let (mut registers, mut out) = (vec![0.0; tape.registers()], [0.0; OUTPUTS]);
            tape.load(&tape.steady_values(&[1.7]), &mut registers);
            for (&[x, y, t], expected) in points.iter().zip(&expected) {
                code.run(t, [&[x], &[y]], [&mut registers, &mut out]);
                prop_assert_eq!(&bits(out), expected, "{:?} at {:?}", level, [x, y, t]);
            }
            let vector_code = TapeCode::new(&tape, level, 2, [1, 1, OUTPUTS]);
            prop_assert_eq!(vector_code.is_some(), level.x86_width().is_some());
            if let Some(mut code) = vector_code {
                // Alone, a large angle keeps no other point from the test.
                let alone = points.iter().zip(&expected).map(|(&at, own)| (vec![at; 16], vec![own.clone(); 16]));
                for (points, expected) in alone.chain([(points.clone(), expected.clone())]) {
                    match match_level!(level, |simd| in_vector_code(simd, &tape, &mut code, &points)) {
                        Some(lanes) => prop_assert_eq!(&lanes[..], &expected[..lanes.len()], "{:?}", level),
                        None => prop_assert!(points.iter().any(|&at| !interpreted(&tape, level, at).1), "{:?}", level),
                    }
                }
            }
        }
    }
}

#[test]
fn vector_code_has_the_sines_of_every_angle_within_reach() {
    let texts = ["sin(x)", "cos(x)", "sin(y)"];
    let mut graph = Graph::default();
    let mut add = |text| {
        Held::new(1).add(
            &mut graph,
            &alone(&Expression::parse(text, &names).unwrap()),
            true,
        )[0]
    };
    let outputs = texts.map(&mut add);
    let tape = Tape::new(&graph.formulas(&outputs), 2, true).unwrap();
    for level in every_level() {
        let Some(mut code) = TapeCode::new(&tape, level, 2, [1, 1, texts.len()]) else {
            continue;
        };
        let mut run = |points: &[[f64; 3]]| {
            match_level!(level, |simd| in_vector_code(simd, &tape, &mut code, points))
        };
        for step in [0.0, 0.1, std::f64::consts::FRAC_PI_8, 6001.0] {
            let points = Vec::from_iter((-64..64).map(|k| [f64::from(k) * step, 1.0, 0.0]));
            for points in points.windows(16) {
                for (lane, &at) in run(points).unwrap().iter().zip(points) {
                    assert_eq!(
                        *lane,
                        interpreted(&tape, level, at).0,
                        "{level:?} at {at:?}"
                    );
                }
            }
        }
        for large in [[-5e5, f64::NAN, 0.0], [f64::NAN, 5e5, 0.0]] {
            let mut points = [[1.0; 3]; 16];
            points[5] = large;
            assert_eq!(run(&points), None, "{level:?} at {large:?}");
        }
    }
}

#[test]
fn the_interpreter_goes_on_until_the_code_comes() {
    let (tiered, level) = (Tiered::new(10), hooke_simd::level());
    let double =
        |recorder: &Recorder| recorder.store(3, 0, recorder.argument() + recorder.argument());
    (0..100).for_each(|_| tiered.count_run(level, |_| panic!("a short run compiles nothing")));
    let code = loop {
        match tiered.code() {
            Some(code) => break code,
            None => tiered.count_run(level, double),
        }
    };
    let mut out = [0.0];
    code.run(21.0, [&[], &[]], [&mut [], &mut out]);
    assert_eq!(out, [42.0]);
}
