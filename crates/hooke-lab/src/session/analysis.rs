//! Analyses that need far more time than the lab shows. Each runs ahead on a copy, from the last
//! edit.

use hooke::internal::{Instrument, Pacer, Plot};
use hooke::{AnalysisError, Lyapunov, Poincare};
use web_time::Instant;

use super::Member;

const MOST_POINTS: usize = 5000;
/// How far it runs, in durations of the scene.
const DURATIONS: f64 = 2000.0;
const LARGEST_STATE: usize = 30_000;

pub enum AnalysisResult {
    Section(Box<Poincare>),
    Exponent(Box<Lyapunov>),
    Nothing,
}

pub struct BackgroundAnalysis {
    pub plot: Plot,
    pub result: AnalysisResult,
    /// Why it could not start, or go on.
    pub failure: Option<String>,
    until: f64,
    is_done: bool,
    pacer: Pacer,
}

impl BackgroundAnalysis {
    pub fn is_needed_by(plot: &Plot) -> bool {
        matches!(plot.instrument, Instrument::Poincare | Instrument::Lyapunov)
    }

    pub fn new(plot: &Plot, member: &Member) -> Self {
        let simulation = &member.simulation;
        let found = match (&plot.when, &plot.x, plot.y.first()) {
            _ if member.is_expensive || simulation.state().len() > LARGEST_STATE => {
                Err(AnalysisError::Refused(
                    "this model's steps are too expensive to run ahead of the lab".to_owned(),
                ))
            }
            (Some(when), Some(x), Some(y)) => {
                Poincare::with_crossing(simulation, when, plot.crossing, [x.clone(), y.clone()])
                    .map(Box::new)
                    .map(AnalysisResult::Section)
            }
            _ => Lyapunov::new(simulation)
                .map(|lyapunov| AnalysisResult::Exponent(Box::new(lyapunov))),
        };
        let failure = found.as_ref().err().map(ToString::to_string);
        let until = simulation.time()
            + DURATIONS * (simulation.scene().end_time() - simulation.scene().start_time());
        let result = found.unwrap_or(AnalysisResult::Nothing);
        Self {
            plot: plot.clone(),
            result,
            is_done: failure.is_some(),
            failure,
            until,
            pacer: Pacer::new(5e-4),
        }
    }

    /// Returns whether it has more to do.
    pub fn work(&mut self, deadline: Instant) -> bool {
        let mut now = Instant::now();
        while !self.is_done && now < deadline {
            // A call may end early, at a point or an interval's end, so its steps are not let grow
            // without limit.
            let steps = self.pacer.steps().min(512);
            let outcome = match &mut self.result {
                AnalysisResult::Section(section) => section
                    .advance_steps(self.until, steps)
                    .map(|is_done| is_done || section.points().len() == MOST_POINTS),
                AnalysisResult::Exponent(lyapunov) => lyapunov.advance_steps(self.until, steps),
                AnalysisResult::Nothing => Ok(true),
            };
            (self.is_done, self.failure) = (
                outcome.as_ref().ok() != Some(&false),
                outcome.err().map(|failure| failure.to_string()),
            );
            let started = std::mem::replace(&mut now, Instant::now());
            self.pacer.record(steps, (now - started).as_secs_f64());
        }
        !self.is_done
    }
}
