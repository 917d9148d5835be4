//! The ways to call the library, and the ways that solving can fail.

use std::cell::Cell;
use std::error::Error as _;

use hooke_ode::{
    ErrorKind, Method, SecondOrder, Solver, Verdict, audit, from_acceleration, from_array_fn,
    from_fn, try_from_fn,
};

fn pendulum() -> impl SecondOrder {
    from_acceleration(|t, q, v, out| out[0] = -q[0].sin() - 0.1 * v[0] + t.cos())
}

fn adaptive() -> impl Iterator<Item = Method> {
    Method::ALL
        .iter()
        .copied()
        .filter(|method| method.is_adaptive())
}

#[test]
fn stepping_sampling_and_solving_give_the_same_bits() {
    for &method in Method::ALL {
        let solver = || Solver::new(method).dt(0.07).rtol(1e-6);
        let whole = solver().solve(pendulum(), 0.0..3.0, &[1.0, 0.0]).unwrap();
        let mut stepped = solver().start(pendulum(), 0.0..3.0, &[1.0, 0.0]).unwrap();
        for row in whole.iter().skip(1) {
            assert!(stepped.step().unwrap());
            assert_eq!((stepped.time(), stepped.state()), row, "{method}");
        }
        assert!(!stepped.step().unwrap());
        let times = [0.0, 0.01, 0.02, 1.234, 3.0];
        let sampled = solver()
            .output_at(times)
            .solve(pendulum(), 0.0..3.0, &[1.0, 0.0])
            .unwrap();
        let mut hopped = solver().start(pendulum(), 0.0..3.0, &[1.0, 0.0]).unwrap();
        assert_eq!(sampled.times(), times);
        for (t, y) in sampled.iter() {
            hopped.advance_to(t).unwrap();
            assert_eq!(
                (y, y),
                (&whole.at(t).unwrap()[..], hopped.state()),
                "{method} at {t}"
            );
        }
        assert_eq!(
            (sampled.stats(), hopped.stats()),
            (whole.stats(), whole.stats()),
            "{method}"
        );
        assert!(whole.at(3.1).is_none() && whole.at(-0.1).is_none());
    }
}

#[test]
fn slices_and_arrays_give_the_same_bits_and_every_evaluation_is_counted() {
    for &method in Method::ALL
        .iter()
        .filter(|method| !method.needs_second_order())
    {
        let solver = || Solver::new(method).dt(0.01).dense(false);
        let mut calls = 0;
        let slices = from_fn(|_, y, out| {
            calls += 1;
            out.copy_from_slice(&[
                10.0 * (y[1] - y[0]),
                y[0] * (28.0 - y[2]) - y[1],
                y[0] * y[1] - y[2],
            ]);
        });
        let arrays = from_array_fn(|_, &[x, y, z]| [10.0 * (y - x), x * (28.0 - z) - y, x * y - z]);
        let solution = solver().solve(slices, 0.0..1.0, &[1.0; 3]).unwrap();
        assert_eq!(
            solution.last(),
            solver().solve(arrays, 0.0..1.0, &[1.0; 3]).unwrap().last(),
            "{method}"
        );
        assert_eq!(solution.stats().evaluations, calls, "{method}");
    }
}

#[test]
fn fixed_steps_land_on_the_end_without_a_sliver() {
    for (span, dt, steps) in [
        (0.0..0.3, 0.1, 3),
        (0.0..0.35, 0.1, 4),
        (1e6..1e6 + 0.7, 0.1, 7),
        (1.0..0.0, 0.333_333_333_333, 3),
    ] {
        let solution = Solver::new(Method::Euler)
            .dt(dt)
            .solve(pendulum(), span.clone(), &[1.0, 0.0])
            .unwrap();
        assert_eq!(
            (solution.last().0, solution.stats().steps),
            (span.end, steps)
        );
    }
}

#[test]
fn nothing_is_evaluated_past_the_end() {
    for &method in Method::ALL
        .iter()
        .filter(|method| !method.needs_second_order())
    {
        let latest = Cell::new(0.0_f64);
        let system = from_array_fn(|t, &[y]| {
            latest.set(latest.get().max(t));
            [2.0 * y]
        });
        Solver::new(method)
            .dt(3e-5)
            .solve(system, 0.0..1e-4, &[1.0])
            .unwrap();
        assert!(latest.get() <= 1e-4, "{method}");
    }
}

#[test]
fn a_trial_step_outside_the_domain_is_taken_again_smaller() {
    for method in adaptive() {
        let decay = from_array_fn(|_, &[y]: &[f64; 1]| [-y.sqrt().powi(2)]);
        let solution = Solver::new(method)
            .rtol(1e-3)
            .atol(1e-6)
            .solve(decay, 0.0..40.0, &[1.0])
            .unwrap();
        assert!(
            solution.stats().rejected > 0 && solution.last().1[0] < 1e-6,
            "{method}"
        );
    }
}

#[test]
fn a_singularity_is_an_error_that_keeps_the_part_that_was_solved() {
    for method in adaptive() {
        let error = Solver::new(method)
            .rtol(1e-7)
            .solve(from_array_fn(|_, &[y]| [y * y]), 0.0..2.0, &[1.0])
            .unwrap_err();
        assert_eq!(error.kind(), ErrorKind::StepVanished, "{method}");
        assert!((error.time() - 1.0).abs() < 1e-5, "{method}: {error}");
        assert!(
            (error.solved().unwrap().at(0.5).unwrap()[0] - 2.0).abs() < 1e-5,
            "{method}"
        );
    }
}

#[test]
fn endless_chatter_is_an_error() {
    for method in adaptive() {
        let relay = from_array_fn(|_, &[y]: &[f64; 1]| [-y.signum()]);
        let error = Solver::new(method)
            .dense(false)
            .solve(relay, 0.0..3.0, &[1.0])
            .unwrap_err();
        assert!((error.time() - 1.0).abs() < 1e-3, "{method}: {error}");
    }
}

#[test]
fn a_failing_derivative_ends_the_solving_with_its_own_error() {
    for &method in Method::ALL
        .iter()
        .filter(|method| !method.needs_second_order())
    {
        let system = try_from_fn(|t, y, out| {
            out[0] = -y[0];
            if t > 1.0 {
                Err("the table ends at 1")
            } else {
                Ok(())
            }
        });
        let error = Solver::new(method)
            .dt(0.01)
            .solve(system, 0.0..2.0, &[1.0])
            .unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Derivative, "{method}");
        assert_eq!(error.source().unwrap().to_string(), "the table ends at 1");
        assert!(
            (error.solved().unwrap().at(0.5).unwrap()[0] - (-0.5_f64).exp()).abs() < 1e-2,
            "{method}"
        );
    }
}

#[test]
fn an_edit_starts_the_method_afresh() {
    for &method in Method::ALL {
        let solver = || Solver::new(method).dt(0.07);
        let mut edited = solver().start(pendulum(), 0.0..2.0, &[1.0, 0.0]).unwrap();
        edited.advance_to(1.0).unwrap();
        edited.edit(|_, y| y.copy_from_slice(&[0.0, 2.0]));
        edited.advance_to(2.0).unwrap();
        assert_eq!(
            edited.state(),
            solver()
                .solve(pendulum(), 1.0..2.0, &[0.0, 2.0])
                .unwrap()
                .last()
                .1,
            "{method}"
        );
    }
}

#[test]
fn bad_settings_are_refused_by_name() {
    let refusal = |solver: Solver, start: &[f64]| {
        solver
            .solve(from_array_fn(|_, &[x, v]| [v, -x]), 0.0..1.0, start)
            .unwrap_err()
            .to_string()
    };
    assert!(refusal(Solver::new(Method::Rk4), &[1.0, 0.0]).contains("`dt`"));
    assert!(refusal(Solver::new(Method::Verlet).dt(0.1), &[1.0, 0.0]).contains("SecondOrder"));
    assert!(refusal(Solver::new(Method::Bs3), &[1.0]).contains("dimension"));
    assert!(refusal(Solver::new(Method::Bs3), &[1.0, f64::NAN]).contains("finite"));
    assert!(refusal(Solver::new(Method::Bs3).atol_each(&[1e-6; 3]), &[1.0, 0.0]).contains("atol"));
    assert!(refusal(Solver::new(Method::Bs3).output_at([0.5, 0.2]), &[1.0, 0.0]).contains("order"));
    assert_eq!(" DoPri5".parse(), Ok(Method::Dopri5));
    assert!(
        "rk5"
            .parse::<Method>()
            .unwrap_err()
            .to_string()
            .contains("rk4")
    );
}

#[test]
fn stale_midpoint_is_euler() {
    let [stale, euler] = [Method::MidpointStale, Method::Euler].map(|method| {
        Solver::new(method)
            .dt(0.1)
            .solve(pendulum(), 0.0..5.0, &[1.0, 0.0])
            .unwrap()
    });
    assert_eq!(stale.last(), euler.last());
    assert_eq!(stale.stats().evaluations, 2 * euler.stats().evaluations);
}

#[test]
fn the_audit_tells_each_fault() {
    let y = [1.0, 0.0];
    assert_eq!(audit(&pendulum(), 0.0, &y), Verdict::Pure);
    assert_eq!(
        audit(&from_array_fn(|_, _| [0.0, -1.0]), 0.0, &y),
        Verdict::IgnoresState
    );
    assert_eq!(
        audit(&from_fn(|_, y, out| out[0] = y[0] + y[1]), 0.0, &y),
        Verdict::Unwritten(vec![1])
    );
    let mut last_x = 0.0;
    let lagging = from_array_fn(|_, &[x, v]| [v, -std::mem::replace(&mut last_x, x)]);
    assert_eq!(audit(&lagging, 0.0, &y), Verdict::HiddenState);
}

#[test]
fn the_first_step_can_be_chosen() {
    let decay = || hooke_ode::from_array_fn(|_, &[y]| [-y]);
    for method in [Method::Dopri5, Method::Radau5, Method::Bdf] {
        let solver = Solver::new(method).first_step(1e-9);
        let solution = solver.solve(decay(), 0.0..1.0, &[1.0]).unwrap();
        assert_eq!(solution.times()[1], 1e-9, "{method}");
    }
    let solver = Solver::new(Method::Dopri5).first_step(0.0);
    let error = solver.solve(decay(), 0.0..1.0, &[1.0]).unwrap_err();
    assert!(error.to_string().contains("first_step"), "{error}");
}
