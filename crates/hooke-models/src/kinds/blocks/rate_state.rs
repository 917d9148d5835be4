//! Rate-and-state friction, under which blocks never stick. The state is the positions, velocities
//! and contact ages.

use std::sync::Arc;

use hooke_ode::engine::{
    Settings, Span, StepRequest, Stepper, StepperState, SystemStepper, ZeroSearch,
};
use hooke_ode::{ErrorKind, Jacobian, Method, Stats, System};
use serde::{Deserialize, Serialize};

use super::springs::Springs;
use crate::Grid;
use crate::catalog::{EarthquakeLog, Patches};
use crate::stepper::ModelStepper;

/// The clock is set back to zero when a step is below this share of its reading, which leaves the
/// step seven digits.
const SHORTEST_STEP: f64 = 1e-9;
/// An earthquake's steps say nothing of how many the rest of the run will take. So an implicit
/// method, which will lengthen them again, is shown an end no farther than so many steps away.
const STEPS_IN_SIGHT: f64 = 1e7;
/// A driver's change that is nearer than this share of the time is not worth a step of its own.
const NEAREST_CHANGE: f64 = 1e-12;

/// One block's.
#[derive(Clone, Copy)]
pub struct Contact {
    pub normal: f64,
    pub a: f64,
    pub b: f64,
    pub dc: f64,
}

pub struct RateState {
    pub contacts: Vec<Contact>,
    pub mu0: f64,
    pub v_ref: f64,
    pub is_aging: bool,
    /// For the catalogue, a block slides while it is faster than this.
    pub threshold: Option<f64>,
}

impl RateState {
    pub fn friction(&self, block: usize, v: f64, age: f64) -> f64 {
        let Contact { normal, a, b, dc } = self.contacts[block];
        normal * (self.mu0 + a * (v / self.v_ref).ln() + b * (self.v_ref * age / dc).ln())
    }

    /// In steady sliding.
    pub fn steady_friction(&self, block: usize, v: f64) -> f64 {
        self.friction(block, v, self.contacts[block].dc / v)
    }

    pub fn threshold(&self, springs: &Springs, t: f64) -> f64 {
        self.threshold
            .unwrap_or_else(|| 10.0 * springs.driver.fastest(t))
    }
}

/// Its time, and its positions, count from an epoch and from the driver's place then.
struct RateStateSystem {
    springs: Arc<Springs>,
    law: Arc<RateState>,
    epoch: f64,
}

impl System for RateStateSystem {
    fn derivative(&self, t: f64, y: &[f64], out: &mut [f64]) {
        let (n, law) = (self.springs.count(), &self.law);
        let driver = self.springs.driver.travel(self.epoch, t);
        for block in 0..n {
            let (v, age) = (y[n + block], y[2 * n + block]);
            let renewal = v * age / law.contacts[block].dc;
            out[block] = v;
            out[n + block] = (self.springs.pull(block, driver, |i| y[i])
                - law.friction(block, v, age))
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
            let Contact { normal, a, b, dc } = law.contacts[block];
            let slope = if law.is_aging {
                -1.0
            } else {
                -1.0 - (v * age / dc).ln()
            } / dc;
            out.add(block, n + block, 1.0);
            springs.visit_slopes(block, |other, slope| {
                out.add(n + block, other, slope / mass)
            });
            out.add(n + block, n + block, -normal * a / (v * mass));
            out.add(n + block, 2 * n + block, -normal * b / (age * mass));
            out.add(2 * n + block, n + block, slope * age);
            out.add(2 * n + block, 2 * n + block, slope * v);
        }
        true
    }
}

/// The equations as the driver sees them, in which steady sliding at its starting speed is an
/// equilibrium.
pub struct SeenFromTheDriver(RateStateSystem);

impl SeenFromTheDriver {
    pub fn new(springs: Arc<Springs>, law: Arc<RateState>) -> Self {
        Self(RateStateSystem {
            springs,
            law,
            epoch: 0.0,
        })
    }
}

impl System for SeenFromTheDriver {
    fn derivative(&self, _t: f64, y: &[f64], out: &mut [f64]) {
        let springs = &self.0.springs;
        self.0.derivative(0.0, y, out);
        out[..springs.count()]
            .iter_mut()
            .for_each(|v| *v -= springs.driver.speed);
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
        (law, grid): (Arc<RateState>, Grid),
        settings: &Settings,
        t: f64,
        y: &[f64],
    ) -> Self {
        let tally = Tally {
            epoch: t,
            driver: 0.0,
            span: Span::at(t),
            patches: Patches::new(grid),
            log: EarthquakeLog::default(),
        };
        let mut stepper = Self {
            inner: SystemStepper::new(
                RateStateSystem {
                    springs,
                    law,
                    epoch: t,
                },
                settings,
                0.0,
                y,
            ),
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
        self.inner.system.epoch = self.tally.epoch;
        self.inner.reset(0.0, &self.state);
    }

    fn step(&mut self, request: StepRequest) -> Result<(), ErrorKind> {
        let last = self.inner.span();
        if self.method.is_adaptive() && last.length() < SHORTEST_STEP * last.end {
            self.inner.read(last.end, &mut self.state);
            let driver = &self.inner.system.springs.driver;
            self.restart(driver.travel(self.tally.epoch, last.end));
        }
        let (epoch, now) = (self.tally.epoch, self.inner.span().end);
        let mut end = request.end - epoch;
        if self.method.is_adaptive() && self.method.is_implicit() && last.length() > 0.0 {
            end = end.min(now + STEPS_IN_SIGHT * last.length());
        }
        let (t, driver) = (epoch + now, &self.inner.system.springs.driver);
        let ahead = t + NEAREST_CHANGE * t.abs().max(now);
        if driver.place(ahead).is_nan() {
            return Err(ErrorKind::OutsideDomain);
        } else if self.method.is_adaptive() {
            end = end.min(driver.next_change(ahead) - epoch);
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
        let (span, n, springs) = (inner.span(), state.len() / 3, inner.system.springs.clone());
        let threshold = inner.system.law.threshold(&springs, tally.span.end);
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
                tally
                    .patches
                    .start((block, &springs.neighbours(block)), t, x);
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
        let RateStateSystem { springs, law, .. } = &self.inner.system;
        let (n, threshold) = (y.len() / 3, law.threshold(springs, t));
        for block in (0..n).filter(|&block| y[n + block] > threshold) {
            self.tally
                .patches
                .start((block, &springs.neighbours(block)), t, y[block]);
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
        self.inner.system.epoch = tally.epoch;
    }
}

impl ModelStepper for RateStateStepper {
    fn earthquakes(&mut self) -> Option<&mut EarthquakeLog> {
        Some(&mut self.tally.log)
    }
}
