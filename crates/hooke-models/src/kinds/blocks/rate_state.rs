//! Rate-and-state friction, under which blocks never stick. The state is the positions, velocities
//! and contact ages.

use std::sync::Arc;

use hooke_ode::engine::{
    Settings, Span, StepRequest, Stepper, StepperState, SystemStepper, ZeroSearch,
};
use hooke_ode::{ErrorKind, Jacobian, Stats, System};

use super::springs::Springs;
use crate::catalog::{EarthquakeLog, MovedBlocks};
use crate::stepper::ModelStepper;

#[derive(Clone, Copy)]
pub struct RateState {
    pub normal: f64,
    pub mu0: f64,
    pub a: f64,
    pub b: f64,
    pub dc: f64,
    pub v_ref: f64,
    pub is_aging: bool,
    /// For the catalogue, a block slides while it is faster than this.
    pub threshold: f64,
}

impl RateState {
    pub fn friction(&self, v: f64, age: f64) -> f64 {
        self.normal
            * (self.mu0
                + self.a * (v / self.v_ref).ln()
                + self.b * (self.v_ref * age / self.dc).ln())
    }

    /// Where the springs, at t = 0, just balance the friction of steady sliding. Unequal springs
    /// take conjugate gradients.
    pub fn steady_positions(&self, springs: &Springs) -> Vec<f64> {
        let (friction, blocks) = (
            self.friction(springs.speed, self.dc / springs.speed),
            0..springs.count(),
        );
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        let mut x: Vec<f64> = springs
            .stiffness
            .iter()
            .map(|stiffness| -friction / stiffness)
            .collect();
        let mut residual: Vec<f64> = blocks
            .clone()
            .map(|block| springs.pull(block, 0.0, |i| x[i]) - friction)
            .collect();
        let mut direction = residual.clone();
        for _ in 0..10_000 {
            let size = dot(&residual, &residual);
            if size <= (1e-14 * friction).powi(2) * springs.count() as f64 {
                break;
            }
            let product: Vec<f64> = blocks
                .clone()
                .map(|block| -springs.pull(block, 0.0, |i| direction[i]))
                .collect();
            let length = size / dot(&direction, &product);
            blocks.clone().for_each(|i| {
                (x[i], residual[i]) = (
                    x[i] + length * direction[i],
                    residual[i] - length * product[i],
                )
            });
            let kept = dot(&residual, &residual) / size;
            blocks
                .clone()
                .for_each(|i| direction[i] = residual[i] + kept * direction[i]);
        }
        x
    }
}

struct RateStateSystem {
    springs: Arc<Springs>,
    law: RateState,
}

impl System for RateStateSystem {
    fn derivative(&self, t: f64, y: &[f64], out: &mut [f64]) {
        let (n, law) = (self.springs.count(), &self.law);
        for block in 0..n {
            let (v, age) = (y[n + block], y[2 * n + block]);
            let renewal = v * age / law.dc;
            out[block] = v;
            out[n + block] = (self.springs.pull(block, self.springs.speed * t, |i| y[i])
                - law.friction(v, age))
                / self.springs.masses[block];
            out[2 * n + block] = if law.is_aging {
                1.0 - renewal
            } else {
                -renewal * renewal.ln()
            };
        }
    }

    fn jacobian(&self, _t: f64, y: &[f64], out: &mut Jacobian) -> bool {
        let (n, springs, law) = (self.springs.count(), &*self.springs, &self.law);
        for block in 0..n {
            let (v, age, mass) = (y[n + block], y[2 * n + block], springs.masses[block]);
            let slope = if law.is_aging {
                -1.0
            } else {
                -1.0 - (v * age / law.dc).ln()
            } / law.dc;
            out.add(block, n + block, 1.0);
            out.add(
                n + block,
                block,
                -(springs.stiffness[block] + 2.0 * springs.coupling) / mass,
            );
            springs
                .neighbours(block)
                .into_iter()
                .for_each(|other| out.add(n + block, other, springs.coupling / mass));
            out.add(n + block, n + block, -law.normal * law.a / (v * mass));
            out.add(n + block, 2 * n + block, -law.normal * law.b / (age * mass));
            out.add(2 * n + block, n + block, slope * age);
            out.add(2 * n + block, 2 * n + block, slope * v);
        }
        true
    }
}

/// The general stepper, with a search after each step for blocks that have crossed the catalogue's
/// threshold.
pub struct RateStateStepper {
    inner: SystemStepper<RateStateSystem>,
    tally: Tally,
    search: ZeroSearch<usize>,
    /// Working space.
    state: Vec<f64>,
}

/// The earthquake in progress, and those that have ended.
#[derive(Clone)]
struct Tally {
    is_fast: Vec<bool>,
    fast_blocks: usize,
    began: f64,
    moved_blocks: MovedBlocks,
    log: EarthquakeLog,
}

impl Tally {
    /// Notes that a block passes the threshold in this state.
    fn cross(&mut self, t: f64, block: usize, state: &[f64]) {
        self.is_fast[block] ^= true;
        if self.is_fast[block] {
            self.began = if self.fast_blocks == 0 { t } else { self.began };
            self.fast_blocks += 1;
            self.moved_blocks.touch(block, state[block]);
        } else {
            self.fast_blocks -= 1;
            if self.fast_blocks == 0 {
                self.log
                    .quakes
                    .extend(self.moved_blocks.close(self.began, t - self.began, state));
            }
        }
    }
}

impl RateStateStepper {
    pub fn new(
        springs: Arc<Springs>,
        law: RateState,
        settings: &Settings,
        t: f64,
        y: &[f64],
    ) -> Self {
        let (is_fast, moved_blocks) = (
            vec![false; springs.count()],
            MovedBlocks::new(springs.count()),
        );
        let mut stepper = Self {
            inner: SystemStepper::new(RateStateSystem { springs, law }, settings, t, y),
            tally: Tally {
                is_fast,
                fast_blocks: 0,
                began: t,
                moved_blocks,
                log: EarthquakeLog::default(),
            },
            search: ZeroSearch::default(),
            state: y.to_vec(),
        };
        stepper.reset(t, y);
        stepper
    }

    fn find_crossings(&mut self) {
        let Self {
            inner,
            tally,
            search,
            state,
        } = self;
        let (span, n, threshold) = (
            inner.span(),
            tally.is_fast.len(),
            inner.system.law.threshold,
        );
        inner.read(span.end, state);
        search.begin(span);
        for block in (0..n).filter(|&block| (state[n + block] > threshold) != tally.is_fast[block])
        {
            let (curve, side) = (
                inner.interpolant(),
                if tally.is_fast[block] { 1.0 } else { -1.0 },
            );
            let gap = |t| side * (curve.component(t, n + block) - threshold);
            if search
                .locate(block, gap, [span.start, span.end].map(gap))
                .is_none()
            {
                search.add(block, span.start);
            }
        }
        for &(t, block) in search.zeros() {
            inner.read(t, state);
            tally.cross(t, block, state);
        }
    }
}

impl Stepper for RateStateStepper {
    fn dimension(&self) -> usize {
        self.state.len()
    }

    fn reset(&mut self, t: f64, y: &[f64]) {
        self.inner.reset(t, y);
        let (tally, threshold) = (&mut self.tally, self.inner.system.law.threshold);
        tally.moved_blocks.abandon();
        tally.is_fast.fill(false);
        tally.fast_blocks = 0;
        let n = tally.is_fast.len();
        (0..n)
            .filter(|&block| y[n + block] > threshold)
            .for_each(|block| tally.cross(t, block, y));
    }

    fn advance(&mut self, request: StepRequest) -> Result<(), ErrorKind> {
        for _ in 0..request.max_steps {
            if self.inner.span().end >= request.until {
                break;
            }
            // A fixed step that reaches a negative speed gives NaN, which is no blow-up.
            self.inner
                .advance(StepRequest {
                    max_steps: 1,
                    ..request
                })
                .map_err(|cause| {
                    if cause == ErrorKind::Diverged {
                        ErrorKind::OutsideDomain
                    } else {
                        cause
                    }
                })?;
            self.find_crossings();
        }
        Ok(())
    }

    fn span(&self) -> Span {
        self.inner.span()
    }

    fn read(&mut self, t: f64, out: &mut [f64]) {
        self.inner.read(t, out);
    }

    fn stats(&self) -> Stats {
        self.inner.stats()
    }

    fn save(&self) -> StepperState {
        StepperState::new((self.inner.save(), self.tally.clone()))
    }

    fn restore(&mut self, saved: &StepperState) {
        let (inner, tally) = saved.get::<(StepperState, Tally)>();
        self.inner.restore(inner);
        self.tally.clone_from(tally);
    }
}

impl ModelStepper for RateStateStepper {
    fn earthquakes(&mut self) -> Option<&mut EarthquakeLog> {
        Some(&mut self.tally.log)
    }
}
