//! Finding derivatives that are not functions of the state passed in.

use std::fmt;

use crate::System;

/// What [`audit`] found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// The derivative is repeatable, and answers to every component of the state.
    Pure,
    /// The same arguments gave different answers: it depends on something that its calls change.
    HiddenState,
    /// These components of the output were never written.
    Unwritten(Vec<usize>),
    /// No change of the state changed the answer.
    IgnoresState,
    /// No change of these components changed the answer. That is right for a quantity that nothing
    /// depends on, such as the height in free fall, and a fault if forces are computed from a
    /// stored copy of them.
    IgnoresComponents(Vec<usize>),
}

/// Tells whether a derivative depends on the state passed in, and on nothing else, around `(t, y)`.
///
/// A model that keeps its own positions, and computes its forces from those, looks right and runs
/// under every method. But every stage then sees the forces of the step's start, and every method
/// turns into Euler's; [`Method::MidpointStale`](crate::Method::MidpointStale) shows the effect.
/// Give a state in which all the forces act. The audit takes three evaluations for each component.
///
/// ```
/// use hooke_ode::{Verdict, audit, from_array_fn};
///
/// let stored_x = 1.0;
/// let stale = from_array_fn(|_t, &[_x, v]| [v, -stored_x]);
/// assert_eq!(audit(&stale, 0.0, &[1.0, 0.0]), Verdict::IgnoresComponents(vec![0]));
///
/// let pure = from_array_fn(|_t, &[x, v]| [v, -x]);
/// assert_eq!(audit(&pure, 0.0, &[1.0, 0.0]), Verdict::Pure);
/// ```
pub fn audit(system: &impl System, t: f64, y: &[f64]) -> Verdict {
    let ask = |y: &[f64], filler: f64| {
        let mut out = vec![filler; y.len()];
        system.derivative(t, y, &mut out);
        out.into_iter().map(f64::to_bits).collect::<Vec<_>>()
    };
    let mut ignored = Vec::new();
    let first = ask(y, 0.0);
    // All components are moved off the given state first, so that a zero cannot hide its partner in
    // a product.
    let perturbation =
        |i: usize, x: f64| (0.01 + 0.001 * (i % 7) as f64) * if x == 0.0 { 1.0 } else { x };
    let mut moved: Vec<f64> = y
        .iter()
        .enumerate()
        .map(|(i, &x)| x + perturbation(i, x))
        .collect();
    let base = ask(&moved, 0.0);
    for i in 0..y.len() {
        let kept = moved[i];
        let unmoved = [
            perturbation(i, kept),
            1.0 + kept.abs(),
            -1.0 - 2.0 * kept.abs(),
        ]
        .map(|shift| {
            moved[i] = kept + shift;
            ask(&moved, 0.0) == base
        });
        moved[i] = kept;
        if unmoved == [true; 3] {
            ignored.push(i);
        }
    }
    if ask(y, 0.0) != first || ask(y, 0.0) != first {
        return Verdict::HiddenState;
    }
    let refilled = ask(y, 1.0);
    let unwritten: Vec<usize> = (0..y.len()).filter(|&i| refilled[i] != first[i]).collect();
    if !unwritten.is_empty() {
        Verdict::Unwritten(unwritten)
    } else if ignored.is_empty() {
        Verdict::Pure
    } else if ignored.len() == y.len() {
        Verdict::IgnoresState
    } else {
        Verdict::IgnoresComponents(ignored)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cure = "compute it from the state passed in, not from a stored copy";
        match self {
            Self::Pure => write!(f, "the derivative is a function of the state passed in"),
            Self::HiddenState => write!(f, "the derivative changes from call to call; {cure}"),
            Self::Unwritten(outputs) => {
                write!(f, "the derivative never assigns its outputs {outputs:?}")
            }
            Self::IgnoresState => write!(f, "the derivative ignores the state; {cure}"),
            Self::IgnoresComponents(inputs) => {
                write!(
                    f,
                    "the derivative ignores components {inputs:?}; if they should matter, {cure}"
                )
            }
        }
    }
}
