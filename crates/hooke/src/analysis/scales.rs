//! A unit of distance for each component of a state, taken from the motion itself, so that
//! distances depend neither on the units nor on the origin.

use hooke_ode::engine::{Halt, disturbance};
use serde::{Deserialize, Serialize};

use crate::{Scene, Simulation};

/// The pilot run takes so many evaluations times components, and at least `ROUNDING_STEPS`.
const PILOT_WORK: u64 = 100_000;
/// It ends sooner if a component grows by this factor, since its later range would be no scale for
/// the start.
const MOST_GROWTH: f64 = 1e4;
/// The steps over which a change in the last digits shows each component's rounding. They are too
/// few for chaos to magnify it much.
const ROUNDING_STEPS: u64 = 32;
/// A scale is at least so many roundings, which leaves four digits in 1e-7 of it.
const LEAST_ROUNDINGS: f64 = 1e11;
/// The scale of a state that rests at the origin, where nothing tells of one. 1e-7 of it is small
/// beside most things, and still shows in a sum with 1.
const SCALE_AT_REST: f64 = 1e-5;

#[derive(Serialize, Deserialize)]
pub struct Scales {
    /// Each component's least and greatest value so far.
    ranges: Vec<[f64; 2]>,
    /// The first component that has its unit. Those of one unit share a scale.
    leaders: Vec<usize>,
    /// The larger of its range and its rounding allows.
    pub sizes: Vec<f64>,
    /// The pilot run's longest step, or 0.
    pub longest_step: f64,
}

impl Scales {
    /// They are 0 until it is widened.
    pub fn unknown(scene: &Scene, start: &[f64]) -> Self {
        let (layout, mut firsts) = (scene.model.layout(), std::collections::HashMap::new());
        let leader = |i: usize| match layout.unit(i) {
            "" => i,
            unit => *firsts.entry(unit).or_insert(i),
        };
        Self {
            ranges: start.iter().map(|&y| [y; 2]).collect(),
            leaders: (0..start.len()).map(leader).collect(),
            sizes: vec![0.0; start.len()],
            longest_step: 0.0,
        }
    }

    /// From one state alone.
    pub fn of_state(scene: &Scene, start: &[f64]) -> Self {
        let mut scales = Self::unknown(scene, start);
        scales.sizes = start.iter().map(|y| y.abs()).collect();
        scales.completed(start)
    }

    /// From a short run ahead of the simulation.
    pub fn new(simulation: &Simulation) -> Self {
        let start = simulation.state();
        let mut scales = Self::unknown(simulation.scene(), start);
        let [mut pilot, mut twin] = [(); 2].map(|()| simulation.fork());
        twin.edit(|state| {
            let moved = state.iter_mut().enumerate();
            moved.for_each(|(i, y)| *y *= 1.0 + 4.0 * f64::EPSILON * disturbance(0, i));
        });
        let timing = &simulation.scene().timing;
        let end = simulation.time() + timing.direction * timing.duration;
        let mut before = pilot.time();
        while let Ok(Halt::Paused | Halt::Event) = pilot.advance_steps(end, 1) {
            let step = (pilot.time() - std::mem::replace(&mut before, pilot.time())).abs();
            scales.longest_step = scales.longest_step.max(step);
            scales.widen(pilot.state());
            if pilot.stats().steps > ROUNDING_STEPS {
                let mut both = pilot.state().iter().zip(start);
                let has_outgrown =
                    both.any(|(now, then)| *then != 0.0 && now.abs() > MOST_GROWTH * then.abs());
                if has_outgrown || pilot.stats().evaluations * start.len() as u64 > PILOT_WORK {
                    break;
                }
            } else if twin
                .advance_steps(pilot.time(), 4 * ROUNDING_STEPS)
                .is_ok_and(|halt| halt == Halt::Reached)
            {
                for ((size, a), b) in scales.sizes.iter_mut().zip(pilot.state()).zip(twin.state()) {
                    *size = size.max(LEAST_ROUNDINGS * (a - b).abs());
                }
            }
        }
        scales.completed(pilot.state())
    }

    /// A component that has not moved takes the least scale of the others.
    fn completed(mut self, state: &[f64]) -> Self {
        self.widen(state);
        let known = self.sizes.iter().copied().filter(|&size| size > 0.0);
        let least = known.reduce(f64::min).unwrap_or(SCALE_AT_REST);
        for size in self.sizes.iter_mut().filter(|size| **size == 0.0) {
            *size = least;
        }
        self
    }

    pub fn widen(&mut self, state: &[f64]) {
        for (i, (&y, [low, high])) in state.iter().zip(&mut self.ranges).enumerate() {
            (*low, *high) = (low.min(y), high.max(y));
            let own = (*high - *low)
                .max(LEAST_ROUNDINGS * f64::EPSILON * y.abs())
                .max(self.sizes[i]);
            self.sizes[self.leaders[i]] = own.max(self.sizes[self.leaders[i]]);
        }
        for (i, &leader) in self.leaders.iter().enumerate() {
            self.sizes[i] = self.sizes[leader];
        }
    }

    /// The least share that a moving component's scale is of its distance from the origin.
    pub fn least_share(&self) -> f64 {
        let moving = self
            .ranges
            .iter()
            .zip(&self.sizes)
            .filter(|([low, high], _)| low < high);
        moving
            .map(|([low, high], size)| size / high.max(-low))
            .fold(1.0, f64::min)
    }
}
