//! The string's fast path: all the stages of a step in one pass of vector instructions, chosen at
//! run time.

// Indexed loops over small fixed arrays are what unrolls into registers.
#![allow(clippy::needless_range_loop)]

mod drives;
mod formula;
mod long;
mod short;
mod step_map;
#[cfg(test)]
mod tests;
mod tile;

use formula::Formula;
use hooke_ode::engine::{
    Grid, Settings, Span, StepRequest, Stepper, StepperState, hermite, within,
};
use hooke_ode::{ErrorKind, Stats};
use hooke_simd::prelude::*;
use hooke_simd::{Level, match_level};
use long::Long;
use serde::{Deserialize, Serialize};
use short::Short;

use super::chain::Chain;
use crate::passes::{self, Pass};
use crate::stepper::ModelStepper;

/// No pass crosses a multiple of this many steps. There, values below `NEGLIGIBLE` are set to zero:
/// a string that has died away would otherwise sink into subnormal numbers, which are many times
/// slower.
const LONGEST_PASS: usize = 1024;
const NEGLIGIBLE: f64 = 1e-200;

/// Tidies some of a pass's results, and returns whether they are within its bound.
#[inline(always)]
fn finish(pass: &Pass, values: &mut [f64]) -> bool {
    if (pass.first() + pass.steps as u64).is_multiple_of(LONGEST_PASS as u64) {
        for value in &mut *values {
            *value = if value.abs() < NEGLIGIBLE {
                0.0
            } else {
                *value
            };
        }
    }
    within(values, pass.bound)
}

trait Kernel: Send {
    /// It divides `LONGEST_PASS`.
    fn longest_pass(&self) -> usize;

    fn set_step(&mut self, h: f64);

    /// Returns whether the results are within the pass's bound.
    fn run(&mut self, pass: &Pass, from: &[f64], to: &mut [f64]) -> bool;
}

fn kernel<S: Simd>(simd: S, chain: Chain, formula: Formula) -> (Box<dyn Kernel>, Formula) {
    match (chain.beads.div_ceil(S::f64s::LEN), formula) {
        (..=2, _) => (Box::new(Short::<S, 2>::new(simd, chain, formula)), formula),
        (3, _) => (Box::new(Short::<S, 3>::new(simd, chain, formula)), formula),
        (4 | 5, _) => (Box::new(Short::<S, 5>::new(simd, chain, formula)), formula),
        (_, Formula::Verlet) => (
            Box::new(Long::new(simd, chain, Formula::Staggered)),
            Formula::Staggered,
        ),
        _ => (Box::new(Long::new(simd, chain, formula)), formula),
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct State {
    grid: Grid,
    current: Vec<f64>,
    /// Before the last pass, or a failed one's results.
    previous: Vec<f64>,
    /// How long before their heights the stored velocities stand: half a step if staggered, else 0.
    lag: f64,
    stats: Stats,
    /// Verlet needs the acceleration once more after each reset than its steps do.
    owes_evaluation: bool,
}

pub struct Fused {
    chain: Chain,
    formula: Formula,
    kernel: Box<dyn Kernel>,
    /// The step that the kernel is set to.
    step: f64,
    is_curved: bool,
    bound: f64,
    state: State,
}

impl Fused {
    /// None if the method has no fused form.
    pub fn new(level: Level, chain: Chain, settings: &Settings, t: f64, y: &[f64]) -> Option<Self> {
        let formula = Formula::of(settings.method)?;
        let (kernel, formula) = match_level!(level, |simd| kernel(simd, chain, formula));
        let state = State {
            grid: Grid::new(t, settings.direction() * settings.dt),
            current: y.to_vec(),
            previous: vec![0.0; y.len()],
            lag: 0.0,
            stats: Stats::default(),
            owes_evaluation: true,
        };
        Some(Self {
            chain,
            formula,
            kernel,
            step: f64::NAN,
            is_curved: settings.method.order() > 1,
            bound: settings.bound,
            state,
        })
    }

    /// A bead's velocity and acceleration at the time of its height.
    #[inline(always)]
    fn motion(&self, bead: usize, state: &[f64], end_heights: [f64; 2]) -> [f64; 2] {
        let (pull, drag) = (
            self.chain.pull(bead, state, end_heights),
            self.chain.drag_rate(bead),
        );
        let stored = state[self.chain.beads + bead];
        let v = if self.state.lag == 0.0 {
            stored
        } else {
            (stored + self.state.lag * pull) / (1.0 + self.state.lag * drag)
        };
        [v, pull - drag * v]
    }

    fn prepare(&mut self, h: f64) {
        if self.step != h {
            self.step = h;
            self.kernel.set_step(h);
        }
        // A checkpoint from a machine with other vectors may have the other formula's lag.
        let lag = match self.formula {
            Formula::Staggered => h / 2.0,
            _ => 0.0,
        };
        if self.state.lag != lag {
            let end_heights = self.chain.end_heights(self.span().end);
            for bead in 0..self.chain.beads {
                let [v, a] = self.motion(bead, &self.state.current, end_heights);
                self.state.current[self.chain.beads + bead] = v - lag * a;
            }
            self.state.lag = lag;
        }
        if std::mem::take(&mut self.state.owes_evaluation)
            && matches!(self.formula, Formula::Verlet | Formula::Staggered)
        {
            self.state.stats.evaluations += 1;
        }
    }
}

impl Stepper for Fused {
    fn dimension(&self) -> usize {
        self.state.current.len()
    }

    fn reset(&mut self, t: f64, y: &[f64]) {
        self.state.current.copy_from_slice(y);
        self.state.grid.reset(t);
        (self.state.lag, self.state.owes_evaluation) = (0.0, true);
    }

    fn advance(&mut self, mut request: StepRequest) -> Result<(), ErrorKind> {
        while let Some(batch) = self.state.grid.plan(request) {
            self.prepare(batch.dt);
            let done = passes::run(
                batch,
                request,
                self.kernel.longest_pass() as u64,
                self.bound,
                |pass| {
                    let is_good =
                        self.kernel
                            .run(pass, &self.state.current, &mut self.state.previous);
                    if is_good {
                        std::mem::swap(&mut self.state.current, &mut self.state.previous);
                    }
                    is_good
                },
            );
            self.state.grid.commit(&batch, done, &mut request);
            self.state.stats.steps += done;
            self.state.stats.evaluations += done * self.formula.evaluations();
            if done < batch.count {
                return Err(ErrorKind::Diverged);
            }
        }
        Ok(())
    }

    fn span(&self) -> Span {
        self.state.grid.span()
    }

    fn read(&mut self, t: f64, out: &mut [f64]) {
        let (span, beads) = (self.span(), self.chain.beads);
        let end_heights = self.chain.end_heights(span.end);
        if t == span.end {
            out.copy_from_slice(&self.state.current);
            if self.state.lag != 0.0 {
                for (bead, v) in out[beads..].iter_mut().enumerate() {
                    *v = self.motion(bead, &self.state.current, end_heights)[0];
                }
            }
            return;
        }
        let (h, start_heights) = (span.length(), self.chain.end_heights(span.start));
        let theta = (t - span.start) / h;
        if !self.is_curved {
            return passes::blend(&self.state.previous, &self.state.current, theta, out);
        }
        for bead in 0..beads {
            let [v0, a0] = self.motion(bead, &self.state.previous, start_heights);
            let [v1, a1] = self.motion(bead, &self.state.current, end_heights);
            out[bead] = hermite(
                theta,
                h,
                [self.state.previous[bead], self.state.current[bead]],
                [v0, v1],
            );
            out[beads + bead] = hermite(theta, h, [v0, v1], [a0, a1]);
        }
    }

    fn stats(&self) -> Stats {
        self.state.stats
    }

    fn save(&self) -> StepperState {
        StepperState::new(&self.state)
    }

    fn restore(&mut self, saved: &StepperState) {
        self.state = saved.get();
    }
}

impl ModelStepper for Fused {}
