//! The explicit methods' arithmetic, written once for any kind of number: one `f64`, or a SIMD lane
//! for each member of an ensemble. So a member has the same bits in a lane as it has in a run of
//! its own.

// Indexed loops keep closures, which would lose the instruction set, out of the vector code.
#![allow(clippy::needless_range_loop)]

mod embedded;
pub(crate) mod rough;
mod runge_kutta;
mod splitting;
mod tableau;
pub mod tables;
pub mod taylor;

pub use embedded::{EmbeddedPair, Tolerance};
use hooke_simd::{Math, Number, Scalar, Unfused};
pub use runge_kutta::{RungeKutta, Summation, Trial, six_times_rk4_rate};
pub use splitting::{Drag, Splitting, SplittingStep, TRIPLE_JUMP};
pub(crate) use splitting::{KICK_NOISE, MOST_KICK_ITERATIONS};
pub use tableau::{Pair, Tableau};

/// The arithmetic of a single run, outside any kernel.
pub const SCALAR: Scalar<Unfused> = Scalar(Unfused);

/// One step: from `start` to `end`, which is `h` later to within rounding.
#[derive(Clone, Copy)]
pub struct Step<N = f64> {
    pub start: N,
    pub end: N,
    pub h: N,
}

impl<N: Number> Step<N> {
    /// The time at a fraction of the step. At 1 it is the end exactly, which rounding must not
    /// pass.
    #[inline(always)]
    pub fn time(&self, m: impl Math<N = N>, fraction: f64) -> N {
        if fraction == 1.0 {
            self.end
        } else {
            self.start + m.splat(fraction) * self.h
        }
    }
}
