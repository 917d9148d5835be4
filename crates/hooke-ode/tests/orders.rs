//! The order of every method and of its dense output, measured against a closed form.

use hooke_ode::{Method, SecondOrder, Solver};

/// Two coupled coordinates with forces that depend on time, and on position and velocity
/// nonlinearly. The forcing is made so that the motion is `exact`.
struct Forced;

fn exact(t: f64) -> [f64; 4] {
    [t.sin(), (1.5 * t).cos(), t.cos(), -1.5 * (1.5 * t).sin()]
}

fn free_acceleration(q: &[f64], v: &[f64]) -> [f64; 2] {
    [
        -q[0].sin() - 0.3 * v[0] + 0.2 * v[1] * v[1],
        -2.0 * q[1] + 0.5 * q[0] * v[0],
    ]
}

impl SecondOrder for Forced {
    fn acceleration(&self, t: f64, q: &[f64], v: &[f64], out: &mut [f64]) {
        let wanted = exact(t);
        let (here, there) = (
            free_acceleration(q, v),
            free_acceleration(&wanted[..2], &wanted[2..]),
        );
        out[0] = here[0] - there[0] - wanted[0];
        out[1] = here[1] - there[1] - 2.25 * wanted[1];
    }
}

fn error(t: f64, y: &[f64]) -> f64 {
    y.iter()
        .zip(exact(t))
        .map(|(y, exact)| (y - exact).abs())
        .fold(0.0, f64::max)
}

/// The largest errors at the steps and between them. An adaptive method is held to steps of `h` by
/// a tolerance that it cannot miss, once its first steps have grown.
fn errors(method: Method, h: f64) -> [f64; 2] {
    let solver = Solver::new(method).dt(h).max_step(h).rtol(1e-13).atol(1e3);
    let solution = solver.solve(Forced, 0.0..4.0, &exact(0.0)).unwrap();
    let at_steps = solution.iter().map(|(t, y)| error(t, y));
    let times = solution
        .times()
        .windows(2)
        .flat_map(|ends| [0.3, 0.5, 0.8].map(|f| ends[0] + f * (ends[1] - ends[0])));
    let between = times.map(|t| error(t, &solution.at(t).unwrap()));
    [at_steps.fold(0.0, f64::max), between.fold(0.0, f64::max)]
}

#[test]
fn every_method_and_its_dense_output_have_their_order() {
    for &method in Method::ALL.iter().filter(|&&method| method != Method::Bdf) {
        let h = match method.order() {
            8 => 0.2,
            5 => 0.02,
            3 | 4 => 0.01,
            _ => 0.002,
        };
        let (coarse, fine) = (errors(method, h), errors(method, h / 2.0));
        let [steps, dense] = [0, 1].map(|i| (coarse[i] / fine[i]).log2());
        let order = f64::from(method.order());
        // Radau's collocation polynomial is a cubic, whose error is what its steps are chosen to
        // control.
        let dense_order = if method == Method::Radau5 { 4.0 } else { order };
        assert!((steps - order).abs() < 0.25, "{method} has order {steps}");
        assert!(
            (dense - dense_order).abs() < 0.25,
            "{method}'s dense output has order {dense}"
        );
    }
}

/// It chooses its order by the tolerance, so its order shows in its work.
#[test]
fn bdf_and_its_dense_output_reach_the_fifth_order() {
    let [coarse, fine] = [1e-7, 1e-12].map(|tolerance| {
        let solver = Solver::new(Method::Bdf).rtol(tolerance).atol(tolerance);
        let solution = solver.solve(Forced, 0.0..4.0, &exact(0.0)).unwrap();
        let times = (0..=400).map(|k| f64::from(k) / 100.0);
        let worst = times
            .map(|t| error(t, &solution.at(t).unwrap()))
            .fold(0.0, f64::max);
        (worst, solution.stats().steps as f64)
    });
    let order = (coarse.0 / fine.0).ln() / (fine.1 / coarse.1).ln();
    assert!((order - 5.0).abs() < 0.5, "it has order {order}");
}

#[test]
fn adaptive_methods_meet_their_tolerance_at_and_between_steps_in_both_directions() {
    for &method in Method::ALL.iter().filter(|method| method.is_adaptive()) {
        for (tolerance, end) in [(1e-5, 4.0), (1e-10, 4.0), (1e-8, -2.0)] {
            let solver = Solver::new(method).rtol(tolerance).atol(tolerance);
            let solution = solver.solve(Forced, 0.0..end, &exact(0.0)).unwrap();
            for t in (0..=400).map(|k| end * f64::from(k) / 400.0) {
                let error = error(t, &solution.at(t).unwrap());
                assert!(
                    error < 50.0 * tolerance,
                    "{method} is off by {error:e} at {t}, for {tolerance:e}"
                );
            }
        }
    }
}

#[test]
fn symmetric_methods_retrace_their_steps_under_velocity_forces() {
    use Method::*;
    for method in [Verlet, Leapfrog, PositionVerlet, Yoshida4, ImplicitMidpoint] {
        let there = Solver::new(method)
            .dt(0.125)
            .solve(Forced, 0.0..2.0, &exact(0.0))
            .unwrap();
        assert!(
            error(2.0, there.last().1) > 1e-5,
            "{method}: the steps are too fine to tell"
        );
        let back = Solver::new(method)
            .dt(0.125)
            .solve(Forced, 2.0..0.0, there.last().1)
            .unwrap();
        assert!(
            error(0.0, back.last().1) < 1e-13,
            "{method}: {:?}",
            back.last()
        );
    }
}

#[test]
fn symplectic_methods_hold_a_pendulums_energy_and_the_others_do_not() {
    let energy = |y: &[f64]| y[1] * y[1] / 2.0 - y[0].cos();
    for &method in Method::ALL.iter().filter(|method| !method.is_adaptive()) {
        let pendulum = hooke_ode::from_acceleration(|_, q, _, out| out[0] = -q[0].sin());
        let solution = Solver::new(method)
            .dt(0.25)
            .dense(false)
            .solve(pendulum, 0.0..5000.0, &[1.0, 0.0])
            .unwrap();
        let drifts: Vec<f64> = solution
            .iter()
            .map(|(_, y)| (energy(y) - energy(&[1.0, 0.0])).abs())
            .collect();
        let worst = |drifts: &[f64]| drifts.iter().copied().fold(0.0, f64::max);
        let holds = worst(&drifts) < (1.01 * worst(&drifts[..100])).min(0.1);
        assert_eq!(holds, method.is_symplectic(), "{method}");
    }
}
