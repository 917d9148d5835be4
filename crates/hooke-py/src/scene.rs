//! Scenes, checked or not.

use std::path::{Path, PathBuf};

use hooke::{BuiltIn, Scene, SceneError, internal};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::errors::{exception, guarded};

/// A change gives a new one.
#[pyclass(frozen, module = "hooke._core")]
pub struct Draft(pub hooke::Draft);

/// What a user should know.
#[derive(IntoPyObject, Default)]
pub struct Remarks {
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

impl Remarks {
    pub fn new(notes: &[String], warnings: &[String]) -> Self {
        Self::default().and(notes, warnings)
    }

    pub fn of(scene: &Scene) -> Self {
        Self::new(scene.notes(), scene.warnings())
    }

    pub fn and(mut self, notes: &[String], warnings: &[String]) -> Self {
        self.notes.extend_from_slice(notes);
        self.warnings.extend_from_slice(warnings);
        self
    }
}

#[derive(IntoPyObject)]
struct Description {
    title: String,
    description: String,
    kind: String,
    method: &'static str,
    methods: Vec<&'static str>,
    dt: Option<f64>,
    span: (f64, f64),
}

/// Reading a large scene takes a while, and so lets other threads run.
fn reading<T: Send>(
    py: Python,
    work: impl FnOnce() -> Result<T, SceneError> + Send,
) -> PyResult<T> {
    py.detach(|| guarded(|| work().map_err(exception)))
}

impl Draft {
    pub fn check(&self) -> PyResult<Scene> {
        self.0.check().map_err(exception)
    }
}

#[pymethods]
impl Draft {
    /// Its files are found from `path`, which is not read.
    #[new]
    fn new(py: Python, text: &str, name: &str, path: PathBuf) -> PyResult<Self> {
        reading(py, || {
            internal::placeholder(name, Some(&path))?.rewritten(text)
        })
        .map(Self)
    }

    #[staticmethod]
    fn open(py: Python, name: PathBuf) -> PyResult<Self> {
        reading(py, || hooke::Draft::open(name)).map(Self)
    }

    /// Each value is TOML, or none to take the key out.
    fn with_keys(&self, py: Python, changes: Vec<(String, Option<String>)>) -> PyResult<Self> {
        let mut draft = self.0.clone();
        let change = |(key, value): &(String, Option<String>)| match value {
            Some(value) => draft.set(key, value),
            None => draft.unset(key),
        };
        reading(py, || changes.iter().try_for_each(change))?;
        Ok(Self(draft))
    }

    fn varying(&self, key: &str, values: PyReadonlyArray1<f64>) -> PyResult<Self> {
        let mut draft = self.0.clone();
        draft
            .vary_over(key, values.as_slice()?)
            .map_err(exception)?;
        Ok(Self(draft))
    }

    fn describe(&self, py: Python) -> PyResult<Description> {
        let describe = |scene: Scene| Description {
            title: scene.title().to_owned(),
            description: scene.description().to_owned(),
            kind: scene.kind().to_owned(),
            method: scene.method().name(),
            methods: scene.methods().map(|own| own.name()).collect(),
            dt: scene.dt(),
            span: (scene.start_time(), scene.end_time()),
        };
        reading(py, || self.0.check().map(describe))
    }

    fn names(&self, py: Python) -> PyResult<Vec<String>> {
        reading(py, || Ok(self.0.check()?.names().collect()))
    }

    fn to_toml(&self, py: Python, has_data_inside: bool) -> PyResult<String> {
        reading(py, || {
            let scene = self.0.check()?;
            let text = internal::to_toml(&self.0, &scene)?;
            match has_data_inside {
                true => internal::with_data_inside(&scene, &text),
                false => Ok(text),
            }
        })
    }

    #[getter]
    fn name(&self) -> &str {
        self.0.name()
    }

    #[getter]
    fn path(&self) -> Option<&Path> {
        self.0.path()
    }
}

#[pyfunction]
pub fn built_in_scenes() -> Vec<&'static str> {
    BuiltIn::ALL.iter().map(|own| own.name()).collect()
}
