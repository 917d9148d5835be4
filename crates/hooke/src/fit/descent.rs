//! Least squares by Levenberg and Marquardt's method, with slopes by central differences.

use rayon::prelude::*;

use super::normal::{Products, Reduced};
use super::problem::{Guess, Piece, Problem, Track, squares};
use crate::Scene;

/// A difference moves the model by about this share of the data's spread: far above the errors of
/// the steps, and little enough to be linear. It is taken again if it is out by the second factor.
const CHANGE: f64 = 3e-4;
const LEEWAY: f64 = 10.0;
/// An unknown that moves it by less, even in the longest difference, has no effect.
const NO_CHANGE: f64 = 1e-8;
/// A trial may take so many times the steps of the best, and so many more.
const MORE_STEPS: [u64; 2] = [30, 20_000];
/// The first run of all may take so many.
pub const MOST_STEPS: u64 = 200_000_000;

/// What a descent changes, and how far it goes.
#[derive(Clone, Copy)]
pub struct Aim {
    /// If not, only the last piece's start.
    pub is_whole: bool,
    /// A rough one is quick, and keeps what its rows say little of near the guesses.
    pub is_rough: bool,
}

/// A guess with its runs.
#[derive(Clone)]
pub struct Trial {
    pub guess: Guess,
    /// Of the residuals, in each piece that counts.
    pub residuals: Vec<Vec<f64>>,
    steps: u64,
}

impl Trial {
    pub fn squares(&self) -> f64 {
        self.residuals.iter().map(|own| squares(own)).sum()
    }

    pub fn most_steps(&self) -> u64 {
        MORE_STEPS[0]
            .saturating_mul(self.steps)
            .saturating_add(MORE_STEPS[1])
    }
}

pub struct Descent<'a> {
    pub problem: &'a Problem<'a>,
    pub aim: Aim,
}

impl Descent<'_> {
    fn keys(&self) -> usize {
        self.problem.keys.len() * usize::from(self.aim.is_whole)
    }

    fn first_piece(&self, guess: &Guess) -> usize {
        if self.aim.is_whole {
            0
        } else {
            guess.pieces.len() - 1
        }
    }

    pub fn rms(&self, trial: &Trial) -> f64 {
        let pieces = &trial.guess.pieces[self.first_piece(&trial.guess)..];
        (trial.squares() / self.problem.cells(pieces) as f64).sqrt()
    }

    pub fn evaluate(&self, guess: Guess, most_steps: u64) -> Option<Trial> {
        let (scene, first) = (self.problem.scene(&guess.values)?, self.first_piece(&guess));
        let pieces = guess.pieces[first..].par_iter();
        let tracks: Option<Vec<Track>> = pieces
            .map(|own| self.problem.track(&scene, own, most_steps))
            .collect();
        let tracks = tracks?;
        Some(Trial {
            steps: tracks.iter().map(|track| track.steps).max()?,
            residuals: tracks.into_iter().map(|track| track.residuals).collect(),
            guess,
        })
    }

    /// The residuals that keep unknowns near their guesses: each one's piece, unknown, slope and
    /// value. A key's is in its logarithm, or linear near zero.
    fn priors(&self, guess: &Guess) -> Vec<(usize, usize, f64, f64)> {
        let Problem {
            spread,
            noise,
            guesses,
            ..
        } = self.problem;
        let weight = noise.clamp(0.003 * spread, 0.3 * spread) * f64::from(self.aim.is_rough);
        let of_key = |i: usize| {
            let (value, size) = (guess.values[i], size_of(guesses[i]));
            let distance = (value / size).asinh() - (guesses[i] / size).asinh();
            (0, i, weight / value.hypot(size), weight * distance)
        };
        let mut all: Vec<_> = (0..self.keys()).map(of_key).collect();
        for (index, piece) in guess.pieces[self.first_piece(guess)..].iter().enumerate() {
            let Some(start) = &piece.start else { continue };
            for (i, size) in start.sizes.iter().enumerate() {
                let slope = weight / size;
                all.push((
                    index,
                    self.keys() + i,
                    slope,
                    slope * (start.state[i] - start.guess[i]),
                ));
            }
        }
        all
    }

    fn cost(&self, trial: &Trial) -> f64 {
        trial.squares()
            + self
                .priors(&trial.guess)
                .iter()
                .map(|own| own.3 * own.3)
                .sum::<f64>()
    }

    /// The slopes of some residuals, given those after any step, and the unknown's scale. None if
    /// it can move to neither side.
    fn slopes(
        &self,
        here: &[f64],
        size: f64,
        moved: impl Fn(f64) -> Option<Vec<f64>>,
    ) -> Option<Vec<f64>> {
        let (spread, mut step, mut tries) = (self.problem.spread, 1e-5 * size, 0);
        let change = |there: &Vec<f64>| {
            let pairs = there.iter().zip(here);
            pairs.fold(0.0, |most, (a, b)| (a - b).abs().max(most)) / spread
        };
        let there = loop {
            tries += 1;
            let Some(there) = moved(step).or_else(|| moved(-step).inspect(|_| step = -step)) else {
                (tries < 3).then_some(())?;
                step /= 1e3;
                continue;
            };
            // A guess may be too small by any factor.
            let has_effect = change(&there) > NO_CHANGE;
            let longest = if has_effect || tries < 2 {
                1e-2 * size
            } else {
                (1e-2 * size).max(1e-3)
            };
            let better = (step.abs() * CHANGE / change(&there)).min(longest.max(step.abs()));
            let is_good = (1.0 / LEEWAY..LEEWAY).contains(&(better / step.abs()));
            if !has_effect && (tries > 1 && is_good || tries > 3) {
                return Some(vec![0.0; here.len()]);
            } else if has_effect && is_good || tries > 3 {
                break there;
            }
            step = better.copysign(step);
        };
        let (back, length) = moved(-step).map_or((here.to_vec(), step), |back| (back, 2.0 * step));
        Some(
            there
                .iter()
                .zip(back)
                .map(|(a, b)| (a - b) / length)
                .collect(),
        )
    }

    /// Of each piece that counts. The error is a key that cannot be varied.
    pub fn products(&self, trial: &Trial) -> Result<Vec<Products>, usize> {
        let (problem, guess, most_steps) = (self.problem, &trial.guess, trial.most_steps());
        let (scene, pieces) = (
            problem.scene(&guess.values).ok_or(0_usize)?,
            &guess.pieces[self.first_piece(guess)..],
        );
        let residuals =
            |scene: &Scene, piece: &Piece| Some(problem.track(scene, piece, most_steps)?.residuals);
        let here = trial.residuals.concat();
        let of_key = |i: usize| {
            let moved = |step: f64| {
                let mut values = guess.values.clone();
                values[i] += step;
                let mut other = problem.scene(&values)?;
                // A default step would jump with the key.
                other.settings.dt = scene.settings.dt;
                let all: Option<Vec<_>> = pieces
                    .iter()
                    .map(|piece| residuals(&other, piece))
                    .collect();
                Some(all?.concat())
            };
            let size = guess.values[i]
                .abs()
                .max(1e-2 * size_of(problem.guesses[i]));
            self.slopes(&here, size, moved).ok_or(i)
        };
        let of_keys: Vec<_> = (0..self.keys()).into_par_iter().map(of_key).collect();
        let of_keys = of_keys.into_iter().collect::<Result<Vec<_>, _>>()?;
        let of_piece = |(piece, own): (&Piece, &Vec<f64>)| {
            let first = (piece.rows.start - pieces[0].rows.start) * problem.data.values.len();
            let mut slopes: Vec<_> = of_keys
                .iter()
                .map(|all| all[first..][..own.len()].to_vec())
                .collect();
            for (i, &size) in piece
                .start
                .iter()
                .flat_map(|start| start.sizes.iter().enumerate())
            {
                let moved = |step: f64| {
                    let mut other = piece.clone();
                    other.start.as_mut()?.state[i] += step;
                    residuals(&scene, &other)
                };
                slopes.push(
                    self.slopes(own, size, moved)
                        .unwrap_or_else(|| vec![0.0; own.len()]),
                );
            }
            Products::new(&slopes, own)
        };
        let mut all: Vec<_> = pieces
            .par_iter()
            .zip(&trial.residuals)
            .map(of_piece)
            .collect();
        for (piece, unknown, slope, residual) in self.priors(guess) {
            all[piece].add(unknown, slope, residual);
        }
        Ok(all)
    }

    /// The part of a key's step that keeps it possible, if the whole does not. It stops at zero, or
    /// else comes at least halfway to its limit.
    fn shortened(&self, values: &[f64], key: usize, step: f64) -> Option<f64> {
        let is_possible = |step: f64| {
            let mut moved = values.to_vec();
            moved[key] += step;
            self.problem.scene(&moved).is_some()
        };
        let (value, halves) = (values[key], (1..40).map(|k| step / 2_f64.powi(k)));
        let to_zero = (value * (value + step) <= 0.0).then_some([-value, -0.9 * value]);
        let mut shorter = to_zero.into_iter().flatten().chain(halves);
        (!is_possible(step)).then(|| shorter.find(|&step| is_possible(step)).unwrap_or(0.0))
    }

    fn moved(&self, guess: &Guess, products: &[Products], damping: f64) -> Option<Guess> {
        let reduced = Reduced::new(products, self.keys(), damping)?;
        let (mut given, mut next) = (vec![None; self.keys()], guess.clone());
        let step = loop {
            let (step, before) = (reduced.step(&given)?, given.clone());
            next.values
                .iter_mut()
                .zip(&guess.values)
                .zip(&step)
                .for_each(|((new, old), step)| *new = old + step);
            if self.problem.scene(&next.values).is_none() {
                for (key, given) in given.iter_mut().enumerate().filter(|own| own.1.is_none()) {
                    *given = self.shortened(&guess.values, key, step[key]);
                }
            }
            if given == before {
                break step;
            }
        };
        for (index, piece) in next.pieces[self.first_piece(guess)..]
            .iter_mut()
            .enumerate()
        {
            let state = piece.start.iter_mut().flat_map(|start| &mut start.state);
            state
                .zip(reduced.step_of_start(index, &step))
                .for_each(|(x, step)| *x += step);
        }
        Some(next)
    }

    /// Returns the best, and whether it has converged.
    pub fn descend(&self, mut best: Trial) -> (Trial, bool) {
        let cells = self.problem.cells(&best.guess.pieces) as f64;
        // At the end, a gain of a thousandth of one cell's share is 0.03 standard errors.
        let (most_rounds, enough) = if self.aim.is_rough {
            (12, 1e-2)
        } else {
            (200, 1e-3 / cells)
        };
        let (mut damping, mut cost, mut small_gains) = (1e-4, self.cost(&best), 0);
        for _ in 0..most_rounds {
            let Ok(products) = self.products(&best) else {
                break;
            };
            let better = loop {
                let next = self.moved(&best.guess, &products, damping);
                let trial = next.and_then(|next| self.evaluate(next, best.most_steps()));
                match trial.filter(|trial| self.cost(trial) < cost) {
                    Some(trial) => break trial,
                    None if damping > 1e4 || self.problem.observer.is_cancelled() => {
                        return (best, true);
                    }
                    None => damping = (10.0 * damping).max(1e-6),
                }
            };
            let gain = cost - self.cost(&better);
            (cost, best) = (self.cost(&better), better);
            small_gains = if gain <= enough * cost {
                small_gains + 1
            } else {
                0
            };
            if small_gains
                > if self.aim.is_rough || damping < 1e-9 {
                    0
                } else {
                    3
                }
            {
                return (best, true);
            }
            damping /= if self.aim.is_rough { 10.0 } else { 100.0 };
            damping = damping.max(1e-14);
        }
        (best, false)
    }
}

/// The scale that a guess gives its key.
fn size_of(guess: f64) -> f64 {
    if guess == 0.0 { 1.0 } else { guess.abs() }
}
