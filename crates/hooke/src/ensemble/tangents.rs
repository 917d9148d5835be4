//! The exponents and multipliers of members that have run in lanes, from their tangent equations in
//! lanes.

use hooke_models::TangentEquations;
use hooke_models::lanes::{LaneStepper, lane_stepper};
use hooke_ode::engine::Span;
use hooke_simd::{Level, lanes_in};

use super::worker::Ended;
use crate::analysis::{Growth, LateMeasures, Seeds, with_tangents};
use crate::{Observer, Scene, Simulation};

#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    Exponent,
    Multiplier,
}

enum Offsets {
    /// They are brought back after each of many intervals.
    Growing(Box<Growth>),
    /// The whole run is their one interval.
    Seeded(Seeds),
}

/// A member in a lane.
struct Course<'m> {
    ended: &'m mut Ended,
    /// With its tangent equations.
    scene: Scene,
    offsets: Offsets,
    /// The end of the interval that it is in.
    target: f64,
}

struct Scheduler<'a, 'm> {
    wanted: Wanted,
    stepper: Box<dyn LaneStepper + 'a>,
    equations: &'a TangentEquations,
    courses: Vec<Option<Course<'m>>>,
    waiting: &'a mut std::slice::IterMut<'m, Ended>,
    observer: &'a dyn Observer,
}

/// Fills them in for members that shared lanes, unless it is cancelled.
pub fn fill_in(level: Level, members: &mut [Ended], observer: &dyn Observer) {
    let Some(scene) = members.first().map(|first| first.prepared.scene.clone()) else {
        return;
    };
    if scene.measuring.has_exponent() {
        let equations = TangentEquations::new(&*scene.model, 1);
        follow(level, (Wanted::Exponent, equations), members, observer);
    }
    if scene.measuring.has_multiplier() {
        follow(
            level,
            (Wanted::Multiplier, Seeds::equations(&scene)),
            members,
            observer,
        );
    }
}

fn follow(
    level: Level,
    (wanted, equations): (Wanted, Option<TangentEquations>),
    members: &mut [Ended],
    observer: &dyn Observer,
) {
    let first = &members[0].prepared;
    let pattern =
        (equations.as_ref()).and_then(|own| with_tangents(&first.scene, &first.start, own));
    let mut waiting = members.iter_mut();
    if let Some((pattern, equations)) = pattern.as_ref().zip(equations.as_ref())
        && let start = pattern.model.start()
        && let Some(member) = pattern.as_member(&start)
        && let Some(stepper) = lane_stepper(level, &member)
    {
        let mut scheduler = Scheduler {
            wanted,
            courses: (0..stepper.lanes()).map(|_| None).collect(),
            stepper,
            equations,
            waiting: &mut waiting,
            observer,
        };
        (0..scheduler.courses.len()).for_each(|lane| scheduler.fill(lane));
        while scheduler.courses.iter().any(Option::is_some) && !observer.is_cancelled() {
            scheduler.advance();
        }
    }
    waiting.for_each(|ended| follow_singly(wanted, ended, observer));
}

fn follow_singly(wanted: Wanted, ended: &mut Ended, observer: &dyn Observer) {
    if observer.is_cancelled() {
        return;
    }
    let start = Simulation::starting_from(&ended.prepared.scene, ended.prepared.start.clone());
    let both = [Wanted::Exponent, Wanted::Multiplier].map(|own| own == wanted);
    let mut late = LateMeasures::new(&start, both);
    while !late.advance(&start, 4096, &mut ended.measured) && !observer.is_cancelled() {}
}

impl<'m> Scheduler<'_, 'm> {
    fn fill(&mut self, lane: usize) {
        while self.courses[lane].is_none()
            && let Some(ended) = self.waiting.next()
        {
            let (own, start) = (&ended.prepared.scene, &ended.prepared.start);
            let Some(scene) = with_tangents(own, start, self.equations) else {
                follow_singly(self.wanted, ended, self.observer);
                continue;
            };
            let offsets = match self.wanted {
                Wanted::Exponent => Offsets::Growing(Growth::of_measure(own, start).into()),
                Wanted::Multiplier => Offsets::Seeded(Seeds::new(own, start)),
            };
            let course = Course {
                target: own.start_time(),
                ended,
                scene,
                offsets,
            };
            self.go_on(lane, course);
        }
    }

    /// Starts its next interval in a vacant lane, if it has one.
    fn go_on(&mut self, lane: usize, course: Course<'m>) {
        let (start, last) = (course.target, course.scene.end_time());
        let (end, state) = match &course.offsets {
            Offsets::Seeded(seeds) => (last, seeds.joined_state()),
            Offsets::Growing(growth) => match growth.target(last) {
                Some(end) => (end, growth.joined_state()),
                None => {
                    let Ended {
                        prepared, measured, ..
                    } = course.ended;
                    let exponent = |after| growth.exponent_after(after);
                    return prepared.scene.measuring.fill_exponents(measured, exponent);
                }
            },
        };
        let mut member = course.scene.as_member(&state);
        member
            .iter_mut()
            .for_each(|own| own.span = Span { start, end });
        if member.is_some_and(|member| self.stepper.admit(lane, &member)) {
            self.courses[lane] = Some(Course {
                target: end,
                ..course
            });
        } else {
            follow_singly(self.wanted, course.ended, self.observer);
        }
    }

    fn end_interval(&mut self, lane: usize, mut course: Course<'m>, state: &[f64]) {
        match &mut course.offsets {
            Offsets::Growing(growth) => {
                growth.end_joined_interval(course.target, state);
                self.go_on(lane, course);
            }
            Offsets::Seeded(seeds) => {
                let Ended {
                    prepared, measured, ..
                } = course.ended;
                let modulus = seeds.monodromy(state).largest_modulus();
                prepared.scene.measuring.fill_multiplier(measured, modulus);
            }
        }
    }

    fn advance(&mut self) {
        let report = self.stepper.advance();
        for lane in lanes_in(report.given_up | report.finished) {
            let (state, course) = (self.stepper.read(lane), self.courses[lane].take());
            self.stepper.vacate(lane);
            match course {
                Some(course) if report.given_up >> lane & 1 == 0 => {
                    self.end_interval(lane, course, &state);
                }
                Some(course) => follow_singly(self.wanted, course.ended, self.observer),
                None => {}
            }
            self.fill(lane);
        }
    }
}
