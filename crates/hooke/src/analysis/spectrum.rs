//! The frequencies in a signal.

use std::f64::consts::{PI, TAU};

use hooke_schema::format::figure;
use realfft::RealFftPlanner;
use web_time::Instant;

use super::AnalysisError;
use super::sampling::Sampler;
use crate::observer::Observer;
use crate::pacer::Pacer;
use crate::{Scene, Simulation};

pub(super) const FEWEST_SAMPLES: usize = 16;
const MOST_SAMPLES: usize = 1 << 24;
const MOST_PEAKS: usize = 20;
/// As a share of the strongest.
const FAINTEST_PEAK: f64 = 1e-4;
/// With fewer cycles in the signal, a peak cannot be told from a slow drift.
const FEWEST_CYCLES: f64 = 2.0;
/// The ends of a drift stand at most so many times above its spectrum, which the window takes from
/// the middle.
const DRIFT_ENDS: f64 = 100.0;
/// A true peak has the same height at both intervals, but for the spacing of the lines.
const MOST_HEIGHT_RATIO: f64 = 1.4;

/// A sinusoid within a signal.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Peak {
    /// In hertz.
    pub frequency: f64,
    /// Half of its swing, in the signal's unit.
    pub amplitude: f64,
}

/// The amplitude spectrum of a signal, less its mean and its steady drift, under a Hann window.
///
/// ```
/// let spectrum = hooke::Spectrum::of(&hooke::Scene::open("simple-pendulum")?, "theta0")?;
/// assert!((spectrum.peaks()[0].frequency - 0.4947).abs() < 1e-3);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Spectrum {
    spacing: f64,
    amplitudes: Vec<f64>,
    peaks: Vec<Peak>,
    warnings: Vec<String>,
}

impl Spectrum {
    /// Of a quantity over a scene's whole run: a name from its results, or an expression of them.
    /// It is sampled at `run.sample`, or more finely where that would show aliases.
    ///
    /// # Errors
    ///
    /// If the quantity is wrong, there are too few or too many samples, or the simulation fails.
    pub fn of(scene: &Scene, quantity: &str) -> Result<Self, AnalysisError> {
        Self::observed(scene, quantity, &()).map(Option::unwrap_or_default)
    }

    /// As [`of`](Self::of). Returns none if the work was cancelled.
    ///
    /// # Errors
    ///
    /// As for `of`.
    pub fn observed(
        scene: &Scene,
        quantity: &str,
        observer: &dyn Observer,
    ) -> Result<Option<Self>, AnalysisError> {
        let (quantity, mut interval) = (scene.quantity(quantity)?, Self::interval(scene)?);
        loop {
            let duration = scene.timing.duration;
            let mut sampler = Sampler::new(Simulation::new(scene), &quantity, duration, interval);
            if !sample_all(&mut sampler, observer)? {
                return Ok(None);
            }
            let (simulation, span) = (&sampler.simulation, sampler.elapsed());
            let finest = span / (MOST_SAMPLES - 1) as f64;
            if sampler.samples[0].len() < FEWEST_SAMPLES
                && !scene.timing.is_sample_given
                && span > 0.0
            {
                interval = span / 1000.0;
                continue;
            }
            let (mut spectrum, has_aliases) = Self::without_aliases(&sampler)?;
            if has_aliases && interval > finest {
                // The steps that the run took bound the frequencies of its state.
                let of_steps = span / (2 * simulation.stats().steps) as f64;
                interval = (interval / 4.0)
                    .min(of_steps.max(interval / 64.0))
                    .max(finest);
                continue;
            }
            let of_aliases = has_aliases.then(|| {
                format!(
                    "`{:.60}` changes faster than {MOST_SAMPLES} samples can follow, so peaks are \
                     missing. Shorten run.duration.",
                    quantity.name
                )
            });
            let of_stop = simulation.is_stopped().then(|| {
                format!(
                    "an event stopped the run after {} s, so the peaks are good only to about {} \
                     Hz.",
                    figure(span, 3),
                    figure(1.0 / span, 2)
                )
            });
            spectrum.warnings = simulation.warnings();
            spectrum
                .warnings
                .extend(of_aliases.into_iter().chain(of_stop));
            return Ok(Some(spectrum));
        }
    }

    /// With only the peaks that both intervals show. Returns too whether there were others.
    pub(super) fn without_aliases(sampler: &Sampler) -> Result<(Self, bool), AnalysisError> {
        let of = |k: usize| Self::from_samples(&sampler.samples[k], sampler.intervals[k]);
        let (mut spectrum, other) = (of(0)?, of(1)?);
        let agrees = |peak: &Peak| spectrum.agrees_with(&other, peak.frequency);
        let has_aliases = !spectrum.peaks.iter().chain(&other.peaks).all(agrees);
        spectrum.peaks = spectrum.peaks.iter().copied().filter(agrees).collect();
        Ok((spectrum, has_aliases))
    }

    /// Whether the two curves have about the same height at this frequency.
    fn agrees_with(&self, other: &Self, frequency: f64) -> bool {
        let [a, b] = [self, other].map(|spectrum| {
            let place = frequency / spectrum.spacing;
            let line = |index: usize| spectrum.amplitudes.get(index).copied().unwrap_or(0.0);
            line(place as usize) * (1.0 - place.fract()) + line(place as usize + 1) * place.fract()
        });
        a.max(b) <= MOST_HEIGHT_RATIO * a.min(b)
    }

    /// Why its peaks may not be trusted.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The time between the samples that [`of`](Self::of) takes, unless they show aliases.
    ///
    /// # Errors
    ///
    /// If they would be too few or too many.
    pub fn interval(scene: &Scene) -> Result<f64, AnalysisError> {
        let (timing, scales) = (&scene.timing, scene.model.timescales());
        let fastest = scales
            .extremes
            .iter()
            .map(|mode| mode.omega)
            .fold(scales.main, f64::max);
        let count = if scales.is_linear {
            fastest * timing.duration / 2.0
        } else {
            32_768_f64.max(2.0 * fastest * timing.duration)
        };
        let interval = if timing.is_sample_given {
            timing.sample
        } else {
            timing.duration / count.clamp(1000.0, 1e6).ceil()
        };
        match timing.duration / interval {
            count if count > MOST_SAMPLES as f64 => Err(AnalysisError::Refused(format!(
                "run.sample gives more than the {MOST_SAMPLES} samples that a spectrum may have; \
                 make it at least {}",
                figure(1.01 * timing.duration / MOST_SAMPLES as f64, 3)
            ))),
            count if count < FEWEST_SAMPLES as f64 => Err(too_few()),
            _ => Ok(interval),
        }
    }

    /// Of samples taken `interval` seconds apart.
    ///
    /// # Errors
    ///
    /// If there are fewer than 16, one is not finite, or the interval is not above 0.
    pub fn from_samples(samples: &[f64], interval: f64) -> Result<Self, AnalysisError> {
        if samples.len() < FEWEST_SAMPLES {
            return Err(too_few());
        } else if !(interval > 0.0 && interval.is_finite() && samples.iter().all(|x| x.is_finite()))
        {
            let why = "a spectrum needs a quantity that always has a value, at an interval above 0";
            return Err(AnalysisError::Refused(why.to_owned()));
        }
        let count = samples.len() as f64;
        let window = |index: usize| 0.5 - 0.5 * (TAU * (index as f64 + 0.5) / count).cos();
        let mean = samples
            .iter()
            .enumerate()
            .map(|(index, x)| window(index) * x / (count / 2.0))
            .sum::<f64>();
        // The line that fits best under the window. The place runs from −½ to ½.
        let place = |index: usize| (index as f64 + 0.5) / count - 0.5;
        let (moment, spread) =
            samples
                .iter()
                .enumerate()
                .fold((0.0, 0.0), |(moment, spread), (index, x)| {
                    let weight = window(index) * place(index) / count;
                    (moment + weight * (x - mean), spread + weight * place(index))
                });
        let drift = moment / spread;
        // Zeros after the signal put several lines on each peak, for the interpolation.
        let length =
            (samples.len() * if samples.len() < 1 << 20 { 3 } else { 1 }).next_power_of_two();
        let transform = RealFftPlanner::new().plan_fft_forward(length);
        let (mut signal, mut lines) = (transform.make_input_vec(), transform.make_output_vec());
        signal
            .iter_mut()
            .zip(samples)
            .enumerate()
            .for_each(|(index, (out, x))| {
                *out = window(index) * (x - mean - drift * place(index)) / (count / 4.0)
            });
        transform
            .process(&mut signal, &mut lines)
            .map_err(|error| AnalysisError::Refused(error.to_string()))?;
        let amplitudes = lines.iter().map(|line| line.norm()).collect();
        let mut spectrum = Self {
            spacing: 1.0 / (interval * length as f64),
            amplitudes,
            ..Self::default()
        };
        // What is left of a drift is largest at the ends, and they set the height of its lobes.
        let residual = |index: usize| (samples[index] - mean - drift * place(index)).abs();
        let slow = spectrum
            .points()
            .take_while(|point| point[0] * interval * count < FEWEST_CYCLES);
        let slow = slow.fold(0.0, |most, point| point[1].max(most));
        let left = (residual(0) + residual(samples.len() - 1)).min(DRIFT_ENDS * slow);
        spectrum.find_peaks(interval * count, left, 1e-12 * (mean.abs() + drift.abs()));
        Ok(spectrum)
    }

    fn find_peaks(&mut self, duration: f64, drift: f64, rounding: f64) {
        let maxima = self
            .amplitudes
            .array_windows()
            .enumerate()
            .filter(|(_, [a, b, c])| b > a && b >= c && *b > rounding);
        // The top of a peak is nearly a parabola in the logarithm, and under a fifth above its
        // highest line.
        let top = |(index, heights): (usize, &[f64; 3])| {
            let [a, b, c] = heights.map(|height| height.max(1e-3 * heights[1]).ln());
            let shift = Some(0.5 * (a - c) / (a - 2.0 * b + c))
                .filter(|shift| shift.is_finite())
                .unwrap_or(0.0);
            Peak {
                frequency: (index as f64 + 1.0 + shift) * self.spacing,
                amplitude: (b - 0.25 * (a - c) * shift).exp().min(1.2 * heights[1]),
            }
        };
        let mut maxima: Vec<Peak> = maxima.map(top).collect();
        maxima.sort_by(|a, b| b.amplitude.total_cmp(&a.amplitude));
        let is_drift = |peak: &Peak| peak.frequency * duration < FEWEST_CYCLES;
        let faintest = maxima
            .iter()
            .find(|maximum| !is_drift(maximum))
            .map_or(0.0, |peak| FAINTEST_PEAK * peak.amplitude);
        let mut found = Vec::new();
        for maximum in maxima
            .into_iter()
            .take_while(|maximum| maximum.amplitude >= faintest)
        {
            // The window gives each sinusoid side lobes, under 1/(πk(k² − 1)) of it at k cycles a
            // duration away.
            let lobe =
                |gap: f64| 1.0 / (PI * gap * duration * ((gap * duration).powi(2) - 1.0)).max(4.0);
            let lobes = |peak: &Peak| {
                peak.amplitude
                    * (lobe((maximum.frequency - peak.frequency).abs())
                        + lobe(maximum.frequency + peak.frequency))
            };
            let masked = 2.0 * found.iter().map(lobes).sum::<f64>();
            if maximum.amplitude > masked + 4.0 * drift * lobe(maximum.frequency)
                && !is_drift(&maximum)
            {
                found.push(maximum);
            }
            if found.len() == MOST_PEAKS {
                break;
            }
        }
        self.peaks = found;
    }

    /// Up to twenty, the strongest first. A constant signal has none.
    pub fn peaks(&self) -> &[Peak] {
        &self.peaks
    }

    /// The whole curve, as frequency and amplitude, from 0 Hz to half the rate of sampling.
    pub fn points(&self) -> impl Iterator<Item = [f64; 2]> {
        self.amplitudes
            .iter()
            .enumerate()
            .map(|(index, &amplitude)| [index as f64 * self.spacing, amplitude])
    }

    fn highest_strong_peak(&self) -> Option<f64> {
        let strong = self
            .peaks
            .iter()
            .filter(|peak| peak.amplitude > 0.015 * self.peaks[0].amplitude);
        strong.map(|peak| peak.frequency).reduce(f64::max)
    }

    /// A frequency above which there is little to see.
    pub fn highest_frequency_of_interest(&self) -> f64 {
        (1.25 * self.highest_strong_peak().unwrap_or(f64::INFINITY))
            .max(self.peaks.first().map_or(0.0, |peak| 3.5 * peak.frequency))
            .min(self.spacing * self.amplitudes.len() as f64)
    }
}

/// Returns false if the work was cancelled.
fn sample_all(sampler: &mut Sampler, observer: &dyn Observer) -> Result<bool, AnalysisError> {
    let mut pacer = Pacer::new(0.05);
    while !observer.is_cancelled() {
        let (started, steps) = (Instant::now(), sampler.simulation.stats().steps);
        if sampler.advance_steps(pacer.steps())? {
            return Ok(true);
        }
        let taken = sampler.simulation.stats().steps - steps;
        pacer.record(taken, started.elapsed().as_secs_f64());
        observer.report(sampler.elapsed() / sampler.simulation.scene().timing.duration);
    }
    Ok(false)
}

fn too_few() -> AnalysisError {
    AnalysisError::Refused(format!(
        "a spectrum needs {FEWEST_SAMPLES} samples; lengthen run.duration, or shorten run.sample"
    ))
}
