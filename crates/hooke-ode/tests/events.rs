//! Events under every method.

use std::f64::consts::PI;

use hooke_ode::{
    ErrorKind, Event, Method, SecondOrder, Solution, Solver, from_acceleration, from_array_fn,
};

fn oscillator() -> impl SecondOrder {
    from_acceleration(|_, q, _, out| out[0] = -q[0])
}

fn falling() -> impl SecondOrder {
    from_acceleration(|_, _, _, out| out[0] = -10.0)
}

#[track_caller]
fn assert_times(solution: &Solution, expected: &[f64], tolerance: f64) {
    let times: Vec<f64> = solution.events().iter().map(|firing| firing.time).collect();
    let agree = times.len() == expected.len()
        && times
            .iter()
            .zip(expected)
            .all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(agree, "{times:?}, not {expected:?}");
}

#[test]
fn every_method_locates_events_in_their_direction_without_changing_the_motion() {
    for &method in Method::ALL {
        let solver = || Solver::new(method).dt(0.002);
        let quiet = solver().solve(oscillator(), 0.0..9.0, &[1.0, 0.0]).unwrap();
        let watch = |event| {
            solver()
                .event(event)
                .solve(oscillator(), 0.0..9.0, &[1.0, 0.0])
                .unwrap()
        };
        let tolerance = 10.0 * 0.002_f64.powi(method.order().min(3) as i32);
        let crossing = || Event::new(|_, y| y[0]);
        assert_times(
            &watch(crossing()),
            &[0.5 * PI, 1.5 * PI, 2.5 * PI],
            tolerance,
        );
        assert_times(&watch(crossing().rising()), &[1.5 * PI], tolerance);
        let solution = watch(crossing().falling());
        assert_times(&solution, &[0.5 * PI, 2.5 * PI], tolerance);
        assert!(solution.events()[1].state[0].abs() < 1e-14, "{method}");
        assert_eq!(
            (solution.last(), solution.stats()),
            (quiet.last(), quiet.stats()),
            "{method}"
        );
    }
}

#[test]
fn many_crossings_inside_one_step_are_all_found() {
    let clock = || from_array_fn(|_, &[_]| [1.0]);
    let solver = |event| Solver::new(Method::Euler).dt(10.0).event(event);
    let solution = solver(Event::new(|_, y| (10.0 * y[0]).sin()))
        .solve(clock(), 0.0..10.0, &[0.0])
        .unwrap();
    assert_times(
        &solution,
        &(1..=31)
            .map(|k| f64::from(k) * PI / 10.0)
            .collect::<Vec<_>>(),
        1e-13,
    );
    let graze = Event::new(|t: f64, _| (t - 7.0).powi(2) - 1e-8);
    assert_times(
        &solver(graze).solve(clock(), 0.0..10.0, &[0.0]).unwrap(),
        &[7.0 - 1e-4, 7.0 + 1e-4],
        1e-10,
    );
}

#[test]
fn a_zero_on_a_steps_boundary_fires_once_and_one_at_the_start_never() {
    let solver = Solver::new(Method::Rk4)
        .dt(0.25)
        .event(Event::new(|t, _| t * (t - 0.5) * (t - 1.0)));
    assert_times(
        &solver.solve(oscillator(), 0.0..1.0, &[1.0, 0.0]).unwrap(),
        &[0.5, 1.0],
        0.0,
    );
}

#[test]
fn events_that_fire_together_are_all_reported() {
    let solver = Solver::new(Method::Tsit5)
        .event(Event::new(|_, y| y[0]).stop())
        .event(Event::new(|_, y| -2.0 * y[0]));
    let solution = solver
        .solve(oscillator(), 0.0..f64::INFINITY, &[1.0, 0.0])
        .unwrap();
    assert_times(&solution, &[PI / 2.0; 2], 1e-8);
    assert!(solution.is_stopped() && solution.last().0 == solution.events()[0].time);
}

#[test]
fn direction_follows_the_solving_when_time_runs_backward() {
    let solver = Solver::new(Method::Dop853).event(Event::new(|_, y| y[0]).falling());
    assert_times(
        &solver.solve(oscillator(), 0.0..-6.0, &[1.0, 0.0]).unwrap(),
        &[-PI / 2.0],
        1e-8,
    );
}

#[test]
fn a_ball_bounces_until_its_bounces_pile_up() {
    for &method in Method::ALL.iter().filter(|method| method.order() > 1) {
        for is_one_way in [true, false] {
            let solve = |end| {
                let bounce = Event::new(|_, y| y[0]).set(|_, y| y[1] *= -0.5);
                let bounce = if is_one_way { bounce.falling() } else { bounce };
                Solver::new(method)
                    .dt(0.3)
                    .event(bounce)
                    .solve(falling(), 0.0..end, &[5.0, 0.0])
            };
            let solution = solve(2.8).unwrap();
            assert_times(&solution, &[1.0, 2.0, 2.5, 2.75], 1e-9);
            assert!(
                (solution.at(1.5).unwrap()[0] - 1.25).abs() < 1e-9,
                "{method}"
            );
            let error = solve(4.0).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::EventsPileUp(0), "{method}");
            assert!((error.time() - 3.0).abs() < 1e-3, "{method}: {error}");
        }
    }
}

#[test]
fn a_condition_or_a_change_that_is_not_a_number_is_an_error() {
    for event in [
        Event::new(|_, y| y[0].sqrt() + 1.0),
        Event::new(|_, y| y[0]).set(|_, y| y[1] = f64::NAN),
    ] {
        let error = Solver::new(Method::Dopri5)
            .event(event)
            .solve(oscillator(), 0.0..3.0, &[1.0, 0.0])
            .unwrap_err();
        assert_eq!(error.kind(), ErrorKind::EventNotANumber(0));
    }
}

#[test]
fn bounces_shorter_than_a_first_order_step_pile_up_and_do_not_fall_through() {
    let bounce = Event::new(|_, y| y[0]).falling().set(|_, y| y[1] *= -0.8);
    let error = Solver::new(Method::SymplecticEuler)
        .dt(0.01)
        .event(bounce)
        .solve(falling(), 0.0..10.0, &[1.0, 0.0])
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::EventsPileUp(0));
}

#[test]
fn a_crossing_just_before_a_condition_stops_being_a_number_is_found() {
    let solver = Solver::new(Method::Dopri5).event(Event::new(|t: f64, _| (1.0 - t).sqrt() - 0.5));
    let error = solver.solve(falling(), 0.0..3.0, &[1.0, 0.0]).unwrap_err();
    assert_times(error.solved().unwrap(), &[0.75], 1e-12);
    assert!((error.time() - 1.0).abs() < 1e-9);
}
