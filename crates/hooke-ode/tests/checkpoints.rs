//! An integrator goes on from a checkpoint, and refuses one that is damaged or not its own.

use hooke_ode::{
    Checkpoint, CheckpointError, Integrator, Method, Resumable, Solver, System, from_array_fn,
};

fn pendulum(method: Method, angle: f64) -> Integrator<'static, impl System> {
    let system = from_array_fn(|_, &[x, v]: &[f64; 2]| [v, -x.sin()]);
    let solver = Solver::new(method);
    solver.start(system, 0.0..10.0, &[angle, 0.0]).unwrap()
}

fn halfway(method: Method) -> Checkpoint {
    let (mut integrator, mut checkpoint) = (pendulum(method, 1.0), Checkpoint::default());
    integrator.advance_to(5.0).unwrap();
    integrator.save_to(&mut checkpoint);
    checkpoint
}

#[test]
fn it_goes_on_to_the_same_bits() {
    for method in [Method::Dop853, Method::Radau5, Method::Bdf] {
        let (mut whole, mut resumed) = (pendulum(method, 1.0), pendulum(method, 1.0));
        let checkpoint = Checkpoint::from_bytes(&halfway(method).to_bytes()).unwrap();
        resumed.resume_from(&checkpoint).unwrap();
        assert_eq!(resumed.time(), 5.0);
        whole.advance_to(10.0).unwrap();
        resumed.advance_to(10.0).unwrap();
        assert_eq!(resumed.state(), whole.state(), "{method}");
    }
}

#[test]
fn one_of_other_work_is_refused_with_what_differs() {
    let checkpoint = halfway(Method::Dop853);
    for (method, angle, cause) in [
        (Method::Dopri5, 1.0, "the method differs"),
        (Method::Dop853, 2.0, "the start differs"),
    ] {
        let mut other = pendulum(method, angle);
        let error = other.resume_from(&checkpoint).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
        assert_eq!((other.time(), other.state()), (0.0, &[angle, 0.0][..]));
    }
}

#[test]
fn any_cut_or_changed_byte_is_noticed() {
    let bytes = halfway(Method::Dop853).to_bytes();
    for place in 0..bytes.len() {
        let mut changed = bytes.clone();
        changed[place] ^= 0x10;
        assert!(Checkpoint::from_bytes(&changed).is_err(), "{place}");
        assert!(matches!(
            Checkpoint::from_bytes(&bytes[..place]),
            Err(CheckpointError::Damaged | CheckpointError::NotACheckpoint)
        ));
    }
}
