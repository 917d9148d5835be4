//! Fitting a scene's keys to measurements.

mod descent;
mod normal;
mod problem;
mod search;
mod uncertainty;

use hooke_expr::spelling::suggest;
use hooke_schema::format::{figure, quoted};
use hooke_schema::key::Setting;

use self::descent::{Aim, Descent, MOST_STEPS, Trial};
use self::problem::{Piece, Problem, noise_of};
use self::search::{LARGEST_STATE, Search};
use self::uncertainty::Uncertainty;
use crate::analysis::refuse;
use crate::{AnalysisError, Draft, Measurements, Observer, Scene, Simulation};

const MOST_KEYS: usize = 100;
/// A fit is called poor if its residuals are more than noise, and over this share of the spread.
const POOR: f64 = 0.2;
/// The fitted curves have about so many points, beside those of the data.
const POINTS: f64 = 4000.0;

/// A key's fitted value.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Estimate {
    /// The key.
    pub key: String,
    /// Its best value.
    pub value: f64,
    /// One standard error, scaled by the residuals. It is infinite if the data leave the key free.
    pub error: f64,
    /// With each key, itself too. NaN if either is left free.
    pub correlations: Vec<f64>,
}

/// The values of some keys that bring a scene nearest to measurements, by least squares.
///
/// ```
/// use hooke::{DataColumns, Draft, Fit, Measurements};
///
/// let draft = Draft::parse("model = { kind = 'ode', parameters.k = 5, start.x = 1, rates.x = '-k*x' }")?;
/// let columns = DataColumns { time: "t", matches: &[("x", "x")], trial: None };
/// let data = Measurements::parse("decay", "t,x\n0,1\n1,0.5\n2,0.25\n3,0.125\n", &columns)?;
/// let fit = Fit::new(&draft, &data, &["model.parameters.k"], None, &())?;
/// assert!((fit.estimates()[0].value - 2_f64.ln()).abs() < 1e-8);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Fit {
    estimates: Vec<Estimate>,
    rms: f64,
    draft: Draft,
    warnings: Vec<String>,
    notes: Vec<String>,
    pieces: usize,
    pub(crate) scene: Scene,
    pub(crate) data: Measurements,
    /// For each quantity: the fitted curve, which NaN breaks between pieces; and the residuals.
    pub(crate) curves: Vec<Vec<[f64; 2]>>,
    pub(crate) residuals: Vec<Vec<f64>>,
}

impl Fit {
    /// The scene's own values are the guesses, and it starts at the data's first time. `piece` cuts
    /// the data into pieces of so many seconds, each with a start of its own; without it, only a
    /// chaotic motion is cut. If the observer cancels it, it is the best so far.
    ///
    /// # Errors
    ///
    /// If a key or a quantity is wrong, the data are too few, or the scene fails from every guess.
    pub fn new(
        draft: &Draft,
        data: &Measurements,
        keys: &[&str],
        piece: Option<f64>,
        observer: &dyn Observer,
    ) -> Result<Self, AnalysisError> {
        let (mut data, working) = (data.clone(), recording(draft, data)?);
        let scene = working.check()?;
        data.unwrap_angles(&scene);
        let problem = Problem {
            guesses: guesses(&working, &scene, keys)?,
            draft: working,
            keys,
            spread: spread_of(&data),
            dimension: scene.model.layout().dimension(),
            noise: noise_of(&data.values),
            data: &data,
            observer,
        };
        check(&problem, &scene, piece)?;
        let search = Search {
            problem: &problem,
            piece,
        };
        let (best, has_converged) = search
            .run()
            .ok_or_else(|| explain_failure(&problem, &scene))?;
        // A cancelled fit is still described.
        let problem = Problem {
            observer: &(),
            ..problem.clone()
        };
        let search = Search {
            problem: &problem,
            piece,
        };
        let mut fit = Self::describe(draft, &search, &best)?;
        if observer.is_cancelled() {
            let rows = best.guess.pieces.last().map_or(0, |own| own.rows.end);
            fit.warnings.push(format!(
                "the fit was cut short: these are the best values so far, for {rows} of {} rows.",
                data.times.len()
            ));
        } else if !has_converged {
            fit.warnings
                .push("the fit was still improving slowly; fit its result again.".to_owned());
        }
        Ok(fit)
    }

    fn describe(original: &Draft, search: &Search, best: &Trial) -> Result<Self, AnalysisError> {
        let (problem, values) = (search.problem, &best.guess.values);
        let aim = Aim {
            is_whole: true,
            is_rough: false,
        };
        let uncertainty = Uncertainty::new(&Descent { problem, aim }, best)?;
        let (data, scene) = (problem.data, problem.draft_with(values)?.check()?);
        let (rms, pieces) = (search.rms(best), &best.guess.pieces);
        let mut warnings = uncertainty.warnings(problem.keys);
        if !search.is_good(best) && rms > POOR * problem.spread {
            warnings.push(format!(
                "the fit is poor: its residuals are {:.0}% of the data's swing, so its errors mean \
                 little. Check the units and the columns, and fit the start and any damping too.",
                100.0 * rms / problem.spread
            ));
        }
        let mut notes = Vec::new();
        if pieces.len() > data.trials.len() {
            let why = if search.piece.is_some() {
                ""
            } else {
                ", since the motion is chaotic or starts afresh after a gap"
            };
            notes.push(format!(
                "the data were cut into {} pieces, each with a fitted start{why}. The fitted scene \
                 follows only the first for certain.",
                pieces.len()
            ));
        }
        notes.extend(uncertainty.notes(problem, values));
        Ok(Self {
            estimates: uncertainty.estimates(problem.keys, values),
            rms,
            draft: fitted_draft(original, problem, values)?,
            warnings,
            notes,
            pieces: pieces.len(),
            curves: curves(problem, &scene, pieces),
            residuals: search.curves(best),
            data: data.clone(),
            scene,
        })
    }

    /// In the order of the keys.
    pub fn estimates(&self) -> &[Estimate] {
        &self.estimates
    }

    /// The root mean square of the residuals, over all cells.
    pub fn rms(&self) -> f64 {
        self.rms
    }

    /// The count of stretches of the data that have a start of their own, the scene's included.
    pub fn pieces(&self) -> usize {
        self.pieces
    }

    /// The scene with the fitted values, over the time of the first trial.
    pub fn draft(&self) -> &Draft {
        &self.draft
    }

    /// Why the values may not be trusted, such as keys that the data cannot tell apart.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// What a user may not expect.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }
}

/// The draft that records the matched quantities, over the time of the data.
fn recording(draft: &Draft, data: &Measurements) -> Result<Draft, AnalysisError> {
    let (mut draft, times) = (draft.clone(), &data.times);
    for key in [
        "measure",
        "vary",
        "view.race",
        "run.sample",
        "run.backward",
        "run.record",
    ] {
        draft.unset(key)?;
    }
    let lengths = data
        .trials
        .iter()
        .map(|rows| times[rows.end - 1] - times[rows.start]);
    draft.set_number("run.start", times[0])?;
    draft.set_number("run.duration", lengths.fold(0.0, f64::max))?;
    let scene = draft.check()?;
    for name in &data.quantities {
        match scene.quantity(name) {
            Ok(quantity) if quantity.name != "t" => draft.append("run.record", &quoted(name))?,
            Ok(_) => return refuse("the time needs no fit; match another quantity".to_owned()),
            Err(error) => return refuse(format!("the quantity `{name:.60}` is wrong: {error}")),
        }
    }
    Ok(draft)
}

fn guesses(draft: &Draft, scene: &Scene, keys: &[&str]) -> Result<Vec<f64>, AnalysisError> {
    if !(1..=MOST_KEYS).contains(&keys.len()) {
        return refuse(format!("a fit takes from 1 to {MOST_KEYS} keys"));
    }
    let guess = |(index, &key): (usize, &&str)| {
        let numeric = scene
            .controls()
            .iter()
            .filter(|own| matches!(own.setting, Setting::Number(_)));
        let known = || {
            suggest(
                key,
                numeric
                    .map(|own| &*own.path)
                    .filter(|own| own.starts_with("model."))
                    .take(40),
            )
        };
        let overlaps = |other: &&str| other.split('.').zip(key.split('.')).all(|(a, b)| a == b);
        let value = draft.number(scene, key).filter(|value| value.is_finite());
        if !key.starts_with("model.") && !key.starts_with("event.") {
            return refuse(format!(
                "`{key:.60}` is no key of the model or of an event. {}",
                known()
            ));
        } else if keys[..index].iter().any(overlaps) {
            return refuse(format!("{key}, or a part of it, is fitted twice"));
        }
        value.map_or_else(
            || {
                refuse(format!(
                    "`{key:.60}` has no number in this scene to start from. {} Any other numeric \
                     key can be fitted once it is given a guess, and a list item by item",
                    known()
                ))
            },
            Ok,
        )
    };
    keys.iter().enumerate().map(guess).collect()
}

/// The standard deviation about the mean of each eighth of a trial, so that an angle's many turns do
/// not hide its swings; or else any scale.
fn spread_of(data: &Measurements) -> f64 {
    let (mut squares, mut count, mut largest) = (0.0, 0.0, 0.0_f64);
    let trials = data
        .values
        .iter()
        .flat_map(|all| data.trials.iter().map(|rows| &all[rows.clone()]));
    for column in trials.flat_map(|trial| trial.chunks(trial.len().div_ceil(8).max(20))) {
        let known = || column.iter().filter(|value| !value.is_nan());
        let mean = known().sum::<f64>() / known().count() as f64;
        squares += known().map(|value| (value - mean).powi(2)).sum::<f64>();
        (count, largest) = (count + known().count() as f64, largest.max(mean.abs()));
    }
    let spread = (squares / count).sqrt().max(1e-9 * largest);
    if spread > 0.0 { spread } else { 1.0 }
}

fn check(problem: &Problem, scene: &Scene, piece: Option<f64>) -> Result<(), AnalysisError> {
    let (data, size) = (problem.data, scene.model.layout().dimension());
    let rows = 0..data.times.len();
    let cells = problem.cells(&[Piece { rows, start: None }]);
    let unknowns = problem.keys.len() + (data.trials.len() - 1) * size;
    for (index, key) in problem.keys.iter().enumerate() {
        let moved = |share: f64| {
            let mut values = problem.guesses.clone();
            values[index] += share * values[index].abs().max(1e-3);
            problem.draft_with(&values)?.check_quietly(None)
        };
        if let Err(error) = moved(1e-6).or_else(|error| moved(-1e-6).or(Err(error))) {
            return refuse(format!(
                "{key} cannot be fitted, since it cannot vary smoothly: {}",
                error.message()
            ));
        }
    }
    if piece.is_some_and(|length| !(length.is_finite() && length > 0.0)) {
        refuse("the length of a piece must be a number above 0".to_owned())
    } else if (piece.is_some() || data.trials.len() > 1) && size > LARGEST_STATE {
        refuse(format!(
            "each trial or piece has its start fitted, which is done for states of up to \
             {LARGEST_STATE} numbers, and this one has {size}; fit one whole trial"
        ))
    } else if cells <= unknowns {
        refuse(format!(
            "the data have {cells} values, and a fit of {unknowns} unknowns needs more than that; \
             fit fewer keys, or check the column of the trials"
        ))
    } else {
        Ok(())
    }
}

/// Why no attempt came to the data's end.
fn explain_failure(problem: &Problem, scene: &Scene) -> AnalysisError {
    let rows = problem.data.trials[0].clone();
    let times = problem.data.times[rows.clone()].iter().copied();
    let mut simulation = problem.start(scene, &Piece { rows, start: None });
    let why = match problem.follow(&mut simulation, times, MOST_STEPS, |_| ()) {
        _ if problem.observer.is_cancelled() => return AnalysisError::Cancelled,
        Err(Some(failure)) => format!("With those given, {failure}"),
        Err(None) => format!("With those given, a run takes over {MOST_STEPS} steps."),
        Ok(()) => "A matched quantity may not always be a number.".to_owned(),
    };
    AnalysisError::NotFound(format!(
        "no values were found with which the scene runs through the data. {why} Try other guesses."
    ))
}

fn fitted_draft(
    original: &Draft,
    problem: &Problem,
    values: &[f64],
) -> Result<Draft, AnalysisError> {
    let (mut draft, times) = (
        original.clone(),
        &problem.data.times[problem.data.trials[0].clone()],
    );
    for (key, &value) in problem.keys.iter().zip(values) {
        draft.set_number(key, value)?;
    }
    draft.set_number("run.start", times[0])?;
    let mut timed = draft.clone();
    timed.unset("run.backward")?;
    timed.set_number(
        "run.duration",
        figure(times[times.len() - 1] - times[0], 12)
            .parse()
            .unwrap_or(0.0),
    )?;
    // A measure may count from after the data's end.
    Ok(if timed.check().is_ok() { timed } else { draft })
}

fn curves(problem: &Problem, scene: &Scene, pieces: &[Piece]) -> Vec<Vec<[f64; 2]>> {
    let (columns, all) = (scene.columns(), &problem.data.times);
    let mut curves = vec![Vec::new(); problem.data.values.len()];
    let parts = (POINTS / all.len() as f64).ceil() as u32;
    for piece in pieces {
        let own = &all[piece.rows.clone()];
        let between = |&[from, to]: &[f64; 2]| {
            (0..parts).map(move |k| from + (to - from) * f64::from(k) / f64::from(parts))
        };
        let times = own
            .array_windows()
            .flat_map(between)
            .chain(own.last().copied());
        let add = |simulation: &Simulation| {
            let values = curves.iter_mut().zip(simulation.row(&columns));
            values.for_each(|(curve, value)| curve.push([simulation.time(), value]));
        };
        _ = problem.follow(&mut problem.start(scene, piece), times, MOST_STEPS, add);
        curves
            .iter_mut()
            .for_each(|curve| curve.push([f64::NAN; 2]));
    }
    curves
}
