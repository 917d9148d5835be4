//! Stepping typed equations so that nothing is stepped over.
//!
//! A step is taken with every branch held, so the method keeps its order. If a guard leaves its
//! branch within it, the step ends there, and the method starts afresh. If it has passed a narrow
//! feature too quickly, or has carried a branch too far past its end, it is taken again, shorter.

use hooke_ode::engine::{
    Interpolant, Settings, Span, StepRequest, Stepper, StepperState, SystemStepper,
};
use hooke_ode::{ErrorKind, Stats};
use serde::{Deserialize, Serialize};

use super::chatter::{Chatter, is_at_once};
use super::dynamics::{Dynamics, Regime, TypedSystem};
use super::interpreter::Interpreter;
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
/// Bounces that die away slowly take a few thousand changes at once.
const MOST_CHANGES_AT_ONCE: u32 = 50_000;
const PILES_UP: ErrorKind = ErrorKind::Invalid(
    "the contacts change ever faster, so that time cannot pass; lower a restitution, or give a \
     contact as a stiff spring",
);
const RESTS_ON_A_JUMP: ErrorKind = ErrorKind::Invalid(
    "the motion has come to rest against a jump in its energy; give that wall in model.contacts, \
     which a lagrangian has",
);
/// Steps that are tried at once. Saving the state for them costs about ten steps of a small system.
const FEWEST_AT_ONCE: u64 = 32;
const MOST_AT_ONCE: u64 = 4096;

pub struct Switched<S> {
    inner: SystemStepper<S>,
    /// The parameters that follow the state. The multipliers follow them.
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

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Course {
    /// The last step, up to its switch.
    span: Span,
    must_restart: bool,
    /// If it has ended at a switch: all of it, and the end that it was bound for.
    switched: Option<(Span, f64)>,
    changes_at_once: u32,
    /// Why the motion cannot go on from its state.
    failure: Option<ErrorKind>,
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

impl<S: TypedSystem> Switched<S> {
    pub fn new(system: S, set: &[usize], settings: &Settings, t: f64, y: &[f64]) -> Self {
        let state = &y[..system.dynamics().motion().dimension()];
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

    pub fn dynamics(&self) -> &Dynamics {
        self.inner.system.dynamics()
    }

    fn interpreter(&mut self) -> &mut Interpreter {
        &mut self.inner.system.dynamics_mut().interpreter
    }

    /// What the last step left to do. It waits until now, since that step's dense output needs its
    /// branches.
    fn prepare(&mut self) -> Result<(), ErrorKind> {
        let (t, course, y) = (self.course.span.end, &mut self.course, &mut self.state);
        self.inner.read(t, y);
        let dynamics = self.inner.system.dynamics_mut();
        if let Some((whole, end)) = course.switched.take() {
            let (fired, guards) = (dynamics.fired(t, y), dynamics.motion().staircases().len());
            course.changes_at_once = u32::from(is_at_once(t, whole)) * (course.changes_at_once + 1);
            if course.changes_at_once > MOST_CHANGES_AT_ONCE {
                return Err(PILES_UP);
            } else if !fired.is_empty() || dynamics.solver.is_none() {
                course.chatter.note_switch(t, whole, guards, end);
            }
            if !dynamics.pass_switch((t, y), &fired, whole.length().abs())? {
                course.chatter.set_free();
            }
        } else if course.chatter.is_free() {
            course
                .chatter
                .note_free_step(dynamics.choose_branches(t, y));
        }
        if course.chatter.is_free() != dynamics.interpreter.is_free {
            if dynamics.motion().extras().jumps.is_some() && dynamics.is_at_a_jump(t, y) {
                return Err(RESTS_ON_A_JUMP);
            }
            (dynamics.interpreter.is_free, course.must_restart) = (course.chatter.is_free(), true);
            dynamics.begin(t, y)?;
        }
        if std::mem::take(&mut course.must_restart) {
            self.inner.reset(t, y);
        }
        Ok(())
    }

    /// The step ends just past its switch, where the energy has jumped and the impulse is yet to
    /// come.
    fn read_before_switch(&mut self, state: &mut [f64]) {
        let Span { start, end } = self.course.span;
        let mut back = f64::EPSILON * end.abs().max((end - start).abs());
        while back < (end - start).abs()
            && !self
                .dynamics()
                .fired(end - self.direction * back, state)
                .is_empty()
        {
            back *= 4.0;
            self.inner
                .read(end - self.direction * back.min((end - start).abs()), state);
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
            && !self.inner.system.dynamics().interpreter.has_leapt.get();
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
            && self.dynamics().motion().guards() == 0
            && !self.dynamics().regime.active.is_redundant.contains(&true)
    }

    fn take_inner_steps(&mut self, request: StepRequest) -> Result<(), ErrorKind> {
        let own = self.interpreter();
        (own.screens, own.has_overrun) = (true, false.into());
        let outcome = self.inner.advance(request);
        self.interpreter().screens = false;
        self.course.span = self.inner.span();
        outcome
    }

    fn look(&mut self, allowance: Option<Allowance>) -> Finding {
        let Dynamics {
            interpreter,
            regime,
            ..
        } = self.dynamics();
        let allowance = allowance.filter(|_| !interpreter.is_free);
        if allowance.is_none() && regime.bands.is_empty() {
            return Finding::Nothing;
        }
        let (motion, values, bands) = (
            interpreter.motion.clone(),
            interpreter.values().to_vec(),
            regime.bands.clone(),
        );
        let (has_margins, dimension, span) =
            (regime.has_margins(), self.state.len(), self.course.span);
        let sample = &mut |t, state: &mut [f64], margins: &mut Vec<f64>| {
            self.inner.read(t, state);
            if has_margins {
                self.inner.system.dynamics().margins(t, state, margins);
            }
        };
        self.scan.run(
            Path {
                motion: &motion,
                values: &values,
                bands: &bands,
                has_margins,
                dimension,
                span,
                sample,
            },
            allowance,
        )
    }

    /// None if the last step's features need no look.
    fn allowance(&mut self) -> Option<Allowance> {
        let (course, has_leapt) = (
            &mut self.course,
            self.inner.system.dynamics().interpreter.has_leapt.take(),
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
        let is_vouched_for =
            self.is_adaptive && !self.inner.system.dynamics().interpreter.has_overrun.get();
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
        if self.course.failure.is_none()
            && (self.course.must_restart || self.course.chatter.is_free())
        {
            self.course.failure = self.prepare().err();
        }
        self.course.failure.map_or(Ok(()), Err)?;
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
            course.switched = Some((course.span, request.end));
            (course.span.end, course.must_restart, course.stop) = (t, true, None);
        } else if course
            .stop
            .take_if(|stop| *stop == course.span.end)
            .is_some()
        {
            // A fixed step counts from here.
            course.must_restart = !self.is_adaptive;
        }
        if self.course.switched.is_none() && self.dynamics().follows_sizes() {
            self.review(request.end);
        }
        Ok(())
    }

    /// After a step without a switch. A row may be redundant only for a moment, as where a linkage
    /// lies flat.
    fn review(&mut self, end: f64) {
        let (course, t) = (&mut self.course, self.inner.span().end);
        self.inner.read(t, &mut self.state);
        let dynamics = self.inner.system.dynamics_mut();
        dynamics.note_sizes(&self.state);
        course.changes_at_once = 0;
        if dynamics.regime.active.is_redundant.contains(&true) {
            let before = dynamics.regime.active.clone();
            if dynamics.find_redundant(t, &self.state) {
                (course.switched, course.must_restart) = (Some((course.span, end)), true);
            }
            dynamics.regime.active = before;
        }
    }
}

impl Course {
    fn at(t: f64, discarded: u64) -> Self {
        Self {
            span: Span::at(t),
            must_restart: false,
            switched: None,
            changes_at_once: 0,
            failure: None,
            stop: None,
            first_cut_step: None,
            cuts_in_a_row: 0,
            had_leapt: false,
            discarded,
            chatter: Chatter::default(),
        }
    }
}

type Saved = (
    StepperState,
    Course,
    [Vec<f64>; 2],
    [bool; 2],
    (Regime, Vec<Vec<f64>>),
);

impl<S: TypedSystem> Stepper for Switched<S> {
    fn dimension(&self) -> usize {
        self.state.len() + self.set.len() + self.dynamics().motion().rows()
    }

    fn reset(&mut self, t: f64, y: &[f64]) {
        let (state, parameters) = y.split_at(self.state.len());
        let own = &mut self.inner.system.dynamics_mut().interpreter;
        own.change_values(|values| {
            self.set
                .iter()
                .zip(parameters)
                .for_each(|(&place, &value)| values[place] = value)
        });
        own.is_free = false;
        self.state.copy_from_slice(state);
        (self.course, self.calm_steps) = (Course::at(t, self.course.discarded), 0);
        self.course.failure = self
            .inner
            .system
            .dynamics_mut()
            .begin(t, &mut self.state)
            .err();
        if self.course.failure.is_some() {
            self.state.copy_from_slice(state);
        }
        self.inner.reset(t, &self.state);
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
        let (state, rest) = out.split_at_mut(self.state.len());
        let (parameters, multipliers) = rest.split_at_mut(self.set.len());
        self.inner.read(t, state);
        if self.course.switched.is_some()
            && t == self.course.span.end
            && self.dynamics().motion().extras().jumps.is_some()
        {
            self.read_before_switch(state);
        }
        let dynamics = self.dynamics();
        if t != self.inner.span().end {
            // The next step's end reports a failure.
            _ = dynamics.project(t, state);
        }
        parameters
            .iter_mut()
            .zip(&self.set)
            .for_each(|(out, &place)| *out = dynamics.interpreter.values()[place]);
        if !multipliers.is_empty() {
            let response = dynamics.respond(t, state).response;
            multipliers.copy_from_slice(&response[state.len() / 2..][..multipliers.len()]);
        }
    }

    fn stats(&self) -> Stats {
        let mut stats = self.inner.stats();
        stats.steps -= self.course.discarded;
        stats.rejected += self.course.discarded;
        stats
    }

    fn save(&self) -> StepperState {
        let own = &self.dynamics().interpreter;
        let (numbers, flags) = (
            [own.values().to_vec(), own.features()],
            [own.is_free, own.has_leapt.get()],
        );
        let saved: Saved = (
            self.inner.save(),
            self.course,
            numbers,
            flags,
            (
                self.dynamics().regime.clone(),
                self.dynamics().upper_sides(),
            ),
        );
        StepperState::new(saved)
    }

    fn restore(&mut self, saved: &StepperState) {
        let (inner, course, [values, features], [is_free, has_leapt], (regime, upper_sides)) =
            &saved.get::<Saved>();
        let own = &mut self.inner.system.dynamics_mut().interpreter;
        own.change_values(|own| own.copy_from_slice(values));
        own.restore_features(features);
        own.has_leapt.set(*has_leapt);
        (own.is_free, self.course, self.calm_steps) = (*is_free, *course, 0);
        let dynamics = self.inner.system.dynamics_mut();
        dynamics.regime.clone_from(regime);
        dynamics.set_upper_sides(upper_sides.clone());
        self.inner.restore(inner);
    }
}

impl<S: TypedSystem> ModelStepper for Switched<S> {
    fn polynomial(&mut self) -> Option<&Interpolant> {
        let is_bare = self.dynamics().is_plain() && self.set.is_empty();
        is_bare.then(|| self.inner.interpolant())
    }
}
