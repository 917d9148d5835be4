//! Equations written once, for one model or for a vector of an ensemble's members.

use std::cell::RefCell;
use std::ops::Add;

use hooke_ode::engine::{Plain, Settings, Stepper, Trial};
use hooke_ode::{Drag, Jacobian, Method, SecondOrder};
use hooke_simd::prelude::*;
use hooke_simd::{Level, Math, Number, Scalar, Simd, Sines, dispatch, f64x2};

use crate::ensemble::lanes::{self, Feed};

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
        allows_large_angles: bool,
        out: &mut [N],
        work: &mut [N],
    ) -> bool {
        let mut sines = Sines::new(m, allows_large_angles);
        self.accelerate_with(equations, m, &mut sines, out, work);
        allows_large_angles || sines.are_within_reach()
    }

    /// The accelerations with damping, as part of a computation that looks after its own sines.
    #[inline(always)]
    pub fn accelerate_with<E: Equations, M: Math<N = N>>(
        self,
        equations: E,
        m: M,
        sines: &mut Sines<M>,
        out: &mut [N],
        work: &mut [N],
    ) {
        equations.accelerate(m, sines, self, out, work);
        if let Some(&damping) = self.damping {
            for i in 0..E::FIXED.unwrap_or(out.len()) {
                out[i] = m.mul_add(-damping, self.v[i], out[i]);
            }
        }
    }
}

/// k₁ + 2k₂ + 2k₃ + k₄ by additions alone, which leave the multipliers free.
#[inline(always)]
pub fn six_times_rk4_rate<N: Copy + Add<Output = N>>([k1, k2, k3, k4]: [N; 4]) -> N {
    let middle = k2 + k3;
    middle + middle + k1 + k4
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
        let is_rk4 = settings.method == Method::Rk4;
        let alone = Alone { mechanism: self.clone(), level: hooke_simd::level(), is_rk4, work };
        Box::new(Plain::new(alone, settings, t, y))
    }

    fn run_in_lanes(&self, level: Level, feed: &mut Feed) {
        dispatch!(level, simd => lanes::run(simd, self.equations, feed));
    }
}

struct Alone<E> {
    mechanism: Mechanism<E>,
    level: Level,
    is_rk4: bool,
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
    fn take_small_stages<const IS_CAREFUL: bool>(&self, simd: impl Simd, trial: &mut Trial) -> bool {
        let Trial { tableau, step, y, ref mut stages, ref mut end } = *trial;
        let Mechanism { equations, ref parameters, ref damping } = self.mechanism;
        let (n, damping) = (E::FIXED.unwrap_or(1), (*damping != 0.0).then_some(damping));
        let start = pairs(simd, &y[..2 * n]);
        let mut is_sound = true;
        for stage in 1..=tableau.nodes.len() {
            let (earlier, rates) = stages.split_at_mut(2 * n * stage);
            let row = tableau.matrix.get(stage).unwrap_or(&tableau.weights);
            let node = tableau.nodes.get(stage);
            if node.is_none() && self.is_rk4 {
                let (first, second) = (pairs(simd, &earlier[..2 * n]), pairs(simd, &earlier[2 * n..4 * n]));
                let (third, last) =
                    (pairs(simd, &earlier[4 * n..6 * n]), pairs(simd, &earlier[6 * n..8 * n]));
                for k in 0..2 {
                    let rate = six_times_rk4_rate([first[k], second[k], third[k], last[k]]);
                    let reached = rate.mul_add(1.0 / 6.0 * step.h, start[k]);
                    end[k * n..][..n].copy_from_slice(&reached.as_slice()[..n]);
                }
                break;
            }
            // The step itself is summed apart and added once, which rounds less.
            let mut sums = if node.is_some() { start } else { [f64x2::splat(simd, 0.0); 2] };
            for (&weight, k) in row.iter().zip(earlier.chunks_exact(2 * n)) {
                let (weight, k) = (f64x2::splat(simd, weight) * step.h, pairs(simd, k));
                sums = [k[0].mul_add(weight, sums[0]), k[1].mul_add(weight, sums[1])];
            }
            let Some(&node) = node else {
                end[..n].copy_from_slice(&(start[0] + sums[0]).as_slice()[..n]);
                end[n..2 * n].copy_from_slice(&(start[1] + sums[1]).as_slice()[..n]);
                break;
            };
            let (q, v) = (sums[0].to_array(), sums[1].to_array());
            let mut a = [0.0; 2];
            let at = Situation { parameters, damping, t: step.time(node), q: &q[..n], v: &v[..n] };
            is_sound &= at.accelerate(equations, Scalar(simd), IS_CAREFUL, &mut a[..n], &mut []);
            rates[..n].copy_from_slice(&v[..n]);
            rates[n..2 * n].copy_from_slice(&f64x2::load_array(simd, a).as_slice()[..n]);
        }
        is_sound
    }

    #[cold]
    #[inline(never)]
    fn take_small_stages_with_care(&self, mut trial: Trial) {
        dispatch!(self.level, simd => self.take_small_stages::<true>(simd, &mut trial));
    }

    #[cold]
    #[inline(never)]
    fn accelerate_with_care(&self, t: f64, q: &[f64], v: &[f64], out: &mut [f64]) {
        self.accelerate::<true>(t, q, v, out);
    }
}

/// The two halves of a state of one or two coordinates. A lone coordinate stands twice.
#[inline(always)]
fn pairs<S: Simd>(simd: S, y: &[f64]) -> [f64x2<S>; 2] {
    let n = y.len() / 2;
    [f64x2::load_array(simd, [y[0], y[n - 1]]), f64x2::load_array(simd, [y[n], y[2 * n - 1]])]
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
    fn take_stages(&self, mut trial: Trial) -> bool {
        if E::IS_SMALL && !dispatch!(self.level, simd => self.take_small_stages::<false>(simd, &mut trial)) {
            self.take_small_stages_with_care(trial);
        }
        E::IS_SMALL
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
