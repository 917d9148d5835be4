//! One scene in the lab: a single simulation, the members of an ensemble, or the methods of a race.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use glam::DVec3;
use hooke::internal::{self, Pacer};
use hooke::picture::{Bounds, Frame, Look, Picture};
use hooke::{Draft, Ensemble, Scene, SceneError, Simulation};
use rayon::prelude::*;
use web_time::Instant;

use super::Member;
use super::analysis::BackgroundAnalysis;
use super::cadence::Cadence;
use super::member::EarlierRun;
use crate::{methods, words};

const MOST_MEMBERS: usize = 2500;
/// More members than this are stepped in parallel, and not timed.
pub(super) const MANY_MEMBERS: usize = 8;
/// Over all of an ensemble's members.
const MOST_SHAPES: usize = 60_000;
const MOST_NUMBERS: usize = 2_000_000;
/// How long a trail lasts, in seconds of the lab's clock: behind a body, and as a path or at a
/// speed that was chosen for the scene.
const USUAL_TRAIL: f64 = 2.0;
const USUAL_PATH: f64 = 10.0;
pub(super) const SLICE: f64 = 0.002;

/// Keys set with the pointer in the view. They hold until the next reset.
#[derive(Default, PartialEq)]
pub struct ViewEdits {
    /// Pins, and the places of obstacles.
    pub keys: BTreeMap<String, String>,
    /// Those that start the scene as it was last posed. It is empty where none can.
    pub pose: Option<Vec<(String, String)>>,
}

pub struct Experiment {
    /// It differs from that of every other.
    pub serial: u64,
    pub(super) draft: Draft,
    pub(super) view_edits: ViewEdits,
    /// It counts the changes to the draft and the edits in the view.
    pub revision: u64,
    /// It counts the times that the camera should forget how far the motion has strayed.
    pub fresh_starts: u64,
    pub look: Look,
    /// The part whose values are shown.
    pub probe: Option<usize>,
    /// The racer that the probe, the arrows and the instruments of one curve are about.
    pub focus: usize,
    /// Each racer's place in the palette, which it keeps when another leaves.
    pub colors: Vec<usize>,
    pub skips_waiting: bool,
    /// Whether steps are taken even if they stop the lab from answering.
    pub may_take_long_steps: bool,
    pub ensemble: Ensemble,
    pub(super) scenes: Vec<Scene>,
    /// In a race, the last is the reference.
    pub members: Vec<Member>,
    /// It counts the scenes that the members have gone on under. A moment of the past may have older
    /// ones.
    pub(super) scenes_taken: u64,
    pub(super) has_old_scenes: bool,
    /// For each member that is measured, or none.
    pub earlier: Vec<EarlierRun>,
    pub analyses: Vec<BackgroundAnalysis>,
    /// For a model that does not know its bounds.
    pub frame: Option<Frame>,
    /// The time of the last edit, and the leader's first position and velocity then.
    pub origin: (f64, [f64; 2]),
    /// A reading of the lab's clock, and the simulated time that goes with it.
    pub(super) anchor: (f64, f64),
    /// Simulated seconds for each of the lab's clock. A default is chosen at each reset.
    pub(super) speed: f64,
    /// The picture's size at the last reset.
    pub(super) first_size: f64,
    pub(super) cadence: Cadence,
    /// The readings since the anchor, and the range of the main position in them.
    pub(super) readings: u64,
    pub(super) range: [f64; 2],
    pub(super) pacer: Pacer,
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
    // The plots follow the first, and may name the model's numbers.
    let others = ensemble.members((1..shown).map(|k| k * (count - 1) / (shown - 1)))?;
    Ok([vec![first.scene().clone()], others].concat())
}

impl Experiment {
    pub fn new(draft: Draft) -> Result<Self, SceneError> {
        let ensemble = Ensemble::new(&draft)?;
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let mut experiment = Self {
            serial: COUNT.fetch_add(1, Ordering::Relaxed),
            skips_waiting: internal::view(ensemble.scene()).skips_waiting,
            scenes: shown_members(&ensemble)?,
            draft,
            view_edits: ViewEdits::default(),
            revision: 0,
            fresh_starts: 0,
            look: Look::Usual,
            probe: None,
            focus: 0,
            colors: (0..internal::view(ensemble.scene()).race.len()).collect(),
            may_take_long_steps: false,
            ensemble,
            members: Vec::new(),
            scenes_taken: 0,
            has_old_scenes: false,
            earlier: Vec::new(),
            analyses: Vec::new(),
            frame: None,
            origin: Default::default(),
            anchor: (0.0, 0.0),
            speed: 1.0,
            first_size: 1.0,
            cadence: Cadence::new(false),
            readings: 0,
            range: [0.0; 2],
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

    /// Its method, with its step if another racer has the same.
    pub fn racer_name(&self, index: usize) -> String {
        let scene = self.members[index].simulation.scene();
        let all = self.shown().iter();
        let twins = all.filter(|racer| racer.simulation.scene().method() == scene.method());
        let title = methods::title(scene.method());
        match twins.count() {
            ..=1 => title.to_owned(),
            _ => format!("{title} ({})", words::step(scene)),
        }
    }

    pub fn focused(&self) -> &Member {
        &self.members[self.focus]
    }

    /// Whether a step is due that could stop a lab without threads from answering.
    pub fn has_long_steps(&self) -> bool {
        let is_slow = |member: &Member| member.has_long_steps && !member.has_ended();
        !self.may_take_long_steps && self.members.iter().any(is_slow)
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
        self.speed
            .copysign(self.scene().end_time() - self.scene().start_time())
    }

    /// The present, in a unit that suits the motion, with so many places at a speed near real time.
    pub fn time_in_words(&self, places: usize) -> String {
        let (scene, t) = (self.scene(), self.time());
        let scale = self
            .speed
            .min((scene.end_time() - scene.start_time()).abs());
        let (unit, name) = match scale {
            0.1..1e4 => return format!("t = {t:.places$} s"),
            1e-4..0.1 => (1e-3, "ms"),
            1e-7..1e-4 => (1e-6, "µs"),
            _ => return format!("t = {t:.places$e} s"),
        };
        let places = (places as f64 - (scale / unit).log10().floor()) as usize;
        format!("t = {:.places$} {name}", t / unit)
    }

    pub fn trail_lifetime(&self) -> f64 {
        let view = internal::view(self.scene());
        let is_rescaled = view.speed.is_none() && self.speed != 1.0;
        view.trail.unwrap_or(match self.frame {
            _ if self.members.len() > 2 * MANY_MEMBERS => 0.0,
            Some(frame) if frame.has_axes || is_rescaled => USUAL_PATH * self.speed,
            _ => USUAL_TRAIL * self.speed,
        })
    }

    /// The one that its pictures are drawn in.
    pub fn drawing_frame(&self) -> Frame {
        (self.frame).unwrap_or_else(|| Frame::magnifying(self.leader().magnification()))
    }

    /// Of its picture.
    pub fn size(&self) -> f64 {
        let Bounds { low, high, .. } = self.bounds();
        (DVec3::from(high) - DVec3::from(low)).max_element()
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
        self.has_old_scenes = false;
        self.members.clear();
        self.members.extend(
            self.scenes
                .iter()
                .map(|scene| Member::new(scene, self.scenes.len() <= MANY_MEMBERS)),
        );
    }

    pub(super) fn reset(&mut self) {
        self.revision += u64::from(std::mem::take(&mut self.view_edits) != ViewEdits::default());
        self.start_members();
        (self.speed, self.fresh_starts) = (internal::speed(self.scene()), self.fresh_starts + 1);
        self.anchor = (internal::view(self.scene()).delay, self.time());
        self.find_frame(None);
        (self.first_size, self.cadence) = (self.size(), Cadence::new(self.is_watched()));
        self.restart_sampling();
    }

    /// The first member and the last stand for all.
    pub(super) fn outermost(&self) -> impl Iterator<Item = &Simulation> {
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

    pub fn time_at(&self, clock: f64) -> f64 {
        self.anchor.1 + self.rate() * (clock - self.anchor.0)
    }

    pub fn clock_at(&self, time: f64) -> f64 {
        self.anchor.0 + (time - self.anchor.1) / self.rate()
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
            let next_sample = self.anchor.0 + self.cadence.next();
            if self.advance(self.time_at(next_sample.min(clock))) {
                if next_sample > clock {
                    return clock;
                }
                if self.sample() && self.skips_waiting {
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
        (self.anchor, self.cadence) = ((clock, self.time()), Cadence::new(self.is_watched()));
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
            self.cadence.forget();
        }
    }

    /// Takes one step of its method. Returns the reading of the clock that is then due.
    pub(super) fn step(&mut self) -> Option<f64> {
        let far = self.rate() * f64::INFINITY;
        let member = self.members.iter_mut().find(|member| !member.has_ended())?;
        member.take_step(far);
        let time = member.simulation.time();
        self.record(false);
        Some(self.clock_at(time))
    }
}
