//! The equilibrium nearest the start.
//!
//! Newton's method is kept to steps over which the forces are nearly linear, so that it does not
//! leap to a far equilibrium. Where it cannot start, as from a flat cloth, the model first creeps
//! along its forces, by implicit steps. A large one swings most of the way by explicit steps, which
//! need no factorisation.

use hooke_ode::Jacobian;
use hooke_ode::engine::{Shifted, disturbance};

use crate::Observer;
use crate::analysis::linear::{Equations, Local, Slopes, largest, plus};

/// For a small model, and for a large one.
const MOST_NEWTON_STEPS: [usize; 2] = [200, 25];
const MOST_CREEPING_STEPS: usize = 3000;
const MOST_SWINGING_STEPS: usize = 50_000;
/// Swinging ends when the forces have fallen to this share.
const SETTLED: f64 = 1e-7;
/// With no more unknowns, every way is tried, and the nearest result is taken. With the second
/// number at most, Newton's method also starts from so many places around the start.
const FEW_UNKNOWNS: [usize; 2] = [50, 12];
const OTHER_STARTS: usize = 40;
/// As shares of the scales: Newton's first step at most, and a step that has converged.
const FIRST_STEP: f64 = 0.02;
const CONVERGED: f64 = 1e-14;
/// A step is short enough if the forces after it are out by no more than this share of it.
const BEND: f64 = 0.4;
/// In first-order equations a free body has a double zero, which needs a larger shift.
const FOR_FREE_BODIES: f64 = 1e-4;

pub struct Search<'a> {
    equations: &'a Equations<'a>,
    observer: &'a dyn Observer,
    solver: Shifted<f64>,
    /// The least shift of Newton's matrix, as a share of its scale.
    least_shift: f64,
}

/// The forces and their slopes at one place.
struct Place<'a> {
    local: Local<'a>,
    forces: Vec<f64>,
    slopes: Slopes,
    /// The slopes, with a great stiffness against what the constraints forbid.
    matrix: Jacobian,
    /// Of the slopes, or one that stands for it where they vanish.
    scale: f64,
}

impl Place<'_> {
    fn size(&self, step: &[f64]) -> f64 {
        largest(step.iter().zip(&self.local.sizes).map(|(x, size)| x / size))
    }

    /// The unknowns after a share of a step, and their forces.
    fn after(&self, share: f64, step: &[f64]) -> (Vec<f64>, Vec<f64>) {
        let x = self.local.allow(&plus(&self.local.x, share, step), 0);
        let forces = self.slopes.within(self.local.forces(&x, 0));
        (x, forces)
    }
}

impl<'a> Search<'a> {
    pub fn new(equations: &'a Equations<'a>, observer: &'a dyn Observer) -> Self {
        Self {
            solver: Shifted::new(equations.start().len(), false),
            equations,
            observer,
            least_shift: 0.0,
        }
    }

    pub fn nearest(&mut self, start: &[f64]) -> Option<Vec<f64>> {
        let here = self.equations.at(start.to_vec());
        let first_force = largest(here.forces(start, 0));
        // What has run far away may seem at rest beside its own size.
        let is_true = |x: &Vec<f64>| {
            largest(plus(x, -1.0, start)) <= largest(here.sizes.iter().copied())
                || largest(here.forces(x, 0)) <= 1e-6 * first_force
        };
        let mut best = self.newton(start.to_vec(), true).filter(is_true);
        if best.is_none() && !self.equations.is_second_order() {
            self.least_shift = FOR_FREE_BODIES;
            best = self.newton(start.to_vec(), true).filter(is_true);
            self.least_shift *= f64::from(best.is_some());
        }
        if start.len() > FEW_UNKNOWNS[0] {
            let settled = || {
                let x = self.swing(start.to_vec())?;
                self.newton(x.clone(), true)
                    .or_else(|| self.creep(x))
                    .filter(is_true)
            };
            return best.or_else(settled);
        }
        let distance = |x: &Vec<f64>| plus(x, -1.0, start).into_iter().fold(0.0, f64::hypot);
        for way in 0..2 + OTHER_STARTS * usize::from(start.len() <= FEW_UNKNOWNS[1]) {
            let reach = best.as_ref().map_or(f64::INFINITY, distance);
            let found = match way {
                0 => self.creep(start.to_vec()),
                1 => self.newton(start.to_vec(), false),
                _ => {
                    let part = |(i, size): (usize, &f64)| {
                        // From −1 to 1, by way of the two halves of `disturbance`'s range.
                        let share = 2.0 * disturbance(way, i) - disturbance(way, i).signum();
                        share * size.min(reach)
                    };
                    let aside: Vec<f64> = here.sizes.iter().enumerate().map(part).collect();
                    self.newton(here.allow(&plus(start, 1.0, &aside), 0), true)
                }
            };
            // Among neutral equilibria, the first way's is kept. One that the model neither falls
            // nor points toward must be much nearer.
            let share = if way < 2 { 0.9 } else { 2.0 / 3.0 };
            best = found
                .filter(|x| is_true(x) && distance(x) < share * reach)
                .or(best);
        }
        best
    }

    fn place(&self, x: Vec<f64>) -> Option<Place<'a>> {
        (!self.observer.is_cancelled()).then_some(())?;
        let local = self.equations.at(x);
        let slopes = local
            .exact_slopes(0)
            .or_else(|| local.differenced_slopes(0))?;
        let forces = slopes.within(local.forces(&local.x, 0));
        let pull = largest(
            forces
                .iter()
                .zip(&local.sizes)
                .map(|(force, size)| force / size),
        );
        let (scale, mut matrix) = (slopes.scale.max(pull), slopes.matrix.clone());
        slopes.hold(&mut matrix, 0, scale);
        pull.is_finite().then_some(Place {
            local,
            forces,
            slopes,
            matrix,
            scale,
        })
    }

    fn solve(&mut self, place: &Place, mut forces: Vec<f64>) -> Vec<f64> {
        self.solver.solve(&place.matrix, &mut forces);
        forces
    }

    fn newton(&mut self, mut x: Vec<f64>, is_careful: bool) -> Option<Vec<f64>> {
        let mut longest = if is_careful { FIRST_STEP } else { f64::MAX };
        for _ in 0..MOST_NEWTON_STEPS[usize::from(x.len() > FEW_UNKNOWNS[0])] {
            let place = self.place(x)?;
            let force = largest(place.forces.iter().copied());
            if force == 0.0 {
                return Some(place.local.x);
            }
            // A little shift keeps a neutral direction from making the matrix singular.
            let shift = (10.0 * place.slopes.noise).max(self.least_shift) * place.scale;
            self.solver.factorise(&place.matrix, shift).ok()?;
            let step = self.solve(&place, place.forces.clone());
            let (size, usual) = (
                place.size(&step),
                largest(place.local.sizes.iter().copied()),
            );
            let is_at_rest = force <= 1e-11 * place.slopes.scale * usual;
            let mut share = (longest / size).min(1.0);
            if size <= CONVERGED {
                return Some(place.after(1.0, &step).0);
            }
            let least = 1e-3 * share;
            x = loop {
                let (next, forces) = place.after(share, &step);
                let bend = place.size(&plus(&self.solve(&place, forces), share - 1.0, &step));
                if bend <= BEND * share * size || (!is_careful && !is_at_rest && bend.is_finite()) {
                    break next;
                } else if is_at_rest {
                    return Some(place.local.x);
                }
                share /= 2.0;
                (share > least).then_some(())?;
            };
            if is_careful {
                longest = (3.0 * share * size).max(longest * share);
            }
        }
        None
    }

    /// Lets the bodies move freely, and stops them whenever they slow down. Other models stay.
    fn swing(&self, x: Vec<f64>) -> Option<Vec<f64>> {
        let Place {
            local,
            mut forces,
            scale,
            ..
        } = self.place(x)?;
        let (mut x, mut velocities) = (local.x.clone(), vec![0.0; forces.len()]);
        let (step, first_force) = (1.0 / scale.sqrt(), largest(forces.iter().copied()));
        let can_swing = self.equations.is_second_order() && !self.equations.is_constrained();
        for _ in (0..MOST_SWINGING_STEPS).take_while(|_| can_swing && !self.observer.is_cancelled())
        {
            if velocities
                .iter()
                .zip(&forces)
                .map(|(v, force)| v * force)
                .sum::<f64>()
                < 0.0
            {
                velocities.fill(0.0);
            }
            velocities = plus(&velocities, step, &forces);
            x = plus(&x, step, &velocities);
            forces = local.forces(&x, 0);
            match largest(forces.iter().copied()) / first_force {
                ..SETTLED => break,
                ..1e6 => {}
                // The forces have grown too stiff for the step.
                _ => return Some(local.x),
            }
        }
        Some(x)
    }

    /// Follows x′ = forces, until Newton's method can take over.
    fn creep(&mut self, x: Vec<f64>) -> Option<Vec<f64>> {
        let mut place = self.place(x)?;
        let mut rate = 10.0 * place.scale;
        for _ in 0..MOST_CREEPING_STEPS {
            self.solver.factorise(&place.matrix, rate).ok()?;
            let step = self.solve(&place, place.forces.clone());
            let (size, (next, forces)) = (place.size(&step), place.after(1.0, &step));
            if rate <= 1e3 * place.slopes.noise * place.scale {
                return self.newton(place.local.x, true);
            }
            let bend = place.size(&self.solve(&place, plus(&forces, -rate, &step)));
            if bend <= BEND * size || size <= 1e3 * CONVERGED {
                rate /= if bend <= 0.1 * BEND * size || size <= 1e3 * CONVERGED {
                    4.0
                } else {
                    1.3
                };
                place = self.place(next)?;
            } else {
                rate *= 3.0;
            }
        }
        None
    }
}
