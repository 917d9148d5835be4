//! Closing an orbit by shooting: Newton's method on the gap between a run's end and its start.
//!
//! Without a drive, the period is free and takes up the gap along the motion, and the start moves
//! only across the motion. Orbits may come in families, so each step is the least that serves,
//! damped as Levenberg and Marquardt's is.

use std::cell::Cell;
use std::f64::consts::TAU;

use hooke_eigen::symmetric_eigenpairs;
use hooke_models::TangentEquations;
use hooke_ode::engine::Halt;

use super::Space;
use crate::analysis::linear::plus;
use crate::analysis::monodromy::{Monodromy, Seeds, Shooting};
use crate::analysis::scales::Scales;
use crate::{Observer, Simulation};

const MOST_ROUNDS: usize = 40;
/// One run takes so many steps at a time, and at most the second number.
const STEPS: [u64; 2] = [4096, 2_000_000];
/// The search gives up after so many steps in all, unless its gap is below the second number.
const MOST_WORK: (f64, f64) = (1.5e6, 1e-3);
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
}

pub struct Closing<'a> {
    pub space: &'a Space<'a>,
    pub is_driven: bool,
    pub observer: &'a dyn Observer,
    pub nearest: Option<(Miss, Guess)>,
    equations: Option<TangentEquations>,
    /// That which the orbit must have.
    energy: Option<f64>,
    /// Each component's unit, in the try in progress.
    sizes: Vec<f64>,
    /// The steps of all its runs.
    work: Cell<f64>,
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
    pub fn new(space: &'a Space<'a>, is_driven: bool, observer: &'a dyn Observer) -> Self {
        let scene = space.start.scene();
        let is_kept = scene.is_conservative() && scene.discontinuity().is_none();
        Self {
            energy: space
                .start
                .energy()
                .filter(|_| is_kept)
                .map(|own| own.total()),
            equations: Seeds::equations(scene),
            space,
            is_driven,
            observer,
            nearest: None,
            sizes: Vec::new(),
            work: Cell::new(0.0),
        }
    }

    /// Counts steps. Returns false if it is cancelled.
    fn count(&self, steps: u64) -> bool {
        self.work.set(self.work.get() + steps as f64);
        self.observer
            .report((self.work.get() / MOST_WORK.0).min(1.0));
        !self.observer.is_cancelled()
    }

    pub fn has_given_up(&self) -> bool {
        self.work.get() > MOST_WORK.0
    }

    /// None if the run stops, fails, takes too long or is cancelled.
    pub fn advance(&self, run: &mut Simulation, t: f64) -> Option<()> {
        loop {
            let (before, halt) = (run.stats().steps, run.advance_steps(t, STEPS[0]).ok()?);
            (self.count(run.stats().steps - before) && before < STEPS[1] && halt != Halt::Stopped)
                .then_some(())?;
            if halt == Halt::Reached {
                return Some(());
            }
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
            self.space.start.scene(),
            self.space.start.time(),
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

    /// The whole gap, with that of the energy; and the run's last state.
    fn gap(&self, guess: &Guess) -> Option<(f64, Vec<f64>)> {
        let mut run = self.space.run(&guess.state, guess.period);
        self.advance(&mut run, self.space.start.time() + guess.period)?;
        let gap = length(&self.scaled(&self.space.offset(&guess.state, run.state())));
        let excess = self.energy_row(&guess.state).map_or(0.0, |own| own.1);
        Some((gap.hypot(excess), run.whole_state().to_vec()))
    }

    fn monodromy(&self, guess: &Guess) -> Option<Monodromy> {
        let start = self.space.run(&guess.state, guess.period);
        let mut shooting = Shooting::new(&start, start.end(), self.equations.as_ref());
        for _ in 0..10 * STEPS[1] / STEPS[0] + 1000 * self.sizes.len() as u64 {
            let (before, found) = (shooting.steps(), shooting.advance(STEPS[0]).ok()?);
            if !self.count(shooting.steps() - before) || found.is_some() {
                return found;
            }
        }
        None
    }

    fn linear(&self, guess: &Guess, end: &[f64], own: &Monodromy) -> Linear {
        let of_free = |all: &[f64]| -> Vec<f64> { own.free.iter().map(|&i| all[i]).collect() };
        let column = |(&j, column): (&usize, &Vec<f64>)| {
            let mut column: Vec<f64> = column.iter().map(|x| x * self.sizes[j]).collect();
            column[j] -= self.sizes[j];
            self.scaled(&column)
        };
        let mut columns: Vec<_> = own.free.iter().zip(&own.columns).map(column).collect();
        columns.push(self.scaled(&self.space.offset(&guess.state, end)));
        let [ahead, along] = [end, &guess.state].map(|state| self.scaled(&self.space.rates(state)));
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
        Linear {
            rows,
            gaps,
            of_period,
        }
    }

    /// The next guess that has a smaller gap, with that and its last state.
    fn improved(
        &self,
        guess: &Guess,
        (gap, end): (f64, &[f64]),
        own: &Monodromy,
        damping: &mut f64,
    ) -> Option<(Guess, (f64, Vec<f64>))> {
        let (
            Linear {
                rows,
                gaps,
                of_period,
            },
            count,
        ) = (self.linear(guess, end, own), own.free.len());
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
            (self.space.start.scene())
                .return_to_constraints(self.space.start.time(), &mut next.state);
            let is_sound = next.period.is_normal() && next.state.iter().all(|x| x.is_finite());
            if let Some(outcome) = is_sound
                .then(|| self.gap(&next))
                .flatten()
                .filter(|own| own.0 < gap)
            {
                *damping /= 10.0;
                return Some((next, outcome));
            }
            *damping = (10.0 * *damping).max(0.1);
        }
        None
    }

    /// A try that fails is noted, if it is the nearest so far.
    pub fn close(&mut self, mut guess: Guess) -> Option<Closed> {
        let sizes = Scales::new(&self.space.run(&guess.state, guess.period)).sizes;
        let limited = |(size, &is_angle): (f64, _)| if is_angle { size.min(TAU) } else { size };
        self.sizes = sizes
            .into_iter()
            .zip(&self.space.is_angle)
            .map(limited)
            .collect();
        let ((mut gap, mut end), mut damping) = (self.gap(&guess)?, 0.01);
        let (mut monodromy, first_period) = (self.monodromy(&guess)?, guess.period);
        let mut gaps = Vec::new();
        for _ in 0..MOST_ROUNDS {
            gaps.push(gap);
            let is_slow = gaps
                .iter()
                .rev()
                .nth(PATIENCE)
                .is_some_and(|&earlier| 2.0 * gap > earlier);
            let is_hopeless = is_slow || (self.has_given_up() && gap > MOST_WORK.1);
            let goes_on = gap > CONVERGED
                && !is_hopeless
                && (0.3..3.0).contains(&(guess.period / first_period));
            let next =
                goes_on.then(|| self.improved(&guess, (gap, &end), &monodromy, &mut damping));
            let Some(next) = next.flatten() else { break };
            (guess, (gap, end)) = next;
            monodromy = self.monodromy(&guess)?;
        }
        let [first, last] = [&guess.state, &end].map(|own| self.scaled(&self.space.rates(own)));
        let path = length(&first) * guess.period;
        // Under a switch that an event has set, the same state may have other rates.
        let turns_back = dot(&first, &last) < 0.0;
        // The errors of a run grow as an offset does.
        let growth = monodromy.multipliers()?.first()?.norm();
        let miss = match gap <= CLOSED * (growth / 100.0).clamp(1.0, 100.0) {
            _ if !self.is_driven && path < 1e-4 => Miss::AtRest,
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
        let repeats = |part: &Guess| self.gap(part).is_some_and(|own| own.0 < 1e3 * CLOSED);
        let shorter = (2..=MOST_ROUNDS_OF_ONE).rev().map(part).find(repeats);
        match shorter.and_then(|own| self.close(own)) {
            Some(shorter) => self.shortened(shorter),
            None => closed,
        }
    }
}
