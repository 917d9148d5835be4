//! The analyses that an experiment's plots need, and their shares of the time.

use std::time::Duration;

use hooke::internal::{self, Instrument, Plot};
use web_time::Instant;

use super::Experiment;
use super::analysis::{BackgroundAnalysis, Subject};

impl Experiment {
    /// A spectrum has a curve for each racer, or else for each quantity.
    pub fn subjects(&self, plot: &Plot) -> Vec<Subject> {
        let subject = |member, quantity| Subject {
            plot: plot.clone(),
            member,
            quantity,
        };
        match (plot.instrument, self.is_race()) {
            (Instrument::Spectrum, true) => {
                (0..self.shown().len()).map(|k| subject(k, 0)).collect()
            }
            (Instrument::Spectrum, false) => (0..plot.y.len()).map(|k| subject(0, k)).collect(),
            _ => vec![subject(self.focus, 0)],
        }
    }

    pub fn analysis(&self, subject: &Subject) -> Option<&BackgroundAnalysis> {
        self.analyses
            .iter()
            .find(|analysis| analysis.subject == *subject)
    }

    /// Lets the analyses that its plots need run ahead. Returns whether they have more to do.
    pub fn run_analyses(&mut self, budget: Duration) -> bool {
        let plots = internal::view(self.scene()).plots.iter();
        let plots = plots.filter(|plot| BackgroundAnalysis::is_needed_by(plot));
        let wanted: Vec<Subject> = plots.flat_map(|plot| self.subjects(plot)).collect();
        self.analyses
            .retain(|analysis| wanted.contains(&analysis.subject));
        for subject in wanted {
            if self.analysis(&subject).is_none() {
                let member = &self.members[subject.member];
                self.analyses.push(BackgroundAnalysis::new(subject, member));
            }
        }
        let busy = self
            .analyses
            .iter()
            .filter(|analysis| !analysis.is_done())
            .count();
        let share = budget / busy.max(1) as u32;
        self.analyses.iter_mut().fold(false, |is_busy, analysis| {
            analysis.work(Instant::now() + share) | is_busy
        })
    }
}
