//! A user's functions as a system for the solver, each traced or else called in Python.

use std::cell::{Cell, OnceCell, RefCell};
use std::error::Error;

use hooke_expr::graph::{Graph, ONE};
use hooke_expr::{Formulas, Tape};
use hooke_ode::{Jacobian, Sparsity, System};
use hooke_simd::Level;
use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyList, PyTuple};

use super::Traced;

/// Python's `_ivp.Function`.
#[derive(FromPyObject)]
pub struct Given {
    call: Py<PyAny>,
    /// What follows the time and the state.
    args: Py<PyTuple>,
    /// Makes an array of the right length from any answer that is not plainly one.
    convert: Py<PyAny>,
    traced: Option<Py<Traced>>,
}

impl Given {
    pub fn is_traced(&self) -> bool {
        self.traced.is_some()
    }
}

struct Compiled {
    formulas: Formulas,
    tape: Tape,
    registers: RefCell<Vec<f64>>,
    level: Level,
}

impl Compiled {
    fn new(formulas: Formulas, dimension: usize) -> Option<Self> {
        // NumPy rounds each product.
        let tape = Tape::new(&formulas, dimension, false)?;
        let mut registers = vec![0.0; tape.registers()];
        tape.load(&tape.steady_values(&[]), &mut registers);
        Some(Self {
            formulas,
            tape,
            registers: registers.into(),
            level: hooke_simd::level(),
        })
    }

    #[inline]
    fn run(&self, t: f64, y: &[f64], out: &mut [f64]) {
        (self.tape).run_singly(
            self.level,
            t,
            [y, &[]],
            &mut self.registers.borrow_mut(),
            out,
        );
    }
}

/// What the functions of one problem share.
pub struct Calls {
    /// NumPy's `float64`. SciPy passes the time as one, so that 1/t raises nothing.
    float: Py<PyAny>,
    /// After the first exception, nothing is called again.
    has_failed: Cell<bool>,
    pub error: Cell<Option<PyErr>>,
    /// Whether any has written to the state that it was given.
    has_written: Cell<bool>,
}

impl Calls {
    pub fn new(py: Python) -> PyResult<Self> {
        Ok(Self {
            float: numpy::dtype::<f64>(py).getattr("type")?.unbind(),
            has_failed: Cell::new(false),
            error: Cell::new(None),
            has_written: Cell::new(false),
        })
    }

    fn attempt(&self, call: impl FnOnce(Python) -> PyResult<()>) -> bool {
        if !self.has_failed.get()
            && let Err(error) = Python::attach(call)
        {
            self.has_failed.set(true);
            self.error.set(Some(error));
        }
        !self.has_failed.get()
    }

    /// Returns its answer, and the state as it has left that.
    fn call<'py>(
        &self,
        py: Python<'py>,
        given: &Given,
        t: f64,
        y: &[f64],
    ) -> PyResult<(Bound<'py, PyAny>, Bound<'py, PyArray1<f64>>)> {
        let (t, state) = (
            self.float.bind(py).call1((t,))?,
            PyArray1::from_slice(py, y),
        );
        let (call, args) = (given.call.bind(py), given.args.bind(py));
        let answer = match args.len() {
            0 => call.call1((t, &state)),
            _ => {
                let both = [t, state.clone().into_any()].into_iter();
                call.call1(PyTuple::new(py, Vec::from_iter(both.chain(args)))?)
            }
        };
        Ok((answer?, state))
    }

    /// Every method gives up on NaN, which is written after an exception. Returns the state that
    /// the function has left, if it has written to it.
    fn evaluate(&self, given: &Given, t: f64, y: &[f64], out: &mut [f64]) -> Option<Vec<f64>> {
        let mut written = None;
        let is_good = self.attempt(|py| {
            let (answer, state) = self.call(py, given, t, y)?;
            let state = state.try_readonly()?;
            let is_changed = |own: &&[f64]| own.len() == y.len() && *own != y;
            written = state
                .as_slice()
                .ok()
                .filter(is_changed)
                .map(<[f64]>::to_vec);
            if read(&answer, out).is_none() {
                let array: PyReadonlyArray1<f64> =
                    given.convert.bind(py).call1((answer,))?.extract()?;
                out.copy_from_slice(array.as_slice()?);
            }
            Ok(())
        });
        if !is_good {
            out.fill(f64::NAN);
        }
        self.has_written.update(|own| own || written.is_some());
        written
    }
}

/// The usual answers: an array or a list of floats, or one float.
fn read(answer: &Bound<PyAny>, out: &mut [f64]) -> Option<()> {
    if let Ok(list) = answer.cast::<PyList>() {
        (list.len() == out.len()).then_some(())?;
        for (out, item) in out.iter_mut().zip(list) {
            *out = item.cast::<PyFloat>().ok()?.value();
        }
    } else if let Ok(number) = answer.cast::<PyFloat>() {
        out.fill(number.value());
    } else {
        let array = answer.cast::<PyArray1<f64>>().ok()?.try_readonly().ok()?;
        out.copy_from_slice(array.as_slice().ok().filter(|own| own.len() == out.len())?);
    }
    Some(())
}

pub struct Function<'a> {
    given: &'a Given,
    calls: &'a Calls,
    compiled: OnceCell<Compiled>,
    dimension: usize,
}

impl<'a> Function<'a> {
    pub fn new(given: &'a Given, calls: &'a Calls, dimension: usize) -> Self {
        let own = Self {
            given,
            calls,
            compiled: OnceCell::new(),
            dimension,
        };
        given
            .traced
            .iter()
            .for_each(|traced| own.compile(traced.get()));
        own
    }

    pub fn compile(&self, traced: &Traced) {
        if let Some(compiled) = Compiled::new(traced.0.clone(), self.dimension) {
            _ = self.compiled.set(compiled);
        }
    }

    pub fn is_compiled(&self) -> bool {
        self.compiled.get().is_some()
    }

    #[inline]
    pub fn evaluate(&self, t: f64, y: &[f64], out: &mut [f64]) {
        match self.compiled.get() {
            Some(compiled) => compiled.run(t, y, out),
            None => _ = self.calls.evaluate(self.given, t, y, out),
        }
    }

    pub fn may_write(&self) -> bool {
        self.calls.has_written.get() && !self.is_compiled()
    }

    /// Makes of a state what these rates write to it, as a clamp or a boundary value does, which
    /// lasts in SciPy. Returns whether that has changed a component which has a rate.
    pub fn apply_writes(&self, t: f64, y: &mut [f64]) -> bool {
        if !self.may_write() {
            return false;
        }
        let mut rates = vec![0.0; y.len()];
        self.calls
            .evaluate(self.given, t, y, &mut rates)
            .is_some_and(|written| {
                let has_moved = (0..y.len()).any(|k| written[k] != y[k] && rates[k] != 0.0);
                y.copy_from_slice(&written);
                has_moved
            })
    }

    pub fn value(&self, t: f64, y: &[f64]) -> f64 {
        let mut value = [0.0];
        self.evaluate(t, y, &mut value);
        value[0]
    }
}

/// The entries of a traced Jacobian that are not always zero.
struct Slopes {
    places: Vec<(usize, usize)>,
    compiled: Compiled,
}

impl Slopes {
    /// `entries` gives each one's row, column and term.
    fn new(
        formulas: &Formulas,
        dimension: usize,
        entries: impl FnOnce(&mut Graph, &[usize]) -> Vec<((usize, usize), usize)>,
    ) -> Option<Self> {
        let mut graph = Graph::default();
        let outputs = graph.add_formulas(formulas);
        let (places, terms): (Vec<_>, Vec<_>) = entries(&mut graph, &outputs).into_iter().unzip();
        let compiled = Compiled::new(graph.formulas(&terms), dimension)?;
        (!graph.is_overfull()).then_some(Self { places, compiled })
    }

    fn of_rates(formulas: &Formulas, dimension: usize) -> Option<Self> {
        Self::new(formulas, dimension, |graph, rates| {
            let rows = graph.gradients(rates, None, |column| Some((column, ONE)));
            let entries = |(row, own): (usize, Vec<_>)| {
                own.into_iter()
                    .map(move |(column, term)| ((row, column), term))
            };
            rows.into_iter().enumerate().flat_map(entries).collect()
        })
    }

    /// From all the entries, row by row.
    fn of_matrix(formulas: &Formulas, dimension: usize) -> Option<Self> {
        Self::new(formulas, dimension, |_, all| {
            let used = all
                .iter()
                .enumerate()
                .filter(|own| *own.1 != hooke_expr::graph::ZERO);
            used.map(|(k, &term)| ((k / dimension, k % dimension), term))
                .collect()
        })
    }

    /// Where one has no value, as that of a root at zero, differences may still serve.
    fn fill(&self, t: f64, y: &[f64], out: &mut Jacobian) -> bool {
        let mut values = vec![0.0; self.places.len()];
        self.compiled.run(t, y, &mut values);
        for (&(row, column), &value) in self.places.iter().zip(&values) {
            out.add(row, column, value);
        }
        values.iter().all(|own| own.is_finite())
    }
}

/// Rows, columns and values.
type Entries<'py> = (
    PyReadonlyArray1<'py, usize>,
    PyReadonlyArray1<'py, usize>,
    PyReadonlyArray1<'py, f64>,
);

pub struct Equations<'a> {
    pub rates: Function<'a>,
    jacobian: Option<&'a Given>,
    /// It takes many states at once.
    vectorized: Option<&'a Given>,
    sparsity: Option<Sparsity>,
    slopes: OnceCell<Option<Slopes>>,
    /// Leaving out the differences for Jacobians, as SciPy does.
    pub evaluations: Cell<u64>,
}

impl<'a> Equations<'a> {
    pub fn new(
        rates: Function<'a>,
        [jacobian, vectorized]: [Option<&'a Given>; 2],
        sparsity: Option<Sparsity>,
    ) -> Self {
        Self {
            rates,
            jacobian,
            vectorized,
            sparsity,
            slopes: OnceCell::new(),
            evaluations: Cell::new(0),
        }
    }

    fn ask(&self, given: &Given, t: f64, y: &[f64], out: &mut Jacobian) -> bool {
        let calls = self.rates.calls;
        calls.attempt(|py| {
            let answer = calls.call(py, given, t, y)?.0;
            let (rows, columns, values): Entries =
                given.convert.bind(py).call1((answer,))?.extract()?;
            let places = rows.as_slice()?.iter().zip(columns.as_slice()?);
            for ((&row, &column), &value) in places.zip(values.as_slice()?) {
                out.add(row, column, value);
            }
            Ok(())
        })
    }
}

impl System for &Equations<'_> {
    #[inline]
    fn derivative(&self, t: f64, y: &[f64], out: &mut [f64]) {
        self.evaluations.update(|count| count + 1);
        self.rates.evaluate(t, y, out);
    }

    fn derivatives(&self, t: f64, dimension: usize, states: &[f64], out: &mut [f64]) {
        match self.vectorized.filter(|_| !self.rates.is_compiled()) {
            Some(given) => _ = self.rates.calls.evaluate(given, t, states, out),
            None => (states.chunks(dimension).zip(out.chunks_mut(dimension)))
                .for_each(|(y, out)| self.rates.evaluate(t, y, out)),
        }
    }

    fn jacobian(&self, t: f64, y: &[f64], out: &mut Jacobian) -> bool {
        let slopes = match (self.jacobian, self.rates.compiled.get()) {
            (
                Some(Given {
                    traced: Some(own), ..
                }),
                _,
            ) => self
                .slopes
                .get_or_init(|| Slopes::of_matrix(&own.get().0, y.len())),
            (Some(given), _) => return self.ask(given, t, y, out),
            (None, Some(own)) => self
                .slopes
                .get_or_init(|| Slopes::of_rates(&own.formulas, y.len())),
            (None, None) => return false,
        };
        slopes.as_ref().is_some_and(|own| own.fill(t, y, out))
    }

    fn has_cheap_jacobian(&self) -> bool {
        self.jacobian.is_none()
    }

    fn sparsity(&self) -> Option<&Sparsity> {
        self.sparsity.as_ref()
    }

    fn take_error(&self) -> Option<Box<dyn Error + Send + Sync>> {
        self.rates
            .calls
            .has_failed
            .get()
            .then(|| "Python raised an exception".into())
    }
}
