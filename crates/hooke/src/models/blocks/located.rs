//! Sliding under any method, with every start and stop located on its dense output.
//!
//! Between two such switches the sliding blocks obey smooth equations, so the method keeps its order. Only they are
//! stepped, and only their stuck neighbours are watched.

use std::sync::Arc;

use hooke_ode::engine::{Leg, Plain, Settings, Span, Stepper, find_crossing};
use hooke_ode::{Drag, ErrorKind, SecondOrder, Stats};

use super::fault::Fault;
use super::row::Sticking;
use super::stick_slip::Sliding;

const STUCK: u32 = u32::MAX;
/// Switches in a row that take no time, for each block, before the run is given up.
const PATIENCE: usize = 100;

/// A sliding block. Its acceleration is load + ramp·t − spring·x + coupling·(its neighbours' x) − friction.
#[derive(Clone, Copy, Default)]
struct Slider {
    block: usize,
    direction: f64,
    /// Places in the list of sliders. A stuck neighbour's pull is part of `load`, and its place is the slider's own.
    neighbours: [usize; 2],
    load: f64,
    ramp: f64,
    spring: f64,
    coupling: f64,
    friction: f64,
}

struct Sliders {
    list: Vec<Slider>,
    friction: Arc<Sticking>,
}

impl SecondOrder for Sliders {
    fn acceleration(&self, t: f64, x: &[f64], v: &[f64], out: &mut [f64]) {
        out[self.list.len()..].fill(0.0);
        for (((slider, &here), v), out) in self.list.iter().zip(x).zip(v).zip(out) {
            let bend = (x[slider.neighbours[0]] - here) + (x[slider.neighbours[1]] - here);
            let friction = slider.friction * self.friction.share(slider.direction * v);
            *out = slider.load + slider.ramp * t - slider.spring * here + slider.coupling * bend - friction;
        }
    }

    fn drag(&self, _rates: &mut [f64]) -> Drag {
        if self.friction.weakening == 0.0 { Drag::Linear } else { Drag::General }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Switch {
    Stop(usize),
    Start(usize),
    Due,
}

pub struct Located {
    settings: Settings,
    /// A stepper for each power of two of sliders, made when first needed.
    steppers: Vec<Option<Plain<Sliders>>>,
    size: usize,
    /// As they were at the last switch.
    x: Vec<f64>,
    v: Vec<f64>,
    /// Each block's place among the sliders.
    places: Vec<u32>,
    /// The sliding blocks with their directions, and the stuck ones beside them.
    sliding: Vec<(usize, f64)>,
    watched: Vec<usize>,
    /// The sliders' positions, as moves since the last switch, and their velocities.
    packed: Vec<f64>,
    elapsed: f64,
    pending: Option<Switch>,
    idle_switches: usize,
}

impl Located {
    pub fn new(settings: &Settings, count: usize, longest_adaptive_step: f64) -> Self {
        Self {
            settings: Settings { max_step: settings.max_step.min(longest_adaptive_step), ..settings.clone() },
            steppers: (0..=count.next_power_of_two().ilog2()).map(|_| None).collect(),
            size: 0,
            x: vec![0.0; count],
            v: vec![0.0; count],
            places: vec![STUCK; count],
            sliding: Vec::new(),
            watched: Vec::new(),
            packed: Vec::new(),
            elapsed: 0.0,
            pending: None,
            idle_switches: 0,
        }
    }

    fn stepper(&mut self) -> &mut Plain<Sliders> {
        self.steppers[self.size].as_mut().expect("it is made when the sliders are listed")
    }

    fn start(&mut self, fault: &mut Fault, block: usize, direction: f64) {
        fault.unschedule(block);
        fault.ledger.touch(block, self.x[block]);
        self.places[block] = 0;
        self.sliding.push((block, direction));
    }

    /// Starts a stuck block if the springs pull it loose, or in any case if it is `forced`.
    fn try_start(&mut self, fault: &mut Fault, block: usize, is_forced: bool) {
        let pull = fault.row.pull(block, fault.driver(self.elapsed), |i| self.x[i]);
        if self.places[block] == STUCK && (is_forced || fault.friction.margin(block, pull) < 0.0) {
            self.start(fault, block, if fault.friction.slips_back { pull.signum() } else { 1.0 });
        }
    }

    /// Lists the sliders and their neighbours anew, and starts the method on them.
    fn regroup(&mut self, fault: &mut Fault) {
        let row = fault.row.clone();
        for &block in &self.watched {
            let is_alone = self.places[block] == STUCK
                && row.neighbours(block).iter().all(|&other| self.places[other] == STUCK);
            if is_alone {
                fault.schedule(block, &self.x);
            }
        }
        self.watched.clear();
        if self.sliding.is_empty() {
            return;
        }
        (0..).zip(&self.sliding).for_each(|(place, &(block, _))| self.places[block] = place);
        let (width, driver) = (self.sliding.len().next_power_of_two(), fault.driver(0.0));
        self.size = width.ilog2() as usize;
        self.packed.clear();
        self.packed.resize(2 * width, 0.0);
        let stepper = self.steppers[self.size].get_or_insert_with(|| {
            Plain::new(
                Sliders { list: Vec::new(), friction: fault.friction.clone() },
                &self.settings,
                0.0,
                &self.packed,
            )
        });
        stepper.system.list.clear();
        for (place, &(block, direction)) in self.sliding.iter().enumerate() {
            let (inverse_mass, mut spring) = (1.0 / row.masses[block], row.stiffness[block]);
            let neighbours = row.neighbours(block).map(|other| {
                if self.places[other] != STUCK {
                    return self.places[other] as usize;
                }
                spring += row.coupling;
                fault.unschedule(other);
                self.watched.push(other);
                place
            });
            let [load, ramp, spring, coupling, friction] = [
                row.pull(block, driver, |i| self.x[i]),
                row.stiffness[block] * row.speed,
                spring,
                row.coupling,
                direction * fault.friction.sliding[block],
            ]
            .map(|force| force * inverse_mass);
            stepper.system.list.push(Slider {
                block,
                direction,
                neighbours,
                load,
                ramp,
                spring,
                coupling,
                friction,
            });
            self.packed[width + place] = self.v[block];
        }
        stepper.reset(self.elapsed, &self.packed);
    }

    /// Brings the blocks to the present, and stops and starts all that should.
    fn switch(&mut self, fault: &mut Fault, switch: Switch) {
        let (mut packed, elapsed) = (std::mem::take(&mut self.packed), self.elapsed);
        self.stepper().read(elapsed, &mut packed);
        let (moves, speeds) = packed.split_at(packed.len() / 2);
        let mut place = 0;
        self.sliding.retain(|&(block, direction)| {
            (self.x[block], self.v[block]) = (self.x[block] + moves[place], speeds[place]);
            place += 1;
            let has_stopped = switch == Switch::Stop(block) || direction * self.v[block] < 0.0;
            if has_stopped {
                (self.v[block], self.places[block]) = (0.0, STUCK);
                self.watched.push(block);
            }
            !has_stopped
        });
        self.packed = packed;
        for index in 0..self.watched.len() {
            self.try_start(fault, self.watched[index], switch == Switch::Start(self.watched[index]));
        }
        self.start_all_due(fault);
        self.regroup(fault);
    }

    fn start_all_due(&mut self, fault: &mut Fault) {
        while fault.due() <= self.elapsed {
            let block = fault.take_due();
            self.start(fault, block, fault.direction());
        }
    }

    /// The first switch within a stretch of the last step, given the sliders' state at its end in `packed`.
    fn first_switch(&mut self, fault: &Fault, Span { start, end }: Span) -> Option<(f64, Switch)> {
        let Self { steppers, size, x, places, watched, packed, .. } = self;
        let (stepper, width) = (steppers[*size].as_mut()?, packed.len() / 2);
        let mut first = Some((fault.due().max(start), Switch::Due)).filter(|&(time, _)| time <= end);
        let mut consider = |switch, value: &dyn Fn(f64) -> f64, value_at_end: f64| {
            // A block that has only just started has no speed yet, so the search begins a little later.
            let mut openings =
                [start].into_iter().chain((1..30).map(|k| start + (end - start) * 0.5_f64.powi(k)));
            let time = match openings.find(|&t| value(t) > 0.0) {
                Some(near) => find_crossing(value, (near, value(near)), (end, value_at_end))[1].0,
                None if matches!(switch, Switch::Start(_)) => start,
                None => end,
            };
            first = first.filter(|&(earlier, _)| earlier <= time).or(Some((time, switch)));
        };
        for place in 0..stepper.system.list.len() {
            let Slider { block, direction, .. } = stepper.system.list[place];
            if direction * packed[width + place] <= 0.0 {
                let curve = stepper.interpolant();
                consider(
                    Switch::Stop(block),
                    &|t| direction * curve.component(t, width + place),
                    direction * packed[width + place],
                );
            }
        }
        for &block in watched.iter() {
            let margin = |t: f64, moved: &dyn Fn(usize) -> f64| {
                let at = |i: usize| if places[i] == STUCK { x[i] } else { x[i] + moved(places[i] as usize) };
                fault.friction.margin(block, fault.row.pull(block, fault.driver(t), at))
            };
            let at_end = margin(end, &|place| packed[place]);
            if at_end < 0.0 {
                let curve = stepper.interpolant();
                consider(Switch::Start(block), &|t| margin(t, &|place| curve.component(t, place)), at_end);
            }
        }
        first
    }
}

impl Sliding for Located {
    fn reset(&mut self, fault: &mut Fault, state: &[f64]) -> bool {
        let count = self.x.len();
        self.x.copy_from_slice(&state[..count]);
        self.v.copy_from_slice(&state[count..]);
        self.places.fill(STUCK);
        self.sliding.clear();
        (self.elapsed, self.pending, self.watched) = (0.0, None, (0..count).collect());
        for block in 0..count {
            if self.v[block] > 0.0 || (self.v[block] < 0.0 && fault.friction.slips_back) {
                self.start(fault, block, self.v[block].signum());
            } else {
                self.v[block] = 0.0;
                self.try_start(fault, block, false);
            }
        }
        self.regroup(fault);
        !self.sliding.is_empty()
    }

    fn begin(&mut self, fault: &mut Fault, block: usize) {
        self.elapsed = 0.0;
        self.start(fault, block, fault.direction());
        self.start_all_due(fault);
        self.regroup(fault);
    }

    fn slide(
        &mut self,
        fault: &mut Fault,
        leg: &mut Leg,
        stats: &mut Stats,
    ) -> Result<Option<Span>, ErrorKind> {
        if let Some(switch) = self.pending.take() {
            self.switch(fault, switch);
            if self.sliding.is_empty() {
                fault.close(self.elapsed, &self.x);
                return Ok(None);
            }
        }
        let (start, before) = (self.elapsed, self.stepper().stats());
        self.stepper().advance(Leg { until: leg.end, end: leg.end, max_steps: 1 })?;
        let (end, after) = (self.stepper().span().end, self.stepper().stats());
        stats.steps += after.steps - before.steps;
        stats.rejected += after.rejected - before.rejected;
        stats.evaluations += after.evaluations - before.evaluations;
        leg.max_steps -= 1;
        // An adaptive step can be long enough for a speed to dip through zero and come back.
        let looks = if self.settings.method.is_adaptive() { 6 } else { 1 };
        for look in 1..=looks {
            let until =
                if look == looks { end } else { start + (end - start) * f64::from(look) / f64::from(looks) };
            let mut packed = std::mem::take(&mut self.packed);
            self.stepper().read(until, &mut packed);
            self.packed = packed;
            let switch = self.first_switch(fault, Span { start: self.elapsed, end: until });
            (self.elapsed, self.pending) =
                switch.map_or((until, None), |(time, switch)| (time, Some(switch)));
            if self.pending.is_some() {
                break;
            }
        }
        self.idle_switches =
            if self.elapsed - start > 1e-12 * (end - start) { 0 } else { self.idle_switches + 1 };
        if self.idle_switches > PATIENCE * self.x.len() {
            return Err(ErrorKind::StepVanished);
        }
        Ok(Some(Span { start, end: self.elapsed }))
    }

    fn elapsed(&self) -> f64 {
        self.elapsed
    }

    fn read(&mut self, _fault: &Fault, elapsed: f64, out: &mut [f64]) {
        let (x, v) = out.split_at_mut(self.x.len());
        x.copy_from_slice(&self.x);
        v.fill(0.0);
        let Some(stepper) = self.steppers[self.size].as_mut().filter(|_| !self.sliding.is_empty()) else {
            return;
        };
        stepper.read(elapsed.max(stepper.span().start).min(stepper.span().end), &mut self.packed);
        for (place, &(block, _)) in self.sliding.iter().enumerate() {
            (x[block], v[block]) =
                (x[block] + self.packed[place], self.packed[self.packed.len() / 2 + place]);
        }
    }
}
