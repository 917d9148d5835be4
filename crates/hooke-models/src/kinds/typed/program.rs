//! Typed equations, compiled once for any values of their parameters.

use std::sync::Arc;

use hooke_expr::graph::{Graph, MOST_OPERATIONS};
use hooke_expr::{Builder, Formulas, Held, Meaning};
use hooke_schema::{Checked, Section};

use super::assignment::{Assignment, assign};
use super::definitions::Definitions;
use super::expansion::expand;
use super::hamilton::Hamilton;
use super::keys::{FORCES, PARAMETERS, RATES};
use super::lagrange::Solved;
use super::look::Drawing;
use super::mechanics::Mechanics;
use super::motion::{Extras, Motion};
use super::parameters::Parameters;
use super::symbols::Symbols;
use super::{Formalism, Order};

pub struct Program {
    pub formalism: Formalism,
    pub symbols: Symbols,
    definitions: Definitions,
    /// For each key of `model.start`.
    pub starts: Vec<Assignment>,
    /// The parameters that events set, which follow the state in this order.
    pub set: Vec<usize>,
    /// It holds only while these parameters have these values, which set counts or subscripts.
    pub structural: Vec<(usize, f64)>,
    pub drawing: Drawing,
    motion: Arc<Motion>,
    pub mechanics: Option<Mechanics>,
    pub hamilton: Option<Hamilton>,
}

fn too_large<T>(model: &Section, formalism: Formalism) -> Checked<T> {
    model.fault(
        formalism.main_key(),
        format!(
            "comes to more than {MOST_OPERATIONS} operations; shorten it, or write it in Rust \
             with hooke-ode"
        ),
    )
}

/// The place of the expression that a table has for each of the first `count` names of the state.
fn read_each(
    table: &Section,
    symbols: &Symbols,
    count: usize,
    are_rates: bool,
    builder: &mut Builder,
) -> Checked<Vec<Option<usize>>> {
    let mut all = vec![None; count];
    for (entry, assignment) in table
        .present()
        .zip(assign(table, symbols, count, are_rates, builder)?)
    {
        let places = expand(
            builder,
            table,
            (&entry.name, &entry.node),
            assignment.cases(),
        )?;
        for (&[_, variable], place) in assignment.members.iter().zip(places) {
            all[variable] = Some(place);
        }
    }
    Ok(all)
}

impl Program {
    pub fn compile(
        model: &Section,
        formalism: Formalism,
        parameters: &Parameters,
    ) -> Checked<Self> {
        let symbols = Symbols::read(model, formalism, parameters)?;
        let (scope, set) = (
            |name: &str| symbols.meaning(name),
            symbols.set_by_events(model),
        );
        let (mut builder, held) = (
            Builder::new(&scope, &parameters.values),
            Held::new(parameters.values.len()),
        );
        let count = symbols.layout.coordinates;
        let starts = assign(
            &model.table(formalism.start_key())?,
            &symbols,
            count,
            false,
            &mut builder,
        )?;
        let definitions = Definitions::read(model, &symbols, (parameters, &set), &mut builder)?;
        let forces = read_each(&model.table(&FORCES)?, &symbols, count, false, &mut builder)?;
        let or_zero = |force: Option<usize>| force.unwrap_or_else(|| builder.constant(0.0));
        let forces: Vec<usize> = forces.into_iter().map(or_zero).collect();
        let (motion, mechanics, hamilton) = match formalism {
            Formalism::Rates => (
                Self::compile_rates(model, &symbols, &mut builder, held)?,
                None,
                None,
            ),
            Formalism::Lagrangian => {
                let mut own = Mechanics::derive(model, &symbols, &forces, &mut builder, held)?;
                (own.motion(), Some(own), None)
            }
            Formalism::Hamiltonian => {
                let (motion, own) = Hamilton::derive(model, &forces, &mut builder, held)?;
                (motion, None, Some(own))
            }
        };
        let Some(motion) = motion else {
            return too_large(model, formalism);
        };
        let drawing = Drawing::read(model, &symbols, formalism, &mut builder)?;
        let structural = builder
            .structural()
            .chain(symbols.structural.iter().copied());
        let structural: Vec<_> = structural
            .map(|place| (place, parameters.values[place]))
            .collect();
        let is_both =
            |place: &usize| set.contains(place) && structural.iter().any(|own| own.0 == *place);
        if let Some(parameter) = parameters
            .named
            .iter()
            .find(|parameter| is_both(&parameter.first))
        {
            let complaint = "sets a count or a subscript, so an event cannot set it".to_owned();
            return model
                .table(&PARAMETERS)?
                .fault_of_name(parameter.entry, complaint);
        }
        Ok(Self {
            formalism,
            symbols,
            definitions,
            starts,
            set,
            structural,
            drawing,
            motion,
            mechanics,
            hamilton,
        })
    }

    /// What at rest is the Lagrangian, and the energy.
    pub fn energies(&self) -> Option<&Formulas> {
        let of_lagrangian = self.mechanics.as_ref().map(|own| &own.energies);
        of_lagrangian.or(self.hamilton.as_ref().map(|own| &own.energies))
    }

    fn compile_rates(
        model: &Section,
        symbols: &Symbols,
        builder: &mut Builder,
        mut held: Held,
    ) -> Checked<Option<Arc<Motion>>> {
        let (table, mut graph) = (model.table(&RATES)?, Graph::default());
        let places = read_each(&table, symbols, symbols.state.len(), true, builder)?;
        if let Some(name) = places
            .iter()
            .position(Option::is_none)
            .map(|place| &symbols.state[place])
        {
            let complaint = "is missing. Each variable of model.start needs a rate; a constant \
                goes \
                in model.parameters.";
            return table.fault_at(name, table.node(name), complaint.to_owned());
        }
        let rates = builder.formulas(&places.into_iter().flatten().collect::<Vec<_>>());
        let solved = Solved {
            accelerations: held.add(&mut graph, &rates, false),
            independence: Vec::new(),
        };
        Ok(Motion::new(
            &graph,
            &held,
            Order::First,
            solved,
            Extras::default(),
        ))
    }

    /// One of the user's names. `parameter` says what each of those stands for.
    pub fn find(&self, name: &str, parameter: impl Fn(usize) -> Meaning) -> Option<Meaning> {
        self.definitions
            .find(name, &parameter)
            .or_else(|| match self.symbols.find(name)? {
                &Meaning::Parameter(place) => Some(parameter(place)),
                other => Some(other.clone()),
            })
    }

    /// Whether it is the motion that serves most starts.
    pub fn is_usual(&self, motion: &Arc<Motion>) -> bool {
        Arc::ptr_eq(motion, &self.motion)
    }

    /// The motion that can be solved for from this start.
    pub fn motion(
        &self,
        model: &Section,
        start: &[f64],
        parameters: &[f64],
    ) -> Checked<Arc<Motion>> {
        let Some(mechanics) = &self.mechanics else {
            return Ok(self.motion.clone());
        };
        mechanics.solvable_motion(model, &self.motion, &self.symbols, (start, parameters))
    }
}
