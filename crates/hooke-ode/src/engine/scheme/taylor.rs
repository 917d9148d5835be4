//! The Taylor method on one system. Where the system has no series, `dop853` takes the steps.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::adaptive::Adaptive;
use super::embedded::Embedded;
use super::monitor::Monitor;
use super::{Scheme, States};
use crate::engine::expansion::{Expandable, Inputs, Kernel, Outputs};
use crate::engine::{Interpolant, Settings, StepRequest, StepperState};
use crate::formula::tables::DOP853;
use crate::formula::taylor::{self, MOST_NEW_UNITS, Plan, Planner};
use crate::{ErrorKind, System};

const MOST_REJECTIONS: u32 = 2;
/// The steps that the pair takes in a turn. They double while the series serves for fewer than the
/// least.
const SHORTEST_TURN: u32 = 8;
const LONGEST_TURN: u32 = 1024;

/// A kernel's memory, with the series that it holds.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Expanded {
    memory: Vec<f64>,
    outputs: Outputs,
    unit: f64,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Course {
    has_begun: bool,
    /// It is not saved, and is fetched again.
    #[serde(skip)]
    kernel: Option<Arc<dyn Kernel>>,
    /// At the start of the last step, and at its end.
    last: Expanded,
    next: Expanded,
    /// What is left of the pair's turn, and whether it took the last step.
    left_to_pair: u32,
    was_pair: bool,
    turn: u32,
    steps_since_turn: u32,
    monitor: Monitor,
}

pub(super) struct Taylor {
    settings: Settings,
    order: usize,
    planner: Planner,
    inputs: Inputs,
    course: Course,
    pair: Option<Adaptive<Embedded>>,
}

impl Taylor {
    pub fn new(settings: &Settings, dimension: usize) -> Self {
        let order = settings.taylor_order();
        Self {
            settings: settings.clone(),
            order,
            planner: Planner::new(order, dimension),
            inputs: Inputs::new(settings, dimension),
            course: Course::default(),
            pair: None,
        }
    }

    fn pair(&mut self) -> &mut Adaptive<Embedded> {
        let n = self.inputs.dimension();
        self.pair
            .get_or_insert_with(|| Adaptive::new(Embedded::new(&DOP853, n), &self.settings, n))
    }

    /// Puts the series of a step's end in the place of the last.
    #[inline(always)]
    fn expand(&mut self, plan: Plan, states: &mut States) -> Option<()> {
        let Course {
            kernel, last, next, ..
        } = &mut self.course;
        self.inputs.set(plan);
        kernel.as_ref()?.step(
            plan.share,
            [&next.memory, &self.inputs],
            [&mut last.memory, &mut last.outputs],
        );
        last.unit = plan.unit;
        states.stats.evaluations += self.order as u64;
        Some(())
    }

    fn turn_to_next(&mut self) {
        std::mem::swap(&mut self.course.last, &mut self.course.next);
    }

    /// Finds the series of the present state, as the end of a step of no length.
    #[inline(never)]
    fn begin(&mut self, system: &dyn Expandable, states: &mut States, unit: f64) -> Option<()> {
        let Course {
            has_begun,
            kernel,
            last,
            next,
            ..
        } = &mut self.course;
        *kernel = Some(system.kernel(self.order, &mut next.memory)?);
        *has_begun = true;
        last.memory.clone_from(&next.memory);
        (last.outputs, next.outputs) = [(); 2].map(|()| Outputs::new(states.current.len())).into();
        for (terms, &y) in next.memory.chunks_mut(self.order + 1).zip(&states.current) {
            terms[0] = y;
        }
        self.expand(Plan::staying(states.span.end, unit), states)?;
        self.turn_to_next();
        Some(())
    }

    /// Puts the end of a step in the trial state, and returns its time. None if no series serves.
    #[inline(always)]
    fn try_series(
        &mut self,
        system: &dyn Expandable,
        states: &mut States,
        end: f64,
    ) -> Option<f64> {
        let now = states.span.end;
        if !self.course.has_begun {
            self.begin(
                system,
                states,
                taylor::first_unit(now, self.settings.direction()),
            )?;
        } else if self.course.kernel.is_none() {
            self.course.kernel = Some(system.kernel(self.order, &mut Vec::new())?);
        }
        let limits = [end, self.settings.max_step];
        for _ in 0..=MOST_NEW_UNITS {
            let Expanded { outputs, unit, .. } = &self.course.next;
            let plan = self
                .planner
                .plan([now, *unit], outputs.errors().last_terms, limits);
            if plan.is_too_fine() {
                break;
            } else if plan.stop != now {
                return self.try_step(system, states, plan, end);
            }
            self.begin(system, states, plan.unit)?;
        }
        None
    }

    #[inline(always)]
    fn try_step(
        &mut self,
        system: &dyn Expandable,
        states: &mut States,
        mut plan: Plan,
        end: f64,
    ) -> Option<f64> {
        let (now, unit) = (states.span.end, self.course.next.unit);
        for _ in 0..MOST_REJECTIONS {
            self.expand(plan, states)?;
            let Expanded {
                memory, outputs, ..
            } = &self.course.last;
            let defect = outputs.errors().defect;
            if defect <= self.planner.most_defect() {
                if outputs.may_have_leapt() {
                    system.note_leap();
                }
                for (i, y) in states.trial.iter_mut().enumerate() {
                    *y = memory[i * (self.order + 1)];
                }
                return Some(plan.stop);
            }
            states.stats.rejected += 1;
            plan = Plan::new(
                [now, unit],
                (plan.stop - now).abs() * self.planner.cut(defect)?,
                end,
            );
            if plan.is_too_fine() {
                break;
            }
        }
        None
    }

    #[inline(never)]
    fn step_with_pair<S: System>(
        &mut self,
        system: &S,
        states: &mut States,
        request: StepRequest,
    ) -> Result<(), ErrorKind> {
        let course = &mut self.course;
        if course.left_to_pair == 0 {
            course.turn = match std::mem::take(&mut course.steps_since_turn) < SHORTEST_TURN {
                true => (2 * course.turn).clamp(SHORTEST_TURN, LONGEST_TURN),
                false => SHORTEST_TURN,
            };
            (course.left_to_pair, course.has_begun) = (course.turn, false);
        }
        course.left_to_pair -= 1;
        if !std::mem::replace(&mut course.was_pair, true) {
            states.hand_over(system, self.pair());
        }
        self.pair().advance(
            system,
            states,
            StepRequest {
                max_steps: 1,
                ..request
            },
        )?;
        states.stats.delegated += 1;
        Ok(())
    }

    fn is_at_stability_limit(&self) -> bool {
        let Expanded {
            memory, outputs, ..
        } = &self.course.next;
        let components = memory.chunks(self.order + 1).zip(outputs.weights());
        let numbers =
            components.map(|(terms, &weight)| [terms[self.order], terms[self.order - 2], weight]);
        taylor::is_at_stability_limit(self.order, numbers)
    }
}

impl<S: System> Scheme<S> for Taylor {
    fn reset(&mut self, _system: &S, _t: f64) {
        let course = &mut self.course;
        (
            course.has_begun,
            course.left_to_pair,
            course.was_pair,
            course.turn,
        ) = (false, 0, false, 0);
        course.monitor.restart();
    }

    fn advance(
        &mut self,
        system: &S,
        states: &mut States,
        request: StepRequest,
    ) -> Result<(), ErrorKind> {
        let (expandable, direction) = (system.as_expandable(), self.settings.direction());
        for _ in 0..request.max_steps {
            if (request.until - states.span.end) * direction <= 0.0 {
                break;
            }
            let stop = match expandable {
                Some(own) if self.course.left_to_pair == 0 => {
                    self.try_series(own, states, request.end)
                }
                _ => None,
            };
            let Some(stop) = stop else {
                self.step_with_pair(system, states, request)?;
                continue;
            };
            states.accept(system, stop)?;
            self.turn_to_next();
            self.course.was_pair = false;
            self.course.steps_since_turn = self.course.steps_since_turn.saturating_add(1);
            if self.course.monitor.note_step(states).is_some() {
                let is_limited = self.is_at_stability_limit();
                self.course
                    .monitor
                    .inspect(states, is_limited, request.end)?;
            }
        }
        Ok(())
    }

    fn refine(&mut self, system: &S, states: &States, chord: &mut Interpolant) {
        if self.course.was_pair {
            return self.pair().refine(system, states, chord);
        }
        let (Expanded { memory, unit, .. }, stride) = (&self.course.last, self.order + 1);
        chord.set_powers(*unit, self.order, |component, k| {
            memory[component * stride + k]
        });
    }

    fn save(&self) -> StepperState {
        StepperState::new((&self.course, self.pair.as_ref().map(Scheme::<S>::save)))
    }

    fn restore(&mut self, saved: &StepperState) {
        let (course, pair) = saved.get::<(Course, Option<StepperState>)>();
        self.course = course;
        match pair {
            Some(pair) => Scheme::<S>::restore(self.pair(), &pair),
            None => self.pair = None,
        }
    }
}
