//! Ensembles whose members keep rows from along their runs: their samples, or a section's points.

use std::f64::consts::{PI, TAU};

use hooke_ode::engine::Crossing;
use hooke_schema::format::{exact, quoted};
use serde::{Deserialize, Serialize};

use super::Ensemble;
use crate::scene::event::DIRECTIONS;
use crate::scene::timing::split_list;
use crate::{AnalysisError, Columns, Draft, Moment, Run, Scene, Simulation, Status, memory};

/// A member keeps no more numbers.
const MOST_NUMBERS: usize = 100_000_000;

/// A time within this share of their interval is at a zero.
const AT_A_ZERO: f64 = 1e-9;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Kept {
    Samples,
    /// The watched quantities, at moments close enough for a figure.
    Paths,
    /// At the scene's last event, from a time on.
    Points {
        after: Option<f64>,
    },
}

/// What a Poincaré section records.
#[derive(Clone, Debug)]
pub struct Section<'a> {
    /// There is a point where this quantity crosses zero.
    pub when: &'a str,
    /// Which crossings count.
    pub crossing: Crossing,
    /// The quantities of a point, with commas between them. Angles are wrapped to ±π.
    pub of: &'a str,
    /// The time from which points count, if that is not the start.
    pub after: Option<f64>,
}

impl Ensemble {
    /// An ensemble whose [`Outcome::rows`](super::Outcome::rows) are the points of a section.
    ///
    /// ```
    /// use hooke::{Crossing, Draft, Ensemble, Section};
    ///
    /// let (when, of, crossing) = ("theta0", "theta1, omega1", Crossing::Rising);
    /// let section = Section { when, of, crossing, after: None };
    /// let ensemble = Ensemble::section(&Draft::open("double-pendulum")?, &section)?;
    /// ensemble.sweep(0..1, |outcome| {
    ///     outcome.rows().for_each(|point| println!("{point:?}"));
    ///     Ok::<(), std::io::Error>(())
    /// })?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the scene or a quantity is wrong, or `after` is past the run's end.
    pub fn section(draft: &Draft, section: &Section) -> Result<Self, AnalysisError> {
        let mut draft = draft.clone();
        draft.unset("measure")?;
        draft.unset("run.record")?;
        draft.unset("run.sample")?;
        let scene = draft.check()?;
        section.check(&scene).map_err(AnalysisError::Refused)?;
        let mut directions = DIRECTIONS.iter();
        let direction = directions.find(|named| named.1 == section.crossing);
        let event = format!(
            "{{ name = 'section', when = {}, direction = '{}' }}",
            quoted(section.when),
            direction.map_or("both", |named| named.0)
        );
        draft.append("event", &event)?;
        draft.set("run.record", &quoted(section.of))?;
        let after = section.after;
        Ok(Self {
            kept: Some(Kept::Points { after }),
            ..Self::new(&draft)?
        })
    }

    /// The same members, whose [`Outcome::rows`](super::Outcome::rows) are their samples.
    ///
    /// # Errors
    ///
    /// If the members' samples fall at different times, or would not fit in memory.
    pub fn keeping_samples(self) -> Result<Self, AnalysisError> {
        let timed = ["run.start", "run.duration", "run.sample"];
        let (timing, width) = (&self.scene.timing, self.row_columns().iter().count() + 1);
        let numbers = (timing.duration / timing.sample + 2.0) * width as f64;
        // Each thread's member, and three statistics.
        let bytes = 8.0 * numbers * (rayon::current_num_threads() + 3) as f64;
        if let Some(key) = self.keys().find(|key| timed.contains(key)) {
            return Err(AnalysisError::Refused(format!(
                "statistics over time need the same times in every member, so {key} cannot vary"
            )));
        } else if self
            .extremes()
            .any(|own| own.timing.duration != timing.duration)
        {
            return Err(AnalysisError::Refused(
                "statistics over time need the same times in every member, so run.duration cannot \
                 depend on a varied key"
                    .to_owned(),
            ));
        } else if numbers > MOST_NUMBERS as f64 || !memory::fits(bytes as usize) {
            return Err(AnalysisError::Refused(format!(
                "statistics over time would be of {numbers:.1e} numbers, which are too many; \
                 raise run.sample, or name fewer quantities in run.record"
            )));
        }
        Ok(Self {
            kept: Some(Kept::Samples),
            ..self
        })
    }

    /// The same members, whose outcomes have the paths of the watched quantities.
    pub(crate) fn keeping_paths(self) -> Self {
        let kept = Some(Kept::Paths);
        Self { kept, ..self }
    }

    /// The columns of [`Outcome::rows`](super::Outcome::rows), after the time.
    pub fn row_columns(&self) -> Columns {
        self.largest.columns()
    }
}

impl Section<'_> {
    fn check(&self, scene: &Scene) -> Result<(), String> {
        let read = |text: &str| {
            scene
                .named_quantity(text)
                .map_err(|error| error.to_string())
        };
        let when = read(self.when)?;
        split_list(self.of).try_for_each(|text| read(text).map(drop))?;
        let (end, direction) = (scene.end_time(), scene.timing.direction);
        let is_in_time = |after: f64| (end - after) * direction > 0.0;
        if !when
            .derived
            .iter()
            .all(|own| own.follows_the_state(&*scene.model))
        {
            Err(format!(
                "`{:.60}` is known only between steps, so it has no crossings",
                when.name
            ))
        } else if split_list(self.of).all(|text| text == "t") {
            Err("a section needs a quantity beside t".to_owned())
        } else if !self.after.is_none_or(is_in_time) {
            Err(format!(
                "the section would start after the run's end, at {} s; lengthen run.duration",
                exact(end)
            ))
        } else {
            Ok(())
        }
    }
}

/// Gathers one member's rows.
pub struct Keeper {
    kept: Kept,
    columns: Columns,
    /// Where it is smaller than the largest member, the place of each of that one's columns.
    places: Option<Vec<Option<usize>>>,
    /// Where a section's condition is a sine of the time, its first zero and their interval.
    zeros: Option<[f64; 2]>,
    numbers: Vec<f64>,
}

/// Those of the scene's last event, from a time on, if they are known beforehand. That spares the
/// search of every step.
fn known_zeros(scene: &Scene, after: Option<f64>) -> Option<[f64; 2]> {
    let (event, timing) = (scene.events.last()?, &scene.timing);
    let ([omega, phase], direction) = (event.when.as_sine_of_time()?, timing.direction);
    // A sine rises at whole turns of a phase that grows, and falls there with one that shrinks.
    let (turn, offset) = match event.trigger.crossing {
        Crossing::Both => (PI, 0.0),
        own if (own == Crossing::Rising) == (omega * direction > 0.0) => (TAU, 0.0),
        _ => (TAU, PI),
    };
    let (zero, interval) = ((offset - phase) / omega, direction * turn / omega.abs());
    let count = |t: f64| (t - zero) / interval;
    // As for an event, a zero at the very start does not count.
    let first = (count(timing.start) + AT_A_ZERO).floor() + 1.0;
    let first = after.map_or(first, |after| first.max((count(after) - AT_A_ZERO).ceil()));
    timing
        .can_resolve(interval.abs())
        .then_some([zero + first * interval, interval])
}

impl Keeper {
    pub fn new(ensemble: &Ensemble, scene: &Scene) -> Option<Self> {
        let (kept, columns, all) = (
            ensemble.kept.filter(|&own| own != Kept::Paths)?,
            scene.columns(),
            ensemble.row_columns(),
        );
        let places = (columns.iter().count() != all.iter().count()).then(|| {
            let own: std::collections::HashMap<_, _> = columns.names().zip(0..).collect();
            all.names().map(|name| own.get(&name).copied()).collect()
        });
        Some(Self {
            kept,
            columns,
            places,
            zeros: match kept {
                Kept::Points { after } => known_zeros(scene, after),
                _ => None,
            },
            numbers: Vec::new(),
        })
    }

    /// A run with the moments that it needs.
    pub fn run(&self, scene: &Scene, start: Vec<f64>) -> Run {
        let run = |scene: &Scene| Run::of(Simulation::starting_from(scene, start));
        match (self.kept, self.zeros) {
            (Kept::Samples, _) => run(scene),
            (_, None) => run(scene).without_rows(),
            (_, Some(zeros)) => {
                let mut scene = scene.clone();
                scene.events = scene.events[..scene.events.len() - 1].into();
                run(&scene).with_rows_every(zeros)
            }
        }
    }

    fn is_point(&self, run: &Run, moment: Moment, after: Option<f64>) -> bool {
        let (scene, t) = (run.simulation().scene(), run.simulation().time());
        match (self.zeros, moment) {
            (Some([first, interval]), Moment::Row) => {
                let found = self.numbers.len() / (self.columns.iter().count() + 1);
                (t - first) / interval >= found as f64 - AT_A_ZERO || run.status().is_none()
            }
            (None, Moment::Event(event)) => {
                event + 1 == scene.events.len()
                    && after.is_none_or(|after| (t - after) * scene.timing.direction >= 0.0)
            }
            _ => false,
        }
    }

    /// With the length of a row.
    pub fn into_rows(self) -> (Vec<f64>, usize) {
        let width = self
            .places
            .map_or(self.columns.iter().count(), |all| all.len());
        (self.numbers, width + 1)
    }

    /// Returns false once it can keep no more.
    pub fn add(&mut self, run: &Run, moment: Moment) -> bool {
        let (simulation, columns) = (run.simulation(), &self.columns);
        let t = simulation.time();
        match (self.kept, moment) {
            (Kept::Samples, Moment::Row) if run.status() != Some(Status::Stopped) => {
                self.numbers.push(t);
                let Some(places) = &self.places else {
                    self.numbers.extend(simulation.row(columns));
                    return true;
                };
                let row: Vec<f64> = simulation.row(columns).collect();
                let value = |place: &Option<usize>| place.map_or(f64::NAN, |place| row[place]);
                self.numbers.extend(places.iter().map(value));
            }
            (Kept::Points { after }, _) if self.is_point(run, moment, after) => {
                let wrapped = |(column, value): (_, f64)| match columns.unit(column) {
                    "rad" => (value + PI).rem_euclid(TAU) - PI,
                    _ => value,
                };
                self.numbers.push(t);
                self.numbers
                    .extend(columns.iter().zip(simulation.row(columns)).map(wrapped));
            }
            _ => {}
        }
        self.numbers.len() <= MOST_NUMBERS
    }
}
