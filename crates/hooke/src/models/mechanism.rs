//! Equations written once, for one model or for a vector of an ensemble's members.

use std::cell::RefCell;

use fearless_simd::{Level, dispatch};
use hooke_ode::engine::{Plain, Settings, Stepper};
use hooke_ode::{Drag, Jacobian, SecondOrder};

use crate::ensemble::lanes::{self, Feed};
use crate::math::{Math, Scalar};

/// What the members of an ensemble share: the form of the equations, without their numbers.
pub trait Equations: Copy + Send + Sync + 'static {
    /// The number of coordinates, where it is a constant.
    const FIXED: Option<usize>;
    /// How the accelerations depend on velocity, damping aside.
    const DRAG: Drag;
    /// The numbers of working space that each coordinate needs.
    const WORK: usize = 0;

    /// The accelerations without damping.
    fn accelerate<M: Math>(self, m: M, at: Situation<M::N>, out: &mut [M::N], work: &mut [M::N]);

    /// Adds ∂a/∂q, where the accelerations depend on nothing else and it is sparse.
    fn stiffness(self, _parameters: &[f64], _q: &[f64], _out: &mut Jacobian) -> bool {
        false
    }
}

#[derive(Clone, Copy)]
pub struct Situation<'a, N> {
    pub parameters: &'a [N],
    pub damping: N,
    pub t: N,
    pub q: &'a [N],
    pub v: &'a [N],
}

impl<N: crate::math::Number> Situation<'_, N> {
    #[inline(always)]
    pub fn accelerate<E: Equations, M: Math<N = N>>(self, equations: E, m: M, out: &mut [N], work: &mut [N]) {
        equations.accelerate(m, self, out, work);
        for i in 0..E::FIXED.unwrap_or(out.len()) {
            out[i] = m.mul_add(-self.damping, self.v[i], out[i]);
        }
    }
}

#[derive(Clone)]
pub struct Mechanism<E> {
    pub equations: E,
    pub parameters: Vec<f64>,
    pub damping: f64,
}

pub trait AnyMechanism: Send + Sync {
    fn parameters(&self) -> &[f64];

    fn damping(&self) -> f64;

    fn stepper(&self, settings: &Settings, t: f64, y: &[f64]) -> Box<dyn Stepper + Send>;

    /// Runs the feed's members, which have this one's equations and this number of coordinates.
    fn run_in_lanes(&self, level: Level, feed: &mut Feed);
}

impl<E: Equations> AnyMechanism for Mechanism<E> {
    fn parameters(&self) -> &[f64] {
        &self.parameters
    }

    fn damping(&self) -> f64 {
        self.damping
    }

    fn stepper(&self, settings: &Settings, t: f64, y: &[f64]) -> Box<dyn Stepper + Send> {
        let work = RefCell::new(vec![0.0; E::WORK * y.len() / 2]);
        Box::new(Plain::new(Alone { mechanism: self.clone(), level: Level::new(), work }, settings, t, y))
    }

    fn run_in_lanes(&self, level: Level, feed: &mut Feed) {
        dispatch!(level, simd => lanes::run(simd, self.equations, feed));
    }
}

struct Alone<E> {
    mechanism: Mechanism<E>,
    level: Level,
    work: RefCell<Vec<f64>>,
}

impl<E: Equations> SecondOrder for Alone<E> {
    #[inline]
    fn acceleration(&self, t: f64, q: &[f64], v: &[f64], out: &mut [f64]) {
        let Mechanism { equations, ref parameters, damping } = self.mechanism;
        let work = &mut self.work.borrow_mut()[..];
        let at = Situation { parameters, damping, t, q, v };
        dispatch!(self.level, simd => at.accelerate(equations, Scalar(simd), out, work));
    }

    #[inline(always)]
    fn coordinates(&self) -> Option<usize> {
        E::FIXED
    }

    fn drag(&self, rates: &mut [f64]) -> Drag {
        rates.fill(self.mechanism.damping);
        E::DRAG
    }

    fn acceleration_jacobian(&self, _t: f64, q: &[f64], _v: &[f64], out: &mut Jacobian) -> bool {
        (0..q.len()).for_each(|i| out.add(i, q.len() + i, -self.mechanism.damping));
        self.mechanism.equations.stiffness(&self.mechanism.parameters, q, out)
    }
}
