//! Equations written once, for one model or for a vector of an ensemble's members.

use hooke_expr::{Functions, TapeCode};
use hooke_ode::{Drag, Jacobian};
use hooke_simd::{Arithmetic, Level, Mask, Math, Number};

/// What the members of an ensemble share: the form of the equations, without their numbers.
pub trait Equations: Copy + Send + Sync {
    /// The number of coordinates, where it is a constant.
    const FIXED: Option<usize>;
    /// Whether its Runge-Kutta stages are summed by `Summation::Fused`.
    const IS_SMALL: bool = matches!(Self::FIXED, Some(1 | 2));
    /// If so, `q` is the whole state, there is no `v`, and the "accelerations" are the state's
    /// rates.
    const IS_FIRST_ORDER: bool = false;
    /// Whether it may have `vector_code`.
    const IS_TYPED: bool = false;
    /// The numbers of working space that each coordinate needs.
    const WORK: usize = 0;

    /// How the accelerations depend on velocity, damping aside.
    fn drag(self) -> Drag {
        Drag::General
    }

    fn work(self, coordinates: usize) -> usize {
        Self::WORK * coordinates
    }

    /// Prepares the working space, after a change of the parameters.
    fn load<N: Copy>(self, _parameters: &[N], _work: &mut [N]) {}

    fn reads_time(self) -> bool {
        false
    }

    /// The accelerations without damping.
    fn accelerate<M: Arithmetic>(
        self,
        m: M,
        functions: &mut impl Functions<M::N>,
        at: Arguments<M::N>,
        out: &mut [M::N],
        work: &mut [M::N],
    );

    /// Code that does what `accelerate` does, in lanes of so many vectors.
    fn vector_code(self, _level: Level, _vectors: usize) -> Option<TapeCode> {
        None
    }

    /// How many of its parts can hide a pulse between two evaluations.
    fn features(self) -> usize {
        0
    }

    /// The lanes in which one may have, since the evaluation that `last` has them from.
    fn screen<M: Math>(self, _m: M, _work: &[M::N], _last: &mut [M::N]) -> Mask {
        0
    }

    /// Adds ∂a/∂q, where the accelerations depend on nothing else and it is sparse.
    fn stiffness(self, _parameters: &[f64], _q: &[f64], _out: &mut Jacobian) -> bool {
        false
    }
}

#[derive(Clone, Copy)]
pub struct Arguments<'a, N> {
    pub parameters: &'a [N],
    /// None spares the arithmetic.
    pub damping: Option<&'a N>,
    pub t: N,
    pub q: &'a [N],
    pub v: &'a [N],
}

impl<N: Number> Arguments<'_, N> {
    /// The accelerations with damping.
    #[inline(always)]
    pub fn accelerate<E: Equations, M: Arithmetic<N = N>>(
        self,
        equations: E,
        m: M,
        functions: &mut impl Functions<M::N>,
        out: &mut [N],
        work: &mut [N],
    ) {
        equations.accelerate(m, functions, self, out, work);
        if let Some(&damping) = self.damping {
            for i in 0..E::FIXED.unwrap_or(out.len()) {
                out[i] = m.mul_add(-damping, self.v[i], out[i]);
            }
        }
    }
}
