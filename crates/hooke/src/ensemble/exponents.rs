//! The Lyapunov exponents of members that have run in lanes, from their tangent equations in lanes.

use hooke_models::TangentEquations;
use hooke_models::lanes::{LaneStepper, lane_stepper};
use hooke_ode::engine::Span;
use hooke_simd::{Level, lanes_in};

use super::worker::{Ended, Worker};
use crate::analysis::{Growth, Lyapunov, with_tangents};
use crate::{Scene, Simulation};

/// A member in a lane.
struct Course {
    ended: Ended,
    /// With its tangent equations.
    scene: Scene,
    growth: Growth,
    /// The end of the interval that it is in.
    target: f64,
}

struct Scheduler<'a, 'w> {
    stepper: Box<dyn LaneStepper + 'a>,
    equations: &'a TangentEquations,
    courses: Vec<Option<Course>>,
    waiting: &'a mut std::vec::IntoIter<Ended>,
    worker: &'a mut Worker<'w>,
}

/// Delivers the members, which shared lanes, each with its exponent.
pub fn run(level: Level, members: Vec<Ended>, worker: &mut Worker) {
    let pattern = members.first().and_then(|first| {
        let (scene, start) = (&first.prepared.scene, &first.prepared.start);
        let equations = TangentEquations::new(&*scene.model, 1)?;
        Some((with_tangents(scene, start, &equations)?, equations))
    });
    let mut waiting = members.into_iter();
    if let Some((pattern, equations)) = &pattern
        && let start = pattern.model.start()
        && let Some(member) = pattern.as_member(&start)
        && let Some(stepper) = lane_stepper(level, &member)
    {
        let mut scheduler = Scheduler {
            courses: (0..stepper.lanes()).map(|_| None).collect(),
            stepper,
            equations,
            waiting: &mut waiting,
            worker,
        };
        (0..scheduler.courses.len()).for_each(|lane| scheduler.fill(lane));
        while scheduler.courses.iter().any(Option::is_some)
            && !scheduler.worker.observer.is_cancelled()
        {
            scheduler.advance();
        }
    }
    waiting.for_each(|ended| deliver_singly(&ended, worker));
}

fn deliver_singly(ended: &Ended, worker: &mut Worker) {
    let (scene, start) = (&ended.prepared.scene, ended.prepared.start.clone());
    let at_the_start = Simulation::resume(
        Scene::clone(scene),
        scene.start_time(),
        start,
        scene.end_time(),
    );
    let mut lyapunov = Lyapunov::of_measure(&at_the_start);
    while !worker.observer.is_cancelled() {
        match lyapunov.advance_steps(scene.end_time(), 4096) {
            Ok(false) => {}
            Ok(true) => return worker.deliver(ended, |after| lyapunov.exponent_after(after)),
            Err(_) => return worker.deliver(ended, |_| f64::NAN),
        }
    }
}

impl Scheduler<'_, '_> {
    fn fill(&mut self, lane: usize) {
        while self.courses[lane].is_none()
            && let Some(ended) = self.waiting.next()
        {
            let (own, start) = (&ended.prepared.scene, &ended.prepared.start);
            match with_tangents(own, start, self.equations) {
                Some(scene) => {
                    let course = Course {
                        growth: Growth::of_measure(own, start),
                        target: own.start_time(),
                        ended,
                        scene,
                    };
                    self.go_on(lane, course);
                }
                None => deliver_singly(&ended, self.worker),
            }
        }
    }

    /// Starts its next interval in a vacant lane, or else delivers it.
    fn go_on(&mut self, lane: usize, course: Course) {
        let Course { scene, growth, .. } = &course;
        let Some(end) = growth.target(scene.end_time()) else {
            return self
                .worker
                .deliver(&course.ended, |after| growth.exponent_after(after));
        };
        let (state, start) = (growth.joined_state(), course.target);
        let mut member = scene.as_member(&state);
        member
            .iter_mut()
            .for_each(|own| own.span = Span { start, end });
        if member.is_some_and(|member| self.stepper.admit(lane, &member)) {
            self.courses[lane] = Some(Course {
                target: end,
                ..course
            });
        } else {
            deliver_singly(&course.ended, self.worker);
        }
    }

    fn advance(&mut self) {
        let report = self.stepper.advance();
        for lane in lanes_in(report.given_up | report.finished) {
            let (state, course) = (self.stepper.read(lane), self.courses[lane].take());
            self.stepper.vacate(lane);
            match course {
                Some(mut course) if report.given_up >> lane & 1 == 0 => {
                    course.growth.end_joined_interval(course.target, &state);
                    self.go_on(lane, course);
                }
                Some(course) => deliver_singly(&course.ended, self.worker),
                None => {}
            }
            self.fill(lane);
        }
    }
}
