//! The geometric methods, which alternate kicks v ← v + τ·a(t, q, v) with drifts q ← q + τ·v
//! (Hairer, Lubich and Wanner, Geometric Numerical Integration, sections I.1 and II.4).
//!
//! Where the acceleration depends on velocity, an explicit kick followed by an implicit one is
//! symmetric in time. That keeps Verlet second order, and lets three Verlet steps compose to fourth
//! order.

use hooke_simd::{Mask, Math, Number};

use super::Step;

/// An iteration that contracts by 0.83 a round comes to rounding in so many.
pub(crate) const MOST_KICK_ITERATIONS: u64 = 200;
/// A change that has stopped falling is rounding if it is below this share of the velocities.
pub(crate) const KICK_NOISE: f64 = 1e-10;

/// w, 1 − 2w, w with w = 1/(2 − ∛2), whose cubes cancel (Yoshida, Physics Letters A 150, 1990).
pub const TRIPLE_JUMP: [f64; 3] = [
    1.351_207_191_959_657_8,
    -1.702_414_383_919_315_5,
    1.351_207_191_959_657_8,
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Splitting {
    /// Symplectic Euler: a kick of h, then a drift of h.
    KickDrift,
    /// For each of these fractions w, a Verlet step: a kick of wh/2, a drift of wh, and a kick of
    /// wh/2.
    KickDriftKick(&'static [f64]),
    /// Position Verlet: a drift of h/2, a kick of h, and a drift of h/2.
    DriftKickDrift,
}

/// How an acceleration depends on velocity. See [`SecondOrder::drag`](crate::SecondOrder::drag).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Drag {
    /// Through the drag rates alone, or not at all. A kick costs one evaluation.
    Linear,
    /// In any way. A kick is iterated until it has converged.
    General,
}

/// A splitting, with what it carries from step to step.
pub struct SplittingStep<N> {
    form: Splitting,
    pub drag: Drag,
    pub drag_rates: Vec<N>,
    /// That of the last kick. It opens a Verlet step, and is the first guess of an implicit kick.
    pub acceleration: Vec<N>,
    /// The lanes that have had no kick yet.
    pub unstarted: Mask,
    trial_velocity: Vec<N>,
    trial_acceleration: Vec<N>,
}

/// How a step's kicks went.
#[derive(Clone, Copy, Default)]
pub struct Kicks {
    pub evaluations: u64,
    /// The lanes in which an implicit kick was not solved.
    pub failed: Mask,
    /// Those of them whose very first guess was not finite.
    pub diverged: Mask,
}

impl<N: Number> SplittingStep<N> {
    pub fn new(m: impl Math<N = N>, form: Splitting, drag: Drag, drag_rates: Vec<N>) -> Self {
        let [acceleration, trial_velocity, trial_acceleration] =
            [(); 3].map(|()| vec![m.splat(0.0); drag_rates.len()]);
        Self {
            form,
            drag,
            drag_rates,
            acceleration,
            unstarted: Mask::MAX,
            trial_velocity,
            trial_acceleration,
        }
    }

    /// Forgets the past of these lanes.
    #[inline(always)]
    pub fn restart(&mut self, m: impl Math<N = N>, lanes: Mask) {
        self.unstarted |= lanes;
        for a in &mut self.acceleration {
            *a = m.select(lanes, m.splat(0.0), *a);
        }
    }

    /// Steps the state in place. Only the `active` lanes are iterated until they converge.
    #[inline(always)]
    pub fn step<M: Math<N = N>>(
        &mut self,
        (m, active): (M, Mask),
        step: &Step<N>,
        state: &mut [N],
        mut accelerate: impl FnMut(N, &[N], &[N], &mut [N]),
    ) -> Kicks {
        let (n, half, mut kicks) = (state.len() / 2, m.splat(0.5), Kicks::default());
        let ((q, v), unstarted) = (state.split_at_mut(n), std::mem::take(&mut self.unstarted));
        match self.form {
            Splitting::KickDrift => {
                accelerate(step.start, q, v, &mut self.acceleration[..n]);
                kicks.evaluations += 1;
                add(v, step.h, &self.acceleration);
                add(q, step.h, v);
            }
            Splitting::KickDriftKick(fractions) => {
                if unstarted != 0 {
                    accelerate(step.start, q, v, &mut self.trial_acceleration[..n]);
                    kicks.evaluations += 1;
                    for i in 0..n {
                        self.acceleration[i] =
                            m.select(unstarted, self.trial_acceleration[i], self.acceleration[i]);
                    }
                }
                let mut reached = 0.0;
                for (index, &fraction) in fractions.iter().enumerate() {
                    reached = if index + 1 == fractions.len() {
                        1.0
                    } else {
                        reached + fraction
                    };
                    let h = m.splat(fraction) * step.h;
                    add(v, h * half, &self.acceleration);
                    add(q, h, v);
                    self.solve(
                        (m, active),
                        [step.time(m, reached), h * half],
                        [q, v],
                        &mut accelerate,
                        &mut kicks,
                    );
                    if kicks.failed == active {
                        break;
                    }
                    add(v, h * half, &self.acceleration);
                }
            }
            Splitting::DriftKickDrift => {
                add(q, step.h * half, v);
                self.solve(
                    (m, active),
                    [step.time(m, 0.5), step.h * half],
                    [q, v],
                    &mut accelerate,
                    &mut kicks,
                );
                add(v, step.h, &self.acceleration);
                add(q, step.h * half, v);
            }
        }
        kicks
    }

    /// Solves a = a(t, q, v + c·a). A lane that has converged stands still while the others go on.
    ///
    /// Each round is Newton's method with the drag rates as the Jacobian, which is exact for linear
    /// drag.
    #[inline(always)]
    fn solve<M: Math<N = N>>(
        &mut self,
        (m, active): (M, Mask),
        [t, c]: [N; 2],
        [q, v]: [&[N]; 2],
        accelerate: &mut impl FnMut(N, &[N], &[N], &mut [N]),
        kicks: &mut Kicks,
    ) {
        let (n, one) = (v.len(), m.splat(1.0));
        let (a, rates) = (&mut self.acceleration[..n], &self.drag_rates[..n]);
        if self.drag == Drag::Linear {
            accelerate(t, q, v, a);
            for i in 0..n {
                a[i] = a[i] / (one + c * rates[i]);
            }
            kicks.evaluations += 1;
            return;
        }
        let (ahead, fresh) = (
            &mut self.trial_velocity[..n],
            &mut self.trial_acceleration[..n],
        );
        let (mut open, mut last_change, mut rounds) =
            (active & !kicks.failed, m.splat(f64::INFINITY), 0);
        while open != 0 && rounds < MOST_KICK_ITERATIONS {
            rounds += 1;
            for i in 0..n {
                ahead[i] = v[i] + c * a[i];
            }
            accelerate(t, q, ahead, fresh);
            let (mut change, mut size) = (m.splat(0.0), m.splat(0.0));
            for i in 0..n {
                let correction = (fresh[i] - a[i]) / (one + c * rates[i]);
                a[i] = m.select(open, a[i] + correction, a[i]);
                change = change + m.abs(c * correction);
                size = size + (m.abs(v[i]) + m.abs(c * a[i]));
            }
            let lost = open & !m.at_most(change, m.splat(f64::MAX));
            kicks.failed |= lost;
            kicks.diverged |= if rounds == 1 { lost } else { 0 };
            let is_noise =
                m.at_most(last_change, change) & m.at_most(change, m.splat(KICK_NOISE) * size);
            open &= !(lost | is_noise | m.at_most(change, m.splat(f64::EPSILON) * size));
            last_change = change;
        }
        kicks.failed |= open;
        kicks.evaluations += if kicks.failed == active { 0 } else { rounds };
    }
}

#[inline(always)]
fn add<N: Number>(values: &mut [N], time: N, rates: &[N]) {
    let rates = &rates[..values.len()];
    for i in 0..values.len() {
        values[i] = values[i] + time * rates[i];
    }
}
