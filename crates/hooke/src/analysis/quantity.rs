//! Something to measure: a name, or an expression of names.

use std::cell::{OnceCell, RefCell};

use hooke_expr::{Expression, ExpressionError, Meaning};

use super::AnalysisError;
use crate::columns::Column;
use crate::models::Model;
use crate::{Energy, Scene, Simulation};

/// What a quantity may read beside the state.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Extra {
    Column(Column),
    Load,
    Driver,
    Step,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Quantity {
    pub name: String,
    /// Empty for an expression, but for one that only shifts a position by the driver's.
    pub unit: &'static str,
    expression: Expression,
    extras: Vec<Extra>,
}

fn extras(model: &dyn Model) -> Vec<(&'static str, &'static str, Extra)> {
    let energies = if model.energy_columns().is_empty() { &[] } else { Column::ENERGIES };
    let mut all: Vec<_> =
        energies.iter().map(|&column| (column.energy_name(), "J", Extra::Column(column))).collect();
    let measures = model.measure_names().iter().enumerate();
    all.extend(measures.map(|(index, &name)| (name, "", Extra::Column(Column::Measure(index)))));
    if model.catalog().is_some() {
        all.extend([("load", "N", Extra::Load), ("driver", "m", Extra::Driver)]);
    }
    all.push(("step", "s", Extra::Step));
    all
}

impl Quantity {
    pub(crate) fn new(model: &dyn Model, text: &str) -> Result<Self, ExpressionError> {
        let (names, parameters, known, used) =
            (model.names(), model.named_parameters(), extras(model), RefCell::new(Vec::new()));
        let extra = |name: &str| known.iter().find(|extra| extra.0 == name);
        let meaning = |name: &str| {
            let parameter =
                || parameters.iter().find(|named| named.0 == name).map(|named| Meaning::Constant(named.1));
            let read_extra = || {
                used.borrow_mut().push(extra(name)?.2);
                Some(Meaning::Parameter(used.borrow().len() - 1))
            };
            let found = names.index_of(name).map(Meaning::State).or_else(parameter).or_else(read_extra);
            found.or((name == "t").then_some(Meaning::Time)).ok_or_else(|| {
                let others = known.iter().map(|extra| extra.0).chain(parameters.iter().map(|named| named.0));
                names.refuse(name, &others.chain(["t"]).collect::<Vec<_>>())
            })
        };
        let (expression, name) = (Expression::parse(text, &meaning)?, text.trim());
        let plain = name.trim_end_matches(" - driver");
        let unit = names.index_of(plain).map(|index| names.unit(index)).or(extra(plain).map(|extra| extra.1));
        let unit = unit.unwrap_or(if name == "t" { "s" } else { "" });
        Ok(Self { name: name.to_owned(), unit, expression, extras: used.into_inner() })
    }

    /// Its expression, if that reads only the time and the state.
    pub(crate) fn of_state(&self) -> Option<&Expression> {
        self.extras.is_empty().then_some(&self.expression)
    }

    /// Its name, with its unit.
    pub fn label(&self) -> String {
        if self.unit.is_empty() { self.name.clone() } else { format!("{} ({})", self.name, self.unit) }
    }
}

/// Reads quantities of a simulation's present, and works out what they share only once.
pub struct Readout<'a> {
    simulation: &'a Simulation,
    energy: OnceCell<Option<Energy>>,
    measures: OnceCell<Vec<f64>>,
    work: RefCell<Vec<f64>>,
}

impl<'a> Readout<'a> {
    pub fn new(simulation: &'a Simulation) -> Self {
        Self { simulation, energy: OnceCell::new(), measures: OnceCell::new(), work: RefCell::default() }
    }

    pub fn energy(&self) -> Option<Energy> {
        *self.energy.get_or_init(|| self.simulation.energy())
    }

    pub fn value(&self, quantity: &Quantity) -> f64 {
        let simulation = self.simulation;
        let extra = |extra: &Extra| match *extra {
            Extra::Column(column @ Column::Measure(_)) => {
                column.value(&[], None, self.measures.get_or_init(|| simulation.measures()))
            }
            Extra::Column(column) => column.value(&[], self.energy(), &[]),
            Extra::Load => simulation.load().unwrap_or(f64::NAN),
            Extra::Driver => simulation.travel(),
            Extra::Step => simulation.scene().dt().unwrap_or_else(|| simulation.last_step()),
        };
        let extras: Vec<f64> = quantity.extras.iter().map(extra).collect();
        quantity.expression.evaluate_with(
            simulation.time(),
            simulation.state(),
            &extras,
            &mut self.work.borrow_mut(),
        )
    }
}

impl Scene {
    #[doc(hidden)]
    pub fn quantity(&self, text: &str) -> Result<Quantity, AnalysisError> {
        Quantity::new(&*self.model, text).map_err(|error| AnalysisError::Refused(error.message))
    }
}
