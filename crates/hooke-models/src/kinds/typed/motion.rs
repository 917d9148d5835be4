//! The compiled rates of the variables, or accelerations of the coordinates.

use std::sync::{Arc, OnceLock};

use hooke_expr::graph::{Graph, ONE, Term};
use hooke_expr::{Feature, Formulas, Held, Staircase, Tape};
use hooke_simd::{Mask, Math};

use super::Order;
use super::lagrange::Solved;

/// Below this share of inertia of its own, a coordinate's acceleration would be mostly rounding.
const LEAST_INDEPENDENCE: f64 = 1e-13;

pub struct Motion {
    form: Form,
    /// The guards, the features, the rates, the features again, and the branches, all with the
    /// branches held.
    pub source: Formulas,
    /// The rates, with each branch following its guard.
    pub formulas: Formulas,
    /// The rates and the features, with the branches held.
    pub tape: Tape,
    /// The guards and the features, with the branches held.
    pub watched: Formulas,
    pub branches: Formulas,
    pub reads_time: bool,
    pub reads_velocity: bool,
    /// Whether the tape can give no value where the formulas have one.
    pub can_fall_short: bool,
    /// Each feature, with its register in the tape.
    screened: Vec<(Feature, u32)>,
    free_tape: OnceLock<Option<Tape>>,
    jacobian: OnceLock<Option<Slopes>>,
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
}

/// The entries of a Jacobian that are not always zero.
pub struct Slopes {
    pub places: Vec<[usize; 2]>,
    pub formulas: Formulas,
    pub tape: Tape,
}

impl Motion {
    /// None if it is too large.
    pub fn new(graph: &Graph, held: &Held, order: Order, solved: Solved) -> Option<Arc<Self>> {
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
        };
        let outputs = [
            &held.guards[..],
            &terms,
            &solved.accelerations,
            &terms,
            &held.branches,
        ]
        .concat();
        Self::compile(form, graph.formulas(&outputs))
    }

    fn compile(form: Form, source: Formulas) -> Option<Arc<Self>> {
        let first = form.staircases.len() + form.features.len();
        let (rates, count) = (first..first + form.count, form.count);
        let last = rates.end + form.features.len();
        let free = source.with_branches_released(form.parameters, &form.staircases);
        let formulas = free.select(rates);
        let tape = form.tape(&source.select(first..last))?;
        let registers = tape.outputs()[count..].iter().copied();
        Some(Arc::new(Self {
            can_fall_short: !form.staircases.is_empty()
                || form.features.contains(&Feature::Exponent),
            screened: form.features.iter().copied().zip(registers).collect(),
            tape,
            watched: source.select(0..first),
            branches: free.select(last..source.count()),
            reads_time: source.reads_time(),
            reads_velocity: formulas.reads_state(count..form.dimension()),
            free_tape: OnceLock::new(),
            jacobian: OnceLock::new(),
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

    /// The first coordinate at which its way of solving breaks down.
    pub fn weak_coordinate(&self, t: f64, y: &[f64], parameters: &[f64]) -> Option<usize> {
        let shares = self.form.independence.evaluate(t, y, parameters);
        shares
            .iter()
            .position(|share| !(LEAST_INDEPENDENCE..=1.0 + 1e-9).contains(share))
    }
}

impl Form {
    fn dimension(&self) -> usize {
        if self.order == Order::First {
            self.count
        } else {
            2 * self.count
        }
    }

    fn tape(&self, formulas: &Formulas) -> Option<Tape> {
        Tape::new(formulas, self.dimension(), self.order == Order::Second)
    }
}
