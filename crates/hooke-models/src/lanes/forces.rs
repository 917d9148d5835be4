//! The equations with each lane's numbers.

use hooke_expr::TapeCode;
use hooke_ode::engine::Step;
use hooke_ode::{Drag, Method};
use hooke_simd::{Arithmetic, Level, Mask, Simd, Sines, Vector};

use super::rk4::Rk4Kernel;
use super::{Member, Pack, Packs, VECTORS, Vectorized, write_lane};
use crate::equations::{Arguments, Equations};

/// What a method needs to know of the equations.
#[derive(Clone, Copy)]
pub struct Properties {
    pub is_small: bool,
    pub reads_time: bool,
    pub drag: Drag,
    /// Whether the method is RK4, and `take_rk4_steps` serves.
    pub has_rk4_kernel: bool,
}

pub trait Forces<S: Simd> {
    fn properties(&self) -> Properties;

    fn admit(&mut self, lane: usize, equations: &dyn Vectorized);

    fn accelerate(&mut self, t: &Pack<S>, q: &[Pack<S>], v: &[Pack<S>], out: &mut [Pack<S>]);

    /// The rates of a whole state.
    fn differentiate(&mut self, t: &Pack<S>, state: &[Pack<S>], rates: &mut [Pack<S>]);

    /// As `differentiate`, where that is no stage of a step.
    fn differentiate_aside(&mut self, t: &Pack<S>, state: &[Pack<S>], rates: &mut [Pack<S>]);

    /// The lanes in which a step may have passed over something narrow, since they were admitted.
    fn alarms(&self) -> Mask;

    /// Repeats the step. Equations that read the time take one at a time.
    fn take_rk4_steps(&mut self, step: &Step<Pack<S>>, count: u64, state: &mut [Pack<S>]);
}

pub struct Packed<S: Simd, E> {
    m: Packs<S>,
    equations: E,
    parameters: Vec<Pack<S>>,
    damping: Pack<S>,
    is_damped: bool,
    work: Vec<Pack<S>>,
    /// For `Equations::screen`.
    features: Vec<Pack<S>>,
    alarms: Mask,
    rk4: Option<Rk4Kernel<S, E>>,
    code: Option<TapeCode>,
}

impl<S: Simd, E: Equations> Packed<S, E> {
    /// Every lane has the pattern's numbers until it has its own, so that a vacant one computes
    /// nothing wild.
    pub fn new((level, simd): (Level, S), equations: E, pattern: &Member) -> Self {
        let (m, numbers) = (Vector(simd), pattern.equations.parameters());
        let parameters: Vec<_> = numbers.iter().map(|&x| m.splat(x)).collect();
        let mut work = vec![m.splat(0.0); equations.work(pattern.start.len() / 2)];
        equations.load(&parameters, &mut work);
        let rk4 = Rk4Kernel::new(simd, equations, numbers)
            .filter(|_| pattern.settings.method == Method::Rk4);
        Self {
            m,
            equations,
            parameters,
            damping: m.splat(0.0),
            is_damped: false,
            work,
            features: vec![m.splat(f64::NAN); equations.features()],
            alarms: 0,
            rk4,
            code: equations.vector_code(level, VECTORS),
        }
    }

    /// Writes the accelerations to the end of `out`, and the velocities before them if there is
    /// room. Returns false if it must be done again, for large angles.
    #[inline(always)]
    fn attempt<const LARGE_ANGLES: bool>(
        &mut self,
        t: &Pack<S>,
        q: &[Pack<S>],
        v: &[Pack<S>],
        out: &mut [Pack<S>],
    ) -> bool {
        self.m.0.vectorize(
            #[inline(always)]
            || {
                let n = E::FIXED.unwrap_or(q.len());
                let (velocities, out) = out.split_at_mut(out.len() - n);
                if !velocities.is_empty() {
                    velocities[..n].copy_from_slice(&v[..n]);
                }
                let mut sines = Sines::new(self.m, LARGE_ANGLES);
                let at = Arguments {
                    parameters: &self.parameters,
                    damping: self.is_damped.then_some(&self.damping),
                    t: *t,
                    q,
                    v,
                };
                match &mut self.code {
                    Some(code) if E::IS_TYPED && !LARGE_ANGLES => {
                        if !code.run(self.m, t, [q, v], &mut self.work, out) {
                            return false;
                        }
                    }
                    _ => at.accelerate(self.equations, self.m, &mut sines, out, &mut self.work),
                }
                self.alarms |= self
                    .equations
                    .screen(self.m, &self.work, &mut self.features);
                sines.are_within_reach()
            },
        )
    }

    #[inline(always)]
    fn evaluate(&mut self, t: &Pack<S>, q: &[Pack<S>], v: &[Pack<S>], out: &mut [Pack<S>]) {
        if !self.attempt::<false>(t, q, v, out) {
            self.evaluate_at_large_angles(t, q, v, out);
        }
    }

    #[cold]
    #[inline(never)]
    fn evaluate_at_large_angles(
        &mut self,
        t: &Pack<S>,
        q: &[Pack<S>],
        v: &[Pack<S>],
        out: &mut [Pack<S>],
    ) {
        self.attempt::<true>(t, q, v, out);
    }
}

impl<S: Simd, E: Equations> Forces<S> for Packed<S, E> {
    fn properties(&self) -> Properties {
        let (reads_time, drag) = (self.equations.reads_time(), self.equations.drag());
        Properties {
            is_small: E::IS_SMALL,
            reads_time,
            drag,
            has_rk4_kernel: self.rk4.is_some(),
        }
    }

    fn admit(&mut self, lane: usize, equations: &dyn Vectorized) {
        let (parameters, damping) = (equations.parameters(), equations.damping());
        self.is_damped |= damping != 0.0;
        self.damping.set(lane, damping);
        write_lane(lane, &mut self.parameters, parameters.iter().copied());
        self.equations.load(&self.parameters, &mut self.work);
        write_lane(lane, &mut self.features, std::iter::repeat(f64::NAN));
        self.alarms &= !(1 << lane);
        if let Some(rk4) = &mut self.rk4 {
            rk4.admit(lane, parameters, damping);
        }
    }

    fn alarms(&self) -> Mask {
        self.alarms
    }

    fn accelerate(&mut self, t: &Pack<S>, q: &[Pack<S>], v: &[Pack<S>], out: &mut [Pack<S>]) {
        self.evaluate(t, q, v, out);
    }

    #[inline(never)]
    fn differentiate(&mut self, t: &Pack<S>, state: &[Pack<S>], rates: &mut [Pack<S>]) {
        let (q, v) = state.split_at(if E::IS_FIRST_ORDER {
            state.len()
        } else {
            state.len() / 2
        });
        self.evaluate(t, q, v, &mut rates[..state.len()]);
    }

    fn differentiate_aside(&mut self, t: &Pack<S>, state: &[Pack<S>], rates: &mut [Pack<S>]) {
        let features = std::mem::take(&mut self.features);
        self.differentiate(t, state, rates);
        self.features = features;
    }

    fn take_rk4_steps(&mut self, step: &Step<Pack<S>>, count: u64, state: &mut [Pack<S>]) {
        if E::IS_SMALL
            && let Some(rk4) = &mut self.rk4
        {
            rk4.take_steps(step, count, state);
        }
    }
}
