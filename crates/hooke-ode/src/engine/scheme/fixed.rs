//! Stepping on a fixed grid.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Scheme, States};
use crate::engine::{Grid, Interpolant, Settings, StepRequest, StepperState};
use crate::formula::Step;
use crate::{ErrorKind, System};

/// The formula of a fixed-step method.
pub(super) trait FixedMethod: Send {
    /// What it carries from one step to the next.
    type State: Serialize + DeserializeOwned;

    /// Steps from the current state to the trial state.
    fn step<S: System>(
        &mut self,
        system: &S,
        states: &mut States,
        step: Step,
    ) -> Result<(), ErrorKind>;

    fn reset(&mut self, system: &dyn System);

    fn save(&self) -> Self::State;

    fn restore(&mut self, saved: &Self::State);
}

pub(super) struct Fixed<M> {
    method: M,
    grid: Grid,
    is_curved: bool,
    may_be_stiff: bool,
    end_rates: Vec<f64>,
}

impl<M> Fixed<M> {
    pub fn new(method: M, settings: &Settings) -> Self {
        Self {
            method,
            grid: Grid::new(0.0, settings.direction() * settings.dt),
            is_curved: settings.method.order() > 1,
            may_be_stiff: settings.method.is_implicit(),
            end_rates: Vec::new(),
        }
    }
}

impl<S: System, M: FixedMethod> Scheme<S> for Fixed<M> {
    fn reset(&mut self, system: &S, t: f64) {
        self.grid.reset(t);
        self.method.reset(system);
    }

    fn advance(
        &mut self,
        system: &S,
        states: &mut States,
        mut request: StepRequest,
    ) -> Result<(), ErrorKind> {
        while let Some(batch) = self.grid.plan(request) {
            let mut done = 0;
            let mut outcome = Ok(());
            while done < batch.count && outcome.is_ok() {
                let step = Step {
                    start: states.span.end,
                    end: batch.time(done + 1),
                    h: batch.dt,
                };
                outcome = self
                    .method
                    .step(system, states, step)
                    .and_then(|()| states.accept(system, step.end));
                done += u64::from(outcome.is_ok());
            }
            self.grid.commit(&batch, done, &mut request);
            outcome?;
        }
        Ok(())
    }

    /// The chord is as accurate as a first-order method, and Hermite's cubic as a fourth-order one.
    fn refine(&mut self, system: &S, states: &States, chord: &mut Interpolant) {
        if !self.is_curved {
            return;
        }
        let n = states.dimension(system);
        self.end_rates.resize(2 * n, 0.0);
        let (before, after) = self.end_rates.split_at_mut(n);
        system.derivative(states.span.start, &states.previous, before);
        system.derivative(states.span.end, &states.current, after);
        chord.match_slopes(|i| [before[i], after[i]]);
        if self.may_be_stiff {
            // Over a step much longer than the fastest motion, the slopes would swing the cubic
            // wide.
            let size = states
                .previous
                .iter()
                .chain(&states.current)
                .fold(0.0, |size, x| x.abs().max(size));
            chord.straighten_beyond(2.0 * size);
        }
    }

    fn save(&self) -> StepperState {
        StepperState::new((&self.grid, self.method.save()))
    }

    fn restore(&mut self, saved: &StepperState) {
        let method;
        (self.grid, method) = saved.get();
        self.method.restore(&method);
    }
}
