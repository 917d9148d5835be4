//! Crossing a position where constraints are singular, as a linkage does where it lies flat.
//!
//! The motion is smooth there, but at a distance d the constraints magnify rounding by 1/d². Error
//! control would close in on the place, and lose the motion. So once it has come near, one short
//! step of Heun's method goes to the other side, with no evaluation between its ends.

use serde::{Deserialize, Serialize};

use super::States;
use crate::System;
use crate::engine::Interpolant;

/// As shares of a row's greatest independence: where a crossing may begin, and the least at which
/// it ends. Heun's error is then about the cube of the first.
const NEAR: f64 = 1e-3;
const NEAREST_END: f64 = 2e-4;
/// The motion is not smooth there, as it is not where a linkage locks, if the step differs from
/// Euler's by more than this share.
const MOST_BEND: f64 = 0.01;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct SingularPositions {
    /// Each row's independence after the last step, and the greatest that it has had.
    rows: Vec<[f64; 2]>,
    /// The length of a step that would cross one.
    ahead: Option<f64>,
    /// The rates at the ends of the last step, if it did.
    rates: Option<[Vec<f64>; 2]>,
}

impl SingularPositions {
    pub fn forget(&mut self) {
        self.rows.clear();
        self.ahead = None;
    }

    /// After an ordinary step. Near such a position, a row's independence falls in a straight line.
    #[inline(always)]
    pub fn note_step(&mut self, system: &impl System, states: &States) {
        self.rates = None;
        let Some(system) = system.as_second_order() else {
            return;
        };
        system.visit_independence(&mut |row, now| {
            self.rows.resize(self.rows.len().max(row + 1), [0.0; 2]);
            let [last, most] = self.rows[row];
            self.rows[row] = [now, most.max(now)];
            if now < last && now < NEAR * most {
                self.ahead =
                    Some(states.span.length() * (now + now.max(NEAREST_END * most)) / (last - now));
            }
        });
    }

    /// Puts the other side of one in the trial state, and returns its time.
    #[inline(always)]
    pub fn try_to_cross(
        &mut self,
        system: &impl System,
        states: &mut States,
        end: f64,
    ) -> Option<f64> {
        let length = self.ahead.take()?;
        let now = states.span.end;
        self.cross(
            system,
            states,
            if length.abs() < (end - now).abs() {
                now + length
            } else {
                end
            },
        )
    }

    #[inline(never)]
    fn cross(&mut self, system: &dyn System, states: &mut States, stop: f64) -> Option<f64> {
        let (y, h) = (&states.current, stop - states.span.end);
        let [mut first, mut second] = [y.clone(), y.clone()];
        let along = |a: &[f64], b: &[f64]| {
            Vec::from_iter((0..y.len()).map(|i| y[i] + h * (a[i] + b[i]) / 2.0))
        };
        let distance =
            |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| (a - b).abs()).sum::<f64>();
        system.derivative(states.span.end, y, &mut first);
        let mut end = along(&first, &first);
        system.return_to_constraints(stop, &mut end).ok()?;
        system.derivative(stop, &end, &mut second);
        states.stats.evaluations += 2;
        end = along(&first, &second);
        system.return_to_constraints(stop, &mut end).ok()?;
        (distance(&end, &along(&first, &first)) < MOST_BEND * distance(&end, y)).then(|| {
            (states.trial, self.rates) = (end, Some([first, second]));
            stop
        })
    }

    /// Returns whether the last step was a crossing.
    pub fn refine(&self, chord: &mut Interpolant) -> bool {
        let refine =
            |[first, second]: &[Vec<f64>; 2]| chord.match_slopes(|i| [first[i], second[i]]);
        self.rates.as_ref().map(refine).is_some()
    }
}
