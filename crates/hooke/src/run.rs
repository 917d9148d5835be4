//! A scene run from its start to its end, row by row.

use hooke_ode::engine::{Halt, Setup};
use hooke_ode::{Checkpoint, CheckpointError, ErrorKind, Resumable};
use serde::{Deserialize, Serialize};
use web_time::Instant;

use crate::analysis::LateMeasures;
use crate::pacer::Pacer;
use crate::{Earthquake, Energy, Failure, Observer, Scene, Simulation};

/// A run in detail stops at least so many times, which is a few for each pixel of a figure.
const FEWEST_DETAILS: f64 = 4096.0;
/// It also stops each time that the fastest motion has turned by this many radians, which misses a
/// peak by under 1%. An adaptive step turns it by two at most.
const DETAIL_TURN: f64 = 0.25;
const PARTS_OF_AN_ADAPTIVE_STEP: f64 = 8.0;

/// The seconds of work before a `Moment::Working`.
const SLICE: f64 = 0.05;

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Status {
    /// It reached the scene's end.
    Finished,
    /// An event stopped it.
    Stopped,
    /// The simulation failed.
    Failed,
}

impl Status {
    /// The word for it in results.
    pub fn name(self) -> &'static str {
        match self {
            Self::Finished => "finished",
            Self::Stopped => "stopped",
            Self::Failed => "failed",
        }
    }
}

/// What [`Run::advance`] has come to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Moment {
    /// A time of `run.sample`, or the end.
    Row,
    /// The event with this index fires. The state is the one before its `set`.
    Event(usize),
    /// Nothing yet, after some hundredths of a second: a chance to show progress or to give up.
    /// Only the simulation's time is current.
    Working,
    /// A time between the rows, in a run [`in_detail`](Run::in_detail).
    Detail,
}

/// A scene run to its end in constant memory, stopping at each row and each event.
///
/// ```
/// use hooke::{Moment, Run, Scene, Status};
///
/// let mut run = Run::new(&Scene::open("pluck")?);
/// let mut middle = Vec::new();
/// while let Some(moment) = run.advance() {
///     if moment == Moment::Row {
///         middle.push(run.simulation().position()[30]);
///     }
/// }
/// assert_eq!((run.status(), middle.len()), (Some(Status::Finished), 1001));
/// # Ok::<(), hooke::SceneError>(())
/// ```
pub struct Run {
    simulation: Simulation,
    start_energy: Option<Energy>,
    rows: Rows,
    /// In a run in detail, the most fixed steps between two moments.
    detail_steps: Option<u64>,
    course: Course,
    pacer: Pacer,
    failure: Option<Failure>,
    late: LateMeasures,
}

/// How far a run has come.
#[derive(Default, Serialize, Deserialize)]
struct Course {
    next_row: u64,
    last_row_time: Option<f64>,
    /// How many of the events that fire now have been reported.
    reported: Option<usize>,
    /// While the work toward a moment is paused: any time of detail, and the steps that are left.
    unfinished: Option<(Option<f64>, u64)>,
    seconds: f64,
    status: Option<Status>,
    /// The measures' values, while the late ones are worked out.
    measured: Option<Vec<f64>>,
}

/// Those before the last, which is at the end.
#[derive(Serialize)]
enum Rows {
    None,
    Samples,
    Every { first: f64, interval: f64 },
}

impl Run {
    /// A run at its start.
    pub fn new(scene: &Scene) -> Self {
        Self::of(Simulation::new(scene))
    }

    /// The simulation must be at its start.
    pub(crate) fn of(simulation: Simulation) -> Self {
        let measures = &simulation.scene().measuring;
        Self {
            start_energy: simulation.energy(),
            late: LateMeasures::new(
                &simulation,
                [measures.has_exponent(), measures.has_multiplier()],
            ),
            simulation,
            rows: Rows::Samples,
            detail_steps: None,
            course: Course::default(),
            pacer: Pacer::new(SLICE),
            failure: None,
        }
    }

    /// Leaves out every row but the last. The motion is the same.
    pub fn without_rows(self) -> Self {
        Self {
            rows: Rows::None,
            ..self
        }
    }

    /// Has its rows at these times, in place of the samples'. The interval has time's sign.
    pub(crate) fn with_rows_every(self, [first, interval]: [f64; 2]) -> Self {
        Self {
            rows: Rows::Every { first, interval },
            ..self
        }
    }

    /// Adds moments so close together that the motion between them holds nothing new, as a figure
    /// needs. The motion is the same.
    pub fn in_detail(self) -> Self {
        let (scene, scales) = (
            self.simulation.scene(),
            self.simulation.scene().model.timescales(),
        );
        let steps = match scene.dt() {
            None => f64::INFINITY,
            Some(_) if !scene.has_default_step() => 1.0,
            Some(dt) => DETAIL_TURN / (dt * scales.main.max(scales.excited)),
        };
        // A moment takes a pass over all the blocks, and a step only over the few that slide.
        let steps = match scene.has_earthquakes() {
            true => steps.max(scene.model.layout().coordinates as f64 / 8.0),
            false => steps,
        };
        // Contact jolts particles at any step.
        let most = if scene.model.facts().has_contact {
            8
        } else {
            u64::MAX
        };
        Self {
            detail_steps: Some((steps as u64).clamp(1, most)),
            ..self
        }
    }

    /// The time of the next moment of detail, unless the steps allowed end sooner.
    fn next_detail(&self) -> f64 {
        let simulation = &self.simulation;
        let (timing, now) = (&simulation.scene().timing, simulation.time());
        let (mut length, rest) = (
            timing.duration / FEWEST_DETAILS,
            (simulation.step_end() - now).abs(),
        );
        if !simulation.fired().is_empty() {
            // To show the state after the events.
            length = 0.0;
        } else if simulation.scene().method().is_adaptive() {
            // At a step's end, the next step must be taken to learn its length.
            length = length
                .min(simulation.last_step() / PARTS_OF_AN_ADAPTIVE_STEP)
                .min(rest);
        }
        now + timing.direction * length.max(f64::EPSILON * now.abs()).max(f64::MIN_POSITIVE)
    }

    /// Moves on to the next moment. Returns `None` once the run has ended.
    pub fn advance(&mut self) -> Option<Moment> {
        if self.course.status.is_some() {
            return None;
        }
        if let Some(count) = self.course.reported.take()
            && let Some(&event) = self.simulation.fired().get(count)
        {
            self.course.reported = Some(count + 1);
            return Some(Moment::Event(event));
        }
        let timing = &self.simulation.scene().timing;
        let end = timing.end();
        let target = match self.rows {
            Rows::None => end,
            Rows::Samples => timing.row_time(self.course.next_row),
            Rows::Every { first, interval } => Some(first + self.course.next_row as f64 * interval)
                .filter(|t| (end - t) * timing.direction > 0.0)
                .unwrap_or(end),
        };
        let detail = self
            .detail_steps
            .filter(|_| self.course.last_row_time.is_some() || matches!(self.rows, Rows::None));
        let (stop, steps_left) = self.course.unfinished.take().unwrap_or_else(|| {
            let stop = detail.map(|_| self.next_detail());
            let stop = stop.filter(|stop| (target - stop) * timing.direction > 0.0);
            (stop, detail.unwrap_or(u64::MAX))
        });
        let (started, steps) = (Instant::now(), self.simulation.stats().steps);
        let most_steps = self.pacer.steps().min(steps_left);
        let outcome = self.simulation.advance(stop.unwrap_or(target), most_steps);
        let seconds = started.elapsed().as_secs_f64();
        self.course.seconds += seconds;
        self.pacer
            .record(self.simulation.stats().steps - steps, seconds);
        // The pacer follows the clock, so it must not decide where a moment of detail falls.
        if outcome == Ok(Halt::Paused) && most_steps < steps_left {
            self.course.unfinished = Some((stop, steps_left - most_steps));
            return Some(Moment::Working);
        }
        self.simulation.refresh();
        let has_ended = outcome == Ok(Halt::Stopped)
            || (outcome == Ok(Halt::Reached) && stop.is_none() && target == end);
        if has_ended && !self.settle_measures() {
            return Some(Moment::Working);
        }
        match outcome {
            Ok(Halt::Event) => {
                self.course.reported = Some(0);
                return self.advance();
            }
            Ok(Halt::Stopped) => self.course.status = Some(Status::Stopped),
            Ok(Halt::Reached) if stop.is_none() => {
                self.course.status = (target == end).then_some(Status::Finished)
            }
            Ok(_) => return Some(Moment::Detail),
            Err(cause) => {
                (self.course.status, self.failure) =
                    (Some(Status::Failed), Some(self.simulation.explain(cause)));
                return None;
            }
        }
        self.course.next_row += 1;
        let time = Some(self.simulation.time());
        if std::mem::replace(&mut self.course.last_row_time, time) == time {
            self.advance()
        } else {
            Some(Moment::Row)
        }
    }

    /// Does a slice of the work on the measures at the end. Returns whether they are known.
    fn settle_measures(&mut self) -> bool {
        let (started, steps) = (Instant::now(), self.pacer.steps().min(1024));
        let mut values =
            (self.course.measured.take()).unwrap_or_else(|| self.simulation.measured());
        let mut is_done = false;
        while !is_done && started.elapsed().as_secs_f64() < SLICE {
            is_done = self.late.advance(&self.simulation, steps, &mut values);
        }
        self.course.seconds += started.elapsed().as_secs_f64();
        match is_done {
            true => self.simulation.settle_measures(values),
            false => self.course.measured = Some(values),
        }
        is_done
    }

    /// Makes the simulation's state current after [`Moment::Working`].
    pub fn refresh(&mut self) {
        self.simulation.refresh();
    }

    /// Runs on to the end.
    pub fn finish(&mut self) -> Status {
        loop {
            if let (None, Some(status)) = (self.advance(), self.course.status) {
                return status;
            }
        }
    }

    /// The simulation, at the last moment returned or at the run's end.
    pub fn simulation(&self) -> &Simulation {
        &self.simulation
    }

    /// As [`Simulation::take_earthquakes`].
    pub fn take_earthquakes(&mut self) -> Vec<Earthquake> {
        self.simulation.take_earthquakes()
    }

    /// The energy that it started with, for a model that has one.
    pub fn start_energy(&self) -> Option<Energy> {
        self.start_energy
    }

    /// How it ended, once it has.
    pub fn status(&self) -> Option<Status> {
        self.course.status
    }

    /// Why it failed, if it did.
    pub fn failure(&self) -> Option<&Failure> {
        self.failure.as_ref()
    }

    /// The share of the scene's duration that is done, from 0 to 1.
    pub fn progress(&self) -> f64 {
        let timing = &self.simulation.scene().timing;
        let own = (self.simulation.time() - timing.start).abs();
        // An exponent takes about three times as long as the motion.
        let done = self
            .late
            .elapsed()
            .map_or(own, |rest| 0.25 * own + 0.75 * rest);
        (done / timing.duration).min(1.0)
    }

    /// The wall time spent on stepping.
    pub fn seconds(&self) -> f64 {
        self.course.seconds
    }

    /// Runs on until the end, or until `visit` returns false. Returns none if the work was
    /// cancelled.
    pub(crate) fn follow(
        &mut self,
        observer: &dyn Observer,
        mut visit: impl FnMut(&Self, Moment) -> bool,
    ) -> Option<()> {
        while let Some(moment) = self.advance() {
            if observer.is_cancelled() {
                return None;
            } else if !visit(self, moment) {
                break;
            }
        }
        Some(())
    }

    fn setup(&self) -> Setup {
        let moments = (&self.rows, self.detail_steps.is_some());
        Setup::default().with("what the run records", moments)
    }
}

/// It must be a new run of the same scene, with the same kind of moments.
impl Resumable for Run {
    fn save_to(&self, checkpoint: &mut Checkpoint) {
        self.simulation.save_to(checkpoint);
        let cause = self.failure.as_ref().map(Failure::cause);
        (self.setup()).save(checkpoint, "run", (&self.course, cause, self.late.save()));
    }

    fn resume_from(&mut self, checkpoint: &Checkpoint) -> Result<(), CheckpointError> {
        // Another scene is the likelier mistake, and is named first.
        let state = self.simulation.state_in(checkpoint)?;
        let (cause, late): (Option<ErrorKind>, _);
        (self.course, cause, late) = self.setup().load(checkpoint, "run")?;
        self.simulation.restore_state(state);
        self.late.restore(&late);
        self.failure = cause.map(|cause| self.simulation.explain(cause));
        Ok(())
    }
}
