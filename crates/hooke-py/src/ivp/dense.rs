//! A solution between its steps.

use hooke_ode::Checkpoint;
use hooke_ode::engine::Interpolant;
use numpy::PyReadonlyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::Array;

#[pyclass(frozen, module = "hooke._core")]
#[derive(Default)]
pub struct Dense {
    /// Each piece lies between two of them.
    times: Vec<f64>,
    pieces: Vec<Interpolant>,
    last_state: Vec<f64>,
}

impl Dense {
    pub fn starting(t: f64, y: &[f64]) -> Self {
        Self {
            times: vec![t],
            pieces: Vec::new(),
            last_state: y.to_vec(),
        }
    }

    /// The piece holds up to this time and state.
    pub fn push(&mut self, piece: &Interpolant, t: f64, y: &[f64]) {
        self.pieces.push(piece.clone());
        self.times.push(t);
        self.last_state.copy_from_slice(y);
    }

    /// About so many, with eight terms in a piece.
    pub fn numbers(&self) -> usize {
        self.pieces.len() * (8 * self.last_state.len() + 10)
    }
}

#[pymethods]
impl Dense {
    /// From the bytes that it was pickled as.
    #[new]
    fn new(bytes: &[u8]) -> PyResult<Self> {
        let saved = Checkpoint::from_bytes(bytes).and_then(|own| own.get("dense output"));
        let (times, pieces, last_state) =
            saved.map_err(|error| PyValueError::new_err(format!("the pickle {error}")))?;
        Ok(Self {
            times,
            pieces,
            last_state,
        })
    }

    fn __getnewargs__(&self) -> (Vec<u8>,) {
        let mut saved = Checkpoint::default();
        saved.insert(
            "dense output",
            (&self.times, &self.pieces, &self.last_state),
        );
        (saved.to_bytes(),)
    }

    fn times(&self) -> Array {
        self.times[..].into()
    }

    /// The first and the last piece also serve beyond the ends.
    fn at(&self, times: PyReadonlyArray1<f64>) -> PyResult<Array> {
        let (times, dimension) = (times.as_slice()?, self.last_state.len());
        let (first, last) = (self.times[0], self.times[self.pieces.len()]);
        let mut states = Array::default();
        states.reserve(times.len() * dimension, "ask for fewer times")?;
        states.0.resize(times.len() * dimension, 0.0);
        for (&t, state) in times.iter().zip(states.0.chunks_mut(dimension.max(1))) {
            if t == last || self.pieces.is_empty() {
                state.copy_from_slice(&self.last_state);
            } else {
                let inner = &self.times[1..self.pieces.len()];
                let place = inner.partition_point(|own| (t - own) * (last - first).signum() >= 0.0);
                self.pieces[place].evaluate(t, state);
            }
        }
        Ok(states)
    }
}
