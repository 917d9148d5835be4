//! What an integrator needs to know about the equations.

use crate::error_kind::BoxedError;
use crate::expandable::Expandable;
use crate::formula::{Drag, Trial};
use crate::{ErrorKind, Jacobian, Sparsity};

/// A first-order system, y′ = f(t, y).
///
/// The derivative must depend on the time and state passed in, and on nothing that changes as the
/// system is stepped: methods ask for it at trial states. [`audit`](crate::audit) checks that.
pub trait System {
    /// Writes f(t, y) to `out`. An adaptive method answers a NaN with a smaller step.
    fn derivative(&self, t: f64, y: &[f64], out: &mut [f64]);

    /// The length of the state, if it is fixed. A constant here lets the compiler unroll the
    /// stepping.
    fn dimension(&self) -> Option<usize> {
        None
    }

    /// Adds the non-zero entries of ∂f/∂y to `out` and returns true. Without it the implicit
    /// methods take finite differences, at one evaluation for each component.
    fn jacobian(&self, _t: f64, _y: &[f64], _out: &mut Jacobian) -> bool {
        false
    }

    /// Where ∂f/∂y may be non-zero. Finite differences then move many components at once.
    fn sparsity(&self) -> Option<&Sparsity> {
        None
    }

    /// Whether its own Jacobian costs little beside factorising it.
    #[doc(hidden)]
    fn has_cheap_jacobian(&self) -> bool {
        true
    }

    /// The derivatives at several states of this length, which lie one after another.
    #[doc(hidden)]
    fn derivatives(&self, t: f64, dimension: usize, states: &[f64], out: &mut [f64]) {
        for (y, out) in states.chunks(dimension).zip(out.chunks_mut(dimension)) {
            self.derivative(t, y, out);
        }
    }

    #[doc(hidden)]
    fn as_second_order(&self) -> Option<&dyn SecondOrder> {
        None
    }

    #[doc(hidden)]
    fn as_expandable(&self) -> Option<&dyn Expandable> {
        None
    }

    /// Why a fallible derivative has started to write NaN.
    #[doc(hidden)]
    fn take_error(&self) -> Option<BoxedError> {
        None
    }

    /// Brings the end of a step back onto its constraints.
    #[doc(hidden)]
    fn return_to_constraints(&self, _t: f64, _y: &mut [f64]) -> Result<(), ErrorKind> {
        Ok(())
    }
}

/// A second-order system, q″ = a(t, q, v), which the geometric methods need.
///
/// Each is a [`System`] too. Its state is all the positions, then all the velocities.
pub trait SecondOrder {
    /// Writes a(t, q, v) to `out`.
    fn acceleration(&self, t: f64, q: &[f64], v: &[f64], out: &mut [f64]);

    /// The number of positions, if it is fixed.
    fn coordinates(&self) -> Option<usize> {
        None
    }

    /// Says how the acceleration depends on velocity, and writes each coordinate's constant drag
    /// rate (−∂aᵢ/∂vᵢ, in 1/time) to `rates`, which starts as zeros.
    ///
    /// The geometric methods stay symmetric by solving for the velocity at which a kick ends. They
    /// iterate for it unless told here that it is not needed.
    fn drag(&self, _rates: &mut [f64]) -> Drag {
        Drag::General
    }

    /// Adds the non-zero entries of ∂a/∂(q, v) to `out` and returns true. Rows count accelerations;
    /// columns count positions, then velocities.
    fn acceleration_jacobian(&self, _t: f64, _q: &[f64], _v: &[f64], _out: &mut Jacobian) -> bool {
        false
    }

    /// Takes the trial itself, in code compiled for the processor, and returns true.
    #[doc(hidden)]
    fn take_stages(&self, _trial: Trial) -> bool {
        false
    }

    #[doc(hidden)]
    fn expandable(&self) -> Option<&dyn Expandable> {
        None
    }

    /// As [`System::return_to_constraints`].
    #[doc(hidden)]
    fn return_both_to_constraints(&self, _t: f64, _y: &mut [f64]) -> Result<(), ErrorKind> {
        Ok(())
    }

    /// For each component, if it is known, the error that constraints pass on to it, at this
    /// `rtol`.
    #[doc(hidden)]
    fn noise(&self, _y: &[f64], _rtol: f64) -> Vec<f64> {
        Vec::new()
    }

    /// After a return to its constraints, gives each one's index with a number that falls in
    /// proportion to the distance from a position where it is singular.
    #[doc(hidden)]
    fn visit_independence(&self, _visit: &mut dyn FnMut(usize, f64)) {}

    /// Takes a geometric method's step from a time, if constraints give that another form. Returns
    /// the evaluations spent.
    #[doc(hidden)]
    fn take_constrained_step(
        &self,
        _t: f64,
        _h: f64,
        _y: &mut [f64],
    ) -> Option<Result<u64, ErrorKind>> {
        None
    }
}

impl<S: SecondOrder> System for S {
    #[inline(always)]
    fn derivative(&self, t: f64, y: &[f64], out: &mut [f64]) {
        let n = self.coordinates().unwrap_or(y.len() / 2);
        let (q, v) = y[..2 * n].split_at(n);
        let (velocity, acceleration) = out[..2 * n].split_at_mut(n);
        velocity.copy_from_slice(v);
        self.acceleration(t, q, v, acceleration);
    }

    #[inline(always)]
    fn dimension(&self) -> Option<usize> {
        self.coordinates().map(|n| 2 * n)
    }

    #[inline(always)]
    fn as_second_order(&self) -> Option<&dyn SecondOrder> {
        Some(self)
    }

    #[inline(always)]
    fn as_expandable(&self) -> Option<&dyn Expandable> {
        self.expandable()
    }

    #[inline(always)]
    fn return_to_constraints(&self, t: f64, y: &mut [f64]) -> Result<(), ErrorKind> {
        self.return_both_to_constraints(t, y)
    }
}
