//! All that the loop knows of a method and a system.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::formula::taylor;
use crate::{ErrorKind, Method};

/// The work that an integration has done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stats {
    /// Accepted steps.
    pub steps: u64,
    /// Trial steps that an adaptive method took again, smaller.
    pub rejected: u64,
    /// Evaluations of the derivative, leaving out those made only to interpolate.
    pub evaluations: u64,
    /// Whether an explicit adaptive method found its steps limited by stability and not by
    /// accuracy. [`Method::Radau5`] is then likely to be faster.
    pub stiff: bool,
    /// Those of the steps that another method took, as when the equations turned stiff.
    pub delegated: u64,
    /// The Jacobians that `radau5` or `bdf` formed.
    pub jacobians: u64,
    /// The matrices that they factorised.
    pub factorisations: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub method: Method,
    pub dt: f64,
    pub rtol: f64,
    /// One value for all components, or one for each. A component without one is held to its own
    /// size.
    pub atol: Vec<Option<f64>>,
    pub max_step: f64,
    pub first_step: Option<f64>,
    /// Passes over the links in a step.
    pub iterations: u32,
    pub backward: bool,
    /// A component larger than this has diverged.
    pub bound: f64,
    /// Whether `radau5` may take over from an explicit adaptive method that turns out stiff.
    pub may_turn_implicit: bool,
    /// Whether `bdf` does so in its place.
    pub turns_to_bdf: bool,
}

impl Settings {
    pub fn new(method: Method) -> Self {
        Self {
            method,
            dt: f64::NAN,
            rtol: 1e-9,
            atol: Vec::new(),
            max_step: f64::INFINITY,
            first_step: None,
            iterations: 1,
            backward: false,
            bound: f64::MAX,
            may_turn_implicit: false,
            turns_to_bdf: false,
        }
    }

    pub fn atol_of(&self, component: usize) -> Option<f64> {
        let given = match self.atol[..] {
            [] => None,
            [all] => all,
            _ => self.atol[component],
        };
        // Without `rtol`, a component's size gives it no tolerance.
        given.or((self.rtol == 0.0).then_some(1e-12))
    }

    /// For a state in other coordinates than those that the tolerances were given for.
    pub fn with_tightest_atol(&self) -> Self {
        let tightest = self.atol.iter().copied().reduce(|a, b| Some(a?.min(b?)));
        Self {
            atol: tightest.into_iter().collect(),
            ..self.clone()
        }
    }

    pub fn turns_implicit(&self) -> bool {
        self.may_turn_implicit && self.method.is_adaptive() && !self.method.is_implicit()
    }

    pub fn taylor_order(&self) -> usize {
        let tightest = || {
            self.atol
                .iter()
                .flatten()
                .fold(1e-12_f64, |least, &atol| least.min(atol))
        };
        taylor::order(if self.rtol > 0.0 {
            self.rtol
        } else {
            tightest()
        })
    }

    #[inline]
    pub fn direction(&self) -> f64 {
        if self.backward { -1.0 } else { 1.0 }
    }
}

/// A request to step until `until` lies within the last step, in at most `max_steps`, never past
/// `end`, unless its `Grid` has only whole steps.
#[derive(Clone, Copy, Debug)]
pub struct StepRequest {
    pub until: f64,
    pub end: f64,
    pub max_steps: u64,
}

/// The times at which the last step began and ended. They are equal after a reset.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Span {
    pub start: f64,
    pub end: f64,
}

impl Span {
    #[inline]
    pub fn at(t: f64) -> Self {
        Self { start: t, end: t }
    }

    #[inline]
    pub fn length(self) -> f64 {
        self.end - self.start
    }
}

/// What a stepper has saved, as the bytes that a checkpoint holds. Only a stepper of the same kind
/// can read it.
#[derive(Clone, Serialize, Deserialize)]
pub struct StepperState(#[serde(with = "serde_bytes")] pub(crate) Vec<u8>);

impl StepperState {
    pub fn new(value: impl Serialize) -> Self {
        Self(postcard::to_allocvec(&value).expect("a state is numbers, and lists of known length"))
    }

    pub fn get<T: DeserializeOwned>(&self) -> T {
        self.try_get()
            .expect("a state goes back to the kind of stepper that saved it")
    }

    pub(crate) fn try_get<T: DeserializeOwned>(&self) -> Option<T> {
        let (value, rest) = postcard::take_from_bytes(&self.0).ok()?;
        rest.is_empty().then_some(value)
    }
}

/// A method bound to a system and its state. How its steps are cut into requests never changes a
/// bit of them.
pub trait Stepper {
    fn dimension(&self) -> usize;

    /// Starts a new epoch from this time and state, and forgets all that was cached.
    fn reset(&mut self, t: f64, y: &[f64]);

    /// After an error, the span ends at the last good state.
    fn advance(&mut self, request: StepRequest) -> Result<(), ErrorKind>;

    fn span(&self) -> Span;

    /// Writes the state at `t`: the span's end, or a time within it that is no earlier than the
    /// last request's `until`. After a request of one step, any time within the span will do.
    fn read(&mut self, t: f64, out: &mut [f64]);

    fn stats(&self) -> Stats;

    /// All that its future depends on, beside its system and settings. Working space is left out.
    fn save(&self) -> StepperState;

    /// Goes back to a state that was saved by a stepper of the same system and settings. The run
    /// then goes on to the bits that it had.
    fn restore(&mut self, saved: &StepperState);
}

/// A number of either sign and a size from ½ to 1, for moving the components of a state each in its
/// own way. It is Knuth's multiplicative hash, of the pattern and the component.
pub fn disturbance(pattern: usize, component: usize) -> f64 {
    let hash = |x: u32| (x ^ x >> 15).wrapping_mul(2_654_435_761);
    let bits = hash(hash(component as u32 + 1) ^ hash((pattern as u32).wrapping_add(77))) as i32;
    let number = f64::from(bits) / 2.0_f64.powi(32);
    number + 0.5_f64.copysign(number)
}

/// Whether no value is NaN or larger than `bound`.
#[inline(always)]
pub fn within(values: &[f64], bound: f64) -> bool {
    // No early exit, so that it vectorises.
    values
        .iter()
        .fold(true, |good, x| good & (x.abs() <= bound))
}
