//! Compiled equations under a method: singly, or one member of an ensemble to a lane.

use std::cell::RefCell;
use std::sync::Arc;

use hooke_expr::Tape;
use hooke_ode::engine::{Settings, SystemStepper};
use hooke_ode::{Drag, Jacobian, SecondOrder, System};
use hooke_simd::{Level, Math, Scalar, Sines, dispatch};

use super::Order;
use super::program::Motion;
use crate::equations::{Arguments, Equations};
use crate::lanes::{self, LaneStepper, Member, Vectorized};
use crate::stepper::ModelStepper;

/// A motion with values for its parameters.
#[derive(Clone)]
pub struct Compiled {
    pub motion: Arc<Motion>,
    /// Of the parameters.
    pub values: Vec<f64>,
    steady_values: Vec<f64>,
}

impl Compiled {
    pub fn new(motion: Arc<Motion>, parameters: Vec<f64>) -> Self {
        Self {
            steady_values: motion.tape.steady_values(&parameters),
            motion,
            values: parameters,
        }
    }

    pub fn stepper(&self, settings: &Settings, t: f64, y: &[f64]) -> Box<dyn ModelStepper> {
        let registers = RefCell::new(loaded(&self.motion.tape, &self.steady_values));
        let interpreter = Interpreter {
            compiled: self.clone(),
            level: hooke_simd::level(),
            registers,
            slopes: RefCell::default(),
        };
        match self.motion.order {
            Order::First => Box::new(SystemStepper::new(Rates(interpreter), settings, t, y)),
            Order::Second => Box::new(SystemStepper::new(
                Accelerations(interpreter),
                settings,
                t,
                y,
            )),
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

    fn form(&self) -> usize {
        Arc::as_ptr(&self.motion).addr()
    }

    fn lane_stepper(&self, level: Level, pattern: &Member) -> Box<dyn LaneStepper + '_> {
        match self.motion.order {
            Order::First => lanes::stepper(level, InLanes::<true>(&self.motion), pattern),
            Order::Second => lanes::stepper(level, InLanes::<false>(&self.motion), pattern),
        }
    }
}

fn loaded(tape: &Tape, steady_values: &[f64]) -> Vec<f64> {
    let mut registers = vec![0.0; tape.registers()];
    tape.load(steady_values, &mut registers);
    registers
}

fn drag(motion: &Motion) -> Drag {
    if motion.reads_velocity {
        Drag::General
    } else {
        Drag::Linear
    }
}

struct Interpreter {
    compiled: Compiled,
    level: Level,
    registers: RefCell<Vec<f64>>,
    /// The Jacobian's registers and entries, once it has been asked for.
    slopes: RefCell<Option<[Vec<f64>; 2]>>,
}

impl Interpreter {
    #[inline(never)]
    fn run(&self, tape: &Tape, t: f64, state: [&[f64]; 2], registers: &mut [f64], out: &mut [f64]) {
        dispatch!(self.level, |simd| tape.run(
            (Scalar(simd), &mut Sines::new(Scalar(simd), true)),
            t,
            state,
            registers,
            out
        ));
    }

    fn rates(&self, t: f64, state: [&[f64]; 2], out: &mut [f64]) {
        self.run(
            &self.compiled.motion.tape,
            t,
            state,
            &mut self.registers.borrow_mut(),
            out,
        );
    }

    /// Where a slope is infinite, as that of a root at zero, the method does better with
    /// differences.
    fn jacobian(&self, t: f64, state: [&[f64]; 2], out: &mut Jacobian) -> bool {
        let Some(slopes) = self.compiled.motion.jacobian() else {
            return false;
        };
        let mut space = self.slopes.borrow_mut();
        let [registers, entries] = space.get_or_insert_with(|| {
            let steady_values = slopes.tape.steady_values(&self.compiled.values);
            [
                loaded(&slopes.tape, &steady_values),
                vec![0.0; slopes.places.len()],
            ]
        });
        self.run(&slopes.tape, t, state, registers, entries);
        slopes
            .places
            .iter()
            .zip(&*entries)
            .for_each(|(&[row, column], &slope)| out.add(row, column, slope));
        entries.iter().all(|slope| slope.is_finite())
    }
}

struct Rates(Interpreter);

impl System for Rates {
    fn derivative(&self, t: f64, y: &[f64], out: &mut [f64]) {
        self.0.rates(t, [y, &[]], out);
    }

    fn jacobian(&self, t: f64, y: &[f64], out: &mut Jacobian) -> bool {
        self.0.jacobian(t, [y, &[]], out)
    }
}

struct Accelerations(Interpreter);

impl SecondOrder for Accelerations {
    fn acceleration(&self, t: f64, q: &[f64], v: &[f64], out: &mut [f64]) {
        self.0.rates(t, [q, v], out);
    }

    fn drag(&self, _rates: &mut [f64]) -> Drag {
        drag(&self.0.compiled.motion)
    }

    fn acceleration_jacobian(&self, t: f64, q: &[f64], v: &[f64], out: &mut Jacobian) -> bool {
        self.0.jacobian(t, [q, v], out)
    }
}

#[derive(Clone, Copy)]
struct InLanes<'a, const IS_FIRST_ORDER: bool>(&'a Motion);

impl<const IS_FIRST_ORDER: bool> Equations for InLanes<'_, IS_FIRST_ORDER> {
    const FIXED: Option<usize> = None;
    const IS_FIRST_ORDER: bool = IS_FIRST_ORDER;

    fn drag(self) -> Drag {
        drag(self.0)
    }

    fn work(self, _coordinates: usize) -> usize {
        self.0.tape.registers()
    }

    fn load<N: Copy>(self, parameters: &[N], work: &mut [N]) {
        self.0.tape.load(parameters, work);
    }

    fn reads_time(self) -> bool {
        self.0.reads_time
    }

    #[inline(always)]
    fn accelerate<M: Math>(
        self,
        m: M,
        sines: &mut Sines<M>,
        at: Arguments<M::N>,
        out: &mut [M::N],
        work: &mut [M::N],
    ) {
        self.0.tape.run((m, sines), at.t, [at.q, at.v], work, out);
    }
}
