//! Equations with their numbers, stepped singly or in lanes.

use std::cell::RefCell;
use std::sync::{Arc, OnceLock};

use hooke_expr::Recorder;
use hooke_ode::engine::expansion::{Expandable, Kernel};
use hooke_ode::engine::{Settings, Summation, SystemStepper, Trial};
use hooke_ode::{Drag, Jacobian, SecondOrder, System};
use hooke_simd::prelude::*;
use hooke_simd::{Arithmetic, Level, Scalar, Sines, dispatch, f64x2};

use crate::equations::{Arguments, Equations};
use crate::expansion::Expansion;
use crate::extensions::Smooth;
use crate::lanes::{self, LaneStepper, Member, Vectorized};
use crate::stepper::ModelStepper;

#[derive(Clone)]
pub struct Mechanism<E> {
    pub equations: E,
    pub parameters: Vec<f64>,
    pub damping: f64,
    expansion: Arc<OnceLock<Option<Expansion>>>,
}

impl<E: Equations> Mechanism<E> {
    pub fn new(equations: E, parameters: Vec<f64>, damping: f64) -> Self {
        Self {
            equations,
            parameters,
            damping,
            expansion: Arc::default(),
        }
    }

    /// Its formulas read the parameters, and then the damping and the lead of the time.
    fn record(&self, coordinates: usize) -> Option<Expansion> {
        let (m, count) = (&Recorder::new(hooke_simd::level()), self.parameters.len());
        let (state, parameters) = (m.load(0, 2 * coordinates), m.load(1, count + 2));
        let at = Arguments {
            parameters: &parameters[..count],
            damping: Some(&parameters[count]),
            t: m.argument() + parameters[count + 1],
            q: &state[..coordinates],
            v: &state[coordinates..],
        };
        let [mut out, mut work] = [1, E::WORK].map(|each| vec![m.splat(0.0); each * coordinates]);
        at.accelerate(self.equations, m, &mut &*m, &mut out, &mut work);
        Some(Expansion::new(
            m.formulas(&out)?,
            2 * coordinates,
            Vec::new(),
        ))
    }

    fn single(&self, lead: f64, dimension: usize) -> Single<E> {
        Single {
            mechanism: self.clone(),
            lead,
            dimension,
            level: hooke_simd::level(),
            work: RefCell::new(vec![0.0; E::WORK * dimension / 2]),
        }
    }

    fn formula_parameters(&self, lead: f64) -> Vec<f64> {
        [&self.parameters[..], &[self.damping, lead]].concat()
    }
}

/// A mechanism whose equations are chosen at run time.
pub trait AnyMechanism: Vectorized + Smooth {
    /// Its equations see the time plus `lead`.
    fn stepper_ahead(
        &self,
        lead: f64,
        settings: &Settings,
        t: f64,
        y: &[f64],
    ) -> Box<dyn ModelStepper>;

    fn stepper(&self, settings: &Settings, t: f64, y: &[f64]) -> Box<dyn ModelStepper> {
        self.stepper_ahead(0.0, settings, t, y)
    }
}

impl<E: Equations + 'static> AnyMechanism for Mechanism<E> {
    fn stepper_ahead(
        &self,
        lead: f64,
        settings: &Settings,
        t: f64,
        y: &[f64],
    ) -> Box<dyn ModelStepper> {
        Box::new(SystemStepper::new(
            self.single(lead, y.len()),
            settings,
            t,
            y,
        ))
    }
}

impl<E: Equations + 'static> Smooth for Mechanism<E> {
    fn system(&self, _t: f64, y: &[f64]) -> Box<dyn System> {
        Box::new(self.single(0.0, y.len()))
    }
}

impl<E: Equations> Vectorized for Mechanism<E> {
    fn parameters(&self) -> &[f64] {
        &self.parameters
    }

    fn damping(&self) -> f64 {
        self.damping
    }

    fn expansion(&self, dimension: usize) -> Option<&Expansion> {
        let expansion = self.expansion.get_or_init(|| self.record(dimension / 2));
        expansion.as_ref()
    }

    fn expansion_parameters(&self) -> Vec<f64> {
        self.formula_parameters(0.0)
    }

    fn lane_stepper(&self, level: Level, pattern: &Member) -> Box<dyn LaneStepper + '_> {
        lanes::stepper(level, self.equations, pattern)
    }
}

/// A mechanism in a run of its own.
struct Single<E> {
    mechanism: Mechanism<E>,
    lead: f64,
    dimension: usize,
    level: Level,
    work: RefCell<Vec<f64>>,
}

impl<E: Equations> Single<E> {
    /// Returns false if it must be done again, for large angles.
    #[inline(always)]
    fn accelerate<const LARGE_ANGLES: bool>(
        &self,
        t: f64,
        q: &[f64],
        v: &[f64],
        out: &mut [f64],
    ) -> bool {
        dispatch!(self.level, |simd| {
            let Mechanism {
                equations,
                ref parameters,
                ref damping,
                ..
            } = self.mechanism;
            let (at, mut sines) = (
                Arguments {
                    parameters,
                    damping: Some(damping),
                    t: t + self.lead,
                    q,
                    v,
                },
                Sines::new(Scalar(simd), LARGE_ANGLES),
            );
            match E::WORK {
                0 => at.accelerate(equations, Scalar(simd), &mut sines, out, &mut []),
                _ => at.accelerate(
                    equations,
                    Scalar(simd),
                    &mut sines,
                    out,
                    &mut self.work.borrow_mut(),
                ),
            }
            sines.are_within_reach()
        })
    }

    /// A Runge-Kutta step of one or two coordinates, within one dispatch. It returns as
    /// `accelerate` does.
    #[inline(always)]
    fn take_small_stages<const LARGE_ANGLES: bool>(
        &self,
        simd: impl Simd,
        trial: &mut Trial,
    ) -> bool {
        let Mechanism {
            equations,
            ref parameters,
            ref damping,
            ..
        } = self.mechanism;
        let (m, n, damping) = (
            Scalar(simd),
            E::FIXED.unwrap_or(1),
            (*damping != 0.0).then_some(damping),
        );
        // A trial state of its own can stay in registers.
        let (mut sines, mut end) = (Sines::new(m, LARGE_ANGLES), [0.0; 4]);
        trial.formula.step(
            (m, Summation::Fused),
            &trial.step,
            &trial.y[..2 * n],
            trial.slopes,
            &mut end,
            #[inline(always)]
            |t, y, rates| {
                let ((q, v), mut a) = (y.split_at(n), [0.0; 2]);
                Arguments {
                    parameters,
                    damping,
                    t: t + self.lead,
                    q,
                    v,
                }
                .accelerate(equations, m, &mut sines, &mut a[..n], &mut []);
                rates[..n].copy_from_slice(v);
                // Stored whole, as they will be read.
                rates[n..].copy_from_slice(&f64x2::load_array(simd, a).as_slice()[..n]);
            },
        );
        trial.end.copy_from_slice(&end[..2 * n]);
        sines.are_within_reach()
    }

    #[cold]
    #[inline(never)]
    fn take_small_stages_at_large_angles(&self, mut trial: Trial) {
        dispatch!(self.level, |simd| self
            .take_small_stages::<true>(simd, &mut trial));
    }

    #[cold]
    #[inline(never)]
    fn accelerate_at_large_angles(&self, t: f64, q: &[f64], v: &[f64], out: &mut [f64]) {
        self.accelerate::<true>(t, q, v, out);
    }
}

impl<E: Equations> Expandable for Single<E> {
    fn kernel(&self, order: usize, memory: &mut Vec<f64>) -> Option<Arc<dyn Kernel>> {
        let parameters = self.mechanism.formula_parameters(self.lead);
        self.mechanism
            .expansion(self.dimension)?
            .loaded_kernel(order, &parameters, memory)
    }
}

impl<E: Equations> SecondOrder for Single<E> {
    fn expandable(&self) -> Option<&dyn Expandable> {
        Some(self)
    }

    #[inline(always)]
    fn acceleration(&self, t: f64, q: &[f64], v: &[f64], out: &mut [f64]) {
        if !self.accelerate::<false>(t, q, v, out) {
            self.accelerate_at_large_angles(t, q, v, out);
        }
    }

    #[inline(always)]
    fn coordinates(&self) -> Option<usize> {
        E::FIXED
    }

    #[inline(always)]
    fn take_stages(&self, mut trial: Trial) -> bool {
        if E::IS_SMALL
            && !dispatch!(self.level, |simd| self
                .take_small_stages::<false>(simd, &mut trial))
        {
            self.take_small_stages_at_large_angles(trial);
        }
        E::IS_SMALL
    }

    fn drag(&self, rates: &mut [f64]) -> Drag {
        rates.fill(self.mechanism.damping);
        self.mechanism.equations.drag()
    }

    fn acceleration_jacobian(&self, _t: f64, q: &[f64], _v: &[f64], out: &mut Jacobian) -> bool {
        (0..q.len()).for_each(|i| out.add(i, q.len() + i, -self.mechanism.damping));
        self.mechanism
            .equations
            .stiffness(&self.mechanism.parameters, q, out)
    }
}
