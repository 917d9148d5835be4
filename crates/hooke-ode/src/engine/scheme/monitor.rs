//! Noticing adaptive runs that are stiff, or that will never end.

use serde::{Deserialize, Serialize};

use super::States;
use crate::ErrorKind;
use crate::engine::Settings;

/// An inspection costs two evaluations, which is under 1% of so many steps.
pub const STEPS_BETWEEN_INSPECTIONS: u64 = 100;
/// That is 500 steps at the limit of stability, so that a brief stiff stretch raises no warning.
const INSPECTIONS_TO_CALL_STIFF: u32 = 5;
/// The pace is judged over this many steps, so that a fast transient does not end a run.
const WINDOW: u64 = 20_000;
/// How many steps may remain: when `radau5` would do better, when the step has collapsed, and at
/// all. At ten million steps a second, which is as fast as they go, that is ten seconds, two
/// minutes and twelve days.
const MOST_REMAINING_WHEN_STIFF: f64 = 1e8;
const MOST_REMAINING_WHEN_COLLAPSED: f64 = 1e9;
const MOST_REMAINING: f64 = 1e13;
/// Within a rounding of the edge of its domain, a run gets on only by steps too short to change the
/// state. It is there when so many trials leave the domain, in so many inspections in a row.
const TRIALS_OUTSIDE: u32 = 20;
const INSPECTIONS_AT_THE_EDGE: u32 = 3;
/// A step has collapsed at this share of the longest.
const COLLAPSED: f64 = 1e-4;
/// A component that has fallen by this factor in a window is dying away. Once it is gone, the steps
/// may grow without limit.
const DYING: f64 = 1e-6;

#[derive(Clone, Serialize, Deserialize)]
struct Window {
    /// The time since it opened. The clock itself may be set back, as it is for each earthquake.
    covered: f64,
    /// The rejections and the state when it opened.
    rejected: u64,
    state: Vec<f64>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Monitor {
    /// Whether one inspection is enough to call it stiff.
    is_prompt: bool,
    limited_in_a_row: u32,
    /// The trials that have left the domain since the last inspection.
    outside: u32,
    at_the_edge_in_a_row: u32,
    longest_step: f64,
    /// The time covered since the last inspection.
    covered: f64,
    window: Option<Window>,
}

impl Monitor {
    /// A step of `bdf` costs less than an explicit one, so a turn to it need not wait to be sure.
    pub fn new(settings: &Settings) -> Self {
        Self {
            is_prompt: settings.turns_to_bdf,
            ..Self::default()
        }
    }

    pub fn restart(&mut self) {
        (self.outside, self.at_the_edge_in_a_row) = (0, 0);
    }

    #[inline]
    pub fn note_rejection(&mut self, error: f64) {
        self.outside += u32::from(!error.is_finite());
    }

    /// When an inspection is due, the mean step since the last. Steps at the limit of stability can
    /// run in a short cycle, of which the latest alone would always be the same one.
    #[inline(always)]
    pub fn note_step(&mut self, states: &States) -> Option<f64> {
        self.longest_step = self.longest_step.max(states.span.length().abs());
        self.covered += states.span.length().abs();
        let is_due = states.stats.steps.is_multiple_of(STEPS_BETWEEN_INSPECTIONS);
        is_due.then(|| {
            let covered = std::mem::take(&mut self.covered);
            self.window
                .iter_mut()
                .for_each(|window| window.covered += covered);
            covered / STEPS_BETWEEN_INSPECTIONS as f64
        })
    }

    pub fn inspect(
        &mut self,
        states: &mut States,
        limited_by_stability: bool,
        end: f64,
    ) -> Result<(), ErrorKind> {
        // One step that is not at the limit costs only two: the controller swings about it.
        self.limited_in_a_row = match limited_by_stability {
            true => (self.limited_in_a_row + 1).min(4 * INSPECTIONS_TO_CALL_STIFF),
            false => self.limited_in_a_row.saturating_sub(2),
        };
        let is_stiff = self.limited_in_a_row >= INSPECTIONS_TO_CALL_STIFF
            || (self.is_prompt && limited_by_stability);
        (states.is_stiff, states.stats.stiff) = (is_stiff, states.stats.stiff | is_stiff);
        let is_at_the_edge = std::mem::take(&mut self.outside) >= TRIALS_OUTSIDE
            && states.span.length().abs() < COLLAPSED * self.longest_step;
        self.at_the_edge_in_a_row = u32::from(is_at_the_edge) * (self.at_the_edge_in_a_row + 1);
        if self.at_the_edge_in_a_row >= INSPECTIONS_AT_THE_EDGE {
            return Err(ErrorKind::OutsideDomain);
        }
        if !states.stats.steps.is_multiple_of(WINDOW) || end.is_infinite() {
            return Ok(());
        }
        let next = Window {
            covered: 0.0,
            rejected: states.stats.rejected,
            state: states.current.clone(),
        };
        let Some(window) = self.window.replace(next) else {
            return Ok(());
        };
        let mut sizes = states.current.iter().zip(&window.state);
        let is_dying = sizes.any(|(&now, then)| now != 0.0 && now.abs() < DYING * then.abs());
        let mean_step = window.covered / WINDOW as f64;
        let remaining = (end - states.span.end).abs() / mean_step;
        let has_collapsed = mean_step < COLLAPSED * self.longest_step
            || states.stats.rejected - window.rejected > WINDOW / 2;
        if is_stiff && remaining > MOST_REMAINING_WHEN_STIFF {
            Err(ErrorKind::Stiff)
        } else if has_collapsed && remaining > MOST_REMAINING_WHEN_COLLAPSED {
            Err(ErrorKind::StepStaysTiny)
        } else if remaining > MOST_REMAINING && !is_dying {
            Err(ErrorKind::TooLong)
        } else {
            Ok(())
        }
    }
}

/// For a run that is not inspected, with the pace of some hundreds of its trials. If a `Monitor`
/// would end the run, some such stretch is at least as slow as its window, and this is true of it.
pub fn may_never_finish(remaining_steps: f64) -> bool {
    remaining_steps > MOST_REMAINING_WHEN_STIFF / 2.0
}
