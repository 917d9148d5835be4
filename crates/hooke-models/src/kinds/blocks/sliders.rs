//! The smooth equations of some sliding blocks, between two of their starts and stops.

use std::sync::Arc;

use hooke_ode::engine::{Settings, Stepper, StepperState, SystemStepper};
use hooke_ode::{Drag, SecondOrder};
use serde::{Deserialize, Serialize};

use super::driver::Driver;
use super::schedule::SlipSchedule;
use super::springs::Sticking;
use super::track::Track;

/// A sliding block. With x its move since the last switch, its acceleration is load +
/// anchor·(the driver's travel) − spring·x + coupling·(its neighbours' x − x) − friction.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Slider {
    direction: f64,
    /// Places in the list of sliders. The pull of a neighbour that is not listed is part of `load`,
    /// and its place is the slider's own.
    neighbours: [u32; 4],
    load: f64,
    anchor: f64,
    spring: f64,
    coupling: f64,
    friction: f64,
}

impl Slider {
    /// `x` gives each block's position now, and `place` its place if it is listed.
    #[inline]
    pub fn new(
        schedule: &SlipSchedule,
        (block, direction): (usize, f64),
        x: impl Fn(usize) -> f64,
        place: impl Fn(usize) -> Option<usize>,
    ) -> Self {
        let springs = &*schedule.springs;
        let (inverse_mass, mut spring) = (1.0 / springs.masses[block], springs.stiffness[block]);
        let mut neighbours = [place(block).unwrap_or(0) as u32; 4];
        for (listed, &other) in neighbours.iter_mut().zip(&*springs.neighbours(block)) {
            match place(other) {
                Some(place) => *listed = place as u32,
                None => spring += springs.coupling,
            }
        }
        Self {
            direction,
            neighbours,
            load: springs.pull(block, schedule.driver(0.0), x) * inverse_mass,
            anchor: springs.stiffness[block] * inverse_mass,
            spring: spring * inverse_mass,
            coupling: springs.coupling * inverse_mass,
            friction: direction * schedule.friction.sliding[block] * inverse_mass,
        }
    }
}

/// A neighbour that slides, and is not listed since its motion is known.
#[derive(Clone, Serialize, Deserialize)]
pub struct Edge {
    /// Of the slider that it pulls on.
    pub place: usize,
    pub track: Track,
    /// Its position at the last switch.
    pub from: f64,
}

/// Its state is the moves, then the velocities, each filled up to a power of two.
#[derive(Clone)]
pub struct Sliders {
    pub list: Vec<Slider>,
    pub edges: Vec<Edge>,
    /// The schedule's.
    epoch: f64,
    driver: Driver,
    is_sheet: bool,
    friction: Arc<Sticking>,
}

impl Sliders {
    pub fn clear(&mut self, schedule: &SlipSchedule) {
        self.list.clear();
        self.edges.clear();
        self.epoch = schedule.epoch;
    }
}

impl SecondOrder for Sliders {
    fn acceleration(&self, t: f64, x: &[f64], v: &[f64], out: &mut [f64]) {
        out[self.list.len()..].fill(0.0);
        let travel = self.driver.travel(self.epoch, t);
        for (((slider, &here), v), out) in self.list.iter().zip(x).zip(v).zip(&mut *out) {
            let gap = |side: usize| x[slider.neighbours[side] as usize] - here;
            let bend = match self.is_sheet {
                true => (gap(0) + gap(1)) + (gap(2) + gap(3)),
                false => gap(0) + gap(1),
            };
            let friction = slider.friction * self.friction.share(slider.direction * v);
            *out = slider.load + slider.anchor * travel - slider.spring * here
                + slider.coupling * bend
                - friction;
        }
        for Edge { place, track, from } in &self.edges {
            out[*place] += self.list[*place].coupling * (track.at(t).position(t) - from);
        }
    }

    fn drag(&self, _rates: &mut [f64]) -> Drag {
        if self.friction.weakening == 0.0 {
            Drag::Linear
        } else {
            Drag::General
        }
    }
}

/// A stepper for each power of two of sliders, made when first needed.
pub struct Steppers {
    settings: Settings,
    no_sliders: Sliders,
    steppers: Vec<Option<SystemStepper<Sliders>>>,
}

impl Steppers {
    pub fn new(settings: Settings, schedule: &SlipSchedule) -> Self {
        let (springs, friction) = (&schedule.springs, schedule.friction.clone());
        Self {
            settings,
            steppers: (0..=friction.holding.len().next_power_of_two().ilog2())
                .map(|_| None)
                .collect(),
            no_sliders: Sliders {
                list: Vec::new(),
                edges: Vec::new(),
                epoch: 0.0,
                driver: springs.driver.clone(),
                is_sheet: springs.is_sheet(),
                friction,
            },
        }
    }

    pub fn is_adaptive(&self) -> bool {
        self.settings.method.is_adaptive()
    }

    #[inline]
    pub fn of(&mut self, sliders: usize) -> &mut SystemStepper<Sliders> {
        let width = sliders.next_power_of_two();
        self.steppers[width.ilog2() as usize].get_or_insert_with(|| {
            SystemStepper::new(
                self.no_sliders.clone(),
                &self.settings,
                0.0,
                &vec![0.0; 2 * width],
            )
        })
    }

    pub fn save(&self) -> Vec<Option<StepperState>> {
        let save = |own: &SystemStepper<Sliders>| {
            StepperState::new((
                &own.system.list,
                &own.system.edges,
                own.system.epoch,
                own.save(),
            ))
        };
        self.steppers
            .iter()
            .map(|stepper| stepper.as_ref().map(save))
            .collect()
    }

    pub fn restore(&mut self, saved: &[Option<StepperState>]) {
        for (power, saved) in saved.iter().enumerate() {
            self.steppers[power] = None;
            if let Some(saved) = saved {
                let (stepper, (list, edges, epoch, state)) = (self.of(1 << power), saved.get());
                let system = &mut stepper.system;
                (system.list, system.edges, system.epoch) = (list, edges, epoch);
                stepper.restore(&state);
            }
        }
    }
}
