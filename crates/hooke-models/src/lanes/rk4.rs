//! A fused kernel: RK4 for one or two coordinates, with a whole step's stages kept in registers. It
//! has the bits of the stage loop under `Summation::Fused`.
//!
//! Half of the lanes go at a time: the stages of all would not fit.

use hooke_ode::engine::{Step, six_times_rk4_rate};
use hooke_simd::{Arithmetic, Lanes, Simd, Sines, Vector};

use super::{Pack, VECTORS};
use crate::equations::{Arguments, Equations};

type Half<S> = Lanes<S, { VECTORS / 2 }>;
type Halves<S> = Vector<S, { VECTORS / 2 }>;
/// A number for each coordinate. A lone coordinate stands twice.
type Pair<S> = [Half<S>; 2];

/// A length that the compiler knows spares each stage a check, and so keeps the constants in their
/// registers.
const MOST_PARAMETERS: usize = 8;

pub struct Rk4Kernel<S: Simd, E>([HalfKernel<S, E>; 2]);

/// The equations with the numbers of one half of the lanes.
struct HalfKernel<S: Simd, E> {
    m: Halves<S>,
    half: usize,
    equations: E,
    parameters: [Half<S>; MOST_PARAMETERS],
    damping: Half<S>,
    is_damped: bool,
    h: Half<S>,
    half_h: Half<S>,
    sixth_h: Half<S>,
}

impl<S: Simd, E: Equations> Rk4Kernel<S, E> {
    /// None if the equations are too large for it.
    pub fn new(simd: S, equations: E, numbers: &[f64]) -> Option<Self> {
        let m = Vector(simd);
        let (zero, parameters) = (
            m.splat(0.0),
            std::array::from_fn(|i| m.splat(*numbers.get(i).unwrap_or(&0.0))),
        );
        let kernel = |half| HalfKernel {
            m,
            half,
            equations,
            parameters,
            damping: zero,
            is_damped: false,
            h: zero,
            half_h: zero,
            sixth_h: zero,
        };
        (E::IS_SMALL && numbers.len() <= MOST_PARAMETERS).then(|| Self([0, 1].map(kernel)))
    }

    pub fn admit(&mut self, lane: usize, parameters: &[f64], damping: f64) {
        let (kernel, lane) = (
            &mut self.0[lane / Half::<S>::COUNT],
            lane % Half::<S>::COUNT,
        );
        kernel
            .parameters
            .iter_mut()
            .zip(parameters)
            .for_each(|(half, &x)| half.set(lane, x));
        kernel.damping.set(lane, damping);
        kernel.is_damped |= damping != 0.0;
    }

    pub fn take_steps(&mut self, step: &Step<Pack<S>>, count: u64, state: &mut [Pack<S>]) {
        self.0[0].m.0.vectorize(
            #[inline(always)]
            || {
                for kernel in &mut self.0 {
                    kernel.h = step.h.part(kernel.half);
                    (kernel.half_h, kernel.sixth_h) = (
                        kernel.m.splat(0.5) * kernel.h,
                        kernel.m.splat(1.0 / 6.0) * kernel.h,
                    );
                }
                for _ in 0..count {
                    for kernel in &self.0 {
                        // Two copies of the step, so that none of its stages has a branch.
                        let is_done = match kernel.is_damped {
                            true => kernel.attempt(false, Some(&kernel.damping), step, state),
                            false => kernel.attempt(false, None, step, state),
                        };
                        if !is_done {
                            kernel.step_at_large_angles(step, state);
                        }
                    }
                }
            },
        );
    }
}

impl<S: Simd, E: Equations> HalfKernel<S, E> {
    #[cold]
    #[inline(never)]
    fn step_at_large_angles(&self, step: &Step<Pack<S>>, state: &mut [Pack<S>]) {
        self.m.0.vectorize(
            #[inline(always)]
            || self.attempt(true, self.is_damped.then_some(&self.damping), step, state),
        );
    }

    /// Returns false, and leaves the state alone, if it must be done again, for large angles.
    #[inline(always)]
    fn attempt(
        &self,
        allows_large_angles: bool,
        damping: Option<&Half<S>>,
        step: &Step<Pack<S>>,
        state: &mut [Pack<S>],
    ) -> bool {
        let (n, half, sines) = (
            E::FIXED.unwrap_or(1),
            self.half,
            &mut Sines::new(self.m, allows_large_angles),
        );
        let state = &mut state[..2 * n];
        let q = [state[0].part(half), state[n - 1].part(half)];
        let v = [state[n].part(half), state[2 * n - 1].part(half)];
        let (start, end) = (step.start.part(half), step.end.part(half));
        let middle = start + self.half_h;

        let a = self.accelerations(sines, damping, start, q, v);
        let v2 = self.moved(v, self.half_h, a);
        let a2 = self.accelerations(sines, damping, middle, self.moved(q, self.half_h, v), v2);
        let v3 = self.moved(v, self.half_h, a2);
        let a3 = self.accelerations(sines, damping, middle, self.moved(q, self.half_h, v2), v3);
        let v4 = self.moved(v, self.h, a3);
        let a4 = self.accelerations(sines, damping, end, self.moved(q, self.h, v3), v4);

        let is_done = allows_large_angles || sines.are_within_reach();
        if is_done {
            for i in 0..n {
                let velocity = six_times_rk4_rate([v[i], v2[i], v3[i], v4[i]]);
                let acceleration = six_times_rk4_rate([a[i], a2[i], a3[i], a4[i]]);
                state[i].set_part(half, self.m.mul_add(self.sixth_h, velocity, q[i]));
                state[n + i].set_part(half, self.m.mul_add(self.sixth_h, acceleration, v[i]));
            }
        }
        is_done
    }

    #[inline(always)]
    fn moved(&self, from: Pair<S>, time: Half<S>, rate: Pair<S>) -> Pair<S> {
        [
            self.m.mul_add(time, rate[0], from[0]),
            self.m.mul_add(time, rate[1], from[1]),
        ]
    }

    #[inline(always)]
    fn accelerations(
        &self,
        sines: &mut Sines<Halves<S>>,
        damping: Option<&Half<S>>,
        t: Half<S>,
        q: Pair<S>,
        v: Pair<S>,
    ) -> Pair<S> {
        let (n, mut out) = (E::FIXED.unwrap_or(1), [self.m.splat(0.0); 2]);
        let at = Arguments {
            parameters: &self.parameters,
            damping,
            t,
            q: &q[..n],
            v: &v[..n],
        };
        at.accelerate(self.equations, self.m, sines, &mut out[..n], &mut []);
        out
    }
}
