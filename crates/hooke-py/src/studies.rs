//! Spectra, sounds, exponents, modes, fits, searches and orbits. Each comes with its remarks.

use std::path::PathBuf;

use hooke::internal::{decode_text, fitted_curves, fitted_times, read_file};
use hooke::{
    AnalysisError, DataColumns, Fit, Goal, KeyRange, Lyapunov, Measurements, Modes, Orbit, Search,
    Simulation, Sound, Spectrum,
};
use pyo3::prelude::*;

use crate::arrays::Array;
use crate::errors::exception;
use crate::scene::{Draft, Remarks};
use crate::work::Work;

fn pairs(points: impl IntoIterator<Item = [f64; 2]>) -> Array {
    points.into_iter().flatten().collect()
}

/// The quantity's label, all the frequencies with their amplitudes, and the peaks.
#[pyfunction]
pub fn spectrum(
    py: Python,
    draft: &Draft,
    of: &str,
    work: Work,
) -> PyResult<(String, Array, Array, Remarks)> {
    work.run(py, |observer| {
        let scene = draft.check()?;
        let label = scene.quantity(of).map_err(exception)?.label();
        let found = Spectrum::observed(&scene, of, observer).map_err(exception)?;
        let own = found.ok_or(AnalysisError::Cancelled).map_err(exception)?;
        let peaks = own
            .peaks()
            .iter()
            .map(|peak| [peak.frequency, peak.amplitude]);
        let remarks = Remarks::of(&scene).and(&[], own.warnings());
        Ok((label, pairs(own.points()), pairs(peaks), remarks))
    })
}

/// The samples, their rate, and the bytes of a WAV file.
#[pyfunction]
pub fn sound(
    py: Python,
    draft: &Draft,
    of: &str,
    speed: f64,
    work: Work,
) -> PyResult<(Array, u32, Vec<u8>, Remarks)> {
    work.run(py, |observer| {
        let scene = draft.check()?;
        let own = Sound::of(&scene, of, speed, observer).map_err(exception)?;
        let warnings = own
            .warnings()
            .iter()
            .map(|own| own.replace("--speed", "speed ="));
        let remarks = Remarks::of(&scene).and(&[], &Vec::from_iter(warnings));
        Ok((own.samples().into(), Sound::RATE, own.to_wav(), remarks))
    })
}

/// The exponents with their uncertainties, and the first one's estimate against time.
#[pyfunction]
pub fn lyapunov(
    py: Python,
    draft: &Draft,
    count: Option<usize>,
    work: Work,
) -> PyResult<(Array, Array, Remarks)> {
    work.run(py, |observer| {
        let start = Simulation::endless(&draft.check()?);
        let new = count.map_or_else(
            || Lyapunov::new(&start),
            |count| Lyapunov::with_count(&start, count),
        );
        let mut own = new.map_err(exception)?;
        own.finish(observer).map_err(exception)?;
        let exponents = own.exponents().into_iter();
        Ok((
            pairs(exponents.map(|(value, error)| [value, error.unwrap_or(f64::NAN)])),
            pairs(own.points()),
            Remarks::of(start.scene()).and(&own.notes(), &own.warnings()),
        ))
    })
}

/// The equilibrium, whether it is stable, and each mode's frequency, decay and shape.
#[pyfunction]
pub fn modes(
    py: Python,
    draft: &Draft,
    count: Option<usize>,
    work: Work,
) -> PyResult<(Array, bool, Array, Remarks)> {
    work.run(py, |observer| {
        let scene = draft.check()?;
        let own = Modes::new(&scene, count, observer).map_err(exception)?;
        let rows = (own.modes().iter()).flat_map(|mode| {
            [&mode.frequency, &mode.decay]
                .into_iter()
                .chain(&mode.shape)
        });
        let remarks = Remarks::of(&scene).and(own.notes(), &own.warnings());
        Ok((
            own.equilibrium().into(),
            own.is_stable(),
            rows.copied().collect(),
            remarks,
        ))
    })
}

/// A table's text, as a logger or a spreadsheet has saved it.
#[pyfunction]
pub fn read_text(path: PathBuf) -> PyResult<String> {
    Ok(decode_text(&read_file(&path)?).0)
}

#[derive(IntoPyObject)]
pub struct Fitted {
    /// Each key with its value, its error and its correlations.
    estimates: Vec<(String, f64, f64, Vec<f64>)>,
    rms: f64,
    pieces: usize,
    draft: Draft,
    times: Array,
    /// Each quantity with its data, its fitted curve and its residuals.
    curves: Vec<(String, [Array; 3])>,
    remarks: Remarks,
}

/// A table's name and text, and the columns of the time, the quantities and the trials.
#[derive(FromPyObject)]
pub struct Data(
    String,
    String,
    String,
    Vec<(String, String)>,
    Option<String>,
);

#[pyfunction]
pub fn fit(
    py: Python,
    draft: &Draft,
    data: Data,
    keys: Vec<String>,
    piece: Option<f64>,
    work: Work,
) -> PyResult<Fitted> {
    let Data(name, text, time, matches, trial) = &data;
    work.run(py, |observer| {
        let matches: Vec<_> = matches.iter().map(|own| (&*own.0, &*own.1)).collect();
        let columns = DataColumns {
            time,
            matches: &matches,
            trial: trial.as_deref(),
        };
        let (scene, keys) = (
            draft.check()?,
            Vec::from_iter(keys.iter().map(String::as_str)),
        );
        let data = Measurements::parse(name, text, &columns).map_err(exception)?;
        let own = Fit::new(&draft.0, &data, &keys, piece, observer).map_err(exception)?;
        let estimates = own.estimates().iter().cloned();
        Ok(Fitted {
            estimates: estimates
                .map(|own| (own.key, own.value, own.error, own.correlations))
                .collect(),
            rms: own.rms(),
            pieces: own.pieces(),
            draft: Draft(own.draft().clone()),
            times: fitted_times(&own).into(),
            curves: (fitted_curves(&own).map(|own| (own.0.to_owned(), own.1.map(Array::from))))
                .collect(),
            remarks: Remarks::of(&scene).and(own.notes(), own.warnings()),
        })
    })
}

/// `sense` is 0 for a condition, and else the sign of the extreme. Each solution has its keys, and
/// then any value.
#[pyfunction]
pub fn find(
    py: Python,
    draft: &Draft,
    ranges: Vec<[String; 3]>,
    goal: (&str, i8),
    scan: Option<usize>,
    work: Work,
) -> PyResult<(Array, Remarks)> {
    work.run(py, |observer| {
        let ranges: Vec<_> = ranges
            .iter()
            .map(|[key, from, to]| KeyRange { key, from, to })
            .collect();
        let goal = match goal {
            (text, 0) => Goal::Where(text),
            (text, 1) => Goal::Maximize(text),
            (text, _) => Goal::Minimize(text),
        };
        let scene = draft.check()?;
        let own = Search::new(&draft.0, &ranges, goal, scan, observer).map_err(exception)?;
        let solutions = own.solutions().map_err(exception)?.iter();
        let rows = solutions.flat_map(|own| own.keys.iter().copied().chain(own.value));
        Ok((
            rows.collect(),
            Remarks::of(&scene).and(own.notes(), own.warnings()),
        ))
    })
}

#[derive(IntoPyObject)]
pub struct Closed {
    state: Array,
    period: f64,
    multipliers: Array,
    stability: &'static str,
    /// None if the scene's keys cannot give that start.
    draft: Option<Draft>,
    remarks: Remarks,
}

#[pyfunction]
pub fn orbit(py: Python, draft: &Draft, period: Option<f64>, work: Work) -> PyResult<Closed> {
    work.run(py, |observer| {
        let scene = draft.check()?;
        let own = Orbit::new(&scene, period, observer).map_err(exception)?;
        Ok(Closed {
            state: own.state().into(),
            period: own.period(),
            multipliers: own.multipliers().as_flattened().into(),
            stability: own.stability().name(),
            draft: own.draft(&draft.0).ok().map(Draft),
            remarks: Remarks::of(&scene).and(own.notes(), &[]),
        })
    })
}
