//! The columns of a table of results.

use std::sync::Arc;

use hooke_models::Model;

use super::Variable;

/// The columns after `t`: those of `run.record`, or else the state and the energies.
///
/// [`Simulation::row`](crate::Simulation::row) and [`Outcome::row`](crate::Outcome::row) give their
/// values.
#[derive(Clone)]
pub struct Columns {
    model: Arc<dyn Model>,
    pub(crate) are_chosen: bool,
    /// After the whole state, unless they are chosen.
    listed: Vec<Variable>,
}

impl Columns {
    pub(crate) fn new(model: &Arc<dyn Model>, chosen: Option<Vec<Variable>>) -> Self {
        let are_chosen = chosen.is_some();
        Self {
            model: model.clone(),
            are_chosen,
            listed: chosen.unwrap_or_else(|| Variable::energies_of(&**model).to_vec()),
        }
    }

    /// Those for the end of a run: the total energy and the measures, unless others were chosen.
    pub(crate) fn at_the_end(mut self) -> Self {
        if !self.are_chosen {
            self.listed.retain(|&column| column == Variable::Energy);
            self.listed
                .extend((0..self.model.facts().measure_names.len()).map(Variable::Measure));
        }
        self
    }

    /// Their names, made as they are asked for.
    pub fn names(&self) -> impl Iterator<Item = String> + use<> {
        let model = self.model.clone();
        let state = 0..self.state_columns();
        let all = state.map(Variable::State).chain(self.listed.clone());
        all.map(move |column| column.name(&*model))
    }

    fn state_columns(&self) -> usize {
        usize::from(!self.are_chosen) * self.model.layout().dimension()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Variable> {
        (0..self.state_columns())
            .map(Variable::State)
            .chain(self.listed.iter().copied())
    }

    #[cfg(feature = "plot")]
    pub(crate) fn name(&self, column: Variable) -> String {
        column.name(&*self.model)
    }

    #[cfg(feature = "plot")]
    pub(crate) fn unit(&self, column: Variable) -> &'static str {
        column.unit(&*self.model)
    }
}
