//! Compiled equations under a method: singly, or one member of an ensemble to a lane.

use std::sync::Arc;

use hooke_expr::{Functions, TapeCode};
use hooke_ode::engine::{Settings, SystemStepper};
use hooke_ode::{Drag, Method};
use hooke_simd::{Arithmetic, Level, Mask, Math};

use super::Order;
use super::dynamics::{Accelerations, Dynamics, Rates};
use super::interpreter::drag;
use super::motion::Motion;
use super::switched::Switched;
use crate::equations::{Arguments, Equations};
use crate::expansion::Expansion;
use crate::lanes::{self, LaneStepper, Member, Vectorized};
use crate::stepper::ModelStepper;

/// A motion with values for its parameters.
#[derive(Clone)]
pub struct Compiled {
    pub motion: Arc<Motion>,
    /// Of the parameters, with room for the branches.
    pub values: Vec<f64>,
    steady_values: Vec<f64>,
}

impl Compiled {
    pub fn new(motion: Arc<Motion>, mut parameters: Vec<f64>) -> Self {
        parameters.resize(motion.parameters() + motion.staircases().len(), 0.0);
        Self {
            steady_values: motion.tape.steady_values(&parameters),
            motion,
            values: parameters,
        }
    }

    /// `y` ends with the parameters that are `set` by events, and then the multipliers.
    pub fn stepper(
        &self,
        set: &[usize],
        settings: &Settings,
        t: f64,
        y: &[f64],
    ) -> Box<dyn ModelStepper> {
        let own = Dynamics::new(self.motion.clone(), self.values.clone(), settings);
        match (
            self.motion.order(),
            self.motion.watched.count() + set.len() + self.motion.rows(),
        ) {
            (Order::First, 0) => Box::new(SystemStepper::new(Rates(own), settings, t, y)),
            (Order::Second, 0) => Box::new(SystemStepper::new(Accelerations(own), settings, t, y)),
            (Order::First, _) => Box::new(Switched::new(Rates(own), set, settings, t, y)),
            (Order::Second, _) => Box::new(Switched::new(Accelerations(own), set, settings, t, y)),
        }
    }
}

impl Vectorized for Compiled {
    fn parameters(&self) -> &[f64] {
        &self.steady_values
    }

    fn damping(&self) -> f64 {
        0.0
    }

    fn expansion(&self, _dimension: usize) -> Option<&Expansion> {
        Some(self.motion.expansion())
    }

    fn expansion_parameters(&self) -> Vec<f64> {
        self.values.clone()
    }

    fn form(&self) -> usize {
        Arc::as_ptr(&self.motion).addr()
    }

    /// A Hamiltonian's geometric methods are not written for lanes.
    fn serves(&self, method: Method) -> bool {
        self.motion.order() == Order::Second || !method.needs_second_order()
    }

    fn admits(&self, member: &Member) -> bool {
        let (t, start) = (member.span.start, member.start);
        self.motion.order() == Order::First
            || (self.motion.weak_coordinate(t, start, &self.values)).is_none()
    }

    fn lane_stepper(&self, level: Level, pattern: &Member) -> Box<dyn LaneStepper + '_> {
        match self.motion.order() {
            Order::First => lanes::stepper(level, InLanes::<true>(&self.motion), pattern),
            Order::Second => lanes::stepper(level, InLanes::<false>(&self.motion), pattern),
        }
    }
}

#[derive(Clone, Copy)]
struct InLanes<'a, const IS_FIRST_ORDER: bool>(&'a Motion);

impl<const IS_FIRST_ORDER: bool> Equations for InLanes<'_, IS_FIRST_ORDER> {
    const FIXED: Option<usize> = None;
    const IS_FIRST_ORDER: bool = IS_FIRST_ORDER;
    const IS_TYPED: bool = true;

    fn drag(self) -> Drag {
        drag(self.0)
    }

    fn work(self, _coordinates: usize) -> usize {
        self.0.tape.registers()
    }

    fn load<N: Copy>(self, parameters: &[N], work: &mut [N]) {
        self.0.tape.load(parameters, work);
    }

    fn vector_code(self, level: Level, vectors: usize) -> Option<TapeCode> {
        let count = self.0.count();
        TapeCode::new(
            &self.0.tape,
            level,
            vectors,
            [count, self.0.dimension() - count, count],
        )
    }

    fn features(self) -> usize {
        self.0.features().len()
    }

    #[inline(always)]
    fn screen<M: Math>(self, m: M, work: &[M::N], last: &mut [M::N]) -> Mask {
        self.0.screen(m, work, last)
    }

    fn reads_time(self) -> bool {
        self.0.reads_time
    }

    #[inline(always)]
    fn accelerate<M: Arithmetic>(
        self,
        m: M,
        functions: &mut impl Functions<M::N>,
        at: Arguments<M::N>,
        out: &mut [M::N],
        work: &mut [M::N],
    ) {
        self.0.tape.run(
            (m, functions),
            at.t,
            [at.q, at.v],
            work,
            &mut out[..at.q.len()],
        );
    }
}
