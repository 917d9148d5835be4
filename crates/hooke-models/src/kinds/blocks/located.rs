//! Sliding under any method, with every start and stop located on its dense output.
//!
//! Between two such switches the sliding blocks obey smooth equations, so the method keeps its
//! order. Only they are stepped, and only their stuck neighbours are watched.

use std::sync::Arc;

use hooke_ode::engine::{
    Settings, Span, StepRequest, Stepper, StepperState, SystemStepper, ZeroSearch,
};
use hooke_ode::{Drag, ErrorKind, SecondOrder, Stats};

use super::schedule::SlipSchedule;
use super::springs::Sticking;
use super::stick_slip::Sliding;

const STUCK: u32 = u32::MAX;
/// Switches in a row that take no time, for each block, before the run is given up.
const MOST_IDLE_SWITCHES: usize = 100;
/// A switch that comes within this share of a step has let no time pass, to rounding.
const IDLE_SHARE: f64 = 1e-12;
/// An adaptive step can be long enough for a speed to dip through zero and come back. It spans at
/// most a radian of the fastest mode, so a dip that escapes its sixths is within 1 − cos(1/12), or
/// 0.35%, of that mode's amplitude.
const PARTS_OF_AN_ADAPTIVE_STEP: u32 = 6;

/// A sliding block. Its acceleration is load + ramp·t − spring·x + coupling·(its neighbours'
/// x) − friction.
#[derive(Clone, Copy, Default)]
struct Slider {
    block: usize,
    direction: f64,
    /// Places in the list of sliders. A stuck neighbour's pull is part of `load`, and its place is
    /// the slider's own.
    neighbours: [usize; 2],
    load: f64,
    ramp: f64,
    spring: f64,
    coupling: f64,
    friction: f64,
}

struct Sliders {
    list: Vec<Slider>,
    friction: Arc<Sticking>,
}

impl SecondOrder for Sliders {
    fn acceleration(&self, t: f64, x: &[f64], v: &[f64], out: &mut [f64]) {
        out[self.list.len()..].fill(0.0);
        for (((slider, &here), v), out) in self.list.iter().zip(x).zip(v).zip(out) {
            let bend = (x[slider.neighbours[0]] - here) + (x[slider.neighbours[1]] - here);
            let friction = slider.friction * self.friction.share(slider.direction * v);
            *out = slider.load + slider.ramp * t - slider.spring * here + slider.coupling * bend
                - friction;
        }
    }

    fn drag(&self, _rates: &mut [f64]) -> Drag {
        if self.friction.weakening == 0.0 {
            Drag::Linear
        } else {
            Drag::General
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Switch {
    Stop(usize),
    Start(usize),
    Due,
}

#[derive(Clone)]
struct State {
    /// The stepper in use.
    size: usize,
    /// As they were at the last switch.
    x: Vec<f64>,
    v: Vec<f64>,
    /// Each block's place among the sliders.
    places: Vec<u32>,
    /// The sliding blocks with their directions, and the stuck ones beside them.
    sliding: Vec<(usize, f64)>,
    watched: Vec<usize>,
    /// The sliders' positions, as moves since the last switch, and their velocities.
    packed: Vec<f64>,
    elapsed: f64,
    pending: Option<Switch>,
    idle_switches: usize,
}

pub struct Saved {
    state: State,
    steppers: Vec<Option<(Vec<Slider>, StepperState)>>,
}

pub struct Located {
    settings: Settings,
    friction: Arc<Sticking>,
    /// A stepper for each power of two of sliders, made when first needed.
    steppers: Vec<Option<SystemStepper<Sliders>>>,
    search: ZeroSearch<Switch>,
    state: State,
}

impl Located {
    pub fn new(settings: &Settings, friction: Arc<Sticking>, longest_adaptive_step: f64) -> Self {
        let count = friction.holding.len();
        let state = State {
            size: 0,
            x: vec![0.0; count],
            v: vec![0.0; count],
            places: vec![STUCK; count],
            sliding: Vec::new(),
            watched: Vec::new(),
            packed: Vec::new(),
            elapsed: 0.0,
            pending: None,
            idle_switches: 0,
        };
        Self {
            settings: Settings {
                max_step: settings.max_step.min(longest_adaptive_step),
                ..settings.with_tightest_atol()
            },
            friction,
            steppers: (0..=count.next_power_of_two().ilog2())
                .map(|_| None)
                .collect(),
            search: ZeroSearch::default(),
            state,
        }
    }

    fn new_stepper(&self, size: usize) -> SystemStepper<Sliders> {
        let sliders = Sliders {
            list: Vec::new(),
            friction: self.friction.clone(),
        };
        SystemStepper::new(sliders, &self.settings, 0.0, &vec![0.0; 2 << size])
    }

    fn stepper(&mut self) -> &mut SystemStepper<Sliders> {
        self.steppers[self.state.size]
            .as_mut()
            .expect("it is made when the sliders are listed")
    }

    fn start(&mut self, schedule: &mut SlipSchedule, block: usize, direction: f64) {
        schedule.dequeue(block);
        schedule
            .patches
            .start(block, self.state.elapsed, self.state.x[block]);
        self.state.places[block] = 0;
        self.state.sliding.push((block, direction));
    }

    /// Starts a stuck block if the springs pull it loose, or in any case if it is `is_forced`.
    fn try_start(&mut self, schedule: &mut SlipSchedule, block: usize, is_forced: bool) {
        let pull = schedule
            .springs
            .pull(block, schedule.driver(self.state.elapsed), |i| {
                self.state.x[i]
            });
        if self.state.places[block] == STUCK
            && (is_forced || schedule.friction.margin(block, pull) < 0.0)
        {
            self.start(
                schedule,
                block,
                if schedule.friction.slips_back {
                    pull.signum()
                } else {
                    1.0
                },
            );
        }
    }

    /// Lists the sliders and their neighbours anew, and starts the method on them.
    fn regroup(&mut self, schedule: &mut SlipSchedule) {
        let springs = schedule.springs.clone();
        for &block in &self.state.watched {
            let is_alone = self.state.places[block] == STUCK
                && springs
                    .neighbours(block)
                    .iter()
                    .all(|&other| self.state.places[other] == STUCK);
            if is_alone {
                schedule.enqueue(block, &self.state.x);
            }
        }
        self.state.watched.clear();
        if self.state.sliding.is_empty() {
            return;
        }
        (0..)
            .zip(&self.state.sliding)
            .for_each(|(place, &(block, _))| self.state.places[block] = place);
        let (width, driver) = (
            self.state.sliding.len().next_power_of_two(),
            schedule.driver(0.0),
        );
        self.state.size = width.ilog2() as usize;
        self.state.packed.clear();
        self.state.packed.resize(2 * width, 0.0);
        if self.steppers[self.state.size].is_none() {
            self.steppers[self.state.size] = Some(self.new_stepper(self.state.size));
        }
        let Some(stepper) = &mut self.steppers[self.state.size] else {
            return;
        };
        stepper.system.list.clear();
        for (place, &(block, direction)) in self.state.sliding.iter().enumerate() {
            let (inverse_mass, mut spring) =
                (1.0 / springs.masses[block], springs.stiffness[block]);
            let neighbours = springs.neighbours(block).map(|other| {
                if self.state.places[other] != STUCK {
                    return self.state.places[other] as usize;
                }
                spring += springs.coupling;
                schedule.dequeue(other);
                self.state.watched.push(other);
                place
            });
            let [load, ramp, spring, coupling, friction] = [
                springs.pull(block, driver, |i| self.state.x[i]),
                springs.stiffness[block] * springs.speed,
                spring,
                springs.coupling,
                direction * schedule.friction.sliding[block],
            ]
            .map(|force| force * inverse_mass);
            stepper.system.list.push(Slider {
                block,
                direction,
                neighbours,
                load,
                ramp,
                spring,
                coupling,
                friction,
            });
            self.state.packed[width + place] = self.state.v[block];
        }
        stepper.reset(self.state.elapsed, &self.state.packed);
    }

    /// Brings the blocks to the present, and stops and starts all that should.
    fn switch(&mut self, schedule: &mut SlipSchedule, switch: Switch) {
        let (mut packed, elapsed) = (std::mem::take(&mut self.state.packed), self.state.elapsed);
        self.stepper().read(elapsed, &mut packed);
        let (moves, speeds) = packed.split_at(packed.len() / 2);
        let mut place = 0;
        self.state.sliding.retain(|&(block, direction)| {
            (self.state.x[block], self.state.v[block]) =
                (self.state.x[block] + moves[place], speeds[place]);
            place += 1;
            let has_stopped =
                switch == Switch::Stop(block) || direction * self.state.v[block] < 0.0;
            if has_stopped {
                (self.state.v[block], self.state.places[block]) = (0.0, STUCK);
                self.state.watched.push(block);
            }
            !has_stopped
        });
        self.state.packed = packed;
        for index in 0..self.state.watched.len() {
            self.try_start(
                schedule,
                self.state.watched[index],
                switch == Switch::Start(self.state.watched[index]),
            );
        }
        self.start_all_due(schedule);
        // Only now, so that a block that turns round, or sets off its neighbour as it stops, stays
        // in its earthquake.
        for &block in &self.state.watched {
            if self.state.places[block] == STUCK {
                schedule.stop(block, elapsed, self.state.x[block]);
            }
        }
        self.regroup(schedule);
    }

    fn start_all_due(&mut self, schedule: &mut SlipSchedule) {
        while schedule.due() <= self.state.elapsed {
            let block = schedule.take_due();
            self.start(schedule, block, schedule.direction());
        }
    }

    /// The first switch within a stretch of the last step, given the sliders' state at its end in
    /// `packed`.
    fn first_switch(&mut self, schedule: &SlipSchedule, span: Span) -> Option<(f64, Switch)> {
        let Self {
            steppers,
            search,
            state:
                State {
                    size,
                    x,
                    places,
                    watched,
                    packed,
                    ..
                },
            ..
        } = self;
        let (stepper, width, Span { start, end }) =
            (steppers[*size].as_mut()?, packed.len() / 2, span);
        search.begin(span);
        if schedule.due().max(start) <= end {
            search.add(Switch::Due, schedule.due().max(start));
        }
        let mut consider = |switch, guard: &dyn Fn(f64) -> f64, at_end: f64| {
            // A block that never gathers speed stops at the end, and one that is loose already
            // starts at once.
            if !search.locate(switch, guard, [guard(start), at_end]) {
                search.add(
                    switch,
                    if matches!(switch, Switch::Start(_)) {
                        start
                    } else {
                        end
                    },
                );
            }
        };
        for place in 0..stepper.system.list.len() {
            let Slider {
                block, direction, ..
            } = stepper.system.list[place];
            if direction * packed[width + place] <= 0.0 {
                let curve = stepper.interpolant();
                consider(
                    Switch::Stop(block),
                    &|t| direction * curve.component(t, width + place),
                    direction * packed[width + place],
                );
            }
        }
        for &block in watched.iter() {
            let margin = |t: f64, moved: &dyn Fn(usize) -> f64| {
                let at = |i: usize| {
                    if places[i] == STUCK {
                        x[i]
                    } else {
                        x[i] + moved(places[i] as usize)
                    }
                };
                schedule
                    .friction
                    .margin(block, schedule.springs.pull(block, schedule.driver(t), at))
            };
            let at_end = margin(end, &|place| packed[place]);
            if at_end < 0.0 {
                let curve = stepper.interpolant();
                consider(
                    Switch::Start(block),
                    &|t| margin(t, &|place| curve.component(t, place)),
                    at_end,
                );
            }
        }
        search.zeros().first().copied()
    }
}

impl Sliding for Located {
    type State = Saved;

    fn save(&self) -> Saved {
        let save = |stepper: &SystemStepper<Sliders>| (stepper.system.list.clone(), stepper.save());
        Saved {
            state: self.state.clone(),
            steppers: self
                .steppers
                .iter()
                .map(|stepper| stepper.as_ref().map(save))
                .collect(),
        }
    }

    fn restore(&mut self, saved: &Saved) {
        self.state.clone_from(&saved.state);
        for (size, saved) in saved.steppers.iter().enumerate() {
            self.steppers[size] = saved.as_ref().map(|(list, state)| {
                let mut stepper = self.new_stepper(size);
                stepper.system.list.clone_from(list);
                stepper.restore(state);
                stepper
            });
        }
    }

    fn reset(&mut self, schedule: &mut SlipSchedule, state: &[f64]) -> bool {
        let count = self.state.x.len();
        self.state.x.copy_from_slice(&state[..count]);
        self.state.v.copy_from_slice(&state[count..]);
        self.state.places.fill(STUCK);
        self.state.sliding.clear();
        (self.state.elapsed, self.state.pending, self.state.watched) =
            (0.0, None, (0..count).collect());
        for block in 0..count {
            if self.state.v[block] > 0.0
                || (self.state.v[block] < 0.0 && schedule.friction.slips_back)
            {
                self.start(schedule, block, self.state.v[block].signum());
            } else {
                self.state.v[block] = 0.0;
                self.try_start(schedule, block, false);
            }
        }
        self.regroup(schedule);
        !self.state.sliding.is_empty()
    }

    fn begin(&mut self, schedule: &mut SlipSchedule, block: usize) {
        self.state.elapsed = 0.0;
        self.start(schedule, block, schedule.direction());
        self.start_all_due(schedule);
        self.regroup(schedule);
    }

    fn slide(
        &mut self,
        schedule: &mut SlipSchedule,
        request: &mut StepRequest,
        stats: &mut Stats,
    ) -> Result<Option<Span>, ErrorKind> {
        if let Some(switch) = self.state.pending.take() {
            self.switch(schedule, switch);
            if self.state.sliding.is_empty() {
                schedule.wait(self.state.elapsed);
                return Ok(None);
            }
        }
        let (start, before) = (self.state.elapsed, self.stepper().stats());
        self.stepper().advance(StepRequest {
            until: request.end,
            end: request.end,
            max_steps: 1,
        })?;
        let (end, after) = (self.stepper().span().end, self.stepper().stats());
        stats.steps += after.steps - before.steps;
        stats.rejected += after.rejected - before.rejected;
        stats.evaluations += after.evaluations - before.evaluations;
        request.max_steps -= 1;
        let parts = if self.settings.method.is_adaptive() {
            PARTS_OF_AN_ADAPTIVE_STEP
        } else {
            1
        };
        for part in 1..=parts {
            let until = if part == parts {
                end
            } else {
                start + (end - start) * f64::from(part) / f64::from(parts)
            };
            let mut packed = std::mem::take(&mut self.state.packed);
            self.stepper().read(until, &mut packed);
            self.state.packed = packed;
            let switch = self.first_switch(
                schedule,
                Span {
                    start: self.state.elapsed,
                    end: until,
                },
            );
            (self.state.elapsed, self.state.pending) =
                switch.map_or((until, None), |(time, switch)| (time, Some(switch)));
            if self.state.pending.is_some() {
                break;
            }
        }
        self.state.idle_switches = if self.state.elapsed - start > IDLE_SHARE * (end - start) {
            0
        } else {
            self.state.idle_switches + 1
        };
        if self.state.idle_switches > MOST_IDLE_SWITCHES * self.state.x.len() {
            return Err(ErrorKind::StepVanished);
        }
        Ok(Some(Span {
            start,
            end: self.state.elapsed,
        }))
    }

    fn elapsed(&self) -> f64 {
        self.state.elapsed
    }

    fn read(&mut self, _schedule: &SlipSchedule, elapsed: f64, out: &mut [f64]) {
        let (x, v) = out.split_at_mut(self.state.x.len());
        x.copy_from_slice(&self.state.x);
        v.fill(0.0);
        let Some(stepper) = self.steppers[self.state.size]
            .as_mut()
            .filter(|_| !self.state.sliding.is_empty())
        else {
            return;
        };
        stepper.read(
            elapsed.max(stepper.span().start).min(stepper.span().end),
            &mut self.state.packed,
        );
        let (moves, speeds) = self.state.packed.split_at(self.state.packed.len() / 2);
        for (place, &(block, direction)) in self.state.sliding.iter().enumerate() {
            // As a block breaks away or stops, the dense output can stray the wrong way.
            let forward = |value: f64| if direction * value > 0.0 { value } else { 0.0 };
            (x[block], v[block]) = (x[block] + forward(moves[place]), forward(speeds[place]));
        }
    }
}
