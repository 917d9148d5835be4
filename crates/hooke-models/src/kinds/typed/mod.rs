//! Equations that the user types: rates of change (`ode`), or a Lagrangian.

mod assignment;
mod controls;
mod data;
mod definitions;
mod drives;
mod expansion;
mod family;
mod interpreter;
mod keys;
mod lagrange;
mod look;
mod motion;
mod parameters;
mod program;
mod read;
mod scan;
mod stepping;
mod switched;
mod symbols;

use std::borrow::Cow;
use std::sync::Arc;

use drives::Shifted;
use hooke_expr::{Formulas, Meaning};
use hooke_ode::ErrorKind;
use hooke_ode::engine::Settings;
use hooke_schema::key::Key;
use look::Drawing;
use program::Program;
use stepping::Compiled;

use crate::extensions::{
    DataFile, Diagnosis, Extensions, NamedParameters, Parts, Pose, Vocabulary,
};
use crate::keys::{with_value, with_values};
use crate::picture::{Picture, Point};
use crate::stepper::ModelStepper;
use crate::{Energy, EnergyForm, Extent, Facts, Kind, Layout, Model, Timescales};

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
    ],
    read: |model| read::read(model, Order::First),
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
        &keys::BODIES,
        &keys::PATH,
    ],
    read: |model| read::read(model, Order::Second),
    size: |_| Ok(None),
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    First,
    Second,
}

impl Order {
    fn start_key(self) -> &'static Key {
        if self == Self::First {
            &keys::VARIABLES
        } else {
            &keys::COORDINATES
        }
    }
}

struct Typed {
    program: Arc<Program>,
    compiled: Compiled,
    /// It ends with the parameters that events set.
    start: Vec<f64>,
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

    fn rates(&self, t: f64, y: &[f64]) -> Vec<f64> {
        let rates = self
            .compiled
            .motion
            .formulas
            .evaluate(t, y, &self.values(y));
        let dimension = self.layout().dimension();
        [
            &y[rates.len()..dimension],
            &rates,
            &vec![0.0; y.len() - dimension],
        ]
        .concat()
    }

    fn places(&self, t: f64, y: &[f64]) -> Vec<Point> {
        let shifted = self.shifted.as_ref().map(|shifted| &shifted.places);
        let formulas = shifted.unwrap_or(&self.program.drawing.places);
        let values = formulas.evaluate(t, y, &self.values(y));
        values.as_chunks().0.to_vec()
    }

    /// The Lagrangian and the energy.
    fn energies(&self) -> Option<&Formulas> {
        let shifted = self.shifted.as_ref().and_then(|own| own.energies.as_ref());
        shifted.or(self.program.mechanics.as_ref().map(|own| &own.energies))
    }

    /// The first rate that has no value, here or a little way on.
    fn rate_without_value(&self, t: f64, y: &[f64], settings: &Settings) -> Option<usize> {
        let (rates, rounding) = (self.rates(t, y), 1e-12 * t.abs().max(1e-3));
        let reach = if settings.method.is_adaptive() {
            1e3 * rounding
        } else {
            settings.dt
        };
        let first_lost = |rates: &[f64]| rates.iter().position(|rate| !rate.is_finite());
        first_lost(&rates).or_else(|| {
            [0.5, 1.0]
                .map(|share| share * reach * settings.direction())
                .into_iter()
                .find_map(|h| {
                    // At least by its rounding, or it might not move at all.
                    let moved = |(y, rate): (&f64, &f64)| match h * rate {
                        0.0 => *y,
                        change => {
                            y + change
                                .abs()
                                .max(4.0 * f64::EPSILON * y.abs())
                                .copysign(change)
                        }
                    };
                    let ahead: Vec<f64> = y.iter().zip(&rates).map(moved).collect();
                    first_lost(&self.rates(t + h, &ahead))
                })
        })
    }
}

impl Model for Typed {
    fn layout(&self) -> &Layout {
        &self.program.symbols.layout
    }

    fn start(&self) -> Vec<f64> {
        self.start.clone()
    }

    fn facts(&self) -> Facts {
        let (mechanics, motion) = (self.program.mechanics.as_ref(), &self.compiled.motion);
        let is_conservative = mechanics.is_some_and(|mechanics| mechanics.is_conservative);
        Facts {
            has_default_step: false,
            energy: if mechanics.is_some() {
                EnergyForm::Total
            } else {
                EnergyForm::None
            },
            is_conservative,
            is_driven: !is_conservative,
            symplectic_caveat: mechanics.and_then(|mechanics| match mechanics.has_constant_mass {
                true => motion.reads_velocity.then_some("forces depend on velocity"),
                false => Some("the inertia changes with the motion"),
            }),
            first_order_reason: mechanics
                .is_none()
                .then_some("it needs positions and velocities, as a lagrangian has"),
            bound: f64::MAX,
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
        self.program.drawing.draw(&self.places(t, y), picture);
    }

    fn extent(&self) -> Extent {
        Extent::Unknown {
            axes: self.program.drawing.axes.len(),
        }
    }

    fn extensions(&self) -> Extensions<'_> {
        let has_branches = self.compiled.motion.staircases().len() + self.program.set.len() > 0;
        Extensions {
            vocabulary: Some(self),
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
        match drawing.members.get(part) {
            Some(&member) => y[member] = target[1],
            None => Drawing::reach(|y| self.places(t, y)[part], target, y, free),
        }
    }

    fn start_keys(&self, _t: f64, y: &[f64], _start: f64) -> Vec<(String, String)> {
        let (count, table) = (
            self.layout().coordinates,
            self.program.order.start_key().name,
        );
        let key = |(index, name): (usize, &String)| match self.program.order {
            Order::First => with_value(&format!("{table}.{name}"), y[index]),
            Order::Second => with_values(&format!("{table}.{name}"), &[y[index], y[count + index]]),
        };
        let names = &self.program.symbols.state[..count];
        names.iter().enumerate().map(key).collect()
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
        self.program
            .find(name, |place| match self.program.set.binary_search(&place) {
                Ok(slot) => Meaning::State(self.layout().dimension() + slot),
                Err(_) => Meaning::Constant(self.compiled.values[place]),
            })
    }

    fn definitions(&self) -> Vec<&str> {
        self.program
            .symbols
            .defined
            .iter()
            .map(String::as_str)
            .collect()
    }

    fn data_files(&self) -> &[DataFile] {
        &self.program.symbols.files
    }
}

impl Diagnosis for Typed {
    fn diagnose(&self, cause: ErrorKind, settings: &Settings, t: f64, y: &[f64]) -> Option<String> {
        use ErrorKind::{Diverged, NoConvergence, OutsideDomain, StepVanished};
        if !matches!(
            cause,
            Diverged | OutsideDomain | StepVanished | NoConvergence
        ) {
            return None;
        }
        let (names, size) = (&self.program.symbols.state, |index: &usize| y[*index].abs());
        let largest = (0..names.len()).max_by(|a, b| size(a).total_cmp(&size(b)))?;
        if size(&largest) > 1e9 * self.start.iter().fold(1.0, |most, x| x.abs().max(most)) {
            let cure = if settings.method.is_adaptive() {
                "Check the equations"
            } else {
                "Check the equations, or lower solver.dt"
            };
            return Some(format!(
                "the run blew up: `{}` has reached {:.1e}. {cure}",
                names[largest], y[largest]
            ));
        }
        let motion = &self.compiled.motion;
        if let Some(weak) = motion.weak_coordinate(t, y, &self.values(y)) {
            let name = &names[weak];
            return Some(format!(
                "the mass matrix of model.lagrangian is singular: `{name}` has lost its inertia. \
                 Choose coordinates that hold there"
            ));
        }
        let subject = match (self.rate_without_value(t, y, settings)?, motion.order()) {
            (index, Order::First) => format!("model.rates.{}", names[index]),
            (index, Order::Second) => {
                format!(
                    "the acceleration of `{}`",
                    names[index % self.layout().coordinates]
                )
            }
        };
        Some(format!(
            "{subject} has no value, as after a division by zero, an overflow or the root of a \
             negative number. Check the equations, or stop the run before it with an event"
        ))
    }
}
