//! The frequencies in a signal.

use std::f64::consts::{PI, TAU};

use hooke_schema::format::figure;
use realfft::RealFftPlanner;

use super::AnalysisError;
use crate::observer::Observer;
use crate::quantity::Quantity;
use crate::{Moment, Readout, Run, Scene};

const FEWEST_SAMPLES: usize = 16;
const MOST_SAMPLES: usize = 1 << 24;
const MOST_PEAKS: usize = 20;
/// As a share of the strongest.
const FAINTEST_PEAK: f64 = 1e-4;

/// A sinusoid within a signal.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Peak {
    /// In hertz.
    pub frequency: f64,
    /// Half of its swing, in the signal's unit.
    pub amplitude: f64,
}

/// The amplitude spectrum of a signal, less its mean, under a Hann window.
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
    /// It is sampled at `run.sample` or, if the scene gives none, finely enough for the model.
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
        let (quantity, mut scene) = (scene.quantity(quantity)?, scene.clone());
        scene.timing.sample = Self::interval(&scene)?;
        let Some((mut samples, run)) = sample(&scene, &quantity, observer)? else {
            return Ok(None);
        };
        // Where nothing is known of the model's frequencies, the steps that it took bound them.
        let (main, steps) = (
            scene.model.timescales().main,
            run.simulation().stats().steps as f64,
        );
        let (span, mut longest) = (
            (run.simulation().time() - scene.start_time()).abs(),
            PI / main,
        );
        let needed = if scene.method().is_adaptive() {
            4.0 * steps
        } else {
            steps
        };
        if main == 0.0 && needed > samples.len() as f64 {
            let mut fine = scene.clone();
            fine.timing.sample = span / needed.min(MOST_SAMPLES as f64 - 1.0);
            let Some((finer, _)) = sample(&fine, &quantity, observer)? else {
                return Ok(None);
            };
            if scene.timing.is_sample_given {
                let highest = Self::from_samples(&finer, fine.timing.sample)?.highest_strong_peak();
                longest = 0.5 / highest.unwrap_or(0.0);
            } else {
                (samples, scene) = (finer, fine);
            }
        }
        let mut spectrum = Self::from_samples(&samples, scene.timing.sample)?;
        spectrum
            .warnings
            .extend((scene.timing.sample > longest).then(|| {
                format!(
                    "the samples are too far apart for the motion, so the peaks may be false. Set \
                     run.sample = {} or less.",
                    figure(longest / 4.0, 2)
                )
            }));
        spectrum
            .warnings
            .extend(run.simulation().is_stopped().then(|| {
            format!(
                "an event stopped the run after {} s, so the peaks are good only to about {} Hz.",
                figure(span, 3),
                figure(1.0 / span, 2)
            )
        }));
        Ok(Some(spectrum))
    }

    /// Why its peaks may not be trusted.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The time between the samples that [`of`](Self::of) takes.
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
        // Zeros after the signal put several lines on each peak, for the interpolation.
        let length =
            (samples.len() * if samples.len() < 1 << 20 { 3 } else { 1 }).next_power_of_two();
        let transform = RealFftPlanner::new().plan_fft_forward(length);
        let (mut signal, mut lines) = (transform.make_input_vec(), transform.make_output_vec());
        signal
            .iter_mut()
            .zip(samples)
            .enumerate()
            .for_each(|(index, (out, x))| *out = window(index) * (x - mean) / (count / 4.0));
        transform
            .process(&mut signal, &mut lines)
            .map_err(|error| AnalysisError::Refused(error.to_string()))?;
        let amplitudes = lines.iter().map(|line| line.norm()).collect();
        let mut spectrum = Self {
            spacing: 1.0 / (interval * length as f64),
            amplitudes,
            ..Self::default()
        };
        spectrum.find_peaks(interval * count, 1e-12 * mean.abs());
        Ok(spectrum)
    }

    fn find_peaks(&mut self, duration: f64, rounding: f64) {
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
        let faintest = maxima
            .first()
            .map_or(0.0, |peak| FAINTEST_PEAK * peak.amplitude);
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
            if self.peaks.len() < MOST_PEAKS
                && maximum.amplitude > 2.0 * self.peaks.iter().map(lobes).sum::<f64>()
            {
                self.peaks.push(maximum);
            }
        }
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

/// The quantity at each of the run's evenly spaced rows, and the ended run. None if the work was
/// cancelled.
fn sample(
    scene: &Scene,
    quantity: &Quantity,
    observer: &dyn Observer,
) -> Result<Option<(Vec<f64>, Run)>, AnalysisError> {
    let (mut run, mut samples, timing) = (Run::new(scene), Vec::<f64>::new(), &scene.timing);
    let is_finite = |samples: &[f64]| samples.last().is_none_or(|last| last.is_finite());
    let followed = run.follow(observer, |run, moment| {
        // The last row comes early, unless the sample divides the duration.
        let due = timing.start + timing.direction * timing.sample * samples.len() as f64;
        if moment == Moment::Row && (run.simulation().time() - due).abs() < 1e-3 * timing.sample {
            samples.push(Readout::new(run.simulation()).value(quantity));
        }
        observer.report(run.progress());
        is_finite(&samples)
    });
    run.failure().cloned().map_or(Ok(()), Err)?;
    if !is_finite(&samples) {
        let time = figure(run.simulation().time(), 6);
        return Err(AnalysisError::Refused(format!(
            "`{:.60}` has no value at t = {time} s, so it has no spectrum; choose another quantity",
            quantity.name
        )));
    }
    Ok(followed.map(|()| (samples, run)))
}

fn too_few() -> AnalysisError {
    AnalysisError::Refused(format!(
        "a spectrum needs {FEWEST_SAMPLES} samples; lengthen run.duration, or shorten run.sample"
    ))
}
