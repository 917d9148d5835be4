//! The compiled rates of the variables, or accelerations of the coordinates.

use std::sync::{Arc, OnceLock};

use hooke_expr::graph::{Graph, ONE, Term};
use hooke_expr::{Feature, Formulas, Held, Staircase, Tape};
use hooke_ode::Method;
use hooke_simd::{Mask, Math};

use super::Order;
use super::lagrange::Solved;
use crate::constrained::{Solver, Structure};
use crate::expansion::Expansion;

/// Below this share of inertia of its own, a coordinate's acceleration would be mostly rounding.
const LEAST_INDEPENDENCE: f64 = 1e-13;
/// With more operations, a step of `taylor` outgrows the processor's cache of code.
const MOST_FOR_A_SERIES: usize = 400;

pub struct Motion {
    form: Form,
    /// The guards, the features, the rates, the features again, and the branches, all with the
    /// branches held.
    pub source: Formulas,
    /// The rates, with each branch following its guard.
    pub formulas: Formulas,
    /// The rates and the features, with the branches held.
    pub tape: Tape,
    /// The guards and the features, with the branches held; and those with the rates.
    pub watched: Formulas,
    pub watched_with_rates: Formulas,
    /// For each staircase, whether its guard depends on the state.
    pub moves_with_the_state: Vec<bool>,
    pub branches: Formulas,
    pub reads_time: bool,
    pub reads_velocity: bool,
    /// Whether the tape can give no value where the formulas have one.
    pub can_fall_short: bool,
    /// Each feature, with its register in the tape.
    screened: Vec<(Feature, u32)>,
    free_tape: OnceLock<Option<Tape>>,
    jacobian: OnceLock<Option<Slopes>>,
    expansion: OnceLock<Expansion>,
    normals: [OnceLock<Vec<Option<Normal>>>; 2],
}

/// What only some models have.
#[derive(Clone, Default)]
pub struct Extras {
    /// With this, the outputs are its terms, and not yet the accelerations.
    pub structure: Option<Arc<Structure>>,
    /// The gaps and the slips, which follow the staircases' guards.
    pub guards: Vec<Term>,
    pub has_rattle: bool,
    pub jumps: Option<Arc<Jumps>>,
}

/// For a Lagrangian or a Hamiltonian that may jump at a switch.
pub struct Jumps {
    /// A Lagrangian's.
    pub structure: Option<Arc<Structure>>,
    /// Its terms, with the momenta in place of the forces; then the energy and the Lagrangian. A
    /// Hamiltonian has its rates without the forces, and then itself.
    pub formulas: Formulas,
}

/// A guard, or its rate of change, with its gradient.
pub struct Normal {
    /// The value, and then a slope for each column.
    pub formulas: Formulas,
    /// Components of the state. The time comes after them.
    pub columns: Vec<usize>,
}

/// What a shift of the phases leaves as it is.
#[derive(Clone)]
struct Form {
    order: Order,
    count: usize,
    /// The model's own. The branches come after them.
    parameters: usize,
    staircases: Vec<Staircase>,
    features: Vec<Feature>,
    independence: Formulas,
    /// As `Held::timed`.
    timed: Vec<Formulas>,
    extras: Extras,
}

/// The entries of a Jacobian that are not always zero.
pub struct Slopes {
    pub places: Vec<[usize; 2]>,
    pub formulas: Formulas,
    pub tape: Tape,
}

impl Motion {
    /// None if it is too large.
    pub fn new(
        graph: &Graph,
        held: &Held,
        order: Order,
        solved: Solved,
        extras: Extras,
    ) -> Option<Arc<Self>> {
        if graph.is_overfull() {
            return None;
        }
        let (features, terms): (Vec<Feature>, Vec<Term>) = held.features.iter().copied().unzip();
        let form = Form {
            order,
            count: solved.accelerations.len(),
            parameters: held.first,
            staircases: held.staircases.clone(),
            features,
            independence: held.released(graph, &solved.independence),
            timed: held.timed.clone(),
            extras,
        };
        let outputs = [
            &held.guards[..],
            &form.extras.guards,
            &terms,
            &solved.accelerations,
            &terms,
            &held.branches,
        ]
        .concat();
        Self::compile(form, graph.formulas(&outputs))
    }

    /// Of first-order rates without switches, given their features and the count of parameters.
    pub fn of_rates(
        graph: &Graph,
        rates: &[Term],
        (features, watched): (&[Feature], &[Term]),
        parameters: usize,
    ) -> Option<Arc<Self>> {
        let form = Form {
            order: Order::First,
            count: rates.len(),
            parameters,
            staircases: Vec::new(),
            features: features.to_vec(),
            independence: graph.formulas(&[]),
            timed: Vec::new(),
            extras: Extras::default(),
        };
        Self::compile(form, graph.formulas(&[watched, rates, watched].concat()))
    }

    fn compile(form: Form, source: Formulas) -> Option<Arc<Self>> {
        let first = form.staircases.len() + form.extras.guards.len() + form.features.len();
        let (rates, count) = (first..first + form.count, form.count);
        let last = rates.end + form.features.len();
        let free = source.with_branches_released(form.parameters, &form.staircases);
        let (formulas, dimension) = (free.select(rates.clone()), form.dimension());
        let moves = |guard: usize| source.select(guard..guard + 1).reads_state(0..dimension);
        let tape = form.tape(&source.select(first..last))?;
        let registers = tape.outputs()[count..].iter().copied();
        Some(Arc::new(Self {
            can_fall_short: !form.staircases.is_empty()
                || form.features.contains(&Feature::Exponent),
            screened: form.features.iter().copied().zip(registers).collect(),
            tape,
            watched: source.select(0..first),
            watched_with_rates: source.select(0..rates.end),
            moves_with_the_state: (0..form.staircases.len()).map(moves).collect(),
            normals: Default::default(),
            branches: free.select(last..source.count()),
            reads_time: source.reads_time(),
            reads_velocity: formulas.reads_state(form.coordinates()..dimension),
            free_tape: OnceLock::new(),
            jacobian: OnceLock::new(),
            expansion: OnceLock::new(),
            formulas,
            source,
            form,
        }))
    }

    /// With another source that has the same outputs.
    pub fn with_source(&self, source: Formulas) -> Option<Arc<Self>> {
        Self::compile(self.form.clone(), source)
    }

    pub fn order(&self) -> Order {
        self.form.order
    }

    pub fn parameters(&self) -> usize {
        self.form.parameters
    }

    pub fn staircases(&self) -> &[Staircase] {
        &self.form.staircases
    }

    /// Of the staircases, the gaps and the slips.
    pub fn guards(&self) -> usize {
        self.form.staircases.len() + self.form.extras.guards.len()
    }

    pub fn coordinates(&self) -> usize {
        self.form.coordinates()
    }

    pub fn dimension(&self) -> usize {
        self.form.dimension()
    }

    /// Of its constraints, gaps and slips.
    pub fn rows(&self) -> usize {
        self.form
            .extras
            .structure
            .as_ref()
            .map_or(0, |structure| structure.rows())
    }

    /// Of its outputs.
    pub fn count(&self) -> usize {
        self.form.count
    }

    pub fn extras(&self) -> &Extras {
        &self.form.extras
    }

    pub fn timed(&self) -> &[Formulas] {
        &self.form.timed
    }

    pub fn features(&self) -> &[Feature] {
        &self.form.features
    }

    /// The lanes in which a feature has leapt since the run of the tape that `last` is from.
    #[inline(always)]
    pub fn screen<M: Math>(&self, m: M, registers: &[M::N], last: &mut [M::N]) -> Mask {
        let mut leapt = 0;
        for (&(feature, register), last) in self.screened.iter().zip(last) {
            let now = registers[register as usize];
            leapt |= feature.has_leapt(m, std::mem::replace(last, now), now);
        }
        leapt
    }

    /// Of `formulas`. It is compiled when a motion first slides along a switch.
    pub fn free_tape(&self) -> Option<&Tape> {
        self.free_tape
            .get_or_init(|| self.form.tape(&self.formulas))
            .as_ref()
    }

    /// At the default tolerance.
    pub fn quickest_method(&self) -> Method {
        match self.rows() == 0 && self.source.operations() <= MOST_FOR_A_SERIES {
            true => Method::Taylor,
            false => Method::Dop853,
        }
    }

    /// Of the rates and the features, with the branches held.
    pub fn expansion(&self) -> &Expansion {
        self.expansion.get_or_init(|| {
            let (first, features) = (self.watched.count(), self.form.features.clone());
            let formulas = self
                .source
                .select(first..first + self.form.count + features.len());
            Expansion::new(formulas, self.dimension(), features)
        })
    }

    /// It is derived when an implicit method first asks. None if it is too large.
    pub fn jacobian(&self) -> Option<&Slopes> {
        let derive = || {
            let (mut graph, first) = (Graph::default(), self.watched.count());
            let rates = graph.add_formulas(&self.source.select(first..first + self.form.count));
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
                tape: Tape::new(&formulas, self.form.dimension(), true)?,
                formulas,
            })
        };
        self.jacobian.get_or_init(derive).as_ref()
    }

    /// Of a guard, or with a `derivative` of 1 of its rate. They are derived when first asked for.
    /// A guard on velocities has no such rate, and none has any if they are too large.
    pub fn normal(&self, guard: usize, derivative: usize) -> Option<&Normal> {
        let derive = || {
            let (mut graph, form) = (Graph::default(), &self.form);
            let (n, dimension) = (form.coordinates(), form.dimension());
            let mut terms = graph.add_formulas(&self.source.select(0..form.staircases.len()));
            let mut is_known = vec![true; terms.len()];
            if derivative == 1 {
                let first = self.watched.count();
                let rates = match form.order {
                    Order::First => graph.add_formulas(&self.source.select(first..first + n)),
                    Order::Second => (n..dimension).map(|index| graph.state(index)).collect(),
                };
                let seed =
                    |index: usize| Some(rates.get(index).map_or((1, ONE), |&rate| (0, rate)));
                for (k, slopes) in graph
                    .gradients(&terms, Some((0, ONE)), seed)
                    .into_iter()
                    .enumerate()
                {
                    (terms[k], is_known[k]) = if let [(0, rate)] = slopes[..] {
                        (rate, true)
                    } else {
                        (ONE, false)
                    };
                }
            }
            let gradients =
                graph.gradients(&terms, Some((dimension, ONE)), |index| Some((index, ONE)));
            let normal = |(k, gradient): (usize, Vec<(usize, Term)>)| {
                let (columns, slopes): (_, Vec<Term>) = gradient.into_iter().unzip();
                (is_known[k] && !graph.is_overfull()).then(|| Normal {
                    formulas: graph.formulas(&[&[terms[k]], &slopes[..]].concat()),
                    columns,
                })
            };
            gradients.into_iter().enumerate().map(normal).collect()
        };
        self.normals[derivative].get_or_init(derive)[guard].as_ref()
    }

    /// The first coordinate at which its way of solving breaks down.
    pub fn weak_coordinate(&self, t: f64, y: &[f64], parameters: &[f64]) -> Option<usize> {
        if let Some(structure) = &self.form.extras.structure {
            let mut solver = Solver::new(structure.clone());
            solver.terms = self.formulas.evaluate(t, y, parameters);
            return solver.weak_coordinate();
        }
        let shares = self.form.independence.evaluate(t, y, parameters);
        shares
            .iter()
            .position(|share| !(LEAST_INDEPENDENCE..=1.0 + 1e-9).contains(share))
    }
}

impl Form {
    fn coordinates(&self) -> usize {
        self.extras
            .structure
            .as_ref()
            .map_or(self.count, |structure| structure.coordinates)
    }

    fn dimension(&self) -> usize {
        self.coordinates() * if self.order == Order::First { 1 } else { 2 }
    }

    fn tape(&self, formulas: &Formulas) -> Option<Tape> {
        Tape::new(formulas, self.dimension(), self.order == Order::Second)
    }
}
