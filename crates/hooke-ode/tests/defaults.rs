//! The tolerance that nobody has set, and what a solver must not keep or miss.

use std::f64::consts::{PI, TAU};

use hooke_ode::{Drag, ErrorKind, Event, Method, SecondOrder, Solution, Solver, from_array_fn};

fn adaptive() -> impl Iterator<Item = Method> {
    Method::ALL
        .iter()
        .copied()
        .filter(|method| method.is_adaptive() && method.order() > 3)
}

fn solve<const N: usize>(
    method: Method,
    end: f64,
    start: [f64; N],
    rates: impl Fn(f64, &[f64; N]) -> [f64; N],
) -> Solution {
    let solver = Solver::new(method).dense(false);
    solver
        .solve(from_array_fn(rates), 0.0..end, &start)
        .unwrap_or_else(|error| panic!("{method}: {error}"))
}

#[test]
fn a_value_that_dips_by_a_hundred_orders_comes_back() {
    for method in adaptive() {
        let smooth = solve(method, PI, [1.0], |t, &[x]| [-230.0 * t.cos() * x]);
        let switched = solve(method, 2.0, [1.0], |t, &[x]| {
            [-230.0 * (1.0 - t).signum() * x]
        });
        for solution in [smooth, switched] {
            assert!(
                (solution.last().1[0] - 1.0).abs() < 1e-5,
                "{method}: {:?}",
                solution.last()
            );
        }
    }
}

#[test]
fn a_tiny_value_is_followed_from_zero_beside_a_large_one() {
    for method in adaptive() {
        let solution = solve(method, 1.0, [1e6, 0.0], |t, _| {
            [1.0, 1e-25 * (50.0 * t).cos()]
        });
        assert!(
            (solution.last().1[1] * 50e25 - 50.0_f64.sin()).abs() < 1e-6,
            "{method}"
        );
    }
}

#[test]
fn rounding_does_not_shorten_the_steps_of_a_body_at_rest() {
    let forces: [fn(f64) -> f64; 2] = [|x| 1.1 - 3.0 * x, |x| (-2.0 * x).exp() - (-x).exp()];
    for method in adaptive() {
        for force in forces {
            let work = |end| {
                solve(method, end, [0.5, 0.0], |_, &[x, v]| [v, force(x) - v])
                    .stats()
                    .evaluations
            };
            // It has come to rest by 80 s.
            assert!(
                work(800.0) < 12 * work(20.0),
                "{method}: {} and {}",
                work(800.0),
                work(20.0)
            );
        }
    }
}

#[test]
fn a_value_at_zero_passes_a_jump_and_starts_at_any_order() {
    for method in adaptive() {
        // Each half swing loses twice the friction.
        let rubbed = solve(method, 10.0 * PI, [10.0, 0.0], |_, &[x, v]| {
            [v, -x - 0.1 * v.signum()]
        });
        let late = solve(method, 2.0, [0.0, 0.0], |t, _| {
            [(t - 1.0).max(0.0).powf(1.5), t.powi(9)]
        });
        let (rubbed, late) = (rubbed.last().1, late.last().1);
        assert!((rubbed[0] - 8.0).abs() < 1e-5, "{method}: {rubbed:?}");
        assert!(
            (late[0] - 0.4).abs() < 1e-7 && (late[1] - 102.4).abs() < 1e-5,
            "{method}: {late:?}"
        );
    }
}

#[test]
fn the_far_end_of_a_chain_costs_few_steps() {
    const N: usize = 60;
    let feed =
        |_, y: &[f64; N]| std::array::from_fn(|i| if i == 0 { -y[0] } else { y[i - 1] - y[i] });
    for (method, most) in [(Method::Dop853, 600), (Method::Radau5, 10_000)] {
        let solution = solve(
            method,
            40.0,
            std::array::from_fn(|i| f64::from(i == 0)),
            feed,
        );
        let poisson = (1..N).fold((-40.0_f64).exp(), |term, k| term * 40.0 / k as f64);
        assert!(
            (solution.last().1[N - 1] / poisson - 1.0).abs() < 1e-7,
            "{method}"
        );
        assert!(
            solution.stats().steps < most,
            "{method}: {:?}",
            solution.stats()
        );
    }
}

#[test]
fn radau5_is_right_between_its_steps() {
    let stiff = from_array_fn(|t: f64, &[y]| [-1e12 * (y - t.sin()) + t.cos()]);
    let solver = Solver::new(Method::Radau5).event(Event::new(|_, y| y[0] - 0.5).rising());
    let solution = solver.solve(stiff, 0.0..20.0, &[0.3]).unwrap();
    for t in (1..2000).map(|k| f64::from(k) / 100.0) {
        assert!((solution.at(t).unwrap()[0] - t.sin()).abs() < 1e-8, "{t}");
    }
    assert_eq!(solution.events().len(), 4);
}

#[test]
fn a_closure_fires_in_a_narrow_dip_and_not_at_a_wrap_or_a_pole() {
    let times = |condition: fn(f64) -> f64, end: f64| {
        let solver = Solver::new(Method::Dop853).event(Event::new(move |t, _| condition(t)));
        let solution = solver
            .solve(from_array_fn(|_, &[_]| [1.0]), 0.0..end, &[0.0])
            .unwrap();
        solution
            .events()
            .iter()
            .map(|firing| (firing.time * 1e6).round() / 1e6)
            .collect::<Vec<_>>()
    };
    for end in (0..50).map(|k| 641.0 + 7.0 * f64::from(k)) {
        assert_eq!(times(|t| (t - 640.0).hypot(0.3) - 0.5, end), [639.6, 640.4]);
    }
    assert_eq!(times(|t| t.sin().atan2(t.cos()) - 1.0, TAU), [1.0]);
    assert_eq!(times(|t| t.tan() - 1.0_f64.tan(), 4.0), [1.0]);
}

#[test]
fn an_edit_forgets_how_the_old_system_depended_on_velocity() {
    struct Brake(f64);

    impl SecondOrder for Brake {
        fn acceleration(&self, _t: f64, _q: &[f64], v: &[f64], out: &mut [f64]) {
            out[0] = -self.0 * v[0];
        }

        fn drag(&self, rates: &mut [f64]) -> Drag {
            rates[0] = self.0;
            Drag::Linear
        }
    }

    let solver = Solver::new(Method::Verlet).dt(1e-3);
    let mut integrator = solver.start(Brake(0.0), 0.0..2.0, &[0.0, 1.0]).unwrap();
    integrator.advance_to(1.0).unwrap();
    integrator.edit(|brake, _| brake.0 = 3.0);
    integrator.advance_to(2.0).unwrap();
    assert!((integrator.state()[1] - (-3.0_f64).exp()).abs() < 1e-6);
}

#[test]
fn a_start_at_a_late_time_may_be_faster_than_the_clock() {
    // The clock's roundings are 2.4e-7 s apart.
    let (start, end) = (1.7e9, 1.7e9 + 1.0 / 4096.0);
    for method in adaptive() {
        let spring = from_array_fn(|_, &[x, v]| [v, -1e12 * x]);
        let solution = Solver::new(method)
            .solve(spring, start..end, &[1.0, 0.0])
            .unwrap();
        assert!(
            (solution.last().1[0] - (1e6_f64 / 4096.0).cos()).abs() < 1e-5,
            "{method}"
        );
    }
    let relaxing = from_array_fn(|_, &[x]| [-1e10 * (x - 2.0)]);
    let solution = Solver::new(Method::Radau5)
        .solve(relaxing, start..start + 9.0, &[1.0])
        .unwrap();
    assert!((solution.last().1[0] - 2.0).abs() < 1e-9 && solution.stats().steps < 2000);
}

#[test]
fn a_very_long_span_is_solved_or_refused_for_its_true_cause() {
    let damped = solve(Method::Radau5, 1e25, [1.0, 0.0], |_, &[x, v]| {
        [v, -10.0 * x - v]
    });
    assert!(damped.last().1[0].abs() < 1e-250);
    for (damping, cause) in [(0.0, ErrorKind::TooLong), (1.0, ErrorKind::Stiff)] {
        let spring = from_array_fn(|_, &[x, v]| [v, -0.1 * x - damping * v]);
        let solver = Solver::new(Method::Dop853).dense(false);
        assert_eq!(
            solver
                .solve(spring, 0.0..1e25, &[1.0, 0.0])
                .unwrap_err()
                .kind(),
            cause
        );
    }
}

#[test]
fn an_endless_span_that_nothing_stops_is_given_up() {
    let solve = |event: Event| {
        let still = hooke_ode::from_fn(|_, _, out| out.fill(0.0));
        let solver = Solver::new(Method::Euler).dt(1.0).event(event);
        solver
            .solve(still, 0.0..f64::INFINITY, &[1.0; 1000])
            .unwrap_err()
            .kind()
    };
    assert!(matches!(
        solve(Event::new(|_, y| y[0])),
        ErrorKind::Invalid(_)
    ));
    assert_eq!(
        solve(Event::new(|_, y| y[0]).stop()),
        ErrorKind::NeverStopped
    );
}

#[test]
fn every_method_is_parsed_from_its_name() {
    assert_eq!("XPBD".parse(), Ok(Method::Xpbd));
    assert_eq!("pbd".parse(), Ok(Method::Pbd));
}
