//! Recording the arithmetic of a Python function, and running the record.

use std::sync::{Arc, Mutex};

use hooke_expr::graph::{self, Graph};
use hooke_expr::{Binary, Formulas, Unary};
use pyo3::basic::CompareOp;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat, PyInt};

use crate::errors::guarded;
use crate::work::lock;

/// A traced value agrees with the function's own to this share of the terms that it is made of.
const AGREEMENT: f64 = 1e-12;
const TOO_LARGE: &str = "it has too many operations";

struct Record {
    graph: Graph,
    /// The operations that it may still take. It is negative once they have run out.
    budget: isize,
    /// The first thing that was refused, even if the function went on.
    refusal: Option<String>,
}

#[pyclass(frozen, module = "hooke._core")]
#[derive(Clone)]
pub struct Tracer(Arc<Mutex<Record>>);

/// It stands for a number that depends on the time or the state.
#[pyclass(frozen, module = "hooke._core")]
pub struct Term {
    tracer: Tracer,
    term: graph::Term,
    /// Whether it stands for true or false.
    is_flag: bool,
}

/// Whether NumPy would take it for true or false.
fn is_flag(value: &Bound<PyAny>) -> bool {
    value.is_instance_of::<PyBool>() || value.cast::<Term>().is_ok_and(|own| own.get().is_flag)
}

impl Tracer {
    fn refusal(&self, why: &str) -> PyErr {
        lock(&self.0).refusal.get_or_insert_with(|| why.to_owned());
        PyTypeError::new_err(why.to_owned())
    }

    fn add(&self, is_flag: bool, make: impl FnOnce(&mut Graph) -> graph::Term) -> PyResult<Term> {
        let mut record = lock(&self.0);
        record.budget -= 1;
        if record.budget < 0 {
            return Err(PyValueError::new_err(TOO_LARGE));
        }
        Ok(Term {
            tracer: self.clone(),
            term: make(&mut record.graph),
            is_flag,
        })
    }

    /// NumPy turns its other numbers into these, if it is told that they are not understood.
    fn operand(&self, value: &Bound<PyAny>) -> Option<graph::Term> {
        if let Ok(own) = value.cast::<Term>() {
            return Some(own.get().term);
        }
        let is_real = value.is_instance_of::<PyFloat>() || value.is_instance_of::<PyInt>();
        let number = is_real.then(|| value.extract().ok())??;
        Some(lock(&self.0).graph.constant(number))
    }

    fn number(&self, value: &Bound<PyAny>) -> PyResult<graph::Term> {
        (self.operand(value)).ok_or_else(|| self.refusal("a value is not a real number"))
    }
}

#[pymethods]
impl Tracer {
    #[new]
    fn new(budget: isize) -> Self {
        let graph = Graph::default();
        Self(Arc::new(Mutex::new(Record {
            graph,
            budget,
            refusal: None,
        })))
    }

    /// The time, and then the components of the state.
    fn variables(&self, dimension: usize) -> PyResult<Vec<Term>> {
        let state = (0..dimension).map(|index| self.add(false, |graph| graph.state(index)));
        [self.add(false, Graph::time)]
            .into_iter()
            .chain(state)
            .collect()
    }

    #[getter]
    fn is_exhausted(&self) -> bool {
        lock(&self.0).budget < 0
    }

    fn refuse(&self, why: &str) -> PyResult<()> {
        Err(self.refusal(why))
    }

    /// Raises any refusal that the function has caught.
    fn check(&self) -> PyResult<()> {
        let record = lock(&self.0);
        let of_size = (record.budget < 0).then(|| TOO_LARGE.to_owned());
        (record.refusal.clone().or(of_size)).map_or(Ok(()), |why| Err(PyTypeError::new_err(why)))
    }

    /// A function by its name in expressions.
    fn unary(&self, name: &str, x: &Bound<PyAny>) -> PyResult<Term> {
        let gives_flag = name == "abs" && is_flag(x);
        let (named, x) = (
            Unary::NAMED.iter().find(|own| own.0 == name),
            self.number(x)?,
        );
        let function = named
            .ok_or_else(|| self.refusal("a function is unknown"))?
            .1;
        self.add(gives_flag, |graph| graph.unary(function, x))
    }

    fn binary(&self, name: &str, a: &Bound<PyAny>, b: &Bound<PyAny>) -> PyResult<Term> {
        let function = match name {
            "atan2" => Binary::Atan2,
            "min" => Binary::Min,
            "max" => Binary::Max,
            "when" => Binary::When,
            _ => return Err(self.refusal("a function is unknown")),
        };
        let gives_flag = is_flag(b) && (function == Binary::When || is_flag(a)) && name != "atan2";
        let (a, b) = (self.number(a)?, self.number(b)?);
        self.add(gives_flag, |graph| graph.binary(function, a, b))
    }

    /// `values` are those that the function itself gave for the outputs, at this time and state.
    fn finish(
        &self,
        outputs: Vec<Bound<PyAny>>,
        t: f64,
        y: Vec<f64>,
        values: Vec<f64>,
    ) -> PyResult<Traced> {
        let terms: Vec<_> = outputs
            .iter()
            .map(|own| self.number(own))
            .collect::<PyResult<_>>()?;
        let record = lock(&self.0);
        guarded(|| {
            let formulas = record.graph.formulas(&terms);
            let (traced, sizes) = (
                formulas.evaluate(t, &y, &[]),
                formulas.magnitudes(t, &y, &[]),
            );
            let agrees = |k: usize| (traced[k] - values[k]).abs() <= AGREEMENT * sizes[k];
            match (0..terms.len()).all(agrees) {
                true => Ok(Traced(formulas)),
                false => Err(PyValueError::new_err("its trace does not give its values")),
            }
        })
    }
}

#[pyclass(frozen, module = "hooke._core")]
pub struct Traced(pub Formulas);

type Answer = PyResult<Py<PyAny>>;

impl Term {
    fn with(
        &self,
        other: &Bound<PyAny>,
        is_flag: bool,
        make: impl FnOnce(&mut Graph, graph::Term, graph::Term) -> graph::Term,
    ) -> Answer {
        let (py, Some(other)) = (other.py(), self.tracer.operand(other)) else {
            return Ok(other.py().NotImplemented());
        };
        let term = self
            .tracer
            .add(is_flag, |graph| make(graph, self.term, other))?;
        Ok(Py::new(py, term)?.into_any())
    }

    /// NumPy adds truths as "or", and Python as numbers. Both multiply them as "and".
    fn gives_flag(&self, function: Binary, other: &Bound<PyAny>) -> PyResult<bool> {
        match (function, self.is_flag && is_flag(other)) {
            (Binary::Add, true) => Err(self.tracer.refusal("it adds two comparisons")),
            (_, are_flags) => Ok(are_flags && function == Binary::Multiply),
        }
    }

    fn left(&self, function: Binary, other: &Bound<PyAny>) -> Answer {
        let gives_flag = self.gives_flag(function, other)?;
        self.with(other, gives_flag, |graph, a, b| {
            graph.binary(function, a, b)
        })
    }

    fn right(&self, function: Binary, other: &Bound<PyAny>) -> Answer {
        let gives_flag = self.gives_flag(function, other)?;
        self.with(other, gives_flag, |graph, b, a| {
            graph.binary(function, a, b)
        })
    }

    fn logic(&self, function: Binary, other: &Bound<Self>) -> Answer {
        match self.is_flag && other.get().is_flag {
            true => self.with(other, true, |graph, a, b| graph.binary(function, a, b)),
            false => Err(self.tracer.refusal("it takes the bits of a number")),
        }
    }

    fn apply(&self, function: Unary) -> PyResult<Self> {
        let gives_flag = self.is_flag && function == Unary::Abs;
        self.tracer
            .add(gives_flag, |graph| graph.unary(function, self.term))
    }
}

#[pymethods]
impl Term {
    fn __add__(&self, other: &Bound<PyAny>) -> Answer {
        self.left(Binary::Add, other)
    }

    fn __radd__(&self, other: &Bound<PyAny>) -> Answer {
        self.right(Binary::Add, other)
    }

    fn __sub__(&self, other: &Bound<PyAny>) -> Answer {
        self.left(Binary::Subtract, other)
    }

    fn __rsub__(&self, other: &Bound<PyAny>) -> Answer {
        self.right(Binary::Subtract, other)
    }

    fn __mul__(&self, other: &Bound<PyAny>) -> Answer {
        self.left(Binary::Multiply, other)
    }

    fn __rmul__(&self, other: &Bound<PyAny>) -> Answer {
        self.right(Binary::Multiply, other)
    }

    fn __truediv__(&self, other: &Bound<PyAny>) -> Answer {
        self.left(Binary::Divide, other)
    }

    fn __rtruediv__(&self, other: &Bound<PyAny>) -> Answer {
        self.right(Binary::Divide, other)
    }

    fn __mod__(&self, other: &Bound<PyAny>) -> Answer {
        self.left(Binary::Mod, other)
    }

    fn __rmod__(&self, other: &Bound<PyAny>) -> Answer {
        self.right(Binary::Mod, other)
    }

    fn __pow__(&self, other: &Bound<PyAny>, _modulus: Option<&Bound<PyAny>>) -> Answer {
        self.left(Binary::Power, other)
    }

    fn __rpow__(&self, other: &Bound<PyAny>, _modulus: Option<&Bound<PyAny>>) -> Answer {
        self.right(Binary::Power, other)
    }

    fn __and__(&self, other: &Bound<Self>) -> Answer {
        self.logic(Binary::And, other)
    }

    fn __or__(&self, other: &Bound<Self>) -> Answer {
        self.logic(Binary::Or, other)
    }

    fn __neg__(&self) -> PyResult<Self> {
        self.apply(Unary::Negate)
    }

    fn __pos__(own: Py<Self>) -> Py<Self> {
        own
    }

    fn __abs__(&self) -> PyResult<Self> {
        self.apply(Unary::Abs)
    }

    fn __richcmp__(&self, other: &Bound<PyAny>, comparison: CompareOp) -> Answer {
        // Python would answer `==` by identity.
        if self.tracer.operand(other).is_none() {
            return Err(self
                .tracer
                .refusal("it compares a value with what is no number"));
        }
        self.with(other, true, |graph, a, b| match comparison {
            CompareOp::Lt => graph.binary(Binary::Less, a, b),
            CompareOp::Le => graph.binary(Binary::AtMost, a, b),
            CompareOp::Gt => graph.binary(Binary::Less, b, a),
            CompareOp::Ge => graph.binary(Binary::AtMost, b, a),
            CompareOp::Eq => graph.binary(Binary::Equal, a, b),
            CompareOp::Ne => {
                let equal = graph.binary(Binary::Equal, a, b);
                graph.binary(Binary::Subtract, graph::ONE, equal)
            }
        })
    }

    fn __bool__(&self) -> PyResult<bool> {
        Err(self.tracer.refusal("it branches on a value"))
    }

    fn __float__(&self) -> PyResult<f64> {
        Err(self
            .tracer
            .refusal("it turns a value into a float, as `math` does"))
    }

    fn __int__(&self) -> PyResult<i64> {
        Err(self.tracer.refusal("it turns a value into an integer"))
    }

    fn __repr__(&self) -> PyResult<String> {
        Err(self.tracer.refusal("it turns a value into text"))
    }
}
