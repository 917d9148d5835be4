//! Rate-and-state friction, under which blocks never stick. The state is the positions, velocities
//! and contact ages.

use std::sync::Arc;

use hooke_ode::engine::{
    Settings, Span, StepRequest, Stepper, StepperState, SystemStepper, ZeroSearch,
};
use hooke_ode::{ErrorKind, Jacobian, Method, Stats, System};
use serde::{Deserialize, Serialize};

use super::springs::Springs;
use crate::catalog::{EarthquakeLog, Patches};
use crate::stepper::ModelStepper;

/// The clock is set back to zero when a step is below this share of its reading, which leaves the
/// step seven digits.
const SHORTEST_STEP: f64 = 1e-9;
/// An earthquake's steps say nothing of how many the rest of the run will take. So an implicit
/// method, which will lengthen them again, is shown an end no farther than so many steps away.
const STEPS_IN_SIGHT: f64 = 1e7;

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
}

/// Its time, and its positions, count from an epoch and from the driver's place then.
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

/// The equations as the driver sees them, in which steady sliding is an equilibrium.
pub struct SeenFromTheDriver(RateStateSystem);

impl SeenFromTheDriver {
    pub fn new(springs: Arc<Springs>, law: RateState) -> Self {
        Self(RateStateSystem { springs, law })
    }
}

impl System for SeenFromTheDriver {
    fn derivative(&self, _t: f64, y: &[f64], out: &mut [f64]) {
        let springs = &self.0.springs;
        self.0.derivative(0.0, y, out);
        out[..springs.count()]
            .iter_mut()
            .for_each(|v| *v -= springs.speed);
    }

    fn jacobian(&self, t: f64, y: &[f64], out: &mut Jacobian) -> bool {
        self.0.jacobian(t, y, out)
    }
}

/// The general stepper, with a search after each step for blocks that have crossed the catalogue's
/// threshold.
///
/// After centuries of creep, a block can stop within 1e-20 s. So the stepper has a clock of its
/// own, which is set back whenever it grows too coarse.
pub struct RateStateStepper {
    inner: SystemStepper<RateStateSystem>,
    method: Method,
    tally: Tally,
    search: ZeroSearch<usize>,
    /// Working space.
    state: Vec<f64>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Tally {
    epoch: f64,
    /// The driver's place at the epoch. It is summed apart, since the epoch is rounded.
    driver: f64,
    /// The last step, on the run's clock.
    span: Span,
    patches: Patches,
    log: EarthquakeLog,
}

impl RateStateStepper {
    pub fn new(
        springs: Arc<Springs>,
        law: RateState,
        settings: &Settings,
        t: f64,
        y: &[f64],
    ) -> Self {
        let tally = Tally {
            epoch: t,
            driver: 0.0,
            span: Span::at(t),
            patches: Patches::new(springs.count(), springs.is_periodic),
            log: EarthquakeLog::default(),
        };
        let mut stepper = Self {
            inner: SystemStepper::new(RateStateSystem { springs, law }, settings, 0.0, y),
            method: settings.method,
            tally,
            search: ZeroSearch::default(),
            state: y.to_vec(),
        };
        stepper.reset(t, y);
        stepper
    }

    /// Starts the inner stepper from `state`, with the driver so much farther on.
    fn restart(&mut self, travel: f64) {
        let positions = self.state.len() / 3;
        self.state[..positions]
            .iter_mut()
            .for_each(|x| *x -= travel);
        (self.tally.epoch, self.tally.driver) = (self.tally.span.end, self.tally.driver + travel);
        self.inner.reset(0.0, &self.state);
    }

    fn step(&mut self, request: StepRequest) -> Result<(), ErrorKind> {
        let last = self.inner.span();
        if self.method.is_adaptive() && last.length() < SHORTEST_STEP * last.end {
            self.inner.read(last.end, &mut self.state);
            self.restart(self.inner.system.springs.speed * last.end);
        }
        let (epoch, now) = (self.tally.epoch, self.inner.span().end);
        let mut end = request.end - epoch;
        if self.method.is_adaptive() && self.method.is_implicit() && last.length() > 0.0 {
            end = end.min(now + STEPS_IN_SIGHT * last.length());
        }
        self.inner.advance(StepRequest {
            until: end,
            end,
            max_steps: 1,
        })?;
        let reached = self.inner.span().end;
        self.tally.span = Span {
            start: self.tally.span.end,
            end: if reached >= request.end - epoch {
                request.end
            } else {
                (epoch + reached).min(request.end)
            },
        };
        self.find_crossings();
        Ok(())
    }

    fn find_crossings(&mut self) {
        let Self {
            inner,
            tally,
            search,
            state,
            ..
        } = self;
        let (span, n, threshold) = (inner.span(), state.len() / 3, inner.system.law.threshold);
        inner.read(span.end, state);
        search.begin(span);
        let has_crossed =
            |&block: &usize| (state[n + block] > threshold) != tally.patches.is_sliding(block);
        for block in (0..n).filter(has_crossed) {
            let (curve, side) = (inner.interpolant(), (threshold - state[n + block]).signum());
            let gap = |t| side * (curve.component(t, n + block) - threshold);
            if !search.locate(block, gap, [span.start, span.end].map(gap)) {
                search.add(block, span.start);
            }
        }
        for &(elapsed, block) in search.zeros() {
            let x = tally.driver + inner.interpolant().component(elapsed, block);
            let t = tally.epoch + elapsed;
            if tally.patches.is_sliding(block) {
                tally
                    .log
                    .quakes
                    .extend(tally.patches.stop(block, [0.0, t], x));
            } else {
                tally.patches.start(block, t, x);
            }
        }
    }
}

impl Stepper for RateStateStepper {
    fn dimension(&self) -> usize {
        self.state.len()
    }

    fn reset(&mut self, t: f64, y: &[f64]) {
        self.state.copy_from_slice(y);
        (self.tally.span, self.tally.driver) = (Span::at(t), 0.0);
        self.restart(self.inner.system.springs.driver(t));
        self.tally.patches.abandon();
        let (n, threshold) = (y.len() / 3, self.inner.system.law.threshold);
        for block in (0..n).filter(|&block| y[n + block] > threshold) {
            self.tally.patches.start(block, t, y[block]);
        }
    }

    fn advance(&mut self, request: StepRequest) -> Result<(), ErrorKind> {
        for _ in 0..request.max_steps {
            if self.tally.span.end >= request.until {
                break;
            }
            // A fixed step that reaches a negative speed gives NaN, which is no blow-up.
            self.step(request).map_err(|cause| match cause {
                ErrorKind::Diverged => ErrorKind::OutsideDomain,
                _ => cause,
            })?;
        }
        Ok(())
    }

    fn span(&self) -> Span {
        self.tally.span
    }

    fn read(&mut self, t: f64, out: &mut [f64]) {
        let Span { start, end } = self.inner.span();
        let elapsed = if t == self.tally.span.end {
            end
        } else {
            (t - self.tally.epoch).clamp(start, end)
        };
        self.inner.read(elapsed, out);
        let positions = self.state.len() / 3;
        out[..positions]
            .iter_mut()
            .for_each(|x| *x += self.tally.driver);
    }

    fn stats(&self) -> Stats {
        self.inner.stats()
    }

    fn save(&self) -> StepperState {
        StepperState::new((self.inner.save(), &self.tally))
    }

    fn restore(&mut self, saved: &StepperState) {
        let (inner, tally) = &saved.get::<(StepperState, Tally)>();
        self.inner.restore(inner);
        self.tally.clone_from(tally);
    }
}

impl ModelStepper for RateStateStepper {
    fn earthquakes(&mut self) -> Option<&mut EarthquakeLog> {
        Some(&mut self.tally.log)
    }
}
