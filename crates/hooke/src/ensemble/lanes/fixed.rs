//! Lanes under a fixed-step method.
//!
//! Lanes do only the uneventful steps. A step in which an event may fire is taken again by the one loop, which
//! locates it, and a member that blows up is run again alone, which says why.

use std::rc::Rc;

use hooke_ode::engine::{Batch, Grid, Leg, Recipe};
use hooke_simd::{Math, Simd, Vector};

use super::forces::{Forces, Step};
use super::lookout::Lookout;
use super::step::Bundle;
use super::{Feed, Pack, Packs, numbers_in};
use crate::ensemble::sweep::{Entrant, Worker};
use crate::models::mechanism::Equations;
use crate::{Scene, Simulation, Status};

const STEPS_BETWEEN_CHECKS: u64 = 256;
/// A share of the bound so small that no member passes the bound unseen between checks.
const RUNNING_AWAY: f64 = 1e-10;

struct Tenant {
    member: u64,
    scene: Rc<Scene>,
    grid: Grid,
    batch: Batch,
    /// The count of all lanes' steps at which the batch began.
    since: u64,
}

struct Runner<S: Simd, E> {
    m: Packs<S>,
    recipe: Recipe,
    form: usize,
    bound: f64,
    bundle: Bundle<S, E>,
    lookout: Lookout<S>,
    tenants: Vec<Option<Tenant>>,
    /// A bit for each lane that has a tenant.
    busy: u64,
    steps: u64,
    epoch: Pack<S>,
    h: Pack<S>,
    /// Each lane's step within its epoch.
    index: Pack<S>,
    /// When each lane's batch ends, and at which count of `steps`.
    finish: Pack<S>,
    due: Pack<S>,
    /// The state before the last step, if there are events.
    before: Vec<Pack<S>>,
}

#[inline(always)]
pub fn run<S: Simd, E: Equations>(simd: S, equations: E, feed: &mut Feed) {
    let Some(mechanism) = feed.pattern.model.mechanism() else { return };
    let (m, method, dimension) = (Vector(simd), feed.pattern.method(), feed.pattern.model.dimension());
    let zero = m.splat(0.0);
    let mut runner = Runner {
        m,
        recipe: method.recipe(),
        form: mechanism.form(),
        bound: feed.pattern.settings.bound,
        bundle: Bundle::new(Forces::new(m, equations, mechanism, dimension), method, dimension),
        lookout: Lookout::new(m, &feed.pattern.events),
        tenants: (0..Pack::<S>::COUNT).map(|_| None).collect(),
        busy: 0,
        steps: 0,
        epoch: zero,
        h: zero,
        index: zero,
        finish: zero,
        due: zero,
        before: vec![zero; if feed.pattern.events.is_empty() { 0 } else { dimension }],
    };
    (0..Pack::<S>::COUNT).for_each(|lane| runner.admit(lane, feed.worker));
    while runner.busy != 0 && !feed.worker.watcher.is_cancelled() {
        let [suspect, troubled] = runner.advance();
        runner.attend(suspect, troubled, feed.worker);
    }
}

fn to_the_end(scene: &Scene) -> Leg {
    Leg { until: scene.end_time(), end: scene.end_time(), max_steps: u64::MAX }
}

impl<S: Simd, E: Equations> Runner<S, E> {
    /// Steps until some lane needs attention. Returns those in which an event may have fired, and those in trouble.
    #[inline(always)]
    fn advance(&mut self) -> [u64; 2] {
        let m = self.m;
        let soonest = self.tenants.iter().flatten().map(|tenant| tenant.since + tenant.batch.count).min();
        let until = soonest.unwrap_or(0).min(self.steps + STEPS_BETWEEN_CHECKS);
        let (mut suspect, mut troubled) = (0, 0);
        self.bundle.prepare(self.h);
        let needs_clock = !self.before.is_empty() || self.bundle.forces.equations.reads_time();
        let (first, mut step) =
            (self.steps, Step { start: self.epoch, end: self.epoch + self.index * self.h, h: self.h });
        while self.steps < until && suspect | troubled == 0 {
            self.steps += 1;
            if needs_clock {
                (step.start, step.end) =
                    (step.end, self.epoch + (self.index + m.splat((self.steps - first) as f64)) * self.h);
                if self.steps == until {
                    step.end.take(self.due.at_most(m.splat(until as f64)), self.finish);
                }
            }
            if !self.before.is_empty() {
                self.before.copy_from_slice(&self.bundle.state);
            }
            troubled = self.bundle.step(self.recipe, &step, self.busy);
            suspect = self.lookout.suspects(step.end, &self.bundle.state) & self.busy;
        }
        self.index = self.index + m.splat((self.steps - first) as f64);
        for i in 0..self.bundle.state.len() {
            troubled |= self.busy & !m.abs(self.bundle.state[i]).at_most(m.splat(RUNNING_AWAY * self.bound));
        }
        [suspect, troubled]
    }

    #[inline(never)]
    fn attend(&mut self, suspect: u64, troubled: u64, worker: &mut Worker) {
        for lane in 0..self.tenants.len() {
            let Some(tenant) = &mut self.tenants[lane] else { continue };
            let Tenant { member, ref scene, batch, .. } = *tenant;
            let (done, is_in) = (self.steps - tenant.since, |lanes: u64| lanes >> lane & 1 == 1);
            let state_in = |packs: &[Pack<S>]| numbers_in(lane, packs).collect::<Vec<_>>();
            let mut is_troubled = is_in(troubled);
            if is_in(suspect) && !is_troubled {
                let mut again = Simulation::resume(
                    Scene::clone(scene),
                    batch.time(done - 1),
                    state_in(&self.before),
                    scene.end_time(),
                );
                is_troubled = again.advance_to(batch.time(done)).is_err();
                if again.is_stopped() && !is_troubled {
                    worker.deliver(member, scene, Status::Stopped, again.time(), again.state().to_vec());
                    self.admit(lane, worker);
                    continue;
                }
            }
            if is_troubled {
                worker.run_alone(member);
                self.admit(lane, worker);
            } else if done == batch.count {
                tenant.grid.commit(&batch, done, &mut to_the_end(scene));
                if let Some(last_step) = tenant.grid.plan(to_the_end(scene)) {
                    (tenant.batch, tenant.since) = (last_step, self.steps);
                    self.set_clock(lane, last_step);
                } else {
                    worker.deliver(
                        member,
                        scene,
                        Status::Finished,
                        scene.end_time(),
                        state_in(&self.bundle.state),
                    );
                    self.admit(lane, worker);
                }
            }
        }
    }

    fn set_clock(&mut self, lane: usize, batch: Batch) {
        self.epoch.set(lane, batch.epoch);
        self.h.set(lane, batch.dt);
        self.index.set(lane, batch.first as f64);
        self.finish.set(lane, batch.time(batch.count));
        self.due.set(lane, (self.steps + batch.count) as f64);
    }

    /// Gives the lane to the next member, or else brings it to rest.
    #[inline(never)]
    fn admit(&mut self, lane: usize, worker: &mut Worker) {
        self.tenants[lane] = None;
        while let Some(Entrant { member, scene, start }) = worker.next_entrant() {
            let grid = Grid::new(scene.start_time(), scene.settings.direction() * scene.settings.dt);
            let mechanism = scene.model.mechanism().filter(|mechanism| mechanism.form() == self.form);
            let (Some(batch), Some(mechanism)) = (grid.plan(to_the_end(&scene)), mechanism) else {
                worker.run_alone(member);
                continue;
            };
            self.bundle.forces.admit(lane, mechanism);
            self.bundle.state.iter_mut().zip(&start).for_each(|(pack, &x)| pack.set(lane, x));
            self.lookout.admit(lane, &scene, &start);
            self.set_clock(lane, batch);
            self.bundle.unprimed |= 1 << lane;
            self.busy |= 1 << lane;
            self.tenants[lane] = Some(Tenant { member, scene, grid, batch, since: self.steps });
            return;
        }
        self.busy &= !(1 << lane);
        self.h.set(lane, 0.0);
        self.bundle.state.iter_mut().for_each(|pack| pack.set(lane, 0.0));
    }
}
