//! The solving behind `solve_ivp`, whose arguments Python has checked.

mod dense;
mod system;
mod trace;

use std::cell::Cell;
use std::time::{Duration, Instant};

use hooke_ode::engine::Stepper;
use hooke_ode::{Event, Integrator, Method, Solver, Sparsity};
use pyo3::exceptions::{PyMemoryError, PyValueError};
use pyo3::prelude::*;

pub use self::dense::Dense;
use self::system::{Calls, Equations, Function, Given};
pub use self::trace::{Term, Traced, Tracer};
use crate::arrays::Array;
use crate::errors::guarded;

const BETWEEN_LOOKS: Duration = Duration::from_millis(50);
/// A traced step can be as short as a look at the clock.
const STEPS_BETWEEN_CLOCKS: u64 = 16;
/// Tracing a large function costs about as much as calling it so many times.
const CALLS_BEFORE_TRACING: u64 = 1000;
/// Rows that have passed so many numbers are on their way to fill the memory.
const MOST_OF_AN_ENDLESS_SPAN: usize = 1 << 26;
const CURE: &str = "give t_eval, and leave out dense_output";

/// Python's `_ivp.Problem`.
#[derive(FromPyObject)]
pub struct Problem {
    fun: Given,
    /// Gives the trace of a `fun` that was too large to be traced at once, or else `None`.
    trace_later: Option<Py<PyAny>>,
    vectorized: Option<Given>,
    jac: Option<Given>,
    /// Rows and columns.
    sparsity: Option<(Vec<usize>, Vec<usize>)>,
    /// Each with the sign of its crossings, and the count of them that ends the solving.
    events: Vec<(Given, f64, u64)>,
    span: (f64, f64),
    y0: Vec<f64>,
    method: String,
    switches_when_stiff: bool,
    rtol: f64,
    atol: Vec<f64>,
    first_step: Option<f64>,
    max_step: f64,
    t_eval: Option<Vec<f64>>,
    dense_output: bool,
}

#[derive(IntoPyObject, Default)]
pub struct Solved {
    times: Array,
    states: Array,
    dense: Option<Dense>,
    /// For each event, the time and the state of each firing.
    firings: Vec<Array>,
    is_stopped: bool,
    failure: Option<String>,
    compiled: bool,
    nfev: u64,
    njev: u64,
    nlu: u64,
}

impl Problem {
    fn solver<'a>(&self, conditions: &'a [Function]) -> PyResult<Solver<'a>> {
        let method: Method =
            (self.method.parse()).map_err(|error| PyValueError::new_err(format!("{error}")))?;
        let mut solver = Solver::new(method)
            .rtol(self.rtol)
            .atol_each(&self.atol)
            .max_step(self.max_step);
        if let Some(step) = self.first_step {
            solver = solver.first_step(step);
        }
        if self.switches_when_stiff {
            solver = solver.switching_when_stiff();
        }
        for (condition, &(_, direction, count)) in conditions.iter().zip(&self.events) {
            // SciPy finds no crossing where a condition has no value, and goes on.
            let last = Cell::new(1.0);
            let event = Event::new(move |t, y| {
                last.update(|last| {
                    Some(condition.value(t, y))
                        .filter(|own| !own.is_nan())
                        .unwrap_or(last)
                });
                last.get()
            })
            .at_wraps_too();
            let event = match direction {
                0.0 => event,
                ..0.0 => event.falling(),
                _ => event.rising(),
            };
            solver = solver.event(if count == 1 { event.stop() } else { event });
        }
        Ok(solver)
    }

    fn solve(&self, calls: &Calls) -> PyResult<Solved> {
        let (n, (start, end)) = (self.y0.len(), self.span);
        let sparsity = self.sparsity.as_ref().map(|(rows, columns)| {
            Sparsity::new(n, rows.iter().copied().zip(columns.iter().copied()))
        });
        let others = [self.jac.as_ref(), self.vectorized.as_ref()];
        let equations = Equations::new(Function::new(&self.fun, calls, n), others, sparsity);
        let conditions: Vec<_> = self
            .events
            .iter()
            .map(|own| Function::new(&own.0, calls, n))
            .collect();
        let mut record = Record {
            problem: self,
            wanted: self.t_eval.as_deref().unwrap_or_default(),
            solved: Solved {
                dense: self.dense_output.then(|| Dense::starting(start, &self.y0)),
                firings: conditions.iter().map(|_| Array::default()).collect(),
                ..Solved::default()
            },
        };
        record.add_rows(start, true, |_, y| y.copy_from_slice(&self.y0))?;
        if n == 0 || start == end {
            record.add_rows(end, true, |_, y| y.copy_from_slice(&self.y0))?;
            return Ok(record.solved);
        }
        let mut integrator = (self
            .solver(&conditions)?
            .start(&equations, start..end, &self.y0))
        .map_err(|error| PyValueError::new_err(error.to_string()))?;
        let (mut looked, mut trace_later) = (Instant::now(), self.trace_later.as_ref());
        for count in 0_u64.. {
            match integrator.step() {
                Ok(true) => {}
                Ok(false) => break,
                Err(error) => {
                    record.solved.failure = Some(error.to_string());
                    break;
                }
            }
            if count == 0 {
                record.fire_at_the_start(&mut integrator, &conditions)?;
            }
            if record.solved.is_stopped || record.add_step(&mut integrator)? {
                break;
            }
            if equations.rates.may_write() && integrator.time() == integrator.stepper().span().end {
                let mut state = integrator.state().to_vec();
                if equations.rates.apply_writes(integrator.time(), &mut state) {
                    integrator.edit(|_, y| y.copy_from_slice(&state));
                }
            }
            if let Some(trace) =
                trace_later.take_if(|_| equations.evaluations.get() > CALLS_BEFORE_TRACING)
            {
                let traced: Option<Py<Traced>> =
                    Python::attach(|py| Ok::<_, PyErr>(trace.call0(py)?.extract(py)?))?;
                traced
                    .iter()
                    .for_each(|own| equations.rates.compile(own.get()));
            }
            if count % STEPS_BETWEEN_CLOCKS == 0 && looked.elapsed() > BETWEEN_LOOKS {
                // Other threads get their turn too.
                Python::attach(|py| (py.detach(|| ()), py.check_signals()).1)?;
                record.check_size()?;
                looked = Instant::now();
            }
        }
        let stats = integrator.stats();
        Ok(Solved {
            compiled: equations.rates.is_compiled(),
            nfev: equations.evaluations.get(),
            njev: stats.jacobians,
            nlu: stats.factorisations,
            ..record.solved
        })
    }
}

struct Record<'a> {
    problem: &'a Problem,
    /// The times of `t_eval` that are still ahead.
    wanted: &'a [f64],
    solved: Solved,
}

type Stepping<'a, 'b> = Integrator<'a, &'a Equations<'b>>;

impl Record<'_> {
    /// Up to a time. `read` gives the state at any since the last rows.
    fn add_rows(
        &mut self,
        until: f64,
        ends_step: bool,
        mut read: impl FnMut(f64, &mut [f64]),
    ) -> PyResult<()> {
        let Problem {
            span, y0, t_eval, ..
        } = self.problem;
        let is_passed = |t: &&f64| {
            if span.1 < span.0 {
                **t >= until
            } else {
                **t <= until
            }
        };
        let (passed, ahead) = self
            .wanted
            .split_at(self.wanted.iter().take_while(is_passed).count());
        self.wanted = ahead;
        let Solved { times, states, .. } = &mut self.solved;
        for &t in passed
            .iter()
            .chain((t_eval.is_none() && ends_step).then_some(&until))
        {
            times.push(1, [t], CURE)?;
            states.push(y0.len(), std::iter::repeat_n(0.0, y0.len()), CURE)?;
            let first = states.0.len() - y0.len();
            read(t, &mut states.0[first..]);
        }
        Ok(())
    }

    fn fire(&mut self, event: usize, t: f64, y: &[f64]) -> PyResult<()> {
        let (firings, most) = (
            &mut self.solved.firings[event],
            self.problem.events[event].2,
        );
        firings.push(
            y.len() + 1,
            [t].into_iter().chain(y.iter().copied()),
            "shorten t_span",
        )?;
        self.solved.is_stopped |= (firings.0.len() / (y.len() + 1)) as u64 == most;
        Ok(())
    }

    /// In SciPy a condition that starts at zero fires there, if it leaves in its direction.
    fn fire_at_the_start(
        &mut self,
        integrator: &mut Stepping,
        conditions: &[Function],
    ) -> PyResult<()> {
        let Problem {
            span, y0, events, ..
        } = self.problem;
        for (event, condition) in conditions.iter().enumerate() {
            if condition.value(span.0, y0) == 0.0 && !self.solved.is_stopped {
                let (soon, mut y) = (span.0.midpoint(integrator.time()), y0.clone());
                integrator.stepper().read(soon, &mut y);
                if condition.value(soon, &y) * events[event].1 >= 0.0 {
                    self.fire(event, span.0, y0)?;
                }
            }
        }
        match self.solved.is_stopped {
            true => self.add_rows(span.0, true, |_, y| y.copy_from_slice(y0)),
            false => Ok(()),
        }
    }

    /// After the integrator has moved to a step's end or an event. Returns whether it is to stop.
    fn add_step(&mut self, integrator: &mut Stepping) -> PyResult<bool> {
        for firing in integrator.take_events() {
            self.fire(firing.event, firing.time, &firing.state)?;
        }
        let (now, is_stopped) = (integrator.time(), self.solved.is_stopped);
        let ends_step = is_stopped || now == integrator.stepper().span().end;
        let rates = &integrator.system().rates;
        self.add_rows(now, ends_step, |t, y| {
            integrator.stepper().read(t, y);
            rates.apply_writes(t, y);
        })?;
        if let Some(dense) = self.solved.dense.as_mut().filter(|_| ends_step) {
            let state = integrator.state().to_vec();
            dense.push(integrator.stepper().interpolant(), now, &state);
        }
        Ok(is_stopped)
    }

    fn check_size(&self) -> PyResult<()> {
        let numbers =
            self.solved.states.0.len() + self.solved.dense.as_ref().map_or(0, Dense::numbers);
        if self.problem.span.1.is_infinite() && numbers > MOST_OF_AN_ENDLESS_SPAN {
            let why =
                "no event has ended the endless t_span, and the solution has grown to 512 MiB";
            return Err(PyMemoryError::new_err(format!("{why}; give t_span an end")));
        }
        match hooke::internal::lack_of_memory(16 * numbers) {
            Some(lack) => Err(PyMemoryError::new_err(format!(
                "the solution needs {lack}; {CURE}"
            ))),
            None => Ok(()),
        }
    }
}

#[pyfunction]
pub fn solve(py: Python, problem: Problem) -> PyResult<Solved> {
    hooke::internal::allowed_levels().map_err(PyValueError::new_err)?;
    let (calls, events) = (Calls::new(py)?, problem.events.iter().map(|own| &own.0));
    let is_traced = events
        .chain([&problem.fun])
        .chain(&problem.jac)
        .all(Given::is_traced);
    let problem = &problem;
    let solve = move || {
        let solved = guarded(|| problem.solve(&calls));
        calls.error.take().map_or(solved, Err)
    };
    if is_traced { py.detach(solve) } else { solve() }
}
