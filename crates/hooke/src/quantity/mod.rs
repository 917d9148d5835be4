//! What can be named in a scene and measured in a run.

mod columns;
mod resolver;

use hooke_expr::Expression;
use hooke_models::{Energy, EnergyForm, Model};

pub use self::columns::Columns;
pub(crate) use self::columns::{Column, Record};
pub(crate) use self::resolver::Resolver;

/// Something that changes during a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Variable {
    State(usize),
    Kinetic,
    Potential,
    Energy,
    Measure(usize),
    /// The value so far of a `[[measure]]` table.
    Measured(usize),
    Load,
    Driver,
    Step,
}

/// Of a `[[measure]]` table.
#[derive(Clone, Debug)]
pub(crate) struct Label {
    pub name: String,
    pub unit: &'static str,
}

impl Variable {
    pub const ENERGIES: &[Self] = &[Self::Kinetic, Self::Potential, Self::Energy];

    /// Those that a model's results have.
    pub fn energies_of(model: &dyn Model) -> &'static [Self] {
        match model.facts().energy {
            EnergyForm::None => &[],
            EnergyForm::Total => &[Self::Energy],
            EnergyForm::KineticAndPotential => Self::ENERGIES,
        }
    }

    pub fn name(self, model: &dyn Model) -> String {
        let word = match self {
            Self::State(index) => return model.layout().name(index),
            Self::Measure(index) => model.facts().measure_names[index],
            Self::Measured(index) => return format!("measure.{index}"),
            Self::Kinetic => "kinetic",
            Self::Potential => "potential",
            Self::Energy => "energy",
            Self::Load => "load",
            Self::Driver => "driver",
            Self::Step => "step",
        };
        word.to_owned()
    }

    pub fn unit(self, model: &dyn Model) -> &'static str {
        match self {
            Self::State(index) => model.layout().unit(index),
            Self::Kinetic | Self::Potential | Self::Energy => "J",
            Self::Measure(_) | Self::Measured(_) => "",
            Self::Load => "N",
            Self::Driver => "m",
            Self::Step => "s",
        }
    }

    /// Whether the time and the state are enough to give its value.
    pub fn follows_the_state(self, model: &dyn Model) -> bool {
        match self {
            Self::Measure(_) => model.extensions().measures.is_some(),
            _ => !matches!(self, Self::Step | Self::Measured(_)),
        }
    }

    /// NaN for one that does not follow the state.
    pub fn at(self, model: &dyn Model, t: f64, y: &[f64]) -> f64 {
        let extensions = model.extensions();
        let value = match self {
            Self::State(index) => Some(y[index]),
            Self::Kinetic | Self::Potential | Self::Energy => {
                Some(self.of_energy(model.energy(t, y)))
            }
            Self::Measure(index) => extensions.measures.map(|own| own.measures(y)[index]),
            Self::Load => extensions.earthquakes.map(|blocks| blocks.load(t, y)),
            Self::Driver => extensions.earthquakes.map(|blocks| blocks.driver(t)),
            Self::Step | Self::Measured(_) => None,
        };
        value.unwrap_or(f64::NAN)
    }

    /// It must be one of the energies.
    pub fn of_energy(self, energy: Energy) -> f64 {
        match self {
            Self::Kinetic => energy.kinetic,
            Self::Potential => energy.potential,
            _ => energy.total(),
        }
    }
}

/// Something to measure: a name from a scene's results, or an expression of them.
/// [`Scene::quantity`](crate::Scene::quantity) makes one, and a [`Readout`](crate::Readout) gives
/// its value.
#[derive(Clone, Debug, PartialEq)]
pub struct Quantity {
    /// Its text.
    pub name: String,
    /// Empty for an expression, but for one that only shifts a position by the driver's.
    pub unit: &'static str,
    pub(crate) expression: Expression,
    /// The expression's parameters: what it reads beside the time and the state.
    pub(crate) derived: Vec<Variable>,
}

impl Quantity {
    /// Its expression, if that reads only the time and the state.
    pub(crate) fn of_state(&self) -> Option<&Expression> {
        self.derived.is_empty().then_some(&self.expression)
    }

    /// `variable` gives the value of each derived one. `work` is working space.
    pub(crate) fn value(
        &self,
        (t, y): (f64, &[f64]),
        variable: impl Fn(Variable) -> f64,
        work: &mut Vec<f64>,
    ) -> f64 {
        let derived: Vec<f64> = self.derived.iter().copied().map(variable).collect();
        self.expression.evaluate_with(t, y, &derived, work)
    }

    /// Its name, with its unit.
    pub fn label(&self) -> String {
        if self.unit.is_empty() {
            self.name.clone()
        } else {
            format!("{} ({})", self.name, self.unit)
        }
    }
}
