//! Fixed steps of a network, in passes, under any scheme.

use std::sync::Arc;

use glam::DVec3;
use hooke_ode::engine::{Grid, Settings, Span, StepRequest, Stepper, StepperState, within};
use hooke_ode::{ErrorKind, Stats};
use serde::{Deserialize, Serialize};

use super::Network;
use super::grab::PointerGrab;
use super::scheme::{External, Scheme};
use super::wind::Airflow;
use crate::passes::{self, Pass};
use crate::picture::Point;
use crate::stepper::{ModelStepper, Pullable};

/// Laying a sheet out for its kernel, and back, costs a few steps.
const LONGEST_PASS: u64 = 128;
/// Under small steps the wind is worked out this often, and held in between: 250 times a second,
/// well above the frequencies of flutter.
const WIND_INTERVAL: f64 = 0.004;
/// By then each step bears an eighth of its cost, and a longer hold would save little.
const MOST_STEPS_IN_ONE_WIND: u64 = 8;
const PARTICLES_FOR_THE_POOL: usize = 1000;

pub struct Stepping {
    network: Arc<Network>,
    scheme: Box<dyn Scheme>,
    state: State,
    flow: Airflow,
    grab: Option<PointerGrab>,
    period: u64,
    bound: f64,
}

#[derive(Clone, Serialize, Deserialize)]
struct State {
    grid: Grid,
    current: Vec<f64>,
    previous: Vec<f64>,
    stats: Stats,
}

impl Stepping {
    pub fn new(
        network: Arc<Network>,
        scheme: Box<dyn Scheme>,
        settings: &Settings,
        t: f64,
        y: &[f64],
    ) -> Self {
        let period = match network.wind.is_some() && !scheme.has_own_forces() {
            true => ((WIND_INTERVAL / settings.dt) as u64).clamp(1, MOST_STEPS_IN_ONE_WIND),
            false if settings.method.needs_links() => LONGEST_PASS,
            false => 1,
        };
        // What a step leaves uncorrected becomes a velocity in the next, divided by that step's
        // length. A shortened last step would invent speed.
        let grid = Grid::new(t, settings.direction() * settings.dt).with_whole_steps(
            settings.method.needs_links() || network.touches_itself(settings.method),
        );
        let state = State {
            grid,
            current: y.to_vec(),
            previous: y.to_vec(),
            stats: Stats::default(),
        };
        let mut stepping = Self {
            network,
            scheme,
            state,
            flow: Airflow::default(),
            grab: None,
            period,
            bound: settings.bound,
        };
        stepping.reset(t, y);
        stepping
    }

    fn take(&mut self, pass: &Pass) -> Result<(), ErrorKind> {
        let (t, network) = (pass.batch.time(pass.done), &*self.network);
        if let Some(wind) = network
            .wind
            .filter(|_| pass.first().is_multiple_of(self.period) && !self.scheme.has_own_forces())
        {
            wind.accelerate(
                network,
                t,
                network.parts(&self.state.current),
                self.period as f64 * pass.batch.dt.abs(),
                &mut self.flow,
            );
        }
        self.state.previous.copy_from_slice(&self.state.current);
        let external = External {
            air: &self.flow.accelerations,
            grab: self.grab,
        };
        let mut run = || self.scheme.run(pass, external, &mut self.state.previous);
        // On one of the pool's own threads, sharing out work costs no waking of this one.
        let is_shared =
            network.count() >= PARTICLES_FOR_THE_POOL && rayon::current_num_threads() > 1;
        match if is_shared {
            rayon::scope(|_| run())
        } else {
            run()
        } {
            Ok(evaluations) if within(&self.state.previous, pass.bound) => {
                std::mem::swap(&mut self.state.current, &mut self.state.previous);
                self.state.stats.evaluations += evaluations;
                Ok(())
            }
            outcome => {
                self.scheme.reset(t, &self.state.current);
                Err(outcome.err().unwrap_or(ErrorKind::Diverged))
            }
        }
    }
}

impl Stepper for Stepping {
    fn dimension(&self) -> usize {
        self.state.current.len()
    }

    fn reset(&mut self, t: f64, y: &[f64]) {
        self.state.current.copy_from_slice(y);
        self.network.tidy(t, &mut self.state.current);
        self.state.grid.reset(t);
        self.scheme.reset(t, &self.state.current);
    }

    fn advance(&mut self, mut request: StepRequest) -> Result<(), ErrorKind> {
        while let Some(batch) = self.state.grid.plan(request) {
            let mut outcome = Ok(());
            let done = passes::run(batch, request, self.period, self.bound, |pass| {
                outcome = self.take(pass);
                outcome.is_ok()
            });
            self.state.grid.commit(&batch, done, &mut request);
            self.state.stats.steps += done;
            outcome?;
        }
        Ok(())
    }

    fn span(&self) -> Span {
        self.state.grid.span()
    }

    fn read(&mut self, t: f64, out: &mut [f64]) {
        match self.span() {
            span if t == span.end => out.copy_from_slice(&self.state.current),
            _ if self.scheme.read(t, out) => {}
            span => passes::blend(
                &self.state.previous,
                &self.state.current,
                (t - span.start) / span.length(),
                out,
            ),
        }
        self.network.tidy(t, out);
    }

    fn stats(&self) -> Stats {
        self.state.stats
    }

    /// The wind is held for some steps, and so is state.
    fn save(&self) -> StepperState {
        StepperState::new((&self.state, &self.flow.accelerations, self.scheme.save()))
    }

    fn restore(&mut self, saved: &StepperState) {
        let (state, air, scheme) = &saved.get::<(State, Vec<DVec3>, StepperState)>();
        self.state.clone_from(state);
        self.flow.accelerations.clone_from(air);
        self.scheme.reset(state.grid.span().end, &state.current);
        self.scheme.restore(scheme);
    }
}

impl ModelStepper for Stepping {
    fn as_pullable(&mut self) -> Option<&mut dyn Pullable> {
        Some(self)
    }
}

impl Pullable for Stepping {
    fn pull(&mut self, grab: Option<(usize, Point)>) {
        self.grab = grab.and_then(|grab| PointerGrab::new(&self.network, grab, f64::INFINITY));
        self.scheme.pull(grab);
    }
}
