//! Stepping typed equations so that nothing is stepped over.
//!
//! A step is taken with every branch held, so the method keeps its order. If a guard leaves its
//! branch within it, the step ends there, and the method starts afresh. If it has passed a narrow
//! feature too quickly, or has carried a branch too far past its end, it is taken again, shorter.

use hooke_ode::engine::{Settings, Span, StepRequest, Stepper, StepperState, SystemStepper};
use hooke_ode::{ErrorKind, Stats};

use super::interpreter::Interpreted;
use super::scan::{Allowance, Finding, Path, Scan};
use crate::stepper::ModelStepper;

/// How far a step that is cut may carry a feature: under a fixed step, and with error control.
const PROGRESS: [f64; 2] = [0.5, 3.0];
/// A dip is closed in on down to this share of the step that found it.
const FINEST_DIP: f64 = 1e-7;
/// A pulse takes about 300 cuts. More in a row mean stiffness, and a fixed step is then left as the
/// user chose it.
const MOST_CUTS_IN_A_ROW: u32 = 3000;
/// A step that is taken again for a switch goes this far, so that it still holds the switch.
const PAST_A_SWITCH: f64 = 1.001;
/// A switch that follows the last within this share of a step may be the same one, turning back.
const AT_ONCE: f64 = 1e-6;
/// The branches are held again once so many steps in a row have changed none.
const FIRST_CALM: u64 = 8;
/// Switches pile up if so many take this share of the longest time that as many have taken.
const WINDOW: u64 = 4096;
const PILING_UP: f64 = 1e-3;
const MOST_SWITCHES_AHEAD: f64 = 1e8;
/// Steps that are tried at once. Saving the state for them costs about ten steps of a small system.
const FEWEST_AT_ONCE: u64 = 32;
const MOST_AT_ONCE: u64 = 4096;

pub struct Switched<S> {
    inner: SystemStepper<S>,
    /// The parameters that follow the state.
    set: Vec<usize>,
    is_adaptive: bool,
    direction: f64,
    course: Course,
    scan: Scan,
    /// How many in a row have needed no look. It changes the speed, and not the result.
    calm_steps: u64,
    /// Working space.
    state: Vec<f64>,
}

#[derive(Clone, Copy)]
struct Course {
    /// The last step, up to its switch.
    span: Span,
    must_restart: bool,
    /// The time that a step was cut at, until it is reached.
    stop: Option<f64>,
    /// While steps are being cut, the length of the first.
    first_cut_step: Option<f64>,
    cuts_in_a_row: u32,
    /// A feature may leap just before the step in which it matters.
    had_leapt: bool,
    discarded: u64,
    chatter: Chatter,
}

/// Where both sides push toward a switch, it cannot be located again and again. The branches are
/// then left free, and the method meets the jumps as they come.
#[derive(Clone, Copy, Default)]
struct Chatter {
    switches_at_once: usize,
    /// While the branches are free, the steps still needed without a change.
    calm_left: Option<u64>,
    calm_needed: u64,
    switches: u64,
    window_start: f64,
    longest_window: f64,
}

fn is_at_once(switch: f64, step: Span) -> bool {
    (switch - step.start).abs()
        <= (AT_ONCE * step.length().abs()).max(64.0 * f64::EPSILON * switch.abs())
}

impl Chatter {
    /// Of a switch in a step that would have gone on to `whole.end`.
    fn note_switch(&mut self, t: f64, whole: Span, guards: usize, end: f64) {
        (self.switches_at_once, self.calm_needed) = match is_at_once(t, whole) {
            true => (self.switches_at_once + 1, self.calm_needed),
            false => (0, 0),
        };
        if self.switches_at_once > (4 + 2 * guards).min(100) {
            self.calm_needed = self.calm_needed.saturating_mul(2).max(FIRST_CALM);
            (self.calm_left, self.switches_at_once) = (Some(self.calm_needed), 0);
        }
        if self.switches.is_multiple_of(WINDOW) {
            let window = (t - std::mem::replace(&mut self.window_start, t)).abs();
            let has_far_to_go = (end - t).abs() / window * WINDOW as f64 > MOST_SWITCHES_AHEAD;
            if window < PILING_UP * self.longest_window && has_far_to_go {
                (self.calm_left, self.calm_needed) = (Some(WINDOW), WINDOW);
            }
            self.longest_window = self
                .longest_window
                .max(window * f64::from(self.switches > 0));
        }
        self.switches += 1;
    }

    fn note_free_step(&mut self, has_changed: bool) {
        let left = if has_changed {
            self.calm_needed
        } else {
            self.calm_left.unwrap_or(1) - 1
        };
        self.calm_left = Some(left).filter(|&left| left > 0);
    }
}

impl<S: Interpreted> Switched<S> {
    pub fn new(system: S, set: &[usize], settings: &Settings, t: f64, y: &[f64]) -> Self {
        let state = &y[..y.len() - set.len()];
        let mut stepper = Self {
            inner: SystemStepper::new(system, settings, t, state),
            set: set.to_vec(),
            is_adaptive: settings.method.is_adaptive(),
            direction: settings.direction(),
            course: Course::at(t, 0),
            scan: Scan::default(),
            calm_steps: 0,
            state: state.to_vec(),
        };
        stepper.reset(t, y);
        stepper
    }

    /// Takes the branches that `state` lies on. Returns whether they are others.
    fn choose_branches(&mut self, t: f64) -> bool {
        let own = self.inner.system.interpreter_mut();
        let (first, branches) = (
            own.motion.parameters(),
            own.motion.branches.evaluate(t, &self.state, own.values()),
        );
        let has_changed = own.values()[first..]
            .iter()
            .zip(&branches)
            .any(|(a, b)| a.to_bits() != b.to_bits());
        if has_changed {
            own.change_values(|values| values[first..].copy_from_slice(&branches));
        }
        has_changed
    }

    /// What the last step left to do. It waits until now, since that step's dense output needs its
    /// branches.
    fn prepare(&mut self) {
        let (t, is_free) = (
            self.course.span.end,
            self.inner.system.interpreter().is_free,
        );
        self.inner.read(t, &mut self.state);
        let has_changed = self.choose_branches(t);
        if is_free {
            self.course.chatter.note_free_step(has_changed);
        }
        self.inner.system.interpreter_mut().is_free = self.course.chatter.calm_left.is_some();
        if std::mem::take(&mut self.course.must_restart) {
            self.inner.reset(t, &self.state);
        }
    }

    fn take_inner_step(&mut self, request: StepRequest) -> Result<(), ErrorKind> {
        let earlier = |a: f64, b: f64| if (b - a) * self.direction < 0.0 { b } else { a };
        let end = self
            .course
            .stop
            .map_or(request.end, |stop| earlier(request.end, stop));
        self.take_inner_steps(StepRequest {
            until: earlier(request.until, end),
            end,
            max_steps: 1,
        })
    }

    /// Tries many steps at once. If a feature has leapt in any of them, it takes them all back.
    fn try_calm_steps(&mut self, request: StepRequest) -> bool {
        let saved = self.save();
        let is_calm = self.take_inner_steps(request).is_ok()
            && !self.inner.system.interpreter().has_leapt.get();
        if !is_calm {
            self.restore(&saved);
        }
        is_calm
    }

    fn is_calm(&self) -> bool {
        let course = &self.course;
        !(course.must_restart
            || course.had_leapt
            || course.stop.is_some()
            || course.first_cut_step.is_some())
            && self
                .inner
                .system
                .interpreter()
                .motion
                .staircases()
                .is_empty()
    }

    fn take_inner_steps(&mut self, request: StepRequest) -> Result<(), ErrorKind> {
        let own = self.inner.system.interpreter_mut();
        (own.screens, own.has_overrun) = (true, false.into());
        let outcome = self.inner.advance(request);
        self.inner.system.interpreter_mut().screens = false;
        self.course.span = self.inner.span();
        outcome
    }

    fn look(&mut self, allowance: Option<Allowance>) -> Finding {
        let own = self.inner.system.interpreter();
        if own.is_free || (allowance.is_none() && own.motion.staircases().is_empty()) {
            return Finding::Nothing;
        }
        let (motion, values, span) = (own.motion.clone(), own.values().to_vec(), self.course.span);
        let (dimension, read) = (self.state.len(), &mut |t, out: &mut [f64]| {
            self.inner.read(t, out)
        });
        self.scan.run(
            Path {
                motion: &motion,
                values: &values,
                dimension,
                span,
                read,
            },
            allowance,
        )
    }

    /// None if the last step's features need no look.
    fn allowance(&mut self) -> Option<Allowance> {
        let (course, has_leapt) = (
            &mut self.course,
            self.inner.system.interpreter().has_leapt.take(),
        );
        let is_in_doubt = std::mem::replace(&mut course.had_leapt, has_leapt)
            || has_leapt
            || course.first_cut_step.is_some();
        let is_given_up = !self.is_adaptive && course.cuts_in_a_row > MOST_CUTS_IN_A_ROW;
        if is_given_up && !has_leapt {
            (course.first_cut_step, course.cuts_in_a_row) = (None, 0);
        }
        (is_in_doubt && course.stop.is_none() && !is_given_up).then(|| Allowance {
            progress: PROGRESS[usize::from(self.is_adaptive)],
            is_near: course.first_cut_step.is_some(),
            shortest_for_a_dip: FINEST_DIP
                * course.first_cut_step.unwrap_or(course.span.length().abs()),
        })
    }

    /// Whether the last step says little of the part before its switch. Error control vouches for
    /// all of a step, if the branch had a value all the way.
    fn has_gone_too_far(&self, switch: f64) -> bool {
        let span = self.course.span;
        let is_vouched_for = self.is_adaptive && !self.inner.system.interpreter().has_overrun.get();
        !is_vouched_for && !is_at_once(switch, span) && (switch - span.start) / span.length() < 0.5
    }

    /// Takes the last step again, as far as `stop` at most.
    fn step_again(&mut self, stop: f64, request: StepRequest) -> Result<Finding, ErrorKind> {
        let start = self.course.span.start;
        (self.course.stop, self.course.discarded) = (Some(stop), self.course.discarded + 1);
        self.inner.read(start, &mut self.state);
        self.inner.reset(start, &self.state);
        self.take_inner_step(request)?;
        Ok(self.look(None))
    }

    #[inline]
    fn step(&mut self, request: StepRequest) -> Result<(), ErrorKind> {
        if self.course.must_restart || self.course.chatter.calm_left.is_some() {
            self.prepare();
        }
        self.take_inner_step(request)?;
        let (allowance, whole) = (self.allowance(), self.course.span);
        let mut finding = self.look(allowance);
        if let Finding::Cut(stop) = finding {
            let course = &mut self.course;
            course.first_cut_step.get_or_insert(whole.length().abs());
            course.cuts_in_a_row = course.cuts_in_a_row.saturating_add(1);
            finding = self.step_again(stop, request)?;
        } else if allowance.is_some() {
            (self.course.first_cut_step, self.course.cuts_in_a_row) = (None, 0);
        }
        if let Finding::Switch(t) = finding
            && self.has_gone_too_far(t)
        {
            let start = self.course.span.start;
            finding = self.step_again(start + PAST_A_SWITCH * (t - start), request)?;
        }
        let course = &mut self.course;
        if let Finding::Switch(t) = finding {
            let guards = self.inner.system.interpreter().motion.staircases().len();
            course
                .chatter
                .note_switch(t, course.span, guards, request.end);
            (course.span.end, course.must_restart, course.stop) = (t, true, None);
        } else if course
            .stop
            .take_if(|stop| *stop == course.span.end)
            .is_some()
        {
            // A fixed step counts from here.
            course.must_restart = !self.is_adaptive;
        }
        Ok(())
    }
}

impl Course {
    fn at(t: f64, discarded: u64) -> Self {
        Self {
            span: Span::at(t),
            must_restart: false,
            stop: None,
            first_cut_step: None,
            cuts_in_a_row: 0,
            had_leapt: false,
            discarded,
            chatter: Chatter::default(),
        }
    }
}

type Saved = (StepperState, Course, [Vec<f64>; 2], [bool; 2]);

impl<S: Interpreted> Stepper for Switched<S> {
    fn dimension(&self) -> usize {
        self.state.len() + self.set.len()
    }

    fn reset(&mut self, t: f64, y: &[f64]) {
        let (state, parameters) = y.split_at(self.state.len());
        let own = self.inner.system.interpreter_mut();
        own.change_values(|values| {
            self.set
                .iter()
                .zip(parameters)
                .for_each(|(&place, &value)| values[place] = value)
        });
        own.is_free = false;
        self.state.copy_from_slice(state);
        (self.course, self.calm_steps) = (Course::at(t, self.course.discarded), 0);
        self.choose_branches(t);
        self.inner.reset(t, state);
    }

    fn advance(&mut self, request: StepRequest) -> Result<(), ErrorKind> {
        let mut left = request.max_steps;
        while left > 0 {
            let Span { start, end: now } = self.course.span;
            let distance = (request.until - now) * self.direction;
            if distance <= 0.0 || now == request.end {
                break;
            }
            // Doubling keeps the steps that are taken back fewer than those that are kept.
            let max_steps = left.min(self.calm_steps);
            let is_worth_trying = max_steps >= FEWEST_AT_ONCE
                && distance > FEWEST_AT_ONCE as f64 * (now - start).abs();
            let taken = if !is_worth_trying {
                self.step(request)?;
                1
            } else if self.try_calm_steps(StepRequest {
                max_steps,
                ..request
            }) {
                max_steps
            } else {
                0
            };
            let is_calm = taken > 0 && self.is_calm();
            self.calm_steps = if is_calm {
                (self.calm_steps + taken).min(MOST_AT_ONCE)
            } else {
                0
            };
            left -= taken;
        }
        Ok(())
    }

    fn span(&self) -> Span {
        self.course.span
    }

    fn read(&mut self, t: f64, out: &mut [f64]) {
        let (state, parameters) = out.split_at_mut(self.state.len());
        self.inner.read(t, state);
        let values = self.inner.system.interpreter().values();
        parameters
            .iter_mut()
            .zip(&self.set)
            .for_each(|(out, &place)| *out = values[place]);
    }

    fn stats(&self) -> Stats {
        let mut stats = self.inner.stats();
        stats.steps -= self.course.discarded;
        stats.rejected += self.course.discarded;
        stats
    }

    fn save(&self) -> StepperState {
        let own = self.inner.system.interpreter();
        let (numbers, flags) = (
            [own.values().to_vec(), own.features()],
            [own.is_free, own.has_leapt.get()],
        );
        let saved: Saved = (self.inner.save(), self.course, numbers, flags);
        StepperState::new(saved)
    }

    fn restore(&mut self, saved: &StepperState) {
        let (inner, course, [values, features], [is_free, has_leapt]) = saved.get::<Saved>();
        let own = self.inner.system.interpreter_mut();
        own.change_values(|own| own.copy_from_slice(values));
        own.restore_features(features);
        own.has_leapt.set(*has_leapt);
        (own.is_free, self.course, self.calm_steps) = (*is_free, *course, 0);
        self.inner.restore(inner);
    }
}

impl<S: Interpreted> ModelStepper for Switched<S> {}
