//! Analyses that need far more time than the lab shows. Each runs ahead on a copy, from the last
//! edit.

use hooke::internal::{self, Instrument, Pacer, Plot, SpectrumSearch};
use hooke::{AnalysisError, Lyapunov, Poincare};
use web_time::Instant;

use super::Member;

const MOST_POINTS: usize = 5000;
/// How far it runs, in durations of the scene.
const DURATIONS: f64 = 2000.0;
const LARGEST_STATE: usize = 30_000;
const LARGEST_FOR_A_SPECTRUM: usize = 400_000;

pub enum AnalysisResult {
    Section(Box<Poincare>),
    Exponent(Box<Lyapunov>),
    Spectrum(Box<SpectrumSearch>),
    Nothing,
}

/// One curve of a plot.
#[derive(Clone, PartialEq)]
pub struct Subject {
    pub plot: Plot,
    pub member: usize,
    /// Which of the plot's quantities.
    pub quantity: usize,
}

pub struct BackgroundAnalysis {
    pub subject: Subject,
    pub result: AnalysisResult,
    /// Why it could not start, or go on.
    pub failure: Option<String>,
    until: f64,
    is_done: bool,
    pacer: Pacer,
}

impl BackgroundAnalysis {
    pub fn is_needed_by(plot: &Plot) -> bool {
        matches!(
            plot.instrument,
            Instrument::Poincare | Instrument::Lyapunov | Instrument::Spectrum
        )
    }

    pub fn new(subject: Subject, member: &Member) -> Self {
        let (simulation, plot) = (&member.simulation, &subject.plot);
        let largest = match plot.instrument {
            Instrument::Spectrum => LARGEST_FOR_A_SPECTRUM,
            _ => LARGEST_STATE,
        };
        let is_expensive = member.is_expensive || member.has_long_steps;
        let found = match (&plot.when, &plot.x, plot.y.get(subject.quantity)) {
            _ if is_expensive || simulation.state().len() > largest => Err(AnalysisError::Refused(
                "this model's steps are too expensive to run ahead of the lab".to_owned(),
            )),
            (Some(when), Some(x), Some(y)) => {
                let [when, x, y] = [when, x, y].map(|own| internal::in_phase(simulation, own));
                Poincare::with_crossing(simulation, &when, plot.crossing, [x, y])
                    .map(Box::new)
                    .map(AnalysisResult::Section)
            }
            (.., Some(y)) => {
                let search = SpectrumSearch::new(simulation, &internal::in_phase(simulation, y));
                Ok(AnalysisResult::Spectrum(Box::new(search)))
            }
            _ => Lyapunov::new(simulation)
                .map(|lyapunov| AnalysisResult::Exponent(Box::new(lyapunov))),
        };
        let failure = found.as_ref().err().map(ToString::to_string);
        let until = simulation.time()
            + DURATIONS * (simulation.scene().end_time() - simulation.scene().start_time());
        let result = found.unwrap_or(AnalysisResult::Nothing);
        Self {
            subject,
            result,
            is_done: failure.is_some(),
            failure,
            until,
            pacer: Pacer::new(5e-4),
        }
    }

    pub fn is_done(&self) -> bool {
        self.is_done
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
                    .map(|is_done| is_done || section.points().len() == MOST_POINTS)
                    .map_err(AnalysisError::from),
                AnalysisResult::Exponent(lyapunov) => lyapunov
                    .advance_steps(self.until, steps)
                    .map_err(AnalysisError::from),
                AnalysisResult::Spectrum(search) => search.advance_steps(steps),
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
