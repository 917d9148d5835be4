//! A simulation that Python steps.

use std::sync::{Mutex, MutexGuard, TryLockError};
use std::time::Instant;

use hooke::internal::{Pacer, advance_unread, refresh};
use hooke::{Checkpoint, Halt, Readout, Resumable};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::arrays::Array;
use crate::errors::{CheckpointError, exception, guarded};
use crate::scene::{Draft, Remarks};
use crate::work::Work;

#[derive(IntoPyObject)]
pub struct Present {
    time: f64,
    state: Array,
    measures: Vec<(String, f64)>,
    steps: u64,
    rejected: u64,
    evaluations: u64,
}

impl Present {
    pub fn of(simulation: &hooke::Simulation) -> Self {
        let (scene, stats) = (simulation.scene(), simulation.stats());
        let names = scene
            .measure_names()
            .iter()
            .copied()
            .chain(scene.measured_names());
        let values = simulation
            .measures()
            .into_iter()
            .chain(simulation.measured());
        Self {
            time: simulation.time(),
            state: simulation.state().into(),
            measures: names.map(str::to_owned).zip(values).collect(),
            steps: stats.steps,
            rejected: stats.rejected,
            evaluations: stats.evaluations,
        }
    }
}

#[pyclass(frozen, module = "hooke._core")]
pub struct Simulation(Mutex<hooke::Simulation>);

impl Simulation {
    /// Waiting for it would hold the GIL, which the other thread needs.
    fn get(&self) -> PyResult<MutexGuard<'_, hooke::Simulation>> {
        self.0.try_lock().or_else(|error| match error {
            TryLockError::Poisoned(own) => Ok(own.into_inner()),
            TryLockError::WouldBlock => Err(PyRuntimeError::new_err(
                "another thread is advancing this simulation; give each thread a copy",
            )),
        })
    }

    fn with<T>(&self, work: impl FnOnce(&mut hooke::Simulation) -> PyResult<T>) -> PyResult<T> {
        guarded(|| work(&mut *self.get()?))
    }
}

#[pymethods]
impl Simulation {
    /// `saved` is from `save`, under the same scene.
    #[new]
    fn new(
        py: Python,
        draft: &Draft,
        is_endless: bool,
        saved: Option<&[u8]>,
        work: Work,
    ) -> PyResult<Self> {
        work.run(py, |_| {
            let mut own = match is_endless {
                true => hooke::Simulation::endless(&draft.check()?),
                false => hooke::Simulation::new(&draft.check()?),
            };
            if let Some(bytes) = saved {
                (Checkpoint::from_bytes(bytes).and_then(|saved| own.resume_from(&saved)))
                    .map_err(|error| CheckpointError::new_err(format!("the simulation {error}")))?;
            }
            Ok(Self(Mutex::new(own)))
        })
    }

    fn save(&self) -> PyResult<Vec<u8>> {
        let mut checkpoint = Checkpoint::default();
        self.with(|own| {
            own.save_to(&mut checkpoint);
            Ok(checkpoint.to_bytes())
        })
    }

    fn advance_to(&self, py: Python, t: f64, work: Work) -> PyResult<()> {
        work.run(py, |observer| {
            let (mut own, mut pacer) = (self.get()?, Pacer::new(0.05));
            let (from, mut halt) = (own.time(), Halt::Paused);
            while matches!(halt, Halt::Paused | Halt::Event) && !observer.is_cancelled() {
                let (started, steps) = (Instant::now(), own.stats().steps);
                halt = advance_unread(&mut own, t, pacer.steps()).map_err(exception)?;
                pacer.record(own.stats().steps - steps, started.elapsed().as_secs_f64());
                observer.report((own.time() - from) / (t - from));
            }
            refresh(&mut own);
            Ok(())
        })
    }

    fn step(&self, py: Python, work: Work) -> PyResult<()> {
        work.run(py, |_| {
            let mut own = self.get()?;
            let far = (own.scene().end_time() - own.scene().start_time()) * f64::INFINITY;
            // Within a step, it only goes to the end of that.
            let steps = u64::from(own.time() == own.step_end());
            own.advance_steps(far, steps).map(drop).map_err(exception)
        })
    }

    fn present(&self) -> PyResult<Present> {
        self.with(|own| Ok(Present::of(own)))
    }

    fn time(&self) -> PyResult<f64> {
        self.with(|own| Ok(own.time()))
    }

    fn is_stopped(&self) -> PyResult<bool> {
        self.with(|own| Ok(own.is_stopped()))
    }

    fn value(&self, quantity: &str) -> PyResult<f64> {
        self.with(|own| {
            let quantity = own.scene().quantity(quantity).map_err(exception)?;
            Ok(Readout::new(own).value(&quantity))
        })
    }

    /// Its length has been checked.
    fn set_state(&self, state: Vec<f64>) -> PyResult<()> {
        self.with(|own| {
            own.edit(|old| old.copy_from_slice(&state));
            Ok(())
        })
    }

    fn remarks(&self) -> PyResult<Remarks> {
        self.with(|own| Ok(Remarks::of(own.scene()).and(&own.notes(), &own.warnings())))
    }
}
