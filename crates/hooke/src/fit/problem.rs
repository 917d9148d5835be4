//! The misfit of a scene to its data, for any values of the keys.
//!
//! The data are covered by pieces. The first starts as the scene does. Any other, which is a later
//! trial or a part of a chaotic one, starts from a state of its own, which is fitted too.

use std::ops::Range;

use hooke_ode::engine::Halt;

use crate::{Draft, Failure, Measurements, Observer, Scene, SceneError, Simulation};

/// Steps between two looks at the observer.
const STEPS_AT_ONCE: u64 = 4096;

#[derive(Clone)]
pub struct Problem<'a> {
    /// It records the matched quantities, over the time of the data.
    pub draft: Draft,
    pub keys: &'a [&'a str],
    pub guesses: Vec<f64>,
    pub data: &'a Measurements,
    /// Of the state.
    pub dimension: usize,
    /// The standard deviation of the data over short stretches, and an estimate of their noise.
    pub spread: f64,
    pub noise: f64,
    pub observer: &'a dyn Observer,
}

#[derive(Clone)]
pub struct Guess {
    pub values: Vec<f64>,
    pub pieces: Vec<Piece>,
}

#[derive(Clone)]
pub struct Piece {
    pub rows: Range<usize>,
    pub start: Option<Start>,
}

#[derive(Clone)]
pub struct Start {
    /// With its discrete part.
    pub state: Vec<f64>,
    /// The first guess of the rest, and each component's scale.
    pub guess: Vec<f64>,
    pub sizes: Vec<f64>,
}

/// A piece's run.
pub struct Track {
    /// The model less the data, row by row, with 0 for an empty cell.
    pub residuals: Vec<f64>,
    pub steps: u64,
}

impl Problem<'_> {
    pub fn draft_with(&self, values: &[f64]) -> Result<Draft, SceneError> {
        let mut draft = self.draft.clone();
        let mut pairs = self.keys.iter().zip(values);
        pairs.try_for_each(|(key, &value)| draft.set_number(key, value))?;
        Ok(draft)
    }

    /// None if the values are impossible.
    pub fn scene(&self, values: &[f64]) -> Option<Scene> {
        self.draft_with(values).ok()?.check_quietly(None).ok()
    }

    /// At its first time, and with its last for an end.
    pub fn start(&self, scene: &Scene, piece: &Piece) -> Simulation {
        let (times, own) = (&self.data.times[piece.rows.clone()], piece.start.as_ref());
        let state = own.map_or_else(|| scene.model.start(), |own| own.state.clone());
        Simulation::resume(scene.clone(), times[0], state, times[times.len() - 1])
    }

    /// Hands the simulation to `visit` at each time. The error is none if it took too many steps,
    /// or was cancelled.
    pub fn follow(
        &self,
        simulation: &mut Simulation,
        times: impl Iterator<Item = f64>,
        most_steps: u64,
        mut visit: impl FnMut(&Simulation),
    ) -> Result<(), Option<Failure>> {
        for t in times {
            loop {
                let halt = simulation.advance_unread(t, STEPS_AT_ONCE).map_err(Some)?;
                if simulation.stats().steps > most_steps || self.observer.is_cancelled() {
                    return Err(None);
                } else if matches!(halt, Halt::Reached | Halt::Stopped) {
                    break;
                }
            }
            simulation.refresh();
            visit(simulation);
        }
        Ok(())
    }

    /// None if the run fails, takes too many steps, or has no value where the data have one.
    pub fn track(&self, scene: &Scene, piece: &Piece, most_steps: u64) -> Option<Track> {
        let (mut simulation, columns) = (self.start(scene, piece), scene.columns());
        let (mut residuals, mut row) = (Vec::new(), piece.rows.start);
        let times = self.data.times[piece.rows.clone()].iter().copied();
        let add = |simulation: &Simulation| {
            let pairs = simulation.row(&columns).zip(&self.data.values);
            residuals.extend(pairs.map(|(model, data)| match data[row].is_nan() {
                true => 0.0,
                false => model - data[row],
            }));
            row += 1;
        };
        self.follow(&mut simulation, times, most_steps, add).ok()?;
        squares(&residuals).is_finite().then(|| Track {
            residuals,
            steps: simulation.stats().steps,
        })
    }

    /// The count of cells that are not empty.
    pub fn cells(&self, pieces: &[Piece]) -> usize {
        let of = |piece: &Piece| {
            let values = self
                .data
                .values
                .iter()
                .flat_map(|own| &own[piece.rows.clone()]);
            values.filter(|value| !value.is_nan()).count()
        };
        pieces.iter().map(of).sum()
    }
}

pub fn squares(values: &[f64]) -> f64 {
    values.iter().map(|x| x * x).sum()
}

/// The standard deviation of white noise on smooth curves, from their fourth differences, whose
/// variance is 70 times its own.
pub fn noise_of(curves: &[Vec<f64>]) -> f64 {
    let all = curves.iter().flat_map(|curve| curve.array_windows());
    let differences = all.map(|[a, b, c, d, e]| (a + e - 4.0 * (b + d) + 6.0 * c).abs());
    let mut sizes: Vec<f64> = differences.filter(|size| !size.is_nan()).collect();
    sizes.sort_by(f64::total_cmp);
    // The median is not moved by jumps, and is 0.6745 deviations.
    sizes
        .get(sizes.len() / 2)
        .map_or(0.0, |median| median / (0.6745 * 70_f64.sqrt()))
}
