//! Sliding under any method, with every start and stop located on its dense output.
//!
//! Between two such switches the sliding blocks obey smooth equations, so the method keeps its
//! order. Only they are stepped, and only their stuck neighbours are watched. A step ends at its
//! first switch, unless it is `crowded`.

use std::sync::Arc;

use hooke_ode::engine::StepperState;
use hooke_ode::engine::{Settings, Span, StepRequest, Stepper, ZeroSearch, hermite};
use hooke_ode::{ErrorKind, Stats};
use serde::{Deserialize, Serialize};

use super::crowded::{CrowdedStep, Tracks};
use super::schedule::SlipSchedule;
use super::sliders::{Slider, Steppers};
use super::stick_slip::Sliding;
use super::switch::{Guard, Switch, dip, parts};
use super::track::Leg;

const STUCK: u32 = u32::MAX;
/// Switches in a row that take no time, for each block, before the run is given up.
const MOST_IDLE_SWITCHES: usize = 100;
/// A switch that comes within this share of a step has let no time pass, to rounding.
const IDLE_SHARE: f64 = 1e-12;
/// A step is crowded with more sliders than this, and more recent switches. Blocks that all start
/// and stop at once never make it so, and stay alike to the bit.
const MANY_SLIDERS: usize = 48;
const MANY_SWITCHES: f64 = 2.5;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct State {
    /// As they were at the last switch.
    x: Vec<f64>,
    v: Vec<f64>,
    /// Each block's place among the sliders.
    places: Vec<u32>,
    /// The sliding blocks with their directions, and the stuck ones beside them.
    sliding: Vec<(usize, f64)>,
    watched: Vec<usize>,
    /// The sliders' moves since the last switch, and their velocities, where the search stands.
    packed: Vec<f64>,
    elapsed: f64,
    pending: Option<Switch>,
    idle_switches: usize,
    /// Each counts half as much after a step.
    recent_switches: f64,
    tracks: Tracks,
}

pub struct Located {
    steppers: Steppers,
    search: ZeroSearch<()>,
    state: State,
    /// Working space: `packed` before it was moved on, and the blocks that may switch meanwhile.
    before: Vec<f64>,
    suspects: Vec<usize>,
}

impl State {
    fn place(&self, block: usize) -> Option<usize> {
        Some(self.places[block])
            .filter(|&place| place != STUCK)
            .map(|place| place as usize)
    }

    /// A stuck block's, given the move of the slider in each place.
    #[inline]
    fn margin(
        &self,
        schedule: &SlipSchedule,
        block: usize,
        t: f64,
        moved: impl Fn(usize) -> f64,
    ) -> f64 {
        let at = |i: usize| {
            self.place(i)
                .map_or(self.x[i], |place| self.x[i] + moved(place))
        };
        let pull = schedule.springs.pull(block, schedule.driver(t), at);
        schedule.friction.margin(block, pull)
    }

    fn start(&mut self, schedule: &mut SlipSchedule, block: usize, direction: f64) {
        schedule.start(block, self.elapsed, self.x[block]);
        self.places[block] = 0;
        self.sliding.push((block, direction));
    }

    /// Starts a stuck block if the springs pull it loose, or in any case if it `is_forced`.
    fn try_start(&mut self, schedule: &mut SlipSchedule, block: usize, is_forced: bool) {
        let pull = schedule
            .springs
            .pull(block, schedule.driver(self.elapsed), |i| self.x[i]);
        if self.places[block] == STUCK && (is_forced || schedule.friction.margin(block, pull) < 0.0)
        {
            self.start(schedule, block, schedule.friction.direction(pull));
        }
    }

    fn start_all_due(&mut self, schedule: &mut SlipSchedule) {
        while let Some((block, direction)) = schedule.take_due(self.elapsed) {
            self.start(schedule, block, direction);
        }
    }

    /// Brings the blocks to the present, and stops and starts all that should.
    fn switch(&mut self, schedule: &mut SlipSchedule, switch: Switch) {
        let ((moves, speeds), mut place) = (self.packed.split_at(self.packed.len() / 2), 0);
        self.sliding.retain(|&(block, direction)| {
            (self.x[block], self.v[block]) = (self.x[block] + moves[place], speeds[place]);
            place += 1;
            let has_stopped = switch == Switch::Stop(block) || direction * self.v[block] < 0.0;
            if has_stopped {
                (self.v[block], self.places[block]) = (0.0, STUCK);
                self.watched.push(block);
            }
            !has_stopped
        });
        for index in 0..self.watched.len() {
            let block = self.watched[index];
            self.try_start(schedule, block, switch == Switch::Start(block));
        }
        self.start_all_due(schedule);
        // Only now, so that a block that turns round, or sets off its neighbour as it stops, stays
        // in its earthquake.
        for &block in &self.watched {
            if self.places[block] == STUCK {
                schedule.stop(block, self.elapsed, self.x[block]);
            }
        }
    }

    /// Brings the blocks to the end of a crowded step.
    fn leave_tracks(&mut self) {
        let (moves, speeds) = self.packed.split_at(self.packed.len() / 2);
        let (tracks, t) = (&self.tracks, self.elapsed);
        tracks
            .blocks
            .iter()
            .for_each(|&block| self.places[block] = STUCK);
        self.sliding
            .retain(|&(block, _)| self.places[block] != STUCK);
        for &(block, _) in &self.sliding {
            let place = self.places[block] as usize;
            (self.x[block], self.v[block]) = (self.x[block] + moves[place], speeds[place]);
        }
        for &block in &tracks.blocks {
            let leg = tracks.at(block, t);
            (self.x[block], self.v[block]) = (leg.position(t), leg.velocity(t));
            if leg.direction != 0.0 {
                self.places[block] = 0;
                self.sliding.push((block, leg.direction));
            }
        }
        self.tracks.clear();
    }
}

impl Located {
    pub fn new(settings: &Settings, schedule: &SlipSchedule, longest_adaptive_step: f64) -> Self {
        let count = schedule.springs.count();
        let settings = Settings {
            max_step: settings.max_step.min(longest_adaptive_step),
            ..settings.with_tightest_atol()
        };
        Self {
            steppers: Steppers::new(settings, schedule),
            search: ZeroSearch::default(),
            state: State {
                x: vec![0.0; count],
                v: vec![0.0; count],
                places: vec![STUCK; count],
                ..State::default()
            },
            before: Vec::new(),
            suspects: Vec::new(),
        }
    }

    /// Lists the sliders and their neighbours anew, and starts the method on them.
    fn regroup(&mut self, schedule: &mut SlipSchedule) {
        let state = &mut self.state;
        for &block in &state.watched {
            let neighbours = schedule.springs.neighbours(block);
            if neighbours
                .iter()
                .chain([&block])
                .all(|&i| state.places[i] == STUCK)
            {
                schedule.enqueue(block, |i| state.x[i]);
            }
        }
        state.watched.clear();
        if state.sliding.is_empty() {
            return;
        }
        (0..)
            .zip(&state.sliding)
            .for_each(|(place, &(block, _))| state.places[block] = place);
        let stepper = self.steppers.of(state.sliding.len());
        let width = stepper.dimension() / 2;
        state.packed.clear();
        state.packed.resize(2 * width, 0.0);
        stepper.system.clear(schedule);
        for (place, &slider) in state.sliding.iter().enumerate() {
            for &other in &*schedule.springs.neighbours(slider.0) {
                if state.places[other] == STUCK {
                    schedule.dequeue(other);
                    state.watched.push(other);
                }
            }
            let listed = Slider::new(schedule, slider, |i| state.x[i], |i| state.place(i));
            stepper.system.list.push(listed);
            state.packed[width + place] = state.v[slider.0];
        }
        stepper.reset(state.elapsed, &state.packed);
    }

    /// Moves the search over a stretch of the last step, and adds the blocks that may switch in it
    /// to the suspects. Their guards are judged from its ends alone, by Hermite's cubic.
    fn search_over(&mut self, schedule: &SlipSchedule, span: Span) {
        let state = &mut self.state;
        std::mem::swap(&mut self.before, &mut state.packed);
        state.packed.resize(self.before.len(), 0.0);
        self.steppers
            .of(state.sliding.len())
            .read(span.end, &mut state.packed);
        let (width, h) = (state.packed.len() / 2, span.length());
        let ends = |component: usize| [self.before[component], state.packed[component]];
        for (place, &(block, direction)) in state.sliding.iter().enumerate() {
            let ([x0, x1], [v0, v1]) = (ends(place), ends(width + place));
            let speeds = [v0, 1.5 / h * (x1 - x0) - (v0 + v1) / 4.0, v1].map(|v| direction * v);
            if speeds[2] <= 0.0 || dip(speeds).is_some() {
                self.suspects.push(block);
            }
        }
        for &block in &state.watched {
            let at_end = state.margin(schedule, block, span.end, |place| state.packed[place]);
            let at_start = state.margin(schedule, block, span.start, |place| self.before[place]);
            let halfway = |place: usize| hermite(0.5, h, ends(place), ends(width + place));
            let middle = state.margin(schedule, block, span.start + h / 2.0, halfway);
            if at_end < 0.0 || dip([at_start, middle, at_end]).is_some() {
                self.suspects.push(block);
            }
        }
    }

    /// Within the stretch that has just been searched.
    fn first_switch(&mut self, schedule: &SlipSchedule, span: Span) -> Option<(f64, Switch)> {
        let (state, search) = (&self.state, &mut self.search);
        let (stepper, width) = (
            self.steppers.of(state.sliding.len()),
            state.packed.len() / 2,
        );
        let due = (schedule.due_within(span.start, span.end)).map(|due| (due, Switch::Due));
        let others = self.suspects.drain(..).filter_map(|block| {
            let curve = stepper.interpolant();
            // A block that never gathers speed stops at the end, and one that is loose already
            // starts at once.
            if let Some(place) = state.place(block) {
                let direction = state.sliding[place].1;
                let speed = |t| direction * curve.component(t, width + place);
                let at_end = direction * state.packed[width + place];
                let guard = Guard::over(span, speed, (at_end, at_end <= 0.0), search);
                Some((guard.time(span.end)?, Switch::Stop(block)))
            } else {
                let margin =
                    |t| state.margin(schedule, block, t, |place| curve.component(t, place));
                let at_end = state.margin(schedule, block, span.end, |place| state.packed[place]);
                let guard = Guard::over(span, margin, (at_end, at_end < 0.0), search);
                Some((guard.time(span.start)?, Switch::Start(block)))
            }
        });
        due.into_iter()
            .chain(others)
            .min_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// Takes all the switches in the last step, and returns their number.
    fn cross_crowded(
        &mut self,
        schedule: &mut SlipSchedule,
        span: Span,
        stats: &mut Stats,
    ) -> Result<usize, ErrorKind> {
        parts(span, self.steppers.is_adaptive()).for_each(|part| self.search_over(schedule, part));
        let State {
            x,
            places,
            sliding,
            packed,
            tracks,
            ..
        } = &mut self.state;
        let curve = Arc::new(self.steppers.of(sliding.len()).interpolant().clone());
        let unswitched = |block: usize| {
            let (place, stuck) = (places[block] as usize, Leg::stuck(f64::MIN, x[block]));
            sliding
                .get(place)
                .map_or(stuck.clone(), |&(_, direction)| Leg {
                    direction,
                    curve: Some((curve.clone(), [place, packed.len() / 2 + place])),
                    ..stuck
                })
        };
        let step = CrowdedStep {
            span,
            unswitched: &unswitched,
            tracks,
            schedule,
            steppers: &mut self.steppers,
            search: &mut self.search,
            stats,
            queue: Default::default(),
        };
        step.run(
            &std::mem::take(&mut self.suspects),
            MOST_IDLE_SWITCHES * x.len(),
        )
    }
}

impl Sliding for Located {
    type State = (State, Vec<Option<StepperState>>);

    fn save(&self) -> Self::State {
        (self.state.clone(), self.steppers.save())
    }

    fn restore(&mut self, (state, steppers): &Self::State) {
        self.state.clone_from(state);
        self.steppers.restore(steppers);
    }

    fn reset(&mut self, schedule: &mut SlipSchedule, given: &[f64]) -> bool {
        let (count, state) = (self.state.x.len(), &mut self.state);
        state.x.copy_from_slice(&given[..count]);
        state.v.copy_from_slice(&given[count..]);
        state.places.fill(STUCK);
        state.sliding.clear();
        state.tracks.clear();
        (state.elapsed, state.pending, state.watched) = (0.0, None, (0..count).collect());
        for block in 0..count {
            if state.v[block] > 0.0 || (state.v[block] < 0.0 && schedule.friction.slips_back) {
                state.start(schedule, block, state.v[block].signum());
            } else {
                state.v[block] = 0.0;
                state.try_start(schedule, block, false);
            }
        }
        self.regroup(schedule);
        !self.state.sliding.is_empty()
    }

    fn begin(&mut self, schedule: &mut SlipSchedule, (block, direction): (usize, f64)) {
        (self.state.elapsed, self.state.recent_switches) = (0.0, 0.0);
        self.state.start(schedule, block, direction);
        self.state.start_all_due(schedule);
        self.regroup(schedule);
    }

    fn slide(
        &mut self,
        schedule: &mut SlipSchedule,
        request: &mut StepRequest,
        stats: &mut Stats,
    ) -> Result<Option<Span>, ErrorKind> {
        let state = &mut self.state;
        if let Some(switch) = state.pending.take() {
            self.steppers
                .of(state.sliding.len())
                .read(state.elapsed, &mut state.packed);
            state.switch(schedule, switch);
            self.regroup(schedule);
        } else if !state.tracks.blocks.is_empty() {
            state.leave_tracks();
            self.regroup(schedule);
        }
        let sliders = self.state.sliding.len();
        if sliders == 0 {
            schedule.wait(self.state.elapsed);
            return Ok(None);
        }
        let stepper = self.steppers.of(sliders);
        let before = stepper.stats();
        stepper.advance(StepRequest {
            until: request.end,
            end: request.end,
            max_steps: 1,
        })?;
        let (step, after) = (stepper.span(), stepper.stats());
        stats.steps += after.steps - before.steps;
        stats.rejected += after.rejected - before.rejected;
        stats.evaluations += after.evaluations - before.evaluations;
        request.max_steps -= 1;
        let (end, switches) =
            if sliders > MANY_SLIDERS && self.state.recent_switches > MANY_SWITCHES {
                (step.end, self.cross_crowded(schedule, step, stats)?)
            } else {
                let first = parts(step, self.steppers.is_adaptive()).find_map(|part| {
                    self.search_over(schedule, part);
                    self.first_switch(schedule, part)
                });
                self.state.pending = first.map(|first| first.1);
                first.map_or((step.end, 0), |first| (first.0, 1))
            };
        let (state, share) = (&mut self.state, (end - step.start) / step.length());
        state.elapsed = end;
        state.recent_switches = state.recent_switches / (1.0 + share) + switches as f64;
        state.idle_switches = if share > IDLE_SHARE {
            0
        } else {
            state.idle_switches + 1
        };
        if state.idle_switches > MOST_IDLE_SWITCHES * state.x.len() {
            return Err(ErrorKind::StepVanished);
        }
        Ok(Some(Span { end, ..step }))
    }

    fn elapsed(&self) -> f64 {
        self.state.elapsed
    }

    fn read(&mut self, _schedule: &SlipSchedule, elapsed: f64, out: &mut [f64]) {
        let (state, (x, v)) = (&self.state, out.split_at_mut(self.state.x.len()));
        x.copy_from_slice(&state.x);
        v.fill(0.0);
        if state.sliding.is_empty() {
            return;
        }
        let stepper = self.steppers.of(state.sliding.len());
        let t = elapsed.max(stepper.span().start).min(stepper.span().end);
        self.before.resize(state.packed.len(), 0.0);
        stepper.read(t, &mut self.before);
        let (moves, speeds) = self.before.split_at(self.before.len() / 2);
        // As a block breaks away or stops, the dense output can stray the wrong way.
        let along = |direction: f64, value: f64| if direction * value > 0.0 { value } else { 0.0 };
        for (place, &(block, direction)) in state.sliding.iter().enumerate() {
            x[block] += along(direction, moves[place]);
            v[block] = along(direction, speeds[place]);
        }
        for &block in &state.tracks.blocks {
            let leg = state.tracks.at(block, t);
            (x[block], v[block]) = (leg.position(t), along(leg.direction, leg.velocity(t)));
        }
    }
}
