//! Lanes under an embedded pair. All try a step at once, and those that fail stay where they were.

use hooke_ode::engine::{EmbeddedPair, Pair, Step, StepController, Summation, Tolerance, within};
use hooke_simd::{Arithmetic, Mask, Math, Simd, lanes_in};

use super::atol::LaneAtol;
use super::clocks::Clocks;
use super::forces::Forces;
use super::meters::{LaneMeters, Polynomials};
use super::pace::{Pace, TRIALS_BETWEEN_CHECKS, slow_lanes};
use super::{LaneStepper, Member, Pack, Packs, Report, VECTORS, read_lane, write_lane};
use crate::meter::Reading;

/// A single run is called stiff after 500 steps beyond ¾ of the limit of stability. A lane is given
/// up well before that.
const TRIALS_BETWEEN_LOOKS: u64 = 64;
const NEAR_THE_LIMIT: f64 = 0.5;
const LOOKS_TO_GIVE_UP: u32 = 3;

/// The run of one lane's member.
struct Course {
    pace: Pace,
    /// Its controller also chooses the first step.
    atol: LaneAtol,
    /// Whether `radau5` would take over from its own run, if that were stiff.
    turns_implicit: bool,
    /// The looks in a row at which it was near the limit of stability.
    limited: u32,
}

pub struct AdaptiveLanes<'a, S: Simd> {
    m: Packs<S>,
    forces: Box<dyn Forces<S> + 'a>,
    pair: EmbeddedPair,
    is_small: bool,
    error_power: f64,
    stability_reach: f64,
    tolerance: Tolerance<Pack<S>>,
    bound: Pack<S>,
    state: Vec<Pack<S>>,
    trial: Vec<Pack<S>>,
    /// From that at the step's start to that at its end.
    slopes: Vec<Pack<S>>,
    work: Vec<Pack<S>>,
    clocks: Clocks,
    courses: Vec<Option<Course>>,
    tried: u64,
    /// The lanes that have a member, and those whose member has no step yet.
    busy: Mask,
    fresh: Mask,
    /// The lanes whose tolerance is automatic; those in which it is raised; those that test it.
    automatic: Mask,
    raised: Mask,
    testing: Mask,
    /// Those whose steps are too fine for their clocks, which only a single run can take.
    too_fine: Mask,
    /// One lane's state, its slope, and the slope after the probe.
    numbers: [Vec<f64>; 3],
    meters: Option<LaneMeters<S>>,
    /// The terms of a step's polynomials after Hermite's cubic.
    dense_terms: Vec<Pack<S>>,
}

impl<'a, S: Simd> AdaptiveLanes<'a, S> {
    pub fn new(
        m: Packs<S>,
        forces: Box<dyn Forces<S> + 'a>,
        coefficients: &Pair,
        pattern: &Member,
    ) -> Self {
        let (pair, n, zero, one) = (
            EmbeddedPair::new(coefficients),
            pattern.start.len(),
            m.splat(0.0),
            m.splat(1.0),
        );
        Self {
            m,
            is_small: forces.properties().is_small,
            forces,
            error_power: coefficients.error_power(),
            stability_reach: coefficients.stability_reach,
            tolerance: Tolerance {
                rtol: one,
                atol: vec![one; n],
            },
            bound: zero,
            state: pattern.start.iter().map(|&x| m.splat(x)).collect(),
            trial: vec![zero; n],
            slopes: vec![zero; (pair.end_slope() + 1 + coefficients.dense_stages.len()) * n],
            work: vec![zero; 2 * n],
            pair,
            clocks: Clocks::new(pattern.span.start, coefficients.error_power()),
            courses: (0..Pack::<S>::COUNT).map(|_| None).collect(),
            tried: 0,
            busy: 0,
            fresh: 0,
            automatic: 0,
            raised: 0,
            testing: 0,
            too_fine: 0,
            numbers: Default::default(),
            meters: LaneMeters::new(m.0, VECTORS, pattern),
            dense_terms: Vec::new(),
        }
    }

    /// Chooses the fresh lanes' first steps. Returns those that have none.
    #[inline(always)]
    fn begin(&mut self) -> Mask {
        let (m, n, fresh) = (self.m, self.state.len(), std::mem::take(&mut self.fresh));
        let (now, mut probes, mut failed) = (self.clocks.step(m).start, m.splat(0.0), 0);
        let ([y, rate, probed], (rates, probed_rates)) =
            (&mut self.numbers, self.slopes[..2 * n].split_at_mut(n));
        self.forces
            .differentiate(&now, &self.state, &mut self.trial);
        for i in 0..n {
            rates[i] = m.select(fresh, self.trial[i], rates[i]);
        }
        for lane in lanes_in(fresh) {
            let Some(Course {
                pace: Pace { span, .. },
                atol,
                ..
            }) = &self.courses[lane]
            else {
                continue;
            };
            read(lane, &self.state, y);
            read(lane, rates, rate);
            probes.set(lane, atol.controller.probe(span.start, span.end, y, rate));
        }
        for i in 0..n {
            self.trial[i] = self.state[i] + probes * rates[i];
        }
        self.forces
            .differentiate(&(now + probes), &self.trial, probed_rates);
        for lane in lanes_in(fresh) {
            let Some(Course {
                pace: Pace { span, .. },
                atol,
                ..
            }) = &mut self.courses[lane]
            else {
                continue;
            };
            read(lane, &self.state, y);
            read(lane, rates, rate);
            read(lane, probed_rates, probed);
            atol.controller
                .begin(span.start, probes.get(lane), y, rate, probed);
            let has_step = self.clocks.begin(lane, span.end, &atol.controller);
            failed |= Mask::from(!(has_step && within(rate, f64::MAX))) << lane;
        }
        failed
    }

    /// Steps until some lane needs attention. Returns those that have no next step, and those to be
    /// run singly.
    #[inline(always)]
    fn take_steps(&mut self, summation: Summation) -> [Mask; 2] {
        let m = self.m;
        let mut step = self.clocks.step(m);
        loop {
            let testing = self.testing;
            if testing != 0 {
                self.disturb(&mut step);
            }
            let squared_error = self.attempt(summation, &step);
            let passed = m.at_most(squared_error, m.splat(1.0)) & self.busy & !testing;
            let diverged = passed & !m.within(&self.trial, self.bound);
            let reviewed = (self.busy & !passed | self.raised) & self.automatic;
            let waiting = if reviewed != 0 {
                self.review_atol(reviewed, &step, &squared_error)
            } else {
                0
            };
            let stiff = if self.tried.is_multiple_of(TRIALS_BETWEEN_LOOKS) {
                self.stiff_lanes(&step)
            } else {
                0
            };
            if let Some(meters) = &self.meters
                && let due @ 1.. = passed & !diverged & meters.due(&step.end)
            {
                self.measure(due, &step);
            }
            self.accept(passed);
            let before = (waiting != 0).then(|| self.clocks.clone());
            self.clocks.judge(squared_error);
            if let Some(before) = before {
                for lane in lanes_in(waiting) {
                    self.clocks.plan(lane, before.now(lane), before.size(lane));
                }
            }
            step = self.clocks.step(m);
            self.tried += 1;
            let halted = m.at_most(m.abs(step.h), m.splat(0.0)) & self.busy;
            let is_check_due = self.tried.is_multiple_of(TRIALS_BETWEEN_CHECKS);
            let given_up =
                diverged | stiff | self.too_fine | if is_check_due { self.slow_lanes() } else { 0 };
            if halted | given_up != 0 || is_check_due {
                return [halted, given_up];
            }
        }
    }

    #[inline(never)]
    fn disturb(&mut self, steps: &mut Step<Pack<S>>) {
        for lane in lanes_in(self.testing) {
            let course = self.courses[lane].as_ref();
            let (state, work) = (&mut self.state, &mut self.numbers[0]);
            if let Some(step) = course.and_then(|course| course.atol.disturb(lane, state, work)) {
                steps.start.set(lane, step.start);
                steps.end.set(lane, step.end);
                steps.h.set(lane, step.h);
            }
        }
    }

    /// Returns the lanes whose clocks are to stay as they are.
    #[inline(never)]
    fn review_atol(&mut self, lanes: Mask, steps: &Step<Pack<S>>, errors: &Pack<S>) -> Mask {
        let mut waiting = 0;
        for lane in lanes_in(lanes) {
            let Some(Course { atol, .. }) = &mut self.courses[lane] else {
                continue;
            };
            let [start, end, h] = [&steps.start, &steps.end, &steps.h].map(|pack| pack.get(lane));
            self.too_fine |= Mask::from(atol.controller.is_too_fine(start, h)) << lane;
            let was_raised = atol.is_raised();
            atol.restore(lane, &mut self.state);
            let vectors = [&self.state[..], &self.trial, &self.work[..self.state.len()]];
            let (step, size) = (Step { start, end, h }, self.clocks.size(lane));
            let waits = atol.review(
                (lane, vectors, &mut self.numbers),
                step,
                errors.get(lane),
                size,
            );
            waiting |= Mask::from(waits) << lane;
            if was_raised || atol.is_raised() {
                let values = atol.controller.tolerance.atol.iter().copied();
                write_lane(lane, &mut self.tolerance.atol, values);
            }
            self.raised = self.raised & !(1 << lane) | Mask::from(atol.is_raised()) << lane;
            self.testing = self.testing & !(1 << lane) | Mask::from(atol.is_testing()) << lane;
        }
        waiting
    }

    /// Returns the squared errors.
    #[inline(always)]
    fn attempt(&mut self, summation: Summation, step: &Step<Pack<S>>) -> Pack<S> {
        let Self {
            m,
            forces,
            pair,
            tolerance,
            state,
            trial,
            slopes,
            work,
            ..
        } = self;
        pair.formula.step(
            (*m, summation),
            step,
            state,
            slopes,
            trial,
            #[inline(always)]
            |t, y, rates| forces.differentiate(&t, y, rates),
        );
        pair.judge(
            (*m, tolerance),
            step,
            [state, trial],
            slopes,
            work,
            #[inline(always)]
            |t, y, rates| forces.differentiate(&t, y, rates),
        )
    }

    /// Measures these lanes along their trial.
    #[inline(never)]
    fn measure(&mut self, lanes: Mask, step: &Step<Pack<S>>) {
        let Some(meters) = &mut self.meters else {
            return;
        };
        self.m.0.vectorize(
            #[inline(always)]
            || {
                self.dense_terms.clear();
                self.pair.dense_terms(
                    (self.m, step),
                    &self.state,
                    &mut self.slopes,
                    &mut self.work,
                    #[inline(always)]
                    |t, y, rates| self.forces.differentiate_aside(&t, y, rates),
                    #[inline(always)]
                    |term| self.dense_terms.extend_from_slice(term),
                );
                let at_the_end = self.pair.end_slope() * self.state.len();
                let polynomials = Polynomials::Hermite {
                    states: [&self.state, &self.trial],
                    rates: Some([&self.slopes, &self.slopes[at_the_end..]]),
                    later: &self.dense_terms,
                };
                meters.load([&step.start, &step.end], &polynomials);
                meters.cover(lanes, &step.end);
            },
        );
    }

    /// Moves these lanes to the end of their trial.
    #[inline(always)]
    fn accept(&mut self, lanes: Mask) {
        let n = self.state.len();
        for i in 0..n {
            self.state[i] = self.m.select(lanes, self.trial[i], self.state[i]);
            self.slopes[i] = self.m.select(
                lanes,
                self.slopes[self.pair.end_slope() * n + i],
                self.slopes[i],
            );
        }
    }

    #[inline(never)]
    fn slow_lanes(&mut self) -> Mask {
        let lanes = self.courses.iter_mut().enumerate();
        let busy = lanes.filter_map(|(lane, course)| {
            Some((lane, self.clocks.now(lane), &mut course.as_mut()?.pace))
        });
        slow_lanes(busy, self.tried, Packs::<S>::ALL)
    }

    /// The lanes whose own runs may go over to `radau5`, after an attempt with this step.
    #[inline(never)]
    fn stiff_lanes(&mut self, step: &Step<Pack<S>>) -> Mask {
        let Self {
            m,
            forces,
            pair,
            state,
            slopes,
            work,
            courses,
            ..
        } = self;
        if !courses.iter().flatten().any(|course| course.turns_implicit) {
            return 0;
        }
        let rates = pair.fastest_rate(
            *m,
            [state, &slopes[..state.len()]],
            slopes,
            work,
            |y, out| {
                forces.differentiate(&step.start, y, out);
            },
        );
        let mut stiff = 0;
        for (lane, course) in courses.iter_mut().enumerate() {
            if let Some(course) = course.as_mut().filter(|course| course.turns_implicit) {
                let is_near = (step.h.get(lane) * rates.get(lane)).abs()
                    > NEAR_THE_LIMIT * self.stability_reach;
                course.limited = u32::from(is_near) * (course.limited + 1);
                stiff |= Mask::from(course.limited >= LOOKS_TO_GIVE_UP) << lane;
            }
        }
        stiff
    }
}

impl<S: Simd> LaneStepper for AdaptiveLanes<'_, S> {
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
        let controller = StepController::new(settings, self.error_power, start.len());
        self.forces.admit(lane, equations);
        self.meters
            .iter_mut()
            .for_each(|own| own.admit(lane, member));
        write_lane(lane, &mut self.state, start.iter().copied());
        write_lane(
            lane,
            &mut self.tolerance.atol,
            controller.tolerance.atol.iter().copied(),
        );
        self.tolerance.rtol.set(lane, controller.tolerance.rtol);
        self.bound.set(lane, settings.bound);
        self.clocks.rest(lane, span.start);
        self.busy |= 1 << lane;
        self.fresh |= 1 << lane;
        self.automatic |= Mask::from(controller.automatic.is_some()) << lane;
        self.courses[lane] = Some(Course {
            pace: Pace::new(span, self.tried),
            atol: LaneAtol::new(controller),
            turns_implicit: settings.turns_implicit(),
            limited: 0,
        });
        true
    }

    fn vacate(&mut self, lane: usize) {
        for lanes in [
            &mut self.busy,
            &mut self.automatic,
            &mut self.raised,
            &mut self.testing,
            &mut self.too_fine,
        ] {
            *lanes &= !(1 << lane);
        }
        self.courses[lane] = None;
        self.clocks.rest(lane, self.clocks.now(lane));
    }

    fn advance(&mut self) -> Report {
        let [halted, given_up] = self.m.0.vectorize(
            #[inline(always)]
            || match (self.fresh, self.is_small) {
                (0, true) => self.take_steps(Summation::Fused),
                (0, false) => self.take_steps(Summation::ScaledSum),
                _ => [0, self.begin()],
            },
        );
        let is_at_end = |&lane: &usize| {
            self.courses[lane]
                .as_ref()
                .is_some_and(|course| self.clocks.now(lane) == course.pace.span.end)
        };
        let finished = lanes_in(halted & !given_up)
            .filter(is_at_end)
            .map(|lane| 1 << lane)
            .sum();
        Report {
            finished,
            given_up: given_up | halted & !finished | self.forces.alarms(),
            suspects: Vec::new(),
        }
    }

    fn read(&self, lane: usize) -> Vec<f64> {
        read_lane(lane, &self.state).collect()
    }

    fn readings(&mut self, lane: usize, _end: f64) -> Vec<Reading> {
        self.meters
            .iter()
            .flat_map(|own| own.readings(lane))
            .collect()
    }
}

fn read<S: Simd>(lane: usize, packs: &[Pack<S>], numbers: &mut Vec<f64>) {
    numbers.clear();
    numbers.extend(read_lane(lane, packs));
}
