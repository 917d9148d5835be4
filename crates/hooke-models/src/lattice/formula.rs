//! One step of a method on a linear lattice, multiplied out.
//!
//! All the stages of a step add up to one linear map from the nearest
//! beads to a bead's increments. Its coefficients are found by stepping unit states. They are kept
//! as increments because in 1 + small, the rounding of the small part would act the same way at
//! every step, and add up.

use hooke_ode::Method;
use hooke_ode::engine::{Algorithm, RungeKutta, SCALAR, Splitting, Step, Summation, Tableau};

/// The fractions of a step at which a driven end is read.
pub const MOMENTS: [f64; 3] = [0.0, 0.5, 1.0];

#[derive(Clone, Copy)]
pub enum Formula {
    RungeKutta(&'static Tableau),
    Verlet,
    PositionVerlet,
    SymplecticEuler,
    /// Verlet on the velocity of the half step before, so that neighbouring half kicks merge.
    Staggered,
}

/// The increments of the heights and of the velocities.
pub type Increments = [Vec<f64>; 2];

impl Formula {
    /// None for a method whose step reaches past the second neighbour, or that chooses its own.
    pub fn of(method: Method) -> Option<Self> {
        match Algorithm::of(method) {
            Algorithm::RungeKutta(tableau) => {
                let fits = tableau.nodes.len() <= 4
                    && tableau.nodes.iter().all(|node| MOMENTS.contains(node));
                fits.then_some(Self::RungeKutta(tableau))
            }
            Algorithm::Splitting(Splitting::KickDrift) => Some(Self::SymplecticEuler),
            Algorithm::Splitting(Splitting::KickDriftKick([_])) => Some(Self::Verlet),
            Algorithm::Splitting(Splitting::DriftKickDrift) => Some(Self::PositionVerlet),
            _ => None,
        }
    }

    /// Verlet's in the form that a kernel for many beads takes.
    pub fn staggered(self) -> Self {
        match self {
            Self::Verlet => Self::Staggered,
            other => other,
        }
    }

    pub fn is_kick_drift(self) -> bool {
        matches!(self, Self::SymplecticEuler | Self::Staggered)
    }

    /// How many evaluations of the forces follow from one another in a step. So far it looks.
    pub fn depth(self) -> usize {
        if self.is_kick_drift() { 1 } else { 2 }
    }

    pub fn evaluations(self) -> u64 {
        if let Self::RungeKutta(tableau) = self {
            tableau.nodes.len() as u64
        } else {
            1
        }
    }

    /// `pull(fraction, y)` is the acceleration without the drag.
    pub fn increments(
        self,
        h: f64,
        [y, v]: [&[f64]; 2],
        drag: &[f64],
        pull: impl Fn(f64, &[f64]) -> Vec<f64>,
    ) -> Increments {
        let add = |a: &[f64], c: f64, b: &[f64]| {
            a.iter().zip(b).map(|(a, b)| a + c * b).collect::<Vec<_>>()
        };
        let zero = vec![0.0; y.len()];
        // The acceleration at the velocity that it leads to after the time `ahead`.
        let accelerate = |fraction: f64, y: &[f64], v: &[f64], ahead: f64| -> Vec<f64> {
            let pulls = pull(fraction, y).into_iter().enumerate();
            pulls
                .map(|(i, pull)| (pull - drag[i] * v[i]) / (1.0 + ahead * drag[i]))
                .collect()
        };
        // A drift at the velocity left by a kick `a` of the length `time`.
        let drift = |time: f64, a: &[f64]| add(&zero, h, &add(v, time, a));
        match self {
            Self::RungeKutta(tableau) => {
                let (formula, start, n) = (RungeKutta::new(tableau), [y, v].concat(), y.len());
                let derivative = |t: f64, state: &[f64], rates: &mut [f64]| {
                    let (y, v) = state.split_at(n);
                    rates.copy_from_slice(&[v, &accelerate(t / h, y, v, 0.0)].concat());
                };
                let (mut slopes, mut out) = (vec![0.0; formula.stages() * 2 * n], vec![0.0; 2 * n]);
                derivative(0.0, &start, &mut slopes[..2 * n]);
                let step = Step {
                    start: 0.0,
                    end: h,
                    h,
                };
                formula.step(
                    (SCALAR, Summation::ScaledWeights),
                    &step,
                    &start,
                    &mut slopes,
                    &mut out,
                    derivative,
                );
                formula.increment(h, &slopes, &mut out);
                [out[..n].to_vec(), out[n..].to_vec()]
            }
            Self::Verlet => {
                let first = accelerate(0.0, y, v, 0.0);
                let dy = drift(h / 2.0, &first);
                let second = accelerate(1.0, &add(y, 1.0, &dy), &add(v, h / 2.0, &first), h / 2.0);
                [dy, add(&zero, h / 2.0, &add(&first, 1.0, &second))]
            }
            Self::PositionVerlet => {
                let a = accelerate(0.5, &add(y, h / 2.0, v), v, h / 2.0);
                [drift(h / 2.0, &a), add(&zero, h, &a)]
            }
            Self::SymplecticEuler | Self::Staggered => {
                let a = accelerate(
                    0.0,
                    y,
                    v,
                    if let Self::Staggered = self {
                        h / 2.0
                    } else {
                        0.0
                    },
                );
                [drift(h, &a), add(&zero, h, &a)]
            }
        }
    }

    /// The map of a bead far from the ends. The same steps are taken on polynomials in the second
    /// difference D.
    pub fn stencil(self, [stiffness, damping, gravity]: [f64; 3], h: f64) -> [Stencil; 2] {
        let (one, zero) = ([1.0, 0.0, 0.0], [0.0; 3]);
        let step = |start: [&[f64]; 2], gravity: f64| {
            let k = stiffness;
            self.increments(h, start, &[damping; 3], |_, y| {
                vec![-gravity, k * y[0], k * y[1]]
            })
        };
        let (of_y, of_v, of_gravity) = (
            step([&one, &zero], 0.0),
            step([&zero, &one], 0.0),
            step([&zero; 2].map(|z| &z[..]), gravity),
        );
        [0, 1].map(|half| Stencil {
            constant: of_gravity[half][0],
            of_y: [of_y[half][1], of_y[half][2]],
            of_v: [of_v[half][0], of_v[half][1], of_v[half][2]],
        })
    }
}

/// An increment as `constant` + `of_y`·(Dy, D²y) + `of_v`·(v, Dv, D²v).
#[derive(Clone, Copy, Default)]
pub struct Stencil {
    pub constant: f64,
    pub of_y: [f64; 2],
    pub of_v: [f64; 3],
}
