//! Equations that the user types: rates of change (`ode`), a Lagrangian or a Hamiltonian.

mod assignment;
mod bodies;
mod chatter;
mod controls;
mod data;
mod definitions;
mod diagnosis;
mod drives;
mod dynamics;
mod expansion;
mod family;
mod free_body;
mod hamilton;
mod interpreter;
mod jump;
mod keys;
mod lagrange;
mod look;
mod mechanics;
mod motion;
mod parameters;
mod program;
mod reactions;
mod read;
mod rows;
mod scan;
mod settle;
mod start;
mod stepping;
mod surface;
mod switched;
mod symbols;
mod tangent;
mod transition;

use std::borrow::Cow;
use std::sync::Arc;

use drives::Shifted;
use dynamics::{Accelerations, Dynamics, Rates};
use hooke_expr::{Expression, Formulas, Meaning};
use hooke_ode::engine::Settings;
use hooke_ode::{Method, System};
use hooke_schema::key::Key;
use look::Drawing;
use program::Program;
use stepping::Compiled;
pub use tangent::TangentEquations;

use crate::constrained::ActiveSet;
use crate::extensions::{DataFile, Extensions, NamedParameters, Parts, Pose, Smooth, Vocabulary};
use crate::keys::{StartKey, with_value, with_values};
use crate::picture::{Picture, Point};
use crate::stepper::ModelStepper;
use crate::{Energy, EnergyForm, Extent, Facts, FreeBody, Kind, Layout, Model, Timescales};

pub static ODE: Kind = Kind {
    name: "ode",
    keys: &[
        &keys::PARAMETERS,
        &keys::INDEX,
        &keys::DATA,
        &keys::DEFINE,
        &keys::VARIABLES,
        &keys::RATES,
        &keys::PATH,
        &keys::BODIES,
        &keys::UP,
    ],
    read: |model| read::read(model, Formalism::Rates),
    size: |_| Ok(None),
};

pub static LAGRANGIAN: Kind = Kind {
    name: "lagrangian",
    keys: &[
        &keys::PARAMETERS,
        &keys::INDEX,
        &keys::DATA,
        &keys::DEFINE,
        &keys::COORDINATES,
        &keys::LAGRANGIAN,
        &keys::FORCES,
        &keys::CONSTRAINTS,
        &keys::CONTACTS,
        &keys::BODIES,
        &keys::UP,
        &keys::PATH,
    ],
    read: |model| read::read(model, Formalism::Lagrangian),
    size: |_| Ok(None),
};

pub static HAMILTONIAN: Kind = Kind {
    name: "hamiltonian",
    keys: &[
        &keys::PARAMETERS,
        &keys::INDEX,
        &keys::DATA,
        &keys::DEFINE,
        &keys::PHASE_POINT,
        &keys::HAMILTONIAN,
        &keys::FORCES,
        &keys::BODIES,
        &keys::UP,
        &keys::PATH,
    ],
    read: |model| read::read(model, Formalism::Hamiltonian),
    size: |_| Ok(None),
};

/// Of the equations that are solved.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    First,
    Second,
}

/// What the user has typed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Formalism {
    Rates,
    Lagrangian,
    Hamiltonian,
}

impl Formalism {
    fn start_key(self) -> &'static Key {
        match self {
            Self::Rates => &keys::VARIABLES,
            Self::Lagrangian => &keys::COORDINATES,
            Self::Hamiltonian => &keys::PHASE_POINT,
        }
    }

    fn main_key(self) -> &'static Key {
        match self {
            Self::Rates => &keys::RATES,
            Self::Lagrangian => &keys::LAGRANGIAN,
            Self::Hamiltonian => &keys::HAMILTONIAN,
        }
    }

    /// For each part of the state, what stands before and after the names of `model.start`.
    fn affixes(self) -> &'static [[&'static str; 2]] {
        match self {
            Self::Rates => &[["", ""]],
            Self::Lagrangian => &[["", ""], ["", "_dot"]],
            Self::Hamiltonian => &[["", ""], ["p_", ""]],
        }
    }
}

struct Typed {
    program: Arc<Program>,
    compiled: Compiled,
    /// It ends with the parameters that events set, and the multipliers.
    start: Vec<f64>,
    /// A hash of it, before it was brought onto the constraints.
    given_start: u64,
    shifted: Option<Box<Shifted>>,
}

impl Typed {
    /// Of the parameters, as events have set them.
    fn values(&self, y: &[f64]) -> Cow<'_, [f64]> {
        let mut values = Cow::from(&self.compiled.values);
        let set = self.program.set.iter().zip(&y[self.layout().dimension()..]);
        set.for_each(|(&place, &value)| values.to_mut()[place] = value);
        values
    }

    fn places(&self, t: f64, y: &[f64]) -> Vec<Point> {
        let shifted = self.shifted.as_ref().map(|shifted| &shifted.places);
        let formulas = shifted.unwrap_or(&self.program.drawing.places);
        let values = formulas.evaluate(t, y, &self.values(y));
        let drawn = |&place: &Point| self.program.drawing.up.drawn(place);
        values.as_chunks().0.iter().map(drawn).collect()
    }

    /// The Lagrangian and the energy.
    fn energies(&self) -> Option<&Formulas> {
        let shifted = self.shifted.as_ref().and_then(|own| own.energies.as_ref());
        shifted.or(self.program.energies())
    }
}

impl Model for Typed {
    fn layout(&self) -> &Layout {
        &self.program.symbols.layout
    }

    fn start(&self) -> Vec<f64> {
        self.start.clone()
    }

    fn start_component(&self, key: &str) -> Option<usize> {
        // Constraints move the start, and an unusual motion was chosen for it.
        let motion = &self.compiled.motion;
        if motion.rows() > 0 || !self.program.is_usual(motion) {
            return None;
        }
        let (path, count) = (key.strip_prefix("start.")?, self.layout().coordinates);
        let (name, offset) = match (self.program.formalism, path.split_once('.')) {
            (_, None) => (path, 0),
            (Formalism::Rates, _) => return None,
            (_, Some((name, "0"))) => (name, 0),
            (_, Some((name, "1"))) => (name, count),
            _ => return None,
        };
        let place = self.program.symbols.index_in_state(name)?;
        (place < count).then_some(place + offset)
    }

    fn facts(&self) -> Facts {
        let mechanics = self.program.mechanics.as_ref();
        let (hamilton, has_energy) = (self.program.hamilton.as_ref(), self.energies().is_some());
        let is_driven =
            mechanics.is_none_or(|own| own.is_driven) && hamilton.is_none_or(|own| own.is_driven);
        let of_hamilton = hamilton.filter(|own| own.reads_momentum);
        let has_contacts = mechanics.is_some_and(|mechanics| !mechanics.rows.contacts.is_empty());
        Facts {
            default_method: self.compiled.motion.quickest_method(),
            has_default_step: false,
            energy: if has_energy {
                EnergyForm::Total
            } else {
                EnergyForm::None
            },
            is_conservative: !is_driven && !has_contacts,
            is_driven,
            is_reversible: !has_contacts,
            symplectic_caveat: mechanics
                .and_then(|mechanics| match mechanics.has_constant_mass {
                    _ if has_contacts => Some("bodies collide"),
                    _ if mechanics.has_constraints_on_rates() => Some("constraints hold the rates"),
                    true => mechanics
                        .reads_velocity
                        .then_some("forces depend on velocity"),
                    false => Some("the inertia changes with the motion"),
                })
                .or(of_hamilton.map(|_| "forces depend on momentum")),
            discontinuity: has_contacts.then_some("bodies collide"),
            most_for_implicit: if self.compiled.motion.rows() > 0 {
                crate::constrained::MOST_FOR_IMPLICIT
            } else {
                Facts::default().most_for_implicit
            },
            first_order_reason: (!has_energy).then_some(
                "it needs positions and velocities, as a lagrangian has, or a hamiltonian",
            ),
            bound: f64::MAX,
            has_formulas: true,
            ..Facts::default()
        }
    }

    fn timescales(&self) -> Timescales {
        Timescales {
            extremes: Vec::new(),
            main: 0.0,
            excited: 0.0,
            is_linear: false,
        }
    }

    /// The potential is −L at rest, and the rest of the energy counts as kinetic.
    fn energy(&self, t: f64, y: &[f64]) -> Energy {
        let Some(energies) = self.energies() else {
            return Energy::default();
        };
        let mut at_rest = y.to_vec();
        at_rest[self.layout().coordinates..self.layout().dimension()].fill(0.0);
        let [moving, resting] = [y, &at_rest].map(|y| energies.evaluate(t, y, &self.values(y)));
        let potential = if resting[0].is_finite() {
            -resting[0]
        } else {
            0.0
        };
        Energy {
            kinetic: moving[1] - potential,
            potential,
        }
    }

    fn stepper(&self, settings: &Settings, t: f64, y: &[f64]) -> Box<dyn ModelStepper> {
        self.compiled.stepper(&self.program.set, settings, t, y)
    }

    fn draw(&self, t: f64, y: &[f64], picture: &mut Picture) {
        let drawing = &self.program.drawing;
        drawing.draw(
            &self.places(t, y),
            &drawing.solids.evaluate(t, y, &self.values(y)),
            picture,
        );
    }

    fn extent(&self) -> Extent {
        Extent::Unknown {
            axes: self.program.drawing.axes.len(),
        }
    }

    fn extensions(&self) -> Extensions<'_> {
        let motion = &self.compiled.motion;
        let has_branches = motion.staircases().len() + motion.rows() + self.program.set.len() > 0;
        Extensions {
            vocabulary: Some(self),
            smooth: Some(self),
            parts: Some(self),
            pose: Some(self),
            vectorized: (!has_branches).then_some(&self.compiled),
            parameters: Some(self),
            diagnosis: Some(self),
            drives: Some(self),
            ..Extensions::default()
        }
    }
}

impl Parts for Typed {
    fn mass(&self, _part: usize) -> Option<f64> {
        None
    }

    /// A body may depend on all of the state, of which this is the start.
    fn components(&self, layout: &Layout, part: usize) -> Vec<usize> {
        let drawing = &self.program.drawing;
        match drawing.members.get(part) {
            Some(&member) => (member..layout.dimension())
                .step_by(layout.coordinates)
                .collect(),
            None => (0..layout.dimension().min(8)).collect(),
        }
    }

    fn reactions(&self, t: f64, y: &[f64]) -> Vec<(usize, Point)> {
        let all = self.row_forces(t, y).into_iter().flatten();
        all.map(|(_, part, force)| (part, force.into())).collect()
    }

    fn free_body(&self, part: usize, t: f64, y: &[f64]) -> FreeBody {
        self.forces_on(part, t, y).unwrap_or_default()
    }

    fn tracers(&self, t: f64, y: &[f64]) -> Vec<Point> {
        match self.program.drawing.leaves_trails() {
            true => self.program.drawing.tracers(self.places(t, y)),
            false => Vec::new(),
        }
    }
}

impl Pose for Typed {
    /// Bodies are let go at rest. A point of a path may stand for a velocity too.
    fn pose(&self, part: usize, target: Point, t: f64, y: &mut [f64]) {
        let drawing = &self.program.drawing;
        let Layout { coordinates, .. } = *self.layout();
        let dimension = self.layout().dimension();
        let free = if drawing.is_path {
            dimension
        } else {
            coordinates
        };
        y[free..dimension].fill(0.0);
        let before = y.to_vec();
        let allow = |y: &mut [f64]| {
            if let Some(Err(_)) = self.project(t, y, false) {
                y.copy_from_slice(&before);
            }
        };
        match drawing.members.get(part) {
            Some(&member) => y[member] = target[1],
            None => Drawing::reach(|y| self.places(t, y)[part], allow, target, y, free),
        }
        allow(y);
    }

    fn start_keys(&self, _t: f64, y: &[f64], _start: f64) -> Vec<StartKey> {
        let (count, table) = (
            self.layout().coordinates,
            self.program.formalism.start_key().name,
        );
        let key = |(index, name): (usize, &String)| match self.program.formalism {
            Formalism::Rates => with_value(&format!("{table}.{name}"), y[index]),
            _ => with_values(&format!("{table}.{name}"), &[y[index], y[count + index]]),
        };
        let names = &self.program.symbols.state[..count];
        names.iter().enumerate().map(key).collect()
    }
}

impl Smooth for Typed {
    /// Its rates follow each switch. Its Jacobian is that of the branches at `y`.
    fn system(&self, t: f64, y: &[f64]) -> Box<dyn System> {
        let (motion, settings) = (self.compiled.motion.clone(), Settings::new(Method::Dop853));
        let mut own = Dynamics::new(motion, self.values(y).into_owned(), &settings);
        own.choose_branches(t, &y[..self.layout().dimension()]);
        own.interpreter.is_free = true;
        if let Some(Ok(active)) = self.project(t, &mut y.to_vec(), false) {
            own.regime.active = active;
        } else if let Some(structure) = &self.compiled.motion.extras().structure {
            own.regime.active = ActiveSet::new(structure);
        }
        match self.compiled.motion.order() {
            Order::First => Box::new(Rates(own)),
            Order::Second => Box::new(Accelerations(own)),
        }
    }
}

impl NamedParameters for Typed {
    fn named_parameters(&self) -> Vec<(&str, f64)> {
        let named = self.program.symbols.parameters.iter();
        named
            .map(|(name, place)| (name.as_str(), self.compiled.values[*place]))
            .collect()
    }
}

impl Vocabulary for Typed {
    fn meaning(&self, name: &str) -> Option<Meaning> {
        let (set, dimension) = (&self.program.set, self.layout().dimension());
        let of_row = || {
            let rows = &self.program.mechanics.as_ref()?.rows;
            let multiplier =
                |row: &usize| Meaning::Formula(Expression::of_state(dimension + set.len() + row));
            rows.places
                .get(name)
                .map(multiplier)
                .or_else(|| rows.families.get(name).cloned().map(Meaning::Family))
        };
        let parameter = |place| match set.binary_search(&place) {
            Ok(slot) => Meaning::State(dimension + slot),
            Err(_) => Meaning::Constant(self.compiled.values[place]),
        };
        self.program.find(name, parameter).or_else(of_row)
    }

    fn definitions(&self) -> Vec<&str> {
        let rows = self
            .program
            .mechanics
            .iter()
            .flat_map(|own| &own.rows.all)
            .take(20);
        self.program
            .symbols
            .defined
            .iter()
            .chain(rows.map(|row| &row.name))
            .map(String::as_str)
            .collect()
    }

    fn data_files(&self) -> &[DataFile] {
        &self.program.symbols.files
    }
}
