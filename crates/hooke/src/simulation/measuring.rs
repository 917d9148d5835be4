//! Working out a scene's measures as it runs.

use hooke_expr::{Bounds, Interval};
use hooke_models::meter::{Reading, Signal, SingleMeter};
use hooke_models::stepper::ModelStepper;
use hooke_ode::ErrorKind;
use hooke_ode::engine::{Halt, Span};

use super::Simulation;
use crate::Scene;

/// The most times at which a panel is sampled.
const SAMPLES: usize = 9;
/// A smooth part of an expression passes its samples by less than this share of their range.
const OVERSHOOT: f64 = 0.05;

#[derive(Clone, Default)]
pub(super) struct Measuring {
    meters: Vec<SingleMeter>,
    /// The time up to which they have measured: the end of a step, or an event.
    covered: f64,
    /// Up to the time of the last `refresh`.
    readings: Vec<Reading>,
    /// All the values, once the run has ended.
    settled: Option<Vec<f64>>,
}

impl Measuring {
    pub fn new(scene: &Scene) -> Self {
        let is_adaptive = scene.method().is_adaptive();
        let requests = scene.measuring.requests.iter();
        Self {
            meters: requests
                .map(|own| SingleMeter::new(own, is_adaptive))
                .collect(),
            covered: scene.start_time(),
            ..Self::default()
        }
    }

    /// Measures on to a time within the last step.
    fn cover(
        &mut self,
        scene: &Scene,
        sampler: &mut Sampler,
        stepper: &mut dyn ModelStepper,
        to: f64,
    ) {
        let (direction, from) = (
            scene.timing.direction,
            std::mem::replace(&mut self.covered, to),
        );
        sampler.times = [f64::NAN; SAMPLES];
        for (index, meter) in self.meters.iter_mut().enumerate() {
            let after = scene.measuring.requests[index].after;
            let start = direction * (direction * from).max(direction * after);
            let span = Span { start, end: to };
            if span.length() * direction <= 0.0 {
                continue;
            }
            let is_plain = scene.measuring.is_plain(index);
            match is_plain.then(|| stepper.polynomial()).flatten() {
                Some(polynomial) => meter.cover_along(span, polynomial),
                None => meter.cover(
                    span,
                    &mut Sampled {
                        scene,
                        request: index,
                        sampler,
                        stepper,
                    },
                ),
            }
        }
    }
}

/// Working space for quantities that need the whole state.
#[derive(Default)]
pub(super) struct Sampler {
    /// The last states that were read, which the meters share, and their times.
    states: [Vec<f64>; SAMPLES],
    times: [f64; SAMPLES],
    derived: Vec<f64>,
    operations: Vec<f64>,
    /// Of each operation, over the last samples. It is empty where samples show all.
    ranges: Vec<Interval>,
    bounds: Vec<Bounds>,
}

struct Sampled<'a> {
    scene: &'a Scene,
    request: usize,
    sampler: &'a mut Sampler,
    stepper: &'a mut dyn ModelStepper,
}

impl Signal<f64> for Sampled<'_> {
    fn sample(&mut self, times: &[f64], values: &mut [f64]) {
        let (measuring, own) = (&self.scene.measuring, &mut *self.sampler);
        let expression = &measuring.requests[self.request].expression;
        let is_enclosed = expression.can_hide_a_pulse();
        own.ranges.clear();
        for (slot, (&t, value)) in times.iter().zip(values).enumerate() {
            let state = &mut own.states[slot];
            if std::mem::replace(&mut own.times[slot], t) != t {
                self.stepper.read(t, state);
            }
            let variables = measuring.derived[self.request].iter();
            own.derived.clear();
            own.derived
                .extend(variables.map(|own| own.at(&*self.scene.model, t, state)));
            *value = expression.evaluate_with(t, state, &own.derived, &mut own.operations);
            for (place, &x) in own.operations.iter().enumerate().filter(|_| is_enclosed) {
                match own.ranges.get_mut(place) {
                    Some(range) => *range = Interval::around([range.low, range.high, x]),
                    None => own.ranges.push(Interval::around([x])),
                }
            }
        }
    }

    fn magnitude(&mut self) -> f64 {
        let terms = self.sampler.operations.iter();
        terms.fold(0.0, |most, term| term.abs().max(most))
    }

    fn unseen(&mut self) -> Option<f64> {
        let Sampler { ranges, bounds, .. } = &mut *self.sampler;
        ranges.last()?;
        let sampled = |place: usize| ranges[place].widened(OVERSHOOT * ranges[place].width());
        let expression = &self.scene.measuring.requests[self.request].expression;
        let whole = expression.enclose(sampled, bounds);
        (!whole.is_smooth).then(|| whole.range.width().min(1e300))
    }
}

impl Simulation {
    /// As `Driver::advance`. Once a measure counts, it takes a step at a time, and measures each.
    pub(super) fn drive(&mut self, t: f64, mut max_steps: u64) -> Result<Halt, ErrorKind> {
        if self.measuring.meters.is_empty() {
            return self.driver.advance(t, max_steps);
        }
        let (direction, requests) = (self.scene.timing.direction, &self.scene.measuring.requests);
        let afters = requests.iter().map(|own| direction * own.after);
        let first = afters.fold(f64::INFINITY, f64::min);
        if direction * t <= first {
            return self.driver.advance(t, max_steps);
        } else if direction * self.time() < first {
            let before = self.stats().steps;
            let halt = self.driver.advance(direction * first, max_steps)?;
            max_steps = max_steps.saturating_sub(self.stats().steps - before);
            if halt != Halt::Reached {
                return Ok(halt);
            }
        }
        // The first round only finishes the step in progress.
        for round in 0..=max_steps {
            let halt = self.driver.advance(t, round.min(1))?;
            if halt != Halt::Reached || self.time() == self.step_end() {
                self.measure_up_to_now();
            }
            if halt != Halt::Paused {
                return Ok(halt);
            }
        }
        Ok(Halt::Paused)
    }

    pub(super) fn measure_up_to_now(&mut self) {
        let mut measuring = std::mem::take(&mut self.measuring);
        self.measure_with(&mut measuring);
        self.measuring = measuring;
    }

    fn measure_with(&mut self, measuring: &mut Measuring) {
        let now = self.time();
        if self.sampler.states[0].is_empty() && !measuring.meters.is_empty() {
            // A stepper leaves alone the discrete state that it does not change.
            self.sampler.states.fill(self.state.clone());
        }
        let stepper = self.driver.stepper_mut();
        measuring.cover(&self.scene, &mut self.sampler, stepper, now);
    }

    /// A step in progress is measured on a copy, so that looking changes no bit.
    pub(super) fn refresh_measures(&mut self) {
        if !self.measuring.meters.is_empty() {
            let mut copy = self.measuring.clone();
            self.measure_with(&mut copy);
            self.measuring.readings = copy.meters.iter().map(SingleMeter::reading).collect();
        }
    }

    /// Adds what is known only at the end: the exponent from a time on.
    pub(crate) fn settle_measures(&mut self, exponent: impl Fn(f64) -> f64) {
        let values = self
            .scene
            .measuring
            .values(&self.measuring.readings, exponent);
        self.measuring.settled = Some(values);
    }

    /// The values of [`Scene::measured_names`] so far. NaN stands for no value.
    ///
    /// Only a simulation from [`new`](Self::new) has them, and a Lyapunov exponent comes only at
    /// the end of a [`Run`](crate::Run).
    pub fn measured(&self) -> Vec<f64> {
        let Measuring {
            readings, settled, ..
        } = &self.measuring;
        let so_far = || self.scene.measuring.values(readings, |_| f64::NAN);
        settled.clone().unwrap_or_else(so_far)
    }

    /// Once a run has ended, says which measures have no value.
    pub(super) fn measure_warnings(&self) -> impl Iterator<Item = String> {
        let values = self.measuring.settled.iter().flatten().enumerate();
        let lacking = values.filter(|(_, value)| value.is_nan());
        lacking.map(|(index, _)| self.scene.measuring.lack(index))
    }
}
