//! Lanes under an embedded pair.
//!
//! Each lane takes the steps that its member would take alone. All lanes try a step at once, and those that fail stay
//! where they were. A member that breaks down or crawls is run again alone, which says why.

use std::rc::Rc;

use hooke_ode::engine::{Controller, Pair, is_worrying, within};
use hooke_simd::{Math, Simd, Vector};

use super::clocks::Clocks;
use super::forces::Forces;
use super::pair::Trials;
use super::{Feed, PACK_COST, Pack, lanes_in, numbers_in};
use crate::ensemble::sweep::{Entrant, Worker};
use crate::models::mechanism::Equations;
use crate::{Scene, Status};

const TRIALS_BETWEEN_CHECKS: u64 = 256;

struct Tenant {
    member: u64,
    scene: Rc<Scene>,
    /// It chooses the first step.
    controller: Controller,
    /// Its time at the last check.
    checked: Option<f64>,
    /// The count of trials at which it came.
    since: u64,
}

struct Runner<S: Simd, E> {
    form: usize,
    error_power: f64,
    trials: Trials<S, E>,
    tried: u64,
    tenants: Vec<Option<Tenant>>,
    clocks: Clocks,
    /// The lanes that have a tenant, and those whose tenant has no step yet.
    busy: u64,
    fresh: u64,
    /// Three states of one lane.
    work: [Vec<f64>; 3],
}

#[inline(always)]
pub fn run<S: Simd, E: Equations>(simd: S, equations: E, pair: &Pair, feed: &mut Feed) {
    let Some(mechanism) = feed.pattern.model.mechanism() else { return };
    let (m, start) = (Vector(simd), feed.pattern.model.start());
    let mut runner = Runner {
        form: mechanism.form(),
        error_power: pair.error_power(),
        trials: Trials::new(Forces::new(m, equations, mechanism, start.len()), pair, &start),
        tried: 0,
        tenants: (0..Pack::<S>::COUNT).map(|_| None).collect(),
        clocks: Clocks::new(feed.pattern.start_time(), pair.error_power()),
        busy: 0,
        fresh: 0,
        work: Default::default(),
    };
    (0..Pack::<S>::COUNT).for_each(|lane| runner.admit(lane, feed.worker));
    while runner.busy != 0 && !feed.worker.watcher.is_cancelled() {
        let [halted, troubled] = if runner.fresh == 0 { runner.advance() } else { [0, runner.begin()] };
        runner.attend(halted, troubled, feed.worker);
    }
}

impl<S: Simd, E: Equations> Runner<S, E> {
    /// Chooses the fresh lanes' first steps. Returns those in trouble.
    #[inline(always)]
    fn begin(&mut self) -> u64 {
        let (m, fresh, mut troubled) = (self.trials.forces.m, std::mem::take(&mut self.fresh), 0);
        let (now, mut probes) = (self.clocks.step(m).start, m.splat(0.0));
        let [y, rate, probed] = &mut self.work;
        self.trials.prime(fresh, &now);
        for lane in lanes_in(fresh) {
            let Some(Tenant { scene, controller, .. }) = &self.tenants[lane] else { continue };
            read(lane, &self.trials.state, y);
            read(lane, self.trials.rate(), rate);
            probes.set(lane, controller.probe(now.get(lane), scene.end_time(), y, rate));
        }
        let packs = self.trials.probe(now, probes);
        for lane in lanes_in(fresh) {
            let Some(Tenant { scene, controller, .. }) = &mut self.tenants[lane] else { continue };
            read(lane, packs[0], y);
            read(lane, packs[1], rate);
            read(lane, packs[2], probed);
            controller.begin(now.get(lane), probes.get(lane), y, rate, probed);
            let has_step = self.clocks.begin(lane, scene.end_time(), controller);
            troubled |= u64::from(!(has_step && within(rate, f64::MAX))) << lane;
        }
        troubled
    }

    /// Steps until some lane needs attention. Returns those that have no next step, and those to be run alone.
    #[inline(always)]
    fn advance(&mut self) -> [u64; 2] {
        let m = self.trials.forces.m;
        let mut step = self.clocks.step(m);
        loop {
            let verdict = self.trials.attempt(&step);
            let passed = verdict.squared_error.at_most(m.splat(1.0)) & self.busy;
            self.trials.accept(passed);
            self.clocks.judge(verdict.squared_error);
            step = self.clocks.step(m);
            self.tried += 1;
            let halted = m.abs(step.h).at_most(m.splat(0.0)) & self.busy;
            let is_check_due = self.tried.is_multiple_of(TRIALS_BETWEEN_CHECKS);
            let troubled = passed & !verdict.within_bound | if is_check_due { self.laggards() } else { 0 };
            if halted | troubled != 0 || is_check_due {
                return [halted, troubled];
            }
        }
    }

    /// The lanes that crawl; or all, if the last few members would be done sooner alone, from their start.
    #[inline(never)]
    fn laggards(&mut self) -> u64 {
        let (mut crawling, mut work_alone, mut work_here) = (0, 0.0, 0.0_f64);
        for (lane, tenant) in self.tenants.iter_mut().enumerate() {
            let Some(Tenant { scene, checked, since, .. }) = tenant else { continue };
            let (now, tried) = (self.clocks.now(lane), (self.tried - *since) as f64);
            let remaining = |trials: f64, from: f64| trials * ((scene.end_time() - now) / (now - from)).abs();
            let lately = checked.replace(now).map(|from| remaining(TRIALS_BETWEEN_CHECKS as f64, from));
            crawling |= u64::from(lately.is_some_and(is_worrying)) << lane;
            let remaining = remaining(tried, scene.start_time());
            (work_alone, work_here) = (work_alone + tried + remaining, work_here.max(PACK_COST * remaining));
        }
        // While the lanes are full, more members may be waiting to fill them.
        let is_draining = (self.busy.count_ones() as usize) < Pack::<S>::COUNT;
        if is_draining && work_alone < work_here { self.busy } else { crawling }
    }

    #[inline(never)]
    fn attend(&mut self, halted: u64, troubled: u64, worker: &mut Worker) {
        for lane in lanes_in(halted | troubled) {
            let Some(Tenant { member, scene, .. }) = self.tenants[lane].take() else { continue };
            if troubled >> lane & 1 == 0 && self.clocks.now(lane) == scene.end_time() {
                let state = numbers_in(lane, &self.trials.state).collect();
                worker.deliver(member, &scene, Status::Finished, scene.end_time(), state);
            } else {
                worker.run_alone(member);
            }
            self.admit(lane, worker);
        }
    }

    /// Gives the lane to the next member, or else brings it to rest.
    #[inline(never)]
    fn admit(&mut self, lane: usize, worker: &mut Worker) {
        while let Some(Entrant { member, scene, start }) = worker.next_entrant() {
            let Some(mechanism) = scene.model.mechanism().filter(|mechanism| mechanism.form() == self.form)
            else {
                worker.run_alone(member);
                continue;
            };
            let controller = Controller::new(&scene.settings, self.error_power, start.len());
            self.trials.forces.admit(lane, mechanism);
            self.trials.admit(lane, &start, &controller.tolerance, scene.settings.bound);
            self.clocks.rest(lane, scene.start_time());
            self.busy |= 1 << lane;
            self.fresh |= 1 << lane;
            self.tenants[lane] = Some(Tenant { member, scene, controller, checked: None, since: self.tried });
            return;
        }
        self.busy &= !(1 << lane);
        self.clocks.rest(lane, self.clocks.now(lane));
    }
}

fn read<S: Simd>(lane: usize, packs: &[Pack<S>], numbers: &mut Vec<f64>) {
    numbers.clear();
    numbers.extend(numbers_in(lane, packs));
}
