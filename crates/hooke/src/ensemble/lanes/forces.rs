//! The equations with each lane's numbers, and the times at which to ask them.

use hooke_simd::{Math, Simd};

use super::{Pack, Packs};
use crate::models::mechanism::{AnyMechanism, Equations, Situation};

/// Where each lane's step starts and ends, and its length.
#[derive(Clone, Copy)]
pub struct Step<S: Simd> {
    pub start: Pack<S>,
    pub end: Pack<S>,
    pub h: Pack<S>,
}

impl<S: Simd> Step<S> {
    #[inline(always)]
    pub fn time(&self, m: Packs<S>, fraction: f64) -> Pack<S> {
        if fraction == 1.0 { self.end } else { self.start + m.splat(fraction) * self.h }
    }
}

pub struct Forces<S: Simd, E> {
    pub m: Packs<S>,
    pub equations: E,
    pub parameters: Vec<Pack<S>>,
    pub damping: Pack<S>,
    pub is_damped: bool,
    work: Vec<Pack<S>>,
}

impl<S: Simd, E: Equations> Forces<S, E> {
    /// Every lane has the pattern's numbers until it has its own, so that an idle one computes nothing wild.
    pub fn new(m: Packs<S>, equations: E, pattern: &dyn AnyMechanism, dimension: usize) -> Self {
        let parameters: Vec<_> = pattern.parameters().iter().map(|&x| m.splat(x)).collect();
        let mut work = vec![m.splat(0.0); equations.work(dimension / 2)];
        equations.load(&parameters, &mut work);
        Self { m, equations, parameters, damping: m.splat(0.0), is_damped: false, work }
    }

    pub fn admit(&mut self, lane: usize, mechanism: &dyn AnyMechanism) {
        self.is_damped |= mechanism.damping() != 0.0;
        self.damping.set(lane, mechanism.damping());
        self.parameters.iter_mut().zip(mechanism.parameters()).for_each(|(pack, &x)| pack.set(lane, x));
        self.equations.load(&self.parameters, &mut self.work);
    }

    #[inline(always)]
    pub fn attempt(
        &mut self,
        allows_large_angles: bool,
        t: Pack<S>,
        q: &[Pack<S>],
        v: &[Pack<S>],
        out: &mut [Pack<S>],
    ) -> bool {
        let at = Situation {
            parameters: &self.parameters,
            damping: self.is_damped.then_some(&self.damping),
            t,
            q,
            v,
        };
        at.accelerate(self.equations, self.m, allows_large_angles, out, &mut self.work)
    }

    #[cold]
    #[inline(never)]
    pub fn accelerate_with_care(&mut self, t: &Pack<S>, q: &[Pack<S>], v: &[Pack<S>], out: &mut [Pack<S>]) {
        self.m.0.vectorize(
            #[inline(always)]
            || self.attempt(true, *t, q, v, out),
        );
    }

    #[inline(always)]
    pub fn accelerate(&mut self, t: &Pack<S>, q: &[Pack<S>], v: &[Pack<S>], out: &mut [Pack<S>]) {
        if !self.accelerate_in_haste(t, q, v, out) {
            self.accelerate_with_care(t, q, v, out);
        }
    }

    /// The rates of a whole state.
    #[inline(always)]
    pub fn differentiate(&mut self, t: &Pack<S>, state: &[Pack<S>], rates: &mut [Pack<S>]) {
        if E::IS_FIRST_ORDER {
            return self.accelerate(t, state, &[], rates);
        }
        let n = E::FIXED.unwrap_or(state.len() / 2);
        let ((q, v), (velocities, accelerations)) = (state.split_at(n), rates.split_at_mut(n));
        velocities.copy_from_slice(&v[..n]);
        self.accelerate(t, q, v, accelerations);
    }

    /// One copy of the equations' code, for all the places that kick.
    #[inline(never)]
    fn accelerate_in_haste(
        &mut self,
        t: &Pack<S>,
        q: &[Pack<S>],
        v: &[Pack<S>],
        out: &mut [Pack<S>],
    ) -> bool {
        self.m.0.vectorize(
            #[inline(always)]
            || self.attempt(false, *t, q, v, out),
        )
    }
}
