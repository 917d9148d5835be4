//! The classic scheme, in which blocks start and stop at whole steps, on vectors with masks and no branches.
//!
//! The row is cut into patches. Only those that hold or touch a moving block are awake and stepped.

use std::ops::Range;

use hooke_ode::engine::{Grid, Leg, Span};
use hooke_ode::{ErrorKind, Stats};
use hooke_simd::Aligned;
use hooke_simd::prelude::*;

use super::fault::Fault;
use super::stick_slip::Sliding;
use crate::scene::key::LARGEST;

/// A multiple of every vector's width.
const PATCH: usize = 16;
const STEPS_BETWEEN_NAPS: u64 = 128;
/// A block that the driver has just pulled loose is given this speed, lest rounding should leave it stuck.
const NUDGE: f64 = 1e-100;

/// A patch's stiffness, inverse mass, static friction and sliding friction.
#[repr(align(64))]
struct Constants([[f64; PATCH]; 4]);

pub struct Leapfrog<S> {
    simd: S,
    grid: Grid,
    count: usize,
    /// With a patch of room at each end, which holds the end blocks' neighbours.
    x: Aligned,
    /// The velocities in the middle of the last step.
    w: Aligned,
    constants: Vec<Constants>,
    /// Whether all the patches' constants are the first's, but for their static friction.
    is_uniform: bool,
    is_awake: Vec<bool>,
    /// The patches that are awake, and the same as stretches.
    awake: Vec<usize>,
    stretches: Vec<Range<usize>>,
    /// The last step's length: 0 at the start of an earthquake.
    last_step: f64,
    elapsed: f64,
    is_moving: bool,
}

impl<S: Simd> Leapfrog<S> {
    pub fn new(simd: S, fault: &Fault, dt: f64) -> Self {
        let (row, friction, count) = (&fault.row, &fault.friction, fault.row.count());
        let patches = count.div_ceil(PATCH);
        let of = |block: usize| {
            let real = block.min(count - 1);
            // A spare place never slips.
            [
                row.stiffness[real],
                1.0 / row.masses[real],
                if block < count { friction.holding[real] } else { f64::INFINITY },
                friction.sliding[real],
            ]
        };
        let constants =
            (0..patches).map(|patch| [0, 1, 2, 3].map(|k| std::array::from_fn(|i| of(patch * PATCH + i)[k])));
        Self {
            simd,
            grid: Grid::new(0.0, dt),
            count,
            x: Aligned::zeros((patches + 2) * PATCH),
            w: Aligned::zeros(patches * PATCH),
            constants: constants.map(Constants).collect(),
            is_uniform: (0..count).all(|block| [0, 1, 3].iter().all(|&k| of(block)[k] == of(0)[k])),
            is_awake: vec![false; patches],
            awake: Vec::new(),
            stretches: Vec::new(),
            last_step: 0.0,
            elapsed: 0.0,
            is_moving: false,
        }
    }

    fn places(&self) -> &[f64] {
        &self.x[PATCH..][..self.count]
    }

    fn blocks_of(&self, patch: usize) -> Range<usize> {
        patch * PATCH..self.count.min((patch + 1) * PATCH)
    }

    #[cold]
    fn wake(&mut self, fault: &mut Fault, patch: usize) {
        for block in self.blocks_of(patch) {
            fault.unschedule(block);
            fault.ledger.touch(block, self.places()[block]);
        }
        self.is_awake[patch] = true;
        self.awake.insert(self.awake.partition_point(|&other| other < patch), patch);
        self.list_stretches();
    }

    fn list_stretches(&mut self) {
        self.stretches.clear();
        self.stretches
            .extend(self.awake.chunk_by(|a, b| a + 1 == *b).map(|run| run[0]..run[run.len() - 1] + 1));
    }

    /// Lets the patches in which nothing moves or is about to, and beside which nothing moves, wait on the driver.
    #[inline(never)]
    fn nap(&mut self, fault: &mut Fault) {
        let mut awake = std::mem::take(&mut self.awake);
        awake.retain(|&patch| {
            let (blocks, x) = (self.blocks_of(patch), &self.x[PATCH..]);
            let beside = [fault.row.neighbours(blocks.start)[0], fault.row.neighbours(blocks.end - 1)[1]];
            let is_loose = |block| {
                fault.friction.margin(block, fault.row.pull(block, fault.driver(self.elapsed), |i| x[i]))
                    < 0.0
            };
            let is_busy = blocks.clone().chain(beside).any(|block| self.w[block] != 0.0)
                || (self.is_moving && blocks.clone().any(is_loose));
            if !is_busy {
                blocks.for_each(|block| fault.schedule(block, x));
            }
            self.is_awake[patch] = is_busy;
            is_busy
        });
        self.awake = awake;
        self.list_stretches();
    }

    fn start(&mut self, fault: &mut Fault, block: usize) {
        fault.ledger.touch(block, self.places()[block]);
        self.w[block] = NUDGE * fault.direction();
        if !self.is_awake[block / PATCH] {
            self.wake(fault, block / PATCH);
        }
    }

    /// Wakes the patches that a slip has reached, or that the driver has pulled loose.
    #[inline(always)]
    fn spread(&mut self, fault: &mut Fault) {
        let mut index = 0;
        while let Some(stretch) = self.stretches.get(index) {
            let ends = [stretch.start * PATCH, self.count.min(stretch.end * PATCH) - 1];
            let reached = |side: usize| {
                Some(fault.row.neighbours(ends[side])[side] / PATCH)
                    .filter(|&patch| self.w[ends[side]] != 0.0 && !self.is_awake[patch])
            };
            match reached(0).or(reached(1)) {
                Some(patch) => {
                    self.wake(fault, patch);
                    index = 0;
                }
                None => index += 1,
            }
        }
        while fault.due() <= self.elapsed {
            let block = fault.take_due();
            self.start(fault, block);
        }
    }

    /// Kicks and drifts the patches that are awake. Returns the sum of the speeds' squares.
    #[inline(always)]
    fn step(&mut self, fault: &Fault, h: f64) -> f64 {
        let (simd, width, row, friction) = (self.simd, S::f64s::LEN, &*fault.row, &*fault.friction);
        self.x[PATCH - 1] = self.places()[row.neighbours(0)[0]];
        self.x[PATCH + self.count] = self.places()[row.neighbours(self.count - 1)[1]];
        let (zero, driver) = (S::f64s::splat(simd, 0.0), S::f64s::splat(simd, fault.driver(self.elapsed)));
        let (kick, lag) = ((self.last_step + h) / 2.0, self.last_step / 2.0);
        let (coupling, weakening, slips_back) = (row.coupling, friction.weakening, friction.slips_back);
        let mut squares = zero;
        let (places, speeds) = (&mut *self.x, &mut *self.w);
        for stretch in &self.stretches {
            // The places from before the step are carried along in registers.
            let mut behind = load(simd, places, (stretch.start + 1) * PATCH - width);
            let mut here = load(simd, places, (stretch.start + 1) * PATCH);
            for patch in stretch.clone() {
                let (x, w) = (
                    &mut places[(patch + 1) * PATCH..][..PATCH + width],
                    &mut speeds[patch * PATCH..][..PATCH],
                );
                let (shared, own) =
                    (&self.constants[if self.is_uniform { 0 } else { patch }].0, &self.constants[patch].0);
                for first in (0..PATCH / width).map(|k| k * width) {
                    let ahead = load(simd, x, first + width);
                    let (left, right) = (one_back::<S>(behind, here), here.slide::<1>(ahead));
                    let (inverse_mass, holding) = (load(simd, &shared[1], first), load(simd, &own[2], first));
                    let pull = here
                        .mul_add(-2.0, left + right)
                        .mul_add(coupling, load(simd, &shared[0], first) * (driver - here));
                    let old = load(simd, w, first);
                    let (was_moving, is_loose) =
                        (old.simd_ne(0.0), if slips_back { pull.abs() } else { pull }.simd_gt(holding));
                    let mut drag = load(simd, &shared[3], first).copysign(was_moving.select(old, pull));
                    if weakening != 0.0 {
                        // Friction at the lagging velocity would make the scheme first order, and bias the statistics.
                        let present = ((pull - drag / old.abs().mul_add(weakening, 1.0)) * inverse_mass)
                            .mul_add(lag, old);
                        drag /= was_moving.select(present.abs(), zero).mul_add(weakening, 1.0);
                    }
                    let new = ((pull - drag) * inverse_mass).mul_add(kick, old);
                    let new = (is_loose | (new * old).simd_gt(0.0)).select(new, zero);
                    new.store_slice(&mut w[first..first + width]);
                    new.mul_add(h, here).store_slice(&mut x[first..first + width]);
                    (squares, behind, here) = (new.mul_add(new, squares), here, ahead);
                }
            }
        }
        squares.reduce_sum()
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, values: &[f64], first: usize) -> S::f64s {
    S::f64s::from_slice(simd, &values[first..first + S::f64s::LEN])
}

/// The vector that starts one place before `here`.
#[inline(always)]
fn one_back<S: Simd>(behind: S::f64s, here: S::f64s) -> S::f64s {
    match S::f64s::LEN {
        2 => behind.slide::<1>(here),
        4 => behind.slide::<3>(here),
        _ => behind.slide::<7>(here),
    }
}

impl<S: Simd> Sliding for Leapfrog<S> {
    fn reset(&mut self, fault: &mut Fault, state: &[f64]) -> bool {
        let (x, v) = state.split_at(self.count);
        self.x[PATCH..][..self.count].copy_from_slice(x);
        self.w
            .iter_mut()
            .zip(v)
            .for_each(|(w, &v)| *w = if fault.friction.slips_back { v } else { v.max(0.0) });
        let is_loose = |block: usize| {
            fault.friction.margin(block, fault.row.pull(block, fault.driver(0.0), |i| x[i])) < 0.0
        };
        let first = (0..self.count).find(|&block| self.w[block] != 0.0 || is_loose(block));
        first.into_iter().chain(0..self.count).for_each(|block| fault.ledger.touch(block, x[block]));
        (self.awake, self.elapsed, self.last_step, self.is_moving) =
            ((0..self.is_awake.len()).collect(), 0.0, 0.0, first.is_some());
        self.grid.reset(0.0);
        self.nap(fault);
        self.is_moving
    }

    fn begin(&mut self, fault: &mut Fault, block: usize) {
        (self.elapsed, self.last_step, self.is_moving) = (0.0, 0.0, true);
        self.grid.reset(0.0);
        self.start(fault, block);
    }

    fn slide(
        &mut self,
        fault: &mut Fault,
        leg: &mut Leg,
        stats: &mut Stats,
    ) -> Result<Option<Span>, ErrorKind> {
        if !self.is_moving {
            self.nap(fault);
            fault.close(self.elapsed, &self.x[PATCH..]);
            return Ok(None);
        }
        // The clock's rounding can put the target a hair behind.
        let wanted = Leg { until: leg.until.max(self.elapsed.next_up()), ..*leg };
        let batch = self.grid.plan(wanted).ok_or(ErrorKind::StepVanished)?;
        let (mut done, mut is_good) = (0, true);
        self.simd.vectorize(
            #[inline(always)]
            || {
                while done < batch.count && self.is_moving && is_good {
                    self.spread(fault);
                    let squares = self.step(fault, batch.dt);
                    (self.is_moving, is_good) = (squares > 0.0, squares <= LARGEST * LARGEST);
                    done += 1;
                    (self.last_step, self.elapsed) = (batch.dt, batch.time(done));
                    if (batch.first + done).is_multiple_of(STEPS_BETWEEN_NAPS) && self.is_moving {
                        self.nap(fault);
                    }
                }
            },
        );
        self.grid.commit(&batch, done, leg);
        stats.steps += done;
        stats.evaluations += done;
        if is_good { Ok(Some(self.grid.span())) } else { Err(ErrorKind::Diverged) }
    }

    fn elapsed(&self) -> f64 {
        self.elapsed
    }

    fn read(&mut self, fault: &Fault, elapsed: f64, out: &mut [f64]) {
        let (x, v) = out.split_at_mut(self.count);
        let (row, friction, early) = (&*fault.row, &*fault.friction, self.elapsed - elapsed);
        for (block, &w) in self.w[..self.count].iter().enumerate() {
            (x[block], v[block]) = (self.places()[block], 0.0);
            if w != 0.0 {
                let pull = row.pull(block, fault.driver(self.elapsed), |i| self.places()[i]);
                let acceleration = (pull - friction.sliding[block].copysign(w) * friction.share(w.abs()))
                    / row.masses[block];
                let now = w + (self.last_step / 2.0 - early) * acceleration;
                (x[block], v[block]) = (x[block] - early * w, if now * w > 0.0 { now } else { 0.0 });
            }
        }
    }
}
