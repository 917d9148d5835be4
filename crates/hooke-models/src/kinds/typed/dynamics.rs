//! Typed equations as a system, with what is held between two switches: the branches, the surfaces
//! that the motion slides along, and the contacts that are closed.

use std::cell::RefCell;
use std::sync::Arc;

use hooke_ode::engine::Settings;
use hooke_ode::engine::expansion::{Expandable, Kernel};
use hooke_ode::{Drag, ErrorKind, Jacobian, Method, SecondOrder, System};
use serde::{Deserialize, Serialize};

use super::interpreter::{Interpreter, drag};
use super::motion::Motion;
use super::surface::{Blend, Surface};
use crate::constrained::{ActiveSet, Level, Solver};

pub struct Dynamics {
    /// It has each surface that is slid along on its lower side.
    pub interpreter: Interpreter,
    pub regime: Regime,
    /// For each of those surfaces, one that has that one on its upper side.
    upper_sides: Vec<Interpreter>,
    pub solver: Option<RefCell<Solver>>,
    pub direction: f64,
    method: Method,
    /// Whether the tape alone gives the rates.
    is_plain: bool,
}

/// The discrete state, beside the branches.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Regime {
    /// Those that the motion lay on at the last switch.
    pub surfaces: Vec<Surface>,
    pub active: ActiveSet,
    /// For each guard, the values between which all this holds.
    pub bands: Vec<[f64; 2]>,
    /// The largest that each component of the state has been, and each staircase's rate at a
    /// switch.
    pub sizes: Vec<f64>,
    pub fastest: Vec<f64>,
}

impl Regime {
    pub fn sliding(&self) -> impl Iterator<Item = &Surface> + Clone {
        self.surfaces.iter().filter(|surface| surface.side == 0)
    }

    pub fn has_margins(&self) -> bool {
        self.sliding().next().is_some() || self.active.has_closed_contacts()
    }
}

impl Dynamics {
    pub fn new(motion: Arc<Motion>, values: Vec<f64>, settings: &Settings) -> Self {
        let solver = motion
            .extras()
            .structure
            .clone()
            .map(|structure| RefCell::new(Solver::new(structure)));
        Self {
            is_plain: solver.is_none(),
            interpreter: Interpreter::new(motion, values),
            regime: Regime::default(),
            upper_sides: Vec::new(),
            solver,
            direction: settings.direction(),
            method: settings.method,
        }
    }

    pub fn is_plain(&self) -> bool {
        self.is_plain
    }

    pub fn motion(&self) -> &Arc<Motion> {
        &self.interpreter.motion
    }

    /// The parameters, and the branches that a state lies on. A surface has its own side's, or else
    /// its lower side's, unless it is the one that is `raised`.
    pub fn values_at(&self, t: f64, y: &[f64], raised: Option<usize>) -> Vec<f64> {
        let (motion, surfaces) = (self.motion(), &self.regime.surfaces);
        let (first, mut values) = (motion.parameters(), self.interpreter.values().to_vec());
        if surfaces.is_empty() {
            let branches = motion.branches.evaluate(t, y, &values);
            values[first..].copy_from_slice(&branches);
            return values;
        }
        // One guard may read another's branch.
        for _ in 0..=motion.staircases().len() {
            let guards = motion.watched.evaluate(t, y, &values);
            let mut branches: Vec<f64> = motion
                .staircases()
                .iter()
                .zip(guards)
                .map(|(staircase, guard)| staircase.branch(guard))
                .collect();
            for (index, surface) in surfaces.iter().enumerate() {
                let side = usize::from(surface.side > 0 || raised == Some(index));
                surface
                    .members
                    .iter()
                    .for_each(|(guard, sides)| branches[*guard] = sides[side]);
            }
            if are_alike(&values[first..], &branches) {
                break;
            }
            values[first..].copy_from_slice(&branches);
        }
        values
    }

    /// Returns whether they are others than before.
    pub fn choose_branches(&mut self, t: f64, y: &[f64]) -> bool {
        let values = self.values_at(t, y, None);
        let has_changed = !are_alike(&values, self.interpreter.values());
        if has_changed {
            self.interpreter
                .change_values(|own| own.copy_from_slice(&values));
        }
        let sliding = self
            .regime
            .surfaces
            .iter()
            .enumerate()
            .filter(|own| own.1.side == 0);
        let uppers: Vec<_> = sliding
            .map(|(index, _)| self.values_at(t, y, Some(index)))
            .collect();
        self.set_upper_sides(uppers);
        has_changed
    }

    pub fn upper_sides(&self) -> Vec<Vec<f64>> {
        self.upper_sides
            .iter()
            .map(|own| own.values().to_vec())
            .collect()
    }

    pub fn set_upper_sides(&mut self, values: Vec<Vec<f64>>) {
        self.upper_sides = values
            .into_iter()
            .map(|values| Interpreter::new(self.motion().clone(), values))
            .collect();
        self.is_plain = self.solver.is_none() && self.upper_sides.is_empty();
    }

    fn respond_on(&self, side: &Interpreter, t: f64, [q, v]: [&[f64]; 2], out: &mut [f64]) {
        let Some(mut solver) = self.solver.as_ref().map(RefCell::borrow_mut) else {
            return side.outputs(t, q, v, out);
        };
        side.outputs(t, q, v, &mut solver.terms);
        solver.respond(&self.regime.active, Level::Acceleration, out);
    }

    /// The rates, with the multipliers and the rows' accelerations after them.
    pub fn respond(&self, t: f64, y: &[f64]) -> Blend {
        let (count, length) = self
            .solver
            .as_ref()
            .map(RefCell::borrow)
            .map_or((self.motion().count(), self.motion().count()), |solver| {
                (solver.structure.coordinates, solver.response_length())
            });
        let on = |side: &Interpreter| {
            let mut response = vec![0.0; length];
            self.respond_on(side, t, y.split_at(count).into(), &mut response);
            response
        };
        let uppers: Vec<_> = self.upper_sides.iter().map(on).collect();
        let planes: Vec<_> = self
            .regime
            .sliding()
            .map(|surface| surface.plane(&self.interpreter, t, y))
            .collect();
        Blend::new(on(&self.interpreter), &uppers, &planes, &y[count..])
    }

    /// Adds numbers that stay positive for as long as the sliding and the contacts can go on.
    pub fn margins(&self, t: f64, y: &[f64], out: &mut Vec<f64>) {
        let blend = self.respond(t, y);
        blend.margins(out);
        if let Some(solver) = &self.solver {
            self.regime
                .active
                .margins(&solver.borrow(), &blend.response, out);
        }
    }

    /// Onto the surfaces that are slid along, and the active rows.
    pub fn project(&self, t: f64, y: &mut [f64]) -> Result<(), ErrorKind> {
        if self.is_plain {
            return Ok(());
        }
        Surface::project_onto(self.regime.sliding(), &self.interpreter, t, y);
        let evaluate =
            &mut |t, q: &[f64], v: &[f64], out: &mut [f64]| self.interpreter.outputs(t, q, v, out);
        let project = |solver: &RefCell<Solver>| {
            solver
                .borrow_mut()
                .project(evaluate, &self.regime.active, t, y)
        };
        self.solver
            .as_ref()
            .map_or(Ok(()), project)
            .map_err(|_| ErrorKind::NoConvergence)
    }

    #[inline(always)]
    fn rates(&self, t: f64, q: &[f64], v: &[f64], out: &mut [f64]) {
        match self.is_plain {
            true => self.interpreter.rates(t, q, v, out),
            false => self.held_rates(t, q, v, &mut out[..q.len()]),
        }
    }

    #[inline(never)]
    fn held_rates(&self, t: f64, q: &[f64], v: &[f64], out: &mut [f64]) {
        match self.upper_sides.is_empty() {
            true => self.respond_on(&self.interpreter, t, [q, v], out),
            false => out.copy_from_slice(&self.respond(t, &[q, v].concat()).response[..q.len()]),
        }
    }
}

impl Expandable for Dynamics {
    fn kernel(&self, order: usize, memory: &mut Vec<f64>) -> Option<Arc<dyn Kernel>> {
        let own = Some(&self.interpreter).filter(|own| self.is_plain && !own.is_free)?;
        own.motion
            .expansion()
            .loaded_kernel(order, own.values(), memory)
    }

    fn magnitudes(&self, t: f64, y: &[f64]) -> Vec<f64> {
        if self.solver.is_some() {
            return Vec::new();
        }
        let of_rates = self
            .motion()
            .formulas
            .magnitudes(t, y, self.interpreter.values());
        [vec![0.0; y.len() - of_rates.len()], of_rates].concat()
    }

    fn note_leap(&self) {
        self.interpreter.has_leapt.set(true);
    }
}

fn are_alike(a: &[f64], b: &[f64]) -> bool {
    a.iter().zip(b).all(|(a, b)| a.to_bits() == b.to_bits())
}

/// A system that is typed equations.
pub trait TypedSystem: System + Send + 'static {
    fn dynamics(&self) -> &Dynamics;

    fn dynamics_mut(&mut self) -> &mut Dynamics;
}

macro_rules! typed_systems {
    ($($name:ident)*) => {$(
        pub struct $name(pub Dynamics);

        impl TypedSystem for $name {
            fn dynamics(&self) -> &Dynamics {
                &self.0
            }

            fn dynamics_mut(&mut self) -> &mut Dynamics {
                &mut self.0
            }
        }
    )*};
}

typed_systems!(Rates Accelerations);

impl System for Rates {
    #[inline(never)]
    fn derivative(&self, t: f64, y: &[f64], out: &mut [f64]) {
        self.0.rates(t, y, &[], out);
    }

    fn as_expandable(&self) -> Option<&dyn Expandable> {
        Some(&self.0)
    }

    fn jacobian(&self, t: f64, y: &[f64], out: &mut Jacobian) -> bool {
        self.0.is_plain && self.0.interpreter.jacobian(t, [y, &[]], out)
    }

    #[inline]
    fn return_to_constraints(&self, t: f64, y: &mut [f64]) -> Result<(), ErrorKind> {
        if self.0.is_plain {
            Ok(())
        } else {
            self.0.project(t, y)
        }
    }
}

impl SecondOrder for Accelerations {
    #[inline(never)]
    fn acceleration(&self, t: f64, q: &[f64], v: &[f64], out: &mut [f64]) {
        self.0.rates(t, q, v, out);
    }

    fn expandable(&self) -> Option<&dyn Expandable> {
        Some(&self.0)
    }

    fn drag(&self, _rates: &mut [f64]) -> Drag {
        drag(self.0.motion())
    }

    fn acceleration_jacobian(&self, t: f64, q: &[f64], v: &[f64], out: &mut Jacobian) -> bool {
        self.0.is_plain && self.0.interpreter.jacobian(t, [q, v], out)
    }

    #[inline]
    fn return_both_to_constraints(&self, t: f64, y: &mut [f64]) -> Result<(), ErrorKind> {
        if self.0.is_plain {
            Ok(())
        } else {
            self.0.project(t, y)
        }
    }

    fn noise(&self, y: &[f64], rtol: f64) -> Vec<f64> {
        let solver = self.0.solver.as_ref().map(RefCell::borrow);
        solver.map_or_else(Vec::new, |solver| {
            solver.noise(y, &self.0.regime.sizes, rtol)
        })
    }

    #[inline]
    fn visit_independence(&self, visit: &mut dyn FnMut(usize, f64)) {
        self.0
            .solver
            .iter()
            .for_each(|solver| solver.borrow().visit_independence(visit));
    }

    fn take_constrained_step(
        &self,
        t: f64,
        h: f64,
        y: &mut [f64],
    ) -> Option<Result<u64, ErrorKind>> {
        let Dynamics {
            interpreter,
            regime,
            solver,
            method,
            ..
        } = &self.0;
        let mut solver = solver
            .as_ref()
            .filter(|_| interpreter.motion.extras().has_rattle)?
            .borrow_mut();
        if !self.0.upper_sides.is_empty() || regime.active.has_friction(&solver.structure) {
            return None;
        }
        let evaluate =
            &mut |t, q: &[f64], v: &[f64], out: &mut [f64]| interpreter.outputs(t, q, v, out);
        Some(
            solver
                .rattle(evaluate, (&regime.active, *method), [t, h], y)?
                .map_err(|_| ErrorKind::NoConvergence),
        )
    }
}
