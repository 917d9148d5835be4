//! Closing an orbit by shooting: Newton's method on the gap between a run's end and its start.
//!
//! Without a drive, the period is free and takes up the gap along the motion, and the start moves
//! only across the motion. Orbits may come in families, so each step is the least that serves,
//! damped as Levenberg and Marquardt's is.
//!
//! A run leaves a very unstable orbit before it comes round. Such an orbit is first closed from both
//! sides, by half a period forward and half a period back, which takes the root of the growth; or,
//! if it repels in every direction, by a whole period back.

use std::f64::consts::TAU;

use hooke_eigen::symmetric_eigenpairs;

use super::runs::Runs;
use crate::analysis::linear::plus;
use crate::analysis::monodromy::Monodromy;
use crate::analysis::scales::Scales;

const MOST_ROUNDS: usize = 40;
/// An orbit is very unstable if an offset grows by this factor in a period.
const VERY_UNSTABLE: f64 = 30.0;
/// A try with a smaller gap goes on when the search has given up.
const PROMISING: f64 = 1e-3;
/// A try ends when so many rounds have not halved its gap.
const PATIENCE: usize = 6;
/// As shares of the ranges: a gap that needs no more work, and the widest that counts as closed
/// once it falls no further.
const CONVERGED: f64 = 1e-12;
const CLOSED: f64 = 1e-8;
/// A step changes the state and the period by no more than these shares.
const LONGEST_STEP: [f64; 2] = [0.5, 0.25];
/// An orbit may have been found as so many rounds of a shorter one.
const MOST_ROUNDS_OF_ONE: u32 = 8;

#[derive(Clone)]
pub struct Guess {
    /// With its discrete part.
    pub state: Vec<f64>,
    pub period: f64,
}

pub struct Closed {
    pub guess: Guess,
    pub monodromy: Monodromy,
}

/// How a try has ended that did not close.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Miss {
    AtRest,
    Gap(f64),
    /// One of its runs has stopped, failed or taken too long, or its end has no true slope.
    Lost,
}

pub struct Closing<'a> {
    pub runs: Runs<'a>,
    pub is_driven: bool,
    pub nearest: Option<(Miss, Guess)>,
    /// That which the orbit must have.
    energy: Option<f64>,
    /// Each component's unit, in the try in progress.
    sizes: Vec<f64>,
}

/// A guess with its runs, which should meet.
struct Try {
    guess: Guess,
    /// The share of the period that is run backward.
    back: f64,
    /// Of the run backward, and of the run forward.
    ends: [Vec<f64>; 2],
    /// Between those, with that of the energy.
    gap: f64,
}

/// The linear equations of a step, in units of the sizes.
struct Linear {
    rows: Vec<Vec<f64>>,
    gaps: Vec<f64>,
    /// The period changes by these times the step and 1, as a share of itself.
    of_period: Vec<f64>,
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn length(x: &[f64]) -> f64 {
    x.iter().copied().fold(0.0, f64::hypot)
}

impl<'a> Closing<'a> {
    pub fn new(runs: Runs<'a>, is_driven: bool) -> Self {
        let start = runs.space.start;
        let is_kept = start.scene().is_conservative() && start.scene().discontinuity().is_none();
        Self {
            energy: start.energy().filter(|_| is_kept).map(|own| own.total()),
            runs,
            is_driven,
            nearest: None,
            sizes: Vec::new(),
        }
    }

    fn scaled(&self, x: &[f64]) -> Vec<f64> {
        x.iter()
            .zip(&self.sizes)
            .map(|(x, size)| x / size)
            .collect()
    }

    /// The slopes of the energy, and its excess, both over the slopes' length.
    fn energy_row(&self, state: &[f64]) -> Option<(Vec<f64>, f64)> {
        let (wanted, scene, t) = (
            self.energy?,
            self.runs.space.start.scene(),
            self.runs.space.start.time(),
        );
        let energy = |i: usize, share: f64| {
            let mut moved = state.to_vec();
            moved[i] += share * self.sizes[i];
            scene.model.energy(t, &moved).total()
        };
        let slope = |i: usize| (energy(i, 1e-5) - energy(i, -1e-5)) / 2e-5;
        let slopes: Vec<f64> = (0..self.sizes.len()).map(slope).collect();
        let size = Some(length(&slopes)).filter(|own| own.is_normal())?;
        Some((
            slopes.iter().map(|own| own / size).collect(),
            (energy(0, 0.0) - wanted) / size,
        ))
    }

    fn attempt(&self, guess: Guess, back: f64) -> Option<Try> {
        let end = |share: f64| match share {
            0.0 => Some(guess.state.clone()),
            _ => self.runs.end(&guess.state, share * guess.period),
        };
        let ends = [end(-back)?, end(1.0 - back)?];
        let gap = length(&self.scaled(&self.runs.space.offset(&ends[0], &ends[1])));
        let excess = self.energy_row(&guess.state).map_or(0.0, |own| own.1);
        Some(Try {
            guess,
            back,
            ends,
            gap: gap.hypot(excess),
        })
    }

    /// `own` is that of its run forward.
    fn linear(
        &self,
        Try {
            guess, back, ends, ..
        }: &Try,
        own: &Monodromy,
    ) -> Option<Linear> {
        let (space, of_free) = (self.runs.space, |all: &[f64]| -> Vec<f64> {
            own.free.iter().map(|&i| all[i]).collect()
        });
        let others = self
            .runs
            .monodromy(&guess.state, -back * guess.period)?
            .columns;
        let column = |((column, other), &j): ((&Vec<f64>, Vec<f64>), &usize)| {
            let change = self.scaled(&plus(column, -1.0, &other));
            change.into_iter().map(|x| x * self.sizes[j]).collect()
        };
        let mut columns: Vec<Vec<f64>> = own
            .columns
            .iter()
            .zip(others)
            .zip(&own.free)
            .map(column)
            .collect();
        columns.push(self.scaled(&space.offset(&ends[0], &ends[1])));
        let [behind, ahead, along] =
            [&ends[0], &ends[1], &guess.state].map(|state| self.scaled(&space.rates(state)));
        let ahead = plus(&ahead, *back, &plus(&behind, -1.0, &ahead));
        let mut of_period = vec![0.0; columns.len()];
        for (column, share) in columns
            .iter_mut()
            .zip(&mut of_period)
            .filter(|_| !self.is_driven)
        {
            let time = -dot(column, &ahead) / dot(&ahead, &ahead);
            (*column, *share) = (plus(column, time, &ahead), time / guess.period);
        }
        let mut gaps = columns.pop().unwrap_or_default();
        let row = |i: usize| columns.iter().map(|column| column[i]).collect();
        let mut rows: Vec<Vec<f64>> = (0..gaps.len()).map(row).collect();
        let across =
            (!self.is_driven).then(|| (along.iter().map(|x| x / length(&along)).collect(), 0.0));
        for (row, gap) in across.into_iter().chain(self.energy_row(&guess.state)) {
            rows.push(of_free(&row));
            gaps.push(gap);
        }
        Some(Linear {
            rows,
            gaps,
            of_period,
        })
    }

    /// The next that has a smaller gap.
    fn improved(&self, last: &Try, own: &Monodromy, damping: &mut f64) -> Option<Try> {
        let Linear {
            rows,
            gaps,
            of_period,
        } = self.linear(last, own)?;
        let (guess, gap, count) = (&last.guess, last.gap, own.free.len());
        // The eigenvectors of [0 Aᵀ; A 0] are A's singular vectors, each pair over √2.
        let entry = |i: usize, j: usize| match (i.max(j).checked_sub(count), i.min(j)) {
            (Some(row), column) if column < count => rows[row][column],
            _ => 0.0,
        };
        let pairs = symmetric_eigenpairs(count + rows.len(), &entry)?;
        let least = 1e-7 + 1e-12 * pairs.last()?.value;
        for _ in 0..if gap < CLOSED { 1 } else { 7 } {
            let mut step = vec![0.0; count];
            for pair in pairs.iter().filter(|pair| pair.value > least) {
                let (right, left) = pair.vector.split_at(count);
                let gain = pair.value / (pair.value.powi(2) + *damping * gap * gap);
                step = plus(&step, -2.0 * gain * dot(left, &gaps), right);
            }
            let longer = dot(&of_period, &step) + of_period[count];
            let excess = (length(&step) / LONGEST_STEP[0])
                .max(longer.abs() / LONGEST_STEP[1])
                .max(1.0);
            let mut next = guess.clone();
            (own.free.iter().zip(step))
                .for_each(|(&i, step)| next.state[i] += self.sizes[i] * step / excess);
            next.period *= 1.0 + longer / excess;
            (self.runs.space.start.scene())
                .return_to_constraints(self.runs.space.start.time(), &mut next.state);
            let is_sound = next.period.is_normal() && next.state.iter().all(|x| x.is_finite());
            let outcome = is_sound.then(|| self.attempt(next, last.back)).flatten();
            if let better @ Some(_) = outcome.filter(|own| own.gap < gap) {
                *damping /= 10.0;
                return better;
            }
            *damping = (10.0 * *damping).max(0.1);
        }
        None
    }

    /// The best try from a guess, with the monodromy of its run forward.
    fn descend(&self, guess: Guess, back: f64) -> Option<(Try, Monodromy)> {
        let (first_period, mut gaps, mut damping) = (guess.period, Vec::new(), 0.01);
        let mut best = self.attempt(guess, back)?;
        loop {
            let Try { guess, gap, .. } = &best;
            let monodromy = self
                .runs
                .monodromy(&guess.state, (1.0 - back) * guess.period)?;
            gaps.push(*gap);
            let is_slow = gaps
                .iter()
                .rev()
                .nth(PATIENCE)
                .is_some_and(|&earlier| 2.0 * gap > earlier);
            let is_hopeless = is_slow
                || gaps.len() > MOST_ROUNDS
                || (self.runs.has_given_up() && *gap > PROMISING)
                || !(0.3..3.0).contains(&(guess.period / first_period));
            let goes_on = *gap > CONVERGED && !is_hopeless;
            match goes_on
                .then(|| self.improved(&best, &monodromy, &mut damping))
                .flatten()
            {
                Some(better) => best = better,
                None => return Some((best, monodromy)),
            }
        }
    }

    /// Closed with the help of a run backward, if it is very unstable.
    fn prepared(&mut self, guess: &Guess) -> Option<Guess> {
        let scene = self.runs.space.start.scene();
        (scene.model.facts().is_reversible && scene.discontinuity().is_none()).then_some(())?;
        let half = self
            .runs
            .monodromy(&guess.state, guess.period / 2.0)
            .and_then(|own| own.multipliers());
        let growths =
            half.and_then(|all| Some([all.first()?, all.last()?].map(|own| own.norm_sqr())));
        let shares: &[f64] = match growths {
            Some([most, least]) if most <= VERY_UNSTABLE || most * least < 1e-3 => &[],
            Some([most, least]) if most * least < VERY_UNSTABLE => &[0.5],
            _ => &[1.0, 0.5],
        };
        shares.iter().find_map(|&back| {
            self.choose_sizes(
                &guess.state,
                guess.period * if back == 1.0 { -1.0 } else { 1.0 },
            );
            let (best, _) = self.descend(guess.clone(), back)?;
            (best.gap < PROMISING).then_some(best.guess)
        })
    }

    /// From the ranges of a run.
    fn choose_sizes(&mut self, state: &[f64], duration: f64) {
        let space = self.runs.space;
        let sizes = Scales::new(&space.run(state, duration)).sizes;
        let limited = |(size, &is_angle): (f64, _)| if is_angle { size.min(TAU) } else { size };
        self.sizes = sizes
            .into_iter()
            .zip(&space.is_angle)
            .map(limited)
            .collect();
    }

    /// A try that fails is noted, if it is the nearest so far.
    pub fn close(&mut self, guess: Guess) -> Option<Closed> {
        self.nearest
            .get_or_insert_with(|| (Miss::Lost, guess.clone()));
        let guess = self.prepared(&guess).unwrap_or(guess);
        self.choose_sizes(&guess.state, guess.period);
        let (best, monodromy) = self.descend(guess, 0.0)?;
        let Try {
            guess,
            gap,
            ends: [_, end],
            ..
        } = best;
        let [first, last] =
            [&guess.state, &end].map(|own| self.scaled(&self.runs.space.rates(own)));
        let path = length(&first) * guess.period;
        // Under a switch that an event has set, the same state may have other rates.
        let turns_back = dot(&first, &last) < 0.0;
        let moduli: Vec<f64> = monodromy
            .multipliers()?
            .iter()
            .map(|own| own.norm())
            .collect();
        // A conservative motion keeps volumes, unless it has met a singularity of its coordinates.
        // Constraints give moduli of 0, and beside a huge one the least is rounding.
        let volume: f64 = moduli.iter().filter(|&&own| own > 1e-4).product();
        let growth = *moduli.first()?;
        let is_true = self.energy.is_none() || growth > 100.0 || (volume - 1.0).abs() < 1e-4;
        // The errors of a run grow as an offset does.
        let miss = match gap <= CLOSED * (growth / 100.0).clamp(1.0, 100.0) {
            _ if !self.is_driven && path < 1e-4 => Miss::AtRest,
            true if !is_true => Miss::Lost,
            true if self.is_driven || !turns_back => return Some(Closed { guess, monodromy }),
            _ => Miss::Gap(gap),
        };
        if self.nearest.as_ref().is_none_or(|nearest| miss < nearest.0) {
            self.nearest = Some((miss, guess));
        }
        None
    }

    /// With its least period.
    pub fn shortened(&mut self, closed: Closed) -> Closed {
        let part = |count: u32| Guess {
            period: closed.guess.period / f64::from(count),
            ..closed.guess.clone()
        };
        let repeats = |part: &Guess| {
            self.attempt(part.clone(), 0.0)
                .is_some_and(|own| own.gap < 1e3 * CLOSED)
        };
        let shorter = (2..=MOST_ROUNDS_OF_ONE).rev().map(part).find(repeats);
        match shorter.and_then(|own| self.close(own)) {
            Some(shorter) => self.shortened(shorter),
            None => closed,
        }
    }
}
