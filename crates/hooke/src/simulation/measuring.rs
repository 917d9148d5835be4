//! Working out a scene's measures as it runs.

use hooke_expr::{Bounds, Interval};
use hooke_models::meter::{Reading, Signal, SingleMeter};
use hooke_models::stepper::ModelStepper;
use hooke_ode::ErrorKind;
use hooke_ode::engine::{Halt, Span, StepperState};
use serde::{Deserialize, Serialize};

use super::Simulation;
use crate::Scene;
use crate::scene::measure::Tally;

/// The most times at which a panel is sampled.
const SAMPLES: usize = 9;
/// A smooth part of an expression passes its samples by less than this share of their range.
const OVERSHOOT: f64 = 0.05;
/// A polynomial through nine states, between which the fastest motion turns by so many radians, is
/// out by under 1e-8 of that motion.
const TURN_BETWEEN_NOTES: f64 = 0.2;

#[derive(Clone, Default)]
pub(super) struct Measuring {
    meters: Vec<SingleMeter>,
    /// The time up to which they have measured: the end of a step, or an event.
    covered: f64,
    stride: Option<Stride>,
    /// Up to the time of the last `refresh`.
    readings: Vec<Reading>,
    tallies: Vec<Tally>,
    /// Whether it is a copy that is read before the end, when a harmonic has no value yet.
    is_interim: bool,
    /// All the values, once the run has ended.
    settled: Option<Vec<f64>>,
}

/// The fixed steps of a linear model may be far shorter than any of its motions. It then takes many
/// at a time, as its kernel needs, and the states between them are noted.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Stride {
    steps: u64,
    seconds: f64,
    /// The notes since the start, and the time of the last.
    notes: usize,
    last: f64,
}

impl Stride {
    fn new(scene: &Scene) -> Option<Self> {
        let (dt, count) = (scene.dt()?, scene.measuring.requests.len());
        (count > 0
            && scene.events.is_empty()
            && (0..count).all(|own| scene.measuring.is_plain(own)))
        .then_some(())?;
        let scales = Some(scene.model.timescales()).filter(|own| own.is_linear)?;
        let rates = scales
            .extremes
            .iter()
            .flat_map(|mode| [mode.omega, mode.damping]);
        let fastest = rates.fold(scales.main.max(scales.excited), f64::max);
        let longest = (TURN_BETWEEN_NOTES / fastest).min(scene.timing.duration / 16.0);
        let steps = Some((longest / dt) as u64).filter(|&steps| steps > 0)?;
        Some(Self {
            steps,
            seconds: steps as f64 * dt,
            notes: 0,
            last: f64::NAN,
        })
    }
}

impl Measuring {
    pub fn new(scene: &Scene) -> Self {
        let (stride, requests) = (Stride::new(scene), scene.measuring.requests.iter());
        let has_long_steps = scene.method().is_adaptive() || stride.is_some();
        Self {
            meters: requests
                .map(|own| SingleMeter::new(own, has_long_steps))
                .collect(),
            covered: scene.start_time(),
            stride,
            tallies: vec![Tally::default(); scene.measuring.at_firings.len()],
            ..Self::default()
        }
    }

    pub fn save(&self) -> StepperState {
        let meters: Vec<_> = self.meters.iter().map(SingleMeter::save).collect();
        StepperState::new((
            meters,
            self.covered,
            self.stride,
            &self.tallies,
            &self.settled,
        ))
    }

    /// A simulation that was not measuring has saved no meters.
    pub fn restore(scene: &Scene, saved: &StepperState) -> Self {
        let mut own = Self::new(scene);
        let meters: Vec<StepperState>;
        (meters, own.covered, own.stride, own.tallies, own.settled) = saved.get();
        own.meters.truncate(meters.len());
        for (meter, saved) in own.meters.iter_mut().zip(&meters) {
            meter.restore(saved);
        }
        own
    }

    /// Under a stride. Returns whether all the notes that are kept are new.
    fn note(&mut self, t: f64, state: &[f64]) -> bool {
        let Some(stride) = self.stride.as_mut().filter(|own| own.last != t) else {
            return false;
        };
        (self.meters.iter_mut()).for_each(|meter| meter.note(t, state, 0.3 * stride.seconds));
        (stride.notes, stride.last) = (stride.notes + 1, t);
        stride.notes % (SingleMeter::NOTES - 1) == 1 && stride.notes > 1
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
            let (mut start, longest) = (
                direction * (direction * from).max(direction * after),
                scene.measuring.longest[index],
            );
            if self.is_interim && longest.is_finite() {
                continue;
            }
            let is_plain = scene.measuring.is_plain(index);
            while (to - start) * direction > 0.0 {
                let end = Some(start + direction * longest)
                    .filter(|end| (to - end) * direction > 0.0 && *end != start);
                let end = end.unwrap_or(to);
                let span = Span {
                    start: std::mem::replace(&mut start, end),
                    end,
                };
                if self.stride.is_some() {
                    meter.cover_notes(span);
                } else if let Some(polynomial) = is_plain.then(|| stepper.polynomial()).flatten() {
                    meter.cover_along(span, polynomial);
                } else {
                    meter.cover(
                        span,
                        &mut Sampled {
                            scene,
                            request: index,
                            sampler,
                            stepper,
                        },
                    );
                }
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
    /// As `Driver::advance`. Once a measure counts, it takes a step or a stride at a time, and
    /// measures each.
    pub(super) fn drive(&mut self, t: f64, mut max_steps: u64) -> Result<Halt, ErrorKind> {
        if self.measuring.meters.is_empty() {
            return self.driver.advance(t, max_steps);
        }
        let (direction, requests) = (self.scene.timing.direction, &self.scene.measuring.requests);
        let afters = requests.iter().map(|own| direction * own.after);
        let (steps, seconds) =
            (self.measuring.stride).map_or((1, 0.0), |own| (own.steps, own.seconds));
        let first = afters.fold(f64::INFINITY, f64::min) - SingleMeter::NOTES as f64 * seconds;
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
        if self.measuring.stride.is_some_and(|own| own.notes == 0) {
            self.note();
        }
        // The first round only finishes the step in progress.
        let mut next = 0;
        loop {
            let halt = self.driver.advance(t, next)?;
            let (is_between_steps, taken) =
                (self.time() == self.step_end(), self.stats().steps % steps);
            let is_due = match self.measuring.stride {
                None => is_between_steps || halt != Halt::Reached,
                Some(_) => is_between_steps && taken == 0 && self.note(),
            };
            if is_due {
                self.measure_up_to_now();
            }
            max_steps -= next;
            next = (steps - taken).min(max_steps);
            if halt != Halt::Paused || next == 0 {
                return Ok(halt);
            }
        }
    }

    /// As `Measuring::note`, of the present.
    fn note(&mut self) -> bool {
        self.driver.read(&mut self.state);
        self.measuring.note(self.driver.time(), &self.state)
    }

    /// Before the state is changed. It must have been refreshed.
    pub(super) fn measure_up_to_an_edit(&mut self) {
        self.measuring.note(self.time(), &self.state);
        self.measure_up_to_now();
        self.measuring
            .meters
            .iter_mut()
            .for_each(SingleMeter::forget_notes);
        if let Some(stride) = &mut self.measuring.stride {
            (stride.notes, stride.last) = (0, f64::NAN);
        }
    }

    fn measure_up_to_now(&mut self) {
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
            copy.is_interim = self.time() != self.scene.end_time();
            copy.note(self.time(), &self.state);
            self.measure_with(&mut copy);
            self.measuring.readings = copy.meters.iter().map(SingleMeter::reading).collect();
        }
    }

    /// Of the events that fire now, before they change the state.
    pub(super) fn tally_firings(&mut self) {
        if self.measuring.tallies.is_empty() {
            return;
        }
        self.driver.read(&mut self.state);
        let (scene, t, y) = (&self.scene, self.driver.time(), &self.state);
        for (own, tally) in scene
            .measuring
            .at_firings
            .iter()
            .zip(&mut self.measuring.tallies)
        {
            let fires = self
                .driver
                .fired()
                .iter()
                .any(|event| own.events.contains(event));
            if fires && (t - own.after) * scene.timing.direction >= 0.0 {
                let derived = own.derived.iter().map(|own| own.at(&*scene.model, t, y));
                let (derived, work): (Vec<f64>, _) = (derived.collect(), &mut tally.operations);
                let value = match own.is_unwrapped {
                    true => own.expression.evaluate_unwrapped(t, y, &derived, work),
                    false => own.expression.evaluate_with(t, y, &derived, work),
                };
                tally.add(t, value);
            }
        }
    }

    /// With those that are known only at the end.
    pub(crate) fn settle_measures(&mut self, values: Vec<f64>) {
        self.measuring.settled = Some(values);
    }

    /// The values of [`Scene::measured_names`] so far. NaN stands for no value.
    ///
    /// Only a simulation from [`new`](Self::new) has them. A harmonic comes only at the scene's end,
    /// and a Lyapunov exponent or a Floquet multiplier only at the end of a [`Run`](crate::Run).
    pub fn measured(&self) -> Vec<f64> {
        let (own, has_finished) = (&self.measuring, self.time() == self.scene.end_time());
        let so_far = || (self.scene.measuring).values(&own.readings, &own.tallies, has_finished);
        own.settled.clone().unwrap_or_else(so_far)
    }

    /// Once a run has ended, says which measures have no value.
    pub(super) fn measure_warnings(&self) -> impl Iterator<Item = String> {
        let values = self.measuring.settled.iter().flatten().enumerate();
        let lacking = values.filter(|(_, value)| value.is_nan());
        lacking.map(|(index, _)| self.scene.measuring.lack(index))
    }
}
