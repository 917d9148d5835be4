//! Implicit methods, and explicit ones that meet stiffness.

use hooke_ode::{
    ErrorKind, Jacobian, Method, Solver, Sparsity, System, from_array_fn, with_jacobian,
};

fn robertson() -> impl System {
    from_array_fn(|_, &[a, b, c]| {
        [
            -0.04 * a + 1e4 * b * c,
            0.04 * a - 1e4 * b * c - 3e7 * b * b,
            3e7 * b * b,
        ]
    })
}

fn relaxing(rate: f64) -> impl System {
    from_array_fn(move |t: f64, &[y]| [-rate * (y - t.cos()) - t.sin()])
}

/// The reference values are those of Mazzia and Magherini's test set for initial value problems.
#[test]
fn the_stiff_methods_solve_robertsons_reactions_over_eleven_decades() {
    for method in [Method::Radau5, Method::Bdf] {
        let solver = Solver::new(method)
            .rtol(1e-8)
            .atol_each(&[1e-14, 1e-20, 1e-14]);
        let solution = solver
            .solve(robertson(), 0.0..1e11, &[1.0, 0.0, 0.0])
            .unwrap();
        let reference = [
            0.208_334_014_970_125_5e-7,
            0.833_336_077_033_471_3e-13,
            0.999_999_979_166_505,
        ];
        for (y, reference) in solution.last().1.iter().zip(reference) {
            assert!((y / reference - 1.0).abs() < 1e-6, "{solution:?}");
        }
        assert!(solution.stats().steps < 3000, "{solution:?}");
    }
}

#[test]
fn the_stiff_methods_solve_van_der_pols_oscillator() {
    for (method, tolerance) in [(Method::Radau5, 1e-7), (Method::Bdf, 1e-8)] {
        let oscillator = from_array_fn(|_, &[x, v]| [v, ((1.0 - x * x) * v - x) / 1e-6]);
        let solution = Solver::new(method)
            .rtol(tolerance)
            .atol(tolerance)
            .solve(oscillator, 0.0..2.0, &[2.0, 0.0])
            .unwrap();
        let y = solution.last().1;
        assert!(
            (y[0] - 1.706_167_732_170_483).abs() < 1e-6
                && (y[1] + 0.892_809_701_024_797_5).abs() < 1e-6,
            "{y:?}"
        );
        assert!(solution.stats().evaluations < 20_000, "{solution:?}");
    }
}

#[test]
fn implicit_euler_takes_long_steps_through_nonlinear_stiffness() {
    let solution = Solver::new(Method::ImplicitEuler)
        .dt(0.5)
        .solve(robertson(), 0.0..40.0, &[1.0, 0.0, 0.0])
        .unwrap();
    let y = solution.last().1;
    assert!(
        (y[0] - 0.715_827).abs() < 3e-3 && (y.iter().sum::<f64>() - 1.0).abs() < 1e-12,
        "{y:?}"
    );
}

/// Heat in a rod with cold ends. Dense, its Jacobian would take 20 GB.
struct Rod;

const CELLS: usize = 50_000;
const DIFFUSION: f64 = ((CELLS + 1) * (CELLS + 1)) as f64;

impl System for Rod {
    fn derivative(&self, _t: f64, y: &[f64], out: &mut [f64]) {
        let at = |i: usize| y.get(i).copied().unwrap_or(0.0);
        for (i, out) in out.iter_mut().enumerate() {
            *out = DIFFUSION * ((at(i.wrapping_sub(1)) - y[i]) + (at(i + 1) - y[i]));
        }
    }

    fn jacobian(&self, _t: f64, _y: &[f64], out: &mut Jacobian) -> bool {
        for i in 0..CELLS {
            out.add(i, i, -2.0 * DIFFUSION);
            if i > 0 {
                out.add(i, i - 1, DIFFUSION);
                out.add(i - 1, i, DIFFUSION);
            }
        }
        true
    }
}

#[test]
fn a_sparse_jacobian_serves_a_large_system() {
    use std::f64::consts::PI;
    let start: Vec<f64> = (1..=CELLS)
        .map(|i| (PI * i as f64 / (CELLS + 1) as f64).sin())
        .collect();
    let z = PI * PI * 0.05;
    let decays = [
        (Method::ImplicitEuler, (1.0 + z).powi(-2)),
        (
            Method::ImplicitMidpoint,
            ((1.0 - z / 2.0) / (1.0 + z / 2.0)).powi(2),
        ),
        (Method::Radau5, (-2.0 * z).exp()),
    ];
    for (method, decay) in decays {
        let solution = Solver::new(method)
            .dt(0.05)
            .rtol(1e-6)
            .atol(1e-6)
            .solve(Rod, 0.0..0.1, &start)
            .unwrap();
        assert!(
            (solution.last().1[CELLS / 2] - decay).abs() < 1e-6,
            "{method}"
        );
        assert!(
            solution.stats().evaluations < 200,
            "{method}: {:?}",
            solution.stats()
        );
    }
}

#[test]
fn a_jacobian_entry_out_of_range_is_an_error() {
    for method in [Method::Radau5, Method::ImplicitEuler] {
        let system = with_jacobian(relaxing(10.0), |_, _, out| out.add(0, 1, -10.0));
        let error = Solver::new(method)
            .dt(0.1)
            .solve(system, 0.0..1.0, &[1.0])
            .unwrap_err();
        assert!(error.to_string().contains("Jacobian"), "{error}");
    }
}

#[test]
fn explicit_pairs_report_stiffness_only_where_there_is_some() {
    for &method in Method::ALL
        .iter()
        .filter(|method| method.is_adaptive() && !method.is_implicit())
    {
        let solver = || Solver::new(method).rtol(1e-4).atol(1e-4).dense(false);
        assert!(
            solver()
                .solve(relaxing(1e4), 0.0..2.0, &[1.0])
                .unwrap()
                .stats()
                .stiff,
            "{method}"
        );
        let oscillator = from_array_fn(|_, &[x, v]| [v, -1e4 * x]);
        assert!(
            !solver()
                .solve(oscillator, 0.0..30.0, &[1.0, 0.0])
                .unwrap()
                .stats()
                .stiff,
            "{method}"
        );
        let error = solver()
            .solve(relaxing(1e12), 0.0..2.0, &[1.0])
            .unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Stiff, "{method}");
        assert!(error.to_string().contains("radau5"));
    }
}

#[test]
fn stiffness_is_seen_whatever_cycle_the_steps_fall_into() {
    for &method in Method::ALL
        .iter()
        .filter(|method| method.is_adaptive() && !method.is_implicit())
    {
        for (rung, tolerance) in (0..20).flat_map(|rung| [(rung, 1e-4), (rung, 1e-9)]) {
            let rate = 3e4 * 1.13_f64.powi(rung);
            let solver = Solver::new(method)
                .rtol(tolerance)
                .atol(tolerance)
                .dense(false);
            let solution = solver
                .solve(relaxing(rate), 0.0..2e4 / rate, &[1.0])
                .unwrap();
            assert!(solution.stats().stiff, "{method} at {rate} and {tolerance}");
        }
    }
}

#[test]
fn stability_limits_are_the_textbook_ones() {
    let limits = [
        (Method::Rk4, 1.0, 0.0, 8.0_f64.sqrt()),
        (Method::Verlet, 1.0, 0.0, 2.0),
        (Method::PositionVerlet, 1.0, 0.0, 2.0),
        (Method::SymplecticEuler, 1.0, 0.0, 2.0),
        (Method::Euler, 2.0, 0.4, 0.1),
        (Method::Heun, 1.0, 0.0, 0.0),
    ];
    for (method, omega, damping, limit) in limits {
        assert!(
            (method.stability_limit(omega, damping) - limit).abs() < 1e-6,
            "{method}"
        );
    }
    assert_eq!(
        Method::ImplicitMidpoint.stability_limit(1.0, 0.0),
        f64::INFINITY
    );
}

/// The first pivot is exactly zero at this step: 1/h − ∂f₀/∂y₀ = 0.
#[test]
fn a_matrix_with_a_zero_on_its_diagonal_is_solved() {
    let linear = from_array_fn(|_, &[x, y]| [2.0 * x + y, x + 2.0 * y]);
    let solution = Solver::new(Method::ImplicitEuler)
        .dt(0.5)
        .solve(linear, 0.0..0.5, &[1.0, 2.0]);
    let end = solution.unwrap().last().1.to_vec();
    assert!(
        (end[0] + 4.0).abs() < 1e-9 && (end[1] + 2.0).abs() < 1e-9,
        "{end:?}"
    );
}

#[test]
fn an_explicit_method_may_hand_stiff_equations_to_bdf() {
    let solver = || Solver::new(Method::Dopri5).rtol(1e-6).atol(1e-6);
    let solve = |solver: Solver, rate| solver.solve(relaxing(rate), 0.0..10.0, &[1.0]).unwrap();
    let stiff = solve(solver().switching_when_stiff(), 1e6);
    assert!((stiff.last().1[0] - 10_f64.cos()).abs() < 1e-5);
    // Dopri5 alone is stable only up to a step of 3.3e-6.
    assert!(stiff.stats().steps < 3000 && stiff.stats().jacobians > 0);
    let mild = solve(solver().switching_when_stiff(), 1.0);
    assert_eq!(mild.last(), solve(solver(), 1.0).last());
}

/// The heat equation on 200 points, with zero at both ends.
struct Heat(Option<Sparsity>);

impl System for Heat {
    fn derivative(&self, _t: f64, y: &[f64], out: &mut [f64]) {
        let at = |i: usize| y.get(i).copied().unwrap_or(0.0);
        for (i, rate) in out.iter_mut().enumerate() {
            *rate = 1e4 * (at(i.wrapping_sub(1)) - 2.0 * y[i] + at(i + 1));
        }
    }

    fn sparsity(&self) -> Option<&Sparsity> {
        self.0.as_ref()
    }
}

#[test]
fn a_sparsity_saves_evaluations_and_keeps_the_result() {
    let angle = std::f64::consts::PI / 201.0;
    let start: Vec<f64> = (1..=200).map(|i| (angle * f64::from(i)).sin()).collect();
    let decay = (-2e4 * (1.0 - angle.cos())).exp();
    let band = (0..200).flat_map(|i: usize| (i.max(1) - 1..200.min(i + 2)).map(move |j| (i, j)));
    let sparsity = Sparsity::new(200, band);
    for method in [Method::Radau5, Method::Bdf] {
        let [dense, sparse] = [None, Some(sparsity.clone())].map(|sparsity| {
            let solver = Solver::new(method).rtol(1e-8).atol(1e-10);
            let solution = solver.solve(Heat(sparsity), 0.0..1.0, &start).unwrap();
            let mut pairs = solution.last().1.iter().zip(&start);
            assert!(pairs.all(|(y, start)| (y - decay * start).abs() < 1e-6));
            solution.stats().evaluations
        });
        assert!(sparse + 190 < dense, "{method}: {sparse} and {dense}");
    }
}
