//! Equations written once, for one model or for a vector of an ensemble's members.

use std::cell::RefCell;

use fearless_simd::{Level, Simd, SimdBase, SimdFloat, dispatch, f64x2};
use hooke_ode::engine::{Plain, Settings, Stepper, Trial};
use hooke_ode::{Drag, Jacobian, SecondOrder};

use crate::ensemble::lanes::{self, Feed};
use crate::math::{Math, Number, Scalar, Sines};

/// What the members of an ensemble share: the form of the equations, without their numbers.
pub trait Equations: Copy + Send + Sync {
    /// The number of coordinates, where it is a constant.
    const FIXED: Option<usize>;
    /// Whether its Runge-Kutta stages have a kernel, which fuses their multiply-adds.
    const IS_SMALL: bool = matches!(Self::FIXED, Some(1 | 2));
    /// If so, `q` is the whole state, there is no `v`, and the "accelerations" are the state's rates.
    const IS_FIRST_ORDER: bool = false;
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
    fn accelerate<M: Math>(
        self,
        m: M,
        sines: &mut Sines<M>,
        at: Situation<M::N>,
        out: &mut [M::N],
        work: &mut [M::N],
    );

    /// Adds ∂a/∂q, where the accelerations depend on nothing else and it is sparse.
    fn stiffness(self, _parameters: &[f64], _q: &[f64], _out: &mut Jacobian) -> bool {
        false
    }
}

#[derive(Clone, Copy)]
pub struct Situation<'a, N> {
    pub parameters: &'a [N],
    /// None spares the arithmetic.
    pub damping: Option<&'a N>,
    pub t: N,
    pub q: &'a [N],
    pub v: &'a [N],
}

impl<N: Number> Situation<'_, N> {
    /// Returns false if it should be done again, with care.
    #[inline(always)]
    pub fn accelerate<E: Equations>(
        self,
        equations: E,
        m: impl Math<N = N>,
        is_careful: bool,
        out: &mut [N],
        work: &mut [N],
    ) -> bool {
        let mut sines = Sines::new(m, is_careful);
        equations.accelerate(m, &mut sines, self, out, work);
        if let Some(&damping) = self.damping {
            for i in 0..E::FIXED.unwrap_or(out.len()) {
                out[i] = m.mul_add(-damping, self.v[i], out[i]);
            }
        }
        is_careful || sines.are_sound()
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

    /// What tells its equations from others of its kind of model. Only members that agree in it can share lanes.
    fn form(&self) -> usize {
        0
    }

    fn stepper(&self, settings: &Settings, t: f64, y: &[f64]) -> Box<dyn Stepper + Send>;

    /// Runs the feed's members, which have this one's equations and this number of coordinates.
    fn run_in_lanes(&self, level: Level, feed: &mut Feed);
}

impl<E: Equations + 'static> AnyMechanism for Mechanism<E> {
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

impl<E: Equations> Alone<E> {
    #[inline(always)]
    fn accelerate<const IS_CAREFUL: bool>(&self, t: f64, q: &[f64], v: &[f64], out: &mut [f64]) -> bool {
        dispatch!(self.level, simd => {
            let Mechanism { equations, ref parameters, ref damping } = self.mechanism;
            let at = Situation { parameters, damping: Some(damping), t, q, v };
            match E::WORK {
                0 => at.accelerate(equations, Scalar(simd), IS_CAREFUL, out, &mut []),
                _ => at.accelerate(equations, Scalar(simd), IS_CAREFUL, out, &mut self.work.borrow_mut()),
            }
        })
    }

    /// The stages of one or two coordinates, each of which waits on the one before. Positions and velocities are
    /// a vector each, so that a stage's sines need not wait for the last acceleration.
    #[inline(always)]
    fn take_small_stages<S: Simd>(
        &self,
        simd: S,
        n: usize,
        Trial { tableau, step, y, stages, end }: Trial,
    ) -> bool {
        let Mechanism { equations, ref parameters, ref damping } = self.mechanism;
        let damping = (*damping != 0.0).then_some(damping);
        let start =
            [f64x2::load_array(simd, [y[0], y[n - 1]]), f64x2::load_array(simd, [y[n], y[2 * n - 1]])];
        let mut is_sound = true;
        for stage in 1..=tableau.nodes.len() {
            let (earlier, rates) = stages.split_at_mut(2 * n * stage);
            let row = tableau.matrix.get(stage).unwrap_or(&tableau.weights);
            let node = tableau.nodes.get(stage);
            // The step itself is summed apart and added once, which rounds less.
            let mut sums = if node.is_some() { start } else { [f64x2::splat(simd, 0.0); 2] };
            for (&weight, k) in row.iter().zip(earlier.chunks_exact(2 * n)) {
                let weight = f64x2::splat(simd, weight) * step.h;
                sums[0] = f64x2::load_array(simd, [k[0], k[n - 1]]).mul_add(weight, sums[0]);
                sums[1] = f64x2::load_array(simd, [k[n], k[2 * n - 1]]).mul_add(weight, sums[1]);
            }
            let Some(&node) = node else {
                end[..n].copy_from_slice(&(start[0] + sums[0]).as_slice()[..n]);
                end[n..2 * n].copy_from_slice(&(start[1] + sums[1]).as_slice()[..n]);
                break;
            };
            let (q, v) = (sums[0].to_array(), sums[1].to_array());
            let mut a = [0.0; 2];
            let at = Situation { parameters, damping, t: step.time(node), q: &q[..n], v: &v[..n] };
            is_sound &= at.accelerate(equations, Scalar(simd), false, &mut a[..n], &mut []);
            rates[..n].copy_from_slice(&v[..n]);
            rates[n..2 * n].copy_from_slice(&f64x2::load_array(simd, a).as_slice()[..n]);
        }
        is_sound
    }

    #[cold]
    #[inline(never)]
    fn accelerate_with_care(&self, t: f64, q: &[f64], v: &[f64], out: &mut [f64]) {
        self.accelerate::<true>(t, q, v, out);
    }
}

impl<E: Equations> SecondOrder for Alone<E> {
    #[inline(always)]
    fn acceleration(&self, t: f64, q: &[f64], v: &[f64], out: &mut [f64]) {
        if !self.accelerate::<false>(t, q, v, out) {
            self.accelerate_with_care(t, q, v, out);
        }
    }

    #[inline(always)]
    fn coordinates(&self) -> Option<usize> {
        E::FIXED
    }

    #[inline(always)]
    fn take_stages(&self, trial: Trial) -> bool {
        E::IS_SMALL
            && dispatch!(self.level, simd => self.take_small_stages(simd, E::FIXED.unwrap_or(1), trial))
    }

    fn drag(&self, rates: &mut [f64]) -> Drag {
        rates.fill(self.mechanism.damping);
        self.mechanism.equations.drag()
    }

    fn acceleration_jacobian(&self, _t: f64, q: &[f64], _v: &[f64], out: &mut Jacobian) -> bool {
        (0..q.len()).for_each(|i| out.add(i, q.len() + i, -self.mechanism.damping));
        self.mechanism.equations.stiffness(&self.mechanism.parameters, q, out)
    }
}
