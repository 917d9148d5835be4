//! A periodic orbit near the start, and its Floquet multipliers.

mod closing;
mod returns;
mod runs;

use std::f64::consts::TAU;

use hooke_ode::engine::disturbance;
use hooke_schema::format::{exact, figure};

use self::closing::{Closed, Closing, Guess, Miss};
use self::returns::Track;
use self::runs::Runs;
use crate::analysis::Drive;
use crate::analysis::linear::{Equations, largest, plus};
use crate::analysis::refuse;
use crate::analysis::scales::Scales;
use crate::scene::measure::MOST_FOR_MULTIPLIERS;
use crate::{AnalysisError, Draft, Method, Observer, Scene, Simulation};

const TOLERANCE: f64 = 1e-12;
/// A double multiplier has the root of the matrix's error, so a modulus this near to 1 is neutral.
const NEUTRAL: f64 = 3e-4;
/// A driven run gives a guess after each power of two of its periods, up to this one.
const MOST_DOUBLINGS: i32 = 9;

/// What becomes of a small offset from an orbit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stability {
    /// It dies away.
    Stable,
    /// It neither dies away nor grows by a factor in each period.
    Neutral,
    /// It grows.
    Unstable,
}

impl Stability {
    /// The word for it in results.
    pub fn name(self) -> &'static str {
        match self {
            Self::Stable => "stable",
            Self::Neutral => "neutral",
            Self::Unstable => "unstable",
        }
    }
}

/// A motion that repeats.
///
/// ```
/// use hooke::{Orbit, Scene, Stability};
///
/// let scene = Scene::parse("model = { kind = 'ode', start = { x = 2, v = 0 }, \
///                           rates = { x = 'v', v = '(1 - x^2)*v - x' } }")?;
/// let orbit = Orbit::new(&scene, None, &())?;
/// assert!((orbit.period() - 6.663287).abs() < 1e-6 && orbit.stability() == Stability::Stable);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Orbit {
    /// At the scene's start, on the orbit.
    pub(crate) start: Simulation,
    period: f64,
    multipliers: Vec<[f64; 2]>,
    is_driven: bool,
    notes: Vec<String>,
}

impl Orbit {
    /// `period` is the drive's, or a multiple of it; or a guess, if the equations lack the time.
    /// Without it, that is found too. An orbit of a conservative model has the start's energy.
    ///
    /// # Errors
    ///
    /// If the model is too large, its drive does not repeat, or no orbit is found.
    pub fn new(
        scene: &Scene,
        period: Option<f64>,
        observer: &dyn Observer,
    ) -> Result<Self, AnalysisError> {
        check(scene, period)?;
        let mut tight = scene.clone();
        tight.settings.rtol = Some(scene.settings.rtol)
            .filter(|&own| own > 0.0)
            .map_or(TOLERANCE, |own| own.min(TOLERANCE));
        (tight.settings.atol, tight.measuring) = Default::default();
        // A fixed step's own error would keep an orbit from closing.
        if !scene.method().is_adaptive() && scene.can_use(Method::Dop853) {
            let is_stiff = scene.method().is_implicit();
            tight.settings.method = if is_stiff {
                Method::Radau5
            } else {
                Method::Dop853
            };
        }
        let (start, mut notes) = (Simulation::endless(&tight), Vec::new());
        let drive = Drive::new(&start).map(|own| period_of_drive(&own, period, &mut notes));
        let space = Space::new(&start);
        let mut closing = Closing::new(Runs::new(&space, observer), drive.is_some());
        let closed = match drive.transpose()? {
            Some(period) => driven(&mut closing, &start, period),
            None => free(&mut closing, &start, period),
        };
        let is_driven = closing.is_driven;
        let found = closed.and_then(|own| Some((own.monodromy.multipliers()?, own.guess)));
        let Some((mut multipliers, mut guess)) = found else {
            return Err(match observer.is_cancelled() {
                true => AnalysisError::Cancelled,
                false => AnalysisError::NotFound(explain(closing.nearest, &start)),
            });
        };
        let turns = plus(
            &guess.state,
            -1.0,
            &space.offset(start.state(), &guess.state),
        );
        for i in (0..turns.len()).filter(|&i| space.is_angle[i]) {
            guess.state[i] -= TAU * ((turns[i] - start.state()[i]) / TAU).round();
        }
        let start = Simulation::starting_from(&tight, guess.state);
        // What the constraints forbid has multipliers of 0.
        multipliers.truncate(Equations::new(&start).map_or(usize::MAX, |own| own.freedom()));
        Ok(Self {
            start,
            period: guess.period,
            multipliers: multipliers.iter().map(|own| [own.re, own.im]).collect(),
            is_driven,
            notes,
        })
    }

    /// The state on it at the scene's start, under [`Scene::names`].
    pub fn state(&self) -> &[f64] {
        self.start.state()
    }

    /// In seconds.
    pub fn period(&self) -> f64 {
        self.period
    }

    /// The real and the imaginary part of each, the largest modulus first. Without a drive, one of
    /// them is 1: that of an offset along the orbit.
    pub fn multipliers(&self) -> &[[f64; 2]] {
        &self.multipliers
    }

    /// By the multipliers, but for that of an offset along the orbit.
    pub fn stability(&self) -> Stability {
        let mut others = self.multipliers.clone();
        others.sort_by(|a, b| {
            (a[0] - 1.0)
                .hypot(a[1])
                .total_cmp(&(b[0] - 1.0).hypot(b[1]))
        });
        let others = others.iter().skip(usize::from(!self.is_driven));
        match largest(others.map(|[re, im]| re.hypot(*im))) - 1.0 {
            NEUTRAL.. => Stability::Unstable,
            excess if excess > -1e-6 => Stability::Neutral,
            _ => Stability::Stable,
        }
    }

    /// The draft of its scene, changed to start on it.
    ///
    /// # Errors
    ///
    /// If the model has no keys that give this state.
    pub fn draft(&self, original: &Draft) -> Result<Draft, AnalysisError> {
        let mut draft = original.clone();
        for (key, value) in self.start.start_keys(15) {
            draft.set(&key, &value)?;
        }
        let missed = plus(self.state(), -1.0, &draft.check()?.model.start());
        match largest(missed) <= 1e-9 * largest(self.state().iter().copied()) {
            true => Ok(draft),
            false => refuse(format!(
                "the kind `{}` has no keys that start it on this orbit, so there is no such scene",
                self.start.scene().kind()
            )),
        }
    }

    /// What a user may not expect.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }
}

/// A scene's states, in which an angle comes round after a whole turn.
struct Space<'a> {
    start: &'a Simulation,
    is_angle: Vec<bool>,
}

impl<'a> Space<'a> {
    /// An angle is a component to which 2π can be added with no change in the rates.
    fn new(start: &'a Simulation) -> Self {
        let (mut space, mut aside) = (
            Self {
                start,
                is_angle: Vec::new(),
            },
            start.whole_state().to_vec(),
        );
        let sizes = Scales::of_state(start.scene(), start.state()).sizes;
        (0..sizes.len()).for_each(|i| aside[i] += 0.01 * sizes[i] * disturbance(5, i));
        let rates = space.rates(&aside);
        let is_angle = |i: usize| {
            let mut turned = aside.clone();
            turned[i] += TAU;
            let pairs = space.rates(&turned).into_iter().zip(&rates);
            pairs
                .into_iter()
                .all(|(a, b)| (a - b).abs() <= 1e-8 * b.abs())
        };
        space.is_angle = (0..sizes.len()).map(is_angle).collect();
        space
    }

    /// At the scene's start. The state has its discrete part.
    fn rates(&self, state: &[f64]) -> Vec<f64> {
        let (t, mut rates) = (self.start.time(), self.start.state().to_vec());
        if let Some(smooth) = self.start.scene().model.extensions().smooth {
            smooth
                .system(t, state)
                .derivative(t, &state[..rates.len()], &mut rates);
        }
        rates
    }

    fn offset(&self, from: &[f64], to: &[f64]) -> Vec<f64> {
        let part = |(i, &is_angle): (usize, &bool)| match to[i] - from[i] {
            change if is_angle => change - TAU * (change / TAU).round(),
            change => change,
        };
        self.is_angle.iter().enumerate().map(part).collect()
    }

    /// From a state at the scene's start, for so long. It runs backward if that is negative.
    fn run(&self, state: &[f64], duration: f64) -> Simulation {
        let mut scene = self.start.scene().clone();
        (scene.timing.duration, scene.timing.direction) = (duration.abs(), duration.signum());
        scene.settings.backward = duration < 0.0;
        Simulation::starting_from(&scene, state.to_vec())
    }
}

fn check(scene: &Scene, period: Option<f64>) -> Result<(), AnalysisError> {
    let size = scene.model.layout().dimension();
    if size > MOST_FOR_MULTIPLIERS {
        refuse(format!(
            "an orbit is found for a state of up to {MOST_FOR_MULTIPLIERS} numbers, and this one \
             has {size}"
        ))
    } else if scene.model.extensions().smooth.is_none() || scene.has_earthquakes() {
        refuse(format!(
            "the orbits of this scene of the kind `{}` cannot be found; type its equations as an ode or a lagrangian",
            scene.kind()
        ))
    } else if period.is_some_and(|own| !(own > 0.0 && scene.timing.can_resolve(own))) {
        refuse("the period must be a number above 0")
    } else if scene.timing.direction < 0.0 {
        refuse("an orbit is followed forward, stable or not; leave out run.backward")
    } else {
        Ok(())
    }
}

fn period_of_drive(
    drive: &Drive,
    given: Option<f64>,
    notes: &mut Vec<String>,
) -> Result<f64, AnalysisError> {
    match (given, given.and_then(|own| drive.period_near(own))) {
        (Some(given), Some(period)) => {
            let note = || {
                format!(
                    "the drive repeats after {} s, which is taken for the period.",
                    figure(period, 12)
                )
            };
            notes.extend(((period / given - 1.0).abs() > 1e-9).then(note));
            Ok(period)
        }
        _ => match (given, drive.period()) {
            (None, Some(period)) => Ok(period),
            (Some(given), Some(period)) => refuse(format!(
                "the equations depend on t, and do not repeat after {} s; their period is {} s, \
                 and an orbit's must be a multiple of that",
                exact(given),
                figure(period, 12)
            )),
            (Some(given), None) => refuse(format!(
                "the equations depend on t, and do not repeat after {} s; give their period exactly",
                exact(given)
            )),
            (None, None) => refuse(
                "the equations depend on t, and no period was found after which they repeat. If \
                 they have one, give it",
            ),
        },
    }
}

/// From the start, and else from where the run goes.
fn driven(closing: &mut Closing, start: &Simulation, period: f64) -> Option<Closed> {
    let mut run = start.fork();
    let periods = [0.0]
        .into_iter()
        .chain((0..=MOST_DOUBLINGS).map(|k| 2_f64.powi(k)));
    for count in periods {
        (!closing.runs.has_given_up()).then_some(())?;
        closing
            .runs
            .advance(&mut run, start.time() + count * period)?;
        let state = run.whole_state().to_vec();
        if let closed @ Some(_) = closing.close(Guess { state, period }) {
            return closed;
        }
    }
    None
}

/// From the places to which the run returns, or else a longer one.
fn free(closing: &mut Closing, start: &Simulation, period: Option<f64>) -> Option<Closed> {
    let (space, duration) = (closing.runs.space, start.scene().timing.duration);
    // The scene's duration may be just the period.
    let duration = (1.2 * duration).max(2.0 * period.unwrap_or(0.0));
    // A run backward comes to an orbit that repels.
    let can_reverse =
        start.scene().model.facts().is_reversible && start.scene().discontinuity().is_none();
    let mut factors = [1.0, -1.0, 30.0]
        .into_iter()
        .filter(|&own| own > 0.0 || can_reverse);
    let mut closed = factors.find_map(|factor| {
        (!closing.runs.has_given_up()).then_some(())?;
        let track = Track::new(
            space,
            start.whole_state(),
            factor * duration,
            closing.runs.observer,
        )?;
        track
            .guesses(period)
            .map_while(|guess| (!closing.runs.has_given_up()).then(|| closing.close(guess)))
            .flatten()
            .next()
    })?;
    closed = closing.shortened(closed);
    let Guess { state, period } = closed.guess.clone();
    let nearer = Track::new(space, &state, period, closing.runs.observer)?.nearer_to(start.state());
    Some(
        nearer
            .and_then(|state| closing.close(Guess { state, period }))
            .unwrap_or(closed),
    )
}

fn explain(nearest: Option<(Miss, Guess)>, start: &Simulation) -> String {
    let (why, guess) = match nearest {
        None => {
            return "no periodic orbit was found: the run never comes back near a state that it \
                    has had, or it stops or fails first. Start it nearer to the orbit, and give \
                    the period or a longer run.duration"
                .to_owned();
        }
        Some((Miss::AtRest, guess)) => (
            "the search came to rest at an equilibrium".to_owned(),
            guess,
        ),
        Some((Miss::Lost, guess)) => (
            "the runs from near the first guess stop, fail, or meet a kink or a singularity"
                .to_owned(),
            guess,
        ),
        Some((Miss::Gap(gap), guess)) => (
            format!(
                "the best try, with a period of {} s, fails to close by {} of its range",
                figure(guess.period, 7),
                figure(gap, 2)
            ),
            guess,
        ),
    };
    let values = start.scene().names().zip(guess.state).take(8);
    let values: Vec<_> = values
        .map(|(name, value)| format!("{name} = {}", figure(value, 7)))
        .collect();
    format!(
        "no periodic orbit was found: {why}, at {}. If there is one, start nearer to it, or give \
         another period",
        values.join(", ")
    )
}
