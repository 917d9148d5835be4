//! Systems made from closures.

use std::cell::{Cell, RefCell};

use crate::error_kind::BoxedError;
use crate::{Jacobian, SecondOrder, System};

/// A system from a closure `|t, y, out|` that writes y′ to `out`.
pub fn from_fn(derivative: impl FnMut(f64, &[f64], &mut [f64])) -> impl System {
    struct Slices<F>(RefCell<F>);

    impl<F: FnMut(f64, &[f64], &mut [f64])> System for Slices<F> {
        fn derivative(&self, t: f64, y: &[f64], out: &mut [f64]) {
            self.0.borrow_mut()(t, y, out);
        }
    }

    Slices(RefCell::new(derivative))
}

/// A system of fixed size from a closure `|t, y|` that returns y′. It is the fastest form for small
/// systems.
pub fn from_array_fn<const N: usize>(
    derivative: impl FnMut(f64, &[f64; N]) -> [f64; N],
) -> impl System {
    struct Arrays<F, const N: usize>(RefCell<F>);

    impl<F: FnMut(f64, &[f64; N]) -> [f64; N], const N: usize> System for Arrays<F, N> {
        #[inline(always)]
        fn derivative(&self, t: f64, y: &[f64], out: &mut [f64]) {
            let y = y.try_into().expect("the state has the system's dimension");
            out.copy_from_slice(&self.0.borrow_mut()(t, y));
        }

        #[inline(always)]
        fn dimension(&self) -> Option<usize> {
            Some(N)
        }
    }

    Arrays(RefCell::new(derivative))
}

/// Like [`from_fn`], for a closure that can fail.
///
/// Its first error ends the solving, and comes back as the [`source`](std::error::Error::source) of
/// an [`ErrorKind::Derivative`](crate::ErrorKind::Derivative). The closure is not called again.
pub fn try_from_fn<E: Into<Box<dyn std::error::Error + Send + Sync>>>(
    derivative: impl FnMut(f64, &[f64], &mut [f64]) -> Result<(), E>,
) -> impl System {
    struct Fallible<F> {
        derivative: RefCell<F>,
        failed: Cell<bool>,
        error: Cell<Option<BoxedError>>,
    }

    impl<E: Into<BoxedError>, F: FnMut(f64, &[f64], &mut [f64]) -> Result<(), E>> System
        for Fallible<F>
    {
        fn derivative(&self, t: f64, y: &[f64], out: &mut [f64]) {
            if !self.failed.get()
                && let Err(error) = self.derivative.borrow_mut()(t, y, out)
            {
                self.failed.set(true);
                self.error.set(Some(error.into()));
            }
            // Every method gives up on NaN, so none needs a second way to fail.
            if self.failed.get() {
                out.fill(f64::NAN);
            }
        }

        fn take_error(&self) -> Option<BoxedError> {
            self.error.take()
        }
    }

    Fallible {
        derivative: RefCell::new(derivative),
        failed: Cell::new(false),
        error: Cell::new(None),
    }
}

/// A second-order system from a closure `|t, q, v, out|` that writes the acceleration to `out`.
pub fn from_acceleration(
    acceleration: impl FnMut(f64, &[f64], &[f64], &mut [f64]),
) -> impl SecondOrder {
    struct Accelerations<F>(RefCell<F>);

    impl<F: FnMut(f64, &[f64], &[f64], &mut [f64])> SecondOrder for Accelerations<F> {
        fn acceleration(&self, t: f64, q: &[f64], v: &[f64], out: &mut [f64]) {
            self.0.borrow_mut()(t, q, v, out);
        }
    }

    Accelerations(RefCell::new(acceleration))
}

/// Gives a system the Jacobian ∂f/∂y of its first-order form, from a closure `|t, y, out|`.
///
/// ```
/// use hooke_ode::{Method, Solver, from_array_fn, with_jacobian};
///
/// let stiff = from_array_fn(|t: f64, &[y]| [-1e6 * (y - t.cos()) - t.sin()]);
/// let stiff = with_jacobian(stiff, |_t, _y, out| out.add(0, 0, -1e6));
/// let solution = Solver::new(Method::Radau5).solve(stiff, 0.0..3.0, &[1.0])?;
/// assert!((solution.last().1[0] - 3.0_f64.cos()).abs() < 1e-8);
/// # Ok::<(), hooke_ode::Error>(())
/// ```
pub fn with_jacobian(
    system: impl System,
    jacobian: impl FnMut(f64, &[f64], &mut Jacobian),
) -> impl System {
    struct WithJacobian<S, J>(S, RefCell<J>);

    impl<S: System, J: FnMut(f64, &[f64], &mut Jacobian)> System for WithJacobian<S, J> {
        #[inline(always)]
        fn derivative(&self, t: f64, y: &[f64], out: &mut [f64]) {
            self.0.derivative(t, y, out);
        }

        #[inline(always)]
        fn dimension(&self) -> Option<usize> {
            self.0.dimension()
        }

        fn jacobian(&self, t: f64, y: &[f64], out: &mut Jacobian) -> bool {
            self.1.borrow_mut()(t, y, out);
            true
        }

        fn take_error(&self) -> Option<BoxedError> {
            self.0.take_error()
        }
    }

    WithJacobian(system, RefCell::new(jacobian))
}
