//! Running a motion's tape, for a single run.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use hooke_expr::Tape;
use hooke_ode::engine::{SCALAR, within};
use hooke_ode::{Drag, Jacobian};
use hooke_simd::Level;

use super::motion::Motion;

pub struct Interpreter {
    pub motion: Arc<Motion>,
    /// Of the parameters, and then of the branches.
    values: Vec<f64>,
    level: Level,
    space: RefCell<Space>,
    /// Whether each branch follows its guard, and is not held.
    pub is_free: bool,
    /// Whether the features are looked at, and whether one has leapt.
    pub screens: bool,
    pub has_leapt: Cell<bool>,
    /// Whether a branch that is held has had no value.
    pub has_overrun: Cell<bool>,
}

#[derive(Default)]
struct Space {
    registers: Vec<f64>,
    /// Each is loaded when it is first needed.
    of_free_tape: Vec<f64>,
    of_slopes: Vec<f64>,
    entries: Vec<f64>,
    /// At the last evaluation that was screened.
    features: Vec<f64>,
}

fn loaded<'a>(tape: &Tape, values: &[f64], registers: &'a mut Vec<f64>) -> &'a mut [f64] {
    if registers.is_empty() {
        registers.resize(tape.registers(), 0.0);
        tape.load(&tape.steady_values(values), registers);
    }
    registers
}

pub fn drag(motion: &Motion) -> Drag {
    if motion.reads_velocity {
        Drag::General
    } else {
        Drag::Linear
    }
}

impl Interpreter {
    pub fn new(motion: Arc<Motion>, values: Vec<f64>) -> Self {
        let features = vec![f64::NAN; motion.features().len()];
        let mut interpreter = Self {
            motion,
            values,
            level: hooke_simd::level(),
            space: RefCell::new(Space {
                features,
                ..Space::default()
            }),
            is_free: false,
            screens: false,
            has_leapt: Cell::new(false),
            has_overrun: Cell::new(false),
        };
        interpreter.change_values(|_| ());
        interpreter
    }

    /// As `rates`, where that is not the hottest path.
    #[inline(never)]
    pub fn outputs(&self, t: f64, q: &[f64], v: &[f64], out: &mut [f64]) {
        self.rates(t, q, v, out);
    }

    pub fn values(&self) -> &[f64] {
        &self.values
    }

    pub fn change_values(&mut self, change: impl FnOnce(&mut [f64])) {
        let (space, first) = (self.space.get_mut(), self.motion.parameters());
        let parameters = self.values[..first].to_vec();
        change(&mut self.values);
        if parameters != self.values[..first] {
            space.of_free_tape.clear();
        }
        space.of_slopes.clear();
        space.registers.clear();
        loaded(&self.motion.tape, &self.values, &mut space.registers);
    }

    pub fn features(&self) -> Vec<f64> {
        self.space.borrow().features.clone()
    }

    pub fn restore_features(&mut self, features: &[f64]) {
        self.space.get_mut().features.copy_from_slice(features);
    }

    #[inline(always)]
    pub fn rates(&self, t: f64, q: &[f64], v: &[f64], out: &mut [f64]) {
        let (motion, out) = (&*self.motion, &mut out[..self.motion.count()]);
        let space = &mut *self.space.borrow_mut();
        if self.is_free {
            return self.free_rates(t, [q, v], &mut space.of_free_tape, out);
        }
        motion
            .tape
            .run_singly(self.level, t, [q, v], &mut space.registers, out);
        if self.screens && motion.screen(SCALAR, &space.registers, &mut space.features) != 0 {
            self.has_leapt.set(true);
        }
        if motion.can_fall_short && out.iter().any(|rate| !rate.is_finite()) {
            self.rates_with_care(t, [q, v], out);
        }
    }

    #[inline(never)]
    fn free_rates(&self, t: f64, state: [&[f64]; 2], registers: &mut Vec<f64>, out: &mut [f64]) {
        let tape = self.motion.free_tape();
        if let Some(tape) = tape {
            tape.run_singly(
                self.level,
                t,
                state,
                loaded(tape, &self.values, registers),
                out,
            );
        }
        if tape.is_none() || !within(out, f64::MAX) {
            self.rates_with_care(t, state, out);
        }
    }

    /// A branch that is held may have no value beyond its switch, as max(0, x)^1.5 has none; or a
    /// part may have overflowed.
    #[cold]
    fn rates_with_care(&self, t: f64, state: [&[f64]; 2], out: &mut [f64]) {
        self.has_overrun.set(true);
        out.copy_from_slice(
            &self
                .motion
                .formulas
                .evaluate(t, &state.concat(), &self.values),
        );
    }

    /// Where a slope is infinite, as that of a root at zero, the method does better with
    /// differences.
    pub fn jacobian(&self, t: f64, state: [&[f64]; 2], out: &mut Jacobian) -> bool {
        let Some(slopes) = self.motion.jacobian() else {
            return false;
        };
        let Space {
            of_slopes, entries, ..
        } = &mut *self.space.borrow_mut();
        entries.resize(slopes.places.len(), 0.0);
        slopes.tape.run_singly(
            self.level,
            t,
            state,
            loaded(&slopes.tape, &self.values, of_slopes),
            entries,
        );
        if !within(entries, f64::MAX) {
            *entries = slopes.formulas.evaluate(t, &state.concat(), &self.values);
        }
        let pairs = slopes.places.iter().zip(&*entries);
        pairs.for_each(|(&[row, column], &slope)| out.add(row, column, slope));
        within(entries, f64::MAX)
    }
}
