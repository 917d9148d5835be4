//! The columns of a table of results.

use std::sync::Arc;

use hooke_expr::ExpressionError;
use hooke_models::Model;

use super::{Label, Quantity, Resolver, Variable};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Column {
    /// A part of the state, an energy or a measure.
    Plain(Variable),
    /// The place of any other quantity in its record.
    Computed(usize),
}

/// What `run.record` names.
#[derive(Clone, Debug, Default)]
pub(crate) struct Record {
    columns: Vec<Column>,
    pub computed: Vec<Quantity>,
}

impl Record {
    pub fn has(&self, column: Column) -> bool {
        self.columns.contains(&column)
    }

    pub fn add(
        &mut self,
        resolver: &Resolver,
        measures: &[Label],
        text: &str,
    ) -> Result<(), ExpressionError> {
        let is_plain = |variable: &Variable| {
            !matches!(variable, Variable::Load | Variable::Driver | Variable::Step)
        };
        let measured = measures.iter().position(|label| label.name == text);
        let plain = measured
            .map(Variable::Measured)
            .or(resolver.variable(text).filter(is_plain));
        let column = match plain {
            Some(variable) => Column::Plain(variable),
            None => {
                self.computed.push(resolver.quantity_among(text, measures)?);
                Column::Computed(self.computed.len() - 1)
            }
        };
        self.columns.push(column);
        Ok(())
    }
}

/// The columns after `t`: those of `run.record`, or else the state and the energies.
///
/// [`Simulation::row`](crate::Simulation::row) and [`Outcome::row`](crate::Outcome::row) give their
/// values.
#[derive(Clone)]
pub struct Columns {
    model: Arc<dyn Model>,
    pub(crate) record: Option<Arc<Record>>,
    measures: Arc<[Label]>,
    /// So many components of the state come first.
    of_state: usize,
    listed: Vec<Column>,
}

impl Columns {
    pub(crate) fn new(
        model: &Arc<dyn Model>,
        record: Option<Arc<Record>>,
        measures: Arc<[Label]>,
    ) -> Self {
        let energies = || {
            Variable::energies_of(&**model)
                .iter()
                .copied()
                .map(Column::Plain)
                .collect()
        };
        Self {
            model: model.clone(),
            of_state: usize::from(record.is_none()) * model.layout().dimension(),
            listed: record
                .as_ref()
                .map_or_else(energies, |record| record.columns.clone()),
            record,
            measures,
        }
    }

    /// Those for the end of a run: the total energy and the model's measures, unless others were
    /// chosen; and the scene's measures.
    pub(crate) fn at_the_end(mut self) -> Self {
        if self.record.is_none() {
            self.listed
                .retain(|&column| column == Column::Plain(Variable::Energy));
            let measures = (0..self.model.facts().measure_names.len()).map(Variable::Measure);
            self.listed.extend(measures.map(Column::Plain));
        }
        for column in (0..self.measures.len())
            .map(Variable::Measured)
            .map(Column::Plain)
        {
            if !self.listed.contains(&column) {
                self.listed.push(column);
            }
        }
        self
    }

    /// Their names, made as they are asked for.
    pub fn names(&self) -> impl Iterator<Item = String> + use<> {
        let own = self.clone();
        (0..self.of_state + self.listed.len()).map(move |index| own.name(own.column(index)))
    }

    /// Their units, of which some may be empty.
    pub fn units(&self) -> impl Iterator<Item = &'static str> {
        self.iter().map(|column| self.unit(column))
    }

    fn column(&self, index: usize) -> Column {
        let listed = index.checked_sub(self.of_state);
        listed.map_or(Column::Plain(Variable::State(index)), |index| {
            self.listed[index]
        })
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Column> {
        let state = (0..self.of_state).map(Variable::State).map(Column::Plain);
        state.chain(self.listed.iter().copied())
    }

    pub(crate) fn computed(&self) -> &[Quantity] {
        self.record.as_ref().map_or(&[], |record| &record.computed)
    }

    pub(crate) fn name(&self, column: Column) -> String {
        match column {
            Column::Plain(Variable::Measured(index)) => self.measures[index].name.clone(),
            Column::Plain(variable) => variable.name(&*self.model),
            Column::Computed(index) => self.computed()[index].name.clone(),
        }
    }

    pub(crate) fn unit(&self, column: Column) -> &'static str {
        match column {
            Column::Plain(Variable::Measured(index)) => self.measures[index].unit,
            Column::Plain(variable) => variable.unit(&*self.model),
            Column::Computed(index) => self.computed()[index].unit,
        }
    }
}
