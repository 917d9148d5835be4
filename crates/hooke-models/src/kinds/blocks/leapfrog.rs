//! The classic scheme, in which blocks start and stop at whole steps, on vectors with masks and no
//! branches.
//!
//! The row is cut into groups. Only those that hold or touch a moving block are awake and stepped.

use std::ops::Range;

use hooke_ode::engine::{Grid, Span, StepRequest};
use hooke_ode::{ErrorKind, Stats};
use hooke_schema::key::LARGEST;
use hooke_simd::Aligned;
use hooke_simd::prelude::*;
use serde::{Deserialize, Serialize};

use super::schedule::SlipSchedule;
use super::stick_slip::Sliding;

/// A multiple of every vector's width.
const GROUP: usize = 16;
/// A check is a pass over the groups that are awake, as a step is, so it adds about 1%.
const STEPS_BETWEEN_SLEEP_CHECKS: u64 = 128;
/// A block that the driver has just pulled loose is given this speed, so that rounding cannot leave
/// it stuck.
const BREAKAWAY_SPEED: f64 = 1e-100;

/// A group's stiffness, inverse mass, static friction and sliding friction.
#[repr(align(64))]
struct Constants([[f64; GROUP]; 4]);

#[derive(Clone, Serialize, Deserialize)]
pub struct State {
    grid: Grid,
    /// With a group of room at each end, which holds the end blocks' neighbours.
    x: Aligned,
    /// The velocities in the middle of the last step.
    w: Aligned,
    is_awake: Vec<bool>,
    /// The groups that are awake, and the same as stretches.
    awake: Vec<usize>,
    stretches: Vec<Range<usize>>,
    /// The last step's length: 0 at the start of an earthquake.
    last_step: f64,
    elapsed: f64,
    is_moving: bool,
}

pub struct Leapfrog<S> {
    simd: S,
    count: usize,
    constants: Vec<Constants>,
    /// Whether all the groups' constants are the first's, but for their static friction.
    is_uniform: bool,
    /// The groups in which a block started or stopped in the last step.
    switched: Vec<usize>,
    state: State,
}

impl<S: Simd> Leapfrog<S> {
    pub fn new(simd: S, schedule: &SlipSchedule, dt: f64) -> Self {
        let (springs, friction, count) = (
            &schedule.springs,
            &schedule.friction,
            schedule.springs.count(),
        );
        let groups = count.div_ceil(GROUP);
        let of = |block: usize| {
            let real = block.min(count - 1);
            // A spare place never slips.
            [
                springs.stiffness[real],
                1.0 / springs.masses[real],
                if block < count {
                    friction.holding[real]
                } else {
                    f64::INFINITY
                },
                friction.sliding[real],
            ]
        };
        let constants = (0..groups)
            .map(|group| [0, 1, 2, 3].map(|k| std::array::from_fn(|i| of(group * GROUP + i)[k])));
        let state = State {
            grid: Grid::new(0.0, dt),
            x: Aligned::zeros((groups + 2) * GROUP),
            w: Aligned::zeros(groups * GROUP),
            is_awake: vec![false; groups],
            awake: Vec::new(),
            stretches: Vec::new(),
            last_step: 0.0,
            elapsed: 0.0,
            is_moving: false,
        };
        Self {
            simd,
            count,
            constants: constants.map(Constants).collect(),
            is_uniform: (0..count).all(|block| [0, 1, 3].iter().all(|&k| of(block)[k] == of(0)[k])),
            switched: Vec::new(),
            state,
        }
    }

    fn places(&self) -> &[f64] {
        &self.state.x[GROUP..][..self.count]
    }

    fn blocks_of(&self, group: usize) -> Range<usize> {
        group * GROUP..self.count.min((group + 1) * GROUP)
    }

    #[cold]
    fn wake(&mut self, schedule: &mut SlipSchedule, group: usize) {
        self.blocks_of(group)
            .for_each(|block| schedule.dequeue(block));
        self.state.is_awake[group] = true;
        self.state.awake.insert(
            self.state.awake.partition_point(|&other| other < group),
            group,
        );
        self.list_stretches();
    }

    fn list_stretches(&mut self) {
        self.state.stretches.clear();
        self.state.stretches.extend(
            self.state
                .awake
                .chunk_by(|a, b| a + 1 == *b)
                .map(|run| run[0]..run[run.len() - 1] + 1),
        );
    }

    /// Lets the groups in which nothing moves or is about to, and beside which nothing moves, wait
    /// on the driver.
    #[inline(never)]
    fn put_to_sleep(&mut self, schedule: &mut SlipSchedule) {
        let mut awake = std::mem::take(&mut self.state.awake);
        awake.retain(|&group| {
            let (blocks, x) = (self.blocks_of(group), &self.state.x[GROUP..]);
            let beside = [
                schedule.springs.neighbours(blocks.start)[0],
                schedule.springs.neighbours(blocks.end - 1)[1],
            ];
            let is_loose = |block| {
                schedule.friction.margin(
                    block,
                    schedule
                        .springs
                        .pull(block, schedule.driver(self.state.elapsed), |i| x[i]),
                ) < 0.0
            };
            let is_busy = blocks
                .clone()
                .chain(beside)
                .any(|block| self.state.w[block] != 0.0)
                || (self.state.is_moving && blocks.clone().any(is_loose));
            if !is_busy {
                blocks.for_each(|block| schedule.enqueue(block, |i| x[i]));
            }
            self.state.is_awake[group] = is_busy;
            is_busy
        });
        self.state.awake = awake;
        self.list_stretches();
    }

    fn start(&mut self, schedule: &mut SlipSchedule, block: usize) {
        schedule
            .patches
            .start(block, self.state.elapsed, self.places()[block]);
        self.state.w[block] = BREAKAWAY_SPEED * schedule.direction();
        if !self.state.is_awake[block / GROUP] {
            self.wake(schedule, block / GROUP);
        }
    }

    /// Wakes the groups that a slip has reached, or that the driver has pulled loose.
    #[inline(always)]
    fn spread(&mut self, schedule: &mut SlipSchedule) {
        let mut index = 0;
        while let Some(stretch) = self.state.stretches.get(index) {
            let ends = [
                stretch.start * GROUP,
                self.count.min(stretch.end * GROUP) - 1,
            ];
            let reached = |side: usize| {
                Some(schedule.springs.neighbours(ends[side])[side] / GROUP)
                    .filter(|&group| self.state.w[ends[side]] != 0.0 && !self.state.is_awake[group])
            };
            match reached(0).or(reached(1)) {
                Some(group) => {
                    self.wake(schedule, group);
                    index = 0;
                }
                None => index += 1,
            }
        }
        while schedule.due() <= self.state.elapsed {
            let block = schedule.take_due();
            self.start(schedule, block);
        }
    }

    /// Tells the catalogue of the starts and stops in a step `h`, which has not been counted yet. A
    /// block that stops in it may have set off its neighbour, so the starts come first.
    #[inline(never)]
    fn list_switches(&mut self, schedule: &mut SlipSchedule, h: f64) {
        let (t, x, w) = (self.state.elapsed, self.places(), &self.state.w);
        let blocks = || {
            self.switched
                .iter()
                .flat_map(|&group| self.blocks_of(group))
        };
        for block in blocks().filter(|&block| w[block] != 0.0) {
            schedule.patches.start(block, t, x[block] - h * w[block]);
        }
        for block in blocks().filter(|&block| w[block] == 0.0) {
            schedule.stop(block, t + h, x[block]);
        }
        self.switched.clear();
    }

    /// Kicks and drifts the groups that are awake. Returns the sum of the speeds' squares.
    #[inline(always)]
    fn step(&mut self, schedule: &SlipSchedule, h: f64) -> f64 {
        let (simd, width, springs, friction) = (
            self.simd,
            S::f64s::LEN,
            &*schedule.springs,
            &*schedule.friction,
        );
        self.state.x[GROUP - 1] = self.places()[springs.neighbours(0)[0]];
        self.state.x[GROUP + self.count] = self.places()[springs.neighbours(self.count - 1)[1]];
        let (zero, driver) = (
            S::f64s::splat(simd, 0.0),
            S::f64s::splat(simd, schedule.driver(self.state.elapsed)),
        );
        let (kick, lag) = ((self.state.last_step + h) / 2.0, self.state.last_step / 2.0);
        let (coupling, weakening, slips_back) =
            (springs.coupling, friction.weakening, friction.slips_back);
        let mut squares = zero;
        let (places, speeds) = (&mut *self.state.x, &mut *self.state.w);
        for stretch in &self.state.stretches {
            // The places from before the step are carried along in registers.
            let mut behind = load(simd, places, (stretch.start + 1) * GROUP - width);
            let mut here = load(simd, places, (stretch.start + 1) * GROUP);
            for group in stretch.clone() {
                let (x, w) = (
                    &mut places[(group + 1) * GROUP..][..GROUP + width],
                    &mut speeds[group * GROUP..][..GROUP],
                );
                let (shared, own) = (
                    &self.constants[if self.is_uniform { 0 } else { group }].0,
                    &self.constants[group].0,
                );
                let mut has_switched = zero.simd_ne(0.0);
                for first in (0..GROUP / width).map(|k| k * width) {
                    let ahead = load(simd, x, first + width);
                    let (left, right) = (one_back::<S>(behind, here), here.slide::<1>(ahead));
                    let (inverse_mass, holding) =
                        (load(simd, &shared[1], first), load(simd, &own[2], first));
                    let pull = here
                        .mul_add(-2.0, left + right)
                        .mul_add(coupling, load(simd, &shared[0], first) * (driver - here));
                    let old = load(simd, w, first);
                    let (was_moving, is_loose) = (
                        old.simd_ne(0.0),
                        if slips_back { pull.abs() } else { pull }.simd_gt(holding),
                    );
                    let mut drag =
                        load(simd, &shared[3], first).copysign(was_moving.select(old, pull));
                    if weakening != 0.0 {
                        // Friction at the lagging velocity would make the scheme first order, and
                        // bias the statistics.
                        let present = ((pull - drag / old.abs().mul_add(weakening, 1.0))
                            * inverse_mass)
                            .mul_add(lag, old);
                        drag /= was_moving
                            .select(present.abs(), zero)
                            .mul_add(weakening, 1.0);
                    }
                    let new = ((pull - drag) * inverse_mass).mul_add(kick, old);
                    let moves = is_loose | (new * old).simd_gt(0.0);
                    let new = moves.select(new, zero);
                    has_switched |= moves ^ was_moving;
                    new.store_slice(&mut w[first..first + width]);
                    new.mul_add(h, here)
                        .store_slice(&mut x[first..first + width]);
                    (squares, behind, here) = (new.mul_add(new, squares), here, ahead);
                }
                if has_switched.any_true() {
                    self.switched.push(group);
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
    type State = State;

    fn save(&self) -> State {
        self.state.clone()
    }

    fn restore(&mut self, saved: &State) {
        self.state.clone_from(saved);
    }

    fn reset(&mut self, schedule: &mut SlipSchedule, state: &[f64]) -> bool {
        let (x, v) = state.split_at(self.count);
        self.state.x[GROUP..][..self.count].copy_from_slice(x);
        self.state.w.iter_mut().zip(v).for_each(|(w, &v)| {
            *w = if schedule.friction.slips_back {
                v
            } else {
                v.max(0.0)
            }
        });
        let is_loose = |block: usize| {
            schedule.friction.margin(
                block,
                schedule.springs.pull(block, schedule.driver(0.0), |i| x[i]),
            ) < 0.0
        };
        let is_moving = (0..self.count).any(|block| self.state.w[block] != 0.0 || is_loose(block));
        for block in (0..self.count).filter(|&block| self.state.w[block] != 0.0) {
            schedule.patches.start(block, 0.0, x[block]);
        }
        (
            self.state.awake,
            self.state.elapsed,
            self.state.last_step,
            self.state.is_moving,
        ) = (
            (0..self.state.is_awake.len()).collect(),
            0.0,
            0.0,
            is_moving,
        );
        self.state.grid.reset(0.0);
        self.put_to_sleep(schedule);
        self.state.is_moving
    }

    fn begin(&mut self, schedule: &mut SlipSchedule, block: usize) {
        (
            self.state.elapsed,
            self.state.last_step,
            self.state.is_moving,
        ) = (0.0, 0.0, true);
        self.state.grid.reset(0.0);
        self.start(schedule, block);
    }

    fn slide(
        &mut self,
        schedule: &mut SlipSchedule,
        request: &mut StepRequest,
        stats: &mut Stats,
    ) -> Result<Option<Span>, ErrorKind> {
        if !self.state.is_moving {
            self.put_to_sleep(schedule);
            schedule.wait(self.state.elapsed);
            return Ok(None);
        }
        // The clock's rounding can put the target just behind.
        let wanted = StepRequest {
            until: request.until.max(self.state.elapsed.next_up()),
            ..*request
        };
        let batch = self
            .state
            .grid
            .plan(wanted)
            .ok_or(ErrorKind::StepVanished)?;
        let (mut done, mut is_good) = (0, true);
        self.simd.vectorize(
            #[inline(always)]
            || {
                while done < batch.count && self.state.is_moving && is_good {
                    self.spread(schedule);
                    let squares = self.step(schedule, batch.dt);
                    if !self.switched.is_empty() {
                        self.list_switches(schedule, batch.dt);
                    }
                    (self.state.is_moving, is_good) = (squares > 0.0, squares <= LARGEST * LARGEST);
                    done += 1;
                    (self.state.last_step, self.state.elapsed) = (batch.dt, batch.time(done));
                    if (batch.first + done).is_multiple_of(STEPS_BETWEEN_SLEEP_CHECKS)
                        && self.state.is_moving
                    {
                        self.put_to_sleep(schedule);
                    }
                }
            },
        );
        self.state.grid.commit(&batch, done, request);
        stats.steps += done;
        stats.evaluations += done;
        if is_good {
            Ok(Some(self.state.grid.span()))
        } else {
            Err(ErrorKind::Diverged)
        }
    }

    fn elapsed(&self) -> f64 {
        self.state.elapsed
    }

    fn read(&mut self, schedule: &SlipSchedule, elapsed: f64, out: &mut [f64]) {
        let (x, v) = out.split_at_mut(self.count);
        let (springs, friction, early) = (
            &*schedule.springs,
            &*schedule.friction,
            self.state.elapsed - elapsed,
        );
        for (block, &w) in self.state.w[..self.count].iter().enumerate() {
            (x[block], v[block]) = (self.places()[block], 0.0);
            if w != 0.0 {
                let pull = springs.pull(block, schedule.driver(self.state.elapsed), |i| {
                    self.places()[i]
                });
                let acceleration = (pull
                    - friction.sliding[block].copysign(w) * friction.share(w.abs()))
                    / springs.masses[block];
                let now = w + (self.state.last_step / 2.0 - early) * acceleration;
                (x[block], v[block]) =
                    (x[block] - early * w, if now * w > 0.0 { now } else { 0.0 });
            }
        }
    }
}
