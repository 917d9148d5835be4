//! Every name that the released reference and manual show, with its type. Add to this file, and
//! change nothing in it.

use std::fmt::{Debug, Display};
use std::hash::Hash;

use hooke_ode::{
    Drag, Error, ErrorKind, Event, Firing, Integrator, Jacobian, Method, SecondOrder, Solution,
    Solver, Stats, System, UnknownMethod, Verdict, audit, from_acceleration, from_array_fn,
    from_fn, try_from_fn, with_jacobian,
};

const _: () = {
    const fn shared<T: Clone + Debug + Send + Sync + 'static>() {}
    const fn value<T: Copy + Debug + PartialEq + Send + Sync + 'static>() {}
    const fn error<T: std::error::Error + Send + Sync + 'static>() {}
    const fn comparable<T: Eq>() {}
    const fn equatable<T: PartialEq>() {}
    const fn default<T: Default + Debug + Send + Sync>() {}
    const fn named<T: Display>() {}
    const fn hashed<T: Hash>() {}
    shared::<(Solution, Firing, Verdict, UnknownMethod)>();
    value::<(Method, Stats, Drag, ErrorKind)>();
    error::<Error>();
    error::<ErrorKind>();
    error::<UnknownMethod>();
    comparable::<(Method, Stats, Drag, Verdict, UnknownMethod)>();
    equatable::<Firing>();
    default::<(Stats, Jacobian)>();
    named::<Method>();
    named::<Verdict>();
    hashed::<Method>();
};

struct Decay(f64);

impl System for Decay {
    fn derivative(&self, _t: f64, y: &[f64], out: &mut [f64]) {
        out[0] = -self.0 * y[0];
    }

    fn dimension(&self) -> Option<usize> {
        Some(1)
    }

    fn jacobian(&self, _t: f64, _y: &[f64], out: &mut Jacobian) -> bool {
        out.add(0_usize, 0_usize, -self.0);
        true
    }
}

struct Spring;

impl SecondOrder for Spring {
    fn acceleration(&self, _t: f64, q: &[f64], _v: &[f64], out: &mut [f64]) {
        out[0] = -q[0];
    }

    fn coordinates(&self) -> Option<usize> {
        Some(1)
    }

    fn drag(&self, _rates: &mut [f64]) -> Drag {
        Drag::Linear
    }

    fn acceleration_jacobian(&self, _t: f64, _q: &[f64], _v: &[f64], out: &mut Jacobian) -> bool {
        out.add(0, 0, -1.0);
        true
    }
}

#[test]
fn methods() {
    use Method::*;
    let (all, every): (&'static [Method], &'static [Method]) =
        (Method::ALL, Method::WITH_LINK_METHODS);
    let fixed = [
        Euler,
        Midpoint,
        Heun,
        Rk4,
        MidpointStale,
        ImplicitEuler,
        ImplicitMidpoint,
    ];
    let geometric = [SymplecticEuler, Verlet, Leapfrog, PositionVerlet, Yoshida4];
    let adaptive = [Radau5, Bs3, Rkf45, CashKarp, Dopri5, Tsit5, Dop853];
    assert!(
        fixed
            .iter()
            .all(|method| all.contains(method) && !method.is_adaptive())
    );
    assert!(
        geometric
            .iter()
            .all(|method| method.is_symplectic() && method.needs_second_order())
    );
    assert!(adaptive.iter().all(|method| method.is_adaptive()) && Radau5.is_implicit());
    assert!(
        [Pbd, Xpbd]
            .iter()
            .all(|method| every.contains(method) && method.needs_links())
    );
    let (name, summary, order): (&'static str, &'static str, u32) =
        (Rk4.name(), Rk4.summary(), Rk4.order());
    assert!(name.parse() == Ok::<_, UnknownMethod>(Rk4) && !summary.is_empty() && order == 4);
    assert!(Verlet.growth(Verlet.stability_limit(1.0, 0.0) * 1.1, 1.0, 0.0) > 1.0);
}

#[test]
fn systems() {
    let end = |solution: Result<Solution, Error>| solution.unwrap().last().1[0];
    let solver = || Solver::new(Method::Radau5);
    let mut calls = 0;
    let counted = from_fn(|_t, y, out| (calls, out[0]) = (calls + 1, -y[0]));
    let arrays = with_jacobian(from_array_fn(|_t, &[y]| [-y]), |_t, _y, out| {
        out.add(0, 0, -1.0)
    });
    let ends = [
        end(solver().solve(Decay(1.0), 0.0..1.0, &[1.0])),
        end(solver().solve(counted, 0.0..1.0, &[1.0])),
        end(solver().solve(arrays, 0.0..1.0, &[1.0])),
        end(solver().solve(
            from_acceleration(|_t, q, _v, out| out[0] = q[0]),
            0.0..1.0,
            &[1.0, -1.0],
        )),
    ];
    assert!(ends.iter().all(|end| (end - (-1.0_f64).exp()).abs() < 1e-8) && calls > 0);
    let objects: (&dyn System, &dyn SecondOrder) = (&Spring, &Spring);
    assert!(objects.0.dimension() == Some(2) && objects.1.drag(&mut [0.0]) != Drag::General);
    let faults = [
        Verdict::HiddenState,
        Verdict::IgnoresState,
        Verdict::Unwritten(vec![0]),
        Verdict::IgnoresComponents(vec![0]),
    ];
    let verdict = audit(&Spring, 0.0, &[1.0, 0.0]);
    assert!(verdict == Verdict::Pure && !faults.contains(&verdict));
}

#[test]
fn solutions() -> Result<(), Error> {
    let mut changes = 0;
    let solver: Solver<'_> = Solver::new(Method::Tsit5)
        .dt(0.1)
        .rtol(1e-10)
        .atol(1e-9)
        .atol_each(&[1e-12; 2]);
    let events: [Event<'_>; 2] = [
        Event::new(|_t, y| y[0])
            .falling()
            .set(|_t, _y| changes += 1),
        Event::new(|_t, y| y[0]).rising().stop(),
    ];
    let solver = events.into_iter().fold(
        solver.max_step(1.0).dense(true).output_at([1.0, 2.0]),
        Solver::event,
    );
    let solution: Solution = solver.solve(Spring, 0.0..9.0, &[1.0, 0.0])?;
    let (times, rows): (&[f64], Vec<(f64, &[f64])>) =
        (solution.times(), solution.iter().rev().collect());
    assert_eq!(
        (times, solution.iter().len(), solution.at(2.0)),
        (&[1.0, 2.0][..], 2, Some(rows[0].1.to_vec()))
    );
    let Firing {
        event, time, state, ..
    } = solution.events()[1].clone();
    assert_eq!((event, solution.last()), (1_usize, (time, &state[..])));
    let Stats {
        steps,
        rejected,
        evaluations,
        stiff,
        ..
    } = solution.stats();
    assert!(
        solution.is_stopped() && changes == 1 && evaluations > steps + rejected + 1_u64 && !stiff
    );
    Ok(())
}

#[test]
fn integrators() -> Result<(), Error> {
    let mut integrator: Integrator<'_, Decay> =
        Solver::new(Method::Rk4)
            .dt(0.5)
            .start(Decay(0.0), 0.0..2.0, &[1.0])?;
    assert!(integrator.step()?);
    integrator.edit(|system: &mut Decay, state: &mut [f64]| (system.0, state[0]) = (1.0, 0.0));
    integrator.advance_to(1.5)?;
    assert_eq!(
        (integrator.time(), integrator.state(), integrator.system().0),
        (1.5, &[0.0][..], 1.0)
    );
    assert_eq!(
        (integrator.take_events(), integrator.is_stopped()),
        (Vec::<Firing>::new(), false)
    );
    assert_eq!(integrator.stats().steps, 3);
    Ok(())
}

#[test]
fn errors() {
    use ErrorKind::*;
    let failing = try_from_fn(|t, _y, out| (t < 1.0).then(|| out.fill(0.0)).ok_or("too late"));
    let error: Error = Solver::new(Method::Euler)
        .dt(0.5)
        .solve(failing, 0.0..2.0, &[1.0])
        .unwrap_err();
    let others = [
        Diverged,
        OutsideDomain,
        StepVanished,
        StepStaysTiny,
        Stiff,
        NoConvergence,
    ];
    let with_values = [Invalid(""), EventsPileUp(0_usize), EventNotANumber(0_usize)];
    assert!(
        error.kind() == Derivative
            && !others
                .iter()
                .chain(&with_values)
                .any(|kind| *kind == Derivative)
    );
    assert_eq!(
        error.solved().map(|solved: &Solution| solved.last().0),
        Some(error.time())
    );
    assert!(
        error
            .into_solved()
            .is_some_and(|solved: Solution| solved.times().len() == 3)
    );
}
