//! The speed at which the lab plays a scene that names none.

use std::f64::consts::TAU;

use hooke_models::Extent;
use hooke_schema::format::round_step;

use crate::{Scene, Simulation};

/// A motion with a period between these, in seconds, is played in real time.
const REAL_TIME: [f64; 2] = [0.1, 100.0];
/// Any other has a cycle in so many seconds, and no fewer for the whole run.
const SECONDS_A_CYCLE: f64 = 2.0;
const SHORTEST_RUN: f64 = 8.0;
/// A fast motion is slowed less where its run would take longer than this.
const LONGEST_RUN: f64 = 100.0;
/// A model of more parts has waves, whose shapes need more frames than a swing.
const FEW_PARTS: usize = 8;
const SHORTEST_CYCLE_OF_A_WAVE: f64 = 0.5;
/// A run that would take so many times longer still is never watched to its end.
const HOPELESS: f64 = 10.0;
/// A value swings if its path is so many times its range.
const SWINGING: f64 = 2.5;
/// Where the scene names no duration, a swing is looked for over so many seconds.
const FARTHEST: f64 = 1e20;
/// The period is measured over this share of the path, which leaves out a rest at its end.
const SHARE_OF_PATH: f64 = 0.9;

impl Scene {
    /// Simulated seconds for each real one.
    pub(crate) fn speed(&self) -> f64 {
        self.view().speed.unwrap_or_else(|| {
            let duration = self.timing.duration;
            let longest = duration / SHORTEST_RUN;
            match self.period().filter(|period| period.is_normal()) {
                Some(period) if period < REAL_TIME[0] => {
                    let shortest = match self.model.layout().coordinates > FEW_PARTS {
                        true => SHORTEST_CYCLE_OF_A_WAVE,
                        false => REAL_TIME[0],
                    };
                    let (easy, fastest) = (period / SECONDS_A_CYCLE, period / shortest);
                    let needed =
                        Some(duration / LONGEST_RUN).filter(|&needed| needed < HOPELESS * fastest);
                    round_step(easy.max(needed.unwrap_or(0.0)).min(fastest).min(longest))
                }
                Some(period) if period > REAL_TIME[1] => {
                    let longest = if self.timing.is_duration_given {
                        longest
                    } else {
                        f64::MAX
                    };
                    round_step((period / SECONDS_A_CYCLE).min(longest).max(1.0))
                }
                _ => 1.0,
            }
        })
    }

    /// Roughly that of its slowest swing.
    pub(crate) fn period(&self) -> Option<f64> {
        if let Extent::Unknown { .. } = self.model.extent() {
            return self.measure_period();
        }
        let scales = self.model.timescales();
        let omegas = scales.extremes.iter().map(|mode| mode.omega);
        let slowest = omegas.filter(|&omega| omega > 0.0).reduce(f64::min);
        Some(TAU / slowest.unwrap_or(scales.main))
    }

    /// The slowest coordinate counts. One that drifts may still swing in its velocity.
    fn measure_period(&self) -> Option<f64> {
        let slowest = |duration: f64| {
            let (start, mut rows) = (Simulation::new(self), Vec::new());
            start.preview(duration, |ahead| {
                let elapsed = (ahead.time() - start.time()).abs();
                rows.push((elapsed, [ahead.position(), ahead.velocity()].concat()));
            });
            let count = start.position().len();
            let of_coordinate = |index: usize| {
                let own = Cycle::of(&rows, index)?;
                let of_velocity =
                    Cycle::of(&rows, count + index).filter(|other| other.swings && !own.swings);
                Some(of_velocity.unwrap_or(own))
            };
            (0..count)
                .filter_map(of_coordinate)
                .max_by(|a, b| a.period.total_cmp(&b.period))
        };
        let near = slowest(self.timing.duration.max(1.0))?;
        let far = (!near.swings && !self.timing.is_duration_given).then(|| slowest(FARTHEST));
        Some(
            far.flatten()
                .filter(|far| far.swings)
                .unwrap_or(near)
                .period,
        )
    }
}

struct Cycle {
    /// Twice the time in which the value covers its range.
    period: f64,
    swings: bool,
}

impl Cycle {
    /// Of one column of rows with their times. None if it is not there, or does not move.
    fn of(rows: &[(f64, Vec<f64>)], column: usize) -> Option<Self> {
        let values = || rows.iter().filter_map(|row| row.1.get(column).copied());
        let range = values().reduce(f64::max)? - values().reduce(f64::min)?;
        let moves = values().zip(values().skip(1)).map(|(a, b)| (b - a).abs());
        let path = moves.clone().sum::<f64>();
        let mut covered = 0.0;
        let (last, _) = rows[1..].iter().zip(moves).find(|(_, length)| {
            covered += length;
            covered >= SHARE_OF_PATH * path
        })?;
        (path > 0.0).then(|| Self {
            period: 2.0 * last.0 * range / covered,
            swings: path > SWINGING * range,
        })
    }
}
