//! Moving a session along its timeline.

use std::time::Duration;

use super::timeline::Timeline;
use super::{Experiment, Session};

impl Session {
    /// The readings of the clock that it can go back to, and the one that it is at or bound for.
    pub fn span(&self) -> Option<([f64; 2], f64)> {
        let span = self.timeline.span()?;
        Some((span, self.sought.unwrap_or(self.clock).min(span[1])))
    }

    /// Whether it shows an earlier moment, and has not gone on from there.
    pub fn is_looking_back(&self) -> bool {
        self.sought.is_some()
    }

    /// The memory of its saved moments.
    pub fn timeline_bytes(&self) -> usize {
        self.timeline.bytes()
    }

    /// Pauses, and sets out for a reading of the clock. `catch_up` gets there.
    pub fn seek(&mut self, clock: f64) {
        if self.timeline.span().is_none() {
            return;
        }
        if self.sought.is_none() {
            let all = self.experiments.iter_mut();
            all.for_each(Experiment::keep_as_earlier);
            self.timeline.mark(self.clock, &self.experiments);
        }
        let Some((mark, clock)) = self.timeline.find(clock) else {
            return;
        };
        if self.sought.is_none() || !(mark.clock < self.clock && self.clock <= clock) {
            for (experiment, moment) in self.experiments.iter_mut().zip(&mark.moments) {
                experiment.go_back_to(moment);
            }
            self.clock = mark.clock;
        }
        (self.sought, self.is_playing) = (Some(clock), false);
    }

    /// Replays toward the moment that is sought. Returns whether it has farther to go.
    pub fn catch_up(&mut self, budget: Duration) -> bool {
        let Some(clock) = self.sought.filter(|&clock| clock > self.clock) else {
            return false;
        };
        self.run_to(clock, budget);
        self.clock < clock
    }

    /// Goes back by one step of an experiment's method.
    pub fn step_back(&mut self, leader: usize) {
        self.is_playing = false;
        self.seek(self.experiments[leader].step_start());
    }

    /// If it is looking back, makes the moment that it shows the present.
    pub fn go_on(&mut self) {
        if self.sought.take().is_none() {
            return;
        }
        let (later, mut has_gone_on) = (self.timeline.cut(self.clock), true);
        for (index, experiment) in self.experiments.iter_mut().enumerate() {
            let had_old_scenes = experiment.has_old_scenes;
            has_gone_on &=
                experiment.go_on(self.clock, later.iter().map(|own| &own.moments[index]));
            if had_old_scenes {
                self.timeline.interrupt(self.clock);
            }
        }
        if !has_gone_on {
            self.restart();
        }
    }

    /// Before anything that a replay would not repeat.
    pub(super) fn begin_edit(&mut self) {
        self.go_on();
        self.timeline.interrupt(self.clock);
    }

    pub(super) fn forget_past(&mut self) {
        (self.timeline, self.sought) = (Timeline::default(), None);
    }
}
