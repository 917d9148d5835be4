//! Rate-and-state friction, under which blocks never stick. The state is the positions, velocities and contact ages.

use std::any::Any;
use std::sync::Arc;

use hooke_ode::engine::{Leg, Plain, Settings, Span, Stepper, find_crossing};
use hooke_ode::{ErrorKind, Jacobian, Stats, System};

use super::row::Row;
use crate::catalog::{Journal, Ledger};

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
        self.normal * (self.mu0 + self.a * (v / self.v_ref).ln() + self.b * (self.v_ref * age / self.dc).ln())
    }

    /// Where the springs, at t = 0, just balance the friction of steady sliding. Unequal springs take conjugate gradients.
    pub fn steady_positions(&self, row: &Row) -> Vec<f64> {
        let (friction, blocks) = (self.friction(row.speed, self.dc / row.speed), 0..row.count());
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        let mut x: Vec<f64> = row.stiffness.iter().map(|stiffness| -friction / stiffness).collect();
        let mut residual: Vec<f64> =
            blocks.clone().map(|block| row.pull(block, 0.0, |i| x[i]) - friction).collect();
        let mut direction = residual.clone();
        for _ in 0..10_000 {
            let size = dot(&residual, &residual);
            if size <= (1e-14 * friction).powi(2) * row.count() as f64 {
                break;
            }
            let product: Vec<f64> =
                blocks.clone().map(|block| -row.pull(block, 0.0, |i| direction[i])).collect();
            let length = size / dot(&direction, &product);
            blocks.clone().for_each(|i| {
                (x[i], residual[i]) = (x[i] + length * direction[i], residual[i] - length * product[i])
            });
            let kept = dot(&residual, &residual) / size;
            blocks.clone().for_each(|i| direction[i] = residual[i] + kept * direction[i]);
        }
        x
    }
}

struct Creep {
    row: Arc<Row>,
    law: RateState,
}

impl System for Creep {
    fn derivative(&self, t: f64, y: &[f64], out: &mut [f64]) {
        let (n, law) = (self.row.count(), &self.law);
        for block in 0..n {
            let (v, age) = (y[n + block], y[2 * n + block]);
            let renewal = v * age / law.dc;
            out[block] = v;
            out[n + block] = (self.row.pull(block, self.row.speed * t, |i| y[i]) - law.friction(v, age))
                / self.row.masses[block];
            out[2 * n + block] = if law.is_aging { 1.0 - renewal } else { -renewal * renewal.ln() };
        }
    }

    fn jacobian(&self, _t: f64, y: &[f64], out: &mut Jacobian) -> bool {
        let (n, row, law) = (self.row.count(), &*self.row, &self.law);
        for block in 0..n {
            let (v, age, mass) = (y[n + block], y[2 * n + block], row.masses[block]);
            let slope = if law.is_aging { -1.0 } else { -1.0 - (v * age / law.dc).ln() } / law.dc;
            out.add(block, n + block, 1.0);
            out.add(n + block, block, -(row.stiffness[block] + 2.0 * row.coupling) / mass);
            row.neighbours(block)
                .into_iter()
                .for_each(|other| out.add(n + block, other, row.coupling / mass));
            out.add(n + block, n + block, -law.normal * law.a / (v * mass));
            out.add(n + block, 2 * n + block, -law.normal * law.b / (age * mass));
            out.add(2 * n + block, n + block, slope * age);
            out.add(2 * n + block, 2 * n + block, slope * v);
        }
        true
    }
}

/// The plain stepper, with a look after each step for blocks that have crossed the catalogue's threshold.
pub struct Creeping {
    plain: Plain<Creep>,
    state: Vec<f64>,
    is_fast: Vec<bool>,
    fast_blocks: usize,
    began: f64,
    /// Working space.
    crossings: Vec<(f64, usize)>,
    ledger: Ledger,
    journal: Journal,
}

impl Creeping {
    pub fn new(row: Arc<Row>, law: RateState, settings: &Settings, t: f64, y: &[f64]) -> Self {
        let (is_fast, ledger) = (vec![false; row.count()], Ledger::new(row.count()));
        let (plain, (crossings, journal)) =
            (Plain::new(Creep { row, law }, settings, t, y), Default::default());
        let mut stepper =
            Self { plain, state: y.to_vec(), is_fast, fast_blocks: 0, began: t, crossings, ledger, journal };
        stepper.reset(t, y);
        stepper
    }

    fn cross(&mut self, t: f64, block: usize) {
        self.plain.read(t, &mut self.state);
        self.is_fast[block] ^= true;
        if self.is_fast[block] {
            self.began = if self.fast_blocks == 0 { t } else { self.began };
            self.fast_blocks += 1;
            self.ledger.touch(block, self.state[block]);
        } else {
            self.fast_blocks -= 1;
            if self.fast_blocks == 0 {
                self.journal.quakes.extend(self.ledger.close(self.began, t - self.began, &self.state));
            }
        }
    }

    fn look(&mut self) {
        let (Span { start, end }, n, threshold) =
            (self.plain.span(), self.is_fast.len(), self.plain.system.law.threshold);
        self.plain.read(end, &mut self.state);
        for block in (0..n).filter(|&block| (self.state[n + block] > threshold) != self.is_fast[block]) {
            let (curve, side) = (self.plain.interpolant(), if self.is_fast[block] { 1.0 } else { -1.0 });
            let gap = |t| side * (curve.component(t, n + block) - threshold);
            self.crossings.push((find_crossing(gap, (start, gap(start)), (end, gap(end)))[1].0, block));
        }
        let mut crossings = std::mem::take(&mut self.crossings);
        crossings.sort_by(|a, b| a.0.total_cmp(&b.0));
        crossings.drain(..).for_each(|(t, block)| self.cross(t, block));
        self.crossings = crossings;
    }
}

impl Stepper for Creeping {
    fn dimension(&self) -> usize {
        self.state.len()
    }

    fn reset(&mut self, t: f64, y: &[f64]) {
        self.plain.reset(t, y);
        self.ledger.abandon();
        self.is_fast.fill(false);
        self.fast_blocks = 0;
        let (n, threshold) = (self.is_fast.len(), self.plain.system.law.threshold);
        (0..n).filter(|&block| y[n + block] > threshold).for_each(|block| self.cross(t, block));
    }

    fn advance(&mut self, leg: Leg) -> Result<(), ErrorKind> {
        for _ in 0..leg.max_steps {
            if self.plain.span().end >= leg.until {
                break;
            }
            // A fixed step that reaches a negative speed gives NaN, which is no blow-up.
            self.plain.advance(Leg { max_steps: 1, ..leg }).map_err(|cause| {
                if cause == ErrorKind::Diverged { ErrorKind::OutsideDomain } else { cause }
            })?;
            self.look();
        }
        Ok(())
    }

    fn span(&self) -> Span {
        self.plain.span()
    }

    fn read(&mut self, t: f64, out: &mut [f64]) {
        self.plain.read(t, out);
    }

    fn stats(&self) -> Stats {
        self.plain.stats()
    }

    fn journal(&mut self) -> Option<&mut dyn Any> {
        Some(&mut self.journal)
    }
}
