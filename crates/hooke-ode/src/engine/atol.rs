//! The absolute tolerance that nobody has set.
//!
//! It is next to zero, so each component is held to `rtol` of its own present size, in any units.
//! It is raised only where a component shows that no step can meet that:
//!
//! - **Noise.** Its error estimate is the rounding of larger numbers, as when a body comes to rest
//!   under forces that cancel. The same trial is then taken again with slight changes, under which
//!   a true error changes smoothly and rounding does not.
//! - **A jump**, whose error only falls as the step does, down to the resolution of the clock.
//! - **A start from zero** as a high power of the time, whose relative error is the same for a step
//!   of any length.
//!
//! A raised tolerance is forgotten once its component has outgrown it.

use serde::{Deserialize, Serialize};

use super::{Settings, disturbance};
use crate::System;
use crate::formula::{Step, Tolerance};

/// Errors of this size are still far from the subnormal numbers, which are slow.
const LEAST: f64 = 1e-280;
/// A raised tolerance is so many times the error that called for it.
const MARGIN: f64 = 32.0;

/// The rejections between two tests for noise. They double while none is found.
const FIRST_PATIENCE: u32 = 8;
const MOST_PATIENCE: u32 = 64;
pub const NOISE_TRIALS: usize = 3;
/// The share by which a trial's step is shortened. A true error, which goes as h⁸ at most, then has
/// a second difference of 56 times its square, or 5e-5 of itself.
const SHORTENING: f64 = 1.0 / 1024.0;
/// The roundings by which a trial's start is moved. Its first slope stays, and has a weight of only
/// 0.013 in the error of `dop853`.
const MOVED_ROUNDINGS: f64 = 48.0;
/// Noise counts from this share of the tolerance, and of the trial's largest error.
const LEAST_NOISE: f64 = 0.02;
/// A trial whose error is over so many tolerances may be far too long, and then varies wildly
/// without any noise. It is tested only after `FIRST_PATIENCE` cuts in a row, or if no milder one
/// has come in `WILD_WAIT` more rejections. Its noise is believed only up to `WILD_SHARE` of the
/// largest component.
const MILD_ERROR: f64 = 1e3;
const WILD_WAIT: u32 = 16;
const WILD_SHARE: f64 = 1e-6;
/// Noise under so many roundings of a component's change in a step is its own, and no step is held
/// back by it.
const OWN_ROUNDINGS: f64 = 1e3;
/// Noise may be in proportion to its component, as that of a late time is. So its tolerance falls
/// with the component, until the noise is this share of its change in a step.
const ABSOLUTE_FROM: f64 = 1e-6;

/// A step of so many roundings of the time is at the clock's resolution: a cut may leave too few.
const CLOCK_ROUNDINGS: f64 = 32.0;
/// Near t = 0 the clock sets no limit. A step has then been cut in vain after so many rejections,
/// or by this factor.
const MOST_CUTS: u32 = 40;
const DEEPEST_CUT: f64 = 1e-12;
/// A component starts from zero if it grows by this factor in one step.
const GROWTH_FROM_ZERO: f64 = 1e3;
/// One that starts this far below the others that start is fed by them through several equations,
/// as the far end of a chain is. To follow it from 1e-280 would take thousands of steps, so it
/// counts as at least `FAR_SIZE` of the largest of them.
const FAR_BELOW: f64 = 1e-25;
const FAR_SIZE: f64 = 1e-12;

/// How one component's tolerance goes on.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Rule {
    Given,
    Least,
    Constant,
    /// It is at most this share of the component.
    Falling(f64),
    /// The component is passing a jump or starting from zero, and may need more.
    Passing,
    Far,
    /// The system has told of the noise, which stays.
    Known,
}

/// What a rejected trial calls for.
#[derive(Clone, Copy, PartialEq)]
pub enum Remedy {
    /// A call of `pass_jump`.
    PassJump,
    /// `NOISE_TRIALS` calls of `disturb` and `record`.
    TestForNoise,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct AutomaticAtol {
    /// Empty while all are `Least`.
    rules: Vec<Rule>,
    is_raised: bool,
    /// The components that have started from zero.
    starters: Vec<usize>,
    tests: usize,
    patience: u32,
    /// Since the last test for noise.
    rejections: u32,
    /// Since the last step that passed, and the length of the first of them.
    cuts: u32,
    uncut: f64,
    is_wild: bool,
    /// Each component's in the trials of a test.
    errors: Vec<[f64; NOISE_TRIALS]>,
}

impl AutomaticAtol {
    /// None if all the tolerances are given. `atol` is filled in any case.
    pub fn new(settings: &Settings, dimension: usize, atol: &mut Vec<f64>) -> Option<Self> {
        let given = || (0..dimension).map(|index| settings.atol_of(index));
        // A zero scale would divide by zero.
        atol.extend(given().map(|atol| atol.unwrap_or(0.0).max(LEAST)));
        let mut automatic = Self {
            patience: FIRST_PATIENCE,
            ..Self::default()
        };
        if given().any(|atol| atol.is_some()) {
            given().find(Option::is_none)?;
            let rules = given().map(|atol| atol.map_or(Rule::Least, |_| Rule::Given));
            automatic.rules = rules.collect();
        }
        Some(automatic)
    }

    pub fn governs(&self, component: usize) -> bool {
        self.rules.get(component) != Some(&Rule::Given)
    }

    /// If not, `follow` has nothing to do.
    #[inline]
    pub fn is_raised(&self) -> bool {
        self.is_raised
    }

    pub fn forget(&mut self, tolerance: &mut Tolerance) {
        for (rule, atol) in self.rules.iter_mut().zip(&mut tolerance.atol) {
            if *rule != Rule::Given {
                (*rule, *atol) = (Rule::Least, LEAST);
            }
        }
        *self = Self {
            rules: std::mem::take(&mut self.rules),
            patience: FIRST_PATIENCE,
            ..Self::default()
        };
    }

    /// Allows each component the noise that its system knows it to have.
    pub fn allow(&mut self, tolerance: &mut Tolerance, system: &dyn System, y: &[f64]) {
        let noise = system
            .as_second_order()
            .map(|own| own.noise(y, tolerance.rtol));
        for (i, noise) in noise.into_iter().flatten().enumerate() {
            if noise > 0.0 && self.governs(i) {
                self.raise(tolerance, i, noise, Rule::Known);
            }
        }
    }

    /// Allows each component the rounding of its rate over a step from `y` to `end`, given the
    /// rates' magnitudes. Where that rounding comes in steps, as that of 1 − cos t does at first, a
    /// test finds only jumps.
    pub fn allow_rounding(
        &mut self,
        tolerance: &mut Tolerance,
        h: f64,
        [y, end, magnitudes]: [&[f64]; 3],
    ) {
        for (i, magnitude) in magnitudes.iter().enumerate() {
            let (noise, size) = (
                f64::EPSILON * magnitude * h.abs(),
                y[i].abs().max(end[i].abs()),
            );
            let is_own = noise <= OWN_ROUNDINGS * f64::EPSILON * (end[i] - y[i]).abs();
            if self.governs(i) && !is_own && noise.is_finite() && noise >= tolerance.scale(i, size)
            {
                self.raise(tolerance, i, MARGIN * noise, Rule::Constant);
            }
        }
    }

    /// Counts a rejected trial, given its squared error, and whether the trial before it passed.
    pub fn count_rejection(&mut self, step: Step, error: f64, is_first: bool) -> Option<Remedy> {
        if is_first {
            (self.cuts, self.uncut) = (0, step.h.abs());
        }
        (self.cuts, self.rejections) = (self.cuts + 1, self.rejections + 1);
        self.is_wild = error > MILD_ERROR * MILD_ERROR;
        let is_in_vain = self.cuts >= MOST_CUTS || step.h.abs() <= DEEPEST_CUT * self.uncut;
        let must_wait = self.is_wild && self.cuts < FIRST_PATIENCE;
        if !error.is_finite() {
            None
        } else if is_in_vain || step.h.abs() <= CLOCK_ROUNDINGS * f64::EPSILON * step.start.abs() {
            Some(Remedy::PassJump)
        } else if self.rejections >= self.patience + u32::from(must_wait) * WILD_WAIT {
            Some(Remedy::TestForNoise)
        } else {
            None
        }
    }

    fn raise(&mut self, tolerance: &mut Tolerance, component: usize, atol: f64, rule: Rule) {
        self.rules.resize(tolerance.atol.len(), Rule::Least);
        (self.rules[component], self.is_raised) = (rule, true);
        tolerance.atol[component] = tolerance.atol[component].max(atol);
    }

    /// Allows the errors of a trial that is as short as can be. Where the way to it `was_smooth`,
    /// they come from a jump. If not, there is a singularity, or some components start from zero.
    /// Returns whether the trial is worth taking again.
    pub fn pass_jump(
        &mut self,
        tolerance: &mut Tolerance,
        [y, end, errors]: [&[f64]; 3],
        was_smooth: bool,
    ) -> bool {
        let starts = |i: usize| GROWTH_FROM_ZERO * y[i].abs() <= end[i].abs();
        let known = self.starters.len();
        self.starters.extend((0..y.len()).filter(|&i| starts(i)));
        let largest = largest_of(&self.starters[known..], end);
        self.starters.sort_unstable();
        self.starters.dedup();
        let mut is_eased = false;
        for i in 0..y.len() {
            let fails = errors[i].abs() > tolerance.scale(i, y[i].abs().max(end[i].abs()));
            let atol = MARGIN * errors[i].abs();
            let rule = self.rules.get(i).copied().unwrap_or(Rule::Least);
            if rule == Rule::Given {
                continue;
            } else if rule == Rule::Far || (starts(i) && end[i].abs() < FAR_BELOW * largest) {
                let least = FAR_SIZE * tolerance.rtol * largest;
                self.raise(tolerance, i, atol.max(least), Rule::Far);
            } else if fails && (was_smooth || starts(i) || rule == Rule::Passing) {
                self.raise(tolerance, i, atol, Rule::Passing);
            }
            is_eased |= fails && tolerance.atol[i] >= atol;
        }
        is_eased
    }

    /// Makes one trial of a test from the rejected step and a copy of its start. The time and the
    /// state move by a few roundings.
    pub fn disturb(&self, trial: usize, step: Step, y: &mut [f64]) -> Step {
        for (index, y) in y.iter_mut().enumerate() {
            let share = disturbance(NOISE_TRIALS * self.tests + trial, index);
            *y *= 1.0 + MOVED_ROUNDINGS * f64::EPSILON * share;
        }
        let start = step.start + (2 * trial) as f64 * f64::EPSILON * step.start.abs();
        let h = step.h * (1.0 - trial as f64 * SHORTENING);
        Step {
            start,
            end: start + h,
            h,
        }
    }

    /// Takes the errors of one trial of a test. After the last it raises the tolerances that noise
    /// has broken.
    pub fn record(&mut self, tolerance: &mut Tolerance, trial: usize, vectors: [&[f64]; 3]) {
        let [y, end, errors] = vectors;
        self.errors.resize(y.len(), [0.0; NOISE_TRIALS]);
        for (all, &error) in self.errors.iter_mut().zip(errors) {
            all[trial] = error;
        }
        if trial + 1 < NOISE_TRIALS {
            return;
        }
        let size = |i: usize| y[i].abs().max(end[i].abs());
        let worst = (0..y.len())
            .map(|i| errors[i].abs() / tolerance.scale(i, size(i)))
            .fold(1.0, f64::max);
        let most = match self.is_wild {
            true => WILD_SHARE * y.iter().fold(0.0, |most, y| y.abs().max(most)),
            false => f64::MAX,
        };
        self.tests += 1;
        (self.rejections, self.patience) = (0, (2 * self.patience).min(MOST_PATIENCE));
        for i in 0..y.len() {
            let ([a, b, c], change) = (self.errors[i], (end[i] - y[i]).abs());
            let own = OWN_ROUNDINGS * f64::EPSILON;
            // A jump that comes between two trials leaves the third equal to one of them.
            let differences = [a - b, b - c, c - a, a - 2.0 * b + c];
            let noise = differences.iter().fold(f64::MAX, |x, y| x.min(y.abs()));
            if self.governs(i)
                && (a + b + c).is_finite()
                && noise >= LEAST_NOISE * worst * tolerance.scale(i, size(i))
                && noise > own * change
                && MARGIN * noise <= most
            {
                let rule = match noise < (ABSOLUTE_FROM * change).max(own * size(i)) {
                    true => Rule::Falling(MARGIN * noise / size(i)),
                    false => Rule::Constant,
                };
                self.raise(tolerance, i, MARGIN * noise, rule);
                self.patience = 1;
            }
        }
    }

    /// Moves the raised tolerances on, after a step from `y` to `end` has passed.
    pub fn follow(&mut self, tolerance: &mut Tolerance, [y, end]: [&[f64]; 2]) {
        let far = FAR_SIZE * tolerance.rtol * largest_of(&self.starters, end);
        self.is_raised = false;
        for (i, (rule, atol)) in self.rules.iter_mut().zip(&mut tolerance.atol).enumerate() {
            let size = y[i].abs().max(end[i].abs());
            match *rule {
                Rule::Given | Rule::Least | Rule::Known => continue,
                Rule::Falling(share) => *atol = atol.min(share * size).max(LEAST),
                Rule::Far => *atol = atol.max(far),
                Rule::Constant | Rule::Passing => {}
            }
            if tolerance.rtol * size > MARGIN * *atol {
                (*rule, *atol) = (Rule::Least, LEAST);
            } else {
                self.is_raised = true;
            }
        }
    }
}

fn largest_of(components: &[usize], values: &[f64]) -> f64 {
    let sizes = components.iter().map(|&i| values[i].abs());
    sizes.fold(0.0, f64::max)
}
