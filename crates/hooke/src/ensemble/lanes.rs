//! The fast path of ensembles: keeping every SIMD lane filled with a member.

use hooke_expr::Expression;
use hooke_models::lanes::{LaneStepper, PACK_COST, Suspect, lane_stepper};
use hooke_models::meter::Request;
use hooke_simd::{Level, lanes_in};

use super::tangents;
use super::worker::{Ended, Prepared, Worker};
use crate::quantity::Variable;
use crate::{Scene, Simulation, Status};

/// Larger states would not fit the cache, 32 at a time.
const LARGEST_STATE: usize = 2048;
/// A step that is taken again is followed for this share of the next. A zero between the two would
/// otherwise be at the very start of the second, and no crossing.
const OVERLAP: f64 = 1e-3;

pub fn can_serve(scene: &Scene) -> bool {
    let method = scene.method();
    scene.model.extensions().vectorized.is_some()
        && scene.model.layout().dimension() <= LARGEST_STATE
        && !method.is_implicit()
        && scene.measuring.at_firings.is_empty()
        && (0..scene.measuring.requests.len()).all(|request| scene.measuring.is_plain(request))
        && scene.events.iter().all(|event| {
            !event.trigger.changes_state && event.derived.is_empty() && !method.is_adaptive()
        })
        && (scene.computed_columns().iter().chain(&*scene.watched))
            .all(|own| !own.derived.contains(&Variable::Step))
}

/// Whether lanes are worth having for so few members. A stop in a lane differs from a single run's
/// by rounding, so with events the answer must not depend on the threads.
pub fn are_worth(scene: &Scene, members_per_thread: u64) -> bool {
    members_per_thread as f64 >= PACK_COST || !scene.events.is_empty()
}

struct Scheduler<'a, 'w> {
    stepper: Box<dyn LaneStepper + 'a>,
    form: usize,
    conditions: Vec<&'a Expression>,
    /// Each lane's.
    members: Vec<Option<Prepared>>,
    requests: &'a [Request],
    /// Those that still need their exponent or their multiplier.
    waiting: Vec<Ended>,
    worker: &'a mut Worker<'w>,
}

/// Runs all the worker's members. The pattern is any of them: all have the same method, events and
/// size.
pub fn run(level: Level, pattern: &Scene, worker: &mut Worker) {
    let start = pattern.model.start();
    let Some(pattern) = pattern.as_member(&start) else {
        return;
    };
    let Some(stepper) = lane_stepper(level, &pattern) else {
        return;
    };
    let members = (0..stepper.lanes()).map(|_| None).collect();
    let mut scheduler = Scheduler {
        stepper,
        form: pattern.equations.form(),
        conditions: pattern.conditions.clone(),
        members,
        requests: pattern.requests,
        waiting: Vec::new(),
        worker,
    };
    (0..scheduler.members.len()).for_each(|lane| scheduler.fill(lane));
    while scheduler.members.iter().any(Option::is_some) && !scheduler.worker.observer.is_cancelled()
    {
        scheduler.advance();
    }
    let Scheduler {
        mut waiting,
        worker,
        ..
    } = scheduler;
    tangents::fill_in(level, &mut waiting, worker.observer);
    if !worker.observer.is_cancelled() {
        waiting.into_iter().for_each(|ended| worker.deliver(ended));
    }
}

impl Scheduler<'_, '_> {
    /// Gives the lane to the next member that it can serve, if there is one.
    fn fill(&mut self, lane: usize) {
        self.stepper.vacate(lane);
        self.members[lane] = None;
        while let Some(next) = self.worker.next_prepared() {
            let member = next.scene.as_member(&next.start).filter(|member| {
                let mut conditions = member.conditions.iter().zip(&self.conditions);
                let mut requests = member.requests.iter().zip(self.requests);
                member.equations.form() == self.form
                    && next
                        .scene
                        .measuring
                        .longest
                        .iter()
                        .all(|own| own.is_infinite())
                    && member.requests.len() == self.requests.len()
                    && requests.all(|(own, other)| own.has_form_of(other))
                    && conditions.all(|(own, other)| own.has_form_of(other))
                    && member.equations.admits(member)
            });
            if member.is_some_and(|member| self.stepper.admit(lane, &member)) {
                self.members[lane] = Some(next);
                return;
            }
            self.worker.run_singly(next.member);
        }
    }

    /// Its member has ended in this state.
    fn finish(&mut self, lane: usize, status: Status, time: f64, state: Vec<f64>) {
        let Some(prepared) = self.members[lane].take() else {
            return;
        };
        let (measures, readings) = (&prepared.scene.measuring, self.stepper.readings(lane, time));
        let must_wait = measures.has_exponent() || measures.has_multiplier();
        let ended = Ended {
            measured: measures.values(&readings, &[], status == Status::Finished),
            prepared,
            status,
            time,
            state,
        };
        match must_wait {
            true => self.waiting.push(ended),
            false => self.worker.deliver(ended),
        }
    }

    fn advance(&mut self) {
        let (mut report, mut stopped) = (self.stepper.advance(), 0);
        // The one loop takes a suspect step again, and locates its events.
        for Suspect { lane, step, before } in report.suspects {
            let Some(Prepared { scene, .. }) = &self.members[lane] else {
                continue;
            };
            let mut again =
                Simulation::resume(Scene::clone(scene), step.start, before, scene.end_time());
            if again
                .advance_to(step.end + OVERLAP * step.length())
                .is_err()
            {
                report.given_up |= 1 << lane;
            } else if again.is_stopped() {
                self.finish(lane, Status::Stopped, again.time(), again.state().to_vec());
                stopped |= 1 << lane;
            }
        }
        for lane in lanes_in(report.given_up | report.finished | stopped) {
            match &self.members[lane] {
                Some(own) if report.given_up >> lane & 1 == 1 => self.worker.run_singly(own.member),
                Some(own) => {
                    let (time, state) = (own.scene.end_time(), self.stepper.read(lane));
                    self.finish(lane, Status::Finished, time, state);
                }
                None => {}
            }
            self.fill(lane);
        }
    }
}
