//! Typed equations, compiled once for any values of their parameters.

use std::sync::{Arc, OnceLock};

use hooke_expr::graph::{Graph, MOST_OPERATIONS, ONE, Term, ZERO};
use hooke_expr::spelling::suggest;
use hooke_expr::{Expression, Formulas, Tape};
use hooke_schema::{Checked, Section};

use super::Order;
use super::keys::{FORCES, LAGRANGIAN, RATES};
use super::lagrange::{Lagrange, Solved};
use super::look::Drawing;
use super::symbols::Symbols;
use crate::keys::start_time;

/// Below this share of inertia of its own, a coordinate's acceleration would be mostly rounding.
const LEAST_INDEPENDENCE: f64 = 1e-13;

pub struct Program {
    pub order: Order,
    pub symbols: Symbols,
    pub drawing: Drawing,
    motion: Arc<Motion>,
    pub mechanics: Option<Mechanics>,
}

/// What a Lagrangian has beside its motion.
pub struct Mechanics {
    /// The Lagrangian and the energy.
    pub energies: Formulas,
    pub is_conservative: bool,
    pub has_constant_mass: bool,
    graph: Graph,
    lagrange: Lagrange,
    /// The motion under a mass matrix that is not definite. None if it is too large.
    reflected: OnceLock<Option<Arc<Motion>>>,
}

/// The rates of the variables, or the accelerations of the coordinates.
pub struct Motion {
    pub formulas: Formulas,
    pub tape: Tape,
    pub order: Order,
    pub reads_time: bool,
    pub reads_velocity: bool,
    dimension: usize,
    independence: Formulas,
    jacobian: OnceLock<Option<Slopes>>,
}

/// The entries of a Jacobian that are not always zero.
pub struct Slopes {
    pub places: Vec<[usize; 2]>,
    pub tape: Tape,
}

impl Motion {
    fn new(
        graph: &Graph,
        order: Order,
        Solved {
            accelerations,
            independence,
        }: Solved,
    ) -> Option<Arc<Self>> {
        let (formulas, count) = (graph.formulas(&accelerations), accelerations.len());
        let dimension = if order == Order::First {
            count
        } else {
            2 * count
        };
        Some(Arc::new(Self {
            tape: Tape::new(&formulas, dimension, order == Order::Second)
                .filter(|_| !graph.is_overfull())?,
            reads_time: formulas.reads_time(),
            reads_velocity: formulas.reads_state(count..dimension),
            independence: graph.formulas(&independence),
            jacobian: OnceLock::new(),
            formulas,
            order,
            dimension,
        }))
    }

    /// With others that read the same.
    pub fn with_formulas(&self, formulas: Formulas) -> Option<Arc<Self>> {
        Some(Arc::new(Self {
            tape: Tape::new(&formulas, self.dimension, self.order == Order::Second)?,
            formulas,
            independence: self.independence.clone(),
            jacobian: OnceLock::new(),
            ..*self
        }))
    }

    /// It is derived when an implicit method first asks. None if it is too large.
    pub fn jacobian(&self) -> Option<&Slopes> {
        let derive = || {
            let mut graph = Graph::default();
            let rates = graph.add_formulas(&self.formulas);
            let rows = graph.gradients(&rates, None, |index| Some((index, ONE)));
            let entries = rows.iter().enumerate().flat_map(|(row, entries)| {
                entries
                    .iter()
                    .map(move |&(column, slope)| ([row, column], slope))
            });
            let (places, slopes): (_, Vec<Term>) = entries.unzip();
            let formulas = (!graph.is_overfull()).then(|| graph.formulas(&slopes))?;
            Some(Slopes {
                places,
                tape: Tape::new(&formulas, self.dimension, true)?,
            })
        };
        self.jacobian.get_or_init(derive).as_ref()
    }

    /// The first coordinate at which its way of solving breaks down.
    pub fn weak_coordinate(&self, t: f64, y: &[f64], parameters: &[f64]) -> Option<usize> {
        let shares = self.independence.evaluate(t, y, parameters);
        shares
            .iter()
            .position(|share| !(LEAST_INDEPENDENCE..=1.0 + 1e-9).contains(share))
    }
}

fn too_large<T>(model: &Section, order: Order) -> Checked<T> {
    let key = if order == Order::First {
        &RATES
    } else {
        &LAGRANGIAN
    };
    model.fault(
        key,
        format!(
            "comes to more than {MOST_OPERATIONS} operations; shorten it, or write it in Rust \
             with hooke-ode"
        ),
    )
}

/// The expression that a table has for each of the first `count` names of the state.
fn read_each(table: &Section, symbols: &Symbols, count: usize) -> Checked<Vec<Option<Expression>>> {
    let mut all = vec![None; count];
    for entry in table.present() {
        let Some(index) = symbols
            .index_in_state(&entry.name)
            .filter(|&index| index < count)
        else {
            let choices = suggest(
                &entry.name,
                symbols.state[..count].iter().map(String::as_str).take(30),
            );
            return table.fault_of_name(entry, format!("is not in model.start. {choices}"));
        };
        all[index] =
            Some(table.expression_in(&entry.node, &entry.name, &|name| symbols.meaning(name))?);
    }
    Ok(all)
}

impl Program {
    pub fn compile(model: &Section, order: Order) -> Checked<Self> {
        let symbols = Symbols::read(model, order)?;
        let (motion, mechanics) = match order {
            Order::First => (Self::compile_rates(model, &symbols)?, None),
            Order::Second => {
                let mut mechanics = Mechanics::derive(model, &symbols)?;
                let solved = mechanics.lagrange.eliminate(&mut mechanics.graph);
                (
                    Motion::new(&mechanics.graph, order, solved),
                    Some(mechanics),
                )
            }
        };
        let Some(motion) = motion else {
            return too_large(model, order);
        };
        Ok(Self {
            order,
            drawing: Drawing::read(model, &symbols, order)?,
            symbols,
            motion,
            mechanics,
        })
    }

    fn compile_rates(model: &Section, symbols: &Symbols) -> Checked<Option<Arc<Motion>>> {
        let (table, mut graph, mut rates) = (model.table(&RATES)?, Graph::default(), Vec::new());
        for (rate, name) in read_each(&table, symbols, symbols.state.len())?
            .iter()
            .zip(&symbols.state)
        {
            let Some(rate) = rate else {
                let complaint = "is missing. Each variable of model.start needs a rate; a \
                    constant goes in model.parameters.";
                return table.fault_at(name, table.node(name), complaint.to_owned());
            };
            rates.push(graph.add_expression(rate));
        }
        Ok(Motion::new(
            &graph,
            Order::First,
            Solved {
                accelerations: rates,
                independence: Vec::new(),
            },
        ))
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
        let t = start_time(model)?;
        if self.motion.weak_coordinate(t, start, parameters).is_none() {
            return Ok(self.motion.clone());
        }
        let masses = mechanics
            .graph
            .formulas(&mechanics.lagrange.mass.concat())
            .evaluate(t, start, parameters);
        if !masses.iter().all(|mass| mass.is_finite()) {
            let complaint = "has no value at the start, as after a division by zero or the root \
                of a negative number; check it, and model.start";
            return model.fault(&LAGRANGIAN, complaint);
        }
        let count = start.len() / 2;
        let mut weak = masses
            .chunks(count)
            .position(|row| row.iter().all(|&mass| mass == 0.0));
        if weak.is_none() {
            let Some(motion) = mechanics.reflected() else {
                return too_large(model, self.order);
            };
            weak = motion.weak_coordinate(t, start, parameters);
            if weak.is_none() {
                return Ok(motion);
            }
        }
        let name = &self.symbols.state[weak.unwrap_or(0)];
        model.fault(&LAGRANGIAN, format!(
            "has a singular mass matrix at the start, where `{name}` has no inertia of its own. \
             Give it a term such as {name}_dot^2/2, leave out a coordinate that the others fix, \
             or start elsewhere."
        ))
    }
}

impl Mechanics {
    fn derive(model: &Section, symbols: &Symbols) -> Checked<Self> {
        let (mut graph, count) = (Graph::default(), symbols.state.len() / 2);
        let lagrangian = graph
            .add_rearranged(&model.expression(LAGRANGIAN.name, &|name| symbols.meaning(name))?);
        let forces = read_each(&model.table(&FORCES)?, symbols, count)?;
        let forces: Vec<Term> = forces
            .iter()
            .map(|force| {
                force
                    .as_ref()
                    .map_or(ZERO, |force| graph.add_rearranged(force))
            })
            .collect();
        let lagrange = Lagrange::new(&mut graph, lagrangian, &forces);
        let energies = graph.formulas(&[lagrangian, lagrange.energy]);
        Ok(Self {
            is_conservative: forces.iter().all(|&force| force == ZERO) && !energies.reads_time(),
            energies,
            has_constant_mass: lagrange
                .mass
                .iter()
                .flatten()
                .all(|&mass| graph.is_steady(mass)),
            reflected: OnceLock::new(),
            graph,
            lagrange,
        })
    }

    fn reflected(&self) -> Option<Arc<Motion>> {
        let solve = || {
            let mut graph = self.graph.clone();
            let solved = self.lagrange.reflect(&mut graph);
            Motion::new(&graph, Order::Second, solved)
        };
        self.reflected.get_or_init(solve).clone()
    }
}
