//! Lanes under the Taylor method. Each sums its series and finds the next, in one memory: a step
//! that fails is left to a single run.

use std::sync::Arc;

use hooke_expr::VectorCode;
use hooke_ode::engine::STEPS_BETWEEN_INSPECTIONS;
use hooke_ode::engine::expansion::{Inputs, Outputs};
use hooke_ode::engine::taylor::{self, MOST_NEW_UNITS, Plan, Planner};
use hooke_simd::{Arithmetic, Lanes, Level, Mask, Math, Simd, Sines, Vector, lanes_in};

use super::meters::{LaneMeters, Polynomials};
use super::pace::{Pace, TRIALS_BETWEEN_CHECKS, slow_lanes};
use super::{LaneStepper, Member, Report};
use crate::expansion::TaylorKernel;
use crate::meter::Reading;

/// Each sum is in two parts, so two vectors fill the wait for a multiply-add.
const VECTORS: usize = 2;
type Pack<S> = Lanes<S, VECTORS>;
/// With a larger memory, lanes would wait for it.
const MOST_BYTES: usize = 64 << 20;
/// A single run is called stiff only after at least so many inspections in a row at the limit.
const INSPECTIONS_TO_GIVE_UP: u32 = 3;

/// Plain arrays, as long as the widest vectors need: the compiler makes vectors of a single run's
/// own arithmetic.
type Numbers = [f64; 8 * VECTORS];

#[derive(Default)]
#[repr(C, align(64))]
struct Clocks {
    now: Numbers,
    unit: Numbers,
    last_terms: Numbers,
    end: Numbers,
    max_step: Numbers,
    /// Of the step being taken.
    share: Numbers,
    ratio: Numbers,
    /// 1 until a lane has its first series, and once it has no step left.
    is_fresh: Numbers,
    /// The steps since the last inspection, and the new units since the last step.
    steps: Numbers,
    new_units: Numbers,
    /// 1 if it has ended or is to be inspected, and 2 if it has no series.
    is_due: Numbers,
}

struct Course {
    pace: Pace,
    turns_implicit: bool,
    limited: u32,
}

struct TaylorLanes<S: Simd> {
    m: Vector<S, VECTORS>,
    kernel: Arc<TaylorKernel>,
    planner: Planner,
    memory: Vec<Pack<S>>,
    inputs: Vec<Pack<S>>,
    outputs: Vec<Pack<S>>,
    code: Option<VectorCode>,
    bound: Pack<S>,
    clocks: Clocks,
    courses: Vec<Option<Course>>,
    busy: Mask,
    tried: u64,
    meters: Option<LaneMeters<S>>,
}

pub fn stepper<S: Simd>(
    (level, simd): (Level, S),
    kernel: Arc<TaylorKernel>,
    pattern: &Member,
) -> Option<Box<dyn LaneStepper>> {
    let (m, n, length) = (Vector(simd), pattern.start.len(), kernel.series.length());
    let zero: Pack<S> = m.splat(0.0);
    let mut lanes = TaylorLanes {
        m,
        planner: Planner::new(kernel.series.order(), n),
        memory: (length * size_of_val(&zero) <= MOST_BYTES).then(|| vec![zero; length])?,
        code: kernel.vector_code(level, VECTORS),
        kernel,
        inputs: vec![zero; Inputs::BEFORE_ATOL + n],
        outputs: vec![zero; Outputs::BEFORE_WEIGHTS + n],
        bound: zero,
        clocks: Clocks::default(),
        courses: (0..Pack::<S>::COUNT).map(|_| None).collect(),
        busy: 0,
        tried: 0,
        meters: LaneMeters::new(simd, VECTORS, pattern),
    };
    // So that a vacant lane computes nothing wild.
    for lane in 0..Pack::<S>::COUNT {
        lanes.admit(lane, pattern);
        lanes.vacate(lane);
    }
    Some(Box::new(lanes))
}

impl Clocks {
    /// Moves every lane's clock to the end of its next step.
    #[inline(always)]
    fn plan(&mut self, planner: Planner, lanes: usize) {
        for lane in 0..lanes {
            let (now, unit, end) = (self.now[lane], self.unit[lane], self.end[lane]);
            let (plan, is_fresh) = (
                planner.plan(
                    [now, unit],
                    self.last_terms[lane],
                    [end, self.max_step[lane]],
                ),
                self.is_fresh[lane] > 0.0,
            );
            let plan = if is_fresh {
                Plan::staying(now, unit)
            } else {
                plan
            };
            let is_step = plan.stop != now;
            self.steps[lane] += if is_step { 1.0 } else { 0.0 };
            self.new_units[lane] = if is_step | is_fresh {
                0.0
            } else {
                self.new_units[lane] + 1.0
            };
            (
                self.now[lane],
                self.unit[lane],
                self.share[lane],
                self.ratio[lane],
            ) = (plan.stop, plan.unit, plan.share, plan.ratio);
            self.is_fresh[lane] = if self.now[lane] == end { 1.0 } else { 0.0 };
            let is_due =
                (plan.stop == end) | (self.steps[lane] == STEPS_BETWEEN_INSPECTIONS as f64);
            let has_failed =
                plan.is_too_fine() | (self.new_units[lane] > f64::from(MOST_NEW_UNITS));
            self.is_due[lane] = if has_failed {
                2.0
            } else if is_due {
                1.0
            } else {
                0.0
            };
        }
    }
}

impl<S: Simd> TaylorLanes<S> {
    /// Steps until some lane needs attention. Returns those that are due, and those that have
    /// failed.
    #[inline(always)]
    fn take_steps(&mut self) -> [Mask; 2] {
        let Self {
            m,
            kernel,
            memory,
            inputs,
            outputs,
            clocks,
            ..
        } = self;
        let (m, kernel, zero) = (*m, &**kernel, m.splat(0.0));
        loop {
            clocks.plan(self.planner, Pack::<S>::COUNT);
            let share = Pack::load(m.0, &clocks.share);
            let end = Pack::load(m.0, &clocks.now);
            if let Some(meters) = &mut self.meters
                && let due @ 1.. = self.busy & m.below(zero, share) & meters.due(&end)
            {
                // The inputs are still those of the series that this step sums.
                let polynomials = Polynomials::Powers {
                    unit: inputs[1],
                    terms: memory,
                    count: kernel.series.order() + 1,
                };
                meters.load([&inputs[0], &end], &polynomials);
                meters.cover(due, &end);
            }
            inputs[0] = end;
            inputs[1] = Pack::load(m.0, &clocks.unit);
            inputs[2] = Pack::load(m.0, &clocks.ratio);
            match &mut self.code {
                Some(code) => code.run(m.0, &share, [&[], inputs], [memory, outputs]),
                None => kernel.step_in_place(
                    (m, &mut Sines::new(m, true)),
                    share,
                    inputs,
                    [memory, outputs],
                ),
            }
            outputs[0].store(&mut clocks.last_terms);
            let mut is_sound =
                m.at_most(outputs[1], m.splat(self.planner.most_defect())) | m.at_most(share, zero);
            is_sound &= m.at_most(outputs[2], zero);
            for i in 0..outputs.len() - Outputs::BEFORE_WEIGHTS {
                is_sound &= m.at_most(m.abs(memory[kernel.series.terms(i).start]), self.bound);
            }
            let is_due = Pack::load(m.0, &clocks.is_due);
            let failed = (!is_sound | m.below(m.splat(1.0), is_due)) & self.busy;
            let due = m.below(zero, is_due) & self.busy;
            self.tried += 1;
            if due | failed != 0 || self.tried.is_multiple_of(TRIALS_BETWEEN_CHECKS) {
                return [due, failed];
            }
        }
    }

    /// As a single run does. Returns whether that may go over to `radau5`.
    fn inspect(&mut self, lane: usize) -> bool {
        self.clocks.steps[lane] = 0.0;
        let Some(course) = self.courses[lane]
            .as_mut()
            .filter(|course| course.turns_implicit)
        else {
            return false;
        };
        let (series, order) = (&self.kernel.series, self.kernel.series.order());
        let components = self.outputs[Outputs::BEFORE_WEIGHTS..]
            .iter()
            .enumerate()
            .map(|(i, weight)| {
                let terms = &self.memory[series.terms(i)];
                [&terms[order], &terms[order - 2], weight].map(|pack| pack.get(lane))
            });
        course.limited =
            u32::from(taylor::is_at_stability_limit(order, components)) * (course.limited + 1);
        course.limited >= INSPECTIONS_TO_GIVE_UP
    }
}

impl<S: Simd> LaneStepper for TaylorLanes<S> {
    fn lanes(&self) -> usize {
        Pack::<S>::COUNT
    }

    fn admit(&mut self, lane: usize, member: &Member) -> bool {
        let (
            Member {
                settings,
                span,
                start,
                ..
            },
            series,
        ) = (member, &self.kernel.series);
        if settings.taylor_order() != series.order() || span.length() == 0.0 {
            return false;
        }
        self.kernel
            .carried()
            .flatten()
            .for_each(|place| self.memory[place].set(lane, 0.0));
        let state = start
            .iter()
            .enumerate()
            .map(|(i, &y)| (series.terms(i).start, y));
        for (place, value) in
            state.chain(series.steady_values(&member.equations.expansion_parameters()))
        {
            self.memory[place].set(lane, value);
        }
        let inputs = Inputs::new(settings, start.len());
        self.inputs
            .iter_mut()
            .zip(&*inputs)
            .for_each(|(pack, &value)| pack.set(lane, value));
        self.bound.set(lane, settings.bound);
        self.meters
            .iter_mut()
            .for_each(|own| own.admit(lane, member));
        let clocks = &mut self.clocks;
        (clocks.now[lane], clocks.end[lane], clocks.max_step[lane]) =
            (span.start, span.end, settings.max_step);
        clocks.unit[lane] = taylor::first_unit(span.start, settings.direction());
        (clocks.is_fresh[lane], clocks.steps[lane]) = (1.0, 0.0);
        self.busy |= 1 << lane;
        self.courses[lane] = Some(Course {
            pace: Pace::new(*span, self.tried),
            turns_implicit: settings.turns_implicit(),
            limited: 0,
        });
        true
    }

    fn vacate(&mut self, lane: usize) {
        self.busy &= !(1 << lane);
        self.courses[lane] = None;
        (self.clocks.end[lane], self.clocks.is_fresh[lane]) = (self.clocks.now[lane], 1.0);
    }

    fn advance(&mut self) -> Report {
        let [due, mut given_up] = self.m.0.vectorize(
            #[inline(always)]
            || self.take_steps(),
        );
        let mut finished = 0;
        for lane in lanes_in(due & !given_up) {
            match self.clocks.now[lane] == self.clocks.end[lane] {
                true => finished |= 1 << lane,
                false => given_up |= Mask::from(self.inspect(lane)) << lane,
            }
        }
        if self.tried.is_multiple_of(TRIALS_BETWEEN_CHECKS) {
            let lanes = self.courses.iter_mut().enumerate();
            let busy = lanes.filter_map(|(lane, course)| {
                Some((lane, self.clocks.now[lane], &mut course.as_mut()?.pace))
            });
            given_up |= slow_lanes(busy, self.tried, Vector::<S, VECTORS>::ALL) & !finished;
        }
        Report {
            finished,
            given_up,
            suspects: Vec::new(),
        }
    }

    fn read(&self, lane: usize) -> Vec<f64> {
        let first = |i: usize| self.memory[self.kernel.series.terms(i).start].get(lane);
        (0..self.outputs.len() - Outputs::BEFORE_WEIGHTS)
            .map(first)
            .collect()
    }

    fn readings(&mut self, lane: usize, _end: f64) -> Vec<Reading> {
        self.meters
            .iter()
            .flat_map(|own| own.readings(lane))
            .collect()
    }
}
