//! One scene in the lab: a single simulation, or the members of an ensemble.

use std::collections::BTreeMap;

use hooke::internal::{Bounds, Frame, Look, Pacer, Picture, Point, round_step};
use hooke::{Draft, Ensemble, Scene, SceneError, Simulation};
use rayon::prelude::*;
use web_time::Instant;

use super::history::History;
use super::{Change, Member};

/// Trails and plots are sampled this often in a second of the lab's clock, whatever the frame rate.
const SAMPLES_A_SECOND: f64 = 240.0;
const SAMPLES_A_READING: u64 = 2;
const SAMPLES_BETWEEN_SURVEYS: u64 = 24;
const MOST_MEMBERS: usize = 2500;
/// Over all of an ensemble's members.
const MOST_SHAPES: usize = 60_000;
const MOST_NUMBERS: usize = 2_000_000;
const MOST_TRAIL_POINTS: usize = 60_000;
const LONGEST_TRAIL: usize = 6000;
const USUAL_TRAIL: f64 = 2.0;
const USUAL_PATH: f64 = 10.0;
const SLICE: f64 = 0.002;

pub struct Experiment {
    draft: Draft,
    /// Keys set by hand in the view, such as pins. They hold until the next reset.
    touches: BTreeMap<String, String>,
    pub look: Look,
    /// The part whose forces are shown.
    pub probe: Option<usize>,
    pub skips_waiting: bool,
    pub ensemble: Ensemble,
    scenes: Vec<Scene>,
    pub members: Vec<Member>,
    pub history: History,
    /// For a model that does not know its bounds.
    pub frame: Option<Frame>,
    /// A reading of the lab's clock, and the simulated time that goes with it.
    anchor: (f64, f64),
    /// The samples taken since the anchor.
    samples: u64,
    pacer: Pacer,
}

/// An even choice of as many members as can be drawn.
fn shown_members(ensemble: &Ensemble) -> Result<Vec<Scene>, SceneError> {
    let count = ensemble.count();
    if count == 1 {
        return ensemble.members(0..1);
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
        let (scenes, history, pacer) = (shown_members(&ensemble)?, History::default(), Pacer::new(SLICE));
        let mut experiment = Self {
            skips_waiting: ensemble.scene().view().skips_waiting,
            draft,
            touches: BTreeMap::new(),
            look: Look::Usual,
            probe: None,
            ensemble,
            scenes,
            members: Vec::new(),
            history,
            frame: None,
            anchor: (0.0, 0.0),
            samples: 0,
            pacer,
        };
        experiment.reset();
        Ok(experiment)
    }

    pub fn scene(&self) -> &Scene {
        self.ensemble.scene()
    }

    /// The member that the plots follow.
    pub fn leader(&self) -> &Simulation {
        &self.members[0].simulation
    }

    /// The simulated time of the members that are still going, or else of the last to end.
    pub fn time(&self) -> f64 {
        let going =
            self.members.iter().filter(|member| !member.has_ended()).map(|member| member.simulation.time());
        let ended = || self.members.iter().map(|member| member.simulation.time());
        let by_progress = |a: &f64, b: &f64| (a * self.rate()).total_cmp(&(b * self.rate()));
        going.min_by(by_progress).or_else(|| ended().max_by(by_progress)).unwrap_or(self.anchor.1)
    }

    pub fn has_ended(&self) -> bool {
        self.members.iter().all(Member::has_ended)
    }

    pub fn steps(&self) -> u64 {
        self.members.iter().map(|member| member.simulation.stats().steps).sum()
    }

    /// Simulated seconds for each second of the lab's clock. It is negative if time runs backward.
    pub fn rate(&self) -> f64 {
        self.scene().view().speed.copysign(self.scene().end_time() - self.scene().start_time())
    }

    pub fn trail_lifetime(&self) -> f64 {
        self.scene().view().trail.unwrap_or(if self.members.len() > 16 {
            0.0
        } else if self.frame.is_some_and(|frame| frame.has_axes) {
            USUAL_PATH
        } else {
            USUAL_TRAIL
        })
    }

    pub(super) fn reset(&mut self) {
        self.touches.clear();
        self.members.clear();
        self.members.extend(self.scenes.iter().map(Member::new));
        self.history = History::default();
        self.anchor = (self.scene().view().delay, self.time());
        self.survey(None);
        self.restart_sampling();
    }

    /// The first member and the last stand for all.
    fn scouts(&self) -> impl Iterator<Item = &Simulation> {
        self.members.iter().step_by(self.members.len().max(2) - 1).map(|member| &member.simulation)
    }

    fn survey(&mut self, earlier: Option<Frame>) {
        self.frame = self.scouts().fold(earlier, |frame, scout| scout.survey(frame));
    }

    pub fn bounds(&self) -> Bounds {
        self.frame.map_or_else(|| self.leader().bounds(), |frame| frame.bounds())
    }

    fn restart_sampling(&mut self) {
        (self.samples, self.pacer) = (0, Pacer::new(SLICE));
        self.history.break_line();
        self.sample();
    }

    fn time_at(&self, clock: f64) -> f64 {
        self.anchor.1 + self.rate() * (clock - self.anchor.0)
    }

    fn clock_at(&self, time: f64) -> f64 {
        self.anchor.0 + (time - self.anchor.1) / self.rate()
    }

    fn sample(&mut self) {
        let lifetime = self.trail_lifetime();
        let most_points = (MOST_TRAIL_POINTS / self.members.len()).min(LONGEST_TRAIL);
        let stride = (lifetime / self.rate().abs() * SAMPLES_A_SECOND / most_points as f64).ceil() as u64;
        if lifetime > 0.0 && self.samples.is_multiple_of(stride) {
            self.members.iter_mut().for_each(|member| member.leave_trail(lifetime));
        }
        if self.samples.is_multiple_of(SAMPLES_A_READING) {
            self.history.record(&self.members[0].simulation);
        }
        self.samples += 1;
    }

    /// One slice of work toward `t`. Returns whether every member is there.
    fn advance(&mut self, t: f64) -> bool {
        let (started, steps, before) = (Instant::now(), self.pacer.steps(), self.steps());
        let has_arrived = match &mut self.members[..] {
            [only] => only.advance(t, steps),
            members => members
                .par_iter_mut()
                .with_min_len(32)
                .map(|member| member.advance(t, steps))
                .reduce(|| true, |a, b| a & b),
        };
        let taken = if has_arrived { (self.steps() - before) / self.members.len() as u64 } else { steps };
        self.pacer.record(taken, started.elapsed().as_secs_f64());
        has_arrived
    }

    /// Returns the reading of the clock that it got to by the deadline.
    pub(super) fn run_to(&mut self, clock: f64, deadline: Instant) -> f64 {
        while !self.has_ended() {
            let next_sample = self.anchor.0 + self.samples as f64 / SAMPLES_A_SECOND;
            if self.advance(self.time_at(next_sample.min(clock))) {
                if next_sample > clock {
                    return clock;
                }
                self.sample();
                if let Some(frame) = self.frame.filter(|_| self.samples % SAMPLES_BETWEEN_SURVEYS == 2)
                    && self.scouts().flat_map(Simulation::tracers).any(|point| frame.has_lost(point))
                {
                    self.survey(Some(frame));
                }
                if self.skips_waiting {
                    self.skip_waiting();
                }
            }
            if Instant::now() > deadline {
                self.members.iter_mut().for_each(|member| member.simulation.refresh());
                self.history.record(&self.members[0].simulation);
                return self.clock_at(self.time());
            }
        }
        self.history.record(&self.members[0].simulation);
        clock
    }

    /// Jumps to the next earthquake, if all the blocks of its one member are stuck.
    pub fn skip_waiting(&mut self) {
        let [member] = &mut self.members[..] else { return };
        let now = member.simulation.time();
        if let Some(next) = member.simulation.next_earthquake().filter(|&next| next > now) {
            self.history.record(&member.simulation);
            member.advance(next, 2);
            member.simulation.refresh();
            self.history.record(&member.simulation);
            self.anchor.1 += member.simulation.time() - now;
        }
    }

    /// Ends the step in progress, or else takes the next. Returns the reading of the clock that is then due.
    pub(super) fn step(&mut self) -> Option<f64> {
        let (far, index) =
            (self.rate() * f64::INFINITY, self.members.iter().position(|member| !member.has_ended())?);
        let member = &mut self.members[index];
        let (now, end) = (member.simulation.time(), member.simulation.step_end());
        // The clock's rounding can leave a sliver of the last step.
        member.advance(far, u64::from((end - now).abs() <= 1e-6 * member.simulation.last_step()));
        member.simulation.refresh();
        let time = member.simulation.time();
        self.history.record(&self.members[0].simulation);
        Some(self.clock_at(time))
    }

    /// Its scene as it would be after these changes.
    pub fn changed(&self, changes: &[Change]) -> Result<(Draft, Ensemble), SceneError> {
        let mut draft = self.draft.clone();
        for (key, value) in changes {
            match value {
                Some(value) => draft.set(key, value)?,
                None => draft.unset(key)?,
            }
        }
        let is_changed = |start: &str| changes.iter().any(|change| change.0.starts_with(start));
        let ensemble = Ensemble::new(&draft).or_else(|error| {
            match error.key() {
                // Typed equations have no default step, and a method is chosen before its step.
                Some(key @ "solver.dt") if is_changed("solver.method") => {
                    draft.set_number(key, round_step(self.rate().abs() / 1000.0))?;
                }
                // What the change has outdated, such as a list with one value for each bead, gives way to it.
                Some(key) if key.starts_with("model.") && is_changed("model.") && !is_changed(key) => {
                    draft.unset(key)?
                }
                _ => return Err(error),
            }
            Ensemble::new(&draft).map_err(|_| error)
        })?;
        Ok((draft, ensemble))
    }

    /// Returns false if the motion could not be carried over, and needs a reset.
    pub(super) fn change(&mut self, changes: &[Change], clock: f64) -> Result<bool, SceneError> {
        let (draft, ensemble) = self.changed(changes)?;
        self.scenes = shown_members(&ensemble)?;
        (self.draft, self.ensemble) = (draft, ensemble);
        let is_new_model = changes.iter().any(|change| change.0.starts_with("model."));
        if is_new_model {
            self.members.iter_mut().for_each(|member| member.trail.clear());
        }
        let is_carried = self.carry_on(clock).is_some();
        if is_new_model && is_carried {
            self.survey(None);
        }
        Ok(is_carried)
    }

    pub(super) fn touch(&mut self, key: String, value: String, clock: f64) {
        if self.touches.insert(key, value.clone()) != Some(value) {
            self.carry_on(clock);
        }
    }

    /// Moves the members over to the present scenes, with the touches, if they can be.
    fn carry_on(&mut self, clock: f64) -> Option<()> {
        let mut scenes = self.scenes.clone();
        if !self.touches.is_empty() {
            let mut draft = self.draft.clone();
            self.touches.iter().try_for_each(|(key, value)| draft.set(key, value)).ok()?;
            scenes = shown_members(&Ensemble::new(&draft).ok()?).ok()?;
        }
        if scenes.len() != self.members.len() || self.members.iter().any(Member::has_ended) {
            return None;
        }
        for (member, scene) in self.members.iter_mut().zip(&scenes) {
            member.simulation = member.simulation.carried_over(scene)?;
        }
        self.anchor = (self.anchor.0.max(clock).max(self.clock_at(self.time())), self.time());
        self.restart_sampling();
        Some(())
    }

    /// Holds the leader by a part. The other members keep the differences from it that they started with.
    pub(super) fn pose(&mut self, part: usize, target: Point, clock: f64) {
        if self.members.len() > 1 || self.has_ended() {
            self.members = self.scenes.iter().map(Member::new).collect();
            self.history = History::default();
        }
        let start = if self.members.len() > 1 { self.leader().state().to_vec() } else { Vec::new() };
        let Some((leader, others)) = self.members.split_first_mut() else { return };
        leader.simulation.pose(part, self.frame.unwrap_or_default().unstretched(target));
        leader.trail.clear();
        let posed = leader.simulation.state();
        for other in others.iter_mut().filter(|other| other.simulation.state().len() == posed.len()) {
            other.simulation.edit(|state| (0..state.len()).for_each(|i| state[i] += posed[i] - start[i]));
        }
        self.anchor = (clock, self.time());
        self.restart_sampling();
    }
}
