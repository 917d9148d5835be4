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
/// A motion is chaotic once an offset has grown by e to this power, and in a piece it grows by the
/// second.
const CHAOTIC_GROWTH: f64 = 7.0;
const GROWTH_IN_A_PIECE: f64 = 2.5;
/// A leap of the time by this share of a trial is a gap.
const GAP: f64 = 0.1;
/// The most numbers in a state that is fitted.
pub const LARGEST_STATE: usize = 200;

pub struct Search<'a> {
    pub problem: &'a Problem<'a>,
    /// The length of a piece, if the user has chosen it.
    pub piece: Option<f64>,
}

/// A piece that has grown as far as it can.
struct Grown {
    trial: Trial,
    /// A length for pieces, if chaos has stopped it.
    length: Option<f64>,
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
        let (problem, trials) = (self.problem, &self.problem.data.trials);
        let most = 1.5 * least.powi(2) * problem.data.values.concat().len() as f64;
        let stretches = trials.iter().flat_map(|rows| self.between_gaps(rows));
        let stretches =
            stretches.flat_map(|rows| self.cut(&rows, self.piece.unwrap_or(f64::INFINITY)));
        let found = self.cover(values, stretches.collect(), [share, most], true)?;
        if self.piece.is_some()
            || found.0.guess.pieces.len() <= trials.len()
            || problem.observer.is_cancelled()
        {
            return Some(found);
        }
        // The chaos may have been that of values on the way, and one motion may span a gap.
        let most = 2.0 * found.0.squares();
        let unbroken = self.cover(
            found.0.guess.values.clone(),
            trials.clone(),
            [share, f64::INFINITY],
            false,
        );
        let is_as_good =
            |own: &(Trial, bool)| own.0.squares() <= most && !problem.observer.is_cancelled();
        Some(unbroken.filter(is_as_good).unwrap_or(found))
    }

    /// Fits a piece to each stretch in turn, and then all at once. The first starts from a `share`
    /// of its rows, and gives up where the sum of squares passes `most`. A chaotic stretch is cut,
    /// or else it gives up.
    fn cover(
        &self,
        values: Vec<f64>,
        stretches: Vec<Range<usize>>,
        [share, most]: [f64; 2],
        may_cut: bool,
    ) -> Option<(Trial, bool)> {
        let (problem, whole) = (self.problem, self.descent(true, true));
        let (mut guess, mut usual) = (
            Guess {
                values,
                pieces: Vec::new(),
            },
            0.0,
        );
        // Each with whether it may be chaotic. The next is the last.
        let mut left: Vec<_> = stretches
            .into_iter()
            .rev()
            .map(|rows| (rows, self.piece.is_none()))
            .collect();
        while let Some((rows, is_long)) = left.pop() {
            let grown = if guess.pieces.is_empty() {
                let end = self
                    .fewest_rows(&rows, problem.keys.len())
                    .max((share * rows.end as f64) as usize);
                let pieces = vec![Piece {
                    rows: 0..end,
                    start: None,
                }];
                self.grow(
                    Guess {
                        pieces,
                        ..guess.clone()
                    },
                    (rows.end, is_long),
                    most,
                )
            } else {
                self.add_piece(&guess, (rows.clone(), is_long), usual)
            };
            if problem.observer.is_cancelled() {
                let guess = grown.map_or(guess, |grown| grown.trial.guess);
                let unobserved = Problem {
                    observer: &(),
                    ..problem.clone()
                };
                return Some((
                    Descent {
                        problem: &unobserved,
                        ..whole
                    }
                    .evaluate(guess, MOST_STEPS)?,
                    false,
                ));
            }
            let Grown { trial, length } = grown?;
            guess = trial.guess;
            if let Some(length) = length {
                let mut pieces = may_cut.then(|| self.cut(&rows, length))?;
                guess.pieces.last_mut()?.rows = pieces.remove(0);
                left.extend(pieces.into_iter().rev().map(|rows| (rows, false)));
            }
            if guess.pieces.len().is_power_of_two() && !left.is_empty() {
                let trial = whole.descend(whole.evaluate(guess, MOST_STEPS)?).0;
                (usual, guess) = (whole.rms(&trial), trial.guess);
            }
        }
        Some(
            self.descent(true, false)
                .descend(whole.evaluate(guess, MOST_STEPS)?),
        )
    }

    /// A trial's rows, parted where the time leaps. The motion may not be the same beyond.
    fn between_gaps(&self, rows: &Range<usize>) -> Vec<Range<usize>> {
        let (times, size) = (&self.problem.data.times, self.problem.dimension);
        let gap = (GAP * (times[rows.end - 1] - times[rows.start])).max(f64::MIN_POSITIVE);
        let (mut stretches, fewest) = (vec![rows.clone()], 20 + 2 * size);
        for row in rows.start + fewest..rows.end.saturating_sub(fewest) {
            if size <= LARGEST_STATE
                && times[row] - times[row - 1] >= gap
                && let Some(last) = stretches
                    .last_mut()
                    .filter(|last| row - last.start >= fewest)
            {
                last.end = row;
                stretches.push(row..rows.end);
            }
        }
        stretches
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

    /// A trial's rows in even pieces of about this length. Each starts at a row, so a gap ends one too.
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

    /// Lets the last piece grow to a row or, if it `is_long`, until it is chaotic. It gives up where
    /// the sum of squares passes `most`.
    fn grow(&self, guess: Guess, (end, is_long): (usize, bool), most: f64) -> Option<Grown> {
        let (problem, last) = (self.problem, guess.pieces.len() - 1);
        let (descent, first) = (self.descent(last == 0, true), guess.pieces[last].rows.start);
        let mut trial = descent.descend(descent.evaluate(guess, MOST_STEPS)?).0;
        loop {
            let reached = trial.guess.pieces[last].rows.end;
            problem
                .observer
                .report(reached as f64 / problem.data.times.len() as f64);
            if reached == end || problem.observer.is_cancelled() {
                // A run may follow a chaotic record, and be too sensitive to give errors.
                let length = is_long
                    .then(|| self.chaotic_length(&trial.guess, end, &[1.0]))
                    .flatten();
                return Some(Grown { trial, length });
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
                return problem.observer.is_cancelled().then_some(Grown {
                    trial,
                    length: None,
                });
            };
            let is_worse = descent.rms(&next) > 1.3 * descent.rms(&trial).max(problem.noise);
            let tried = next.guess.pieces[last].rows.end;
            // Damping may end the chaos soon, and over a short time a regular motion looks chaotic.
            let chaotic = || self.chaotic_length(&trial.guess, tried, &[1.0, 3.0, 10.0]);
            if let length @ Some(_) = (is_long && is_worse).then(chaotic).flatten() {
                return Some(Grown { trial, length });
            }
            trial = Some(next).filter(|next| next.squares() <= most)?;
        }
    }

    /// A length for pieces, if the last piece is chaotic up to a row. Its exponent is measured over
    /// each of these multiples of that stretch.
    fn chaotic_length(&self, guess: &Guess, end: usize, multiples: &[f64]) -> Option<f64> {
        let (problem, piece) = (self.problem, guess.pieces.last()?);
        let (mut scene, start) = (
            problem.scene(&guess.values)?,
            problem.data.times[piece.rows.start],
        );
        let stretch = problem.data.times[end - 1] - start;
        (problem.dimension <= LARGEST_STATE && stretch > 0.0).then_some(())?;
        scene.timing.duration = multiples.last()? * stretch;
        let mut lyapunov = Lyapunov::new(&problem.start(&scene, piece)).ok()?;
        multiples.iter().find_map(|multiple| {
            let mut calls = 0..5000;
            while !lyapunov
                .advance_steps(start + multiple * stretch, 1000)
                .ok()?
            {
                calls.next().filter(|_| !problem.observer.is_cancelled())?;
            }
            let growth = lyapunov.exponent()? * stretch;
            (growth * multiple > CHAOTIC_GROWTH && growth > GROWTH_IN_A_PIECE)
                .then(|| stretch * (GROWTH_IN_A_PIECE / growth).min(1.0 / GROWTH))
        })
    }

    /// Fits the start of one more piece, from the first guess that gives about the `usual` rms.
    fn add_piece(
        &self,
        guess: &Guess,
        (rows, is_long): (Range<usize>, bool),
        usual: f64,
    ) -> Option<Grown> {
        let (rms, mut best) = (
            |own: &Grown| self.descent(false, true).rms(&own.trial),
            None,
        );
        for start in self.starts(guess, rows.start)? {
            let (mut longer, end) = (guess.clone(), self.fewest_rows(&rows, start.sizes.len()));
            longer.pieces.push(Piece {
                rows: rows.start..end,
                start: Some(start),
            });
            let least = best.as_ref().map_or(f64::INFINITY, rms);
            let most = least.powi(2) * (rows.len() * self.problem.data.values.len()) as f64;
            if let Some(grown) = self.grow(longer, (rows.end, is_long), most)
                && rms(&grown) < least
                && rms(best.insert(grown)) <= (2.0 * usual).max(GOOD * self.problem.spread)
            {
                break;
            }
        }
        best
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
