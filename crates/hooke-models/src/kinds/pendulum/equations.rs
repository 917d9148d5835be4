//! The equations of a chain of pendulums: closed forms for one and two links, and a linear-time
//! solve for more.
//!
//! The first two parameters of each are the drive's angular frequency and its torque, scaled.

use std::sync::Arc;

use hooke_expr::Functions;
use hooke_ode::{Drag, Jacobian};
use hooke_simd::Arithmetic;

use super::Drive;
use crate::equations::{Arguments, Equations};
use crate::mechanism::{AnyMechanism, Mechanism};

pub fn mechanism(
    lengths: &[f64],
    masses: &[f64],
    gravity: f64,
    damping: f64,
    drive: Option<Drive>,
) -> Arc<dyn AnyMechanism> {
    let (is_driven, Drive { torque, omega }) = (drive.is_some(), drive.unwrap_or_default());
    match (lengths, masses) {
        (&[length], &[mass]) => {
            let parameters = vec![omega, torque / (mass * length * length), -gravity / length];
            Arc::new(Mechanism::new(Simple { is_driven }, parameters, damping))
        }
        (&[upper, lower], &[first, second]) => {
            let (push, ratio) = (torque / (second * upper * upper), lower / upper);
            let parameters = vec![
                omega,
                push,
                -gravity / upper,
                ratio,
                1.0 / ratio,
                first / second,
            ];
            match is_driven {
                true => Arc::new(Mechanism::new(Double::<true>, parameters, damping)),
                false => Arc::new(Mechanism::new(Double::<false>, parameters, damping)),
            }
        }
        _ => Arc::new(chain(lengths, masses, gravity, damping, drive)),
    }
}

pub fn chain(
    lengths: &[f64],
    masses: &[f64],
    gravity: f64,
    damping: f64,
    drive: Option<Drive>,
) -> Mechanism<RodChain> {
    let Drive { torque, omega } = drive.unwrap_or_default();
    let links = lengths
        .iter()
        .zip(masses)
        .flat_map(|(length, mass)| [*length, 1.0 / length, 1.0 / mass]);
    let parameters = [omega, torque / (masses[0] * lengths[0]), gravity]
        .into_iter()
        .chain(links)
        .collect();
    Mechanism::new(
        RodChain {
            is_driven: drive.is_some(),
        },
        parameters,
        damping,
    )
}

/// `base` plus the drive's present push.
#[inline(always)]
fn driven<M: Arithmetic>(
    m: M,
    functions: &mut impl Functions<M::N>,
    is_driven: bool,
    at: &Arguments<M::N>,
    base: M::N,
) -> M::N {
    if is_driven {
        m.mul_add(
            at.parameters[1],
            functions.sines(at.parameters[0] * at.t).0,
            base,
        )
    } else {
        base
    }
}

#[derive(Clone, Copy)]
struct Simple {
    is_driven: bool,
}

impl Equations for Simple {
    const FIXED: Option<usize> = Some(1);

    fn drag(self) -> Drag {
        Drag::Linear
    }

    fn reads_time(self) -> bool {
        self.is_driven
    }

    #[inline(always)]
    fn accelerate<M: Arithmetic>(
        self,
        m: M,
        functions: &mut impl Functions<M::N>,
        at: Arguments<M::N>,
        out: &mut [M::N],
        _work: &mut [M::N],
    ) {
        let fall = at.parameters[2] * functions.sines(at.q[0]).0;
        out[0] = driven(m, functions, self.is_driven, &at, fall);
    }

    fn stiffness(self, parameters: &[f64], q: &[f64], out: &mut Jacobian) -> bool {
        out.add(0, 0, parameters[2] * q[0].cos());
        true
    }
}

/// With r = l₁/l₀, and s and c the sine and cosine of θ₀ − θ₁, Lagrange's equations solve to
///
/// ```text
///   A = ω₀² + (g/l₀)·cos θ₀
///   W = (s·(cA + rω₁²) − drive)/(m₀/m₁ + s²)
///  α₀ = −(g/l₀)·sin θ₀ − W
/// rα₁ = sA + cW
/// ```
///
/// The divisor has no difference in it, so it stays exact when the upper bob is light.
#[derive(Clone, Copy)]
struct Double<const IS_DRIVEN: bool>;

impl<const IS_DRIVEN: bool> Equations for Double<IS_DRIVEN> {
    const FIXED: Option<usize> = Some(2);

    fn reads_time(self) -> bool {
        IS_DRIVEN
    }

    #[inline(always)]
    fn accelerate<M: Arithmetic>(
        self,
        m: M,
        functions: &mut impl Functions<M::N>,
        at: Arguments<M::N>,
        out: &mut [M::N],
        _work: &mut [M::N],
    ) {
        // By reference, so that each is loaded where it is used and holds no register meanwhile.
        let [_, _, gravity, ratio, inverse_ratio, masses, ..] = at.parameters else {
            return;
        };
        let (s, c) = functions.sines_of_rounded(at.q[0] - at.q[1]);
        let divisor = m.mul_add(s, s, *masses);
        let share = s / divisor;
        let (sin, cos) = functions.sines_of_rounded(at.q[0]);
        let along = m.mul_add(-*gravity, cos, at.v[0] * at.v[0]);
        let pull = m.mul_add(c, along, *ratio * at.v[1] * at.v[1]);
        let mut held = share * pull;
        if IS_DRIVEN {
            held = held - driven(m, functions, true, &at, m.splat(0.0)) / divisor;
        }
        out[0] = m.mul_add(*gravity, sin, -held);
        out[1] = m.mul_add(c, held, s * along) * *inverse_ratio;
    }
}

/// The rods' tensions T keep their lengths. With w = 1/m, and sᵢ and cᵢ the sine and cosine of
/// θᵢ₊₁ − θᵢ, that is a tridiagonal system, and the tensions then give the angular accelerations:
///
/// ```text
/// (wᵢ + wᵢ₋₁)·Tᵢ − wᵢcᵢ·Tᵢ₊₁ − wᵢ₋₁cᵢ₋₁·Tᵢ₋₁ = lᵢωᵢ²         (+ g·cos θ₀ for the first rod)
///            lᵢαᵢ = wᵢsᵢ·Tᵢ₊₁ − wᵢ₋₁sᵢ₋₁·Tᵢ₋₁                 (− g·sin θ₀)
/// ```
///
/// The drive is a force across the first rod, on its bob, which the second rod feels too.
#[derive(Clone, Copy)]
pub struct RodChain {
    is_driven: bool,
}

impl Equations for RodChain {
    const FIXED: Option<usize> = None;
    const WORK: usize = 4;

    fn reads_time(self) -> bool {
        self.is_driven
    }

    #[inline(always)]
    fn accelerate<M: Arithmetic>(
        self,
        m: M,
        functions: &mut impl Functions<M::N>,
        at: Arguments<M::N>,
        out: &mut [M::N],
        work: &mut [M::N],
    ) {
        let (n, zero, gravity) = (at.q.len(), m.splat(0.0), at.parameters[2]);
        let links = &at.parameters[3..].as_chunks::<3>().0[..n];
        let rows = &mut work.as_chunks_mut::<4>().0[..n];
        // Row i starts with the sine and cosine of the bend above rod i; the first, of its own
        // angle.
        for (i, row) in rows.iter_mut().enumerate() {
            (row[0], row[1]) = functions.sines(if i == 0 {
                at.q[0]
            } else {
                at.q[i] - at.q[i - 1]
            });
        }
        let push = driven(m, functions, self.is_driven, &at, zero);
        // Elimination leaves Tᵢ = known + share·Tᵢ₊₁. `slack` is wᵢ₋₁ less what the rods above take
        // of it.
        let (mut carried, mut slack) = (gravity * rows[0][1], zero);
        for i in 0..n {
            let ([length, _, w], [s, c, ..]) = (links[i], rows[(i + 1).min(n - 1)]);
            let inverse = m.splat(1.0) / (w + slack);
            let (known, share) = (
                m.mul_add(length * at.v[i], at.v[i], carried) * inverse,
                w * c * inverse,
            );
            (rows[i][2], rows[i][3]) = (known, share);
            carried = if i == 0 {
                w * c * known - push * s
            } else {
                w * c * known
            };
            slack = w * m.mul_add(w * s, s, slack) * inverse;
        }
        for i in (0..n - 1).rev() {
            rows[i][2] = m.mul_add(rows[i][3], rows[i + 1][2], rows[i][2]);
        }
        for i in 0..n {
            let below = if i + 1 < n {
                links[i][2] * rows[i + 1][0] * rows[i + 1][2]
            } else {
                zero
            };
            let above = match i {
                0 => gravity * rows[0][0] - push,
                1 => links[0][2] * rows[1][0] * rows[0][2] + push * rows[1][1],
                _ => links[i - 1][2] * rows[i][0] * rows[i - 1][2],
            };
            out[i] = (below - above) * links[i][1];
        }
    }
}

#[cfg(test)]
mod tests {
    use hooke_ode::Method;
    use hooke_ode::engine::{Settings, StepRequest};

    use super::*;

    #[test]
    fn the_chain_agrees_with_the_closed_forms() {
        let drive = Some(Drive {
            torque: 3.0,
            omega: 2.0,
        });
        for (lengths, masses, start) in [
            (&[0.7][..], &[2.5][..], &[1.2, 0.5][..]),
            (&[0.7, 1.3], &[2.5, 0.4], &[1.2, -0.7, 0.5, -1.0]),
        ] {
            let end = |mechanism: &dyn AnyMechanism| {
                let mut stepper = mechanism.stepper(
                    &Settings {
                        dt: 0.01,
                        ..Settings::new(Method::Rk4)
                    },
                    0.0,
                    start,
                );
                stepper
                    .advance(StepRequest {
                        until: 1.0,
                        end: 1.0,
                        max_steps: 100,
                    })
                    .unwrap();
                let mut state = start.to_vec();
                stepper.read(1.0, &mut state);
                state
            };
            let closed = end(&*mechanism(lengths, masses, 9.81, 0.3, drive));
            let general = end(&chain(lengths, masses, 9.81, 0.3, drive));
            assert!(
                closed
                    .iter()
                    .zip(&general)
                    .all(|(a, b)| (a - b).abs() < 1e-12),
                "{closed:?}, {general:?}"
            );
        }
    }
}
