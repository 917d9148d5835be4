//! A quantity as sound. It is sampled so finely that nothing folds into hearing, and then filtered
//! and resampled.

use std::f64::consts::{PI, TAU};
use std::io::Cursor;

use hooke_models::STABLE_TURN;
use hooke_ode::engine::{Halt, Settings};
use hooke_schema::format::{exact, figure, round_step};
use rubato::audioadapter_buffers::direct::InterleavedSlice;
use rubato::{Fft, FixedSync, Resampler, WindowFunction};
use web_time::Instant;

use super::{AnalysisError, Spectrum, refuse};
use crate::pacer::Pacer;
use crate::{Observer, Quantity, Readout, Scene, Simulation};

const RATE: f64 = Sound::RATE as f64;
/// In hertz.
const HEARING: [f64; 2] = [20.0, 20_000.0];
const PLEASANT_PITCH: f64 = 440.0;
const MOST_SECONDS: f64 = 600.0;
/// The frames that are resampled at once, which is also the length of the filter.
const CHUNK: usize = 512;
/// The frames over which it fades in and out, so that it does not click.
const FADE: usize = 64;
const PEAK: f64 = 0.9;
/// Samples for each frame. With jumps or kinks, the aliases fall only as a power of their number.
const MOST_OVERSAMPLING: usize = 512;
const OVERSAMPLING_OF_JUMPS: usize = 32;
/// So many harmonics of the fastest motion are allowed for, if anything is nonlinear.
const HARMONICS: f64 = 4.0;
/// A step may turn what is heard by so many radians. RK4's pitch is then out by 2e-6.
const AUDIBLE_TURN: f64 = 0.125;
/// Shares of the power: with less in hearing there is a warning, and then only the filter's leakage.
const FAINT: f64 = 0.01;
const SILENT: f64 = 1e-9;

/// One quantity of a run, as one channel of sound.
///
/// ```
/// use hooke::{Draft, Sound};
///
/// let mut draft = Draft::open("guitar")?;
/// draft.set("run.duration", "0.01")?;
/// let sound = Sound::of(&draft.check()?, "y0", 1.0, &())?;
/// assert_eq!(sound.samples().len(), 441);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Sound {
    samples: Vec<f64>,
    warnings: Vec<String>,
}

impl Sound {
    /// The samples in a second.
    pub const RATE: u32 = 44_100;

    /// Of a quantity over a scene's whole run, played so many times as fast as it happens.
    ///
    /// # Errors
    ///
    /// If the quantity is wrong or constant, the sound would last over ten minutes, or the
    /// simulation fails.
    pub fn of(
        scene: &Scene,
        quantity: &str,
        speed: f64,
        observer: &dyn Observer,
    ) -> Result<Self, AnalysisError> {
        let plan = Plan {
            quantity: scene.named_quantity(quantity)?,
            scene: scene.clone(),
            start: None,
            speed,
            seconds: scene.timing.duration / speed,
        };
        let mut recorder = Recorder::new(plan)?;
        while !observer.is_cancelled() {
            if let Some(sound) = recorder.work(0.05)? {
                return Ok(sound);
            }
            observer.report(recorder.progress());
        }
        Err(AnalysisError::Cancelled)
    }

    /// Their mean is taken out, and the largest is ±0.9, unless nothing of it can be heard.
    pub fn samples(&self) -> &[f64] {
        &self.samples
    }

    /// Among them, that its pitch is beyond hearing.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The bytes of a WAV file, with 16 bits to a sample.
    pub fn to_wav(&self) -> Vec<u8> {
        let (mut file, sample_format) = (Cursor::new(Vec::new()), hound::SampleFormat::Int);
        let form = hound::WavSpec {
            channels: 1,
            sample_rate: Self::RATE,
            bits_per_sample: 16,
            sample_format,
        };
        let written = hound::WavWriter::new(&mut file, form).and_then(|mut writer| {
            let mut whole = self
                .samples
                .iter()
                .map(|own| (own * f64::from(i16::MAX)).round() as i16);
            whole
                .try_for_each(|sample| writer.write_sample(sample))
                .and_then(|()| writer.finalize())
        });
        written.expect("memory takes any such file");
        file.into_inner()
    }
}

#[derive(Clone)]
struct Plan {
    scene: Scene,
    /// A time and a state, in place of the scene's.
    start: Option<(f64, Vec<f64>)>,
    quantity: Quantity,
    speed: f64,
    seconds: f64,
}

impl Plan {
    /// The model's highest angular frequency, if it knows that, and whether it has no others.
    fn fastest(&self) -> Option<(f64, bool)> {
        let (scene, scales) = (&self.scene, self.scene.model.timescales());
        let fastest = scales
            .extremes
            .iter()
            .map(|mode| mode.omega)
            .fold(scales.main, f64::max);
        let is_linear =
            scales.is_linear && scene.discontinuity().is_none() && !scene.model.facts().has_contact;
        scene.has_default_step().then_some((fastest, is_linear))
    }

    /// A frequency f is heard at the rate of sampling less f, which is to be beyond the filter.
    fn least_oversampling(&self) -> usize {
        let is_state = self
            .scene
            .model
            .layout()
            .index_of(&self.quantity.name)
            .is_some();
        let highest = self.fastest().map_or(0.0, |(omega, is_linear)| {
            omega / TAU
                * self.speed
                * if is_linear && is_state {
                    1.0
                } else {
                    HARMONICS
                }
        });
        let has_jumps =
            self.scene.discontinuity().is_some() || self.quantity.expression.can_be_rough();
        ((highest / RATE + 0.5).ceil() as usize).max(if has_jumps {
            OVERSAMPLING_OF_JUMPS
        } else {
            1
        })
    }

    /// With a step that divides the interval, where the step is Hooke's to choose. In a linear
    /// model, the modes beyond hearing need not keep their phase.
    fn scene_for(&self, interval: f64) -> Scene {
        let (scene, settings) = (&self.scene, &self.scene.settings);
        let mut dt = settings.dt;
        if let Some((omega, true)) = self.fastest().filter(|_| scene.method().order() >= 4) {
            let damping = scene
                .model
                .timescales()
                .extremes
                .iter()
                .fold(0.0, |most, mode| mode.damping.max(most));
            let heard = omega.min(TAU * HEARING[1] / self.speed);
            dt = dt.max(
                (STABLE_TURN / omega.max(damping))
                    .min(AUDIBLE_TURN / heard)
                    .min(settings.max_step),
            );
        }
        if dt < interval {
            dt = interval / (interval / dt).ceil();
        }
        let mut scene = scene.clone();
        if scene.is_step_chosen {
            scene.settings = Settings {
                dt,
                ..scene.settings
            };
        }
        scene
    }
}

/// The work toward a sound, which can be done in slices.
pub struct Recorder {
    plan: Plan,
    oversampling: usize,
    simulation: Simulation,
    start: f64,
    /// A sample is due after each so many of this time, so that it can fall exactly on a step.
    spacing: (u64, f64),
    resampler: Fft<f64>,
    /// Those that wait for it, less the first of all.
    samples: Vec<f64>,
    count: u64,
    first: f64,
    last: f64,
    /// Of the samples, their squares and the squares of their differences.
    sums: [f64; 3],
    steps_before_chunk: u64,
    is_undersampled: bool,
    frames: Vec<f64>,
    pacer: Pacer,
}

impl Recorder {
    /// From a simulation's present, at a speed that brings its slowest swing into hearing.
    pub fn ahead_of(
        simulation: &Simulation,
        quantity: &Quantity,
        seconds: f64,
    ) -> Result<Self, AnalysisError> {
        let period = simulation.scene().period().filter(|own| own.is_normal());
        let is_hard_to_hear =
            |period: &f64| !(2.0 * HEARING[0]..HEARING[1] / 4.0).contains(&period.recip());
        Self::new(Plan {
            scene: simulation.scene().clone(),
            start: Some((simulation.time(), simulation.whole_state().to_vec())),
            quantity: quantity.clone(),
            speed: period
                .filter(is_hard_to_hear)
                .map_or(1.0, |own| round_step(PLEASANT_PITCH * own)),
            seconds,
        })
    }

    fn new(plan: Plan) -> Result<Self, AnalysisError> {
        let length = || {
            format!(
                "at this speed, run.duration gives {} s of sound",
                figure(plan.seconds, 3)
            )
        };
        if !(plan.speed > 0.0 && plan.speed.is_finite()) {
            return refuse("the speed of a sound must be a number above 0");
        } else if plan.seconds > MOST_SECONDS {
            return refuse(format!(
                "{}, and the most is {MOST_SECONDS} s; shorten it, or raise --speed",
                length()
            ));
        } else if plan.seconds * RATE < 2.0 * FADE as f64 {
            return refuse(format!(
                "{}, which is too short to hear; lengthen it, or lower --speed",
                length()
            ));
        }
        Ok(Self::oversampled(plan.least_oversampling(), plan))
    }

    fn oversampled(wanted: usize, plan: Plan) -> Self {
        let oversampling = wanted.min(MOST_OVERSAMPLING);
        let interval = plan.speed / (RATE * oversampling as f64);
        let scene = plan.scene_for(interval);
        let (direction, on_steps) = (
            scene.timing.direction,
            scene
                .dt()
                .filter(|&dt| scene.is_step_chosen && dt <= interval),
        );
        let simulation = match plan.start.clone() {
            Some((t, state)) => Simulation::resume(scene, t, state, direction * f64::INFINITY),
            None => Simulation::new(&scene),
        };
        let (chunk, window) = (CHUNK * oversampling, WindowFunction::BlackmanHarris2);
        Self {
            plan,
            oversampling,
            start: simulation.time(),
            simulation,
            spacing: on_steps.map_or((1, direction * interval), |dt| {
                ((interval / dt).round() as u64, direction * dt)
            }),
            resampler: Fft::new_custom(oversampling, 1, chunk, 1, 1, window, FixedSync::Both)
                .expect("the rates are above 0"),
            samples: Vec::new(),
            count: 0,
            first: 0.0,
            last: 0.0,
            sums: [0.0; 3],
            steps_before_chunk: 0,
            is_undersampled: wanted > oversampling,
            frames: Vec::new(),
            pacer: Pacer::new(0.002),
        }
    }

    pub fn speed(&self) -> f64 {
        self.plan.speed
    }

    /// From 0 to 1.
    pub fn progress(&self) -> f64 {
        self.count as f64 / ((self.plan.seconds * RATE).round() * self.oversampling as f64)
    }

    /// Works for about so many seconds. Returns the sound once it is whole.
    pub fn work(&mut self, seconds: f64) -> Result<Option<Sound>, AnalysisError> {
        let began = Instant::now();
        while began.elapsed().as_secs_f64() < seconds {
            let (started, before) = (Instant::now(), self.simulation.stats().steps);
            // A sample counts as a step.
            let (allowed, mut done) = (self.pacer.steps(), 0);
            for calls in 1.. {
                if self.progress() >= 1.0 || self.sample(allowed - done)? == Halt::Stopped {
                    return self.finish().map(Some);
                }
                done = calls + self.simulation.stats().steps.saturating_sub(before);
                if done >= allowed {
                    break;
                }
            }
            self.pacer.record(done, started.elapsed().as_secs_f64());
        }
        Ok(None)
    }

    fn sample(&mut self, most_steps: u64) -> Result<Halt, AnalysisError> {
        let t = self.start + (self.count * self.spacing.0) as f64 * self.spacing.1;
        let halt = self.simulation.advance_unread(t, most_steps)?;
        if halt != Halt::Reached {
            return Ok(halt);
        }
        self.simulation.refresh();
        let value = Readout::new(&self.simulation).value(&self.plan.quantity);
        if !value.is_finite() {
            let (name, t) = (&self.plan.quantity.name, figure(t, 6));
            return refuse(format!(
                "`{name:.60}` has no value at t = {t} s, so it has no sound; choose another quantity"
            ));
        } else if self.count == 0 {
            self.first = value;
        }
        let sample = value - self.first;
        let terms = [sample, sample * sample, (sample - self.last).powi(2)];
        self.sums = [0, 1, 2].map(|k| self.sums[k] + terms[k]);
        (self.count, self.last) = (self.count + 1, sample);
        self.samples.push(sample);
        if self.samples.len() == CHUNK * self.oversampling {
            self.resample();
            self.keep_up_with_the_steps();
        }
        Ok(halt)
    }

    /// The steps bound the frequencies of a model that does not know them. If they outnumber the
    /// samples, it starts again with more.
    fn keep_up_with_the_steps(&mut self) {
        let (steps, is_adaptive) = (
            self.simulation.stats().steps,
            self.simulation.scene().method().is_adaptive(),
        );
        let taken = steps - std::mem::replace(&mut self.steps_before_chunk, steps);
        let wanted = (taken as usize * (1 + usize::from(is_adaptive))).div_ceil(CHUNK);
        if wanted <= self.oversampling
            || self
                .plan
                .fastest()
                .is_some_and(|(_, is_linear)| is_linear || !is_adaptive)
        {
            return;
        }
        match self.oversampling < MOST_OVERSAMPLING {
            true => {
                *self = Self::oversampled(
                    wanted.next_power_of_two().min(MOST_OVERSAMPLING),
                    self.plan.clone(),
                )
            }
            false => self.is_undersampled |= wanted > 8 * MOST_OVERSAMPLING,
        }
    }

    /// A chunk that is not full goes on at its last value.
    fn resample(&mut self) {
        let mut frames = [0.0; CHUNK];
        self.samples.resize(CHUNK * self.oversampling, self.last);
        let given = InterleavedSlice::new(&self.samples, 1, self.samples.len());
        let outcome = given
            .ok()
            .zip(InterleavedSlice::new_mut(&mut frames, 1, CHUNK).ok());
        let outcome = outcome
            .map(|(given, mut out)| self.resampler.process_into_buffer(&given, &mut out, None));
        assert!(
            matches!(outcome, Some(Ok(_))),
            "the chunks have the resampler's lengths"
        );
        self.frames.extend(frames);
        self.samples.clear();
    }

    fn finish(&mut self) -> Result<Sound, AnalysisError> {
        let (count, [sum, squares, changes]) = (self.count as f64, self.sums);
        let (power, length) = (
            squares / count - (sum / count).powi(2),
            self.count as usize / self.oversampling,
        );
        if power.is_nan() || power <= (4.0 * f64::EPSILON * self.first).powi(2) {
            let name = &self.plan.quantity.name;
            return refuse(format!(
                "`{name:.60}` does not change, so it has no sound; set the model moving, or choose another quantity"
            ));
        }
        (0..2).for_each(|_| self.resample());
        let mut samples = std::mem::take(&mut self.frames);
        samples.drain(..self.resampler.output_delay());
        samples.truncate(length);
        // The filter rings at the ends.
        let edge = (CHUNK / 2).min(length / 4);
        let middle = &samples[edge..length - edge];
        let mean = middle.iter().sum::<f64>() / middle.len() as f64;
        let heard = middle.iter().map(|own| (own - mean).powi(2)).sum::<f64>()
            / middle.len() as f64
            / power;
        let typical = (changes / count / power).sqrt() * RATE * self.oversampling as f64 / TAU;
        let mut warnings = self.simulation.warnings();
        if typical < HEARING[0] {
            let few = Vec::from_iter(samples.iter().copied().step_by(64));
            let spectrum = Spectrum::from_samples(&few, 64.0 / RATE).unwrap_or_default();
            warnings.push(
                self.beyond_hearing(
                    spectrum
                        .peaks()
                        .first()
                        .map_or(typical, |peak| peak.frequency),
                    "below",
                ),
            );
        } else if typical > HEARING[1] && heard < FAINT {
            let lowest = self
                .plan
                .scene
                .period()
                .map(|period| self.plan.speed / period);
            let pitch = lowest.filter(|own| (HEARING[1]..typical).contains(own));
            warnings.push(self.beyond_hearing(pitch.unwrap_or(typical), "above"));
        } else if self.is_undersampled {
            warnings.push("the model's fastest motion is too fast to sample, so there may be aliases. Lower --speed.".to_owned());
        }
        for (index, sample) in samples.iter_mut().enumerate() {
            let share = (index.min(length - 1 - index) as f64 / FADE as f64).min(1.0);
            *sample = (*sample - sum / count) * (0.5 - 0.5 * (PI * share).cos());
        }
        let peak = samples
            .iter()
            .fold(f64::MIN_POSITIVE, |most, own| own.abs().max(most));
        let is_silent = heard < SILENT && typical > HEARING[1];
        samples
            .iter_mut()
            .for_each(|own| *own = if is_silent { 0.0 } else { PEAK * (*own / peak) });
        Ok(Sound { samples, warnings })
    }

    fn beyond_hearing(&self, pitch: f64, side: &str) -> String {
        let Plan { speed, seconds, .. } = self.plan;
        let better = round_step(speed * PLEASANT_PITCH / pitch);
        let length = match seconds * speed / better {
            ..0.5 => format!(", and run.duration = {} then lasts a second", exact(better)),
            _ => String::new(),
        };
        format!(
            "its pitch is about {} Hz, which is {side} hearing. --speed {} brings it to about {} Hz{length}.",
            figure(pitch, 2),
            exact(better),
            figure(pitch * better / speed, 2)
        )
    }
}
