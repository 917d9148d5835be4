//! One scene in the lab: a single simulation, the members of an ensemble, or the methods of a race.

use std::collections::BTreeMap;
use std::time::Duration;

use hooke::internal::{self, Pacer};
use hooke::picture::{Bounds, Frame, Look, Picture};
use hooke::{Draft, Ensemble, Quantity, Scene, SceneError, Simulation};
use rayon::prelude::*;
use web_time::Instant;

use super::Member;
use super::analysis::BackgroundAnalysis;

/// Trails and plots are sampled this often in a second of the lab's clock, whatever the frame rate.
pub const SAMPLES_A_SECOND: f64 = 240.0;
const SAMPLES_BETWEEN_FRAME_CHECKS: u64 = 24;
const MOST_MEMBERS: usize = 2500;
/// More members than this are stepped in parallel, and not timed.
const MANY_MEMBERS: usize = 8;
/// Over all of an ensemble's members.
const MOST_SHAPES: usize = 60_000;
const MOST_NUMBERS: usize = 2_000_000;
const MOST_TRAIL_POINTS: usize = 60_000;
const LONGEST_TRAIL: usize = 6000;
const USUAL_TRAIL: f64 = 2.0;
const USUAL_PATH: f64 = 10.0;
/// All of a state this small is recorded, so that a new plot of it has a past.
const SMALL_STATE: usize = 12;
const SLICE: f64 = 0.002;

pub struct Experiment {
    pub(super) draft: Draft,
    /// Keys set with the pointer in the view, such as pins. They hold until the next reset.
    pub(super) view_edits: BTreeMap<String, String>,
    /// It counts the changes to the draft and the edits in the view.
    pub revision: u64,
    pub look: Look,
    /// The part whose values are shown.
    pub probe: Option<usize>,
    pub skips_waiting: bool,
    pub ensemble: Ensemble,
    pub(super) scenes: Vec<Scene>,
    /// In a race, the last is the reference.
    pub members: Vec<Member>,
    pub analyses: Vec<BackgroundAnalysis>,
    /// For a model that does not know its bounds.
    pub frame: Option<Frame>,
    /// The time of the last edit, and the leader's first position and velocity then.
    pub origin: (f64, [f64; 2]),
    /// A reading of the lab's clock, and the simulated time that goes with it.
    pub(super) anchor: (f64, f64),
    /// The samples taken since the anchor.
    samples: u64,
    pacer: Pacer,
}

/// The racers and their reference, or else an even choice of as many members as can be drawn.
pub(super) fn shown_members(ensemble: &Ensemble) -> Result<Vec<Scene>, SceneError> {
    let (count, scene) = (ensemble.count(), ensemble.scene());
    if !internal::view(scene).race.is_empty() {
        return Ok([scene.racers(), vec![scene.race_reference()]].concat());
    } else if count == 1 {
        return if scene.is_ensemble() {
            ensemble.members(0..1)
        } else {
            Ok(vec![scene.clone()])
        };
    }
    let (first, mut picture) = (Simulation::new(&ensemble.member(0)?), Picture::default());
    first.draw(&mut picture);
    let affordable = (MOST_SHAPES / (picture.rods.len() + picture.handles.len() + 1))
        .min(MOST_NUMBERS / first.state().len());
    let shown = count.min(affordable.clamp(2, MOST_MEMBERS) as u64);
    ensemble.members((0..shown).map(|k| k * (count - 1) / (shown - 1)))
}

impl Experiment {
    pub fn new(draft: Draft) -> Result<Self, SceneError> {
        let ensemble = Ensemble::new(&draft)?;
        let mut experiment = Self {
            skips_waiting: internal::view(ensemble.scene()).skips_waiting,
            scenes: shown_members(&ensemble)?,
            draft,
            view_edits: BTreeMap::new(),
            revision: 0,
            look: Look::Usual,
            probe: None,
            ensemble,
            members: Vec::new(),
            analyses: Vec::new(),
            frame: None,
            origin: Default::default(),
            anchor: (0.0, 0.0),
            samples: 0,
            pacer: Pacer::new(SLICE),
        };
        experiment.reset();
        Ok(experiment)
    }

    pub fn scene(&self) -> &Scene {
        self.ensemble.scene()
    }

    /// That of its first member. A race shows each racer's drift instead.
    pub fn energy_warning(&self) -> Option<String> {
        let first = self.members.first().filter(|_| !self.is_race())?;
        first.simulation.energy_warning()
    }

    pub fn is_race(&self) -> bool {
        !internal::view(self.scene()).race.is_empty()
    }

    /// The members that are drawn.
    pub fn shown(&self) -> &[Member] {
        &self.members[..self.members.len() - usize::from(self.is_race())]
    }

    /// The members that the plots follow.
    pub fn measured(&self) -> &[Member] {
        if self.is_race() {
            self.shown()
        } else {
            &self.members[..1]
        }
    }

    pub fn leader(&self) -> &Simulation {
        &self.members[0].simulation
    }

    /// The simulated time of the members that are still going, or else of the last to end.
    pub fn time(&self) -> f64 {
        let going = self
            .members
            .iter()
            .filter(|member| !member.has_ended())
            .map(|member| member.simulation.time());
        let ended = || self.members.iter().map(|member| member.simulation.time());
        let by_progress = |a: &f64, b: &f64| (a * self.rate()).total_cmp(&(b * self.rate()));
        going
            .min_by(by_progress)
            .or_else(|| ended().max_by(by_progress))
            .unwrap_or(self.anchor.1)
    }

    pub fn has_ended(&self) -> bool {
        self.members.iter().all(Member::has_ended)
    }

    pub fn steps(&self) -> u64 {
        self.shown()
            .iter()
            .map(|member| member.simulation.stats().steps)
            .sum()
    }

    /// Simulated seconds for each second of the lab's clock. It is negative if time runs backward.
    pub fn rate(&self) -> f64 {
        internal::view(self.scene())
            .speed
            .copysign(self.scene().end_time() - self.scene().start_time())
    }

    pub fn trail_lifetime(&self) -> f64 {
        internal::view(self.scene())
            .trail
            .unwrap_or(match self.frame {
                _ if self.members.len() > 2 * MANY_MEMBERS => 0.0,
                Some(frame) if frame.has_axes => USUAL_PATH,
                _ => USUAL_TRAIL,
            })
    }

    pub fn bounds(&self) -> Bounds {
        let going = self
            .members
            .iter()
            .find(|member| !member.has_ended())
            .unwrap_or(&self.members[0]);
        self.frame
            .map_or_else(|| going.simulation.bounds(), |frame| frame.bounds())
    }

    pub(super) fn start_members(&mut self) {
        self.members.clear();
        self.members.extend(
            self.scenes
                .iter()
                .map(|scene| Member::new(scene, self.scenes.len() <= MANY_MEMBERS)),
        );
    }

    pub(super) fn reset(&mut self) {
        self.revision += u64::from(!std::mem::take(&mut self.view_edits).is_empty());
        self.start_members();
        self.anchor = (internal::view(self.scene()).delay, self.time());
        self.find_frame(None);
        self.restart_sampling();
    }

    /// The first member and the last stand for all.
    fn outermost(&self) -> impl Iterator<Item = &Simulation> {
        self.members
            .iter()
            .step_by(self.members.len().max(2) - 1)
            .map(|member| &member.simulation)
    }

    pub(super) fn find_frame(&mut self, earlier: Option<Frame>) {
        self.frame = self
            .outermost()
            .fold(earlier, |frame, simulation| simulation.find_frame(frame));
    }

    pub(super) fn track_plots(&mut self) {
        let (scene, count) = (self.ensemble.scene(), self.measured().len());
        let plotted = internal::view(scene)
            .plots
            .iter()
            .filter(|plot| !BackgroundAnalysis::is_needed_by(plot));
        let plotted = plotted
            .flat_map(|plot| plot.x.iter().chain(&plot.y))
            .map(|quantity| quantity.name.clone());
        let state = scene
            .names()
            .take(if scene.names().nth(SMALL_STATE).is_none() {
                SMALL_STATE
            } else {
                0
            });
        let names: Vec<String> = plotted
            .chain(state)
            .chain(["kinetic", "potential", "energy", "load", "step"].map(str::to_owned))
            .collect();
        for member in &mut self.members[..count] {
            let quantities: Vec<Quantity> = names
                .iter()
                .filter_map(|name| member.simulation.scene().quantity(name).ok())
                .collect();
            member.history.track(&quantities);
        }
    }

    pub(super) fn restart_sampling(&mut self) {
        (self.samples, self.pacer) = (0, Pacer::new(SLICE));
        let first = |values: &[f64]| values.first().copied().unwrap_or_default();
        self.origin = (
            self.time(),
            [
                first(self.leader().position()),
                first(self.leader().velocity()),
            ],
        );
        self.analyses.clear();
        self.track_plots();
        self.members
            .iter_mut()
            .for_each(|member| member.history.break_line());
        self.sample();
    }

    pub fn time_at(&self, clock: f64) -> f64 {
        self.anchor.1 + self.rate() * (clock - self.anchor.0)
    }

    pub fn clock_at(&self, time: f64) -> f64 {
        self.anchor.0 + (time - self.anchor.1) / self.rate()
    }

    fn record(&mut self, is_regular: bool) {
        let (count, is_race) = (self.measured().len(), self.is_race());
        let (measured, rest) = self.members.split_at_mut(count);
        let race_reference = rest
            .first()
            .filter(|_| is_race)
            .map(|member| &member.simulation);
        for Member {
            simulation,
            history,
            failure,
            ..
        } in measured
        {
            let is_level = |other: &&Simulation| other.time() == simulation.time();
            let gaps = race_reference
                .filter(is_level)
                .map(|other| other.position().iter().zip(simulation.position()));
            let error = gaps.map(|pairs| pairs.map(|(a, b)| (a - b).abs()).fold(0.0, f64::max));
            // Between samples, the racers are not level.
            if failure.is_none() && (is_regular || !is_race || error.is_some()) {
                history.record(simulation, error.unwrap_or(f64::NAN), is_regular);
            }
        }
    }

    fn sample(&mut self) {
        let lifetime = self.trail_lifetime();
        let most_points = (MOST_TRAIL_POINTS / self.members.len()).min(LONGEST_TRAIL);
        let stride =
            (lifetime / self.rate().abs() * SAMPLES_A_SECOND / most_points as f64).ceil() as u64;
        if lifetime > 0.0 && self.samples.is_multiple_of(stride) {
            self.members
                .iter_mut()
                .for_each(|member| member.leave_trail(lifetime));
        }
        self.record(true);
        if let Some(frame) = self
            .frame
            .filter(|_| self.samples % SAMPLES_BETWEEN_FRAME_CHECKS == 1)
            && self
                .outermost()
                .skip(usize::from(self.is_race()))
                .flat_map(Simulation::tracers)
                .any(|point| frame.has_lost(point))
        {
            self.find_frame(Some(frame));
        }
        self.samples += 1;
    }

    /// One slice of work toward `t`. Returns whether every member is there.
    pub(crate) fn advance(&mut self, t: f64) -> bool {
        let (started, steps, before) = (Instant::now(), self.pacer.steps(), self.steps());
        let advance = |member: &mut Member| member.advance(t, steps);
        let has_arrived = match self.members.len() {
            ..=MANY_MEMBERS => {
                self.members
                    .iter_mut()
                    .map(advance)
                    .filter(|has_arrived| !has_arrived)
                    .count()
                    == 0
            }
            _ => self
                .members
                .par_iter_mut()
                .with_min_len(32)
                .map(advance)
                .reduce(|| true, |a, b| a & b),
        };
        let taken = if has_arrived {
            self.steps().saturating_sub(before) / self.shown().len() as u64
        } else {
            steps
        };
        self.pacer.record(taken, started.elapsed().as_secs_f64());
        has_arrived
    }

    /// Returns the reading of the clock that it got to by the deadline.
    pub(crate) fn run_to(&mut self, clock: f64, deadline: Instant) -> f64 {
        while !self.has_ended() {
            let next_sample = self.anchor.0 + self.samples as f64 / SAMPLES_A_SECOND;
            if self.advance(self.time_at(next_sample.min(clock))) {
                if next_sample > clock {
                    return clock;
                }
                self.sample();
                if self.skips_waiting {
                    self.skip_waiting();
                }
            }
            if Instant::now() > deadline {
                self.members
                    .iter_mut()
                    .for_each(|member| internal::refresh(&mut member.simulation));
                self.record(false);
                return self.clock_at(self.time());
            }
        }
        self.record(false);
        clock
    }

    /// After `advance` has passed over a stretch of time, makes this reading of the clock the
    /// present.
    #[cfg(not(target_family = "wasm"))]
    pub(crate) fn resume_at(&mut self, clock: f64) {
        (self.anchor, self.samples) = ((clock, self.time()), 0);
        self.sample();
    }

    /// Takes in the steps that were still under way at a pause. Returns whether any still are.
    pub(super) fn collect(&mut self) -> bool {
        if self.members.iter().any(Member::is_in_background) {
            self.members
                .iter_mut()
                .for_each(|member| _ = member.collect(Duration::ZERO));
            self.record(false);
        }
        self.members.iter().any(Member::is_in_background)
    }

    /// Lets the analyses that its plots need run ahead. Returns whether they have more to do.
    pub fn run_analyses(&mut self, budget: Duration) -> bool {
        let plots = &internal::view(self.ensemble.scene()).plots;
        self.analyses
            .retain(|analysis| plots.contains(&analysis.plot));
        for plot in plots
            .iter()
            .filter(|plot| BackgroundAnalysis::is_needed_by(plot))
        {
            if !self.analyses.iter().any(|analysis| analysis.plot == *plot) {
                self.analyses
                    .push(BackgroundAnalysis::new(plot, &self.members[0]));
            }
        }
        let share = budget / self.analyses.len().max(1) as u32;
        self.analyses.iter_mut().fold(false, |is_busy, analysis| {
            analysis.work(Instant::now() + share) | is_busy
        })
    }

    /// Jumps to the next earthquake, if all the blocks of its one member are stuck.
    pub fn skip_waiting(&mut self) {
        let [member] = &mut self.members[..] else {
            return;
        };
        let now = member.simulation.time();
        if let Some(next) = member
            .simulation
            .next_earthquake()
            .filter(|&next| next > now)
        {
            self.record(false);
            self.members[0].advance(next, 2);
            internal::refresh(&mut self.members[0].simulation);
            self.record(false);
            self.anchor.1 += self.leader().time() - now;
        }
    }

    /// Ends the step in progress, or else takes the next. Returns the reading of the clock that is
    /// then due.
    pub(super) fn step(&mut self) -> Option<f64> {
        let far = self.rate() * f64::INFINITY;
        let member = self.members.iter_mut().find(|member| !member.has_ended())?;
        let (now, end) = (member.simulation.time(), member.simulation.step_end());
        // The clock's rounding can leave a sliver of the last step.
        member.advance(
            far,
            u64::from((end - now).abs() <= 1e-6 * member.simulation.last_step()),
        );
        internal::refresh(&mut member.simulation);
        let time = member.simulation.time();
        self.record(false);
        Some(self.clock_at(time))
    }
}
