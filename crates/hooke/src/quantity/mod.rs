//! What can be named in a scene and measured in a run.

mod columns;
mod resolver;

use hooke_expr::{Expression, ExpressionError};
use hooke_models::{Energy, EnergyForm, Model};

pub use self::columns::Columns;
pub(crate) use self::resolver::Resolver;

/// Something that changes during a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Variable {
    State(usize),
    Kinetic,
    Potential,
    Energy,
    Measure(usize),
    Load,
    Driver,
    Step,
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
            Self::Measure(_) => "",
            Self::Load => "N",
            Self::Driver => "m",
            Self::Step => "s",
        }
    }

    /// NaN for one that these do not hold.
    pub fn value(self, state: &[f64], energy: Option<Energy>, measures: &[f64]) -> f64 {
        let value = match self {
            Self::State(index) => Some(state[index]),
            Self::Kinetic => energy.map(|energy| energy.kinetic),
            Self::Potential => energy.map(|energy| energy.potential),
            Self::Energy => energy.map(Energy::total),
            Self::Measure(index) => measures.get(index).copied(),
            Self::Load | Self::Driver | Self::Step => None,
        };
        value.unwrap_or(f64::NAN)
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
    pub(crate) fn new(model: &dyn Model, text: &str) -> Result<Self, ExpressionError> {
        let (resolver, name) = (Resolver::for_quantities(model), text.trim());
        let expression = Expression::parse(text, &|name| resolver.meaning(name))?;
        let unit = match resolver.variable(name.trim_end_matches(" - driver")) {
            Ok(variable) => variable.unit(model),
            Err(_) if name == "t" => "s",
            Err(_) => "",
        };
        Ok(Self {
            name: name.to_owned(),
            unit,
            expression,
            derived: resolver.into_used(),
        })
    }

    /// Its expression, if that reads only the time and the state.
    pub(crate) fn of_state(&self) -> Option<&Expression> {
        self.derived.is_empty().then_some(&self.expression)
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
