//! The speed at which the lab plays a scene that names none.

use std::f64::consts::TAU;

use hooke_models::Extent;
use hooke_ode::Method;
use hooke_ode::engine::{Halt, Settings};
use hooke_schema::format::round_step;

use crate::{Scene, Simulation};

/// A motion with a period between these, in seconds, is played in real time.
const REAL_TIME: [f64; 2] = [0.1, 100.0];
/// Any other has a cycle in so many seconds, and no fewer for the whole run.
const SECONDS_A_CYCLE: f64 = 2.0;
const SHORTEST_RUN: f64 = 8.0;
/// A fast motion is slowed less where its run would take longer than this.
const LONGEST_RUN: f64 = 100.0;
/// The run that finds the period takes at most so many steps, and so many times its numbers.
const MOST_STEPS: usize = 400;
const MOST_WORK: usize = 12_000;
/// The period is measured over this share of the path, which leaves out a rest at its end.
const SHARE_OF_PATH: f64 = 0.9;

impl Scene {
    /// Simulated seconds for each real one.
    pub(crate) fn speed(&self) -> f64 {
        self.view().speed.unwrap_or_else(|| {
            let longest = self.timing.duration / SHORTEST_RUN;
            match self.period().filter(|period| period.is_normal()) {
                Some(period) if period < REAL_TIME[0] => {
                    let speed = (period / SECONDS_A_CYCLE).max(self.timing.duration / LONGEST_RUN);
                    round_step(speed.min(period / REAL_TIME[0]).min(longest))
                }
                Some(period) if period > REAL_TIME[1] => {
                    round_step((period / SECONDS_A_CYCLE).min(longest).max(1.0))
                }
                _ => 1.0,
            }
        })
    }

    /// Roughly that of its slowest swing.
    fn period(&self) -> Option<f64> {
        if let Extent::Unknown { .. } = self.model.extent() {
            return self.measure_period();
        }
        let scales = self.model.timescales();
        let omegas = scales.extremes.iter().map(|mode| mode.omega);
        let slowest = omegas.filter(|&omega| omega > 0.0).reduce(f64::min);
        Some(TAU / slowest.unwrap_or(scales.main))
    }

    /// A cycle is twice the time in which a coordinate covers its range. The slowest one counts.
    fn measure_period(&self) -> Option<f64> {
        let mut scene = self.under(self.scouting_settings());
        scene.timing.duration = scene.timing.duration.max(1.0);
        let (mut run, end) = (Simulation::new(&scene), scene.end_time());
        let mut rows = vec![(0.0, run.position().to_vec())];
        for _ in 0..(MOST_WORK / run.state().len()).clamp(2, MOST_STEPS) {
            let halt = run.advance_steps(end, 1);
            let elapsed = (run.time() - scene.start_time()).abs();
            rows.push((elapsed, run.position().to_vec()));
            if !matches!(halt, Ok(Halt::Paused | Halt::Event)) {
                break;
            }
        }
        let period = |coordinate: usize| {
            let values = || rows.iter().map(|row| row.1[coordinate]);
            let range = values().reduce(f64::max)? - values().reduce(f64::min)?;
            let moves = values().zip(values().skip(1)).map(|(a, b)| (b - a).abs());
            let path = moves.clone().sum::<f64>();
            let mut covered = 0.0;
            let (last, _) = rows[1..].iter().zip(moves).find(|(_, length)| {
                covered += length;
                covered >= SHARE_OF_PATH * path
            })?;
            (path > 0.0).then(|| 2.0 * last.0 * range / covered)
        };
        (0..run.position().len())
            .filter_map(period)
            .reduce(f64::max)
    }

    /// For a quick look at a motion, whatever the scene's own method.
    pub(super) fn scouting_settings(&self) -> Settings {
        let is_stiff = self.method().is_implicit();
        Settings {
            method: if is_stiff {
                Method::Radau5
            } else {
                Method::Dopri5
            },
            rtol: 1e-6,
            max_step: f64::INFINITY,
            ..self.settings.clone()
        }
    }
}
