//! Reaching the best fit from a poor guess.
//!
//! A short stretch of the data has one valley, so the stretch grows by degrees. A chaotic motion
//! cannot be followed for long, and is cut into pieces (multiple shooting). If the result is poor,
//! the search starts again from other stretches and other guesses.

use std::ops::Range;

use hooke_ode::engine::disturbance;

use super::descent::{Aim, Descent, MOST_STEPS, Trial};
use super::problem::{Guess, Piece, Problem, Start, noise_of, squares};
use crate::quantity::{Column, Variable};
use crate::{Lyapunov, Simulation};

/// The factor by which a stretch grows.
const GROWTH: f64 = 1.5;
/// The first stretch of each attempt, as a share of the first trial. Later attempts go round them
/// again, from other guesses.
const FIRST_SHARES: [f64; 4] = [0.0, 1.0 / 40.0, 1.0 / 8.0, 1.0];
const ATTEMPTS: usize = 16;
/// A fit whose residuals are below this share of the data's spread is good, and above the second it
/// has lost the motion.
const GOOD: f64 = 0.05;
const LOST: f64 = 0.7;
/// In a piece, an offset grows by e to this power.
const GROWTH_IN_A_PIECE: f64 = 2.5;
/// The most numbers in a state that is fitted.
pub const LARGEST_STATE: usize = 200;

pub struct Search<'a> {
    pub problem: &'a Problem<'a>,
    /// The length of a piece, if the user has chosen it.
    pub piece: Option<f64>,
}

/// Why a stretch stopped growing.
enum Grown {
    Whole(Trial),
    /// With the last guess that followed the motion, and a length for the pieces.
    Chaotic(Trial, f64),
}

impl Search<'_> {
    fn descent(&self, is_whole: bool, is_rough: bool) -> Descent<'_> {
        Descent {
            problem: self.problem,
            aim: Aim { is_whole, is_rough },
        }
    }

    pub fn rms(&self, trial: &Trial) -> f64 {
        self.descent(true, false).rms(trial)
    }

    /// Each quantity's residuals, with NaN for an empty cell.
    pub fn curves(&self, trial: &Trial) -> Vec<Vec<f64>> {
        let (all, data) = (trial.residuals.concat(), &self.problem.data.values);
        let curve = |(k, own): (usize, &Vec<f64>)| {
            let pairs = all[k..].iter().step_by(data.len()).zip(own);
            pairs
                .map(|(residual, value)| residual + 0.0 * value)
                .collect()
        };
        data.iter().enumerate().map(curve).collect()
    }

    /// Whether its residuals are small, or are noise alone.
    pub fn is_good(&self, trial: &Trial) -> bool {
        let (rms, spread) = (self.rms(trial), self.problem.spread);
        rms <= GOOD * spread || rms <= (1.2 * noise_of(&self.curves(trial))).min(LOST * spread)
    }

    /// The best of all, and whether it has converged. If the work is cancelled, it may cover only a
    /// part of the data.
    pub fn run(&self) -> Option<(Trial, bool)> {
        let (problem, mut best) = (self.problem, None::<(Trial, bool)>);
        for attempt in 0..ATTEMPTS {
            let factor = |i: usize| match attempt < FIRST_SHARES.len() {
                true => 1.0,
                false => 8_f64.powf(disturbance(attempt, i) - 0.5 * disturbance(attempt + 50, i)),
            };
            let values = problem
                .guesses
                .iter()
                .enumerate()
                .map(|(i, guess)| guess * factor(i));
            let share = FIRST_SHARES[attempt % if attempt < FIRST_SHARES.len() { 4 } else { 2 }];
            let least = best
                .as_ref()
                .map_or(f64::INFINITY, |best| self.rms(&best.0));
            let found = self.attempt(values.collect(), share, least);
            if problem.observer.is_cancelled() {
                return best.or(found);
            }
            let Some(found) = found else { continue };
            let (rms, is_good) = (self.rms(&found.0), self.is_good(&found.0));
            // The model may be able to do no better.
            let is_repeated = (rms / least - 1.0).abs() < 1e-3 && rms < 0.5 * problem.spread;
            if rms < least {
                best = Some(found);
            }
            if is_good || is_repeated {
                break;
            }
        }
        best
    }

    /// It gives up once it cannot beat the `least` rms so far.
    fn attempt(&self, values: Vec<f64>, share: f64, least: f64) -> Option<(Trial, bool)> {
        let (problem, rows) = (self.problem, self.problem.data.trials[0].clone());
        let first = self
            .cut(&rows, self.piece.unwrap_or(f64::INFINITY))
            .swap_remove(0);
        let fewest = self.fewest_rows(&first, problem.keys.len());
        let pieces = vec![Piece {
            rows: 0..fewest.max((share * first.end as f64) as usize),
            start: None,
        }];
        let most = (least.powi(2) * problem.data.values.concat().len() as f64) * 1.5;
        let (trial, length) = match self.grow(Guess { values, pieces }, first.end, most)? {
            Grown::Whole(trial) => (trial, self.piece.unwrap_or(f64::INFINITY)),
            Grown::Chaotic(trial, length) => (trial, length),
        };
        if problem.observer.is_cancelled() {
            return Some((trial, false));
        }
        let found = self
            .descent(true, false)
            .descend(self.add_pieces(trial, length)?);
        if self.piece.is_some() || length.is_infinite() {
            return Some(found);
        }
        // The chaos may have been that of values on the way.
        let mut guess = found.0.guess.clone();
        guess.pieces.truncate(1);
        let unbroken = match self.grow(guess, rows.end, f64::INFINITY) {
            Some(Grown::Whole(trial)) => self.add_pieces(trial, f64::INFINITY),
            _ => None,
        };
        let unbroken = unbroken.map(|trial| self.descent(true, false).descend(trial));
        let is_as_good = |own: &(Trial, bool)| self.rms(&own.0) <= 1.5 * self.rms(&found.0);
        Some(unbroken.filter(is_as_good).unwrap_or(found))
    }

    /// The end of the first of these rows that hold a few more cells than so many unknowns.
    fn fewest_rows(&self, rows: &Range<usize>, unknowns: usize) -> usize {
        let mut cells = 0;
        let is_enough = |row: &usize| {
            let columns = self.problem.data.values.iter();
            cells += columns.filter(|own| !own[*row].is_nan()).count();
            cells >= unknowns + 3 && *row >= rows.start + 3
        };
        rows.clone().find(is_enough).map_or(rows.end, |row| row + 1)
    }

    /// A trial's rows in even pieces of about this length. A long gap ends one too.
    fn cut(&self, rows: &Range<usize>, length: f64) -> Vec<Range<usize>> {
        let (times, mut pieces, mut first) = (&self.problem.data.times, Vec::new(), rows.start);
        while first < rows.end {
            let rest = times[rows.end - 1] - times[first];
            let own = rest / (rest / length).round().max(1.0) * (1.0 + 1e-9);
            let end = first + times[first..rows.end].partition_point(|t| t - times[first] <= own);
            let end =
                end.max(self.fewest_rows(&(first..rows.end), 2 * self.problem.data.values.len()));
            pieces.push(first..end);
            first = end;
        }
        pieces
    }

    /// Lets the last piece grow to a row. It gives up where the sum of squares passes `most`.
    fn grow(&self, guess: Guess, end: usize, most: f64) -> Option<Grown> {
        let (problem, last) = (self.problem, guess.pieces.len() - 1);
        let (descent, first) = (self.descent(last == 0, true), guess.pieces[last].rows.start);
        let mut trial = descent.descend(descent.evaluate(guess, MOST_STEPS)?).0;
        loop {
            let reached = trial.guess.pieces[last].rows.end;
            problem
                .observer
                .report(reached as f64 / problem.data.times.len() as f64);
            if reached == end || problem.observer.is_cancelled() {
                return Some(Grown::Whole(trial));
            }
            let longer = |more: usize| {
                let mut guess = trial.guess.clone();
                guess.pieces[last].rows.end = end.min(reached + more);
                descent.evaluate(
                    guess,
                    MOST_STEPS.min(trial.most_steps().saturating_mul(100)),
                )
            };
            // A run that fails may still be followed a little farther.
            let more = ((GROWTH - 1.0) * (reached - first) as f64).ceil() as usize;
            let next = [more, more.div_ceil(4), 1].into_iter().find_map(longer);
            let Some(next) = next.map(|next| descent.descend(next).0) else {
                return problem
                    .observer
                    .is_cancelled()
                    .then_some(Grown::Whole(trial));
            };
            let is_worse = descent.rms(&next) > 1.3 * descent.rms(&trial).max(problem.noise);
            if last == 0
                && is_worse
                && self.piece.is_none()
                && let Some(length) = self.chaotic_length(&trial, &next)
            {
                return Some(Grown::Chaotic(trial, length));
            }
            trial = Some(next).filter(|next| next.squares() <= most)?;
        }
    }

    /// A length for pieces, if chaos is why a guess fits a longer stretch less well.
    fn chaotic_length(&self, good: &Trial, longer: &Trial) -> Option<f64> {
        let (problem, piece) = (self.problem, &longer.guess.pieces[0]);
        let (mut scene, times) = (problem.scene(&good.guess.values)?, &problem.data.times);
        let stretch = times[piece.rows.end - 1] - times[0];
        (scene.model.layout().dimension() <= LARGEST_STATE).then_some(())?;
        scene.timing.duration = 10.0 * stretch;
        let mut lyapunov = Lyapunov::new(&problem.start(&scene, piece)).ok()?;
        // Damping may end the chaos soon, and over a short time a regular motion looks chaotic.
        [1.0, 3.0, 10.0].into_iter().find_map(|stretches| {
            let mut calls = 0..5000;
            while !lyapunov
                .advance_steps(times[0] + stretches * stretch, 1000)
                .ok()?
            {
                calls.next().filter(|_| !problem.observer.is_cancelled())?;
            }
            let exponent = lyapunov.exponent()?;
            (exponent * stretch * stretches > 6.0 && exponent * stretch > GROWTH_IN_A_PIECE)
                .then_some((GROWTH_IN_A_PIECE / exponent).min(stretch / GROWTH))
        })
    }

    /// Covers the rest of the data with pieces of about this length.
    fn add_pieces(&self, trial: Trial, length: f64) -> Option<Trial> {
        let (problem, whole) = (self.problem, self.descent(true, true));
        let mut all = problem
            .data
            .trials
            .iter()
            .flat_map(|rows| self.cut(rows, length));
        let mut guess = trial.guess;
        guess.pieces[0].rows = all.next()?;
        let mut usual = whole.rms(&whole.evaluate(guess.clone(), MOST_STEPS)?);
        for rows in all {
            let Some(longer) = self.add_piece(&guess, rows, usual) else {
                problem.observer.is_cancelled().then_some(())?;
                break;
            };
            guess = longer;
            if guess.pieces.len().is_power_of_two() {
                let trial = whole.descend(whole.evaluate(guess, MOST_STEPS)?).0;
                (usual, guess) = (whole.rms(&trial), trial.guess);
            }
        }
        whole.evaluate(guess, MOST_STEPS)
    }

    /// Fits the start of one more piece, from the first guess that gives about the `usual` rms.
    fn add_piece(&self, guess: &Guess, rows: Range<usize>, usual: f64) -> Option<Guess> {
        let mut best: Option<Trial> = None;
        for start in self.starts(guess, rows.start)? {
            let (mut longer, end) = (guess.clone(), self.fewest_rows(&rows, start.sizes.len()));
            longer.pieces.push(Piece {
                rows: rows.start..end,
                start: Some(start),
            });
            let most = best.as_ref().map_or(f64::INFINITY, Trial::squares);
            if let Some(Grown::Whole(trial)) = self.grow(longer, rows.end, most)
                && trial.squares() < most
            {
                let rms = self.descent(false, true).rms(best.insert(trial));
                if rms <= (2.0 * usual).max(0.01 * self.problem.spread) {
                    break;
                }
            }
        }
        best.map(|trial| trial.guess)
    }

    /// Guesses of the state at a row: where the last piece leads, and then states from along it.
    /// What the row measures is put in.
    fn starts(&self, guess: &Guess, row: usize) -> Option<Vec<Start>> {
        let (problem, last) = (self.problem, guess.pieces.last()?);
        let (scene, data) = (problem.scene(&guess.values)?, problem.data);
        let goes_on = data.trials.iter().all(|trial| trial.start != row);
        let mut piece = last.clone();
        piece.rows.end += usize::from(goes_on);
        let [from, to] = [piece.rows.start, piece.rows.end - 1].map(|row| data.times[row]);
        let (times, mut states) = (
            (0..=8).map(|k| from + (to - from) * f64::from(k) / 8.0),
            Vec::new(),
        );
        let keep = |simulation: &Simulation| states.push(simulation.whole_state().to_vec());
        _ = problem.follow(&mut problem.start(&scene, &piece), times, MOST_STEPS, keep);
        if goes_on {
            states.reverse();
        }
        let dimension = scene.model.layout().dimension();
        let size =
            |i: usize| squares(&states.iter().map(|own| own[i]).collect::<Vec<_>>()).sqrt() / 3.0;
        let sizes: Vec<f64> = (0..dimension)
            .map(size)
            .map(|own| if own > 0.0 { own } else { 1.0 })
            .collect();
        let start = |mut state: Vec<f64>| {
            for (column, values) in scene.columns().iter().zip(&data.values) {
                if let (Column::Plain(Variable::State(i)), false) = (column, values[row].is_nan()) {
                    state[i] = values[row];
                }
            }
            Start {
                guess: state.clone(),
                state,
                sizes: sizes.clone(),
            }
        };
        Some(states.into_iter().map(start).collect())
    }
}
