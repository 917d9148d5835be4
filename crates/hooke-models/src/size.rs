//! What a model will need, known before it is built.

use hooke_ode::Method;
use hooke_schema::key::Key;

use crate::Facts;

pub struct Size {
    /// The key that sets it.
    pub key: &'static Key,
    /// In the state.
    pub numbers: usize,
    /// Those of them that say which methods can serve.
    pub facts: Facts,
    /// The most memory that a run takes under a method, for each number.
    pub bytes_under: Box<dyn Fn(Method) -> usize>,
}

/// The most that a run takes on the general path, for each number in its state. These figures and
/// the kinds' own are the peaks of runs of a few million numbers, with rows between their steps.
pub fn general_bytes(method: Method) -> usize {
    match method {
        Method::Radau5 => 1200,
        Method::Bdf => 700,
        Method::Dop853 => 470,
        _ if method.is_implicit() => 550,
        _ if method.is_adaptive() => 320,
        _ => 160,
    }
}
