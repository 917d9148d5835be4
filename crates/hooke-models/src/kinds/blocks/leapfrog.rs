//! The classic scheme, in which blocks start and stop at whole steps, on vectors with masks and no
//! branches.
//!
//! Each row is cut into groups. Only those that hold or touch a moving block are awake and stepped.

use hooke_ode::engine::{Grid, Span, StepRequest};
use hooke_ode::{ErrorKind, Stats};
use hooke_schema::key::LARGEST;
use hooke_simd::Aligned;
use hooke_simd::prelude::*;
use serde::{Deserialize, Serialize};

use super::groups::{GROUP, Groups};
use super::schedule::SlipSchedule;
use super::stick_slip::Sliding;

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
    /// By slot, after a group of room. The slots beside a row hold its end blocks' neighbours.
    x: Aligned,
    /// The velocities in the middle of the last step.
    w: Aligned,
    groups: Groups,
    /// The last step's length: 0 at the start of an earthquake.
    last_step: f64,
    elapsed: f64,
    is_moving: bool,
}

pub struct Leapfrog<S> {
    simd: S,
    constants: Vec<Constants>,
    /// Whether all the groups' constants are the first's, but for their static friction.
    is_uniform: bool,
    /// The groups in which a block started or stopped in the last step.
    switched: Vec<usize>,
    state: State,
}

impl<S: Simd> Leapfrog<S> {
    pub fn new(simd: S, schedule: &SlipSchedule, dt: f64) -> Self {
        let (springs, friction) = (&schedule.springs, &schedule.friction);
        let groups = Groups::new(springs.columns, springs.rows);
        let of = |block: usize| {
            [
                springs.stiffness[block],
                1.0 / springs.masses[block],
                friction.holding[block],
                friction.sliding[block],
            ]
        };
        let constants = (0..groups.count()).map(|group| {
            let mut blocks = groups.blocks(group).map(of);
            // A spare slot never slips.
            let all: [_; GROUP] =
                std::array::from_fn(|_| blocks.next().unwrap_or([0.0, 1.0, f64::INFINITY, 0.0]));
            Constants([0, 1, 2, 3].map(|k| all.map(|own| own[k])))
        });
        let constants = constants.collect();
        let state = State {
            grid: Grid::new(0.0, dt),
            x: Aligned::zeros((groups.count() + 1) * GROUP),
            w: Aligned::zeros(groups.count() * GROUP),
            groups,
            last_step: 0.0,
            elapsed: 0.0,
            is_moving: false,
        };
        Self {
            simd,
            constants,
            is_uniform: springs.columns >= GROUP
                && (0..springs.count())
                    .all(|block| [0, 1, 3].iter().all(|&k| of(block)[k] == of(0)[k])),
            switched: Vec::new(),
            state,
        }
    }

    /// Lets the groups in which nothing moves or is about to, and beside which nothing moves, wait
    /// on the driver.
    #[inline(never)]
    fn put_to_sleep(&mut self, schedule: &mut SlipSchedule) {
        let State {
            x,
            w,
            groups,
            elapsed,
            is_moving,
            ..
        } = &mut self.state;
        let (springs, driver) = (schedule.springs.clone(), schedule.driver(*elapsed));
        groups.retain(|groups, group| {
            let (blocks, place) = (groups.blocks(group), |block| x[GROUP + groups.slot(block)]);
            let is_restless = |block: usize| {
                springs
                    .neighbours(block)
                    .iter()
                    .any(|&other| w[groups.slot(other)] != 0.0)
                    || schedule
                        .friction
                        .margin(block, springs.pull(block, driver, place))
                        < 0.0
            };
            let is_busy = *is_moving
                && (w[group * GROUP..][..GROUP].iter().any(|&w| w != 0.0)
                    || blocks.clone().any(is_restless));
            if !is_busy {
                blocks.for_each(|block| schedule.enqueue(block, place));
            }
            is_busy
        });
    }

    /// Tells the catalogue that a block starts from `x`, and wakes the groups that it may move.
    fn note_start(&mut self, schedule: &mut SlipSchedule, block: usize, x: f64) {
        let (neighbours, groups) = (schedule.springs.neighbours(block), &mut self.state.groups);
        schedule
            .patches
            .start((block, &neighbours), self.state.elapsed, x);
        for &block in neighbours.iter().chain([&block]) {
            let group = groups.slot(block) / GROUP;
            if groups.wake(group) {
                groups
                    .blocks(group)
                    .for_each(|block| schedule.dequeue(block));
            }
        }
    }

    /// Starts this block, and all that are due with it. They are taken first, since waking a group
    /// takes its blocks off the schedule.
    #[cold]
    fn start(&mut self, schedule: &mut SlipSchedule, first: (usize, f64)) {
        let others = Vec::from_iter(std::iter::from_fn(|| schedule.take_due(self.state.elapsed)));
        for (block, direction) in [first].into_iter().chain(others) {
            let slot = self.state.groups.slot(block);
            self.state.w[slot] = BREAKAWAY_SPEED * direction;
            self.note_start(schedule, block, self.state.x[GROUP + slot]);
        }
    }

    /// Takes in the starts and stops of a step `h`, which has not been counted yet. A block that
    /// stops in it may have set off its neighbour, so the starts come first.
    #[inline(never)]
    fn list_switches(&mut self, schedule: &mut SlipSchedule, h: f64) {
        for has_started in [true, false] {
            for index in 0..self.switched.len() {
                let group = self.switched[index];
                for (slot, block) in (group * GROUP..).zip(self.state.groups.blocks(group)) {
                    let (x, w) = (self.state.x[GROUP + slot], self.state.w[slot]);
                    match (w != 0.0, schedule.patches.is_sliding(block)) {
                        (true, false) if has_started => self.note_start(schedule, block, x - h * w),
                        (false, true) if !has_started => {
                            schedule.stop(block, self.state.elapsed + h, x)
                        }
                        _ => {}
                    }
                }
            }
        }
        self.switched.clear();
    }

    /// Kicks and drifts the groups that are awake. Returns the sum of the speeds' squares.
    #[inline(always)]
    fn step<const IS_SHEET: bool>(&mut self, schedule: &SlipSchedule, h: f64) -> f64 {
        let (simd, width, springs, friction) = (
            self.simd,
            S::f64s::LEN,
            &*schedule.springs,
            &*schedule.friction,
        );
        let (zero, driver) = (
            S::f64s::splat(simd, 0.0),
            S::f64s::splat(simd, schedule.driver(self.state.elapsed)),
        );
        let (kick, lag) = ((self.state.last_step + h) / 2.0, self.state.last_step / 2.0);
        let (coupling, weakening, slips_back) =
            (springs.coupling, friction.weakening, friction.slips_back);
        let mut squares = zero;
        let (places, speeds, stride) = (
            &mut *self.state.x,
            &mut *self.state.w,
            self.state.groups.stride(),
        );
        let stretches = self.state.groups.stretches();
        for stretch in stretches {
            let (first, columns) = (GROUP + stretch.row * stride, springs.columns);
            places[first - 1] = places[first + springs.beside(0, columns)[0]];
            places[first + columns] = places[first + springs.beside(columns - 1, columns)[1]];
        }
        for stretch in stretches {
            // The places from before the step are carried along in registers.
            let mut behind = load(simd, places, (stretch.groups.start + 1) * GROUP - width);
            let mut here = load(simd, places, (stretch.groups.start + 1) * GROUP);
            let others = springs.beside(stretch.row, springs.rows);
            for group in stretch.groups.clone() {
                let mut across = [[0.0; GROUP]; 2];
                for side in 0..if IS_SHEET { 2 } else { 0 } {
                    let first = (group + 1) * GROUP + others[side] * stride - stretch.row * stride;
                    across[side].copy_from_slice(&places[first..][..GROUP]);
                }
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
                    let along = one_back::<S>(behind, here) + here.slide::<1>(ahead);
                    let bend = match IS_SHEET {
                        true => here.mul_add(
                            -4.0,
                            along + (load(simd, &across[0], first) + load(simd, &across[1], first)),
                        ),
                        false => here.mul_add(-2.0, along),
                    };
                    let (inverse_mass, holding) =
                        (load(simd, &shared[1], first), load(simd, &own[2], first));
                    let pull =
                        bend.mul_add(coupling, load(simd, &shared[0], first) * (driver - here));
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
                    if !IS_SHEET {
                        new.mul_add(h, here)
                            .store_slice(&mut x[first..first + width]);
                    }
                    (squares, behind, here) = (new.mul_add(new, squares), here, ahead);
                }
                if has_switched.any_true() {
                    self.switched.push(group);
                }
            }
        }
        // In a sheet, the next row still needed the old places.
        for stretch in stretches.iter().filter(|_| IS_SHEET) {
            let slots = stretch.groups.start * GROUP..stretch.groups.end * GROUP;
            for (x, w) in places[GROUP..][slots.clone()]
                .chunks_exact_mut(width)
                .zip(speeds[slots].chunks_exact(width))
            {
                load(simd, w, 0).mul_add(h, load(simd, x, 0)).store_slice(x);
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
        let (springs, friction) = (schedule.springs.clone(), schedule.friction.clone());
        let ((x, v), driver) = (state.split_at(springs.count()), schedule.driver(0.0));
        (
            self.state.elapsed,
            self.state.last_step,
            self.state.is_moving,
        ) = (0.0, 0.0, false);
        for block in 0..springs.count() {
            let (slot, w) = (
                self.state.groups.slot(block),
                if friction.slips_back {
                    v[block]
                } else {
                    v[block].max(0.0)
                },
            );
            (self.state.x[GROUP + slot], self.state.w[slot]) = (x[block], w);
            self.state.groups.wake(slot / GROUP);
            self.state.is_moving |=
                w != 0.0 || friction.margin(block, springs.pull(block, driver, |i| x[i])) < 0.0;
            if w != 0.0 {
                self.note_start(schedule, block, x[block]);
            }
        }
        self.state.grid.reset(0.0);
        self.put_to_sleep(schedule);
        self.state.is_moving
    }

    fn begin(&mut self, schedule: &mut SlipSchedule, first: (usize, f64)) {
        (
            self.state.elapsed,
            self.state.last_step,
            self.state.is_moving,
        ) = (0.0, 0.0, true);
        self.state.grid.reset(0.0);
        self.start(schedule, first);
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
                    if let Some(due) = schedule.take_due(self.state.elapsed) {
                        self.start(schedule, due);
                    }
                    let squares = match schedule.springs.is_sheet() {
                        true => self.step::<true>(schedule, batch.dt),
                        false => self.step::<false>(schedule, batch.dt),
                    };
                    if !self.switched.is_empty() {
                        self.list_switches(schedule, batch.dt);
                    }
                    (self.state.is_moving, is_good) = (
                        squares > 0.0,
                        squares <= LARGEST * LARGEST
                            && !schedule.driver(self.state.elapsed).is_nan(),
                    );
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
        let (x, v) = out.split_at_mut(schedule.springs.count());
        let (springs, friction, early) = (
            &*schedule.springs,
            &*schedule.friction,
            self.state.elapsed - elapsed,
        );
        let (State { groups, .. }, driver) = (&self.state, schedule.driver(self.state.elapsed));
        let place = |block: usize| self.state.x[GROUP + groups.slot(block)];
        for block in 0..x.len() {
            let w = self.state.w[groups.slot(block)];
            (x[block], v[block]) = (place(block), 0.0);
            if w != 0.0 {
                let pull = springs.pull(block, driver, place);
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
