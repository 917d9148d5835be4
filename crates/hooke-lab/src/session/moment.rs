//! Saving an experiment's present, going back to it, and going on from there.

use hooke::{Failure, Simulation, Snapshot, internal};

use super::cadence::Cadence;
use super::history::Tally;
use super::member::EarlierRun;
use super::trail::Trail;
use super::{Experiment, Member};

struct SavedMember {
    snapshot: Snapshot,
    failure: Option<Failure>,
    seconds: Option<f64>,
    trail: Trail,
    tally: Tally,
}

pub struct Moment {
    time: f64,
    members: Vec<SavedMember>,
    scenes_taken: u64,
    skips_waiting: bool,
    origin: (f64, [f64; 2]),
    anchor: (f64, f64),
    speed: f64,
    cadence: Cadence,
    readings: u64,
    range: [f64; 2],
}

impl Moment {
    pub fn bytes(&self) -> usize {
        let of_member = |own: &SavedMember| {
            size_of::<SavedMember>() + internal::bytes(&own.snapshot) + own.trail.bytes()
        };
        self.members.iter().map(of_member).sum()
    }
}

impl Experiment {
    pub(super) fn moment(&self) -> Moment {
        let save = |member: &Member| SavedMember {
            snapshot: member.simulation.save(),
            failure: member.failure.clone(),
            seconds: member.seconds,
            trail: member.trail.clone(),
            tally: member.history.tally.clone(),
        };
        Moment {
            time: self.time(),
            members: self.members.iter().map(save).collect(),
            scenes_taken: self.scenes_taken,
            skips_waiting: self.skips_waiting,
            origin: self.origin,
            anchor: self.anchor,
            speed: self.speed,
            cadence: self.cadence.clone(),
            readings: self.readings,
            range: self.range,
        }
    }

    /// Before the first look back.
    pub(super) fn keep_as_earlier(&mut self) {
        // A step that is under way cannot be saved.
        for member in &mut self.members {
            member.simulation_mut();
        }
        let keep = |member: &Member| EarlierRun {
            history: member.history.clone(),
            trail: member.trail.clone(),
        };
        self.earlier = self.measured().iter().map(keep).collect();
    }

    pub(super) fn go_back_to(&mut self, moment: &Moment) {
        for (index, (member, saved)) in self.members.iter_mut().zip(&moment.members).enumerate() {
            member.replace(Simulation::restore(&saved.snapshot));
            (member.failure, member.seconds) = (saved.failure.clone(), saved.seconds);
            member.trail.clone_from(&saved.trail);
            if let Some(earlier) = self.earlier.get(index) {
                member.history = earlier.history.as_at(&saved.tally);
            }
        }
        self.has_old_scenes = moment.scenes_taken != self.scenes_taken;
        (self.skips_waiting, self.speed) = (moment.skips_waiting, moment.speed);
        (self.origin, self.anchor) = (moment.origin, moment.anchor);
        (self.cadence, self.readings) = (moment.cadence.clone(), moment.readings);
        self.range = moment.range;
        self.track_plots();
    }

    /// Makes this moment of the past the present, under the present settings. `later` are the
    /// moments that came after it. Returns false if it needs a reset.
    pub(super) fn go_on<'a>(
        &mut self,
        clock: f64,
        later: impl Iterator<Item = &'a Moment>,
    ) -> bool {
        let (now, lifetime) = (self.time(), self.trail_lifetime());
        let mut later = later.peekable();
        if later.peek().is_none() {
            self.earlier.clear();
        }
        // That trail shows where the earlier run went from here.
        if let Some(moment) = later.find(|own| (own.time - now).abs() >= 0.9 * lifetime) {
            for (earlier, saved) in self.earlier.iter_mut().zip(&moment.members) {
                earlier.trail.clone_from(&saved.trail);
            }
        }
        self.analyses.clear();
        if !self.has_old_scenes {
            return true;
        }
        let has_gone_on = self.carry_on(clock).is_some();
        self.speed = internal::view(self.scene()).speed.unwrap_or(self.speed);
        has_gone_on
    }

    /// Empties its plots and its trails.
    pub fn clear_traces(&mut self) {
        self.earlier.clear();
        for member in &mut self.members {
            member.history.clear();
            member.trail = Trail::default();
        }
        self.record(false);
    }

    /// The reading of the clock at which the step in progress began, or else the one before.
    pub(super) fn step_start(&self) -> f64 {
        let (simulation, sign) = (self.leader(), self.rate().signum());
        let step = sign * simulation.last_step().abs();
        let mut start = simulation.step_end() - step;
        if (simulation.time() - start).abs() < 1e-3 * step.abs() {
            start -= step;
        }
        // Just short of it, or rounding might begin that step again.
        self.clock_at(start - sign * 1e-14 * (start.abs() + self.anchor.1.abs()))
    }
}
