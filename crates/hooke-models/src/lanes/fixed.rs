//! Lanes under a fixed-step method.

use hooke_ode::engine::{
    Algorithm, Batch, Grid, RungeKutta, Span, SplittingStep, Step, StepRequest, Summation,
};
use hooke_simd::{Arithmetic, Mask, Math, Simd, lanes_in};

use super::forces::{Forces, Properties};
use super::meters::{LaneMeters, Polynomials};
use super::screen::EventScreen;
use super::{LaneStepper, Member, Pack, Packs, Report, Suspect, VECTORS, read_lane, write_lane};
use crate::meter::Reading;

/// A check costs about a step.
const STEPS_BETWEEN_CHECKS: u64 = 256;
/// A share of the bound so small that no member passes the bound unseen between checks.
const RUNNING_AWAY: f64 = 1e-10;

enum LaneMethod<S: Simd> {
    Rk4Kernel,
    RungeKutta {
        formula: RungeKutta,
        slopes: Vec<Pack<S>>,
        end: Vec<Pack<S>>,
    },
    Splitting(SplittingStep<Pack<S>>),
}

/// The steps of one lane's member.
struct Schedule {
    grid: Grid,
    whole_run: StepRequest,
    batch: Batch,
    /// The count of all lanes' steps at which the batch began.
    since: u64,
}

pub struct FixedLanes<'a, S: Simd> {
    m: Packs<S>,
    forces: Box<dyn Forces<S> + 'a>,
    properties: Properties,
    formula: LaneMethod<S>,
    screen: EventScreen<S>,
    bound: f64,
    state: Vec<Pack<S>>,
    /// The state before the last step, if there are events or measures.
    before: Vec<Pack<S>>,
    schedules: Vec<Option<Schedule>>,
    /// The lanes that have a member.
    busy: Mask,
    steps: u64,
    epoch: Pack<S>,
    h: Pack<S>,
    /// Each lane's step within its epoch.
    index: Pack<S>,
    /// When each lane's batch ends, and at which count of `steps`.
    finish: Pack<S>,
    due: Pack<S>,
    measuring: Option<Measuring<S>>,
}

struct Measuring<S: Simd> {
    meters: LaneMeters<S>,
    /// Under a method of order 1, a step is its chord.
    is_curved: bool,
    /// At the start and the end of the last step.
    rates: [Vec<Pack<S>>; 2],
    /// The count of steps at which those at the end were found, if no lane has changed since.
    rates_at: Option<u64>,
    /// The lanes whose last step is not yet measured, since an event may end it, and its end.
    waiting: (Mask, Pack<S>),
}

impl<S: Simd> Measuring<S> {
    fn catch_up(&mut self, lanes: Mask) {
        let (waiting, end) = &mut self.waiting;
        if *waiting & lanes != 0 {
            self.meters.cover(*waiting & lanes, end);
            *waiting &= !lanes;
        }
    }
}

impl<'a, S: Simd> FixedLanes<'a, S> {
    pub fn new(m: Packs<S>, forces: Box<dyn Forces<S> + 'a>, pattern: &Member) -> Self {
        let (zero, n, properties) = (m.splat(0.0), pattern.start.len(), forces.properties());
        let formula = match Algorithm::of(pattern.settings.method) {
            _ if properties.has_rk4_kernel => LaneMethod::Rk4Kernel,
            Algorithm::RungeKutta(tableau) => LaneMethod::RungeKutta {
                formula: RungeKutta::new(tableau),
                slopes: vec![zero; tableau.weights.len() * n],
                end: vec![zero; n],
            },
            Algorithm::Splitting(form) => LaneMethod::Splitting(SplittingStep::new(
                m,
                form,
                properties.drag,
                vec![zero; n / 2],
            )),
            _ => unreachable!("only explicit methods run in lanes"),
        };
        let measuring = LaneMeters::new(m.0, VECTORS, pattern).map(|meters| Measuring {
            meters,
            is_curved: pattern.settings.method.order() > 1,
            rates: [(); 2].map(|()| vec![zero; n]),
            rates_at: None,
            waiting: (0, zero),
        });
        let keeps_before = measuring.is_some() || !pattern.conditions.is_empty();
        Self {
            m,
            forces,
            properties,
            formula,
            screen: EventScreen::new(m, &pattern.conditions),
            bound: pattern.settings.bound,
            state: vec![zero; n],
            before: vec![zero; if keeps_before { n } else { 0 }],
            schedules: (0..Pack::<S>::COUNT).map(|_| None).collect(),
            busy: 0,
            steps: 0,
            epoch: zero,
            h: zero,
            index: zero,
            finish: zero,
            due: zero,
            measuring,
        }
    }

    /// Steps until some lane needs attention. Returns those in which an event may have fired, and
    /// those that failed.
    #[inline(always)]
    fn take_steps(&mut self) -> [Mask; 2] {
        let m = self.m;
        let soonest = self
            .schedules
            .iter()
            .flatten()
            .map(|schedule| schedule.since + schedule.batch.count)
            .min();
        let until = soonest.unwrap_or(0).min(self.steps + STEPS_BETWEEN_CHECKS);
        let (first, mut suspect, mut failed) = (self.steps, 0, 0);
        let mut step = Step {
            start: self.epoch,
            end: self.epoch + self.index * self.h,
            h: self.h,
        };
        let needs_clock = !self.before.is_empty() || self.properties.reads_time;
        if !needs_clock && self.properties.has_rk4_kernel {
            self.forces
                .take_rk4_steps(&step, until - first, &mut self.state);
            self.steps = until;
        }
        while self.steps < until && suspect | failed == 0 {
            self.steps += 1;
            if needs_clock {
                (step.start, step.end) = (
                    step.end,
                    self.epoch + (self.index + m.splat((self.steps - first) as f64)) * self.h,
                );
                if self.steps == until {
                    step.end = m.select(
                        m.at_most(self.due, m.splat(until as f64)),
                        self.finish,
                        step.end,
                    );
                }
            }
            if !self.before.is_empty() {
                self.before.copy_from_slice(&self.state);
            }
            failed = self.take_step(&step);
            suspect = self.screen.suspects(step.end, &self.state) & self.busy;
            if let Some(measuring) = &self.measuring
                && let due @ 1.. = self.busy & measuring.meters.due(&step.end)
            {
                self.measure([due & !suspect, due & suspect], &step);
            }
        }
        self.index = self.index + m.splat((self.steps - first) as f64);
        [
            suspect,
            failed | self.busy & !m.within(&self.state, m.splat(RUNNING_AWAY * self.bound)),
        ]
    }

    /// Measures the step just taken, in some lanes now and in others later.
    #[inline(never)]
    fn measure(&mut self, [now, later]: [Mask; 2], step: &Step<Pack<S>>) {
        let Some(own) = &mut self.measuring else {
            return;
        };
        let ([first, last], is_curved) = (&mut own.rates, own.is_curved);
        if is_curved {
            std::mem::swap(first, last);
            if own.rates_at.replace(self.steps) != Some(self.steps - 1) {
                self.forces
                    .differentiate_aside(&step.start, &self.before, first);
            }
            self.forces
                .differentiate_aside(&step.end, &self.state, last);
        }
        let polynomials = Polynomials::Hermite {
            states: [&self.before, &self.state],
            rates: is_curved.then_some([first, last]),
            later: &[],
        };
        own.waiting = (later, step.end);
        self.m.0.vectorize(
            #[inline(always)]
            || {
                own.meters.load([&step.start, &step.end], &polynomials);
                own.meters.cover(now, &step.end);
            },
        );
    }

    /// Returns the lanes in which an implicit kick was not solved.
    #[inline(always)]
    fn take_step(&mut self, step: &Step<Pack<S>>) -> Mask {
        // With a length that the compiler knows, a double pendulum's loops are unrolled.
        match (self.properties.is_small, self.state.len()) {
            (true, 4) => self.take_step_of(4, Summation::Fused, step),
            (true, n) => self.take_step_of(n, Summation::Fused, step),
            (false, n) => self.take_step_of(n, Summation::ScaledWeights, step),
        }
    }

    #[inline(always)]
    fn take_step_of(&mut self, n: usize, summation: Summation, step: &Step<Pack<S>>) -> Mask {
        let (forces, state) = (&mut self.forces, &mut self.state[..n]);
        match &mut self.formula {
            LaneMethod::Rk4Kernel => forces.take_rk4_steps(step, 1, state),
            LaneMethod::RungeKutta {
                formula,
                slopes,
                end,
            } => {
                forces.differentiate(&step.start, state, &mut slopes[..n]);
                formula.step(
                    (self.m, summation),
                    step,
                    state,
                    slopes,
                    end,
                    #[inline(always)]
                    |t, y, rates| forces.differentiate(&t, y, rates),
                );
                std::mem::swap(&mut self.state, end);
            }
            LaneMethod::Splitting(splitting) => {
                let kicks = splitting.step(
                    (self.m, self.busy),
                    step,
                    state,
                    #[inline(always)]
                    |t, q, v, out| forces.accelerate(&t, q, v, out),
                );
                return kicks.failed;
            }
        }
        0
    }

    fn set_clock(&mut self, lane: usize, batch: Batch) {
        self.epoch.set(lane, batch.epoch);
        self.h.set(lane, batch.dt);
        self.index.set(lane, batch.first as f64);
        self.finish.set(lane, batch.time(batch.count));
        self.due.set(lane, (self.steps + batch.count) as f64);
    }
}

impl<S: Simd> LaneStepper for FixedLanes<'_, S> {
    fn lanes(&self) -> usize {
        Pack::<S>::COUNT
    }

    fn admit(&mut self, lane: usize, member: &Member) -> bool {
        let Member {
            equations,
            settings,
            span,
            start,
            ..
        } = *member;
        let grid = Grid::new(span.start, settings.direction() * settings.dt);
        let whole_run = StepRequest {
            until: span.end,
            end: span.end,
            max_steps: u64::MAX,
        };
        let Some(batch) = grid.plan(whole_run) else {
            return false;
        };
        self.forces.admit(lane, equations);
        self.screen.admit(lane, member);
        if let Some(own) = &mut self.measuring {
            own.meters.admit(lane, member);
            own.rates_at = None;
            own.waiting.0 &= !(1 << lane);
        }
        write_lane(lane, &mut self.state, start.iter().copied());
        if let LaneMethod::Splitting(splitting) = &mut self.formula {
            write_lane(
                lane,
                &mut splitting.drag_rates,
                std::iter::repeat(equations.damping()),
            );
            splitting.restart(self.m, 1 << lane);
        }
        self.set_clock(lane, batch);
        self.busy |= 1 << lane;
        self.schedules[lane] = Some(Schedule {
            grid,
            whole_run,
            batch,
            since: self.steps,
        });
        true
    }

    fn vacate(&mut self, lane: usize) {
        self.busy &= !(1 << lane);
        self.schedules[lane] = None;
        self.h.set(lane, 0.0);
        write_lane(lane, &mut self.state, std::iter::repeat(0.0));
    }

    fn advance(&mut self) -> Report {
        self.measuring
            .iter_mut()
            .for_each(|own| own.catch_up(self.busy));
        let [suspect, given_up] = self.m.0.vectorize(
            #[inline(always)]
            || self.take_steps(),
        );
        let given_up = given_up | self.forces.alarms();
        let mut report = Report {
            given_up,
            ..Report::default()
        };
        for lane in lanes_in(self.busy & !given_up) {
            let Some(schedule) = &mut self.schedules[lane] else {
                continue;
            };
            let (batch, done) = (schedule.batch, self.steps - schedule.since);
            if suspect >> lane & 1 == 1 {
                let step = Span {
                    start: batch.time(done - 1),
                    end: batch.time(done),
                };
                report.suspects.push(Suspect {
                    lane,
                    step,
                    before: read_lane(lane, &self.before).collect(),
                });
            }
            if done == batch.count {
                schedule.grid.commit(&batch, done, &mut schedule.whole_run);
                match schedule.grid.plan(schedule.whole_run) {
                    Some(last_step) => {
                        (schedule.batch, schedule.since) = (last_step, self.steps);
                        self.set_clock(lane, last_step);
                    }
                    None => report.finished |= 1 << lane,
                }
            }
        }
        report
    }

    fn read(&self, lane: usize) -> Vec<f64> {
        read_lane(lane, &self.state).collect()
    }

    fn readings(&mut self, lane: usize, end: f64) -> Vec<Reading> {
        let Some(own) = &mut self.measuring else {
            return Vec::new();
        };
        own.waiting.1.set(lane, end);
        own.catch_up(1 << lane);
        own.meters.readings(lane)
    }
}
