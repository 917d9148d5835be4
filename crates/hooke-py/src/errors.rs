//! The library's errors as the package's exceptions.

use std::panic::{AssertUnwindSafe, catch_unwind};

use hooke::AnalysisError;
use pyo3::exceptions::{PyKeyboardInterrupt, PyRuntimeError};
use pyo3::import_exception;
use pyo3::prelude::*;

import_exception!(hooke._errors, SceneError);
import_exception!(hooke._errors, SimulationError);
import_exception!(hooke._errors, NotFoundError);
import_exception!(hooke._errors, CheckpointError);

pub fn exception(error: impl Into<AnalysisError>) -> PyErr {
    match error.into() {
        AnalysisError::Scene(own) => {
            SceneError::new_err((own.to_string(), own.key().map(str::to_owned), own.line()))
        }
        AnalysisError::Failed(failure) => SimulationError::new_err(failure.to_string()),
        AnalysisError::NotFound(message) => NotFoundError::new_err(message),
        AnalysisError::Cancelled => PyKeyboardInterrupt::new_err(()),
        other => SceneError::new_err(other.to_string()),
    }
}

/// PyO3 would raise a panic as an exception that `except Exception` does not catch.
pub fn guarded<T>(work: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let owned = panic.downcast_ref::<String>().map(String::as_str);
        let cause = owned.or(panic.downcast_ref().copied()).unwrap_or_default();
        Err(PyRuntimeError::new_err(format!(
            "Hooke has met a fault of its own; please report it, with the call: {cause}"
        )))
    })
}
