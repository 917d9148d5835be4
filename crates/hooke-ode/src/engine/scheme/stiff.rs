//! An explicit method that leaves the steps to an implicit one for as long as that is the quicker.
//!
//! It does so once its monitor has found it stiff. The implicit method then earns the explicit
//! steps that it spares, and pays for its own.

use serde::{Deserialize, Serialize};

use super::adaptive::Adaptive;
use super::bdf::Bdf;
use super::monitor::STEPS_BETWEEN_INSPECTIONS;
use super::radau::Radau;
use super::{Scheme, States};
use crate::engine::{Interpolant, Settings, StepRequest, StepperState};
use crate::{ErrorKind, System};

/// In its own steps: what the implicit method starts with, and how long it goes on before the
/// explicit one is tried again, in case the stiffness has passed.
const FIRST_CREDIT: f64 = 200.0;
const LONGEST_TURN: u64 = 2000;
/// The explicit steps before the next turn, after one that did not pay. They double each time.
const FIRST_PATIENCE: u64 = 2000;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Course {
    /// None while the explicit method has the turn.
    credit: Option<f64>,
    /// The explicit method's mean step when it was stiff.
    explicit_step: f64,
    /// The time covered and the steps taken since the last review.
    covered: f64,
    steps: u64,
    patience: u64,
    /// The count of steps before which the explicit method keeps its turn, or at which the implicit
    /// one ends its own.
    next_turn: u64,
}

enum Implicit {
    Radau(Box<Adaptive<Radau>>),
    Bdf(Box<Adaptive<Bdf>>),
}

pub(super) struct StiffFallback<E> {
    explicit: E,
    implicit: Option<Implicit>,
    settings: Settings,
    dimension: usize,
    is_second_order: bool,
    course: Course,
}

impl<E> StiffFallback<E> {
    pub fn new(explicit: E, system: &dyn System, settings: &Settings, dimension: usize) -> Self {
        Self {
            explicit,
            implicit: None,
            settings: Settings {
                first_step: None,
                ..settings.clone()
            },
            dimension,
            is_second_order: system.as_second_order().is_some(),
            course: Course::default(),
        }
    }

    fn active<S: System>(&mut self) -> &mut dyn Scheme<S>
    where
        E: Scheme<S>,
    {
        if self.course.credit.is_none() {
            return &mut self.explicit;
        }
        let (settings, is_second_order, n) = (&self.settings, self.is_second_order, self.dimension);
        let new = || match settings.turns_to_bdf {
            true => Implicit::Bdf(Adaptive::new(Bdf::new(is_second_order, n), settings, n).into()),
            false => {
                Implicit::Radau(Adaptive::new(Radau::new(is_second_order, n), settings, n).into())
            }
        };
        match self.implicit.get_or_insert_with(new) {
            Implicit::Radau(own) => &mut **own,
            Implicit::Bdf(own) => &mut **own,
        }
    }

    /// Of an implicit step, in explicit ones. It was measured as 2 to 4 on small systems, and grows
    /// with the fill of the factors.
    fn cost(&self) -> f64 {
        (3.0 + self.dimension as f64 / 50.0).min(10.0)
    }

    /// Returns whether the other method is to go on.
    fn review(&mut self, states: &States) -> bool {
        let (cost, course) = (self.cost(), &mut self.course);
        let (covered, steps) = (
            std::mem::take(&mut course.covered),
            std::mem::take(&mut course.steps) as f64,
        );
        let Some(credit) = course.credit else {
            if states.is_stiff && states.stats.steps >= course.next_turn {
                (course.credit, course.explicit_step) = (Some(FIRST_CREDIT), covered / steps);
                course.next_turn = states.stats.steps + LONGEST_TURN;
            }
            return course.credit.is_some();
        };
        let credit = credit + covered / (cost * course.explicit_step) - steps;
        if credit < 0.0 {
            course.patience = (2 * course.patience).max(FIRST_PATIENCE);
            course.next_turn = states.stats.steps + course.patience;
        } else if states.stats.steps >= course.next_turn {
            course.patience = 0;
        }
        course.credit = (credit >= 0.0 && states.stats.steps < course.next_turn).then_some(credit);
        course.credit.is_none()
    }
}

impl<S: System, E: Scheme<S>> Scheme<S> for StiffFallback<E> {
    fn reset(&mut self, system: &S, t: f64) {
        self.active().reset(system, t);
    }

    fn advance(
        &mut self,
        system: &S,
        states: &mut States,
        request: StepRequest,
    ) -> Result<(), ErrorKind> {
        let mut left = request.max_steps;
        while left > 0 && (request.until - states.span.end) * self.settings.direction() > 0.0 {
            if self.course.steps == STEPS_BETWEEN_INSPECTIONS && self.review(states) {
                states.hand_over(system, self.active());
            }
            let max_steps = left.min(STEPS_BETWEEN_INSPECTIONS - self.course.steps);
            let before = states.stats.steps;
            states.covered = self.course.covered;
            let outcome = self.active().advance(
                system,
                states,
                StepRequest {
                    max_steps,
                    ..request
                },
            );
            let taken = states.stats.steps - before;
            self.course.covered = states.covered;
            self.course.steps = (self.course.steps + taken).min(STEPS_BETWEEN_INSPECTIONS);
            states.stats.delegated += self.course.credit.map_or(0, |_| taken);
            outcome?;
            left -= max_steps;
        }
        Ok(())
    }

    fn refine(&mut self, system: &S, states: &States, chord: &mut Interpolant) {
        self.active().refine(system, states, chord);
    }

    fn save(&self) -> StepperState {
        let implicit = self.implicit.as_ref().map(|own| match own {
            Implicit::Radau(own) => Scheme::<S>::save(&**own),
            Implicit::Bdf(own) => Scheme::<S>::save(&**own),
        });
        StepperState::new((self.course, self.explicit.save(), implicit))
    }

    fn restore(&mut self, saved: &StepperState) {
        let (course, explicit, implicit) =
            saved.get::<(Course, StepperState, Option<StepperState>)>();
        self.explicit.restore(&explicit);
        match implicit {
            Some(implicit) => {
                self.course.credit = Some(0.0);
                self.active::<S>().restore(&implicit);
            }
            None => self.implicit = None,
        }
        self.course = course;
    }
}
